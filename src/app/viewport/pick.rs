//! Finds where each node is in the scene, and which one is under the pointer.

use egui::Pos2;
use glam::{DAffine3, DVec3};

use super::projection::Projection;
use crate::geometry::{Aabb, Shape};
use crate::scene::NodeId;
use crate::scene::kinds::Body;
use crate::sim::{Origin, Role, World};

/// How near the pointer must be to a shape, in UI points.
const PICK_RADIUS: f32 = 4.0;
const MAX_MARCH_STEPS: usize = 300;

/// A source, a sink, an obstacle or a rigid body.
pub struct Pickable<'a> {
    pub node: NodeId,
    pub shape: &'a Shape,
    pub pose: DAffine3,
    /// Whether it is a plane or a container. These fill the view, so anything else under the
    /// pointer is picked first.
    pub is_surrounding: bool,
}

pub fn pickables(world: &World) -> impl Iterator<Item = Pickable<'_>> {
    let colliders = world.model.colliders.iter().map(|collider| {
        (collider.node, &collider.place, matches!(&collider.role, Role::Obstacle(obstacle) if obstacle.base.body == Body::Container))
    });
    let sources = world.model.groups.iter().filter_map(|group| match &group.origin {
        Origin::Source(_, place) => Some((group.recipe.node().id, place, false)),
        _ => None,
    });
    colliders.chain(sources).map(|(node, place, is_container)| Pickable {
        node,
        shape: &place.shape,
        pose: world.pose(place.frame, 0.0),
        is_surrounding: is_container || place.shape.bounds().is_none(),
    })
}

/// Where each ball and rigid body is now.
pub fn rigid_bodies(world: &World) -> impl Iterator<Item = Pickable<'_>> {
    world.model.groups.iter().zip(&world.groups).filter_map(|(model, group)| {
        let (shape, pose) = (&group.rigid()?.form.shape.shape, group.rigid_pose()?);
        Some(Pickable { node: model.recipe.node().id, shape, pose, is_surrounding: false })
    })
}

/// The nearest rigid body under the pointer, and the point of its surface there.
pub fn on_rigid_body(
    world: &World,
    pointer: Pos2,
    projection: &Projection,
) -> Option<(NodeId, DVec3)> {
    let hits = rigid_bodies(world)
        .filter_map(|body| Some((body.depth_under(pointer, projection)?, body.node)));
    let (depth, node) = hits.min_by(|a, b| a.0.total_cmp(&b.0))?;
    Some((node, projection.unproject(pointer, depth).into()))
}

/// The box around a node's shape, or else around its particles, or else at a frame's origin.
pub fn bounds(world: &World, node: NodeId) -> Option<Aabb> {
    let shaped = pickables(world)
        .chain(rigid_bodies(world))
        .find(|pickable| pickable.node == node)
        .map(|pickable| pickable.local_bounds().transformed(&pickable.pose));
    let particles = || {
        Some(Aabb::of(
            world.groups[world.model.group_of(node)?].points().into_iter().map(DVec3::from),
        ))
    };
    let origin =
        || Some(Aabb::of([world.pose(Some(world.model.frame_of(Some(node))?), 0.0).translation]));
    shaped.or_else(particles).or_else(origin).filter(|bounds| !bounds.is_empty())
}

pub fn under<'a>(world: &'a World, pointer: Pos2, projection: &Projection) -> Option<Pickable<'a>> {
    let hits = pickables(world)
        .filter_map(|pickable| Some((pickable.depth_under(pointer, projection)?, pickable)));
    hits.min_by(|a, b| a.1.is_surrounding.cmp(&b.1.is_surrounding).then(a.0.total_cmp(&b.0)))
        .map(|(_, pickable)| pickable)
}

impl Pickable<'_> {
    /// The shape's bounds in its own frame. A plane is unbounded, so its anchor point stands for
    /// it.
    pub fn local_bounds(&self) -> Aabb {
        match *self.shape {
            Shape::Plane { point, .. } => Aabb::of([point]),
            ref shape => shape.bounds().unwrap_or(Aabb::EMPTY),
        }
    }

    /// The view depth at which the pointer's ray hits the shape. It uses sphere tracing, which
    /// needs only the distance to the shape.
    pub fn depth_under(&self, pointer: Pos2, projection: &Projection) -> Option<f32> {
        let (local_from_world, distance) = (self.pose.inverse(), projection.view.distance());
        let local =
            |depth| local_from_world.transform_point3(projection.unproject(pointer, depth).into());
        let stretch = local(distance).distance(local(0.0)) as f32 / distance;
        let mut depth =
            if projection.view.orthographic { -4.0 * distance } else { 0.02 * distance };
        for _ in 0..MAX_MARCH_STEPS {
            let gap = self.shape.closest(local(depth)).distance.abs() as f32 / stretch;
            if gap < PICK_RADIUS * projection.scale(projection.unproject(pointer, depth)) {
                return Some(depth);
            }
            depth = Some(depth + gap).filter(|&depth| depth < 4.0 * distance)?;
        }
        None
    }
}
