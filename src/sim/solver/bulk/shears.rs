//! Carries the force across each contact of a grain from one search to the next. That is what lets
//! friction hold at rest.

use glam::Vec3;

use super::particles::Particles;
use crate::sim::state::Shear;

/// Marks the key of a wall, as against the rank of a grain.
pub const WALL: u32 = 1 << 31;

/// By the ranks that the grains had when it was stored. Each pair is under the lower of its two.
#[derive(Default)]
pub struct Shears {
    /// Where the contacts of each rank end in `all`.
    pub ends: Vec<u32>,
    pub all: Vec<Shear>,
}

impl Shears {
    #[inline]
    fn find(&self, rank: u32, other: u32) -> Vec3 {
        let Some(&end) = self.ends.get(rank as usize) else { return Vec3::ZERO };
        let start = rank.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        let own = &self.all[start as usize..end as usize];
        own.iter().find(|shear| shear.other == other).map_or(Vec3::ZERO, |shear| shear.force)
    }

    /// On the first of two grains, which are given by their present ranks.
    #[inline]
    pub fn between(&self, particles: &Particles, a: u32, b: u32) -> Vec3 {
        let [a, b] = [particles.last_ranks[a as usize], particles.last_ranks[b as usize]];
        self.find(a.min(b), a.max(b)) * if a < b { 1.0 } else { -1.0 }
    }

    pub fn on_wall(&self, particles: &Particles, rank: u32, key: u32) -> Vec3 {
        self.find(particles.last_ranks[rank as usize], key | WALL)
    }

    pub fn clear(&mut self) {
        self.ends.clear();
        self.all.clear();
    }

    /// Adds those of the next ranks.
    pub fn extend(&mut self, block: &Self) {
        let before = self.all.len() as u32;
        self.ends.extend(block.ends.iter().map(|end| end + before));
        self.all.extend(&block.all);
    }
}
