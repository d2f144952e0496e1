//! Finds the patches in which two rigid shapes touch, piece by piece if either is concave.

use glam::{DAffine3, DVec3};
use smallvec::{SmallVec, smallvec};

use super::clipping::{
    Buffers, Margins, Patch, PatchPoint, RelativePose, convex_patch, widest_four,
};
use super::convex::Convex;
use super::rigid_shape::RigidShape;
use super::{Aabb, Shape, Side};

/// The most patches of one pair.
const MAX_PATCHES: usize = 8;
/// A moving mesh of more triangles than this meets all but balls as its convex pieces.
const MAX_TRIANGLES: usize = 2000;
/// Patches whose normals have this cosine or more are one.
const PARALLEL: f64 = 0.9999;

/// The buffers of a search, and what it found.
#[derive(Default)]
pub struct PatchSearch {
    pub patches: Vec<Patch>,
    buffers: Buffers,
}

impl PatchSearch {
    /// `side` is that of the second shape, on which the first belongs.
    pub fn run(
        &mut self,
        [a, b]: [&RigidShape; 2],
        side: Side,
        a_in_b: &RelativePose,
        margins: Margins,
    ) {
        self.patches.clear();
        let is_held = b.holds(side, a_in_b.point(a.bounds.centre()));
        if let Some((centre, radius)) = a.ball() {
            let centre = a_in_b.point(centre);
            for on in b.nearby(side, centre, radius, radius + margins.reach) {
                self.add_point(on.normal, (centre - on.normal * radius, on.distance - radius));
            }
        } else if let Some((centre, radius)) = b.ball().filter(|_| !is_held) {
            let local = a_in_b.pose.inverse_transform_point(centre);
            for on in a.nearby(Side::Outside, local, radius, radius + margins.reach) {
                let normal = a_in_b.pose.rotation * -on.normal;
                self.add_point(normal, (centre + normal * on.distance, on.distance - radius));
            }
        } else if is_held {
            self.inside([a, b], a_in_b, margins);
        } else if !self.by_hulls([a, b], a_in_b, margins) {
            self.by_pieces([a, b], a_in_b, margins, false);
        }
    }

    fn add_point(&mut self, normal: DVec3, point: PatchPoint) {
        self.patches.push(Patch { normal, points: smallvec![point], is_on_face: [false; 2] });
    }

    /// True if the convex hulls give the whole answer: they are apart, or touch only where the
    /// shapes themselves are.
    fn by_hulls(
        &mut self,
        [a, b]: [&RigidShape; 2],
        a_in_b: &RelativePose,
        margins: Margins,
    ) -> bool {
        let (Some(own), Some(other)) = (&a.hull, &b.hull) else { return false };
        if b.mesh().is_some() && !b.is_convex {
            return false;
        }
        let Some(patch) = convex_patch(own, other, a_in_b, margins, &mut self.buffers) else {
            return true;
        };
        let is_on = |shape: &RigidShape, point: DVec3| {
            shape.is_convex || shape.closest(point).distance.abs() < margins.slop
        };
        let is_real = |&(point, separation): &PatchPoint| {
            separation > -a.half_thickness.max(b.half_thickness)
                && is_on(a, a_in_b.pose.inverse_transform_point(point))
                && is_on(b, point - patch.normal * separation)
        };
        let is_whole =
            a.is_convex && b.is_convex || b.bounds.is_empty() || patch.points.iter().all(is_real);
        self.patches.extend(is_whole.then_some(patch));
        is_whole
    }

    fn inside(&mut self, [a, b]: [&RigidShape; 2], a_in_b: &RelativePose, margins: Margins) {
        let walls: SmallVec<[_; 6]> = match b.shape {
            Shape::Plane { point, normal } => {
                smallvec![Convex::HalfSpace { point, normal: -normal }]
            }
            Shape::Box { centre, half } => {
                let normals = DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
                normals
                    .map(|normal| Convex::HalfSpace { point: centre - normal * half, normal })
                    .collect()
            }
            _ => return self.by_pieces([a, b], a_in_b, margins, true),
        };
        let patch = |wall| convex_patch(a.hull.as_ref()?, wall, a_in_b, margins, &mut self.buffers);
        self.patches.extend(walls.iter().filter_map(patch));
    }

