//! The world between two steps, where an exported frame usually falls.

use glam::{DAffine3, DQuat, Quat, Vec3};

use super::rides::Rides;
use super::trail::TrailHistory;
use crate::geometry::Shape;
use crate::scene::NodeId;
use crate::scene::kinds::Wire;
use crate::sim::{Group, Rigid, Role, World};

/// Something to draw or to write out. It cannot be stepped.
#[derive(Clone, Default)]
pub struct Instant {
    /// Its particles are those of the instant. Its frames are those of the step before.
    pub world: World,
    /// Seconds from that step to the instant.
    pub elapsed: f64,
    /// The steps before it, for trails.
    pub trail: TrailHistory,
    pub rides: Rides,
}

impl Instant {
    /// With no past: there are no trails, and a riding camera faces the way that its particle goes.
    fn new(world: World, elapsed: f64) -> Self {
        let mut rides = Rides::default();
        rides.follow(&world);
        Self { world, elapsed, trail: TrailHistory::default(), rides }
    }

    pub fn at(world: &World) -> Self {
        Self::new(world.clone(), 0.0)
    }

    /// `after` is `before`, one step on.
    pub fn between(before: &World, after: &World, elapsed: f64) -> Self {
        let (time, step) = (before.time() + elapsed, before.model.settings.step);
        let model = &before.model;
        let blend = |(number, (before, after)): (usize, (&Group, &Group))| {
            let teleports = model.teleports(number);
            let mut group = after.clone();
            let mut moving = group.as_mut_slice();
            for index in 0..after.len() {
                let (mut position, mut velocity) = (after.position(index), after.velocity(index));
                match before.index_of(after.births[index]) {
                    Some(earlier)
                        if teleports && after.has_jumped(index, (before, earlier), step) =>
                    {
                        position =
                            before.position(earlier) + before.velocity(earlier) * elapsed as f32;
                    }
                    Some(earlier) => {
                        position = before.position(earlier).lerp(position, (elapsed / step) as f32);
                        velocity = before.velocity(earlier).lerp(velocity, (elapsed / step) as f32);
                    }
                    None => position -= velocity * (step - elapsed) as f32,
                }
                moving.set(index, position, velocity);
            }
            if let Some((own, earlier)) = group.rigid.as_mut().zip(before.rigid()) {
                // Each end is carried to the instant by its own spin, so a fast body does not turn backwards.
                let carried = |rigid: &Rigid, seconds: f64| {
                    DQuat::from_scaled_axis(rigid.spin * seconds) * rigid.rotation
                };
                own.rotation =
                    carried(earlier, elapsed).slerp(carried(own, elapsed - step), elapsed / step);
                own.spin = earlier.spin.lerp(own.spin, elapsed / step);
            }
            group.remove(
                &(after.born_at.partition_point(|&born| born <= time)..after.len())
                    .collect::<Vec<_>>(),
            );
            group
        };

        let mut world = before.clone();
        world.groups = before.groups.iter().zip(&after.groups).enumerate().map(blend).collect();
        Self::new(world, elapsed)
    }

    /// `world_from_local` of the frame that a wire comes from.
    pub fn pose(&self, frame: Wire) -> DAffine3 {
        self.world.pose(self.world.model.frame_of(frame), self.elapsed)
    }

    /// Each obstacle's shape, with `world_from_local` and its inverse.
    pub fn obstacles(&self) -> Vec<(&Shape, DAffine3, DAffine3)> {
        let obstacles = self
            .world
            .model
            .colliders
            .iter()
            .filter(|collider| matches!(collider.role, Role::Obstacle(_)));
        let posed = obstacles.map(|collider| {
            (&collider.place.shape, self.world.pose(collider.place.frame, self.elapsed))
        });
        posed.map(|(shape, pose)| (shape, pose, pose.inverse())).collect()
    }

    /// The position and rotation of a camera, if it rides and has found its particle.
    pub fn ride(&self, camera: NodeId) -> Option<(Vec3, Quat)> {
        self.rides.pose(camera, &self.world, self.elapsed)
    }

    pub fn time(&self) -> f64 {
        self.world.time() + self.elapsed
    }
}
