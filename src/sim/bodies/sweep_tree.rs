//! A tree of sweeps over a list whose neighbours are already near each other in space.

use crate::geometry::Sweep;
use crate::sim::step::spread;

/// A search is cut into about this many jobs for the threads.
const JOBS: usize = 32;

/// A complete binary tree in one list: node `n` has the children `2n` and `2n + 1`. Each node also
/// says whether anything under it is marked.
pub struct SweepTree(Vec<(Sweep, bool)>);

impl SweepTree {
    pub fn new(leaves: impl ExactSizeIterator<Item = (Sweep, bool)>) -> Self {
        let first = leaves.len().next_power_of_two();
        let mut nodes = vec![(Sweep::EMPTY, false); 2 * first];
        nodes[first..].iter_mut().zip(leaves).for_each(|(node, leaf)| *node = leaf);
        for node in (1..first).rev() {
            let (left, right) = (nodes[2 * node], nodes[2 * node + 1]);
            nodes[node] = (left.0.union(right.0), left.1 || right.1);
        }
        Self(nodes)
    }

    fn leaf(&self, node: usize) -> Option<usize> {
        node.checked_sub(self.0.len() / 2)
    }

    /// Calls `visit` with each leaf that may meet `sweep`.
    pub fn search(&self, sweep: &Sweep, visit: &mut impl FnMut(usize)) {
        let mut node = 1;
        while node > 0 {
            if self.0[node].0.meets(sweep) {
                let Some(leaf) = self.leaf(node) else {
                    node *= 2;
                    continue;
                };
                visit(leaf);
            }
            // Up past every right child, and on to the next sibling.
            node >>= node.trailing_ones();
            node += usize::from(node > 0);
        }
    }

    /// What `keep` makes of each two leaves that may meet, at least one of them marked. A tree
    /// that is searched against itself gives each two once.
    pub fn pairs<T: Send>(
        &self,
        other: &Self,
        keep: impl Fn(usize, usize) -> Option<T> + Sync + Send,
    ) -> Vec<T> {
        let (mut jobs, mut found) = (vec![(1, 1)], Vec::new());
        while (1..JOBS).contains(&jobs.len()) {
            for nodes in std::mem::take(&mut jobs) {
                found.extend(self.open(other, nodes, &mut jobs).and_then(|(a, b)| keep(a, b)));
            }
        }
        let search = |nodes| {
            let (mut pending, mut found) = (vec![nodes], Vec::new());
            while let Some(nodes) = pending.pop() {
                found.extend(self.open(other, nodes, &mut pending).and_then(|(a, b)| keep(a, b)));
            }
            found
        };
        found.extend(spread(jobs, self.0.len() > 1024, search).into_iter().flatten());
        found
    }

    /// Two nodes as leaves, or else adds those pairs of their children that may meet.
    #[inline]
    fn open(
        &self,
        other: &Self,
        (a, b): (usize, usize),
        pending: &mut Vec<(usize, usize)>,
    ) -> Option<(usize, usize)> {
        let mut consider = |a: usize, b: usize| {
            if (self.0[a].1 || other.0[b].1) && self.0[a].0.meets(&other.0[b].0) {
                pending.push((a, b));
            }
        };
        match (self.leaf(a), other.leaf(b)) {
            (Some(a), Some(b)) => return Some((a, b)),
            (Some(_), None) => [2 * b, 2 * b + 1].into_iter().for_each(|b| consider(a, b)),
            (None, Some(_)) => [2 * a, 2 * a + 1].into_iter().for_each(|a| consider(a, b)),
            (None, None) => {
                consider(2 * a, 2 * b);
                consider(2 * a, 2 * b + 1);
                consider(2 * a + 1, 2 * b + 1);
                if a != b || !std::ptr::eq(self, other) {
                    consider(2 * a + 1, 2 * b);
                }
            }
        }
        None
    }
}
