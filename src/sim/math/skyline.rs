//! A sparse matrix that is solved directly: LU factors in skyline storage, with no pivoting.
//!
//! Unknowns are put in reverse Cuthill-McKee order, so a chain costs time in proportion to its
//! length. The matrix need not be symmetric, but its pattern must.

use std::cmp::Ordering;

use super::blocks::*;
use super::buffers::refill;

/// Each node has `N` unknowns, which lie side by side.
#[derive(Default)]
pub struct Skyline<const N: usize = 1> {
    /// For each node: its row of blocks.
    rows: Vec<usize>,
    /// For each row, and one more: where its blocks left of the diagonal start in `lower`. Those
    /// of the column with that number are at the same places of `upper`.
    starts: Vec<usize>,
    lower: Vec<Block<N>>,
    upper: Vec<Block<N>>,
    /// Once it is factored, each holds both its own factors, with the inverse of each pivot. To
    /// invert the whole block would lose the soft directions of a very stiff element.
    diagonal: Vec<Block<N>>,
}

impl<const N: usize> Skyline<N> {
    /// A zero matrix over `count` nodes, with room to couple each of `pairs`. It has no storage
    /// until it is [cleared](Self::clear).
    pub fn new(count: usize, pairs: impl Iterator<Item = [usize; 2]>) -> Self {
        let mut neighbours = vec![Vec::new(); count];
        for [a, b] in pairs {
            neighbours[a].push(b);
            neighbours[b].push(a);
        }
        for list in &mut neighbours {
            list.sort_unstable();
            list.dedup();
        }
        let (order, mut rows, mut starts) = (band_order(&neighbours), vec![0; count], vec![0]);
        order.iter().enumerate().for_each(|(row, &node)| rows[node] = row);
        for (row, &node) in order.iter().enumerate() {
            let first = neighbours[node].iter().fold(row, |first, &next| first.min(rows[next]));
            starts.push(starts[row] + row - first);
        }
        Self { rows, starts, ..Self::default() }
    }

    /// Keeps the first `inner` nodes, and adds `border` more that may be coupled to any other.
    pub fn set_border(&mut self, inner: usize, border: usize) {
        self.rows.truncate(inner);
        self.starts.truncate(inner + 1);
        for row in inner..inner + border {
            self.rows.push(row);
            self.starts.push(self.starts[row] + row);
        }
    }

    /// How many blocks lie below the diagonal. A solve takes time in proportion.
    pub fn entries(&self) -> usize {
        self.starts.last().copied().unwrap_or(0)
    }

    /// The place of a node's first unknown in the vectors that [`Self::solve`] takes.
    #[inline]
    pub fn row(&self, node: usize) -> usize {
        self.rows[node] * N
    }

    pub fn clear(&mut self) {
        let (entries, zeros) = (self.entries(), |count| std::iter::repeat_n([[0.0; N]; N], count));
        refill(&mut self.lower, zeros(entries));
        refill(&mut self.upper, zeros(entries));
        refill(&mut self.diagonal, zeros(self.rows.len()));
    }

    /// Adds a block to the rows of one node and the columns of another.
    #[inline(always)]
    pub fn add(&mut self, a: usize, b: usize, block: Block<N>) {
        let (row, column) = (self.rows[a], self.rows[b]);
        let own = match row.cmp(&column) {
            Ordering::Equal => &mut self.diagonal[row],
            Ordering::Greater => &mut self.lower[self.starts[row + 1] + column - row],
            Ordering::Less => &mut self.upper[self.starts[column + 1] + row - column],
        };
        for (entry, value) in own.as_flattened_mut().iter_mut().zip(block.as_flattened()) {
            *entry += value;
        }
    }

