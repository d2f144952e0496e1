//! The shader programs, and the calls that draw a surface or a batch with one.

use glam::{Mat3, Mat4, Vec2, Vec3, Vec4};
use three_d::{
    BlendEquationType, BlendMultiplierType, Context, CoreError, Cull, DepthTest, DepthTexture2D,
    InstanceBuffer, Program, RenderStates, Viewport, WriteMask,
};

use super::View;
use super::backlog::Backlog;
use super::batch::{Batch, Primitive};
use super::draw_list::{DOT_SHARE, DrawList};
use super::lights::ShaderLight;
use super::material::Material;
use super::meshes::GpuMesh;
use super::surface::Surface;
use super::textures::Textures;

/// A batch's instance buffers on the GPU.
pub struct Instances<'a> {
    pub batch: &'a Batch,
    pub columns: Vec<InstanceBuffer<[f32; 4]>>,
    pub mesh: Option<&'a GpuMesh>,
}

/// The shader program of each primitive. A pair holds the lit pass and then the shadow pass.
pub struct Programs {
    surface: [Program; 2],
    ball: [Program; 2],
    model: [Program; 2],
    /// For textures with holes. They are apart, since a shader that may discard is a slower one.
    cutout_surface: [Program; 2],
    cutout_model: [Program; 2],
    point: Program,
    halo: Program,
    sprite: Program,
    ribbon: Program,
    pub copy: Program,
}

impl Programs {
    pub fn new(gl: &Context) -> Result<Self, CoreError> {
        let program = |source: &str, options: &str| {
            let shader = |kind: &str| {
                let defines: String = options
                    .split(' ')
                    .chain([kind])
                    .map(|name| format!("#define {name}\n"))
                    .collect();
                [&defines, include_str!("shaders/light.glsl"), source].concat()
            };
            Program::from_source(gl, &shader("VERTEX"), &shader("FRAGMENT"))
        };
        let both = |source, options: &str| {
            let [lit, shadow] = ["LIT", "SHADOW"].map(|pass| format!("{pass}{options}"));
            Ok::<_, CoreError>([program(source, &lit)?, program(source, &shadow)?])
        };
        let (surface, model) =
            (include_str!("shaders/surface.glsl"), include_str!("shaders/model.glsl"));
        let flat = include_str!("shaders/sprite.glsl");
        Ok(Self {
            surface: both(surface, "")?,
            ball: both(include_str!("shaders/ball.glsl"), "")?,
            model: both(model, "")?,
            cutout_surface: both(surface, " CUTOUT")?,
            cutout_model: both(model, " CUTOUT")?,
            point: program(flat, "LIT POINT")?,
            halo: program(flat, "LIT HALO")?,
            sprite: program(flat, "LIT SPRITE")?,
            ribbon: program(include_str!("shaders/ribbon.glsl"), "LIT")?,
            copy: program(include_str!("shaders/copy.glsl"), "COPY")?,
        })
    }
}

/// A render pass over a draw list: the lit pass, or the shadow pass.
pub struct Pass<'a> {
    pub programs: &'a Programs,
    pub textures: &'a Textures,
    pub backlog: &'a Backlog,
    pub draw_list: &'a DrawList,
    pub view: View,
    pub clip_from_world: Mat4,
    pub viewport: Viewport,
    /// `None` while the shadow map itself is drawn.
    pub lighting: Option<Lighting<'a>>,
}

