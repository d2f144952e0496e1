//! The features that eight particles touch at the start of a segment: their impacts, and the
//! resting contacts that then hold them up. `resting.rs` explains the method.

use smallvec::SmallVec;

use super::collider::WideCollider;
use super::form::{Closest, Concave};
use super::packet::Path;
use crate::sim::collision::contact::Contact;
use crate::sim::math::lanes::*;
use crate::sim::math::{GRAZING, SLIDE_ANGLE};

/// Rounds of solving contacts one after another. Two surfaces at 60° to each other need about ten.
const ROUNDS: usize = 24;

/// In the first rounds, a curved or moving surface is found again where the particle now ends.
const LINEARISATIONS: usize = 2;

/// The contacts are solved once a round changes the end by less than this many skins.
const TOLERANCE: f32 = 0.02;

/// A surface beside eight particles, in the world.
#[derive(Clone, Copy)]
struct Beside<S: Simd> {
    distance: Lanes<S>,
    normal: Lanes3<S>,
    velocity: Lanes3<S>,
}

/// One feature for each of some lanes.
pub struct Touch<'a, S: Simd> {
    pub collider: &'a WideCollider,
    /// Name the feature in each lane.
    pub numbers: Integers<S>,
    /// Those that touch it, and after [`Touches::bounce`] those that rest on it.
    pub lanes: Mask<S>,
    pub contact: Contact<Lanes3<S>>,
    /// The lanes that hit it, and their velocity just before.
    pub hit: (Mask<S>, Lanes3<S>),
    /// What the particle slides on: this, or else the tangent plane at its local position.
    concave: Option<Concave>,
    local: Lanes3<S>,
    closest: Closest<S>,
    /// The speed along the normal below which the particle counts as resting.
    rest_speed: Lanes<S>,
    /// The surface at the time that was last asked about.
    beside: Beside<S>,
    /// How far the separation must grow to reach its target, and how far short of that the free
    /// path ends, in metres.
    rise: Lanes<S>,
    shortfall: Lanes<S>,
    /// The normal and the friction impulse, as the metres by which each moves the segment's end.
    normal_shift: Lanes<S>,
    friction_shift: Lanes3<S>,
}

impl<'a, S: Simd> Touch<'a, S> {
    /// `local` is the particles' `position` as the collider sees it at `time`.
    #[inline(always)]
    pub fn new(
        (collider, numbers, lanes): (&'a WideCollider, Integers<S>, Mask<S>),
        (concave, local, closest): (Option<Concave>, Lanes3<S>, Closest<S>),
        contact: Contact<Lanes3<S>>,
        (time, position): (Lanes<S>, Lanes3<S>),
    ) -> Self {
        let (zero, none) = (Lanes::splat(time.simd, 0.0), Lanes3::zero(time.simd));
        let velocity = collider.pose.velocity(time, position);
        Self {
            collider,
            numbers,
            lanes,
            contact,
            hit: (lanes, none),
            concave,
            local,
            closest,
            rest_speed: zero,
            beside: Beside { distance: closest.distance, normal: contact.normal, velocity },
            rise: zero,
            shortfall: zero,
            normal_shift: zero,
            friction_shift: none,
        }
    }

    /// Whether it is flat and static, so that a parabola follows it exactly.
    #[inline(always)]
    fn is_flat(&self) -> bool {
        self.concave.is_none() && !self.collider.pose.moves()
    }

    /// In the local frame.
    #[inline(always)]
    fn closest_at(&self, time: Lanes<S>, position: Lanes3<S>) -> Closest<S> {
        let local = self.collider.pose.to_local(time, position);
        match self.concave {
            Some(concave) => concave.closest(local),
            None => Closest {
                distance: self.closest.distance + (local - self.local).dot(self.closest.normal),
                ..self.closest
            },
        }
    }

    #[inline(always)]
    fn look_again(&mut self, time: Lanes<S>, position: Lanes3<S>) {
        let (pose, Closest { distance, normal }) =
            (&self.collider.pose, self.closest_at(time, position));
        let (normal, velocity) =
            (pose.normal_to_world(time, normal), pose.velocity(time, position));
        self.beside = Beside { distance, normal, velocity };
    }

    /// The normal shift, less the part that only mends a penetration.
    #[inline(always)]
    fn normal_impulse(&self) -> Lanes<S> {
        (self.normal_shift - self.rise.at_least(0.0)).at_least(0.0)
    }
}

/// What resting contacts add to the end of a segment.
pub struct Reactions<S: Simd> {
    pub shift: Lanes3<S>,
    pub impulse: Lanes3<S>,
    /// The lanes whose contacts could not all be met.
    pub unsolved: Mask<S>,
}

pub struct Touches<'a, S: Simd>(pub SmallVec<[Touch<'a, S>; 12]>);

