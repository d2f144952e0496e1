//! Counts and energies, summed in `f64` and in a fixed order.

use glam::DVec3;

use super::elastic::{body_energy, link_energy, mud_energy, spring_energy};
use crate::sim::forces::{Field, Member, Pairs};
use crate::sim::math::lanes::*;
use crate::sim::math::{CHUNK, parallel_for_each};
use crate::sim::model::PairLaw;
use crate::sim::state::{Attributes, Group, World};

/// The counts and energies of one instant.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// Seconds since time 0.
    pub time: f64,
    /// Particles that there are now.
    pub alive: u64,
    /// Particles that there have ever been.
    pub born: u64,
    /// Those that outlived their lifetime or left their bounds.
    pub expired: u64,
    /// Those that met a sink.
    pub absorbed: u64,
    /// Joules of motion, turning included.
    pub kinetic: f64,
    /// Joules in gravity, which is zero at the origin, and in the forces between pairs, which are zero
    /// far apart.
    pub gravitational: f64,
    /// Joules in springs, rope, cloth, soft bodies, mud, sand and water.
    pub elastic: f64,
    /// Joules of motion and of gravity that sources have brought in, since the start of the
    /// pre-roll.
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

    // A fixed particle counts as having no mass.
    let (end, Attributes { mass, mobility, .. }) = (group.len().min(first + CHUNK), &group.matter);
    let mut masses = [mass.get(first) * mobility.get(first); CHUNK];
    let masses = &mut masses[..end - first];
    if mass.same().is_none() || mobility.same().is_none() {
        masses
            .iter_mut()
            .zip(first..)
            .for_each(|(own, index)| *own = mass.get(index) * mobility.get(index));
    }
    let masses = &*masses;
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

pub fn measure(world: &World, cpu: Cpu) -> Stats {
    let mut stats = Stats { time: world.time(), alive: world.alive() as u64, ..Stats::default() };
    for (index, group) in world.groups.iter().enumerate() {
        let field = Field::new(world.poses(), index);
        stats.born += group.born;
        stats.expired += group.expired;
        stats.absorbed += group.absorbed;
        stats.supplied += group.supplied;
        stats.removed += group.removed;
        let mut chunks = vec![[0.0; 10]; group.len().div_ceil(CHUNK)];
        parallel_for_each(true, chunks.iter_mut().enumerate(), |(chunk, out)| {
            *out = vectorised!(cpu, _ => sums(group, chunk * CHUNK))
        });
        for sums in chunks {
            stats.kinetic += sums[9] / 2.0;
            stats.gravitational -= DVec3::from_slice(&sums).dot(field.gravity.into());
            stats.momentum = (DVec3::from(stats.momentum) + DVec3::from_slice(&sums[3..])).into();
            stats.angular_momentum =
                (DVec3::from(stats.angular_momentum) + DVec3::from_slice(&sums[6..])).into();
        }
        if let Some(rigid) = group.rigid() {
            let spin = rigid.angular_momentum() * f64::from(group.matter.mass.get(0));
            stats.kinetic += group.rotational_energy();
            stats.angular_momentum = (DVec3::from(stats.angular_momentum) + spin).into();
        }
        stats.elastic += body_energy(world, index)
            + group.bulk.as_ref().map_or(0.0, |state| f64::from(state.energy));
    }
    stats.elastic += spring_energy(world) + link_energy(world) + mud_energy(world, cpu);
    stats.gravitational += pair_energy(world, cpu);
    stats
}

/// The potential energy of all forces between pairs, in joules.
fn pair_energy(world: &World, cpu: Cpu) -> f64 {
    let (model, mut pairs) = (&world.model, Pairs::default());
    let of = |(law, groups): &(PairLaw, Vec<usize>)| {
        let free = groups.iter().filter(|&&index| model.feels_crowds[index]);
        let charged = Vec::from_iter(free.map(|&index| {
            (&world.groups[index], Field::new(world.poses(), index).formulas.charge)
        }));
        let mut energy_among = |most_mobility: f32| {
            let members = charged.iter().flat_map(|&(group, charge)| {
                let each = Member::each(group, charge).enumerate();
                each.filter(move |own| group.matter.mobility.get(own.0) <= most_mobility)
                    .map(|own| own.1)
            });
            let fields =
                pairs.solve(cpu, law, world.midstep(), members.clone()).iter().zip(members);
            // Each pair is in the potential of both its members.
            fields
                .map(|(field, own)| 0.5 * f64::from(field.potential) * f64::from(own.mass))
                .sum::<f64>()
        };
        // That between two fixed particles can never be released.
        energy_among(1.0) - energy_among(0.0)
    };
    model.pair_forces.iter().map(of).sum()
}
