//! Finds where an obstacle bulges furthest towards a triangle, between the triangle's corners.

use glam::{DVec3, Mat3, Vec3};

use super::collider_set::{ColliderSet, PosedCollider};
use super::trajectory::SweptParticle;
use crate::geometry::{Aabb, Ball, Feature, Shape, Side, weights_on_triangle};
use crate::sim::model::Role;

/// The tangent plane of an obstacle under one point of a triangle.
pub struct Prop<'a> {
    posed: &'a PosedCollider,
    tangent: Feature<'a>,
    ball: Ball,
    /// Of the triangle's corners.
    pub weights: Vec3,
    /// Metres, beyond the body's half thickness.
    pub separation: f32,
    /// Of the obstacle's surface there.
    pub velocity: Vec3,
    pub friction: f32,
}

impl Prop<'_> {
    /// How far a point is from being clear, `elapsed` seconds into the step, and which way.
    #[inline]
    pub fn depth(&self, point: DVec3, elapsed: f64) -> (f32, Vec3) {
        let (local, ball) = self.posed.motion.to_local(elapsed, point, &self.ball);
        let separation = self.tangent.separation(local, &ball);
        (-separation.metres as f32, separation.world_normal.as_vec3())
    }
}

impl ColliderSet {
    /// Whether there is any obstacle but planes, which a triangle cannot meet between its corners.
    pub fn has_bulges(&self) -> bool {
        self.model.colliders.iter().any(|collider| collider.place.shape.bounds().is_some())
    }

    pub fn bulges<'a>(
        &'a self,
        bounds: &Aabb,
        particle: &SweptParticle,
        mut visit: impl FnMut(&'a PosedCollider),
    ) {
        self.overlapping(bounds, particle, |posed, collider| {
            if !matches!(collider.place.shape, Shape::Plane { .. }) {
                visit(posed);
            }
        });
    }

    /// Descends the distance to the obstacle over a triangle whose corners are given from
    /// `origin`, starting at `weights`. `None` inside a hollow obstacle, which has no bulge there.
    pub fn deepest<'a>(
        &'a self,
        posed: &'a PosedCollider,
        particle: &SweptParticle,
        origin: DVec3,
        corners: [Vec3; 3],
        mut weights: Vec3,
        elapsed: f64,
    ) -> Option<Prop<'a>> {
        let collider = &self.model.colliders[posed.collider];
        let Role::Obstacle(obstacle) = &collider.role else { return None };
        let (feature, ball) = (
            Feature::Convex(&collider.place.shape),
            Ball { clearance: particle.radius, skin: particle.radius, world_from_normal: None },
        );
        let (blend, pose, seen) = (
            Mat3::from_cols(corners[0], corners[1], corners[2]),
            posed.motion.at(elapsed),
            posed.motion.to_local(elapsed, origin, &ball).1,
        );
        let local = |weights: Vec3| pose.transform_point3(origin + (blend * weights).as_dvec3());
        let mut separation = feature.separation(local(weights), &seen);
        if separation.distance < 0.0 && collider.side != Side::Outside {
            return None;
        }
        let size = corners[0].distance(corners[1]).max(corners[0].distance(corners[2]));
        let mut stride = 4.0 * size;
        for _ in 0..10 {
            let trial = weights_on_triangle(
                blend * weights - separation.world_normal.as_vec3() * stride,
                corners,
            );
            if trial.abs_diff_eq(weights, 0.01) {
                break;
            }
            match feature.separation(local(trial), &seen) {
                deeper if deeper.metres < separation.metres => {
                    (weights, separation) = (trial, deeper)
                }
                _ => stride /= 3.0,
            }
        }
        Some(Prop {
            posed,
            tangent: feature.tangent(local(weights), &separation),
            ball,
            weights,
            separation: separation.metres as f32,
            velocity: posed
                .motion
                .velocity(elapsed, origin + (blend * weights).as_dvec3())
                .as_vec3(),
            friction: particle.friction as f32 * obstacle.at(self.time + elapsed).friction,
        })
    }
}
