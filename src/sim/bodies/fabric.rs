//! Builds the points and constraints of a rope or a cloth, in real units at any resolution.

use std::f64::consts::TAU;

use glam::{DAffine3, DVec3, Vec3};

use super::batch::{Batch, Constraint, pack};
use crate::scene::kinds::{Cloth, Rope};
use crate::sim::lanes::LANES;

/// One family of constraints, as a list and packed for the solver.
#[derive(Debug, Default)]
pub struct Family<const N: usize> {
    pub constraints: Vec<Constraint<N>>,
    pub batches: Vec<Batch<N>>,
}

#[derive(Debug, Default)]
pub struct Fabric {
    /// Empty for a rope, whose points are a chain.
    pub triangles: Vec<[u32; 3]>,
    /// Each point's place with the material laid out flat, in metres.
    pub(super) flat: Vec<Vec3>,
    /// The length or the area that each point stands for.
    pub(super) share: Vec<f32>,
    /// Where the solver keeps each point, and how many slots that takes.
    pub(super) slots: Vec<u32>,
    pub(super) slot_count: usize,
    /// The shortest link, in metres.
    pub(super) link: f32,
    pub(super) stretch: Family<2>,
    pub(super) shear: Family<2>,
    /// Three points in a row, which keep the middle one half-way between the others.
    pub(super) bend: Family<3>,
}

impl Fabric {
    /// The furthest apart that two points can be with no stretch, in metres.
    pub fn distance(&self, a: usize, b: usize) -> f32 {
        self.flat[a].distance(self.flat[b])
    }

    pub fn is_rope(&self) -> bool {
        self.triangles.is_empty()
    }

    pub fn rope(rope: &Rope, pose: &DAffine3) -> (Self, Vec<Vec3>) {
        let [from, to] = [rope.from, rope.to].map(|end| pose.transform_point3(end.into()));
        let links = rope.segments as usize;
        let length = if rope.length > 0.0 { rope.length.into() } else { from.distance(to) };
        let link = (length / links as f64).max(1e-9) as f32;
        let mut fabric = Self {
            flat: (0..=links).map(|i| Vec3::X * link * i as f32).collect(),
            share: (0..=links).map(|i| link * end_weight(i, links)).collect(),
            slots: (0..=links as u32).collect(),
            link,
            ..Self::default()
        };
        // A bar has the stiffness EA/l. Bending stores ½·EI·κ²·l, where κ = |a − 2b + c| / l².
        fabric.stretch.constraints = (0..links)
            .map(|i| Constraint { points: [i, i + 1], rest: link, weight: 1.0 / link })
            .collect();
        let bend = |i| Constraint {
            points: [i - 1, i, i + 1],
            rest: 0.0,
            weight: 1.0 / (link * link * link),
        };
        fabric.bend.constraints = (1..links).map(bend).collect();
        (fabric.packed(), sagging(from, to, length, links))
    }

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
        let mut fabric = Self {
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
            // A thread stands for the strip of cloth around it, which stores ½·Y·strain² for each m².
            let (stretch, bend) = (&mut fabric.stretch.constraints, &mut fabric.bend.constraints);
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
                    // A skew γ changes each diagonal by γ·area/length, and the two store ½·G·γ²·area.
                    let weight = diagonal.length_squared() / (2.0 * area);
                    fabric.shear.constraints.push(Constraint {
                        points,
                        rest: diagonal.length(),
                        weight,
                    });
                }
                let halves =
                    if (i + j) % 2 == 0 { [[a, c, d], [a, d, b]] } else { [[a, c, b], [b, c, d]] };
                fabric.triangles.extend(halves.map(|half| half.map(|corner| corner as u32)));
            }
        }
        (fabric.packed(), cells().map(|cell| place(cell).as_vec3()).collect())
    }

    fn packed(mut self) -> Self {
        // One more vector lets a run start in the last one, and gives empty lanes a slot.
        self.slot_count =
            self.slots.iter().max().map_or(0, |&last| last as usize + 1).next_multiple_of(LANES)
                + LANES;
        let spare = self.slot_count as u32 - 1;
        if !self.is_rope() {
            self.stretch.batches = pack(&self.stretch.constraints, &self.slots, spare);
        }
        self.shear.batches = pack(&self.shear.constraints, &self.slots, spare);
        self.bend.batches = pack(&self.bend.constraints, &self.slots, spare);
        self
    }
}

/// The first and the last point of a row stand for half as much as the others.
fn end_weight(index: usize, last: usize) -> f32 {
    if index == 0 || index == last { 0.5 } else { 1.0 }
}

/// Evenly spaced points on an arc that hangs from two ends, with links that add up to `length`.
fn sagging(from: DVec3, to: DVec3, length: f64, links: usize) -> Vec<Vec3> {
    let (chord, count) = (from.distance(to), links as f64);
    if length <= chord * (1.0 + 1e-6) || links == 1 {
        return (0..=links).map(|i| from.lerp(to, i as f64 / count).as_vec3()).collect();
    }
    let radius = |angle: f64| length / count / (2.0 * libm::sin(angle / (2.0 * count)));
    let (mut low, mut high) = (0.0, TAU);
    for _ in 0..50 {
        let angle = (low + high) / 2.0;
        if 2.0 * radius(angle) * libm::sin(angle / 2.0) > chord {
            low = angle
        } else {
            high = angle
        }
    }
    let along = (to - from).normalize_or(DVec3::X);
    let down = DVec3::NEG_Y.reject_from_normalized(along).normalize_or(DVec3::X);
    let point = |i: usize| {
        let (sin, cos) = libm::sincos(high * (i as f64 / count - 0.5));
        (from.midpoint(to) + (along * sin + down * (cos - libm::cos(high / 2.0))) * radius(high))
            .as_vec3()
    };
    (0..=links).map(point).collect()
}
