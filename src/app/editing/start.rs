//! "Start from here": writes the pose that things have now into the fields that say how they start.

use std::sync::Arc;

use glam::{Affine3, Vec3};

use super::draft::{Draft, tidy, tidy_number};
use super::moment::Moment;
use super::parenting::frame_with;
use super::placement::{Motion, Placement};
use crate::scene::kinds::*;
use crate::scene::{Class, Field, Node, NodeId, Record, Socket, Value};
use crate::sim::{Group, World};

/// Makes these bodies start as they are now, and at rest. With none chosen, it takes all. Returns
/// the names of those that have no field for it.
pub fn from_here(draft: &mut Draft, chosen: &[NodeId], moment: &Moment) -> Vec<Arc<str>> {
    let (world, mut posed, mut left) = (&moment.now.world, Vec::new(), Vec::new());
    let takes_all = chosen.iter().all(|&node| world.model.group_of(node).is_none());
    let start = World::new(world.model.clone());
    for (model, group) in world.model.groups.iter().zip(&world.groups) {
        let node = draft.node(model.recipe.node().id).filter(|node| !node.is::<Source>());
        let Some(node) = node.filter(|node| takes_all || chosen.contains(&node.id)) else {
            continue;
        };
        let frame = start.pose(start.model.frame_of(node.wire("frame")), 0.0).as_affine3();
        let first = start.model.group_of(node.id).map(|group| &start.groups[group]);
        match first.and_then(|first| pose(draft, &node, [first, group], frame)) {
            Some(()) => posed.push(node.id),
            None => left.push(node.name.clone()),
        }
    }
    for (number, tie) in world.model.ties.iter().enumerate() {
        let node = tie.recipe.node();
        // One that takes hold later does so wherever its ends are then.
        let is_from_the_start = node.value("start") == Some(&Value::Number(0.0));
        if is_from_the_start && node.feeders().any(|end| posed.contains(&end)) {
            lay_again(draft, world, number);
        }
    }
    left
}

/// `frame` is the pose of the node's frame at the start.
fn pose(draft: &mut Draft, node: &Node, [first, now]: [&Group; 2], frame: Affine3) -> Option<()> {
    let (id, rest) = (node.id, Vec3::ZERO);
    if now.len() != first.len() {
        return None;
    } else if node.is::<Ball>() {
        let position = tidy(now.position(0));
        draft.update(id, |ball: Ball| Ball { position, velocity: rest, spin: rest, ..ball });
    } else if node.is::<RigidBody>() {
        let moved = (now.rigid_pose()? * first.rigid_pose()?.inverse()).as_affine3();
        let own = node.wire("frame").filter(|&own| {
            let is_plain = |own: &Arc<Node>| own.feeders().next().is_none();
            draft.scene.users(own).count() == 1 && draft.scene.node(own).is_some_and(is_plain)
        });
        let own = own.unwrap_or_else(|| draft.add_frame_to(node));
        draft.update(own, |_: Frame| frame_with(moved * frame));
        draft.update(id, |body: RigidBody| RigidBody { velocity: rest, spin: rest, ..body });
    } else if node.is::<Particles>() {
        let posed = |(row, position): (Particle, _)| Particle { position, velocity: rest, ..row };
        let rows = |list: &Particles| list.rows.iter().zip(now.points()).map(posed).collect();
        draft.update(id, |list: Particles| Particles { rows: rows(&list), ..list });
    } else {
        node.value("pose")?;
        let (local_from_world, mut cells) = (frame.inverse(), Vec::new());
        for position in
            now.points().into_iter().map(|point| local_from_world.transform_point3(point))
        {
            Vertex { position }.values().iter().for_each(|cell| cell.push_cell(&mut cells));
        }
        draft.set(id, "pose", Value::Table(cells.into()));
    }
    Some(())
}

