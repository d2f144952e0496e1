//! Renders a draw list: the shadow map, then opaque geometry, then translucent geometry.

use std::convert::Infallible;

use glam::{Mat4, Vec2, Vec4};
use image::RgbaImage;
use three_d::{
    ClearState, Context, CoreError, Cull, DepthTest, DepthTexture2D, InstanceBuffer, Interpolation,
    RenderStates, RenderTarget, Texture2D, VertexBuffer, Viewport, Wrapping, WriteMask,
};

use super::backlog::Backlog;
use super::batch::Primitive;
use super::draw_list::DrawList;
use super::meshes::{Geometry, GpuMesh, Meshes};
use super::programs::{Instances, Lighting, Pass, Programs};
use super::surface::Surface;
use super::textures::Textures;

/// An export is drawn this many times as wide and as high, and scaled down, to smooth its edges.
const SUPERSAMPLING: u32 = 2;

/// An offscreen colour texture, with its depth buffer.
pub struct Framebuffer {
    colour: Texture2D,
    depth: DepthTexture2D,
}

impl Framebuffer {
    pub fn size(&self) -> [u32; 2] {
        [self.colour.width(), self.colour.height()]
    }

    fn target(&self) -> RenderTarget<'_> {
        RenderTarget::new(self.colour.as_color_target(None), self.depth.as_depth_target())
    }
}

pub struct Renderer {
    gl: Context,
    programs: Programs,
    /// A triangle that covers the viewport.
    fullscreen_triangle: VertexBuffer<[f32; 2]>,
    meshes: Meshes,
    textures: Textures,
    shadow_map: DepthTexture2D,
}

fn depth_texture(gl: &Context, [width, height]: [u32; 2]) -> DepthTexture2D {
    DepthTexture2D::new::<f32>(gl, width, height, Wrapping::ClampToEdge, Wrapping::ClampToEdge)
}

/// Binds a target for the drawing that `draw` does.
fn draw_into(target: &RenderTarget, clear: ClearState, draw: impl FnOnce()) {
    let Ok(_) = target.clear(clear).write::<Infallible>(|| {
        draw();
        Ok(())
    });
}

impl Renderer {
    pub fn new(gl: Context) -> Result<Self, CoreError> {
        Ok(Self {
            programs: Programs::new(&gl)?,
            fullscreen_triangle: VertexBuffer::new_with_data(
                &gl,
                &[[0.0, 0.0], [2.0, 0.0], [0.0, 2.0]],
            ),
            meshes: Meshes::default(),
            textures: Textures::new(&gl),
            shadow_map: depth_texture(&gl, [1, 1]),
            gl,
        })
    }

    pub fn new_framebuffer(&self, size @ [width, height]: [u32; 2]) -> Framebuffer {
        let (filter, edge) = (Interpolation::Linear, Wrapping::ClampToEdge);
        Framebuffer {
            colour: Texture2D::new_empty::<[u8; 4]>(
                &self.gl, width, height, filter, filter, None, edge, edge,
            ),
            depth: depth_texture(&self.gl, size),
        }
    }

    pub fn draw(&mut self, draw_list: &DrawList, framebuffer: &Framebuffer) {
        let [width, height] = framebuffer.size();
        let materials = draw_list
            .surfaces
            .iter()
            .map(|surface| &surface.material)
            .chain(draw_list.batches.iter().map(|batch| &batch.material));
        self.textures.keep(&self.gl, materials);
        let models = draw_list.batches.iter().filter_map(|batch| geometry_of(&batch.primitive));
        let meshes = self.meshes.upload(
            &self.gl,
            draw_list.surfaces.iter().map(|surface| &surface.geometry).chain(models),
        );
        let side = width.max(height).next_power_of_two().clamp(256, 4096);
        if self.shadow_map.width() != side {
            self.shadow_map = depth_texture(&self.gl, [side, side]);
        }

        let mut meshes = meshes.iter().map(|mesh| &**mesh);
        let mut surfaces: Vec<_> = draw_list
            .surfaces
            .iter()
            .zip(&mut meshes)
            .filter(|(_, mesh)| mesh.corners.count() > 0)
            .collect();
        // Ground planes are drawn last of the opaque surfaces, so the depth test rejects more of
        // them.
        surfaces.sort_by_key(|(surface, _)| surface.ground.is_some());
        let (solid, mut transparent): (Vec<_>, Vec<_>) =
            surfaces.into_iter().partition(|(surface, _)| surface.material.is_opaque());
        let depth = |surface: &Surface| {
            surface.middle().map_or(f32::INFINITY, |middle| draw_list.view.depth(middle))
        };
        transparent.sort_by(|a, b| depth(b.0).total_cmp(&depth(a.0)));
        let instances = draw_list.batches.iter().map(|batch| Instances {
            batch,
            columns: batch
                .columns
                .iter()
                .map(|column| InstanceBuffer::new_with_data(&self.gl, column))
                .collect(),
            mesh: geometry_of(&batch.primitive).and_then(|_| meshes.next()),
        });
        let (opaque, blended): (Vec<_>, Vec<_>) =
            instances.partition(|instances| instances.batch.material.is_opaque());

        let backlog = &Backlog::new(&self.gl);
        let (shadow_from_world, shadow_width) =
            self.cast_shadows(draw_list, &solid, &opaque, backlog).unwrap_or((Mat4::IDENTITY, 0.0));
        let pass = Pass {
            programs: &self.programs,
            textures: &self.textures,
            backlog,
            draw_list,
            view: draw_list.view,
            clip_from_world: draw_list.view.clip_from_world(Vec2::new(width as f32, height as f32)),
            viewport: Viewport::new_at_origo(width, height),
            lighting: Some(Lighting {
                shadow_map: &self.shadow_map,
                shadow_from_world,
                shadow_width,
                depths: &framebuffer.depth,
            }),
        };
        let (target, colour_only) =
            (framebuffer.target(), framebuffer.colour.as_color_target(None));
        let [red, green, blue, alpha] =
            draw_list.background.map_or(Vec4::ZERO, |colour| colour.extend(1.0)).to_array();
        let draw_transparent = |cull| {
            transparent.iter().for_each(|(surface, mesh)| pass.draw_surface(surface, mesh, cull))
        };
        draw_into(&target, ClearState::color_and_depth(red, green, blue, alpha, 1.0), || {
            opaque.iter().for_each(|instances| pass.draw_batch(instances));
            for (surface, mesh) in &solid {
                pass.draw_surface(
                    surface,
                    mesh,
                    if surface.open { Cull::Front } else { Cull::None },
                );
            }
            // Translucent surfaces draw their back faces before the blended particles, and their
            // front faces after.
            draw_transparent(Cull::Front);
        });
        for run in blended.chunk_by(|a, b| a.batch.is_soft() == b.batch.is_soft()) {
            let draw = || {
                run.iter().for_each(|instances| pass.draw_batch(instances));
                Ok::<_, Infallible>(())
            };
            let Ok(()) = if run[0].batch.is_soft() {
                colour_only.write(draw).map(drop)
            } else {
                target.write(draw).map(drop)
            };
        }
        draw_into(&target, ClearState::none(), || draw_transparent(Cull::Back));
    }

