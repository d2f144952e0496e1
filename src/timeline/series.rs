//! The counts and energies of a whole run, for the plots.

use crate::sim::Stats;

/// With more samples than this, every second one is dropped, so that memory stops growing.
const MAX_SAMPLES: usize = 1 << 16;

#[derive(Debug, Default)]
pub struct Series {
    /// Sample `i` is of step `i << halvings`.
    samples: Vec<Stats>,
    halvings: u32,
}

impl Series {
    pub fn samples(&self) -> &[Stats] {
        &self.samples
    }

    /// Whether the next sample is that of this step.
    pub(super) fn is_due(&self, step: i64) -> bool {
        step == (self.samples.len() as i64) << self.halvings
    }

    pub(super) fn push(&mut self, stats: Stats) {
        self.samples.push(stats);
        if self.samples.len() == MAX_SAMPLES {
            self.samples = self.samples.iter().step_by(2).copied().collect();
            self.halvings += 1;
        }
    }

    pub(super) fn forget_from(&mut self, step: i64) {
        self.samples.truncate((step as usize).div_ceil(1 << self.halvings));
    }
}
