//! Adds the forces of mud to a system, and chooses the substeps that its neighbour counts call for.

use std::ops::Range;

use glam::vec3;

use super::dampers::Dampers;
use super::stability::symplectic_limit;
use crate::scene::kinds::Mud;
use crate::sim::collision::NeighbourSearch;
use crate::sim::context::Context;
use crate::sim::math::lanes::*;
use crate::sim::math::{MAX_SUBSTEPS, STABILITY_MARGIN, first_n, refill};

/// Dampers are taken implicitly where they would cut the substep by more than this factor.
const OVERDAMPED: f64 = 6.0;

/// One mud that acts on a system, during a step.
#[derive(Default)]
struct ActingMud {
    /// Its fields during this step.
    mud: Mud,
    search: NeighbourSearch,
    has_implicit_dampers: bool,
}

/// The columns of a system at the start of a substep.
pub struct MudParticles<'a> {
    /// Positions on three axes, and then velocities.
    pub state: [&'a [f32]; 6],
    pub inverse_mass: &'a [f32],
    /// The rate of drag, in 1/s.
    pub drag: &'a [f32],
    /// Whether it is the first substep of its step.
    pub is_first: bool,
}

#[derive(Default)]
pub struct MudForces {
    /// The index in the model of each mud that acts on the system, in order, and its buffers.
    indices: Vec<usize>,
    muds: Vec<ActingMud>,
    /// How many substeps the step is cut into.
    pub substeps: u32,
    dampers: Dampers,
}

/// The slots of those `parts` that a mud acts on.
fn slots_of(
    context: &Context,
    mud: usize,
    parts: impl Iterator<Item = (usize, Range<usize>)> + Clone,
) -> impl Iterator<Item = Range<usize>> + Clone {
    let groups = &context.model.muds[mud].groups;
    parts.filter(|part| groups.binary_search(&part.0).is_ok()).map(|part| part.1)
}

impl MudForces {
    /// Begins a step. False if none of these groups is mud.
    pub fn begin(&mut self, context: &Context, groups: impl Iterator<Item = usize>) -> bool {
        let muds = &context.model.muds;
        refill(&mut self.indices, groups.flat_map(|group| muds.indices_on(group)));
        self.indices.sort_unstable();
        self.indices.dedup();
        for (acting, &index) in
            first_n(&mut self.muds, self.indices.len()).iter_mut().zip(&self.indices)
        {
            acting.mud = muds[index].mud.at(context.time + context.dt / 2.0);
        }
        !self.indices.is_empty()
    }

    pub fn of_group(&self, context: &Context, group: usize) -> Option<&Mud> {
        let index = context.model.muds.indices_on(group).next()?;
        Some(&self.muds[self.indices.binary_search(&index).ok()?].mud)
    }

    /// Sums the forces on each particle. `parts` has each group with its slots.
    pub fn search(
        &mut self,
        context: &Context,
        parts: impl Iterator<Item = (usize, Range<usize>)> + Clone,
        state: [&[f32]; 6],
    ) {
        for (&index, ActingMud { mud, search, .. }) in self.indices.iter().zip(&mut self.muds) {
            let ranges = slots_of(context, index, parts.clone());
            search.sum(
                context.cpu,
                ranges.map(|range| state.map(|column| &column[range.clone()])),
                mud,
            );
        }
    }

    /// Adds the accelerations from the last search to `out`, and returns the length that the substep
    /// may have.
    ///
    /// The first substep decides that from the state alone, so that a run can restart from any
    /// frame. If particles then crowd together past the bound, it is halved for the rest of the
    /// step.
    pub fn apply(
        &mut self,
        context: &Context,
        parts: impl Iterator<Item = (usize, Range<usize>)> + Clone,
        system: MudParticles,
        mut out: [&mut [f32]; 3],
    ) -> f64 {
        let ranges = |index: usize| slots_of(context, index, parts.clone());
        for (&index, ActingMud { mud, search, has_implicit_dampers }) in
            self.indices.iter().zip(&mut self.muds)
        {
            // The count starts from 1, since a neighbour may arrive at any moment.
            let (mut neighbours, mut inverse_mass, mut drag) = (1.0_f32, 0.0_f32, 0.0_f32);
            for (slot, &[x, y, z, count]) in ranges(index).flatten().zip(search.sums()) {
                add(&mut out, slot, vec3(x, y, z) * system.inverse_mass[slot]);
                neighbours = neighbours.max(count);
                inverse_mass = inverse_mass.max(system.inverse_mass[slot]);
                drag = drag.max(system.drag[slot]);
            }
            // K = 2nk/m and D = 2nd/m, for the largest neighbour count n and the least mass m.
            let weight = 2.0 * f64::from(neighbours) * f64::from(inverse_mass);
            let [explicit, implicit] = [mud.damping, 0.0].map(|damping| {
                symplectic_limit(
                    weight * f64::from(mud.stiffness),
                    weight * f64::from(damping) + f64::from(drag),
                )
            });
            if system.is_first {
                *has_implicit_dampers = false;
            }
            *has_implicit_dampers |=
                mud.step == 0.0 && implicit.min(context.dt / 8.0) > OVERDAMPED * explicit;
            let stable =
                if *has_implicit_dampers { implicit.min(context.dt / 8.0) } else { explicit };

            if system.is_first {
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

        let (h, dampers) = (context.dt / f64::from(self.substeps), &mut self.dampers);
        for (&index, acting) in
            self.indices.iter().zip(&mut self.muds).filter(|own| own.1.has_implicit_dampers)
        {
            let slots = ranges(index).flatten();
            refill(
                &mut dampers.inverse_masses,
                slots.clone().map(|slot| system.inverse_mass[slot]),
            );
            refill(&mut dampers.accelerations, slots.clone().map(|slot| get(&out, slot)));
            dampers.solve(context.cpu, &mut acting.search, &acting.mud, h as f32);
            slots
                .zip(&dampers.accelerations)
                .for_each(|(slot, &solved)| set(&mut out, slot, solved));
        }
        h
    }
}