pub struct Lighting<'a> {
    pub shadow_map: &'a DepthTexture2D,
    pub shadow_from_world: Mat4,
    /// The width that the shadow map covers, in metres, or 0 if no light casts a shadow.
    pub shadow_width: f32,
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
    fn prepare(&self, program: &Program, material: &Material) {
        let ([right, up, _], eye) = (self.view.axes(), &self.draw_list.view);
        let least = self.lighting.as_ref().map_or(0.0, |_| {
            1.5 * eye.pixel_size(Vec2::new(self.viewport.width as f32, self.viewport.height as f32))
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
        let Some(lighting) = &self.lighting else { return };

        let column = |name, part: fn(&ShaderLight) -> Vec4| {
            if program.requires_uniform(name) {
                program.use_uniform_array(
                    name,
                    &self
                        .draw_list
                        .lights
                        .iter()
                        .map(|light| four(part(light)))
                        .collect::<Vec<_>>(),
                );
            }
        };
        column("light_position", |light| light.position);
        column("light_colour", |light| light.colour);
        column("light_cone", |light| light.cone);
        column("light_attenuation", |light| light.attenuation);
        uniforms!(program;
            light_count = self.draw_list.lights.len() as i32,
            ambient = three(self.draw_list.ambient),
            shadow_from_world = matrix(lighting.shadow_from_world),
            shadow_texel = lighting.shadow_width / lighting.shadow_map.width() as f32,
            colour = four(material.colour),
            glow = three(material.glow),
            shine = material.shine,
            gloss = material.gloss,
            blend = material.blend as i32,
            textured = i32::from(material.texture.is_some()),
        );
        if program.requires_uniform("shadow_map") {
            program.use_depth_texture("shadow_map", lighting.shadow_map);
        }
    }

    fn pick<'p>(&self, programs: &'p [Program; 2]) -> &'p Program {
        &programs[usize::from(self.lighting.is_none())]
    }

    pub fn draw_surface(&self, surface: &Surface, mesh: &GpuMesh, cull: Cull) {
        let Programs { surface: whole, cutout_surface, .. } = self.programs;
        let programs =
            if self.textures.cuts_out(&surface.material) { cutout_surface } else { whole };
        let (program, linear) = (self.pick(programs), Mat3::from_mat4(surface.pose));
        self.prepare(program, &surface.material);
        uniforms!(program;
            world_from_local = matrix(surface.pose),
            world_from_normal = matrix(Mat4::from_mat3(linear.inverse().transpose() * linear.determinant().signum())),
            ground = four(surface.ground.map_or(Vec4::ZERO, |(middle, half)| middle.extend(half))),
            chequers = four(surface.chequered.map_or(Vec4::ZERO, |middle| middle.extend(0.5))),
            background = four(self.draw_list.background.map_or(Vec4::ZERO, |colour| colour.extend(1.0))),
        );
        use_mesh(program, mesh);
        // A mirroring pose turns the triangles inside out.
        let cull = match (cull, linear.determinant() < 0.0) {
            (Cull::Front, true) => Cull::Back,
            (Cull::Back, true) => Cull::Front,
            _ => cull,
        };
        program.draw_elements(
            RenderStates { cull, ..states(&surface.material) },
            self.viewport,
            &mesh.corners,
        );
        self.backlog.add_call(mesh.corners.triangle_count().into());
    }

    pub fn draw_batch(&self, Instances { batch, columns, mesh }: &Instances) {
        let (program, corners) = match batch.primitive {
            Primitive::Ball => (self.pick(&self.programs.ball), 3),
            Primitive::Model { .. } if self.textures.cuts_out(&batch.material) => {
                (self.pick(&self.programs.cutout_model), 0)
            }
            Primitive::Model { .. } => (self.pick(&self.programs.model), 0),
            _ if self.lighting.is_none() => return,
            Primitive::Point => (&self.programs.point, 3),
            Primitive::Halo => (&self.programs.halo, 6),
            Primitive::Sprite(_) => (&self.programs.sprite, 6),
            Primitive::Ribbon { .. } => (&self.programs.ribbon, 6),
        };
        self.prepare(program, &batch.material);
        match batch.primitive {
            Primitive::Sprite([columns, rows]) => {
                program.use_uniform("flipbook", three_d::vec2(columns as f32, rows as f32))
            }
            Primitive::Ribbon { round_ends } => {
                program.use_uniform("round_ends", f32::from(round_ends))
            }
            Primitive::Model { unit_from_mesh, animation, .. } => {
                uniforms!(program; unit_from_mesh = matrix(unit_from_mesh), animation = animation as i32);
            }
            _ => {}
        }
        if let Some(lighting) =
            self.lighting.as_ref().filter(|_| program.requires_uniform("solid_depths"))
        {
            // A texture must not be read while it is drawn into, even by a branch that is not
            // taken.
            program.use_depth_texture(
                "solid_depths",
                if batch.is_soft() { lighting.depths } else { lighting.shadow_map },
            );
            program.use_uniform("depth_range", three_d::Vec2::from(self.view.depths()));
        }
        for (name, column) in ["place", "tint", "third", "fourth"].into_iter().zip(columns) {
            if program.requires_attribute(name) {
                program.use_instance_attribute(name, column);
            }
        }

        let (states, count) = (states(&batch.material), batch.len() as u32);
        if let Some(mesh) = mesh {
            use_mesh(program, mesh);
            program.draw_elements_instanced(states, self.viewport, &mesh.corners, count);
        } else {
            program.draw_arrays_instanced(states, self.viewport, corners, count);
        }
        let each = mesh.map_or(corners / 3, |mesh| mesh.corners.triangle_count());
        self.backlog.add_call(u64::from(each) * u64::from(count));
    }
}

fn use_mesh(program: &Program, mesh: &GpuMesh) {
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
