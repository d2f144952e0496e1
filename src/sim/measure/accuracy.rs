//! Says where a material is stiffer than the solver has made it, how far off that is, and what
//! cures it.

use crate::sim::math::MAX_SUBSTEPS;
use crate::sim::model::{Form, Problem};
use crate::sim::state::{Group, World};

/// A cloth may stretch this much further than it should, as a mean strain, before it is reported.
const EXCESS_STRAIN: f32 = 0.01;

/// Pins and contacts may kink this fraction of a cloth's energy into it.
const EXCESS_ENERGY: f32 = 0.03;

/// A rigid body may stay this far inside another, as a fraction of half its thickness.
const EXCESS_SINK: f32 = 0.1;

/// Sand and water may be squeezed this many times as far as they are meant to be, and this fraction of
/// their particles may find no room.
const EXCESS_SQUEEZE: f32 = 2.0;
const TURNED_AWAY: f64 = 0.02;

/// A stiffness may fall to this fraction of the true one.
const LEAST_STIFFNESS: f32 = 0.97;

impl World {
    /// The nodes that run, but whose results are off.
    pub fn inaccuracies(&self) -> impl Iterator<Item = Problem> {
        (0..self.groups.len()).filter_map(|group| {
            Some(Problem {
                node: self.model.groups[group].recipe.node().id,
                message: self.inaccuracy(group)?,
            })
        })
    }

    /// Each of those after the name of its node, and whether the particle limit has been reached.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let named = |problem: Problem| {
            format!("`{}` is inexact: {}", self.model.name(problem.node), problem.message)
        };
        self.inaccuracies().map(named).chain(self.limit_warning())
    }

    fn inaccuracy(&self, index: usize) -> Option<String> {
        let group = &self.groups[index];
        if let Some(sunk) =
            group.rigid().map(|_| group.excess_strain[1]).filter(|&sunk| sunk > EXCESS_SINK)
        {
            // A contact's stiffness grows as the square of the number of substeps.
            let cure = self.cure(f64::from(group.substep * (EXCESS_SINK / 5.0 / sunk).sqrt()));
            return Some(format!(
                "it has stayed over {}% of its thickness inside what it touches. If it has room, {cure}",
                50.0 * EXCESS_SINK
            ));
        }
        if group.bulk.is_some() {
            return self.bulk_inaccuracy(group);
        }
        let material = self.material(index)?;
        let topology = group
            .topology
            .as_ref()
            .filter(|_| self.model.is_constrained(index) && group.substep > 0.0)?;
        let (resolution, [_, bending, all]) =
            (topology.resolution(&material, group.substep), topology.exact_substeps(&material));
        let (excess, is_soft) = (group.excess_strain[1], resolution.softening < LEAST_STIFFNESS);
        // The strain of a projection falls as the square of the substep.
        let taut = f64::from(group.substep * (EXCESS_STRAIN / 10.0 / excess).sqrt()).max(all);
        let times = crate::scene::format_number((10.0 / resolution.softening).round() / 10.0);
        let (fault, substep) = match topology.form {
            Form::Solid if is_soft => {
                (format!("it is {times} times softer than its `young` says"), all)
            }
            Form::Cloth if is_soft => {
                let bending = if resolution.is_plate {
                    f64::from(group.substep * resolution.softening.sqrt())
                } else {
                    bending
                };
                let substep = if excess > EXCESS_STRAIN { bending.min(taut) } else { bending };
                (format!("it bends {times} times more easily than its `bend` says"), substep)
            }
            Form::Cloth if excess > EXCESS_STRAIN => (
                format!(
                    "its threads have stretched {:.1}% further than its `stretch` allows",
                    100.0 * excess
                ),
                taut,
            ),
            Form::Cloth if group.excess_energy > EXCESS_ENERGY => {
                // A kink is as deep as a substep is long, and there is none once bending is explicit.
                let odds = group.excess_energy / (1.0 - group.excess_energy).max(1e-6);
                let smooth = f64::from(group.substep * (EXCESS_ENERGY / 5.0 / odds).sqrt());
                (
                    format!(
                        "pins or contacts kink it, which puts its energy off by up to {:.0}%",
                        100.0 * odds
                    ),
                    smooth.max(bending),
                )
            }
            _ => return None,
        };
        Some(format!("{fault}: {}", self.cure(substep)))
    }

    fn bulk_inaccuracy(&self, group: &Group) -> Option<String> {
        let (state, strain) = (group.bulk.as_ref()?, group.excess_strain[1]);
        if state.is_cut_short {
            Some("it needs more substeps than the limit, so it is softer or thinner than it should be: shorten the scene's `step`, or make it coarser".into())
        } else if strain > EXCESS_SQUEEZE {
            let cure = self.cure(f64::from(group.substep / strain.sqrt()));
            Some(format!(
                "it has been squeezed {strain:.1} times as far as it should be. If it has room, {cure}"
            ))
        } else if state.turned_away as f64 > TURNED_AWAY * group.born as f64 {
            Some(format!(
                "there was no room for {} of its {} particles, and they were left out: make fewer, or make its shape wider or its speed higher",
                state.turned_away, group.born
            ))
        } else {
            None
        }
    }

    /// How to get substeps of this many seconds.
    fn cure(&self, substep: f64) -> String {
        let (step, most) = (self.model.settings.step, f64::from(MAX_SUBSTEPS));
        match (step / substep).ceil() {
            count if count <= most => format!("set the scene's `substeps` to {count}"),
            _ if substep * most >= 1.1e-6 => format!(
                "set the scene's `substeps` to {most} and its `step` to {:.1e}",
                substep * most * 0.95
            ),
            _ => "make it softer, heavier or coarser".into(),
        }
    }
}