    /// Replaces the matrix with its factors, by Doolittle's method.
    pub fn factor(&mut self) {
        let Self { starts, lower, upper, diagonal, .. } = self;
        for row in 0..diagonal.len() {
            let (start, end) = (starts[row], starts[row + 1]);
            let ((earlier_lower, left), (earlier_upper, above)) =
                (lower[..end].split_at_mut(start), upper[..end].split_at_mut(start));
            let (first, mut pivot) = (row - left.len(), diagonal[row]);
            for at in 0..left.len() {
                let other_end = starts[first + at + 1];
                let shared = at.min(other_end - starts[first + at]);
                let own = left[at - shared..at].iter().zip(&above[at - shared..at]);
                let other = other_end - shared..other_end;
                let other = earlier_lower[other.clone()].iter().zip(&earlier_upper[other]);
                let (mut l, mut u) = (left[at], above[at]);
                for ((own_l, own_u), (other_l, other_u)) in own.zip(other) {
                    subtract_product(&mut l, own_l, other_u);
                    subtract_product(&mut u, other_l, own_u);
                }
                divide_by_upper(&mut l, &diagonal[first + at]);
                u.iter_mut().for_each(|column| substitute_forward(&diagonal[first + at], column));
                subtract_product(&mut pivot, &l, &u);
                (left[at], above[at]) = (l, u);
            }
            diagonal[row] = factored(pivot);
        }
    }

    /// Replaces a right-hand side with the solution. Its entries may be vectors, which solves for
    /// each of their components.
    pub fn solve<T: Entry>(&self, values: &mut [T]) {
        let values = values.as_chunks_mut::<N>().0;
        let spans = self.starts.windows(2).map(|span| span[0]..span[1]).enumerate();
        for (row, span) in spans.clone() {
            let mut value = values[row];
            for (known, block) in values[row - span.len()..row].iter().zip(&self.lower[span]) {
                subtract_times(&mut value, block, known);
            }
            substitute_forward(&self.diagonal[row], &mut value);
            values[row] = value;
        }
        for (row, span) in spans.rev() {
            let mut value = values[row];
            substitute_back(&self.diagonal[row], &mut value);
            values[row] = value;
            for (open, block) in values[row - span.len()..row].iter_mut().zip(&self.upper[span]) {
                subtract_times(open, block, &value);
            }
        }
    }
}

/// The nodes in reverse Cuthill-McKee order: breadth first from a far end of each connected part.
fn band_order(neighbours: &[Vec<usize>]) -> Vec<usize> {
    let (mut order, mut visits) = (Vec::new(), vec![0; neighbours.len()]);
    for mut root in 0..neighbours.len() {
        let first = order.len();
        // Each search starts where the last one ended.
        for search in (1..=3).take(if visits[root] == 0 { 3 } else { 0 }) {
            order.truncate(first);
            order.push(root);
            visits[root] = search;
            for at in first.. {
                let Some(&node) = order.get(at) else { break };
                let known = order.len();
                let is_new =
                    |next: &&usize| std::mem::replace(&mut visits[**next], search) < search;
                order.extend(neighbours[node].iter().filter(is_new));
                order[known..].sort_by_key(|&next| neighbours[next].len());
                root = node;
            }
        }
    }
    order.reverse();
    order
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sim::math::Random;

    #[test]
    fn it_solves_a_shuffled_ring_with_a_narrow_band() {
        let (count, mut random) = (101, Random::of(&[1]));
        let pairs = (0..count).map(|k| [k * 37 % count, (k + 1) * 37 % count]);
        let mut matrix = Skyline::<2>::new(count, pairs.clone());
        assert!(matrix.entries() <= 2 * count);
        matrix.clear();
        let wanted: Vec<_> = (0..2 * count).map(|_| random.unit()).collect();
        let mut values = vec![0.0; 2 * count];
        for [a, b] in pairs.flat_map(|[a, b]| [[a, b], [b, a], [a, a]]) {
            let mut entry = |strong| random.unit() + if strong && a == b { 6.0 } else { 0.0 };
            let block = [[entry(true), entry(false)], [entry(false), entry(true)]];
            matrix.add(a, b, block);
            for (i, j) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                values[matrix.row(a) + i] += block[j][i] * wanted[matrix.row(b) + j];
            }
        }
        matrix.factor();
        matrix.solve(&mut values);
        assert!(values.iter().zip(wanted).all(|(found, wanted)| (found - wanted).abs() < 1e-12));
    }
}
