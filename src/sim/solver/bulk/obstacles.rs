//! The obstacles at one instant, as the search for walls reads them.

use glam::{DAffine3, DMat3, DVec3, Vec3, Vec4, Vec4Swizzles};

use super::walls::BARRIER;

use crate::geometry::rotation_and_stretch;
use crate::sim::collision::{Outcome, SweptParticle, Trajectory};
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

/// Sweeps the straight path that a particle has taken `from` a point between two times, and slides it along
/// any obstacle in its way. A plane cannot stand for the next facet of a hollow one.
pub fn keep_inside(
    context: &Context,
    origin: Vec3,
    [start, end]: [f64; 2],
    from: Vec3,
    [place, motion]: [&mut Vec4; 2],
) {
    let particle = SweptParticle { radius: f64::from(BARRIER / 2.0 * place.w), ..any_particle() };
    let straight = DVec3::from(place.xyz() - from) / (end - start);
    let path = Trajectory::straight(DVec3::from(from) + DVec3::from(origin), straight);
    if motion.w > 0.0
        && let Outcome::Deflected { position, velocity } =
            context.colliders.sweep(&particle, path, start, end, &mut |_| {}, None)
    {
        *place = (position - DVec3::from(origin)).as_vec3().extend(place.w);
        let away = (velocity - straight).normalize_or_zero().as_vec3();
        *motion += (away * (velocity.as_vec3() - motion.xyz()).dot(away).max(0.0)).extend(0.0);
    }
}
