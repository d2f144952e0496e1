//! Takes a system through a step: substeps of the chosen integrator, each followed by contact.

use glam::DVec3;

use super::explicit::{self, Substep};
use super::implicit;
use super::mire::Mire;
use super::springs::Spring;
use super::system::{Phase, System, axes, axes_mut};
use crate::scene::kinds::{Integrator, Mud};
use crate::sim::contact::{Flight, Traveller};
use crate::sim::group::Moving;
use crate::sim::lanes::*;
use crate::sim::limits::{MAX_SUBSTEPS, RUNAWAY};
use crate::sim::step::{Context, Report, is_sound};
use crate::sim::threads::spread;

/// Particles that one thread flies at a time.
const BATCH: usize = 128;

pub fn advance(
    context: &Context,
    mut parts: Vec<(usize, Moving)>,
    springs: Vec<Spring>,
) -> Vec<Report> {
    let (mut system, mut phase) = System::gather(context, &parts, &springs);
    let mut reports: Vec<_> = parts.iter().map(|_| Report::default()).collect();
    let settings = &context.model.settings;
    let needed =
        if settings.integrator == Integrator::Auto { system.stable_substeps(&phase) } else { 1 };
    let longest = context.step / f64::from(settings.substeps.max(needed));
    let mut mire = Mire::new(&system, || settings.substeps.max(system.stable_substeps(&phase)));
    let (mut substep, mut elapsed, mut proposal) = (Substep::new(system.slots()), 0.0, longest);
    while context.step - elapsed > 1e-9 * context.step {
        substep.begin(&system, &phase, elapsed);
        if let Some(mire) = &mut mire {
            substep.h = mire.press(&system, &mut substep);
            substep.symplectic(context.cpu, &mut phase);
            reports.iter_mut().for_each(|report| report.substep = substep.h as f32);
            // Runaways would bounce without end, or share one cell, where each is shown all the others.
            if !phase.v.iter().fold(true, |sound, v| sound & (v.abs() < RUNAWAY)) {
                break;
            }
        } else {
            substep.h = proposal.min(context.step - elapsed);
            proposal = integrate(&system, &mut substep, &mut phase).unwrap_or(longest).min(longest);
        }
        elapsed += substep.h;
        for (part, report) in reports.iter_mut().enumerate().filter(|_| !context.scenery.is_empty())
        {
            let mud = mire.as_ref().and_then(|mire| mire.of_part(part));
            let met = collide(&mut system, (part, &parts[part].1), mud, &substep, &mut phase);
            *report = std::mem::take(report).merge(met);
        }
    }

    for ((part, (group, moving)), report) in system.parts.iter().zip(&mut parts).zip(&mut reports) {
        for axis in 0..3 {
            moving.positions[axis].copy_from_slice(&axes(&phase.x)[axis][part.slots.clone()]);
            moving.velocities[axis].copy_from_slice(&axes(&phase.v)[axis][part.slots.clone()]);
        }
        for held in context.held.iter().filter(|held| held.group == *group) {
            if let Some(index) =
                held.index.checked_sub(moving.first).filter(|&index| index < moving.len())
            {
                set(&mut moving.positions, index, held.to);
            }
        }
        report.evaluations = system.evaluations.get() * moving.len() as u64;
        report.diverged |= !(0..moving.len())
            .all(|index| is_sound(get(&moving.positions, index), get(&moving.velocities, index)));
    }
    reports
}

/// Advances `phase` by one substep. `Adaptive` may shorten it, and proposes the next.
fn integrate(system: &System, substep: &mut Substep, phase: &mut Phase) -> Option<f64> {
    match system.context.model.settings.integrator {
        Integrator::Auto => substep.verlet(system, true, phase),
        Integrator::Verlet => substep.verlet(system, false, phase),
        Integrator::Symplectic => substep.symplectic(system.context.cpu, phase),
        Integrator::Euler => substep.runge_kutta(system, &explicit::EULER, phase),
        Integrator::Midpoint => substep.runge_kutta(system, &explicit::MIDPOINT, phase),
        Integrator::Rk4 => substep.runge_kutta(system, &explicit::RK4, phase),
        Integrator::BackwardEuler => implicit::BACKWARD_EULER.advance(system, substep, phase),
        Integrator::Trapezoidal => implicit::TRAPEZOIDAL.advance(system, substep, phase),
        Integrator::ImplicitMidpoint => implicit::IMPLICIT_MIDPOINT.advance(system, substep, phase),
        Integrator::Adaptive => return Some(adapt(system, substep, phase)),
    }
    None
}

