//! The broad phase of self-collision: which points and faces, and which edges, of bodies may touch.

use glam::{Vec3, Vec4};

use super::contact::{Contact, Pair, PairKind};
use super::narrow_phase::PointSurface;
use super::swept_tree::{Leaf, PairSearch, SweptTree};
use crate::geometry::SweptBox;
use crate::sim::math::lanes::Cpu;
use crate::sim::math::{parallel_for_each, reset};
use crate::sim::model::Form;
use crate::sim::state::Group;

/// Against cloth, a cloth is at most this fraction of a link thick, or it would push on its own
/// mesh.
const THICKEST: f32 = 0.4;
/// A body with shorter links than this, in metres, does not collide: all its parts would touch.
const SHORTEST: f32 = 1e-5;

/// The points, edges and faces of the bodies that collide, under one numbering of their points.
#[derive(Default)]
pub struct Surfaces {
    pub points: Vec<usize>,
    edges: Vec<[usize; 2]>,
    faces: Vec<[usize; 3]>,
    /// For each number: the surface there, and on a rope how many neighbours on either side are
    /// within its own thickness, and so must not collide with it.
    at: Vec<(PointSurface, Option<usize>)>,
    is_used: Vec<bool>,
}

impl Surfaces {
    pub fn clear(&mut self) {
        self.points.clear();
        self.edges.clear();
        self.faces.clear();
        self.at.clear();
    }

    /// Adds a body whose point `k` has the number `number(k)`. Those must all be below `end`, and
    /// at least the `end` of the body before.
    pub fn add(&mut self, group: &Group, end: usize, number: impl Fn(usize) -> usize) {
        let Some(topology) = group
            .topology
            .as_ref()
            .filter(|topology| topology.link > SHORTEST && topology.form != Form::Solid)
        else {
            return;
        };
        // A point whose edges have all torn is no part of the surface.
        reset(&mut self.is_used, group.len());
        topology.edges.as_flattened().iter().for_each(|&point| self.is_used[point as usize] = true);
        self.points.extend(
            topology
                .points
                .iter()
                .filter(|&&point| self.is_used[point])
                .map(|&point| number(point)),
        );
        self.edges
            .extend(topology.edges.iter().map(|edge| edge.map(|point| number(point as usize))));
        self.faces
            .extend(topology.triangles.iter().map(|face| face.map(|point| number(point as usize))));
        let own = PointSurface::of(&group.matter, 0);
        let (radius, neighbours) = match topology.form {
            Form::Rope => (own.radius, Some((3.2 * own.radius / topology.link) as usize)),
            _ => (own.radius.min(THICKEST * topology.link / 2.0), None),
        };
        self.at.resize(
            end,
            (PointSurface { radius: radius.max(0.01 * topology.link), ..own }, neighbours),
        );
    }

    /// The surfaces of a pair's two sides.
    #[inline]
    pub fn sides(&self, pair: &Pair) -> [PointSurface; 2] {
        [self.at[pair.points[0] as usize].0, self.at[pair.points[3] as usize].0]
    }

    /// The distance between the mid-surfaces at which a pair rests, in metres.
    #[inline]
    pub fn clearance(&self, pair: &Pair) -> f32 {
        let [a, b] = self.sides(pair);
        a.radius + b.radius
    }

    /// Whether two edges of cloth are closest at an end of one, which a point and a face cover.
    #[inline]
    pub fn is_redundant(&self, Contact { pair, weights, .. }: &Contact) -> bool {
        let on_rope = |corner: usize| self.at[pair.points[corner] as usize].1.is_some();
        pair.kind == PairKind::EdgeEdge
            && weights.cmpeq(Vec4::ZERO).any()
            && !on_rope(0)
            && !on_rope(3)
    }
}

#[derive(Default)]
pub struct SurfaceSearch {
    points: SweptTree,
    edges: SweptTree,
    faces: SweptTree,
    point_face: PairSearch,
    edge_edge: PairSearch,
    /// What the last run found.
    pub contacts: Vec<Contact>,
}

impl SurfaceSearch {
    /// Calls `narrow_phase` with each pair that may come within `reach` times its clearance and has
    /// a marked point, and with its corners and their moves. `motion` has each point's start and
    /// move.
    pub fn run(
        &mut self,
        cpu: Cpu,
        surfaces: &Surfaces,
        motion: &[(Vec3, Vec3)],
        reach: f32,
        is_marked: impl Fn(usize) -> bool + Sync,
        narrow_phase: impl Fn(Pair, [Vec3; 4], [Vec3; 4]) -> Option<Contact> + Sync,
    ) {
        let Self { points, edges, faces, point_face, edge_edge, contacts } = self;
        let leaf = |corners @ [a, b, c]: [usize; 3]| {
            let ball = |point: usize| {
                SweptBox::ball(
                    motion[point].0,
                    surfaces.at[point].0.radius * reach,
                    motion[point].1,
                )
            };
            Leaf {
                bounds: ball(a).union(ball(b)).union(ball(c)),
                corners,
                is_marked: is_marked(a) || is_marked(b) || is_marked(c),
            }
        };
        let narrow_phase = |kind, [a, b, c, d]: [usize; 4]| {
            let (pair, origin) =
                (Pair { kind, points: [a as u32, b as u32, c as u32, d as u32] }, motion[a].0);
            narrow_phase(
                pair,
                pair.map(|point| motion[point].0 - origin),
                pair.map(|point| motion[point].1),
            )
        };
        let mut search_faces = || {
            points.rebuild(surfaces.points.iter().map(|&point| leaf([point; 3])));
            faces.rebuild(surfaces.faces.iter().map(|&face| leaf(face)));
            point_face.run(cpu, [points, faces], |[point, ..], [a, b, c]| {
                narrow_phase(PairKind::PointFace, [point, a, b, c])
            });
        };
        let mut search_edges = || {
            edges.rebuild(surfaces.edges.iter().map(|&[a, b]| leaf([a, b, b])));
            edge_edge.run(cpu, [edges, edges], |[a, b, _], [c, d, _]| {
                let apart = a.abs_diff(c).min(a.abs_diff(d)).min(b.abs_diff(c)).min(b.abs_diff(d));
                let neighbours = surfaces.at[a].1.min(surfaces.at[c].1).unwrap_or(0);
                (apart > neighbours).then(|| narrow_phase(PairKind::EdgeEdge, [a, b, c, d]))?
            });
        };
        let searches: [&mut (dyn FnMut() + Send); 2] = [&mut search_faces, &mut search_edges];
        parallel_for_each(surfaces.edges.len() > 512, searches.into_iter(), |search| search());
        contacts.clear();
        point_face.append_to(contacts);
        edge_edge.append_to(contacts);
    }
}
