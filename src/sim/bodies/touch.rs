//! Keeps bodies that collide a thickness apart during the substeps, with friction.

use glam::{Vec3, Vec3A, Vec4};

use super::pairs::{Pair, Surfaces, four};
use super::slots::{Slots, shares};
use crate::sim::lanes::{Cpu, get, set};
use crate::sim::step::spread;

/// Pairs are searched for this many clearances out, along the paths that are predicted.
const REACH: f32 = 1.2;

/// They are searched for again, up to this often in a step, where the prediction fails.
const SEARCHES: u32 = 2;

/// Substeps between choices of the pairs that are about to touch.
const REVIEW: u32 = 4;

/// A pair that is too close opens by at most this part of its clearance at a review, not with a bang.
const RECOVERY: f32 = 0.02;

/// Pairs that one thread reviews at a time.
const BATCH: usize = 2048;

#[derive(Clone, Copy)]
struct Near {
    pair: Pair,
    weights: Vec4,
    /// From the second thing to the first. It keeps its side even if the two slip through.
    normal: Vec3,
}

/// A pair that is about to touch, as a linear constraint on how far its slots have moved.
struct Touch {
    near: Near,
    /// The least that their weighted move along the normal may be, in metres.
    least: f32,
    shares: [f32; 4],
    friction: f32,
}

pub struct Touches<'a> {
    cpu: Cpu,
    surfaces: &'a Surfaces,
    substeps: u32,
    near: Vec<Near>,
    active: Vec<Vec<Touch>>,
    /// The substep of the last search, and each slot's place and predicted move then.
    searched: u32,
    motion: Vec<(Vec3, Vec3)>,
}

#[inline(always)]
fn weighted([a, b, c, d]: [Vec3A; 4], weights: Vec4) -> Vec3 {
    ((b - a) * weights.y + (c - a) * weights.z + (d - a) * weights.w).into()
}

impl<'a> Touches<'a> {
    pub fn new(cpu: Cpu, surfaces: &'a Surfaces, substeps: u32) -> Self {
        Self {
            cpu,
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
        // For each slot: its place, its move in a substep, and its move so far.
        let (origin, surfaces) = (get(&slots.start, self.surfaces.points[0]), self.surfaces);
        let state = |slot| {
            [slots.seen_from(origin, slot), get(&slots.velocity, slot) * h, get(&slots.moved, slot)]
                .map(Vec3A::from)
        };
        let now: Vec<_> = (0..slots.point.len()).map(state).collect();
        if substep == 0 || (substep - self.searched) * SEARCHES >= self.substeps {
            self.search(&now, substep);
        }
        let review = |near: &mut Near| {
            let (pair, ends, clearance) =
                (near.pair, near.pair.slots, surfaces.clearance(&near.pair));
            let along = |near: &Near, part: usize| {
                weighted(four(ends, |slot| now[slot][part]), near.weights).dot(near.normal)
            };
            let is_due = |near: &Near| {
                along(near, 0) + (along(near, 1) * 1.5 * REVIEW as f32).min(0.0) < 1.1 * clearance
            };
            if !is_due(near) {
                return None;
            }
            let (weights, offset) = pair.closest(four(ends, |slot| now[slot][0].into()));
            if offset.dot(near.normal) > 0.0 {
                (near.weights, near.normal) = (weights, offset.normalize_or(near.normal));
            }
            let distance = clearance.min(offset.dot(near.normal).max(0.0) + RECOVERY * clearance);
            (!surfaces.is_redundant(&pair, near.weights) && is_due(near)).then(|| Touch {
                near: *near,
                least: distance - along(near, 0) + along(near, 2),
                shares: shares(near.weights.into(), four(ends, |slot| slots.inverse_mass[slot])),
                friction: surfaces.friction[ends[0]].min(surfaces.friction[ends[3]]),
            })
        };
        self.active = spread(self.near.chunks_mut(BATCH).collect(), true, |batch| {
            batch.iter_mut().filter_map(review).collect()
        });
    }

    /// Finds the pairs of each slot that has strayed from its predicted path.
    fn search(&mut self, now: &[[Vec3A; 3]], substep: u32) {
        let passed = (substep - self.searched) as f32 / (self.substeps - self.searched) as f32;
        let (before, left) = (std::mem::take(&mut self.motion), (self.substeps - substep) as f32);
        (self.searched, self.motion) = (
            substep,
            now.iter().map(|&[place, stride, _]| (place.into(), (stride * left).into())).collect(),
        );
        let strays = |slot: usize| {
            before.get(slot).is_none_or(|&(place, step)| {
                self.motion[slot].0.distance(place + step * passed)
                    > 2.0 * self.surfaces.radius[slot]
            })
        };
        let strayed: Vec<_> = (0..now.len()).map(strays).collect();
        if !self.surfaces.points.iter().any(|&slot| strayed[slot]) {
            return;
        }
        self.near.retain(|near| !near.pair.slots.iter().any(|&slot| strayed[slot]));
        let found = self.surfaces.search(
            self.cpu,
            &self.motion,
            REACH,
            &strayed,
            |pair, corners, moves| {
                let (weights, offset) = pair.closest(corners);
                let distance = offset.length();
                // The plane between the two parts them for as long as no corner closes on it.
                let [a, b, c, d] = four([0, 1, 2, 3], |corner| moves[corner].dot(offset));
                let closing = if pair.is_edges { c.max(d) - a.min(b) } else { b.max(c).max(d) - a };
                let arrives = distance > 0.0
                    && distance * (distance - REACH * self.surfaces.clearance(&pair))
                        < closing.max(0.0);
                let is_covered = || {
                    self.surfaces.is_redundant(&pair, weights)
                        && pair.closing(moves) < 2.0 * self.surfaces.clearance(&pair)
                };
                (arrives && !is_covered()).then(|| Near {
                    pair,
                    weights,
                    normal: offset / distance,
                })
            },
        );
        found.into_iter().for_each(|mut pairs| self.near.append(&mut pairs));
    }

    pub fn keep_apart(&self, slots: &mut Slots) {
        if self.active.iter().all(Vec::is_empty) {
            return;
        }
        // Pairs jump about among the slots, which is quicker with each slot's numbers together.
        let both = |slot| [get(&slots.moved, slot).into(), get(&slots.before, slot).into()];
        let mut moves: Vec<[Vec3A; 2]> = (0..slots.point.len()).map(both).collect();
        for &Touch { near: Near { pair, weights, normal }, least, shares, friction } in
            self.active.iter().flatten()
        {
            let moved = weighted(four(pair.slots, |slot| moves[slot][0]), weights);
            let depth = least - moved.dot(normal);
            if depth > 0.0 {
                let slip = (moved - weighted(four(pair.slots, |slot| moves[slot][1]), weights))
                    .reject_from_normalized(normal);
                let held = (friction * depth / (slip.length() + 1e-20)).min(1.0);
                let change = Vec3A::from(normal * depth - slip * held);
                pair.slots
                    .into_iter()
                    .zip(shares)
                    .for_each(|(slot, share)| moves[slot][0] += change * share);
            }
        }
        moves
            .into_iter()
            .enumerate()
            .for_each(|(slot, [moved, _])| set(&mut slots.moved, slot, moved.into()));
    }
}