fn adapt(system: &System, substep: &mut Substep, phase: &mut Phase) -> f64 {
    let shortest = system.context.step / f64::from(MAX_SUBSTEPS);
    loop {
        substep.runge_kutta(system, &explicit::CASH_KARP, phase);
        let excess =
            f64::from(substep.error(system.context.cpu) / system.context.model.settings.tolerance);
        // The error goes as h⁵. `max` also turns the NaN of an overflow into the smallest factor.
        let factor = (0.9 * libm::pow(excess, -0.2)).max(0.2);
        let proposal = (substep.h * factor.min(5.0)).max(shortest);
        if excess <= 1.0 || substep.h <= shortest {
            return proposal;
        }
        substep.h = proposal;
    }
}

fn collide(
    system: &mut System,
    (part, moving): (usize, &Moving),
    mud: Option<&Mud>,
    substep: &Substep,
    phase: &mut Phase,
) -> Report {
    let (context, group, first) =
        (system.context, system.parts[part].group, system.parts[part].slots.start);
    let mut suspects = Vec::new();
    vectorised!(context.cpu, simd => find_suspects(simd, system, part, moving, substep, phase, &mut suspects));

    let land = |slot: usize, report: &mut Report| {
        let index = moving.first + slot - first;
        let mut traveller = Traveller {
            absorbable: moving.fabric.is_none(),
            ..Traveller::of(group, index, moving.births, moving.matter)
        };
        let at = |flat: &[f32]| get(&axes(flat), slot).as_dvec3();
        let flight = if let Some(mud) = mud {
            (traveller.elasticity, traveller.friction) =
                (mud.elasticity.into(), mud.friction.into());
            Flight::straight(at(&substep.start.x), at(&phase.v))
        } else {
            let (velocity, drag) = (at(&substep.start.v), f64::from(substep.drag[slot]));
            let flight = Flight::new(
                at(&substep.start.x),
                velocity,
                at(&substep.acceleration) + velocity * drag,
                drag,
            )
            .ending(at(&phase.x), at(&phase.v), substep.h);
            // Auto's position is the flight's own, so all that differs is rounding.
            let is_exact = context.model.settings.integrator == Integrator::Auto;
            Flight { drift: if is_exact { DVec3::ZERO } else { flight.drift }, ..flight }
        };
        let is_finite = (flight.path(substep.h).at(1.0) + flight.surge).is_finite();
        let span = [substep.elapsed, substep.elapsed + substep.h];
        is_finite.then(|| context.fly(&traveller, index, flight, span, report))?
    };
    let batches = spread(suspects.chunks(BATCH).collect(), true, |slots| {
        let mut report = Report::default();
        let landings: Vec<_> =
            slots.iter().filter_map(|&slot| Some((slot, land(slot, &mut report)?))).collect();
        (landings, report)
    });

    let mut whole = Report::default();
    for (landings, report) in batches {
        for (slot, end) in landings {
            set(&mut axes_mut(&mut phase.x), slot, end.position.as_vec3());
            set(&mut axes_mut(&mut phase.v), slot, end.velocity.as_vec3());
            if end.absorbed {
                system.retire(slot);
            }
        }
        whole = whole.merge(report);
    }
    whole
}

#[inline(always)]
fn find_suspects<S: Simd>(
    simd: S,
    system: &System,
    part: usize,
    moving: &Moving,
    substep: &Substep,
    phase: &Phase,
    suspects: &mut Vec<usize>,
) {
    let (slots, h) = (system.parts[part].slots.clone(), substep.h as f32);
    for at in slots.clone().step_by(LANES) {
        let (from, to) = (
            Lanes3::load(simd, &axes(&substep.start.x), at),
            Lanes3::load(simd, &axes(&phase.x), at),
        );
        // The parabola's own bulge, unless drag cuts the motion short of it.
        let curve = Lanes3::load(simd, &axes(&substep.acceleration), at).abs() * (h * h / 8.0);
        let travel = Lanes3::load(simd, &axes(&substep.start.v), at).abs() * h + (to - from).abs();
        let radius = moving.matter.radius.lanes(simd, moving.first + at - slots.start);
        let near = system.context.scenery.near(
            simd,
            from,
            to,
            each_axis!(curve, travel => curve.min(travel)),
            radius,
        );
        let mobile = load(simd, &system.inverse_mass, at).simd_gt(0.0).to_bitmask();
        suspects.extend(each_lane(near & mobile).map(|lane| at + lane));
    }
}
