//! The particles of a block that the broad phase could not clear, with what their sweeps need.

use std::ops::Range;

use glam::Vec3;

use crate::sim::collision::{Coefficients, ColliderSet, Packet, Room};
use crate::sim::math::first_n;
use crate::sim::math::lanes::*;
use crate::sim::state::{Attribute, GroupSliceMut};

/// Particles that go through the broad phase together, and are still in the cache for their sweeps.
pub const BLOCK: usize = 1024;

/// The equation of motion of eight particles. See `Trajectory` for the units.
#[derive(Clone, Copy)]
pub struct Forces<S: Simd> {
    pub applied: Lanes3<S>,
    pub velocity_error: Lanes3<S>,
    pub drag: Lanes<S>,
}

/// What every particle of a block has in common.
#[derive(Clone, Copy, Default)]
pub struct Shared {
    /// Their applied acceleration and their rate of drag.
    pub forces: Option<(Vec3, f32)>,
    /// These replace their own.
    pub coefficients: Option<Coefficients>,
}

/// Eight indices in a slice.
#[derive(Clone, Copy)]
pub enum Pick<'a> {
    /// This one and those after it.
    Run(usize),
    Each(&'a [usize; LANES]),
}

#[derive(Default)]
pub struct Candidates {
    /// Indices in the slice.
    block: Range<usize>,
    shared: Shared,
    /// For each vector of the block, a bit for each particle: those that are near the ground alone,
    /// and those that are near anything else.
    by_ground: Vec<u8>,
    by_others: Vec<u8>,
    /// Unless they are shared: the [`Forces`] of each particle of the block.
    applied: [Vec<f32>; 3],
    velocity_error: [Vec<f32>; 3],
    drag: Vec<f32>,
    /// Indices in the block, with spare room after the `listed` ones.
    list: Vec<u16>,
    listed: usize,
}

impl Candidates {
    pub fn begin(&mut self, block: Range<usize>, shared: Shared) {
        let room = block.len().next_multiple_of(64);
        for marks in [&mut self.by_ground, &mut self.by_others] {
            marks.clear();
            marks.resize(room / LANES, 0);
        }
        first_n(&mut self.list, room + LANES);
        if shared.forces.is_none() {
            for column in
                self.applied.iter_mut().chain(&mut self.velocity_error).chain([&mut self.drag])
            {
                first_n(column, room);
            }
        }
        (self.block, self.shared) = (block, shared);
    }

    /// The broad phase for these `lanes` of the vector that starts at index `at` of the block.
    /// `ground` is the index of the ground's proxy. Returns the lanes that it marked.
    #[inline(always)]
    pub fn mark<S: Simd>(
        &mut self,
        (colliders, ground): (&ColliderSet, Option<usize>),
        at: usize,
        room: Room<S>,
        lanes: Mask<S>,
    ) -> Mask<S> {
        let by_others = lanes & colliders.near_all_but(ground.unwrap_or(usize::MAX), room);
        let near = match ground {
            Some(ground) => by_others | lanes & colliders.proxies[ground].near(room),
            None => by_others,
        };
        self.by_others[at / LANES] = by_others.to_bitmask() as u8;
        self.by_ground[at / LANES] = (near & !by_others).to_bitmask() as u8;
        near
    }

    #[inline(always)]
    pub fn keep_forces<S: Simd>(&mut self, at: usize, forces: &Forces<S>) {
        forces.applied.store(&mut self.applied, at);
        forces.velocity_error.store(&mut self.velocity_error, at);
        store(forces.drag, &mut self.drag, at);
    }

    pub fn is_empty(&self) -> bool {
        self.by_ground.iter().chain(&self.by_others).fold(0, |any, marks| any | marks) == 0
    }

    #[inline(always)]
    pub fn vectors(&self) -> usize {
        self.block.len().div_ceil(LANES)
    }

    /// Where a vector of the block starts in the slice, and its lanes that are near the ground alone.
    #[inline(always)]
    pub fn by_ground(&self, vector: usize) -> (usize, u64) {
        (self.block.start + vector * LANES, self.by_ground[vector].into())
    }

