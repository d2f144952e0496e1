//! Counts, energies and probes. Measuring changes no state.

mod accuracy;
mod elastic;
mod energy;
mod probe;

pub use energy::{Stats, measure};
pub use probe::{Probes, Sample, read_probe};
