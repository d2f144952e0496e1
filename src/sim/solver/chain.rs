//! Solves all the links of a rope at once, as one tridiagonal system, so that its stretch is right
//! at any resolution.

use glam::DVec3;

use super::columns::{SolverColumns, SolverPart};
use super::constraints::ColumnsMut;
use super::tether::Tethers;
use crate::sim::math::lanes::*;
use crate::sim::math::reset;
use crate::sim::model::{Constraint, Spring};

/// The links of one rope, and the springs that hang from it.
#[derive(Default)]
pub struct Chain {
    rows: Vec<ChainRow>,
    /// Each with its end on the rope first.
    loads: Vec<Spring>,
    /// Empty, or one for each point.
    attachments: Vec<Attachment>,
}

impl Chain {
    /// Becomes a chain of this many links, with no loads.
    pub fn reset(&mut self, links: usize) {
        reset(&mut self.rows, links);
        self.loads.clear();
        self.attachments.clear();
    }

    /// Takes a spring whose first end is on the rope. False if that point has one already.
    pub fn attach(&mut self, spring: Spring) -> bool {
        let is_free = self.loads.iter().all(|load| load.points[0] != spring.points[0]);
        self.loads.extend(is_free.then_some(spring));
        self.attachments.resize(self.rows.len() + 1, Attachment::default());
        is_free
    }

    /// Projects the loads, then the links with them, and then the rope's tethers.
    pub fn project(
        &mut self,
        cpu: Cpu,
        columns: &mut SolverColumns,
        part: &SolverPart,
        tethers: &Tethers,
        h: f32,
    ) {
        let Some((topology, material)) = &part.body else { return };
        for load in &self.loads {
            let (along, gain) = columns.project_spring(load, h);
            self.attachments[load.points[0] - part.slots.start] =
                Attachment { along, gain, reaction: DVec3::ZERO };
        }
        let mut whole = columns.partition(&part.slots);
        whole.points().project_chain(
            &mut self.rows,
            &mut self.attachments,
            &topology.stretch.constraints,
            material.stretch * h * h,
        );
        whole.points().project_tethers(cpu, tethers, 0);
        for &Spring { points: [own, other], .. } in &self.loads {
            let change = self.attachments[own - part.slots.start].reaction.as_vec3()
                * columns.inverse_mass[other];
            add(&mut columns.displacement, other, change.clamp_length_max(topology.link / 2.0));
        }
    }
}

#[derive(Clone, Copy, Default)]
struct ChainRow {
    along: DVec3,
    /// The row of the tridiagonal system after elimination: λ = `value` − `next`·(the next λ).
    value: f64,
    next: f64,
}

/// A spring at a point of the rope, which has just been solved and goes on pulling as that point
/// moves. Left out of the chain, its load would drag the one light point away from its neighbours.
#[derive(Clone, Copy, Default)]
struct Attachment {
    along: DVec3,
    /// What the spring's pull changes by for each metre that the point moves along it, in kg.
    gain: f64,
    /// That change, once the chain is solved. The spring's other end must be moved by it.
    reaction: DVec3,
}

impl ColumnsMut<'_> {
    /// Solves (J·W·Jᵀ + 1/κ)·λ = C by the Thomas algorithm. κ is a link's weight times `scale`.
    ///
    /// `attachments` is empty, or has one for each point. Each makes its point heavier along its
    /// spring.
    fn project_chain(
        &mut self,
        links: &mut [ChainRow],
        attachments: &mut [Attachment],
        constraints: &[Constraint<2>],
        scale: f32,
    ) {
        let w = |point: usize| f64::from(self.inverse_mass[point]);
        let reaction = |attachment: &Attachment, point: usize, force: DVec3| {
            attachment.along * (attachment.gain * w(point) * attachment.along.dot(force))
        };
        let response = |point: usize, force: DVec3, way: DVec3| {
            let held = attachments
                .get(point)
                .map_or(0.0, |attachment| reaction(attachment, point, force).dot(way));
            w(point) * (force.dot(way) - held)
        };
        let at =
            |point| get(&self.start, point).as_dvec3() + get(&self.displacement, point).as_dvec3();
        let mut previous = ChainRow::default();
        let mut ahead = (at(1) - at(0)).normalize_and_length();
        let mut coupling = 0.0;
        let last = links.len() - 1;
        for (index, link) in links.iter_mut().enumerate() {
            let ((along, length), Constraint { rest, weight, .. }) = (ahead, constraints[index]);
            ahead = if index < last {
                (at(index + 2) - at(index + 1)).normalize_and_length()
            } else {
                (DVec3::ZERO, 0.0)
            };
            // A rope that is taut between two pins has a singular J·W·Jᵀ, so keep a little give.
            let own = (response(index, along, along) + response(index + 1, along, along))
                * (1.0 + 1e-9)
                + 1.0 / f64::from(weight * scale);
            let pivot = own - coupling * previous.next;
            let value = (length - f64::from(rest) - coupling * previous.value) / pivot;
            coupling = -response(index + 1, along, ahead.0);
            previous = ChainRow { along, value, next: coupling / pivot };
            *link = previous;
        }
        let (mut tension, mut pull) = (0.0, DVec3::ZERO);
        // The system is linear in the links' directions, which is true only for short moves.
        let limit = f64::from(constraints[0].rest) / 2.0;
        for point in (0..=links.len()).rev() {
            let link = point.checked_sub(1).map_or(ChainRow::default(), |index| links[index]);
            tension = link.value - link.next * tension;
            let mut force = pull - link.along * tension;
            if let Some(attachment) = attachments.get_mut(point) {
                attachment.reaction = reaction(attachment, point, force);
                force -= attachment.reaction;
            }
            add(
                &mut self.displacement,
                point,
                (force * w(point)).clamp_length_max(limit).as_vec3(),
            );
            pull = link.along * tension;
        }
    }
}
