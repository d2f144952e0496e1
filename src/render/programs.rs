//! Compiles each shader for just the features that a draw call uses.
//!
//! Software OpenGL runs both sides of every branch, and looks up a light with a varying index one
//! pixel at a time. So what does not change during a call is a `#define`, and not a uniform.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use three_d::{Context, CoreError, Program};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shader {
    Surface,
    Ball,
    Model,
    Point,
    Halo,
    Sprite,
    Ribbon,
    Scenery,
    Liquid,
    Backdrop,
    Sky,
    Copy,
    Expose,
    Glare,
    Blur,
    Develop,
}

/// A shader, and the values of its macros.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Variant {
    pub shader: Shader,
    /// False in the shadow pass.
    pub lit: bool,
    pub lights: u8,
    /// A bit for each light that has a position.
    pub lamps: u8,
    pub shadow_maps: u8,
    /// Whether there is a shadow map of the sky.
    pub occluded: bool,
    /// Whether a sky is drawn behind it.
    pub under_sky: bool,
    pub blend: u8,
    pub finish: u8,
    pub microfacets: bool,
    /// Whether the light is made white, and no brighter than that.
    pub true_colours: bool,
    pub textured: bool,
    /// Whether its texture has holes. A shader that may discard is a slower one.
    pub cutout: bool,
    pub ground: bool,
    pub chequered: bool,
    pub strained: bool,
    /// Whether a surface shows its normals in place of its colours.
    pub normals: bool,
}

impl Variant {
    pub const fn plain(shader: Shader) -> Self {
        Self {
            shader,
            lit: false,
            lights: 0,
            lamps: 0,
            shadow_maps: 0,
            occluded: false,
            under_sky: false,
            blend: 0,
            finish: 0,
            microfacets: false,
            true_colours: false,
            textured: false,
            cutout: false,
            ground: false,
            chequered: false,
            strained: false,
            normals: false,
        }
    }

    fn compile(&self, gl: &Context) -> Result<Program, CoreError> {
        let source = match self.shader {
            Shader::Surface => include_str!("shaders/surface.glsl"),
            Shader::Ball => include_str!("shaders/ball.glsl"),
            Shader::Model => include_str!("shaders/model.glsl"),
            Shader::Point | Shader::Halo | Shader::Sprite => include_str!("shaders/sprite.glsl"),
            Shader::Ribbon => include_str!("shaders/ribbon.glsl"),
            Shader::Scenery => include_str!("shaders/scenery.glsl"),
            Shader::Liquid => include_str!("shaders/liquid.glsl"),
            Shader::Backdrop => include_str!("shaders/backdrop.glsl"),
            Shader::Sky => include_str!("shaders/sky.glsl"),
            Shader::Copy | Shader::Expose | Shader::Glare | Shader::Blur | Shader::Develop => {
                include_str!("shaders/film.glsl")
            }
        };
        let flags = [
            (if self.lit { "LIT" } else { "SHADOW" }, true),
            (&format!("{:?}", self.shader).to_uppercase(), true),
            ("OCCLUDED", self.occluded),
            ("UNDER_SKY", self.under_sky),
            ("MICROFACETS", self.microfacets),
            ("TRUE_COLOURS", self.true_colours),
            ("TEXTURED", self.textured),
            ("CUTOUT", self.cutout),
            ("GROUND", self.ground),
            ("CHEQUERED", self.chequered),
            ("STRAINED", self.strained),
            ("NORMALS", self.normals),
        ];
        let flags = flags.iter().filter(|flag| flag.1).map(|flag| format!("#define {}\n", flag.0));
        let Self { lights, lamps, shadow_maps, blend, finish, .. } = self;
        let [vertex, fragment] = ["VERTEX", "FRAGMENT"].map(|stage| {
            format!(
                "#define {stage}\n#define LIGHTS {lights}\n#define LAMPS {lamps}\n\
                 #define SHADOW_MAPS {shadow_maps}\n#define BLEND {blend}\n#define FINISH {finish}\n\
                 {}{}{}{source}",
                flags.clone().collect::<String>(),
                include_str!("shaders/view.glsl"),
                if self.lit { include_str!("shaders/light.glsl") } else { "" },
            )
        });
        Program::from_source(gl, &vertex, &fragment)
    }
}

pub struct Programs {
    gl: Context,
    compiled: RefCell<BTreeMap<Variant, Arc<Program>>>,
}

impl Programs {
    /// It compiles the most demanding variant at once, to learn whether this OpenGL will do.
    pub fn new(gl: &Context) -> Result<Self, CoreError> {
        let lit = Variant { lit: true, lights: 8, lamps: 0xff, ..Variant::plain(Shader::Sprite) };
        Variant { shadow_maps: 2, occluded: true, textured: true, ..lit }.compile(gl)?;
        Ok(Self { gl: gl.clone(), compiled: RefCell::default() })
    }

    pub fn get(&self, variant: Variant) -> Arc<Program> {
        let compile = || Arc::new(variant.compile(&self.gl).expect("a test compiles each feature"));
        self.compiled.borrow_mut().entry(variant).or_insert_with(compile).clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::render::Headless;

    #[test]
    #[ignore = "needs OpenGL"]
    fn every_shader_compiles_with_each_feature_and_with_all() {
        use Shader::*;
        let headless = Headless::new().unwrap();
        for shader in
            [Surface, Ball, Model, Point, Halo, Sprite, Ribbon, Scenery, Liquid, Backdrop, Sky]
        {
            let plain = Variant::plain(shader);
            let lit = Variant { lit: true, lights: 1, ..plain };
            let cutout = Variant { textured: true, cutout: true, ..lit };
            let marked = Variant { ground: true, chequered: true, strained: true, ..cutout };
            let mut variants = vec![
                lit,
                cutout,
                Variant { textured: true, blend: 1, shadow_maps: 1, ..lit },
                Variant { ground: true, blend: 2, ..lit },
                Variant { chequered: true, ..lit },
                Variant { strained: true, ..lit },
                Variant { normals: true, ..marked },
                Variant { lights: 8, lamps: 0xaa, shadow_maps: 2, ..marked },
            ];
            let fine = Variant { occluded: true, under_sky: true, microfacets: true, ..marked };
            variants.extend((0..7).map(|finish| Variant {
                finish,
                true_colours: finish > 0,
                ..fine
            }));
            if matches!(shader, Surface | Ball | Model) {
                variants.extend([plain, Variant { textured: true, cutout: true, ..plain }]);
            }
            for variant in variants {
                variant.compile(&headless.renderer.programs.gl).unwrap();
            }
        }
    }
}
