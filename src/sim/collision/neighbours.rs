//! The neighbour search: sums a function over the particles near each particle.
//!
//! Particles are sorted by the cells of a grid, and eight that lie side by side share one list of
//! candidates. A particle's place in the sorted order is its *rank*.

use std::ops::Range;

use glam::Vec3;

use crate::geometry::Grid;
use crate::sim::math::lanes::*;
use crate::sim::math::{first_n, parallel_for_each, parallel_for_each_with, refill};

/// Particles that one thread takes at a time.
const BATCH: usize = 512;

/// Positions on three axes, and then velocities.
pub type StateColumns<'a> = [&'a [f32]; 6];

/// Eight positions, and their velocities.
pub type States<S> = [Lanes3<S>; 2];

/// A sum over the neighbours of a particle.
pub trait PairKernel: Sync {
    /// Nothing further than this matters, in metres.
    fn radius(&self) -> f32;

    /// Four numbers for each of eight particles. `neighbours` has all that are within the radius of
    /// any of them, the eight themselves, and some that are beyond.
    fn sum<S: Simd>(&self, simd: S, own: States<S>, neighbours: Neighbours) -> [Lanes<S>; 4];
}

/// The candidate neighbours of eight particles.
pub struct Neighbours<'a> {
    pub ranks: &'a [u32],
    sorted: StateColumns<'a>,
}

impl Neighbours<'_> {
    /// The position and velocity of one of them, in every lane.
    #[inline(always)]
    pub fn get<S: Simd>(&self, simd: S, rank: u32) -> States<S> {
        let ([x, y, z, u, v, w], rank) = (self.sorted, rank as usize);
        [Lanes3::splat(simd, get(&[x, y, z], rank)), Lanes3::splat(simd, get(&[u, v, w], rank))]
    }
}

#[derive(Default)]
pub struct NeighbourSearch {
    grid: Grid,
    /// The columns of several groups end to end, and the same in order of rank.
    joined: [Vec<f32>; 6],
    sorted: [Vec<f32>; 6],
    by_rank: Vec<[f32; 4]>,
    by_index: Vec<[f32; 4]>,
    candidates: Vec<Candidates>,
}

/// The rows of cells around eight particles, and the ranks in them that may be in range.
#[derive(Default)]
struct Candidates {
    rows: Vec<Range<usize>>,
    near: Vec<u32>,
}

impl NeighbourSearch {
    /// The kernel's sums for each particle, in the order of `parts`.
    pub fn sum<'a>(
        &mut self,
        cpu: Cpu,
        parts: impl Iterator<Item = StateColumns<'a>> + Clone,
        kernel: &impl PairKernel,
    ) -> &mut [[f32; 4]] {
        let Self { grid, joined, sorted, .. } = self;
        let columns =
            parts.clone().next().filter(|_| parts.clone().count() == 1).unwrap_or_else(|| {
                for (index, column) in joined.iter_mut().enumerate() {
                    column.clear();
                    parts.clone().for_each(|part| column.extend(part[index]));
                }
                joined.each_ref().map(Vec::as_slice)
            });
        let count = columns[0].len();
        grid.rebuild([columns[0], columns[1], columns[2]], kernel.radius());
        parallel_for_each(count > 8 * BATCH, sorted.iter_mut().zip(columns), |(sorted, column)| {
            refill(sorted, grid.order.iter().map(|&index| column[index as usize]));
            // The padding lets a row be read in whole vectors.
            sorted.extend([0.0; LANES]);
        });
        self.sum_sorted(cpu, kernel)
    }

    /// The sums of another kernel of the same radius, for the particles of the last search with these
    /// velocities.
    pub fn sum_again(
        &mut self,
        cpu: Cpu,
        velocities: &[Vec3],
        kernel: &impl PairKernel,
    ) -> &mut [[f32; 4]] {
        for (axis, sorted) in self.sorted[3..].iter_mut().enumerate() {
            sorted
                .iter_mut()
                .zip(&self.grid.order)
                .for_each(|(own, &index)| *own = velocities[index as usize][axis]);
        }
        self.sum_sorted(cpu, kernel)
    }

    fn sum_sorted(&mut self, cpu: Cpu, kernel: &impl PairKernel) -> &mut [[f32; 4]] {
        let Self { grid, sorted, by_rank, by_index, candidates, .. } = self;
        let (count, sorted) = (grid.order.len(), sorted.each_ref().map(Vec::as_slice));
        let batches = first_n(by_rank, count).chunks_mut(BATCH).zip((0..count).step_by(BATCH));
        parallel_for_each_with(true, candidates, batches, |candidates, (results, first)| {
            let ranks = first..first + results.len();
            vectorised!(cpu, simd => sum_batch(simd, grid, sorted, ranks, kernel, candidates, results));
        });
        let results = first_n(by_index, count);
        grid.order
            .iter()
            .zip(by_rank)
            .for_each(|(&index, result)| results[index as usize] = *result);
        results
    }
}

