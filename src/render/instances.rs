//! Uploads the instances of a frame, so that one call draws all that are alike.

#![allow(unsafe_code)]

use std::sync::Arc;

use three_d::context::{self as gl, HasContext, PixelUnpackData};
use three_d::{Context, InstanceBuffer, Interpolation, Texture2D, Wrapping};

use super::backlog::Backlog;
use super::batch::Batch;
use super::material::Material;
use super::meshes::GpuMesh;
use super::surface::Surface;

/// The width of a texture that holds a column, as in `view.glsl`.
const ROW: usize = 4096;

/// A surface joins the like of it if that is among this many of the latest kinds.
const RECENT: usize = 16;

/// A surface, and its mesh on the GPU.
pub type Placed<'a> = (&'a Surface, &'a Arc<GpuMesh>);

/// Surfaces that differ only in their pose and their colour.
pub struct SurfaceInstances<'a> {
    pub first: &'a Surface,
    pub mesh: &'a GpuMesh,
    /// Three rows of the pose, and the colour.
    pub columns: [InstanceBuffer<[f32; 4]>; 4],
}

impl<'a> SurfaceInstances<'a> {
    /// Opaque surfaces may be drawn a little out of order.
    pub fn of(gl: &Context, backlog: &Backlog, surfaces: &[Placed<'a>]) -> Vec<Self> {
        let mut kinds: Vec<(Placed, [Vec<[f32; 4]>; 4])> = Vec::new();
        for &(surface, mesh) in surfaces {
            let recent = if surface.material.is_opaque() { RECENT } else { 1 };
            let is_alike = |&index: &usize| {
                let ((first, own), count) = (kinds[index].0, kinds[index].1[0].len() as u64);
                let has_room =
                    count * u64::from(own.corners.triangle_count()) < backlog.most_in_a_call();
                has_room && Arc::ptr_eq(own, mesh) && first.is_drawn_like(surface)
            };
            let columns = match (0..kinds.len()).rev().take(recent).find(is_alike) {
                Some(index) => &mut kinds[index].1,
                None => &mut kinds.push_mut(((surface, mesh), Default::default())).1,
            };
            let (pose, Material { colour, .. }) = (surface.pose, &surface.material);
            for (column, row) in
                columns.iter_mut().zip([pose.row(0), pose.row(1), pose.row(2), *colour])
            {
                column.push(row.to_array());
            }
        }
        let upload = |((first, mesh), columns): (Placed<'a>, [Vec<_>; 4])| Self {
            first,
            mesh,
            columns: columns.map(|column| InstanceBuffer::new_with_data(gl, &column)),
        };
        kinds.into_iter().map(upload).collect()
    }
}

pub struct BatchInstances<'a> {
    pub batch: &'a Batch,
    pub columns: Columns<'a>,
}

pub enum Columns<'a> {
    Meshes(&'a GpuMesh, Vec<InstanceBuffer<[f32; 4]>>),
    /// An instance of three or six vertices fills few of a vertex shader's lanes. So all are drawn
    /// as one list of triangles, whose vertices look up their particle.
    Billboards(Vec<Texture2D>),
}

impl<'a> BatchInstances<'a> {
    pub fn new(gl: &Context, batch: &'a Batch, mesh: Option<&'a GpuMesh>) -> Self {
        let each = batch.columns.iter();
        let columns = match mesh {
            Some(mesh) => Columns::Meshes(
                mesh,
                each.map(|column| InstanceBuffer::new_with_data(gl, column)).collect(),
            ),
            None => Columns::Billboards(each.map(|column| as_texture(gl, column)).collect()),
        };
        Self { batch, columns }
    }
}

/// three-d's own way to fill a texture copies the data twice.
fn as_texture(context: &Context, column: &[[f32; 4]]) -> Texture2D {
    let [width, height] =
        [column.len().min(ROW), column.len().div_ceil(ROW)].map(|side| side.max(1) as u32);
    let (filter, edge) = (Interpolation::Nearest, Wrapping::ClampToEdge);
    // SAFETY: the context is current, and the texture is bound while the closure runs. Each row
    // lies inside the storage, and has as many texels as its call says.
    unsafe {
        Texture2D::new_unchecked::<[f32; 4]>(
            context,
            width,
            height,
            filter,
            filter,
            None,
            edge,
            edge,
            |_| {
                context.tex_storage_2d(gl::TEXTURE_2D, 1, gl::RGBA32F, width as i32, height as i32);
                for (y, row) in (0..).zip(column.chunks(ROW)) {
                    let bytes = PixelUnpackData::Slice(Some(bytemuck::must_cast_slice(row)));
                    context.tex_sub_image_2d(
                        gl::TEXTURE_2D,
                        0,
                        0,
                        y,
                        row.len() as i32,
                        1,
                        gl::RGBA,
                        gl::FLOAT,
                        bytes,
                    );
                }
            },
        )
    }
}
