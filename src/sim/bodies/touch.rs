//! Keeps bodies that collide a thickness apart during the substeps, with friction.

use glam::{Vec3, Vec4};

use super::pairs::{Pair, Surfaces};
use super::slots::Slots;
use crate::sim::lanes::get;

/// Pairs are searched for this many clearances out, along the paths that are predicted.
const REACH: f32 = 1.3;

/// They are searched for again, up to this often in a step, if the prediction fails.
const SEARCHES: u32 = 3;

/// Substeps between choices of the pairs that are about to touch.
const REVIEW: u32 = 4;

/// A pair that is too close opens by at most this part of its clearance at a review, not with a bang.
const RECOVERY: f32 = 0.02;

#[derive(Clone, Copy)]
struct Touch {
    pair: Pair,
    weights: Vec4,
    /// From the second thing to the first. It keeps its side even if the two slip through.
    normal: Vec3,
    /// The least distance along it, in metres.
    distance: f32,
}

pub struct Touches<'a> {
    surfaces: &'a Surfaces,
    substeps: u32,
    near: Vec<Touch>,
    active: Vec<Touch>,
    /// The substep of the last search, and each slot's place and predicted move then.
    searched: u32,
    motion: Vec<(Vec3, Vec3)>,
}

#[inline]
fn weighted([a, b, c, d]: [Vec3; 4], weights: Vec4) -> Vec3 {
    (b - a) * weights.y + (c - a) * weights.z + (d - a) * weights.w
}

impl<'a> Touches<'a> {
    pub fn new(surfaces: &'a Surfaces, substeps: u32) -> Self {
        Self {
            surfaces,
            substeps,
            near: Vec::new(),
            active: Vec::new(),
            searched: 0,
            motion: Vec::new(),
        }
    }

    /// Chooses the pairs to keep apart in this substep.
    pub fn prepare(&mut self, slots: &Slots, substep: u32, h: f32) {
        if self.surfaces.points.is_empty() || !substep.is_multiple_of(REVIEW) {
            return;
        }
        let origin = get(&slots.start, self.surfaces.points[0]);
        let now: Vec<_> = (0..slots.point.len())
            .map(|slot| (slots.seen_from(origin, slot), get(&slots.velocity, slot) * h))
            .collect();
        let passed = (substep - self.searched) as f32 / (self.substeps - self.searched) as f32;
        let strayed = |&slot: &usize| {
            now[slot].0.distance(self.motion[slot].0 + self.motion[slot].1 * passed)
                > self.surfaces.radius[slot]
        };
        if substep == 0
            || ((substep - self.searched) * SEARCHES >= self.substeps
                && self.surfaces.points.iter().any(strayed))
        {
            self.searched = substep;
            self.motion = now
                .iter()
                .map(|&(place, stride)| (place, stride * (self.substeps - substep) as f32))
                .collect();
            self.search();
        }
        self.active.clear();
        for touch in &mut self.near {
            let (corners, clearance) =
                (touch.pair.slots.map(|slot| now[slot].0), self.surfaces.clearance(&touch.pair));
            let strides = touch.pair.slots.map(|slot| now[slot].1);
            let is_due = |touch: &Touch| {
                let ahead =
                    (weighted(strides, touch.weights).dot(touch.normal) * 1.5 * REVIEW as f32)
                        .min(0.0);
                weighted(corners, touch.weights).dot(touch.normal) + ahead < 1.1 * clearance
            };
            if is_due(touch) {
                let (weights, offset) = touch.pair.closest(corners);
                if offset.dot(touch.normal) > 0.0 {
                    (touch.weights, touch.normal) = (weights, offset.normalize_or(touch.normal));
                }
                touch.distance =
                    clearance.min(offset.dot(touch.normal).max(0.0) + RECOVERY * clearance);
                self.active.extend(is_due(touch).then_some(*touch));
            }
        }
    }

    fn search(&mut self) {
        self.near = self.surfaces.search(
            &self.motion,
            REACH,
            |_| true,
            |pair, corners, moves| {
                let (weights, offset) = pair.closest(corners);
                let (normal, distance) = offset.normalize_and_length();
                // The plane between the two parts them for as long as no corner closes on it.
                let along = moves.map(|step| step.dot(normal));
                let (first, second) = along.split_at(if pair.is_edges { 2 } else { 1 });
                let closing = second.iter().copied().fold(f32::MIN, f32::max)
                    - first.iter().copied().fold(f32::MAX, f32::min);
                (distance > 0.0
                    && distance - closing.max(0.0) < REACH * self.surfaces.clearance(&pair))
                .then_some(Touch { pair, weights, normal, distance })
            },
        );
    }

    pub fn keep_apart(&self, slots: &mut Slots) {
        for &Touch { pair: Pair { slots: ends, .. }, weights, normal, distance } in &self.active {
            let origin = get(&slots.start, ends[0]);
            let depth = distance
                - weighted(ends.map(|slot| slots.seen_from(origin, slot)), weights).dot(normal);
            if depth > 0.0 {
                let slip = weighted(ends.map(|slot| slots.stride(slot)), weights)
                    .reject_from_normalized(normal);
                let friction = self.surfaces.friction[ends[0]].min(self.surfaces.friction[ends[3]]);
                slots.shift(
                    ends,
                    weights.into(),
                    normal * depth - slip.clamp_length_max(friction * depth),
                );
            }
        }
    }
}
