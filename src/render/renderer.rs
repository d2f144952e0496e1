//! Renders a draw list: for each sample its shadow maps, and then its layers.

use glam::{Mat4, Vec2, Vec4};
use image::RgbaImage;
use three_d::{Blend, ClearState, Context, CoreError, Cull, DepthTexture2D, Viewport};

use super::backlog::Backlog;
use super::batch::Primitive;
use super::draw_list::DrawList;
use super::film::{Darkroom, Film};
use super::framebuffer::{Framebuffer, depth_texture, draw_into};
use super::instances::{BatchInstances, Placed, SurfaceInstances};
use super::layers::{Layers, cast_shadows, draw_solid, in_drawing_order};
use super::lights::ShaderLight;
use super::meshes::Meshes;
use super::pass::{Lighting, Pass};
use super::programs::{Programs, Shader, Variant};
use super::sampling::{Quality, Sample};
use super::scenery::{Pictures, Scenery};
use super::textures::Textures;
use super::triangles::Triangles;
use super::vertices::Geometry;

/// A picture to be made.
pub struct Exposure {
    /// The scene at moments that are spread evenly over the time that the shutter is open.
    pub moments: Vec<DrawList>,
    pub quality: Quality,
    pub size: [u32; 2],
}

impl Exposure {
    pub fn still(draw_list: DrawList, quality: Quality, size: [u32; 2]) -> Self {
        Self { moments: vec![draw_list], quality, size }
    }
}

pub struct Renderer {
    gl: Context,
    pub(super) programs: Programs,
    triangles: Triangles,
    meshes: Meshes,
    textures: Textures,
    shadow_map: DepthTexture2D,
    sky_map: DepthTexture2D,
}

