//! Wraps points in a smooth, closed surface: a level of the sum of a bump around each.
//!
//! The sum is sampled on a lattice, in blocks that exist only near points, and meshed as a surface
//! net (Gibson, 1998), with a vertex in each cell that the level passes through.

use std::collections::HashMap;

use glam::{IVec3, Vec3, ivec3};

use super::Mesh;

/// Samples along a side of a block.
const SIDE: i32 = 8;
/// A lone point's radius, and the reach of its bump, in cells.
const RADIUS: f32 = 1.75;
const REACH: f32 = 3.5;
/// The bump, (1 − d²/reach²)³, at a lone point's radius.
const LEVEL: f32 = 0.75 * 0.75 * 0.75;
/// A point more cells than this from the origin is left out: `f32` cannot tell its cells apart.
const FURTHEST: f32 = 1e7;

/// Samples of the sum less the level, so that the inside is positive.
type Block = [[[f32; SIDE as usize]; SIDE as usize]; SIDE as usize];
const OUTSIDE: Block = [[[-LEVEL; _]; _]; _];

/// A cell's lowest corner, and the samples at its corners. Bits 0 to 2 of an index are x, y and z.
type Cell = (IVec3, [f32; 8]);

#[derive(Default)]
struct Lattice {
    blocks: Vec<(IVec3, Block)>,
    numbers: HashMap<IVec3, usize>,
}

fn corner(index: usize) -> IVec3 {
    ivec3(index as i32, index as i32 >> 1, index as i32 >> 2) & 1
}

fn between(low: IVec3, high: IVec3) -> impl Iterator<Item = IVec3> {
    (low.z..=high.z).flat_map(move |z| {
        (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| ivec3(x, y, z)))
    })
}

/// A lone point becomes a ball of this radius, and points nearer than about three radii merge.
pub fn blobs(points: impl IntoIterator<Item = Vec3>, radius: f32) -> Mesh {
    let (mut lattice, spacing) = (Lattice::default(), radius / RADIUS);
    for point in points.into_iter().map(|point| point / spacing) {
        if point.abs().cmplt(Vec3::splat(FURTHEST)).all() {
            lattice.add_bump(point);
        }
    }
    let cells = loop {
        let cells = lattice.crossed_cells();
        let pinches: Vec<_> = cells.iter().filter_map(pinch).collect();
        if pinches.is_empty() {
            break cells;
        }
        pinches.into_iter().for_each(|at| lattice.fill(at));
    };

    let vertices: HashMap<IVec3, u32> = cells.iter().map(|cell| cell.0).zip(0..).collect();
    let mut triangles = Vec::with_capacity(2 * cells.len());
    for &(at, values) in &cells {
        for axis in (0..3).filter(|axis| (values[0] > 0.0) != (values[1 << axis] > 0.0)) {
            let [u, v] = [1, 2].map(|turn| IVec3::AXES[(axis + turn) % 3]);
            let (u, v) = if values[0] > 0.0 { (u, v) } else { (v, u) };
            let [a, b, c, d] = [at, at - u, at - u - v, at - v].map(|cell| vertices[&cell]);
            triangles.extend([[a, b, c], [a, c, d]]);
        }
    }
    Mesh::new(cells.iter().map(|cell| vertex(cell) * spacing).collect(), triangles)
}

impl Lattice {
    /// Calls `visit` with each block that has one of these samples, and its first sample.
    ///
    /// The blocks just below are made too, since their cells have corners among those samples.
    fn touch(&mut self, low: IVec3, high: IVec3, mut visit: impl FnMut(IVec3, &mut Block)) {
        let side = IVec3::splat(SIDE);
        for first in between((low - 1).div_euclid(side), high.div_euclid(side)).map(|at| at * SIDE)
        {
            let number = *self.numbers.entry(first).or_insert_with(|| {
                self.blocks.push((first, OUTSIDE));
                self.blocks.len() - 1
            });
            visit(first, &mut self.blocks[number].1);
        }
    }

