//! The document: nodes, wires, edits with undo, validation, and the RON file.

#[macro_use]
mod declare;
mod address;
mod changes;
mod comments;
mod copy;
mod edit;
mod equality;
mod expression;
mod field;
pub mod gallery;
mod into_field;
pub mod kinds;
mod layout;
mod node_list;
mod outline;
mod read;
mod read_value;
mod take;
mod typed;
mod undo;
mod value;
mod write;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::Vec2;

pub use address::Address;
pub use declare::IntoField;
pub use declare::{Declared, Record, Rows};
pub use edit::{Edit, EditError};
pub use expression::{Dialect, Formula};
pub use field::{Class, Field, Kind, Socket, Type};
pub use layout::{GROUP_MARGIN, NODE_WIDTH, ROW_HEIGHT};
pub use take::{Cue, Grip, Identity, Take};
pub use undo::Document;
pub use value::{Value, comma_hint, format_interval, format_number, parse_interval};

use kinds::Settings;
use node_list::NodeList;

/// The version of the scene format that is written, and the newest that is read.
const VERSION: u32 = 1;

/// Names a node for as long as the program runs, whatever it is renamed to. It is never saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u64);

impl NodeId {
    /// The scene's settings, which are edited as a node's fields are.
    pub(crate) const SETTINGS: Self = Self(0);
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub id: NodeId,
    pub name: Arc<str>,
    pub kind: &'static Kind,
    /// One for each of the kind's fields.
    pub values: Vec<Value>,
    /// A muted node stays in the graph, and has no effect.
    pub muted: bool,
    /// Its top left corner on the canvas, if it was ever placed.
    pub position: Option<Vec2>,
}

impl Node {
    pub fn new(name: &str, kind: &'static Kind) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self {
            id: NodeId(NEXT.fetch_add(1, Ordering::Relaxed)),
            name: name.into(),
            kind,
            values: kind.fields.iter().map(|field| field.default.clone()).collect(),
            muted: false,
            position: None,
        }
    }

    pub fn of<T: Declared>(name: &str, fields: &T) -> Self {
        Self { values: fields.values(), ..Self::new(name, T::kind()) }
    }

    pub fn is<T: Declared>(&self) -> bool {
        self.kind == T::kind()
    }

    /// The fields as their struct, if the node is of that kind. Driven fields have their defaults.
    pub fn read<T: Declared>(&self) -> Option<T> {
        self.is::<T>().then(|| T::from_values(self.values.iter().cloned()))
    }

    pub fn fields(&self) -> impl Iterator<Item = (&'static Field, &Value)> {
        self.kind.fields.iter().zip(&self.values)
    }

    /// The value of the field called `name`, if it has one.
    pub fn value(&self, name: &str) -> Option<&Value> {
        self.fields().find(|(field, _)| field.name == name).map(|(_, value)| value)
    }

    /// The edit that sets the field called `name`, which its kind must have.
    pub fn setting(&self, name: &str, value: Value) -> Edit {
        Edit::Set {
            node: self.id,
            field: Field::find(self.kind.fields, name).expect("its kind has the field"),
            value,
        }
    }

    /// Each wire that comes in: the field that it feeds, and the node that it comes from.
    pub fn inputs(&self) -> impl Iterator<Item = (usize, NodeId)> {
        (0..)
            .zip(&self.values)
            .flat_map(|(field, value)| value.wired().iter().map(move |&id| (field, id)))
    }

    /// The nodes that it is built from. A group only lists its members, and is built from none.
    pub fn feeders(&self) -> impl Iterator<Item = NodeId> {
        self.inputs().filter(|wire| self.kind.fields[wire.0].socket.is_some()).map(|wire| wire.1)
    }

    /// The node that is wired into the field called `name`.
    pub fn wire(&self, name: &str) -> Option<NodeId> {
        self.value(name)?.wired().first().copied()
    }

    /// Whether it is a pin or a tie, whose frame carries it along but does not place it.
    pub fn is_carried(&self) -> bool {
        self.is::<kinds::Pin>() || self.kind.output == Some(Socket::Tie)
    }

    /// Whether adding or removing it changes only the picture. A camera that rides has a state.
    fn is_cosmetic(&self) -> bool {
        match self.read::<kinds::Camera>() {
            Some(camera) => camera.rides.is_none(),
            None => self.kind.fields.iter().all(|field| field.class == Class::Cosmetic),
        }
    }

    /// Whether both are of one kind, and agree in every field of class `class` or above.
    pub fn agrees_with(&self, other: &Self, class: Class) -> bool {
        self.kind == other.kind
            && self.fields().zip(&other.values).all(|((field, a), b)| field.class < class || a == b)
    }
}