/// For each byte: the places of its set bits.
static SET_BITS: [[u32; LANES]; 256] = {
    let (mut table, mut byte) = ([[0; LANES]; 256], 0_usize);
    while byte < 256 {
        let (mut rest, mut found) = (byte, 0);
        while rest != 0 {
            table[byte][found] = rest.trailing_zeros();
            (rest, found) = (rest & (rest - 1), found + 1);
        }
        byte += 1;
    }
    table
};

#[inline(always)]
fn sum_batch<S: Simd>(
    simd: S,
    grid: &Grid,
    [x, y, z, u, v, w]: StateColumns,
    mut ranks: Range<usize>,
    kernel: &impl PairKernel,
    Candidates { rows, near }: &mut Candidates,
    results: &mut [[f32; 4]],
) {
    // Slices of one known length need one check of their bounds.
    let all = x.len();
    let sorted @ [x, y, z, u, v, w] = [x, &y[..all], &z[..all], &u[..all], &v[..all], &w[..all]];
    let first = ranks.start;
    // A little more, since distances are rounded.
    let reach = kernel.radius() * kernel.radius() * 1.001;
    while !ranks.is_empty() {
        let octet = ranks.start..grid.row_end(ranks.start).min(ranks.start + LANES).min(ranks.end);
        let own = [
            Lanes3::load(simd, &[x, y, z], octet.start),
            Lanes3::load(simd, &[u, v, w], octet.start),
        ];
        let (mut low, mut high) = (own[0].lane(0), own[0].lane(0));
        for rank in octet.clone() {
            (low, high) = (low.min(get(&[x, y, z], rank)), high.max(get(&[x, y, z], rank)));
        }
        let (low, high) = (Lanes3::splat(simd, low), Lanes3::splat(simd, high));

        rows.clear();
        grid.around(octet.clone(), |row| rows.push(row));
        near.resize(near.len().max(rows.iter().map(Range::len).sum::<usize>() + LANES), 0);
        let (mut count, neighbours) = (0, &mut near[..]);
        for row in &*rows {
            for at in row.clone().step_by(LANES) {
                let other = Lanes3::load(simd, &[x, y, z], at);
                let beyond =
                    each_axis!(other, low, high => other - other.at_least(low).at_most(high));
                let in_row = (1 << (row.end - at).min(LANES)) - 1;
                let bits = beyond.dot(beyond).simd_le(reach).to_bitmask() as u8 & in_row as u8;
                let places =
                    fearless_simd::u32x8::load_array_ref(simd, &SET_BITS[usize::from(bits)]);
                (places + at as u32).store_slice(&mut neighbours[count..count + LANES]);
                count += bits.count_ones() as usize;
            }
        }

        let [a, b, c, d] =
            kernel.sum(simd, own, Neighbours { ranks: &neighbours[..count], sorted });
        for (lane, result) in results[octet.start - first..octet.end - first].iter_mut().enumerate()
        {
            *result = [a[lane], b[lane], c[lane], d[lane]];
        }
        ranks.start = octet.end;
    }
}
