//! The size of each node on the canvas, and places for those that have none.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec2;

use super::kinds::{NodeGroup, Note};
use super::{Edit, Node, NodeId, Scene, Value};

pub const NODE_WIDTH: f32 = 132.0;
pub const ROW_HEIGHT: f32 = 18.0;
/// From a group's box to the nodes in it: at its sides and bottom, and at its top.
pub const GROUP_MARGIN: Vec2 = Vec2::new(10.0, 32.0);
const GAP: Vec2 = Vec2::new(36.0, 12.0);
const COLUMN: f32 = NODE_WIDTH + GAP.x;

/// About how many letters fit in a line of a note.
const NOTE_LETTERS: usize = 18;

/// Up to this many blocks are fitted into the gaps of a graph. More go below it.
const MOST_FITTED: usize = 16;

/// A top left corner and a size.
type Area = (Vec2, Vec2);

impl Node {
    /// The fields that have a pin on the canvas: wires, and numbers that a signal drives.
    pub fn pins(&self) -> impl Iterator<Item = usize> {
        let pinned = |&index: &usize| {
            let field = &self.kind.fields[index];
            field.is_wire() && field.socket.is_some()
                || matches!(self.values[index], Value::Signal(_))
        };
        (0..self.values.len()).filter(pinned)
    }

    /// A title, then a row for each pin or each line of a note.
    pub fn size(&self) -> Vec2 {
        let lines = |note: Note| -> usize {
            note.text.lines().map(|line| line.chars().count().div_ceil(NOTE_LETTERS).max(1)).sum()
        };
        let rows = self.read().map_or_else(|| self.pins().count(), lines) as f32;
        Vec2::new(NODE_WIDTH, ROW_HEIGHT * (1.5 + rows) + 4.0 * rows.min(1.0))
    }
}

impl Scene {
    /// For each node that is in a group: that group.
    pub(crate) fn memberships(&self) -> BTreeMap<NodeId, NodeId> {
        let is_plain = |&id: &NodeId| self.node(id).is_some_and(|node| !node.is::<NodeGroup>());
        let mut groups = BTreeMap::new();
        for node in self.nodes().iter().rev() {
            if let Some(NodeGroup { members, .. }) = node.read() {
                groups.extend(members.iter().copied().filter(is_plain).map(|id| (id, node.id)));
            }
        }
        groups
    }

    /// Places each node that has no position, or every node if `all`, so that none overlaps.
    ///
    /// A block is a group, or a node that feeds no other with the tree that grows to its left. A
    /// new block goes beside a node that it is wired to, and many are packed into a rough square.
    pub(crate) fn layout(&self, all: bool) -> Edit {
        let placed = self.nodes().iter().filter(|node| !all && node.position.is_some());
        let done: BTreeSet<_> = placed.map(|node| node.id).collect();
        let mut taken = if all { Vec::new() } else { self.taken() };
        let blocks = Blocks::of(self, done);
        let corners = if taken.is_empty() || blocks.len() > MOST_FITTED {
            packed(&blocks, floor(&taken))
        } else {
            let origin = taken.iter().map(|area| area.0).fold(Vec2::INFINITY, Vec2::min);
            let fit = |block: &Block| {
                let wanted = block.beside_its_owner(self).unwrap_or(origin);
                let corner = nearest_free(&taken, wanted, block.size);
                taken.push((corner, block.size));
                corner
            };
            blocks.iter().map(fit).collect()
        };
        let places = blocks.iter().zip(corners).flat_map(|(block, corner)| {
            block.places.iter().map(move |&(id, place)| Edit::Place(id, corner + place))
        });
        Edit::Many(places.collect())
    }

    /// The area of each node that has a position and is not folded away. That of a group is the box
    /// round its members, or if it is folded a node at the corner of that box.
    pub(crate) fn areas(&self) -> BTreeMap<NodeId, Area> {
        let own = |node: &Node| Some((node.id, (node.position?, node.size())));
        let mut areas: BTreeMap<_, _> = self.nodes().iter().filter_map(|node| own(node)).collect();
        let mut boxes = BTreeMap::new();
        for (member, group) in self.memberships() {
            let area = if self.is_folded(group) {
                areas.remove(&member)
            } else {
                areas.get(&member).copied()
            };
            if let Some((at, size)) = area {
                let [low, high] = boxes.entry(group).or_insert([at, at]);
                (*low, *high) = (low.min(at), high.max(at + size));
            }
        }
        areas.extend(boxes.into_iter().map(|(group, [low, high])| {
            (group, (low - GROUP_MARGIN, self.size_of_group(group, high - low)))
        }));
        areas
    }

