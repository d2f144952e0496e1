//! Shows particles those that may be near them. Eight that lie side by side share one list.

use std::ops::Range;

use crate::geometry::Grid;
use crate::sim::lanes::*;
use crate::sim::threads::spread;

/// Particles that one thread takes at a time.
const BATCH: usize = 512;

/// Positions on three axes, and then velocities.
pub type Columns<'a> = [&'a [f32]; 6];

/// Eight positions, and their velocities.
pub type States<S> = [Lanes3<S>; 2];

/// What a particle makes of those around it.
pub trait Sense: Sync {
    /// Nothing further than this matters, in metres.
    fn radius(&self) -> f32;

    /// Four numbers for each of eight particles. `near` has all that are within the radius of any
    /// of them, the eight themselves, and some that are beyond.
    fn sense<S: Simd>(&self, simd: S, own: States<S>, near: Near) -> [Lanes<S>; 4];
}

pub struct Near<'a> {
    pub ranks: &'a [u32],
    sorted: Columns<'a>,
}

impl Near<'_> {
    /// One of them, in every lane.
    #[inline(always)]
    pub fn get<S: Simd>(&self, simd: S, rank: u32) -> States<S> {
        let ([x, y, z, u, v, w], rank) = (self.sorted, rank as usize);
        [Lanes3::splat(simd, get(&[x, y, z], rank)), Lanes3::splat(simd, get(&[u, v, w], rank))]
    }
}

/// What each particle senses, in the order of `parts`.
pub fn survey(cpu: Cpu, parts: &[Columns], sense: &impl Sense) -> Vec<[f32; 4]> {
    let joined: [Vec<f32>; 6];
    let columns = if let [only] = parts {
        *only
    } else {
        joined = std::array::from_fn(|k| parts.iter().flat_map(|part| part[k]).copied().collect());
        joined.each_ref().map(Vec::as_slice)
    };
    let (grid, count) =
        (Grid::new([columns[0], columns[1], columns[2]], sense.radius()), columns[0].len());
    // A vector more lets a row be read in whole vectors.
    let sorted = spread(columns.into(), count > 8 * BATCH, |column| {
        let mut sorted = Vec::with_capacity(count + LANES);
        sorted.extend(grid.order.iter().map(|&index| column[index as usize]));
        sorted.extend([0.0; LANES]);
        sorted
    });
    let sorted: Columns = std::array::from_fn(|k| &sorted[k][..]);

    let batches = spread((0..count).step_by(BATCH).collect(), true, |first| {
        let ranks = first..count.min(first + BATCH);
        vectorised!(cpu, simd => survey_batch(simd, &grid, sorted, ranks, sense))
    });
    let mut results = vec![[0.0; 4]; count];
    for (indices, batch) in grid.order.chunks(BATCH).zip(batches) {
        indices.iter().zip(batch).for_each(|(&index, result)| results[index as usize] = result);
    }
    results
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
fn survey_batch<S: Simd>(
    simd: S,
    grid: &Grid,
    [x, y, z, u, v, w]: Columns,
    mut ranks: Range<usize>,
    sense: &impl Sense,
) -> Vec<[f32; 4]> {
    // Slices of one known length need one check of their bounds.
    let all = x.len();
    let sorted @ [x, y, z, u, v, w] = [x, &y[..all], &z[..all], &u[..all], &v[..all], &w[..all]];
    let (mut results, mut rows, mut near) =
        (Vec::with_capacity(ranks.len()), Vec::new(), Vec::new());
    // A little more, since distances are rounded.
    let reach = sense.radius() * sense.radius() * 1.001;
    while !ranks.is_empty() {
        let company =
            ranks.start..grid.row_end(ranks.start).min(ranks.start + LANES).min(ranks.end);
        let own = [
            Lanes3::load(simd, &[x, y, z], company.start),
            Lanes3::load(simd, &[u, v, w], company.start),
        ];
        let (mut low, mut high) = (own[0].lane(0), own[0].lane(0));
        for rank in company.clone() {
            (low, high) = (low.min(get(&[x, y, z], rank)), high.max(get(&[x, y, z], rank)));
        }
        let (low, high) = (Lanes3::splat(simd, low), Lanes3::splat(simd, high));

        rows.clear();
        grid.around(company.clone(), |row| rows.push(row));
        near.resize(near.len().max(rows.iter().map(Range::len).sum::<usize>() + LANES), 0);
        let (mut count, near) = (0, &mut near[..]);
        for row in &rows {
            for at in row.clone().step_by(LANES) {
                let other = Lanes3::load(simd, &[x, y, z], at);
                let beyond = each_axis!(other, low, high => other - other.max(low).min(high));
                let in_row = (1 << (row.end - at).min(LANES)) - 1;
                let bits = beyond.dot(beyond).simd_le(reach).to_bitmask() as u8 & in_row as u8;
                let places =
                    fearless_simd::u32x8::load_array_ref(simd, &SET_BITS[usize::from(bits)]);
                (places + at as u32).store_slice(&mut near[count..count + LANES]);
                count += bits.count_ones() as usize;
            }
        }

        let [a, b, c, d] = sense.sense(simd, own, Near { ranks: &near[..count], sorted });
        results.extend((0..company.len()).map(|lane| [a[lane], b[lane], c[lane], d[lane]]));
        ranks.start = company.end;
    }
    results
}
