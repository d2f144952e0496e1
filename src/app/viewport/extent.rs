//! Where each node is in the scene.

use glam::{DAffine3, DVec3, Vec3};

use crate::app::editing::{On, keys};
use crate::app::session::Session;
use crate::geometry::{Aabb, Shape};
use crate::scene::kinds::{Body, Link, Particles};
use crate::scene::{Node, NodeId};
use crate::sim::{Identity, Origin, Role, World};

/// The shape of a source, a sink, an obstacle or a rigid body, or one that nothing uses.
pub struct Placed<'a> {
    pub node: NodeId,
    pub shape: &'a Shape,
    pub pose: DAffine3,
    pub on: On,
    pub is_container: bool,
}

impl Placed<'_> {
    /// The shape's bounds in its own frame. A plane is unbounded, so its anchor point stands for
    /// it.
    pub fn local_bounds(&self) -> Aabb {
        match *self.shape {
            Shape::Plane { point, .. } => Aabb::of([point]),
            ref shape => shape.bounds().unwrap_or(Aabb::EMPTY),
        }
    }

    pub fn bounds(&self) -> Aabb {
        self.local_bounds().transformed(&self.pose)
    }
}

pub fn shapes(world: &World) -> impl Iterator<Item = Placed<'_>> {
    let model = &world.model;
    let colliders = model.colliders.iter().map(|collider| {
        let is_container =
            matches!(&collider.role, Role::Obstacle(obstacle) if obstacle.base.body == Body::Container);
        (collider.node, &collider.place.shape, collider.place.frame, is_container)
    });
    let sources = model.groups.iter().filter_map(|group| match &group.origin {
        Origin::Source(_, place) => {
            Some((group.recipe.node().id, &place.shape, place.frame, false))
        }
        _ => None,
    });
    let props = model.props.iter().map(|(node, place)| (*node, &place.shape, place.frame, false));
    let unused = model
        .scene
        .unused_shapes()
        .filter_map(|node| Some((node, model.shapes.get(&node)?, None, false)));
    let scenery = colliders.chain(props).chain(sources).chain(unused).map(
        |(node, shape, frame, is_container)| {
            let surrounds = is_container || shape.bounds().is_none();
            let on = if surrounds { On::Surroundings(node) } else { On::Scenery(node) };
            Placed { node, shape, pose: world.pose(frame, 0.0), on, is_container }
        },
    );
    scenery.chain(rigid_bodies(world))
}

/// Where each ball and rigid body is now.
pub fn rigid_bodies(world: &World) -> impl Iterator<Item = Placed<'_>> {
    world.model.groups.iter().zip(&world.groups).filter_map(|(model, group)| {
        let (shape, pose) = (&group.rigid()?.form.shape.shape, group.rigid_pose()?);
        let node = model.recipe.node().id;
        Some(Placed { node, shape, pose, on: On::Rigid(node), is_container: false })
    })
}

pub fn position(world: &World, particle: Identity) -> Option<Vec3> {
    world.find(particle).map(|(group, index)| world.groups[group].position(index))
}

/// Each point that a pin holds, with the pin.
pub fn pinned(world: &World) -> impl Iterator<Item = (NodeId, Vec3)> {
    world.pinned().map(|(pin, group, index)| (pin, world.groups[group].position(index)))
}

/// The two ends of each tie that holds.
pub fn ties(world: &World) -> impl Iterator<Item = (&Node, [Vec3; 2])> {
    world.model.ties.iter().enumerate().filter_map(|(number, tie)| {
        Some((&**tie.recipe.node(), world.tie_points(number, 0.0)?.map(|end| end.as_vec3())))
    })
}

/// The place that a node with no shape and no particles gives in a field: that of a light, say.
pub fn own_point(session: &Session, node: &Node) -> Option<Vec3> {
    let named = |name| keys::vector(session.scene(), node, name, session.time());
    let pose = session.player.status.now.pose(node.wire("frame")).as_affine3();
    let point = ["position", "centre", "at", "from"]
        .into_iter()
        .find_map(named)
        .filter(|_| node.kind.output.is_none());
    point.map(|point| pose.transform_point3(point))
}

/// The box around a node's shape or particles, or at the points that stand for it.
pub fn bounds(session: &Session, id: NodeId) -> Option<Aabb> {
    let (world, node) = (session.world(), session.scene().node(id)?);
    if let Some(placed) = shapes(world).find(|placed| placed.node == id) {
        return Some(placed.bounds());
    }
    let row = session.selected_row.filter(|_| id == session.selected && node.is::<Particles>());
    let points = if let Some(row) = row {
        Vec::from_iter(position(world, Identity { node: id, birth: row as u64 }))
    } else if let Some(group) = world.model.group_of(id) {
        world.groups[group].points()
    } else if let Some(frame) = world.model.frame_of(Some(id)) {
        vec![world.pose(Some(frame), 0.0).translation.as_vec3()]
    } else if let Some((_, ends)) = ties(world).find(|tie| tie.0.id == id) {
        // A link to the world is moved by its anchor.
        ends[usize::from(node.is::<Link>() && node.wire("b").is_none())..].into()
    } else {
        let held = pinned(world).filter(|held| held.0 == id).map(|held| held.1);
        held.chain(own_point(session, node)).collect()
    };
    Some(Aabb::of(points.into_iter().map(DVec3::from))).filter(|bounds| !bounds.is_empty())
}

/// The box around those of these nodes that have a place.
pub fn bounds_of_all(session: &Session, nodes: &[NodeId]) -> Option<Aabb> {
    nodes.iter().filter_map(|&node| bounds(session, node)).reduce(Aabb::union)
}
