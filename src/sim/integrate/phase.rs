//! The state of a system as two flat vectors, which is the form that integrators work on.

use crate::sim::math::lanes::*;
use crate::sim::math::reset;

/// Views a flat list of x, then y, then z as three columns.
pub fn axes(flat: &[f32]) -> [&[f32]; 3] {
    let n = flat.len() / 3;
    [&flat[..n], &flat[n..2 * n], &flat[2 * n..]]
}

pub fn axes_mut(flat: &mut [f32]) -> [&mut [f32]; 3] {
    let (x, rest) = flat.split_at_mut(flat.len() / 3);
    let (y, z) = rest.split_at_mut(x.len());
    [x, y, z]
}

/// Positions and velocities, or their rates of change. Each is flat, as [`axes`] says.
#[derive(Clone, Default)]
pub struct Phase {
    pub x: Vec<f32>,
    pub v: Vec<f32>,
}

impl Phase {
    /// Becomes all zeros, for this many particles.
    pub fn reset(&mut self, slots: usize) {
        reset(&mut self.x, 3 * slots);
        reset(&mut self.v, 3 * slots);
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.x.clone_from(&other.x);
        self.v.clone_from(&other.v);
    }
}

/// `to += factor · from`.
pub fn add_scaled(cpu: Cpu, to: &mut [f32], factor: f32, from: &[f32]) {
    vectorised!(cpu, _ => for (to, from) in to.iter_mut().zip(from) { *to += factor * from });
}
