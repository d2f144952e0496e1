//! Gives each look as the nearest of glTF's metallic-roughness materials.

use std::io;
use std::sync::Arc;

use glam::Vec3;
use image::RgbaImage;
use image::codecs::png::PngEncoder;
use serde_json::json;

use super::container::Container;
use crate::render::Material;
use crate::scene::kinds::{Blend, Finish};

/// The pictures that the file has, each with the index of its texture.
#[derive(Default)]
pub struct Textures(Vec<(Arc<RgbaImage>, usize)>);

impl Textures {
    fn index(&mut self, file: &mut Container, picture: &Arc<RgbaImage>) -> io::Result<usize> {
        if let Some(known) = self.0.iter().find(|known| Arc::ptr_eq(&known.0, picture)) {
            return Ok(known.1);
        }
        let mut png = Vec::new();
        picture.write_with_encoder(PngEncoder::new(&mut png)).map_err(io::Error::other)?;
        let image = json!({"bufferView": file.view(&png, None)?, "mimeType": "image/png"});
        let texture = json!({"source": file.push("images", image)});
        Ok(self.0.push_mut((picture.clone(), file.push("textures", texture))).1)
    }
}

/// Returns its index in the file.
pub fn add_material(
    file: &mut Container,
    textures: &mut Textures,
    look: &Material,
    liquid: Option<[f32; 2]>,
) -> io::Result<usize> {
    let Material { colour, glow, shine, gloss, finish, microfacets, blend, ref texture, .. } =
        *look;
    // Blinn's exponent is 2 / α² - 2, and α is the square of the roughness.
    let blinn = if shine > 0.0 { (2.0 / (gloss + 2.0)).sqrt().sqrt() } else { 1.0 };
    let [roughness, metal] = microfacets.unwrap_or([blinn, 0.0]);
    let refraction =
        liquid.map(|[refraction, _]| refraction).or((finish == Finish::Glass).then_some(1.5));
    let [base, emitted] = match blend {
        Blend::Additive => [Vec3::ZERO, colour.truncate() + glow],
        _ => [colour.truncate(), glow],
    }
    .map(|colour| colour.min(Vec3::ONE));
    let is_blended = blend != Blend::Opaque && refraction.is_none();
    let mut material = json!({
        "pbrMetallicRoughness": {
            "baseColorFactor": base.extend(if is_blended { colour.w } else { 1.0 }).to_array(),
            "roughnessFactor": roughness,
            "metallicFactor": metal,
        },
        "emissiveFactor": emitted.to_array(),
        "doubleSided": true,
    });
    if let Some(picture) = texture {
        material["pbrMetallicRoughness"]["baseColorTexture"] =
            json!({"index": textures.index(file, picture)?});
    }
    if is_blended || texture.iter().any(|picture| picture.pixels().any(|pixel| pixel[3] < 128)) {
        material["alphaMode"] = json!(if is_blended { "BLEND" } else { "MASK" });
    }
    let sheen = json!({"sheenColorFactor": (base.map(f32::sqrt) * 0.4 + 0.1).to_array(), "sheenRoughnessFactor": 0.5});
    let extensions = [
        refraction.map(|_| ("KHR_materials_transmission", json!({"transmissionFactor": 1}))),
        refraction.map(|refraction| ("KHR_materials_ior", json!({"ior": refraction}))),
        (finish == Finish::Cloth).then_some(("KHR_materials_sheen", sheen)),
    ];
    for (name, extension) in extensions.into_iter().flatten() {
        file.share("extensionsUsed", json!(name));
        material["extensions"][name] = extension;
    }
    Ok(file.share("materials", material))
}
