//! Judges the weight and the blows that bulk matter will bear in a step, and chooses its substeps.

use glam::{DVec3, Vec3, Vec4Swizzles};

use super::dynamics::Laws;
use super::obstacles::any_particle;
use super::particles::Particles;
use super::tuning::Tuning;
use crate::geometry::Aabb;
use crate::sim::collision::Room;
use crate::sim::context::Context;
use crate::sim::math::MAX_SUBSTEPS;
use crate::sim::math::lanes::*;
use crate::sim::solver::rigid::Body;

/// Matter that nothing holds up counts as a column of at most this many particles.
const FALLING_COLUMN: f32 = 64.0;

/// Under a load that its own energy does not show, its period may fall by up to this factor.
const LOADED: f32 = 6.0;

/// The soft period is left alone while the wanted one is within these factors of it. Otherwise it
/// changes by up to these factors in a step.
const SETTLED: [f32; 2] = [0.95, 1.4];
const CHANGE: [f32; 2] = [0.9, 1.02];

/// A speed is common if it is at most this many times the fourth root of the mean fourth power.
const COMMON: f32 = 1.5;

/// What the matter must bear.
#[derive(Clone, Copy)]
pub struct Demand {
    /// The mean energy of its particles above the lowest that is held up, in J/kg.
    head: f32,
    /// The most m/s at which any of those may meet something.
    pub speed: f32,
    /// The same, but for a few that are far faster than the rest. One that is squirted from a crack would
    /// otherwise stiffen the matter, which would squirt the next one faster still.
    common_speed: f32,
}

impl Demand {
    /// `movers` has the bounds and the top speed of the bodies in the island. Particles that have fallen
    /// below all that could hold them count for nothing, or they would stiffen the rest without end.
    pub fn of(
        context: &Context,
        (particles, origin): (&Particles, Vec3),
        gravity: Vec3,
        movers: (Aabb, f32),
        size: f32,
    ) -> Self {
        let (dt, count, weight) = (context.dt as f32, particles.len(), gravity.length());
        let potential = |rank: usize| -particles.places[rank].xyz().dot(gravity);
        let (mut lowest, mut outside) = (f32::INFINITY, movers.1);
        for at in (0..count).step_by(LANES) {
            let rank = |lane: usize| (at + lane).min(count - 1);
            let near = vectorised!(context.cpu, simd => {
                let [x, y, z, radius] = from_rows(simd, |lane| particles.places[rank(lane)].into());
                let [u, v, w, _] = from_rows(simd, |lane| particles.motions[rank(lane)].into());
                let from = Xyz { x, y, z } + Lanes3::splat(simd, origin);
                let to = from + (Xyz { x: u, y: v, z: w } + Lanes3::splat(simd, gravity * dt)) * dt;
                let room = Room::between(from, to, Lanes3::zero(simd), radius * 2.0);
                context.colliders.near(room).to_bitmask()
            });
            let point = |lane: usize| DVec3::from(particles.places[rank(lane)].xyz() + origin);
            let is_held = |&lane: &usize| {
                near >> lane & 1 == 1
                    || particles.motions[rank(lane)].w == 0.0
                    || !movers.0.is_empty() && movers.0.distance_squared(point(lane)) == 0.0
            };
            lowest =
                (0..LANES).filter(is_held).map(|lane| potential(rank(lane))).fold(lowest, f32::min);
            if let Some(lane) = each_lane(near).next().filter(|_| context.colliders.has_moving()) {
                outside = outside.max(obstacle_speed(context, point(lane), size));
            }
        }

        let is_falling = lowest == f32::INFINITY;
        let velocity = |rank: usize| particles.motions[rank].xyz();
        let (mut drift, mut up) = (Vec3::ZERO, Vec3::ZERO);
        if is_falling {
            drift = (0..count).map(velocity).sum::<Vec3>() / count as f32;
            (up, lowest) =
                (gravity.normalize_or_zero(), (0..count).map(potential).fold(lowest, f32::min));
        }
        let highest = if is_falling { FALLING_COLUMN * size * weight } else { f32::INFINITY };
        let (mut sum, mut fourths, mut counted, mut fastest) = (0.0, 0.0, 0_u32, 0.0_f32);
        for rank in (0..count).filter(|&rank| potential(rank) >= lowest - size * weight) {
            let squared = (velocity(rank) - drift).reject_from_normalized(up).length_squared();
            sum += f64::from((potential(rank) - lowest).min(highest) + squared / 2.0);
            fourths += f64::from(squared) * f64::from(squared);
            (counted, fastest) = (counted + 1, fastest.max(squared));
        }
        // Even with no weight and no speed, it is stiff enough to follow the step.
        let least = (weight * size).max(1e-3 * (size / dt) * (size / dt));
        let head = (sum / f64::from(counted.max(1))) as f32 + least;
        let common = COMMON * (fourths / f64::from(counted.max(1))).sqrt().sqrt() as f32;
        let [speed, common_speed] = [fastest.sqrt(), fastest.sqrt().min(common)]
            .map(|speed| speed.max(outside) + (weight * dt).min(head.sqrt()) + 1e-3 * head.sqrt());
        Self { head, speed, common_speed }
    }

