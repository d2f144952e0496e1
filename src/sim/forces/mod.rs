//! The laws of force: fields, attraction, mud and flocking.

mod attraction;
mod avoidance;
mod barnes_hut;
mod field;
mod flock;
mod mud;
mod sheet;
mod solid;

pub use attraction::NBody;
pub use field::Field;
pub use flock::Flocking;
pub use mud::MudEnergy;
pub use sheet::{Weave, bend_forces, sheet_strains};
pub use solid::cell_energy;
