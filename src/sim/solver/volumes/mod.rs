//! Contact between *volumes*, which are rigid bodies and solids, and all else in their island.
//!
//! A volume can say how far any point is from it. So everything meets it as *probes*: particles,
//! the points and the faces of a cloth, and samples of a solid's skin or of a rigid body's edges.
//! A rope meets rigid bodies among the equations of its network instead.

mod contact;
mod knots;
mod memory;
mod movers;
mod narrow_phase;
mod probes;
mod solid;

pub use knots::Knots;
pub use movers::{Movers, Weighted};
pub use probes::VolumeContacts;
