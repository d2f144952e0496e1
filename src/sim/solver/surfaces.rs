//! Finds the points and faces, and the pairs of edges, of bodies that may touch each other.

use glam::{Vec3, Vec4};

use super::columns::{SolverColumns, SolverPart};
use crate::geometry::{SweptBox, between_segments, weights_on_triangle};
use crate::sim::collision::{Leaf, SweptTree};
use crate::sim::math::lanes::Cpu;
use crate::sim::math::parallel_map;
use crate::sim::model::Form;

/// A cloth is at most this part of a link thick against cloth, or it would push on its own mesh.
const THICKEST: f32 = 0.4;
/// A body with shorter links than this, in metres, does not collide: all its parts would touch.
const SHORTEST: f32 = 1e-5;

/// A point and then a face, or two edges.
#[derive(Clone, Copy)]
pub struct Pair {
    pub slots: [usize; 4],
    pub is_edges: bool,
}

impl Pair {
    /// The weights of the four corners that give the shortest vector from the second thing to the
    /// first, and that vector.
    #[inline(always)]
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
        relative.into_iter().map(Vec3::length_squared).fold(0.0, f32::max).sqrt()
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
    /// For each slot of a rope: how many on either side are within its own thickness along it.
    kin: Vec<Option<usize>>,
}

impl Surfaces {
    pub fn new(parts: &[SolverPart], slots: &SolverColumns) -> Self {
        let mut all = Self::default();
        for (part, body) in parts.iter().filter_map(|part| {
            Some((
                part,
                part.body
                    .as_ref()
                    .filter(|body| body.material.collides && body.topology.link > SHORTEST)?,
            ))
        }) {
            let (topology, thickness, slot) =
                (body.topology, body.material.thickness, |point: u32| part.slot(point as usize));
            let mut used = vec![false; part.group.len()];
            topology.edges.as_flattened().iter().for_each(|&point| used[point as usize] = true);
            all.points.extend(
                topology.points.iter().filter(|&&point| used[point]).map(|&point| part.slot(point)),
            );
            all.edges.extend(topology.edges.iter().map(|edge| edge.map(slot)));
            all.faces.extend(topology.triangles.iter().map(|triangle| triangle.map(slot)));
            let (thickness, kin) = match topology.form {
                Form::Rope => (thickness, Some((1.6 * thickness / topology.link) as usize)),
                _ => (thickness.min(THICKEST * topology.link), None),
            };
            all.radius.resize(slots.point.len(), 0.0);
            all.friction.resize(slots.point.len(), 0.0);
            all.kin.resize(slots.point.len(), None);
            all.radius[part.slots.clone()].fill(thickness.max(0.02 * topology.link) / 2.0);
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

    /// Whether two edges of cloth are closest at an end of one, which a point and a face cover.
    #[inline]
    pub fn is_redundant(&self, pair: &Pair, weights: Vec4) -> bool {
        pair.is_edges
            && weights.cmpeq(Vec4::ZERO).any()
            && self.kin[pair.slots[0]].or(self.kin[pair.slots[3]]).is_none()
    }

    /// What `keep` makes of each pair that may come within `reach` clearances, and has a marked
    /// slot. `motion` gives a slot's place and its move. The results come in batches.
    pub fn search<T: Send>(
        &self,
        cpu: Cpu,
        motion: &[(Vec3, Vec3)],
        reach: f32,
        marked: &[bool],
        keep: impl Fn(Pair, [Vec3; 4], [Vec3; 4]) -> Option<T> + Sync + Send,
    ) -> Vec<Vec<T>> {
        let item = |corners @ [a, b, c]: [usize; 3]| {
            let ball = |slot: usize| {
                SweptBox::ball(motion[slot].0, self.radius[slot] * reach, motion[slot].1)
            };
            Leaf {
                sweep: ball(a).union(ball(b)).union(ball(c)),
                corners,
                is_marked: marked[a] || marked[b] || marked[c],
            }
        };
        let keep = |slots: [usize; 4], is_edges| {
            let origin = motion[slots[0]].0;
            keep(
                Pair { slots, is_edges },
                four(slots, |slot| motion[slot].0 - origin),
                four(slots, |slot| motion[slot].1),
            )
        };
        let found = parallel_map(vec![false, true], self.edges.len() > 512, |is_edges| {
            if is_edges {
                let edges =
                    SweptTree::new(self.edges.iter().map(|&[a, b]| item([a, b, b])).collect());
                edges.pairs(cpu, &edges, |[a, b, _], [c, d, _]| {
                    let apart =
                        a.abs_diff(c).min(a.abs_diff(d)).min(b.abs_diff(c)).min(b.abs_diff(d));
                    (apart > self.kin[a].min(self.kin[c]).unwrap_or(0))
                        .then(|| keep([a, b, c, d], true))?
                })
            } else {
                let points =
                    SweptTree::new(self.points.iter().map(|&point| item([point; 3])).collect());
                let faces = SweptTree::new(self.faces.iter().map(|&face| item(face)).collect());
                points.pairs(cpu, &faces, |[point, ..], [a, b, c]| keep([point, a, b, c], false))
            }
        });
        found.into_iter().flatten().collect()
    }
}

/// `array::map`, which the compiler does not inline in the hottest loops.
#[inline(always)]
pub fn four<T>([a, b, c, d]: [usize; 4], of: impl Fn(usize) -> T) -> [T; 4] {
    [of(a), of(b), of(c), of(d)]
}
