//! The cells of a solid, and the skin that they carry.

use std::iter::Sum;
use std::ops::Mul;
use std::sync::Arc;

use glam::{Mat3, Vec3};

use crate::geometry::Mesh;

/// A grid of boxes, of which some hold material. The solver's slots are the corners of the whole
/// grid, with x changing fastest, so eight cells in a row are taken as one vector.
#[derive(Debug)]
pub struct Lattice {
    /// From the slot of a cell's first corner to that of each corner. Bit k of a corner's number
    /// says whether it is at the far end of axis k.
    pub corners: [usize; 8],
    /// For each slot: the m³ of material in the cell that starts there.
    pub cell_volumes: Vec<f32>,
    pub volume: f32,
    /// The inverse of the matrix whose columns are a cell's edges at rest.
    pub gradient: Mat3,
    /// The stiffness of a cell's warping in xy, xz, yz and xyz, for each Pa and each m³.
    pub hourglass: [f32; 4],
    /// The mesh, and where each of its vertices is.
    pub mesh: Arc<Mesh>,
    pub vertices: Vec<Embedded>,
    /// The places on the skin that meet obstacles. Their number follows the cells, not the mesh.
    pub samples: Vec<Embedded>,
}

/// A place in a cell, as the weighted corners of one of the six tetrahedra that fill it.
#[derive(Clone, Copy, Debug)]
pub struct Embedded {
    pub points: [u32; 4],
    pub weights: [f32; 4],
}

impl Embedded {
    #[inline]
    pub fn blend<T: Mul<f32, Output = T> + Sum>(&self, of: impl Fn(usize) -> T) -> T {
        self.points
            .iter()
            .zip(self.weights)
            .map(|(&point, weight)| of(point as usize) * weight)
            .sum()
    }
}

impl Lattice {
    /// The mesh, with the corners of the cells at these points.
    pub fn skin(&self, points: &[Vec3]) -> Mesh {
        let place = |vertex: &Embedded| {
            let origin = points[vertex.points[0] as usize];
            origin + vertex.blend(|point| points[point] - origin)
        };
        Mesh::new(self.vertices.iter().map(place).collect(), self.mesh.triangles.clone())
            .with_uvs(self.mesh.uvs.clone())
    }

    /// A bound on the square of its fastest angular frequency, for a density of 1 and these Lamé
    /// parameters: that of one cell alone.
    pub fn rate(&self, [mu, lambda]: [f32; 2]) -> f32 {
        let rows = Vec3::from([0, 1, 2].map(|axis| self.gradient.row(axis).length_squared()));
        let warping = 64.0 * self.hourglass.into_iter().fold(0.0, f32::max);
        (4.0 * (2.0 * mu * rows.max_element() + lambda * rows.element_sum())).max(warping)
    }
}