    fn add_bump(&mut self, point: Vec3) {
        let (low, high) = ((point - REACH).ceil().as_ivec3(), (point + REACH).floor().as_ivec3());
        self.touch(low, high, |first, block| {
            let (from, to) =
                ((low - first).max(IVec3::ZERO), (high - first).min(IVec3::splat(SIDE - 1)));
            let [xs, ys, zs] = (point - first.as_vec3()).to_array().map(|centre| {
                std::array::from_fn::<_, { SIDE as usize }, _>(|at| {
                    (at as f32 - centre) * (at as f32 - centre) / (REACH * REACH)
                })
            });
            for z in (from.z..=to.z).map(|z| z as usize) {
                for y in (from.y..=to.y).map(|y| y as usize) {
                    for (sample, x) in block[z][y].iter_mut().zip(xs) {
                        let nearness = (1.0 - zs[z] - ys[y] - x).max(0.0);
                        *sample += nearness * nearness * nearness;
                    }
                }
            }
        });
    }

    /// Puts a sample just inside.
    fn fill(&mut self, at: IVec3) {
        self.touch(at, at, |first, block| {
            if (at - first).min_element() >= 0 && (at - first).max_element() < SIDE {
                let [x, y, z] = (at - first).as_usizevec3().to_array();
                block[z][y][x] = 0.01;
            }
        });
    }

    fn crossed_cells(&self) -> Vec<Cell> {
        const N: usize = SIDE as usize;
        let mut cells = Vec::new();
        for &(first, _) in &self.blocks {
            let near: [_; 8] = std::array::from_fn(|index| {
                self.numbers
                    .get(&(first + corner(index) * SIDE))
                    .map_or(&OUTSIDE, |&number| &self.blocks[number].1)
            });
            let sample = |x: usize, y: usize, z: usize| {
                near[x / N + y / N * 2 + z / N * 4][z % N][y % N][x % N]
            };
            // A bit for each sample of a row that is inside.
            let rows: [[u32; N + 1]; N + 1] = std::array::from_fn(|z| {
                std::array::from_fn(|y| {
                    (0..=N).map(|x| u32::from(sample(x, y, z) > 0.0) << x).sum()
                })
            });
            for (y, z) in (0..N * N).map(|row| (row % N, row / N)) {
                let [a, b, c, d] = [rows[z][y], rows[z][y + 1], rows[z + 1][y], rows[z + 1][y + 1]];
                let (any, all) = (a | b | c | d, a & b & c & d);
                for x in (0..N).filter(|x| any >> x & 3 != 0 && all >> x & 3 != 3) {
                    let values = std::array::from_fn(|k| {
                        sample(x + (k & 1), y + (k >> 1 & 1), z + (k >> 2))
                    });
                    cells.push((first + ivec3(x as i32, y as i32, z as i32), values));
                }
            }
        }
        cells
    }
}

/// The sample to fill, where two parts of the surface would meet at only an edge or a vertex. With
/// none left, the samples are well composed (Latecki, 1997), and each edge has exactly two faces.
fn pinch(&(at, values): &Cell) -> Option<IVec3> {
    /// The two diagonals of each face, as bits of corners.
    const FACES: [[u8; 2]; 6] =
        [[0x09, 0x06], [0x90, 0x60], [0x21, 0x12], [0x84, 0x48], [0x41, 0x14], [0x82, 0x28]];
    let inside: u8 = (0..8).map(|k| u8::from(values[k] > 0.0) << k).sum();
    let chequered = FACES.iter().find(|&&[a, b]| [a, b].contains(&(inside & (a | b))));
    let opposed = [0x81, 0x42, 0x24, 0x18].iter().any(|&ends| inside == ends || !inside == ends);
    let choices = !inside & chequered.map(|[a, b]| a | b).or(opposed.then_some(0xff))?;
    let nearest = (0..8)
        .filter(|k| choices >> k & 1 == 1)
        .max_by(|&a, &b| values[a].total_cmp(&values[b]))?;
    Some(at + corner(nearest))
}

/// The mean of the places where the level crosses a cell's edges.
fn vertex(&(at, values): &Cell) -> Vec3 {
    let (mut sum, mut count) = (Vec3::ZERO, 0.0);
    for (from, axis) in (0..8).flat_map(|from| (0..3).map(move |axis| (from, axis))) {
        let (a, b) = (values[from], values[from | 1 << axis]);
        if (a > 0.0) != (b > 0.0) {
            sum += corner(from).as_vec3() + Vec3::AXES[axis] * (a / (a - b));
            count += 1.0;
        }
    }
    at.as_vec3() + sum / count
}
