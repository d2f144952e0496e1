//! Finds the groups that must be solved together in every step.

use super::definition::{Coupling, Model};
use crate::scene::kinds::Solver;
use crate::sim::math::DisjointSets;

/// The couplings, and for each group the index of its own.
pub fn find_couplings(model: &Model) -> (Vec<Coupling>, Vec<usize>) {
    let (count, mut sets) = (model.groups.len(), DisjointSets::default());
    let solver = |group: usize| model.groups[group].body().map(|(solver, _)| solver);
    sets.reset(count);
    model.springs.iter().for_each(|springs| sets.union(springs.ends[0], springs.ends[1]));
    // For the first group of each set.
    let mut constrained = vec![false; count];
    for group in 0..count {
        constrained[sets.find(group)] |= solver(group) == Some(Solver::Constraints);
    }
    // Particles on constraints feel neither attraction nor mud, and must not draw others in.
    let attracted = model.attractions.iter().map(|(_, groups)| groups);
    for groups in attracted.chain(model.muds.iter().map(|mud| &mud.groups)) {
        let free: Vec<_> = groups.iter().filter(|&&group| !constrained[sets.find(group)]).collect();
        free.iter().for_each(|&&group| sets.union(*free[0], group));
    }

    let (mut couplings, mut indices) = (Vec::new(), vec![0; count]);
    for group in 0..count {
        let first = sets.find(group);
        if first == group {
            let coupled = solver(group).is_some()
                || model.springs.on(group).next().is_some()
                || model.attractions.on(group).next().is_some()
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
    (couplings, indices)
}
