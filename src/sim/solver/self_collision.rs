//! Keeps the colliding bodies of an island a thickness apart during the substeps: from each other,
//! and from themselves.

use glam::{Vec3, Vec3A};

use super::columns::{SolverColumns, SolverPart};
use super::contact_constraint::{BAUMGARTE, ContactConstraint, recovery};
use crate::geometry::Aabb;
use crate::sim::collision::{Contact, PairKind, SurfaceSearch, Surfaces};
use crate::sim::context::Context;
use crate::sim::math::lanes::*;
use crate::sim::math::{first_n, parallel_for_each, refill};
use crate::sim::state::Group;

/// Pairs are searched for out to this many clearances, along straight paths to the end of the step.
/// Any that this misses are left to the impact zones.
const REACH: f32 = 1.02;

/// The search is made again once points have strayed from those paths, relative to each other, by
/// this many links.
const MAX_STRAY: f32 = 4.0;

/// Substeps between runs of the narrow phase, which chooses the contacts that are about to touch.
pub const REVIEW: u32 = 6;

/// A contact opens by at most this fraction of its clearance in a substep.
const MAX_RECOVERY: f32 = 0.02;

/// Contacts that one thread reviews at a time.
const BATCH: usize = 2048;

#[derive(Default)]
pub struct SelfCollision {
    surfaces: Surfaces,
    search: SurfaceSearch,
    /// For each batch of the contacts that were found: those that are constraints for now.
    active: Vec<Vec<ContactConstraint>>,
    /// Those that pushed on a node of the network in this substep.
    pressed: Vec<ContactConstraint>,
    /// The paths of the last search: each slot's start from `origin`, and its move from `searched`
    /// seconds into the step to the end of it.
    motion: Vec<(Vec3, Vec3)>,
    origin: Vec3,
    searched: f64,
    /// The shortest link of the bodies, in metres.
    link: f32,
    /// Contacts jump about among the slots, which is quicker with each slot's numbers side by side.
    /// These are its position, velocity and displacement; and its displacement now and before the
    /// substep.
    states: Vec<[Vec3A; 3]>,
    displacements: Vec<[Vec3A; 2]>,
}

impl SelfCollision {
    /// Finds the pairs that may touch during the step.
    pub fn begin_step(
        &mut self,
        context: &Context,
        parts: &[SolverPart],
        groups: &[Group],
        columns: &SolverColumns,
    ) {
        self.surfaces.clear();
        self.link = f32::INFINITY;
        for part in parts.iter().filter(|part| context.model.collides(part.group)) {
            self.surfaces.add(&groups[part.group], part.slots.end, |point| part.slot(point));
            self.link = part.body.iter().fold(self.link, |link, body| link.min(body.0.link));
        }
        self.find_pairs(context, columns, 0.0);
    }

    /// The same for the rest of the step, from `now` seconds into it.
    fn find_pairs(&mut self, context: &Context, columns: &SolverColumns, now: f64) {
        let Self { surfaces, search, active, motion, .. } = self;
        search.contacts.clear();
        active.iter_mut().for_each(Vec::clear);
        let Some(origin) = surfaces.points.first().map(|&slot| get(&columns.start, slot)) else {
            return;
        };
        (self.origin, self.searched) = (origin, now);
        let left = (context.dt - now) as f32;
        let path = |slot| (columns.relative_to(origin, slot), get(&columns.velocity, slot) * left);
        refill(motion, (0..columns.index.len()).map(path));
        search.run(
            context.cpu,
            surfaces,
            motion,
            REACH,
            |_| true,
            |pair, corners, moves| {
                let (contact, clearance) =
                    (pair.contact(corners, surfaces.sides(&pair)), surfaces.clearance(&pair));
                // The plane between the two sides parts them for as long as no corner closes on it.
                let along = |corner: usize| moves[corner].dot(contact.normal.into());
                let [a, b, c, d] = [along(0), along(1), along(2), along(3)];
                let closing = if pair.kind == PairKind::EdgeEdge {
                    c.max(d) - a.min(b)
                } else {
                    b.max(c).max(d) - a
                };
                let arrives = contact.separation - (REACH - 1.0) * clearance < closing.max(0.0);
                (arrives && contact.normal != Vec3A::ZERO && !surfaces.is_redundant(&contact))
                    .then_some(contact)
            },
        );
    }

    fn has_strayed(&self, context: &Context, columns: &SolverColumns, now: f64) -> bool {
        let done = ((now - self.searched) / (context.dt - self.searched)) as f32;
        let strays = self.surfaces.points.iter().map(|&slot| {
            let (start, offset) = self.motion[slot];
            (columns.relative_to(self.origin, slot) - start - offset * done).as_dvec3()
        });
        Aabb::of(strays).size().max_element() > f64::from(MAX_STRAY * self.link)
    }