    pub(crate) fn is_folded(&self, group: NodeId) -> bool {
        self.node(group).and_then(|group| group.value("folded")) == Some(&Value::Flag(true))
    }

    fn size_of_group(&self, group: NodeId, members: Vec2) -> Vec2 {
        let folded = self.node(group).filter(|_| self.is_folded(group));
        folded.map_or(members + GROUP_MARGIN + GROUP_MARGIN.x, |group| group.size())
    }

    /// A group and its members.
    pub(crate) fn with_members(&self, group: NodeId) -> Vec<NodeId> {
        let members = self.memberships().into_iter().filter(|own| own.1 == group);
        members.map(|own| own.0).chain([group]).collect()
    }

    /// Lays out a group's members afresh, in the room that is nearest to them.
    pub(crate) fn gather(&self, group: NodeId) -> Edit {
        let own = self.with_members(group);
        let others = self.nodes().iter().map(|node| node.id).filter(|id| !own.contains(id));
        let places = Blocks::of(self, others.collect()).into_iter().flat_map(|block| {
            let corner = self.room_for(group, block.size);
            block.places.into_iter().map(move |(id, place)| Edit::Place(id, corner + place))
        });
        Edit::Many(places.collect())
    }

    /// Moves a group whole, if its box covers other nodes.
    pub(crate) fn moved_clear(&self, group: NodeId) -> Edit {
        let area = self.areas().get(&group).copied();
        let shift = area.map_or(Vec2::ZERO, |(at, size)| self.room_for(group, size) - at);
        let moved = |id| Some(Edit::Place(id, self.node(id)?.position? + shift));
        Edit::Many(self.with_members(group).into_iter().filter_map(moved).collect())
    }

    /// The corner nearest to a group's at which a box of this size covers none but its own nodes.
    fn room_for(&self, group: NodeId, size: Vec2) -> Vec2 {
        let mut areas = self.areas();
        let wanted = areas.get(&group).map_or(Vec2::ZERO, |area| area.0);
        self.with_members(group).iter().for_each(|id| _ = areas.remove(id));
        nearest_free(&Vec::from_iter(areas.into_values()), wanted, size)
    }

    fn taken(&self) -> Vec<Area> {
        self.areas().into_values().collect()
    }

    /// The place nearest to `wanted` where a node of this size overlaps no other.
    pub(crate) fn free_place(&self, wanted: Vec2, size: Vec2) -> Vec2 {
        nearest_free(&self.taken(), wanted, size)
    }
}

/// The height that is just below them all.
fn floor(taken: &[Area]) -> f32 {
    taken.iter().map(|(at, size)| at.y + size.y + GAP.y).fold(0.0, f32::max)
}

/// The first place from `place` on, going down or else up, where this size overlaps nothing.
fn first_free(taken: &[Area], mut place: Vec2, size: Vec2, goes_down: bool) -> Vec2 {
    let margin = Vec2::splat(GAP.y / 2.0);
    while let Some((at, other)) = taken.iter().find(|&&(at, other)| {
        (place.cmplt(at + other + margin) & at.cmplt(place + size + margin)).all()
    }) {
        place.y = match goes_down {
            true => (at.y + other.y + GAP.y).max(place.y.next_up()),
            false => (at.y - size.y - GAP.y).min(place.y.next_down()),
        };
    }
    place
}

/// Searches the columns near `wanted`, down and up.
fn nearest_free(taken: &[Area], wanted: Vec2, size: Vec2) -> Vec2 {
    let columns = [0.0, 1.0, -1.0, 2.0, -2.0, 3.0, 4.0, 5.0, 6.0];
    let places = columns.into_iter().flat_map(|column| {
        [true, false].map(|down| first_free(taken, wanted + Vec2::X * COLUMN * column, size, down))
    });
    // A graph is read rightwards and downwards, so the other ways count double.
    let cost = |place: &Vec2| (place - wanted).max((wanted - place) * 2.0).length();
    places.min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or(wanted)
}

