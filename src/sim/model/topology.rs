//! How the points of a body are joined. It changes only when the body tears.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use std::sync::{Arc, OnceLock};

use glam::{Vec2, Vec3};

use super::colouring::{Batch, Constraint, colour, into_partitions};
use super::lattice::Lattice;
use super::sheet::{Bend, Membrane};
use crate::geometry::{Aabb, Mesh, tube};
use crate::sim::math::lanes::*;
use crate::sim::math::refill;

/// The fewest slots that are worth a partition, and so a thread, of their own.
const PARTITION_SLOTS: usize = 4096;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Form {
    #[default]
    Rope,
    Cloth,
    /// A soft body of springs.
    Soft,
    Solid,
}

/// Constraints of one kind, as a list and in batches for the solver. A torn one has no weight.
#[derive(Clone, Debug, Default)]
pub struct ConstraintSet<const N: usize> {
    pub constraints: Vec<Constraint<N>>,
    /// For each partition, and then for the seams between them.
    pub batches: Vec<Vec<Batch<N>>>,
}

#[derive(Clone, Debug, Default)]
pub struct Topology {
    pub form: Form,
    pub triangles: Vec<[u32; 3]>,
    /// For each triangle's corners, if it can take a texture.
    pub uvs: Vec<[Vec2; 3]>,
    /// The sides of the triangles, or a rope's links. These and the triangles are in
    /// [`leaf_order`].
    pub edges: Vec<[u32; 2]>,
    /// The index of each point, in [`leaf_order`].
    pub points: Vec<usize>,
    /// Each point's place with the material laid out flat, in metres, if it can be.
    pub flat: Vec<Vec3>,
    /// The length, the area or the part of the mass that each point stands for.
    pub share: Vec<f32>,
    /// Each point's index in the solver's columns, called its *slot*, and their padded length.
    pub slots: Vec<u32>,
    pub slot_count: usize,
    /// A typical link, and the furthest that two points can be apart, in metres.
    pub link: f32,
    pub span: f32,
    /// Links. Those of a mesh cloth or a solid have no stiffness: they only measure it.
    pub stretch: ConstraintSet<2>,
    /// The cells of a grid, as the ends of one diagonal and then of the other. Skewing a cell
    /// changes the difference of their lengths, and stretching it does not.
    pub shear: ConstraintSet<4>,
    /// Three points in a row, which keep the middle one half-way between the others.
    pub bend: ConstraintSet<3>,
    /// The cells of a grid again, which keep the middles of their diagonals together.
    pub twist: ConstraintSet<4>,
    /// In place of those three, for a cloth that is made from a mesh.
    pub membranes: Vec<Membrane>,
    pub curvatures: Vec<Bend>,
    pub lattice: Option<Arc<Lattice>>,
    /// For stretch, shear and bend: a bound on the square of the fastest vibration's angular
    /// frequency, if the material's stiffness and density were 1.
    pub rates: [f32; 3],
    /// The entries of [`Self::bending_pattern`], once they are known.
    pub(super) bending_entries: OnceLock<usize>,
    /// The volume to keep in m³, and the size of its gradient at rest in m².
    pub volume: Option<(f32, f32)>,
}

/// The first and the last point of a row stand for half as much as the others.
pub(super) fn end_weight(index: usize, last: usize) -> f32 {
    if index == 0 || index == last { 0.5 } else { 1.0 }
}

/// Each side of the triangles, lower point first, with the corners that face it.
pub fn sides(triangles: &[[u32; 3]]) -> BTreeMap<[u32; 2], Vec<u32>> {
    let mut sides = BTreeMap::<_, Vec<_>>::new();
    for [a, b, facing] in triangles.iter().flat_map(|&[a, b, c]| [[a, b, c], [b, c, a], [c, a, b]])
    {
        sides.entry([a.min(b), a.max(b)]).or_default().push(facing);
    }
    sides
}

impl<const N: usize> ConstraintSet<N> {
    fn bytes(&self) -> usize {
        size_of_val(&*self.constraints)
            + self.batches.iter().map(|partition| size_of_val(&**partition)).sum::<usize>()
    }
}

impl Topology {
    /// Its approximate size, for the history's budget: each step that tears it makes a copy.
    pub fn bytes(&self) -> usize {
        self.stretch.bytes()
            + self.shear.bytes()
            + self.bend.bytes()
            + self.twist.bytes()
            + size_of_val(&*self.membranes)
            + size_of_val(&*self.curvatures)
            + size_of_val(&*self.triangles)
            + size_of_val(&*self.uvs)
            + size_of_val(&*self.edges)
            + size_of_val(&*self.points)
            + size_of_val(&*self.flat)
            + size_of_val(&*self.share)
            + size_of_val(&*self.slots)
    }

