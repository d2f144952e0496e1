//! Collects and checks the vertices and faces that a mesh reader finds.

use glam::{Vec2, Vec3};

use crate::geometry::Mesh;

const MAX_TRIANGLES: usize = 20_000_000;

#[derive(Default)]
pub struct Polygons {
    pub positions: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
    /// Texture coordinates for each triangle, up to the last triangle that has any.
    uvs: Vec<[Vec2; 3]>,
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

    /// Gives texture coordinates to the corners of the face that was added last.
    pub fn set_uvs(&mut self, uvs: &[Vec2]) {
        self.uvs.resize(self.triangles.len() - uvs.len().saturating_sub(2), [Vec2::ZERO; 3]);
        self.uvs.extend(uvs.windows(2).skip(1).map(|pair| [uvs[0], pair[0], pair[1]]));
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
