//! Where particles were at the start of the step, for the passes that sweep the whole of it
//! afterwards.

use glam::Vec3;

use crate::sim::math::{first_n, refill};
use crate::sim::model::Model;
use crate::sim::state::Group;

#[derive(Default)]
pub struct StartPositions {
    /// For each group. It is empty where no pass needs it.
    positions: Vec<Vec<Vec3>>,
    /// For each group: how many particles it had ever made.
    pub born: Vec<u64>,
    /// Whether the scene has both loose particles and a cloth that catches them.
    pub has_particle_cloth: bool,
}

impl StartPositions {
    pub fn record(&mut self, model: &Model, groups: &[Group]) {
        let (all, is_loose) = (0..groups.len(), |group: usize| model.groups[group].is_loose());
        self.has_particle_cloth =
            all.clone().any(is_loose) && all.clone().any(|group| model.catches(group));
        refill(&mut self.born, groups.iter().map(|group| group.born));
        for (index, (positions, group)) in
            first_n(&mut self.positions, groups.len()).iter_mut().zip(groups).enumerate()
        {
            let is_needed = model.collides(index)
                || self.has_particle_cloth && (is_loose(index) || model.catches(index));
            refill(
                positions,
                (0..if is_needed { group.len() } else { 0 }).map(|point| group.position(point)),
            );
        }
    }

    pub fn of(&self, group: usize) -> &[Vec3] {
        &self.positions[group]
    }

    /// Each particle's start, and its move from there to where it is `now`.
    pub fn motion(&self, group: usize, now: &Group) -> impl Iterator<Item = (Vec3, Vec3)> {
        self.of(group)
            .iter()
            .enumerate()
            .map(|(point, &start)| (start, now.position(point) - start))
    }
}
