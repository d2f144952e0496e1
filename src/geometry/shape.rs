//! The shapes that sources, sinks and obstacles share.

use std::sync::Arc;

use glam::DVec3;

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
}