    #[inline(always)]
    pub fn unmark_by_ground(&mut self, vector: usize, lanes: u64) {
        self.by_ground[vector] &= !lanes as u8;
    }

    /// Makes [`Self::batches`] give those that are near the ground alone.
    #[inline(always)]
    pub fn list_by_ground(&mut self) {
        self.listed = list_marked(&self.by_ground, &mut self.list);
    }

    #[inline(always)]
    pub fn list_by_others(&mut self) {
        self.listed = list_marked(&self.by_others, &mut self.list);
    }

    /// Indices in the slice, and a bit for each that is real. The rest repeat the last.
    #[inline(always)]
    pub fn batches(&self) -> impl Iterator<Item = ([usize; LANES], u64)> {
        self.list[..self.listed].chunks(LANES).map(|batch| {
            let index = |lane: usize| usize::from(batch[lane.min(batch.len() - 1)]);
            (std::array::from_fn(|lane| self.block.start + index(lane)), first_lanes(batch.len()))
        })
    }

    /// These particles at the start of a sweep of `duration` seconds.
    #[inline(always)]
    pub fn packet<S: Simd>(
        &self,
        simd: S,
        pick: Pick,
        duration: f32,
        slice: &GroupSliceMut,
    ) -> Packet<S> {
        let mut packet = Packet {
            position: pick.vectors(simd, &slice.positions, 0),
            velocity: pick.vectors(simd, &slice.velocities, 0),
            radius: pick.attribute(simd, &slice.matter.radius, slice.first),
            coefficients: match self.shared.coefficients {
                Some(shared) => shared.splat(simd),
                None => Coefficients {
                    friction: pick.attribute(simd, &slice.matter.friction, slice.first),
                    restitution: pick.attribute(simd, &slice.matter.elasticity, slice.first),
                },
            },
            left: Lanes::splat(simd, duration),
            ..Packet::empty(simd)
        };
        if slice.has_residues() {
            packet.residue = pick.vectors(simd, &slice.residues, 0);
        }
        if let Some((applied, drag)) = self.shared.forces {
            (packet.applied, packet.drag) =
                (Lanes3::splat(simd, applied), Lanes::splat(simd, drag));
        } else {
            packet.applied = pick.vectors(simd, &self.applied, self.block.start);
            packet.velocity_error = pick.vectors(simd, &self.velocity_error, self.block.start);
            packet.drag = pick.numbers(simd, &self.drag, self.block.start);
        }
        packet
    }
}

/// Writes the index of each bit that is set, and returns how many there are.
#[inline(always)]
fn list_marked(marks: &[u8], list: &mut [u16]) -> usize {
    let mut count = 0;
    for (word, &bytes) in marks.as_chunks().0.iter().enumerate() {
        for bit in each_lane(u64::from_le_bytes(bytes)) {
            list[count] = (word * 64 + bit) as u16;
            count += 1;
        }
    }
    count
}

impl Pick<'_> {
    /// From a column whose first value is that of index `first`.
    #[inline(always)]
    fn numbers<S: Simd>(self, simd: S, column: &[f32], first: usize) -> Lanes<S> {
        match self {
            Self::Run(at) => load(simd, column, at - first),
            Self::Each(indices) => gather(simd, column, &indices.map(|index| index - first)),
        }
    }

    #[inline(always)]
    fn vectors<S: Simd>(
        self,
        simd: S,
        columns: &[impl AsRef<[f32]>; 3],
        first: usize,
    ) -> Lanes3<S> {
        match self {
            Self::Run(at) => Lanes3::load(simd, columns, at - first),
            Self::Each(indices) => {
                Lanes3::gather(simd, columns, &indices.map(|index| index - first))
            }
        }
    }

    /// `first` is the index in the group of the slice's first particle.
    #[inline(always)]
    fn attribute<S: Simd>(self, simd: S, attribute: &Attribute, first: usize) -> Lanes<S> {
        match attribute {
            Attribute::Same(value) => Lanes::splat(simd, *value),
            Attribute::Each(column) => self.numbers(simd, &column[first..], 0),
        }
    }
}
