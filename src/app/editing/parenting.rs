//! Puts one frame inside another, and keeps what it holds where it is.

use glam::{Affine3, EulerRot, Mat3, Quat, Vec3};

use super::draft::{Draft, tidy};
use super::moment::Moment;
use crate::scene::kinds::{Ball, Frame, RigidBody, Wire};
use crate::scene::{Edit, Node, NodeId, Value};
use crate::sim::Identity;

/// A rotation as a frame's field `rotate`.
pub fn angles_of(rotation: Quat) -> Vec3 {
    let (z, y, x) = rotation.as_dquat().normalize().to_euler(EulerRot::ZYX);
    let plain =
        glam::dvec3(x, y, z).map(|angle| (angle.to_degrees() * 1e3).round() / 1e3).as_vec3();
    // A turn of over 90° about Y alone is otherwise given with half turns about X and Z.
    let other = Vec3::new(plain.x, -plain.y, plain.z).map(|angle| angle - 180_f32.copysign(angle));
    (if other.length() < plain.length() { other } else { plain }) + 0.0
}

/// The fields of a frame that has this pose in its parent.
pub fn frame_with(pose: Affine3) -> Frame {
    let (scale, rotation, translate) = pose.to_scale_rotation_translation();
    let rebuilt = Mat3::from_quat(rotation) * Mat3::from_diagonal(scale);
    if rebuilt.abs_diff_eq(pose.matrix3, 1e-5 * scale.abs().max_element()) {
        let (rotate, scale) = (angles_of(rotation), tidy(scale));
        return Frame { translate: tidy(translate), rotate, scale, ..Frame::default() };
    }
    let Mat3 { x_axis, y_axis, z_axis } = pose.matrix3;
    Frame { translate, x_axis, y_axis, z_axis, ..Frame::default() }
}

/// `world_from_local` of the particle that a frame follows.
pub fn carrier_pose(moment: &Moment, frame: &Frame) -> Option<Affine3> {
    let world = &moment.now.world;
    let (group, index) = world.find(Identity { node: frame.follow?, birth: frame.index.into() })?;
    let group = &world.groups[group];
    let rotation = group.rigid().map_or(Quat::IDENTITY, |rigid| rigid.rotation.as_quat());
    Some(Affine3::from_rotation_translation(rotation, group.position(index)))
}

/// The pose of a frame, also of one that the draft has added and that moves nothing yet.
fn pose(draft: &Draft, frame: Wire, moment: &Moment) -> Affine3 {
    let is_new = |&id: &NodeId| moment.now.world.model.frame_of(Some(id)).is_none();
    match frame.filter(is_new).and_then(|id| draft.scene.node(id)?.read::<Frame>()) {
        Some(new) => carrier_pose(moment, &new).unwrap_or_else(|| pose(draft, new.parent, moment)),
        None => moment.pose(frame),
    }
}

/// Gives a frame another parent, or none. What it holds keeps the pose that it has at `moment`.
fn reparent(draft: &mut Draft, frame: NodeId, parent: Wire, moment: &Moment) {
    let Some((node, own)) =
        draft.node(frame).and_then(|node| Some((node.clone(), node.read::<Frame>()?)))
    else {
        return;
    };
    let new_from_old = pose(draft, parent, moment).inverse() * pose(draft, own.parent, moment);
    if own.follow.is_some()
        || !new_from_old.is_finite()
        || new_from_old.abs_diff_eq(Affine3::IDENTITY, 1e-6)
    {
        return draft.set(frame, "parent", Value::Wire(parent));
    }
    let is_driven = node.values.iter().any(|value| matches!(value, Value::Signal(_)));
    if is_driven || own.spin != Vec3::ZERO {
        // Its motion must stay as it is, so a frame between the two takes up the difference.
        let offset = draft
            .add(&format!("{} offset", node.name), &Frame { parent, ..frame_with(new_from_old) });
        return draft.set(frame, "parent", Value::Wire(Some(offset)));
    }
    let local = pose(draft, parent, moment).inverse() * pose(draft, Some(frame), moment);
    draft.update(frame, |_: Frame| Frame { parent, ..frame_with(local) });
}

/// Wires one node into a field of another. A frame that gets a parent keeps its pose.
pub fn connect(draft: &mut Draft, from: NodeId, node: NodeId, field: usize, moment: &Moment) {
    let is_frame = |id| draft.scene.node(id).is_some_and(|node| node.is::<Frame>());
    let is_parent = |own: &Node| own.kind.fields[field].name == "parent";
    if is_frame(from) && is_frame(node) && draft.node(node).is_some_and(|own| is_parent(&own)) {
        reparent(draft, node, Some(from), moment);
    } else {
        draft.apply(Edit::Connect { from, node, field });
    }
}

/// Takes a wire off a field. A frame that loses its parent keeps its pose.
pub fn disconnect(draft: &mut Draft, from: NodeId, node: &Node, field: usize, moment: &Moment) {
    if node.is::<Frame>() && node.kind.fields[field].name == "parent" {
        reparent(draft, node.id, None, moment);
    } else {
        draft.apply(Edit::Disconnect { from, node: node.id, field });
    }
}

/// Makes `parent` carry each of `children`, or with none sets them free. An error names a node that
/// cannot take part.
pub fn attach(
    draft: &mut Draft,
    children: &[NodeId],
    parent: Option<NodeId>,
    moment: &Moment,
) -> Result<(), String> {
    let frame_of = |draft: &mut Draft, node: &Node| match node.is::<Frame>() {
        true => Ok(node.id),
        false => {
            draft.frame_of(node.id).ok_or(format!("`{}` has no frame: tie it instead", node.name))
        }
    };
    let carrier = match parent.and_then(|parent| draft.node(parent)) {
        Some(body) if body.is::<Ball>() || body.is::<RigidBody>() => {
            let frame = Frame { follow: Some(body.id), ..Frame::default() };
            Some(draft.add(&format!("on {}", body.name), &frame))
        }
        Some(node) => Some(frame_of(draft, &node)?),
        None => None,
    };
    for &child in children {
        let Some(child) = draft.node(child) else { continue };
        let mut frame = frame_of(draft, &child)?;
        if !child.is::<Frame>()
            && draft
                .scene
                .users(frame)
                .any(|user| user.id != child.id && !user.is_carried() && !user.is::<Frame>())
        {
            frame = draft.add_frame_to(&child);
        }
        reparent(draft, frame, carrier, moment);
    }
    Ok(())
}
