//! Finds contacts, and holds the one law that answers them.

mod broad_phase;
mod collider_set;
mod contact;
mod continuous;
mod events;
mod motion;
mod narrow_phase;
mod neighbours;
mod proximity;
mod resting;
mod separating_plane;
mod shape_cast;
mod surfaces;
mod swept_cloth;
mod swept_tree;
mod trajectory;
mod wide;

pub use broad_phase::Room;
pub use collider_set::{ColliderSet, PosedCollider};
pub use contact::{Coefficients, Contact, Pair, PairKind};
pub use continuous::Outcome;
pub use events::{Event, Load, Report};
pub use motion::Motion;
pub use narrow_phase::{FrozenObstacle, PointSurface};
pub use neighbours::{Candidates, FAR, NeighbourSearch, PADDING, PairKernel, octets};
pub use proximity::Proximity;
pub use shape_cast::CastTarget;
pub use surfaces::{SurfaceSearch, Surfaces};
pub use swept_cloth::SweptCloth;
pub use trajectory::{SweptParticle, Trajectory};
pub use wide::{Ground, Packet, Progress, WideColliders, WideSweep, is_bounded};

#[cfg(test)]
mod tests;
