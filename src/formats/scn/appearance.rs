//! The commands for materials, lights and the camera.

use glam::Vec3;

use super::{Import, Input, Result, cutoff_degrees};
use crate::scene::Rows;
use crate::scene::kinds::{Camera, Colour, Draw, Lamp, Light, Look, Settings, Stop, Wire};

/// The course draws what no light reaches in black. A little light keeps its shape readable.
pub const LEAST_AMBIENT: Vec3 = Vec3::splat(0.3);
/// Stands in for the ambient colours of the materials, which looks do not have.
pub const AMBIENT_SHARE: f32 = 0.7;

pub fn default_settings() -> Settings {
    Settings {
        background: Colour(Vec3::ZERO),
        ambient: Colour(LEAST_AMBIENT),
        ..Settings::default()
    }
}

/// The course's particles: a few pixels of flat colour.
pub fn unlit_dots(colour: Colour) -> Look {
    Look { colour: Colour(Vec3::ZERO), glow: colour, size: 0.0, shine: 0.0, ..Look::default() }
}

pub fn spring_look() -> Look {
    unlit_dots(Colour(Vec3::splat(0.45)))
}

/// The format's particles have no size, so a sprite is a few dots wide, however far away it is.
pub fn sprite_gradient() -> Rows<Stop> {
    [Stop { size: 5.0, ..Stop::default() }].into_iter().collect()
}

pub struct Material {
    surface: Look,
    /// Its Look nodes for surfaces and for particles, each made on first use.
    nodes: [Wire; 2],
}

impl Default for Material {
    fn default() -> Self {
        Self {
            surface: Look {
                colour: Colour(Vec3::splat(0.5)),
                shine: 0.5,
                gloss: 10.0,
                ..Look::default()
            },
            nodes: [None; 2],
        }
    }
}

impl Material {
    pub fn diffuse(&self) -> Colour {
        self.surface.colour
    }

    pub fn has_texture(&self) -> bool {
        !self.surface.texture.as_os_str().is_empty()
    }

    /// The look of its particles, and a name for that.
    fn for_particles(&self) -> (&'static str, Look) {
        let dots = unlit_dots(self.diffuse());
        if !self.has_texture() {
            return ("dots", dots);
        }
        let Look { texture, opacity, .. } = self.surface.clone();
        (
            "sprites",
            Look { draw: Draw::Sprites, texture, opacity, gradient: sprite_gradient(), ..dots },
        )
    }
}

fn colour(input: &mut Input, what: &str) -> Result<Vec3> {
    Ok(input.words.vector(what)?.clamp(Vec3::ZERO, Vec3::splat(1000.0)))
}

fn luminance(colour: Vec3) -> f32 {
    colour.dot(Vec3::new(0.3, 0.59, 0.11)).min(1.0)
}

impl Import {
    pub(super) fn material(&mut self, input: &mut Input, _: &str) -> Result {
        colour(input, "the ambient colour")?;
        let mut surface = Look {
            colour: Colour(colour(input, "the diffuse colour")?),
            shine: luminance(colour(input, "the specular colour")?),
            opacity: 1.0 - luminance(colour(input, "the transmission")?),
            glow: Colour(colour(input, "the emission")?),
            ..Look::default()
        };
        surface.gloss = input.words.number("the shininess")?.clamp(1.0, 1e4);
        input.words.number("the index of refraction")?;
        let texture = input.words.word("the texture")?;
        let file = crate::files::resolve(input.folder, texture);
        if texture != "0" && file.is_file() {
            surface.texture = file.into();
        } else if texture != "0" {
            self.warn(input, format!("the material is drawn without {texture}: it is missing"));
        }
        input.materials.push(self.materials.len());
        self.materials.push(Material { surface, nodes: [None; 2] });
        Ok(())
    }

    pub(super) fn surface_look(&mut self, input: &Input, material: usize) -> Result<Wire> {
        if self.materials[material].nodes[0].is_none() {
            self.materials[material].nodes[0] =
                self.add(input, "material", &self.materials[material].surface.clone())?;
        }
        Ok(self.materials[material].nodes[0])
    }

    pub(super) fn particle_look(&mut self, input: &Input, material: usize) -> Result<Wire> {
        if self.materials[material].nodes[1].is_none() {
            let (name, look) = self.materials[material].for_particles();
            self.materials[material].nodes[1] = self.add(input, name, &look)?;
        }
        Ok(self.materials[material].nodes[1])
    }

    pub(super) fn light(&mut self, input: &mut Input, keyword: &str) -> Result {
        let mut light = Light { colour: Colour(colour(input, "the colour")?), ..Light::default() };
        let words = &mut input.words;
        if keyword != "dir_light" {
            // The course draws no shadows, so its lights are often behind walls.
            (light.lamp, light.position, light.shadows) =
                (Lamp::Point, words.vector("the position")?, false);
        }
        if keyword != "point_light" {
            light.direction = words.vector("the direction")?;
        }
        if keyword == "area_light" {
            (light.lamp, light.radius) = (Lamp::Area, words.number("the radius")?.abs());
        }
        if keyword != "dir_light" {
            light.attenuation = words.vector("the attenuation")?;
        }
        if keyword == "spot_light" {
            light.lamp = Lamp::Spot;
            light.angle = cutoff_degrees(words.number("the cutoff angle")?);
            light.falloff = words.number("the falloff")?.clamp(0.0, 1000.0);
        }
        self.add(input, "light", &light).map(drop)
    }

    pub(super) fn camera(&mut self, input: &mut Input, _: &str) -> Result {
        let words = &mut input.words;
        let (position, towards, up) = (
            words.vector("the eye")?,
            words.vector("the direction")?,
            words.vector("the up vector")?,
        );
        let half_angle = words.number("the field of view")?;
        // The course's own viewer ignores these, and some files rely on that.
        words.number("the near distance")?;
        words.number("the far distance")?;
        // The viewport orbits the target, so put it near the point of the view ray that is closest
        // to the origin.
        let towards = towards.normalize_or(Vec3::NEG_Z);
        let target =
            position + towards * (-position.dot(towards)).max(position.length() / 2.0).max(1.0);
        let field_of_view = (2.0 * half_angle.to_degrees()).clamp(0.01, 175.0);
        self.camera = (half_angle > 0.0).then_some(input.checked(Camera {
            position,
            target,
            up,
            field_of_view,
            ..Camera::default()
        })?);
        Ok(())
    }

    pub(super) fn surroundings(&mut self, input: &mut Input, keyword: &str) -> Result {
        let colour = colour(input, "the colour")?;
        if keyword == "ambient" {
            self.settings.ambient = Colour((colour * AMBIENT_SHARE).max(LEAST_AMBIENT));
        } else {
            self.settings.background = Colour(colour);
        }
        Ok(())
    }
}
