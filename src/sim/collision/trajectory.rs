//! A particle's free path between two contacts.

use glam::DVec3;

use crate::geometry::Parabola;
use crate::scene::NodeId;
use crate::sim::math::{Decay, SKIN};
use crate::sim::model::{Collider, Role};
use crate::sim::state::Attributes;

/// Motion under a constant force and linear drag.
#[derive(Clone, Copy, Debug)]
pub struct Trajectory {
    pub position: DVec3,
    pub velocity: DVec3,
    /// The acceleration that it would have at rest, in m/s².
    pub applied: DVec3,
    /// The rate at which drag takes its velocity, in 1/s.
    pub drag: f64,
    /// The integrator's error in position (m/s) and in velocity (m/s²), for each second. With
    /// these, a particle that slides along a floor still moves as the chosen integrator says.
    pub position_error: DVec3,
    pub velocity_error: DVec3,
}

impl Trajectory {
    pub fn straight(position: DVec3, velocity: DVec3) -> Self {
        Self::new(position, velocity, DVec3::ZERO, 0.0)
    }

    #[inline]
    pub fn new(position: DVec3, velocity: DVec3, applied: DVec3, drag: f64) -> Self {
        Self {
            position,
            velocity,
            applied,
            drag,
            position_error: DVec3::ZERO,
            velocity_error: DVec3::ZERO,
        }
    }

    /// The same start, with the errors that give it this position and velocity after `h` seconds.
    pub fn ending(self, position: DVec3, velocity: DVec3, h: f64) -> Self {
        let position_error = (position - self.path(h).at(1.0)) / h;
        Self { position_error, velocity_error: (velocity - self.velocity_after(h)) / h, ..self }
    }

    #[inline]
    pub fn acceleration(&self) -> DVec3 {
        self.applied - self.velocity * self.drag
    }

    #[inline]
    pub fn velocity_after(&self, h: f64) -> DVec3 {
        self.velocity
            + self.acceleration() * Decay::new(self.drag, h).first
            + self.velocity_error * h
    }

    /// The position and velocity after `h` seconds.
    pub fn after(&self, h: f64) -> (DVec3, DVec3) {
        (self.path(h).at(1.0), self.velocity_after(h))
    }

    /// A parabola for the next `h` seconds. Its end is exact, and with no drag so is all of it.
    #[inline]
    pub fn path(&self, h: f64) -> Parabola {
        let fall = self.acceleration() * Decay::new(self.drag, h).second;
        // Strong drag ends the motion early, where a full parabola would overshoot and come back.
        let curved = if self.drag * h > 1.0 { 1.0 / (self.drag * h) } else { 1.0 };
        let velocity = (self.velocity + self.position_error) * h + fall * (1.0 - curved);
        Parabola { start: self.position, velocity, bend: fall * curved }
    }
}

/// What contact needs to know of a particle.
#[derive(Clone, Copy, Debug)]
pub struct SweptParticle {
    pub group: usize,
    pub birth: u64,
    pub radius: f64,
    pub elasticity: f64,
    pub friction: f64,
    /// A bounce no faster than this many m/s does not happen, even on a path with no acceleration.
    pub rest_speed: f64,
    pub absorbable: bool,
    pub meets_obstacles: bool,
    /// The node of an obstacle that is crushing it, and so passes through it.
    pub crusher: Option<NodeId>,
}

impl SweptParticle {
    #[inline]
    pub fn of(group: usize, index: usize, births: &[u64], matter: &Attributes) -> Self {
        let own =
            [matter.radius.get(index), matter.elasticity.get(index), matter.friction.get(index)];
        Self::new(group, births[index], own)
    }

    #[inline]
    pub fn new(group: usize, birth: u64, [radius, elasticity, friction]: [f32; 3]) -> Self {
        let (radius, elasticity, friction) = (radius.into(), elasticity.into(), friction.into());
        Self {
            group,
            birth,
            radius,
            elasticity,
            friction,
            rest_speed: 0.0,
            absorbable: true,
            meets_obstacles: true,
            crusher: None,
        }
    }

    #[inline]
    pub(super) fn can_meet(&self, collider: &Collider) -> bool {
        collider.carrier != Some((self.group, self.birth))
            && self.crusher != Some(collider.node)
            && match collider.role {
                Role::Obstacle(_) => self.meets_obstacles,
                Role::Sink(_) => self.absorbable && collider.targets.includes(self.group),
            }
    }
}

/// The contact margin for a path, in metres.
#[inline]
pub(super) fn skin(path: &Parabola) -> f64 {
    SKIN * (1.0 + path.start.abs().max(path.at(1.0).abs()).max_element())
}
