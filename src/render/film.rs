//! Adds up the samples of a picture in high dynamic range, and develops it with bloom and a tone curve.

use std::convert::Infallible;

use three_d::{Blend, ClearState, Context, Program, Texture2D, Viewport};

use super::framebuffer::{Framebuffer, Hdr, colour_texture};
use super::programs::{Programs, Shader, Variant};
use super::sampling::Sample;
use super::triangles::Triangles;

/// Bloom is blurred by halving the picture, until its shorter side has fewer pixels than this.
const COARSEST: u32 = 12;

pub struct Film {
    /// What a sample is drawn into.
    pub(super) frame: Framebuffer,
    /// The samples so far, in linear light.
    sum: Texture2D,
    /// Each is half the size of the last.
    blurs: Vec<Texture2D>,
    /// The finished picture, in sRGB, with premultiplied alpha.
    pub(super) picture: Framebuffer,
}

/// Draws the passes of a film, each of which covers its target.
pub(super) struct Darkroom<'a> {
    pub programs: &'a Programs,
    pub triangles: &'a Triangles,
}

impl Film {
    /// Samples are drawn `supersampling` times as wide and as high as the picture, which is 1 or 2.
    pub(super) fn new(gl: &Context, size: [u32; 2], supersampling: u32) -> Self {
        let halved = |size: [u32; 2]| size.map(|side| side.div_ceil(2));
        let sizes = std::iter::successors(Some(halved(size)), |&size| {
            (size[0].min(size[1]) >= COARSEST).then(|| halved(size))
        });
        Self {
            frame: Framebuffer::new::<Hdr>(gl, size.map(|side| side * supersampling)),
            sum: colour_texture::<Hdr>(gl, size),
            blurs: sizes.map(|size| colour_texture::<Hdr>(gl, size)).collect(),
            picture: Framebuffer::new::<[u8; 4]>(gl, size),
        }
    }

    pub fn size(&self) -> [u32; 2] {
        self.picture.size()
    }
}

impl Darkroom<'_> {
    /// Adds the film's frame to its sum. The first sample starts that afresh.
    pub fn add(&self, film: &Film, sample: Sample) {
        self.cover(Shader::Expose, &film.frame.colour, &film.sum, sample.index > 0, |program| {
            program.use_uniform("weight", 1.0 / sample.count as f32)
        });
    }

    /// Makes the film's picture from its sum.
    pub fn develop(&self, Film { sum, blurs, picture, .. }: &Film, bloom: f32) {
        if bloom > 0.0 {
            self.cover(Shader::Glare, sum, &blurs[0], false, |_| {});
            for pair in blurs.windows(2) {
                self.cover(Shader::Blur, &pair[0], &pair[1], false, |_| {});
            }
            for pair in blurs.windows(2).rev() {
                self.cover(Shader::Blur, &pair[1], &pair[0], true, |_| {});
            }
        } else {
            blurs[0].as_color_target(None).clear(ClearState::color(0.0, 0.0, 0.0, 0.0));
        }
        self.cover(Shader::Develop, sum, &picture.colour, false, |program| {
            program.use_texture("glare", &blurs[0]);
            program.use_uniform("weight", bloom / blurs.len() as f32);
        });
    }

    fn cover(
        &self,
        shader: Shader,
        from: &Texture2D,
        to: &Texture2D,
        adds: bool,
        prepare: impl FnOnce(&Program),
    ) {
        let program = self.programs.get(Variant::plain(shader));
        let blend = if adds { Blend::ADD } else { Blend::Disabled };
        let Ok(_) = to.as_color_target(None).write::<Infallible>(|| {
            program.use_texture("picture", from);
            prepare(&program);
            self.triangles.cover(&program, blend, Viewport::new_at_origo(to.width(), to.height()));
            Ok(())
        });
    }
}
