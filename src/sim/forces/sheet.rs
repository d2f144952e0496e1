//! The elastic law of a sheet, one element at a time. `solver/constraints.rs` has it in lanes for
//! grids.

use glam::{DVec3, Vec3};

use crate::sim::model::{Bend, Constraint, Material, Membrane, Topology};

/// One way in which an element is out of shape. It stores ½·`stiffness`·`value`².
pub struct Strain {
    pub points: [usize; 4],
    /// Of the value, at each point.
    pub gradients: [Vec3; 4],
    pub value: f32,
    pub stiffness: f32,
    /// Whether it is the strain of a thread, which can buckle.
    pub is_thread: bool,
}

impl Strain {
    /// Calls `apply` with each point, and the force that it would feel at this stiffness.
    #[inline]
    pub fn pull(&self, stiffness: f32, mut apply: impl FnMut(usize, Vec3)) {
        for (point, gradient) in self.points.into_iter().zip(self.gradients) {
            apply(point, gradient * (-stiffness * self.value));
        }
    }

    /// How fast its value changes, if its points have these velocities.
    #[inline]
    pub fn rate(&self, velocity: impl Fn(usize) -> Vec3) -> f32 {
        self.points
            .into_iter()
            .zip(self.gradients)
            .map(|(point, gradient)| gradient.dot(velocity(point)))
            .sum()
    }

    /// Σ w·|∇|², for the inverse masses w: how far a unit impulse changes the rate of its value.
    #[inline]
    pub fn mobility(&self, inverse_mass: impl Fn(usize) -> f32) -> f32 {
        let terms = self.points.into_iter().zip(self.gradients);
        terms.map(|(point, gradient)| inverse_mass(point) * gradient.length_squared()).sum()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Weave {
    Warp,
    Weft,
    Shear,
}

impl Weave {
    pub const ALL: [Self; 3] = [Self::Warp, Self::Weft, Self::Shear];

    /// `sides` run from the triangle's first corner to the other two.
    #[inline]
    pub fn strain(self, membrane: &Membrane, material: &Material, sides: [Vec3; 2]) -> Strain {
        let &Membrane { points: [a, b, c], warp, weft, area } = membrane;
        let thread = |weights: Vec3| {
            let (way, length) =
                (sides[0] * weights.y + sides[1] * weights.z).normalize_and_length();
            (length, [way * weights.y, way * weights.z])
        };
        let (value, [second, third], stiffness) = if self == Self::Shear {
            let [rising, falling] =
                [warp + weft, warp - weft].map(|way| thread(way * std::f32::consts::FRAC_1_SQRT_2));
            (rising.0 - falling.0, [0, 1].map(|k| rising.1[k] - falling.1[k]), material.shear)
        } else {
            let (length, gradients) = thread(if self == Self::Warp { warp } else { weft });
            (length - 1.0, gradients, material.stretch)
        };
        Strain {
            points: [a, b, c, c],
            gradients: [-second - third, second, third, Vec3::ZERO],
            value,
            stiffness: stiffness * area,
            is_thread: self != Self::Shear,
        }
    }
}

/// Calls `visit` with each strain of a cloth's cells and triangles. Its links are springs.
pub fn sheet_strains(
    topology: &Topology,
    material: &Material,
    position: impl Fn(usize) -> DVec3,
    mut visit: impl FnMut(Strain),
) {
    let between = |from, to| (position(to) - position(from)).as_vec3();
    for &Constraint { points: points @ [a, b, c, d], rest, weight } in &topology.shear.constraints {
        let [(first, p), (second, q)] =
            [between(a, b), between(c, d)].map(Vec3::normalize_and_length);
        visit(Strain {
            points,
            gradients: [-first, first, second, -second],
            value: p - q - rest,
            stiffness: material.shear * weight,
            is_thread: false,
        });
    }
    for membrane @ &Membrane { points: [a, b, c], .. } in &topology.membranes {
        let sides = [between(a, b), between(a, c)];
        Weave::ALL.into_iter().for_each(|weave| visit(weave.strain(membrane, material, sides)));
    }
}

/// Calls `apply` with the forces of a bending element of this stiffness, and returns its joules.
#[inline]
pub fn bend_forces(
    bend: &Bend,
    stiffness: f32,
    position: impl Fn(usize) -> DVec3,
    mut apply: impl FnMut(usize, DVec3),
) -> f64 {
    let ([a, b, c, ..], stiffness) = (bend.points, f64::from(stiffness) * f64::from(bend.weight));
    let origin = position(a);
    let mut excess: DVec3 =
        bend.terms().map(|(point, part)| (position(point) - origin) * part).sum();
    if bend.rest != 0.0 {
        let (first, second) = (position(b) - origin, position(c) - origin);
        // This is the unit normal at rest. It fades as the triangle is crushed, where a true normal
        // would turn without limit.
        let (area, at_rest) = (first.cross(second), 2.0 * f64::from(bend.weight));
        let squared = area.length_squared() + at_rest * at_rest;
        let scale = f64::from(bend.rest) * (2.0 / squared).sqrt();
        excess -= area * scale;
        let turn = (excess - area * (area.dot(excess) / squared)) * (stiffness * scale);
        apply(a, (first - second).cross(turn));
        apply(b, second.cross(turn));
        apply(c, turn.cross(first));
    }
    bend.terms().for_each(|(point, part)| apply(point, excess * (-stiffness * part)));
    0.5 * stiffness * excess.length_squared()
}
