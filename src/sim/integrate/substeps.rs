//! Takes a system through a step: substeps of the chosen integrator, each followed by collision.

use std::ops::Range;

use glam::Vec3;

use super::candidates::{BLOCK, Candidates};
use super::explicit::{EULER, MIDPOINT, RK4, Substep};
use super::implicit::{BACKWARD_EULER, IMPLICIT_MIDPOINT, Newton, TRAPEZOIDAL};
use super::mud::{MudForces, MudParticles};
use super::paths::SubstepPaths;
use super::phase::{Phase, axes, axes_mut};
use super::system::{System, SystemPart};
use crate::interrupt;
use crate::scene::kinds::Integrator;
use crate::sim::collision::{Coefficients, Report};
use crate::sim::context::Context;
use crate::sim::math::lanes::*;
use crate::sim::math::{MAX_SUBSTEPS, RUNAWAY, first_n, parallel_for_each, refill};
use crate::sim::state::{GroupSlice, GroupSliceMut, LiveSpring, is_bounded};

/// A formula may stiffen as its particles move, so it is looked at again after this many substeps.
const REVIEW: u32 = 8;

/// A system with its state, and all the buffers that stepping it takes.
#[derive(Default)]
pub struct Integration {
    system: System,
    phase: Phase,
    substep: Substep,
    newton: Newton,
    mud: MudForces,
    /// Each part's group, and its slots.
    ranges: Vec<(usize, Range<usize>)>,
    /// What the sweep of each block of particles found.
    batches: Vec<(Candidates, Report)>,
    /// For each part of the system.
    reports: Vec<Report>,
}

impl Integration {
    /// Moves copies of these slices of groups through the step. [`Self::write_back`] gives the
    /// result.
    pub fn run<'a>(
        &mut self,
        context: &Context,
        members: impl Iterator<Item = (usize, GroupSlice<'a>)> + Clone,
        springs: impl Iterator<Item = LiveSpring<'a>>,
    ) {
        let settings = &context.model.settings;
        self.system.gather(context, members.clone(), springs, &mut self.phase);
        first_n(&mut self.reports, self.system.parts.len()).iter_mut().for_each(Report::clear);
        let has_mud = self.mud.begin(context, self.system.parts.iter().map(|part| part.group));
        let is_automatic = has_mud || settings.integrator == Integrator::Auto;
        let needed =
            if is_automatic { self.system.stable_substeps(context, &self.phase) } else { 1 };
        self.mud.substeps = settings.substeps.max(needed);
        let mut longest = context.dt / f64::from(self.mud.substeps);
        let (mut elapsed, mut proposal, mut taken) = (0.0, longest, 0_u32);
        while context.dt - elapsed > 1e-9 * context.dt {
            interrupt::check();
            taken += 1;
            if is_automatic && taken.is_multiple_of(REVIEW) {
                let pace = self.system.formula_pace(context, &self.phase, elapsed);
                longest = longest.min((1.0 / pace).max(context.dt / f64::from(MAX_SUBSTEPS)));
            }
            if has_mud {
                self.substep.h = self.begin_with_mud(context, elapsed);
                self.substep.symplectic(context.cpu, &mut self.phase);
                // Diverged particles would bounce without end, or share one cell and so all be
                // neighbours.
                if !self.phase.v.iter().fold(true, |bounded, v| bounded & (v.abs() < RUNAWAY)) {
                    break;
                }
            } else {
                self.substep.begin(context, &mut self.system, &self.phase, elapsed);
                self.substep.h = proposal.min(context.dt - elapsed);
                proposal = self.integrate(context).unwrap_or(longest).min(longest);
            }
            elapsed += self.substep.h;
            if !context.colliders.is_empty() {
                members
                    .clone()
                    .enumerate()
                    .for_each(|(part, (_, slice))| self.collide(context, part, &slice));
            }
        }
    }

    /// The acceleration of each particle of the slice that is given as number `part`, as it is now.
    pub fn accelerations<'a>(
        &mut self,
        context: &Context,
        members: impl Iterator<Item = (usize, GroupSlice<'a>)> + Clone,
        springs: impl Iterator<Item = LiveSpring<'a>>,
        part: usize,
    ) -> Vec<Vec3> {
        self.system.gather(context, members, springs, &mut self.phase);
        self.mud.begin(context, self.system.parts.iter().map(|part| part.group));
        self.begin_with_mud(context, 0.0);
        let slots = self.system.parts[part].slots.clone();
        slots.map(|slot| get(&axes(&self.substep.acceleration), slot)).collect()
    }

