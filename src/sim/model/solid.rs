//! Builds a solid: fills a mesh with the cells of a lattice, and embeds the mesh in them.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use glam::{DAffine3, DVec3, IVec3, Mat3, UVec3, Vec3, ivec3};

use super::colouring::Constraint;
use super::lattice::{Embedded, Lattice, tetrahedron};
use super::topology::{Form, Topology};
use crate::geometry::{Aabb, Mesh, inside_points};
use crate::scene::kinds::SoftBody;
use crate::sim::math::DisjointSets;

/// Points along each side of a cell that are tested for being inside.
const PROBES: i32 = 4;

/// A cell that the skin only passes through counts as this full. That gives a sheet or a handle
/// some body.
const LEAST_FILL: f32 = 0.15;

/// A bump of the skin gets a contact sample of its own if it stands out by this fraction of a cell.
const BUMP: f32 = 0.04;

/// The cells, in coordinates in which each is a unit cube and the first starts at the origin.
struct Grid {
    size: IVec3,
    /// For each corner of the grid: how full the cell is that starts there, from 0 to 1.
    fill: Vec<f32>,
}

impl Topology {
    pub fn solid(body: &SoftBody, mesh: &Arc<Mesh>, pose: &DAffine3) -> (Self, Vec<Vec3>) {
        // Cells are stretched a little on each axis, so that they fit the mesh's bounds.
        let bounds = Aabb::of(mesh.positions.iter().map(|&point| point.into()));
        let side = bounds.size().max_element() / f64::from(body.resolution);
        let size = (bounds.size() / side).round().max(DVec3::ONE);
        let cell = (bounds.size() / size).max(DVec3::splat(side / 3.0));
        let in_grid = |point: DVec3| (point - bounds.centre()) / cell + size / 2.0;
        let scale = cell * f64::from(body.size) / bounds.size().max_element();
        let place = *pose
            * DAffine3::from_translation(body.centre.as_dvec3() - size / 2.0 * scale)
            * DAffine3::from_scale(scale);

        let triangles = (0..mesh.triangles.len()).map(|index| mesh.triangle(index).map(in_grid));
        let mut grid = Grid::inside(triangles.clone(), size.as_ivec3());
        let vertices: Vec<_> =
            mesh.positions.iter().map(|&point| in_grid(point.into()).as_vec3()).collect();
        let samples = grid.sample_skin(triangles);
        vertices.iter().chain(&samples).for_each(|&point| grid.occupy(grid.cell_at(point)));
        grid.web_parts();
        grid.join_parts();

        let (edges, corners) = (
            place.matrix3.as_mat3(),
            std::array::from_fn(|corner| grid.slot(corner_offset(corner))),
        );
        let cell_volumes: Vec<_> =
            grid.fill.iter().map(|fill| fill * edges.determinant().abs().max(1e-24)).collect();
        let mut shares = vec![0.0; cell_volumes.len()];
        for (first, volume) in cell_volumes.iter().enumerate().filter(|cell| *cell.1 > 0.0) {
            corners.iter().for_each(|corner: &usize| shares[first + corner] += volume / 8.0);
        }
        let slots: Vec<_> =
            (0..shares.len() as u32).filter(|&slot| shares[slot as usize] > 0.0).collect();
        let points: Vec<_> = slots
            .iter()
            .map(|&slot| place.transform_point3(grid.corner(slot as usize).into()).as_vec3())
            .collect();
        let point_at =
            |corner| slots.partition_point(|&slot| (slot as usize) < grid.slot(corner)) as u32;
        let embed = |&point: &Vec3| embed(point, grid.cell_at(point), point_at);
        let lengths = Vec3::from([0, 1, 2].map(|axis| edges.col(axis).length().max(1e-8)));
        let lattice = Lattice {
            corners,
            volume: cell_volumes.iter().sum(),
            cell_volumes,
            gradient: Some(edges.inverse()).filter(Mat3::is_finite).unwrap_or(Mat3::ZERO),
            hourglass: hourglass_stiffness(lengths),
            mesh: mesh.clone(),
            vertices: vertices.iter().map(embed).collect(),
            samples: samples.iter().map(embed).collect(),
            size: grid.size,
            bounds: Aabb::around(bounds.centre(), cell * size / 2.0),
            distances: Default::default(),
        };
        let (links, triangles) = grid.outline(point_at);
        let mut topology = Self {
            form: Form::Solid,
            triangles,
            share: slots.iter().map(|&slot| shares[slot as usize]).collect(),
            slots,
            link: lengths.min_element(),
            span: (lengths * size.as_vec3()).max_element(),
            lattice: Some(Arc::new(lattice)),
            ..Self::default()
        };
        let link = |ends: [u32; 2]| {
            let [a, b] = ends.map(|end| end as usize);
            Constraint { points: [a, b], rest: points[a].distance(points[b]), weight: 1.0 }
        };
        topology.stretch.constraints = links.into_iter().map(link).collect();
        topology.finished(points)
    }
}

