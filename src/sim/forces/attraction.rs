//! Newton's attraction between particles: a direct sum for few, and a tree for many.

use glam::{DVec3, Vec3};
use smallvec::SmallVec;

use super::barnes_hut::{Octree, PointMass};
use crate::scene::kinds::Attraction;
use crate::sim::math::lanes::*;
use crate::sim::math::{DIRECT_SUM, first_n, parallel_for_each, parallel_for_each_with, refill};

/// Particles that are summed for together, against one list of sources.
const BATCH: usize = 128;

/// `Auto` resolves close encounters among at most this many bodies, with at most this many
/// substeps.
const MAX_WATCHED: usize = 256;
const ENCOUNTER_SUBSTEPS: u32 = 256;

/// Up to this many bodies are summed in `f64`. In `f32`, a planet's place is rounded by kilometres,
/// which a close moon would feel.
const MAX_PRECISE: usize = 64;

#[derive(Clone, Copy, Default)]
pub struct Gravitation {
    pub acceleration: Vec3,
    /// J/kg.
    pub potential: f32,
}

#[derive(Default)]
pub struct NBody {
    bodies: Vec<PointMass>,
    tree: Octree,
    /// The results in the order of the tree, and in the order given.
    sorted: Vec<Gravitation>,
    results: Vec<Gravitation>,
    /// For each thread: what pulls on its batch.
    sources: Vec<Vec<PointMass>>,
}

impl NBody {
    /// What all the others do to each body.
    pub fn solve(
        &mut self,
        cpu: Cpu,
        attraction: &Attraction,
        given: impl Iterator<Item = (DVec3, f32)> + Clone,
    ) -> &[Gravitation] {
        let Self { bodies, tree, sorted, results, sources } = self;
        refill(bodies, given.clone().map(|(position, mass)| (position.as_vec3(), mass)));
        let results = first_n(results, bodies.len());
        if bodies.len() <= MAX_PRECISE {
            precise_sum(attraction, &given.collect::<SmallVec<[_; MAX_PRECISE]>>(), results);
            return results;
        }
        let sum = |targets: &[PointMass],
                   own: usize,
                   sources: &[PointMass],
                   results: &mut [Gravitation]| {
            vectorised!(cpu, simd => direct_sum(simd, attraction, targets, own, sources, results));
        };
        if bodies.len() <= DIRECT_SUM || attraction.opening == 0.0 {
            let batches = bodies.chunks(BATCH).zip(results.chunks_mut(BATCH)).enumerate();
            parallel_for_each(bodies.len() > 256, batches, |(index, (batch, results))| {
                sum(batch, index * BATCH, bodies, results)
            });
            return results;
        }
        tree.rebuild(bodies, attraction.opening, BATCH);
        let mut rest = first_n(sorted, bodies.len());
        let batches = tree
            .batches
            .iter()
            .map(|batch| (batch, rest.split_off_mut(..batch.len()).unwrap_or_default()));
        parallel_for_each_with(true, sources, batches, |sources, (batch, results)| {
            tree.find_sources(batch.clone(), sources);
            sum(&tree.bodies[batch.clone()], 0, sources, results);
        });
        tree.order.iter().zip(sorted).for_each(|(&(_, index), result)| results[index] = *result);
        results
    }

    /// Enough substeps that the tightest pair turns through at most a tenth of a radian in each,
    /// where it is closest during the step.
    pub fn encounter_substeps(
        attraction: &Attraction,
        step: f64,
        mut bodies: impl Iterator<Item = (PointMass, Vec3)>,
    ) -> u32 {
        let watched: SmallVec<[_; MAX_WATCHED]> = bodies.by_ref().take(MAX_WATCHED).collect();
        if bodies.next().is_some() {
            return 0;
        }
        let softening = f64::from(attraction.softening);
        let mut fastest: f64 = 0.0;
        for (index, &(a, u)) in watched.iter().enumerate() {
            for &(b, v) in &watched[..index] {
                let (offset, travel) = ((a.0 - b.0).as_dvec3(), (u - v).as_dvec3() * step);
                let along =
                    (-offset.dot(travel) / (travel.length_squared() + 1e-300)).clamp(0.0, 1.0);
                let squared = (offset + travel * along).length_squared() + softening * softening;
                if squared > 0.0 {
                    fastest =
                        fastest.max((f64::from(a.1) + f64::from(b.1)) / (squared * squared.sqrt()));
                }
            }
        }
        let rate = (f64::from(attraction.constant).abs() * fastest).sqrt();
        ((10.0 * rate * step).ceil() as u32).min(ENCOUNTER_SUBSTEPS)
    }
}

fn precise_sum(attraction: &Attraction, bodies: &[(DVec3, f32)], results: &mut [Gravitation]) {
    let [constant, softening] = [attraction.constant, attraction.softening].map(f64::from);
    for (target, result) in results.iter_mut().enumerate() {
        let (mut acceleration, mut potential) = (DVec3::ZERO, 0.0);
        for (source, &(position, mass)) in bodies.iter().enumerate() {
            let offset = position - bodies[target].0;
            let squared = offset.length_squared() + softening * softening;
            if source != target && squared > 0.0 {
                let depth = constant * f64::from(mass) / squared.sqrt();
                acceleration += offset * (depth / squared);
                potential -= depth;
            }
        }
        *result = Gravitation { acceleration: acceleration.as_vec3(), potential: potential as f32 };
    }
}

/// Sums the pull of every source on each target. The targets are among the sources, from index
/// `own` on.
#[inline(always)]
fn direct_sum<S: Simd>(
    simd: S,
    attraction: &Attraction,
    targets: &[PointMass],
    own: usize,
    sources: &[PointMass],
    results: &mut [Gravitation],
) {
    let (constant, softening) = (attraction.constant, attraction.softening * attraction.softening);
    let (zero, lane_numbers) = (
        Lanes::splat(simd, 0.0),
        Lanes::load_array(simd, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]),
    );
    let batches = targets.chunks(LANES).zip(results.chunks_mut(LANES));
    for (first, (targets, results)) in (own..).step_by(LANES).zip(batches) {
        let mut columns = [[0.0; LANES]; 3];
        targets.iter().enumerate().for_each(|(lane, body)| set(&mut columns, lane, body.0));
        let position = Lanes3::load(simd, &columns, 0);
        let (mut acceleration, mut potential) = (Lanes3::splat(simd, Vec3::ZERO), zero);
        for (index, &(source, mass)) in sources.iter().enumerate() {
            let offset = Lanes3::splat(simd, source) - position;
            let squared = offset.dot(offset) + softening;
            // Two at one point have no direction to pull in.
            let mut inverse_distance =
                squared.simd_gt(0.0).select(Lanes::splat(simd, 1.0) / squared.sqrt(), zero);
            if index.wrapping_sub(first) < LANES {
                inverse_distance =
                    lane_numbers.simd_eq((index - first) as f32).select(zero, inverse_distance);
            }
            let depth = inverse_distance * (constant * mass);
            acceleration = acceleration + offset * (depth * inverse_distance * inverse_distance);
            potential -= depth;
        }
        for (lane, result) in results.iter_mut().enumerate() {
            *result =
                Gravitation { acceleration: acceleration.lane(lane), potential: potential[lane] };
        }
    }
}
