//! The convex pieces that rigid bodies collide as. Each is a core, grown by a rounding.

use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use glam::{DVec2, DVec3, Vec3Swizzles};
use parry3d_f64::shape::SupportMap;

use super::polytope::{MAX_FACE_CORNERS, Polytope, furthest};
use super::profile::Cell;
use super::{Aabb, Bvh};

/// A hollow solid of revolution is cut into this many sectors. Their outsides are exact.
const SECTORS: u32 = 32;
/// A piece of a mesh may bridge a hollow that is as deep as this fraction of the mesh's size, and
/// is cut in half at most this many times to get there.
const CONCAVITY: f64 = 0.01;
const MAX_CUTS: u32 = 7;

#[derive(Clone, Debug)]
pub enum Convex {
    Box { centre: DVec3, half: DVec3 },
    Polytope(Arc<Polytope>),
    Triangle([DVec3; 3]),
    Sector(Box<Sector>),
    HalfSpace { point: DVec3, normal: DVec3 },
}

/// The convex hull of a cell that is turned about Y through part of a circle, or through all of it.
#[derive(Clone, Debug)]
pub struct Sector {
    centre: DVec3,
    cell: Cell,
    /// The direction of its middle in X and Z, and the cosine and the sine of half its angle.
    middle: DVec2,
    half: DVec2,
}

/// The corners of a flat face in order, or the ends of an edge, or one point.
pub type Polygon = Vec<DVec3>;

impl Convex {
    pub fn revolved(centre: DVec3, cell: Cell) -> Self {
        Self::Sector(Sector { centre, cell, middle: DVec2::X, half: DVec2::NEG_X }.into())
    }

    pub fn rounding(&self) -> f64 {
        if let Self::Sector(sector) = self { sector.cell.rounding } else { 0.0 }
    }

    /// The core's furthest point along a direction. A half-space gives a point of its plane.
    #[inline]
    pub fn support(&self, way: DVec3) -> DVec3 {
        match self {
            Self::Box { centre, half } => centre + half.copysign(way),
            Self::Polytope(polytope) => polytope.support(way),
            Self::Triangle(corners) => furthest(corners, way),
            Self::Sector(sector) => {
                let (out, _) = sector.azimuth(way);
                sector.place(out, sector.cell.support(DVec2::new(out.dot(way.xz()), way.y)))
            }
            Self::HalfSpace { point, .. } => *point,
        }
    }

    /// Fills `corners` with the core's face or edge that best faces this way, and returns a face's
    /// normal. A half-space has a normal and no corners.
    #[inline]
    pub fn face(&self, way: DVec3, corners: &mut Polygon) -> Option<DVec3> {
        corners.clear();
        match *self {
            Self::Box { centre, half } => {
                let axis = way.abs().max_position();
                let normal = DVec3::AXES[axis] * way[axis].signum();
                let (middle, u, v) = (
                    centre + normal * half,
                    DVec3::AXES[(axis + 1) % 3] * half,
                    DVec3::AXES[(axis + 2) % 3] * half,
                );
                corners.extend([middle - u - v, middle + u - v, middle + u + v, middle - u + v]);
                Some(normal)
            }
            Self::Polytope(ref polytope) => {
                let face = polytope.face(way);
                corners.extend(&face.corners);
                Some(face.normal)
            }
            Self::Triangle([a, b, c]) => {
                corners.extend([a, b, c]);
                (b - a).cross(c - a).try_normalize().map(|normal| normal * normal.dot(way).signum())
            }
            Self::Sector(ref sector) => sector.face(way, corners),
            Self::HalfSpace { normal, .. } => Some(normal),
        }
    }

    pub fn bounds(&self) -> Aabb {
        Aabb::of(DVec3::AXES.into_iter().flat_map(|axis| [self.support(axis), self.support(-axis)]))
            .grown(self.rounding())
    }
}

impl SupportMap for Convex {
    fn local_support_point(&self, way: DVec3) -> DVec3 {
        self.support(way)
    }
}

impl Sector {
    /// The direction about the axis that is nearest to `way` within the sector, and whether that is
    /// at one of its ends.
    fn azimuth(&self, way: DVec3) -> (DVec2, bool) {
        let out = way.xz().normalize_or(self.middle);
        if self.is_whole() || out.dot(self.middle) >= self.half.x {
            return (out, false);
        }
        (self.ends()[usize::from(self.middle.perp_dot(out) > 0.0)], true)
    }

    fn is_whole(&self) -> bool {
        self.half.x == -1.0
    }

    fn ends(&self) -> [DVec2; 2] {
        [self.half.with_y(-self.half.y), self.half].map(|half| self.middle.rotate(half))
    }

