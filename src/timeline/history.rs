//! The states that a run keeps, within a budget of memory.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use super::rides::Rides;
use crate::sim::{Group, World};

/// The ring skips a step for each this many particles, since keeping a state means copying them.
const PARTICLES_PER_SKIP: usize = 100_000;

/// Steps between keyframes, until the budget first fills.
const FIRST_SPACING: i64 = 16;

/// About what the state of a frame takes, and what a node takes in a compiled model.
const FRAME_BYTES: usize = 320;
const NODE_BYTES: usize = 400;

/// States by step, with the memory that they take. A column that several share counts once.
#[derive(Clone, Default)]
struct Snapshots {
    worlds: BTreeMap<i64, (World, Rides)>,
    /// How many of the states have the column at each address.
    users: BTreeMap<usize, usize>,
    bytes: usize,
}

impl Snapshots {
    fn overhead(world: &World) -> usize {
        2 * size_of::<World>()
            + world.groups.len() * size_of::<Group>()
            + world.model.frames.len() * FRAME_BYTES
    }

    /// The address and the size of each thing that a state may share with others.
    fn storage(world: &World) -> impl Iterator<Item = (usize, usize)> {
        let model =
            (Arc::as_ptr(&world.model).addr(), world.model.scene.nodes().len() * NODE_BYTES);
        world.groups.iter().flat_map(Group::storage).chain([model])
    }

    fn insert(&mut self, world: &World, rides: &Rides) {
        self.remove(world.step);
        self.bytes += Self::overhead(world);
        for (address, bytes) in Self::storage(world) {
            let users = self.users.entry(address).or_default();
            self.bytes += if *users == 0 { bytes } else { 0 };
            *users += 1;
        }
        self.worlds.insert(world.step, (world.clone(), rides.clone()));
    }

    fn remove(&mut self, step: i64) {
        let Some((world, _)) = self.worlds.remove(&step) else { return };
        self.bytes -= Self::overhead(&world);
        for (address, bytes) in Self::storage(&world) {
            if let Entry::Occupied(users) =
                self.users.entry(address).and_modify(|users| *users -= 1)
                && *users.get() == 0
            {
                users.remove();
                self.bytes -= bytes;
            }
        }
    }

    fn remove_where(&mut self, unwanted: impl Fn(i64) -> bool) {
        let steps: Vec<_> = self.worlds.keys().copied().filter(|&step| unwanted(step)).collect();
        steps.into_iter().for_each(|step| self.remove(step));
    }

    fn at_or_before(&self, step: i64) -> Option<&(World, Rides)> {
        self.worlds.range(..=step).next_back().map(|(_, world)| world)
    }
}

/// Half the budget is a ring of the states around the playhead. The other half is keyframes across
/// the whole run, whose spacing doubles each time that they fill it. The first state
/// that is recorded is always kept.
#[derive(Clone)]
pub struct History {
    budget: usize,
    ring: Snapshots,
    keyframes: Snapshots,
    spacing: i64,
}

impl History {
    /// `budget` is in bytes.
    pub fn new(budget: usize) -> Self {
        Self {
            budget,
            ring: Snapshots::default(),
            keyframes: Snapshots::default(),
            spacing: FIRST_SPACING,
        }
    }

    pub fn bytes(&self) -> usize {
        self.ring.bytes + self.keyframes.bytes
    }

    pub fn budget(&self) -> usize {
        self.budget
    }

    /// Keeps the states around `playhead`.
    pub fn set_budget(&mut self, budget: usize, playhead: i64) {
        self.budget = budget;
        self.trim(playhead);
    }

    /// The latest state that is kept at or before `step`.
    pub fn nearest(&self, step: i64) -> Option<&(World, Rides)> {
        [&self.keyframes, &self.ring]
            .into_iter()
            .filter_map(|snapshots| snapshots.at_or_before(step))
            .max_by_key(|(world, _)| world.step)
    }

    pub fn record(&mut self, world: &World, rides: &Rides) {
        if world.step % (1 + world.alive() / PARTICLES_PER_SKIP) as i64 == 0 {
            self.ring.insert(world, rides);
        }
        if world.step % self.spacing == 0
            || self.keyframes.worlds.keys().next().is_none_or(|&first| world.step <= first)
        {
            self.keyframes.insert(world, rides);
        }
        self.trim(world.step);
    }

    fn trim(&mut self, playhead: i64) {
        while self.ring.bytes > self.budget / 2 {
            let ends = [self.ring.worlds.keys().next(), self.ring.worlds.keys().next_back()];
            let furthest =
                ends.into_iter().flatten().copied().max_by_key(|step| step.abs_diff(playhead));
            self.ring.remove(furthest.unwrap_or_default());
        }
        while self.keyframes.bytes > self.budget / 2 && self.keyframes.worlds.len() > 1 {
            let first = self.keyframes.worlds.keys().next().copied().unwrap_or(0);
            self.spacing = self.spacing.saturating_mul(2);
            // Step 0 is a multiple of every spacing, so it goes once it is all that could.
            let (spacing, is_last) = (self.spacing, self.keyframes.worlds.len() == 2);
            self.keyframes.remove_where(|step| step != first && (is_last || step % spacing != 0));
        }
    }

    /// Drops the states from `step` on, which an input has made untrue.
    pub fn forget_from(&mut self, step: i64) {
        for snapshots in [&mut self.ring, &mut self.keyframes] {
            while let Some(&last) =
                snapshots.worlds.keys().next_back().filter(|&&last| last >= step)
            {
                snapshots.remove(last);
            }
        }
    }
}
