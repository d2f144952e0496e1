//! A physics sandbox that you can rewind: particles, springs, rope and cloth, wired up as a graph.
//!
//! A [`Scene`] is the document, and a [`Simulation`] runs one. The same scene gives the same bytes
//! for any number of threads and any instruction set.
//!
//! ```
//! use motes::{Scene, Simulation};
//!
//! let text = r#"(
//!     version: 1,
//!     nodes: {
//!         "ball": Particles(rows: [(position: (0, 10, 0))]),
//!         "gravity": Gravity(),
//!     },
//! )"#;
//! let mut scene = Scene::from_ron(text, "drop.ron")?;
//! scene.set("gravity", "acceleration", "(0, -2, 0)")?;
//!
//! let mut simulation = Simulation::new(&scene)?;
//! while simulation.time() < 1.0 {
//!     simulation.step()?;
//! }
//! let ball = simulation.particles().next().unwrap();
//! assert!((ball.position[1] - 9.0).abs() < 1e-4);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The [`guide`] shows the rest: typed nodes, edits, the grip, snapshots and measurements.
//!
//! The default feature `app` adds the editor and the renderer. Without it, nothing needs a window
//! or OpenGL.

// Much of the scene and the simulation is there for the editor to call.
#![cfg_attr(not(feature = "app"), allow(dead_code, unused_imports))]

#[cfg(feature = "app")]
mod app;
mod assets;
#[doc(hidden)]
pub mod cli;
mod compare;
mod export;
#[cfg(feature = "app")]
mod figures;
mod files;
mod formats;
mod geometry;
mod interrupt;
mod looks;
mod progress;
#[cfg(feature = "app")]
mod render;
mod scene;
mod sim;
mod simulation;
#[cfg(all(test, feature = "app"))]
mod stress;
mod sweep;
mod timeline;

pub use files::FileError;
pub use scene::{EditError, IntoField, NodeId, Scene};
pub use sim::{Divergence, Particle, Stats};
pub use simulation::{Hit, Simulation, Snapshot, Surface};

/// A struct for each kind of node, for [`Scene::insert`] and [`Scene::update`].
///
/// Start from `default()`, and set a field called `radius` with `with_radius`. The kinds that a
/// scene file calls `Box` and `Mesh` are [`Cuboid`](nodes::Cuboid) and
/// [`TriangleMesh`](nodes::TriangleMesh) here.
pub mod nodes {
    pub use crate::scene::kinds::*;
}

#[doc = include_str!("../docs/library.md")]
pub mod guide {}
