//! Contact during the substeps between cloth and the heavy particles that have joined its island.
//!
//! The narrow phase runs in every substep, on the moves that the other constraints leave. A contact
//! that was found earlier would trip a sliding particle on the edges of the faces ahead of it.

use glam::{Vec3, Vec3A};

use super::columns::{SolverColumns, SolverPart};
use super::contact_constraint::{ContactConstraint, IteratedContact};
use super::islands::{Island, NearFace};
use super::particle_cloth::rest_speed_on_cloth;
use crate::sim::collision::{Pair, PairKind, PointSurface, SweptCloth};
use crate::sim::context::Context;
use crate::sim::math::lanes::*;
use crate::sim::math::refill;
use crate::sim::state::Group;

/// A ball touches many faces that share corners, and one pass over them would leave the cloth
/// buzzing. So there are up to this many, until one changes this fraction of what the first did.
const PASSES: usize = 16;
const CONVERGED: f32 = 0.01;

/// The most that a particle's weight may push a point in one substep, as a fraction of a link.
const MAX_DENT: f32 = 0.05;

/// A particle is in contact already if its separation is at most this fraction of its clearance.
const TOUCHING: f32 = 1e-4;

/// A particle and a face that may touch during the step.
struct Candidate {
    pair: Pair,
    sides: [PointSurface; 2],
    /// The particle's part, and the cloth's group.
    part: usize,
    cloth: usize,
}

/// A candidate that is in contact during a substep.
struct Met {
    contact: IteratedContact,
    cloth: usize,
    /// See [`Pair::swept_contact`].
    urgency: f32,
    /// Whether the two were apart when the substep began.
    is_arriving: bool,
}

#[derive(Default)]
pub struct HeavyParticleContacts {
    /// Particle by particle.
    candidates: Vec<Candidate>,
    /// The faces that one particle meets in this substep.
    met: Vec<Met>,
    /// The impacts of this substep, each with its speed of rebound.
    impacts: Vec<(ContactConstraint, f32)>,
}

impl HeavyParticleContacts {
    pub fn begin_step(&mut self, island: &Island, parts: &[SolverPart], groups: &[Group]) {
        let part_of = |group| parts.iter().position(|part| part.group == group);
        let candidate = |&NearFace { particle: (group, index), cloth, face }| {
            let (part, of_cloth) = (part_of(group)?, &parts[part_of(cloth)?]);
            let slot = parts[part].slot(parts[part].subset.binary_search(&index).ok()?);
            let [a, b, c] = face.map(|point| of_cloth.slot(point) as u32);
            let sides = [
                PointSurface::of(&groups[group].matter, index),
                SweptCloth::surface_of(&groups[cloth]),
            ];
            Some(Candidate {
                pair: Pair { kind: PairKind::PointFace, points: [slot as u32, a, b, c] },
                sides,
                part,
                cloth,
            })
        };
        refill(&mut self.candidates, island.heavy.iter().filter_map(candidate));
    }

    /// `on_hit` is given the particle's part and slot, the cloth's group, and the normal.
    pub fn project(
        &mut self,
        context: &Context,
        parts: &[SolverPart],
        columns: &mut SolverColumns,
        h: f32,
        mut on_hit: impl FnMut(&SolverColumns, [usize; 3], Vec3),
    ) {
        self.impacts.clear();
        for faces in self.candidates.chunk_by(|a, b| a.pair.points[0] == b.pair.points[0]) {
            let slot = faces[0].pair.points[0] as usize;
            if columns.inverse_mass[slot] == 0.0 {
                continue;
            }
            let constrain = |face: &Candidate, columns: &SolverColumns| face.constraint(columns, h);
            refill(&mut self.met, faces.iter().filter_map(|face| constrain(face, columns)));
            columns.has_touched[slot] |= !self.met.is_empty();
            // A particle that arrives takes the face that it meets first before the rest are looked
            // for, or it would also bounce off the edges of that face's neighbours.
            let arrives = self.met.iter().all(|met| met.is_arriving);
            if let Some(first) = self
                .met
                .iter_mut()
                .filter(|_| arrives)
                .min_by(|a, b| a.urgency.total_cmp(&b.urgency))
            {
                let (constraint @ ContactConstraint { contact, .. }, part) =
                    (first.contact.constraint, faces[0].part);
                let approach = -contact
                    .weighted(|slot| get(&columns.velocity, slot).into())
                    .dot(contact.normal);
                let rest_speed = rest_speed_on_cloth(context, parts[part].group);
                if first.contact.project(columns) > 0.0 && approach > rest_speed {
                    self.impacts.push((constraint, contact.rebound(approach, rest_speed)));
                    on_hit(columns, [part, slot, first.cloth], contact.normal.into());
                }
                refill(&mut self.met, faces.iter().filter_map(|face| constrain(face, columns)));
            }
            let mut enough = None;
            for _ in 0..PASSES {
                let change: f32 =
                    self.met.iter_mut().map(|met| met.contact.project(columns).abs()).sum();
                if self.met.len() == 1 || change <= *enough.get_or_insert(CONVERGED * change) {
                    break;
                }
            }
        }
    }

