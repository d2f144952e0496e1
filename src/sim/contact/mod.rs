//! Particles against obstacles and sinks.
//!
//! Most particles meet nothing in most steps. Guards reject those eight at a time, and only the
//! rest are flown along their curved paths, bounce by bounce.

mod face;
mod flight;
mod fly;
mod guard;
mod motion;
mod resting;
mod scenery;
mod sight;
mod skim;

pub use face::Prop;
pub use flight::{Decay, Flight, Traveller};
pub use fly::Outcome;
pub use guard::Guard;
pub use motion::Motion;
pub use scenery::{Collider, Layer, Posed, Role, Scenery};
pub use sight::Barrier;
pub use skim::{MAX_DRAG, Plain, Skimmers, Uniform};
