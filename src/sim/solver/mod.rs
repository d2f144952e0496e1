//! Rope, cloth and soft bodies, and the solver for those that run on constraints: XPBD with many
//! substeps of one pass each (Macklin et al., "Small Steps in Physics Simulation", 2019).

mod chain;
mod columns;
mod faces;
mod impact_zones;
mod particle_cloth;
mod partition;
mod project;
mod self_collision;
mod surfaces;
mod tether;
mod xpbd;

pub use particle_cloth::{Net, nets};
pub use xpbd::solve;
