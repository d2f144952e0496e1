//! A scene under edit, with the versions that undo and redo go to.

use std::sync::Arc;

use super::{Edit, EditError, Scene};

/// Versions share the nodes that did not change, so keeping each one whole costs little, and undo
/// needs no inverse for each kind of edit.
#[derive(Debug, Default)]
pub struct Document {
    scene: Arc<Scene>,
    undone_to: Vec<Arc<Scene>>,
    redone_to: Vec<Arc<Scene>>,
    /// Whether the next edit joins the last one in a single undo, as those of one drag do.
    in_gesture: bool,
}

impl Document {
    pub fn new(scene: Scene) -> Self {
        Self { scene: Arc::new(scene), ..Self::default() }
    }

    pub fn scene(&self) -> &Arc<Scene> {
        &self.scene
    }

    /// Edits undo together until [`Self::end_gesture`].
    pub fn apply(&mut self, edit: Edit) -> Result<(), EditError> {
        let mut changed = Scene::clone(&self.scene);
        changed.apply(edit)?;
        self.replace(changed);
        Ok(())
    }

    /// Takes on another version, as an edit would.
    pub fn replace(&mut self, changed: Scene) {
        if changed != *self.scene {
            let before = std::mem::replace(&mut self.scene, Arc::new(changed));
            if !std::mem::replace(&mut self.in_gesture, true) {
                self.undone_to.push(before);
            }
            self.redone_to.clear();
        }
    }

    pub fn end_gesture(&mut self) {
        self.in_gesture = false;
    }

    pub fn can_undo(&self) -> bool {
        !self.undone_to.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redone_to.is_empty()
    }

    pub fn undo(&mut self) {
        self.end_gesture();
        if let Some(scene) = self.undone_to.pop() {
            self.redone_to.push(std::mem::replace(&mut self.scene, scene));
        }
    }

    pub fn redo(&mut self) {
        self.end_gesture();
        if let Some(scene) = self.redone_to.pop() {
            self.undone_to.push(std::mem::replace(&mut self.scene, scene));
        }
    }
}
