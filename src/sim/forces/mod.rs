//! The laws of force: fields, attraction, mud and flocking.

mod attraction;
mod avoidance;
mod barnes_hut;
mod field;
mod flock;
mod formula;
mod mud;
mod pairs;
mod sheet;
mod solid;

pub use field::Field;
pub use flock::Flocking;
pub use formula::{Formulas, Subject};
pub use mud::MudEnergy;
pub use pairs::{Member, Pairs};
pub use sheet::{Weave, bend_forces, sheet_strains};
pub use solid::cell_energy;
