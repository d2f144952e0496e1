//! Rope, cloth and soft bodies, and the solver for those that run on constraints: XPBD with many
//! substeps of one pass each (Macklin et al., "Small Steps in Physics Simulation", 2019).

mod band;
mod batch;
mod catch;
mod chain;
mod cloth;
mod fabric;
mod faces;
mod material;
mod pairs;
mod project;
mod rope;
mod slots;
mod soft;
mod solver;
mod sweep_tree;
mod tear;
mod tether;
mod touch;
mod untangle;

pub use catch::Net;
pub use fabric::{Fabric, Form};
pub use material::{Material, Thread};
pub use soft::{check_soft_body, enclosed};
pub use solver::advance;

#[cfg(test)]
mod tests;
