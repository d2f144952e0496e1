//! Boids (Reynolds, 1987): before each step, each turns by what it sees. It then moves as any particle does.

use std::sync::Arc;

use glam::Vec3;

use super::avoid::Lookout;
use super::neighbours::{Near, Sense, States, survey};
use crate::scene::kinds::Flock;
use crate::sim::contact::Traveller;
use crate::sim::group::{Attribute, Group};
use crate::sim::lanes::*;
use crate::sim::model::Place;
use crate::sim::signal::Driven;
use crate::sim::step::Context;
use crate::sim::threads::spread;

/// Boids that one thread steers at a time.
const BATCH: usize = 256;
/// The most predators that a flock watches.
const PREDATORS: usize = 64;
/// Added to the square of a distance in separation, in m², which keeps a close pass finite.
const SOFTENING: f32 = 1e-4;
/// A boid rolls into a turn with this time constant (s), and by 45° at this acceleration (m/s²).
const ROLL_LAG: f32 = 0.15;
const STEEP_TURN: f32 = 6.0;

#[derive(Debug)]
pub struct FlockModel {
    pub flock: Driven<Flock>,
    pub groups: Vec<usize>,
    pub bounds: Option<Place>,
}

/// A flock during one step.
struct Rules {
    flock: Flock,
    seconds: f32,
    /// The cosine of half the view, times its own size, which keeps its sign.
    view: f32,
    /// The sine and the cosine of the most that a boid can turn.
    turn: (f32, f32),
    /// Points to head for, each with its rate in 1/s.
    goals: Vec<(Vec3, f32)>,
    predators: Vec<Vec3>,
}

/// Changes the velocities of one flock's boids.
pub fn steer(context: &Context, model: &FlockModel, groups: &mut [Group]) {
    let rules = Rules::new(context, model, groups);
    let columns = |&index: &usize| {
        let ([x, y, z], [u, v, w]) =
            (groups[index].position_columns(), groups[index].velocity_columns());
        [x, y, z, u, v, w]
    };
    let urges = survey(context.cpu, &model.groups.iter().map(columns).collect::<Vec<_>>(), &rules);

    let mut urges = &urges[..];
    for &index in &model.groups {
        let (group, lookout) =
            (&mut groups[index], Lookout::new(context, model, &rules.flock, index));
        let own = urges.split_off(..group.len()).unwrap_or_default();
        let batches = group.moving().chunks(BATCH).zip(own.chunks(BATCH)).collect();
        let banks = spread(batches, true, |(mut boids, urges)| {
            let bank = |(at, urge): (usize, &[f32; 4])| {
                let (position, old) = (get(&boids.positions, at), get(&boids.velocities, at));
                if boids.matter.mobility.get(boids.first + at) == 0.0 {
                    return 0.0;
                }
                let mut new = rules.limited(
                    old,
                    old + (Vec3::from_slice(urge) + rules.pursuit(position, old)) * rules.seconds,
                );
                if lookout.is_needed() {
                    let boid = Traveller::of(index, boids.first + at, boids.births, boids.matter);
                    new = lookout
                        .detour(&boid, position, new)
                        .map_or(new, |way| rules.limited(old, way));
                }
                set(&mut boids.velocities, at, new);
                rules.bank(boids.matter.bank.get(boids.first + at), old, new)
            };
            urges.iter().enumerate().map(bank).collect::<Vec<_>>()
        });
        group.matter.bank = Attribute::Each(Arc::new(banks.concat()));
    }
}

impl Rules {
    fn new(context: &Context, model: &FlockModel, groups: &[Group]) -> Self {
        let (flock, seconds) =
            (model.flock.at(context.world.time() + context.step / 2.0), context.step as f32);
        let others = |wire: crate::scene::kinds::Wire| {
            let group =
                wire.and_then(|node| context.model.group_of(node)).map(|index| &groups[index]);
            group.into_iter().flat_map(|group| (0..group.len()).map(|index| group.position(index)))
        };
        let goal = match flock.prey {
            Some(_) => Some(others(flock.prey).sum::<Vec3>() / others(flock.prey).count() as f32)
                .filter(|middle| middle.is_finite()),
            None => Some(flock.goal),
        };
        let goals = [(goal, flock.seek), (context.world.lure, flock.follow)];
        let cosine = libm::cosf(flock.view.to_radians() / 2.0);
        Self {
            seconds,
            view: cosine * cosine.abs(),
            turn: libm::sincosf((flock.turning * seconds).min(180.0).to_radians()),
            goals: goals
                .into_iter()
                .filter_map(|(goal, rate)| Some((goal.filter(|_| rate > 0.0)?, rate)))
                .collect(),
            predators: others(flock.predator).take(PREDATORS).collect(),
            flock,
        }
    }

