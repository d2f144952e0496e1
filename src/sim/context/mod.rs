//! What every stage of a step reads: the posed colliders, the fields and the kinematic targets.

mod kinematic;
mod prepared;

pub use kinematic::KinematicTargets;
pub use prepared::Context;
