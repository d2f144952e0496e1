//! The textures that a frame is drawn into.

use std::convert::Infallible;

use three_d::{
    ClearState, Context, DepthTexture2D, Interpolation, RenderTarget, Texture2D, TextureDataType,
    Wrapping,
};

/// An offscreen colour texture, with its depth buffer.
pub struct Framebuffer {
    pub(super) colour: Texture2D,
    pub(super) depth: DepthTexture2D,
}

impl Framebuffer {
    /// `T` is a pixel of four channels.
    pub(super) fn new<T: TextureDataType>(gl: &Context, size: [u32; 2]) -> Self {
        Self { colour: colour_texture::<T>(gl, size), depth: depth_texture(gl, size) }
    }

    pub fn size(&self) -> [u32; 2] {
        [self.colour.width(), self.colour.height()]
    }

    pub(super) fn target(&self) -> RenderTarget<'_> {
        RenderTarget::new(self.colour.as_color_target(None), self.depth.as_depth_target())
    }
}

/// A pixel that can be brighter than white.
pub(super) type Hdr = [three_d::f16; 4];

pub(super) fn colour_texture<T: TextureDataType>(
    gl: &Context,
    [width, height]: [u32; 2],
) -> Texture2D {
    let (filter, edge) = (Interpolation::Linear, Wrapping::ClampToEdge);
    Texture2D::new_empty::<T>(gl, width, height, filter, filter, None, edge, edge)
}

pub(super) fn depth_texture(gl: &Context, [width, height]: [u32; 2]) -> DepthTexture2D {
    DepthTexture2D::new::<f32>(gl, width, height, Wrapping::ClampToEdge, Wrapping::ClampToEdge)
}

/// Binds a target for the drawing that `draw` does.
pub(super) fn draw_into(target: &RenderTarget, clear: ClearState, draw: impl FnOnce()) {
    let Ok(_) = target.clear(clear).write::<Infallible>(|| {
        draw();
        Ok(())
    });
}
