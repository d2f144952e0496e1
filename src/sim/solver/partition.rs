//! The passes of a substep that go through a part's slots in order: prediction, and the update of
//! velocities. A large cloth is cut into partitions for them, which threads take side by side. The
//! cuts never depend on the number of threads.

use std::ops::Range;

use super::columns::{Aerodynamics, Columns, SolverColumns, SolverPart};
use super::constraints::ColumnsMut;
use crate::sim::collision::{Coefficients, ColliderSet, Room};
use crate::sim::math::lanes::*;
use crate::sim::math::{SKIN, compensated_sum};
use crate::sim::model::LOOKAHEAD;

/// A range of slots, with the right to change them.
pub struct Partition<'a> {
    slots: Range<usize>,
    /// These start at its first slot.
    displacement: [&'a mut [f32]; 3],
    previous: [&'a mut [f32]; 3],
    lookahead: [&'a mut [f32]; 3],
    velocity: [&'a mut [f32]; 3],
    velocity_residue: [&'a mut [f32]; 3],
    near_collider: &'a mut [[u8; 2]],
    shared: Shared<'a>,
}

/// What [`Partition::predict`] does besides moving the slots.
#[derive(Clone, Copy)]
pub struct Prediction {
    /// The last substep left its [`Partition::update_velocities`] to this pass.
    pub owes_velocities: bool,
    /// Some force will need the column `lookahead`.
    pub looks_ahead: bool,
    /// What rounding drops from a velocity is carried to the next substep.
    pub compensates: bool,
}

/// The whole of the columns that it only reads.
#[derive(Clone, Copy)]
struct Shared<'a> {
    start: &'a Columns,
    applied: &'a Columns,
    inverse_mass: &'a [f32],
    drag_rate: &'a [f32],
    radius: &'a [f32],
    aerodynamics: Option<&'a Aerodynamics>,
}

#[inline(always)]
fn slice<'a>([x, y, z]: &'a [impl AsRef<[f32]>; 3], slots: &Range<usize>) -> [&'a [f32]; 3] {
    [&x.as_ref()[slots.clone()], &y.as_ref()[slots.clone()], &z.as_ref()[slots.clone()]]
}

#[inline(always)]
fn slice_mut<'a>(
    [x, y, z]: &'a mut [impl AsMut<[f32]>; 3],
    slots: &Range<usize>,
) -> [&'a mut [f32]; 3] {
    [&mut x.as_mut()[slots.clone()], &mut y.as_mut()[slots.clone()], &mut z.as_mut()[slots.clone()]]
}

/// The velocity after a substep that was predicted with this one. Dividing the whole move by `h`
/// would also give it the rounding of that move.
#[inline(always)]
fn corrected<S: Simd>(velocity: Lanes3<S>, [previous, now]: [Lanes3<S>; 2], h: f32) -> Lanes3<S> {
    velocity + (now - (previous + velocity * h)) * (1.0 / h)
}

impl SolverColumns {
    /// All of these slots, as one partition.
    #[inline]
    pub fn partition(&mut self, slots: &Range<usize>) -> Partition<'_> {
        let Self { start, applied, inverse_mass, drag_rate, radius, .. } = self;
        let aerodynamics = self.has_aerodynamics.then_some(&self.aerodynamics);
        Partition {
            slots: slots.clone(),
            displacement: slice_mut(&mut self.displacement, slots),
            previous: slice_mut(&mut self.previous, slots),
            lookahead: slice_mut(&mut self.lookahead, slots),
            velocity: slice_mut(&mut self.velocity, slots),
            velocity_residue: slice_mut(&mut self.velocity_residue, slots),
            near_collider: &mut self.near_collider[slots.start / LANES..],
            shared: Shared { start, applied, inverse_mass, drag_rate, radius, aerodynamics },
        }
    }

    /// Calls `work` with each partition of a part, and its number.
    #[inline]
    pub fn for_each_partition(
        &mut self,
        part: &SolverPart,
        work: impl Fn(Partition, usize) + Sync,
    ) {
        let (count, width) =
            part.body.as_ref().map_or((1, 0), |(topology, _)| topology.partitions());
        self.partition(&part.slots).divide(0..count, width, &work);
    }
}

impl<'a> Partition<'a> {
    fn divide(
        mut self,
        numbers: Range<usize>,
        width: usize,
        work: &(impl Fn(Partition, usize) + Sync),
    ) {
        if numbers.len() == 1 {
            return work(self, numbers.start);
        }
        let (middle, cut) = (numbers.start + numbers.len() / 2, numbers.len() / 2 * width);
        let take = |column: &mut &'a mut [f32]| column.split_off_mut(cut..).unwrap_or_default();
        let second = Self {
            slots: self.slots.start + cut..self.slots.end,
            displacement: self.displacement.each_mut().map(take),
            previous: self.previous.each_mut().map(take),
            lookahead: self.lookahead.each_mut().map(take),
            velocity: self.velocity.each_mut().map(take),
            velocity_residue: self.velocity_residue.each_mut().map(take),
            near_collider: self.near_collider.split_off_mut(cut / LANES..).unwrap_or_default(),
            shared: self.shared,
        };
        self.slots.end = second.slots.start;
        rayon::join(
            || self.divide(numbers.start..middle, width, work),
            || second.divide(middle..numbers.end, width, work),
        );
    }

