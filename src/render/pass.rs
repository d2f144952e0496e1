//! The calls that draw surfaces and batches, in the lit pass or the shadow pass.

use std::sync::Arc;

use glam::{Mat4, Vec2, Vec3, Vec4};
use three_d::{
    BlendEquationType, BlendMultiplierType, Cull, DepthTest, DepthTexture2D, InstanceBuffer,
    Program, RenderStates, Viewport, WriteMask,
};

use super::View;
use super::backlog::Backlog;
use super::batch::{Batch, Primitive};
use super::draw_list::{DOT_SHARE, DrawList};
use super::framebuffer::Framebuffer;
use super::instances::{BatchInstances, Columns, SurfaceInstances};
use super::lights::ShaderLight;
use super::material::Material;
use super::meshes::GpuMesh;
use super::programs::{Programs, Shader, Variant};
use super::sampling::Sample;
use super::scenery::Pictures;
use super::textures::Textures;
use super::triangles::Triangles;
use super::vertices::Geometry;
use crate::looks::plain;
use crate::scene::kinds::Finish;

#[derive(Clone, Copy)]
pub struct Pass<'a> {
    pub programs: &'a Programs,
    pub textures: &'a Textures,
    pub triangles: &'a Triangles,
    pub backlog: &'a Backlog,
    pub draw_list: &'a DrawList,
    pub view: View,
    pub clip_from_world: Mat4,
    pub viewport: Viewport,
    pub sample: Sample,
    /// `None` while a shadow map is drawn.
    pub lighting: Option<Lighting<'a>>,
}

#[derive(Clone, Copy)]
pub struct Lighting<'a> {
    pub lights: &'a [ShaderLight],
    /// Of the first light: none, one, or one of what moves and one of the scenery.
    pub shadow_maps: &'a [&'a DepthTexture2D],
    pub shadow_from_world: Mat4,
    /// The width of a texel of theirs, in metres.
    pub shadow_texel: f32,
    /// The same three for a point of the sky, with the way to that point beside the width.
    pub sky: Option<(&'a DepthTexture2D, Mat4, Vec4)>,
    /// Whether surfaces show their normals in place of their colours.
    pub shows_normals: bool,
    /// The depth buffer of the opaque geometry, which soft particles fade against.
    pub depths: &'a DepthTexture2D,
}

/// Sets uniforms from glam's types. A program ignores those that it has no use for.
macro_rules! uniforms {
    ($program:expr; $($name:ident = $value:expr),* $(,)?) => {
        $($program.use_uniform_if_required(stringify!($name), $value);)*
    };
}

fn three(vector: Vec3) -> three_d::Vec3 {
    vector.to_array().into()
}

fn four(vector: Vec4) -> three_d::Vec4 {
    vector.to_array().into()
}

fn matrix(matrix: Mat4) -> three_d::Mat4 {
    matrix.to_cols_array_2d().into()
}

impl Batch {
    /// Whether these are soft particles, which sample the depth buffer to fade near opaque
    /// geometry, and so are drawn with it detached.
    pub fn is_soft(&self) -> bool {
        matches!(self.primitive, Primitive::Sprite(_) | Primitive::Halo)
            && !self.material.is_opaque()
    }
}

