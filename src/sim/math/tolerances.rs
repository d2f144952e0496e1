//! The tolerances and limits that several parts of the simulation share, with their units.

/// Particles that one thread takes at a time. It never depends on the number of threads.
pub const CHUNK: usize = 8192;

/// A run has diverged when a particle's coordinates (m) and velocity (m/s) add up to more than
/// this.
pub const RUNAWAY: f32 = 1e15;

/// The most substeps that any solver takes in one step.
pub const MAX_SUBSTEPS: u32 = 10_000;

/// The part of the stable step that `Auto` uses. At the limit itself a spring rings wildly.
pub const STABILITY_MARGIN: f64 = 0.5;

/// Contact keeps a particle clear of a surface by this part of (its largest coordinate + 1 m).
/// That is eight times what rounding to `f32` can move it.
pub const SKIN: f64 = 1e-6;

/// A bounce that would be over within twice this part of a step becomes resting contact.
pub const REST_TIME: f64 = 1.0 / 8.0;

/// A bounce off a concave surface at less than this angle (rad) becomes sliding.
pub const GRAZING: f64 = 0.02;

/// A particle slides at most this far round a concave surface (rad) before its contact is found
/// again.
pub const SLIDE_ANGLE: f64 = 0.1;

/// After this many bounces in one step, a particle waits where it is for the next.
pub const MAX_BOUNCES: u32 = 64;

/// The most segments that one particle's path is cut into in a step, by impacts or by sliding.
pub const MAX_SEGMENTS: u32 = 1024;

/// A particle that rests on more surfaces than this at once is wedged, and stays where it is.
pub const MAX_CONTACTS: usize = 8;

/// A moving obstacle's pose is interpolated to within this fraction of its size.
pub const POSE_ERROR: f64 = 2e-6;

/// The most slices that a step is cut into to meet [`POSE_ERROR`]. It is enough for 15 rad a step.
pub const MAX_SLICES: usize = 256;

/// Attraction is summed pair by pair up to this many particles, and through a tree above it.
pub const DIRECT_SUM: usize = 2048;

/// A gripped particle approaches the pointer with this time constant (s). A mouse moves in jumps,
/// and without it a point would be flung and stopped in turn.
pub const GRIP_LAG: f64 = 0.04;

/// A frame that is dragged takes this many steps to arrive, which smooths the jumps of a mouse.
pub const GLIDE_STEPS: u32 = 4;

/// A drag while paused is simulated as this many steps for each move of the pointer.
pub const POSING_STEPS: usize = 4;

/// The most signals that one evaluation of a signal may pass through.
pub const MAX_SIGNAL_COST: usize = 256;
