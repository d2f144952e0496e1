//! Finds the groups that must be solved together in every step.

use super::definition::{Coupling, Model};
use crate::scene::kinds::Solver;
use crate::sim::math::DisjointSets;

/// The couplings, and for each group the index of its own and [`Model::feels_crowds`].
pub fn find_couplings(model: &Model) -> (Vec<Coupling>, Vec<usize>, Vec<bool>) {
    let (count, mut sets) = (model.groups.len(), DisjointSets::default());
    let solver = |group: usize| model.groups[group].body().map(|(solver, _)| solver);
    sets.reset(count);
    model.springs.iter().for_each(|springs| sets.union(springs.ends[0], springs.ends[1]));
    // For each group: whether any group of its set is chosen.
    let spread = |sets: &mut DisjointSets, is_chosen: &dyn Fn(usize) -> bool| {
        let mut by_first = vec![false; count];
        (0..count).for_each(|group| by_first[sets.find(group)] |= is_chosen(group));
        Vec::from_iter((0..count).map(|group| by_first[sets.find(group)]))
    };
    let hangs = spread(&mut sets, &|group| solver(group) == Some(Solver::Constraints));
    let attracted = model.pair_forces.iter().map(|(_, groups)| groups);
    for groups in attracted.chain(model.muds.iter().map(|mud| &mud.groups)) {
        let free: Vec<_> = groups.iter().filter(|&&group| !hangs[group]).collect();
        free.iter().for_each(|&&group| sets.union(*free[0], group));
    }
    model.ties.iter().for_each(|tie| sets.union(tie.a, tie.b.unwrap_or(tie.a)));
    let is_bulk = |group: usize| model.groups[group].bulk.is_some();
    let bulk = Vec::from_iter((0..count).filter(|&group| is_bulk(group)));
    bulk.iter().for_each(|&group| sets.union(bulk[0], group));
    let constrained = spread(&mut sets, &|group| {
        hangs[group]
            || is_bulk(group)
            || model.groups[group].is_rigid()
            || model.ties.on(group).next().is_some()
    });

    let (mut couplings, mut indices) = (Vec::new(), vec![0; count]);
    for group in 0..count {
        let first = sets.find(group);
        if first == group {
            let coupled = solver(group).is_some()
                || constrained[group]
                || model.springs.on(group).next().is_some()
                || model.pair_forces.on(group).next().is_some()
                || model.mud_of(group).is_some();
            indices[group] = couplings.len();
            couplings.push(Coupling {
                groups: Vec::new(),
                constrained: constrained[group],
                coupled,
            });
        }
        indices[group] = indices[first];
        couplings[indices[group]].groups.push(group);
    }
    (couplings, indices, hangs.iter().map(|hangs| !hangs).collect())
}
