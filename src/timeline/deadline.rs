//! How long a step may keep a command from the interface waiting.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// A quicker step always finishes, so that a stream of edits does not stop time.
const PATIENCE: Duration = Duration::from_millis(250);

/// When the step that is under way must give way to a command, in milliseconds from `epoch`.
pub struct Deadline {
    epoch: Instant,
    due: AtomicU64,
}

impl Deadline {
    const NEVER: u64 = u64::MAX;

    pub fn new() -> Arc<Self> {
        Arc::new(Self { epoch: Instant::now(), due: Self::NEVER.into() })
    }

    pub fn set(&self) {
        self.due.fetch_min((self.epoch.elapsed() + PATIENCE).as_millis() as u64, Relaxed);
    }

    pub fn clear(&self) {
        self.due.store(Self::NEVER, Relaxed);
    }

    pub fn has_passed(&self) -> bool {
        let due = self.due.load(Relaxed);
        due != Self::NEVER && self.epoch.elapsed().as_millis() as u64 >= due
    }
}
