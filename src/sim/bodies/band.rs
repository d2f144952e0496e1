//! The parts of a substep that go through a body's slots in order. A large cloth is cut into bands
//! for them, which threads take side by side. The cuts never depend on the number of threads.

use std::ops::Range;

use glam::Vec3;

use super::project::Points;
use super::slots::{Columns, Part, Sails, Slots};
use crate::sim::contact::Guard;
use crate::sim::lanes::*;
use crate::sim::step::Context;

pub struct Band<'a> {
    /// Among the island's slots.
    slots: Range<usize>,
    /// Its own share of these columns.
    moved: [&'a mut [f32]; 3],
    before: [&'a mut [f32]; 3],
    velocity: [&'a mut [f32]; 3],
    fixed: Fixed<'a>,
}

/// The whole of the columns that it only reads.
#[derive(Clone, Copy)]
struct Fixed<'a> {
    start: &'a Columns,
    thrust: &'a Columns,
    inverse_mass: &'a [f32],
    travel: &'a [f32],
    radius: &'a [f32],
    sails: &'a Option<Sails>,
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

impl Slots {
    /// All the slots of a part, as one band.
    #[inline]
    pub fn band(&mut self, slots: &Range<usize>) -> Band<'_> {
        let Self {
            start,
            moved,
            before,
            velocity,
            thrust,
            inverse_mass,
            travel,
            radius,
            sails,
            ..
        } = self;
        Band {
            slots: slots.clone(),
            moved: share_mut(moved, slots),
            before: share_mut(before, slots),
            velocity: share_mut(velocity, slots),
            fixed: Fixed { start, thrust, inverse_mass, travel, radius, sails },
        }
    }

    /// Calls `work` with each band of a part and its number, and joins the lists that it returns.
    #[inline]
    pub fn in_bands(
        &mut self,
        part: &Part,
        work: impl Fn(Band, usize) -> Vec<usize> + Sync,
    ) -> Vec<usize> {
        let (count, width) = part.body.as_ref().map_or((1, 0), |body| body.fabric.bands());
        self.band(&part.slots).divide(0..count, width, &work)
    }
}

impl<'a> Band<'a> {
    fn divide(
        mut self,
        numbers: Range<usize>,
        width: usize,
        work: &(impl Fn(Band, usize) -> Vec<usize> + Sync),
    ) -> Vec<usize> {
        if numbers.len() == 1 {
            return work(self, numbers.start);
        }
        let (middle, cut) = (numbers.start + numbers.len() / 2, numbers.len() / 2 * width);
        let take = |column: &mut &'a mut [f32]| column.split_off_mut(cut..).unwrap_or_default();
        let second = Self {
            slots: self.slots.start + cut..self.slots.end,
            moved: self.moved.each_mut().map(take),
            before: self.before.each_mut().map(take),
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
    pub fn points(&mut self) -> Points<'_> {
        Points {
            start: share(self.fixed.start, &self.slots),
            moved: share_mut(&mut self.moved, &(0..self.slots.len())),
            inverse_mass: &self.fixed.inverse_mass[self.slots.clone()],
        }
    }

    /// Moves every slot as if it were free, with the air's forces taken implicitly.
    #[inline(always)]
    pub fn predict<S: Simd>(&mut self, simd: S, h: f32) {
        // Local slices of one known length keep their addresses in registers, and need one check.
        let (thrust, travel) =
            (share(self.fixed.thrust, &self.slots), &self.fixed.travel[self.slots.clone()]);
        let own = 0..travel.len();
        let (mut moves, mut before, velocities) = (
            share_mut(&mut self.moved, &own),
            share_mut(&mut self.before, &own),
            share_mut(&mut self.velocity, &own),
        );
        for at in vectors(own.end) {
            let (moved, mut velocity) =
                (Lanes3::load(simd, &moves, at), Lanes3::load(simd, &velocities, at));
            if let Some(Sails { air, normal, pressure }) = self.fixed.sails {
                let at = self.slots.start + at;
                let (wind, normal) =
                    (Lanes3::load(simd, air, at) - velocity, Lanes3::load(simd, normal, at));
                let grip = wind.dot(wind).sqrt() * load(simd, pressure, at) * h;
                velocity = velocity + normal * (wind.dot(normal) * grip / (grip + 1.0));
            }
            moved.store(&mut before, at);
            (moved + (velocity + Lanes3::load(simd, &thrust, at) * h) * load(simd, travel, at))
                .store(&mut moves, at);
        }
    }

    /// Takes velocities from the motion, and returns the slots that may have met something.
    #[inline(always)]
    pub fn finish<S: Simd>(
        &mut self,
        simd: S,
        context: &Context,
        part: &Part,
        h: f32,
    ) -> Vec<usize> {
        let (mut suspects, scenery, own) = (Vec::new(), context.scenery, 0..self.slots.len());
        let (mut moves, befores, mut velocities) = (
            share_mut(&mut self.moved, &own),
            share_mut(&mut self.before, &own),
            share_mut(&mut self.velocity, &own),
        );
        for at in vectors(own.end) {
            let stride = Lanes3::load(simd, &moves, at) - Lanes3::load(simd, &befores, at);
            (stride * (1.0 / h)).store(&mut velocities, at);
        }
        if scenery.is_empty() {
            return suspects;
        }
        // Most of a fallen cloth lies on the ground and meets nothing else, and that needs no sweep.
        let limp = part
            .body
            .as_ref()
            .map(|body| body.material)
            .filter(|material| material.elasticity == 0.0 && !context.watched[part.index]);
        let ground = limp.and_then(|_| {
            scenery.plain.iter().position(|plain| plain.is_some_and(|plain| plain.is_ground()))
        });
        for at in vectors(own.end) {
            let (before, moved) =
                (Lanes3::load(simd, &befores, at), Lanes3::load(simd, &moves, at));
            let (first, fixed) = (self.slots.start + at, self.fixed);
            let (start, radius) =
                (Lanes3::load(simd, fixed.start, first), load(simd, fixed.radius, first));
            let (middle, reach) = Guard::path_box(
                start + before,
                start + moved,
                Lanes3::splat(simd, Vec3::ZERO),
                radius,
            );
            let (mobile, mut near) =
                (load(simd, fixed.inverse_mass, first).simd_gt(0.0).to_bitmask(), [0; 2]);
            for (index, guard) in scenery.guards.iter().enumerate() {
                near[usize::from(Some(index) == ground)] |=
                    guard.near(simd, middle, reach) & mobile;
            }
            suspects.extend(each_lane(near[0]).map(|lane| first + lane));
            if let (Some(plane), Some(material), 1..) =
                (ground.and_then(|index| scenery.plain[index]), limp, near[1] & !near[0])
            {
                let (lying, (end, stride)) = (
                    Mask::from_bitmask(simd, near[1] & !near[0]),
                    plane.lay(simd, start, [before, moved], radius, material.friction),
                );
                Lanes3::choose(lying, end, moved).store(&mut moves, at);
                (Lanes3::choose(lying, stride, moved - before) * (1.0 / h))
                    .store(&mut velocities, at);
            }
        }
        suspects
    }
}
