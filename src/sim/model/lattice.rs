//! The cells of a solid, and the skin that they carry.

use std::iter::Sum;
use std::ops::Mul;
use std::sync::{Arc, OnceLock};

use glam::{IVec3, Mat3, Vec3};

use crate::geometry::{Aabb, DistanceGrid, Mesh};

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
    /// The cells along each axis, and the box that they fill among the mesh's coordinates.
    pub size: IVec3,
    pub bounds: Aabb,
    pub(super) distances: OnceLock<DistanceGrid>,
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

/// The tetrahedron of a cell that holds a point: the order in which it walks along the axes from
/// the cell's first corner to its last, and the weight of each corner on the way.
pub(super) fn tetrahedron(within: Vec3) -> ([usize; 3], [f32; 4]) {
    let mut axes = [0, 1, 2];
    axes.sort_by(|&a, &b| within[b].total_cmp(&within[a]));
    let [a, b, c] = axes.map(|axis| within[axis]);
    (axes, [1.0 - a, a - b, b - c, c])
}

impl Lattice {
    /// A slot's place among the lattice's coordinates, in which each cell is a unit cube.
    pub fn corner(&self, slot: usize) -> IVec3 {
        let (slot, across) = (slot as i32, self.size + 1);
        IVec3::new(slot, slot / across.x, slot / (across.x * across.y)) % across
    }

    /// The point of the skin at rest that is nearest to a place, and the normal out of it
    /// there. All three are in those coordinates.
    pub fn foot_on_skin(&self, place: Vec3) -> (Vec3, Vec3) {
        let distances = self.distances.get_or_init(|| {
            DistanceGrid::new(&self.mesh, self.bounds, 2 * self.size.as_uvec3(), 4)
        });
        let cell = self.bounds.size().as_vec3() / self.size.as_vec3();
        let place = place.clamp(Vec3::splat(-1.9), self.size.as_vec3() + 1.9);
        let (distance, gradient) = distances.sample(self.bounds.low.as_vec3() + place * cell);
        let normal = gradient.normalize_or(Vec3::Y);
        (place - normal * distance / cell, (normal * cell).normalize())
    }

    /// The slots of the [`tetrahedron`] at a place, or of the nearest in a cell that is filled.
    pub fn tetrahedron_at(&self, place: Vec3) -> Option<([usize; 4], [usize; 3], [f32; 4])> {
        let slot = |cell: IVec3| {
            (cell.x + (self.size.x + 1) * (cell.y + (self.size.y + 1) * cell.z)) as usize
        };
        let (own, is_filled) =
            (place.floor().as_ivec3(), |cell: &IVec3| self.cell_volumes[slot(*cell)] > 0.0);
        let within = |cell: IVec3| cell.clamp(IVec3::ZERO, self.size - 1);
        let cell = Some(within(own)).filter(is_filled).or_else(|| {
            let around = (0..27)
                .map(|k| within(own + IVec3::new(k % 3, k / 3 % 3, k / 9) - 1))
                .filter(is_filled);
            let distance = |cell: &IVec3| place.distance_squared(cell.as_vec3() + 0.5);
            around.min_by(|a, b| distance(a).total_cmp(&distance(b)))
        })?;
        let (axes @ [a, b, _], weights) = tetrahedron(place - cell.as_vec3());
        Some((
            [0, 1 << a, 1 << a | 1 << b, 7].map(|corner| slot(cell) + self.corners[corner]),
            axes,
            weights,
        ))
    }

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
