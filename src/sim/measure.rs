//! Counts and energies, summed in `f64` and in a fixed order.

use glam::DVec3;

use super::forces::{self, Field};
use super::group::{Attribute, Group};
use super::lanes::*;
use super::limits::CHUNK;
use super::step::spread;
use super::world::World;

/// The counts and energies of one instant.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// Seconds since frame 0.
    pub time: f64,
    /// Particles that there are now.
    pub alive: u64,
    /// Particles that there have ever been.
    pub born: u64,
    /// Those that outlived their lifetime or left their bounds.
    pub expired: u64,
    /// Those that met a sink.
    pub absorbed: u64,
    /// Joules of motion.
    pub kinetic: f64,
    /// Joules in gravity, which is zero at the origin, and in attraction, which is zero far apart.
    pub gravitational: f64,
    /// Joules in springs, rope and cloth.
    pub elastic: f64,
}

impl Stats {
    /// The sum of the three energies, in joules.
    pub fn total(&self) -> f64 {
        self.kinetic + self.gravitational + self.elastic
    }
}

impl World {
    pub fn measure(&self, cpu: Cpu) -> Stats {
        let mut stats = Stats { time: self.time(), alive: self.alive() as u64, ..Stats::default() };
        for (index, (group, field)) in
            self.groups.iter().zip(Field::of_each_group(self)).enumerate()
        {
            stats.born += group.born;
            stats.expired += group.expired;
            stats.absorbed += group.absorbed;
            let chunks = (0..group.len()).step_by(CHUNK).collect();
            for (moment, kinetic) in
                spread(chunks, true, |first| vectorised!(cpu, _ => sums(group, first)))
            {
                stats.kinetic += kinetic;
                stats.gravitational -= moment.dot(field.gravity.into());
            }
            stats.elastic += self.elastic_energy(index);
        }
        for spring in self.live_springs() {
            let [a, b] =
                spring.ends.map(|(group, index)| self.groups[group].position(index).as_dvec3());
            let stretch = a.distance(b) - f64::from(spring.link.rest);
            stats.elastic += 0.5 * f64::from(spring.link.stiffness) * stretch * stretch;
        }
        stats.gravitational += forces::attraction_energy(self, cpu);
        stats
    }
}

/// Σ m·x and Σ ½·m·v² over the chunk that starts at `first`.
#[inline(always)]
fn sums(group: &Group, first: usize) -> (DVec3, f64) {
    let range = first..group.len().min(first + CHUNK);
    let (masses, shared) = match &group.matter.mass {
        Attribute::Same(mass) => (None, f64::from(*mass)),
        Attribute::Each(masses) => (Some(&masses[range.clone()]), 1.0),
    };
    let (mut moment, mut kinetic) = (DVec3::ZERO, 0.0);
    for axis in 0..3 {
        moment[axis] = weighted_sum::<false>(&group.positions[axis][range.clone()], masses);
        kinetic += 0.5 * weighted_sum::<true>(&group.velocities[axis][range.clone()], masses);
    }
    (moment * shared, kinetic * shared)
}

/// Keeps eight running sums, which the compiler can hold in vectors without changing the result.
#[inline(always)]
fn weighted_sum<const SQUARED: bool>(values: &[f32], weights: Option<&[f32]>) -> f64 {
    let term = |value: f32| f64::from(value) * if SQUARED { f64::from(value) } else { 1.0 };
    let mut sums = [0.0; LANES];
    if let Some(weights) = weights {
        for (values, weights) in values.chunks(LANES).zip(weights.chunks(LANES)) {
            for ((sum, &value), &weight) in sums.iter_mut().zip(values).zip(weights) {
                *sum += term(value) * f64::from(weight);
            }
        }
    } else {
        let (whole, tail) = values.as_chunks::<LANES>();
        for values in whole {
            for lane in 0..LANES {
                sums[lane] += term(values[lane]);
            }
        }
        sums[0] += tail.iter().map(|&value| term(value)).sum::<f64>();
    }
    sums.iter().sum()
}
