//! The pairs of grains that may touch, and their forces, eight pairs at a time.

use std::ops::Range;

use glam::{Vec3, Vec4};

use super::particles::Particles;
use super::rows::rows_at;
use super::shears::{CONTACT_ROOM, Shears, WALL};
use super::springs::{Springs, Touch};
use super::walls::Wall;
use crate::sim::collision::{Candidates, octets};
use crate::sim::math::lanes::*;
use crate::sim::math::{CHUNK, first_n, refill, reserve_for, reset};

/// Cohesion fades to nothing over a gap of this fraction of the two radii together.
pub const BRIDGE: f32 = 0.1;

/// The pairs for each grain that room is made for, as with [`CONTACT_ROOM`].
const PAIR_ROOM: usize = 14;

const WORD: usize = u64::BITS as usize;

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

/// Those whose lower rank is in one block, in order of that. They are padded to whole vectors with at
/// least one pair of a grain and itself. Only about a third of them touch, and only those keep a shear.
#[derive(Default)]
pub struct GrainPairs {
    /// The first rank of the block, from which `first` counts.
    base: u32,
    first: Vec<u16>,
    second: Vec<u32>,
    /// A bit for each pair that touches or is held by cohesion, and the shear of each of those.
    contacts: Vec<u64>,
    shears: Vec<Vec3>,
    /// The rank after the highest in any.
    pub end: usize,
}

const _: () = assert!(CHUNK <= 1 << u16::BITS);

/// What a thread needs while it works on the pairs of one block.
#[derive(Default)]
pub struct PairScratch {
    /// The positions and radii of an octet's candidates.
    nearby: Vec<[[f32; LANES]; 4]>,
    /// The two ranks of each pair that has been found.
    ranks: [Vec<u32>; 2],
    /// The pairs that touch now, as indices and as bits.
    touching: Vec<u32>,
    contacts: Vec<u64>,
    /// One for every pair.
    shears: Vec<Vec4>,
}

impl GrainPairs {
    #[inline(always)]
    pub fn find<S: Simd>(
        &mut self,
        simd: S,
        (particles, law): (&Particles, &GrainLaw),
        block: Range<usize>,
        (candidates, scratch): &mut (Candidates, PairScratch),
    ) {
        let PairScratch { nearby, ranks: [first, second], .. } = scratch;
        let mut count = 0;
        for octet in octets(&particles.grid, block.clone()) {
            let (sorted, radius) = (particles.sorted(), law.search_radius());
            let near = candidates.find(simd, sorted, octet.clone(), radius, octet.start);
            let near = near[..near.len() - 1].as_chunks::<LANES>().0;
            nearby.clear();
            for ranks in near {
                let (at, radius) = rows_at(simd, &particles.places, ranks);
                // No distance is less than that of a drop.
                let is_grain = particles.substances.at(simd, ranks).1.simd_eq(0.0);
                let radius = is_grain.select(radius, Lanes::splat(simd, f32::NAN));
                nearby.push([at.x.to_array(), at.y.to_array(), at.z.to_array(), radius.to_array()]);
            }
            let room = count + LANES * LANES * (near.len() + 1);
            let [first, second] = [&mut *first, second].map(|list| first_n(list, room));
            for rank in octet.filter(|&rank| particles.substances[rank].w == 0.0) {
                let (place, own) = (particles.places[rank], Integers::splat(simd, rank as u32));
                let position = Lanes3::splat(simd, place.truncate());
                for (ranks, &[x, y, z, radius]) in near.iter().zip(&*nearby) {
                    let (other, ranks) = (Xyz { x, y, z }, Integers::load_array(simd, *ranks));
                    let offset = each_axis!(other => Lanes::load_array(simd, other)) - position;
                    let reach = Lanes::load_array(simd, radius) + (place.w + law.skin);
                    let is_near = offset.dot(offset).simd_lt(reach * reach) & ranks.simd_gt(own);
                    own.store_slice(&mut first[count..count + LANES]);
                    ranks.compress(is_near).store_slice(&mut second[count..count + LANES]);
                    count += is_near.to_bitmask().count_ones() as usize;
                }
            }
        }
        let (base, whole) = (block.start as u32, (count + 1).next_multiple_of(LANES));
        let [first, second] = [first, second].map(|list| {
            list[count..whole].fill(base);
            &list[..whole]
        });
        reserve_for(&mut self.first, PAIR_ROOM * block.len());
        reserve_for(&mut self.second, PAIR_ROOM * block.len());
        reserve_for(&mut self.shears, CONTACT_ROOM * block.len());
        refill(&mut self.first, first.iter().map(|rank| (rank - base) as u16));
        refill(&mut self.second, second.iter().copied());
        self.base = base;
        self.end = second.iter().fold(block.end, |end, &rank| end.max(rank as usize + 1));
    }

    #[inline(always)]
    fn ranks(&self, pair: u32) -> [u32; 2] {
        [self.base + u32::from(self.first[pair as usize]), self.second[pair as usize]]
    }

    /// Calls `visit` with the index and the shear of each pair that has one.
    #[inline(always)]
    fn for_each_contact(&self, mut visit: impl FnMut(usize, Vec3)) {
        let mut shears = self.shears.iter();
        for (word, &bits) in self.contacts.iter().enumerate() {
            for (bit, &shear) in each_lane(bits).zip(&mut shears) {
                visit(word * WORD + bit, shear);
            }
        }
    }