    /// Draws the shadow map. Returns its view-projection matrix and its width in metres.
    fn cast_shadows(
        &self,
        draw_list: &DrawList,
        surfaces: &[(&Surface, &GpuMesh)],
        batches: &[Instances],
        backlog: &Backlog,
    ) -> Option<(Mat4, f32)> {
        let (view, clip_from_world, width) = draw_list.lights[0].shadow_view(&draw_list.view)?;
        let viewport = Viewport::new_at_origo(self.shadow_map.width(), self.shadow_map.width());
        let pass = Pass {
            programs: &self.programs,
            textures: &self.textures,
            backlog,
            draw_list,
            view,
            clip_from_world,
            viewport,
            lighting: None,
        };
        let Ok(_) = self
            .shadow_map
            .as_depth_target()
            .clear(ClearState::depth(1.0))
            .write::<Infallible>(|| {
                let casters = surfaces
                    .iter()
                    .filter(|(surface, _)| !surface.open && surface.ground.is_none());
                casters.for_each(|(surface, mesh)| pass.draw_surface(surface, mesh, Cull::None));
                batches.iter().for_each(|instances| pass.draw_batch(instances));
                Ok(())
            });
        Some((clip_from_world, width))
    }

    /// Copies a framebuffer into the bound target, scaled to fit.
    pub fn show(&self, framebuffer: &Framebuffer, viewport: Viewport) {
        let copy = &self.programs.copy;
        copy.use_texture("picture", &framebuffer.colour);
        copy.use_vertex_attribute("corner", &self.fullscreen_triangle);
        let states = RenderStates {
            write_mask: WriteMask::COLOR,
            depth_test: DepthTest::Always,
            ..RenderStates::default()
        };
        copy.draw_arrays(states, viewport, 3);
    }

    /// Renders a draw list with supersampling, and reads the pixels back.
    pub fn render_image(
        &mut self,
        draw_list: &DrawList,
        size @ [width, height]: [u32; 2],
    ) -> RgbaImage {
        let (large, small) = (
            self.new_framebuffer(size.map(|side| side * SUPERSAMPLING)),
            self.new_framebuffer(size),
        );
        self.draw(draw_list, &large);
        let target = small.target();
        draw_into(&target, ClearState::default(), || {
            self.show(&large, Viewport::new_at_origo(width, height))
        });
        let pixels = target.read_color::<[u8; 4]>().into_iter().flat_map(unpremultiplied);
        RgbaImage::from_vec(width, height, pixels.collect()).expect("the target has that size")
    }
}

fn geometry_of(primitive: &Primitive) -> Option<&Geometry> {
    if let Primitive::Model { geometry, .. } = primitive { Some(geometry) } else { None }
}

/// Converts premultiplied alpha to the straight alpha of image files. Additive light has no alpha,
/// so alpha is raised to the brightest channel.
fn unpremultiplied(pixel: [u8; 4]) -> [u8; 4] {
    let alpha = pixel.into_iter().fold(0, u8::max);
    let [red, green, blue, _] =
        pixel.map(|value| (u16::from(value) * 255 / u16::from(alpha.max(1))) as u8);
    [red, green, blue, alpha]
}
