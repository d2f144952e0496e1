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
    let colliding = all
        .clone()
        .filter(|&group| model.groups[group].body() == Some((Solver::Constraints, true)))
        .collect();
    let mut couplings: Vec<_> = all.clone().map(alone).collect();
    sprung.chain([colliding]).for_each(|joined| join(&mut couplings, &joined));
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
    couplings.iter().any(|island| island.constrained && island.groups.contains(&group))
}

fn join(couplings: &mut Vec<Coupling>, groups: &[usize]) {
    let mut merged = Coupling { groups: Vec::new(), constrained: false, coupled: true };
    for island in
        couplings.extract_if(.., |island| island.groups.iter().any(|group| groups.contains(group)))
    {
        merged.groups.extend(island.groups);
        merged.constrained |= island.constrained;
    }
    merged.groups.sort_unstable();
    couplings.extend((!groups.is_empty()).then_some(merged));
}
