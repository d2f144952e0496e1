//! What a rope or a cloth is made of now, and the energy that it stores.

use std::sync::Arc;

use glam::DVec3;

use super::batch::Constraint;
use crate::scene::kinds::{Cloth, Rope};
use crate::sim::group::Attribute;
use crate::sim::model::Origin;
use crate::sim::world::World;

/// The fields that rope and cloth share. Each is for a metre of rope or a square metre of cloth.
#[derive(Clone, Copy)]
pub struct Material {
    pub density: f32,
    pub stretch: f32,
    pub shear: f32,
    pub bend: f32,
    pub damping: f32,
    pub give: f32,
    pub thickness: f32,
    pub friction: f32,
}

impl World {
    /// `None` for loose particles.
    pub fn material(&self, group: usize) -> Option<Material> {
        match &self.model.groups[group].origin {
            Origin::Rope(rope) => {
                let Rope { density, stretch, bend, damping, give, thickness, friction, .. } =
                    rope.at(self.time());
                Some(Material {
                    density,
                    stretch,
                    shear: 0.0,
                    bend,
                    damping,
                    give,
                    thickness,
                    friction,
                })
            }
            Origin::Cloth(cloth) => {
                let Cloth {
                    density, stretch, shear, bend, damping, give, thickness, friction, ..
                } = cloth.at(self.time());
                Some(Material { density, stretch, shear, bend, damping, give, thickness, friction })
            }
            _ => None,
        }
    }

    /// Brings the points of each body up to date with its fields, which may have changed.
    pub(in crate::sim) fn refresh_bodies(&mut self) {
        for index in 0..self.groups.len() {
            let (material, group) = (self.material(index), &mut self.groups[index]);
            let (Some(material), Some(fabric)) = (material, &group.fabric) else { continue };
            for (attribute, per_unit) in [
                (&mut group.matter.mass, material.density),
                (&mut group.matter.drag, material.damping),
            ] {
                if attribute.same().is_some() || attribute.get(0) != fabric.share[0] * per_unit {
                    *attribute = Attribute::Each(Arc::new(
                        fabric.share.iter().map(|share| share * per_unit).collect(),
                    ));
                }
            }
            group.matter.radius = Attribute::Same(material.thickness / 2.0);
            group.matter.friction = Attribute::Same(material.friction);
        }
    }

    /// Joules. One pass of the solver is as soft as a spring of m/h² in series with the true one,
    /// so that is the stiffness counted. The true one would turn its small errors into large energies.
    pub(in crate::sim) fn elastic_energy(&self, index: usize) -> f64 {
        let group = &self.groups[index];
        let (Some(material), Some(fabric)) = (self.material(index), &group.fabric) else {
            return 0.0;
        };
        let (at, squared_step) =
            (|point| group.position(point).as_dvec3(), f64::from(group.substep * group.substep));
        let stored = |stiffness: f32, error_squared: f64, softness: f64| {
            0.5 * f64::from(stiffness) / (1.0 + f64::from(stiffness) * softness) * error_squared
        };
        let softness = |point: usize| squared_step / f64::from(group.matter.mass.get(point));
        let edges = |constraints: &[Constraint<2>], stiffness: f32, exact: bool| {
            let edge = |&Constraint { points: [a, b], rest, weight }: &Constraint<2>| {
                let error = at(a).distance(at(b)) - f64::from(rest);
                stored(
                    stiffness * weight,
                    error * error,
                    if exact { 0.0 } else { softness(a) + softness(b) },
                )
            };
            constraints.iter().map(edge).sum::<f64>()
        };
        let bend = |&Constraint { points: [a, b, c], weight, .. }: &Constraint<3>| {
            let kink: DVec3 = at(a) - 2.0 * at(b) + at(c);
            stored(material.bend * weight, kink.length_squared(), 6.0 * softness(b))
        };
        edges(&fabric.stretch.constraints, material.stretch, fabric.is_rope())
            + edges(&fabric.shear.constraints, material.shear, false)
            + fabric.bend.constraints.iter().map(bend).sum::<f64>()
    }
}
