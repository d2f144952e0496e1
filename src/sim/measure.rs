//! Counts and energies, summed in `f64` and in a fixed order.

use glam::{DVec3, Vec3};

use super::forces::{self, Field};
use super::group::{Attribute, Group};
use super::lanes::*;
use super::limits::CHUNK;
use super::threads::spread;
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
    /// Joules of motion and of gravity that sources have brought in, since the start of the pre-roll.
    pub supplied: f64,
    /// The same, that deaths have taken out.
    pub removed: f64,
    /// kg·m/s.
    pub momentum: [f64; 3],
    /// About the origin, in kg·m²/s.
    pub angular_momentum: [f64; 3],
}

impl Stats {
    /// The sum of the three energies, in joules.
    pub fn total(&self) -> f64 {
        self.kinetic + self.gravitational + self.elastic
    }

    /// The total, had nothing been born and nothing died.
    pub(crate) fn balance(&self) -> f64 {
        self.total() - self.supplied + self.removed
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
            stats.supplied += group.supplied;
            stats.removed += group.removed;
            let chunks = (0..group.len()).step_by(CHUNK).collect();
            for sums in spread(chunks, true, |first| vectorised!(cpu, _ => sums(group, first))) {
                stats.kinetic += sums[9] / 2.0;
                stats.gravitational -= DVec3::from_slice(&sums).dot(field.gravity.into());
                stats.momentum =
                    (DVec3::from(stats.momentum) + DVec3::from_slice(&sums[3..])).into();
                stats.angular_momentum =
                    (DVec3::from(stats.angular_momentum) + DVec3::from_slice(&sums[6..])).into();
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

/// Σ m·x, Σ m·v, Σ m·x × v and Σ m·v², over the chunk that starts at `first`.
#[inline(always)]
fn sums(group: &Group, first: usize) -> [f64; 10] {
    // Each sum is kept as this many running ones, which the compiler can hold in a vector.
    const WIDE: usize = 4;
    let mut sums = [[0.0; WIDE]; 10];
    let mut add = |lane: usize, [x, y, z, u, v, w, mass]: [f64; 7]| {
        let [p, q, r] = [mass * u, mass * v, mass * w];
        let terms = [
            mass * x,
            mass * y,
            mass * z,
            p,
            q,
            r,
            y * r - z * q,
            z * p - x * r,
            x * q - y * p,
            p * u + q * v + r * w,
        ];
        for term in 0..10 {
            sums[term][lane] += terms[term];
        }
    };

    let (end, same) =
        (group.len().min(first + CHUNK), [group.matter.mass.same().unwrap_or(0.0); CHUNK]);
    let masses = if let Attribute::Each(masses) = &group.matter.mass {
        &masses[first..end]
    } else {
        &same[..end - first]
    };
    let [[x, y, z], [u, v, w]] = [group.position_columns(), group.velocity_columns()]
        .map(|columns| columns.map(|column| &column[first..end]));
    let [x, y, z, u, v, w, m] = [x, y, z, u, v, w, masses].map(<[f32]>::as_chunks::<WIDE>);
    for at in 0..m.0.len() {
        let [x, y, z, u, v, w, m] = [x.0[at], y.0[at], z.0[at], u.0[at], v.0[at], w.0[at], m.0[at]];
        for lane in 0..WIDE {
            add(
                lane,
                [
                    x[lane].into(),
                    y[lane].into(),
                    z[lane].into(),
                    u[lane].into(),
                    v[lane].into(),
                    w[lane].into(),
                    m[lane].into(),
                ],
            );
        }
    }
    (0..m.1.len())
        .for_each(|lane| add(lane, [x, y, z, u, v, w, m].map(|column| column.1[lane].into())));
    sums.map(|lanes| lanes.iter().sum())
}

/// Joules of motion and of gravity.
#[inline]
pub(super) fn energy_of(mass: f32, position: Vec3, velocity: Vec3, gravity: Vec3) -> f64 {
    f64::from(mass)
        * (velocity.as_dvec3().length_squared() / 2.0 - position.as_dvec3().dot(gravity.into()))
}
