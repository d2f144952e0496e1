//! Gives each island to its solver: constraints, rigid bodies alone, or the scene's integrator.

use super::islands::Island;
use super::rigid::RigidSolver;
use super::xpbd::Xpbd;
use crate::sim::collision::Report;
use crate::sim::context::Context;
use crate::sim::integrate::Integration;
use crate::sim::math::{CHUNK, first_n, parallel_for_each, reset};
use crate::sim::state::{Group, TieState, springs_among};

/// More rigid bodies than this are worth sharing among threads.
const MANY_BODIES: usize = 64;

/// Whether nothing but contacts and ties joins the island's bodies, and all of them are rigid.
fn is_rigid(context: &Context, island: &Island) -> bool {
    let is_attracted = |&body: &usize| context.model.pair_forces.on(body).next().is_some();
    island.groups.is_empty()
        && island.visitors.is_empty()
        && island.bulk.is_empty()
        && !island.bodies.iter().any(is_attracted)
}

/// One for each island. They work on copies of their particles, so they can run side by side.
#[derive(Default)]
pub struct IslandSolvers {
    solvers: Vec<(Xpbd, RigidSolver, Integration)>,
    /// For each group that is a rigid body: its island, and its index there.
    places: Vec<Option<(usize, usize)>>,
}

impl IslandSolvers {
    /// Takes each island through the step. The groups do not move until [`Self::write_back`].
    pub fn solve(&mut self, context: &Context, islands: &[Island], groups: &mut [Group]) {
        for (island, (xpbd, ..)) in islands.iter().zip(first_n(&mut self.solvers, islands.len())) {
            xpbd.bulk.swap_contacts(&island.bulk, groups);
        }
        let groups = &*groups;
        let is_costly =
            |island: &&Island| island.groups.iter().any(|&group| groups[group].cost() > CHUNK);
        let jobs = islands.iter().zip(&mut self.solvers);
        parallel_for_each(
            islands.iter().filter(is_costly).count() > 1 || context.model.rigid_count > MANY_BODIES,
            jobs,
            |(island, (xpbd, rigid, integration))| {
                if is_rigid(context, island) {
                    rigid.run(context, &island.bodies, groups);
                    // A large island takes longest, so any work that it offers comes before the next.
                    rayon::yield_now();
                } else if island.is_constrained {
                    xpbd.run(context, island, groups, rigid);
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
        ties: &mut [TieState],
        reports: &mut [Report],
    ) {
        self.write_bodies(context, islands, groups, reports);
        for (island, (xpbd, rigid, integration)) in islands.iter().zip(&mut self.solvers) {
            xpbd.bulk.swap_contacts(&island.bulk, groups);
            if island.is_constrained {
                rigid.write_events(ties, reports);
                if !is_rigid(context, island) {
                    xpbd.write_back(context, groups, ties, reports);
                }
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

    fn write_bodies(
        &mut self,
        context: &Context,
        islands: &[Island],
        groups: &mut [Group],
        reports: &mut [Report],
    ) {
        reset(&mut self.places, if context.model.rigid_count > 0 { groups.len() } else { 0 });
        for (number, island) in islands.iter().enumerate() {
            island
                .bodies
                .iter()
                .enumerate()
                .for_each(|(index, &group)| self.places[group] = Some((number, index)));
        }
        let jobs = self
            .places
            .chunks(MANY_BODIES)
            .zip(groups.chunks_mut(MANY_BODIES))
            .zip(reports.chunks_mut(MANY_BODIES));
        parallel_for_each(true, jobs, |((places, groups), reports)| {
            for ((place, group), report) in places.iter().zip(groups).zip(reports) {
                if let &Some((island, index)) = place {
                    self.solvers[island].1.write_body(index, group, report, context.dt as f32);
                }
            }
        });
    }
}
