//! A grid of cells that finds the points near each point, built by a counting sort.
//!
//! It has no bounds. Its cells repeat along each axis, so a point that is far from the rest only
//! shares a cell with strangers, whom the test of distance then rejects.

use std::ops::Range;

/// Points that the size of the grid is judged from, and how many at each end count as strays.
const SAMPLES: usize = 128;
const STRAYS: usize = 2;
/// There are at most this many cells for each point.
const CELLS_PER_POINT: usize = 4;
/// A cell is a radius high and deep, and this many make a radius along a row. Points that are close
/// in rank are then close in space.
const SLICES: usize = 4;
/// Adding this rounds a number to a whole one, which is then in the low bits of the sum. Unlike a
/// cast, that compiles to vector instructions.
const WHOLE: f64 = (3_u64 << 51) as f64;

#[derive(Default)]
pub struct Grid {
    /// The index of each point, cell by cell. A place in this list is a point's rank.
    pub order: Vec<u32>,
    /// The rank of each point.
    pub ranks: Vec<u32>,
    /// The cell of each rank, and the rank at which each cell starts.
    cells: Vec<u32>,
    starts: Vec<u32>,
    /// There are 2 to this power of cells along each axis.
    bits: [u32; 3],
}

impl Grid {
    /// Sorts these points into cells, for finding those that are within `radius` of each other.
    pub fn rebuild(&mut self, columns: [&[f32]; 3], radius: f32) {
        let Self { order, ranks, cells, starts, .. } = self;
        // A little wider, since distances are rounded.
        let (count, scale) = (columns[0].len(), 1.0 / (f64::from(radius) * (1.0 + 1e-5)));
        let (spans, scales) = (columns.map(bulk), [scale * SLICES as f64, scale, scale]);
        let mut bits = [0, 1, 2].map(|axis| {
            let ([low, high], scale) = (spans[axis], scales[axis]);
            ((((high - low) * scale + 3.0) as u32).clamp(4, 1 << 20) - 1).ilog2() + 1
        });
        while 1 << bits.iter().sum::<u32>() > (CELLS_PER_POINT * count).max(64) {
            let radii = [bits[0].saturating_sub(SLICES.ilog2()), bits[1], bits[2]];
            // Rows must stay distinct from their neighbours.
            let longest =
                (0..3).filter(|&axis| bits[axis] > 2).max_by_key(|&axis| radii[axis]).unwrap_or(0);
            bits[longest] -= 1;
        }

        // Counts are kept two places on in `starts`, so that handing out the ranks leaves each
        // cell's start.
        order.resize(count, 0);
        cells.resize(count, 0);
        for (list, length) in [(&mut *ranks, count), (starts, (1 << bits.iter().sum::<u32>()) + 2)]
        {
            list.clear();
            list.resize(length, 0);
        }
        // Until a point has its rank, its cell stands in that place.
        for axis in (0..3).rev() {
            let (low, scale, bits) = (spans[axis][0], scales[axis], bits[axis]);
            for (cell, &value) in ranks.iter_mut().zip(columns[axis]) {
                let along = ((f64::from(value) - low) * scale + 0.5 + WHOLE).to_bits();
                *cell = *cell << bits | (along as u32 & ((1 << bits) - 1));
            }
        }

        ranks.iter().for_each(|&cell| starts[cell as usize + 2] += 1);
        let mut sum = 0;
        for start in starts.iter_mut() {
            sum += *start;
            *start = sum;
        }

        for (index, own) in (0..).zip(ranks) {
            let next = &mut starts[*own as usize + 1];
            (order[*next as usize], cells[*next as usize]) = (index, *own);
            (*own, *next) = (*next, *next + 1);
        }
        self.bits = bits;
    }

    #[inline(always)]
    fn cell_at(&self, rank: usize) -> usize {
        self.cells[rank] as usize
    }

    /// The rank after the last in the row of the point with this rank.
    #[inline(always)]
    pub fn row_end(&self, rank: usize) -> usize {
        self.starts[(self.cell_at(rank) | ((1 << self.bits[0]) - 1)) + 1] as usize
    }

    /// Calls `visit` with runs of ranks that hold every point near these, which are in one row.
    #[inline(always)]
    pub fn around(&self, ranks: Range<usize>, mut visit: impl FnMut(Range<usize>)) {
        let (across, high, deep) =
            (1_usize << self.bits[0], 1_usize << self.bits[1], 1_usize << self.bits[2]);
        let (first, last) = (self.cell_at(ranks.start), self.cell_at(ranks.end - 1));
        let (y, z) = (first >> self.bits[0], first >> (self.bits[0] + self.bits[1]));
        let from = first.wrapping_sub(SLICES) & (across - 1);
        let to = from + (last - first + 2 * SLICES + 1).min(across);
        for z in [z + deep - 1, z, z + 1] {
            for y in [y + high - 1, y, y + 1] {
                let row = &self.starts[((z & (deep - 1)) * high + (y & (high - 1))) * across..];
                visit(row[from] as usize..row[to.min(across)] as usize);
                if to > across {
                    visit(row[0] as usize..row[to - across] as usize);
                }
            }
        }
    }
}

/// The least and the greatest of the values, but for strays.
fn bulk(values: &[f32]) -> [f64; 2] {
    // Steps of the golden ratio, since a fixed stride sees only a part of some lattices.
    let place =
        |sample: usize| (sample as f64 * 0.618_033_988_749_895).fract() * values.len() as f64;
    let mut samples: smallvec::SmallVec<[_; SAMPLES]> =
        (0..SAMPLES.min(values.len())).map(|sample| &values[place(sample) as usize]).collect();
    samples.sort_unstable_by(|a, b| a.total_cmp(b));
    let strays = STRAYS.min(samples.len() / 8);
    [samples.get(strays), samples.iter().nth_back(strays)]
        .map(|value| value.map_or(0.0, |value| f64::from(**value)))
}
