//! Union-find: sorts numbers into sets that only ever merge.

use super::buffers::refill;

#[derive(Default)]
pub struct DisjointSets(Vec<usize>);

impl DisjointSets {
    /// Puts each number below `count` in a set of its own.
    pub fn reset(&mut self, count: usize) {
        refill(&mut self.0, 0..count);
    }

    /// The least number in the set that has this one.
    pub fn find(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    pub fn union(&mut self, a: usize, b: usize) {
        let [a, b] = [a, b].map(|member| self.find(member));
        self.0[a.max(b)] = a.min(b);
    }
}
