//! The counts and energies of a whole run, for the plots.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::sim::{Probes, Sample};

/// With more samples than this, every second one is dropped, so that memory stops growing.
const MAX_SAMPLES: usize = 1 << 15;

/// The plots read the series from another thread.
#[derive(Clone, Debug, Default)]
pub struct SharedSeries(Arc<Mutex<Series>>);

impl SharedSeries {
    pub(super) fn new(series: Series) -> Self {
        Self(Arc::new(Mutex::new(series)))
    }

    pub fn lock(&self) -> MutexGuard<'_, Series> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Series {
    pub probes: Probes,
    /// Sample `i` is of step `i << halvings`.
    samples: Vec<Sample>,
    halvings: u32,
}

impl Series {
    pub(super) fn new(probes: Probes) -> Self {
        Self { probes, ..Self::default() }
    }

    pub fn samples(&self) -> &[Sample] {
        &self.samples
    }

    /// Whether the next sample is that of this step.
    pub(super) fn is_due(&self, step: i64) -> bool {
        step == (self.samples.len() as i64) << self.halvings
    }

    pub(super) fn push(&mut self, sample: Sample) {
        self.samples.push(sample);
        if self.samples.len() == MAX_SAMPLES {
            self.samples = self.samples.drain(..).step_by(2).collect();
            self.halvings += 1;
        }
    }

    pub(super) fn forget_from(&mut self, step: i64) {
        self.samples.truncate((step as usize).div_ceil(1 << self.halvings));
    }
}
