//! Adds the forces of mud to a system, and chooses the substeps that its neighbour counts call for.

use glam::vec3;

use super::explicit::Substep;
use super::phase::{axes, axes_mut};
use super::stability::symplectic_limit;
use super::system::System;
use crate::scene::kinds::Mud;
use crate::sim::collision::NeighbourSearch;
use crate::sim::context::Context;
use crate::sim::math::lanes::*;
use crate::sim::math::{MAX_SUBSTEPS, STABILITY_MARGIN, refill};

#[derive(Default)]
pub struct MudForces {
    /// Each mud that acts on the system: its index in the model, and its fields during this step.
    muds: Vec<(usize, Mud)>,
    /// How many substeps the step is cut into.
    pub substeps: u32,
    search: NeighbourSearch,
}

impl MudForces {
    /// Begins a step. False if the system has no mud.
    pub fn begin(&mut self, context: &Context, system: &System) -> bool {
        let muds = context.model.muds.iter().enumerate();
        let acting = muds.filter(|(_, model)| {
            system.parts.iter().any(|part| model.groups.contains(&part.group))
        });
        refill(
            &mut self.muds,
            acting.map(|(index, model)| (index, model.mud.at(context.time + context.dt / 2.0))),
        );
        !self.muds.is_empty()
    }

    pub fn of_group(&self, context: &Context, group: usize) -> Option<&Mud> {
        self.muds
            .iter()
            .find(|(index, _)| context.model.muds[*index].groups.contains(&group))
            .map(|(_, mud)| mud)
    }

    /// Adds the mud's forces to a substep that has begun, and returns the length that it may have.
    ///
    /// The first substep decides that from the state alone, so that a run can restart from any
    /// frame. If particles then crowd together past the bound, it is halved for the rest of the
    /// step.
    pub fn apply(&mut self, context: &Context, system: &System, substep: &mut Substep) -> f64 {
        for (index, mud) in &self.muds {
            let parts = system
                .parts
                .iter()
                .filter(|part| context.model.muds[*index].groups.contains(&part.group));
            let ranges = parts.map(|part| part.slots.clone());
            let ([x, y, z], [u, v, w]) = (axes(&substep.start.x), axes(&substep.start.v));
            let columns =
                ranges.clone().map(|range| [x, y, z, u, v, w].map(|column| &column[range.clone()]));
            let (mut sums, mut out) = (
                self.search.sum(context.cpu, columns, mud).iter(),
                axes_mut(&mut substep.acceleration),
            );

            // The count starts from 1, since a neighbour may arrive at any moment.
            let (mut neighbours, mut inverse_mass, mut drag) = (1.0_f32, 0.0_f32, 0.0_f32);
            for range in ranges {
                for (slot, &[x, y, z, count]) in range.zip(&mut sums) {
                    add(&mut out, slot, vec3(x, y, z) * system.inverse_mass[slot]);
                    neighbours = neighbours.max(count);
                    inverse_mass = inverse_mass.max(system.inverse_mass[slot]);
                    drag = drag.max(substep.drag[slot]);
                }
            }
            // K = 2nk/m and D = 2nd/m, for the largest neighbour count n and the least mass m.
            let weight = 2.0 * f64::from(neighbours) * f64::from(inverse_mass);
            let stable = symplectic_limit(
                weight * f64::from(mud.stiffness),
                weight * f64::from(mud.damping) + f64::from(drag),
            );

            if substep.elapsed == 0.0 {
                let longest = if mud.step > 0.0 {
                    mud.step * (1.0 + 1e-6)
                } else {
                    STABILITY_MARGIN * stable
                };
                self.substeps =
                    self.substeps.max((context.dt / longest).ceil() as u32).min(MAX_SUBSTEPS);
            }
            while mud.step == 0.0
                && context.dt / f64::from(self.substeps) > stable
                && 2 * self.substeps <= MAX_SUBSTEPS
            {
                self.substeps *= 2;
            }
        }
        context.dt / f64::from(self.substeps)
    }
}
