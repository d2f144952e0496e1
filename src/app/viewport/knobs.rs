//! The small handles on the selected thing: a rope's ends, a cloth's corners, a shape's sides.

use std::rc::Rc;
use std::sync::Arc;

use glam::{Affine3, Vec3};

use crate::app::editing::{Draft, Moment, can_move, joints_at, keys, tidy};
use crate::app::session::Session;
use crate::scene::kinds::{Ball, Cloth, SoftBody};
use crate::scene::{Node, Scene, Socket, Value};

/// Where a knob can go.
#[derive(Clone, Copy)]
pub enum Track {
    Anywhere,
    /// In the plane that has this normal.
    Plane(Vec3),
    /// It sets a length, which is `size` now and grows by 1 when the knob moves by `way`.
    Line {
        way: Vec3,
        size: f32,
    },
}

type Setter = dyn Fn(&mut Draft, Vec3, &Moment);

#[derive(Clone)]
pub struct Knob {
    pub at: Vec3,
    pub track: Track,
    /// Makes the edit for a shift of the knob.
    pub set: Rc<Setter>,
}

/// A node whose fields are in a frame.
struct Owner<'a> {
    node: &'a Arc<Node>,
    pose: Affine3,
    scene: &'a Scene,
    time: f64,
}

/// Those of the selected node, if it is selected alone.
pub fn of_selection(session: &Session) -> Vec<Knob> {
    let scene = session.scene();
    let is_editable = |node: &&Arc<Node>| {
        let is_posed = matches!(node.value("pose"), Some(Value::Table(cells)) if !cells.is_empty());
        session.selection().len() == 1 && can_move(scene, node, session.is_at_start()) && !is_posed
    };
    let Some(node) = scene.node(session.selected).filter(is_editable) else { return Vec::new() };
    let is_used_shape =
        node.kind.output == Some(Socket::Shape) && scene.users(node.id).next().is_some();
    if is_used_shape || node.is_carried() {
        return Vec::new();
    }
    // A soft body fits its shape to its own size.
    let shape =
        node.wire("shape").filter(|_| !node.is::<SoftBody>()).and_then(|shape| scene.node(shape));
    let pose = session.player.status.now.pose(node.wire("frame")).as_affine3();
    let owner = Owner { node: shape.unwrap_or(node), pose, scene, time: session.time() };
    let points =
        ["from", "to", "a", "b", "c", "target"].into_iter().filter_map(|name| owner.point(name));
    points.chain(owner.corners()).chain(owner.sides()).collect()
}

impl Owner<'_> {
    fn vector(&self, name: &str) -> Option<Vec3> {
        keys::vector(self.scene, self.node, name, self.time)
    }

    /// A field that is a point. The joints that hold the node there come along.
    fn point(&self, name: &'static str) -> Option<Knob> {
        let (node, local_from_world) = (self.node.clone(), self.pose.inverse());
        let at = self.pose.transform_point3(self.vector(name)?);
        let joints = Vec::from_iter(joints_at(self.scene, node.id, at).map(|joint| joint.id));
        let set = move |draft: &mut Draft, shift: Vec3, moment: &Moment| {
            draft.set_level_at(&node, name, local_from_world.transform_point3(at + shift), moment);
            joints.iter().for_each(|&joint| draft.set_vector(joint, "at", at + shift));
        };
        Some(Knob { at, track: Track::Anywhere, set: Rc::new(set) })
    }

    /// A cloth's corners. Each stretches it away from the opposite one.
    fn corners(&self) -> Vec<Knob> {
        let Some(Cloth { centre, across, along, .. }) = self.node.read() else { return Vec::new() };
        let (id, pose) = (self.node.id, self.pose);
        let normal = pose.transform_vector3(across).cross(pose.transform_vector3(along));
        let knob = |signs: [f32; 2]| {
            let sides = [across * signs[0], along * signs[1]];
            let set = move |draft: &mut Draft, shift: Vec3, _: &Moment| {
                let shift = pose.inverse().transform_vector3(shift);
                let [u, v] = sides.map(|side| (shift.dot(side) / side.length_squared()).max(-0.95));
                draft.update(id, |cloth: Cloth| Cloth {
                    centre: tidy(centre + (sides[0] * u + sides[1] * v) / 2.0),
                    across: tidy(across * (1.0 + u)),
                    along: tidy(along * (1.0 + v)),
                    ..cloth
                });
            };
            let at = pose.transform_point3(centre + (sides[0] + sides[1]) / 2.0);
            Knob { at, track: Track::Plane(normal.normalize_or(Vec3::Y)), set: Rc::new(set) }
        };
        [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]].map(knob).into()
    }

    /// The faces of a box, the ends of a cylinder, and a radius.
    fn sides(&self) -> Vec<Knob> {
        let faces = (0..3).flat_map(|axis| [1.0, -1.0].map(|sign| ("size", axis, sign)));
        let round = [("height", 1, 1.0), ("height", 1, -1.0), ("radius", 0, -1.0)];
        faces.chain(round).filter_map(|(name, axis, sign)| self.side(name, axis, sign)).collect()
    }

    /// The knob on one side, along one axis. The opposite side stays where it is, unless the field
    /// sets the size in every direction.
    fn side(&self, name: &'static str, axis: usize, sign: f32) -> Option<Knob> {
        let middle = if self.node.is::<Ball>() { "position" } else { "centre" };
        let (old, centre, node) = (self.vector(name)?, self.vector(middle)?, self.node.clone());
        let is_vector = matches!(node.value(name), Some(Value::Vector(_)));
        let (size, outwards) = (old[axis], Vec3::AXES[axis] * sign);
        let (reach, is_even) =
            (if name == "radius" { 1.0 } else { 0.5 }, name != "height" && !is_vector);
        let way = self.pose.transform_vector3(outwards * if is_even { reach } else { 1.0 });
        let set = move |draft: &mut Draft, shift: Vec3, moment: &Moment| {
            let growth = (shift.dot(way) / way.length_squared()).max(-0.99 * size);
            let grown = if is_vector { Vec3::AXES[axis] } else { Vec3::ONE };
            draft.set_level_at(&node, name, old + grown * growth, moment);
            if !is_even {
                draft.set_level_at(&node, middle, centre + outwards * growth / 2.0, moment);
            }
        };
        let at = self.pose.transform_point3(centre + outwards * size * reach);
        Some(Knob { at, track: Track::Line { way, size }, set: Rc::new(set) })
    }
}
