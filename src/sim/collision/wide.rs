//! The commonest contact, eight particles at a time: with one still plane, ball or box.
//!
//! It follows the rules of `sweep` and `resting`, and leaves to them any particle that meets more.

use glam::{DVec3, Vec3};

use super::broad_phase::Proxy;
use crate::scene::kinds::Obstacle;
use crate::sim::math::lanes::*;
use crate::sim::math::{Decay, REST_TIME, SKIN};
use crate::sim::model::{Collider, Role};

/// Bounces in a step, and rounds of finding each, after which a particle is left to `sweep`.
const ROUNDS: usize = 8;

/// The series for drag is exact in `f32` up to this product of its rate and the step.
pub const MAX_DRAG: f32 = 0.1;

/// An obstacle whose proxy has its exact shape.
#[derive(Clone, Copy, Debug)]
pub struct Primitive {
    pub shape: Proxy,
    pub elasticity: f32,
    pub friction: f32,
}

/// Eight particles in a uniform field. See `Trajectory` for the units.
#[derive(Clone, Copy)]
pub struct WideParticles<S: Simd> {
    pub position: Lanes3<S>,
    pub velocity: Lanes3<S>,
    pub radius: Lanes<S>,
    pub elasticity: Lanes<S>,
    pub friction: Lanes<S>,
}

/// A step through a uniform field.
#[derive(Clone, Copy)]
pub struct UniformField {
    pub applied: Vec3,
    pub drag: f32,
    pub step: f32,
    /// How long an acceleration acts for within the time that counts as rest.
    moment: f32,
}

impl UniformField {
    pub fn new(applied: DVec3, drag: f64, step: f64) -> Self {
        Self {
            applied: applied.as_vec3(),
            drag: drag as f32,
            step: step as f32,
            moment: Decay::new(drag, step * REST_TIME).first as f32,
        }
    }

    /// The two factors of [`Decay`].
    #[inline(always)]
    fn decay<S: Simd>(&self, h: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
        let z = h * self.drag;
        let second = h * h * (((z * (-1.0 / 120.0) + 1.0 / 24.0) * z - 1.0 / 6.0) * z + 0.5);
        (h - second * self.drag, second)
    }
}

/// The part of `offset` to take, to take at most `most` of its length.
#[inline(always)]
fn share<S: Simd>(offset: Lanes3<S>, most: Lanes<S>) -> Lanes<S> {
    (most / (offset.dot(offset) + 1e-30).sqrt()).min(1.0)
}

impl Primitive {
    pub(super) fn new(_index: usize, collider: &Collider, shape: Proxy) -> Option<Self> {
        let Role::Obstacle(obstacle) = &collider.role else { return None };
        let Obstacle { elasticity, friction, .. } = obstacle.base;
        obstacle.is_steady().then_some(Self { shape, elasticity, friction })
    }

    /// The outward normal and the distance, outside the shape.
    #[inline(always)]
    fn surface<S: Simd>(&self, simd: S, point: Lanes3<S>) -> (Lanes3<S>, Lanes<S>) {
        let (offset, radius) = match self.shape {
            Proxy::Plane { normal, offset, .. } => {
                let normal = Lanes3::splat(simd, normal);
                return (normal, point.dot(normal) - offset);
            }
            Proxy::Ball { centre, radius } => (point - Lanes3::splat(simd, centre), radius),
            Proxy::Box { centre, half, .. } => {
                let (local, half) =
                    (point - Lanes3::splat(simd, centre), Lanes3::splat(simd, half));
                (each_axis!(local, half => (local.abs() - half).max(0.0).copysign(local)), 0.0)
            }
            Proxy::Everywhere => (Lanes3::splat(simd, Vec3::ZERO), 0.0),
        };
        let length = (offset.dot(offset) + 1e-30).sqrt();
        (each_axis!(offset => offset / length), length - radius)
    }

    /// How far its surface is from its middle. Rounding grows with that, and must stay in the skin.
    fn size(&self) -> f32 {
        match self.shape {
            Proxy::Ball { radius, .. } => radius,
            Proxy::Box { half, .. } => half.min_element(),
            _ => 0.0,
        }
    }

    /// Whether it is a solid plane, which nothing can pass through to the other side of.
    pub fn is_ground(&self) -> bool {
        matches!(self.shape, Proxy::Plane { solid: true, .. })
    }

    /// Stops a straight move at the ground, with no bounce. Both ends of it are given from `start`.
    /// Returns the new end, and the part of the move that counts towards velocity.
    #[inline(always)]
    pub fn lay<S: Simd>(
        &self,
        simd: S,
        start: Lanes3<S>,
        [from, to]: [Lanes3<S>; 2],
        radius: Lanes<S>,
        friction: f32,
    ) -> (Lanes3<S>, Lanes3<S>) {
        let (normal, distance) = self.surface(simd, start);
        let level = radius + ((start + to).abs().greatest() + 1.0) * (2.0 * SKIN as f32) - distance;
        let depth = (level - to.dot(normal)).max(0.0);
        let pressure = (depth - (level - from.dot(normal)).max(0.0)).max(0.0);
        let slip = (to - from) - normal * (to - from).dot(normal);
        let rubbed = to - slip * share(slip, pressure * (friction * self.friction));
        (rubbed + normal * depth, rubbed - from + normal * pressure)
    }

