//! The elastic forces and the damping of a solid.

use std::f64::consts::PI;

use glam::{DMat3, DVec3, Vec3};

use super::columns::{SolverColumns, SolverPart};
use super::constraints::ColumnsMut;
use crate::sim::forces::cell_energy;
use crate::sim::math::lanes::*;
use crate::sim::math::outer;
use crate::sim::model::{Lattice, Material};

impl ColumnsMut<'_> {
    /// Moves the corners of every cell by its explicit force. `scale` is Young's modulus times h².
    #[inline(always)]
    pub fn push_cells<S: Simd>(
        &mut self,
        simd: S,
        lattice: &Lattice,
        material: &Material,
        scale: f32,
    ) {
        let ColumnsMut { start, lookahead, mut displacement, inverse_mass } = self.equal_length();
        let (lame, zero) = (material.lame(), Lanes3::splat(simd, Vec3::ZERO));
        for at in (0..lattice.cell_volumes.len()).step_by(LANES) {
            let volume = load(simd, &lattice.cell_volumes, at);
            let is_filled = volume.simd_gt(0.0);
            if !is_filled.any_true() {
                continue;
            }
            let origin = [Lanes3::load(simd, &start, at), Lanes3::load(simd, &lookahead, at)];
            let mut corners = [zero; 8];
            for (corner, offset) in corners.iter_mut().zip(lattice.corners).skip(1) {
                *corner = (Lanes3::load(simd, &start, at + offset) - origin[0])
                    + (Lanes3::load(simd, &lookahead, at + offset) - origin[1]);
            }
            let (_, gradients) = cell_energy(lattice, lame, corners);
            for (gradient, offset) in gradients.into_iter().zip(lattice.corners) {
                let push = gradient * (volume * scale * load(simd, inverse_mass, at + offset));
                (Lanes3::load(simd, &displacement, at + offset)
                    - Lanes3::choose(is_filled, push, zero))
                .store(&mut displacement, at + offset);
            }
        }
    }
}

/// The fraction of a solid's wobble that it loses in this many seconds.
fn damping(part: &SolverPart, seconds: f32) -> f32 {
    let Some((topology, material)) = &part.body else { return 0.0 };
    // The slowest wobble is taken to be a quarter of a shear wave along its longest side.
    let wave_speed = (f64::from(material.lame()[0] * material.stretch * part.resolution.softening)
        / f64::from(material.density))
    .sqrt();
    let rate = f64::from(material.damping_ratio) * PI * wave_speed / f64::from(topology.span);
    -libm::expm1(-rate * f64::from(seconds)) as f32
}

impl SolverColumns {
    /// Damps all of a solid's motion. In a pile that stands on the ground, each one's motion as a
    /// rigid body is part of the pile's wobble.
    pub fn damp_in_pile(&mut self, part: &SolverPart, seconds: f32) {
        // A pile bounces at about twice the frequency that one solid sways at.
        let taken = damping(part, 2.0 * seconds);
        for (_, slot) in part.members().filter(|&(_, slot)| self.inverse_mass[slot] > 0.0) {
            let velocity = get(&self.velocity, slot);
            add(&mut self.velocity, slot, velocity * -taken);
        }
    }

    /// Damps a solid for this many seconds, apart from its motion as a rigid body. So it stops
    /// wobbling, and keeps its momentum and its spin (Müller et al., "Position Based Dynamics",
    /// 2007).
    pub fn damp_wobble(&mut self, part: &SolverPart, seconds: f32) {
        let Some((topology, _)) = &part.body else { return };
        let taken = damping(part, seconds);
        let origin = self.position(part.slot(0));
        let (mut mass, mut moment, mut momentum) = (0.0, DVec3::ZERO, DVec3::ZERO);
        let (mut spin, mut spread) = (DVec3::ZERO, DMat3::ZERO);
        for (point, slot) in part.members().filter(|&(_, slot)| self.inverse_mass[slot] > 0.0) {
            let (share, velocity) =
                (f64::from(topology.share[point]), get(&self.velocity, slot).as_dvec3());
            let arm = self.position(slot) - origin;
            (mass, moment, momentum) =
                (mass + share, moment + arm * share, momentum + velocity * share);
            (spin, spread) = (spin + arm.cross(velocity) * share, spread + outer(arm * share, arm));
        }
        let (centre, drift) = (moment / mass, momentum / mass);
        let spread = spread - outer(moment, centre);
        let inertia = DMat3::IDENTITY * (spread.diagonal().element_sum() * (1.0 + 1e-9)) - spread;
        let turning = inertia.inverse() * (spin - centre.cross(momentum));
        for (_, slot) in part.members().filter(|_| turning.is_finite()) {
            let rigid = drift + turning.cross(self.position(slot) - origin - centre);
            let change = (rigid.as_vec3() - get(&self.velocity, slot)) * taken;
            add(&mut self.velocity, slot, change * f32::from(self.inverse_mass[slot] > 0.0));
        }
    }
}