    fn by_pieces(
        &mut self,
        [a, b]: [&RigidShape; 2],
        a_in_b: &RelativePose,
        margins: Margins,
        is_held: bool,
    ) {
        let b_from_a =
            DAffine3::from_rotation_translation(a_in_b.pose.rotation, a_in_b.pose.translation);
        let (is_sheet, Self { patches, buffers }) =
            (is_held || b.mesh().is_some() && !b.is_convex, &mut *self);
        // A triangle has no inside to be pushed out of, so it never meets another.
        let own_triangles = a
            .mesh()
            .filter(|mesh| !is_sheet && !a.is_convex && mesh.triangles.len() <= MAX_TRIANGLES);
        let near_b = b.bounds.transformed(&b_from_a.inverse()).grown(margins.reach);
        each_piece(a, own_triangles.map(|mesh| &**mesh), &near_b, |own| {
            let bounds = own.bounds().transformed(&b_from_a);
            if b.is_convex
                && !is_held
                && b.closest(bounds.centre()).distance
                    > bounds.size().length() / 2.0 + margins.reach
            {
                return;
            }
            each_piece(b, is_sheet.then(|| b.lining()), &bounds.grown(margins.reach), |other| {
                patches.extend(convex_patch(own, other, a_in_b, margins, buffers));
            });
        });
        self.merge([!a.is_convex, is_sheet || !b.is_convex], margins.slop);
    }

    /// Makes one patch of those that face one way, and drops any at a seam between two pieces: a
    /// body that slides over that would trip on it.
    fn merge(&mut self, has_seams: [bool; 2], slop: f64) {
        let patches = &mut self.patches;
        let depth = |patch: &Patch| patch.points[0].1;
        patches.sort_unstable_by(|a, b| depth(a).total_cmp(&depth(b)));
        for index in (0..patches.len()).rev() {
            let own = &patches[index];
            let covers = |face: &Patch, side: usize| {
                let on_side =
                    |patch: &Patch| patch.points[0].0 - patch.normal * (depth(patch) * side as f64);
                let slop = slop + (-depth(face)).max(0.0);
                has_seams[side]
                    && face.is_on_face[side]
                    && !own.is_on_face[side]
                    && (-0.1..PARALLEL).contains(&face.normal.dot(own.normal))
                    && (on_side(own) - on_side(face)).dot(face.normal).abs() < slop
            };
            if patches.iter().take(8 * MAX_PATCHES).any(|face| covers(face, 0) || covers(face, 1)) {
                patches.remove(index);
            }
        }
        let mut kept = 0;
        for index in 0..patches.len() {
            let own = std::mem::take(&mut patches[index]);
            if let Some(same) =
                patches[..kept].iter_mut().find(|other| other.normal.dot(own.normal) >= PARALLEL)
            {
                let both: SmallVec<[_; 8]> =
                    same.points.iter().chain(&own.points).copied().collect();
                same.points = widest_four(&both, same.normal, slop);
            } else if kept < MAX_PATCHES {
                (patches[kept], kept) = (own, kept + 1);
            }
        }
        patches.truncate(kept);
    }
}

/// Calls `visit` with each piece of a shape that may reach into `bounds`, or with those of these
/// triangles.
fn each_piece(
    shape: &RigidShape,
    triangles: Option<&super::Mesh>,
    bounds: &Aabb,
    mut visit: impl FnMut(&Convex),
) {
    if let Some(mesh) = triangles {
        mesh.bvh().overlapping(bounds, |index| visit(&Convex::Triangle(mesh.triangle(index))));
    } else if let Some(hull) = shape.hull.as_ref().filter(|_| shape.is_convex) {
        visit(hull);
    } else if let Some(pieces) = shape.pieces() {
        pieces.tree.overlapping(bounds, |index| visit(&pieces.all[index]));
    }
}
