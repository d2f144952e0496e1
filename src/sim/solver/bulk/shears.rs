//! Carries the force across each contact of a grain from one search to the next. That is what lets
//! friction hold at rest.

use std::sync::Arc;

use glam::Vec3;

use super::particles::Particles;
use crate::sim::math::reserve_for;
use crate::sim::state::{BulkState, Shear};

/// Marks the key of a wall, as against the rank of a grain.
pub const WALL: u32 = 1 << 31;

/// The contacts for each grain that room is made for, which is more than a heap has. Room that is never
/// used takes no memory, but a list that moved as it grew would leave a hole.
pub const CONTACT_ROOM: usize = 5;

/// By the ranks that the grains had when it was stored. Each pair is under the lower of its two.
#[derive(Default)]
pub struct Shears {
    /// Where the contacts of each rank end in `all`. The ranks after the last have none.
    ends: Vec<u32>,
    all: Vec<Shear>,
}

impl Shears {
    #[inline]
    fn find(&self, rank: u32, other: u32) -> Vec3 {
        let Some(&end) = self.ends.get(rank as usize) else { return Vec3::ZERO };
        let start = rank.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        let own = &self.all[start as usize..end as usize];
        own.iter().find(|shear| shear.other == other).map_or(Vec3::ZERO, Shear::force)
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

    /// Empties it, for the contacts of this many grains.
    pub fn clear(&mut self, grains: usize) {
        reserve_for(&mut self.ends, grains);
        reserve_for(&mut self.all, CONTACT_ROOM * grains);
    }

    /// Adds a contact of the grain with this rank, which is no lower than that of any before.
    #[inline]
    pub fn push(&mut self, rank: u32, other: u32, force: Vec3) {
        if force != Vec3::ZERO {
            self.ends.resize(rank as usize + 1, self.all.len() as u32);
            self.ends[rank as usize] += 1;
            self.all.push(Shear::new(other, force));
        }
    }

    /// Trades them for those of a state. The solver holds a state's shears for the length of a step,
    /// since a copy would add a tenth to the memory of a grain.
    pub fn swap(&mut self, state: &mut BulkState) {
        std::mem::swap(&mut self.ends, Arc::make_mut(&mut state.ends));
        std::mem::swap(&mut self.all, Arc::make_mut(&mut state.shears));
    }
}
