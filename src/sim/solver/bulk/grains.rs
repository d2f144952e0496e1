//! The pairs of grains that may touch, and their forces, eight pairs at a time.

use std::ops::Range;

use glam::{Vec3, Vec4};

use super::particles::{Particles, rows_at};
use super::shears::{Shears, WALL};
use super::springs::{Springs, Touch};
use super::walls::Wall;
use crate::sim::collision::{Candidates, octets};
use crate::sim::math::lanes::*;
use crate::sim::math::reset;
use crate::sim::state::Shear;

/// Cohesion fades to nothing over a gap of this fraction of the two radii together.
pub const BRIDGE: f32 = 0.1;

/// What is the same for all the pairs of a step.
#[derive(Clone, Copy, Default)]
pub struct GrainLaw {
    pub springs: Springs,
    /// Pairs are listed while their gap is under this many metres.
    pub skin: f32,
    pub largest_radius: f32,
    /// The row of every grain's substance, if they are all alike.
    pub substance: Option<Vec4>,
    pub has_cohesion: bool,
}

impl GrainLaw {
    pub fn search_radius(&self) -> f32 {
        2.0 * self.largest_radius + self.skin
    }
}

/// Those whose lower rank is in one block, in order of that. They are padded to whole vectors with
/// pairs of a grain and itself.
#[derive(Default)]
pub struct GrainPairs {
    first: Vec<u32>,
    second: Vec<u32>,
    shears: [Vec<f32>; 3],
    /// How many there are without the padding, and the rank after the highest in any.
    count: usize,
    pub end: usize,
}

impl GrainPairs {
    #[inline(always)]
    pub fn find<S: Simd>(
        &mut self,
        simd: S,
        (particles, law): (&Particles, &GrainLaw),
        block: Range<usize>,
        (candidates, nearby): &mut (Candidates, Vec<[[f32; LANES]; 4]>),
    ) {
        let mut count = 0;
        for octet in octets(&particles.grid, block.clone()) {
            let (sorted, radius) = (particles.sorted(), law.search_radius());
            let near = candidates.find(simd, sorted, octet.clone(), radius, octet.start);
            let near = near[..near.len() - 1].as_chunks::<LANES>().0;
            nearby.clear();
            for ranks in near {
                let (at, radius) = rows_at(simd, &particles.places, ranks);
                // No distance is less than that of a drop.
                let is_grain = rows_at(simd, &particles.substances, ranks).1.simd_eq(0.0);
                let radius = is_grain.select(radius, Lanes::splat(simd, f32::NAN));
                nearby.push([at.x.to_array(), at.y.to_array(), at.z.to_array(), radius.to_array()]);
            }
            let room = count + LANES * LANES * (near.len() + 1);
            for list in [&mut self.first, &mut self.second] {
                list.resize(list.len().max(room), 0);
            }
            for rank in octet.filter(|&rank| particles.substances[rank].w == 0.0) {
                let (place, own) = (particles.places[rank], Integers::splat(simd, rank as u32));
                let position = Lanes3::splat(simd, place.truncate());
                for (ranks, &[x, y, z, radius]) in near.iter().zip(&*nearby) {
                    let (other, ranks) = (Xyz { x, y, z }, Integers::load_array(simd, *ranks));
                    let offset = each_axis!(other => Lanes::load_array(simd, other)) - position;
                    let reach = Lanes::load_array(simd, radius) + (place.w + law.skin);
                    let is_near = offset.dot(offset).simd_lt(reach * reach) & ranks.simd_gt(own);
                    own.store_slice(&mut self.first[count..count + LANES]);
                    ranks.compress(is_near).store_slice(&mut self.second[count..count + LANES]);
                    count += is_near.to_bitmask().count_ones() as usize;
                }
            }
        }
        for list in [&mut self.first, &mut self.second] {
            list[count..count.next_multiple_of(LANES)].fill(block.start as u32);
        }
        self.count = count;
        self.end = (self.second[..count].iter().fold(0, |most, &rank| rank.max(most)) as usize + 1)
            .max(block.end);
    }

    #[inline(always)]
    fn vectors(&self) -> [&[[u32; LANES]]; 2] {
        let whole = self.count.next_multiple_of(LANES);
        [self.first[..whole].as_chunks().0, self.second[..whole].as_chunks().0]
    }

    /// Gives each pair that touches the shear that it had.
    #[inline(always)]
    pub fn recall<S: Simd>(&mut self, simd: S, particles: &Particles, stored: &Shears) {
        let mut shears = std::mem::take(&mut self.shears);
        shears.iter_mut().for_each(|column| reset(column, self.count.next_multiple_of(LANES)));
        let [first, second] = self.vectors();
        for (number, (a, b)) in first.iter().zip(second).enumerate() {
            let (own, other) =
                (rows_at(simd, &particles.places, a), rows_at(simd, &particles.places, b));
            let (offset, reach) = (own.0 - other.0, own.1 + other.1);
            for lane in each_lane(offset.dot(offset).simd_lt(reach * reach).to_bitmask()) {
                let shear = stored.between(particles, a[lane % LANES], b[lane % LANES]);
                set(&mut shears, number * LANES + lane, shear);
            }
        }
        self.shears = shears;
    }

