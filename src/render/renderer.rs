//! Draws a stage: a shadow map, then solid things, then those that can be seen through.

use std::convert::Infallible;

use glam::{Mat3, Mat4, Vec2, Vec3, Vec4};
use image::RgbImage;
use three_d::{
    Blend, ClearState, Context, CoreError, Cull, DepthTest, DepthTexture2D, InstanceBuffer,
    Interpolation, Program, RenderStates, RenderTarget, Texture2D, VertexBuffer, Viewport,
    Wrapping, WriteMask,
};

use super::View;
use super::dots::Dots;
use super::meshes::{Meshes, Uploaded};
use super::stage::{DOT_SHARE, Paint, Stage, Surface};
use super::textures::Textures;

/// An export is drawn this many times as wide and as high, and scaled down, to smooth its edges.
const SUPERSAMPLING: u32 = 2;

/// A drawn picture, on the graphics card.
pub struct Picture {
    colour: Texture2D,
    depth: DepthTexture2D,
}

impl Picture {
    pub fn size(&self) -> [u32; 2] {
        [self.colour.width(), self.colour.height()]
    }
}

/// The programs for one kind of thing: as the eye sees it, and as it casts a shadow.
struct Programs {
    lit: Program,
    shadow: Program,
}

pub struct Renderer {
    gl: Context,
    surfaces: Programs,
    dots: Programs,
    copy: Program,
    /// A triangle that covers the viewport.
    cover: VertexBuffer<[f32; 2]>,
    meshes: Meshes,
    textures: Textures,
    shadow_map: DepthTexture2D,
}

/// One way of looking at the stage.
struct Pass<'a> {
    stage: &'a Stage,
    view: View,
    clip_from_world: Mat4,
    viewport: Viewport,
    /// `None` while the shadow map itself is drawn. Otherwise its view, and its width in metres.
    shadow: Option<(Mat4, f32)>,
}

fn depth_texture(gl: &Context, [width, height]: [u32; 2]) -> DepthTexture2D {
    DepthTexture2D::new::<f32>(gl, width, height, Wrapping::ClampToEdge, Wrapping::ClampToEdge)
}

// three-d has its own vector types.
fn three(vector: Vec3) -> three_d::Vec3 {
    vector.to_array().into()
}

fn four(vector: Vec4) -> three_d::Vec4 {
    vector.to_array().into()
}

