//! The grains and the drops of an island, as rows that are kept in the order of a grid.
//!
//! A particle's place in that order is its *rank*. Threads take the ranks in *blocks*.

use std::ops::Range;

use glam::{Vec3, Vec4, Vec4Swizzles};

use crate::geometry::Grid;
use crate::sim::collision::{FAR, PADDING};
use crate::sim::math::lanes::*;
use crate::sim::math::{CHUNK, parallel_for_each, refill};

/// There are this many blocks, unless that would make them smaller than the second number, or larger
/// than a chunk.
const BLOCKS: usize = 8;
const SMALLEST_BLOCK: usize = 384;

/// What a particle is made of.
#[derive(Clone, Copy)]
pub enum Substance {
    /// Its friction, the damping ratio of its contacts, and its cohesion in Pa.
    Grain { friction: f32, damping: f32, cohesion: f32 },
    /// In Pa·s and N/m.
    Drop { viscosity: f32, tension: f32 },
}

impl Substance {
    pub fn to_row(self) -> Vec4 {
        match self {
            Self::Grain { friction, damping, cohesion } => {
                Vec4::new(friction, damping, cohesion, 0.0)
            }
            Self::Drop { viscosity, tension } => Vec4::new(viscosity, tension, 0.0, 1.0),
        }
    }
}

/// Once they are sorted, each list of rows has [`PADDING`] more than there are particles.
#[derive(Default)]
pub struct Particles {
    /// Its position from the island's origin, and its radius. That of a drop is half its spacing.
    pub places: Vec<Vec4>,
    /// Its velocity, and the inverse of its mass.
    pub motions: Vec<Vec4>,
    /// The acceleration from its field apart from drag, and the rate of drag in 1/s.
    pub fields: Vec<Vec4>,
    /// See [`Substance::to_row`].
    pub substances: Vec<Vec4>,
    /// Its number among the island's groups, laid end to end.
    pub numbers: Vec<u32>,
    /// Its rank when the contacts were last stored, if it is not newer than that.
    pub last_ranks: Vec<u32>,
    pub grid: Grid,
    /// The positions at the last sort.
    pub columns: [Vec<f32>; 3],
    spare_rows: Vec<Vec4>,
    spare_numbers: Vec<u32>,
}

impl Particles {
    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    fn rows(&mut self) -> [&mut Vec<Vec4>; 4] {
        [&mut self.places, &mut self.motions, &mut self.fields, &mut self.substances]
    }

    pub fn clear(&mut self) {
        self.rows().into_iter().for_each(Vec::clear);
        self.last_ranks.clear();
    }

    /// Removes those with these ranks, which rise. It leaves them unsorted.
    pub fn remove(&mut self, ranks: impl DoubleEndedIterator<Item = usize>) {
        for rank in ranks.rev() {
            self.rows().into_iter().for_each(|rows| _ = rows.swap_remove(rank));
            self.numbers.swap_remove(rank);
            self.last_ranks.swap_remove(rank);
        }
    }

    #[inline]
    pub fn substance(&self, rank: usize) -> Substance {
        match self.substances[rank].to_array() {
            [friction, damping, cohesion, 0.0] => Substance::Grain { friction, damping, cohesion },
            [viscosity, tension, ..] => Substance::Drop { viscosity, tension },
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
        (&self.grid, self.columns.each_ref().map(Vec::as_slice))
    }

    /// Sorts them for finding those within `radius` of each other.
    pub fn sort(&mut self, radius: f32) {
        let count = self.len();
        self.copy_positions(count);
        self.grid.rebuild(self.columns.each_ref().map(Vec::as_slice), radius);
        let (order, far) = (&self.grid.order, Vec3::splat(FAR).extend(0.0));
        for (rows, padding) in [
            (&mut self.places, far),
            (&mut self.motions, Vec4::ZERO),
            (&mut self.fields, Vec4::ZERO),
            (&mut self.substances, Vec4::ZERO),
        ] {
            self.spare_rows.resize(count + PADDING, padding);
            self.spare_rows[count..].fill(padding);
            let jobs = self.spare_rows.chunks_mut(CHUNK).zip(order.chunks(CHUNK));
            parallel_for_each(true, jobs, |(sorted, order)| {
                sorted.iter_mut().zip(order).for_each(|(to, &from)| *to = rows[from as usize]);
            });
            std::mem::swap(rows, &mut self.spare_rows);
        }
        for numbers in [&mut self.numbers, &mut self.last_ranks] {
            refill(&mut self.spare_numbers, order.iter().map(|&from| numbers[from as usize]));
            std::mem::swap(numbers, &mut self.spare_numbers);
        }
        self.copy_positions(count + PADDING);
    }

    fn copy_positions(&mut self, count: usize) {
        for (axis, column) in self.columns.iter_mut().enumerate() {
            refill(column, self.places[..count].iter().map(|place| place.xyz()[axis]));
        }
    }
}

/// The vectors and the fourth numbers of eight rows.
#[inline(always)]
pub fn rows_at<S: Simd>(simd: S, rows: &[Vec4], ranks: &[u32; LANES]) -> (Lanes3<S>, Lanes<S>) {
    let [x, y, z, w] = from_rows(simd, |lane| rows[ranks[lane] as usize].to_array());
    (Xyz { x, y, z }, w)
}

/// The same for those from rank `first` on.
#[inline(always)]
pub fn rows_from<S: Simd>(simd: S, rows: &[Vec4], first: usize) -> (Lanes3<S>, Lanes<S>) {
    let rows = &rows[first..first + LANES];
    let [x, y, z, w] = from_rows(simd, |lane| rows[lane].to_array());
    (Xyz { x, y, z }, w)
}
