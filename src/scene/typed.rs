//! Builds and changes a scene from Rust, with a struct for each kind of node.

use super::read_value::Context;
use super::{Declared, Edit, EditError, Node, NodeId, Scene};

impl Scene {
    /// Adds a node, of any type in [`nodes`](crate::nodes). Its id wires it into later ones.
    ///
    /// It is refused if the name is taken, a value is out of range, or a wire is of the wrong type.
    pub fn insert<T: Declared>(&mut self, name: &str, fields: T) -> Result<NodeId, EditError> {
        if T::kind() == self.settings.kind {
            return Err(EditError(
                "a scene has its settings already: update the node `settings`".into(),
            ));
        }
        let node = Node::of(name, &fields);
        let id = node.id;
        self.apply(Edit::Add(node)).map(|()| id).map_err(|error| error.in_node(name))
    }

    /// Changes fields of the node called `name`. The scene's own are under the name `settings`.
    ///
    /// A field that a signal drives stays driven, unless it is set to other than its default.
    pub fn update<T: Declared>(
        &mut self,
        name: &str,
        change: impl FnOnce(T) -> T,
    ) -> Result<(), EditError> {
        let node = self.existing_named(name)?;
        let wrong_kind =
            || EditError(format!("`{name}` is of kind {}, not {}", node.kind.name, T::kind().name));
        let old: T = node.read().ok_or_else(wrong_kind)?;
        let changed = old
            .values()
            .into_iter()
            .zip(change(old).values())
            .enumerate()
            .filter(|(_, (old, new))| old != new);
        let edits = changed.map(|(field, (_, value))| Edit::Set { node: node.id, field, value });
        self.apply(Edit::Many(edits.collect())).map_err(|error| error.in_node(name))
    }

    /// Removes the node called `name`, and the wires that leave it.
    pub fn remove(&mut self, name: &str) -> Result<(), EditError> {
        match self.id(name)? {
            NodeId::SETTINGS => Err(EditError("the settings cannot be removed".into())),
            id => self.apply(Edit::Remove(id)),
        }
    }

    /// The id of the node called `name`, to wire it into another.
    pub fn id(&self, name: &str) -> Result<NodeId, EditError> {
        self.existing_named(name).map(|node| node.id)
    }

    fn existing_named(&self, name: &str) -> Result<&Node, EditError> {
        Context { scene: self, folder: ".".as_ref() }.node(name).map_err(EditError)
    }
}

impl EditError {
    fn in_node(self, name: &str) -> Self {
        Self(format!("in `{name}`: {}", self.0))
    }
}
