//! Ropes, the springs between bodies, and the weights that hang from them, solved all at once.
//!
//! A light rope under a heavy load is too stiff for any method that takes one element at a time,
//! both along its length and across it. So each substep solves for all of its nodes together by
//! Newton's method, in `f64`, with its contacts and their friction among the equations.
//!
//! The forces are discrete gradients (Simo and Tarnow, 1992), whose work is exactly the change of
//! the energy that they store. That alone would leave vibrations that the substep cannot follow
//! ringing for ever, so a filter then takes those out of the velocities. Neither stage can add
//! energy.

mod assembly;
mod attachments;
mod bodies;
mod contacts;
mod elements;
mod newton;
mod system;
mod ties;

pub use assembly::Network;
pub use ties::{PointTie, point_ties};
