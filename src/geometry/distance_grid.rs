//! The signed distance from a mesh, sampled on a grid. The mesh may have holes and separate parts.

use glam::{DVec3, UVec3, Vec3};

use super::{Aabb, Mesh, inside_points};

#[derive(Debug)]
pub struct DistanceGrid {
    /// The first sample, the spacing on each axis, and the count on each.
    origin: Vec3,
    spacing: Vec3,
    size: UVec3,
    /// With x changing fastest.
    distances: Vec<f32>,
}

impl DistanceGrid {
    /// The samples cut `bounds` into `cells`, and go on for `margin` more on every side.
    pub fn new(mesh: &Mesh, bounds: Aabb, cells: UVec3, margin: u32) -> Self {
        let (spacing, size) = (bounds.size() / cells.as_dvec3(), cells + 2 * margin + 1);
        let origin = bounds.low - spacing * f64::from(margin);
        let in_grid = |index| mesh.triangle(index).map(|corner| (corner - origin) / spacing + 0.5);
        let inside = inside_points((0..mesh.triangles.len()).map(in_grid), size);
        // A sheet has no inside, so it is given some thickness.
        let swelling = if inside.contains(&true) { 0.0 } else { 0.75 * spacing.max_element() };
        let distance = |(k, is_inside): (u32, bool)| {
            let index: DVec3 = (UVec3::new(k, k / size.x, k / (size.x * size.y)) % size).into();
            let distance = mesh.closest(origin + index * spacing).0.distance;
            (if is_inside { -distance } else { distance - swelling }) as f32
        };
        let distances = (0..).zip(inside).map(distance).collect();
        Self { origin: origin.as_vec3(), spacing: spacing.as_vec3(), size, distances }
    }

    /// The distance at a point, which is negative inside, and its gradient.
    pub fn sample(&self, point: Vec3) -> (f32, Vec3) {
        let wanted = (point - self.origin) / self.spacing;
        let at = wanted.clamp(Vec3::ZERO, (self.size - 1).as_vec3());
        let cell = at.as_uvec3().min(self.size - 2);
        let ([s, t, u], first) = (
            (at - cell.as_vec3()).to_array(),
            cell.x + self.size.x * (cell.y + self.size.y * cell.z),
        );
        let row = |y: u32, z: u32| {
            let start = (first + self.size.x * (y + self.size.y * z)) as usize;
            let slope = self.distances[start + 1] - self.distances[start];
            Vec3::new(self.distances[start] + slope * s, slope, 0.0)
        };
        let layer = |z| row(0, z).lerp(row(1, z), t).with_z(row(1, z).x - row(0, z).x);
        let (near, far) = (layer(0), layer(1));
        let [distance, along_x, along_y] = near.lerp(far, u).to_array();
        let gradient = Vec3::new(along_x, along_y, far.x - near.x) / self.spacing;
        (distance + gradient.dot((wanted - at) * self.spacing).max(0.0), gradient)
    }
}
