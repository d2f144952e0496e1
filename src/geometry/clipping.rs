//! The patch in which two convex pieces touch: a normal from the separating axis test or from GJK,
//! and up to four points from clipping one's face against the other's.

use glam::{DMat3, DVec3};
use parry3d_f64::math::Pose;
use parry3d_f64::query::epa::EPA;
use parry3d_f64::query::gjk::{self, CsoPoint, GJKResult, VoronoiSimplex};
use smallvec::SmallVec;

use super::convex::{Convex, Polygon};

/// Where the first of two shapes is, in the frame of the second.
#[derive(Clone, Copy)]
pub struct RelativePose {
    pub pose: Pose,
    matrix: DMat3,
}

impl RelativePose {
    #[inline]
    pub fn new(pose: Pose) -> Self {
        Self { pose, matrix: DMat3::from_quat(pose.rotation) }
    }

    #[inline]
    pub fn point(&self, local: DVec3) -> DVec3 {
        self.matrix * local + self.pose.translation
    }

    #[inline]
    fn local_way(&self, way: DVec3) -> DVec3 {
        self.matrix.mul_transpose_vec3(way)
    }
}

/// A point on the first shape, and its separation from the second along the normal.
pub type PatchPoint = (DVec3, f64);

/// In the frame of the second shape.
#[derive(Clone, Default)]
pub struct Patch {
    /// From the second shape to the first.
    pub normal: DVec3,
    /// The first is the deepest, or as good as.
    pub points: SmallVec<[PatchPoint; 4]>,
    /// For each shape: whether the normal is that of one of its faces.
    pub(super) is_on_face: [bool; 2],
}

/// How far out contacts are wanted, and a length that is too small to matter. In metres.
#[derive(Clone, Copy)]
pub struct Margins {
    pub reach: f64,
    pub slop: f64,
}

/// The memory that finding a patch takes.
#[derive(Default)]
pub struct Buffers {
    epa: EPA,
    /// A face of each shape, and what a side of one leaves of the other.
    faces: [Polygon; 3],
    points: Vec<PatchPoint>,
}

/// `None` if they are out of reach.
pub fn convex_patch(
    a: &Convex,
    b: &Convex,
    a_in_b: &RelativePose,
    margins: Margins,
    Buffers { epa, faces: polygons, points }: &mut Buffers,
) -> Option<Patch> {
    let (rounding, Margins { reach, slop }) = (a.rounding() + b.rounding(), margins);
    let lowest = |normal: DVec3| a_in_b.point(a.support(a_in_b.local_way(-normal)));
    let separation = |normal: DVec3| (lowest(normal) - b.support(normal)).dot(normal);
    let mut faces = |normal: DVec3| {
        let [own, other, _] = &mut *polygons;
        let facing = a.face(a_in_b.local_way(-normal), own);
        own.iter_mut().for_each(|corner| *corner = a_in_b.point(*corner));
        [facing.map(|facing| a_in_b.matrix * -facing), b.face(normal, other)]
    };
    let (mut normal, mut witness) = match (a, b) {
        (_, &Convex::HalfSpace { normal, .. }) => (normal, Some(lowest(normal))),
        (&Convex::Box { centre, half }, &Convex::Box { centre: other, half: other_half }) => (
            separating_axis(
                [half, other_half],
                a_in_b.matrix,
                a_in_b.point(centre) - other,
                margins,
            )?,
            None,
        ),
        _ => closest_points(a, b, a_in_b, reach + rounding, epa)?,
    };
    let mut sides = faces(normal);
    if witness.is_some() {
        // Where two things just touch, GJK's normal is noisy. That of a face is not.
        let least = separation(normal) - slop / 10.0;
        let flat =
            [sides[1], sides[0]].into_iter().flatten().find(|&face| separation(face) >= least);
        if let Some(flat) = flat.filter(|&flat| flat != normal) {
            (normal, sides) = (flat, faces(flat));
        }
    }
    let deepest = separation(normal);
    if deepest > reach + rounding {
        return None;
    }
    points.clear();
    clip(polygons, sides, [b.support(normal), normal], slop / 10.0, points);
    if points.iter().all(|point| point.1 > deepest + slop) {
        witness = witness.or_else(|| closest_points(a, b, a_in_b, reach, epa)?.1);
        points.extend(witness.map(|witness| (witness, deepest)));
    }
    points.retain(|point| point.1 <= reach + rounding);
    points
        .iter_mut()
        .for_each(|point| *point = (point.0 - normal * a.rounding(), point.1 - rounding));
    let is_on_face = sides.map(|side| side.is_some_and(|face| face.dot(normal) > 0.999_999));
    (!points.is_empty()).then(|| Patch {
        normal,
        points: widest_four(points, normal, slop),
        is_on_face,
    })
}

