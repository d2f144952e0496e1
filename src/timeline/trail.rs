//! The states just before a step, which trails are drawn through. It is a cache, and no part of a
//! state.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::sim::World;

/// A trail is cut short where its states hold more particles than this in all.
const MAX_PARTICLES: usize = 4_000_000;

#[derive(Clone, Debug, Default)]
pub struct TrailHistory {
    /// The steps that are wanted.
    pub length: usize,
    /// Oldest first, and one step apart.
    worlds: VecDeque<Arc<World>>,
}

impl TrailHistory {
    pub fn new(length: usize) -> Self {
        Self { length, worlds: VecDeque::new() }
    }

    /// Takes a state that is about to be stepped.
    pub fn push(&mut self, world: &World) {
        if self.length > 0 {
            self.worlds.push_back(Arc::new(world.clone()));
            let mut particles = 0;
            let fits = |world: &&Arc<World>| {
                particles += world.alive();
                particles <= MAX_PARTICLES
            };
            let kept = self.worlds.iter().rev().take(self.length).take_while(fits).count();
            self.worlds.drain(..self.worlds.len() - kept);
        }
    }

    /// From the latest.
    pub fn worlds(&self) -> impl Iterator<Item = &World> {
        self.worlds.iter().rev().map(|world| &**world)
    }
}
