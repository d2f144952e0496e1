//! Caches on the GPU the textures that the last frame used.

use std::sync::Arc;

use image::RgbaImage;
use three_d::{Context, CpuTexture, Texture2D, TextureData};

use super::material::Material;

pub struct Textures {
    white: Texture2D,
    uploaded: Vec<(Arc<RgbaImage>, Texture2D)>,
}

fn upload(gl: &Context, picture: &RgbaImage) -> Texture2D {
    let data = TextureData::RgbaU8(picture.pixels().map(|pixel| pixel.0).collect());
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
        self.uploaded.retain(|(picture, _)| wanted.iter().any(|other| Arc::ptr_eq(picture, other)));
        for picture in wanted {
            if self.find(picture).is_none() {
                self.uploaded.push((picture.clone(), upload(gl, picture)));
            }
        }
    }

    fn find(&self, picture: &Arc<RgbaImage>) -> Option<&Texture2D> {
        self.uploaded
            .iter()
            .find(|(other, _)| Arc::ptr_eq(picture, other))
            .map(|(_, texture)| texture)
    }

    pub fn of(&self, material: &Material) -> &Texture2D {
        material.texture.as_ref().and_then(|picture| self.find(picture)).unwrap_or(&self.white)
    }
}
