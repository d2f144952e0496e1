//! The ten integrators, for particles and Hooke springs that no constraint acts on.

mod ballistic;
mod candidates;
mod dampers;
mod divergence;
mod explicit;
mod free;
mod implicit;
mod mud;
mod paths;
mod phase;
mod rounding;
mod stability;
mod substeps;
mod sweeps;
mod system;

pub use divergence::{Divergence, Remedy};
pub use free::FreeParticles;
pub use mud::{MudForces, MudParticles};
pub use rounding::keep_residues_where_needed;
pub use stability::stable_step;
pub use substeps::Integration;
