//! The engine: compiles a scene into a [`Model`], advances a [`World`] by one [`step`], and
//! measures it.
//!
//! It reads no file and no clock. The same input gives the same bytes, for any thread count and
//! instruction set: work is cut into chunks of a fixed size, vectors always have eight lanes, and
//! sums are taken in order.

mod collision;
mod context;
mod forces;
mod integrate;
mod lifecycle;
mod math;
mod measure;
mod model;
mod posing;
mod solver;
mod state;
mod step;

pub use crate::scene::{Grip, Identity};
pub use collision::Event;
pub use integrate::{Divergence, Remedy, stable_step};
pub use math::{Cpu, Random};
pub use measure::{Probes, Sample, Stats, free_body, measure, read_each, read_probe};
pub use model::{
    Bulk, Collider, Curve, Form, GroupModel, MeshFiles, Meshes, Model, Origin, Place, Problem,
    Role, Schedule, Signals, TieKind, Topology, build_shape,
};
pub use posing::pose_grip;
pub use state::{Group, Particle, Rigid, World};
pub use step::{Scratch, step};

#[cfg(test)]
mod tests;
