//! Renders a draw list: the shadow map, then opaque geometry, then liquids and translucent geometry.

use std::convert::Infallible;
use std::sync::Arc;

use glam::{Mat4, Vec2, Vec4};
use image::RgbaImage;
use three_d::{
    ClearState, Context, CoreError, Cull, DepthTest, DepthTexture2D, RenderStates, Viewport,
    WriteMask,
};

use super::backlog::Backlog;
use super::batch::Primitive;
use super::draw_list::DrawList;
use super::framebuffer::{Framebuffer, depth_texture, draw_into};
use super::instances::{BatchInstances, Placed, SurfaceInstances};
use super::meshes::{Geometry, GpuMesh, Meshes};
use super::pass::{Lighting, Pass};
use super::programs::{Programs, Shader, Variant};
use super::scenery::{Pictures, Scenery};
use super::surface::Surface;
use super::textures::Textures;
use super::triangles::Triangles;

/// An export is drawn this many times as wide and as high, and scaled down, to smooth its edges.
const SUPERSAMPLING: u32 = 2;

pub struct Renderer {
    gl: Context,
    pub(super) programs: Programs,
    triangles: Triangles,
    meshes: Meshes,
    textures: Textures,
    shadow_map: DepthTexture2D,
}

/// The two passes of a frame. There is no shadow pass if no light casts a shadow.
struct Passes<'a> {
    lit: Pass<'a>,
    lighting: Lighting<'a>,
    shadow: Option<Pass<'a>>,
    background: ClearState,
}

impl Renderer {
    pub fn new(gl: Context) -> Result<Self, CoreError> {
        Ok(Self {
            programs: Programs::new(&gl)?,
            triangles: Triangles::new(&gl)?,
            meshes: Meshes::default(),
            textures: Textures::new(&gl),
            shadow_map: depth_texture(&gl, [1, 1]),
            gl,
        })
    }

    pub fn new_framebuffer(&self, size: [u32; 2]) -> Framebuffer {
        Framebuffer::new(&self.gl, size)
    }

    /// The picture depends on the draw list alone.
    pub fn draw(&mut self, draw_list: &DrawList, framebuffer: &Framebuffer) {
        self.draw_next(draw_list, framebuffer, &mut Scenery::default());
    }