/// The passes of a sample. There is no shadow pass if no light casts a shadow, and a lone sample has
/// none for the sky.
struct Passes<'a> {
    lit: Pass<'a>,
    lighting: Lighting<'a>,
    shadow: Option<Pass<'a>>,
    sky: Option<Pass<'a>>,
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
            sky_map: depth_texture(&gl, [1, 1]),
            gl,
        })
    }

    pub fn new_film(&self, size: [u32; 2]) -> Film {
        Film::new(&self.gl, size, 1)
    }

    fn darkroom(&self) -> Darkroom<'_> {
        Darkroom { programs: &self.programs, triangles: &self.triangles }
    }

    /// Makes a film's picture from one sample, as one of a series of frames. What has stood still in
    /// them is kept in `scenery`, which changes the picture only by rounding.
    pub fn draw_next(&mut self, draw_list: &DrawList, film: &Film, scenery: &mut Scenery) {
        // With nothing much brighter than white, there is nothing to develop.
        let target = if draw_list.glows() { &film.frame } else { &film.picture };
        self.draw(draw_list, target, scenery, [Sample::LONE], |_, _| {});
        if draw_list.glows() {
            self.darkroom().add(film, Sample::LONE);
            self.darkroom().develop(film, draw_list.bloom());
        }
    }

    /// Adds samples to a film, and makes its picture after the last of their count.
    pub fn expose(
        &mut self,
        draw_list: &DrawList,
        film: &Film,
        samples: impl IntoIterator<Item = Sample>,
    ) {
        self.draw(draw_list, &film.frame, &mut Scenery::default(), samples, |darkroom, sample| {
            darkroom.add(film, sample);
            if sample.index + 1 == sample.count {
                darkroom.develop(film, draw_list.bloom());
            }
        });
    }

    /// Draws each sample into a framebuffer, and then calls `use_it`.
    fn draw(
        &mut self,
        draw_list: &DrawList,
        framebuffer: &Framebuffer,
        scenery: &mut Scenery,
        samples: impl IntoIterator<Item = Sample>,
        use_it: impl Fn(&Darkroom, Sample),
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
            self.sky_map = depth_texture(gl, [(side / 2).max(256); 2]);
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

        let liquids =
            liquids.chunks(1).flat_map(|own| SurfaceInstances::of(gl, &backlog, own)).collect();
        let layers = Layers { moving, liquids, transparent, opaque, blended };
        for sample in samples {
            let passes = self.passes(draw_list, framebuffer, &backlog, sample);
            let pictures = (!still.is_empty()).then(|| {
                &*scenery
                    .pictures
                    .get_or_insert_with(|| passes.draw_scenery(gl, &still, size, side))
            });
            for (pass, map, cull) in [
                (passes.shadow, &self.shadow_map, Cull::None),
                (passes.sky, &self.sky_map, Cull::Front),
            ] {
                pass.inspect(|pass| cast_shadows(pass, map, &layers.moving, &layers.opaque, cull));
            }
            let maps = [Some(&self.shadow_map), pictures.map(|kept| &kept.shadow_map)];
            let maps: Vec<_> =
                maps.into_iter().flatten().filter(|_| passes.shadow.is_some()).collect();
            let pass = passes.lit_by(Lighting { shadow_maps: &maps, ..passes.lighting });
            draw_into(&framebuffer.target(), passes.background, || match pictures {
                Some(pictures) => pass.draw_scenery(pictures),
                None => pass.draw_sky(),
            });
            layers.draw(gl, &pass, framebuffer);
            use_it(&self.darkroom(), sample);
        }
    }

    fn passes<'a>(
        &'a self,
        draw_list: &'a DrawList,
        framebuffer: &'a Framebuffer,
        backlog: &'a Backlog,
        sample: Sample,
    ) -> Passes<'a> {
        let ([width, height], side) = (framebuffer.size(), self.shadow_map.width());
        let lit = Pass {
            programs: &self.programs,
            textures: &self.textures,
            triangles: &self.triangles,
            backlog,
            draw_list,
            view: draw_list.view,
            clip_from_world: draw_list
                .view
                .clip_from_world(Vec2::new(width as f32, height as f32), sample),
            sample,
            viewport: Viewport::new_at_origo(width, height),
            lighting: None,
        };
        let shadow = draw_list.lights[0].shadow_view(&draw_list.view, sample.on_lamp());
        let towards_sky = sample.towards_sky().filter(|_| draw_list.occlusion > 0.0);
        let sky = towards_sky
            .and_then(|way| ShaderLight::from_sky(way).shadow_view(&draw_list.view, Vec2::ZERO));
        let into = |map: &DepthTexture2D, (view, clip_from_world, _)| Pass {
            view,
            clip_from_world,
            viewport: Viewport::new_at_origo(map.width(), map.height()),
            ..lit
        };
        let [red, green, blue, alpha] =
            draw_list.background.map_or(Vec4::ZERO, |colour| colour.extend(1.0)).to_array();
        Passes {
            lit,
            lighting: Lighting {
                lights: &draw_list.lights,
                shadow_maps: &[],
                shadow_from_world: shadow.map_or(Mat4::IDENTITY, |shadow| shadow.1),
                shadow_texel: shadow.map_or(0.0, |shadow| shadow.2 / side as f32),
                sky: sky.zip(towards_sky).map(|((_, sky_from_world, width), way)| {
                    (&self.sky_map, sky_from_world, way.extend(width / self.sky_map.width() as f32))
                }),
                shows_normals: false,
                depths: &framebuffer.depth,
            },
            shadow: shadow.map(|shadow| into(&self.shadow_map, shadow)),
            sky: sky.map(|sky| into(&self.sky_map, sky)),
            background: ClearState::color_and_depth(red, green, blue, alpha, 1.0),
        }
    }

    /// Copies a film's picture into the bound target, scaled to fit.
    pub fn show(&self, film: &Film, viewport: Viewport) {
        let copy = self.programs.get(Variant::plain(Shader::Copy));
        copy.use_texture("picture", &film.picture.colour);
        self.triangles.cover(&copy, Blend::Disabled, viewport);
    }

    /// Makes a picture that depends on the exposure alone, and reads its pixels back.
    pub fn render_image(&mut self, Exposure { moments, quality, size }: &Exposure) -> RgbaImage {
        let (count, [width, height]) = (quality.samples(), *size);
        let film = Film::new(&self.gl, *size, if count == 1 { 2 } else { 1 });
        let first = |moment: usize| (moment * count as usize / moments.len()) as u32;
        for (moment, draw_list) in moments.iter().enumerate() {
            let samples = (first(moment)..first(moment + 1)).map(|index| Sample { index, count });
            self.expose(draw_list, &film, samples);
        }
        let pixels =
            film.picture.target().read_color::<[u8; 4]>().into_iter().flat_map(unpremultiplied);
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

    fn draw_scenery(&self, gl: &Context, still: &[Placed], size: [u32; 2], side: u32) -> Pictures {
        let (still, shadow_map) =
            (SurfaceInstances::of(gl, self.lit.backlog, still), depth_texture(gl, [side, side]));
        self.shadow.inspect(|pass| cast_shadows(pass, &shadow_map, &still, &[], Cull::None));
        let mut others = self.lighting.lights.to_vec();
        others[0].colour *= Vec4::W;
        let shadow_maps = &[&shadow_map][..usize::from(self.shadow.is_some())];
        let kinds = [(self.lighting.lights, false), (&others, false), (&others, true)];
        let [lit, shaded, normals] = kinds.map(|(lights, shows_normals)| {
            let pass =
                self.lit_by(Lighting { lights, shadow_maps, shows_normals, ..self.lighting });
            let picture = Framebuffer::new::<[u8; 4]>(gl, size);
            draw_into(&picture.target(), self.background, || {
                pass.draw_sky();
                draw_solid(&pass, &still)
            });
            picture
        });
        Pictures { lit, shaded, normals, shadow_map }
    }
}

fn geometry_of(primitive: &Primitive) -> Option<&Geometry> {
    if let Primitive::Model { geometry, .. } = primitive { Some(geometry) } else { None }
}

/// Converts premultiplied alpha to the straight alpha of image files.
fn unpremultiplied(pixel: [u8; 4]) -> [u8; 4] {
    let alpha = pixel.into_iter().fold(0, u8::max);
    let [red, green, blue, _] =
        pixel.map(|value| (u16::from(value) * 255 / u16::from(alpha.max(1))) as u8);
    [red, green, blue, alpha]
}