/// The corner of each block, in stacks that stand side by side from the height `top` down.
fn packed(blocks: &[Block], top: f32) -> Vec<Vec2> {
    let sizes = blocks.iter().map(|block| block.size + GAP);
    let width = sizes.clone().map(|size| size.x).fold(COLUMN, f32::max);
    let length: f32 = sizes.clone().map(|size| size.y).sum();
    // The graph's panel is a little taller than it is wide.
    let stacks = (length / width / 1.2).sqrt().round().max(1.0);
    let (mut corner, mut right) = (Vec2::ZERO, 0.0_f32);
    let place = |size: Vec2| {
        if corner.y >= length / stacks {
            corner = Vec2::new(right, 0.0);
        }
        right = right.max(corner.x + size.x);
        corner.y += size.y;
        corner + Vec2::Y * (top - size.y)
    };
    sizes.map(place).collect()
}

/// Nodes that are laid out together.
#[derive(Default)]
struct Block {
    /// From its own corner.
    places: Vec<(NodeId, Vec2)>,
    size: Vec2,
}

impl Block {
    /// Where it would be to the left of a placed node that it feeds, or to the right of one that
    /// feeds it.
    fn beside_its_owner(&self, scene: &Scene) -> Option<Vec2> {
        let fed = |&(id, _): &(NodeId, _)| scene.users(id).find_map(|user| user.position);
        let feeding = |&(id, _): &(NodeId, _)| {
            scene.node(id)?.feeders().find_map(|from| scene.node(from)?.position)
        };
        let left = self.places.iter().find_map(fed).map(|at| at - Vec2::X * (self.size.x + GAP.x));
        left.or_else(|| Some(self.places.iter().find_map(feeding)? + Vec2::X * COLUMN))
    }
}

/// Sorts the nodes that are not yet `done` into blocks.
struct Blocks<'a> {
    scene: &'a Scene,
    groups: BTreeMap<NodeId, NodeId>,
    done: BTreeSet<NodeId>,
}

impl Blocks<'_> {
    fn of(scene: &Scene, done: BTreeSet<NodeId>) -> Vec<Block> {
        let mut blocks = Blocks { scene, groups: scene.memberships(), done };
        let feeders: BTreeSet<_> = scene.nodes().iter().flat_map(|node| node.feeders()).collect();
        let (inner, roots): (Vec<_>, Vec<_>) =
            scene.nodes().iter().map(|node| node.id).partition(|id| feeders.contains(id));
        let order = Vec::from_iter(roots.into_iter().chain(inner));
        let mut members = BTreeMap::<_, Vec<_>>::new();
        for &id in &order {
            blocks.groups.get(&id).inspect(|&&group| members.entry(group).or_default().push(id));
        }
        let mut all = Vec::new();
        for id in order {
            let owner = blocks.groups.get(&id).copied().unwrap_or(id);
            let block = match members.remove(&owner) {
                Some(members) => blocks.group(owner, &members),
                None => blocks.trees(&[id], None),
            };
            all.extend(Some(block).filter(|block| !block.places.is_empty()));
        }
        all
    }

    fn group(&mut self, group: NodeId, members: &[NodeId]) -> Block {
        let Block { mut places, size } = self.trees(members, Some(group));
        places.iter_mut().for_each(|place| place.1 += GROUP_MARGIN);
        places.extend(self.done.insert(group).then_some((group, Vec2::ZERO)));
        Block { places, size: self.scene.size_of_group(group, size) }
    }

    /// The trees of these nodes, one below another, as far as they stay in `group`.
    fn trees(&mut self, roots: &[NodeId], group: Option<NodeId>) -> Block {
        // For each column, from the right: the height that it is filled to.
        let (mut floors, mut cells) = (Vec::<f32>::new(), Vec::new());
        for &root in roots {
            let mut pending = vec![(root, 0, floors.iter().copied().fold(0.0, f32::max))];
            while let Some((id, column, top)) = pending.pop() {
                let is_own = |_: &_| self.groups.get(&id).copied() == group && self.done.insert(id);
                let Some(node) = self.scene.node(id).filter(is_own) else { continue };
                floors.resize(floors.len().max(column + 1), 0.0);
                let y = floors[column].max(top);
                floors[column] = y + node.size().y + GAP.y;
                cells.push((id, column, y));
                let feeders = Vec::from_iter(node.feeders());
                pending.extend(feeders.into_iter().rev().map(|from| (from, column + 1, y)));
            }
        }
        let place = |(id, column, y): (NodeId, usize, f32)| {
            (id, Vec2::new((floors.len() - 1 - column) as f32 * COLUMN, y))
        };
        let height = floors.iter().copied().fold(0.0, f32::max);
        Block {
            places: cells.into_iter().map(place).collect(),
            size: (Vec2::new(floors.len() as f32 * COLUMN, height) - GAP).max(Vec2::ZERO),
        }
    }
}
