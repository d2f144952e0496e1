//! The wide (SIMD) form of continuous collision, which takes eight particles at a time in `f32`.
//!
//! It follows the rules of `continuous.rs` and `resting.rs`, a segment at a time. Where `f32` cannot
//! be trusted, or a rare rule applies, it declines the segment and the scalar form goes on from
//! there. No lane's result depends on another's, so particles may share a packet in any way.

mod collider;
mod form;
mod ground;
mod packet;
mod pose;
mod segment;
mod touches;
mod triangles;

pub use collider::WideColliders;
pub use ground::Ground;
pub use packet::{Packet, is_bounded};
pub use segment::{Progress, WideSweep};
