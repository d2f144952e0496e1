//! Compiles a scene into a [`Model`], advances a [`World`] by one step, and measures it.
//!
//! The same input gives the same bytes, for any thread count and instruction set. So work is cut
//! into chunks of a fixed size, vectors always have eight lanes, and sums are taken in order.

mod between;
mod bodies;
mod contact;
mod crowd;
mod divergence;
mod forces;
mod frames;
mod group;
mod holds;
mod islands;
mod lanes;
mod limits;
mod measure;
mod model;
mod noise;
mod population;
mod probe;
mod random;
mod ride;
mod script;
mod shapes;
mod signal;
mod simulation;
mod step;
mod threads;
mod wake;
mod world;

pub use crate::scene::{Grip, Identity};
pub use between::Instant;
pub use bodies::Form;
pub use contact::{Collider, Role};
pub use group::Group;

pub use divergence::{Divergence, Remedy};
pub use lanes::Cpu;
pub use measure::Stats;
pub use model::{GroupModel, Model, Origin, Place};
pub use probe::{Probes, Sample};
pub use random::Random;
pub use script::{Input, Playback, Script};
pub use signal::Signals;
pub use simulation::{Particle, Simulation};
pub use wake::Wake;
pub use world::World;
