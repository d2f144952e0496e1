//! Shows each particle those that may be near it, eight at a time.

use glam::Vec3;

use crate::geometry::Grid;
use crate::sim::lanes::*;
use crate::sim::step::spread;

/// Particles that one thread takes at a time.
const BATCH: usize = 512;
/// Where the empty lanes of a last vector are: beyond every radius, with a finite square.
const NOWHERE: f32 = 1e18;

/// Positions on three axes, and then velocities.
pub type Columns<'a> = [&'a [f32]; 6];

/// What a particle makes of those around it.
pub trait Sense: Sync {
    type Output: Copy + Default + Send;

    /// Nothing further than this matters, in metres.
    fn radius(&self) -> f32;

    /// `near` has all that are within the radius, the particle itself, and some that are beyond.
    fn sense<S: Simd>(&self, simd: S, position: Vec3, velocity: Vec3, near: &Near) -> Self::Output;
}

/// Whole vectors of the particles in 27 cells, which those of the middle cell share.
pub struct Near<'a>([&'a [[f32; LANES]]; 6]);

impl Near<'_> {
    pub fn len(&self) -> usize {
        self.0[0].len()
    }

    #[inline(always)]
    pub fn positions<S: Simd>(&self, simd: S, at: usize) -> Lanes3<S> {
        self.three(simd, 0, at)
    }

    #[inline(always)]
    pub fn velocities<S: Simd>(&self, simd: S, at: usize) -> Lanes3<S> {
        self.three(simd, 3, at)
    }

    #[inline(always)]
    fn three<S: Simd>(&self, simd: S, first: usize, at: usize) -> Lanes3<S> {
        Lanes3 {
            x: Lanes::load_array_ref(simd, &self.0[first][at]),
            y: Lanes::load_array_ref(simd, &self.0[first + 1][at]),
            z: Lanes::load_array_ref(simd, &self.0[first + 2][at]),
        }
    }
}

/// What each particle senses, in the order of `parts`.
pub fn survey<T: Sense>(cpu: Cpu, parts: &[Columns], sense: &T) -> Vec<T::Output> {
    let joined: [Vec<f32>; 6];
    let columns = if let [only] = parts {
        *only
    } else {
        joined = std::array::from_fn(|k| parts.iter().flat_map(|part| part[k]).copied().collect());
        joined.each_ref().map(Vec::as_slice)
    };
    let (grid, count) =
        (Grid::new([columns[0], columns[1], columns[2]], sense.radius()), columns[0].len());
    // A vector more lets a row be copied in whole vectors.
    let sorted = spread(columns.into(), count > 8 * BATCH, |column| {
        grid.order
            .iter()
            .map(|&index| column[index as usize])
            .chain([0.0; LANES])
            .collect::<Vec<_>>()
    });
    let sorted: Columns = std::array::from_fn(|k| &sorted[k][..]);

    let batches = spread(
        (0..count).step_by(BATCH).collect(),
        true,
        |first| vectorised!(cpu, simd => survey_batch(simd, &grid, sorted, first..count.min(first + BATCH), sense)),
    );
    let mut results = vec![T::Output::default(); count];
    for (indices, batch) in grid.order.chunks(BATCH).zip(batches) {
        indices.iter().zip(batch).for_each(|(&index, result)| results[index as usize] = result);
    }
    results
}

#[inline(always)]
fn survey_batch<S: Simd, T: Sense>(
    simd: S,
    grid: &Grid,
    sorted: Columns,
    ranks: std::ops::Range<usize>,
    sense: &T,
) -> Vec<T::Output> {
    let (mut results, mut first) = (Vec::with_capacity(ranks.len()), ranks.start);
    let (mut rows, mut gathered) = (Vec::new(), [const { Vec::new() }; 6]);
    while first < ranks.end {
        let (cell, end) = grid.cell_at(first);
        rows.clear();
        let mut count = 0;
        // Each vector's place in the sorted columns, and among the gathered ones.
        grid.around(cell, |row| {
            rows.extend(row.clone().step_by(LANES).map(|from| (from, count + from - row.start)));
            count += row.len();
        });
        for (k, (from, to)) in sorted.iter().zip(&mut gathered).enumerate() {
            to.resize(to.len().max(count + LANES), 0.0);
            for &(rank, at) in &rows {
                to[at..at + LANES].copy_from_slice(&from[rank..rank + LANES]);
            }
            to[count..count + LANES].fill(if k < 3 { NOWHERE } else { 0.0 });
        }

        let vectors = count.div_ceil(LANES);
        let [a, b, c, d, e, f] = &gathered;
        let near = Near([
            whole(a, vectors),
            whole(b, vectors),
            whole(c, vectors),
            whole(d, vectors),
            whole(e, vectors),
            whole(f, vectors),
        ]);
        for rank in first..end.min(ranks.end) {
            let [x, y, z, u, v, w] = sorted;
            results.push(sense.sense(simd, get(&[x, y, z], rank), get(&[u, v, w], rank), &near));
        }
        first = end;
    }
    results
}

#[inline(always)]
fn whole(column: &[f32], vectors: usize) -> &[[f32; LANES]] {
    &column.as_chunks().0[..vectors]
}
