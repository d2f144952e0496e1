//! Triangle meshes, with the tables that sampling and searching build on first use.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use glam::{DVec3, Vec2, Vec3};

use super::convex::Pieces;
use super::packs::Packs;
use super::polytope::Polytope;
use super::profile::Profile;
use super::{Aabb, Bvh};

#[derive(Debug, Default)]
pub struct Mesh {
    pub positions: Vec<Vec3>,
    /// Corners, counter-clockwise when seen from the front.
    pub triangles: Vec<[u32; 3]>,
    /// Texture coordinates for each triangle's corners, or none at all.
    pub uvs: Vec<[Vec2; 3]>,
    /// The solid of revolution that it stands for, if any, and that solid's centre.
    pub(super) profile: Option<(DVec3, Profile)>,
    bvh: OnceLock<Bvh>,
    packs: OnceLock<Packs>,
    is_closed: OnceLock<bool>,
    hull: OnceLock<Option<Arc<Polytope>>>,
    pieces: OnceLock<Pieces>,
    running_area: OnceLock<Vec<f64>>,
}

impl Mesh {
    pub fn new(positions: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Self {
        Self { positions, triangles, ..Self::default() }
    }

    pub fn with_uvs(self, uvs: Vec<[Vec2; 3]>) -> Self {
        Self { uvs, ..self }
    }

    /// Its triangles once `pose` has moved them. They face outwards also after a mirror.
    pub fn transformed(&self, pose: &glam::DAffine3) -> Self {
        let moved = |&point: &Vec3| pose.transform_point3(point.into()).as_vec3();
        let is_mirrored = pose.matrix3.determinant() < 0.0;
        let turned = |&[a, b, c]: &[u32; 3]| if is_mirrored { [a, c, b] } else { [a, b, c] };
        Self::new(
            self.positions.iter().map(moved).collect(),
            self.triangles.iter().map(turned).collect(),
        )
    }

    /// The same surface with one vertex for each place that a triangle uses, in their old order.
    pub fn welded(&self) -> Self {
        let key =
            |vertex: u32| (self.positions[vertex as usize] + 0.0).to_array().map(f32::to_bits);
        let has_area = |&face: &usize| {
            let [a, b, c] = self.triangles[face].map(key);
            a != b && b != c && c != a
        };
        let faces: Vec<_> = (0..self.triangles.len()).filter(has_area).collect();
        let mut used: Vec<_> = faces.iter().flat_map(|&face| self.triangles[face]).collect();
        used.sort_unstable();
        let (mut positions, mut numbers) = (Vec::new(), BTreeMap::new());
        for vertex in used {
            numbers.entry(key(vertex)).or_insert_with(|| {
                positions.push(self.positions[vertex as usize]);
                positions.len() as u32 - 1
            });
        }
        let triangles =
            faces.iter().map(|&face| self.triangles[face].map(|vertex| numbers[&key(vertex)]));
        Self::new(positions, triangles.collect())
            .with_uvs(faces.iter().filter_map(|&face| self.uvs.get(face).copied()).collect())
    }

    #[inline]
    pub fn triangle(&self, index: usize) -> [DVec3; 3] {
        let ([a, b, c], at) =
            (self.triangles[index], |corner: u32| self.positions[corner as usize].as_dvec3());
        [at(a), at(b), at(c)]
    }

    pub fn bvh(&self) -> &Bvh {
        let boxes = (0..self.triangles.len()).map(|i| (i, Aabb::of(self.triangle(i))));
        self.bvh.get_or_init(|| Bvh::new(boxes))
    }

    #[inline]
    pub fn packs(&self) -> &Packs {
        self.packs.get_or_init(|| Packs::new(self.triangles.len(), |index| self.triangle(index)))
    }

    /// Whether each side of a triangle is matched by one that runs the other way.
    pub fn is_closed(&self) -> bool {
        *self.is_closed.get_or_init(|| {
            let triangles = self.welded().triangles;
            let mut sides: Vec<_> =
                triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]).collect();
            let mut reversed: Vec<_> = sides.iter().map(|&[a, b]| [b, a]).collect();
            sides.sort_unstable();
            reversed.sort_unstable();
            sides == reversed
        })
    }

    /// The volume is that of the cones from its middle, and is negative if it is inside out.
    pub fn area_and_volume(&self) -> (f64, f64) {
        let middle = self.bvh().bounds().centre();
        (0..self.triangles.len()).map(|index| self.triangle(index)).fold(
            (0.0, 0.0),
            |sums, [a, b, c]| {
                let normal = (b - a).cross(c - a);
                (sums.0 + normal.length() / 2.0, sums.1 + normal.dot(a - middle) / 6.0)
            },
        )
    }

    pub(super) fn hull(&self) -> Option<&Arc<Polytope>> {
        let corners = || Vec::from_iter(self.welded().positions.into_iter().map(DVec3::from));
        self.hull.get_or_init(|| Polytope::around(&corners()).map(Arc::new)).as_ref()
    }

    pub(super) fn pieces(&self) -> &Pieces {
        let triangles = (0..self.triangles.len()).map(|index| self.triangle(index));
        self.pieces.get_or_init(|| Pieces::of_triangles(triangles.collect()))
    }

    /// The triangle that lies a fraction `u` of the way through the total area.
    pub fn triangle_by_area(&self, u: f64) -> [DVec3; 3] {
        let running = self.running_area.get_or_init(|| {
            let add = |sum: &mut f64, index| {
                let [a, b, c] = self.triangle(index);
                *sum += (b - a).cross(c - a).length();
                Some(*sum)
            };
            (0..self.triangles.len()).scan(0.0, add).collect()
        });
        let last = running.len() - 1;
        self.triangle(running.partition_point(|&sum| sum <= u * running[last]).min(last))
    }

    /// Whether a ray from `point` crosses the surface an odd number of times.
    pub fn contains(&self, point: DVec3) -> bool {
        // The ray runs along +X. The offset keeps it off the edges of meshes with round
        // coordinates.
        let from = point + DVec3::new(0.0, 1.3e-9, 0.7e-9) * self.bvh().bounds().size();
        let ray = Aabb { low: from, high: from.with_x(f64::INFINITY) };
        let mut inside = false;
        self.bvh().overlapping(&ray, |index| {
            let [a, b, c] = self.triangle(index).map(|corner| corner - from);
            let weights = DVec3::new(b.cross(c).x, c.cross(a).x, a.cross(b).x);
            let through = weights.min_element() > 0.0 || weights.max_element() < 0.0;
            inside ^= through && weights.dot(DVec3::new(a.x, b.x, c.x)) * weights.x > 0.0;
        });
        inside
    }
}

/// Adds to each vertex's entry in `areas` a third of each face around it, as a normal whose length
/// is that area.
pub fn add_vertex_areas(
    position: impl Fn(usize) -> Vec3,
    triangles: &[[u32; 3]],
    areas: &mut [Vec3],
) {
    for triangle in triangles {
        let [a, b, c] = triangle.map(|corner| position(corner as usize));
        let normal = (b - a).cross(c - a) / 6.0;
        triangle.iter().for_each(|&corner| areas[corner as usize] += normal);
    }
}

/// The same sums, from zero.
pub fn vertex_areas(positions: &[Vec3], triangles: &[[u32; 3]]) -> Vec<Vec3> {
    let mut areas = vec![Vec3::ZERO; positions.len()];
    add_vertex_areas(|vertex| positions[vertex], triangles, &mut areas);
    areas
}
