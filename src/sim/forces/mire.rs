//! The mud of a system: its forces, and the substeps that its neighbour counts call for.

use super::explicit::Substep;
use super::stability::stable_step;
use super::system::{Phase, System, axes, axes_mut};
use crate::scene::kinds::Mud;
use crate::sim::lanes::add;
use crate::sim::limits::{MAX_SUBSTEPS, STABILITY_MARGIN};

pub struct Mire {
    /// Each with the parts of the system that it joins.
    muds: Vec<(Mud, Vec<usize>)>,
    /// The substep is the step over this.
    divisions: u32,
}

impl Mire {
    /// `None` if the system has no mud. `least` is the substeps that its other forces need.
    pub fn new(system: &System, least: impl FnOnce() -> u32) -> Option<Self> {
        let (context, parts) = (system.context, 0..system.parts.len());
        let muds = context.model.muds.iter().filter_map(|model| {
            let joined: Vec<_> = parts
                .clone()
                .filter(|&part| model.groups.contains(&system.parts[part].group))
                .collect();
            (!joined.is_empty())
                .then(|| (model.mud.at(context.world.time() + context.step / 2.0), joined))
        });
        let muds: Vec<_> = muds.collect();
        (!muds.is_empty()).then(|| Self { muds, divisions: least() })
    }

    pub fn of_part(&self, part: usize) -> Option<&Mud> {
        self.muds.iter().find(|(_, parts)| parts.contains(&part)).map(|(mud, _)| mud)
    }

    /// Adds the mud's forces to a substep that has begun, and gives the length that it may have.
    ///
    /// The first one of a step decides that from the state alone, so that a run can restart from
    /// any frame. If particles then crowd together past the bound, it is halved for the rest.
    pub fn press(&mut self, system: &System, substep: &mut Substep) -> f64 {
        let step = system.context.step;
        for (mud, parts) in &self.muds {
            let stable = push(mud, parts, system, substep);
            if substep.elapsed == 0.0 {
                let longest = if mud.step > 0.0 {
                    mud.step * (1.0 + 1e-6)
                } else {
                    STABILITY_MARGIN * stable
                };
                self.divisions =
                    self.divisions.max((step / longest).ceil() as u32).min(MAX_SUBSTEPS);
            }
            while mud.step == 0.0
                && step / f64::from(self.divisions) > stable
                && 2 * self.divisions <= MAX_SUBSTEPS
            {
                self.divisions *= 2;
            }
        }
        step / f64::from(self.divisions)
    }
}

/// Returns the stable step, from K = 2nk/m and D = 2nd/m for the largest neighbour count n.
fn push(mud: &Mud, parts: &[usize], system: &System, substep: &mut Substep) -> f64 {
    let ranges = || parts.iter().map(|&part| system.parts[part].slots.clone());
    let Phase { x, v } = &substep.start;
    let ([x, y, z], [u, v, w]) = (axes(x), axes(v));
    let columns: Vec<_> =
        ranges().map(|range| [x, y, z, u, v, w].map(|column| &column[range.clone()])).collect();

    // One neighbour may arrive at any moment.
    let (mut neighbours, mut lightest, mut drag) = (1.0_f32, 0.0_f32, 0.0_f32);
    let (mut forces, mut out) =
        (mud.forces(system.context.cpu, &columns).into_iter(), axes_mut(&mut substep.acceleration));
    for range in ranges() {
        for (slot, [x, y, z, count]) in range.zip(&mut forces) {
            add(&mut out, slot, glam::vec3(x, y, z) * system.inverse_mass[slot]);
            neighbours = neighbours.max(count);
            lightest = lightest.max(system.inverse_mass[slot]);
            drag = drag.max(substep.drag[slot]);
        }
    }
    let weight = 2.0 * f64::from(neighbours) * f64::from(lightest);
    stable_step(
        weight * f64::from(mud.stiffness),
        weight * f64::from(mud.damping) + f64::from(drag),
    )
}
