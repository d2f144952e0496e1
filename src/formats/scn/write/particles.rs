//! Writes particles, sources, sinks, springs and gravity.

use std::collections::BTreeMap;

use glam::Vec3;

use super::{Export, numbers, radians, vector};
use crate::formats::scn::appearance::spring_look;
use crate::scene::kinds::{Fill, Gravity, Matter, Particles, Sink, Source, Springs};
use crate::scene::{Node, Record};
use crate::sim::Origin;

/// The fields of [`Matter`] that the format has.
const MATTER: &str = "mass fixed drag elasticity lifetime";

/// Whether [`Export::particles`] answers for a node.
pub fn is_written_last(node: &Node) -> bool {
    node.is::<Particles>() || node.is::<Fill>() || node.is::<Springs>() || node.is::<Gravity>()
}

fn matter(Matter { mass, fixed, drag, elasticity, lifetime, .. }: Matter) -> String {
    numbers([mass, f32::from(fixed), drag, elasticity, lifetime])
}

impl Export<'_> {
    pub(super) fn source(&mut self, node: &Node, source: Source) {
        if source.trigger.is_some() {
            return self.lose(node.id, "is left out: the format has no trigger");
        }
        let model = &self.world.model;
        let Some(group) = model.group_of(node.id) else { return };
        let Origin::Source(_, place) = &model.groups[group].origin else { return };
        self.keep_only(node, &format!("shape frame look rate speed cone seed {MATTER}"));
        let (shape, material) =
            (self.placed_shape(node, place, 0.0), self.particle_material(group, Vec3::ONE));
        self.scenery.push(format!(
            "particle_source {} {material}  {}  {shape}",
            matter(source.matter()),
            numbers([source.rate, source.speed, radians(source.cone)]),
        ));
    }

    pub(super) fn sink(&mut self, node: &Node, sink: Sink) {
        let colliders = &self.world.model.colliders;
        let Some(collider) = colliders.iter().find(|collider| collider.node == node.id) else {
            return;
        };
        self.keep_only(node, "shape frame strength constant linear quadratic");
        let shape = self.placed_shape(node, &collider.place, sink.reach);
        let pull = numbers([sink.strength, sink.constant, sink.linear, sink.quadratic]);
        self.scenery.push(format!("particle_sink {pull}  {shape}"));
    }

    /// Writes the particles of every list and fill, the springs between them, and gravity.
    pub(super) fn particles(&mut self) {
        let (world, mut firsts, mut count) = (self.world, BTreeMap::new(), 0);
        for (index, (model, group)) in world.model.groups.iter().zip(&world.groups).enumerate() {
            let node = model.recipe.node();
            let rows: Vec<_> = match &model.origin {
                Origin::List(list) => {
                    list.rows.iter().map(|row| (row.matter(), row.tint.0)).collect()
                }
                Origin::Fill(fill, _) => vec![(fill.matter(), Vec3::ONE); group.len()],
                _ => continue,
            };
            if rows.iter().any(|(matter, _)| matter.friction != 0.0 || matter.radius != 0.0) {
                self.lose(node.id, "loses the friction and the radius of its particles");
            }
            firsts.insert(index, count);
            count += rows.len();
            for (particle, (own, tint)) in rows.into_iter().enumerate() {
                let material = self.particle_material(index, tint);
                let [position, velocity] =
                    [group.position(particle), group.velocity(particle)].map(vector);
                self.matter
                    .push(format!("particle {position}  {velocity}  {} {material}", matter(own)));
            }
        }
        for springs in world.model.springs.iter() {
            let [Some(from), Some(to)] = springs.ends.map(|group| firsts.get(&group)) else {
                self.lose(
                    springs.node,
                    "is left out: the format's springs join listed particles only",
                );
                continue;
            };
            if self
                .looks
                .look(springs.node)
                .is_some_and(|look| look.values() != spring_look().values())
            {
                self.lose(springs.node, "loses its look");
            }
            let [from_count, to_count] = springs.ends.map(|group| world.groups[group].len());
            let links = springs.links.iter().map(|link| (link.a as usize, link.b as usize, link));
            for (a, b, link) in links.filter(|&(a, b, _)| a < from_count && b < to_count) {
                let law = numbers([link.rest, link.stiffness, link.damping]);
                self.matter.push(format!("particle_spring {} {}  {law}", from + a, to + b));
            }
        }
        let mut total = Vec3::ZERO;
        for (node, _) in
            self.looks.document.active::<Gravity>().filter(|(_, own)| own.targets.is_empty())
        {
            self.keep_only(node, "acceleration");
            total += self.read::<Gravity>(node).map_or(Vec3::ZERO, |gravity| gravity.acceleration);
        }
        // The course's viewer never sets gravity itself, so it is written even if it is zero.
        self.stage.push(format!("particle_gravity {}", vector(total)));
    }
}