    /// Finds the pairs that touch, pads their indices to whole vectors, and returns how many there are.
    #[inline(always)]
    fn find_touching<S: Simd>(
        &self,
        simd: S,
        (particles, law): (&Particles, &GrainLaw),
        PairScratch { touching, contacts, .. }: &mut PairScratch,
    ) -> usize {
        reset(contacts, self.second.len().div_ceil(WORD));
        let (touching, mut count) = (first_n(touching, self.second.len() + LANES), 0);
        let range = if law.has_cohesion { 1.0 + BRIDGE } else { 1.0 };
        let mut pairs = Integers::from_fn(simd, |lane| lane as u32);
        let vectors = self.first.as_chunks::<LANES>().0.iter().zip(self.second.as_chunks().0);
        for (at, (a, b)) in (0..).step_by(LANES).zip(vectors) {
            let a = a.map(|rank| self.base + u32::from(rank));
            let (own, other) =
                (rows_at(simd, &particles.places, &a), rows_at(simd, &particles.places, b));
            let (offset, reach) = (own.0 - other.0, (own.1 + other.1) * range);
            let squared = offset.dot(offset);
            let touches = squared.simd_lt(reach * reach) & squared.simd_gt(0.0);
            pairs.compress(touches).store_slice(&mut touching[count..count + LANES]);
            count += touches.to_bitmask().count_ones() as usize;
            contacts[at / WORD] |= touches.to_bitmask() << (at % WORD);
            pairs += LANES as u32;
        }
        touching[count..count + LANES].fill(self.second.len() as u32 - 1);
        count
    }

    /// Gives each pair that touches the shear that it had.
    #[inline(always)]
    pub fn recall<S: Simd>(
        &mut self,
        simd: S,
        (particles, law): (&Particles, &GrainLaw),
        stored: &Shears,
        scratch: &mut PairScratch,
    ) {
        let count = self.find_touching(simd, (particles, law), scratch);
        let mut shears = std::mem::take(&mut self.shears);
        let touching = scratch.touching[..count].iter().map(|&pair| self.ranks(pair));
        refill(&mut shears, touching.map(|[a, b]| stored.between(particles, a, b)));
        self.shears = shears;
        self.contacts.clone_from(&scratch.contacts);
    }

    /// Adds the shears of the block's pairs and `walls` to those of the blocks before it.
    pub fn store(&self, walls: &[Wall], stored: &mut Shears) {
        let mut walls = walls.iter().peekable();
        self.for_each_contact(|pair, shear| {
            let [rank, other] = self.ranks(pair as u32);
            while let Some(wall) = walls.next_if(|wall| wall.rank <= rank) {
                stored.push(wall.rank, wall.key | WALL, wall.shear);
            }
            stored.push(rank, other, shear);
        });
        walls.for_each(|wall| stored.push(wall.rank, wall.key | WALL, wall.shear));
    }

    /// Adds the forces of a substep of `h` seconds to `forces`, which start at the block's first rank.
    /// Returns the joules in the contacts, and the sum of their overlaps as fractions.
    #[inline(always)]
    pub fn add_forces<S: Simd>(
        &mut self,
        simd: S,
        (particles, law): (&Particles, &GrainLaw),
        h: f32,
        (forces, scratch): (&mut [Vec4], &mut PairScratch),
    ) -> [f32; 2] {
        let count = self.find_touching(simd, (particles, law), scratch);
        let touching = &scratch.touching[..count.next_multiple_of(LANES)];
        let last_shears = first_n(&mut scratch.shears, self.second.len());
        touching.iter().for_each(|&pair| last_shears[pair as usize] = Vec4::ZERO);
        self.for_each_contact(|pair, shear| last_shears[pair] = shear.extend(0.0));
        self.contacts.clone_from(&scratch.contacts);
        let mut shears = std::mem::take(&mut self.shears);
        shears.resize(touching.len(), Vec3::ZERO);

        let (base, zero) = (self.base as usize, Lanes::splat(simd, 0.0));
        let (mut energy, mut overlap, places) = (zero, zero, &particles.places[..]);
        let motions = &particles.motions[..places.len()];
        let vectors = touching.as_chunks().0.iter().zip(shears.as_chunks_mut::<LANES>().0);
        for (pairs, shears) in vectors {
            let (a, b) =
                (&pairs.map(|pair| self.ranks(pair)[0]), &pairs.map(|pair| self.ranks(pair)[1]));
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
                    let (own, other) = (substances.at(simd, a), substances.at(simd, b));
                    let (own, other) = (own.0, other.0);
                    each_axis!(own, other => own.at_most(other))
                }
            };
            let velocity = own.0 - other.0;
            let touch =
                Touch { normal, velocity, depth, reach, masses: [mass; 2], friction, damping };
            let mut shear = rows_at(simd, last_shears, pairs).0;
            let (mut force, stored) = law.springs.force(&touch, &mut shear, h);
            *shears =
                to_rows([shear.x, shear.y, shear.z, zero]).map(|row| Vec4::from(row).truncate());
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
        shears.truncate(count);
        self.shears = shears;
        let sum = |lanes: Lanes<S>| lanes.to_array().into_iter().sum::<f32>();
        [sum(energy), sum(overlap) / (2.0 * law.largest_radius)]
    }
}
