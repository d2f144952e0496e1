//! The forces of formulas, for the particles of an island on constraints.

use smallvec::SmallVec;

use super::columns::{Columns, SolverColumns, SolverPart};
use crate::sim::context::Context;
use crate::sim::forces::Subject;
use crate::sim::math::MAX_SUBSTEPS;
use crate::sim::math::lanes::*;
use crate::sim::state::Group;

#[derive(Default)]
pub struct FormulaForces {
    /// The accelerations that the rest of the field gives.
    steady: Columns,
}

/// The parts that a formula acts on.
pub fn driven<'a>(
    context: &Context,
    parts: &'a [SolverPart],
) -> impl Iterator<Item = &'a SolverPart> {
    parts.iter().filter(|part| !context.fields[part.group].formulas.is_empty())
}

/// The substeps that the formulas call for.
pub fn substep_count(context: &Context, parts: &[SolverPart], groups: &[Group]) -> u32 {
    let mut pace = 0.0_f64;
    for part in driven(context, parts) {
        let mut subjects =
            part.members().map(|(index, _)| Subject::of(&groups[part.group], index)).peekable();
        while subjects.peek().is_some() {
            let batch: SmallVec<[_; LANES]> = subjects.by_ref().take(LANES).collect();
            pace = pace.max(context.fields[part.group].formulas.pace(
                context.time,
                context.dt,
                &batch,
            ));
        }
    }
    ((pace * context.dt).ceil() as u32).min(MAX_SUBSTEPS)
}

impl FormulaForces {
    /// Sets the accelerations of the substep that starts `now` seconds into the step.
    pub fn apply(
        &mut self,
        context: &Context,
        (parts, groups): (&[SolverPart], &[Group]),
        columns: &mut SolverColumns,
        now: f64,
    ) {
        if now == 0.0 && driven(context, parts).next().is_some() {
            for (steady, applied) in self.steady.iter_mut().zip(&columns.applied) {
                steady.reset(applied.len());
                steady.copy_from_slice(applied);
            }
        }
        for part in driven(context, parts) {
            let mut mobile =
                part.members().filter(|&(_, slot)| columns.inverse_mass[slot] > 0.0).peekable();
            while mobile.peek().is_some() {
                let batch: SmallVec<[_; LANES]> = mobile.by_ref().take(LANES).collect();
                let subject = |&(index, slot): &(usize, usize)| Subject {
                    position: get(&columns.start, slot).as_dvec3()
                        + get(&columns.displacement, slot).as_dvec3(),
                    velocity: get(&columns.velocity, slot).into(),
                    ..Subject::of(&groups[part.group], index)
                };
                let subjects: SmallVec<[_; LANES]> = batch.iter().map(subject).collect();
                let added = context.fields[part.group].formulas.over_substep(
                    context.time + now,
                    columns.h.into(),
                    &subjects,
                );
                for (&(_, slot), added) in batch.iter().zip(added) {
                    set(&mut columns.applied, slot, get(&self.steady, slot) + added.as_vec3());
                }
            }
        }
    }
}