    /// Every few substeps, chooses the contacts that are constraints until the next time.
    pub fn review(&mut self, context: &Context, columns: &SolverColumns, substep: u32, now: f64) {
        if self.surfaces.points.is_empty() || !substep.is_multiple_of(REVIEW) {
            return;
        }
        if substep > 0 && self.has_strayed(context, columns, now) {
            self.find_pairs(context, columns, now);
        }
        let Self { surfaces, search: SurfaceSearch { contacts, .. }, active, states, .. } = self;
        if contacts.is_empty() {
            return;
        }
        let h = columns.h;
        let origin = get(&columns.start, surfaces.points[0]);
        let state = |slot| {
            [
                columns.relative_to(origin, slot),
                get(&columns.velocity, slot),
                get(&columns.displacement, slot),
            ]
            .map(Vec3A::from)
        };
        refill(states, (0..columns.index.len()).map(state));
        let review = |contact: &mut Contact| {
            let (pair, clearance) = (contact.pair, surfaces.clearance(&contact.pair));
            let sum = |contact: &Contact, part: usize| contact.weighted(|slot| states[slot][part]);
            let separation = |contact: &Contact| sum(contact, 0).dot(contact.normal) - clearance;
            let is_due = |contact: &Contact| {
                separation(contact)
                    + (sum(contact, 1).dot(contact.normal) * 1.5 * REVIEW as f32 * h).min(0.0)
                    < 0.1 * clearance
            };
            if !is_due(contact) {
                return None;
            }
            // Two sides that have slipped through each other keep the old normal, which leads back.
            let fresh =
                pair.contact(pair.map(|slot| states[slot][0].into()), surfaces.sides(&pair));
            *contact = if fresh.normal.dot(contact.normal) > 0.0 {
                fresh
            } else {
                Contact { separation: separation(contact), ..*contact }
            };
            (!surfaces.is_redundant(contact) && is_due(contact)).then(|| {
                let crossed = (-contact.separation - clearance).max(0.0);
                // Sides that move past each other may also part that fast, since their contact is
                // often out of date.
                let recovery = (recovery(contact.separation, BAUMGARTE, h)
                    + sum(contact, 1).length() * h)
                    .min(MAX_RECOVERY * clearance);
                ContactConstraint::new(
                    *contact,
                    sum(contact, 2),
                    crossed + recovery,
                    &columns.inverse_mass,
                )
            })
        };
        let active = first_n(active, contacts.len().div_ceil(BATCH));
        parallel_for_each(true, contacts.chunks_mut(BATCH).zip(active), |(batch, active)| {
            refill(active, batch.iter_mut().filter_map(review))
        });
    }

    pub fn project(&mut self, columns: &mut SolverColumns, is_in_network: impl Fn(usize) -> bool) {
        self.pressed.clear();
        if self.active.iter().all(Vec::is_empty) {
            return;
        }
        let moves = &mut self.displacements;
        refill(
            moves,
            (0..columns.index.len()).map(|slot| {
                [get(&columns.displacement, slot).into(), get(&columns.previous, slot).into()]
            }),
        );
        for constraint @ ContactConstraint { contact, .. } in self.active.iter().flatten() {
            let displacement = contact.weighted(|slot| moves[slot][0]);
            if let Some(impulse) = constraint
                .impulse(displacement, || displacement - contact.weighted(|slot| moves[slot][1]))
            {
                constraint.apply(impulse, |slot, change| moves[slot][0] += change);
                if contact.pair.points.iter().any(|&slot| is_in_network(slot as usize)) {
                    self.pressed.push(*constraint);
                }
            }
        }
        moves
            .iter()
            .enumerate()
            .for_each(|(slot, &[now, _])| set(&mut columns.displacement, slot, now.into()));
    }

    pub fn presses_on_network(&self) -> bool {
        !self.pressed.is_empty()
    }

    /// One pass over the contacts that pressed on the network, which stops each from closing.
    pub fn solve_velocities(&self, columns: &mut SolverColumns) {
        for constraint @ ContactConstraint { contact, .. } in &self.pressed {
            let velocity = contact.weighted(|slot| get(&columns.velocity, slot).into());
            let impulse = contact.impulse(velocity, (-velocity.dot(contact.normal)).max(0.0));
            constraint.apply(impulse, |slot, share| add(&mut columns.velocity, slot, share.into()));
        }
    }
}
