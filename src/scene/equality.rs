//! Compares scenes by what they hold. A node's id is no part of that, since it differs at each
//! load.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Cue, Grip, Identity, Node, NodeId, Scene, Take};

/// Two scenes are equal if they have equal nodes in the same order, wired alike, and equal takes.
impl PartialEq for Scene {
    fn eq(&self, other: &Self) -> bool {
        let same_takes = match (&self.take, &other.take) {
            (Some(a), Some(b)) => Arc::ptr_eq(a, b) || a.replays_like(b),
            (a, b) => a.is_none() && b.is_none(),
        };
        same_takes
            && self.nodes.len() == other.nodes.len()
            && (self.all().eq(other.all()) || self.renumbered().eq(other.renumbered()))
    }
}

impl Scene {
    /// For each id: one that is the node's place in the scene.
    fn places(&self) -> BTreeMap<NodeId, NodeId> {
        self.all().zip(0..).map(|(node, place)| (node.id, NodeId(place))).collect()
    }

    fn renumbered(&self) -> impl Iterator<Item = Node> {
        let places = self.places();
        self.all().map(move |node| Node {
            id: places[&node.id],
            ..node.rewired(|id| places.get(&id).copied())
        })
    }
}

impl Take {
    fn replays_like(&self, other: &Self) -> bool {
        let [a, b] = [self, other]
            .map(|take| (&take.start, &take.checkpoints, take.steps, &take.engine, &take.assets));
        a == b && self.renumbered_log().eq(other.renumbered_log())
    }

    /// The log, with each grip naming its node by its place in the scene at that time.
    fn renumbered_log(&self) -> impl Iterator<Item = (i64, Cue<Arc<Scene>>)> {
        let mut places = self.start.places();
        self.log.iter().map(move |(step, cue)| {
            if let Cue::Edit(scene) | Cue::Glide(scene) = cue {
                places = scene.places();
            }
            let renumbered = |Grip { particle, target, offset }| {
                let node = places.get(&particle.node).copied().unwrap_or(NodeId::SETTINGS);
                Grip { particle: Identity { node, ..particle }, target, offset }
            };
            let cue = match *cue {
                Cue::Grip(grip) => Cue::Grip(grip.map(renumbered)),
                Cue::Pose(grip) => Cue::Pose(renumbered(grip)),
                ref other => other.clone(),
            };
            (*step, cue)
        })
    }
}
