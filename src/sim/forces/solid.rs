//! The elastic law of a solid's cells: corotated linear elasticity, with one sample at each cell's
//! centre and a stiffness against warping (McAdams et al., 2011).
//!
//! It stores μ·|F − R|² + ½·λ·tr²(RᵀF − I) in each m³, where F is the deformation gradient and R is
//! the nearest rotation. R is never a reflection, so a cell that is flat or inside out springs
//! back.

use glam::Mat3;

use crate::sim::math::{Broadcast, Scalar, Vector};
use crate::sim::model::Lattice;

/// The joules in a cell whose corners are at these places, for each m³ and each Pa of Young's
/// modulus, and their gradient at each corner.
#[inline(always)]
pub fn cell_energy<V: Vector>(
    lattice: &Lattice,
    [mu, lambda]: [f32; 2],
    corners: [V; 8],
) -> (V::Scalar, [V; 8]) {
    // The cell's mean edges along x, y and z are at 1, 2 and 4 of these, and the rest is warping.
    let mut modes = hadamard(corners);
    let gradient = lattice.gradient * -0.25;
    let f = times([modes[1], modes[2], modes[4]], &gradient);
    let (rotation, trace) = nearest_rotation(f);
    let swelling = trace - constant(trace, 3.0);
    let (shear, pressure) = (constant(trace, 2.0 * mu), swelling * constant(trace, lambda));
    let mut energy = pressure * swelling;
    let mut stress = f;
    for column in 0..3 {
        let strain = f[column] - rotation[column];
        energy = energy + strain.dot(strain) * shear;
        stress[column] = strain * shear + rotation[column] * pressure;
    }
    [modes[1], modes[2], modes[4]] = times(stress, &gradient.transpose());
    modes[0] = modes[0] * constant(trace, 0.0);
    for (mode, stiffness) in [3, 5, 6, 7].into_iter().zip(lattice.hourglass) {
        let warp = modes[mode];
        modes[mode] = warp * constant(trace, stiffness);
        energy = energy + warp.dot(modes[mode]);
    }
    (energy * constant(trace, 0.5), hadamard(modes))
}

#[inline(always)]
fn constant<S: Scalar>(like: S, value: f32) -> S {
    Broadcast::broadcast(like, value)
}

/// The Walsh-Hadamard transform, which is its own transpose.
#[inline(always)]
fn hadamard<V: Vector>([a, b, c, d, e, f, g, h]: [V; 8]) -> [V; 8] {
    let [a, b, c, d, e, f, g, h] = [a + b, a - b, c + d, c - d, e + f, e - f, g + h, g - h];
    let [a, b, c, d, e, f, g, h] = [a + c, b + d, a - c, b - d, e + g, f + h, e - g, f - h];
    [a + e, b + f, c + g, d + h, a - e, b - f, c - g, d - h]
}

/// The product of two matrices, of which the first is given by its columns.
#[inline(always)]
fn times<V: Vector>([a, b, c]: [V; 3], matrix: &Mat3) -> [V; 3] {
    let (like, mut product) = (a.dot(a), [a; 3]);
    for (column, [x, y, z]) in product.iter_mut().zip(matrix.to_cols_array_2d()) {
        *column = a * constant(like, x) + b * constant(like, y) + c * constant(like, z);
    }
    product
}

/// The rotation R that is nearest to a matrix F, and the trace of RᵀF.
///
/// That trace is the greatest root of a quartic in the invariants of F, and R is its gradient (Lin,
/// Chitalu and Komura, 2022). Newton's method reaches the root from above, with no branch.
#[inline(always)]
fn nearest_rotation<V: Vector>([a, b, c]: [V; 3]) -> ([V; 3], V::Scalar) {
    let (aa, bb, cc, ab, bc, ca) = (a.dot(a), b.dot(b), c.dot(c), a.dot(b), b.dot(c), c.dot(a));
    let (p, q, r) = (b.cross(c), c.cross(a), a.cross(b));
    let (squares, areas, volume) = (aa + bb + cc, p.dot(p) + q.dot(q) + r.dot(r), a.dot(p));
    let (two, quarter) = (constant(aa, 2.0), constant(aa, 0.25));
    let mut trace = (squares * constant(aa, 3.0)).at_least(1e-12_f32).square_root();
    // Where the root is a multiple one, no rotation is the nearest, and the slope there is zero.
    let least_slope = trace * trace * trace * constant(aa, 1e-3);
    let mut slope = least_slope;
    for round in 0..=4 {
        let excess = trace * trace - squares;
        slope = (trace * excess - two * volume).at_least(least_slope);
        if round < 4 {
            trace = trace - (quarter * excess * excess - areas - two * volume * trace) / slope;
        }
    }
    let (scale, own) = (two / slope, (trace * trace + squares) / two);
    let rotation = [
        (a * (own - aa) - b * ab - c * ca + p * trace) * scale,
        (b * (own - bb) - c * bc - a * ab + q * trace) * scale,
        (c * (own - cc) - a * ca - b * bc + r * trace) * scale,
    ];
    (rotation, trace)
}

#[cfg(test)]
mod tests {
    use glam::{DMat3, DQuat, dvec3};

    use super::*;

    #[test]
    fn the_nearest_rotation_is_found_for_stretched_flat_and_inverted_cells() {
        let turn = |axis| DMat3::from_quat(DQuat::from_scaled_axis(axis));
        let (wanted, axes) = (turn(dvec3(0.3, -2.0, 1.1)), turn(dvec3(1.0, 0.2, 0.4)));
        for scales in [
            dvec3(1.0, 1.0, 1.0),
            dvec3(2.5, 0.8, 0.7),
            dvec3(1.0, 1.2, 0.0),
            dvec3(1.0, 1.1, -0.3),
        ] {
            let f = wanted * axes * DMat3::from_diagonal(scales) * axes.transpose();
            let ([a, b, c], trace) = nearest_rotation([f.x_axis, f.y_axis, f.z_axis]);
            assert!(DMat3::from_cols(a, b, c).abs_diff_eq(wanted, 0.02), "{scales}");
            assert!((trace - scales.element_sum()).abs() < 0.01, "{scales}");
        }
    }
}