/// Moves a tie to where it is now. It keeps its length and its limits.
fn lay_again(draft: &mut Draft, world: &World, number: usize) -> Option<()> {
    let (tie, state) = (&world.model.ties[number], &world.ties[number]);
    let ends = world.tie_points(number, 0.0)?.map(|end| end.as_vec3());
    let offset = |side: usize| {
        let group = tie.groups()[side].map(|group| &world.groups[group]);
        let rigid = group.filter(|group| group.rigid().is_some());
        rigid.map_or(Vec3::ZERO, |group| tidy(ends[side] - group.position(0)))
    };
    let node = tie.recipe.node();
    let is_driven = matches!(node.value("length"), Some(Value::Signal(_)));
    draft.update(node.id, |link: Link| Link {
        a_offset: offset(0),
        b_offset: offset(1),
        length: if is_driven { link.length } else { tidy_number(state.rest(link.length) as f32) },
        ..link
    });
    let axis = world.joint_axes(number)?.as_quat() * Vec3::Z;
    draft.update(node.id, |joint: Joint| {
        let travel = match joint.kind {
            JointKind::Hinge if joint.limited => state.angle.to_degrees() as f32,
            JointKind::Slider if joint.limited => (ends[0] - ends[1]).dot(axis),
            _ => 0.0,
        };
        let [lower, upper] = [joint.lower, joint.upper].map(|limit| tidy_number(limit - travel));
        Joint { at: ends[0], axis: tidy(axis), lower, upper, ..joint }
    });
    Some(())
}

/// Brings along the ropes and joints that are tied to a thing whose place is about to be typed.
pub fn carry_ties(draft: &mut Draft, node: &Node, field: usize, new: &Value, moment: &Moment) {
    let name = node.kind.fields[field].name;
    let is_place =
        node.is::<Ball>() && name == "position" || node.is::<Frame>() && name == "translate";
    if let (true, Some(old), Some(new)) =
        (is_place && moment.is_start, node.values[field].as_signal(), new.as_signal())
    {
        let shift = moment.pose(node.wire("parent")).transform_vector3(new - old);
        Placement::new(draft, &[node.id], None, moment.clone())
            .apply(draft, &Motion { shift, ..Motion::none(Vec3::ZERO) });
    }
}

/// Keeps pins and links at their places on a rope or a cloth whose number of points has changed from
/// that of `old`.
pub fn renumber_holders(draft: &mut Draft, old: &Node) {
    let grid = |node: &Node| {
        let of_cloth = node
            .read::<Cloth>()
            .filter(|cloth| cloth.shape.is_none())
            .map(|cloth| [cloth.columns, cloth.rows]);
        of_cloth.or_else(|| Some([node.read::<Rope>()?.segments + 1, 1]))
    };
    let Some((was, is)) =
        grid(old).zip(draft.node(old.id).and_then(|new| grid(&new))).filter(|(was, is)| was != is)
    else {
        return;
    };
    let along = |place: u32, axis: usize| {
        (place as f32 * (is[axis] - 1) as f32 / (was[axis] - 1).max(1) as f32).round() as u32
    };
    let moved = |index: u32| along(index % was[0], 0) + along(index / was[0], 1) * is[0];
    let on = |end: Wire, index| if end == Some(old.id) { moved(index) } else { index };
    for user in Vec::from_iter(draft.scene.users(old.id).map(|user| user.id)) {
        draft.update(user, |pin: Pin| Pin {
            indices: pin.indices.iter().map(|&index| moved(index)).collect(),
            ..pin
        });
        draft.update(user, |link: Link| Link {
            a_index: on(link.a, link.a_index),
            b_index: on(link.b, link.b_index),
            ..link
        });
    }
}

/// Clears a body's `pose` if the field that is about to change would make it wrong, or would be
/// hidden by it. True if it did.
pub fn clear_outdated_pose(draft: &mut Draft, node: &Node, field: usize) -> bool {
    let Ok(pose) = Field::find(node.kind.fields, "pose") else { return false };
    let (changed, empty) = (&node.kind.fields[field], &node.kind.fields[pose].default);
    let is_outdated = field != pose
        && changed.class == Class::Structural
        && changed.socket != Some(Socket::Frame)
        && node.values[pose] != *empty;
    if is_outdated {
        draft.set(node.id, "pose", empty.clone());
    }
    is_outdated
}
