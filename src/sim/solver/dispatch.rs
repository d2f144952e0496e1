//! Gives each island to its solver: constraints, or the scene's integrator.

use super::islands::Island;
use super::xpbd::Xpbd;
use crate::sim::collision::Report;
use crate::sim::context::Context;
use crate::sim::integrate::Integration;
use crate::sim::math::{CHUNK, first_n, parallel_for_each};
use crate::sim::state::{Group, springs_among};

/// One for each island. They work on copies of their particles, so they can run side by side.
#[derive(Default)]
pub struct IslandSolvers(Vec<(Xpbd, Integration)>);

impl IslandSolvers {
    /// Takes each island through the step. The groups do not change until [`Self::write_back`].
    pub fn solve(&mut self, context: &Context, islands: &[Island], groups: &[Group]) {
        let is_costly =
            |island: &&Island| island.groups.iter().any(|&group| groups[group].cost() > CHUNK);
        let jobs = islands.iter().zip(first_n(&mut self.0, islands.len()));
        parallel_for_each(
            islands.iter().filter(is_costly).count() > 1,
            jobs,
            |(island, (xpbd, integration))| {
                if context.model.is_constrained(island.groups[0]) {
                    xpbd.run(context, island, groups);
                } else {
                    let members =
                        island.groups.iter().map(|&group| (group, groups[group].as_slice()));
                    let springs = springs_among(&context.model, &island.groups, groups);
                    integration.run(context, members, springs);
                }
            },
        );
    }

    pub fn write_back(
        &mut self,
        context: &Context,
        islands: &[Island],
        groups: &mut [Group],
        reports: &mut [Report],
    ) {
        for (island, (xpbd, integration)) in islands.iter().zip(&mut self.0) {
            if context.model.is_constrained(island.groups[0]) {
                xpbd.write_back(context, groups, reports);
                continue;
            }
            for (part, &group) in island.groups.iter().enumerate() {
                integration.write_back(
                    context,
                    part,
                    groups[group].as_mut_slice(),
                    &mut reports[group],
                );
                groups[group].substep = integration.mud_substep(context);
            }
        }
    }
}
