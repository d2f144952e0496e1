//! The point of a run at which an edit is made.

use glam::Affine3;

use crate::scene::kinds::Wire;
use crate::timeline::Instant;

#[derive(Clone)]
pub struct Moment {
    pub now: Instant,
    /// That of the playhead, in seconds.
    pub time: f64,
    /// Whether the run is paused at time 0, where a drag edits how things start.
    pub is_start: bool,
    /// Whether a change makes a key, also in a field that has none yet.
    pub auto_keys: bool,
}

impl Moment {
    /// `world_from_local` of the frame that a wire comes from.
    pub fn pose(&self, frame: Wire) -> Affine3 {
        self.now.pose(frame).as_affine3()
    }
}
