//! The shape and the material of a ball or a rigid body.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::groups::{GroupModel, Origin};
use crate::geometry::{Aabb, RigidShape, Shape};
use crate::scene::kinds::{Ball, RigidBody};

/// All of a rigid body that never changes. Vectors are in the body's own axes, which are those of
/// its shape.
#[derive(Debug)]
pub struct RigidForm {
    pub shape: Arc<RigidShape>,
    /// The centre of mass, among the shape's coordinates.
    pub centre: DVec3,
    /// m³.
    pub volume: f64,
    /// The inertia tensor for each kilogram, in m², and its inverse.
    pub inertia: DMat3,
    pub inverse_inertia: DMat3,
    /// No part of it is further than this from its centre of mass, in metres.
    pub radius: f64,
}

impl RigidForm {
    /// `None` if the shape has no volume.
    pub fn new(shape: &Shape, stretch: DMat3) -> Option<Self> {
        let mass = shape.mass_properties()?.stretched(stretch);
        let shape = RigidShape::new(shape, stretch);
        let furthest = (shape.bounds.high - mass.centre).max(mass.centre - shape.bounds.low);
        Some(Self {
            radius: shape.ball().map_or(furthest.length(), |(_, radius)| radius),
            shape: shape.into(),
            centre: mass.centre,
            volume: mass.volume,
            inertia: mass.inertia,
            inverse_inertia: mass.inertia.inverse(),
        })
    }

    /// `world_from_local` of its shape, when its centre of mass is at `position`.
    pub fn pose(&self, position: DVec3, rotation: DQuat) -> DAffine3 {
        DAffine3::from_rotation_translation(rotation, position - rotation * self.centre)
    }

    /// A box around it then.
    pub fn bounds(&self, position: DVec3, rotation: DQuat) -> Aabb {
        match self.shape.ball() {
            Some((_, radius)) => Aabb::around(position, DVec3::splat(radius)),
            None => self.shape.bounds.transformed(&self.pose(position, rotation)),
        }
    }

    /// The most that turning by one radian moves its outline, in metres.
    pub fn swing(&self) -> f64 {
        if self.shape.ball().is_some() { 0.0 } else { self.radius }
    }
}

/// The fields that a ball and a rigid body share, in the units that those declare.
#[derive(Clone, Copy, Debug, Default)]
pub struct RigidMaterial {
    pub mass: f32,
    pub elasticity: f32,
    pub friction: f32,
    pub rolling: f32,
    pub drag: f32,
}

impl GroupModel {
    /// Whether it is a ball or a rigid body that no signal drives.
    pub fn has_steady_material(&self) -> bool {
        match &self.origin {
            Origin::Ball(ball) => ball.is_steady(),
            Origin::Rigid(body, _) => body.is_steady(),
            _ => false,
        }
    }

    /// At `time` seconds, for a body of this many m³.
    pub fn rigid_material(&self, volume: f64, time: f64) -> RigidMaterial {
        match &self.origin {
            Origin::Ball(ball) => {
                let Ball { mass, elasticity, friction, rolling, drag, .. } = ball.at(time);
                RigidMaterial { mass, elasticity, friction, rolling, drag }
            }
            Origin::Rigid(body, _) => {
                let RigidBody { density, mass, elasticity, friction, rolling, drag, .. } =
                    body.at(time);
                let mass = if mass > 0.0 { mass } else { (f64::from(density) * volume) as f32 };
                RigidMaterial { mass: mass.clamp(1e-20, 1e30), elasticity, friction, rolling, drag }
            }
            _ => RigidMaterial::default(),
        }
    }
}
