//! Builds a cloth from a grid or from a mesh, in real units at any resolution.

use glam::{DAffine3, Vec2, Vec3};

use super::colouring::Constraint;
use super::sheet::{Bend, Membrane};
use super::topology::{Form, Topology, end_weight, sides};
use crate::geometry::{Aabb, Mesh};
use crate::scene::kinds::Cloth;
use crate::sim::math::Skyline;
use crate::sim::math::lanes::*;

impl Topology {
    pub fn cloth(cloth: &Cloth, pose: &DAffine3) -> (Self, Vec<Vec3>) {
        let (columns, rows) = (cloth.columns as usize, cloth.rows as usize);
        let (last_column, last_row) = (columns - 1, rows - 1);
        let cells = || (0..rows).flat_map(|j| (0..columns).map(move |i| (i, j)));
        let place = |(i, j): (usize, usize)| {
            let [u, v] =
                [(i, last_column), (j, last_row)].map(|(at, last)| at as f64 / last as f64 - 0.5);
            pose.transform_point3(
                cloth.centre.as_dvec3() + cloth.across.as_dvec3() * u + cloth.along.as_dvec3() * v,
            )
        };
        let [right, down] = [(1, 0), (0, 1)].map(|next| (place(next) - place((0, 0))).as_vec3());
        // A frame can scale it to nothing.
        let [width, depth] = [right, down].map(|side| side.length().max(1e-8));
        let area = right.cross(down).length();
        // A row is cut into eight strips, one to a lane, so that neighbours are in the same lane of
        // two whole vectors.
        let strip = columns.div_ceil(LANES);
        let mut topology = Self {
            form: Form::Cloth,
            span: (right * last_column as f32 + down * last_row as f32).length(),
            flat: cells().map(|(i, j)| right * i as f32 + down * j as f32).collect(),
            share: cells()
                .map(|(i, j)| {
                    area.max(1e-16) * end_weight(i, last_column) * end_weight(j, last_row)
                })
                .collect(),
            slots: cells()
                .map(|(i, j)| ((j * strip + i % strip) * LANES + i / strip) as u32)
                .collect(),
            link: width.min(depth),
            ..Self::default()
        };
        // Neighbours in a row are taken far apart in time, so that their work can overlap.
        let in_turn = (0..rows).flat_map(|j| {
            (0..3).flat_map(move |phase| {
                (0..columns).filter(move |i| i % strip % 3 == phase).map(move |i| (i, j))
            })
        });
        for (i, j) in in_turn {
            let at = j * columns + i;
            let across = area * end_weight(j, last_row) / (width * width);
            let along = area * end_weight(i, last_column) / (depth * depth);
            // A link stands for the strip of cloth around it, which stores ½·Y·strain² for each m².
            let (stretch, bend) =
                (&mut topology.stretch.constraints, &mut topology.bend.constraints);
            stretch.extend((i < last_column).then_some(Constraint {
                points: [at, at + 1],
                rest: width,
                weight: across,
            }));
            stretch.extend((j < last_row).then_some(Constraint {
                points: [at, at + columns],
                rest: depth,
                weight: along,
            }));
            if 0 < i && i < last_column {
                bend.push(Constraint {
                    points: [at - 1, at, at + 1],
                    rest: 0.0,
                    weight: across / (width * width),
                });
            }
            if 0 < j && j < last_row {
                bend.push(Constraint {
                    points: [at - columns, at, at + columns],
                    rest: 0.0,
                    weight: along / (depth * depth),
                });
            }
            if i < last_column && j < last_row {
                let [a, b, c, d] = [at, at + 1, at + columns, at + columns + 1];
                // A skew γ changes each diagonal by γ·area/length, and stores ½·G·γ²·area.
                let (points, diagonals) = (
                    [a, d, b, c],
                    [right + down, down - right].map(|diagonal| diagonal.length().max(1e-8)),
                );
                let per_skew = area / diagonals[0] + area / diagonals[1];
                topology.shear.constraints.push(Constraint {
                    points,
                    rest: diagonals[0] - diagonals[1],
                    weight: area / (per_skew * per_skew).max(1e-30),
                });
                // A plate stores ½·D·(x_uu² + 2·x_uv² + x_vv²), and so bends alike in all
                // directions.
                let weight = 2.0 * area / (width * width * depth * depth);
                topology.twist.constraints.push(Constraint { points, rest: 0.0, weight });
                let halves =
                    if (i + j) % 2 == 0 { [[a, c, d], [a, d, b]] } else { [[a, c, b], [b, c, d]] };
                topology.triangles.extend(halves.map(|half| half.map(|corner| corner as u32)));
            }
        }
        let uv = |point: u32| {
            Vec2::new(
                (point % cloth.columns) as f32 / last_column as f32,
                1.0 - (point / cloth.columns) as f32 / last_row as f32,
            )
        };
        topology.uvs = topology.triangles.iter().map(|triangle| triangle.map(uv)).collect();
        topology.finished(cells().map(|cell| place(cell).as_vec3()).collect())
    }

