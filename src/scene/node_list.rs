//! A scene's nodes in order, indexed by id and by name.

use std::hash::{BuildHasherDefault, Hasher};
use std::sync::Arc;

use rpds::{HashTrieMapSync, VectorSync};

use super::{Node, NodeId};

/// A changed clone shares all but the change with its original. So undo and a run's log, which keep
/// every version, grow with the edits and not with the edits times the nodes.
#[derive(Clone, Debug, Default)]
pub struct NodeList {
    /// A removed node leaves its slot empty, so that the others keep theirs.
    slots: VectorSync<Option<Arc<Node>>>,
    by_id: HashTrieMapSync<NodeId, usize, BuildHasherDefault<IdHasher>>,
    by_name: HashTrieMapSync<Arc<str>, usize>,
}

/// Ids are counted out by the program, so they need no mixing. The trie branches on six bits at a
/// time from the lowest, and those are moved to its third level: nodes that were made together are
/// then found along one path, which stays in the cache.
#[derive(Default)]
struct IdHasher(u64);

impl Hasher for IdHasher {
    fn write(&mut self, _: &[u8]) {
        unreachable!("an id is one `u64`")
    }

    fn write_u64(&mut self, id: u64) {
        self.0 = (id >> 6 & 0xfff) | (id & 0x3f) << 12 | (id & !0x3_ffff);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

impl NodeList {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Arc<Node>> + Clone {
        (0..self.slots.len()).filter_map(|slot| self.slots[slot].as_ref())
    }

    pub fn len(&self) -> usize {
        self.by_id.size()
    }

    pub fn is_empty(&self) -> bool {
        self.by_id.is_empty()
    }

    pub(super) fn get(&self, id: NodeId) -> Option<&Arc<Node>> {
        self.slots[*self.by_id.get(&id)?].as_ref()
    }

    /// To change anything but its id and its name. It is copied only if another list shares it.
    pub(super) fn get_mut(&mut self, id: NodeId) -> Option<&mut Node> {
        self.slots[*self.by_id.get(&id)?].as_mut().map(Arc::make_mut)
    }

    /// The nodes, each after all those that are wired into it.
    pub(super) fn in_dependency_order(&self) -> Vec<&Arc<Node>> {
        let mut waiting: Vec<_> = self.slots.iter().map(Option::as_ref).collect();
        let (mut order, mut path) = (Vec::with_capacity(self.len()), Vec::new());
        for slot in 0..waiting.len() {
            path.extend(waiting[slot].take().map(|node| (node, node.inputs())));
            while let Some((node, inputs)) = path.last_mut() {
                match inputs.find_map(|(_, id)| waiting[*self.by_id.get(&id)?].take()) {
                    Some(input) => path.push((input, input.inputs())),
                    None => {
                        order.push(*node);
                        path.pop();
                    }
                }
            }
        }
        order
    }

    pub(super) fn named(&self, name: &str) -> Option<&Arc<Node>> {
        self.slots[*self.by_name.get(name)?].as_ref()
    }

    /// Replaces the node with this one's id, or else adds it at the end. No other may have its name.
    pub(super) fn put(&mut self, node: Arc<Node>) {
        let slot = self.by_id.get(&node.id).copied().unwrap_or_else(|| {
            self.by_id.insert_mut(node.id, self.slots.len());
            self.slots.push_back_mut(None);
            self.slots.len() - 1
        });
        let old = self.slots[slot].replace(node.clone());
        if old.as_ref().is_none_or(|old| old.name != node.name) {
            old.into_iter().for_each(|old| _ = self.by_name.remove_mut(&old.name));
            self.by_name.insert_mut(node.name.clone(), slot);
        }
    }

    pub(super) fn remove(&mut self, id: NodeId) {
        if let Some(node) = self.by_id.get(&id).and_then(|&slot| self.slots[slot].take()) {
            self.by_id.remove_mut(&id);
            self.by_name.remove_mut(&node.name);
        }
    }
}

impl FromIterator<Arc<Node>> for NodeList {
    fn from_iter<I: IntoIterator<Item = Arc<Node>>>(nodes: I) -> Self {
        let mut list = Self::default();
        nodes.into_iter().for_each(|node| list.put(node));
        list
    }
}
