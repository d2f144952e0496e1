//! Draws points uniformly from shapes, and directions uniformly from cones.

use std::f64::consts::{PI, TAU};

use glam::{DMat3, DVec3};

use super::Shape;

/// Rejection sampling gives up after this many draws, and takes a point of the surface.
const MAX_DRAWS: usize = 1000;

/// A point of a shape, and the outward normal there.
pub struct Sample {
    pub point: DVec3,
    pub normal: DVec3,
}

impl Shape {
    /// A point that is uniform by area, or by length on a line, once `stretch` is applied.
    ///
    /// `random` gives numbers in `[0, 1)`.
    pub fn sample_surface(&self, stretch: &DMat3, random: &mut impl FnMut() -> f64) -> Sample {
        let mut sample = self.sample_unstretched(random);
        if !self.has_area() {
            return sample;
        }
        // A patch with normal n grows by |cofactor · n| (Nanson's formula). Keeping draws in
        // proportion to that evens them out. The bound is Gershgorin's, and exact for even scales.
        let DMat3 { x_axis: x, y_axis: y, z_axis: z } = *stretch;
        let cofactor = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
        let most = ((cofactor.transpose() * cofactor).abs() * DVec3::ONE).max_element().sqrt();
        for _ in 0..MAX_DRAWS {
            if random() * most <= (cofactor * sample.normal).length() {
                break;
            }
            sample = self.sample_unstretched(random);
        }
        sample
    }

    /// A point that is uniform by volume. Its normal points away from the middle.
    pub fn sample_volume(&self, random: &mut impl FnMut() -> f64) -> Sample {
        if let Some(bounds) = self.bounds().filter(|_| self.has_volume()) {
            for _ in 0..MAX_DRAWS {
                let point = bounds.low + bounds.size() * DVec3::new(random(), random(), random());
                if self.contains(point) {
                    return Sample {
                        point,
                        normal: (point - bounds.centre()).normalize_or(DVec3::Y),
                    };
                }
            }
        }
        self.sample_unstretched(random)
    }

    fn sample_unstretched(&self, random: &mut impl FnMut() -> f64) -> Sample {
        let (u, v, w) = (random(), random(), random());
        let (point, normal) = match *self {
            Self::Point(point) => (point, within_cone(DVec3::Y, PI, u, v)),
            Self::Line([a, b]) => (a.lerp(b, u), around((b - a).normalize_or(DVec3::Y), v)),
            Self::Circle { centre, normal, radius } => {
                (centre + around(normal, v) * radius * u.sqrt(), normal)
            }
            Self::Triangle(corners) => in_triangle(corners, u, v),
            Self::Plane { point, normal } => (point, normal),
            Self::Box { centre, half: h } => {
                let areas = [h.y * h.z, h.z * h.x, h.x * h.y];
                let axis = pick(areas, w);
                let normal = DVec3::AXES[axis] * if random() < 0.5 { -1.0 } else { 1.0 };
                let across = DVec3::AXES[(axis + 1) % 3] * (2.0 * u - 1.0)
                    + DVec3::AXES[(axis + 2) % 3] * (2.0 * v - 1.0);
                (centre + (normal + across) * h, normal)
            }
            Self::Sphere { centre, radius } => {
                let normal = within_cone(DVec3::Y, PI, u, v);
                (centre + normal * radius, normal)
            }
            Self::Round { centre, bottom, top, height } => {
                let (out, up) = (around(DVec3::Y, v), DVec3::Y * height / 2.0);
                let side = DVec3::new(bottom - top, height, 0.0).length() * (bottom + top);
                match pick([bottom * bottom, top * top, side], w) {
                    0 => (centre - up + out * bottom * u.sqrt(), DVec3::NEG_Y),
                    1 => (centre + up + out * top * u.sqrt(), DVec3::Y),
                    _ => {
                        // A cone's girth, and so its share of points, grows from the tip down.
                        let down = if top < bottom { u.sqrt() } else { u };
                        let radius = top + (bottom - top) * down;
                        let normal = (out * height + DVec3::Y * (bottom - top)).normalize_or(out);
                        (centre + up * (1.0 - 2.0 * down) + out * radius, normal)
                    }
                }
            }
            Self::Mesh(ref mesh) => in_triangle(mesh.triangle_by_area(w), u, v),
        };
        Sample { point, normal }
    }
}

/// One of three parts, in proportion to their weights.
fn pick([a, b, c]: [f64; 3], u: f64) -> usize {
    let at = u * (a + b + c);
    usize::from(at >= a) + usize::from(at >= a + b)
}

fn in_triangle([a, b, c]: [DVec3; 3], u: f64, v: f64) -> (DVec3, DVec3) {
    (a.lerp(b.lerp(c, v), u.sqrt()), (b - a).cross(c - a).normalize_or(DVec3::Y))
}

/// The unit vector at right angles to `axis`, a fraction `turn` of the way round it.
pub(super) fn around(axis: DVec3, turn: f64) -> DVec3 {
    let (first, second) = axis.any_orthonormal_pair();
    let (sin, cos) = libm::sincos(TAU * turn);
    first * cos + second * sin
}

/// A direction within `angle` radians of `axis`, uniform by solid angle if `u` and `v` are uniform.
pub fn within_cone(axis: DVec3, angle: f64, u: f64, v: f64) -> DVec3 {
    let cos = 1.0 - u * (1.0 - libm::cos(angle));
    axis * cos + around(axis, v) * (1.0 - cos * cos).max(0.0).sqrt()
}
