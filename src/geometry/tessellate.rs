//! Turns shapes into triangles, for drawing and for export.

use std::f64::consts::PI;

use glam::{DVec2, DVec3, Vec2};

use super::sample::around;
use super::{Mesh, Profile, Shape};

/// Segments in a full circle.
const SEGMENTS: u32 = 48;

impl Shape {
    /// Its triangles, which remember the exact shape for rigid bodies to meet.
    pub fn revolved(centre: DVec3, profile: Profile) -> Self {
        let mut mesh = lathe(centre, DVec3::Y, &profile.outline(SEGMENTS / 4));
        mesh.profile = Some((centre, profile));
        Self::Mesh(mesh.into())
    }

    /// Half of a box: a ramp that rises towards −X.
    pub fn wedge(centre: DVec3, half: DVec3) -> Self {
        let corner = |(x, y), z| (centre + DVec3::new(x, y, z) * half).as_vec3();
        let ends =
            [1.0, -1.0].map(|z| [(-1.0, -1.0), (1.0, -1.0), (-1.0, 1.0)].map(|at| corner(at, z)));
        let sides = [(0, 1), (1, 2), (2, 0)].map(|(a, b)| [[b, a, a + 3], [b, a + 3, b + 3]]);
        let triangles = [&[[0, 1, 2], [3, 5, 4]], sides.as_flattened()].concat();
        Self::Mesh(Mesh::new(ends.concat(), triangles).into())
    }

    /// The surface as triangles. A plane becomes a square of side `extent`, and points and lines,
    /// which have no surface, become a ball and a rod that are `extent` thick.
    pub fn tessellate(&self, extent: f64) -> Mesh {
        let half = extent / 2.0;
        match *self {
            Self::Point(centre) => Self::Sphere { centre, radius: half }.tessellate(0.0),
            Self::Line([a, b]) => {
                let outline = [DVec2::new(half, 0.0), DVec2::new(half, a.distance(b))];
                lathe(a, (b - a).normalize_or(DVec3::Y), &outline)
            }
            Self::Circle { centre, normal, radius } => {
                lathe(centre, normal, &[DVec2::X * radius, DVec2::ZERO])
            }
            Self::Triangle(corners) => {
                Mesh::new(corners.map(|p| p.as_vec3()).into(), vec![[0, 1, 2]]).with_uvs(vec![[
                    Vec2::ZERO,
                    Vec2::X,
                    Vec2::Y,
                ]])
            }
            Self::Plane { point, normal } => {
                let u = DVec3::Y.cross(normal).normalize_or(DVec3::X);
                let v = normal.cross(u);
                quads([(point, u * half, v * half)])
            }
            Self::Box { centre, half } => quads((0..6).map(|face| {
                // The sides' textures stand upright.
                let normal = DVec3::AXES[face % 3] * if face < 3 { 1.0 } else { -1.0 };
                let up = if normal.y == 0.0 { DVec3::Y } else { DVec3::NEG_Z };
                (centre + normal * half, up.cross(normal) * half, up * half)
            })),
            Self::Sphere { centre, radius } => {
                let rings = SEGMENTS / 2;
                let point = |ring| {
                    let (sin, cos) = libm::sincos(PI * f64::from(ring) / f64::from(rings));
                    DVec2::new(if ring == rings { 0.0 } else { sin }, -cos) * radius
                };
                lathe(centre, DVec3::Y, &(0..=rings).map(point).collect::<Vec<_>>())
            }
            Self::Round { centre, bottom, top, height } => {
                let y = height / 2.0;
                let outline = [(0.0, -y), (bottom, -y), (top, y), (0.0, y)].map(DVec2::from);
                lathe(centre, DVec3::Y, &outline)
            }
            Self::Mesh(ref mesh) => {
                Mesh::new(mesh.positions.clone(), mesh.triangles.clone()).with_uvs(mesh.uvs.clone())
            }
        }
    }
}

/// Rectangles, each from its middle and two half-sides.
fn quads(faces: impl IntoIterator<Item = (DVec3, DVec3, DVec3)>) -> Mesh {
    let mut mesh = Mesh::default();
    for (middle, u, v) in faces {
        let first = mesh.positions.len() as u32;
        mesh.positions.extend([-u - v, u - v, u + v, v - u].map(|p| (middle + p).as_vec3()));
        mesh.triangles.extend([[first, first + 1, first + 2], [first, first + 2, first + 3]]);
        mesh.uvs.extend([[Vec2::ZERO, Vec2::X, Vec2::ONE], [Vec2::ZERO, Vec2::ONE, Vec2::Y]]);
    }
    mesh
}

/// Turns an outline of (radius, height) points about an axis. A texture wraps once round it, and
/// lies flat on a disc.
fn lathe(base: DVec3, axis: DVec3, outline: &[DVec2]) -> Mesh {
    let mut mesh = Mesh::default();
    let heights = outline.iter().map(|point| point.y);
    let (low, high) = (heights.clone().fold(f64::MAX, f64::min), heights.fold(f64::MIN, f64::max));
    for (ring, point) in (0..).zip(outline) {
        for segment in 0..SEGMENTS {
            let out = around(axis, f64::from(segment) / f64::from(SEGMENTS));
            mesh.positions.push((base + axis * point.y + out * point.x).as_vec3());
            let Some(below) = (ring as usize).checked_sub(1).map(|ring| outline[ring]) else {
                continue;
            };
            let corner = |(ring, on): (u32, DVec2), segment: u32| {
                let turn = f64::from(segment) / f64::from(SEGMENTS);
                let uv = if below.y == point.y {
                    DVec2::from_angle(2.0 * PI * turn) * on.x / (2.0 * below.x.max(point.x)) + 0.5
                } else {
                    DVec2::new(turn, (on.y - low) / (high - low))
                };
                (ring * SEGMENTS + segment % SEGMENTS, uv.as_vec2())
            };
            let [[a, b], [c, d]] = [(ring - 1, below), (ring, *point)]
                .map(|on| [segment, segment + 1].map(|segment| corner(on, segment)));
            for (radius, corners) in [(below.x, [a, b, c]), (point.x, [b, d, c])] {
                if radius > 0.0 {
                    mesh.triangles.push(corners.map(|corner| corner.0));
                    mesh.uvs.push(corners.map(|corner| corner.1));
                }
            }
        }
    }
    mesh
}
