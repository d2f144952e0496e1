//! Finds when a ball on a curved path first meets a feature.

use glam::DVec3;

use super::{Ball, Feature, Parabola, Separation};

impl Feature<'_> {
    /// The first `s` up to `limit` at which the ball closes its separation. `start` is the
    /// separation at 0.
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
        // A convex feature lies wholly behind its tangent plane, so the path is free until it
        // crosses that plane. Repeating from there is Newton's method, and a flat face needs one
        // round.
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
