//! How the points of a body are joined. It changes only when the body tears.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use glam::{Vec2, Vec3};

use super::batch::{Batch, Constraint, into_bands, pack};
use super::sweep_tree::leaf_order;
use crate::geometry::{Mesh, tube};
use crate::sim::lanes::LANES;

/// The fewest slots that are worth a band, and so a thread, of their own.
const BAND: usize = 4096;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Form {
    #[default]
    Rope,
    Cloth,
    Soft,
}

/// One family of constraints, as a list and packed for the solver. A torn one has no weight.
#[derive(Clone, Debug, Default)]
pub struct Family<const N: usize> {
    pub constraints: Vec<Constraint<N>>,
    /// For each band, and then for the seams between them.
    pub batches: Vec<Vec<Batch<N>>>,
}

#[derive(Clone, Debug, Default)]
pub struct Fabric {
    pub form: Form,
    pub triangles: Vec<[u32; 3]>,
    /// For each triangle's corners, if it can take a texture.
    pub uvs: Vec<[Vec2; 3]>,
    /// The sides of the triangles, or a rope's links. These, the triangles and the next list are
    /// in the order of a tree's leaves.
    pub(in crate::sim) edges: Vec<[u32; 2]>,
    pub(super) points: Vec<usize>,
    /// Each point's place with the material laid out flat, in metres, if it can be.
    pub(super) flat: Vec<Vec3>,
    /// The length, the area or the part of the mass that each point stands for.
    pub(super) share: Vec<f32>,
    /// Where the solver keeps each point, and how many slots that takes.
    pub(super) slots: Vec<u32>,
    pub(super) slot_count: usize,
    /// A typical link, and the furthest that two points can be apart, in metres.
    pub(super) link: f32,
    pub(super) span: f32,
    pub(in crate::sim) stretch: Family<2>,
    pub(super) shear: Family<2>,
    /// Three points in a row, which keep the middle one half-way between the others.
    pub(in crate::sim) bend: Family<3>,
    /// Bending where there are no rows: links across each two triangles that share a side.
    pub(super) brace: Family<2>,
    /// The volume to keep in m³, and the size of its gradient at rest in m².
    pub(in crate::sim) volume: Option<(f32, f32)>,
}

/// The first and the last point of a row stand for half as much as the others.
pub(super) fn end_weight(index: usize, last: usize) -> f32 {
    if index == 0 || index == last { 0.5 } else { 1.0 }
}

/// Each side of the triangles, lower point first, with the corners that face it.
pub(super) fn sides(triangles: &[[u32; 3]]) -> BTreeMap<[u32; 2], Vec<u32>> {
    let mut sides = BTreeMap::<_, Vec<_>>::new();
    for [a, b, facing] in triangles.iter().flat_map(|&[a, b, c]| [[a, b, c], [b, c, a], [c, a, b]])
    {
        sides.entry([a.min(b), a.max(b)]).or_default().push(facing);
    }
    sides
}

impl<const N: usize> Family<N> {
    fn bytes(&self) -> usize {
        size_of_val(&*self.constraints)
            + self.batches.iter().map(|band| size_of_val(&**band)).sum::<usize>()
    }
}

impl Fabric {
    /// About what a copy takes, as each step that tears it makes one.
    pub fn bytes(&self) -> usize {
        let links: usize =
            [&self.stretch, &self.shear, &self.brace].map(Family::bytes).iter().sum();
        links
            + self.bend.bytes()
            + size_of_val(&*self.triangles)
            + size_of_val(&*self.uvs)
            + size_of_val(&*self.edges)
            + size_of_val(&*self.points)
            + size_of_val(&*self.flat)
            + size_of_val(&*self.share)
            + size_of_val(&*self.slots)
    }