impl Pass<'_> {
    fn variant(&self, shader: Shader, material: &Material) -> Variant {
        let cutout =
            matches!(shader, Shader::Surface | Shader::Model) && self.textures.cuts_out(material);
        let shadow = Variant { textured: cutout, cutout, ..Variant::plain(shader) };
        let Some(Lighting { lights, shadow_maps, sky, .. }) = self.lighting else { return shadow };
        let is_solid = matches!(shader, Shader::Surface | Shader::Model | Shader::Ball);
        Variant {
            lit: true,
            lights: lights.len() as u8,
            lamps: lights
                .iter()
                .rev()
                .fold(0, |bits, light| bits << 1 | u8::from(light.position.w > 0.0)),
            shadow_maps: shadow_maps.len() as u8,
            occluded: sky.is_some(),
            blend: material.blend as u8,
            finish: if is_solid { material.finish as u8 } else { 0 },
            microfacets: is_solid && material.microfacets.is_some(),
            true_colours: is_solid
                && material.shows_texture_as_it_is()
                && self.draw_list.has_white_light,
            textured: material.texture.is_some(),
            ..shadow
        }
    }

    /// The program, with the uniforms of the pass and the material set.
    fn prepare(&self, variant: Variant, material: &Material) -> Arc<Program> {
        let program = self.programs.get(variant);
        let ([right, up, _], eye) = (self.view.axes(), &self.draw_list.view);
        let least = self.lighting.as_ref().map_or(0.0, |_| {
            // Many samples find a particle that falls between the pixels of one.
            let pixels = if self.sample.is_lone() { 1.5 } else { 0.75 };
            pixels
                * eye.pixel_size(Vec2::new(self.viewport.width as f32, self.viewport.height as f32))
        });
        uniforms!(program;
            clip_from_world = matrix(self.clip_from_world),
            eye = three(eye.eye),
            right = three(right),
            up = three(up),
            ahead = three(eye.axes()[2]),
            fixed_depth = eye.perspective_divisor(0.0),
            widths = three_d::vec2(least, DOT_SHARE * eye.pixel_size(Vec2::ONE)),
            repeats = material.repeats,
        );
        if program.requires_uniform("pattern") {
            program.use_texture("pattern", self.textures.of(material));
        }
        let Some(lighting) = &self.lighting else { return program };

        let column = |name, part: fn(&ShaderLight) -> Vec4| {
            if program.requires_uniform(name) {
                let parts: Vec<_> = lighting.lights.iter().map(|light| four(part(light))).collect();
                program.use_uniform_array(name, &parts);
            }
        };
        column("light_position", |light| light.position);
        column("light_colour", |light| light.colour);
        column("light_cone", |light| light.cone);
        column("light_attenuation", |light| light.attenuation);
        uniforms!(program;
            ambient = three(self.draw_list.sky.ambient),
            shadow_from_world = matrix(lighting.shadow_from_world),
            shadow_texel = lighting.shadow_texel,
            colour = four(material.colour),
            glow = three(material.glow),
            shine = material.shine,
            gloss = material.gloss,
            roughness = material.microfacets.unwrap_or_default()[0],
            metal = material.microfacets.unwrap_or_default()[1],
        );
        if program.requires_uniform("sky") {
            program.use_uniform_array("sky", &self.draw_list.sky.colours.map(three));
        }
        if let Some((map, sky_from_world, point)) =
            lighting.sky.filter(|_| program.requires_uniform("sky_map"))
        {
            program.use_depth_texture("sky_map", map);
            uniforms!(program; sky_from_world = matrix(sky_from_world), sky_point = four(point), occlusion = self.draw_list.occlusion);
        }
        for (name, map) in
            ["shadow_map", "scenery_shadow_map"].into_iter().zip(lighting.shadow_maps)
        {
            if program.requires_uniform(name) {
                program.use_depth_texture(name, map);
            }
        }
        program
    }

    /// Fills the target with the sky, if one is drawn.
    pub fn draw_sky(&self) {
        if !self.draw_list.shows_sky() {
            return;
        }
        // Nothing reads the material.
        let material = Material::from(&plain(Vec3::ZERO, 1.0));
        let program = self
            .prepare(Variant { lit: true, lights: 1, ..Variant::plain(Shader::Sky) }, &material);
        let size = Vec2::new(self.viewport.width as f32, self.viewport.height as f32);
        let half_view = size / 2.0 * self.view.pixel_size(size);
        uniforms!(program; half_view = three_d::Vec2::from(half_view.to_array()));
        self.triangles.cover(&program, three_d::Blend::Disabled, self.viewport);
    }

    /// Replaces all the target's colours and depths. The shadows are those of the first map.
    pub fn draw_scenery(&self, Pictures { lit, shaded, normals, .. }: &Pictures) {
        // Nothing reads the material.
        let material = Material::from(&plain(Vec3::ZERO, 1.0));
        let variant = self.variant(Shader::Scenery, &material);
        let program =
            self.prepare(Variant { shadow_maps: variant.shadow_maps.min(1), ..variant }, &material);
        program.use_depth_texture("solid_depths", &lit.depth);
        for (name, picture) in [("lit", lit), ("shaded", shaded), ("normals", normals)] {
            if program.requires_uniform(name) {
                program.use_texture(name, &picture.colour);
            }
        }
        uniforms!(program; world_from_clip = matrix(self.clip_from_world.as_dmat4().inverse().as_mat4()));
        let states = RenderStates { depth_test: DepthTest::LessOrEqual, ..RenderStates::default() };
        self.triangles.draw(&program, states, self.viewport, 1);
    }

    pub fn draw_surfaces(
        &self,
        surfaces @ SurfaceInstances { first, .. }: &SurfaceInstances,
        cull: Cull,
    ) {
        let mut variant = self.variant(Shader::Surface, &first.material);
        if let Some(lighting) = self.lighting {
            variant.normals = lighting.shows_normals;
            (variant.ground, variant.chequered) =
                (first.ground.is_some(), first.chequered.is_some());
            variant.strained =
                matches!(&first.geometry, Geometry::Soft { strains, .. } if !strains.is_empty());
            variant.under_sky = variant.ground && self.draw_list.shows_sky();
            let takes_shadows = variant.ground || !first.material.is_faint();
            variant.shadow_maps *= u8::from(takes_shadows);
            variant.occluded &= takes_shadows;
        }
        let program = self.prepare(variant, &first.material);
        let (middle, half) = first.ground.unwrap_or((first.chequered.unwrap_or_default(), 1.0));
        let bounds = (variant.finish == Finish::Wood as u8).then(|| first.bounds()).flatten();
        let spacing = libm::exp10f(libm::log10f(half * 0.45).floor());
        uniforms!(program;
            middle = three(bounds.map_or(middle, |bounds| bounds.centre().as_vec3())),
            half_sides = three(bounds.map_or(Vec3::ONE, |bounds| bounds.size().as_vec3() / 2.0)),
            half_side = half,
            grid_spacing = if self.draw_list.shown.helpers { spacing } else { 0.0 },
            background = four(self.draw_list.background.map_or(Vec4::ZERO, |colour| colour.extend(1.0))),
        );
        let cull = match (cull, first.is_mirrored()) {
            (Cull::Front, true) => Cull::Back,
            (Cull::Back, true) => Cull::Front,
            _ => cull,
        };
        self.draw_instances(&program, surfaces, RenderStates { cull, ..states(&first.material) });
    }

    /// Copies the colours and the depths of a framebuffer. Its depths then come forward to the back of a
    /// liquid.
    pub fn draw_backdrop(&self, from: &Framebuffer, liquid: &SurfaceInstances) {
        let copy = self.programs.get(Variant::plain(Shader::Backdrop));
        copy.use_texture("picture", &from.colour);
        copy.use_depth_texture("solid_depths", &from.depth);
        let states = RenderStates { depth_test: DepthTest::Always, ..RenderStates::default() };
        self.triangles.draw(&copy, states, self.viewport, 1);
        let unlit = Self { lighting: None, ..*self };
        let program = unlit.prepare(Variant::plain(Shader::Surface), &liquid.first.material);
        let states = RenderStates {
            write_mask: WriteMask::DEPTH,
            cull: Cull::Front,
            ..RenderStates::default()
        };
        self.draw_instances(&program, liquid, states);
    }

    /// Draws the front of a liquid, over its `backdrop`.
    pub fn draw_liquid(&self, liquid: &SurfaceInstances, backdrop: &Framebuffer) {
        let (material, [refraction, clarity]) =
            (&liquid.first.material, liquid.first.liquid.unwrap_or([1.0; 2]));
        let program = self.prepare(self.variant(Shader::Liquid, material), material);
        program.use_texture("picture", &backdrop.colour);
        program.use_depth_texture("solid_depths", &backdrop.depth);
        uniforms!(program;
            refraction = refraction,
            clarity = clarity,
            depth_range = three_d::Vec2::from(self.view.depths()),
        );
        self.draw_instances(
            &program,
            liquid,
            RenderStates { cull: Cull::Back, ..RenderStates::default() },
        );
    }

    fn draw_instances(
        &self,
        program: &Program,
        SurfaceInstances { mesh, columns, .. }: &SurfaceInstances,
        states: RenderStates,
    ) {
        let count = columns[0].instance_count();
        use_mesh(program, mesh, ["pose_x", "pose_y", "pose_z", "own_colour"], columns);
        program.draw_elements_instanced(states, self.viewport, &mesh.corners, count);
        self.backlog.add_call(u64::from(mesh.corners.triangle_count()) * u64::from(count));
    }

    pub fn draw_batch(&self, BatchInstances { batch, columns }: &BatchInstances) {
        let (shader, mut triangles) = match batch.primitive {
            Primitive::Ball => (Shader::Ball, 1),
            Primitive::Model { .. } => (Shader::Model, 0),
            _ if self.lighting.is_none() => return,
            Primitive::Point => (Shader::Point, 1),
            Primitive::Halo => (Shader::Halo, 2),
            Primitive::Sprite(_) => (Shader::Sprite, 2),
            Primitive::Ribbon { .. } => (Shader::Ribbon, 2),
        };
        let program = self.prepare(self.variant(shader, &batch.material), &batch.material);
        match batch.primitive {
            Primitive::Sprite([columns, rows]) => {
                uniforms!(program; flipbook = three_d::vec2(columns as f32, rows as f32));
            }
            Primitive::Ribbon { round_ends } => {
                uniforms!(program; round_ends = f32::from(round_ends));
            }
            Primitive::Model { unit_from_mesh, animation, .. } => {
                uniforms!(program; unit_from_mesh = matrix(unit_from_mesh), animation = animation as i32);
            }
            _ => {}
        }
        if let Some(lighting) = self.lighting.filter(|_| batch.is_soft()) {
            program.use_depth_texture("solid_depths", lighting.depths);
            uniforms!(program; depth_range = three_d::Vec2::from(self.view.depths()));
        }

        let (states, count) = (states(&batch.material), batch.len() as u32);
        match columns {
            Columns::Meshes(mesh, columns) => {
                use_mesh(&program, mesh, ["place", "tint", "third", "fourth"], columns);
                program.draw_elements_instanced(states, self.viewport, &mesh.corners, count);
                triangles = mesh.corners.triangle_count();
            }
            Columns::Billboards(columns) => {
                for (name, column) in
                    ["places", "tints", "thirds", "fourths"].into_iter().zip(columns)
                {
                    if program.requires_uniform(name) {
                        program.use_texture(name, column);
                    }
                }
                self.triangles.draw(&program, states, self.viewport, triangles * count);
            }
        }
        self.backlog.add_call(u64::from(triangles) * u64::from(count));
    }
}

