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

pub struct Grid {
    /// The index of each point, cell by cell. A place in this list is a point's rank.
    pub order: Vec<u32>,
    /// The cell of each point, and the rank at which each cell starts.
    cells: Vec<u32>,
    starts: Vec<u32>,
    /// There are 2 to this power of cells along each axis.
    bits: [u32; 3],
}

impl Grid {
    /// Points that are within `radius` of each other are in the same cell or in adjacent ones.
    pub fn new(columns: [&[f32]; 3], radius: f32) -> Self {
        // A little wider, since distances are rounded.
        let (count, scale) = (columns[0].len(), 1.0 / (f64::from(radius) * (1.0 + 1e-5)));
        let spans = columns.map(bulk);
        let mut bits = spans.map(|[low, high]| {
            ((((high - low) * scale + 3.0) as u32).clamp(4, 1 << 20) - 1).ilog2() + 1
        });
        while 1 << bits.iter().sum::<u32>() > (CELLS_PER_POINT * count).max(64) {
            let longest = (0..3).max_by_key(|&axis| bits[axis]).unwrap_or(0);
            bits[longest] -= 1;
        }

        let mut cells = vec![0_u32; count];
        for axis in (0..3).rev() {
            let (low, last) = (spans[axis][0], (1 << bits[axis]) - 1);
            for (cell, &value) in cells.iter_mut().zip(columns[axis]) {
                let along = ((f64::from(value) - low) * scale + 1.0) as i64;
                *cell = *cell << bits[axis] | (along as u32 & last);
            }
        }

        // Counts are kept two places on, so that handing out the ranks leaves each cell's start.
        let mut starts = vec![0_u32; (1 << bits.iter().sum::<u32>()) + 2];
        cells.iter().for_each(|&cell| starts[cell as usize + 2] += 1);
        let mut sum = 0;
        for start in &mut starts {
            sum += *start;
            *start = sum;
        }
        let mut order = vec![0; count];
        for (index, &cell) in (0..).zip(&cells) {
            let next = &mut starts[cell as usize + 1];
            order[*next as usize] = index;
            *next += 1;
        }
        Self { order, cells, starts, bits }
    }

    /// The cell of the point with this rank, and the rank after that cell's last.
    #[inline]
    pub fn cell_at(&self, rank: usize) -> (usize, usize) {
        let cell = self.cells[self.order[rank] as usize] as usize;
        (cell, self.starts[cell + 1] as usize)
    }

    /// Calls `visit` with the ranks in a cell and in the 26 around it, a row at a time.
    #[inline(always)]
    pub fn around(&self, cell: usize, mut visit: impl FnMut(Range<usize>)) {
        let [across, high, deep] = self.bits.map(|bits| 1_usize << bits);
        let (x, y, z) =
            (cell & (across - 1), cell >> self.bits[0], cell >> (self.bits[0] + self.bits[1]));
        for z in [z + deep - 1, z, z + 1] {
            for y in [y + high - 1, y, y + 1] {
                let row = &self.starts[((z & (deep - 1)) * high + (y & (high - 1))) * across..];
                visit(row[x.saturating_sub(1)] as usize..row[across.min(x + 2)] as usize);
                if x == 0 || x == across - 1 {
                    visit(row[across - 1 - x] as usize..row[across - x] as usize);
                }
            }
        }
    }
}

/// The least and the greatest of the values, but for strays.
fn bulk(values: &[f32]) -> [f64; 2] {
    // An odd stride does not fall on one face of a lattice.
    let mut samples: Vec<_> = values.iter().step_by((values.len() / SAMPLES) | 1).collect();
    samples.sort_unstable_by(|a, b| a.total_cmp(b));
    let strays = STRAYS.min(samples.len() / 8);
    [samples.get(strays), samples.iter().nth_back(strays)]
        .map(|value| value.map_or(0.0, |value| f64::from(**value)))
}
