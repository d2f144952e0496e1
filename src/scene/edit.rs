//! The one way in which a scene changes, and the rules that every change must keep.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::Vec2;

use super::{Field, Node, NodeId, Scene, Type, Value};

const MAX_NODES: usize = 20_000;

#[derive(Clone, Debug)]
pub enum Edit {
    Add(Node),
    /// Also removes the wires that leave the node.
    Remove(NodeId),
    Set {
        node: NodeId,
        field: usize,
        value: Value,
    },
    /// Adds a wire, in place of the old one if the field takes only one.
    Connect {
        from: NodeId,
        node: NodeId,
        field: usize,
    },
    Disconnect {
        from: NodeId,
        node: NodeId,
        field: usize,
    },
    Rename(NodeId, String),
    Mute(NodeId, bool),
    Place(NodeId, Vec2),
    /// All of them, or none.
    Many(Vec<Edit>),
}

/// Why a change to a scene, or to a running simulation, was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct EditError(pub(crate) String);

impl Scene {
    /// Makes the change, or leaves the scene as it was.
    pub(crate) fn apply(&mut self, edit: Edit) -> Result<(), EditError> {
        // An override of a take holds throughout it, wherever it can.
        let recorded = self.take.is_some().then(|| edit.clone());
        self.try_apply(edit).map_err(EditError)?;
        for (take, edit) in self.take.iter_mut().zip(recorded) {
            Arc::make_mut(take)
                .scenes()
                .for_each(|scene| drop(Arc::make_mut(scene).try_apply(edit.clone())));
        }
        Ok(())
    }

    /// Adds a node under a free name that starts with `name`.
    pub(crate) fn add<T: super::Declared>(
        &mut self,
        name: &str,
        fields: &T,
    ) -> Result<NodeId, EditError> {
        let node = Node::of(&self.unused_name(name), fields);
        let id = node.id;
        self.apply(Edit::Add(node)).map(|()| id)
    }

    fn try_apply(&mut self, edit: Edit) -> Result<(), String> {
        match edit {
            Edit::Add(node) => {
                self.check_new(&node.name)?;
                node.fields().try_for_each(|(field, value)| self.check_value(field, value))?;
                let values = node.values.into_iter().map(Value::without_minus_zero).collect();
                self.nodes.put(Arc::new(Node { values, ..node }));
            }
            Edit::Remove(id) => {
                self.nodes.remove(id);
                let cuts = self.all().flat_map(|node| {
                    let wires = node.inputs().filter(|&(_, from)| from == id);
                    wires.map(|(field, from)| Edit::Disconnect { from, node: node.id, field })
                });
                self.try_apply(Edit::Many(cuts.collect()))?;
            }
            Edit::Set { node, field, value } => {
                let mut changed = self.clone();
                changed.set_field(node, field, value.clone())?;
                if let Some(&from) = value.wired().iter().find(|&&from| self.depends_on(from, node))
                {
                    return Err(self.loop_message(from));
                }
                *self = changed;
            }
            Edit::Connect { from, node, field } => {
                let target = self.existing(node)?;
                let value = match &target.values[field] {
                    Value::Wire(_) => Value::Wire(Some(from)),
                    Value::Wires(old) if old.contains(&from) => return Ok(()),
                    Value::Wires(old) => Value::Wires(old.iter().copied().chain([from]).collect()),
                    _ => Value::Signal(from),
                };
                self.try_apply(Edit::Set { node, field, value })?;
            }
            Edit::Disconnect { from, node, field } => self.change(node, |node| {
                node.values[field] = match &node.values[field] {
                    Value::Wires(old) => {
                        Value::Wires(old.iter().copied().filter(|&id| id != from).collect())
                    }
                    _ => node.kind.fields[field].default.clone(),
                }
            })?,
            Edit::Rename(id, name) => {
                if *self.existing(id)?.name != name {
                    self.check_name(&name)?;
                    let renamed = Node { name: name.into(), ..Node::clone(self.existing(id)?) };
                    match id {
                        NodeId::SETTINGS => self.settings = Arc::new(renamed),
                        _ => self.nodes.put(Arc::new(renamed)),
                    }
                }
            }
            Edit::Mute(id, muted) => self.change(id, |node| node.muted = muted)?,
            Edit::Place(id, position) => self.change(id, |node| node.position = Some(position))?,
            Edit::Many(edits) => {
                let mut changed = self.clone();
                edits.into_iter().try_for_each(|edit| changed.try_apply(edit))?;
                *self = changed;
            }
        }
        Ok(())
    }

    fn existing(&self, id: NodeId) -> Result<&Arc<Node>, String> {
        self.node(id).ok_or_else(gone)
    }

    /// For any change but a new name.
    fn change(&mut self, id: NodeId, change: impl FnOnce(&mut Node)) -> Result<(), String> {
        change(match id {
            NodeId::SETTINGS => Arc::make_mut(&mut self.settings),
            _ => self.nodes.get_mut(id).ok_or_else(gone)?,
        });
        Ok(())
    }

    /// [`Edit::Set`], for a value whose wires are known to make no loop.
    pub(super) fn set_field(
        &mut self,
        node: NodeId,
        field: usize,
        value: Value,
    ) -> Result<(), String> {
        self.check_value(&self.existing(node)?.kind.fields[field], &value)?;
        self.change(node, |node| node.values[field] = value.without_minus_zero())
    }

    pub(super) fn check_new(&self, name: &str) -> Result<(), String> {
        if self.nodes().len() >= MAX_NODES {
            return Err(format!(
                "the scene has more than the limit of {MAX_NODES} nodes: put many triangles in a mesh file"
            ));
        }
        self.check_name(name)
    }

    fn check_name(&self, name: &str) -> Result<(), String> {
        if name.trim().is_empty() {
            return Err("a node needs a name".into());
        }
        self.named(name).map_or(Ok(()), |_| Err(format!("the name `{name}` is taken")))
    }

    pub(super) fn check_value(&self, field: &Field, value: &Value) -> Result<(), String> {
        field.check(value)?;
        for &id in value.wired() {
            let from = self.existing(id)?;
            if let Some(socket) = field.socket.filter(|&socket| from.kind.output != Some(socket)) {
                let many = if matches!(field.ty, Type::Wires) { "wires" } else { "a wire" };
                let makes =
                    from.kind.output.map_or("no wire".into(), |made| format!("a {made:?} wire"));
                return Err(format!(
                    "`{}` takes {many} of type {socket:?}, but `{}` makes {makes}",
                    field.name, from.name
                ));
            }
        }
        Ok(())
    }

    pub(super) fn loop_message(&self, through: NodeId) -> String {
        let name = self.node(through).map_or("", |node| &node.name);
        format!("the wire from `{name}` makes a loop, in which a node would depend on itself")
    }

    /// Whether wires lead from `upstream` into `id`, or the two are one node.
    pub(crate) fn depends_on(&self, id: NodeId, upstream: NodeId) -> bool {
        let (mut pending, mut seen) = (vec![id], BTreeSet::new());
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                pending
                    .extend(self.node(id).iter().flat_map(|node| node.inputs()).map(|wire| wire.1));
            }
        }
        seen.contains(&upstream)
    }
}

fn gone() -> String {
    "that node is not in the scene".into()
}
