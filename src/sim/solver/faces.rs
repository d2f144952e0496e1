//! Keeps obstacles from showing through the faces between a body's points.
//!
//! The points themselves are swept. A curved or cornered obstacle can still reach in between them,
//! so each face near one has a contact at its deepest point.

use glam::{Vec3, Vec3A, Vec4};

use super::columns::{SolverColumns, SolverPart};
use super::contact_constraint::IteratedContact;
use crate::geometry::{Aabb, Shape};
use crate::sim::collision::{
    Contact, FrozenObstacle, Pair, PairKind, PointSurface, Proximity, SweptParticle,
};
use crate::sim::context::Context;
use crate::sim::math::lanes::*;
use crate::sim::math::{parallel_for_each, refill};
use crate::sim::model::{Collider, Form};
use crate::sim::state::Group;

/// A face meets obstacles at this fraction of its points' radius. So on a flat side it lies by its
/// corners alone: a contact there would have no deepest point, and would rock from end to end.
pub const FACE_RADIUS: f32 = 0.9;

/// Faces that one thread takes at a time.
const BATCH: usize = 128;

/// A face that is near an obstacle.
struct Candidate {
    collider: usize,
    slots: [u32; 4],
    surface: PointSurface,
    /// The index of its body in `particles`, if it is near another obstacle too and so may be crushed.
    crowded: Option<usize>,
    /// Its nearest point to the obstacle, when last seen.
    weights: Vec3,
    /// The substep at which to run the narrow phase again.
    due: u32,
    /// What that found in this substep, with the obstacle's velocity.
    found: Option<(Contact, Vec3)>,
}

impl Candidate {
    /// Its contact where it will be in `ahead` seconds, and the obstacle's velocity there.
    fn contact(
        &mut self,
        obstacle: &FrozenObstacle,
        columns: &SolverColumns,
        ahead: f32,
    ) -> Option<(Contact, Vec3)> {
        let pair = Pair { kind: PairKind::Collider(self.collider as u32), points: self.slots };
        let origin = get(&columns.start, pair.points[0] as usize);
        let [a, b, c, _] = pair
            .map(|slot| columns.relative_to(origin, slot) + get(&columns.velocity, slot) * ahead);
        let found =
            obstacle.face_contact(pair, self.surface, origin.into(), [a, b, c], self.weights)?;
        self.weights = found.0.weights.truncate();
        Some(found)
    }
}

/// A contact at a corner is left to the sweep of that point.
fn is_between_points(contact: &Contact) -> bool {
    contact.weights.max_element() < 0.999
}

#[derive(Default)]
pub struct FaceContacts {
    candidates: Vec<Candidate>,
    /// The contacts of this substep.
    active: Vec<IteratedContact>,
    /// The candidates that move far enough in this substep for another part of them to become the
    /// deepest, each with the separation that it must keep.
    fast: Vec<(usize, f32)>,
    /// For each body: what meets obstacles.
    particles: Vec<SweptParticle>,
    /// Where each point of one body may go in the step.
    paths: Vec<Aabb>,
    found: Vec<Proximity>,
}

impl FaceContacts {
    /// Finds the faces that may touch an obstacle during the step.
    pub fn begin_step(
        &mut self,
        context: &Context,
        parts: &[SolverPart],
        groups: &[Group],
        columns: &SolverColumns,
    ) {
        self.candidates.clear();
        // A face is nearest to a plane at one of its corners.
        let is_bounded = |collider: &Collider| !matches!(collider.place.shape, Shape::Plane { .. });
        if !context.model.colliders.iter().any(is_bounded) {
            return;
        }
        // Ropes and solids have contacts of their own.
        self.particles.clear();
        for part in parts.iter().filter(|part| part.is(Form::Cloth) || part.is(Form::Soft)) {
            let Some((topology, material)) = &part.body else { continue };
            let (particle, surface) =
                (part.particle(groups, 0), PointSurface::of(&groups[part.group].matter, 0));
            self.particles.push(particle);
            let surface = PointSurface { radius: surface.radius * FACE_RADIUS, ..surface };
            let path = |point| {
                let (start, velocity) = (
                    get(&columns.start, part.slot(point)),
                    get(&columns.velocity, part.slot(point)),
                );
                let end = start + velocity * (1.5 * context.dt as f32);
                Aabb { low: start.min(end).into(), high: start.max(end).into() }
                    .grown(f64::from(material.thickness) + 0.5 * context.dt)
            };
            refill(&mut self.paths, (0..part.count).map(path));
            for &[a, b, c] in &topology.triangles {
                let [a, b, c] = [a as usize, b as usize, c as usize];
                let bounds = self.paths[a].union(self.paths[b]).union(self.paths[c]);
                let [a, b, c] = [part.slot(a), part.slot(b), part.slot(c)];
                let (first, mut near) = (self.candidates.len(), 0);
                let (slots, weights) =
                    ([a, b, c, c].map(|slot| slot as u32), Vec3::splat(1.0 / 3.0));
                context.colliders.overlapping(&bounds, &particle, |posed| {
                    let candidate = Candidate {
                        collider: posed.index,
                        slots,
                        surface,
                        crowded: None,
                        weights,
                        due: 0,
                        found: None,
                    };
                    self.candidates.extend(is_bounded(posed.collider).then_some(candidate));
                    near += usize::from(posed.may_reach(&bounds));
                });
                for candidate in &mut self.candidates[first..] {
                    candidate.crowded = (near > 1).then_some(self.particles.len() - 1);
                }
            }
        }
        self.candidates.sort_unstable_by_key(|candidate| (candidate.collider, candidate.slots));
    }

