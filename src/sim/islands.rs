//! Sorts groups into sets that can be solved apart from each other.

use super::model::Model;
use crate::scene::kinds::Solver;

/// Groups that springs, attraction, mud or contact between bodies join. All its particles have one solver.
#[derive(Debug)]
pub struct Island {
    /// In rising order.
    pub groups: Vec<usize>,
    /// Whether it has a body that runs on constraints, as all of it then does.
    pub constrained: bool,
    /// Whether any of its particles can feel another.
    pub coupled: bool,
}

pub fn find(model: &Model) -> Vec<Island> {
    let all = 0..model.groups.len();
    let sprung = model.springs.iter().map(|springs| springs.ends.to_vec());
    let attracted =
        model.attractions.iter().map(|(attraction, _)| model.loose(&attraction.base.targets));
    let mired = model.muds.iter().map(|mud| mud.groups.clone());
    let alone = |group: usize| {
        let solver = model.groups[group].body().map(|(solver, _)| solver);
        Island {
            groups: vec![group],
            constrained: solver == Some(Solver::Constraints),
            coupled: solver.is_some(),
        }
    };
    let colliding = all
        .clone()
        .filter(|&group| model.groups[group].body() == Some((Solver::Constraints, true)))
        .collect();
    let mut islands: Vec<_> = all.clone().map(alone).collect();
    for joined in sprung
        .chain(attracted)
        .chain(mired)
        .chain([colliding])
        .filter(|joined: &Vec<_>| !joined.is_empty())
    {
        let mut merged = Island { groups: Vec::new(), constrained: false, coupled: true };
        for island in islands
            .extract_if(.., |island| island.groups.iter().any(|group| joined.contains(group)))
        {
            merged.groups.extend(island.groups);
            merged.constrained |= island.constrained;
        }
        merged.groups.sort_unstable();
        islands.push(merged);
    }
    islands
}

impl Model {
    /// Whether the group runs on constraints, rather than on the chosen integrator.
    pub fn is_constrained(&self, group: usize) -> bool {
        self.islands.iter().any(|island| island.constrained && island.groups.contains(&group))
    }
}
