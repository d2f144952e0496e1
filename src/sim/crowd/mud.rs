//! The force between particles of mud.

use glam::Vec3;

use super::neighbours::{Columns, Near, Sense, States, survey};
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
    pub(in crate::sim) fn forces(&self, cpu: Cpu, parts: &[Columns]) -> Vec<[f32; 4]> {
        survey(cpu, parts, self)
    }
}

impl Sense for Mud {
    fn radius(&self) -> f32 {
        self.radius
    }

    /// F = (k·(L − r) + d·Δv·u)·u, which is the offset times k − k·r/L + d·Δv·offset/L².
    #[inline(always)]
    fn sense<S: Simd>(
        &self,
        simd: S,
        [position, velocity]: States<S>,
        near: Near,
    ) -> [Lanes<S>; 4] {
        let (zero, one) = (Lanes::splat(simd, 0.0), Lanes::splat(simd, 1.0));
        let (mut force, mut count) = (Lanes3::splat(simd, Vec3::ZERO), zero);
        let Self { stiffness, rest, damping, radius, .. } = *self;
        for &rank in near.ranks {
            let [other, other_velocity] = near.get(simd, rank);
            let offset = other - position;
            let squared = offset.dot(offset);
            // A particle at the same place has no offset, so it needs only a finite factor.
            let nearness = one / (squared + 1e-20).sqrt();
            let opening = (other_velocity - velocity).dot(offset) * nearness;
            let pull = (opening * damping - stiffness * rest) * nearness + stiffness;
            let within = squared.simd_lt(radius * radius);
            force = force + offset * within.select(pull, zero);
            count += within.select(one, zero);
        }
        [force.x, force.y, force.z, count - 1.0]
    }
}
