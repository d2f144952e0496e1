//! One mesh to draw, with its pose and its material.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::{DAffine3, Mat3, Mat4, Vec3, Vec4};

use super::batch::{Batch, Primitive};
use super::material::Material;
use super::vertices::Geometry;
use crate::geometry::{Aabb, Shape};
use crate::looks::plain;
use crate::scene::NodeId;
use crate::scene::kinds::{Blend, Colour, Look};

#[derive(Clone)]
pub struct Surface {
    /// The node that it shows, and a number that tells it from that node's other surfaces.
    pub owner: Option<(NodeId, usize)>,
    pub geometry: Geometry,
    pub pose: Mat4,
    pub material: Material,
    /// Whether its front faces are culled, to show the inside of a container.
    pub open: bool,
    /// For a ground plane: its centre and half its side, in metres. It is drawn with a grid, and
    /// fades towards its edge.
    pub ground: Option<(Vec3, f32)>,
    /// For a clear liquid: its index of refraction, and its clarity in metres.
    pub liquid: Option<[f32; 2]>,
    /// For a round body, whose turning would not show: its middle. Every other octant about that is
    /// darker.
    pub chequered: Option<Vec3>,
}

impl Surface {
    pub fn new(geometry: Geometry, pose: Mat4, material: Material) -> Self {
        Self {
            owner: None,
            geometry,
            pose,
            material,
            open: false,
            ground: None,
            liquid: None,
            chequered: None,
        }
    }

    /// Round shapes have many triangles, so all of one proportion share a mesh.
    pub fn of_shape(shape: &Shape, extent: f32, pose: DAffine3, look: &Look) -> Self {
        let (shape, shape_from_unit) = shape.unit();
        let pose = Mat4::from(pose.as_affine3()) * Mat4::from(shape_from_unit.as_affine3());
        Self::new(Geometry::Rigid(shape, extent), pose, look.into())
    }

    /// Whether its pose turns its triangles inside out.
    pub fn is_mirrored(&self) -> bool {
        Mat3::from_mat4(self.pose).determinant() < 0.0
    }

    /// Whether one call can draw both, if they have the same mesh.
    pub fn is_drawn_like(&self, other: &Self) -> bool {
        let settings = |Self { material, open, ground, chequered, .. }: &Self| {
            let Material { glow, shine, gloss, repeats, blend, finish, microfacets, .. } =
                *material;
            let texture = material.texture.as_ref().map(Arc::as_ptr);
            (
                (glow, shine, gloss, finish, microfacets),
                material.shows_texture_as_it_is(),
                repeats,
                blend,
                texture,
                material.is_faint(),
                *open,
                *ground,
                *chequered,
            )
        };
        settings(self) == settings(other) && self.is_mirrored() == other.is_mirrored()
    }

    /// Those of its mesh, before its pose.
    pub fn bounds(&self) -> Option<Aabb> {
        match &self.geometry {
            Geometry::Rigid(shape, _) => shape.bounds(),
            Geometry::Soft { mesh, .. } => {
                Some(Aabb::of(mesh.positions.iter().map(|&point| point.into())))
            }
        }
    }

    /// A point to sort it by depth. `None` for a ground plane, which is behind everything.
    pub fn middle(&self) -> Option<Vec3> {
        let local = match &self.geometry {
            Geometry::Rigid(shape, _) => shape.bounds()?.centre().as_vec3(),
            Geometry::Soft { mesh, .. } => *mesh.positions.get(mesh.positions.len() / 2)?,
        };
        Some(self.pose.transform_point3(local))
    }
}

/// The wireframe of a surface.
pub fn edges(Surface { geometry, pose, .. }: &Surface) -> Batch {
    let mesh = match geometry {
        Geometry::Rigid(shape, extent) => &shape.tessellate(f64::from(*extent)),
        Geometry::Soft { mesh, .. } => &**mesh,
    };
    let sides: BTreeSet<_> = mesh
        .triangles
        .iter()
        .flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]])
        .map(|[a, b]| [a.min(b), a.max(b)])
        .collect();
    let end = |corner: u32| pose.transform_point3(mesh.positions[corner as usize]).extend(-0.15);
    let material = Material::from(&Look {
        glow: Colour(Vec3::splat(0.9)),
        blend: Blend::Opaque,
        ..plain(Vec3::ZERO, 1.0)
    });
    Batch::of(
        Primitive::Ribbon { round_ends: false },
        material,
        sides.into_iter().map(|[a, b]| [end(a), Vec4::ONE, end(b), Vec4::ONE]),
    )
}
