//! The longest step with which symplectic Euler is sure to be stable.
//!
//! On a = −K·x − D·v it is stable while h²K + 2hD < 4, that is, for h < 4 / (D + √(D² + 4K)). For
//! a particle among springs, K = 2Σk/m and D = (2Σd + drag)/m are bounds by Gershgorin's theorem.

use std::collections::BTreeMap;

use crate::scene::NodeId;
use crate::sim::forces::{Field, Subject};
use crate::sim::math::reset;
use crate::sim::model::{Coupling, Material, Origin, Spring, Topology};
use crate::sim::state::{World, springs_among};

/// A formula's stiffness is taken from this many particles of a group.
const MOST_SAMPLED: usize = 64;

/// Seconds, for `stiffness` in 1/s² and `damping` in 1/s. It is infinite if both are zero.
pub fn symplectic_limit(stiffness: f64, damping: f64) -> f64 {
    4.0 / (damping + (damping * damping + 4.0 * stiffness).sqrt())
}

/// For each particle: bounds on the stiffness (N/m) and the damping (kg/s) that act on it.
#[derive(Default)]
pub struct StiffnessBounds(Vec<[f64; 2]>);

impl StiffnessBounds {
    pub fn reset(&mut self, particles: usize) {
        reset(&mut self.0, particles);
    }

    pub fn add_spring(&mut self, spring: &Spring) {
        for point in spring.points {
            self.0[point][0] += 2.0 * f64::from(spring.stiffness);
            self.0[point][1] += 2.0 * f64::from(spring.damping);
        }
    }

    /// All of a body's elasticity that is not springs. Its points are numbered from `first`.
    pub fn add_body(&mut self, first: usize, topology: &Topology, material: &Material) {
        for spring in topology.stiffeners(*material) {
            self.add_spring(&spring.renumbered(|point| first + point));
        }
        for (point, sum) in topology.bends().flat_map(|bend| bend.row_sums()) {
            self.0[first + point][0] += f64::from(sum * material.bend);
        }
        // The gradient of the volume grows as the body is pulled out of shape.
        let swelling =
            topology.volume.map_or(0.0, |_| f64::from(4.0 * material.volume_stiffness()));
        self.0[first..][..topology.share.len()].iter_mut().for_each(|bounds| bounds[0] += swelling);
    }

    /// Seconds, for a particle that also has this rate of drag in 1/s.
    pub fn stable_step(&self, particle: usize, inverse_mass: f64, drag: f64) -> f64 {
        let [stiffness, damping] = self.0.get(particle).copied().unwrap_or_default();
        symplectic_limit(stiffness * inverse_mass, damping * inverse_mass + drag)
    }
}

/// The stable step of a whole world in seconds, and the node that sets it. `None` if nothing limits
/// it.
pub fn stable_step(world: &World) -> Option<(f64, NodeId)> {
    shortest(world.model.couplings.iter().filter_map(|coupling| stable_step_of(world, coupling)))
}

pub(super) fn stable_step_of(world: &World, coupling: &Coupling) -> Option<(f64, NodeId)> {
    if coupling.constrained {
        return None;
    }
    // The particles are numbered on from one group to the next.
    let sizes = coupling.groups.iter().map(|&group| (group, world.groups[group].len()));
    let mut count = 0;
    let firsts: BTreeMap<_, _> = sizes
        .map(|(group, size)| {
            count += size;
            (group, count - size)
        })
        .collect();
    let springs = || springs_among(&world.model, &coupling.groups, &world.groups);
    let mut bounds = StiffnessBounds::default();
    bounds.reset(if coupling.coupled { count } else { 0 });
    springs().for_each(|spring| {
        bounds.add_spring(&spring.between(spring.ends.map(|(group, index)| firsts[&group] + index)))
    });

    shortest(firsts.iter().flat_map(|(&number, &first)| {
        let (group, model, field) =
            (&world.groups[number], &world.model.groups[number], Field::new(world.poses(), number));
        if let Some((topology, material)) = group.topology.as_ref().zip(world.material(number)) {
            for spring in topology.springs(material) {
                bounds.add_spring(&spring.renumbered(|point| first + point));
            }
            bounds.add_body(first, topology, &material);
        }
        let mobile = (0..group.len()).filter(|&index| group.matter.mobility.get(index) > 0.0);
        let living = shortest(mobile.map(|index| {
            let mass = group.matter.mass.get(index);
            let drag = field.drag_rate(group.matter.drag.get(index), mass);
            (bounds.stable_step(first + index, 1.0 / f64::from(mass), drag.into()), index)
        }));
        let own = model.recipe.node().id;
        let blamed = |index| {
            springs()
                .find(|spring| spring.ends.contains(&(number, index)))
                .map_or(own, |spring| spring.node)
        };
        let source = match &model.origin {
            Origin::Source(source, _) => {
                Some(source.at(world.time())).filter(|source| !source.fixed)
            }
            _ => None,
        };
        let unborn = source.map(|source| {
            let drag = field.drag_rate(
                source.drag * (1.0 + source.drag_spread),
                source.mass * (1.0 - source.mass_spread),
            );
            (symplectic_limit(0.0, drag.into()), own)
        });
        let by_formula = (0..group.len().min(MOST_SAMPLED)).filter_map(|index| {
            let subject = [Subject::of(group, index)];
            let (node, _) = field.formulas.forces(world.time(), &subject).next()?;
            let [stiffness, damping] = field.formulas.stiffness(world.time(), &subject);
            Some((symplectic_limit(stiffness, damping), node))
        });
        let by_formula = shortest(by_formula);
        living
            .map(|(step, index)| (step, blamed(index)))
            .into_iter()
            .chain(unborn)
            .chain(by_formula)
    }))
}

fn shortest<T>(limits: impl Iterator<Item = (f64, T)>) -> Option<(f64, T)> {
    limits.filter(|limit| limit.0.is_finite()).min_by(|a, b| a.0.total_cmp(&b.0))
}