    /// Begins a substep with the forces of mud added, and returns the length that it may have.
    fn begin_with_mud(&mut self, context: &Context, elapsed: f64) -> f64 {
        let Self { system, phase, substep, mud, ranges, .. } = self;
        let ([x, y, z], [u, v, w]) = (axes(&phase.x), axes(&phase.v));
        refill(ranges, system.parts.iter().map(|part| (part.group, part.slots.clone())));
        let (state, parts, is_large) =
            ([x, y, z, u, v, w], ranges.iter().cloned(), x.len() > BLOCK);
        // The search starts with a sort, which leaves a thread free for the other forces.
        let jobs: [&mut (dyn FnMut() + Send); 2] =
            [&mut || mud.search(context, parts.clone(), state), &mut || {
                substep.begin(context, system, phase, elapsed)
            }];
        parallel_for_each(is_large, jobs.into_iter(), |job| job());
        let (inverse_mass, drag) = (&system.inverse_mass, &substep.drag);
        let particles = MudParticles { state, inverse_mass, drag, is_first: elapsed == 0.0 };
        mud.apply(context, parts, particles, axes_mut(&mut substep.acceleration))
    }

    /// The last substep in seconds if the system has mud, and otherwise 0.
    pub fn mud_substep(&self, context: &Context) -> f32 {
        let has_mud =
            self.system.parts.iter().any(|part| self.mud.of_group(context, part.group).is_some());
        if has_mud { self.substep.h as f32 } else { 0.0 }
    }

    /// Copies the result for the slice that was given as number `part`, and adds to its report.
    pub fn write_back(
        &mut self,
        context: &Context,
        part: usize,
        mut slice: GroupSliceMut,
        report: &mut Report,
    ) {
        let own @ SystemPart { group, slots, .. } = &self.system.parts[part];
        for axis in 0..3 {
            slice.positions[axis].copy_from_slice(&axes(&self.phase.x)[axis][slots.clone()]);
            slice.velocities[axis].copy_from_slice(&axes(&self.phase.v)[axis][slots.clone()]);
            let residues = &axes(&self.phase.x_residue)[axis][slots.clone()];
            slice.residues[axis].iter_mut().zip(residues).for_each(|(to, from)| *to = *from);
        }
        for target in
            context.kinematic.of_group(*group).filter(|target| own.slot(target.index).is_some())
        {
            let index = target.index - slice.first;
            slice.set(index, target.to, get(&slice.velocities, index));
        }
        report.append(&mut self.reports[part]);
        report.evaluations += self.system.evaluations * slice.len() as u64;
        report.diverged |= !(0..slice.len())
            .all(|index| is_bounded(get(&slice.positions, index), get(&slice.velocities, index)));
    }

    /// Advances by one substep. `Adaptive` may shorten it, and proposes the length of the next.
    fn integrate(&mut self, context: &Context) -> Option<f64> {
        let Self { system, phase, substep, newton, .. } = self;
        match context.model.settings.integrator {
            Integrator::Auto => substep.verlet(context, system, true, phase),
            Integrator::Verlet => substep.verlet(context, system, false, phase),
            Integrator::Symplectic => substep.symplectic(context.cpu, phase),
            Integrator::Euler => substep.runge_kutta(context, system, &EULER, phase),
            Integrator::Midpoint => substep.runge_kutta(context, system, &MIDPOINT, phase),
            Integrator::Rk4 => substep.runge_kutta(context, system, &RK4, phase),
            Integrator::BackwardEuler => {
                newton.advance(&BACKWARD_EULER, context, system, substep, phase)
            }
            Integrator::Trapezoidal => {
                newton.advance(&TRAPEZOIDAL, context, system, substep, phase)
            }
            Integrator::ImplicitMidpoint => {
                newton.advance(&IMPLICIT_MIDPOINT, context, system, substep, phase)
            }
            Integrator::Adaptive => return Some(substep.adaptive(context, system, phase)),
        }
        None
    }

    /// Sweeps the paths that one part took in the substep against the colliders.
    fn collide(&mut self, context: &Context, part: usize, slice: &GroupSlice) {
        let Self { system, phase, substep, batches, .. } = self;
        let SystemPart { group, ref slots, .. } = system.parts[part];
        let own = |flat| axes_mut(flat).map(|column| &mut column[slots.clone()]);
        let ends = GroupSliceMut {
            positions: own(&mut phase.x),
            velocities: own(&mut phase.v),
            residues: own(&mut phase.x_residue),
            first: slice.first,
            births: slice.births,
            born_at: slice.born_at,
            matter: slice.matter,
            topology: slice.topology,
        };
        let mud = self.mud.of_group(context, group);
        let mud =
            mud.map(|mud| Coefficients { friction: mud.friction, restitution: mud.elasticity });
        let paths =
            SubstepPaths { context, group, substep, inverse_mass: &system.inverse_mass, mud };
        let batches = first_n(batches, slots.len().div_ceil(BLOCK));
        parallel_for_each(
            true,
            ends.chunks(BLOCK).zip(batches.iter_mut()),
            |(mut ends, (candidates, report))| {
                let slot = slots.start + ends.first - slice.first;
                vectorised!(context.cpu, simd => paths.collide(simd, slot, &mut ends, candidates, report));
            },
        );
        let first = slots.start;
        for (_, report) in batches {
            for event in &report.absorbed {
                let index = slice.births.partition_point(|&birth| birth < event.birth);
                system.retire(first + index - slice.first);
            }
            self.reports[part].append(report);
        }
    }
}
