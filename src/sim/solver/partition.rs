//! The parts of a substep that go through a body's slots in order. A large cloth is cut into partitions
//! for them, which springs take side by side. The cuts never depend on the number of springs.

use std::ops::Range;

use glam::Vec3;

use super::columns::{Aerodynamics, Columns, SolverColumns, SolverPart};
use super::project::ColumnsMut;
use crate::sim::collision::Proxy;
use crate::sim::context::Context;
use crate::sim::math::lanes::*;

pub struct Partition<'a> {
    /// Among the island's slots.
    slots: Range<usize>,
    /// Its own share of these columns.
    displacement: [&'a mut [f32]; 3],
    previous: [&'a mut [f32]; 3],
    velocity: [&'a mut [f32]; 3],
    fixed: Fixed<'a>,
}

/// The whole of the columns that it only reads.
#[derive(Clone, Copy)]
struct Fixed<'a> {
    start: &'a Columns,
    applied: &'a Columns,
    inverse_mass: &'a [f32],
    travel: &'a [f32],
    radius: &'a [f32],
    aerodynamics: &'a Option<Aerodynamics>,
}

#[inline(always)]
fn share<'a>([x, y, z]: &'a Columns, slots: &Range<usize>) -> [&'a [f32]; 3] {
    [&x[slots.clone()], &y[slots.clone()], &z[slots.clone()]]
}

#[inline(always)]
fn share_mut<'a>(
    [x, y, z]: &'a mut [impl AsMut<[f32]>; 3],
    slots: &Range<usize>,
) -> [&'a mut [f32]; 3] {
    [&mut x.as_mut()[slots.clone()], &mut y.as_mut()[slots.clone()], &mut z.as_mut()[slots.clone()]]
}

impl SolverColumns {
    /// All the slots of a part, as one partition.
    #[inline]
    pub fn partition(&mut self, slots: &Range<usize>) -> Partition<'_> {
        let Self {
            start,
            displacement,
            previous,
            velocity,
            applied,
            inverse_mass,
            travel,
            radius,
            aerodynamics,
            ..
        } = self;
        Partition {
            slots: slots.clone(),
            displacement: share_mut(displacement, slots),
            previous: share_mut(previous, slots),
            velocity: share_mut(velocity, slots),
            fixed: Fixed { start, applied, inverse_mass, travel, radius, aerodynamics },
        }
    }

    /// Calls `work` with each partition of a part and its number, and joins the lists that it returns.
    #[inline]
    pub fn for_each_partition(
        &mut self,
        part: &SolverPart,
        work: impl Fn(Partition, usize) -> Vec<usize> + Sync,
    ) -> Vec<usize> {
        let (count, width) = part.body.as_ref().map_or((1, 0), |body| body.topology.partitions());
        self.partition(&part.slots).divide(0..count, width, &work)
    }
}

impl<'a> Partition<'a> {
    fn divide(
        mut self,
        numbers: Range<usize>,
        width: usize,
        work: &(impl Fn(Partition, usize) -> Vec<usize> + Sync),
    ) -> Vec<usize> {
        if numbers.len() == 1 {
            return work(self, numbers.start);
        }
        let (middle, cut) = (numbers.start + numbers.len() / 2, numbers.len() / 2 * width);
        let take = |column: &mut &'a mut [f32]| column.split_off_mut(cut..).unwrap_or_default();
        let second = Self {
            slots: self.slots.start + cut..self.slots.end,
            displacement: self.displacement.each_mut().map(take),
            previous: self.previous.each_mut().map(take),
            velocity: self.velocity.each_mut().map(take),
            fixed: self.fixed,
        };
        self.slots.end = second.slots.start;
        let (mut first, second) = rayon::join(
            || self.divide(numbers.start..middle, width, work),
            || second.divide(middle..numbers.end, width, work),
        );
        first.extend(second);
        first
    }