/// The normal, and the first one's point, where two cores are nearest or deepest.
fn closest_points(
    a: &Convex,
    b: &Convex,
    a_in_b: &RelativePose,
    reach: f64,
    epa: &mut EPA,
) -> Option<(DVec3, Option<DVec3>)> {
    let (pose, mut simplex) = (&a_in_b.pose, VoronoiSimplex::new());
    let middle = |piece: &Convex| piece.support(DVec3::ONE).midpoint(piece.support(DVec3::NEG_ONE));
    let guess = (a_in_b.point(middle(a)) - middle(b)).normalize_or(DVec3::Y);
    simplex.reset(CsoPoint::from_shapes(pose, b, a, guess));
    let found = match gjk::closest_points(pose, b, a, reach, true, &mut simplex) {
        GJKResult::ClosestPoints(_, point, normal) => Some((point, normal)),
        GJKResult::Intersection => {
            epa.closest_points(pose, b, a, &simplex).map(|(_, point, normal)| (point, normal))
        }
        _ => return None,
    };
    let fallback = || (a_in_b.point(a.support(a_in_b.local_way(-guess))), guess);
    let (point, normal) = found
        .filter(|found| found.0.is_finite() && found.1.is_normalized())
        .unwrap_or_else(fallback);
    Some((normal, Some(point)))
}

/// Of the 15 axes that can part two boxes, the one that parts them most (Gottschalk et al., 1996).
/// A face wins a near tie.
#[inline]
fn separating_axis(
    [a, b]: [DVec3; 2],
    axes: DMat3,
    offset: DVec3,
    Margins { reach, slop }: Margins,
) -> Option<DVec3> {
    let spans = axes.abs();
    let (on_b, on_a) = (
        offset.abs() - b - spans * a,
        axes.mul_transpose_vec3(offset).abs() - a - spans.mul_transpose_vec3(b),
    );
    let mut best = (on_b.max_element(), DVec3::AXES[on_b.max_position()]);
    if on_a.max_element() > best.0 + slop / 10.0 {
        best = (on_a.max_element(), axes.col(on_a.max_position()));
    }
    best.0 += slop;
    for (own, other) in (0..9).map(|k| (k / 3, k % 3)) {
        if best.0 > reach + slop {
            return None;
        }
        let across = axes.col(own).cross(DVec3::AXES[other]);
        let apart = offset.dot(across).abs()
            - across.abs().dot(b)
            - axes.mul_transpose_vec3(across).abs().dot(a);
        let squared = across.length_squared();
        if squared > 1e-6 && apart * apart.abs() > best.0 * best.0.abs() * squared {
            best = (apart / squared.sqrt(), across / squared.sqrt());
        }
    }
    Some(best.1 * best.1.dot(offset).signum())
}