    /// Draws one of a series of frames. What has stood still in them is kept in `scenery`, which
    /// changes the picture only by rounding.
    pub fn draw_next(
        &mut self,
        draw_list: &DrawList,
        framebuffer: &Framebuffer,
        scenery: &mut Scenery,
    ) {
        let (gl, size) = (&self.gl, framebuffer.size());
        let materials = draw_list.surfaces.iter().map(|surface| &surface.material);
        self.textures
            .keep(gl, materials.chain(draw_list.batches.iter().map(|batch| &batch.material)));
        let models = draw_list.batches.iter().filter_map(|batch| geometry_of(&batch.primitive));
        let geometries = draw_list.surfaces.iter().map(|surface| &surface.geometry);
        let meshes = self.meshes.upload(gl, geometries.chain(models));
        let side = size[0].max(size[1]).next_power_of_two().clamp(256, 4096);
        if self.shadow_map.width() != side {
            self.shadow_map = depth_texture(gl, [side, side]);
        }

        let (mut meshes, backlog) = (meshes.iter(), Backlog::new(gl));
        let [solid, liquids, transparent] = in_drawing_order(draw_list, &mut meshes);
        let [still, moving] = scenery.sort(draw_list, size, &solid);
        let [moving, transparent] =
            [moving, transparent].map(|own| SurfaceInstances::of(gl, &backlog, &own));
        let instances = draw_list.batches.iter().map(|batch| {
            let mesh = geometry_of(&batch.primitive).and_then(|_| meshes.next());
            BatchInstances::new(gl, batch, mesh.map(|mesh| &**mesh))
        });
        let (opaque, blended): (Vec<_>, Vec<_>) =
            instances.partition(|instances| instances.batch.material.is_opaque());

        let passes = self.passes(draw_list, framebuffer, &backlog);
        let pictures = (!still.is_empty()).then(|| {
            &*scenery.pictures.get_or_insert_with(|| passes.draw_scenery(gl, &still, size, side))
        });
        passes.cast_shadows(&self.shadow_map, &moving, &opaque);
        let maps = [Some(&self.shadow_map), pictures.map(|kept| &kept.shadow_map)];
        let maps: Vec<_> = maps.into_iter().flatten().filter(|_| passes.shadow.is_some()).collect();
        let pass = passes.lit_by(Lighting { shadow_maps: &maps, ..passes.lighting });

        let (target, colour_only) =
            (framebuffer.target(), framebuffer.colour.as_color_target(None));
        let draw_transparent =
            |cull| transparent.iter().for_each(|own| pass.draw_surfaces(own, cull));
        draw_into(&target, passes.background, || {
            pictures.inspect(|pictures| pass.draw_scenery(pictures));
            opaque.iter().for_each(|instances| pass.draw_batch(instances));
            draw_solid(&pass, &moving);
            // Translucent surfaces draw their back faces before the blended particles, and their
            // front faces after.
            draw_transparent(Cull::Front);
        });
        for liquid in liquids.chunks(1).flat_map(|own| SurfaceInstances::of(gl, &backlog, own)) {
            let backdrop = Framebuffer::new(gl, size);
            draw_into(&backdrop.target(), ClearState::none(), || {
                pass.draw_backdrop(framebuffer, &liquid)
            });
            draw_into(&target, ClearState::none(), || pass.draw_liquid(&liquid, &backdrop));
        }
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

    fn passes<'a>(
        &'a self,
        draw_list: &'a DrawList,
        framebuffer: &'a Framebuffer,
        backlog: &'a Backlog,
    ) -> Passes<'a> {
        let ([width, height], side) = (framebuffer.size(), self.shadow_map.width());
        let lit = Pass {
            programs: &self.programs,
            textures: &self.textures,
            triangles: &self.triangles,
            backlog,
            draw_list,
            view: draw_list.view,
            clip_from_world: draw_list.view.clip_from_world(Vec2::new(width as f32, height as f32)),
            viewport: Viewport::new_at_origo(width, height),
            lighting: None,
        };
        let shadow = draw_list.lights[0].shadow_view(&draw_list.view);
        let [red, green, blue, alpha] =
            draw_list.background.map_or(Vec4::ZERO, |colour| colour.extend(1.0)).to_array();
        Passes {
            lit,
            lighting: Lighting {
                lights: &draw_list.lights,
                shadow_maps: &[],
                shadow_from_world: shadow.map_or(Mat4::IDENTITY, |shadow| shadow.1),
                shadow_texel: shadow.map_or(0.0, |shadow| shadow.2 / side as f32),
                shows_normals: false,
                depths: &framebuffer.depth,
            },
            shadow: shadow.map(|(view, clip_from_world, _)| Pass {
                view,
                clip_from_world,
                viewport: Viewport::new_at_origo(side, side),
                ..lit
            }),
            background: ClearState::color_and_depth(red, green, blue, alpha, 1.0),
        }
    }

    /// Copies a framebuffer into the bound target, scaled to fit.
    pub fn show(&self, framebuffer: &Framebuffer, viewport: Viewport) {
        let copy = self.programs.get(Variant::plain(Shader::Copy));
        copy.use_texture("picture", &framebuffer.colour);
        let states = RenderStates {
            write_mask: WriteMask::COLOR,
            depth_test: DepthTest::Always,
            ..RenderStates::default()
        };
        self.triangles.draw(&copy, states, viewport, 1);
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

impl<'a> Passes<'a> {
    fn lit_by<'b>(&self, lighting: Lighting<'b>) -> Pass<'b>
    where
        'a: 'b,
    {
        Pass { lighting: Some(lighting), ..self.lit }
    }

    fn cast_shadows(
        &self,
        map: &DepthTexture2D,
        surfaces: &[SurfaceInstances],
        batches: &[BatchInstances],
    ) {
        let Some(pass) = &self.shadow else { return };
        let Ok(_) = map.as_depth_target().clear(ClearState::depth(1.0)).write::<Infallible>(|| {
            let casters =
                surfaces.iter().filter(|own| !own.first.open && own.first.ground.is_none());
            casters.for_each(|surfaces| pass.draw_surfaces(surfaces, Cull::None));
            batches.iter().for_each(|instances| pass.draw_batch(instances));
            Ok(())
        });
    }

    fn draw_scenery(&self, gl: &Context, still: &[Placed], size: [u32; 2], side: u32) -> Pictures {
        let (still, shadow_map) =
            (SurfaceInstances::of(gl, self.lit.backlog, still), depth_texture(gl, [side, side]));
        self.cast_shadows(&shadow_map, &still, &[]);
        let mut others = self.lighting.lights.to_vec();
        others[0].colour *= Vec4::W;
        let shadow_maps = &[&shadow_map][..usize::from(self.shadow.is_some())];
        let kinds = [(self.lighting.lights, false), (&others, false), (&others, true)];
        let [lit, shaded, normals] = kinds.map(|(lights, shows_normals)| {
            let pass =
                self.lit_by(Lighting { lights, shadow_maps, shows_normals, ..self.lighting });
            let picture = Framebuffer::new(gl, size);
            draw_into(&picture.target(), self.background, || draw_solid(&pass, &still));
            picture
        });
        Pictures { lit, shaded, normals, shadow_map }
    }
}

fn draw_solid(pass: &Pass, all: &[SurfaceInstances]) {
    // Ground planes come last, so the depth test rejects more of them.
    let those = |is_ground| all.iter().filter(move |own| own.first.ground.is_some() == is_ground);
    for surfaces in those(false).chain(those(true)) {
        pass.draw_surfaces(surfaces, if surfaces.first.open { Cull::Front } else { Cull::None });
    }
}

/// The opaque surfaces, the liquids, and the translucent surfaces from back to front. Each takes the next mesh.
fn in_drawing_order<'a>(
    draw_list: &'a DrawList,
    meshes: impl Iterator<Item = &'a Arc<GpuMesh>>,
) -> [Vec<Placed<'a>>; 3] {
    let surfaces =
        draw_list.surfaces.iter().zip(meshes).filter(|(_, mesh)| mesh.corners.count() > 0);
    let (liquids, surfaces): (Vec<_>, Vec<_>) =
        surfaces.partition(|(surface, _)| surface.liquid.is_some());
    let (solid, mut transparent): (Vec<_>, Vec<_>) =
        surfaces.into_iter().partition(|(surface, _)| surface.material.is_opaque());
    let depth = |surface: &Surface| {
        surface.middle().map_or(f32::INFINITY, |middle| draw_list.view.depth(middle))
    };
    transparent.sort_by(|a, b| depth(b.0).total_cmp(&depth(a.0)));
    [solid, liquids, transparent]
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
