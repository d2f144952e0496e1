//! Takes mud's dampers by backward Euler, where they are far too strong for an explicit substep.
//!
//! For the masses M and the dampers' matrix D, an explicit acceleration a becomes the solution of
//! (M + h·D)·x = M·a. That is found by conjugate gradients, from x = a and with M to precondition,
//! so every iterate has the momentum of a.

use glam::Vec3;

use crate::scene::kinds::Mud;
use crate::sim::collision::NeighbourSearch;
use crate::sim::math::{Cpu, refill, reset};

/// The error that may be left, as a fraction of the accelerations.
const TOLERANCE: f64 = 0.02;

const MAX_ITERATIONS: usize = 1000;

/// Each list has an entry for each particle of the last search.
#[derive(Default)]
pub struct Dampers {
    pub inverse_masses: Vec<f32>,
    pub accelerations: Vec<Vec3>,
    residual: Vec<Vec3>,
    direction: Vec<Vec3>,
    product: Vec<Vec3>,
}

impl Dampers {
    /// Replaces the explicit accelerations, for a substep of `h` seconds.
    pub fn solve(&mut self, cpu: Cpu, search: &mut NeighbourSearch, mud: &Mud, h: f32) {
        let Self { inverse_masses, accelerations, residual, direction, product } = self;
        let dampers = Mud { stiffness: 0.0, damping: mud.damping * h, ..mud.clone() };
        let dot = |a: &[Vec3], b: &[Vec3]| -> f64 {
            let terms = a.iter().zip(b).zip(&*inverse_masses).filter(|term| *term.1 > 0.0);
            terms
                .map(|((a, b), &inverse)| a.as_dvec3().dot(b.as_dvec3()) / f64::from(inverse))
                .sum()
        };
        // −h·M⁻¹·D times a vector.
        let mut damped = |vector: &[Vec3], out: &mut Vec<Vec3>| {
            let forces = search.sum_again(cpu, vector, &dampers).iter().zip(&*inverse_masses);
            refill(out, forces.map(|(force, &inverse)| Vec3::from_slice(force) * inverse));
        };
        damped(accelerations, residual);
        reset(direction, residual.len());
        let mut last = f64::INFINITY;
        for _ in 0..MAX_ITERATIONS {
            let left = dot(residual, residual);
            if !left.is_finite()
                || left <= TOLERANCE * TOLERANCE * dot(accelerations, accelerations)
            {
                break;
            }
            let kept = (left / std::mem::replace(&mut last, left)) as f32;
            direction
                .iter_mut()
                .zip(&*residual)
                .for_each(|(way, residual)| *way = *residual + *way * kept);
            damped(direction, product);
            product
                .iter_mut()
                .zip(&*direction)
                .for_each(|(product, way)| *product = *way - *product);
            let length = (left / dot(direction, product)) as f32;
            for index in 0..residual.len() {
                accelerations[index] += direction[index] * length;
                residual[index] -= product[index] * length;
            }
        }
    }
}
