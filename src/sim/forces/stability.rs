//! The longest step with which symplectic Euler is sure to be stable.
//!
//! On a = −K·x − D·v it is stable while h²K + 2hD < 4, that is, for h < 4 / (D + √(D² + 4K)). For
//! a particle among springs, K = 2Σk/m and D = (2Σd + drag)/m are bounds by Gershgorin's theorem.

use std::collections::BTreeMap;

use super::field::Field;
use crate::scene::NodeId;
use crate::sim::islands::Island;
use crate::sim::world::World;

/// Seconds, for `stiffness` in 1/s² and `damping` in 1/s. It is infinite if both are zero.
pub fn stable_step(stiffness: f64, damping: f64) -> f64 {
    4.0 / (damping + (damping * damping + 4.0 * stiffness).sqrt())
}

impl World {
    /// The stable step in seconds, and the node that sets it. `None` if nothing limits it.
    pub fn stable_step(&self) -> Option<(f64, NodeId)> {
        shortest(self.model.islands.iter().filter_map(|island| self.stability_of(island)))
    }

    pub(in crate::sim) fn stability_of(&self, island: &Island) -> Option<(f64, NodeId)> {
        if island.constrained {
            return None;
        }
        let fields = Field::of_each_group(self);
        let mut sprung = BTreeMap::new();
        for spring in self.live_springs().filter(|spring| island.groups.contains(&spring.ends[0].0))
        {
            for end in spring.ends {
                let (stiffness, damping, _) = sprung.entry(end).or_insert((0.0, 0.0, spring.node));
                *stiffness += 2.0 * f64::from(spring.link.stiffness);
                *damping += 2.0 * f64::from(spring.link.damping);
            }
        }
        for &group in &island.groups {
            let Some((fabric, material)) =
                self.groups[group].fabric.as_ref().zip(self.material(group))
            else {
                continue;
            };
            let threads = fabric.threads(material).flat_map(|thread| {
                thread.points.map(|point| (point, 2.0 * thread.stiffness, 2.0 * thread.damping))
            });
            for (point, stiffness, damping) in threads.chain(
                fabric.other_stiffness(material).map(|(point, stiffness)| (point, stiffness, 0.0)),
            ) {
                let sums = sprung.entry((group, point)).or_insert((
                    0.0,
                    0.0,
                    self.model.groups[group].recipe.node().id,
                ));
                (sums.0, sums.1) = (sums.0 + f64::from(stiffness), sums.1 + f64::from(damping));
            }
        }
        let (sprung, fields) = (&sprung, &fields);
        shortest(island.groups.iter().flat_map(|&group| {
            let (matter, model) = (&self.groups[group].matter, &self.model.groups[group]);
            let own = model.recipe.node().id;
            let mobile =
                (0..self.groups[group].len()).filter(|&index| matter.mobility.get(index) > 0.0);
            let living = mobile.map(move |index| {
                let (stiffness, damping, node) =
                    sprung.get(&(group, index)).copied().unwrap_or((0.0, 0.0, own));
                let (mass, drag) = (matter.mass.get(index), matter.drag.get(index));
                let drag = f64::from(fields[group].drag_rate(drag, mass));
                (stable_step(stiffness / f64::from(mass), damping / f64::from(mass) + drag), node)
            });
            let unborn = match &model.origin {
                crate::sim::Origin::Source(source, _) => {
                    Some(source.at(self.time())).filter(|source| !source.fixed)
                }
                _ => None,
            };
            living.chain(unborn.map(|source| {
                let drag = fields[group].drag_rate(
                    source.drag * (1.0 + source.drag_spread),
                    source.mass * (1.0 - source.mass_spread),
                );
                (stable_step(0.0, drag.into()), own)
            }))
        }))
    }
}

fn shortest(limits: impl Iterator<Item = (f64, NodeId)>) -> Option<(f64, NodeId)> {
    limits.filter(|limit| limit.0.is_finite()).min_by(|a, b| a.0.total_cmp(&b.0))
}
