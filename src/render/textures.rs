//! Caches on the GPU the textures that the last frame used.

use std::sync::Arc;

use image::{Rgba, RgbaImage};
use three_d::{Context, CpuTexture, Texture2D, TextureData};

use super::material::Material;

pub struct Textures {
    white: Texture2D,
    uploaded: Vec<Uploaded>,
}

struct Uploaded {
    picture: Arc<RgbaImage>,
    texture: Texture2D,
    has_holes: bool,
}

fn upload(gl: &Context, picture: &RgbaImage) -> Texture2D {
    let premultiplied = |&Rgba([red, green, blue, alpha])| {
        [red, green, blue, u8::MAX]
            .map(|value| ((u16::from(value) * u16::from(alpha) + 127) / 255) as u8)
    };
    let data = TextureData::RgbaU8(picture.pixels().map(premultiplied).collect());
    Texture2D::new(
        gl,
        &CpuTexture {
            data,
            width: picture.width(),
            height: picture.height(),
            ..CpuTexture::default()
        },
    )
}

impl Textures {
    pub fn new(gl: &Context) -> Self {
        Self {
            white: upload(gl, &RgbaImage::from_pixel(1, 1, [255; 4].into())),
            uploaded: Vec::new(),
        }
    }

    pub fn keep<'a>(&mut self, gl: &Context, materials: impl Iterator<Item = &'a Material>) {
        let wanted: Vec<_> = materials.filter_map(|material| material.texture.as_ref()).collect();
        self.uploaded.retain(|kept| wanted.iter().any(|other| Arc::ptr_eq(&kept.picture, other)));
        for picture in wanted {
            if self.find(picture).is_none() {
                let has_holes = picture.pixels().any(|pixel| pixel[3] < 128);
                let (picture, texture) = (picture.clone(), upload(gl, picture));
                self.uploaded.push(Uploaded { picture, texture, has_holes });
            }
        }
    }

    fn find(&self, picture: &Arc<RgbaImage>) -> Option<&Uploaded> {
        self.uploaded.iter().find(|kept| Arc::ptr_eq(picture, &kept.picture))
    }

    pub fn of(&self, material: &Material) -> &Texture2D {
        let kept = material.texture.as_ref().and_then(|picture| self.find(picture));
        kept.map_or(&self.white, |kept| &kept.texture)
    }

    /// Whether the material is opaque but for holes in its texture.
    pub fn cuts_out(&self, material: &Material) -> bool {
        let kept = material.texture.as_ref().and_then(|picture| self.find(picture));
        material.is_opaque() && kept.is_some_and(|kept| kept.has_holes)
    }
}
