//! The neighbour search: sums a function over the particles near each particle.
//!
//! Particles are sorted by the cells of a grid, and eight that lie side by side share one list of
//! candidates. A particle's place in the sorted order is its *rank*.

use std::ops::Range;

use glam::Vec3;

use crate::geometry::Grid;
use crate::sim::math::lanes::*;
use crate::sim::math::{first_n, parallel_for_each, parallel_for_each_with, reserve_for};

/// Particles that one thread takes at a time.
const BATCH: usize = 512;

/// The sorted columns end in this many particles that are out of anything's reach. They let a row be
/// read in whole vectors, and make up an odd number of candidates.
pub const PADDING: usize = 2 * LANES;
pub const FAR: f32 = 1e18;

/// Positions on three axes, and then velocities.
pub type StateColumns<'a> = [&'a [f32]; 6];

/// `N` sums over the neighbours of a particle.
pub trait PairKernel<const N: usize>: Sync {
    /// Nothing further than this matters, in metres.
    fn radius(&self) -> f32;

    /// What [`Self::terms`] is given as the velocities of the eight particles themselves.
    #[inline(always)]
    fn own_velocity<S: Simd>(&self, velocity: Lanes3<S>) -> Lanes3<S> {
        velocity
    }

    /// What another particle, at this offset, adds to each sum. It may be beyond the radius, or be
    /// the particle itself.
    fn terms<S: Simd, W: Wide<S>>(&self, offset: Xyz<W>, own: Xyz<W>, other: Xyz<W>) -> [W; N];

    /// Four numbers for each of eight particles, from their sums and their velocities.
    fn result<S: Simd>(&self, sums: [Lanes<S>; N], velocity: Lanes3<S>) -> [Lanes<S>; 4];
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
pub struct Candidates {
    rows: Vec<Range<usize>>,
    near: Vec<u32>,
}

/// Cuts `ranks` into runs of up to eight that lie in one row of the grid.
#[inline(always)]
pub fn octets(grid: &Grid, mut ranks: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let start = ranks.next()?;
        ranks.start = grid.row_end(start).min(start + LANES).min(ranks.end);
        Some(start..ranks.start)
    })
}

impl Candidates {
    /// The ranks from `least` on that may be within `radius` of an octet, followed by eight of the
    /// padding. `sorted` has the padded positions in order of rank.
    #[inline(always)]
    pub fn find<S: Simd>(
        &mut self,
        simd: S,
        (grid, sorted): (&Grid, [&[f32]; 3]),
        octet: Range<usize>,
        radius: f32,
        least: usize,
    ) -> &[u32] {
        let (Self { rows, near }, [x, y, z]) = (self, sorted);
        let own = Lanes3::load(simd, &sorted, octet.start);
        let is_own = Mask::from_bitmask(simd, first_lanes(octet.len()));
        let real = Lanes3::choose(is_own, own, Lanes3::splat(simd, own.lane(0)));
        let low = each_axis!(real => S::f32s::splat(simd, real.reduce_min()));
        let high = each_axis!(real => S::f32s::splat(simd, real.reduce_max()));
        // A little more, since distances are rounded.
        let reach = radius * radius * 1.001;

        rows.clear();
        grid.around(octet, |row| rows.push(row.start.max(least)..row.end));
        near.resize(near.len().max(rows.iter().map(Range::len).sum::<usize>() + PADDING), 0);
        let (mut count, neighbours) = (0, &mut near[..]);
        let (columns, width) = (Xyz { x, y: &y[..x.len()], z: &z[..x.len()] }, S::f32s::LEN);
        for row in &*rows {
            let mut at = row.start;
            while at < row.end {
                let other =
                    each_axis!(columns => S::f32s::from_slice(simd, &columns[at..at + width]));
                #[expect(
                    clippy::disallowed_methods,
                    reason = "NaN is never near, and a zero is squared"
                )]
                let beyond = each_axis!(other, low, high => other - other.max(low).min(high));
                let squared = beyond.x * beyond.x + beyond.y * beyond.y + beyond.z * beyond.z;
                let ranks = S::u32s::from_fn(simd, |lane| lane as u32) + at as u32;
                let is_near = squared.simd_le(reach) & ranks.simd_lt(row.end as u32);
                ranks.compress(is_near).store_slice(&mut neighbours[count..count + width]);
                (count, at) = (count + is_near.to_bitmask().count_ones() as usize, at + width);
            }
        }
        neighbours[count..count + LANES].fill((x.len() - 1) as u32);
        &neighbours[..count + LANES]
    }
}

