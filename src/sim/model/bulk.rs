//! *Bulk* matter: the groups of particles that are sand or water.

use std::f32::consts::PI;
use std::sync::Arc;

use super::definition::Model;
use super::groups::Origin;
use super::signal::{Driven, Signals};
use crate::scene::Node;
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

impl Model {
    /// With no targets, it takes all the loose groups that are left.
    pub(super) fn add_bulk(&mut self, node: &Arc<Node>, signals: &Signals) -> Result<(), String> {
        let bulk =
            (signals.drive(node).map(Bulk::Sand)).or_else(|| signals.drive(node).map(Bulk::Water));
        let Some(bulk) = bulk else { return Ok(()) };
        let wires = node.values[0].wired();
        for group in wires.iter().filter_map(|&id| self.group_of(id)) {
            let name = &self.groups[group].recipe.node().name;
            if self.groups[group].bulk.is_some() {
                return Err(format!(
                    "`{name}` is sand or water already: unwire it from one of them"
                ));
            } else if !self.groups[group].is_loose() {
                return Err(format!("`{name}` is a body: wire a source, a fill or a list instead"));
            }
        }
        for group in self.loose(&wires.into()) {
            let group = &mut self.groups[group];
            if let Origin::Fill(fill, _) = &mut group.origin {
                fill.spacing = fill.spacing.max(bulk.width(fill.radius));
            }
            group.recipe.0.push(node.clone());
            (group.bulk, self.has_bulk) = (Some(bulk.clone()), true);
        }
        Ok(())
    }

    /// An error if the group is bulk matter, which nothing can be tied to.
    pub(super) fn check_tieable(&self, group: usize) -> Result<(), String> {
        let name = &self.groups[group].recipe.node().name;
        match self.groups[group].bulk {
            Some(_) => Err(format!("nothing can be tied to `{name}`, which is sand or water")),
            None => Ok(()),
        }
    }
}