    #[inline(always)]
    pub fn points(&mut self) -> ColumnsMut<'_> {
        ColumnsMut {
            start: share(self.fixed.start, &self.slots),
            displacement: share_mut(&mut self.displacement, &(0..self.slots.len())),
            inverse_mass: &self.fixed.inverse_mass[self.slots.clone()],
        }
    }

    /// Moves every slot as if it were free, with the air's forces taken implicitly.
    #[inline(always)]
    pub fn predict<S: Simd>(&mut self, simd: S, h: f32) {
        // Local slices of one known length keep their addresses in registers, and need one check.
        let (applied, travel) =
            (share(self.fixed.applied, &self.slots), &self.fixed.travel[self.slots.clone()]);
        let own = 0..travel.len();
        let (mut moves, mut previous, velocities) = (
            share_mut(&mut self.displacement, &own),
            share_mut(&mut self.previous, &own),
            share_mut(&mut self.velocity, &own),
        );
        for at in vectors(own.end) {
            let (displacement, mut velocity) =
                (Lanes3::load(simd, &moves, at), Lanes3::load(simd, &velocities, at));
            if let Some(Aerodynamics { air, normal, pressure }) = self.fixed.aerodynamics {
                let at = self.slots.start + at;
                let (wind, normal) =
                    (Lanes3::load(simd, air, at) - velocity, Lanes3::load(simd, normal, at));
                let grip = wind.dot(wind).sqrt() * load(simd, pressure, at) * h;
                velocity = velocity + normal * (wind.dot(normal) * grip / (grip + 1.0));
            }
            displacement.store(&mut previous, at);
            (displacement
                + (velocity + Lanes3::load(simd, &applied, at) * h) * load(simd, travel, at))
            .store(&mut moves, at);
        }
    }

    /// Takes velocities from the motion, and returns the slots that may have met something.
    #[inline(always)]
    pub fn finish<S: Simd>(
        &mut self,
        simd: S,
        context: &Context,
        part: &SolverPart,
        h: f32,
    ) -> Vec<usize> {
        let (mut suspects, colliders, own) = (Vec::new(), &context.colliders, 0..self.slots.len());
        let (mut moves, befores, mut velocities) = (
            share_mut(&mut self.displacement, &own),
            share_mut(&mut self.previous, &own),
            share_mut(&mut self.velocity, &own),
        );
        for at in vectors(own.end) {
            let substep_move = Lanes3::load(simd, &moves, at) - Lanes3::load(simd, &befores, at);
            (substep_move * (1.0 / h)).store(&mut velocities, at);
        }
        if colliders.is_empty() {
            return suspects;
        }
        // Most of a fallen cloth lies on the ground and meets nothing else, and that needs no sweep.
        let limp = part
            .body
            .as_ref()
            .map(|body| body.material)
            .filter(|material| material.elasticity == 0.0 && !context.reports_hits(part.index));
        let ground = limp.and_then(|_| {
            colliders
                .primitives
                .iter()
                .position(|primitive| primitive.is_some_and(|primitive| primitive.is_ground()))
        });
        for at in vectors(own.end) {
            let (previous, displacement) =
                (Lanes3::load(simd, &befores, at), Lanes3::load(simd, &moves, at));
            let (first, fixed) = (self.slots.start + at, self.fixed);
            let (start, radius) =
                (Lanes3::load(simd, fixed.start, first), load(simd, fixed.radius, first));
            let (middle, reach) = Proxy::path_box(
                start + previous,
                start + displacement,
                Lanes3::splat(simd, Vec3::ZERO),
                radius,
            );
            let (mobile, mut near) =
                (load(simd, fixed.inverse_mass, first).simd_gt(0.0).to_bitmask(), [0; 2]);
            for (index, proxy) in colliders.proxies.iter().enumerate() {
                near[usize::from(Some(index) == ground)] |=
                    proxy.near(simd, middle, reach) & mobile;
            }
            suspects.extend(each_lane(near[0]).map(|lane| first + lane));
            if let (Some(plane), Some(material), 1..) =
                (ground.and_then(|index| colliders.primitives[index]), limp, near[1] & !near[0])
            {
                let (lying, (end, substep_move)) = (
                    Mask::from_bitmask(simd, near[1] & !near[0]),
                    plane.lay(simd, start, [previous, displacement], radius, material.friction),
                );
                Lanes3::choose(lying, end, displacement).store(&mut moves, at);
                (Lanes3::choose(lying, substep_move, displacement - previous) * (1.0 / h))
                    .store(&mut velocities, at);
            }
        }
        suspects
    }
}