    #[inline(always)]
    pub fn points(&mut self) -> ColumnsMut<'_> {
        ColumnsMut {
            start: slice(self.shared.start, &self.slots),
            lookahead: slice(&self.lookahead, &(0..self.slots.len())),
            displacement: slice_mut(&mut self.displacement, &(0..self.slots.len())),
            inverse_mass: &self.shared.inverse_mass[self.slots.clone()],
        }
    }

    /// Moves every slot as if it were free, with the air's forces taken implicitly.
    #[inline(always)]
    pub fn predict<S: Simd>(&mut self, simd: S, options: Prediction, h: f32) {
        let Prediction { owes_velocities, looks_ahead, compensates } = options;
        // Local slices of one known length keep their addresses in registers, and need one check.
        let (shared, slots) = (self.shared, self.slots.clone());
        let (applied, drag_rate) = (slice(shared.applied, &slots), &shared.drag_rate[slots]);
        let own = 0..drag_rate.len();
        let mut moves = slice_mut(&mut self.displacement, &own);
        let mut previous = slice_mut(&mut self.previous, &own);
        let mut lookahead = slice_mut(&mut self.lookahead, &own);
        let mut velocities = slice_mut(&mut self.velocity, &own);
        let mut residues = slice_mut(&mut self.velocity_residue, &own);
        for at in vectors(own.end) {
            let (displacement, mut old) =
                (Lanes3::load(simd, &moves, at), Lanes3::load(simd, &velocities, at));
            if owes_velocities {
                old = corrected(old, [Lanes3::load(simd, &previous, at), displacement], h);
            }
            let drag = load(simd, drag_rate, at);
            let acceleration = Lanes3::load(simd, &applied, at) - old * drag;
            let mut change = acceleration * (Lanes::splat(simd, h) / (drag * h + 1.0));
            if let Some(Aerodynamics { air, normal, pressure }) = shared.aerodynamics {
                let at = self.slots.start + at;
                let (wind, normal) =
                    (Lanes3::load(simd, air, at) - old, Lanes3::load(simd, normal, at));
                let rate = wind.dot(wind).sqrt() * load(simd, pressure, at) * h;
                change = change + normal * ((wind - change).dot(normal) * rate / (rate + 1.0));
            }
            if looks_ahead {
                (displacement + old * (LOOKAHEAD * h)).store(&mut lookahead, at);
            }
            let velocity = if compensates {
                let (velocity, residue) =
                    compensated_sum(old, change + Lanes3::load(simd, &residues, at));
                residue.store(&mut residues, at);
                velocity
            } else {
                old + change
            };
            velocity.store(&mut velocities, at);
            displacement.store(&mut previous, at);
            (displacement + velocity * h).store(&mut moves, at);
        }
    }

    /// Adds to each velocity what constraints have added to its move.
    #[inline(always)]
    pub fn update_velocities<S: Simd>(&mut self, simd: S, h: f32) {
        let own = 0..self.slots.len();
        let (now, previous) = (slice(&self.displacement, &own), slice(&self.previous, &own));
        let mut velocities = slice_mut(&mut self.velocity, &own);
        for at in vectors(own.end) {
            let ends = [Lanes3::load(simd, &previous, at), Lanes3::load(simd, &now, at)];
            corrected(Lanes3::load(simd, &velocities, at), ends, h).store(&mut velocities, at);
        }
    }

    /// The broad phase: marks the slots whose moves came near a collider, for them to be swept.
    ///
    /// A body that does not bounce needs no sweep against a half-space, since it cannot tunnel
    /// through one. So a point that is near nothing but `ground` has its contact answered here.
    #[inline(always)]
    pub fn find_collisions<S: Simd>(
        &mut self,
        simd: S,
        colliders: &ColliderSet,
        ground: Option<(usize, Coefficients)>,
        h: f32,
    ) {
        let (own, shared) = (0..self.slots.len(), self.shared);
        let (mut now, previous, mut velocities) = (
            slice_mut(&mut self.displacement, &own),
            slice_mut(&mut self.previous, &own),
            slice_mut(&mut self.velocity, &own),
        );
        for at in vectors(own.end) {
            let (from, to, first) = (
                Lanes3::load(simd, &previous, at),
                Lanes3::load(simd, &now, at),
                self.slots.start + at,
            );
            let (start, radius) =
                (Lanes3::load(simd, shared.start, first), load(simd, shared.radius, first));
            let room = Room::between(start + from, start + to, Lanes3::zero(simd), radius);
            let (mobile, mut near) =
                (load(simd, shared.inverse_mass, first).simd_gt(0.0).to_bitmask(), [0; 2]);
            let mut several = 0;
            for (index, proxy) in colliders.proxies.iter().enumerate() {
                let lanes = proxy.near(room).to_bitmask() & mobile;
                several |= (near[0] | near[1]) & lanes;
                near[usize::from(ground.is_some_and(|ground| ground.0 == index))] |= lanes;
            }
            self.near_collider[at / LANES] = [near[0] as u8, several as u8];
            if let (Some((index, own)), lying @ 1..) = (ground, near[1] & !near[0])
                && let Some(plane) = &colliders.half_spaces[index]
            {
                let own = own.splat(simd);
                let skin = ((start + to).abs().greatest() + 1.0) * (2.0 * SKIN as f32);
                let contact = plane.contact(simd, start, radius + skin, own);
                let penetration = (-contact.separation - to.dot(contact.normal)).at_least(0.0);
                // Penetration that it began the substep with is mended too, but gives no velocity.
                let old = (-contact.separation - from.dot(contact.normal))
                    .at_least(0.0)
                    .at_most(penetration);
                let (lying, impulse) = (
                    Mask::from_bitmask(simd, lying),
                    contact.impulse(to - from, penetration - old),
                );
                Lanes3::choose(lying, to + impulse + contact.normal * old, to).store(&mut now, at);
                let free = Lanes3::load(simd, &velocities, at);
                Lanes3::choose(lying, (to - from + impulse) * (1.0 / h), free)
                    .store(&mut velocities, at);
            }
        }
    }
}