impl<S: Simd> Touches<'_, S> {
    /// Answers the impacts, and keeps the lanes that then rest on each feature. An acceleration
    /// into a surface times `rest_time` is the speed that counts as rest.
    #[inline(always)]
    pub fn bounce(
        &mut self,
        mut velocity: Lanes3<S>,
        applied: Lanes3<S>,
        [rest_time, skin]: [Lanes<S>; 2],
    ) -> Lanes3<S> {
        for touch in &mut self.0 {
            let (contact, surface) = (&touch.contact, touch.beside.velocity);
            let relative = velocity - surface;
            let approach = -relative.dot(contact.normal);
            touch.rest_speed = (-applied.dot(contact.normal)).at_least(0.0) * rest_time
                + surface.abs().greatest() * 1e-3
                + velocity.taxicab() * 1e-6;
            let is_fast = approach.simd_gt(touch.rest_speed);
            // One that is fast and has yet to arrive may only be passing an edge. A sweep tells.
            let meets = touch.lanes
                & approach.simd_gt(0.0)
                & (!is_fast | contact.separation.simd_lt(skin * 0.5));
            touch.hit = (meets & is_fast, velocity);
            if meets.any_true() {
                let mut least = touch.rest_speed;
                if touch.concave.is_some() {
                    let slip = contact.slip(relative);
                    least = least.at_least(slip.dot(slip).sqrt() * GRAZING as f32);
                }
                velocity =
                    Lanes3::choose(meets, surface + contact.impact(relative, least), velocity);
            }
        }
        for touch in &mut self.0 {
            let leaving = (velocity - touch.beside.velocity).dot(touch.contact.normal);
            touch.lanes &= leaving.abs().simd_le(touch.rest_speed);
        }
        velocity
    }

    /// The lanes with a resting contact, and those with more than one.
    #[inline(always)]
    pub fn resting(&self, simd: S) -> [Mask<S>; 2] {
        let [mut any, mut several] = [Mask::splat(simd, false); 2];
        for touch in &self.0 {
            (any, several) = (any | touch.lanes, several | any & touch.lanes);
        }
        [any, several]
    }

    /// How many of the `left` seconds the contacts hold for, before they must be found again.
    #[inline(always)]
    pub fn valid_span(&self, velocity: Lanes3<S>, left: Lanes<S>) -> Lanes<S> {
        let mut span = left;
        for touch in self.0.iter().filter(|touch| !touch.is_flat()) {
            let mut limit = Lanes::splat(left.simd, touch.collider.pose.piece());
            if let Some(concave) = touch.concave {
                let (out, slip) = (concave.across(touch.local), velocity - touch.beside.velocity);
                limit =
                    ((out.dot(out) / slip.dot(slip)).sqrt() * SLIDE_ANGLE as f32).at_most(limit);
            }
            span = (touch.lanes & limit.simd_lt(span * 0.999)).select(limit, span);
        }
        span
    }

    /// Removes the velocity into each contact, until none is more than `allowed`. The mask is of
    /// the lanes in which that was not reached.
    #[inline(always)]
    pub fn cancel_approach(
        &self,
        mut velocity: Lanes3<S>,
        allowed: Lanes<S>,
    ) -> (Lanes3<S>, Mask<S>) {
        let [mut unsettled, several] = self.resting(allowed.simd);
        for _ in 0..ROUNDS {
            let mut changed = Mask::splat(allowed.simd, false);
            for Touch { lanes, beside, .. } in &self.0 {
                let approach = (beside.velocity - velocity).dot(beside.normal);
                let lanes = *lanes & unsettled & approach.simd_gt(0.0);
                velocity = Lanes3::choose(lanes, velocity + beside.normal * approach, velocity);
                changed |= lanes & approach.simd_gt(allowed);
            }
            unsettled = changed & several;
            if !unsettled.any_true() {
                break;
            }
        }
        (velocity, unsettled)
    }

    /// Projected Gauss-Seidel, with accumulated impulses. The `free` path has `free_velocity` at
    /// its `end`, and a steady force that moves that end by a metre adds `rate` to the velocity.
    #[inline(always)]
    pub fn solve(
        &mut self,
        (free, free_velocity): (&Path<S>, Lanes3<S>),
        [end, rate, skin]: [Lanes<S>; 3],
    ) -> Reactions<S> {
        let (simd, offset, inverse_rate) = (skin.simd, free.travel + free.bend, rate.recip());
        let [mut unsolved, mut repeats] = self.resting(simd);
        for touch in &mut self.0 {
            let separation = touch.contact.separation;
            let target =
                separation.simd_lt(skin * 0.5).select(skin, separation.at_most(skin * 1.4));
            touch.rise = target - separation;
            touch.shortfall = touch.rise - offset.dot(touch.contact.normal);
            if !touch.is_flat() {
                repeats |= touch.lanes;
            }
        }
        // The shift of the end, and the part of it that changes the velocity.
        let (mut shift, mut forced) = (Lanes3::zero(simd), Lanes3::zero(simd));
        for round in 0..ROUNDS {
            let mut change = Lanes::splat(simd, 0.0);
            for touch in &mut self.0 {
                let lanes = touch.lanes & unsolved;
                if !lanes.any_true() {
                    continue;
                }
                let normal = touch.contact.normal;
                if !touch.is_flat() && round < LINEARISATIONS {
                    touch.look_again(end, free.start + (offset + shift));
                    let risen = touch.beside.distance - touch.closest.distance;
                    touch.shortfall = touch.rise - risen + shift.dot(touch.beside.normal);
                }
                let mut needed = touch.shortfall - shift.dot(touch.beside.normal);
                if !touch.is_flat() {
                    needed /= normal.dot(touch.beside.normal).at_least(0.5);
                }
                let (old_shift, old_impulse, old_friction) =
                    (touch.normal_shift, touch.normal_impulse(), touch.friction_shift);
                touch.normal_shift = lanes.select((old_shift + needed).at_least(0.0), old_shift);
                let pushed = forced + normal * (touch.normal_impulse() - old_impulse);
                let relative = (free_velocity - touch.beside.velocity) * inverse_rate + pushed;
                let slip = touch.contact.slip(relative) - old_friction;
                let friction = touch.contact.friction_impulse(slip, touch.normal_impulse());
                touch.friction_shift = Lanes3::choose(lanes, friction, old_friction);
                let (lift, drag) = (touch.normal_shift - old_shift, friction - old_friction);
                shift = Lanes3::choose(lanes, shift + normal * lift + drag, shift);
                forced = Lanes3::choose(lanes, pushed + drag, forced);
                change = lanes.select(change + lift.abs() + drag.taxicab(), change);
            }
            unsolved &= repeats & !change.simd_lt(skin * TOLERANCE);
            if !unsolved.any_true() {
                break;
            }
        }
        let mut impulse = Lanes3::zero(simd);
        for touch in &self.0 {
            let own = touch.friction_shift + touch.contact.normal * (touch.normal_impulse() * 0.5);
            impulse = Lanes3::choose(touch.lanes, impulse + own, impulse);
        }
        Reactions { shift, impulse: impulse * rate, unsolved }
    }

    /// Those of `lanes` whose path dips behind a curved or moving contact, and so could slip past
    /// the edge of the next feature.
    #[inline(always)]
    pub fn dipping(
        &self,
        path: &Path<S>,
        [now, span, skin]: [Lanes<S>; 3],
        lanes: Mask<S>,
    ) -> Mask<S> {
        let mut dips = Mask::splat(skin.simd, false);
        for touch in &self.0 {
            let lanes = touch.lanes & lanes;
            if touch.is_flat() || !lanes.any_true() {
                continue;
            }
            let floor =
                touch.closest.distance - touch.contact.separation.at_least(0.0) - skin * 0.25;
            for s in [0.3, 0.7] {
                let position = path.at(Lanes::splat(skin.simd, s));
                dips |= lanes & touch.closest_at(now + span * s, position).distance.simd_lt(floor);
            }
        }
        dips
    }

    /// Drops the contacts that did not push, and finds the rest where the particles have come to.
    #[inline(always)]
    pub fn end_segment(&mut self, time: Lanes<S>, position: Lanes3<S>) {
        for touch in &mut self.0 {
            touch.lanes &= touch.normal_shift.simd_gt(0.0);
            if !touch.is_flat() && touch.lanes.any_true() {
                touch.look_again(time, position);
            }
        }
    }
}
