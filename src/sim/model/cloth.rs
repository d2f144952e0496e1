//! Builds a cloth from a grid or from a mesh, in real units at any resolution.

use glam::{DAffine3, Vec2, Vec3};

use super::colouring::Constraint;
use super::topology::{Form, Topology, end_weight, sides};
use crate::geometry::{Aabb, Mesh};
use crate::scene::kinds::Cloth;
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
        let (area, width, depth) = (right.cross(down).length(), right.length(), down.length());
        // A row is cut into eight strips, one to a lane, so that neighbours are in the same lane of
        // two whole vectors.
        let strip = columns.div_ceil(LANES);
        let mut topology = Self {
            form: Form::Cloth,
            span: (right * last_column as f32 + down * last_row as f32).length(),
            flat: cells().map(|(i, j)| right * i as f32 + down * j as f32).collect(),
            share: cells()
                .map(|(i, j)| area * end_weight(i, last_column) * end_weight(j, last_row))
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
                for (points, diagonal) in [([a, d], right + down), ([b, c], down - right)] {
                    // A skew γ changes each diagonal by γ·area/length, and the two store
                    // ½·G·γ²·area.
                    let weight = diagonal.length_squared() / (2.0 * area);
                    topology.shear.constraints.push(Constraint {
                        points,
                        rest: diagonal.length(),
                        weight,
                    });
                }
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

    /// Triangles resist skewing by themselves, so a mesh has no links for shear.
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
        let link = |a: u32, b: u32, weight| Constraint {
            points: [a as usize, b as usize],
            rest: at(a).distance(at(b)),
            weight,
        };
        for ([a, b], facing) in sides(&mesh.triangles) {
            // A lattice of equal triangles has Y = 2k/√3, and these two have √3/2·l² between them.
            let beside: f32 = facing.iter().map(|&c| area([a, b, c])).sum();
            topology.stretch.constraints.push(link(
                a,
                b,
                beside / at(a).distance_squared(at(b)).max(1e-12),
            ));
            if let [c, d] = facing[..]
                && c != d
            {
                topology.brace.constraints.push(link(c, d, 16.0 / beside));
            }
        }
        topology.link = topology.stretch.constraints.iter().map(|link| link.rest).sum::<f32>()
            / topology.stretch.constraints.len() as f32;
        topology.span = Aabb::of(points.iter().map(|&point| point.into())).size().length() as f32;
        (topology.triangles, topology.uvs) = (mesh.triangles, mesh.uvs);
        topology.finished(points)
    }
}
