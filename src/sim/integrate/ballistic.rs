//! The default integrator for free particles, in one pass from their state to their collisions.
//!
//! It is the method of `Substep::verlet`. Where the field is uniform, that is exact after its first
//! stage.

use std::ops::Range;

use glam::Vec3;

use super::candidates::{BLOCK, Candidates, Forces, Shared};
use super::sweeps::Sweeps;
use crate::scene::kinds::Integrator;
use crate::sim::collision::{Ground, Report, Room, is_bounded};
use crate::sim::context::Context;
use crate::sim::forces::Field;
use crate::sim::math::lanes::*;
use crate::sim::math::{Decay, compensated_sum};
use crate::sim::state::{Attributes, GroupSliceMut};

pub struct Ballistic<'a> {
    context: &'a Context,
    group: usize,
}

/// Where eight particles go in a step if they meet nothing.
struct Flight<S: Simd> {
    /// The move that their velocity makes, and what their acceleration adds to it.
    travel: Lanes3<S>,
    fall: Lanes3<S>,
    velocity: Lanes3<S>,
    /// `None` if all have the same.
    forces: Option<Forces<S>>,
    mobile: Mask<S>,
}

/// A way to find the flight of the particles from index `at` of their group on.
trait Fly<S: Simd> {
    /// Of the forces on a particle.
    const EVALUATIONS: u64;

    /// See [`Shared::forces`].
    fn shared(&self) -> Option<(Vec3, f32)>;

    fn fly(&self, at: usize, position: Lanes3<S>, velocity: Lanes3<S>) -> Flight<S>;
}

/// Every particle has the same equation of motion.
struct Uniform<S: Simd> {
    applied: Lanes3<S>,
    drag: Lanes<S>,
    step: Lanes<S>,
    decay: Decay<Lanes<S>>,
}

#[derive(Clone, Copy)]
struct Varying<'a> {
    field: &'a Field,
    matter: &'a Attributes,
    step: f32,
}

impl<S: Simd> Uniform<S> {
    #[inline(always)]
    fn new(simd: S, &Varying { field, matter, step }: &Varying) -> Option<Self> {
        let (own, mobile) = (matter.drag.same()?, matter.mobility.same()? == 1.0);
        let massless = field.drag_rate(own, 1.0) == field.drag_rate(own, f32::INFINITY);
        let drag = field.drag_rate(own, matter.mass.same().or(massless.then_some(1.0))?);
        let applied = Lanes3::splat(simd, field.gravity + field.wind * drag);
        let (drag, step) = (Lanes::splat(simd, drag), Lanes::splat(simd, step));
        let decay = Decay::wide(drag, step);
        (mobile && field.is_uniform()).then_some(Self { applied, drag, step, decay })
    }
}

impl<S: Simd> Fly<S> for Uniform<S> {
    const EVALUATIONS: u64 = 1;

    fn shared(&self) -> Option<(Vec3, f32)> {
        Some((self.applied.lane(0), self.drag[0]))
    }

    #[inline(always)]
    fn fly(&self, _: usize, _: Lanes3<S>, velocity: Lanes3<S>) -> Flight<S> {
        let acceleration = self.applied - velocity * self.drag;
        Flight {
            travel: velocity * self.step,
            fall: acceleration * self.decay.second,
            velocity: velocity + acceleration * self.decay.first,
            forces: None,
            mobile: Mask::splat(self.step.simd, true),
        }
    }
}

impl<S: Simd> Fly<S> for Varying<'_> {
    const EVALUATIONS: u64 = 2;

    fn shared(&self) -> Option<(Vec3, f32)> {
        None
    }

    #[inline(always)]
    fn fly(&self, at: usize, position: Lanes3<S>, velocity: Lanes3<S>) -> Flight<S> {
        let (Self { field, matter, step }, simd) = (*self, position.x.simd);
        let (mass, none) = (matter.mass.lanes(simd, at), Lanes3::zero(simd));
        let mobility = matter.mobility.lanes(simd, at);
        let (mobile, inverse_mass) = (mobility.simd_gt(0.0) & mass.simd_gt(0.0), mobility / mass);
        let drag_rate = field.drag_rate(matter.drag.lanes(simd, at), mass);
        // Turbulence is most of the cost, so it is sampled once, by the midpoint rule.
        let gusts = field.gusts(simd, position + velocity * (step / 2.0), step / 2.0);
        let start = field.respond_in(simd, [position, velocity], gusts, inverse_mass, drag_rate);
        let (acceleration, drag) =
            (Lanes3::choose(mobile, start.acceleration, none), mobile.select(start.drag, none.x));
        let Decay { first, second } = Decay::wide(drag, Lanes::splat(simd, step));
        let (travel, fall) = (velocity * step, acceleration * second);
        let predicted = [position + (travel + fall), velocity + acceleration * first];
        let end = field.respond_in(simd, predicted, gusts, inverse_mass, drag_rate);
        let change = (end.acceleration - acceleration * (-(drag * first) + 1.0)) * (second / step);
        let change = Lanes3::choose(mobile, change, none);
        let (applied, velocity_error) = (acceleration + velocity * drag, change * (1.0 / step));
        let forces = Some(Forces { applied, velocity_error, drag });
        Flight { travel, fall, velocity: predicted[1] + change, forces, mobile }
    }
}

