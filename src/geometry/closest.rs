//! The closest point on the surface of each shape.

use glam::{DVec2, DVec3};

use super::{Mesh, Shape};

/// The surface as seen from a point `p`. It is closest at `p - distance * normal`.
#[derive(Clone, Copy, Debug)]
pub struct Closest {
    /// Negative inside a solid.
    pub distance: f64,
    /// Out of a solid, and towards `p` from any other shape.
    pub normal: DVec3,
}

impl Closest {
    /// From the vector between the surface and the point, and the normal to use if that is zero.
    #[inline]
    fn along(offset: DVec3, otherwise: impl FnOnce() -> DVec3) -> Self {
        let distance = offset.length();
        Self { distance, normal: if distance > 0.0 { offset / distance } else { otherwise() } }
    }
}

impl Shape {
    #[inline]
    pub fn closest(&self, p: DVec3) -> Closest {
        match *self {
            Self::Point(point) => Closest::along(p - point, || DVec3::Y),
            Self::Line([a, b]) => Closest::along(from_segment(p, a, b), || DVec3::Y),
            Self::Circle { centre, normal, radius } => {
                let above = normal * (p - centre).dot(normal);
                let across = p - centre - above;
                Closest::along(above + (across - across.clamp_length_max(radius)), || normal)
            }
            Self::Triangle(corners) => on_triangle(p, &corners),
            Self::Plane { point, normal } => Closest { distance: (p - point).dot(normal), normal },
            Self::Box { centre, half } => on_box(p - centre, half),
            Self::Sphere { centre, radius } => {
                let radial = Closest::along(p - centre, || DVec3::Y);
                Closest { distance: radial.distance - radius, ..radial }
            }
            Self::Round { centre, bottom, top, height } => {
                on_round(p - centre, bottom, top, height)
            }
            Self::Mesh(ref mesh) => mesh.closest(p).0,
        }
    }
}

impl Mesh {
    /// With the corners of the triangle that it is on.
    pub fn closest(&self, p: DVec3) -> (Closest, [DVec3; 3]) {
        let on = |index| on_triangle(p, &self.triangle(index));
        let squared = |index| on(index).distance * on(index).distance;
        let index = self.bvh().nearest(p, squared).unwrap_or(0);
        (on(index), self.triangle(index))
    }
}

fn from_segment(p: DVec3, a: DVec3, b: DVec3) -> DVec3 {
    let along = (p - a).dot(b - a) / (b - a).length_squared().max(f64::MIN_POSITIVE);
    p - a - (b - a) * along.clamp(0.0, 1.0)
}

#[inline]
pub(super) fn on_triangle(p: DVec3, &[a, b, c]: &[DVec3; 3]) -> Closest {
    let face = (b - a).cross(c - a);
    let edges = [(a, b), (b, c), (c, a)];
    if edges.iter().all(|&(from, to)| (to - from).cross(p - from).dot(face) > 0.0) {
        let normal = face.normalize_or(DVec3::Y);
        let height = (p - a).dot(normal);
        return Closest { distance: height.abs(), normal: normal * height.signum() };
    }
    let (x, y, z) = (from_segment(p, a, b), from_segment(p, b, c), from_segment(p, c, a));
    let shorter = |u: DVec3, v: DVec3| if u.length_squared() <= v.length_squared() { u } else { v };
    Closest::along(shorter(shorter(x, y), z), || face.normalize_or(DVec3::Y))
}

fn on_box(p: DVec3, half: DVec3) -> Closest {
    let beyond = p.abs() - half;
    let axis = beyond.max_position();
    if beyond[axis] > 0.0 {
        Closest::along(beyond.max(DVec3::ZERO) * p.signum(), || DVec3::Y)
    } else {
        Closest { distance: beyond[axis], normal: DVec3::AXES[axis] * p[axis].signum() }
    }
}

/// Works in the half-plane through the axis, where the outline is three segments.
fn on_round(p: DVec3, bottom: f64, top: f64, height: f64) -> Closest {
    let radial = Closest::along(p.with_y(0.0), || DVec3::X);
    let q = DVec2::new(radial.distance, p.y);
    let (low, high) = (DVec2::new(bottom, -height / 2.0), DVec2::new(top, height / 2.0));
    let side = -(high - low).perp().normalize_or(DVec2::NEG_X);
    let deepest = [(low, DVec2::NEG_Y), (high, DVec2::Y), (low, side)]
        .map(|(on, normal)| ((q - on).dot(normal), normal))
        .into_iter()
        .fold((f64::NEG_INFINITY, DVec2::Y), |a, b| if b.0 > a.0 { b } else { a });
    let (mut distance, mut normal) = deepest;
    if distance > 0.0 {
        // Beyond a rim or the tip, that corner is the closest point.
        let along = (q - low).dot(high - low);
        let corner = if along < 0.0 && q.x > bottom {
            Some(low)
        } else {
            (along > (high - low).length_squared() && q.x >= top).then_some(high)
        };
        if let Some(corner) = corner {
            distance = q.distance(corner);
            normal = (q - corner) / distance;
        }
    }
    Closest { distance, normal: radial.normal * normal.x + DVec3::Y * normal.y }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn each_shape_is_as_far_away_as_its_fine_mesh(p in prop::array::uniform3(-2.0..2.0f64)) {
            let (p, centre) = (DVec3::from(p), DVec3::new(0.1, -0.2, 0.3));
            for shape in [
                Shape::Circle { centre, normal: DVec3::new(0.6, 0.8, 0.0), radius: 1.0 },
                Shape::Box { centre, half: DVec3::new(1.0, 0.5, 1.5) },
                Shape::Sphere { centre, radius: 1.2 },
                Shape::Round { centre, bottom: 1.0, top: 1.0, height: 2.0 },
                Shape::Round { centre, bottom: 1.5, top: 0.0, height: 2.0 },
            ] {
                let mesh = Shape::Mesh(Arc::new(shape.tessellate(0.0)));
                let exact = shape.closest(p).distance;
                prop_assert!((exact.abs() - mesh.closest(p).distance).abs() < 0.01, "{shape:?}");
                if shape.is_solid() && exact.abs() > 0.01 {
                    prop_assert_eq!(mesh.contains(p), exact < 0.0);
                }
            }
        }
    }
}
