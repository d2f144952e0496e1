//! Moves free particles, which do not affect each other, a chunk at a time so that they stay in the
//! cache.

use super::ballistic::Ballistic;
use super::candidates::Candidates;
use super::substeps::Integration;
use crate::sim::collision::Report;
use crate::sim::context::Context;
use crate::sim::math::{CHUNK, first_n, parallel_for_each_with};
use crate::sim::state::Group;

#[derive(Default)]
pub struct FreeParticles {
    /// For each thread.
    workspaces: Vec<(Integration, Candidates)>,
    /// For each chunk.
    reports: Vec<Report>,
}

impl FreeParticles {
    pub fn advance(
        &mut self,
        context: &Context,
        index: usize,
        group: &mut Group,
        report: &mut Report,
    ) {
        let reports = first_n(&mut self.reports, group.len().div_ceil(CHUNK));
        let chunks = group.as_mut_slice().chunks(CHUNK).zip(reports.iter_mut());
        parallel_for_each_with(
            true,
            &mut self.workspaces,
            chunks,
            |(integration, candidates), (chunk, report)| {
                let is_held = context
                    .kinematic
                    .of_group(index)
                    .any(|target| target.index / CHUNK == chunk.first / CHUNK);
                if let Some(ballistic) = Ballistic::new(context, index).filter(|_| !is_held) {
                    ballistic.advance(chunk, candidates, report);
                } else {
                    integration.run(
                        context,
                        [&chunk].into_iter().map(|chunk| (index, chunk.as_ref())),
                        std::iter::empty(),
                    );
                    integration.write_back(context, 0, chunk, report);
                }
            },
        );
        reports.iter_mut().for_each(|chunk| report.append(chunk));
    }
}
