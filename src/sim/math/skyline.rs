//! A sparse matrix that is solved directly: LU factors in skyline storage, with no pivoting.
//!
//! Unknowns are put in reverse Cuthill-McKee order, so a chain costs time in proportion to its
//! length. The matrix need not be symmetric, but its pattern must.

use std::ops::{Mul, SubAssign};

use super::buffers::reset;

#[derive(Default)]
pub struct Skyline {
    /// Each node has this many unknowns, which lie side by side.
    width: usize,
    /// For each node: its first row.
    rows: Vec<usize>,
    /// For each row, and one more: where its entries left of the diagonal start in `lower`. Those
    /// of the column with that number are at the same places of `upper`.
    starts: Vec<usize>,
    lower: Vec<f64>,
    upper: Vec<f64>,
    /// Once it is factored: the inverse of each pivot.
    diagonal: Vec<f64>,
}

impl Skyline {
    /// A zero matrix over `count` nodes of `width` unknowns, with room to couple each of `pairs`.
    /// It has no storage until it is [cleared](Self::clear).
    pub fn new(count: usize, width: usize, pairs: impl Iterator<Item = [usize; 2]>) -> Self {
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
        order.iter().enumerate().for_each(|(rank, &node)| rows[node] = rank * width);
        for &node in &order {
            let first =
                neighbours[node].iter().fold(rows[node], |first, &next| first.min(rows[next]));
            for row in rows[node]..rows[node] + width {
                starts.push(starts[row] + row - first);
            }
        }
        Self { width, rows, starts, ..Self::default() }
    }

    /// Keeps the first `inner` nodes, and adds `border` more that may be coupled to any other.
    pub fn set_border(&mut self, inner: usize, border: usize) {
        self.rows.truncate(inner);
        self.starts.truncate(inner * self.width + 1);
        self.rows.extend((inner..inner + border).map(|node| node * self.width));
        for row in inner * self.width..self.rows.len() * self.width {
            self.starts.push(self.starts[row] + row);
        }
    }

    /// How many entries lie below the diagonal. A solve takes time in proportion.
    pub fn entries(&self) -> usize {
        self.starts.last().copied().unwrap_or(0)
    }

    /// The place of a node's first unknown in the vectors that [`Self::solve`] takes.
    #[inline]
    pub fn row(&self, node: usize) -> usize {
        self.rows[node]
    }

    pub fn clear(&mut self) {
        let entries = self.entries();
        reset(&mut self.lower, entries);
        reset(&mut self.upper, entries);
        reset(&mut self.diagonal, self.rows.len() * self.width);
    }

    /// Adds a block, given column by column, to the rows of one node and the columns of another.
    #[inline(always)]
    pub fn add<const N: usize>(&mut self, a: usize, b: usize, block: [[f64; N]; N]) {
        let (top, left) = (self.rows[a], self.rows[b]);
        for (column, values) in (left..).zip(block) {
            for (row, value) in (top..).zip(values) {
                match row.cmp(&column) {
                    std::cmp::Ordering::Equal => self.diagonal[row] += value,
                    std::cmp::Ordering::Greater => {
                        self.lower[self.starts[row + 1] + column - row] += value
                    }
                    std::cmp::Ordering::Less => {
                        self.upper[self.starts[column + 1] + row - column] += value
                    }
                }
            }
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
                    l -= own_l * other_u;
                    u -= other_l * own_u;
                }
                (left[at], above[at]) = (l * diagonal[first + at], u);
                pivot -= left[at] * u;
            }
            diagonal[row] = 1.0 / pivot;
        }
    }

    /// Replaces a right-hand side with the solution. Its entries may be vectors, which solves for
    /// each of their components.
    pub fn solve<T: Copy + SubAssign + Mul<f64, Output = T>>(&self, values: &mut [T]) {
        let spans = self.starts.windows(2).map(|span| span[0]..span[1]).enumerate();
        for (row, span) in spans.clone() {
            let mut value = values[row];
            for (&known, &factor) in values[row - span.len()..row].iter().zip(&self.lower[span]) {
                value -= known * factor;
            }
            values[row] = value;
        }
        for (row, span) in spans.rev() {
            let value = values[row] * self.diagonal[row];
            values[row] = value;
            for (open, &factor) in values[row - span.len()..row].iter_mut().zip(&self.upper[span]) {
                *open -= value * factor;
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
        let mut matrix = Skyline::new(count, 2, pairs.clone());
        assert!(matrix.entries() < 10 * count);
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
