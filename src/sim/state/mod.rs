//! All that a step changes, as plain columns, and how it carries over to an edited model.

mod bulk;
mod carry_over;
mod column;
mod group;
mod hash;
mod initial;
mod particles;
mod pins;
mod poses;
mod rigid;
mod rigid_group;
mod springs;
mod tie_ends;
mod ties;
mod world;

pub use bulk::{BulkState, Shear};
pub use column::Attribute;
pub use group::{
    Attributes, Group, GroupSlice, GroupSliceMut, Newborn, SkinTouch, energy_of, is_bounded,
};
pub use initial::initial_group;
pub use particles::Particle;
pub use poses::{FrameState, Poses};
pub use rigid::{Footprint, Rigid, Touch};
pub use springs::{LiveSpring, springs_among};
pub use ties::{BREAKING_TIME, TieEnd, TieState};
pub use world::World;
