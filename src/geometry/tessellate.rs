//! Turns shapes into triangles, for drawing and for export.

use std::f64::consts::PI;

use glam::{DVec2, DVec3};

use super::sample::around;
use super::{Mesh, Shape};

/// Segments in a full circle.
const SEGMENTS: u32 = 48;

impl Shape {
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
                Mesh::new(corners.map(|p| p.as_vec3()).into(), vec![[0, 1, 2]])
            }
            Self::Plane { point, normal } => {
                let (u, v) = normal.any_orthonormal_pair();
                quads([(point, u * half, v * half)])
            }
            Self::Box { centre, half } => quads((0..6).map(|face| {
                let [n, u, v] = [0, 1, 2].map(|k| DVec3::AXES[(face + k) % 3] * half);
                if face < 3 { (centre + n, u, v) } else { (centre - n, v, u) }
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
    }
    mesh
}

/// Turns an outline of (radius, height) points about an axis.
fn lathe(base: DVec3, axis: DVec3, outline: &[DVec2]) -> Mesh {
    let mut mesh = Mesh::default();
    for (ring, point) in (0..).zip(outline) {
        for segment in 0..SEGMENTS {
            let out = around(axis, f64::from(segment) / f64::from(SEGMENTS));
            mesh.positions.push((base + axis * point.y + out * point.x).as_vec3());
            if ring > 0 {
                let [c, d] = [segment, (segment + 1) % SEGMENTS].map(|s| ring * SEGMENTS + s);
                let (a, b) = (c - SEGMENTS, d - SEGMENTS);
                mesh.triangles.extend((outline[ring as usize - 1].x > 0.0).then_some([a, b, c]));
                mesh.triangles.extend((point.x > 0.0).then_some([b, d, c]));
            }
        }
    }
    mesh
}
