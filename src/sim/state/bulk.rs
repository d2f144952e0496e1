//! What a group of sand or water keeps from step to step, besides its particles.

use std::hash::Hasher;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::column::{Column, copied};

/// The force across one contact of a grain, in newtons.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Shear {
    /// The rank of the other grain, or the key of a wall.
    pub other: u32,
    pub force: Vec3,
}

#[derive(Clone, Debug, Default)]
pub struct BulkState {
    /// Each particle's place in the solver's order at the end of the last step, or [`Self::NEW`].
    pub ranks: Column<u32>,
    /// The seconds that stand for its stiffness. It is 0 before the first step.
    pub period: f32,
    /// How far it is squeezed, over how far it should be at most.
    pub strain: f32,
    /// Whether it has needed more substeps than the limit.
    pub is_cut_short: bool,
    /// How many of its particles there was no room for.
    pub turned_away: u64,
    /// These three are those of all the sand and water, and only the first such group has them: the
    /// joules in it, the contacts of the grains in order of rank, and where those of each rank end.
    pub energy: f32,
    pub shears: Column<Shear>,
    pub ends: Column<u32>,
}

impl BulkState {
    /// The rank of a particle that has not yet been through a step.
    pub const NEW: u32 = u32::MAX;

    /// Takes copies of its columns, in the memory of a `spare` state if there is one.
    pub(super) fn unshare(&mut self, spare: Option<Self>) {
        let (ranks, shears, ends) = spare
            .map_or((None, None, None), |own| (Some(own.ranks), Some(own.shears), Some(own.ends)));
        self.ranks = copied(ranks, &self.ranks);
        self.shears = copied(shears, &self.shears);
        self.ends = copied(ends, &self.ends);
    }

    pub(super) fn hash(&self, hasher: &mut impl Hasher) {
        hasher.write(bytemuck::cast_slice(&[self.period, self.strain]));
        hasher.write(bytemuck::cast_slice(&self.shears));
    }
}
