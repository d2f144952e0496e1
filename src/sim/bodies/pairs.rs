//! Finds the points and faces, and the pairs of edges, of bodies that may touch each other.

use glam::{Vec3, Vec4};

use super::fabric::Form;
use super::slots::{Part, Slots};
use super::sweep_tree::SweepTree;
use crate::geometry::{Sweep, between_segments, weights_on_triangle};

/// A cloth is at most this part of a link thick against cloth, or it would push on its own mesh.
const THICKEST: f32 = 0.45;

/// A point and then a face, or two edges.
#[derive(Clone, Copy)]
pub struct Pair {
    pub slots: [usize; 4],
    pub is_edges: bool,
}

impl Pair {
    /// The weights of the four corners that give the shortest vector from the second thing to the
    /// first, and that vector.
    #[inline]
    pub fn closest(&self, [a, b, c, d]: [Vec3; 4]) -> (Vec4, Vec3) {
        let weights = if self.is_edges {
            let (s, t) = between_segments([a, b], [c, d]);
            Vec4::new(1.0 - s, s, t - 1.0, -t)
        } else {
            Vec4::from((1.0, -weights_on_triangle(a, [b, c, d])))
        };
        (weights, (b - a) * weights.y + (c - a) * weights.z + (d - a) * weights.w)
    }

    /// The most that the two can close on each other, if their corners move like this.
    #[inline]
    pub fn closing(&self, [a, b, c, d]: [Vec3; 4]) -> f32 {
        let relative =
            if self.is_edges { [a - c, a - d, b - c, b - d] } else { [a - b, a - c, a - d, a - d] };
        relative.map(Vec3::length_squared).into_iter().fold(0.0, f32::max).sqrt()
    }

    /// The first time from 0 to 1 at which they are within `limit`, by conservative advancement.
    /// It may be early, when the two graze each other for long, but it never misses.
    pub fn first_within(
        &self,
        corners: [Vec3; 4],
        moves: [Vec3; 4],
        mut distance: f32,
        limit: f32,
    ) -> Option<f32> {
        let (closing, mut time) = (self.closing(moves), 0.0);
        for _ in 0..256 {
            time += (distance - limit / 2.0) / closing;
            if time >= 1.0 {
                return None;
            }
            distance =
                self.closest(std::array::from_fn(|k| corners[k] + moves[k] * time)).1.length();
            if distance <= limit {
                break;
            }
        }
        Some(time)
    }
}

/// The bodies of an island that collide, in slots.
#[derive(Default)]
pub struct Surfaces {
    pub points: Vec<usize>,
    edges: Vec<[usize; 2]>,
    faces: Vec<[usize; 3]>,
    /// For each slot: half its thickness in metres, and its friction.
    pub radius: Vec<f32>,
    pub friction: Vec<f32>,
    /// For each slot: how many slots on either side are its own thickness away along a rope.
    kin: Vec<usize>,
}

impl Surfaces {
    pub fn new(parts: &[Part], slots: &Slots) -> Self {
        let mut all = Self::default();
        for (part, body) in parts.iter().filter_map(|part| {
            Some((part, part.body.as_ref().filter(|body| body.material.collides)?))
        }) {
            let (fabric, thickness, slot) =
                (body.fabric, body.material.thickness, |point: u32| part.slot(point as usize));
            let mut listed = vec![false; part.group.len()];
            all.points.extend(
                fabric
                    .edges
                    .as_flattened()
                    .iter()
                    .filter(|&&point| !std::mem::replace(&mut listed[point as usize], true))
                    .map(|&point| slot(point)),
            );
            all.edges.extend(fabric.edges.iter().map(|edge| edge.map(slot)));
            all.faces.extend(fabric.triangles.iter().map(|triangle| triangle.map(slot)));
            let (thickness, kin) = match fabric.form {
                Form::Rope => (thickness, (1.6 * thickness / fabric.link) as usize),
                _ => (thickness.min(THICKEST * fabric.link), 0),
            };
            all.radius.resize(slots.point.len(), 0.0);
            all.friction.resize(slots.point.len(), 0.0);
            all.kin.resize(slots.point.len(), 0);
            all.radius[part.slots.clone()].fill(thickness.max(0.02 * fabric.link) / 2.0);
            all.friction[part.slots.clone()].fill(body.material.friction);
            all.kin[part.slots.clone()].fill(kin);
        }
        all
    }

    /// The distance that a pair rests at, in metres.
    #[inline]
    pub fn clearance(&self, pair: &Pair) -> f32 {
        self.radius[pair.slots[0]] + self.radius[pair.slots[3]]
    }

    /// What `keep` makes of each pair that may come within `reach` clearances, and has a marked
    /// slot. `motion` gives a slot's place and its move.
    pub fn search<T: Send>(
        &self,
        motion: &[(Vec3, Vec3)],
        reach: f32,
        marked: impl Fn(usize) -> bool,
        keep: impl Fn(Pair, [Vec3; 4], [Vec3; 4]) -> Option<T> + Sync + Send,
    ) -> Vec<T> {
        let leaf = |slots: &[usize]| {
            let ball = |&slot: &usize| {
                Sweep::ball(motion[slot].0, self.radius[slot] * reach, motion[slot].1)
            };
            (
                slots.iter().map(ball).fold(Sweep::EMPTY, Sweep::union),
                slots.iter().any(|&slot| marked(slot)),
            )
        };
        let points =
            SweepTree::new(self.points.iter().map(|point| leaf(std::slice::from_ref(point))));
        let edges = SweepTree::new(self.edges.iter().map(|edge| leaf(edge)));
        let faces = SweepTree::new(self.faces.iter().map(|face| leaf(face)));
        let keep = |slots: [usize; 4], is_edges| {
            let origin = motion[slots[0]].0;
            keep(
                Pair { slots, is_edges },
                slots.map(|slot| motion[slot].0 - origin),
                slots.map(|slot| motion[slot].1),
            )
        };
        let mut found = points.pairs(&faces, |point, face| {
            let (&point, &[a, b, c]) = (self.points.get(point)?, self.faces.get(face)?);
            (point != a && point != b && point != c).then(|| keep([point, a, b, c], false))?
        });
        found.extend(edges.pairs(&edges, |first, second| {
            let (&[a, b], &[c, d]) = (self.edges.get(first)?, self.edges.get(second)?);
            let apart = a.abs_diff(c).min(a.abs_diff(d)).min(b.abs_diff(c)).min(b.abs_diff(d));
            (apart > self.kin[a].min(self.kin[c])).then(|| keep([a, b, c, d], true))?
        }));
        found
    }
}