fn matrix(matrix: Mat4) -> three_d::Mat4 {
    matrix.to_cols_array_2d().into()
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
        let program = |source: &str, pass: &str| {
            let stage = |stage| {
                format!(
                    "#define {stage}\n#define {pass}\n{}\n{source}",
                    include_str!("shaders/light.glsl")
                )
            };
            Program::from_source(&gl, &stage("VERTEX"), &stage("FRAGMENT"))
        };
        let programs = |source| {
            Ok::<_, CoreError>(Programs {
                lit: program(source, "LIT")?,
                shadow: program(source, "SHADOW")?,
            })
        };
        Ok(Self {
            surfaces: programs(include_str!("shaders/surface.glsl"))?,
            dots: programs(include_str!("shaders/dot.glsl"))?,
            copy: program(include_str!("shaders/copy.glsl"), "COPY")?,
            cover: VertexBuffer::new_with_data(&gl, &[[0.0, 0.0], [2.0, 0.0], [0.0, 2.0]]),
            meshes: Meshes::default(),
            textures: Textures::new(&gl),
            shadow_map: depth_texture(&gl, [1, 1]),
            gl,
        })
    }

    pub fn blank(&self, size @ [width, height]: [u32; 2]) -> Picture {
        let (filter, edge) = (Interpolation::Linear, Wrapping::ClampToEdge);
        Picture {
            colour: Texture2D::new_empty::<[u8; 4]>(
                &self.gl, width, height, filter, filter, None, edge, edge,
            ),
            depth: depth_texture(&self.gl, size),
        }
    }

    pub fn draw(&mut self, stage: &Stage, picture: &Picture) {
        let [width, height] = picture.size();
        self.textures.keep(&self.gl, stage.surfaces.iter().map(|surface| &surface.paint));
        let meshes =
            self.meshes.upload(&self.gl, stage.surfaces.iter().map(|surface| &surface.geometry));
        let mut surfaces: Vec<_> = stage
            .surfaces
            .iter()
            .zip(&meshes)
            .filter(|(_, mesh)| mesh.corners.count() > 0)
            .collect();
        surfaces.sort_by_key(|(surface, _)| surface.ground.is_some());
        let instances = |data| InstanceBuffer::new_with_data(&self.gl, data);
        let dots: Vec<_> = stage
            .dots
            .iter()
            .filter(|dots| !dots.balls.is_empty())
            .map(|dots| (dots, [&dots.balls[..], &dots.tints].map(instances)))
            .collect();
        let (solid, clear): (Vec<_>, Vec<_>) =
            surfaces.into_iter().partition(|(surface, _)| surface.paint.colour.w == 1.0);

        let side = width.max(height).next_power_of_two().clamp(512, 4096);
        if self.shadow_map.width() != side {
            self.shadow_map = depth_texture(&self.gl, [side, side]);
        }
        let from_lamp = stage.lamps[0].shadow_view(&stage.view);
        let Ok(_) =
            self.shadow_map.as_depth_target().clear(ClearState::depth(1.0)).write::<Infallible>(
                || {
                    if let Some((view, clip_from_world, _)) = from_lamp {
                        let pass = Pass {
                            stage,
                            view,
                            clip_from_world,
                            viewport: Viewport::new_at_origo(side, side),
                            shadow: None,
                        };
                        let casters = solid
                            .iter()
                            .filter(|(surface, _)| !surface.open && surface.ground.is_none());
                        casters.for_each(|(surface, mesh)| {
                            self.draw_surface(&pass, surface, mesh, Cull::None)
                        });
                        dots.iter()
                            .filter(|(dots, _)| !dots.translucent)
                            .for_each(|(dots, buffers)| self.draw_dots(&pass, dots, buffers));
                    }
                    Ok(())
                },
            );

        let pass = Pass {
            stage,
            view: stage.view,
            clip_from_world: stage.view.clip_from_world(Vec2::new(width as f32, height as f32)),
            viewport: Viewport::new_at_origo(width, height),
            shadow: Some(from_lamp.map_or((Mat4::IDENTITY, 0.0), |(_, clip_from_world, width)| {
                (clip_from_world, width)
            })),
        };
        let target = RenderTarget::new(
            picture.colour.as_color_target(None),
            picture.depth.as_depth_target(),
        );
        let Vec3 { x: red, y: green, z: blue } = stage.background;
        draw_into(&target, ClearState::color_and_depth(red, green, blue, 1.0, 1.0), || {
            let draw_dots = |translucent| {
                dots.iter()
                    .filter(|(dots, _)| dots.translucent == translucent)
                    .for_each(|(dots, buffers)| self.draw_dots(&pass, dots, buffers));
            };
            // Ground comes last of the solid things, when most of it is hidden already.
            draw_dots(false);
            for (surface, mesh) in &solid {
                self.draw_surface(
                    &pass,
                    surface,
                    mesh,
                    if surface.open { Cull::Front } else { Cull::None },
                );
            }
            // Far sides, then what may be inside, then near sides.
            clear
                .iter()
                .for_each(|(surface, mesh)| self.draw_surface(&pass, surface, mesh, Cull::Front));
            draw_dots(true);
            clear
                .iter()
                .for_each(|(surface, mesh)| self.draw_surface(&pass, surface, mesh, Cull::Back));
        });
    }

    /// Copies a picture into the target that is bound, scaled to fit.
    pub fn show(&self, picture: &Picture, viewport: Viewport) {
        self.copy.use_texture("picture", &picture.colour);
        self.copy.use_vertex_attribute("corner", &self.cover);
        let states = RenderStates {
            write_mask: WriteMask::COLOR,
            depth_test: DepthTest::Always,
            ..RenderStates::default()
        };
        self.copy.draw_arrays(states, viewport, 3);
    }

    /// Draws a stage at the best quality, and reads it back.
    pub fn photograph(&mut self, stage: &Stage, size @ [width, height]: [u32; 2]) -> RgbImage {
        let (large, small) = (self.blank(size.map(|side| side * SUPERSAMPLING)), self.blank(size));
        self.draw(stage, &large);
        let target =
            RenderTarget::new(small.colour.as_color_target(None), small.depth.as_depth_target());
        draw_into(&target, ClearState::default(), || {
            self.show(&large, Viewport::new_at_origo(width, height))
        });
        let pixels = target
            .read_color::<[u8; 4]>()
            .into_iter()
            .flat_map(|[red, green, blue, _]| [red, green, blue]);
        RgbImage::from_vec(width, height, pixels.collect()).expect("the target has that size")
    }

    fn prepare<'a>(&self, programs: &'a Programs, pass: &Pass, paint: &Paint) -> &'a Program {
        let program = if pass.shadow.is_some() { &programs.lit } else { &programs.shadow };
        program.use_uniform("clip_from_world", matrix(pass.clip_from_world));
        program.use_uniform_if_required("eye", three(pass.stage.view.eye));
        let Some((shadow_from_world, width)) = pass.shadow else { return program };
        let lamps = &pass.stage.lamps;
        let column = |name, part: fn(&super::lamps::Lamp) -> Vec4| {
            program.use_uniform_array(
                name,
                &lamps.iter().map(|lamp| four(part(lamp))).collect::<Vec<_>>(),
            );
        };
        column("lamp_place", |lamp| lamp.place);
        column("lamp_colour", |lamp| lamp.colour.extend(0.0));
        column("lamp_cone", |lamp| lamp.cone);
        column("lamp_fading", |lamp| lamp.fading);
        program.use_uniform("lamp_count", lamps.len() as i32);
        program.use_uniform("ambient", three(pass.stage.ambient));
        program.use_uniform("shadow_from_world", matrix(shadow_from_world));
        program.use_uniform("shadow_texel", width / self.shadow_map.width() as f32);
        program.use_depth_texture("shadow_map", &self.shadow_map);
        program.use_uniform("colour", four(paint.colour));
        program.use_uniform("glow", three(paint.glow));
        program.use_uniform("shine", paint.shine);
        program
    }

    fn draw_surface(&self, pass: &Pass, surface: &Surface, mesh: &Uploaded, cull: Cull) {
        let program = self.prepare(&self.surfaces, pass, &surface.paint);
        let linear = Mat3::from_mat4(surface.pose);
        program.use_uniform("world_from_local", matrix(surface.pose));
        program.use_vertex_attribute("position", &mesh.positions);
        if pass.shadow.is_some() {
            program.use_uniform(
                "world_from_normal",
                matrix(Mat4::from_mat3(
                    linear.inverse().transpose() * linear.determinant().signum(),
                )),
            );
            program.use_uniform(
                "ground",
                four(surface.ground.map_or(Vec4::ZERO, |(middle, half)| middle.extend(half))),
            );
            program.use_uniform("background", three(pass.stage.background));
            program.use_vertex_attribute("normal", &mesh.normals);
            program.use_vertex_attribute("detail", &mesh.details);
            program.use_texture("pattern", self.textures.of(&surface.paint));
        }
        // A mirroring pose turns the triangles inside out.
        let cull = match (cull, linear.determinant() < 0.0) {
            (Cull::Front, true) => Cull::Back,
            (Cull::Back, true) => Cull::Front,
            _ => cull,
        };
        program.draw_elements(
            RenderStates { cull, ..states(surface.paint.colour.w < 1.0) },
            pass.viewport,
            &mesh.corners,
        );
    }

    fn draw_dots(&self, pass: &Pass, dots: &Dots, [balls, tints]: &[InstanceBuffer<[f32; 4]>; 2]) {
        let program = self.prepare(&self.dots, pass, &dots.paint);
        let ([right, up, _], eye) = (pass.view.axes(), &pass.stage.view);
        program.use_uniform("right", three(right));
        program.use_uniform("up", three(up));
        program.use_uniform("ahead", three(eye.axes()[2]));
        let least = pass.shadow.map_or(0.0, |_| {
            1.5 * eye.pixel(Vec2::new(pass.viewport.width as f32, pass.viewport.height as f32))
        });
        program.use_uniform("widths", three_d::vec2(least, DOT_SHARE * eye.pixel(Vec2::ONE)));
        program.use_instance_attribute("ball", balls);
        if pass.shadow.is_some() {
            program.use_instance_attribute("tint", tints);
        }
        program.draw_arrays_instanced(
            states(dots.translucent),
            pass.viewport,
            3,
            dots.balls.len() as u32,
        );
    }
}

fn states(translucent: bool) -> RenderStates {
    let (write_mask, blend) = if translucent {
        (WriteMask::COLOR, Blend::TRANSPARENCY)
    } else {
        (WriteMask::COLOR_AND_DEPTH, Blend::Disabled)
    };
    // A flat thing that lies on another, such as a source on the floor, is drawn later and wins.
    RenderStates { write_mask, blend, depth_test: DepthTest::LessOrEqual, cull: Cull::None }
}
