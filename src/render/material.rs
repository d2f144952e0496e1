//! Converts a look into the material parameters that the shaders take.

use std::sync::Arc;

use glam::{Vec3, Vec4};
use image::RgbaImage;

use crate::assets;
use crate::looks::{albedo, linear};
use crate::scene::Node;
use crate::scene::kinds::{Blend, Finish, Look, Sequence};

/// How much of what is behind it glass hides, where it mirrors nothing.
const GLASS_OPACITY: f32 = 0.09;

/// The uniforms of a material. Colours are linear.
#[derive(Clone)]
pub struct Material {
    /// RGB, and the opacity.
    pub colour: Vec4,
    pub glow: Vec3,
    pub shine: f32,
    pub gloss: f32,
    pub finish: Finish,
    /// See [`Look::microfacets`].
    pub microfacets: Option<[f32; 2]>,
    pub texture: Option<Arc<RgbaImage>>,
    pub repeats: f32,
    /// `Opaque` also for an alpha-blended look that has no translucency.
    pub blend: Blend,
}

impl Material {
    /// `fades` says whether something besides the look's opacity, such as a gradient, makes it
    /// translucent.
    pub fn new(look: &Look, blend: Blend, fades: bool) -> Self {
        let texture = (!look.texture.as_os_str().is_empty())
            .then(|| assets::texture(&look.texture).ok())
            .flatten();
        let opacity = look.opacity * if look.finish == Finish::Glass { GLASS_OPACITY } else { 1.0 };
        let is_solid = blend == Blend::Alpha && opacity == 1.0 && !fades;
        Self {
            colour: albedo(look).extend(opacity),
            glow: linear(look.glow),
            shine: look.shine,
            gloss: look.gloss,
            finish: look.finish,
            microfacets: look.microfacets(),
            texture,
            repeats: look.repeats,
            blend: if is_solid { Blend::Opaque } else { blend },
        }
    }

    pub fn is_opaque(&self) -> bool {
        self.blend == Blend::Opaque
    }

    pub fn shows_texture_as_it_is(&self) -> bool {
        self.texture.is_some() && self.colour.truncate() == Vec3::ONE
    }

    /// Whether it can be much brighter than white.
    pub fn glows(&self) -> bool {
        self.blend == Blend::Additive || self.glow.max_element() > 0.5
    }

    /// Whether a surface of it is too clear for a shadow to show.
    pub fn is_faint(&self) -> bool {
        !self.is_opaque() && self.colour.w < 0.1
    }
}

impl From<&Look> for Material {
    fn from(look: &Look) -> Self {
        Self::new(look, look.blend, false)
    }
}

/// Why the texture of a look, or the files of a sequence, cannot be drawn.
pub fn asset_problem(node: &Node) -> Option<String> {
    if let Some(Sequence { files, .. }) = node.read() {
        let cause = if files.as_os_str().is_empty() {
            "choose its files".into()
        } else {
            assets::series(&files).err()?.to_string()
        };
        return Some(format!("`{}` is skipped: {cause}", node.name));
    }
    let look = node.read::<Look>().filter(|look| !look.texture.as_os_str().is_empty())?;
    assets::texture(&look.texture)
        .err()
        .map(|error| format!("`{}` is drawn without its texture: {error}", node.name))
}