fn use_mesh(
    program: &Program,
    mesh: &GpuMesh,
    names: [&str; 4],
    columns: &[InstanceBuffer<[f32; 4]>],
) {
    for (name, column) in names.into_iter().zip(columns) {
        if program.requires_attribute(name) {
            program.use_instance_attribute(name, column);
        }
    }
    for (name, buffer) in
        [("position", &mesh.positions), ("normal", &mesh.normals), ("detail", &mesh.details)]
    {
        if program.requires_attribute(name) {
            program.use_vertex_attribute(name, buffer);
        }
    }
}

fn states(material: &Material) -> RenderStates {
    use BlendMultiplierType::{One, OneMinusSrcAlpha};
    // Premultiplied alpha, in which an additive fragment has an alpha of 0.
    let over = three_d::Blend::Enabled {
        source_rgb_multiplier: One,
        source_alpha_multiplier: One,
        destination_rgb_multiplier: OneMinusSrcAlpha,
        destination_alpha_multiplier: OneMinusSrcAlpha,
        rgb_equation: BlendEquationType::Add,
        alpha_equation: BlendEquationType::Add,
    };
    let (write_mask, blend) = if material.is_opaque() {
        (WriteMask::COLOR_AND_DEPTH, three_d::Blend::Disabled)
    } else {
        (WriteMask::COLOR, over)
    };
    // With `LessOrEqual`, the later of two coplanar surfaces wins, such as a source on the floor.
    RenderStates { write_mask, blend, depth_test: DepthTest::LessOrEqual, cull: Cull::None }
}
