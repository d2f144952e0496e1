//! The obstacles at one instant, as the search for walls reads them.

use glam::{DAffine3, DMat3, DVec3};

use crate::geometry::rotation_and_stretch;
use crate::sim::collision::SweptParticle;
use crate::sim::context::Context;
use crate::sim::math::refill;

pub struct PosedObstacle {
    /// These leave out its stretch, which its rigid shape has.
    pub rotation: DMat3,
    pub origin: DVec3,
    /// From a point of the world to the velocity of its surface there.
    pub velocity: DAffine3,
    pub friction: f32,
}

/// What the colliders take for a particle that meets every obstacle and no sink.
pub fn any_particle() -> SweptParticle {
    SweptParticle { absorbable: false, ..SweptParticle::new(usize::MAX, 0, [0.0; 3]) }
}

/// Lists each collider as it is `now` seconds into the step, with its velocity over the next `interval`.
/// A sink is `None`.
pub fn pose_obstacles(
    context: &Context,
    [now, interval]: [f64; 2],
    posed: &mut Vec<Option<PosedObstacle>>,
) {
    let middle = (now + interval / 2.0).min(context.dt);
    let pose = |index: usize| {
        let friction = context.colliders.coefficients(index, now)?.friction;
        let pose = context.poses().at(context.model.colliders[index].place.frame, now);
        let rotation = DMat3::from_quat(rotation_and_stretch(pose.matrix3).0);
        let velocity = context.colliders.velocity_field(index, middle);
        Some(PosedObstacle { rotation, origin: pose.translation, velocity, friction })
    };
    refill(posed, (0..context.model.colliders.len()).map(pose));
}
