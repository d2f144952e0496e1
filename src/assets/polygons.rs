//! Collects and checks the vertices and faces that a mesh reader finds.

use glam::Vec3;

use crate::geometry::Mesh;

const MAX_TRIANGLES: usize = 20_000_000;

#[derive(Default)]
pub struct Polygons {
    pub positions: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
}

impl Polygons {
    /// Adds a face as a fan of triangles. Its corners count from 0, among the vertices so far.
    pub fn face(&mut self, corners: &[i64]) -> Result<(), String> {
        let count = self.positions.len();
        if corners.iter().any(|corner| !(0..count as i64).contains(corner)) {
            return Err(format!("a face names a vertex that is not among the {count} before it"));
        }
        for pair in corners.windows(2).skip(1) {
            self.triangles.push([corners[0], pair[0], pair[1]].map(|corner| corner as u32));
        }
        if self.triangles.len() > MAX_TRIANGLES {
            return Err(format!("has more than the limit of {MAX_TRIANGLES} triangles"));
        }
        Ok(())
    }

    pub fn into_mesh(self) -> Result<Mesh, &'static str> {
        if self.triangles.is_empty() {
            Err("has no faces")
        } else if self.positions.iter().any(|position| !position.is_finite()) {
            Err("has a vertex that is not a finite number")
        } else {
            Ok(Mesh::new(self.positions, self.triangles))
        }
    }
}
