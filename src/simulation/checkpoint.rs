//! A recent copy of the world, from which a step that diverges is undone.
//!
//! A step works in place, and for many free particles a copy costs as much as the step. So a copy
//! is made only once the steps since the last have taken far longer than that did. This bounds both
//! the cost of copying and the time to replay from the copy. The clock never changes a result.

use std::time::{Duration, Instant};

use crate::sim::{Divergence, Scratch, World};
use crate::timeline::Script;

/// Steps may take this many times as long as the last copy did, before the next.
const STEPPING_PER_COPY: u32 = 40;

#[derive(Default)]
pub struct Checkpoint {
    world: World,
    /// How much longer steps may take before the next copy.
    credit: Duration,
}

impl Checkpoint {
    /// Call this when the world has changed other than by a step.
    pub fn invalidate(&mut self) {
        self.credit = Duration::ZERO;
    }

    /// Advances `world` by a step of its script, or leaves it as it was.
    pub fn advance(
        &mut self,
        script: &Script,
        world: &mut World,
        scratch: &mut Scratch,
    ) -> Result<(), Divergence> {
        if self.credit.is_zero() {
            let started = Instant::now();
            self.world.copy_from(world);
            self.credit = started.elapsed() * STEPPING_PER_COPY;
        }
        let (started, last_good) = (Instant::now(), world.step);
        let result = script.advance(world, scratch);
        self.credit = self.credit.saturating_sub(started.elapsed());
        if result.is_err() {
            *world = std::mem::take(self).world;
            while world.step < last_good && script.advance(world, scratch).is_ok() {}
        }
        result
    }
}
