//! Finds when a ball on a curved path first meets a feature.

use glam::{DVec3, Vec4};

use super::{Aabb, Ball, Boxes, Feature, Separation};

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
    fn tangent(&self, s: f64) -> DVec3 {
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
    pub fn reach(&self, margin: f64) -> Reach {
        let half = (self.velocity + self.bend) / 2.0;
        let (middle, bounds) = (self.start + half, Boxes::splat(&self.bounds().grown(margin)));
        let rounding = 1e-6 * (middle.abs() + half.abs()).max_element();
        let splat =
            |v: DVec3| [Vec4::splat(v.x as f32), Vec4::splat(v.y as f32), Vec4::splat(v.z as f32)];
        let thickness = splat(self.bend.abs() / 4.0 + (margin + rounding));
        Reach { bounds, middle: splat(middle), half: splat(half), thickness, tests: 0 }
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

/// A thickened chord that holds a path. A long diagonal path has a large box but a thin reach.
pub struct Reach {
    bounds: Boxes,
    middle: [Vec4; 3],
    half: [Vec4; 3],
    thickness: [Vec4; 3],
    tests: u32,
}

/// Most searches end within this many tests, sooner with the path's box alone than with its chord.
const ROUGH_TESTS: u32 = 24;

impl Reach {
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

impl Feature<'_> {
    /// The first `s` up to `limit` at which the ball closes its separation. `start` is the separation at 0.
    ///
    /// A ball that overlaps the feature to begin with is only kept from going deeper.
    #[inline]
    pub fn sweep(
        &self,
        path: &Parabola,
        ball: &Ball,
        start: Separation,
        limit: f64,
    ) -> Option<f64> {
        if self.concave_radius(path.start).is_some() {
            let level = start.metres.min(0.0) - 1e-6 * ball.skin;
            let room = |p| self.separation(p, ball).metres - level;
            return first_exit(path, &room, 0.0, limit, 0);
        }
        // A convex feature lies wholly behind its tangent plane, so the path is free until it crosses
        // that plane. Repeating from there is Newton's method, and a flat face needs one round.
        let (mut s, mut separation) = (0.0, start);
        for _ in 0..64 {
            let slope = separation.normal.dot(path.tangent(s));
            if slope < 0.0 && separation.metres <= 1e-6 * ball.skin {
                break;
            }
            let height = separation.metres.max(0.0) * separation.stretch;
            let ahead = first_descent(height, slope, separation.normal.dot(path.bend))?;
            s += ahead;
            if s > limit {
                return None;
            }
            if ahead == 0.0 || matches!(self, Self::Flat { .. }) {
                break;
            }
            separation = self.separation(path.at(s), ball);
        }
        Some(s)
    }
}

/// The first `s ≥ 0` at which `height + slope·s + bend·s²` falls through zero.
#[inline]
fn first_descent(height: f64, slope: f64, bend: f64) -> Option<f64> {
    let discriminant = slope * slope - 4.0 * bend * height;
    if slope < 0.0 && discriminant >= 0.0 {
        Some(2.0 * height / (discriminant.sqrt() - slope))
    } else {
        (bend < 0.0).then(|| (slope + discriminant.sqrt()) / (-2.0 * bend))
    }
}

/// The first `s` in `from..to` at which the path leaves the convex region where `room ≥ 0`.
///
/// A parabola stays inside the triangle of its Bézier control points, so a stretch whose control
/// points are all inside is safe. The rest is halved.
fn first_exit(
    path: &Parabola,
    room: &impl Fn(DVec3) -> f64,
    from: f64,
    to: f64,
    depth: u32,
) -> Option<f64> {
    let ends_inside = room(path.at(to)) >= 0.0;
    let control = path.at(from) + path.tangent(from) * (to - from) / 2.0;
    if ends_inside && (depth > 16 || room(control) >= 0.0) {
        return None;
    }
    if depth == 44 {
        return Some(from);
    }
    let middle = (from + to) / 2.0;
    first_exit(path, room, from, middle, depth + 1)
        .or_else(|| first_exit(path, room, middle, to, depth + 1))
}