    fn place(&self, out: DVec2, point: DVec2) -> DVec3 {
        self.centre + DVec3::new(out.x * point.x, point.y, out.y * point.x)
    }

    fn face(&self, way: DVec3, corners: &mut Polygon) -> Option<DVec3> {
        let (out, is_at_end) = self.azimuth(way);
        let flat = DVec2::new(out.dot(way.xz()), way.y);
        let (corner, up) = (self.cell.support(flat), DVec3::Y * way.y.signum());
        let facing = |[a, b]: &[DVec2; 2]| -(b - a).perp().normalize_or_zero().dot(flat);
        let side = self.cell.sides().max_by(|a, b| facing(a).total_cmp(&facing(b)));
        let is_cap = corner.x > 0.0
            && corner.y == self.cell.support(up.xy()).y
            && way.y.abs() + 1e-9 >= side.filter(|[a, b]| a.y != b.y).as_ref().map_or(0.7, facing);
        let ([first, last], [a, b]) = (self.ends(), side.unwrap_or([corner; 2]));
        if is_cap && self.is_whole() {
            let turned =
                |k| out.rotate(DVec2::from_angle(TAU * k as f64 / MAX_FACE_CORNERS as f64));
            corners.extend((0..MAX_FACE_CORNERS).map(|k| self.place(turned(k), corner)));
            return Some(up);
        } else if self.is_whole() || !is_at_end && !is_cap {
            corners.extend([self.place(out, a), self.place(out, b)]);
        } else if a == b {
            corners.extend([self.place(first, a), self.place(last, a)]);
        } else {
            let [p, q, r, s] =
                [(first, a), (last, a), (last, b), (first, b)].map(|(end, at)| self.place(end, at));
            corners.extend([p, q, r, s]);
            return (r - p)
                .cross(s - q)
                .try_normalize()
                .map(|normal| normal * normal.dot(way).signum());
        }
        None
    }
}

/// Convex pieces that together stand for a concave shape.
#[derive(Debug, Default)]
pub struct Pieces {
    pub all: Vec<Convex>,
    pub tree: Bvh,
}

impl Pieces {
    fn new(all: Vec<Convex>) -> Self {
        Self { tree: Bvh::new(all.iter().map(Convex::bounds).enumerate()), all }
    }

    pub fn of_cells(centre: DVec3, cells: &[Cell]) -> Self {
        let mut all = Vec::new();
        for cell in cells.iter().flat_map(Cell::convex_parts) {
            if cell.touches_axis() && cell.corners.len() > 2 {
                all.push(Convex::revolved(centre, cell));
                continue;
            }
            let angle = |half_turns: u32| {
                DVec2::from_angle(PI * f64::from(half_turns) / f64::from(SECTORS))
            };
            let sector =
                |k| Sector { centre, cell: cell.clone(), middle: angle(2 * k), half: angle(1) };
            all.extend((0..SECTORS).map(|k| Convex::Sector(sector(k).into())));
        }
        Self::new(all)
    }

    /// Cuts a surface in halves until each is near its own hull.
    pub fn of_triangles(mut triangles: Vec<[DVec3; 3]>) -> Self {
        fn cut(triangles: &mut [[DVec3; 3]], deepest: f64, cuts: u32, all: &mut Vec<Convex>) {
            if let [only] = *triangles {
                return all.push(Convex::Triangle(only));
            }
            let middle = |[a, b, c]: &[DVec3; 3]| (a + b + c) / 3.0;
            let is_near = |hull: &Polytope| {
                let mut samples = triangles.iter().step_by(triangles.len().div_ceil(256));
                samples.all(|triangle| hull.height(middle(triangle)).0 > -deepest)
            };
            if let Some(hull) = Polytope::around(triangles.as_flattened())
                .filter(|hull| cuts >= MAX_CUTS || hull.volume > 0.0 && is_near(hull))
            {
                return all.push(Convex::Polytope(hull.into()));
            }
            let axis = Aabb::of(triangles.iter().map(middle)).size().max_position();
            triangles.sort_by(|a, b| middle(a)[axis].total_cmp(&middle(b)[axis]));
            let (first, second) = triangles.split_at_mut(triangles.len() / 2);
            cut(first, deepest, cuts + 1, all);
            cut(second, deepest, cuts + 1, all);
        }
        let (size, mut all) =
            (Aabb::of(triangles.as_flattened().iter().copied()).size(), Vec::new());
        cut(&mut triangles, CONCAVITY * size.max_element(), 0, &mut all);
        Self::new(all)
    }
}
