//! The curved path of a particle, and bounds on where it goes.

use glam::{DVec3, Vec4};

use super::{Aabb, Boxes};

/// The path `start + velocity·s + bend·s²`, for `s` from 0 to 1.
#[derive(Clone, Copy, Debug)]
pub struct Parabola {
    pub start: DVec3,
    pub velocity: DVec3,
    pub bend: DVec3,
}

impl Parabola {
    /// The path that passes these points at 0, ½ and 1.
    #[inline]
    pub fn through(start: DVec3, middle: DVec3, end: DVec3) -> Self {
        let bend = 2.0 * ((start - middle) + (end - middle));
        Self { start, velocity: end - start - bend, bend }
    }

    #[inline]
    pub fn at(&self, s: f64) -> DVec3 {
        self.start + (self.velocity + self.bend * s) * s
    }

    #[inline]
    pub(super) fn tangent(&self, s: f64) -> DVec3 {
        self.velocity + self.bend * (2.0 * s)
    }

    #[inline]
    pub fn bounds(&self) -> Aabb {
        let (end, sag) = (self.at(1.0), self.bend * -0.25);
        Aabb {
            low: self.start.min(end) + sag.min(DVec3::ZERO),
            high: self.start.max(end) + sag.max(DVec3::ZERO),
        }
    }

    /// The space within `margin` of the path.
    #[inline]
    pub fn reach(&self, margin: f64) -> PathBounds {
        let half = (self.velocity + self.bend) / 2.0;
        let (middle, bounds) = (self.start + half, Boxes::splat(&self.bounds().grown(margin)));
        let rounding = 1e-6 * (middle.abs() + half.abs()).max_element();
        let splat =
            |v: DVec3| [Vec4::splat(v.x as f32), Vec4::splat(v.y as f32), Vec4::splat(v.z as f32)];
        let thickness = splat(self.bend.abs() / 4.0 + (margin + rounding));
        PathBounds { bounds, middle: splat(middle), half: splat(half), thickness, tests: 0 }
    }

    /// The least distance to a plane at any time, or less, in units of 1/|`normal`|.
    #[inline]
    pub fn clearance(&self, point: DVec3, normal: DVec3) -> f64 {
        // A parabola stays inside the triangle of its Bézier control points.
        let (start, slope) = ((self.start - point).dot(normal), self.velocity.dot(normal));
        let [middle, end] = [start + slope / 2.0, start + slope + self.bend.dot(normal)];
        let least = |a: f64, b: f64| if a < b { a } else { b };
        let side = start.signum();
        least(start * side, least(middle * side, end * side))
    }
}

/// A box and a thickened chord that each hold a path. A long diagonal path has a large box, but
/// its chord is thin.
pub struct PathBounds {
    bounds: Boxes,
    middle: [Vec4; 3],
    half: [Vec4; 3],
    thickness: [Vec4; 3],
    tests: u32,
}

/// Most searches end within this many tests, sooner with the path's box alone than with its chord.
const ROUGH_TESTS: u32 = 24;

impl PathBounds {
    /// The separating-axis test of a segment against four boxes. A bit for each that it may touch.
    #[inline(always)]
    pub fn touches(&mut self, boxes: &Boxes) -> u32 {
        self.tests += 1;
        let overlapping = self.bounds.overlaps(boxes);
        if self.tests <= ROUGH_TESTS { overlapping } else { overlapping & !self.parted(boxes) }
    }

    fn parted(&self, boxes: &Boxes) -> u32 {
        let Self { middle, half, thickness, .. } = self;
        let axis = |k: usize| {
            let (low, high) = (boxes.low[k], boxes.high[k]);
            (middle[k] - (low + high) * 0.5, (high - low) * 0.500_001 + thickness[k], half[k])
        };
        let parts = |(a, size_a, half_a): (Vec4, Vec4, Vec4),
                     (b, size_b, half_b): (Vec4, Vec4, Vec4)| {
            (a * half_b - b * half_a).abs().cmpgt(size_a * half_b.abs() + size_b * half_a.abs())
        };
        let (x, y, z) = (axis(0), axis(1), axis(2));
        (parts(x, y) | parts(y, z) | parts(z, x)).bitmask()
    }
}
