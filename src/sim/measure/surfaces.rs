//! What an obstacle bears, and what a sink takes in, during the coming step.

use glam::DVec3;

use super::ahead::Ahead;
use super::free_body::{Cause, forces_on};
use crate::scene::NodeId;
use crate::sim::model::{Collider, Role};
use crate::sim::state::{Group, World};

/// The newtons on an obstacle: in all, and the sum of their parts that press on it.
///
/// Rope, cloth and soft bodies report no loads, so theirs is what is left over of all the momentum.
/// That gives no answer while they touch another obstacle too.
pub fn load_on(ahead: &Ahead, obstacle: NodeId) -> Option<(DVec3, f64)> {
    let (world, next) = (ahead.world, ahead.next()?);
    let (mut total, mut pressing) = (DVec3::ZERO, 0.0);
    let groups = world.groups.iter().zip(&next.world.groups).zip(&next.loads);
    for ((before, after), report) in groups.filter(|own| own.0.0.topology.is_none()) {
        for load in report.loads.iter().filter(|load| load.other == obstacle) {
            let mass = [before, after]
                .iter()
                .find_map(|group| Some(group.matter.mass.get(group.index_of(load.birth)?)));
            let force = load.change * (f64::from(mass.unwrap_or(0.0)) / next.context.dt);
            (total, pressing) = (total - force, pressing + force.dot(load.normal));
        }
    }
    let obstacles =
        world.model.colliders.iter().filter(|collider| matches!(collider.role, Role::Obstacle(_)));
    let touched = Vec::from_iter(
        obstacles
            .filter(|collider| world.groups.iter().any(|group| touches(world, group, collider))),
    );
    if touched.iter().all(|collider| collider.node != obstacle) {
        return Some((total, pressing));
    }
    let rest = |(number, group): (usize, &Group)| {
        let forces = forces_on(ahead, number, 0..group.len())?;
        let is_clear = !forces.keys().any(|cause| matches!(cause, Cause::Other(_)));
        is_clear.then(|| forces.get(&Cause::Contact).copied().unwrap_or_default())
    };
    let rest: DVec3 = world
        .groups
        .iter()
        .enumerate()
        .map(rest)
        .sum::<Option<_>>()
        .filter(|_| touched.len() == 1)?;
    Some((total - rest, pressing + rest.length()))
}

/// Whether a rope, a cloth or a soft body may touch a collider in the coming step.
fn touches(world: &World, group: &Group, collider: &Collider) -> bool {
    let Some(topology) = &group.topology else { return false };
    let (pose, dt) = (world.pose(collider.place.frame, 0.0), world.model.settings.step as f32);
    let local_from_world = pose.inverse();
    (0..group.len()).any(|index| {
        let closest = collider
            .place
            .shape
            .closest(local_from_world.transform_point3(group.precise_position(index)));
        let reach =
            topology.link + group.matter.radius.get(index) + group.velocity(index).length() * dt;
        (pose.matrix3 * closest.normal * closest.distance).length() < reach.into()
    })
}

/// Pascals, over all of an obstacle's surface. `None` for a plane, or a shape that its frame stretches
/// unevenly.
pub fn pressure_on(ahead: &Ahead, obstacle: NodeId) -> Option<f64> {
    let place =
        &ahead.world.model.colliders.iter().find(|collider| collider.node == obstacle)?.place;
    let matrix = ahead.world.pose(place.frame, 0.0).matrix3;
    let (metric, scale) = (matrix.transpose() * matrix, matrix.x_axis.length_squared());
    let is_even = metric.abs_diff_eq(glam::DMat3::IDENTITY * scale, 1e-4 * scale);
    Some(
        load_on(ahead, obstacle)?.1
            / (place.shape.area().filter(|&area| is_even && area > 0.0)? * scale),
    )
}

/// The particles that a sink absorbs in a second.
pub fn rate_of(ahead: &Ahead, sink: NodeId) -> Option<f64> {
    let next = ahead.next()?;
    let absorbed = next.loads.iter().flat_map(|report| &report.absorbed);
    Some(absorbed.filter(|event| event.other == Some(sink)).count() as f64 / next.context.dt)
}
