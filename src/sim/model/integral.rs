//! The integral of a function of time from 0, which is kept as far as it has been asked for.

use std::sync::{Mutex, PoisonError};

/// It is summed cell by cell, so its value does not depend on what was asked before.
#[derive(Debug)]
pub struct Integral {
    /// The length of a cell, in seconds.
    cell: f64,
    /// Up to the start of each cell: after time 0, and before it.
    sums: Mutex<[Vec<f64>; 2]>,
}

impl Integral {
    /// How many times the function is read in a cell.
    pub const READINGS: usize = 2;

    pub fn new(cell: f64) -> Self {
        Self { cell, sums: Mutex::new([vec![0.0], vec![0.0]]) }
    }

    /// `rate` must be the same function each time.
    pub fn until(&self, time: f64, rate: impl Fn(f64) -> f64) -> f64 {
        // Gauss-Legendre quadrature, which is exact for cubics.
        let over = |from: f64, to: f64| {
            let (middle, half) = ((from + to) / 2.0, (to - from) / 2.0);
            half * (rate(middle - half / 3.0_f64.sqrt()) + rate(middle + half / 3.0_f64.sqrt()))
        };
        let (whole, cell) = ((time.abs() / self.cell) as usize, self.cell.copysign(time));
        let sums =
            &mut self.sums.lock().unwrap_or_else(PoisonError::into_inner)[usize::from(cell < 0.0)];
        for next in sums.len()..=whole {
            sums.push(sums[next - 1] + over((next - 1) as f64 * cell, next as f64 * cell));
        }
        sums[whole] + over(whole as f64 * cell, time)
    }
}
