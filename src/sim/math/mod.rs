//! Vectors of eight lanes, parallel loops, random numbers, noise and tolerances.

mod blocks;
mod buffers;
mod decay;
mod disjoint_sets;
pub mod lanes;
mod noise;
mod parallel;
mod random;
mod skyline;
mod tolerances;
mod vector;

pub use buffers::{first_n, refill, reserve_for, reset};
pub use decay::Decay;
pub use disjoint_sets::DisjointSets;
pub use lanes::Cpu;
pub use noise::{CurlNoise, wander};
pub use parallel::{in_pool, parallel_for_each, parallel_for_each_with};
pub use random::Random;
pub use skyline::Skyline;
pub use tolerances::{
    CHUNK, DIRECT_SUM, GLIDE_STEPS, GRAZING, GRIP_LAG, MAX_BOUNCES, MAX_CONTACTS, MAX_SEGMENTS,
    MAX_SIGNAL_COST, MAX_SLICES, MAX_SUBSTEPS, POSE_ERROR, POSING_STEPS, REST_TIME, RUNAWAY, SKIN,
    SLIDE_ANGLE, STABILITY_MARGIN,
};
pub use vector::{Broadcast, Scalar, Vector, compensated_sum, outer, shortest_turn, skew};