    /// Lists the shears of a block's pairs and `walls`.
    pub fn store(&self, block: Range<usize>, walls: &[Wall], stored: &mut Shears) {
        let Shears { ends, all } = stored;
        reset(ends, block.len());
        all.clear();
        let mut walls = walls.iter().filter(|wall| wall.shear != Vec3::ZERO).peekable();
        let mut add = |rank: u32, other: u32, force: Vec3| {
            all.push(Shear { other, force });
            ends[rank as usize - block.start] = all.len() as u32;
        };
        let [x, y, z] = self.shears.each_ref().map(|column| &column[..self.count]);
        for first in (0..self.count).step_by(u64::BITS as usize) {
            let pairs = first..self.count.min(first + u64::BITS as usize);
            let is_loaded = |pair: usize| x[pair].abs() + y[pair].abs() + z[pair].abs() > 0.0;
            let loaded = pairs.rev().fold(0, |bits, pair| bits << 1 | u64::from(is_loaded(pair)));
            for pair in each_lane(loaded).map(|bit| first + bit) {
                while let Some(wall) = walls.next_if(|wall| wall.rank <= self.first[pair]) {
                    add(wall.rank, wall.key | WALL, wall.shear);
                }
                add(self.first[pair], self.second[pair], get(&[x, y, z], pair));
            }
        }
        walls.for_each(|wall| add(wall.rank, wall.key | WALL, wall.shear));
        let mut last = 0;
        for end in ends {
            last = last.max(*end);
            *end = last;
        }
    }

    /// Adds the forces of a substep of `h` seconds to `forces`, which start at rank `base`. Returns the
    /// joules in the contacts, and the sum of their overlaps as fractions.
    #[inline(always)]
    pub fn add_forces<S: Simd>(
        &mut self,
        simd: S,
        (particles, law): (&Particles, &GrainLaw),
        h: f32,
        (forces, base): (&mut [Vec4], usize),
    ) -> [f32; 2] {
        let (mut shears, zero) = (std::mem::take(&mut self.shears), Lanes::splat(simd, 0.0));
        let ([first, second], mut energy, mut overlap) = (self.vectors(), zero, zero);
        let places = &particles.places[..];
        let motions = &particles.motions[..places.len()];
        for (number, (a, b)) in first.iter().zip(second).enumerate() {
            let (own, other) = (rows_at(simd, places, a), rows_at(simd, places, b));
            let (offset, reach) = (own.0 - other.0, own.1 + other.1);
            let distance = offset.dot(offset).sqrt();
            let normal = offset * distance.at_least(1e-18).recip();
            let depth = (reach - distance).only(distance.simd_gt(0.0));
            let (own, other) = (rows_at(simd, motions, a), rows_at(simd, motions, b));
            let mobility = own.1 + other.1;
            let mass = mobility.recip().only(mobility.simd_gt(0.0));
            let Xyz { x: friction, y: damping, z: cohesion } = match law.substance {
                Some(row) => Lanes3::splat(simd, row.truncate()),
                None => {
                    let substances = &particles.substances;
                    let (own, other) = (rows_at(simd, substances, a), rows_at(simd, substances, b));
                    let (own, other) = (own.0, other.0);
                    each_axis!(own, other => own.at_most(other))
                }
            };
            let velocity = own.0 - other.0;
            let touch =
                Touch { normal, velocity, depth, reach, masses: [mass; 2], friction, damping };
            let mut shear = Lanes3::load(simd, &shears, number * LANES);
            let (mut force, stored) = law.springs.force(&touch, &mut shear, h);
            shear.store(&mut shears, number * LANES);
            if law.has_cohesion {
                let bridge = (reach + depth * (1.0 / BRIDGE)).at_most(reach).at_least(0.0);
                force = force - normal * (cohesion * reach * bridge);
            }
            (energy, overlap) = (energy + stored, overlap + depth.at_least(0.0));
            for (lane, row) in to_rows([force.x, force.y, force.z, zero]).into_iter().enumerate() {
                forces[a[lane] as usize - base] += Vec4::from(row);
                forces[b[lane] as usize - base] -= Vec4::from(row);
            }
        }
        self.shears = shears;
        let sum = |lanes: Lanes<S>| lanes.to_array().into_iter().sum::<f32>();
        [sum(energy), sum(overlap) / (2.0 * law.largest_radius)]
    }
}
