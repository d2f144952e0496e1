//! Finds the point of a triangle, or of a segment, that reaches deepest into a curved shape.

use glam::{DVec3, Mat3, Vec3};

use super::weights_on_triangle;

/// A separation from a shape in metres, and the normal out of it.
pub type Height = (f64, DVec3);

/// The weights of that point, its separation and the normal. The search is a projected gradient
/// descent of `height_at`, from the point with these `weights`, whose own height is `deepest`. A
/// segment repeats its last corner.
#[inline]
pub fn deepest_on_triangle(
    corners: [Vec3; 3],
    (mut weights, mut deepest): (Vec3, Height),
    height_at: impl Fn(Vec3) -> Height,
) -> (Vec3, f64, Vec3) {
    let blend = Mat3::from_cols(corners[0], corners[1], corners[2]);
    let size = corners[0].distance(corners[1]).max(corners[0].distance(corners[2]));
    let mut step_length = 4.0 * size;
    for _ in 0..12 {
        let trial =
            weights_on_triangle(blend * weights - deepest.1.as_vec3() * step_length, corners);
        if trial.abs_diff_eq(weights, 1e-5) {
            break;
        }
        // The step of Barzilai and Borwein (1988) is the radius of curvature along the last
        // move.
        let (there, moved) = (height_at(trial), blend * (trial - weights));
        let radius = moved.length_squared()
            / moved.dot((there.1 - deepest.1).as_vec3()).max(f32::MIN_POSITIVE);
        let radius = radius.min(1000.0 * size);
        // So near the end, rounding hides which point is deeper. To stop short would let the
        // contact lag behind a face that rocks, and so drive it.
        if moved.length_squared() < 4e-6 * size * size {
            let last = weights_on_triangle(blend * weights - deepest.1.as_vec3() * radius, corners);
            if last.abs_diff_eq(weights, 0.02) {
                weights = last;
                break;
            }
        }
        let is_deeper = there.0 < deepest.0;
        step_length = if is_deeper { radius } else { radius.min(step_length / 2.0) };
        if is_deeper {
            (weights, deepest) = (trial, there);
        }
    }
    // At the true deepest point, the normal is square to the face or the edge that holds it.
    // The obstacle's own jumps about where a sharp corner has reached in.
    let (rough, [a, b, c]) = (deepest.1.as_vec3(), corners);
    let normal = match weights.cmpgt(Vec3::ZERO).bitmask() {
        0b111 if b != c => rough.project_onto((b - a).cross(c - a)),
        0b011 | 0b111 => rough.reject_from(b - a),
        0b101 => rough.reject_from(c - a),
        0b110 => rough.reject_from(c - b),
        _ => rough,
    };
    (weights, deepest.0, normal.normalize_or(rough))
}
