//! The material of a body, and the springs that it gives its topology.

use super::colouring::Constraint;
use super::groups::{GroupModel, Origin};
use super::topology::{Form, Topology};
use crate::scene::kinds::{Cloth, Rope, SoftBody};

/// A soft body resists a change of volume as this many of its springs would.
const VOLUME_SPRINGS: f32 = 30.0;

/// The part of critical damping that each spring of a rope or a cloth has.
const LINK_DAMPING: f32 = 0.1;

/// The material fields of a rope, a cloth or a soft body, in the units that its node declares.
#[derive(Clone, Copy, Default)]
pub struct Material {
    pub density: f32,
    pub stretch: f32,
    pub shear: f32,
    pub bend: f32,
    /// Against the air.
    pub damping: f32,
    /// Along each spring of a soft body.
    pub inner_damping: f32,
    /// The strain that tethers allow, or `None` if it has no tethers.
    pub give: Option<f32>,
    pub tear: f32,
    pub thickness: f32,
    pub friction: f32,
    pub elasticity: f32,
    pub air: f32,
}

impl Material {
    /// N/m, for the change of volume over the size of its gradient at rest.
    pub fn volume_stiffness(&self) -> f32 {
        VOLUME_SPRINGS * self.stretch
    }
}

/// A damped Hooke spring, in metres, N/m and kg/s.
#[derive(Clone, Copy)]
pub struct Spring {
    pub points: [usize; 2],
    pub rest: f32,
    pub stiffness: f32,
    pub damping: f32,
}

impl Topology {
    /// Each distance constraint as a spring between two of its points.
    pub fn springs(&self, material: Material) -> impl Iterator<Item = Spring> {
        let sets = [
            (&self.stretch, material.stretch),
            (&self.shear, material.shear),
            (&self.brace, material.bend),
        ];
        let spring =
            move |(&Constraint { points, rest, weight }, stiffness): (&Constraint<2>, f32)| {
                let (stiffness, mass) = (
                    stiffness * weight,
                    self.share[points[0]].min(self.share[points[1]]) * material.density,
                );
                let damping = if self.form == Form::Soft {
                    material.inner_damping
                } else {
                    LINK_DAMPING * (stiffness * mass).sqrt()
                };
                Spring { points, rest, stiffness, damping }
            };
        sets.into_iter()
            .flat_map(|(set, stiffness)| set.constraints.iter().zip(std::iter::repeat(stiffness)))
            .map(spring)
    }
}

impl GroupModel {
    /// At `time` seconds. `None` for loose particles.
    pub fn material(&self, time: f64) -> Option<Material> {
        // A tether would keep a body from ever reaching the strain at which it tears.
        let tethered = |give, tear: f32| (tear == 0.0).then_some(give);
        Some(match &self.origin {
            Origin::Rope(rope) => {
                let Rope {
                    density, stretch, bend, damping, give, tear, thickness, friction, ..
                } = rope.at(time);
                Material {
                    density,
                    stretch,
                    bend,
                    damping,
                    give: tethered(give, tear),
                    tear,
                    thickness,
                    friction,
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
                    ..
                } = cloth.at(time).preset_applied();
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
                    ..Material::default()
                }
            }
            Origin::Soft(body, _) => {
                let SoftBody { mass, stiffness, damping, elasticity, friction, .. } = body.at(time);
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
}
