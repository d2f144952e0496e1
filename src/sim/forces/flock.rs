//! Boids (Reynolds, 1987). Before each step, each boid steers by its neighbours, its goals and the
//! obstacles ahead. It then moves as any particle does.

use glam::Vec3;
use smallvec::SmallVec;

use super::avoidance::Avoidance;
use crate::geometry::Shape;
use crate::scene::kinds::{Flock, Leaving, Wire};
use crate::sim::collision::{ColliderSet, Motion, NeighbourSearch, PairKernel, SweptParticle};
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
/// A speed that is too low to have a direction, in m/s.
const STILL: f32 = 1e-15;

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
                parallel_for_each(
                    true,
                    batches,
                    |(mut boids, sums)| vectorised!(cpu, simd => rules.steer(simd, index, &mut boids, sums, &avoidance)),
                );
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
    #[inline(always)]
    fn steer<S: Simd>(
        &self,
        simd: S,
        group: usize,
        boids: &mut GroupSliceMut,
        sums: &mut [[f32; 4]],
        avoidance: &Avoidance,
    ) {
        for (vector, sums) in sums.chunks_mut(LANES).enumerate() {
            let (at, first) = (vector * LANES, boids.first + vector * LANES);
            let (position, old) = (
                Lanes3::load(simd, &boids.positions, at),
                Lanes3::load(simd, &boids.velocities, at),
            );
            let mobile = boids.matter.mobility.lanes(simd, first).simd_gt(0.0);
            let [x, y, z, _] = from_rows(simd, |lane| sums[lane.min(sums.len() - 1)]);
            let acceleration = Lanes3 { x, y, z } + self.pursuit(position, old);
            let mut new = self.limited(old, old + acceleration * self.seconds);
            if avoidance.is_needed() {
                let (mut ways, mut avoiding) = ([[0.0; LANES]; 3], 0);
                for lane in each_lane(mobile.to_bitmask() & first_lanes(sums.len())) {
                    let boid = SweptParticle::of(group, first + lane, boids.births, boids.matter);
                    if let Some(way) = avoidance.detour(&boid, position.lane(lane), new.lane(lane))
                    {
                        set(&mut ways, lane, way);
                        avoiding |= 1 << lane;
                    }
                }
                let detours = self.limited(old, Lanes3::load(simd, &ways, 0));
                new = Lanes3::choose(Mask::from_bitmask(simd, avoiding), detours, new);
            }
            Lanes3::choose(mobile, new, old).store(&mut boids.velocities, at);
            let bank = self.bank(boids.matter.bank.lanes(simd, first), old, new);
            let banks = mobile.select(bank, Lanes::splat(simd, 0.0)).to_array();
            sums.iter_mut().zip(banks).for_each(|(sums, bank)| sums[3] = bank);
        }
    }

    /// The acceleration towards their goals and away from their predators.
    #[inline(always)]
    fn pursuit<S: Simd>(&self, position: Lanes3<S>, velocity: Lanes3<S>) -> Lanes3<S> {
        let (Flock { fastest, flee, flee_radius, .. }, simd) = (&self.flock, position.x.simd);
        let (mut sum, quickest) = (Lanes3::zero(simd), 1.0 / self.seconds);
        for &(goal, rate) in &self.goals {
            let (heading, _) = (Lanes3::splat(simd, goal) - position).normalize_and_length();
            sum = sum + (heading * *fastest - velocity) * rate.min(quickest);
        }
        if self.predators.is_empty() {
            return sum;
        }
        let (mut away, mut nearest) = (Lanes3::zero(simd), Lanes::splat(simd, f32::MAX));
        for &predator in &self.predators {
            let own = position - Lanes3::splat(simd, predator);
            let is_nearer = own.dot(own).simd_lt(nearest) & own.dot(own).simd_gt(0.0);
            away = Lanes3::choose(is_nearer, own, away);
            nearest = is_nearer.select(own.dot(own), nearest);
        }
        let rate = ((-nearest.sqrt() / *flee_radius + 1.0).at_least(0.0) * *flee).at_most(quickest);
        sum + (away.normalize_and_length().0 * *fastest - velocity) * rate
    }

    /// The velocities nearest to `wanted` that the limits on speed and turning allow.
    #[inline(always)]
    fn limited<S: Simd>(&self, old: Lanes3<S>, wanted: Lanes3<S>) -> Lanes3<S> {
        let ((sine, cosine), simd) = (self.turn, old.x.simd);
        let ((mut heading, speed), old_speed) = (heading_of(wanted), old.dot(old).sqrt());
        let is_sharp = old.dot(heading).simd_lt(old_speed * cosine) & old_speed.simd_gt(STILL);
        if is_sharp.any_true() {
            let before = heading_of(old).0;
            let side = heading - before * heading.dot(before);
            // One that wants to go straight back turns on the level if it can.
            let (up, level) = (Lanes3::splat(simd, Vec3::Y), Lanes3::splat(simd, Vec3::X));
            let aside = before.cross(Lanes3::choose(before.y.abs().simd_lt(0.9), up, level));
            let side = Lanes3::choose(side.dot(side).simd_gt(1e-12), side, aside);
            let turned = before * cosine + side.normalize_and_length().0 * sine;
            heading = Lanes3::choose(is_sharp, turned, heading);
        }
        heading * speed.at_least(self.flock.slowest).at_most(self.flock.fastest)
    }

    /// The tangents of their roll after this step, which follows their acceleration to the right.
    #[inline(always)]
    fn bank<S: Simd>(&self, bank: Lanes<S>, old: Lanes3<S>, new: Lanes3<S>) -> Lanes<S> {
        let sideways =
            (old.x * new.z - old.z * new.x) / (new.dot(new).sqrt() * self.seconds + 1e-12);
        let wanted = (sideways * STEEP_TURN.recip()).at_least(-2.0).at_most(2.0);
        bank + (wanted - bank) * (self.seconds / (self.seconds + ROLL_LAG))
    }
}

