//! The elements that make a sheet resist stretching, shearing and bending, on a grid or on any
//! mesh.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};

use super::colouring::Constraint;

/// A triangle of woven cloth (Baraff and Witkin, 1998).
#[derive(Clone, Copy, Debug)]
pub struct Membrane {
    pub points: [usize; 3],
    /// The weights of the corners whose sum is a metre of the warp, and those for the weft.
    pub warp: Vec3,
    pub weft: Vec3,
    /// m², at rest.
    pub area: f32,
}

/// A weighted sum of points that measures one curvature. It stores ½·D·`weight`·|sum − `rest`·n|²,
/// where n is the normal of the first three points. The sum is linear, so a fold has no false
/// minimum, and the stiffness matrix never changes (Bergou et al., 2006).
#[derive(Clone, Copy, Debug)]
pub struct Bend {
    pub points: [usize; 6],
    /// That of the first point is left out, since it is minus the sum of the others.
    coefficients: [f32; 5],
    pub weight: f32,
    pub rest: f32,
}

impl Bend {
    pub(super) fn of<const N: usize>(constraint: &Constraint<N>, all: [f32; N]) -> Self {
        Self {
            points: std::array::from_fn(|k| constraint.points[k % N]),
            coefficients: std::array::from_fn(|k| all.get(k + 1).copied().unwrap_or(0.0)),
            weight: constraint.weight,
            rest: 0.0,
        }
    }

    /// Each point that counts, with its coefficient.
    #[inline]
    pub fn terms(&self) -> impl Iterator<Item = (usize, f64)> + Clone + use<> {
        let [b, c, d, e, f] = self.coefficients.map(f64::from);
        let coefficients = [-(b + c + d + e + f), b, c, d, e, f];
        self.points.into_iter().zip(coefficients).filter(|term| term.1 != 0.0)
    }

    /// For each point: the sizes of the entries in its row of the stiffness matrix, summed.
    pub fn row_sums(self) -> impl Iterator<Item = (usize, f32)> {
        let total = self.weight * self.terms().map(|term| term.1.abs() as f32).sum::<f32>();
        self.terms().map(move |(point, coefficient)| (point, coefficient.abs() as f32 * total))
    }
}

impl Membrane {
    /// `None` if the triangle has no area to speak of. With no texture, the warp follows the first
    /// of `axes` that is not nearly its normal.
    pub(super) fn new(
        corners: [u32; 3],
        points: &[Vec3],
        uvs: Option<&[Vec2; 3]>,
        axes: [Vec3; 2],
    ) -> Option<Self> {
        let corners = corners.map(|corner| corner as usize);
        let [a, b, c] = corners.map(|corner| points[corner]);
        let (normal, doubled) = (b - a).cross(c - a).normalize_and_length();
        if doubled <= 1e-4 * a.distance_squared(b).max(a.distance_squared(c)) {
            return None;
        }
        let textured = uvs
            .and_then(|[p, q, r]| ((b - a) * (r.y - p.y) - (c - a) * (q.y - p.y)).try_normalize());
        let axis = axes[usize::from(axes[0].dot(normal).abs() > 0.9)];
        let warp = textured
            .unwrap_or(axis.reject_from_normalized(normal).normalize_or((b - a).normalize()));
        // The gradient of each corner's barycentric weight.
        let gradients = [c - b, a - c, b - a].map(|side| normal.cross(side) / doubled);
        let along = |way: Vec3| Vec3::from(gradients.map(|gradient| gradient.dot(way)));
        Some(Self {
            points: corners,
            warp: along(warp),
            weft: along(normal.cross(warp)),
            area: doubled / 2.0,
        })
    }

    /// The three components of the triangle's curvature, from the hinges at its sides. Averaging
    /// them over the triangle (Grinspun et al., 2006) keeps the stiffness from depending on how the
    /// mesh is cut, as that of separate hinges does.
    pub(super) fn curvatures(
        &self,
        points: &[Vec3],
        sides: &BTreeMap<[u32; 2], Vec<u32>>,
    ) -> impl Iterator<Item = Bend> + use<> {
        let (mut all, mut sums) = ([0, 1, 2, 0, 0, 0].map(|k| self.points[k]), [[0.0_f32; 6]; 3]);
        for own in 0..3 {
            let (from, to) = ((own + 1) % 3, (own + 2) % 3);
            let [a, b, c] = [from, to, own].map(|k| self.points[k]);
            let Some(&[first, second]) =
                sides.get(&[a.min(b) as u32, a.max(b) as u32]).map(|facing| &facing[..])
            else {
                continue;
            };
            let (other, side) = ((first + second) as usize - c, points[b] - points[a]);
            // How far along the side each wing's corner is, as a fraction, and how far out from it.
            let [(near_along, near), (far_along, far)] = [c, other].map(|wing| {
                let offset = points[wing] - points[a];
                (offset.dot(side) / side.length_squared(), offset.reject_from(side).length())
            });
            if other == c || far < 1e-4 * side.length() {
                continue;
            }
            all[3 + own] = other;
            let angle = [
                (own, 1.0 / near),
                (3 + own, 1.0 / far),
                (from, (near_along - 1.0) / near + (far_along - 1.0) / far),
                (to, -near_along / near - far_along / far),
            ];
            let across = Vec2::new(self.warp[own], self.weft[own]).normalize();
            let parts = [
                across.x * across.x,
                across.y * across.y,
                std::f32::consts::SQRT_2 * across.x * across.y,
            ];
            for (sum, part) in sums.iter_mut().zip(parts) {
                // The hinge's angle is spread over half of the way between its wings' corners.
                angle.iter().for_each(|&(k, coefficient)| {
                    sum[k] += coefficient * part * 2.0 / (near + far)
                });
            }
        }
        let offsets = all.map(|point| points[point] - points[all[0]]);
        let (normal, doubled) = offsets[1].cross(offsets[2]).normalize_and_length();
        let bend = move |sum: [f32; 6]| {
            let at_rest: Vec3 = offsets.iter().zip(sum).map(|(offset, part)| offset * part).sum();
            // What lies in the triangle's plane is taken up by its own corners.
            let [_, b, c, d, e, f] = sum;
            let b = b - at_rest.cross(offsets[2]).dot(normal) / doubled;
            let c = c - offsets[1].cross(at_rest).dot(normal) / doubled;
            let rest = Some(at_rest.dot(normal))
                .filter(|rest| rest * rest * doubled > 1e-8)
                .unwrap_or(0.0);
            Bend { points: all, coefficients: [b, c, d, e, f], weight: doubled / 2.0, rest }
        };
        sums.into_iter().filter(|sum| *sum != [0.0; 6]).map(bend)
    }
}
