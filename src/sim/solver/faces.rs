//! Keeps obstacles from showing through the faces and links between a body's points.

use glam::Vec3;

use super::columns::{SolverColumns, SolverPart, shares};
use crate::geometry::Aabb;
use crate::sim::collision::{PosedCollider, Prop};
use crate::sim::context::Context;
use crate::sim::math::lanes::*;
use crate::sim::model::Form;

/// The most substeps between searches for the deepest point of a face that is in contact.
const REVIEW: f32 = 8.0;

/// Neighbouring faces disturb each other, so all are gone over this many times.
const PASSES: usize = 2;
/// A face that is found too deep comes out at its own speed and this many m/s more. Any fixed
/// speed that suits a falling cloth would keep a resting one trembling.
const RECOVERY: f32 = 0.002;
/// It also comes out by this part of its depth, or a steady load would press it ever deeper.
const MENDED: f32 = 0.1;

/// A face, or a link as a face with no width, near an obstacle that bulges.
struct Candidate<'a> {
    part: usize,
    slots: [usize; 3],
    posed: &'a PosedCollider,
    /// Its nearest point to the obstacle, when last seen.
    weights: Vec3,
    /// The substep at which to look again, and what holds it up until then.
    due: u32,
    prop: Option<Prop<'a>>,
    /// The depth that it may keep until then, in metres.
    sunk: f32,
}

#[derive(Default)]
pub struct Faces<'a> {
    candidates: Vec<Candidate<'a>>,
}

impl<'a> Faces<'a> {
    pub fn prepare(
        &mut self,
        context: &'a Context,
        parts: &[SolverPart],
        slots: &SolverColumns,
        substep: u32,
        [now, next]: [f64; 2],
    ) {
        if substep == 0 && context.colliders.has_bulges() {
            self.gather(context, parts, slots);
        }
        for candidate in self.candidates.iter_mut().filter(|candidate| candidate.due <= substep) {
            let (origin, particle) =
                (get(&slots.start, candidate.slots[0]), parts[candidate.part].particle(0));
            let corners = candidate.slots.map(|slot| slots.seen_from(origin, slot));
            let found = context.colliders.deepest(
                candidate.posed,
                &particle,
                origin.into(),
                corners,
                candidate.weights,
                now,
            );
            (candidate.due, candidate.prop) = (u32::MAX, None);
            let Some(prop) = found else { continue };
            // Constraints can bring it in faster than it is moving now.
            let speed = candidate
                .slots
                .map(|slot| get(&slots.velocity, slot).distance(prop.velocity))
                .into_iter()
                .fold(0.0, f32::max);
            let substep_move = (1.5 * speed + 0.2) * (next - now) as f32;
            let (away, trusted) = (
                prop.separation / substep_move,
                (particle.radius as f32 / substep_move).clamp(1.0, REVIEW),
            );
            (candidate.weights, candidate.due) =
                (prop.weights, substep.saturating_add((away / 2.0).max(trusted) as u32));
            candidate.sunk = (-prop.separation * (1.0 - MENDED)
                - (speed + RECOVERY) * (next - now) as f32)
                .max(0.0);
            // A corner is swept by itself.
            candidate.prop = Some(prop)
                .filter(|prop| away < 2.0 * trusted && prop.weights.max_element() < 0.999);
        }
    }

    fn gather(&mut self, context: &'a Context, parts: &[SolverPart], slots: &SolverColumns) {
        for (index, part) in parts.iter().enumerate() {
            let Some(body) = &part.body else { continue };
            let links = body
                .topology
                .edges
                .iter()
                .filter(|_| body.topology.form == Form::Rope)
                .map(|&[a, b]| [a, b, b]);
            for corners in body.topology.triangles.iter().copied().chain(links) {
                let face = corners.map(|point| part.slot(point as usize));
                let path = |slot| {
                    [0.0, 1.5 * context.dt as f32].map(|time| {
                        (get(&slots.start, slot) + get(&slots.velocity, slot) * time).as_dvec3()
                    })
                };
                let bounds = Aabb::of(face.into_iter().flat_map(path))
                    .grown(f64::from(body.material.thickness) + 0.5 * context.dt);
                context.colliders.bulges(&bounds, &part.particle(0), |posed| {
                    self.candidates.push(Candidate {
                        part: index,
                        slots: face,
                        posed,
                        weights: Vec3::splat(1.0 / 3.0),
                        due: 0,
                        prop: None,
                        sunk: 0.0,
                    });
                });
            }
        }
    }

    pub fn keep_clear(&self, slots: &mut SolverColumns, [now, next]: [f64; 2]) {
        let propped = self
            .candidates
            .iter()
            .filter_map(|candidate| Some((candidate, candidate.prop.as_ref()?)));
        for (Candidate { slots: face, sunk, .. }, prop) in (0..PASSES).flat_map(|_| propped.clone())
        {
            let blend = |corners: [Vec3; 3]| {
                corners[0] * prop.weights.x
                    + corners[1] * prop.weights.y
                    + corners[2] * prop.weights.z
            };
            let origin = get(&slots.start, face[0]);
            let (depth, normal) = prop.depth(
                origin.as_dvec3()
                    + blend(face.map(|slot| slots.seen_from(origin, slot))).as_dvec3(),
                next,
            );
            let depth = depth - sunk;
            if depth > 0.0 {
                let slip = (blend(face.map(|slot| slots.substep_move(slot)))
                    - prop.velocity * (next - now) as f32)
                    .reject_from_normalized(normal);
                let change = normal * depth - slip.clamp_length_max(prop.friction * depth);
                let shares = shares(prop.weights.into(), face.map(|slot| slots.inverse_mass[slot]));
                face.iter()
                    .zip(shares)
                    .for_each(|(&slot, share)| add(&mut slots.displacement, slot, change * share));
            }
        }
    }
}
