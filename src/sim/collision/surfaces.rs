//! The broad phase of self-collision: which points and faces, and which edges, of bodies may touch.

use glam::{Vec3, Vec4};

use super::contact::{Contact, Pair, PairKind};
use super::narrow_phase::PointSurface;
use super::separating_plane::stay_apart;
use super::swept_tree::{Leaf, Meeting, PairSearch, SweptTree};
use crate::geometry::SweptBox;
use crate::sim::math::lanes::*;
use crate::sim::math::{parallel_for_each, refill, reset};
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
    pub edges: Vec<[usize; 2]>,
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

    /// Whether two edges are of one rope, and within its own thickness along it.
    #[inline]
    fn are_neighbours(&self, [a, b, c, d]: [usize; 4]) -> bool {
        let apart = a.abs_diff(c).min(a.abs_diff(d)).min(b.abs_diff(c)).min(b.abs_diff(d));
        apart <= self.at[a].1.min(self.at[c].1).unwrap_or(0)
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
    /// For each point: its start with its radius times the reach, and its move.
    rows: Vec<[[f32; 4]; 2]>,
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
        let Self { points, edges, faces, point_face, edge_edge, rows, contacts } = self;
        let row = |(&(start, offset), (surface, _)): (&(Vec3, Vec3), &(PointSurface, _))| {
            [start.extend(surface.radius * reach).to_array(), offset.extend(0.0).to_array()]
        };
        refill(rows, motion.iter().zip(&surfaces.at).map(row));
        let ball =
            |point: usize| SweptBox::ball(motion[point].0, rows[point][0][3], motion[point].1);
        let leaf = |corners: [usize; 3], bounds| Leaf {
            bounds,
            corners,
            is_marked: corners.iter().any(|&point| is_marked(point)),
        };
        let collide = |kind, trees, met: &mut Vec<Meeting>, found: &mut Vec<Contact>| {
            vectorised!(cpu, simd => keep_near(simd, kind, trees, rows, met));
            let all = met.iter().map(|&meeting| corners_of(kind, trees, meeting));
            let apart = all
                .filter(|&corners| kind != PairKind::EdgeEdge || !surfaces.are_neighbours(corners));
            found.extend(apart.filter_map(|corners| {
                let pair = Pair { kind, points: corners.map(|point| point as u32) };
                let starts = pair.map(|point| motion[point].0 - motion[corners[0]].0);
                narrow_phase(pair, starts, pair.map(|point| motion[point].1))
            }));
        };
        let mut build_faces = || {
            points.rebuild(surfaces.points.iter().map(|&point| leaf([point; 3], ball(point))));
            let face =
                |&[a, b, c]: &[usize; 3]| leaf([a, b, c], ball(a).union(ball(b)).union(ball(c)));
            faces.rebuild(surfaces.faces.iter().map(face));
        };
        let mut build_edges = || {
            edges.rebuild(
                surfaces.edges.iter().map(|&[a, b]| leaf([a, b, b], ball(a).union(ball(b)))),
            );
        };
        let builds: [&mut (dyn FnMut() + Send); 2] = [&mut build_faces, &mut build_edges];
        parallel_for_each(surfaces.edges.len() > 512, builds.into_iter(), |build| build());
        contacts.clear();
        for (search, kind, trees) in [
            (point_face, PairKind::PointFace, [&*points, faces]),
            (edge_edge, PairKind::EdgeEdge, [&*edges, edges]),
        ] {
            search.run(cpu, trees, |met, found| collide(kind, trees, met, found));
            search.append_to(contacts);
        }
    }
}

#[inline(always)]
fn corners_of(kind: PairKind, trees: [&SweptTree; 2], [own, other]: Meeting) -> [usize; 4] {
    let ([a, b, _], [c, d, e]) = (trees[0].corners(own), trees[1].corners(other));
    if kind == PairKind::EdgeEdge { [a, b, c, d] } else { [a, c, d, e] }
}

/// Drops the pairs of leaves that a plane keeps apart.
#[inline(always)]
fn keep_near<S: Simd>(
    simd: S,
    kind: PairKind,
    trees: [&SweptTree; 2],
    rows: &[[[f32; 4]; 2]],
    met: &mut Vec<Meeting>,
) {
    let mut kept = 0;
    for at in (0..met.len()).step_by(LANES) {
        let mut corners = [[0; 4]; LANES];
        for (corners, &meeting) in corners.iter_mut().zip(&met[at..]) {
            *corners = corners_of(kind, trees, meeting);
        }
        let (mut parts, mut radii) =
            ([[Lanes3::zero(simd); 4]; 2], [[Lanes::splat(simd, 0.0); 4]; 2]);
        for corner in 0..4 {
            for part in 0..2 {
                let [x, y, z, w] = from_rows(
                    simd,
                    #[inline(always)]
                    |lane| rows[corners[lane][corner]][part],
                );
                (parts[part][corner], radii[part][corner]) = (Lanes3 { x, y, z }, w);
            }
        }
        let apart = stay_apart(kind, parts[0], parts[1], radii[0][0] + radii[0][3]);
        for lane in each_lane(!apart.to_bitmask() & first_lanes(met.len() - at)) {
            (met[kept], kept) = (met[at + lane], kept + 1);
        }
    }
    met.truncate(kept);
}
