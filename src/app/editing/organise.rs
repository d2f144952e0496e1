//! Groups nodes, and removes things whole.

use super::draft::Draft;
use crate::scene::kinds::{Link, NodeGroup};
use crate::scene::{Edit, NodeId, Value};

/// Gathers these nodes and their own helpers into a new group. Groups among them merge into it.
pub fn group(draft: &mut Draft, nodes: &[NodeId]) -> NodeId {
    let (old, members): (Vec<_>, Vec<_>) =
        draft.scene.with_own_helpers(nodes).into_iter().partition(|node| node.is::<NodeGroup>());
    old.iter().for_each(|group| draft.apply(Edit::Remove(group.id)));
    let members = Vec::from_iter(members.iter().map(|node| node.id));
    for (from, node) in draft.scene.memberships().into_iter().filter(|own| members.contains(&own.0))
    {
        draft.apply(Edit::Disconnect { from, node, field: 0 });
    }
    let group = draft.add("", &NodeGroup { members: members.into(), folded: false });
    draft.apply(draft.scene.gather(group));
    group
}

/// Folds a group, or unfolds it where there is room.
pub fn fold(draft: &mut Draft, group: NodeId, folded: bool) {
    draft.set(group, "folded", Value::Flag(folded));
    if !folded {
        draft.apply(draft.scene.moved_clear(group));
    }
}

/// Removes things with what only they use, and with the pins and ties that held them.
pub fn remove_whole(draft: &mut Draft, nodes: &[NodeId]) {
    let scene = draft.scene.clone();
    let own = Vec::from_iter(scene.with_own_helpers(nodes).iter().map(|node| node.id));
    let is_gone = |wire: Option<NodeId>| wire.is_some_and(|id| own.contains(&id));
    let holders = scene.nodes().iter().filter(|node| {
        let ends = ["a", "b", "target"].map(|name| node.wire(name));
        node.is_carried() && ends.into_iter().any(is_gone)
            || node.is::<Link>() && is_gone(node.wire("frame"))
    });
    let all = Vec::from_iter(own.iter().copied().chain(holders.map(|node| node.id)));
    scene.with_own_helpers(&all).iter().for_each(|node| draft.apply(Edit::Remove(node.id)));
}
