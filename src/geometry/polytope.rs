//! The convex hull of some points, as its corners and its flat faces.

use std::f64::consts::PI;

use glam::DVec3;

use super::Aabb;

/// A hull with more corners keeps those that are furthest along this many evenly spread directions.
/// That leaves it less than 1% of its radius short.
const MAX_CORNERS: usize = 256;
/// A face with more corners keeps this many, spread round it.
pub const MAX_FACE_CORNERS: usize = 8;

#[derive(Debug)]
pub struct Polytope {
    corners: Vec<DVec3>,
    faces: Vec<Face>,
    /// That of the whole hull, before any corner was dropped.
    pub volume: f64,
}

#[derive(Debug)]
pub struct Face {
    pub normal: DVec3,
    /// In order round it.
    pub corners: Vec<DVec3>,
}

impl Polytope {
    /// `None` if the points lie on a line.
    pub fn around(points: &[DVec3]) -> Option<Self> {
        let (mut corners, triangles) = parry3d_f64::transformation::try_convex_hull(points).ok()?;
        let middle = Aabb::of(corners.iter().copied()).centre();
        let triangles: Vec<_> = triangles
            .iter()
            .map(|triangle| triangle.map(|corner| corners[corner as usize]))
            .collect();
        let cone = |[a, b, c]: &[DVec3; 3]| (a - middle).dot((b - middle).cross(c - middle)) / 6.0;
        let volume = triangles.iter().map(cone).sum::<f64>().abs();
        // The library's order can differ between systems.
        let in_order = |a: &DVec3, b: &DVec3| {
            a.to_array().map(f64::to_bits).cmp(&b.to_array().map(f64::to_bits))
        };
        corners.sort_by(in_order);
        corners.dedup();
        if corners.len() > MAX_CORNERS {
            let kept: Vec<_> = (0..MAX_CORNERS).map(|k| furthest(&corners, on_spiral(k))).collect();
            return Some(Self { volume, ..Self::around(&kept)? });
        }
        let slop = 1e-5 * Aabb::of(corners.iter().copied()).size().length();
        let on_plane = |&[a, b, c]: &[DVec3; 3]| {
            let normal = (b - a).cross(c - a).try_normalize()?;
            let on = (0..corners.len()).filter(|&k| (corners[k] - a).dot(normal).abs() <= slop);
            Some((on.collect::<Vec<_>>(), normal.cmpgt(DVec3::splat(-0.1)).bitmask(), normal))
        };
        let mut planes: Vec<_> = triangles.iter().filter_map(on_plane).collect();
        planes.sort_by(|a, b| (&a.0, a.1).cmp(&(&b.0, b.1)));
        planes.dedup_by(|a, b| a.0 == b.0 && a.2.dot(b.2) > 0.0);
        let face = |(on, _, rough): &(Vec<usize>, u32, DVec3)| {
            Face::through(on.iter().map(|&k| corners[k]).collect(), *rough)
        };
        let faces: Vec<_> = planes.iter().filter_map(face).collect();
        (!faces.is_empty()).then_some(Self { corners, faces, volume })
    }

    pub fn support(&self, way: DVec3) -> DVec3 {
        furthest(&self.corners, way)
    }

    /// The face that best faces this way.
    pub fn face(&self, way: DVec3) -> &Face {
        self.best_face(|face| face.normal.dot(way))
    }

    /// How far a point is outside the plane that it is furthest outside, and that plane's normal.
    pub fn height(&self, point: DVec3) -> (f64, DVec3) {
        let height = |face: &Face| (point - face.corners[0]).dot(face.normal);
        let face = self.best_face(height);
        (height(face), face.normal)
    }

    fn best_face(&self, score: impl Fn(&Face) -> f64) -> &Face {
        let scored = self.faces.iter().map(|face| (score(face), face));
        scored.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(&self.faces[0], |best| best.1)
    }
}

impl Face {
    /// `rough` is near enough to its normal to say which way round it is.
    fn through(mut corners: Vec<DVec3>, rough: DVec3) -> Option<Self> {
        let (middle, axis) = (
            corners.iter().sum::<DVec3>() / corners.len() as f64,
            rough.abs().map(|x| (x * 64.0).round()).max_position(),
        );
        let angle = |corner: &DVec3| {
            libm::atan2((corner - middle)[(axis + 2) % 3], (corner - middle)[(axis + 1) % 3])
        };
        corners.sort_by(|a, b| angle(a).total_cmp(&angle(b)));
        let count = corners.len();
        let area: DVec3 = (0..count)
            .map(|k| (corners[k] - middle).cross(corners[(k + 1) % count] - middle))
            .sum();
        let kept = count.min(MAX_FACE_CORNERS);
        Some(Self {
            normal: area.try_normalize()? * area.dot(rough).signum(),
            corners: (0..kept).map(|k| corners[k * count / kept]).collect(),
        })
    }
}

pub(super) fn furthest(points: &[DVec3], way: DVec3) -> DVec3 {
    let further = |best: (f64, DVec3), &point: &DVec3| {
        if point.dot(way) > best.0 { (point.dot(way), point) } else { best }
    };
    points.iter().fold((f64::NEG_INFINITY, points[0]), further).1
}

/// A direction on Fibonacci's spiral, which covers a sphere evenly.
fn on_spiral(k: usize) -> DVec3 {
    let y = 1.0 - (2 * k + 1) as f64 / MAX_CORNERS as f64;
    let (sin, cos) = libm::sincos(k as f64 * PI * (3.0 - 5.0_f64.sqrt()));
    (DVec3::new(cos, 0.0, sin) * (1.0 - y * y).sqrt()).with_y(y)
}
