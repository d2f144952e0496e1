//! The force between particles of mud.

use crate::scene::kinds::Mud;
use crate::sim::collision::PairKernel;
use crate::sim::math::lanes::*;

impl PairKernel<4> for Mud {
    fn radius(&self) -> f32 {
        self.radius
    }

    /// F = (k·(L − r) + d·Δv·u)·u, which is the offset times k + (d·Δv·offset − k·r·L)/L².
    #[inline(always)]
    fn terms<S: Simd, W: Wide<S>>(&self, offset: Xyz<W>, own: Xyz<W>, other: Xyz<W>) -> [W; 4] {
        let Self { stiffness, rest, damping, radius, .. } = *self;
        // A particle at the same place has no offset, so it needs only a finite factor.
        let squared = offset.dot(offset).at_least(1e-20);
        let opening = (other - own).dot(offset) * damping;
        // This division does not wait for the root.
        let pull = (opening - squared.sqrt() * (stiffness * rest)) * squared.recip() + stiffness;
        let within = squared.simd_lt(radius * radius);
        let Xyz { x, y, z } = offset * pull.only(within);
        [x, y, z, W::splat(x.token(), 1.0).only(within)]
    }

    /// The force in newtons, and the number of neighbours.
    #[inline(always)]
    fn result<S: Simd>(&self, [x, y, z, count]: [Lanes<S>; 4], _: Lanes3<S>) -> [Lanes<S>; 4] {
        [x, y, z, count - 1.0]
    }
}

/// The joules that mud stores. A pair has none at the edge of its reach, so none appears when it
/// parts.
pub struct MudEnergy(pub Mud);

impl MudEnergy {
    fn squared_stretch_at_edge(&self) -> f32 {
        (self.0.radius - self.0.rest) * (self.0.radius - self.0.rest)
    }
}

impl PairKernel<1> for MudEnergy {
    fn radius(&self) -> f32 {
        self.0.radius
    }

    #[inline(always)]
    fn terms<S: Simd, W: Wide<S>>(&self, offset: Xyz<W>, _: Xyz<W>, _: Xyz<W>) -> [W; 1] {
        let (&Mud { rest, radius, .. }, squared) = (&self.0, offset.dot(offset));
        let stretch = squared.sqrt() - rest;
        [(stretch * stretch - self.squared_stretch_at_edge())
            .only(squared.simd_lt(radius * radius))]
    }

    /// The first number is half the energy of all of a particle's pairs.
    #[inline(always)]
    fn result<S: Simd>(&self, [sum]: [Lanes<S>; 1], _: Lanes3<S>) -> [Lanes<S>; 4] {
        let (&Mud { stiffness, rest, .. }, zero) = (&self.0, Lanes::splat(sum.simd, 0.0));
        // Each particle is among its own neighbours.
        let of_others = sum + (self.squared_stretch_at_edge() - rest * rest);
        [of_others * (stiffness / 4.0), zero, zero, zero]
    }
}