impl<'a> Ballistic<'a> {
    /// `None` unless the scene takes the default integrator in whole steps, and no formula acts.
    pub fn new(context: &'a Context, group: usize) -> Option<Self> {
        let settings = &context.model.settings;
        let is_plain = context.fields[group].formulas.is_empty();
        (settings.integrator == Integrator::Auto && settings.substeps == 1 && is_plain)
            .then_some(Self { context, group })
    }

    pub fn advance(
        &self,
        mut chunk: GroupSliceMut,
        candidates: &mut Candidates,
        report: &mut Report,
    ) {
        let Context { ref fields, cpu, dt, .. } = *self.context;
        let varying = Varying { field: &fields[self.group], matter: chunk.matter, step: dt as f32 };
        vectorised!(cpu, simd => match Uniform::new(simd, &varying) {
            Some(uniform) => self.advance_by(simd, &uniform, &mut chunk, candidates, report),
            None => self.advance_by(simd, &varying, &mut chunk, candidates, report),
        });
    }

    #[inline(always)]
    fn advance_by<S: Simd, F: Fly<S>>(
        &self,
        simd: S,
        law: &F,
        chunk: &mut GroupSliceMut,
        candidates: &mut Candidates,
        report: &mut Report,
    ) {
        let (count, mut bounded) = (chunk.len(), true);
        report.evaluations = F::EVALUATIONS * count as u64;
        let mut sweeps =
            Sweeps::new(simd, self.context, self.group, [0.0, self.context.dt], report);
        for first in (0..count).step_by(BLOCK) {
            let block = first..count.min(first + BLOCK);
            candidates.begin(block.clone(), Shared { forces: law.shared(), coefficients: None });
            bounded &= self.advance_clear(simd, law, chunk, block, candidates);
            if !candidates.is_empty() {
                sweeps.add(candidates, chunk);
            }
        }
        sweeps.finish(chunk);
        drop(sweeps);
        report.diverged |= !bounded;
    }

    /// Moves the particles of a block that the broad phase clears, and marks the rest. False if one
    /// has diverged.
    #[inline(always)]
    fn advance_clear<S: Simd>(
        &self,
        simd: S,
        law: &impl Fly<S>,
        chunk: &mut GroupSliceMut,
        block: Range<usize>,
        candidates: &mut Candidates,
    ) -> bool {
        let Context { ref colliders, dt, .. } = *self.context;
        let ground = Ground::of(colliders, [0.0, dt]).map(|ground| ground.proxy);
        // Local slices of one known length keep their addresses in registers, and need one check.
        let (count, has_residues) = (block.len(), chunk.has_residues());
        let mut positions = columns_from(&mut chunk.positions, block.start, count);
        let mut velocities = columns_from(&mut chunk.velocities, block.start, count);
        let mut bounded = Mask::splat(simd, true);
        for at in (0..count).step_by(LANES) {
            let (position, velocity) =
                (Lanes3::load(simd, &positions, at), Lanes3::load(simd, &velocities, at));
            let own = chunk.first + block.start + at;
            let Flight { travel, fall, velocity: end_velocity, forces, mut mobile } =
                law.fly(own, position, velocity);
            if count - at < LANES {
                mobile &= Mask::from_bitmask(simd, first_lanes(count - at));
            }
            let room =
                Room::of_flight(position, travel, fall, chunk.matter.radius.lanes(simd, own));
            let near = candidates.mark((colliders, ground), at, room, mobile);
            if let Some(forces) = &forces {
                candidates.keep_forces(at, forces);
            }
            let mut end = position + (travel + fall);
            if has_residues {
                let residue;
                let old = Lanes3::load(simd, &chunk.residues, block.start + at);
                (end, residue) = compensated_sum(position, travel + fall + old);
                Lanes3::choose(near, old, residue).store(&mut chunk.residues, block.start + at);
            }
            bounded &= is_bounded(end, end_velocity);
            Lanes3::choose(near, position, end).store(&mut positions, at);
            Lanes3::choose(near, velocity, end_velocity).store(&mut velocities, at);
        }
        bounded.all_true()
    }
}

#[inline(always)]
fn columns_from<'a>(
    [x, y, z]: &'a mut [&mut [f32]; 3],
    first: usize,
    count: usize,
) -> [&'a mut [f32]; 3] {
    [&mut x[first..][..count], &mut y[first..][..count], &mut z[first..][..count]]
}
