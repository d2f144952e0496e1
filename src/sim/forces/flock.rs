//! Boids (Reynolds, 1987). Before each step, each boid steers by its neighbours, its goals and the
//! obstacles ahead. It then moves as any particle does.

use glam::Vec3;
use smallvec::SmallVec;

use super::avoidance::Avoidance;
use crate::geometry::Shape;
use crate::scene::kinds::{Flock, Leaving, Wire};
use crate::sim::collision::{
    ColliderSet, Motion, NeighbourSearch, Neighbours, PairKernel, States, SweptParticle,
};
use crate::sim::math::lanes::*;
use crate::sim::math::{first_n, parallel_for_each};
use crate::sim::model::FlockModel;
use crate::sim::state::{GroupSlice, GroupSliceMut, World};

/// Boids that one thread steers at a time.
const BATCH: usize = 256;
/// The most predators that a flock watches.
const PREDATORS: usize = 64;
/// Added to the square of a distance in separation, in m², which keeps a close pass finite.
const SOFTENING: f32 = 1e-4;
/// A boid rolls into a turn with this time constant (s), and by 45° at this acceleration (m/s²).
const ROLL_LAG: f32 = 0.15;
const STEEP_TURN: f32 = 6.0;

/// A flock during one step.
struct Rules {
    flock: Flock,
    seconds: f32,
    /// cos·|cos| of half the angle of view. Comparing signed squares saves a root for each
    /// neighbour.
    view: f32,
    /// The sine and the cosine of the most that a boid can turn.
    turn: (f32, f32),
    /// Points to head for, each with its rate in 1/s.
    goals: SmallVec<[(Vec3, f32); 2]>,
    predators: SmallVec<[Vec3; PREDATORS]>,
}

#[derive(Default)]
pub struct Flocking {
    search: NeighbourSearch,
    bounds: Vec<(Shape, Motion)>,
}

impl Flocking {
    /// Changes the velocities of every flock's boids.
    pub fn steer(&mut self, world: &mut World, colliders: &ColliderSet, cpu: Cpu) {
        let model = world.model.clone();
        for flock in model.flocks.iter() {
            let rules = Rules::new(world, flock);
            let columns = |&index: &usize| {
                let GroupSlice { positions: [x, y, z], velocities: [u, v, w], .. } =
                    world.groups[index].as_slice();
                [x, y, z, u, v, w]
            };
            let mut sums = self.search.sum(cpu, flock.groups.iter().map(columns), &rules);
            for &index in &flock.groups {
                let shared = model.bounds.on(index).filter(|bounds| bounds.action != Leaving::Wrap);
                let mut count = 0;
                for place in flock.bounds.iter().chain(shared.map(|bounds| &bounds.place)) {
                    let (shape, motion) = &mut first_n(&mut self.bounds, count + 1)[count];
                    *shape = place.shape.clone();
                    count += usize::from(motion.update(world.poses(), place));
                }
                let avoidance = Avoidance {
                    colliders,
                    flock: &rules.flock,
                    bounds: &self.bounds[..count],
                    dt: model.settings.step,
                };
                let group = &mut world.groups[index];
                let own = sums.split_off_mut(..group.len()).unwrap_or_default();
                let batches = group.as_mut_slice().chunks(BATCH).zip(own.chunks_mut(BATCH));
                parallel_for_each(true, batches, |(boids, sums)| {
                    rules.steer(index, boids, sums, &avoidance)
                });
                let banks = group.matter.bank.each_mut(own.len());
                banks.iter_mut().zip(own).for_each(|(bank, sums)| *bank = sums[3]);
            }
        }
    }
}

impl Rules {
    fn new(world: &World, model: &FlockModel) -> Self {
        let dt = world.model.settings.step;
        let (flock, seconds) = (model.flock.at(world.time() + dt / 2.0), dt as f32);
        let others = |wire: Wire| {
            let group =
                wire.and_then(|node| world.model.group_of(node)).map(|index| &world.groups[index]);
            group.into_iter().flat_map(|group| (0..group.len()).map(|index| group.position(index)))
        };
        let goal = match flock.prey {
            Some(_) => Some(others(flock.prey).sum::<Vec3>() / others(flock.prey).count() as f32)
                .filter(|middle| middle.is_finite()),
            None => Some(flock.goal),
        };
        let goals = [(goal, flock.seek), (world.lure, flock.follow)];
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

    /// Turns some boids of a group. `sums` has each one's acceleration from its neighbours, and
    /// takes its new bank as the fourth number.
    fn steer(
        &self,
        group: usize,
        mut boids: GroupSliceMut,
        sums: &mut [[f32; 4]],
        avoidance: &Avoidance,
    ) {
        for (at, sums) in sums.iter_mut().enumerate() {
            let (index, position, old) =
                (boids.first + at, get(&boids.positions, at), get(&boids.velocities, at));
            if boids.matter.mobility.get(index) == 0.0 {
                continue;
            }
            let acceleration = Vec3::from_slice(sums) + self.pursuit(position, old);
            let mut new = self.limited(old, old + acceleration * self.seconds);
            if avoidance.is_needed() {
                let boid = SweptParticle::of(group, index, boids.births, boids.matter);
                new = avoidance
                    .detour(&boid, position, new)
                    .map_or(new, |way| self.limited(old, way));
            }
            set(&mut boids.velocities, at, new);
            sums[3] = self.bank(boids.matter.bank.get(index), old, new);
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

impl PairKernel for Rules {
    fn radius(&self) -> f32 {
        self.flock
            .separation_radius
            .max(self.flock.alignment_radius)
            .max(self.flock.cohesion_radius)
    }

    /// The acceleration from separation, alignment and cohesion.
    #[inline(always)]
    fn sum<S: Simd>(
        &self,
        simd: S,
        [own, velocity]: States<S>,
        neighbours: Neighbours,
    ) -> [Lanes<S>; 4] {
        let Flock { separation_radius, alignment_radius, cohesion_radius, .. } = self.flock;
        let (separation_squared, alignment_squared, cohesion_squared) = (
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
        for &rank in neighbours.ranks {
            let [other, other_velocity] = neighbours.get(simd, rank);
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
                squared.simd_lt(separation_squared).select(weight / (squared + SOFTENING), zero),
                squared.simd_lt(alignment_squared).select(weight, zero),
                squared.simd_lt(cohesion_squared).select(weight, zero),
            ];
            (crowding, offsets) = (crowding + offset * push, offsets + offset * cohere);
            velocities = velocities + other_velocity * align;
            (aligning, cohering) = (aligning + align, cohering + cohere);
        }
        let alignment = one * self.flock.alignment.min(1.0 / self.seconds) / aligning.at_least(1.0);
        let sum = (velocities - velocity * aligning) * alignment
            + offsets * (one * self.flock.cohesion / cohering.at_least(1.0))
            - crowding * self.flock.separation;
        [sum.x, sum.y, sum.z, zero]
    }
}