    /// Gives each impact of the substep its restitution, once velocities have been taken from the
    /// moves.
    pub fn bounce(&self, columns: &mut SolverColumns) {
        for (constraint @ ContactConstraint { contact, .. }, rebound) in &self.impacts {
            let velocity = contact.weighted(|slot| get(&columns.velocity, slot).into());
            let impulse =
                contact.impulse(velocity, (rebound - velocity.dot(contact.normal)).max(0.0));
            constraint
                .apply(impulse, |slot, change| add(&mut columns.velocity, slot, change.into()));
        }
    }
}

impl Candidate {
    /// Its contact during this substep of `h` seconds, if it has one.
    fn constraint(&self, columns: &SolverColumns, h: f32) -> Option<Met> {
        let (origin, clearance) = (
            get(&columns.start, self.pair.points[0] as usize),
            self.sides[0].radius + self.sides[1].radius,
        );
        let corners = self
            .pair
            .map(|slot| (get(&columns.start, slot) - origin) + get(&columns.previous, slot));
        let limits = |distance: f32| [distance.min(clearance) / 4.0, clearance];
        let (urgency, mut contact) = self.pair.swept_contact(
            corners,
            self.pair.map(|slot| columns.substep_move(slot)),
            self.sides,
            limits,
        )?;
        // Only the penetration that it began the substep with is mended slowly.
        let at_start = self.pair.contact(corners, self.sides).separation;
        let displacement = contact.weighted(|slot| get(&columns.displacement, slot).into());
        let previous = displacement
            + contact.normal * (at_start - std::mem::replace(&mut contact.separation, at_start));
        let is_arriving = contact.separation > TOUCHING * clearance;
        Some(Met {
            contact: IteratedContact::new(contact, previous, Vec3A::ZERO, columns, h),
            cloth: self.cloth,
            urgency,
            is_arriving,
        })
    }
}

/// The substeps in which a cloth can carry the island's heavy particles and rigid `bodies`, even if
/// they gather in one place.
///
/// In a substep h, a weight W pushes a point of mass m by W·h²/m before the cloth's constraints
/// answer. That must be a small part of a link. A ball spreads its weight over the points under it.
pub fn substeps_to_carry(
    context: &Context,
    parts: &[SolverPart],
    (groups, bodies): (&[Group], &[usize]),
    cloth: &SolverPart,
) -> u32 {
    let load = |(group, index): (usize, usize)| {
        let (matter, gravity) =
            (&groups[group].matter, context.fields[group].gravity.length().max(9.81));
        (matter.mass.get(index) * gravity, matter.radius.get(index))
    };
    let particles = parts[parts.partition_point(|part| part.subset.is_empty())..]
        .iter()
        .filter(|_| context.model.catches(cloth.group))
        .flat_map(|part| part.subset.iter().map(move |&index| (part.group, index)));
    substeps_to_bear(
        context,
        groups,
        cloth,
        particles.chain(bodies.iter().map(|&body| (body, 0))).map(load),
    )
}

/// The same for these `loads`, each a weight in newtons and the radius of what has it.
pub fn substeps_to_bear(
    context: &Context,
    groups: &[Group],
    cloth: &SolverPart,
    loads: impl Iterator<Item = (f32, f32)>,
) -> u32 {
    let Some((topology, _)) = &cloth.body else { return 0 };
    let on_point = |(weight, radius): (f32, f32)| {
        weight / (1.0 + radius.min(topology.span / 8.0) / topology.link)
    };
    let weight: f32 = loads.map(on_point).sum();
    let point_mass = groups[cloth.group].matter.mass.get(cloth.count / 2);
    (context.dt as f32 * (weight / (point_mass * MAX_DENT * topology.link)).sqrt()).ceil() as u32
}