    /// Adds the weight of the `bodies` that are over the matter, by how much of it each covers.
    pub fn under(
        self,
        bodies: &[Body],
        (particles, origin): (&Particles, Vec3),
        gravity: Vec3,
    ) -> Self {
        if bodies.is_empty() {
            return self;
        }
        let extent = Aabb::of(particles.places.iter().map(|place| (place.xyz() + origin).into()));
        let extent = extent.grown(particles.places[0].w.into());
        let (down, up) = (DVec3::from(gravity), gravity.abs().max_position());
        let covering = |body: &Body| {
            let bounds = body.bounds();
            let mut shared = (bounds.high.min(extent.high) - bounds.low.max(extent.low))
                .max(DVec3::ZERO)
                / extent.size();
            shared[up] = f64::from(
                ((bounds.centre() - extent.centre()) * down)[up]
                    < -(extent.size() * down)[up].abs() / 2.0,
            );
            (shared.element_product() / body.inverse_mass) as f32
        };
        let mass: f32 =
            particles.motions.iter().filter(|own| own.w > 0.0).map(|own| 1.0 / own.w).sum();
        let load = 2.0 * bodies.iter().map(covering).sum::<f32>() / mass.max(f32::MIN_POSITIVE);
        Self { head: self.head * (1.0 + load).min(LOADED * LOADED), ..self }
    }
}

/// That of the fastest obstacle that may reach a point in the step.
fn obstacle_speed(context: &Context, point: DVec3, size: f32) -> f32 {
    let (particle, mut fastest) = (any_particle(), 0.0_f64);
    context.colliders.overlapping(
        &Aabb::around(point, DVec3::splat(size.into())),
        &particle,
        |posed| {
            fastest = fastest.max(posed.motion.velocity(context.dt / 2.0, point).length());
        },
    );
    fastest as f32
}

/// How a step is cut up.
#[derive(Clone, Copy, Default)]
pub struct Pace {
    /// The soft period, and the hard one.
    pub periods: [f32; 2],
    /// The substeps of the forces between particles, and how many of the island's each one spans.
    pub substeps: u32,
    pub span: u32,
    /// The substeps of the first kind from one search to the next.
    pub between_searches: u32,
    pub is_cut_short: bool,
}

impl Pace {
    /// `last` is the soft period of the last step, with the strain that it gave. The island's other
    /// solvers need `others` substeps.
    pub fn new(
        context: &Context,
        tuning: &Tuning,
        demand: Demand,
        last: [f32; 2],
        others: u32,
    ) -> Self {
        let (dt, [last, strain]) = (context.dt as f32, last);
        let unloaded = tuning.soft_period(demand.head);
        let soft = if last == 0.0 {
            unloaded
        } else {
            let wanted = (last / strain.sqrt()).clamp(unloaded / LOADED, unloaded);
            let is_settled = (SETTLED[0]..=SETTLED[1]).contains(&(wanted / last));
            if is_settled { last } else { wanted.clamp(last * CHANGE[0], last * CHANGE[1]) }
        };
        let hard = soft.min(tuning.hard_period(demand.common_speed));
        let needed =
            (dt / tuning.longest_substep(hard).min(tuning.hard_period(demand.speed))).ceil() as u32;
        let substeps = needed.max(context.model.settings.substeps).clamp(1, MAX_SUBSTEPS);
        let (h, is_cut_short) = (dt / substeps as f32, needed > MAX_SUBSTEPS);
        // More substeps than it needs make it stiffer.
        let given = dt / context.model.settings.substeps.max(1) as f32;
        let asked =
            if substeps > needed { given * hard / tuning.longest_substep(hard) } else { f32::MAX };
        let least = if is_cut_short { 1.5 * h } else { 0.0 };
        let longest = ((tuning.search_interval(demand.speed) / h) as u32).clamp(1, substeps);
        Self {
            periods: [soft, hard].map(|period| period.min(asked).max(least)),
            substeps,
            span: others.div_ceil(substeps).clamp(1, MAX_SUBSTEPS / substeps),
            between_searches: substeps.div_ceil(substeps.div_ceil(longest)),
            is_cut_short,
        }
    }

    pub fn laws(&self, context: &Context, tuning: &Tuning) -> Laws {
        let h = context.dt as f32 / self.substeps as f32;
        tuning.laws(self.periods, [h, h / self.span as f32], self.is_cut_short)
    }
}
