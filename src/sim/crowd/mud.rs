//! The force between particles of mud, and the step that it is stable with.

use glam::Vec3;

use super::neighbours::{Columns, Near, Sense, survey};
use crate::scene::kinds::Mud;
use crate::sim::lanes::*;
use crate::sim::signal::Driven;

#[derive(Debug)]
pub struct MudModel {
    pub mud: Driven<Mud>,
    pub groups: Vec<usize>,
}

impl Mud {
    /// For each particle: the force on it in newtons, and its number of neighbours.
    pub(in crate::sim) fn forces(&self, cpu: Cpu, parts: &[Columns]) -> Vec<(Vec3, f32)> {
        survey(cpu, parts, self)
    }
}

impl Sense for Mud {
    type Output = (Vec3, f32);

    fn radius(&self) -> f32 {
        self.radius
    }

    /// F = (k·(L − r) + d·Δv·u)·u, which is the offset times k − k·r/L + d·Δv·offset/L².
    #[inline(always)]
    fn sense<S: Simd>(&self, simd: S, position: Vec3, velocity: Vec3, near: &Near) -> (Vec3, f32) {
        let (position, velocity) = (Lanes3::splat(simd, position), Lanes3::splat(simd, velocity));
        let (zero, one) = (Lanes::splat(simd, 0.0), Lanes::splat(simd, 1.0));
        let (mut force, mut count) = (Lanes3::splat(simd, Vec3::ZERO), zero);
        for at in 0..near.len() {
            let offset = near.positions(simd, at) - position;
            let squared = offset.dot(offset);
            // A particle at the same place has no offset, so it needs only a finite factor.
            let nearness = one / (squared + 1e-20).sqrt();
            let opening = (near.velocities(simd, at) - velocity).dot(offset) * nearness;
            let pull =
                (opening * self.damping - self.stiffness * self.rest) * nearness + self.stiffness;
            let within = squared.simd_lt(self.radius * self.radius);
            force = force + offset * within.select(pull, zero);
            count += within.select(one, zero);
        }
        (force.total(), total(count) - 1.0)
    }
}
