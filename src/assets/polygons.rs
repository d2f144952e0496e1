//! Collects and checks the vertices and faces that a mesh reader finds.

use earcut::Earcut;
use glam::{DVec3, Vec2, Vec3};

use crate::geometry::Mesh;

const MAX_TRIANGLES: usize = 20_000_000;

/// The fraction by which two sums of one polygon's area may differ.
const AREA_ROUNDING: f64 = 1e-9;

#[derive(Default)]
pub struct Polygons {
    pub positions: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
    /// Texture coordinates for each triangle, up to the last triangle that has any.
    uvs: Vec<[Vec2; 3]>,
    /// The triangles of the last face, as places in its list of corners.
    cut: Vec<[usize; 3]>,
}

impl Polygons {
    /// Adds a face, cut into triangles. Its corners count from 0, among the vertices so far.
    pub fn face(&mut self, corners: &[i64]) -> Result<(), String> {
        let count = self.positions.len();
        if corners.iter().any(|corner| !(0..count as i64).contains(corner)) {
            return Err(format!("a face names a vertex that is not among the {count} before it"));
        }
        triangulate(
            corners.len(),
            |place| self.positions[corners[place] as usize].into(),
            &mut self.cut,
        );
        self.triangles
            .extend(self.cut.iter().map(|places| places.map(|place| corners[place] as u32)));
        if self.triangles.len() > MAX_TRIANGLES {
            return Err(format!("has more than the limit of {MAX_TRIANGLES} triangles"));
        }
        Ok(())
    }

    /// Gives texture coordinates to the corners of the face that was added last.
    pub fn set_uvs(&mut self, uvs: &[Vec2]) {
        self.uvs.resize(self.triangles.len() - self.cut.len(), [Vec2::ZERO; 3]);
        self.uvs.extend(self.cut.iter().map(|places| places.map(|place| uvs[place])));
    }

    pub fn into_mesh(mut self) -> Result<Mesh, &'static str> {
        if self.triangles.is_empty() {
            Err("has no faces")
        } else if self.positions.iter().any(|position| !position.is_finite()) {
            Err("has a vertex that is not a finite number")
        } else {
            self.uvs.resize(
                if self.uvs.is_empty() { 0 } else { self.triangles.len() },
                [Vec2::ZERO; 3],
            );
            Ok(Mesh::new(self.positions, self.triangles).with_uvs(self.uvs))
        }
    }
}

/// Cuts a polygon into a fan from its first corner, or clips its ears if a fan would fill a notch.
fn triangulate(count: usize, corner: impl Fn(usize) -> DVec3, cut: &mut Vec<[usize; 3]>) {
    cut.clear();
    cut.extend((2..count).map(|last| [0, last - 1, last]));
    let area = |&[a, b, c]: &[usize; 3]| (corner(b) - corner(a)).cross(corner(c) - corner(a));
    let whole = cut.iter().map(area).sum::<DVec3>();
    let Some(normal) = whole.try_normalize() else { return };
    if cut.iter().all(|triangle| area(triangle).dot(normal) >= 0.0) {
        return;
    }
    let ((u, v), mut places) = (normal.any_orthonormal_pair(), Vec::<u32>::new());
    let flat = (0..count).map(|place| [u, v].map(|axis| (corner(place) - corner(0)).dot(axis)));
    Earcut::new().earcut(flat, &[], &mut places);
    let ears = places.as_chunks().0.iter().map(|ear: &[u32; 3]| {
        let [a, b, c] = ear.map(|place| place as usize);
        if area(&[a, b, c]).dot(normal) < 0.0 { [a, c, b] } else { [a, b, c] }
    });
    // Corners that repeat or lie in line have no ears, and need none. A twisted polygon, which
    // crosses itself when flattened, lacks ears that have area. Its fan leaves no such hole.
    let covered = ears.clone().map(|ear| area(&ear)).sum::<DVec3>().dot(normal);
    if ears.len() == cut.len() || (covered / whole.length() - 1.0).abs() < AREA_ROUNDING {
        cut.clear();
        cut.extend(ears);
    }
}
