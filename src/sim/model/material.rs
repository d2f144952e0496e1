//! The material of a body, and the springs that it gives its topology.

use std::f32::consts::PI;

use super::colouring::Constraint;
use super::groups::{GroupModel, Origin};
use super::sheet::Membrane;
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
    /// For a solid, whose `stretch` is Young's modulus.
    pub poisson: f32,
    pub damping_ratio: f32,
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

    /// How far a piece of cloth of this length can be compressed before it buckles, as a strain.
    /// That is at Euler's load for a strip with hinged ends. With no `bend` it is taken never to
    /// buckle.
    ///
    /// A link is straight, and cannot show that fold, so it shortens instead. If it did not, a
    /// cloth that has passed through itself would lock into knots.
    #[inline]
    pub fn buckling_strain(&self, length: f32) -> f32 {
        if self.bend > 0.0 {
            PI * PI * self.bend / (self.stretch * length * length)
        } else {
            f32::INFINITY
        }
    }

    /// A solid's Lamé parameters μ and λ, as fractions of Young's modulus.
    pub fn lame(&self) -> [f32; 2] {
        let mu = 0.5 / (1.0 + self.poisson);
        [mu, 2.0 * mu * self.poisson / (1.0 - 2.0 * self.poisson)]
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

impl Spring {
    pub fn renumbered(self, number: impl Fn(usize) -> usize) -> Self {
        Self { points: self.points.map(number), ..self }
    }
}

impl Topology {
    /// Each link as a spring. Those of a mesh cloth only damp it, and a solid has none.
    pub fn springs(&self, material: Material) -> impl Iterator<Item = Spring> {
        let links = self.stretch.constraints.iter().take_while(|_| self.form != Form::Solid);
        let is_elastic = self.form != Form::Cloth || self.is_grid();
        links.map(move |&Constraint { points, rest, weight }| {
            let stiffness = material.stretch * weight;
            let mass = self.share[points[0]].min(self.share[points[1]]) * material.density;
            let damping = match self.form {
                Form::Soft => material.inner_damping,
                _ => LINK_DAMPING * (stiffness * mass).sqrt(),
            };
            Spring { points, rest, stiffness: if is_elastic { stiffness } else { 0.0 }, damping }
        })
    }

    /// Springs that are about as stiff as a cloth's cells or triangles, and no softer. They stand
    /// in for those in a Jacobian, and in a bound on the stable step.
    pub fn stiffeners(&self, material: Material) -> impl Iterator<Item = Spring> {
        let spring =
            |points, stiffness| Spring { points, rest: f32::INFINITY, stiffness, damping: 0.0 };
        let cells = self.shear.constraints.iter().flat_map(
            move |&Constraint { points: [a, b, c, d], weight, .. }| {
                [[a, b], [c, d]].map(|ends| spring(ends, 2.0 * weight * material.shear))
            },
        );
        let triangles = self.membranes.iter().flat_map(
            move |&Membrane { points: [a, b, c], warp, weft, area }| {
                let steepest = (warp * warp + weft * weft).max_element();
                let stiffness = area * steepest * (material.stretch + 2.0 * material.shear);
                [[a, b], [b, c], [c, a]].map(|ends| spring(ends, stiffness))
            },
        );
        cells.chain(triangles)
    }
}

impl GroupModel {
    /// At `time` seconds. `None` for loose particles.
    pub fn material(&self, topology: &Topology, time: f64) -> Option<Material> {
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
            Origin::Soft(body, _) if let Some(lattice) = &topology.lattice => {
                let SoftBody { mass, young, poisson, damping_ratio, friction, .. } =
                    body.at(time).preset_applied(lattice.volume);
                let density = mass / lattice.volume;
                Material {
                    density,
                    stretch: young,
                    poisson,
                    damping_ratio,
                    friction,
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