    /// The acceleration towards its goals and away from its predators.
    #[inline]
    fn pursuit(&self, position: Vec3, velocity: Vec3) -> Vec3 {
        let Flock { fastest, flee, flee_radius, .. } = self.flock;
        let head = |way: Vec3, rate: f32| {
            (way.normalize_or_zero() * fastest - velocity) * rate.min(1.0 / self.seconds)
        };
        let seeking = self.goals.iter().map(|&(goal, rate)| head(goal - position, rate));
        let nearest = self
            .predators
            .iter()
            .map(|&predator| position - predator)
            .filter(|&away| away != Vec3::ZERO);
        let fleeing = nearest.min_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
        seeking
            .chain(
                fleeing.map(|away| head(away, flee * (1.0 - away.length() / flee_radius).max(0.0))),
            )
            .sum()
    }

    /// The velocity nearest to `wanted` that the limits on speed and turning allow.
    #[inline(always)]
    fn limited(&self, old: Vec3, wanted: Vec3) -> Vec3 {
        let (mut heading, speed) = wanted.normalize_and_length();
        if old.dot(heading) < self.turn.1 * old.length()
            && let Some(before) = old.try_normalize()
        {
            let side = heading.reject_from_normalized(before).try_normalize();
            heading = before * self.turn.1
                + side.unwrap_or_else(|| before.any_orthonormal_vector()) * self.turn.0;
        }
        heading * speed.max(self.flock.slowest).min(self.flock.fastest)
    }

    /// The tangent of its roll after this step, which follows its acceleration to the right.
    #[inline]
    fn bank(&self, bank: f32, old: Vec3, new: Vec3) -> f32 {
        let sideways = (new - old).dot(new.cross(Vec3::Y)) / (new.length() * self.seconds + 1e-12);
        bank + ((sideways / STEEP_TURN).clamp(-2.0, 2.0) - bank) * self.seconds
            / (self.seconds + ROLL_LAG)
    }
}

impl Sense for Rules {
    fn radius(&self) -> f32 {
        self.flock
            .separation_radius
            .max(self.flock.alignment_radius)
            .max(self.flock.cohesion_radius)
    }

    /// The acceleration from separation, alignment and cohesion.
    #[inline(always)]
    fn sense<S: Simd>(&self, simd: S, [own, velocity]: States<S>, near: Near) -> [Lanes<S>; 4] {
        let Flock { separation_radius, alignment_radius, cohesion_radius, .. } = self.flock;
        let (close, abreast, together) = (
            separation_radius * separation_radius,
            alignment_radius * alignment_radius,
            cohesion_radius * cohesion_radius,
        );
        let (zero, one) = (Lanes::splat(simd, 0.0), Lanes::splat(simd, 1.0));
        let (speed, view) = (velocity.dot(velocity).sqrt(), self.view);
        let heading = Lanes3::choose(
            speed.simd_gt(1e-15),
            velocity * (one / speed),
            Lanes3::splat(simd, Vec3::X),
        );
        let [mut crowding, mut velocities, mut offsets] = [Lanes3::splat(simd, Vec3::ZERO); 3];
        let (mut aligning, mut cohering) = (zero, zero);
        for &rank in near.ranks {
            let [other, other_velocity] = near.get(simd, rank);
            let offset = other - own;
            let squared = offset.dot(offset);
            // Either test also leaves out the boid itself.
            let seen = if self.flock.view < 360.0 {
                let ahead = offset.dot(heading);
                (ahead * ahead.abs()).simd_gt(squared * view)
            } else {
                squared.simd_gt(0.0)
            };
            let weight = seen.select(one, zero);
            let [push, align, cohere] = [
                squared.simd_lt(close).select(weight / (squared + SOFTENING), zero),
                squared.simd_lt(abreast).select(weight, zero),
                squared.simd_lt(together).select(weight, zero),
            ];
            (crowding, offsets) = (crowding + offset * push, offsets + offset * cohere);
            velocities = velocities + other_velocity * align;
            (aligning, cohering) = (aligning + align, cohering + cohere);
        }
        let alignment = one * self.flock.alignment.min(1.0 / self.seconds) / aligning.max(1.0);
        let sum = (velocities - velocity * aligning) * alignment
            + offsets * (one * self.flock.cohesion / cohering.max(1.0))
            - crowding * self.flock.separation;
        [sum.x, sum.y, sum.z, zero]
    }
}