fn corner_offset(corner: usize) -> IVec3 {
    ivec3(corner as i32 & 1, corner as i32 >> 1 & 1, corner as i32 >> 2)
}

/// Each point from the origin up to, but not including, `end`, with x changing fastest.
fn points_below(end: IVec3) -> impl Iterator<Item = IVec3> + Clone {
    (0..end.element_product())
        .map(move |k| ivec3(k % end.x, k / end.x % end.y, k / (end.x * end.y)))
}

/// One sample at a cell's centre cannot feel it warp. These give a beam that is one cell thick its
/// true stiffness in bending, with no shear locking.
fn hourglass_stiffness(lengths: Vec3) -> [f32; 4] {
    let [x, y, z] = (lengths * lengths).recip().to_array();
    [(x + y) / 96.0, (x + z) / 96.0, (y + z) / 96.0, (x + y + z) / 432.0]
}

fn embed(point: Vec3, cell: IVec3, point_at: impl Fn(IVec3) -> u32) -> Embedded {
    let (axes, weights) = tetrahedron(point - cell.as_vec3());
    let [first, second, _] = axes.map(|axis| IVec3::AXES[axis]);
    Embedded {
        points: [cell, cell + first, cell + first + second, cell + 1].map(point_at),
        weights,
    }
}

impl Grid {
    fn inside(triangles: impl Iterator<Item = [DVec3; 3]> + Clone, size: IVec3) -> Self {
        let mut grid = Self { size, fill: vec![0.0; (size + 1).element_product() as usize] };
        let finer = triangles.map(|corners| corners.map(|corner| corner * f64::from(PROBES)));
        let inside = inside_points(finer, UVec3::try_from(size * PROBES).unwrap_or_default());
        for (probe, _) in points_below(size * PROBES).zip(inside).filter(|probe| probe.1) {
            let slot = grid.slot(probe / PROBES);
            grid.fill[slot] = (grid.fill[slot] + 1.0 / PROBES.pow(3) as f32).min(1.0);
        }
        grid.fill
            .iter_mut()
            .filter(|fill| **fill > 0.0)
            .for_each(|fill| *fill = fill.max(LEAST_FILL));
        grid
    }

    fn slot(&self, corner: IVec3) -> usize {
        (corner.x + (self.size.x + 1) * (corner.y + (self.size.y + 1) * corner.z)) as usize
    }

    fn corner(&self, slot: usize) -> IVec3 {
        let (slot, across) = (slot as i32, self.size + 1);
        ivec3(slot % across.x, slot / across.x % across.y, slot / (across.x * across.y))
    }

    fn contains(&self, cell: IVec3) -> bool {
        cell.min_element() >= 0 && cell.cmplt(self.size).all()
    }

    fn is_filled(&self, cell: IVec3) -> bool {
        self.contains(cell) && self.fill[self.slot(cell)] > 0.0
    }

    /// The cell that holds a point. Of several that it lies between, it is the fullest.
    fn cell_at(&self, point: Vec3) -> IVec3 {
        let near = (0..8).map(|corner| {
            let nudged = point + (corner_offset(corner).as_vec3() - 0.5) * 2e-3;
            nudged.floor().as_ivec3().clamp(IVec3::ZERO, self.size - 1)
        });
        near.max_by(|&a, &b| self.fill[self.slot(a)].total_cmp(&self.fill[self.slot(b)]))
            .unwrap_or_default()
    }

    fn occupy(&mut self, cell: IVec3) {
        let slot = self.slot(cell);
        self.fill[slot] = self.fill[slot].max(LEAST_FILL);
    }

