//! The state of a system as two flat vectors, which is the form that integrators work on.

use glam::DVec3;

use crate::sim::math::lanes::*;
use crate::sim::math::{compensated_sum, reset};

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
    /// In a state: what rounding has dropped from each of them.
    pub x_residue: Vec<f32>,
    pub v_residue: Vec<f32>,
}

impl Phase {
    /// Becomes all zeros, for this many particles.
    pub fn reset(&mut self, slots: usize) {
        for values in [&mut self.x, &mut self.v, &mut self.x_residue, &mut self.v_residue] {
            reset(values, 3 * slots);
        }
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.x.clone_from(&other.x);
        self.v.clone_from(&other.v);
        self.x_residue.clone_from(&other.x_residue);
        self.v_residue.clone_from(&other.v_residue);
    }

    /// Turns a change into the state that it leads to from `start`.
    pub fn add_to(&mut self, cpu: Cpu, start: &Self) {
        for (values, residues, old, old_residues) in [
            (&mut self.x, &mut self.x_residue, &start.x, &start.x_residue),
            (&mut self.v, &mut self.v_residue, &start.v, &start.v_residue),
        ] {
            let terms = values.iter_mut().zip(residues).zip(old.iter().zip(old_residues));
            vectorised!(cpu, _ => for ((value, residue), (&old, &old_residue)) in terms {
                (*value, *residue) = compensated_sum(old, *value + old_residue);
            });
        }
    }

    pub fn precise_position(&self, slot: usize) -> DVec3 {
        get(&axes(&self.x), slot).as_dvec3() + get(&axes(&self.x_residue), slot).as_dvec3()
    }
}

/// `to += factor · from`.
pub fn add_scaled(cpu: Cpu, to: &mut [f32], factor: f32, from: &[f32]) {
    vectorised!(cpu, _ => for (to, from) in to.iter_mut().zip(from) { *to += factor * from });
}
