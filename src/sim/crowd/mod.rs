//! Particles that sense their neighbours: flocks and mud, on one search.

mod avoid;
mod flock;
mod mud;
mod neighbours;

pub use flock::{FlockModel, steer};
pub use mud::MudModel;

#[cfg(test)]
mod tests;
