//! The wide (SIMD) form of continuous collision: eight particles against one [`Primitive`].
//!
//! It follows the rules of `continuous.rs` and `resting.rs`, and leaves to them any particle that
//! comes near a second collider.

use glam::{DVec3, Vec3};

use super::broad_phase::{Primitive, Proxy};
use super::contact::Coefficients;
use crate::sim::math::lanes::*;
use crate::sim::math::{Decay, REST_TIME, SKIN};

/// Bounces in a step, and rounds of finding each, after which a particle is left to the scalar
/// form.
const ROUNDS: usize = 8;

/// The series for drag is exact in `f32` up to this product of its rate and the step.
pub const MAX_DRAG: f32 = 0.1;

#[derive(Clone, Copy)]
pub struct WideParticles<S: Simd> {
    pub position: Lanes3<S>,
    pub velocity: Lanes3<S>,
    pub radius: Lanes<S>,
    pub coefficients: Coefficients<Lanes<S>>,
}

/// Hears of a bounce: the lane, the seconds into the step, and the position, velocity and normal.
pub type OnWideHit<'a> = &'a mut dyn FnMut(usize, f32, [Vec3; 3]);

/// A step through a field that is the same everywhere. See [`Trajectory`](super::Trajectory) for
/// the units.
#[derive(Clone, Copy)]
pub struct UniformField {
    pub applied: Vec3,
    pub drag: f32,
    pub step: f32,
    /// An acceleration into a surface times this many seconds is the speed that counts as rest.
    rest_time: f32,
}

