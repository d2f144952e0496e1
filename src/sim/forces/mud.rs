//! The force between particles of mud.

use glam::Vec3;

use crate::scene::kinds::Mud;
use crate::sim::collision::{Neighbours, PairKernel, States};
use crate::sim::math::lanes::*;

impl PairKernel for Mud {
    fn radius(&self) -> f32 {
        self.radius
    }

    /// The force in newtons, and the number of neighbours.
    ///
    /// F = (k·(L − r) + d·Δv·u)·u, which is the offset times k − k·r/L + d·Δv·offset/L².
    #[inline(always)]
    fn sum<S: Simd>(
        &self,
        simd: S,
        [position, velocity]: States<S>,
        neighbours: Neighbours,
    ) -> [Lanes<S>; 4] {
        let (zero, one) = (Lanes::splat(simd, 0.0), Lanes::splat(simd, 1.0));
        let (mut force, mut count) = (Lanes3::splat(simd, Vec3::ZERO), zero);
        let Self { stiffness, rest, damping, radius, .. } = *self;
        for &rank in neighbours.ranks {
            let [other, other_velocity] = neighbours.get(simd, rank);
            let offset = other - position;
            let squared = offset.dot(offset);
            // A particle at the same place has no offset, so it needs only a finite factor.
            let inverse_distance = one / (squared + 1e-20).sqrt();
            let opening = (other_velocity - velocity).dot(offset) * inverse_distance;
            let pull = (opening * damping - stiffness * rest) * inverse_distance + stiffness;
            let within = squared.simd_lt(radius * radius);
            force = force + offset * within.select(pull, zero);
            count += within.select(one, zero);
        }
        [force.x, force.y, force.z, count - 1.0]
    }
}

/// The joules that mud stores. A pair has none at the edge of its reach, so none appears when it
/// parts.
pub struct MudEnergy(pub Mud);

impl PairKernel for MudEnergy {
    fn radius(&self) -> f32 {
        self.0.radius
    }

    /// The first number is half the energy of all of a particle's pairs.
    #[inline(always)]
    fn sum<S: Simd>(
        &self,
        simd: S,
        [position, _]: States<S>,
        neighbours: Neighbours,
    ) -> [Lanes<S>; 4] {
        let (Mud { stiffness, rest, radius, .. }, zero) = (&self.0, Lanes::splat(simd, 0.0));
        let at_edge = (radius - rest) * (radius - rest);
        // Each particle is among its own neighbours.
        let mut sum = zero + (at_edge - rest * rest);
        for &rank in neighbours.ranks {
            let offset = neighbours.get(simd, rank)[0] - position;
            let squared = offset.dot(offset);
            let stretch = squared.sqrt() - *rest;
            sum += squared.simd_lt(radius * radius).select(stretch * stretch - at_edge, zero);
        }
        [sum * (stiffness / 4.0), zero, zero, zero]
    }
}
