//! Particles and Hooke springs, moved by forces with the chosen integrator.

mod attraction;
mod ballistic;
mod explicit;
mod field;
mod implicit;
mod mire;
mod springs;
mod stability;
mod substeps;
mod system;
mod tree;

pub use attraction::energy as attraction_energy;
pub use field::{Field, Force};
pub use springs::springs_among;

use super::group::Group;
use super::islands::Island;
use super::limits::CHUNK;
use super::step::{Context, Report};
use super::threads::spread;

/// Moves the groups of an island through the step, and reports on each.
pub fn advance(context: &Context, island: &Island, mut groups: Vec<&mut Group>) -> Vec<Report> {
    let index = island.groups[0];
    if island.coupled {
        let springs = springs_among(context.model, |group| {
            Some(&*groups[island.groups.binary_search(&group).ok()?])
        });
        let springs = springs.collect();
        let parts =
            island.groups.iter().copied().zip(groups.iter_mut().map(|group| group.moving()));
        let reports = substeps::advance(context, parts.collect(), springs);
        groups.iter_mut().zip(&reports).for_each(|(group, report)| group.substep = report.substep);
        return reports;
    }
    // Particles that cannot feel each other go a chunk at a time, which stays in the cache.
    let held = |first: usize| {
        context.held.iter().any(|held| held.group == index && held.index / CHUNK == first / CHUNK)
    };
    let reports = spread(groups[0].moving().chunks(CHUNK).collect(), true, |chunk| {
        match ballistic::Ballistic::new(context, index, chunk.matter).filter(|_| !held(chunk.first))
        {
            Some(ballistic) => ballistic.advance(chunk),
            None => substeps::advance(context, vec![(index, chunk)], Vec::new()).remove(0),
        }
    });
    vec![reports.into_iter().fold(Report::default(), Report::merge)]
}
