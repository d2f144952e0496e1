//! Balls and rigid bodies, with the links and joints between them.
//!
//! A substep is a leapfrog: half a kick, a drift, and half a kick. Each half is followed by one pass
//! of impulses. Contacts are the "soft step" of Box2D v3 (Catto, "Solver2D", 2024): stiff damped
//! springs before the drift, and a relaxing pass after it that takes back the speed they gave.
//! Ties are solved exactly in both passes, which is RATTLE (Andersen, 1983), so a pendulum keeps its
//! energy. Impacts come before all that, pair by pair, and a substep ends early to meet one.

mod batch;
mod batches;
mod body;
mod formulas;
mod graph;
mod impacts;
mod manifolds;
mod pace;
mod rows;
mod search;
mod settling;
mod substep;
mod system;
mod tie;
mod ties;
mod write_back;

pub use body::{Body, Drive};
pub use rows::{Hold, Law};
pub use substep::RigidSolver;
pub use ties::law_of;
