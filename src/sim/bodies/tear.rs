//! Tears rope and cloth where they are strained too far.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::batch::Constraint;
use super::fabric::{Fabric, Form, sides};
use crate::sim::world::World;

/// Nothing tears within this many links of the grip, or a pull would only pluck out one point.
const HANDFUL: f32 = 4.0;

fn side([a, b]: [usize; 2]) -> [u32; 2] {
    [a.min(b) as u32, a.max(b) as u32]
}

impl World {
    pub(in crate::sim) fn tear_bodies(&mut self) {
        for index in 0..self.groups.len() {
            let limit =
                self.material(index).map(|material| material.tear).filter(|&strain| strain > 0.0);
            let gripped = self
                .grip
                .and_then(|grip| self.find(grip.particle))
                .filter(|&(group, _)| group == index);
            let group = &mut self.groups[index];
            let (Some(limit), Some(fabric)) = (limit, &group.fabric) else { continue };
            let in_hand = |point: usize| {
                gripped.is_some_and(|(_, held)| {
                    group.position(held).distance(group.position(point)) < HANDFUL * fabric.link
                })
            };
            let snapped = |&&Constraint { points: [a, b], rest, weight }: &&Constraint<2>| {
                weight > 0.0
                    && group.position(a).distance(group.position(b)) > rest * (1.0 + limit)
                    && !in_hand(a)
                    && !in_hand(b)
            };
            let torn: BTreeSet<_> = fabric
                .stretch
                .constraints
                .iter()
                .filter(snapped)
                .map(|thread| side(thread.points))
                .collect();
            if let Some(fabric) = group.fabric.as_mut().filter(|_| !torn.is_empty()) {
                Arc::make_mut(fabric).cut(&torn);
            }
        }
    }
}

impl Fabric {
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
        let across = left
            .values()
            .filter_map(|facing| Some(side([*facing.first()? as usize, *facing.get(1)? as usize])));
        let joined: BTreeSet<_> = self.edges.iter().copied().chain(across).collect();
        for link in [&mut self.stretch, &mut self.shear, &mut self.brace]
            .into_iter()
            .flat_map(|family| &mut family.constraints)
        {
            link.weight *= f32::from(joined.contains(&side(link.points)));
        }
        for Constraint { points: [a, b, c], weight, .. } in &mut self.bend.constraints {
            *weight *=
                f32::from(joined.contains(&side([*a, *b])) && joined.contains(&side([*b, *c])));
        }
        // The material no longer lies flat in one piece.
        self.flat.clear();
        self.pack();
    }
}