impl UniformField {
    pub fn new(applied: DVec3, drag: f64, step: f64) -> Self {
        Self {
            applied: applied.as_vec3(),
            drag: drag as f32,
            step: step as f32,
            rest_time: Decay::new(drag, step * REST_TIME).first as f32,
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

impl Primitive {
    /// How far its surface is from its middle. Rounding grows with that, and must stay in the skin.
    fn size(&self) -> f32 {
        match self.shape {
            Proxy::Ball { radius, .. } => radius,
            Proxy::Box { half, .. } => half.min_element(),
            _ => 0.0,
        }
    }

    /// Takes the particles through the step. Returns a bit for each that it could not take, whose
    /// result and hits must be discarded. `others` are the proxies of all other colliders.
    #[inline(always)]
    pub fn sweep<S: Simd>(
        &self,
        simd: S,
        field: &UniformField,
        particles: &mut WideParticles<S>,
        others: [&[Proxy]; 2],
        mut on_hit: Option<OnWideHit>,
    ) -> u64 {
        let WideParticles { position: mut x, velocity: mut v, radius, coefficients } = *particles;
        let (zero, one, applied) =
            (Lanes::splat(simd, 0.0), Lanes::splat(simd, 1.0), Lanes3::splat(simd, field.applied));
        let scale = (x.abs() + v.abs() * field.step).greatest() + 1.0;
        let (skin, mut left) = (scale * SKIN as f32, Lanes::splat(simd, field.step));
        let mut contact = self.contact(simd, x, radius, coefficients);
        // A centre that starts on the surface or inside it has a side to choose, which is not done
        // here.
        let unsure = (contact.separation + radius).simd_lt(skin * 0.25)
            | contact.separation.simd_lt(-skin)
            | scale.simd_lt(self.size() / 2.0);
        let (mut failed, mut active) = (unsure.to_bitmask(), !unsure);
        for _ in 0..ROUNDS {
            // The free path for the time that is left is x + travel·s + fall·s², for s from 0 to 1.
            let (acceleration, (first, second)) = (applied - v * field.drag, field.decay(left));
            let (travel, fall, normal, separation) =
                (v * left, acceleration * second, contact.normal, contact.separation - skin);
            let rest_speed =
                (-applied.dot(normal)).at_least(0.0) * field.rest_time + v.taxicab() * 1e-6;
            let resting =
                active & separation.simd_lt(skin * 1.5) & v.dot(normal).abs().simd_le(rest_speed);
            let (mut end, mut end_velocity) = (x + (travel + fall), v + acceleration * first);

            if resting.any_true() {
                // The same solve as for one flat resting contact. `rise` takes it to its target
                // separation.
                let rise =
                    separation.simd_lt(skin * 0.5).select(skin, separation.at_most(skin * 1.4))
                        - separation;
                let (free_rise, rate) = ((travel + fall).dot(normal), first / second);
                let normal_impulse = (rise - free_rise - rise.at_least(0.0)).at_least(0.0) * rate;
                let slip = contact.slip(end_velocity);
                let friction = contact.friction_impulse(slip, normal_impulse);
                let slide = (travel + fall) - normal * free_rise + friction * (second / first);
                let pressed = resting & rise.simd_gt(free_rise);
                let leaving = (end_velocity.dot(normal) + normal_impulse * 0.5).at_least(0.0);
                end = Lanes3::choose(pressed, x + (slide + normal * rise), end);
                end_velocity =
                    Lanes3::choose(pressed, slip + friction + normal * leaving, end_velocity);
            }

            // The time of impact, by Newton's method: each round goes as far as the tangent plane.
            let (mut toi, mut searching, mut hit) = (zero, active & !resting, zero.simd_gt(0.0));
            for round in 0..=ROUNDS {
                let (height, bend) =
                    ((contact.separation - skin).at_least(0.0), fall.dot(contact.normal));
                let slope = travel.dot(contact.normal) + bend * toi * 2.0;
                let arrived = searching
                    & slope.simd_lt(0.0)
                    & height.simd_le(skin * if round == 0 { 0.0 } else { 0.25 });
                let discriminant = slope * slope - bend * height * 4.0;
                let (falling, root) = (slope.simd_lt(0.0), discriminant.abs().sqrt());
                let ahead = falling.select(height * 2.0, slope + root)
                    / falling.select(root - slope, bend * -2.0);
                let crosses = discriminant.simd_ge(0.0)
                    & (falling | bend.simd_lt(0.0))
                    & (toi + ahead).simd_le(1.0);
                (hit, searching) = (hit | arrived, searching & !arrived & crosses);
                if !searching.any_true() {
                    break;
                }
                toi = searching.select(toi + ahead, toi);
                contact = self.contact(simd, x + (travel + fall * toi) * toi, radius, coefficients);
            }
            failed |= searching.to_bitmask();

            if hit.any_true() {
                let arrival = v + acceleration * field.decay(left * toi).0;
                let rest_speed = (-applied.dot(contact.normal)).at_least(0.0) * field.rest_time;
                end = Lanes3::choose(hit, x + (travel + fall * toi) * toi, end);
                end_velocity =
                    Lanes3::choose(hit, contact.impact(arrival, rest_speed), end_velocity);
                left = hit.select(left * (one - toi), left);
                if let Some(on_hit) = &mut on_hit {
                    for lane in each_lane(
                        (hit & (-arrival.dot(contact.normal)).simd_gt(rest_speed)).to_bitmask(),
                    ) {
                        on_hit(
                            lane,
                            field.step - left[lane],
                            [end.lane(lane), arrival.lane(lane), contact.normal.lane(lane)],
                        );
                    }
                }
            }

            let (middle, reach) = Proxy::path_box(x, end, fall.abs() * 0.25, radius);
            for proxies in others {
                for proxy in proxies {
                    failed |= proxy.near(simd, middle, reach) & active.to_bitmask();
                }
            }
            (x, v) = (Lanes3::choose(active, end, x), Lanes3::choose(active, end_velocity, v));
            active = hit & left.simd_gt(field.step * 1e-6);
            if active.to_bitmask() & !failed == 0 {
                break;
            }
        }
        (particles.position, particles.velocity) = (x, v);
        failed | active.to_bitmask()
    }
}
