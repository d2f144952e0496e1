//! Moves, turns and stretches nodes, by rewriting whichever of their fields say where they are.

use std::sync::Arc;

use glam::{Affine3, EulerRot, Quat, Vec3};

use super::draft::{Draft, tidy};
use super::keys;
use super::moment::Moment;
use crate::scene::kinds::*;
use crate::scene::{Declared, Field, Node, NodeId, Scene, Socket};

const TRANSFORM: [&str; 3] = ["translate", "rotate", "scale"];
/// The vector fields that are places, and those that are directions, in nodes that have no frame to
/// move or are moved within it.
const POINTS: [&str; 11] =
    ["position", "centre", "target", "point", "from", "to", "a", "b", "c", "at", "offset"];
const DIRECTIONS: [&str; 4] = ["direction", "normal", "axis", "up"];

/// A change of the world: a stretch and a turn about `pivot`, and then a shift.
#[derive(Clone, Copy, PartialEq)]
pub struct Motion {
    pub pivot: Vec3,
    pub shift: Vec3,
    pub turn: Quat,
    /// A unit vector, and the factor along it.
    pub stretch: (Vec3, f32),
}

impl Motion {
    pub fn none(pivot: Vec3) -> Self {
        Self { pivot, shift: Vec3::ZERO, turn: Quat::IDENTITY, stretch: (Vec3::X, 1.0) }
    }

    pub fn point(&self, point: Vec3) -> Vec3 {
        let (arm, (axis, factor)) = (point - self.pivot, self.stretch);
        let moved = self.turn * (arm + axis * arm.dot(axis) * (factor - 1.0));
        // In this order, a point that is only shifted keeps its other coordinates exactly.
        point + (moved - arm) + self.shift
    }
}

/// Fields of one node, with the values that they had before the motion.
struct Part {
    node: Arc<Node>,
    /// The frame that they are in.
    frame: Wire,
    role: Role,
}

