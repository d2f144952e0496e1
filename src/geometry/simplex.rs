//! Closest points between the corners, edges and faces of surfaces that deform.

use glam::{Vec3, Vec3A};

/// The weights of the corners that give the triangle's point closest to `p`, found by Voronoi
/// region (Ericson, "Real-Time Collision Detection", 5.1.5).
#[inline]
pub fn weights_on_triangle(p: Vec3, [a, b, c]: [Vec3; 3]) -> Vec3 {
    let (ab, ac) = (b - a, c - a);
    let along = |corner: Vec3| (ab.dot(p - corner), ac.dot(p - corner));
    let ((d1, d2), (d3, d4), (d5, d6)) = (along(a), along(b), along(c));
    let (va, vb, vc) = (d3 * d6 - d5 * d4, d5 * d2 - d1 * d6, d1 * d4 - d3 * d2);
    let weights = if d1 <= 0.0 && d2 <= 0.0 {
        Vec3::X
    } else if d3 >= 0.0 && d4 <= d3 {
        Vec3::Y
    } else if vc <= 0.0 && d1 >= 0.0 && d3 <= 0.0 {
        Vec3::new(-d3, d1, 0.0)
    } else if d6 >= 0.0 && d5 <= d6 {
        Vec3::Z
    } else if vb <= 0.0 && d2 >= 0.0 && d6 <= 0.0 {
        Vec3::new(-d6, 0.0, d2)
    } else if va <= 0.0 && d4 >= d3 && d5 >= d6 {
        Vec3::new(0.0, d5 - d6, d4 - d3)
    } else {
        Vec3::new(va, vb, vc)
    };
    if weights.element_sum() > 0.0 { weights / weights.element_sum() } else { Vec3::X }
}

/// How far along each of two segments they come closest.
#[inline]
pub fn between_segments([p, q]: [Vec3; 2], [r, s]: [Vec3; 2]) -> (f32, f32) {
    let (u, v, w) = (q - p, s - r, p - r);
    let (uu, vv) = (u.dot(u).max(1e-30), v.dot(v).max(1e-30));
    let normal = u.cross(v);
    // Cross products lose less to rounding than the usual determinant when the two are near
    // parallel.
    let first = (v.cross(w).dot(normal) / normal.length_squared().max(1e-37)).clamp(0.0, 1.0);
    let second = (v.dot(w + u * first) / vv).clamp(0.0, 1.0);
    ((u.dot(v * second - w) / uu).clamp(0.0, 1.0), second)
}

/// A box around something at the start of a motion, and bounds on how far its points move.
///
/// Keeping the two apart lets things that move together be tested as if they stood still.
#[derive(Clone, Copy, Debug)]
pub struct SweptBox {
    low: Vec3A,
    high: Vec3A,
    least_move: Vec3A,
    most_move: Vec3A,
}

impl SweptBox {
    pub const EMPTY: Self =
        Self { low: Vec3A::MAX, high: Vec3A::MIN, least_move: Vec3A::MAX, most_move: Vec3A::MIN };

    pub fn ball(centre: Vec3, radius: f32, motion: Vec3) -> Self {
        Self {
            low: (centre - radius).into(),
            high: (centre + radius).into(),
            least_move: motion.into(),
            most_move: motion.into(),
        }
    }

    /// The low and the high corner at the start, and the least and the most move on each axis.
    #[inline]
    pub fn parts(&self) -> [Vec3; 4] {
        [self.low.into(), self.high.into(), self.least_move.into(), self.most_move.into()]
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            least_move: self.least_move.min(other.least_move),
            most_move: self.most_move.max(other.most_move),
        }
    }

    /// Whether the two can touch at any time in the motion.
    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        let low = self.low + (self.least_move - other.most_move).min(Vec3A::ZERO);
        let high = self.high + (self.most_move - other.least_move).max(Vec3A::ZERO);
        (low.cmple(other.high) & other.low.cmple(high)).all()
    }
}
