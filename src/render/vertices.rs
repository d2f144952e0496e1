//! Turns a shape or a mesh into vertices that each have one normal and one place in the texture.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Vec2, Vec3};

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

#[derive(Clone, Default)]
pub struct Vertices {
    pub positions: Vec<[f32; 3]>,
    pub normals: Vec<[f32; 3]>,
    /// Two texture coordinates, and a strain.
    pub details: Vec<[f32; 3]>,
    /// Three for each triangle.
    pub corners: Vec<u32>,
}

impl Geometry {
    /// A name that only the same rigid shape has. That of a mesh is its address, so it is good for as long
    /// as the shape is kept.
    pub fn key(&self) -> Option<String> {
        match self {
            Self::Rigid(Shape::Mesh(mesh), _) => Some(format!("{:p}", Arc::as_ptr(mesh))),
            Self::Rigid(shape, extent) => Some(format!("{shape:?} {extent}")),
            Self::Soft { .. } => None,
        }
    }

    pub fn vertices(&self) -> Vertices {
        match self {
            Self::Soft { mesh, strains, faceted: true } => Vertices::new(mesh, &[], strains),
            Self::Soft { mesh, strains, .. } => {
                Vertices::new(mesh, &vertex_areas(&mesh.positions, &mesh.triangles), strains)
            }
            Self::Rigid(shape, extent) => {
                let (mesh, normals) = creased(&shape.tessellate(f64::from(*extent)));
                Vertices::new(&mesh, &normals, &[])
            }
        }
    }
}

impl Vertices {
    /// `normals` and `strains` are per vertex. With no normals, the mesh is flat shaded. Otherwise its own
    /// vertices come first, in their order, and then the copies that a seam in its texture needs.
    fn new(mesh: &Mesh, normals: &[Vec3], strains: &[f32]) -> Self {
        let mut own = Self { corners: mesh.triangles.as_flattened().to_vec(), ..Self::default() };
        let push = |own: &mut Self, vertex: usize, normal: Vec3, uv: Vec2| {
            own.positions.push(mesh.positions[vertex].into());
            own.normals.push(normal.normalize_or(Vec3::Y).into());
            own.details.push(uv.extend(strains.get(vertex).copied().unwrap_or(0.0)).into());
        };
        let (uvs, mut usual) = (mesh.uvs.as_flattened(), vec![Vec2::ZERO; mesh.positions.len()]);
        own.corners.iter().zip(uvs).for_each(|(&vertex, &uv)| usual[vertex as usize] = uv);
        for (vertex, &normal) in normals.iter().enumerate() {
            push(&mut own, vertex, normal, usual[vertex]);
        }
        for index in 0..own.corners.len() {
            let (vertex, uv) =
                (own.corners[index] as usize, uvs.get(index).copied().unwrap_or_default());
            if normals.is_empty() || uv != usual[vertex] {
                let [a, b, c] = mesh.triangle(index / 3);
                own.corners[index] = own.positions.len() as u32;
                push(
                    &mut own,
                    vertex,
                    normals.get(vertex).copied().unwrap_or((b - a).cross(c - a).as_vec3()),
                    uv,
                );
            }
        }
        own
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
