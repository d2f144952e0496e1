//! The paths that a system's particles took in a substep, as continuous collision follows them.

use glam::Vec3;

use super::candidates::{Candidates, Forces, Shared};
use super::explicit::Substep;
use super::phase::axes;
use super::sweeps::Sweeps;
use crate::scene::kinds::Integrator;
use crate::sim::collision::{Coefficients, Ground, Report, Room, SweptParticle, Trajectory};
use crate::sim::context::Context;
use crate::sim::math::Decay;
use crate::sim::math::lanes::*;
use crate::sim::state::GroupSliceMut;

/// Those of one group.
pub struct SubstepPaths<'a> {
    pub context: &'a Context,
    pub group: usize,
    pub substep: &'a Substep,
    /// For each slot.
    pub inverse_mass: &'a [f32],
    /// Its surface, if it is mud. Mud moves in straight lines.
    pub mud: Option<Coefficients>,
}

impl SubstepPaths<'_> {
    /// Corrects the `ends` of one block of particles, from slot `first` on, for what they meet.
    #[inline(always)]
    pub fn collide<S: Simd>(
        &self,
        simd: S,
        first: usize,
        ends: &mut GroupSliceMut,
        candidates: &mut Candidates,
        report: &mut Report,
    ) {
        let Self { context, substep, mud, .. } = *self;
        let span = [substep.elapsed, substep.elapsed + substep.h];
        if mud.is_none() && context.model.settings.integrator != Integrator::Auto {
            for at in (0..ends.len()).step_by(LANES) {
                for lane in each_lane(self.near(simd, first + at, ends, at).to_bitmask()) {
                    self.sweep_with_errors(first + at + lane, ends, at + lane, span, report);
                }
            }
            return;
        }
        let forces = mud.map(|_| (Vec3::ZERO, 0.0));
        candidates.begin(0..ends.len(), Shared { forces, coefficients: mud });
        let ground = Ground::of(&context.colliders, span).map(|ground| ground.proxy);
        for at in (0..ends.len()).step_by(LANES) {
            self.mark(simd, first + at, (ends, at), ground, candidates);
        }
        if !candidates.is_empty() {
            let mut sweeps = Sweeps::new(simd, context, self.group, span, report);
            sweeps.add(candidates, ends);
            sweeps.finish(ends);
        }
    }

    /// The broad phase for eight particles. Those that it marks go back to their start.
    #[inline(always)]
    fn mark<S: Simd>(
        &self,
        simd: S,
        slot: usize,
        (ends, at): (&mut GroupSliceMut, usize),
        ground: Option<usize>,
        candidates: &mut Candidates,
    ) {
        let Substep { start, acceleration, drag, h, .. } = self.substep;
        let (h, end_velocity) =
            (Lanes::splat(simd, *h as f32), Lanes3::load(simd, &ends.velocities, at));
        let (mut velocity, mut fall) = (end_velocity, Lanes3::zero(simd));
        if self.mud.is_none() {
            let (acceleration, drag) =
                (Lanes3::load(simd, &axes(acceleration), slot), load(simd, drag, slot));
            let Decay { first, second } = Decay::wide(drag, h);
            (velocity, fall) = (Lanes3::load(simd, &axes(&start.v), slot), acceleration * second);
            let velocity_error = ((end_velocity - velocity) - acceleration * first) * h.recip();
            let applied = acceleration + velocity * drag;
            candidates.keep_forces(at, &Forces { applied, velocity_error, drag });
        }
        let from = Lanes3::load(simd, &axes(&start.x), slot);
        let room = Room::of_flight(
            from,
            velocity * h,
            fall,
            ends.matter.radius.lanes(simd, ends.first + at),
        );
        let mobile = load(simd, self.inverse_mass, slot).simd_gt(0.0);
        let near = candidates.mark((&self.context.colliders, ground), at, room, mobile);
        if near.any_true() {
            let residue = Lanes3::load(simd, &axes(&start.x_residue), slot);
            for (start, columns) in [
                (from, &mut ends.positions),
                (residue, &mut ends.residues),
                (velocity, &mut ends.velocities),
            ] {
                Lanes3::choose(near, start, Lanes3::load(simd, columns, at)).store(columns, at);
            }
        }
    }

    /// Those of eight particles whose path, as any integrator takes it, comes near a collider.
    #[inline(always)]
    fn near<S: Simd>(&self, simd: S, slot: usize, ends: &GroupSliceMut, at: usize) -> Mask<S> {
        let (Substep { start, acceleration, .. }, h) = (self.substep, self.substep.h as f32);
        let (from, to) =
            (Lanes3::load(simd, &axes(&start.x), slot), Lanes3::load(simd, &ends.positions, at));
        // A parabola strays at most a·h²/8 from its chord, and no further than drag lets it travel.
        let curve = Lanes3::load(simd, &axes(acceleration), slot).abs() * (h * h / 8.0);
        let travel = Lanes3::load(simd, &axes(&start.v), slot).abs() * h + (to - from).abs();
        let bulge = each_axis!(curve, travel => curve.at_most(travel));
        let room = Room::between(from, to, bulge, ends.matter.radius.lanes(simd, ends.first + at));
        self.context.colliders.near(room) & load(simd, self.inverse_mass, slot).simd_gt(0.0)
    }

    /// Only the scalar sweep follows an integrator whose positions are not the exact trajectory's.
    fn sweep_with_errors(
        &self,
        slot: usize,
        ends: &mut GroupSliceMut,
        index: usize,
        span: [f64; 2],
        report: &mut Report,
    ) {
        let Substep { start, acceleration, drag, h, .. } = self.substep;
        let own = SweptParticle::of(self.group, ends.first + index, ends.births, ends.matter);
        let particle = SweptParticle { absorbable: ends.topology.is_none(), ..own };
        let (velocity, drag) = (get(&axes(&start.v), slot).as_dvec3(), f64::from(drag[slot]));
        let applied = get(&axes(acceleration), slot).as_dvec3() + velocity * drag;
        let trajectory = Trajectory::new(start.precise_position(slot), velocity, applied, drag)
            .ending(ends.precise_position(index), get(&ends.velocities, index).into(), *h);
        if (trajectory.path(*h).at(1.0) + trajectory.velocity_error).is_finite()
            && let Some(end) = self.context.sweep(&particle, trajectory, span, report)
        {
            ends.set_precise(index, end.position, end.velocity.as_vec3());
        }
    }
}
