//! The short way through a sweep, for particles that are near nothing but a half-space.
//!
//! Most that touch anything at all lie or bounce on the ground. A still plane needs no search for
//! features, and one solve for a contact.

use super::packet::{Packet, Path};
use crate::sim::collision::broad_phase::HalfSpace;
use crate::sim::collision::collider_set::ColliderSet;
use crate::sim::collision::contact::Contact;
use crate::sim::collision::events::Event;
use crate::sim::math::lanes::*;
use crate::sim::math::{Decay, REST_TIME};

/// A particle that bounces more often than this in a step goes on by the general way.
const MOST_BOUNCES: usize = 8;

/// The first half-space of a step's colliders, and the length of a sweep in seconds.
#[derive(Clone, Copy)]
pub struct Ground<'a> {
    colliders: &'a ColliderSet,
    /// The index of its proxy.
    pub proxy: usize,
    plane: &'a HalfSpace,
    duration: f32,
    end: f32,
}

/// How eight particles stand to the ground at the start of a segment.
struct Standing<S: Simd> {
    /// Its separation counts from the skin.
    contact: Contact<Lanes3<S>>,
    skin: Lanes<S>,
    /// The speed along the normal below which a particle counts as resting.
    rest_speed: Lanes<S>,
    /// Those that this way can take, and those of them that rest.
    is_simple: Mask<S>,
    rests: Mask<S>,
}

impl<'a> Ground<'a> {
    pub fn of(colliders: &'a ColliderSet, [from, to]: [f64; 2]) -> Option<Self> {
        let proxy = colliders.half_spaces.iter().position(Option::is_some)?;
        let plane = colliders.half_spaces[proxy].as_ref()?;
        Some(Self { colliders, proxy, plane, duration: (to - from) as f32, end: to as f32 })
    }

    /// An acceleration into the ground times this many seconds is the speed that counts as rest.
    #[inline(always)]
    pub fn rest_time<S: Simd>(&self, drag: Lanes<S>) -> Lanes<S> {
        Decay::wide(drag, Lanes::splat(drag.simd, self.duration * REST_TIME as f32)).first
    }

    #[inline(always)]
    fn standing<S: Simd>(&self, packet: &Packet<S>, rest_time: Lanes<S>) -> Standing<S> {
        let (simd, skin) = (rest_time.simd, packet.skin());
        let contact =
            self.plane.contact(simd, packet.position, packet.radius + skin, packet.coefficients);
        let rest_speed = (-packet.applied.dot(contact.normal)).at_least(0.0) * rest_time
            + packet.velocity.taxicab() * 1e-6;
        let is_simple =
            contact.separation.simd_ge(skin * -0.5) & (packet.drag * packet.left).simd_le(1.0);
        let rests = is_simple
            & contact.separation.simd_lt(skin * 1.5)
            & packet.velocity.dot(contact.normal).abs().simd_le(rest_speed);
        Standing { contact, skin, rest_speed, is_simple, rests }
    }

    /// Takes those of `lanes` that rest on the ground to the end of the sweep, and returns them.
    /// `decay` is for the time that they have left. No other collider is looked at.
    #[inline(always)]
    pub fn slide<S: Simd>(
        &self,
        packet: &mut Packet<S>,
        lanes: Mask<S>,
        (rest_time, decay): (Lanes<S>, Decay<Lanes<S>>),
    ) -> Mask<S> {
        let standing = self.standing(packet, rest_time);
        let lanes = lanes & standing.rests;
        if lanes.any_true() {
            let (offset, velocity) = standing.slide(packet, decay);
            packet.move_by(lanes, offset, velocity, packet.left);
        }
        lanes
    }