impl NeighbourSearch {
    /// The kernel's sums for each particle, in the order of `parts`.
    pub fn sum<'a, const N: usize>(
        &mut self,
        cpu: Cpu,
        parts: impl Iterator<Item = StateColumns<'a>> + Clone,
        kernel: &impl PairKernel<N>,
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
        let jobs = sorted.iter_mut().zip(columns).zip([FAR, FAR, FAR, 0.0, 0.0, 0.0]);
        parallel_for_each(count > 8 * BATCH, jobs, |((sorted, column), padding)| {
            reserve_for(sorted, count + PADDING);
            sorted.extend(grid.order.iter().map(|&index| column[index as usize]));
            sorted.extend([padding; PADDING]);
        });
        self.sum_sorted(cpu, kernel)
    }

    /// Those that were found last.
    pub fn sums(&self) -> &[[f32; 4]] {
        &self.by_index[..self.grid.order.len()]
    }

    /// The sums of another kernel of the same radius, for the particles of the last search with these
    /// velocities.
    pub fn sum_again<const N: usize>(
        &mut self,
        cpu: Cpu,
        velocities: &[Vec3],
        kernel: &impl PairKernel<N>,
    ) -> &mut [[f32; 4]] {
        for (axis, sorted) in self.sorted[3..].iter_mut().enumerate() {
            sorted
                .iter_mut()
                .zip(&self.grid.order)
                .for_each(|(own, &index)| *own = velocities[index as usize][axis]);
        }
        self.sum_sorted(cpu, kernel)
    }

    fn sum_sorted<const N: usize>(
        &mut self,
        cpu: Cpu,
        kernel: &impl PairKernel<N>,
    ) -> &mut [[f32; 4]] {
        let Self { grid, sorted, by_rank, by_index, candidates, .. } = self;
        let (count, sorted) = (grid.order.len(), sorted.each_ref().map(Vec::as_slice));
        let batches = first_n(by_rank, count).chunks_mut(BATCH).zip((0..count).step_by(BATCH));
        parallel_for_each_with(true, candidates, batches, |candidates, (results, first)| {
            let ranks = first..first + results.len();
            vectorised!(double cpu, simd => sum_batch(simd, grid, sorted, ranks, kernel, candidates, results));
        });
        let results = first_n(by_index, count);
        let jobs = results.chunks_mut(8 * BATCH).zip(grid.ranks.chunks(8 * BATCH));
        parallel_for_each(true, jobs, |(results, ranks)| {
            results.iter_mut().zip(ranks).for_each(|(own, &rank)| *own = by_rank[rank as usize]);
        });
        results
    }
}

#[inline(always)]
fn sum_batch<S: Simd, const N: usize>(
    simd: S,
    grid: &Grid,
    [x, y, z, u, v, w]: StateColumns,
    ranks: Range<usize>,
    kernel: &impl PairKernel<N>,
    candidates: &mut Candidates,
    results: &mut [[f32; 4]],
) {
    // Slices of one known length need one check of their bounds.
    let all = x.len();
    let sorted @ [x, y, z, u, v, w] = [x, &y[..all], &z[..all], &u[..all], &v[..all], &w[..all]];
    let first = ranks.start;
    for octet in octets(grid, ranks) {
        let own = [
            Lanes3::load(simd, &[x, y, z], octet.start),
            Lanes3::load(simd, &[u, v, w], octet.start),
        ];
        let near = candidates.find(simd, (grid, [x, y, z]), octet.clone(), kernel.radius(), 0);
        let pairs = near[..=near.len() - LANES].as_chunks().0;
        let seen = [own[0], kernel.own_velocity(own[1])];
        let sums = if S::f32s::LEN >= 2 * LANES {
            sum_together(kernel, seen, sorted, pairs)
        } else {
            sum_in_turn(kernel, seen, sorted, pairs)
        };
        let sums = to_rows(kernel.result(sums, own[1]));
        // What is written past the octet is replaced by the next one's.
        match results[octet.start - first..].first_chunk_mut() {
            Some(whole) => *whole = sums,
            None => {
                results[octet.start - first..][..octet.len()].copy_from_slice(&sums[..octet.len()])
            }
        }
    }
}

/// Sums over the first candidates of the pairs and over the second, and adds the two.
#[inline(always)]
pub(super) fn sum_in_turn<S: Simd, const N: usize>(
    kernel: &impl PairKernel<N>,
    [own, own_velocity]: [Lanes3<S>; 2],
    [x, y, z, u, v, w]: StateColumns,
    pairs: &[[u32; 2]],
) -> [Lanes<S>; N] {
    let (simd, positions, velocities) = (own.x.simd, Xyz { x, y, z }, Xyz { x: u, y: v, z: w });
    let mut total = [Lanes::splat(simd, -0.0); N];
    for half in 0..2 {
        let mut sums = [Lanes::splat(simd, 0.0); N];
        for pair in pairs {
            let rank = pair[half] as usize;
            let position = each_axis!(positions => Lanes::splat(simd, positions[rank]));
            let velocity = each_axis!(velocities => Lanes::splat(simd, velocities[rank]));
            add_each(&mut sums, kernel.terms(position - own, own_velocity, velocity));
        }
        add_each(&mut total, sums);
    }
    total
}

/// The same sums, with a pair of candidates in the two halves of a [`Double`].
#[inline(always)]
pub(super) fn sum_together<S: Simd, const N: usize>(
    kernel: &impl PairKernel<N>,
    [own, own_velocity]: [Lanes3<S>; 2],
    [x, y, z, u, v, w]: StateColumns,
    pairs: &[[u32; 2]],
) -> [Lanes<S>; N] {
    let (simd, positions, velocities) = (own.x.simd, Xyz { x, y, z }, Xyz { x: u, y: v, z: w });
    let mut sums = [Double::splat(simd, 0.0); N];
    for &[a, b] in pairs {
        let (a, b) = (a as usize, b as usize);
        let position = each_axis!(positions => Lanes::splat(simd, positions[a]).combine(Lanes::splat(simd, positions[b])));
        let velocity = each_axis!(velocities => Lanes::splat(simd, velocities[a]).combine(Lanes::splat(simd, velocities[b])));
        add_each(&mut sums, kernel.terms(position - own.repeat(), own_velocity.repeat(), velocity));
    }
    let mut total = [own.x; N];
    for (total, both) in total.iter_mut().zip(sums) {
        *total = both.split().0 + both.split().1;
    }
    total
}

#[inline(always)]
fn add_each<T: Scalar, const N: usize>(sums: &mut [T; N], terms: [T; N]) {
    for index in 0..N {
        sums[index] = sums[index] + terms[index];
    }
}
