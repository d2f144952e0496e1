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
    sprung.chain([colliding]).for_each(|joined| join(&mut islands, &joined));
    // Particles on constraints feel neither attraction nor mud, and must not draw others in.
    let attracted =
        model.attractions.iter().map(|(attraction, _)| model.loose(&attraction.base.targets));
    for mut joined in attracted.chain(model.muds.iter().map(|mud| mud.groups.clone())) {
        joined.retain(|&group| !is_constrained(&islands, group));
        join(&mut islands, &joined);
    }
    islands
}

fn is_constrained(islands: &[Island], group: usize) -> bool {
    islands.iter().any(|island| island.constrained && island.groups.contains(&group))
}

fn join(islands: &mut Vec<Island>, groups: &[usize]) {
    let mut merged = Island { groups: Vec::new(), constrained: false, coupled: true };
    for island in
        islands.extract_if(.., |island| island.groups.iter().any(|group| groups.contains(group)))
    {
        merged.groups.extend(island.groups);
        merged.constrained |= island.constrained;
    }
    merged.groups.sort_unstable();
    islands.extend((!groups.is_empty()).then_some(merged));
}

impl Model {
    /// Whether the group runs on constraints, rather than on the chosen integrator.
    pub fn is_constrained(&self, group: usize) -> bool {
        is_constrained(&self.islands, group)
    }

    /// Whether the group is mud or is joined to some, and so runs on symplectic Euler.
    pub fn is_mired(&self, group: usize) -> bool {
        let own = self
            .islands
            .iter()
            .filter(|island| !island.constrained && island.groups.contains(&group));
        own.flat_map(|island| &island.groups).any(|&other| self.mud_of(other).is_some())
    }
}