    /// Takes the particles through the step. Returns a bit for each that it could not take.
    ///
    /// `others` are the proxies of every other obstacle.
    #[inline(always)]
    pub fn sweep_wide<S: Simd>(
        &self,
        simd: S,
        field: &UniformField,
        particles: &mut WideParticles<S>,
        others: [&[Proxy]; 2],
    ) -> u64 {
        let WideParticles { position: mut x, velocity: mut v, radius, .. } = *particles;
        let (elasticity, friction) =
            (particles.elasticity * self.elasticity, particles.friction * self.friction);
        let (zero, one, applied) =
            (Lanes::splat(simd, 0.0), Lanes::splat(simd, 1.0), Lanes3::splat(simd, field.applied));
        let scale = (x.abs() + v.abs() * field.step).greatest() + 1.0;
        let (skin, mut left) = (scale * SKIN as f32, Lanes::splat(simd, field.step));
        let (mut normal, mut distance) = self.surface(simd, x);
        // Those that start on the surface or inside it have a side to choose.
        let unsure = distance.simd_lt(skin * 0.25)
            | (distance - radius).simd_lt(-skin)
            | scale.simd_lt(self.size() / 2.0);
        let (mut failed, mut flying) = (unsure.to_bitmask(), !unsure);
        for _ in 0..ROUNDS {
            let (acceleration, (first, second)) = (applied - v * field.drag, field.decay(left));
            let (travel, fall, separation) =
                (v * left, acceleration * second, distance - radius - skin);
            let calm = (-applied.dot(normal)).max(0.0) * field.moment + v.taxicab() * 1e-6;
            let resting =
                flying & separation.simd_lt(skin * 1.5) & v.dot(normal).abs().simd_le(calm);
            let (mut end, mut end_velocity) = (x + (travel + fall), v + acceleration * first);

            if resting.any_true() {
                let rise = separation.simd_lt(skin * 0.5).select(skin, separation.min(skin * 1.4))
                    - separation;
                let (free_rise, rate) = ((travel + fall).dot(normal), first / second);
                let pressure = (rise - free_rise - rise.max(0.0)).max(0.0);
                let slip = end_velocity - normal * end_velocity.dot(normal);
                let held = share(slip, friction * pressure * rate);
                let slide = (travel + fall) - normal * free_rise - slip * (held / rate);
                let pressed = resting & rise.simd_gt(free_rise);
                let leaving = (end_velocity.dot(normal) + pressure * rate * 0.5).max(0.0);
                end = Lanes3::choose(pressed, x + (slide + normal * rise), end);
                end_velocity =
                    Lanes3::choose(pressed, slip * (one - held) + normal * leaving, end_velocity);
            }

            // Each round of Newton's method flies as far as the tangent plane.
            let (mut along, mut searching, mut hit) = (zero, flying & !resting, zero.simd_gt(0.0));
            for round in 0..=ROUNDS {
                let (height, bend) = ((distance - radius - skin).max(0.0), fall.dot(normal));
                let slope = travel.dot(normal) + bend * along * 2.0;
                let arrived = searching
                    & slope.simd_lt(0.0)
                    & height.simd_le(skin * if round == 0 { 0.0 } else { 0.25 });
                let discriminant = slope * slope - bend * height * 4.0;
                let (falling, root) = (slope.simd_lt(0.0), discriminant.abs().sqrt());
                let ahead = falling.select(height * 2.0, slope + root)
                    / falling.select(root - slope, bend * -2.0);
                let crosses = discriminant.simd_ge(0.0)
                    & (falling | bend.simd_lt(0.0))
                    & (along + ahead).simd_le(1.0);
                (hit, searching) = (hit | arrived, searching & !arrived & crosses);
                if !searching.any_true() {
                    break;
                }
                along = searching.select(along + ahead, along);
                (normal, distance) = self.surface(simd, x + (travel + fall * along) * along);
            }
            failed |= searching.to_bitmask();

            if hit.any_true() {
                let arrival = v + acceleration * field.decay(left * along).0;
                let approach = (-arrival.dot(normal)).max(0.0);
                let sliding = arrival + normal * approach;
                let rebound = approach * elasticity;
                let rebound = rebound
                    .simd_le((-applied.dot(normal)).max(0.0) * field.moment)
                    .select(zero, rebound);
                let bounced = sliding * (one - share(sliding, friction * (approach + rebound)))
                    + normal * rebound;
                end = Lanes3::choose(hit, x + (travel + fall * along) * along, end);
                end_velocity = Lanes3::choose(hit, bounced, end_velocity);
                left = hit.select(left * (one - along), left);
            }

            let (middle, reach) = Proxy::path_box(x, end, fall.abs() * 0.25, radius);
            for proxies in others {
                for proxy in proxies {
                    failed |= proxy.near(simd, middle, reach) & flying.to_bitmask();
                }
            }
            (x, v) = (Lanes3::choose(flying, end, x), Lanes3::choose(flying, end_velocity, v));
            flying = hit & left.simd_gt(field.step * 1e-6);
            if flying.to_bitmask() & !failed == 0 {
                break;
            }
        }
        (particles.position, particles.velocity) = (x, v);
        failed | flying.to_bitmask()
    }
}
