//! One step of a world, as the list of its stages.

use super::collision::{Event, Report};
use super::context::Context;
use super::forces::Flocking;
use super::integrate::{Divergence, FreeParticles, keep_residues_where_needed};
use super::lifecycle::{Lifecycle, tear_bodies};
use super::math::{CHUNK, in_pool};
use super::solver::{ImpactZones, IslandSolvers, Islands, ParticleCloth, StartPositions};
use super::state::{Group, World};
use crate::scene::NodeId;
use crate::sim::math::lanes::Cpu;

/// Advances by one step. After an error the world is spoilt, and must be restored from a copy.
pub fn step(world: &mut World, scratch: &mut Scratch) -> Result<(), Divergence> {
    let is_large = world.groups.iter().map(Group::cost).sum::<usize>() > CHUNK;
    if is_large { in_pool(|| stages(world, scratch)) } else { stages(world, scratch) }
}

fn stages(world: &mut World, scratch: &mut Scratch) -> Result<(), Divergence> {
    // Pose the colliders, and evaluate the fields, the pins and the grip.
    scratch.context.update(world);
    scratch.flocking.steer(world, &scratch.context.colliders, scratch.context.cpu);
    scratch.islands.find(&scratch.context, &world.groups);

    move_particles(world, scratch)?;

    let Scratch { context, islands, start, particle_cloth, lifecycle, reports, .. } = scratch;
    particle_cloth.resolve(context, start, islands, &mut world.groups, reports);
    lifecycle.remove_dead(context, &mut world.groups, reports);
    world.at_limit |= lifecycle.emit(context, &mut world.groups, reports);
    particle_cloth.resolve_newborn(context, start, &mut world.groups, reports);
    tear_bodies(world);

    world.evaluations += reports.iter().map(|report| report.evaluations).sum::<u64>();
    world.advance_time();
    world.update_pins();
    Ok(())
}

/// Moves the islands and the free particles, and then parts any bodies that are still crossing.
pub(super) fn move_particles(world: &mut World, scratch: &mut Scratch) -> Result<(), Divergence> {
    let Scratch { context, islands, start, solvers, free, impact_zones, reports, .. } = scratch;
    let groups = &mut world.groups;
    reports.resize_with(groups.len(), Report::default);
    reports.iter_mut().for_each(Report::clear);
    start.record(&context.model, groups);
    for &group in islands.all().iter().flat_map(|island| &island.groups) {
        keep_residues_where_needed(context, group, &mut groups[group]);
    }

    solvers.solve(context, islands.all(), groups);
    for &group in &islands.free {
        keep_residues_where_needed(context, group, &mut groups[group]);
        free.advance(context, group, &mut groups[group], &mut reports[group]);
    }
    // An island's result comes last, since it replaces that of a free particle that met a cloth.
    solvers.write_back(context, islands.all(), groups, &mut world.ties, reports);
    if let Some(group) = reports.iter().position(|report| report.diverged) {
        return Err(Divergence::of(world, group));
    }
    impact_zones.resolve(context, start, groups);
    Ok(())
}

/// The working buffers of every stage. Once they have grown to fit a scene, a step allocates
/// nothing.
///
/// They are no part of the state: any scratch gives the same result, and a clone starts empty.
#[derive(Default)]
pub struct Scratch {
    pub(super) context: Context,
    flocking: Flocking,
    pub(super) islands: Islands,
    start: StartPositions,
    solvers: IslandSolvers,
    free: FreeParticles,
    impact_zones: ImpactZones,
    particle_cloth: ParticleCloth,
    lifecycle: Lifecycle,
    /// For each group.
    pub(super) reports: Vec<Report>,
}

impl Scratch {
    pub fn new(cpu: Cpu) -> Self {
        let mut scratch = Self::default();
        scratch.context.cpu = cpu;
        scratch
    }

    /// Makes later steps keep the hits of all loose particles, which changes no result.
    pub fn report_all_hits(&mut self, wanted: bool) {
        self.context.reports_all_hits = wanted;
    }

    /// The hits of loose particles in the last step, each with its particle's node.
    pub fn hits(&self) -> impl Iterator<Item = (NodeId, &Event)> {
        let loose = self
            .context
            .model
            .groups
            .iter()
            .zip(&self.reports)
            .filter(|(group, _)| !group.is_deformable());
        loose
            .flat_map(|(group, report)| report.hits.iter().map(|hit| (group.recipe.node().id, hit)))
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
