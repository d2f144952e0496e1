//! How far a long job has come, and whether it is still wanted.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// Shared between a job and whoever waits for it.
#[derive(Default)]
pub struct Progress {
    done: AtomicU64,
    planned: AtomicU64,
    cancelled: AtomicBool,
}

impl Progress {
    /// From 0 to 1.
    pub fn fraction(&self) -> f32 {
        (self.done.load(Relaxed) as f32 / self.planned.load(Relaxed).max(1) as f32).min(1.0)
    }

    /// Starts a stage of the job.
    pub fn plan(&self, pieces: u64) {
        self.done.store(0, Relaxed);
        self.planned.store(pieces, Relaxed);
    }

    pub fn advance(&self) {
        self.done.fetch_add(1, Relaxed);
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub fn is_wanted(&self) -> bool {
        !self.cancelled.load(Relaxed)
    }
}
