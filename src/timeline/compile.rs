//! Reads the mesh files that a scene names, and compiles it.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::assets;
use crate::scene::Scene;
use crate::scene::kinds::{Camera, TriangleMesh};
use crate::sim::{MeshFiles, Model, Problem};

/// Meshes whose nodes are as they were in `previous` are not read again.
pub fn compile(scene: Arc<Scene>, previous: Option<&Model>) -> Arc<Model> {
    let (mut kept, mut files) = (BTreeMap::new(), MeshFiles::new());
    for (node, TriangleMesh { file, .. }) in scene.active::<TriangleMesh>() {
        let unchanged = previous
            .filter(|old| old.scene.node(node.id).is_some_and(|old| old.values == node.values));
        if let Some(shape) = unchanged.and_then(|old| old.shapes.get(&node.id)) {
            kept.insert(node.id, shape.clone());
        } else if !file.as_os_str().is_empty() {
            files
                .entry(file)
                .or_insert_with_key(|file| assets::mesh(file).map_err(|error| error.to_string()));
        }
    }
    let mut model = Model::new(scene.clone(), kept, &files);
    for (node, camera) in scene.active::<Camera>().filter(|(_, camera)| camera.rides.is_some()) {
        let message = model.wired_group(camera.rides).err();
        model.problems.extend(message.map(|message| Problem { node: node.id, message }));
    }
    Arc::new(model)
}