/// Clips the less well aligned of two faces to the sides of the other (Sutherland and Hodgman,
/// 1974). `on_b` is a point of the second shape's surface.
fn clip(
    [own, other, kept]: &mut [Polygon; 3],
    normals: [Option<DVec3>; 2],
    [on_b, normal]: [DVec3; 2],
    slop: f64,
    found: &mut Vec<PatchPoint>,
) {
    let aligned = normals.map(|face| face.map_or(0.0, |face| face.dot(normal)));
    let second = aligned[1] + 1e-6 >= aligned[0];
    let ((reference, points), face) =
        (if second { (other, own) } else { (own, other) }, normals[usize::from(second)]);
    let (origin, edge) =
        (reference.first().copied().unwrap_or(on_b), <[DVec3; 2]>::try_from(&points[..]).ok());
    let mut keep_behind = |corner: DVec3, outward: DVec3| {
        let limit = corner.dot(outward) + slop * outward.abs().max_element();
        if points.iter().all(|point| point.dot(outward) <= limit) {
            return;
        }
        let mut last = points[points.len() - 1];
        kept.clear();
        for &point in &*points {
            let (from, to) = (last.dot(outward) - limit, point.dot(outward) - limit);
            if (from > 0.0) != (to > 0.0) {
                kept.push(last.lerp(point, from / (from - to)));
            }
            if to <= 0.0 {
                kept.push(point);
            }
            last = point;
        }
        std::mem::swap(points, kept);
    };
    let plane = match (face, &reference[..], edge) {
        (Some(face), ..) if face.dot(normal) > 0.1 => {
            let count = reference.len();
            let middle = reference.iter().sum::<DVec3>() / count as f64;
            for (k, &corner) in reference.iter().enumerate() {
                let across =
                    (reference[if k + 1 == count { 0 } else { k + 1 }] - corner).cross(normal);
                keep_behind(corner, across * across.dot(corner - middle).signum());
            }
            face
        }
        (_, &[p, q], Some([r, s]))
            if (q - p).normalize_or_zero().dot((s - r).normalize_or_zero()).abs() > 0.9998 =>
        {
            keep_behind(p, p - q);
            keep_behind(q, q - p);
            normal.reject_from(q - p)
        }
        _ => return,
    };
    let slope = plane / plane.dot(normal);
    let measured = |&point: &DVec3| match (point - origin).dot(slope) {
        height if second => (point, height),
        height => (point - normal * height, -height),
    };
    found.extend(points.iter().map(measured).filter(|point| point.1.is_finite()));
}

/// The deepest point, and up to three more that span a large area and are nearly as deep.
pub(super) fn widest_four(
    points: &[PatchPoint],
    normal: DVec3,
    slop: f64,
) -> SmallVec<[PatchPoint; 4]> {
    let least = points.iter().map(|point| point.1).fold(f64::INFINITY, f64::min);
    let first = *points.iter().find(|point| point.1 <= least + slop / 10.0).unwrap_or(&points[0]);
    let is_crowded = points.len() > 4;
    let best = |spread: &dyn Fn(DVec3) -> f64| {
        let scored = points
            .iter()
            .map(|point| (spread(point.0 - first.0), point))
            .filter(|own| own.0 > slop);
        let score = |(spread, point): &(f64, &PatchPoint)| {
            spread - if is_crowded { 20.0 * (point.1 - least) } else { 0.0 }
        };
        scored.max_by(|a, b| score(a).total_cmp(&score(b))).map(|best| *best.1)
    };
    let mut kept = SmallVec::from_elem(first, 1);
    if !is_crowded {
        for &point in points {
            let is_new = kept
                .iter()
                .all(|other: &PatchPoint| other.0.distance_squared(point.0) > slop * slop);
            kept.extend(is_new.then_some(point));
        }
    } else if let Some(second) = best(&|offset| offset.length()) {
        let across = (second.0 - first.0).cross(normal).normalize_or_zero();
        kept.push(second);
        kept.extend(
            [across, -across].into_iter().filter_map(|across| best(&|offset| offset.dot(across))),
        );
    }
    kept
}
