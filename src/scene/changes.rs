//! The difference between two scenes, with nodes and fields by name, as a take's file has it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use ron::value::RawValue;
use serde::{Deserialize, Serialize};

use super::read_value::Context;
use super::{Edit, Field, Node, Scene, kinds};

#[derive(Serialize, Deserialize)]
pub(super) enum Change {
    Remove(String),
    /// All at once, since two nodes may have swapped their names.
    Rename(Vec<(String, String)>),
    /// A name and a kind.
    Add(String, String),
    /// Every node, where one has come back to its old place in the list.
    Order(Vec<String>),
    /// A node and a field, which goes back to its default.
    Reset(String, String),
    Set(String, String, Box<RawValue>),
    Mute(String, bool),
    Place(String, [f32; 2]),
}

impl Scene {
    /// Files are named relative to `folder`.
    pub(super) fn changes_to(&self, next: &Self, folder: &Path) -> Vec<Change> {
        let name = |node: &Arc<Node>| node.name.to_string();
        let (kept, gone): (Vec<_>, Vec<_>) =
            self.nodes().iter().partition(|node| next.node(node.id).is_some());
        let mut changes: Vec<_> = gone.into_iter().map(|node| Change::Remove(name(node))).collect();

        let renamed = kept
            .iter()
            .filter_map(|old| Some((name(old), name(next.node(old.id)?))))
            .filter(|(old, new)| old != new);
        changes.extend(
            Some(renamed.collect::<Vec<_>>())
                .filter(|renamed| !renamed.is_empty())
                .map(Change::Rename),
        );
        let added: Vec<_> =
            next.nodes().iter().filter(|node| self.node(node.id).is_none()).collect();
        changes.extend(added.iter().map(|node| Change::Add(name(node), node.kind.name.into())));
        if !kept
            .iter()
            .chain(&added)
            .map(|node| node.id)
            .eq(next.nodes().iter().map(|node| node.id))
        {
            changes.push(Change::Order(next.nodes().iter().map(name).collect()));
        }

        let is_shared =
            |node: &Arc<Node>| self.node(node.id).is_some_and(|old| Arc::ptr_eq(old, node));
        for node in next.all().filter(|node| !is_shared(node)) {
            let old =
                self.node(node.id).cloned().unwrap_or_else(|| Arc::new(Node::new("", node.kind)));
            for ((field, value), _) in
                node.fields().zip(&old.values).filter(|((_, value), old)| value != old)
            {
                changes.push(if *value == field.default {
                    Change::Reset(name(node), field.name.into())
                } else {
                    let text = next.value_text(field, value, folder).into();
                    Change::Set(
                        name(node),
                        field.name.into(),
                        RawValue::from_boxed_ron(text).expect("the writer writes RON"),
                    )
                });
            }
            changes.extend((node.muted != old.muted).then(|| Change::Mute(name(node), node.muted)));
            changes.extend(
                node.position
                    .filter(|_| node.position != old.position)
                    .map(|place| Change::Place(name(node), place.into())),
            );
        }
        changes
    }

    pub(super) fn changed(&self, changes: &[Change], folder: &Path) -> Result<Self, String> {
        let mut scene = self.clone();
        // Every field that changes is cleared first, or a new wire could seem to make a loop with
        // an old one.
        for change in changes {
            let context = Context { scene: &scene, folder };
            let id = |name: &str| context.node(name).map(|node| node.id);
            let edit = match change {
                Change::Remove(name) => Edit::Remove(id(name)?),
                Change::Rename(pairs) => {
                    let aside =
                        pairs.iter().map(|(old, _)| Ok(Edit::Rename(id(old)?, format!("\0{old}"))));
                    let back =
                        pairs.iter().map(|(old, new)| Ok(Edit::Rename(id(old)?, new.clone())));
                    Edit::Many(aside.chain(back).collect::<Result<_, String>>()?)
                }
                Change::Add(name, kind) => Edit::Add(Node::new(name, kinds::named(kind)?)),
                Change::Order(names) => {
                    let places: BTreeMap<_, _> =
                        names.iter().map(String::as_str).zip(0..).collect();
                    let mut nodes: Vec<_> = scene.nodes.iter().cloned().collect();
                    nodes.sort_by_key(|node| places.get(&*node.name).copied());
                    scene.nodes = nodes.into_iter().collect();
                    continue;
                }
                Change::Reset(name, field) | Change::Set(name, field, _) => {
                    let node = context.node(name)?;
                    let field = Field::find(node.kind.fields, field)?;
                    Edit::Set {
                        node: node.id,
                        field,
                        value: node.kind.fields[field].default.clone(),
                    }
                }
                Change::Mute(name, muted) => Edit::Mute(id(name)?, *muted),
                Change::Place(name, place) if place.iter().all(|part| part.is_finite()) => {
                    Edit::Place(id(name)?, (*place).into())
                }
                Change::Place(..) => continue,
            };
            scene.apply(edit).map_err(|error| error.0)?;
        }
        for change in changes {
            if let Change::Set(name, field, value) = change {
                scene.set_in(folder, name, field, value.get_ron()).map_err(|error| error.0)?;
            }
        }
        Ok(scene)
    }
}