    /// Runs the narrow phase for the faces that are due, in the substep that starts `now` seconds
    /// into the step. A face in contact is due in every substep: on a contact that was out of date
    /// it would rock.
    pub fn update(
        &mut self,
        context: &Context,
        columns: &SolverColumns,
        substep: u32,
        now: f64,
        h: f32,
    ) {
        self.active.clear();
        self.fast.clear();
        let mut first = 0;
        for candidates in self.candidates.chunk_by_mut(|a, b| a.collider == b.collider) {
            let (indices, collider) = (first.., candidates[0].collider);
            first += candidates.len();
            let Some(obstacle) = context.colliders.obstacle_at(collider, now + f64::from(h)) else {
                continue;
            };
            let is_busy = candidates.iter().filter(|own| own.due <= substep).count() > BATCH;
            parallel_for_each(is_busy, candidates.chunks_mut(BATCH), |batch| {
                for candidate in batch.iter_mut().filter(|own| own.due <= substep) {
                    // The contact is found at the end of the substep, which damps a face that rocks.
                    (candidate.due, candidate.found) =
                        (u32::MAX, candidate.contact(&obstacle, columns, h));
                }
            });
            for (index, candidate) in indices.zip(candidates) {
                let Some((mut contact, surface)) = candidate.found.take() else { continue };
                let velocity = contact.weighted(|slot| get(&columns.velocity, slot).into());
                contact.separation -= (velocity - Vec3A::from(surface)).dot(contact.normal) * h;
                let speed = |slot| get(&columns.velocity, slot).distance_squared(surface);
                let speed = Vec4::from(contact.pair.map(speed)).max_element().sqrt();
                // The substeps until it could touch. Constraints can bring it in faster than it is
                // moving now.
                let away = contact.separation / ((1.5 * speed + 0.2) * h);
                candidate.due = substep.saturating_add((away / 2.0) as u32);

                // As with a point, an obstacle that crushes it passes through: to push would only
                // make it buzz between the two.
                if let Some(body) = candidate.crowded.filter(|_| away < 1.0) {
                    let point =
                        contact.weighted(|slot| columns.relative_to(Vec3::ZERO, slot).into());
                    let state = [
                        point.as_dvec3(),
                        get(&columns.applied, candidate.slots[0] as usize).into(),
                    ];
                    let crusher = context.colliders.crusher(
                        &self.particles[body],
                        state,
                        [now, h.into()],
                        &mut self.found,
                    );
                    if crusher == Some(context.model.colliders[collider].node) {
                        continue;
                    }
                }
                if away < 4.0 && is_between_points(&contact) {
                    let moved = contact.weighted(|slot| get(&columns.displacement, slot).into());
                    self.active.push(IteratedContact::new(
                        contact,
                        moved,
                        (surface * h).into(),
                        columns,
                        h,
                    ));
                }
                if away < 1.0 && speed * h > candidate.surface.radius / 8.0 {
                    self.fast.push((index, contact.separation.min(0.0)));
                }
            }
        }
    }

    /// Projects the contacts of the substep that ends `end` seconds into the step.
    pub fn project(&mut self, context: &Context, columns: &mut SolverColumns, end: f64, h: f32) {
        self.pass(columns);
        for &(index, separation) in &self.fast {
            let candidate = &mut self.candidates[index];
            let obstacle = context.colliders.obstacle_at(candidate.collider, end);
            if let Some((contact, surface)) =
                obstacle.and_then(|obstacle| candidate.contact(&obstacle, columns, 0.0))
                && contact.separation < separation
                && is_between_points(&contact)
            {
                // Where it would have begun the substep, with that separation.
                let surface_move = Vec3A::from(surface * h);
                let start = contact.weighted(|slot| get(&columns.displacement, slot).into())
                    + contact.normal * (separation - contact.separation)
                    - surface_move;
                let contact = Contact { separation, ..contact };
                let late = IteratedContact::new(contact, start, surface_move, columns, h);
                self.active.push_mut(late).project(columns);
            }
        }
        // Neighbouring faces disturb each other, and what is left of that in each substep is creep.
        (0..2).for_each(|_| self.pass(columns));
    }

    fn pass(&mut self, columns: &mut SolverColumns) {
        self.active.iter_mut().for_each(|contact| _ = contact.project(columns));
    }
}
