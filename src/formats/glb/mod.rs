//! Writes a run as one animated binary glTF 2.0 file.
//!
//! A rigid thing is a node that moves. One that deforms has a morph target for each frame. glTF cannot
//! change a mesh's triangles, so a thing that tears, or a liquid, is a series of nodes, each of which has
//! a scale of 0 outside its own frames.

mod animation;
mod container;
mod materials;
mod recording;
mod stage;

pub use recording::Recording;