    /// Fills `reach` with the geodesic distance of each point from `anchor` in the unstretched
    /// material, in metres.
    pub fn distances_from(&self, anchor: usize, reach: &mut Vec<f32>) {
        if !self.flat.is_empty() {
            return refill(reach, self.flat.iter().map(|point| point.distance(self.flat[anchor])));
        }
        let mut neighbours = vec![Vec::new(); self.share.len()];
        for &Constraint { points: [a, b], rest, .. } in
            self.stretch.constraints.iter().filter(|link| link.weight > 0.0)
        {
            neighbours[a].push((b, rest));
            neighbours[b].push((a, rest));
        }
        // Dijkstra's search. The bits of positive floats sort as the floats do.
        let mut pending = BinaryHeap::from([Reverse((0, anchor))]);
        refill(reach, std::iter::repeat_n(f32::INFINITY, neighbours.len()));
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
    }

    /// The surface through these points. A rope's is a tube of this width around each piece.
    pub fn surface(&self, points: Vec<Vec3>, width: f32) -> Mesh {
        if let Some(lattice) = &self.lattice {
            return lattice.skin(&points);
        }
        if self.form != Form::Rope {
            return Mesh::new(points, self.triangles.clone()).with_uvs(self.uvs.clone());
        }
        tube::along(self.paths(&points), width)
    }

    /// A smooth path through these points for each piece of a rope.
    pub fn paths<'a>(&'a self, points: &'a [Vec3]) -> impl Iterator<Item = Vec<Vec3>> + 'a {
        self.stretch.constraints.split(|link| link.weight == 0.0).filter_map(|links| {
            Some(tube::smoothed(&points[links.first()?.points[0]..=links.last()?.points[1]]))
        })
    }

    /// The greatest strain of the links at each vertex of the surface.
    pub fn strains(&self, points: &[Vec3]) -> Vec<f32> {
        let mut strains = vec![0.0_f32; points.len()];
        for spring in self.stretch.constraints.iter().filter(|spring| spring.weight > 0.0) {
            let strain =
                points[spring.points[0]].distance(points[spring.points[1]]) / spring.rest - 1.0;
            spring.points.iter().for_each(|&point| strains[point] = strains[point].max(strain));
        }
        match &self.lattice {
            Some(lattice) => {
                lattice.vertices.iter().map(|vertex| vertex.blend(|point| strains[point])).collect()
            }
            None => strains,
        }
    }

    /// Derives the edges, slots and batches from the points, triangles and constraints.
    pub fn finished(mut self, points: Vec<Vec3>) -> (Self, Vec<Vec3>) {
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
        self.colour();
        (self, points)
    }

    /// How many partitions the slots are cut into, and the slots in each but the last.
    pub fn partitions(&self) -> (usize, usize) {
        let count = if self.is_grid() {
            1 << (self.slot_count / PARTITION_SLOTS).max(1).ilog2()
        } else {
            1
        };
        (count, self.slot_count.div_ceil(count).next_multiple_of(LANES))
    }

    /// Sorts the constraints of a grid into batches, and bounds the stiffness of any cloth.
    pub fn colour(&mut self) {
        fn batch<const N: usize>(
            set: &mut ConstraintSet<N>,
            slots: &[u32],
            spare: u32,
            cuts: (usize, usize),
        ) {
            set.batches = into_partitions(colour(&set.constraints, slots, spare), cuts.0, cuts.1);
        }
        if self.form != Form::Cloth {
            return;
        }
        let (spare, cuts) = (self.slot_count as u32 - 1, self.partitions());
        if self.is_grid() {
            batch(&mut self.stretch, &self.slots, spare, cuts);
            batch(&mut self.shear, &self.slots, spare, cuts);
            batch(&mut self.bend, &self.slots, spare, cuts);
            batch(&mut self.twist, &self.slots, spare, cuts);
        }
        (self.rates, self.bending_entries) = (self.sheet_rates(), OnceLock::new());
    }

    /// Whether it is a cloth of rows and columns.
    pub fn is_grid(&self) -> bool {
        !self.shear.constraints.is_empty()
    }
}

/// The order of these points as the leaves of a binary tree that splits at the median of the
/// longest axis. Neighbours on a surface stay close as it folds, so collision trees keep this
/// order.
fn leaf_order(points: &[Vec3]) -> Vec<usize> {
    fn split(points: &[Vec3], order: &mut [usize]) {
        if order.len() > 1 {
            let axis =
                Aabb::of(order.iter().map(|&index| points[index].into())).size().max_position();
            order.sort_by(|&a, &b| points[a][axis].total_cmp(&points[b][axis]));
            let (first, second) = order.split_at_mut(order.len().next_power_of_two() / 2);
            split(points, first);
            split(points, second);
        }
    }
    let mut order: Vec<_> = (0..points.len()).collect();
    split(points, &mut order);
    order
}
