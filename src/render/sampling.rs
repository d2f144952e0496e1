//! A fine picture is the mean of many plain ones (Haeberli and Akeley, 1990).
//!
//! Each takes another point of the pixel, the lens, the first lamp and the sky, and another moment while
//! the shutter is open. That gives smooth edges, depth of field, soft shadows, ambient occlusion and
//! motion blur. The points are the same for every frame, so nothing flickers.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};

/// The golden ratio, less 1.
const GOLDEN: f32 = 0.618_034;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Quality {
    /// Smooth edges, and nothing that blurs
    Draft,
    /// 12 samples
    #[default]
    Good,
    /// 48 samples
    Best,
}

impl Quality {
    pub const fn samples(self) -> u32 {
        [1, 12, 48][self as usize]
    }
}

/// One of the `count` plain pictures.
#[derive(Clone, Copy)]
pub struct Sample {
    pub index: u32,
    pub count: u32,
}

impl Sample {
    /// The middle of the pixel, the lens and the lamp, under a sky that nothing hides.
    pub const LONE: Self = Self { index: 0, count: 1 };

    pub fn is_lone(self) -> bool {
        self.count == 1
    }

    /// A point of a lattice in the unit square. Each `stride` gives the samples in another order, so it must share no factor with
    /// their count.
    fn along(self, stride: u32) -> (f32, f32) {
        let index = (self.index * stride % self.count) as f32;
        ((index + 0.5) / self.count as f32, (0.5 + index * GOLDEN).fract())
    }

    /// A point of Vogel's spiral in the unit disc.
    fn on_disc(self, stride: u32) -> Vec2 {
        let (area, turn) = self.along(stride);
        if self.is_lone() { Vec2::ZERO } else { Vec2::from_angle(TAU * turn) * area.sqrt() }
    }

    /// From the middle of the pixel, in pixels.
    pub(super) fn in_pixel(self) -> Vec2 {
        Vec2::from(self.along(5)) - 0.5
    }

    pub(super) fn on_lens(self) -> Vec2 {
        self.on_disc(7)
    }

    pub(super) fn on_lamp(self) -> Vec2 {
        self.on_disc(17).perp()
    }

    /// A unit vector, distributed as the light that reaches level ground is.
    pub(super) fn towards_sky(self) -> Option<Vec3> {
        let across = 0.97 * self.on_disc(11);
        (!self.is_lone())
            .then(|| Vec3::new(across.x, (1.0 - across.length_squared()).sqrt(), across.y))
    }
}
