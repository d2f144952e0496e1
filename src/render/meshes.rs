//! Uploads meshes to the GPU, and caches those of rigid shapes between frames.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use three_d::{Context, ElementBuffer, VertexBuffer};

use crate::geometry::{Mesh, Shape, vertex_areas};

/// Faces of a rigid shape that meet at more than the angle with this cosine keep a sharp edge.
const CREASE: f32 = 0.8;

#[derive(Clone)]
pub enum Geometry {
    /// A shape, and its extent in metres: the side of a plane, or the thickness of a point or a
    /// line.
    Rigid(Shape, f32),
    /// A mesh that is uploaded anew each frame. `strains` is empty, or has each vertex's strain as
    /// a fraction of the look's limit.
    Soft { mesh: Arc<Mesh>, strains: Vec<f32>, faceted: bool },
}

pub struct GpuMesh {
    pub positions: VertexBuffer<[f32; 3]>,
    pub normals: VertexBuffer<[f32; 3]>,
    /// Two texture coordinates, and a strain.
    pub details: VertexBuffer<[f32; 3]>,
    pub corners: ElementBuffer<u32>,
}

#[derive(Default)]
pub struct Meshes {
    /// A mesh is keyed by its address. Holding its shape keeps that address from being reused.
    rigid: BTreeMap<String, (Shape, Arc<GpuMesh>)>,
}

impl Meshes {
    /// Returns a GPU mesh for each of `all`, and evicts cached shapes that are not among them.
    pub fn upload<'a>(
        &mut self,
        gl: &Context,
        all: impl Iterator<Item = &'a Geometry>,
    ) -> Vec<Arc<GpuMesh>> {
        let mut old = std::mem::take(&mut self.rigid);
        let upload = |geometry: &Geometry| match geometry {
            Geometry::Soft { mesh, strains, faceted } => {
                let normals = if *faceted {
                    Vec::new()
                } else {
                    vertex_areas(&mesh.positions, &mesh.triangles)
                };
                GpuMesh::new(gl, mesh, &normals, strains)
            }
            Geometry::Rigid(shape, extent) => {
                let key = match shape {
                    Shape::Mesh(mesh) => format!("{:p}", Arc::as_ptr(mesh)),
                    _ => format!("{shape:?} {extent}"),
                };
                let build = || {
                    let (mesh, normals) = creased(&shape.tessellate(f64::from(*extent)));
                    (shape.clone(), GpuMesh::new(gl, &mesh, &normals, &[]))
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

impl GpuMesh {
    /// `normals` and `strains` are per vertex. With no normals, the mesh is flat shaded.
    fn new(gl: &Context, mesh: &Mesh, normals: &[Vec3], strains: &[f32]) -> Arc<Self> {
        let strain = |vertex: usize| strains.get(vertex).copied().unwrap_or(0.0);
        let (mut corners, mut columns) =
            (mesh.triangles.as_flattened().to_vec(), [Vec::new(), Vec::new(), Vec::new()]);
        let mut push = |vertex: usize, normal: Vec3, uv: glam::Vec2| {
            let values =
                [mesh.positions[vertex], normal.normalize_or(Vec3::Y), uv.extend(strain(vertex))];
            columns
                .iter_mut()
                .zip(values)
                .for_each(|(column, value)| column.push(value.to_array()));
        };
        if mesh.uvs.is_empty() && !normals.is_empty() {
            normals
                .iter()
                .enumerate()
                .for_each(|(vertex, &normal)| push(vertex, normal, glam::Vec2::ZERO));
        } else {
            // Texture coordinates and flat normals are per corner, so the vertices cannot be
            // shared.
            for (index, corner) in corners.iter_mut().enumerate() {
                let (vertex, [a, b, c]) =
                    (std::mem::replace(corner, index as u32) as usize, mesh.triangle(index / 3));
                let normal =
                    normals.get(vertex).copied().unwrap_or_else(|| (b - a).cross(c - a).as_vec3());
                push(
                    vertex,
                    normal,
                    mesh.uvs.get(index / 3).map_or(glam::Vec2::ZERO, |uvs| uvs[index % 3]),
                );
            }
        }
        let [positions, normals, details] =
            columns.map(|column| VertexBuffer::new_with_data(gl, &column));
        Arc::new(Self {
            positions,
            normals,
            details,
            corners: ElementBuffer::new_with_data(gl, &corners),
        })
    }
}

/// The mesh with its vertices split along sharp edges, and a normal for each.
fn creased(mesh: &Mesh) -> (Mesh, Vec<Vec3>) {
    let (mut positions, mut normals, mut triangles) = (Vec::new(), Vec::<Vec3>::new(), Vec::new());
    // For each position: the split copies of its vertex, each with the normal of its first face.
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
    (Mesh::new(positions, triangles).with_uvs(mesh.uvs.clone()), normals)
}
