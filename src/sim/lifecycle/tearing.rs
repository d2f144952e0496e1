//! Tears rope and cloth where they are strained too far.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::sim::model::{Constraint, Form, Topology, sides};
use crate::sim::state::World;

/// Nothing tears within this many links of the grip, or a pull would only pluck out one point.
const GRIP_LINKS: f32 = 4.0;

/// An edge, with its lower point first.
fn side([a, b]: [usize; 2]) -> [u32; 2] {
    [a.min(b) as u32, a.max(b) as u32]
}

pub fn tear_bodies(world: &mut World) {
    let gripped = world.grip.and_then(|grip| world.find(grip.particle));
    for index in 0..world.groups.len() {
        let limit =
            world.material(index).map(|material| material.tear).filter(|&strain| strain > 0.0);
        let group = &mut world.groups[index];
        let (Some(limit), Some(topology)) = (limit, &group.topology) else { continue };
        let distance = |a, b| group.position(a).distance(group.position(b));
        let near_grip = |point| {
            gripped.is_some_and(|(held, at)| {
                held == index && distance(at, point) < GRIP_LINKS * topology.link
            })
        };
        let snapped = |&&Constraint { points: [a, b], rest, weight }: &&Constraint<2>| {
            weight > 0.0 && distance(a, b) > rest * (1.0 + limit) && !near_grip(a) && !near_grip(b)
        };
        let links = topology.stretch.constraints.iter();
        let torn: BTreeSet<_> = links.filter(snapped).map(|link| side(link.points)).collect();
        if let Some(topology) = group.topology.as_mut().filter(|_| !torn.is_empty()) {
            Arc::make_mut(topology).cut(&torn);
        }
    }
}

impl Topology {
    /// Removes these sides, the triangles that have one, and each constraint that spanned those.
    /// The points stay, and so does the mass.
    fn cut(&mut self, torn: &BTreeSet<[u32; 2]>) {
        let whole = |&[a, b, c]: &[u32; 3]| {
            [[a, b], [b, c], [c, a]].iter().all(|&[a, b]| !torn.contains(&[a.min(b), a.max(b)]))
        };
        self.uvs = self
            .uvs
            .iter()
            .zip(&self.triangles)
            .filter(|(_, triangle)| whole(triangle))
            .map(|(&uvs, _)| uvs)
            .collect();
        self.triangles.retain(whole);
        let left = sides(&self.triangles);
        self.edges.retain(|edge| {
            if self.form == Form::Rope { !torn.contains(edge) } else { left.contains_key(edge) }
        });
        let joined: BTreeSet<_> = self.edges.iter().copied().collect();
        for link in &mut self.stretch.constraints {
            link.weight *= f32::from(joined.contains(&side(link.points)));
        }
        // A cell is whole while both of its triangles are.
        for cell in self.shear.constraints.iter_mut().chain(&mut self.twist.constraints) {
            let [a, b, c, d] = cell.points;
            let is_hinge = |ends| left.get(&side(ends)).is_some_and(|facing| facing.len() == 2);
            cell.weight *= f32::from(is_hinge([a, b]) || is_hinge([c, d]));
        }
        let is_face = |[a, b, c]: [usize; 3]| {
            left.get(&side([a, b])).is_some_and(|facing| facing.contains(&(c as u32)))
        };
        self.membranes.retain(|membrane| is_face(membrane.points));
        self.curvatures.retain(|bend| {
            let [a, b, c, d, e, f] = bend.points;
            [[a, b, c], [b, c, d], [c, a, e], [a, b, f]]
                .into_iter()
                .all(|face| face[2] == a || is_face(face))
        });
        for Constraint { points: [a, b, c], weight, .. } in &mut self.bend.constraints {
            *weight *=
                f32::from(joined.contains(&side([*a, *b])) && joined.contains(&side([*b, *c])));
        }
        // The material no longer lies flat in one piece.
        self.flat.clear();
        self.colour();
    }
}