enum Role {
    /// A frame's [`TRANSFORM`].
    Transform([Vec3; 3]),
    Point(&'static str, Vec3),
    Direction(&'static str, Vec3),
    Length(&'static str, f32),
    /// The rows of a list of particles: all of them, or this one.
    Rows(Option<usize>),
}

/// All the fields that follow a drag.
pub struct Placement {
    parts: Vec<Part>,
    moment: Moment,
}

/// Whether it is made at the start, and then moves by itself.
fn is_simulated(node: &Node) -> bool {
    node.kind.output == Some(Socket::Tie)
        || node.kind.output == Some(Socket::Particles) && !node.is::<Source>()
}

fn is_moved_by_its_fields(node: &Node) -> bool {
    let is_point = node.read::<Goal>().is_some_and(|goal| goal.shape.is_none());
    let kinds = [
        Ball::kind,
        Joint::kind,
        Light::kind,
        Camera::kind,
        Vortex::kind,
        Ruler::kind,
        Protractor::kind,
    ];
    is_point
        || kinds.map(|kind| kind()).contains(&node.kind)
        || node.kind.output == Some(Socket::Shape)
}

/// A frame's [`TRANSFORM`], unless a signal other than keys drives a part of it.
fn transform(scene: &Scene, frame: &Node, time: f64) -> Option<[Vec3; 3]> {
    let [translate, rotate, scale] = TRANSFORM.map(|name| keys::vector(scene, frame, name, time));
    Some([translate?, rotate?, scale?]).filter(|_| !frame.muted)
}

pub fn can_move(scene: &Scene, node: &Node, is_start: bool) -> bool {
    let has_a_place = match node.read::<Link>() {
        Some(link) => link.b.is_none(),
        None if node.is::<Frame>() => transform(scene, node, 0.0).is_some(),
        None => {
            node.value("frame").is_some() || node.is::<Particles>() || is_moved_by_its_fields(node)
        }
    };
    has_a_place && (is_start || !is_simulated(node))
}

/// The joints that hold a node at this point of the world.
pub fn joints_at(scene: &Scene, node: NodeId, point: Vec3) -> impl Iterator<Item = &Arc<Node>> {
    let is_there = move |joint: Joint| joint.at.distance(point) < 1e-3 * (1.0 + point.length());
    scene.users(node).filter(move |user| user.read().is_some_and(is_there))
}

impl Placement {
    /// Gives a frame of its own to each node that needs one. `row` narrows a list of particles to
    /// one of them.
    pub fn new(draft: &mut Draft, nodes: &[NodeId], row: Option<usize>, moment: Moment) -> Self {
        let mut placement = Self { parts: Vec::new(), moment };
        let mut nodes = Vec::from(nodes);
        // At the start a pin takes hold wherever its points are, so it is they that must move.
        let pins = Vec::from_iter(
            nodes.iter().filter_map(|&id| draft.node(id)).filter(|node| node.is::<Pin>()),
        );
        for pin in pins.iter().filter(|_| placement.moment.is_start).collect::<Vec<_>>() {
            nodes.retain(|&id| id != pin.id);
            if !placement.add_pinned_ends(&draft.scene, pin) {
                nodes.extend(pin.wire("target").filter(|target| !nodes.contains(target)));
            }
        }
        for &id in &nodes {
            let is_start = placement.moment.is_start;
            if let Some(node) = draft.node(id).filter(|node| can_move(&draft.scene, node, is_start))
            {
                placement.add(draft, &node, &nodes, row);
            }
        }
        if placement.moment.is_start {
            placement.add_followers(&draft.scene, &nodes);
        }
        // What sits in a frame that moves is carried by it already.
        let frames = placement.frames();
        placement.parts.retain(|part| !is_within(&draft.scene, part.frame, &frames));
        placement
    }

    fn frames(&self) -> Vec<NodeId> {
        let frames = self.parts.iter().filter(|part| matches!(part.role, Role::Transform(_)));
        frames.map(|part| part.node.id).collect()
    }

    fn add(&mut self, draft: &mut Draft, node: &Arc<Node>, moved: &[NodeId], row: Option<usize>) {
        if node.is::<Particles>() {
            self.parts.push(Part { node: node.clone(), frame: None, role: Role::Rows(row) });
        } else if node.is::<Link>() {
            self.add_fields(&draft.scene, node, &["anchor"]);
        } else if is_moved_by_its_fields(node) {
            self.add_fields(&draft.scene, node, &POINTS);
            self.add_fields(&draft.scene, node, &DIRECTIONS);
            let radius = keys::vector(&draft.scene, node, "radius", self.moment.time);
            self.parts.extend(radius.map(|radius| Part {
                node: node.clone(),
                frame: None,
                role: Role::Length("radius", radius.x),
            }));
        } else {
            let frame =
                if node.is::<Frame>() { node.id } else { self.own_frame(draft, node, moved) };
            let Some(frame) = draft.node(frame).filter(|frame| !self.frames().contains(&frame.id))
            else {
                return;
            };
            let role = transform(&draft.scene, &frame, self.moment.time).map(Role::Transform);
            // A frame that follows a particle sits in no other.
            let parent = frame.wire("parent").filter(|_| frame.wire("follow").is_none());
            self.parts.extend(role.map(|role| Part { node: frame, frame: parent, role }));
        }
    }

    /// The node's frame if that can be edited and places nothing that stays behind, or else a new
    /// one inside it.
    fn own_frame(&self, draft: &mut Draft, node: &Node, moved: &[NodeId]) -> NodeId {
        let comes_along = |user: &Arc<Node>| {
            moved.contains(&user.id)
                || !node.is_carried() && (user.is_carried() || user.is::<Frame>())
        };
        let is_own = |frame: &Arc<Node>| {
            transform(&draft.scene, frame, self.moment.time).is_some()
                && draft.scene.users(frame.id).all(comes_along)
        };
        let own = node.wire("frame").and_then(|frame| draft.node(frame)).filter(is_own);
        own.map_or_else(|| draft.add_frame_to(node), |frame| frame.id)
    }

    /// Adds those of these fields that the node has as vectors, and that can be set.
    fn add_fields(&mut self, scene: &Scene, node: &Arc<Node>, names: &[&'static str]) {
        let frame = node.wire("frame").filter(|_| !node.is::<Joint>());
        for &name in names {
            let Some(value) = keys::vector(scene, node, name, self.moment.time) else { continue };
            let role = match DIRECTIONS.contains(&name) {
                true => Role::Direction(name, value),
                false => Role::Point(name, value),
            };
            self.parts.push(Part { node: node.clone(), frame, role });
        }
    }

    /// Adds the ends of a rope that a pin holds. False if it holds none.
    fn add_pinned_ends(&mut self, scene: &Scene, pin: &Node) -> bool {
        let Some((node, rope)) = pin.wire("target").and_then(|target| laid_rope(scene, target))
        else {
            return false;
        };
        let held = self.moment.now.world.pins_on(node.id).find(|own| own.0 == pin.id);
        let (held, count) = (held.map(|own| own.1).unwrap_or_default(), self.parts.len());
        for (name, birth) in [("from", 0), ("to", rope.segments.into())] {
            if held.contains(&birth) {
                self.add_fields(scene, node, &[name]);
            }
        }
        self.parts.len() > count
    }

    /// Adds what is tied to the nodes that move: their joints, and the ends of ropes.
    fn add_followers(&mut self, scene: &Scene, moved: &[NodeId]) {
        let frames = self.frames();
        let moves = |node: NodeId| {
            moved.contains(&node)
                || scene
                    .node(node)
                    .is_some_and(|node| is_within(scene, node.wire("frame"), &frames))
        };
        for (node, pin) in scene.active::<Pin>() {
            if moves(node.id) && !pin.target.is_some_and(moves) {
                self.add_pinned_ends(scene, node);
            }
        }
        for (node, joint) in scene.active::<Joint>().filter(|own| !moved.contains(&own.0.id)) {
            let (carried, left): (Vec<_>, Vec<_>) =
                joint.a.into_iter().chain(joint.b).partition(|&end| moves(end));
            let rope = left.first().map(|&end| laid_rope(scene, end));
            if carried.is_empty() || matches!(rope, Some(None)) {
                continue;
            }
            self.add_fields(scene, node, &["at", "axis"]);
            for (rope, Rope { frame, from, to, .. }) in rope.flatten().into_iter() {
                for (name, end) in [("from", from), ("to", to)] {
                    let end = self.moment.pose(frame).transform_point3(end);
                    if joints_at(scene, rope.id, end).any(|own| own.id == node.id) {
                        self.add_fields(scene, rope, &[name]);
                    }
                }
            }
        }
    }

    /// Whether a motion would make keys.
    pub fn is_keyed(&self, scene: &Scene) -> bool {
        let has_track = |node: &Node| {
            (0..node.values.len()).any(|field| keys::track(scene, node, field).is_some())
        };
        self.moment.auto_keys || self.parts.iter().any(|part| has_track(&part.node))
    }

    /// Keys where the nodes are now.
    pub fn key(&self, draft: &mut Draft) {
        for Part { node, role, .. } in &self.parts {
            let names = match role {
                Role::Transform(_) => &TRANSFORM[..2],
                Role::Point(name, _) | Role::Direction(name, _) => std::slice::from_ref(name),
                Role::Length(..) | Role::Rows(_) => &[],
            };
            for field in names.iter().flat_map(|name| Field::find(node.kind.fields, name)) {
                draft.key_as_it_is(node, field, self.moment.time);
            }
        }
    }

    /// Sets each field to what `motion` makes of its first value.
    pub fn apply(&self, draft: &mut Draft, motion: &Motion) {
        for Part { node, frame, role } in &self.parts {
            let pose = self.pose_of(node, *frame);
            let place = |point| {
                point
                    + pose.inverse().transform_vector3(
                        motion.point(pose.transform_point3(point)) - pose.transform_point3(point),
                    )
            };
            let changes = match *role {
                Role::Point(name, point) => vec![(name, point, place(point))],
                Role::Direction(name, way) => {
                    vec![(
                        name,
                        way,
                        pose.inverse().transform_vector3(motion.turn * pose.transform_vector3(way)),
                    )]
                }
                Role::Length(name, length) => {
                    vec![(name, Vec3::splat(length), Vec3::splat(length * motion.stretch.1))]
                }
                Role::Transform(old) => {
                    let last = draft.node(node.id).and_then(|now| {
                        keys::vector(&draft.scene, &now, "rotate", self.moment.time)
                    });
                    let new = [
                        place(old[0]),
                        turned(old[1], last.unwrap_or(old[1]), pose, motion.turn),
                        stretched(old, pose, motion),
                    ];
                    (0..3).map(|part| (TRANSFORM[part], old[part], new[part])).collect()
                }
                Role::Rows(only) => {
                    let Some(old) = node.read::<Particles>() else { continue };
                    let rows = old.rows.iter().enumerate().map(|(row, particle)| match only {
                        Some(only) if only != row => particle,
                        _ => Particle { position: tidy(place(particle.position)), ..particle },
                    });
                    draft.update(node.id, |now: Particles| Particles {
                        rows: rows.collect(),
                        ..now
                    });
                    continue;
                }
            };
            for (name, old, new) in changes {
                // A field that the drag has never changed is not rounded, and gets no key.
                let now = draft
                    .node(node.id)
                    .and_then(|now| keys::vector(&draft.scene, &now, name, self.moment.time));
                if now != Some(old) || !new.abs_diff_eq(old, 1e-6 * old.length()) {
                    draft.set_level_at(node, name, new, &self.moment);
                }
            }
        }
    }

    /// `world_from_local` of the frame that a node's fields are in.
    fn pose_of(&self, node: &Node, frame: Wire) -> Affine3 {
        let carrier = node.wire("follow").and_then(|_| node.read::<Frame>());
        carrier
            .and_then(|frame| super::parenting::carrier_pose(&self.moment, &frame))
            .unwrap_or_else(|| self.moment.pose(frame))
    }
}

/// A rope whose ends are where its fields `from` and `to` say.
fn laid_rope(scene: &Scene, id: NodeId) -> Option<(&Arc<Node>, Rope)> {
    let node = scene.node(id)?;
    Some((node, node.read::<Rope>().filter(|rope| rope.pose.iter().len() == 0)?))
}

fn is_within(scene: &Scene, frame: Wire, frames: &[NodeId]) -> bool {
    let mut chain = std::iter::successors(frame, |&frame| scene.node(frame)?.wire("parent"));
    chain.any(|frame| frames.contains(&frame))
}

/// A frame's field `rotate` after a turn in the world. Of the many angles that mean one rotation,
/// these are the nearest to `last`, so that keys can wind on past a half turn.
fn turned(angles: Vec3, last: Vec3, world_from_parent: Affine3, turn: Quat) -> Vec3 {
    if turn == Quat::IDENTITY {
        return angles;
    }
    let (axis, angle) = turn.to_axis_angle();
    let axis = world_from_parent.inverse().transform_vector3(axis).normalize_or(Vec3::Y);
    let turn =
        Quat::from_axis_angle(axis, angle * world_from_parent.matrix3.determinant().signum());
    let plain = super::parenting::angles_of(turn * rotation_of(angles));
    let [a, b] = [plain, Vec3::new(plain.x, -plain.y, plain.z) + 180.0]
        .map(|angles| angles + ((last - angles) / 360.0).round() * 360.0);
    if a.distance(last) <= b.distance(last) { a } else { b }
}

/// A frame's field `scale`, stretched along whichever of its axes lies nearest to the motion's.
fn stretched([_, angles, scale]: [Vec3; 3], world_from_parent: Affine3, motion: &Motion) -> Vec3 {
    let (axis, factor) = motion.stretch;
    let own = rotation_of(angles).inverse() * world_from_parent.inverse().transform_vector3(axis);
    scale * (1.0 + Vec3::AXES[own.abs().max_position()] * (factor - 1.0))
}

fn rotation_of(angles: Vec3) -> Quat {
    let [x, y, z] = angles.map(f32::to_radians).to_array();
    Quat::from_euler(EulerRot::ZYX, z, y, x)
}