    /// The furthest that each point can be from `anchor` with no stretch, in metres.
    pub fn reach_from(&self, anchor: usize) -> Vec<f32> {
        if !self.flat.is_empty() {
            return self.flat.iter().map(|point| point.distance(self.flat[anchor])).collect();
        }
        let mut neighbours = vec![Vec::new(); self.share.len()];
        for &Constraint { points: [a, b], rest, .. } in
            self.stretch.constraints.iter().filter(|link| link.weight > 0.0)
        {
            neighbours[a].push((b, rest));
            neighbours[b].push((a, rest));
        }
        // Dijkstra's search. The bits of positive floats sort as the floats do.
        let (mut reach, mut pending) =
            (vec![f32::INFINITY; neighbours.len()], BinaryHeap::from([Reverse((0, anchor))]));
        while let Some(Reverse((bits, point))) = pending.pop() {
            if reach[point].is_infinite() {
                reach[point] = f32::from_bits(bits);
                pending.extend(
                    neighbours[point]
                        .iter()
                        .map(|&(next, rest)| Reverse(((reach[point] + rest).to_bits(), next))),
                );
            }
        }
        reach
    }

    /// The surface through these points. A rope's is a tube of this width around each piece.
    pub fn surface(&self, points: Vec<Vec3>, width: f32) -> Mesh {
        if self.form != Form::Rope {
            return Mesh::new(points, self.triangles.clone()).with_uvs(self.uvs.clone());
        }
        let pieces =
            self.stretch.constraints.split(|link| link.weight == 0.0).filter_map(|links| {
                Some(tube::smoothed(&points[links.first()?.points[0]..=links.last()?.points[1]]))
            });
        tube::along(pieces, width)
    }

    /// The greatest strain of the threads at each point.
    pub fn strains(&self, points: &[Vec3]) -> Vec<f32> {
        let mut strains = vec![0.0_f32; points.len()];
        for thread in self.stretch.constraints.iter().filter(|thread| thread.weight > 0.0) {
            let strain =
                points[thread.points[0]].distance(points[thread.points[1]]) / thread.rest - 1.0;
            thread.points.iter().for_each(|&point| strains[point] = strains[point].max(strain));
        }
        strains
    }

    /// Works out the rest from the points, the triangles and the lists of constraints.
    pub(super) fn finished(mut self, points: Vec<Vec3>) -> (Self, Vec<Vec3>) {
        let order = |corners: &mut dyn Iterator<Item = &[u32]>| {
            let middles: Vec<Vec3> = corners
                .map(|corners| corners.iter().map(|&corner| points[corner as usize]).sum())
                .collect();
            leaf_order(&middles)
        };
        let faces = order(&mut self.triangles.iter().map(|triangle| &triangle[..]));
        self.triangles = faces.iter().map(|&index| self.triangles[index]).collect();
        self.uvs = faces.iter().filter_map(|&index| self.uvs.get(index).copied()).collect();
        let edges: Vec<_> = match self.form {
            Form::Rope => (1..points.len() as u32).map(|point| [point - 1, point]).collect(),
            _ => sides(&self.triangles).into_keys().collect(),
        };
        self.edges = order(&mut edges.iter().map(|edge| &edge[..]))
            .into_iter()
            .map(|index| edges[index])
            .collect();
        self.points = leaf_order(&points);
        if self.slots.is_empty() {
            self.slots = (0..points.len() as u32).collect();
        }
        // One more vector lets a run start in the last one, and gives empty lanes a slot.
        self.slot_count =
            self.slots.iter().max().map_or(0, |&last| last as usize + 1).next_multiple_of(LANES)
                + LANES;
        self.pack();
        (self, points)
    }

    /// How many bands the slots are cut into, and the slots in each but the last.
    pub(super) fn bands(&self) -> (usize, usize) {
        let count =
            if self.form == Form::Cloth { 1 << (self.slot_count / BAND).max(1).ilog2() } else { 1 };
        (count, self.slot_count.div_ceil(count).next_multiple_of(LANES))
    }

    /// A rope's links are solved as a chain, and a soft body's one by one, with their damping.
    pub(super) fn pack(&mut self) {
        let (slots, spare, (count, width)) =
            (&self.slots, self.slot_count as u32 - 1, self.bands());
        let threads = (self.form == Form::Cloth).then_some(&mut self.stretch);
        for family in [&mut self.shear, &mut self.brace].into_iter().chain(threads) {
            family.batches = into_bands(pack(&family.constraints, slots, spare), count, width);
        }
        self.bend.batches = into_bands(pack(&self.bend.constraints, slots, spare), count, width);
    }
}
