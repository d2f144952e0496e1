//! Uploads meshes to the GPU, and caches those of rigid shapes between frames.

use std::collections::BTreeMap;
use std::sync::Arc;

use three_d::{Context, ElementBuffer, VertexBuffer};

use super::vertices::{Geometry, Vertices};

/// The buffers of some [`Vertices`].
pub struct GpuMesh {
    pub positions: VertexBuffer<[f32; 3]>,
    pub normals: VertexBuffer<[f32; 3]>,
    pub details: VertexBuffer<[f32; 3]>,
    pub corners: ElementBuffer<u32>,
}

#[derive(Default)]
pub struct Meshes {
    /// By [`Geometry::key`].
    rigid: BTreeMap<String, (Geometry, Arc<GpuMesh>)>,
}

impl Meshes {
    /// Returns a GPU mesh for each of `all`, and evicts cached shapes that are not among them.
    pub fn upload<'a>(
        &mut self,
        gl: &Context,
        all: impl Iterator<Item = &'a Geometry>,
    ) -> Vec<Arc<GpuMesh>> {
        let mut old = std::mem::take(&mut self.rigid);
        let upload = |geometry: &Geometry| {
            let Some(key) = geometry.key() else { return GpuMesh::new(gl, geometry) };
            let build = || (geometry.clone(), GpuMesh::new(gl, geometry));
            self.rigid
                .entry(key)
                .or_insert_with_key(|key| old.remove(key).unwrap_or_else(build))
                .1
                .clone()
        };
        all.map(upload).collect()
    }
}

impl GpuMesh {
    fn new(gl: &Context, geometry: &Geometry) -> Arc<Self> {
        let Vertices { positions, normals, details, corners } = geometry.vertices();
        let [positions, normals, details] =
            [positions, normals, details].map(|column| VertexBuffer::new_with_data(gl, &column));
        Arc::new(Self {
            positions,
            normals,
            details,
            corners: ElementBuffer::new_with_data(gl, &corners),
        })
    }
}
