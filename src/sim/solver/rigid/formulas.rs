//! The forces of formulas, which act on a rigid body at its centre.

use glam::DVec3;

use super::body::Body;
use crate::sim::context::Context;
use crate::sim::forces::Subject;
use crate::sim::math::{MAX_SUBSTEPS, refill};
use crate::sim::state::Group;

#[derive(Default)]
pub struct FormulaForces {
    /// Each body that one acts on: its index, its group, how it began the step, and the
    /// acceleration that the rest of its field gives.
    driven: Vec<(usize, usize, Subject, DVec3)>,
}

impl FormulaForces {
    /// Returns how many substeps they call for.
    pub fn begin_step(
        &mut self,
        context: &Context,
        members: &[usize],
        groups: &[Group],
        bodies: &mut [Body],
    ) -> u32 {
        let own =
            members.iter().enumerate().filter(|own| !context.fields[*own.1].formulas.is_empty());
        refill(
            &mut self.driven,
            own.map(|(index, &group)| {
                (index, group, Subject::of(&groups[group], 0), bodies[index].applied)
            }),
        );
        self.apply(context, bodies, 0.0, 0.0);
        let paces = self.driven.iter().map(|&(_, group, subject, _)| {
            context.fields[group].formulas.pace(context.time, context.dt, &[subject])
        });
        ((paces.fold(0.0, f64::max) * context.dt).ceil() as u32).min(MAX_SUBSTEPS)
    }

    /// Sets the accelerations of a substep of `h` seconds, from where each body is half-way through it.
    pub fn apply(&self, context: &Context, bodies: &mut [Body], now: f64, h: f64) {
        for &(index, group, first, steady) in &self.driven {
            let body = &mut bodies[index];
            let subject = Subject {
                position: body.position + body.velocity * (h / 2.0),
                velocity: body.velocity,
                ..first
            };
            body.applied = steady
                + context.fields[group].formulas.over_substep(context.time + now, h, &[subject])[0];
        }
    }
}
