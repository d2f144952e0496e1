//! Measures how far a cloth departs from its material, where the substeps are too long to give it
//! its true stiffness.

use super::columns::SolverPart;
use crate::sim::context::Context;
use crate::sim::forces::sheet_strains;
use crate::sim::model::{Constraint, Form};
use crate::sim::state::Group;

/// Steps from one look to the next.
const INTERVAL: i64 = 8;

/// The strain is averaged over about this many seconds, so that the jolt of an impact does not
/// count.
const SMOOTHING: f64 = 1.0;

/// Updates [`Group::excess_strain`] after a step. A drag is no measurement, so it is left out.
pub fn watch_strain(context: &Context, part: &SolverPart, group: &mut Group) {
    let Some((topology, material)) = &part.body else { return };
    let is_due = context.step.rem_euclid(INTERVAL) == 0 && context.kinematic.gripped.is_none();
    if !is_due || topology.form != Form::Cloth || part.resolution.stretch {
        return;
    }
    // A projection acts as a stiffness of 1 / (mobility·h²). The true strain is less by that ratio.
    let (mut sum, mut count, h) = (0.0, 0.0_f32, group.substep);
    let mut count_in = |strain: f32, stiffness: f32, mobility: f32| {
        sum += strain.max(0.0)
            * (1.0 - 1.0 / part.resolution.overload(stiffness, mobility, h).max(1.0));
        count += 1.0;
    };
    let inverse_mass = |point| 1.0 / group.matter.mass.get(point);
    if topology.is_grid() {
        for &Constraint { points: [a, b], rest, weight } in
            topology.stretch.constraints.iter().filter(|link| link.weight > 0.0)
        {
            let strain = group.position(a).distance(group.position(b)) / rest - 1.0;
            count_in(strain, material.stretch * weight, inverse_mass(a) + inverse_mass(b));
        }
    } else {
        sheet_strains(
            topology,
            material,
            |point| group.precise_position(point),
            |strain| {
                if strain.is_thread {
                    count_in(strain.value, strain.stiffness, strain.mobility(inverse_mass));
                }
            },
        );
    }
    let ([smoothed, worst], pace) =
        (group.excess_strain, -libm::expm1(-context.dt * INTERVAL as f64 / SMOOTHING));
    let smoothed = smoothed + (sum / count.max(1.0) - smoothed) * pace as f32;
    group.excess_strain = [smoothed, worst.max(smoothed)];
}

/// Updates [`Group::excess_energy`] after a step, which made kinks of this many joules.
/// The cloth's own energy is that of its motion, and of a fall through its own size.
pub fn watch_kinks(context: &Context, part: &SolverPart, group: &mut Group, kinks: f64) {
    let Some((topology, _)) = part.body.as_ref().filter(|_| kinks > 0.0) else { return };
    if context.kinematic.gripped.is_none() {
        let fall = context.fields[part.group].gravity.length() * topology.span;
        let energy = |point| {
            group.matter.mass.get(point) * (fall + group.velocity(point).length_squared() / 2.0)
        };
        group.peak_energy = group.peak_energy.max((0..group.len()).map(energy).sum());
        let kinks = kinks as f32;
        group.excess_energy = group.excess_energy.max(kinks / (group.peak_energy + kinks));
    }
}
