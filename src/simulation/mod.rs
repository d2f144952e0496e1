//! The simulation as a program that embeds it sees it.

mod checkpoint;
mod reading;
mod running;

pub use reading::{Hit, Surface};
pub use running::{Simulation, Snapshot};
