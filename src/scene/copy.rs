//! Carries nodes from one scene to another: by the clipboard, or from a file that was edited.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::Vec2;

use super::kinds::NodeGroup;
use super::{Edit, GROUP_MARGIN, Node, NodeId, Scene, Socket, Value};

impl Node {
    /// The same node, with each wire coming from where `source` says, or cut.
    pub(super) fn rewired(&self, source: impl Fn(NodeId) -> Option<NodeId>) -> Self {
        let values = self.fields().map(|(field, value)| match value {
            Value::Wire(wire) => Value::Wire(wire.and_then(&source)),
            Value::Wires(wires) => {
                Value::Wires(wires.iter().copied().filter_map(&source).collect())
            }
            Value::Signal(signal) => source(*signal).map_or(field.default.clone(), Value::Signal),
            other => other.clone(),
        });
        Self { values: values.collect(), ..self.clone() }
    }
}

impl Scene {
    /// These nodes and the shapes, frames, looks and signals that they use, each after its inputs.
    pub(crate) fn with_helpers(&self, ids: &[NodeId]) -> Vec<Arc<Node>> {
        let (mut wanted, ordered): (BTreeSet<_>, _) =
            (ids.iter().copied().collect(), self.in_dependency_order());
        for node in ordered.iter().rev() {
            if wanted.contains(&node.id) {
                let helpers =
                    node.fields().filter(|(field, _)| field.socket != Some(Socket::Particles));
                wanted.extend(helpers.flat_map(|(_, value)| value.wired()));
            }
        }
        ordered.into_iter().filter(|node| wanted.contains(&node.id)).cloned().collect()
    }

    /// The same, less the helpers that some other node is built from too. A frame that only carries
    /// another node's pin or tie does not count as shared.
    pub(crate) fn with_own_helpers(&self, ids: &[NodeId]) -> Vec<Arc<Node>> {
        let (chosen, mut shared) = (BTreeSet::from_iter(ids.iter().copied()), BTreeSet::new());
        let wanted = BTreeSet::from_iter(self.with_helpers(ids).iter().map(|node| node.id));
        let groups = ids.iter().filter_map(|&id| self.node(id)?.read::<NodeGroup>());
        let members = BTreeSet::from_iter(groups.flat_map(|group| group.members.to_vec()));
        let mut nodes = Vec::new();
        for node in self.in_dependency_order().into_iter().rev() {
            let is_own = wanted.contains(&node.id) && !shared.contains(&node.id);
            if is_own || chosen.contains(&node.id) || members.contains(&node.id) {
                nodes.push(node.clone());
            } else {
                let carrier = node.wire("frame").filter(|_| node.is_carried());
                shared.extend(node.feeders().filter(|&from| Some(from) != carrier));
            }
        }
        nodes.reverse();
        nodes
    }

    /// A scene of these nodes and their helpers alone.
    pub(crate) fn excerpt(&self, ids: &[NodeId]) -> Self {
        let nodes = self.with_helpers(ids);
        let kept: BTreeSet<_> = nodes.iter().map(|node| node.id).collect();
        let nodes = nodes.iter().map(|node| Arc::new(node.rewired(|id| kept.get(&id).copied())));
        Self { nodes: nodes.collect(), ..Self::default() }
    }

    /// The edit that adds copies in the nearest room, and their ids. Each node comes after its
    /// inputs.
    pub(crate) fn copies(&self, nodes: &[Arc<Node>]) -> (Edit, Vec<NodeId>) {
        let areas = nodes.iter().filter_map(|node| Some((node.position?, node.size())));
        let (low, high) = areas.fold((Vec2::MAX, Vec2::MIN), |(low, high), (at, size)| {
            (low.min(at - GROUP_MARGIN), high.max(at + size + GROUP_MARGIN.x))
        });
        let shift =
            if low.x < high.x { self.free_place(low, high - low) - low } else { Vec2::ZERO };
        let mut scene = self.clone();
        let mut ids = BTreeMap::new();
        for node in nodes {
            let stem = node
                .name
                .rsplit_once(' ')
                .filter(|(_, end)| end.parse::<u32>().is_ok() && scene.named(&node.name).is_some());
            let Node { id, name, .. } =
                Node::new(&scene.unused_name(stem.map_or(&node.name, |parts| parts.0)), node.kind);
            let copy =
                node.rewired(|from| ids.get(&from).copied().or(self.node(from).map(|_| from)));
            scene.nodes.put(Arc::new(Node {
                id,
                name,
                position: node.position.map(|at| at + shift),
                ..copy
            }));
            ids.insert(node.id, id);
        }
        let added =
            scene.nodes.iter().skip(self.nodes.len()).map(|node| Edit::Add(Node::clone(node)));
        (Edit::Many(added.chain([scene.layout(false)]).collect()), ids.into_values().collect())
    }

    /// The same scene, in which each node is the one of `old` with its name and kind, so that a run
    /// and a selection carry over.
    pub(crate) fn succeeding(&self, old: &Self) -> Self {
        let namesake = |node: &Node| old.named(&node.name).filter(|old| old.kind == node.kind);
        let id = |id| Some(namesake(self.node(id)?).map_or(id, |old| old.id));
        let successor = |node: &Arc<Node>| {
            let old = namesake(node).unwrap_or(node);
            Arc::new(Node {
                id: old.id,
                position: node.position.or(old.position),
                ..node.rewired(id)
            })
        };
        Self {
            settings: successor(&self.settings),
            nodes: self.nodes.iter().map(successor).collect(),
            take: None,
            comments: self.comments.renumbered(id),
        }
    }
}
