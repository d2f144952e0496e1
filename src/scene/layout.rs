//! The size of each node on the canvas, and places for those that have none.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec2;

use super::{Edit, Node, NodeId, Scene, Value};

pub const NODE_WIDTH: f32 = 132.0;
pub const ROW_HEIGHT: f32 = 18.0;
const GAP: Vec2 = Vec2::new(36.0, 12.0);

impl Node {
    /// The fields that have a pin on the canvas: wires, and numbers that a signal drives.
    pub fn pins(&self) -> impl Iterator<Item = usize> {
        let pinned = |&index: &usize| {
            self.kind.fields[index].is_wire() || matches!(self.values[index], Value::Signal(_))
        };
        (0..self.values.len()).filter(pinned)
    }

    /// A title, then a row for each pin.
    pub fn size(&self) -> Vec2 {
        let pins = self.pins().count() as f32;
        Vec2::new(NODE_WIDTH, ROW_HEIGHT * (1.5 + pins) + 4.0 * pins.min(1.0))
    }
}

impl Scene {
    /// Places each node that has no position, or every node if `all`, so that none overlaps.
    ///
    /// Each node that feeds no other starts a tree, which grows to the left. Trees stack downwards.
    pub(crate) fn layout(&self, all: bool) -> Edit {
        let mut layout = Layout {
            scene: self,
            taken: Vec::new(),
            done: BTreeSet::new(),
            places: Vec::new(),
            depths: BTreeMap::new(),
        };
        for node in self.nodes().iter().filter(|_| !all) {
            if let Some(position) = node.position {
                layout.done.insert(node.id);
                layout.taken.push((position, node.size()));
            }
        }
        let feeders: BTreeSet<_> =
            self.nodes().iter().flat_map(|node| node.inputs()).map(|wire| wire.1).collect();
        let (inner, roots): (Vec<_>, Vec<_>) =
            self.nodes().iter().partition(|node| feeders.contains(&node.id));
        for node in roots.into_iter().chain(inner) {
            // A tree starts below the last, so that wires stay short and seldom cross.
            let floor =
                layout.taken.iter().map(|(at, size)| at.y + size.y + GAP.y).fold(0.0, f32::max);
            layout.place(node, floor);
        }
        Edit::Many(layout.places)
    }

    /// The height on the canvas that is just below every node.
    pub(super) fn floor(&self) -> f32 {
        self.nodes()
            .iter()
            .filter_map(|node| Some(node.position?.y + node.size().y + GAP.y))
            .fold(0.0, f32::max)
    }

    /// The first place at or below `wanted` where a node of this size overlaps no other.
    pub(crate) fn free_place(&self, wanted: Vec2, size: Vec2) -> Vec2 {
        let taken: Vec<_> =
            self.nodes().iter().filter_map(|node| Some((node.position?, node.size()))).collect();
        first_free(&taken, wanted, size)
    }
}

fn first_free(taken: &[(Vec2, Vec2)], mut place: Vec2, size: Vec2) -> Vec2 {
    let margin = Vec2::splat(GAP.y / 2.0);
    while let Some((at, other)) = taken.iter().find(|&&(at, other)| {
        (place.cmplt(at + other + margin) & at.cmplt(place + size + margin)).all()
    }) {
        place.y = (at.y + other.y + GAP.y).max(place.y.next_up());
    }
    place
}

struct Layout<'a> {
    scene: &'a Scene,
    taken: Vec<(Vec2, Vec2)>,
    done: BTreeSet<NodeId>,
    places: Vec<Edit>,
    depths: BTreeMap<NodeId, u16>,
}

impl Layout<'_> {
    /// The length of the longest chain of wires that ends at the node.
    fn depth(&mut self, node: &Node) -> u16 {
        if let Some(&depth) = self.depths.get(&node.id) {
            return depth;
        }
        let inputs = node.inputs().filter_map(|(_, id)| self.scene.node(id));
        let depth = inputs.map(|input| self.depth(input) + 1).max().unwrap_or(0);
        self.depths.insert(node.id, depth);
        depth
    }

    fn place(&mut self, node: &Node, top: f32) {
        if !self.done.insert(node.id) {
            return;
        }
        let column = f32::from(self.depth(node)) * (NODE_WIDTH + GAP.x);
        let position = first_free(&self.taken, Vec2::new(column, top), node.size());
        self.taken.push((position, node.size()));
        self.places.push(Edit::Place(node.id, position));
        for input in node.inputs().filter_map(|(_, id)| self.scene.node(id)) {
            self.place(input, position.y);
        }
    }
}
