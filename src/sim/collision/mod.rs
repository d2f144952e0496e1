//! Finds contacts, and holds the one law that answers them.

mod broad_phase;
mod collider_set;
mod continuous;
mod events;
mod face;
mod motion;
mod neighbours;
mod resting;
mod shape_cast;
mod swept_tree;
mod trajectory;
mod wide;

pub use broad_phase::Proxy;
pub use collider_set::{ColliderSet, PosedCollider};
pub use continuous::Outcome;
pub use events::{Event, Report};
pub use face::Prop;
pub use motion::Motion;
pub use neighbours::{NeighbourSearch, Neighbours, PairKernel, States};
pub use shape_cast::CastTarget;
pub use swept_tree::{Leaf, SweptTree};
pub use trajectory::{SweptParticle, Trajectory};
pub use wide::{MAX_DRAG, Primitive, UniformField, WideParticles};

#[cfg(test)]
mod tests;
