//! Reads the mesh files that a scene names, and compiles it.

use std::sync::Arc;

use crate::assets;
use crate::scene::Scene;
use crate::scene::kinds::{Camera, TriangleMesh};
use crate::sim::{MeshFiles, Meshes, Model, Problem, build_shape};

/// A scene with its meshes: all that a model is made from. Unlike a model it shares nearly all of
/// its memory with the revision before it, so a run's log can keep one for every edit.
#[derive(Clone, Debug)]
pub struct Revision {
    pub scene: Arc<Scene>,
    meshes: Arc<Meshes>,
}

impl Revision {
    /// Meshes whose nodes are as they were in `previous` are not read again.
    pub fn new(scene: Arc<Scene>, previous: Option<&Self>) -> Self {
        let (mut meshes, mut files, mut is_same) = (Meshes::new(), MeshFiles::new(), true);
        for (node, TriangleMesh { file, .. }) in scene.active::<TriangleMesh>() {
            let unchanged = previous
                .filter(|old| old.scene.node(node.id).is_some_and(|old| old.values == node.values));
            let old = unchanged.and_then(|old| old.meshes.get(&node.id));
            if let Some(shape @ Ok(_)) = old {
                meshes.insert(node.id, shape.clone());
                continue;
            }
            if !file.as_os_str().is_empty() {
                files.entry(file).or_insert_with_key(|file| {
                    assets::mesh(file).map_err(|error| error.to_string())
                });
            }
            is_same = false;
            meshes.extend(build_shape(node, &files).map(|shape| (node.id, shape)));
        }
        let shared = previous.filter(|old| is_same && old.meshes.len() == meshes.len());
        Self { meshes: shared.map_or_else(|| Arc::new(meshes), |old| old.meshes.clone()), scene }
    }

    pub fn of(model: &Model) -> Self {
        Self { scene: model.scene.clone(), meshes: model.meshes.clone() }
    }

    pub fn compile(&self) -> Arc<Model> {
        let mut model = Model::new(self.scene.clone(), self.meshes.clone());
        for (node, camera) in
            self.scene.active::<Camera>().filter(|(_, camera)| camera.rides.is_some())
        {
            let message = model.wired_group(camera.rides).err();
            model.problems.extend(message.map(|message| Problem { node: node.id, message }));
        }
        Arc::new(model)
    }
}

/// Meshes whose nodes are as they were in `previous` are not read again.
pub fn compile(scene: Arc<Scene>, previous: Option<&Model>) -> Arc<Model> {
    Revision::new(scene, previous.map(Revision::of).as_ref()).compile()
}
