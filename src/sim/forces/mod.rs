//! The laws of force: fields, attraction, mud and flocking.

mod attraction;
mod avoidance;
mod barnes_hut;
mod field;
mod flock;
mod mud;

pub use attraction::NBody;
pub use field::Field;
pub use flock::Flocking;
