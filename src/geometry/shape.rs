//! The shapes that sources, sinks and obstacles share.

use std::sync::Arc;

use glam::{DAffine3, DVec3};

use super::profile::{Profile, Section};
use super::{Aabb, Mesh};

/// A shape in its own frame. Normals have unit length, and cylinders and cones stand along Y.
#[derive(Clone, Debug)]
pub enum Shape {
    Point(DVec3),
    Line([DVec3; 2]),
    /// A filled disc.
    Circle {
        centre: DVec3,
        normal: DVec3,
        radius: f64,
    },
    Triangle([DVec3; 3]),
    /// Endless. Its inside is all that lies behind the normal.
    Plane {
        point: DVec3,
        normal: DVec3,
    },
    Box {
        centre: DVec3,
        half: DVec3,
    },
    Sphere {
        centre: DVec3,
        radius: f64,
    },
    /// A cylinder if the radii are equal, and a cone if `top` is zero. Both have caps.
    Round {
        centre: DVec3,
        bottom: f64,
        top: f64,
        height: f64,
    },
    /// At least one triangle.
    Mesh(Arc<Mesh>),
}

impl Default for Shape {
    fn default() -> Self {
        Self::Point(DVec3::ZERO)
    }
}

impl Shape {
    /// `None` for a plane, which has no bounds.
    pub fn bounds(&self) -> Option<Aabb> {
        Some(match *self {
            Self::Point(point) => Aabb::of([point]),
            Self::Line(ends) => Aabb::of(ends),
            Self::Circle { centre, normal, radius } => {
                Aabb::around(centre, radius * (1.0 - normal * normal).map(|x| x.max(0.0).sqrt()))
            }
            Self::Triangle(corners) => Aabb::of(corners),
            Self::Plane { .. } => return None,
            Self::Box { centre, half } => Aabb::around(centre, half),
            Self::Sphere { centre, radius } => Aabb::around(centre, DVec3::splat(radius)),
            Self::Round { centre, bottom, height, .. } => {
                Aabb::around(centre, DVec3::new(bottom, height / 2.0, bottom))
            }
            Self::Mesh(ref mesh) => mesh.bvh().bounds(),
        })
    }

    /// The centre and the cross-section of a solid of revolution, other than a ball.
    pub fn profile(&self) -> Option<(DVec3, Profile)> {
        match *self {
            Self::Round { centre, bottom, top, height } => {
                let section = if top == bottom { Section::Cylinder } else { Section::Cone };
                Some((centre, Profile::new(section, bottom, height, 0.0)))
            }
            Self::Mesh(ref mesh) => mesh.profile,
            _ => None,
        }
    }

    /// That of its whole surface. `None` for a plane.
    pub fn area(&self) -> Option<f64> {
        use std::f64::consts::PI;
        Some(match *self {
            Self::Point(_) | Self::Line(_) => 0.0,
            Self::Circle { radius, .. } => PI * radius * radius,
            Self::Triangle([a, b, c]) => (b - a).cross(c - a).length() / 2.0,
            Self::Plane { .. } => return None,
            Self::Box { half, .. } => 8.0 * (half.x * half.y + half.y * half.z + half.z * half.x),
            Self::Sphere { radius, .. } => 4.0 * PI * radius * radius,
            Self::Round { bottom, top, height, .. } => {
                PI * (bottom * bottom
                    + top * top
                    + (bottom + top) * libm::hypot(bottom - top, height))
            }
            Self::Mesh(ref mesh) => mesh.area_and_volume().0,
        })
    }

    pub fn has_area(&self) -> bool {
        !matches!(self, Self::Point(_) | Self::Line(_))
    }

    /// Whether the shape is convex, and parts space into an inside and an outside.
    pub fn is_solid(&self) -> bool {
        matches!(
            self,
            Self::Plane { .. } | Self::Box { .. } | Self::Sphere { .. } | Self::Round { .. }
        )
    }

    /// Whether [`Self::contains`] can ever hold. A mesh is taken to be closed.
    pub fn has_volume(&self) -> bool {
        self.is_solid() || matches!(self, Self::Mesh(_))
    }

    /// As bounds, a plane keeps what is in front of it, and any other shape what is inside.
    pub fn encloses(&self, point: DVec3) -> bool {
        self.contains(point) != matches!(self, Self::Plane { .. })
    }

    pub fn contains(&self, point: DVec3) -> bool {
        match self {
            Self::Mesh(mesh) => mesh.contains(point),
            _ => self.is_solid() && self.closest(point).distance <= 0.0,
        }
    }

    /// Where a point that has left by one side comes in at the opposite one, as far in as it was
    /// out. A point inside stays. `None` for a shape that has no opposite sides.
    pub fn wrap(&self, point: DVec3) -> Option<DVec3> {
        let along = |x: f64, half: f64| {
            if x.abs() > half && half > 0.0 { (x + half).rem_euclid(2.0 * half) - half } else { x }
        };
        let through = |offset: DVec3, radius| {
            offset.normalize_or_zero() * (along(offset.length(), radius) - offset.length())
        };
        match *self {
            Self::Box { centre, half } => {
                let offset = point - centre;
                Some(point + (DVec3::from([0, 1, 2].map(|k| along(offset[k], half[k]))) - offset))
            }
            Self::Sphere { centre, radius } => Some(point + through(point - centre, radius)),
            Self::Round { centre, bottom, top, height } if bottom == top => {
                let offset = point - centre;
                Some(
                    point
                        + through(offset.with_y(0.0), top)
                            .with_y(along(offset.y, height / 2.0) - offset.y),
                )
            }
            _ => None,
        }
    }

    /// A box or a round shape of radius 1 at the origin, and the transform that makes this one of it. Any
    /// other shape is its own.
    pub fn unit(&self) -> (Self, DAffine3) {
        let placed =
            |centre, scale| DAffine3::from_translation(centre) * DAffine3::from_scale(scale);
        match *self {
            Self::Sphere { centre, radius } if radius > 0.0 => (
                Self::Sphere { centre: DVec3::ZERO, radius: 1.0 },
                placed(centre, DVec3::splat(radius)),
            ),
            Self::Round { centre, bottom, top, height }
                if bottom > 0.0 && height > 1e-6 * bottom =>
            {
                (
                    Self::Round {
                        centre: DVec3::ZERO,
                        bottom: 1.0,
                        top: top / bottom,
                        height: 1.0,
                    },
                    placed(centre, DVec3::new(bottom, height, bottom)),
                )
            }
            Self::Box { centre, half } if half.min_element() > 1e-6 * half.max_element() => {
                (Self::Box { centre: DVec3::ZERO, half: DVec3::ONE }, placed(centre, half))
            }
            _ => (self.clone(), DAffine3::IDENTITY),
        }
    }
}
