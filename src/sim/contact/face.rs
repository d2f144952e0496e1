//! Finds where an obstacle bulges furthest towards a triangle, between the triangle's corners.

use glam::{DVec3, Mat3, Vec3};

use super::Traveller;
use super::scenery::{Posed, Role, Scenery};
use crate::geometry::{Aabb, Ball, Shape, Side, Wall, weights_on_triangle};

/// The tangent plane of an obstacle under one point of a triangle.
pub struct Prop<'a> {
    posed: &'a Posed,
    support: Wall<'a>,
    ball: Ball,
    /// Of the triangle's corners.
    pub weights: Vec3,
    /// Metres, beyond the body's half thickness.
    pub gap: f32,
    /// Of the obstacle's surface there.
    pub velocity: Vec3,
    pub friction: f32,
}

impl Prop<'_> {
    /// How far a point is from being clear, `elapsed` seconds into the step, and which way.
    #[inline]
    pub fn depth(&self, point: DVec3, elapsed: f64) -> (f32, Vec3) {
        let (local, ball) = self.posed.motion.view(elapsed, point, &self.ball);
        let gap = self.support.gap(local, &ball);
        (-gap.metres as f32, gap.world_normal.as_vec3())
    }
}

impl<'a> Scenery<'a> {
    /// Whether there is any obstacle but planes, which a triangle cannot meet between its corners.
    pub fn has_bulges(&self) -> bool {
        self.model.colliders.iter().any(|collider| collider.place.shape.bounds().is_some())
    }

    pub fn bulges(&self, bounds: &Aabb, traveller: &Traveller, mut visit: impl FnMut(&'a Posed)) {
        self.around(bounds, |posed| {
            let collider = &self.model.colliders[posed.collider];
            if collider.meets(traveller) && !matches!(collider.place.shape, Shape::Plane { .. }) {
                visit(posed);
            }
        });
    }

    /// Descends the distance to the obstacle over a triangle whose corners are given from
    /// `origin`, starting at `weights`. `None` inside a hollow obstacle, which has no bulge there.
    pub fn deepest(
        &self,
        posed: &'a Posed,
        traveller: &Traveller,
        origin: DVec3,
        corners: [Vec3; 3],
        mut weights: Vec3,
        elapsed: f64,
    ) -> Option<Prop<'a>> {
        let collider = &self.model.colliders[posed.collider];
        let Role::Obstacle(obstacle) = &collider.role else { return None };
        let (wall, ball) = (
            Wall::Convex(&collider.place.shape),
            Ball { clearance: traveller.radius, skin: traveller.radius, world_from_normal: None },
        );
        let (blend, pose, seen) = (
            Mat3::from_cols(corners[0], corners[1], corners[2]),
            posed.motion.at(elapsed),
            posed.motion.view(elapsed, origin, &ball).1,
        );
        let local = |weights: Vec3| pose.transform_point3(origin + (blend * weights).as_dvec3());
        let mut gap = wall.gap(local(weights), &seen);
        if gap.distance < 0.0 && collider.side != Side::Outside {
            return None;
        }
        let size = corners[0].distance(corners[1]).max(corners[0].distance(corners[2]));
        let mut stride = 4.0 * size;
        for _ in 0..10 {
            let trial =
                weights_on_triangle(blend * weights - gap.world_normal.as_vec3() * stride, corners);
            if trial.abs_diff_eq(weights, 0.01) {
                break;
            }
            match wall.gap(local(trial), &seen) {
                deeper if deeper.metres < gap.metres => (weights, gap) = (trial, deeper),
                _ => stride /= 3.0,
            }
        }
        Some(Prop {
            posed,
            support: wall.support(local(weights), &gap),
            ball,
            weights,
            gap: gap.metres as f32,
            velocity: posed
                .motion
                .velocity(elapsed, origin + (blend * weights).as_dvec3())
                .as_vec3(),
            friction: traveller.friction as f32 * obstacle.at(self.time + elapsed).friction,
        })
    }
}
