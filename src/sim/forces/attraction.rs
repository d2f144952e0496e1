//! Newton's attraction between particles: a direct sum for few, and a tree for many.

use glam::Vec3;

use super::tree::Tree;
use crate::scene::kinds::Attraction;
use crate::sim::lanes::*;
use crate::sim::limits::DIRECT_SUM;
use crate::sim::threads::spread;
use crate::sim::world::World;

/// Particles that are summed for together, against one list of sources.
const BATCH: usize = 128;

/// `Auto` follows close passes with substeps in swarms up to this size, and with up to this many.
const WATCHED_SWARM: usize = 256;
const ENCOUNTER_SUBSTEPS: u32 = 256;

/// A position and a mass in kilograms.
pub type Body = (Vec3, f32);

#[derive(Clone, Copy, Default)]
pub struct Pull {
    pub acceleration: Vec3,
    /// J/kg.
    pub potential: f32,
}

pub struct Swarm<'a> {
    attraction: &'a Attraction,
    bodies: Vec<Body>,
}

impl<'a> Swarm<'a> {
    pub fn new(attraction: &'a Attraction, bodies: impl Iterator<Item = Body>) -> Self {
        Self { attraction, bodies: bodies.collect() }
    }

    /// What all the others do to each body.
    pub fn pulls(&self, cpu: Cpu) -> Vec<Pull> {
        let sum = |targets: &[Body], own: usize, sources: &[Body]| vectorised!(cpu, simd => self.sum(simd, targets, own, sources));
        if self.bodies.len() <= DIRECT_SUM {
            let batches = self.bodies.chunks(BATCH).enumerate().collect();
            return spread(batches, self.bodies.len() > 256, |(index, batch)| {
                sum(batch, index * BATCH, &self.bodies)
            })
            .concat();
        }
        let tree = Tree::new(&self.bodies, self.attraction.opening);
        let sorted = spread(tree.batches(BATCH), true, |batch| {
            sum(&tree.bodies[batch.clone()], 0, &tree.sources(batch))
        });
        let mut pulls = vec![Pull::default(); self.bodies.len()];
        tree.order
            .iter()
            .zip(sorted.into_iter().flatten())
            .for_each(|(&index, pull)| pulls[index] = pull);
        pulls
    }

    /// The targets are among the sources, from index `own` on.
    #[inline(always)]
    fn sum<S: Simd>(&self, simd: S, targets: &[Body], own: usize, sources: &[Body]) -> Vec<Pull> {
        let (constant, softening) =
            (self.attraction.constant, self.attraction.softening * self.attraction.softening);
        let (zero, lane_numbers) = (
            Lanes::splat(simd, 0.0),
            Lanes::load_array(simd, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]),
        );
        let mut pulls = Vec::with_capacity(targets.len());
        for (first, targets) in (own..).step_by(LANES).zip(targets.chunks(LANES)) {
            let mut columns = [[0.0; LANES]; 3];
            targets.iter().enumerate().for_each(|(lane, body)| set(&mut columns, lane, body.0));
            let position = Lanes3::load(simd, &columns, 0);
            let (mut acceleration, mut potential) = (Lanes3::splat(simd, Vec3::ZERO), zero);
            for (index, &(source, mass)) in sources.iter().enumerate() {
                let offset = Lanes3::splat(simd, source) - position;
                let squared = offset.dot(offset) + softening;
                // Two at one point have no direction to pull in.
                let mut nearness =
                    squared.simd_gt(0.0).select(Lanes::splat(simd, 1.0) / squared.sqrt(), zero);
                if index.wrapping_sub(first) < LANES {
                    nearness = lane_numbers.simd_eq((index - first) as f32).select(zero, nearness);
                }
                let depth = nearness * (constant * mass);
                acceleration = acceleration + offset * (depth * nearness * nearness);
                potential -= depth;
            }
            pulls.extend((0..targets.len()).map(|lane| Pull {
                acceleration: acceleration.lane(lane),
                potential: potential[lane],
            }));
        }
        pulls
    }

    /// Enough substeps that the tightest pair turns through at most a tenth of a radian in each,
    /// where it is closest during the step.
    pub fn substeps(&self, step: f64, velocity: impl Fn(usize) -> Vec3) -> u32 {
        let watched = if self.bodies.len() <= WATCHED_SWARM { &self.bodies[..] } else { &[] };
        let softening = f64::from(self.attraction.softening);
        let mut fastest: f64 = 0.0;
        for (index, a) in watched.iter().enumerate() {
            for (other, b) in watched[..index].iter().enumerate() {
                let (offset, travel) =
                    ((a.0 - b.0).as_dvec3(), (velocity(index) - velocity(other)).as_dvec3() * step);
                let along =
                    (-offset.dot(travel) / (travel.length_squared() + 1e-300)).clamp(0.0, 1.0);
                let squared = (offset + travel * along).length_squared() + softening * softening;
                if squared > 0.0 {
                    fastest =
                        fastest.max((f64::from(a.1) + f64::from(b.1)) / (squared * squared.sqrt()));
                }
            }
        }
        let rate = (f64::from(self.attraction.constant).abs() * fastest).sqrt();
        ((10.0 * rate * step).ceil() as u32).min(ENCOUNTER_SUBSTEPS)
    }
}

/// The potential energy of all attraction, in joules.
pub fn energy(world: &World, cpu: Cpu) -> f64 {
    let of = |(attraction, targets): &(
        crate::sim::signal::Driven<Attraction>,
        crate::sim::model::Targets,
    )| {
        let joined = world.groups.iter().enumerate().filter(|&(index, _)| {
            targets.includes(index)
                && !world.model.is_constrained(index)
                && !world.model.groups[index].is_body()
        });
        let bodies = joined.flat_map(|(_, group)| {
            (0..group.len()).map(|index| (group.position(index), group.matter.mass.get(index)))
        });
        let attraction = attraction.at(world.time());
        let swarm = Swarm::new(&attraction, bodies);
        // Each pair is in the potential of both its bodies.
        swarm
            .pulls(cpu)
            .iter()
            .zip(&swarm.bodies)
            .map(|(pull, body)| 0.5 * f64::from(pull.potential) * f64::from(body.1))
            .sum::<f64>()
    };
    world.model.attractions.iter().map(of).sum()
}
