//! Rope and cloth, which run on constraints: XPBD with many substeps of one pass each
//! (Macklin et al., "Small Steps in Physics Simulation", 2019).

mod batch;
mod chain;
mod fabric;
mod material;
mod project;
mod solver;
mod tether;

pub use fabric::Fabric;
pub use solver::advance;