    /// Takes these lanes through their bounces, for as long as they stay away from other colliders.
    /// They must be so until the first. Returns those that reached the end of the sweep.
    #[inline(always)]
    pub fn bounce<S: Simd>(
        &self,
        packet: &mut Packet<S>,
        lanes: u64,
        mut on_hit: Option<&mut dyn FnMut(usize, Event)>,
    ) -> u64 {
        let (simd, rest_time) = (packet.left.simd, self.rest_time(packet.drag));
        let (mut active, mut through) = (Mask::from_bitmask(simd, lanes), Mask::splat(simd, false));
        for bounce in 0..=MOST_BOUNCES {
            let (standing, decay) =
                (self.standing(packet, rest_time), Decay::wide(packet.drag, packet.left));
            let (contact, path) =
                (&standing.contact, packet.path(packet.velocity, packet.left, decay));
            active &= standing.is_simple;
            if bounce > 0 {
                active &= !self.colliders.near_all_but(self.proxy, path.room(packet.radius));
            }
            let (toi, hits) = path.descent(contact.normal, contact.separation.at_least(0.0));
            let hits = hits & active & !standing.rests;
            let (mut offset, mut taken) = (path.travel + path.bend, packet.left);
            let mut velocity = packet.velocity_after(packet.velocity, taken, decay);
            if (active & standing.rests).any_true() {
                let slide = standing.slide(packet, decay);
                offset = Lanes3::choose(standing.rests, slide.0, offset);
                velocity = Lanes3::choose(standing.rests, slide.1, velocity);
            }
            through |= active & !hits;
            if !hits.any_true() {
                packet.move_by(active, offset, velocity, taken);
                break;
            }
            taken = hits.select(taken * toi, taken);
            let arrival =
                packet.velocity_after(packet.velocity, taken, Decay::wide(packet.drag, taken));
            offset = Lanes3::choose(hits, path.offset(toi), offset);
            velocity = Lanes3::choose(hits, contact.impact(arrival, standing.rest_speed), velocity);
            packet.move_by(active, offset, velocity, taken);
            if let Some(on_hit) = &mut on_hit {
                let is_fast = (-arrival.dot(contact.normal)).simd_gt(standing.rest_speed);
                let other = self.colliders.model.colliders[self.plane.collider].node;
                for lane in each_lane((hits & is_fast).to_bitmask()) {
                    on_hit(lane, packet.hit(lane, self.end, other, [&arrival, &contact.normal]));
                }
            }
            active = hits & packet.left.simd_gt(self.duration * 1e-6);
            through |= hits & !active;
        }
        through.to_bitmask()
    }
}

impl<S: Simd> Standing<S> {
    /// The move and the last velocity of particles that rest. It is the solve of `touches.rs` for
    /// one flat contact.
    #[inline(always)]
    fn slide(&self, packet: &Packet<S>, decay: Decay<Lanes<S>>) -> (Lanes3<S>, Lanes3<S>) {
        let (Self { contact, skin, .. }, rate) = (self, decay.first / decay.second);
        let (normal, separation) = (contact.normal, contact.separation);
        let (approach, mut start) = (-packet.velocity.dot(normal), packet.velocity);
        if approach.simd_gt(0.0).any_true() {
            let stopped = start + contact.impulse(start, approach);
            start = Lanes3::choose(approach.simd_gt(0.0), stopped, start);
        }
        let Path { travel, bend, .. } = packet.path(start, packet.left, decay);
        let (free, free_velocity) =
            (travel + bend, packet.velocity_after(start, packet.left, decay));
        let target = separation.simd_lt(*skin * 0.5).select(*skin, separation.at_most(*skin * 1.4));
        let (rise, free_rise) = (target - separation, free.dot(normal));
        let normal_impulse = (rise.at_most(0.0) - free_rise).at_least(0.0) * rate;
        let slip = contact.slip(free_velocity);
        let friction = contact.friction_impulse(slip, normal_impulse);
        let along = free - normal * free_rise + friction * (decay.second / decay.first);
        let leaving = (free_velocity.dot(normal) + normal_impulse * 0.5).at_least(0.0);
        let is_pressed = rise.simd_gt(free_rise);
        (
            Lanes3::choose(is_pressed, along + normal * rise, free),
            Lanes3::choose(is_pressed, slip + friction + normal * leaving, free_velocity),
        )
    }
}