    /// Occupies the cells that the triangles pass through, and chooses the places that meet
    /// obstacles: the nearest to each corner of the grid, and any that stand out from those around
    /// them.
    fn sample_skin(&mut self, triangles: impl Iterator<Item = [DVec3; 3]>) -> Vec<Vec3> {
        let mut near_corner = vec![Vec::new(); self.fill.len()];
        for [a, b, c] in triangles.map(|corners| corners.map(|corner| corner.as_vec3())) {
            // Rows run along the longest side, so that a sliver takes few points.
            let turns = [[a, b, c], [b, c, a], [c, a, b]];
            let longest =
                |x: &[Vec3; 3], y: &[Vec3; 3]| x[0].distance(x[1]).total_cmp(&y[0].distance(y[1]));
            let [a, b, c] = turns.into_iter().max_by(longest).unwrap_or_default();
            let along = |length: f32| {
                let count = (length * 6.0).ceil().max(1.0);
                (0..=count as u32).map(move |k| k as f32 / count)
            };
            for up in along((c - a).reject_from(b - a).length()) {
                let (from, to) = (a.lerp(c, up), b.lerp(c, up));
                for point in along(from.distance(to)).map(|part| from.lerp(to, part)) {
                    self.occupy(self.cell_at(point));
                    near_corner[self.slot(point.round().as_ivec3().clamp(IVec3::ZERO, self.size))]
                        .push(point);
                }
            }
        }
        let best = |points: &[Vec3], score: &dyn Fn(Vec3) -> f32| {
            points.iter().copied().max_by(|&a, &b| score(a).total_cmp(&score(b)))
        };
        let nearest = |(slot, points): (usize, &Vec<Vec3>)| {
            Vec::from_iter(best(points, &|point| {
                -point.distance_squared(self.corner(slot).as_vec3())
            }))
        };
        let mut chosen: Vec<_> = near_corner.iter().enumerate().map(nearest).collect();
        let around = points_below(IVec3::splat(3)).map(|offset| offset - 1);
        for way in around.clone().filter_map(|offset| offset.as_vec3().try_normalize()) {
            for (slot, points) in near_corner.iter().enumerate() {
                let Some(furthest) = best(points, &|point| point.dot(way)) else { continue };
                let corners = around
                    .clone()
                    .map(|offset| (self.corner(slot) + offset).clamp(IVec3::ZERO, self.size));
                let mut others = corners.flat_map(|corner| &chosen[self.slot(corner)]);
                if others.all(|&other| (furthest - other).dot(way) > BUMP) {
                    chosen[slot].push(furthest);
                }
            }
        }
        chosen.concat()
    }

    /// Occupies each short, straight gap between two separate parts. On a single strut a part would
    /// flop.
    fn web_parts(&mut self) {
        let mut parts = DisjointSets::default();
        parts.reset(self.fill.len());
        let filled: Vec<_> = points_below(self.size).filter(|&cell| self.is_filled(cell)).collect();
        let mut gaps = Vec::new();
        for (&cell, axis) in filled.iter().flat_map(|cell| IVec3::AXES.map(|axis| (cell, axis))) {
            match (1..=2 + self.size.max_element() / 4).find(|&k| self.is_filled(cell + axis * k)) {
                Some(1) => parts.union(self.slot(cell), self.slot(cell + axis)),
                next => gaps.extend(next.map(|length| (cell, axis, length))),
            }
        }
        for (cell, axis, length) in gaps {
            if parts.find(self.slot(cell)) != parts.find(self.slot(cell + axis * length)) {
                (1..length).for_each(|k| self.occupy(cell + axis * k));
            }
        }
    }

    /// Occupies the fewest cells that make one piece of them all, joined face to face. A search
    /// from the first takes filled cells before empty ones, and fills the way back from each that
    /// it finds.
    fn join_parts(&mut self) {
        let Some(first) = points_below(self.size).find(|&cell| self.is_filled(cell)) else {
            return;
        };
        let (mut parents, mut pending) = (vec![None; self.fill.len()], VecDeque::from([first]));
        parents[self.slot(first)] = Some(first);
        while let Some(cell) = pending.pop_front() {
            let mut back = parents[self.slot(cell)].filter(|_| self.is_filled(cell));
            while let Some(empty) = back.filter(|&back| !self.is_filled(back)) {
                self.occupy(empty);
                back = parents[self.slot(empty)];
            }
            for next in IVec3::AXES.into_iter().flat_map(|axis| [cell + axis, cell - axis]) {
                if self.contains(next) && parents[self.slot(next)].is_none() {
                    parents[self.slot(next)] = Some(cell);
                    if self.is_filled(next) {
                        pending.push_front(next)
                    } else {
                        pending.push_back(next)
                    }
                }
            }
        }
    }

    /// The edges of all filled cells, and the faces that have one on just one side.
    fn outline(&self, point_at: impl Fn(IVec3) -> u32) -> (BTreeSet<[u32; 2]>, Vec<[u32; 3]>) {
        let (mut edges, mut faces) = (BTreeSet::new(), Vec::new());
        for cell in points_below(self.size).filter(|&cell| self.is_filled(cell)) {
            for (axis, end) in (0..3).flat_map(|axis| [(axis, 0), (axis, 1)]) {
                let [w, u, v] = [0, 1, 2].map(|k| IVec3::AXES[(axis + k) % 3]);
                let [a, b, c, d] =
                    [IVec3::ZERO, u, u + v, v].map(|offset| point_at(cell + w * end + offset));
                edges.extend([[a, b], [d, c]]);
                if !self.is_filled(cell + w * (2 * end - 1)) {
                    faces.extend([[a, b, c], [a, c, d]]);
                }
            }
        }
        (edges, faces)
    }
}
