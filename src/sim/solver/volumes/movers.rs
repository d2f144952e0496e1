//! The two kinds of thing that a contact with a volume can move: points, and rigid bodies.

use glam::{DVec3, Vec3};

use crate::sim::math::lanes::*;
use crate::sim::solver::columns::{Columns, SolverColumns};
use crate::sim::solver::rigid::Body;

/// A place that moves as a weighted sum of slots. Unused ones have no weight.
#[derive(Clone, Copy)]
pub struct Weighted {
    pub slots: [u32; 4],
    pub weights: [f32; 4],
}

impl Weighted {
    pub fn point(slot: usize) -> Self {
        Self { slots: [slot as u32; 4], weights: [1.0, 0.0, 0.0, 0.0] }
    }

    /// From the position `of` each slot.
    pub fn position(&self, of: impl Fn(usize) -> DVec3) -> DVec3 {
        let origin = of(self.slots[0] as usize);
        origin
            + self
                .terms()
                .map(|(slot, weight)| (of(slot) - origin) * f64::from(weight))
                .sum::<DVec3>()
    }

    #[inline]
    pub fn terms(&self) -> impl Iterator<Item = (usize, f32)> {
        self.slots
            .iter()
            .zip(self.weights)
            .filter(|term| term.1 != 0.0)
            .map(|(&slot, weight)| (slot as usize, weight))
    }
}

/// One side of a contact.
#[derive(Clone, Copy)]
pub enum Side {
    Points(Weighted),
    /// A rigid body, at this arm from its centre.
    Body(usize, DVec3),
}

/// What the sides move, in one substep of `h` seconds. An impulse is in kg·m: one of N·s, times `h`.
pub struct Movers<'a> {
    pub columns: &'a mut SolverColumns,
    pub bodies: &'a mut [Body],
    pub h: f64,
}

impl Movers<'_> {
    #[inline]
    pub fn motion(&self, side: &Side) -> DVec3 {
        match side {
            Side::Points(points) => points
                .terms()
                .map(|(slot, weight)| self.columns.substep_move(slot) * weight)
                .sum::<Vec3>()
                .into(),
            &Side::Body(body, arm) => self.bodies[body].velocity_at(arm) * self.h,
        }
    }

    pub fn velocity(&self, side: &Side) -> DVec3 {
        match side {
            Side::Points(points) => points
                .terms()
                .map(|(slot, weight)| get(&self.columns.velocity, slot) * weight)
                .sum::<Vec3>()
                .into(),
            &Side::Body(body, arm) => self.bodies[body].velocity_at(arm),
        }
    }

    /// The metres that a unit impulse along `way` moves a side by.
    pub fn mobility(&self, side: &Side, way: DVec3) -> f64 {
        match side {
            Side::Points(points) => {
                // Beside a pinned point, a free one has so little leverage that it would be flung.
                let each = |(slot, weight): (usize, f32)| {
                    weight.abs() * weight.abs().max(0.2) * self.columns.inverse_mass[slot]
                };
                points.terms().map(each).sum::<f32>().into()
            }
            &Side::Body(body, arm) => self.bodies[body].response(arm, way).dot(way),
        }
    }

    #[inline]
    pub fn push(&mut self, side: &Side, impulse: DVec3) {
        match side {
            Side::Points(points) => {
                share(points, impulse, &self.columns.inverse_mass, &mut self.columns.displacement)
            }
            &Side::Body(body, arm) => self.bodies[body].push(arm, impulse / self.h),
        }
    }

    /// The same for velocities, once those have been taken from the moves.
    pub fn kick(&mut self, side: &Side, impulse: DVec3) {
        match side {
            Side::Points(points) => {
                share(points, impulse, &self.columns.inverse_mass, &mut self.columns.velocity)
            }
            &Side::Body(body, arm) => self.bodies[body].push(arm, impulse),
        }
    }
}

#[inline]
fn share(points: &Weighted, impulse: DVec3, inverse_mass: &[f32], to: &mut Columns) {
    points.terms().for_each(|(slot, weight)| {
        add(to, slot, impulse.as_vec3() * (weight * inverse_mass[slot]))
    });
}