/// The directions and the speeds. A boid that is still faces +X.
#[inline(always)]
fn heading_of<S: Simd>(velocity: Lanes3<S>) -> (Lanes3<S>, Lanes<S>) {
    let (heading, speed) = velocity.normalize_and_length();
    (Lanes3::choose(speed.simd_gt(STILL), heading, Lanes3::splat(speed.simd, Vec3::X)), speed)
}

impl PairKernel<11> for Rules {
    fn radius(&self) -> f32 {
        self.flock
            .separation_radius
            .max(self.flock.alignment_radius)
            .max(self.flock.cohesion_radius)
    }

    /// A boid looks the way that it heads.
    #[inline(always)]
    fn own_velocity<S: Simd>(&self, velocity: Lanes3<S>) -> Lanes3<S> {
        heading_of(velocity).0
    }

    /// The crowding, and then a velocity to align with and an offset to cohere to, each with a
    /// count.
    #[inline(always)]
    fn terms<S: Simd, W: Wide<S>>(
        &self,
        offset: Xyz<W>,
        heading: Xyz<W>,
        other: Xyz<W>,
    ) -> [W; 11] {
        let Flock { separation_radius, alignment_radius, cohesion_radius, view, .. } = self.flock;
        let (squared, one) = (offset.dot(offset), W::splat(offset.x.token(), 1.0));
        // Either test also leaves out the boid itself.
        let seen = if view >= 360.0 {
            squared.simd_gt(0.0)
        } else {
            let ahead = offset.dot(heading);
            (ahead * ahead.abs()).simd_gt(squared * self.view)
        };
        let pushes = seen & squared.simd_lt(separation_radius * separation_radius);
        let aligns = seen & squared.simd_lt(alignment_radius * alignment_radius);
        let coheres = seen & squared.simd_lt(cohesion_radius * cohesion_radius);
        let push = offset * (squared + SOFTENING).recip().only(pushes);
        let velocity = each_axis!(other => other.only(aligns));
        let pull = each_axis!(offset => offset.only(coheres));
        let (aligning, cohering) = (one.only(aligns), one.only(coheres));
        [
            push.x, push.y, push.z, velocity.x, velocity.y, velocity.z, aligning, pull.x, pull.y,
            pull.z, cohering,
        ]
    }

    /// The acceleration from separation, alignment and cohesion.
    #[inline(always)]
    fn result<S: Simd>(&self, sums: [Lanes<S>; 11], velocity: Lanes3<S>) -> [Lanes<S>; 4] {
        let vector = |at: usize| Xyz { x: sums[at], y: sums[at + 1], z: sums[at + 2] };
        let (crowding, velocities, aligning, offsets, cohering) =
            (vector(0), vector(3), sums[6], vector(7), sums[10]);
        let (zero, one) = (Lanes::splat(aligning.simd, 0.0), Lanes::splat(aligning.simd, 1.0));
        let alignment = one * self.flock.alignment.min(1.0 / self.seconds) / aligning.at_least(1.0);
        let sum = (velocities - velocity * aligning) * alignment
            + offsets * (one * self.flock.cohesion / cohering.at_least(1.0))
            - crowding * self.flock.separation;
        [sum.x, sum.y, sum.z, zero]
    }
}
