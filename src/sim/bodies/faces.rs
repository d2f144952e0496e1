//! Keeps obstacles from showing through the faces and links between a body's points.

use glam::Vec3;

use super::fabric::Form;
use super::slots::{Part, Slots};
use crate::geometry::Aabb;
use crate::sim::contact::{Posed, Prop};
use crate::sim::lanes::get;
use crate::sim::step::Context;

/// Substeps between searches for the deepest point of each face.
const REVIEW: u32 = 4;

/// A face, or a link as a face with no width, near an obstacle that bulges.
struct Candidate<'a> {
    part: usize,
    slots: [usize; 3],
    posed: &'a Posed,
    /// Its nearest point to the obstacle, when last seen.
    weights: Vec3,
    /// The substep before which it cannot arrive.
    due: u32,
}

#[derive(Default)]
pub struct Faces<'a> {
    candidates: Vec<Candidate<'a>>,
    props: Vec<([usize; 3], Prop<'a>)>,
}

impl<'a> Faces<'a> {
    pub fn prepare(
        &mut self,
        context: &Context<'a>,
        parts: &[Part],
        slots: &Slots,
        substep: u32,
        [now, next]: [f64; 2],
    ) {
        if substep == 0 && context.scenery.has_bulges() {
            self.gather(context, parts, slots);
        }
        if !substep.is_multiple_of(REVIEW) {
            return;
        }
        self.props.clear();
        for candidate in self.candidates.iter_mut().filter(|candidate| candidate.due <= substep) {
            let (origin, traveller) =
                (get(&slots.start, candidate.slots[0]), parts[candidate.part].traveller(0));
            let corners = candidate.slots.map(|slot| slots.seen_from(origin, slot));
            let Some(prop) = context.scenery.deepest(
                candidate.posed,
                &traveller,
                origin.into(),
                corners,
                candidate.weights,
                now,
            ) else {
                continue;
            };
            candidate.weights = prop.weights;
            // Constraints can bring it in faster than it is moving now.
            let speed = candidate
                .slots
                .map(|slot| get(&slots.velocity, slot).distance(prop.velocity))
                .into_iter()
                .fold(0.0, f32::max);
            let substeps_away = prop.gap / ((2.0 * speed + 1.0) * (next - now) as f32);
            candidate.due = substep.saturating_add(substeps_away as u32).saturating_sub(REVIEW);
            // A corner is swept by itself.
            if substeps_away < REVIEW as f32 && prop.weights.max_element() < 0.99 {
                self.props.push((candidate.slots, prop));
            }
        }
    }

    fn gather(&mut self, context: &Context<'a>, parts: &[Part], slots: &Slots) {
        for (index, part) in parts.iter().enumerate() {
            let Some(body) = &part.body else { continue };
            let links = body
                .fabric
                .edges
                .iter()
                .filter(|_| body.fabric.form == Form::Rope)
                .map(|&[a, b]| [a, b, b]);
            for corners in body.fabric.triangles.iter().copied().chain(links) {
                let face = corners.map(|point| part.slot(point as usize));
                let path = |slot| {
                    [0.0, 1.5 * context.step as f32].map(|time| {
                        (get(&slots.start, slot) + get(&slots.velocity, slot) * time).as_dvec3()
                    })
                };
                let bounds = Aabb::of(face.into_iter().flat_map(path))
                    .grown(f64::from(body.material.thickness) + 0.5 * context.step);
                context.scenery.bulges(&bounds, &part.traveller(0), |posed| {
                    self.candidates.push(Candidate {
                        part: index,
                        slots: face,
                        posed,
                        weights: Vec3::splat(1.0 / 3.0),
                        due: 0,
                    });
                });
            }
        }
    }

    pub fn keep_clear(&self, slots: &mut Slots, [now, next]: [f64; 2]) {
        for (face, prop) in &self.props {
            let blend = |of: &dyn Fn(usize) -> Vec3| {
                face.iter()
                    .zip(prop.weights.to_array())
                    .map(|(&slot, weight)| of(slot) * weight)
                    .sum::<Vec3>()
            };
            let origin = get(&slots.start, face[0]);
            let (depth, normal) = prop.depth(
                origin.as_dvec3() + blend(&|slot| slots.seen_from(origin, slot)).as_dvec3(),
                next,
            );
            if depth > 0.0 {
                let slip = (blend(&|slot| slots.stride(slot))
                    - prop.velocity * (next - now) as f32)
                    .reject_from_normalized(normal);
                slots.shift(
                    *face,
                    prop.weights.into(),
                    normal * depth - slip.clamp_length_max(prop.friction * depth),
                );
            }
        }
    }
}
