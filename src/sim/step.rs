//! One step of a world, as the list of its stages.

use super::collision::Report;
use super::context::Context;
use super::forces::Flocking;
use super::integrate::{Divergence, FreeParticles, Integration};
use super::lifecycle::{Lifecycle, tear_bodies};
use super::math::CHUNK;
use super::model::Coupling;
use super::solver::{Net, nets, solve};
use super::state::{Group, World, springs_among};
use crate::sim::math::lanes::Cpu;

/// The working buffers of a step. They are no part of the state, and never change a result.
#[derive(Default)]
pub struct Scratch {
    pub(super) context: Context,
    flocking: Flocking,
    free: FreeParticles,
    integration: Integration,
    lifecycle: Lifecycle,
    reports: Vec<Report>,
}

impl Scratch {
    pub fn new(cpu: Cpu) -> Self {
        let mut scratch = Self::default();
        scratch.context.cpu = cpu;
        scratch
    }

    pub fn cpu(&self) -> Cpu {
        self.context.cpu
    }
}

impl Clone for Scratch {
    fn clone(&self) -> Self {
        Self::new(self.cpu())
    }
}

/// Advances by one step. After an error the world is spoilt, and must be restored from a copy.
pub fn step(world: &mut World, scratch: &mut Scratch) -> Result<(), Divergence> {
    let work = |group: &Group| group.len() * if group.topology.is_some() { 64 } else { 1 };
    // From inside the pool, work is shared out without this thread sleeping and waking each time.
    if world.groups.iter().map(work).sum::<usize>() > CHUNK {
        rayon::scope(|_| stages(world, scratch))
    } else {
        stages(world, scratch)
    }
}

fn stages(world: &mut World, scratch: &mut Scratch) -> Result<(), Divergence> {
    let cloths = nets(world);
    let before = if cloths.is_empty() { Vec::new() } else { world.groups.clone() };
    scratch.context.update(world);
    scratch.flocking.steer(world, &scratch.context.colliders, scratch.context.cpu);
    move_couplings(&world.model.couplings, &mut world.groups, scratch)
        .map_err(|group| Divergence::of(world, group))?;

    let Scratch { context, lifecycle, reports, .. } = scratch;
    let groups = &mut world.groups;
    let cloths: Vec<_> =
        cloths.iter().filter_map(|&cloth| Net::new(cloth, &before, groups)).collect();
    cloths.iter().for_each(|net| context.catch_old(net, &before, groups, reports));
    lifecycle.remove_dead(context, groups, reports);
    world.at_limit |= lifecycle.emit(context, groups, reports);
    cloths.iter().for_each(|net| context.catch_new(net, &before, groups));
    tear_bodies(world);

    world.evaluations += reports.iter().map(|report| report.evaluations).sum::<u64>();
    world.advance_time();
    Ok(())
}

/// The error is a group that diverged.
pub(super) fn move_couplings(
    couplings: &[Coupling],
    groups: &mut [Group],
    scratch: &mut Scratch,
) -> Result<(), usize> {
    let Scratch { context, free, integration, reports, .. } = scratch;
    reports.resize_with(groups.len(), Report::default);
    reports.iter_mut().for_each(Report::clear);
    for coupling in couplings {
        let members = &coupling.groups;
        if coupling.constrained {
            let own = groups.iter_mut().enumerate().filter(|(index, _)| members.contains(index));
            let solved = solve(context, coupling, own.map(|(_, group)| group).collect());
            members.iter().zip(solved).for_each(|(&group, report)| reports[group] = report);
        } else if coupling.coupled {
            let springs = springs_among(&context.model, |group| {
                members.contains(&group).then(|| &groups[group])
            });
            integration.run(
                context,
                members.iter().map(|&group| (group, groups[group].as_slice())),
                springs,
            );
            for (part, &group) in members.iter().enumerate() {
                integration.write_back(
                    context,
                    part,
                    groups[group].as_mut_slice(),
                    &mut reports[group],
                );
                groups[group].substep = integration.mud_substep(context);
            }
        } else {
            free.advance(context, members[0], &mut groups[members[0]], &mut reports[members[0]]);
        }
    }
    reports.iter().position(|report| report.diverged).map_or(Ok(()), Err)
}
