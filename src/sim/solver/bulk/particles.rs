//! The grains and the drops of an island, as rows that are kept in the order of a grid.
//!
//! A particle's place in that order is its *rank*. Threads take the ranks in *blocks*.

use std::ops::Range;

use glam::{Vec3, Vec4};

use super::rows::{SharedRows, SpareRows};
use crate::geometry::Grid;
use crate::sim::collision::{FAR, PADDING};
use crate::sim::math::lanes::*;
use crate::sim::math::{CHUNK, reserve_for};

/// There are this many blocks, unless that would make them smaller than the second number, or larger
/// than a chunk.
const BLOCKS: usize = 16;
const SMALLEST_BLOCK: usize = 384;

/// What a particle is made of.
#[derive(Clone, Copy)]
pub enum Substance {
    /// Its friction, the damping ratio of its contacts, and its cohesion in Pa.
    Grain { friction: f32, damping: f32, cohesion: f32 },
    /// In Pa·s, N/m and Pa. The last is its [`cushion`](super::kernel::cushion).
    Drop { viscosity: f32, tension: f32, cushion: f32 },
}

impl Substance {
    pub fn to_row(self) -> Vec4 {
        match self {
            Self::Grain { friction, damping, cohesion } => {
                Vec4::new(friction, damping, cohesion, 0.0)
            }
            Self::Drop { viscosity, tension, cushion } => {
                Vec4::new(viscosity, tension, cushion, 1.0)
            }
        }
    }
}

/// Once they are sorted, `places` and `motions` have [`PADDING`] more than there are particles.
#[derive(Default)]
pub struct Particles {
    /// Its position from the island's origin, and its radius. That of a drop is half its spacing.
    pub places: Vec<Vec4>,
    /// Its velocity, and the inverse of its mass.
    pub motions: Vec<Vec4>,
    /// The acceleration from its field apart from drag, and the rate of drag in 1/s.
    pub fields: SharedRows,
    /// See [`Substance::to_row`].
    pub substances: SharedRows,
    /// Its number among the island's groups, laid end to end.
    pub numbers: Vec<u32>,
    /// Its rank when the contacts were last stored, if it is not newer than that.
    pub last_ranks: Vec<u32>,
    pub grid: Grid,
    pub spare: SpareRows,
}

impl Particles {
    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    /// Empties it, for this many particles.
    pub fn clear(&mut self, count: usize) {
        reserve_for(&mut self.places, count + PADDING);
        reserve_for(&mut self.motions, count + PADDING);
        reserve_for(&mut self.last_ranks, count);
        self.fields.clear(count);
        self.substances.clear(count);
        self.spare.clear(count);
    }

    /// Removes those with these ranks, which rise. It leaves them unsorted.
    pub fn remove(&mut self, ranks: impl DoubleEndedIterator<Item = usize>) {
        for rank in ranks.rev() {
            self.places.swap_remove(rank);
            self.motions.swap_remove(rank);
            self.fields.swap_remove(rank);
            self.substances.swap_remove(rank);
            self.numbers.swap_remove(rank);
            self.last_ranks.swap_remove(rank);
        }
    }

    #[inline]
    pub fn substance(&self, rank: usize) -> Substance {
        match self.substances[rank].to_array() {
            [friction, damping, cohesion, 0.0] => Substance::Grain { friction, damping, cohesion },
            [viscosity, tension, cushion, _] => Substance::Drop { viscosity, tension, cushion },
        }
    }

    pub fn block_size(&self) -> usize {
        let blocks = (self.len() / SMALLEST_BLOCK).clamp(1, BLOCKS);
        self.len().div_ceil(1 << blocks.ilog2()).clamp(1, CHUNK).next_multiple_of(LANES)
    }

    pub fn blocks(&self) -> impl ExactSizeIterator<Item = Range<usize>> + use<> {
        let (count, size) = (self.len(), self.block_size());
        (0..count).step_by(size).map(move |first| first..count.min(first + size))
    }

    /// What the neighbour search reads.
    pub fn sorted(&self) -> (&Grid, [&[f32]; 3]) {
        (&self.grid, self.spare.columns())
    }

    /// Sorts them for finding those within `radius` of each other.
    pub fn sort(&mut self, radius: f32) {
        let count = self.len();
        self.spare.copy_positions(&self.places[..count]);
        self.grid.rebuild(self.spare.columns(), radius);
        let (order, spare) = (&self.grid.order, &mut self.spare);
        spare.reorder(&mut self.places, order, Vec3::splat(FAR).extend(0.0));
        let shared =
            [&mut self.fields, &mut self.substances].into_iter().filter_map(SharedRows::each);
        shared.chain([&mut self.motions]).for_each(|rows| spare.reorder(rows, order, Vec4::ZERO));
        spare.reorder_numbers(&mut self.numbers, order);
        spare.reorder_numbers(&mut self.last_ranks, order);
        spare.copy_positions(&self.places);
    }
}
