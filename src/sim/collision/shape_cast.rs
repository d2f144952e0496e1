//! Casts a ball along a straight ray, to see what it would meet beyond the end of the step.

use glam::{DQuat, DVec3};

use super::collider_set::{ColliderSet, PosedCollider};
use super::motion::Motion;
use super::trajectory::{SweptParticle, skin};
use crate::geometry::{Aabb, Ball, Parabola, Shape, Side};
use crate::sim::model::Role;
use crate::sim::state::Group;

/// A rigid body is seen from as far as it moves in this many seconds, beyond a boid's own range.
const FORESIGHT: f64 = 0.5;

/// A surface, as it is at the start of the step.
pub struct CastTarget<'a> {
    shape: &'a Shape,
    side: Side,
    motion: &'a Motion,
}

impl ColliderSet {
    /// Lets boids see these groups' rigid bodies, which are taken to keep their velocities.
    pub fn show_bodies(&mut self, groups: &[Group], dt: f64) {
        self.body_boxes.clear();
        for (group, rigid) in groups.iter().filter_map(|group| Some((group, group.rigid()?))) {
            let (position, velocity, index) =
                (group.precise_position(0), group.velocity(0).as_dvec3(), self.body_boxes.len());
            let pose = |time: f64| {
                rigid.form.pose(
                    position + velocity * time,
                    DQuat::from_scaled_axis(rigid.spin * time) * rigid.rotation,
                )
            };
            self.bodies.extend(
                (index == self.bodies.len()).then(|| (rigid.form.shape.clone(), Motion::default())),
            );
            let (shape, motion) = &mut self.bodies[index];
            *shape = rigid.form.shape.clone();
            motion.pass_through([0.0, dt / 2.0, dt].map(|time| pose(time).inverse()), dt);
            let bounds = rigid.form.bounds(position, rigid.rotation);
            self.body_boxes.push((index, bounds.grown(velocity.length() * FORESIGHT)));
        }
        self.body_tree.rebuild(&mut self.body_boxes);
    }

    pub fn has_cast_targets(&self) -> bool {
        !self.is_empty() || !self.body_boxes.is_empty()
    }

    /// Calls `visit` with each obstacle and each rigid body that may reach into `bounds`.
    pub fn cast_targets<'a>(
        &'a self,
        bounds: &Aabb,
        particle: &SweptParticle,
        mut visit: impl FnMut(CastTarget<'a>),
    ) {
        self.overlapping(bounds, particle, |PosedCollider { collider, motion, .. }| {
            if matches!(collider.role, Role::Obstacle(_)) {
                visit(CastTarget { shape: &collider.place.shape, side: collider.side, motion });
            }
        });
        self.body_tree.overlapping(bounds, |index| {
            let (shape, motion) = &self.bodies[index];
            visit(CastTarget { shape: &shape.shape, side: Side::Outside, motion });
        });
    }
}

impl<'a> CastTarget<'a> {
    /// The inner surface of a space to stay in.
    pub fn enclosing(shape: &'a Shape, motion: &'a Motion) -> Self {
        Self { shape, side: Side::Either { inside: !matches!(shape, Shape::Plane { .. }) }, motion }
    }

    /// The direction back into that space, for a point that is outside it.
    pub fn way_in(&self, point: DVec3) -> Option<DVec3> {
        let is_outside = !self.shape.encloses(self.motion.at(0.0).transform_point3(point));
        is_outside.then(|| (self.nearest(point) - point).normalize_or(DVec3::Y))
    }

    fn nearest(&self, point: DVec3) -> DVec3 {
        let local_from_world = self.motion.at(0.0);
        let local = local_from_world.transform_point3(point);
        let closest = self.shape.closest(local);
        local_from_world.inverse().transform_point3(local - closest.normal * closest.distance)
    }

    /// The fraction of `seconds` after which a ball would first meet it, and its normal there. A
    /// surface that moves is taken to go on as its nearest point is going now.
    pub fn cast(
        &self,
        position: DVec3,
        mut velocity: DVec3,
        seconds: f64,
        radius: f64,
    ) -> Option<(f64, DVec3)> {
        if self.motion.slice().is_some() {
            velocity -= self.motion.velocity(0.0, self.nearest(position));
        }
        let ray = |start, velocity| Parabola { start, velocity, bend: DVec3::ZERO };
        let skin = skin(&ray(position, velocity * seconds));
        let (from, ball) = self.motion.to_local(
            0.0,
            position,
            &Ball { clearance: radius + skin, skin, world_from_normal: None },
        );
        let (path, mut first) = (ray(from, self.motion.at(0.0).matrix3 * velocity * seconds), None);
        self.shape.features(self.side, &path, &ball, |_, feature| {
            let limit = first.map_or(1.0, |(along, _)| along);
            if limit > 0.0
                && let Some(along) =
                    feature.sweep(&path, &ball, feature.separation(from, &ball), limit)
            {
                first = Some((along, feature));
            }
        });
        first
            .map(|(along, feature)| (along, feature.separation(path.at(along), &ball).world_normal))
    }
}
