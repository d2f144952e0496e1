//! Finds the groups that must be solved together in every step.

use super::definition::{Coupling, Model};
use crate::scene::kinds::Solver;

pub fn find_couplings(model: &Model) -> Vec<Coupling> {
    let all = 0..model.groups.len();
    let sprung = model.springs.iter().map(|springs| springs.ends.to_vec());
    let alone = |group: usize| {
        let solver = model.groups[group].body().map(|(solver, _)| solver);
        Coupling {
            groups: vec![group],
            constrained: solver == Some(Solver::Constraints),
            coupled: solver.is_some(),
        }
    };

    let mut couplings: Vec<_> = all.map(alone).collect();
    sprung.for_each(|joined| join(&mut couplings, &joined));
    // Particles on constraints feel neither attraction nor mud, and must not draw others in.
    let attracted =
        model.attractions.iter().map(|(attraction, _)| model.loose(&attraction.base.targets));
    for mut joined in attracted.chain(model.muds.iter().map(|mud| mud.groups.clone())) {
        joined.retain(|&group| !is_constrained(&couplings, group));
        join(&mut couplings, &joined);
    }
    couplings
}

fn is_constrained(couplings: &[Coupling], group: usize) -> bool {
    couplings.iter().any(|coupling| coupling.constrained && coupling.groups.contains(&group))
}

fn join(couplings: &mut Vec<Coupling>, groups: &[usize]) {
    let mut merged = Coupling { groups: Vec::new(), constrained: false, coupled: true };
    for coupling in couplings
        .extract_if(.., |coupling| coupling.groups.iter().any(|group| groups.contains(group)))
    {
        merged.groups.extend(coupling.groups);
        merged.constrained |= coupling.constrained;
    }
    merged.groups.sort_unstable();
    couplings.extend((!groups.is_empty()).then_some(merged));
}
