//! *Bulk* matter: the groups of particles that are sand or water.

use std::f32::consts::PI;

use super::signal::Driven;
use crate::scene::kinds::{Matter, Sand, Water};
use crate::sim::math::Random;

/// That of a grain which has no radius and no friction of its own.
const FRICTION: f32 = 0.8;

#[derive(Clone, Debug)]
pub enum Bulk {
    Sand(Driven<Sand>),
    Water(Driven<Water>),
}

impl Bulk {
    /// What the particle with this birth number is made of, given what its node made it of.
    pub fn matter(&self, own: Matter, birth: u64) -> Matter {
        match self {
            Self::Sand(_) if own.radius > 0.0 => own,
            Self::Sand(Driven { base: sand, .. }) => {
                let radius = sand.grain * (1.0 - sand.spread * Random::of(&[birth]).unit() as f32);
                let mass = sand.density * 4.0 / 3.0 * PI * radius * radius * radius;
                let friction = if own.friction > 0.0 { own.friction } else { FRICTION };
                Matter { radius, mass, friction, ..own }
            }
            Self::Water(Driven { base: Water { spacing, density, .. }, .. }) => Matter {
                radius: spacing / 2.0,
                mass: density * spacing * spacing * spacing,
                elasticity: 0.0,
                ..own
            },
        }
    }

    /// The width of the widest particle that a node with this `radius` makes.
    pub fn width(&self, radius: f32) -> f32 {
        match self {
            Self::Sand(sand) => 2.0 * if radius > 0.0 { radius } else { sand.base.grain },
            Self::Water(water) => water.base.spacing,
        }
    }
}
