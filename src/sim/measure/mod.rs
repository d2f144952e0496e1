//! Counts, energies, probes and forces. Measuring changes no state.

mod accuracy;
mod ahead;
mod elastic;
mod energy;
mod free_body;
mod holding;
mod probe;
mod quantities;
mod surfaces;

pub use energy::{Stats, measure};
pub use free_body::free_body;
pub use probe::{Probes, Sample, read_each, read_probe};
