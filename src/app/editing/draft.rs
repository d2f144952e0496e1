//! Several changes that are made one after another, and are applied as one edit.

use std::sync::Arc;

use glam::{Vec2, Vec3};

use crate::scene::kinds::{Attraction, Frame, Gravity, Obstacle, Plane, Wire};
use crate::scene::{Declared, Edit, Node, NodeId, Scene, Socket, Value};

pub struct Draft {
    /// With the changes so far.
    pub scene: Scene,
    before: Scene,
    edits: Vec<Edit>,
    /// A scene that has particles or attraction, and no gravity, is taken to be meant that way.
    needs_gravity: bool,
}

impl Draft {
    pub fn new(scene: &Scene) -> Self {
        let settles = |node: &Arc<Node>| {
            node.kind.output == Some(Socket::Particles)
                || node.is::<Gravity>()
                || node.is::<Attraction>()
        };
        let needs_gravity = !scene.nodes().iter().any(settles);
        Self { scene: scene.clone(), before: scene.clone(), edits: Vec::new(), needs_gravity }
    }

    /// The whole edit, which also finds room in the graph for the nodes that are new or have grown. `None` if it is empty.
    pub fn finish(mut self) -> Option<Edit> {
        self.edits.first()?;
        let has_grown = |node: &&Arc<Node>| {
            self.before
                .node(node.id)
                .is_some_and(|old| !Arc::ptr_eq(old, node) && node.size().y > old.size().y)
        };
        let groups = self.scene.memberships();
        for id in Vec::from_iter(self.scene.nodes().iter().filter(has_grown).map(|node| node.id)) {
            self.apply(self.scene.moved_clear(groups.get(&id).copied().unwrap_or(id)));
        }
        if self.scene.nodes().iter().any(|node| node.position.is_none()) {
            self.edits.push(self.scene.layout(false));
        }
        Some(Edit::Many(self.edits))
    }

    /// Makes changes that are dropped again if they end in an error.
    pub fn attempt<E>(&mut self, change: impl FnOnce(&mut Self) -> Result<(), E>) -> Result<(), E> {
        let (scene, count) = (self.scene.clone(), self.edits.len());
        change(self).inspect_err(|_| {
            self.scene = scene;
            self.edits.truncate(count);
        })
    }

    pub fn apply(&mut self, edit: Edit) {
        // An error can be ignored here: it recurs, and is reported, when the whole edit is applied.
        self.scene.apply(edit.clone()).ok();
        self.edits.push(edit);
    }

    /// Adds a node under a free name that starts with `name`.
    pub fn add<T: Declared>(&mut self, name: &str, fields: &T) -> NodeId {
        self.add_node(Node::of(name, fields), None)
    }

    /// The same, as near to a place in the graph as there is room. A node with no name takes that
    /// of its kind.
    pub fn add_node(&mut self, node: Node, place: Option<Vec2>) -> NodeId {
        let stem = if node.name.is_empty() {
            node.kind.name.to_lowercase()
        } else {
            node.name.to_string()
        };
        let position = place.map(|place| self.scene.free_place(place, node.size()));
        let (id, name) = (node.id, self.scene.unused_name(&stem).into());
        self.apply(Edit::Add(Node { name, position, ..node }));
        id
    }

    pub fn node(&self, id: NodeId) -> Option<Arc<Node>> {
        self.scene.node(id).cloned()
    }

    /// Sets the field called `name`, which the node's kind must have.
    pub fn set(&mut self, node: NodeId, name: &str, value: Value) {
        if let Some(node) = self.node(node) {
            self.apply(node.setting(name, value));
        }
    }

    pub fn set_vector(&mut self, node: NodeId, name: &str, vector: Vec3) {
        self.set(node, name, Value::Vector(tidy(vector)));
    }

    /// Changes a node through the struct of its kind. Fields that a signal drives stay driven.
    pub fn update<T: Declared>(&mut self, node: NodeId, change: impl FnOnce(T) -> T) {
        let Some(old) = self.scene.node(node).and_then(|node| node.read::<T>()) else { return };
        let fields = old.values().into_iter().zip(change(old).values()).enumerate();
        for (field, (_, value)) in fields.filter(|(_, (old, new))| old != new) {
            self.apply(Edit::Set { node, field, value });
        }
    }

    /// Gives a node a frame of its own that moves nothing yet, inside any that it has.
    pub fn add_frame_to(&mut self, node: &Node) -> NodeId {
        let frame = Frame { parent: node.wire("frame"), ..Frame::default() };
        let frame = self.add(&format!("{} frame", node.name), &frame);
        self.set(node.id, "frame", Value::Wire(Some(frame)));
        frame
    }

    /// The frame of a node, which is made if it has none. `None` if it cannot have one.
    pub fn frame_of(&mut self, node: NodeId) -> Wire {
        let node = self.node(node).filter(|node| node.value("frame").is_some())?;
        node.wire("frame").or_else(|| Some(self.add_frame_to(&node)))
    }

    /// Whether things fall, or will once gravity has been added.
    pub fn has_weight(&self) -> bool {
        self.needs_gravity || self.scene.active::<Gravity>().next().is_some()
    }

    pub fn add_gravity_if_needed(&mut self) {
        if std::mem::take(&mut self.needs_gravity) {
            self.add("", &Gravity::default());
        }
    }

    /// A level plane through `point`, which is drawn with this side in metres.
    pub fn add_floor(&mut self, point: Vec3, extent: f32) -> NodeId {
        let shape = Some(self.add("", &Plane { point, extent, ..Plane::default() }));
        self.add("floor", &Obstacle { shape, ..Obstacle::default() })
    }
}

/// To five figures of its largest part, which keeps a file readable at any scale.
pub fn tidy(vector: Vec3) -> Vec3 {
    let largest = f64::from(vector.abs().max_element());
    let scale = libm::exp10(4.0 - libm::log10(largest.max(1e-30)).floor());
    ((vector.as_dvec3() * scale).round() / scale).as_vec3() + 0.0
}

pub fn tidy_number(number: f32) -> f32 {
    tidy(Vec3::splat(number)).x
}