    /// Its warp runs along the texture's u, or else as nearly along the mesh's x axis as it can.
    pub fn cloth_of(mesh: &Mesh, pose: &DAffine3) -> (Self, Vec<Vec3>) {
        let mesh = mesh.welded();
        let points: Vec<_> = mesh
            .positions
            .iter()
            .map(|&point| pose.transform_point3(point.into()).as_vec3())
            .collect();
        let at = |point: u32| points[point as usize];
        let area =
            |[a, b, c]: [u32; 3]| ((at(b) - at(a)).cross(at(c) - at(a)).length() / 2.0).max(1e-12);
        let mut topology =
            Self { form: Form::Cloth, share: vec![0.0; points.len()], ..Self::default() };
        for &triangle in &mesh.triangles {
            triangle
                .iter()
                .for_each(|&corner| topology.share[corner as usize] += area(triangle) / 3.0);
        }
        let sides = sides(&mesh.triangles);
        for (&[a, b], facing) in &sides {
            let (rest, beside) = (at(a).distance(at(b)), facing.iter().map(|&c| area([a, b, c])));
            let weight = beside.sum::<f32>() / (rest * rest).max(1e-12);
            topology.stretch.constraints.push(Constraint {
                points: [a as usize, b as usize],
                rest,
                weight,
            });
        }
        let axes = [pose.x_axis, pose.z_axis].map(|axis| axis.as_vec3().normalize_or_zero());
        for (index, &triangle) in mesh.triangles.iter().enumerate() {
            let Some(membrane) = Membrane::new(triangle, &points, mesh.uvs.get(index), axes) else {
                continue;
            };
            topology.curvatures.extend(membrane.curvatures(&points, &sides));
            topology.membranes.push(membrane);
        }
        topology.link = topology.stretch.constraints.iter().map(|link| link.rest).sum::<f32>()
            / topology.stretch.constraints.len() as f32;
        topology.span = Aabb::of(points.iter().map(|&point| point.into())).size().length() as f32;
        (topology.triangles, topology.uvs) = (mesh.triangles, mesh.uvs);
        topology.finished(points)
    }
}

impl Topology {
    /// Every bending element that has not torn.
    pub fn bends(&self) -> impl Iterator<Item = Bend> + Clone {
        let rows = self.bend.constraints.iter().map(|row| Bend::of(row, [1.0, -2.0, 1.0]));
        let cells =
            self.twist.constraints.iter().map(|cell| Bend::of(cell, [1.0, 1.0, -1.0, -1.0]));
        rows.chain(cells).chain(self.curvatures.iter().copied()).filter(|bend| bend.weight > 0.0)
    }

    /// A matrix with room for the stiffness of bending.
    pub fn bending_pattern(&self) -> Skyline {
        let pairs =
            |bend: Bend| bend.terms().flat_map(move |a| bend.terms().map(move |b| [a.0, b.0]));
        Skyline::new(self.share.len(), self.bends().flat_map(pairs).filter(|[a, b]| a < b))
    }

    /// See [`Topology::rates`]. They are bounds by Gershgorin's theorem.
    pub(super) fn sheet_rates(&self) -> [f32; 3] {
        let mut sums = vec![Vec3::ZERO; self.share.len()];
        for link in self.stretch.constraints.iter().filter(|_| self.is_grid()) {
            link.points.iter().for_each(|&point| sums[point].x += 2.0 * link.weight);
        }
        for cell in &self.shear.constraints {
            cell.points.iter().for_each(|&point| sums[point].y += 4.0 * cell.weight);
        }
        for &Membrane { points, warp, weft, area } in &self.membranes {
            let row = |sizes: Vec3| sizes * sizes.element_sum() * area;
            let stretch = row(warp.abs()) + row(weft.abs());
            let shear = row((warp + weft).abs() + (warp - weft).abs()) / 2.0;
            (0..3).for_each(|k| sums[points[k]] += Vec3::new(stretch[k], shear[k], 0.0));
        }
        self.bends().flat_map(Bend::row_sums).for_each(|(point, sum)| sums[point].z += sum);
        sums.iter()
            .zip(&self.share)
            .map(|(sum, share)| sum / share)
            .fold(Vec3::ZERO, Vec3::max)
            .into()
    }
}
