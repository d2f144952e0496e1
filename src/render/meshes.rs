//! Puts meshes on the graphics card, and keeps those of rigid shapes from picture to picture.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use three_d::{Context, ElementBuffer, VertexBuffer};

use super::stage::Geometry;
use crate::geometry::{Mesh, Shape, vertex_normals};

/// Faces of a rigid shape that meet at more than the angle with this cosine keep a sharp edge.
const CREASE: f32 = 0.8;

pub struct Uploaded {
    pub positions: VertexBuffer<[f32; 3]>,
    pub normals: VertexBuffer<[f32; 3]>,
    pub corners: ElementBuffer<u32>,
}

#[derive(Default)]
pub struct Meshes {
    /// The shape is kept so that no other mesh can take the address in its key.
    rigid: BTreeMap<String, (Shape, Arc<Uploaded>)>,
}

impl Meshes {
    /// One for each of `all`. Shapes that are not among them are forgotten.
    pub fn upload<'a>(
        &mut self,
        gl: &Context,
        all: impl Iterator<Item = &'a Geometry>,
    ) -> Vec<Arc<Uploaded>> {
        let mut old = std::mem::take(&mut self.rigid);
        let upload = |geometry: &Geometry| match geometry {
            Geometry::Soft(mesh) => {
                Uploaded::new(gl, mesh, &vertex_normals(&mesh.positions, &mesh.triangles))
            }
            Geometry::Rigid(shape, extent) => {
                let key = match shape {
                    Shape::Mesh(mesh) => format!("{:p}", Arc::as_ptr(mesh)),
                    _ => format!("{shape:?} {extent}"),
                };
                let build = || {
                    let (mesh, normals) = creased(&shape.tessellate(f64::from(*extent)));
                    (shape.clone(), Uploaded::new(gl, &mesh, &normals))
                };
                self.rigid
                    .entry(key)
                    .or_insert_with_key(|key| old.remove(key).unwrap_or_else(build))
                    .1
                    .clone()
            }
        };
        all.map(upload).collect()
    }
}

impl Uploaded {
    fn new(gl: &Context, mesh: &Mesh, normals: &[Vec3]) -> Arc<Self> {
        Arc::new(Self {
            positions: VertexBuffer::new_with_data(gl, bytemuck::cast_slice(&mesh.positions)),
            normals: VertexBuffer::new_with_data(gl, bytemuck::cast_slice(normals)),
            corners: ElementBuffer::new_with_data(gl, mesh.triangles.as_flattened()),
        })
    }
}

/// The mesh with its vertices split along sharp edges, and a normal for each.
fn creased(mesh: &Mesh) -> (Mesh, Vec<Vec3>) {
    let (mut positions, mut normals, mut triangles) = (Vec::new(), Vec::<Vec3>::new(), Vec::new());
    // For each place: the copies of the vertex there, each with the normal of its first face.
    let mut copies: BTreeMap<[u32; 3], Vec<(u32, Vec3)>> = BTreeMap::new();
    for triangle in &mesh.triangles {
        let corners = triangle.map(|corner| mesh.positions[corner as usize]);
        let face = (corners[1] - corners[0]).cross(corners[2] - corners[0]).normalize_or_zero();
        triangles.push([0, 1, 2].map(|k| {
            let copies = copies.entry((corners[k] + 0.0).to_array().map(f32::to_bits)).or_default();
            let copy = copies
                .iter()
                .find(|copy| copy.1.dot(face) > CREASE)
                .map(|copy| copy.0)
                .unwrap_or_else(|| {
                    positions.push(corners[k]);
                    normals.push(Vec3::ZERO);
                    copies.push_mut((normals.len() as u32 - 1, face)).0
                });
            let [next, previous] =
                [1, 2].map(|step| (corners[(k + step) % 3] - corners[k]).normalize_or(Vec3::X));
            normals[copy as usize] += face * next.angle_between(previous);
            copy
        }));
    }
    (Mesh::new(positions, triangles), normals)
}
