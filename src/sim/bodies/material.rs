//! What a body is made of now, the springs that this gives it, and the energy that they store.

use std::sync::Arc;

use super::batch::Constraint;
use super::fabric::{Fabric, Form};
use super::soft::enclosed;
use crate::scene::kinds::{Cloth, Rope, SoftBody};
use crate::sim::group::Attribute;
use crate::sim::model::Origin;
use crate::sim::world::World;

/// A soft body resists a change of volume as this many of its springs would.
const VOLUME_SPRINGS: f32 = 30.0;

/// The part of critical damping that each spring of a rope or a cloth has.
const THREAD_DAMPING: f32 = 0.1;

/// The fields of all bodies. Each is for a metre of rope, a square metre of cloth, or a soft
/// body's own unit: see their declarations.
#[derive(Clone, Copy, Default)]
pub struct Material {
    pub density: f32,
    pub stretch: f32,
    pub shear: f32,
    pub bend: f32,
    /// Against the air, and within each spring of a soft body.
    pub damping: f32,
    pub inner_damping: f32,
    /// `None` if the body has no tethers.
    pub give: Option<f32>,
    pub tear: f32,
    pub thickness: f32,
    pub friction: f32,
    pub elasticity: f32,
    pub air: f32,
    pub collides: bool,
    pub catches: bool,
}

impl Material {
    /// N/m, for the change of volume over the size of its gradient at rest.
    pub fn volume_stiffness(&self) -> f32 {
        VOLUME_SPRINGS * self.stretch
    }
}

/// A body's link as a Hooke spring.
pub struct Thread {
    pub points: [usize; 2],
    pub rest: f32,
    pub stiffness: f32,
    pub damping: f32,
}

impl Fabric {
    pub fn threads(&self, material: Material) -> impl Iterator<Item = Thread> {
        let families = [
            (&self.stretch, material.stretch),
            (&self.shear, material.shear),
            (&self.brace, material.bend),
        ];
        let thread =
            move |(&Constraint { points, rest, weight }, stiffness): (&Constraint<2>, f32)| {
                let (stiffness, mass) = (
                    stiffness * weight,
                    self.share[points[0]].min(self.share[points[1]]) * material.density,
                );
                let damping = if self.form == Form::Soft {
                    material.inner_damping
                } else {
                    THREAD_DAMPING * (stiffness * mass).sqrt()
                };
                Thread { points, rest, stiffness, damping }
            };
        families
            .into_iter()
            .flat_map(|(family, stiffness)| {
                family.constraints.iter().zip(std::iter::repeat(stiffness))
            })
            .map(thread)
    }

    /// What bending and volume add to the bound on each point's stiffness, in N/m.
    pub fn other_stiffness(&self, material: Material) -> impl Iterator<Item = (usize, f32)> {
        let bends = self.bend.constraints.iter().flat_map(move |bend| {
            bend.points
                .into_iter()
                .zip([4.0, 8.0, 4.0].map(|sum| sum * bend.weight * material.bend))
        });
        // The gradient grows as the body is pulled out of shape.
        let swelling = self.volume.iter().flat_map(move |_| {
            (0..self.share.len()).map(move |point| (point, 4.0 * material.volume_stiffness()))
        });
        bends.chain(swelling)
    }
}

impl World {
    /// `None` for loose particles.
    pub fn material(&self, group: usize) -> Option<Material> {
        // A tether would keep a body from ever reaching the strain at which it tears.
        let tethered = |give, tear: f32| (tear == 0.0).then_some(give);
        Some(match &self.model.groups[group].origin {
            Origin::Rope(rope) => {
                let Rope {
                    density,
                    stretch,
                    bend,
                    damping,
                    give,
                    tear,
                    thickness,
                    friction,
                    collides,
                    ..
                } = rope.at(self.time());
                Material {
                    density,
                    stretch,
                    bend,
                    damping,
                    give: tethered(give, tear),
                    tear,
                    thickness,
                    friction,
                    collides,
                    ..Material::default()
                }
            }
            Origin::Cloth(cloth, _) => {
                let Cloth {
                    density,
                    stretch,
                    shear,
                    bend,
                    damping,
                    give,
                    tear,
                    thickness,
                    friction,
                    air,
                    collides,
                    catches,
                    ..
                } = cloth.at(self.time()).with_preset();
                let give = tethered(give, tear);
                Material {
                    density,
                    stretch,
                    shear,
                    bend,
                    damping,
                    give,
                    tear,
                    thickness,
                    friction,
                    air,
                    collides,
                    catches,
                    ..Material::default()
                }
            }
            Origin::Soft(body, _) => {
                let SoftBody { mass, stiffness, damping, elasticity, friction, .. } =
                    body.at(self.time());
                Material {
                    density: mass,
                    stretch: stiffness,
                    inner_damping: damping,
                    elasticity,
                    friction,
                    ..Material::default()
                }
            }
            _ => return None,
        })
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
            group.matter.elasticity = Attribute::Same(material.elasticity);
        }
    }

    /// Joules. One pass of constraints is as soft as a spring of m/h² in series with the true one,
    /// so that is the stiffness counted. The true one would turn its small errors into large energies.
    pub(in crate::sim) fn elastic_energy(&self, index: usize) -> f64 {
        let group = &self.groups[index];
        let (Some(material), Some(fabric)) = (self.material(index), &group.fabric) else {
            return 0.0;
        };
        let (points, substep) =
            (group.points(), if self.model.is_constrained(index) { group.substep } else { 0.0 });
        let softness = |point: usize| substep * substep / group.matter.mass.get(point);
        let stored = |stiffness: f32, error: f32, softness: f32| {
            0.5 * f64::from(stiffness / (1.0 + stiffness * softness))
                * f64::from(error)
                * f64::from(error)
        };
        let threads =
            fabric.threads(material).map(|Thread { points: [a, b], rest, stiffness, .. }| {
                let stretch = points[a].distance(points[b]) - rest;
                // A rope's chain is exact while it pulls, but not while it buckles.
                let exact = fabric.form == Form::Rope && stretch > 0.0;
                stored(stiffness, stretch, if exact { 0.0 } else { softness(a) + softness(b) })
            });
        let bends = fabric.bend.constraints.iter().map(
            |&Constraint { points: [a, b, c], weight, .. }| {
                stored(
                    material.bend * weight,
                    ((points[a] - points[b]) + (points[c] - points[b])).length(),
                    6.0 * softness(b),
                )
            },
        );
        let swelling = fabric.volume.map(|(rest, slope)| {
            stored(
                material.volume_stiffness(),
                (enclosed(&fabric.triangles, &points).0 - rest) / slope,
                0.0,
            )
        });
        threads.chain(bends).chain(swelling).sum()
    }
}