/// A graph of nodes and the settings to run it with. Cloning is cheap: clones share their nodes.
///
/// One that was read from a take also has that run's inputs, which a simulation replays.
#[derive(Clone, Debug)]
pub struct Scene {
    settings: Arc<Node>,
    nodes: NodeList,
    /// A recorded run, which ends with these nodes.
    pub(crate) take: Option<Arc<Take>>,
    /// Those of the file that it was read from.
    comments: comments::Comments,
}

impl Default for Scene {
    fn default() -> Self {
        let settings = Node { id: NodeId::SETTINGS, ..Node::new("settings", Settings::kind()) };
        Self {
            settings: Arc::new(settings),
            nodes: NodeList::default(),
            take: None,
            comments: Default::default(),
        }
    }
}

impl Scene {
    pub(crate) fn settings(&self) -> Settings {
        self.settings.read().unwrap_or_default()
    }

    /// Every node but the settings, in the order of the file.
    pub(crate) fn nodes(&self) -> &NodeList {
        &self.nodes
    }

    /// The settings, and then the other nodes.
    fn all(&self) -> impl Iterator<Item = &Arc<Node>> {
        [&self.settings].into_iter().chain(self.nodes.iter())
    }

    pub(crate) fn node(&self, id: NodeId) -> Option<&Arc<Node>> {
        if id == NodeId::SETTINGS { Some(&self.settings) } else { self.nodes.get(id) }
    }

    pub(crate) fn named(&self, name: &str) -> Option<&Arc<Node>> {
        if name == &*self.settings.name { Some(&self.settings) } else { self.nodes.named(name) }
    }

    /// The nodes of one kind that are not muted, with their fields.
    pub(crate) fn active<T: Declared>(&self) -> impl Iterator<Item = (&Arc<Node>, T)> {
        self.nodes().iter().filter(|node| !node.muted).filter_map(|node| Some((node, node.read()?)))
    }

    /// The nodes that are built from this one.
    pub(crate) fn users(&self, id: NodeId) -> impl Iterator<Item = &Arc<Node>> {
        self.nodes().iter().filter(move |node| node.feeders().any(|from| from == id))
    }

    /// The shapes that are wired to nothing.
    pub(crate) fn unused_shapes(&self) -> impl Iterator<Item = NodeId> {
        let used: BTreeSet<_> = self.nodes().iter().flat_map(|node| node.feeders()).collect();
        let shapes = self.nodes().iter().filter(|node| node.kind.output == Some(Socket::Shape));
        shapes.map(|node| node.id).filter(move |id| !used.contains(id))
    }

    /// The nodes, each after all those that are wired into it.
    pub(crate) fn in_dependency_order(&self) -> Vec<&Arc<Node>> {
        self.nodes.in_dependency_order()
    }

    /// `stem`, with a number after it if that is needed to make it unique.
    pub(crate) fn unused_name(&self, stem: &str) -> String {
        let name = |number| if number == 1 { stem.to_owned() } else { format!("{stem} {number}") };
        // Bisection finds the end of a long run of taken numbers.
        let (mut taken, mut free) = (0, 1);
        while self.named(&name(free)).is_some() {
            (taken, free) = (free, free + 1 + free / 16);
        }
        while free - taken > 1 {
            let middle = usize::midpoint(taken, free);
            *(if self.named(&name(middle)).is_some() { &mut taken } else { &mut free }) = middle;
        }
        name(free)
    }

    /// The most earlier steps that a picture of it shows.
    pub(crate) fn longest_trail(&self) -> usize {
        self.active::<kinds::Look>().map(|(_, look)| look.trail as usize).max().unwrap_or(0)
    }

    /// Whether the two differ only in ways that no run can notice.
    pub(crate) fn runs_like(&self, other: &Self) -> bool {
        let [a, b] = [self, other]
            .map(|scene| scene.all().filter(|node| !node.is_cosmetic()).collect::<Vec<_>>());
        let alike = |(a, b): (&&Arc<Node>, &&Arc<Node>)| {
            Arc::ptr_eq(a, b)
                || (a.id == b.id && a.muted == b.muted && a.agrees_with(b, Class::Parameter))
        };
        a.len() == b.len() && a.iter().zip(&b).all(alike)
    }

    /// Whether a run of this scene can go on as a run of `other`, with no restart.
    pub(crate) fn continues_as(&self, other: &Self) -> bool {
        self.settings.agrees_with(&other.settings, Class::Structural)
    }
}

/// Says that `name` is unknown, and suggests the nearest of `known`.
fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let distance =
        |other: &&str| strsim::damerau_levenshtein(&name.to_lowercase(), &other.to_lowercase());
    match known.into_iter().min_by_key(distance) {
        Some(nearest) => format!("there is no {what} `{name}`: the nearest is `{nearest}`"),
        None => format!("there is no {what} `{name}`"),
    }
}

#[cfg(test)]
mod tests;
