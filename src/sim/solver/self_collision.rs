//! Keeps bodies that collide a thickness apart during the substeps, with friction.

use glam::{Vec3, Vec3A, Vec4};

use super::columns::{SolverColumns, shares};
use super::surfaces::{Pair, Surfaces, four};
use crate::sim::math::lanes::*;
use crate::sim::math::parallel_map;

/// Pairs are searched for this many clearances out, along the paths that the step begins on. Any that
/// this misses are left to `untangle`.
const REACH: f32 = 1.02;

/// Substeps between choices of the pairs that are about to touch.
const REVIEW: u32 = 6;

/// A pair that is too close opens at most as fast as its two sides move past each other, and this many m/s more.
const RECOVERY: f32 = 0.002;
/// It may also open by this part of its overlap, or a steady load would press it ever deeper.
const MENDED: f32 = 0.1;

/// Pairs that one spring reviews at a time.
const BATCH: usize = 2048;

#[derive(Clone, Copy)]
struct Near {
    pair: Pair,
    weights: Vec4,
    /// From the second thing to the first. It keeps its side even if the two slip through.
    normal: Vec3,
}

/// A pair that is about to touch, as a linear constraint on how far its slots have displacement.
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
}

#[inline(always)]
fn weighted([a, b, c, d]: [Vec3A; 4], weights: Vec4) -> Vec3 {
    ((b - a) * weights.y + (c - a) * weights.z + (d - a) * weights.w).into()
}

impl<'a> Touches<'a> {
    pub fn new(cpu: Cpu, surfaces: &'a Surfaces, substeps: u32) -> Self {
        Self { cpu, surfaces, substeps, near: Vec::new(), active: Vec::new() }
    }

    /// Chooses the pairs to keep apart in this substep.
    pub fn prepare(&mut self, slots: &SolverColumns, substep: u32, h: f32) {
        if self.surfaces.points.is_empty() || !substep.is_multiple_of(REVIEW) {
            return;
        }
        // For each slot: its place, its move in a substep, and its move so far.
        let (origin, surfaces) = (get(&slots.start, self.surfaces.points[0]), self.surfaces);
        let state = |slot| {
            [
                slots.seen_from(origin, slot),
                get(&slots.velocity, slot) * h,
                get(&slots.displacement, slot),
            ]
            .map(Vec3A::from)
        };
        let now: Vec<_> = (0..slots.point.len()).map(state).collect();
        if substep == 0 {
            self.search(&now);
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
            let opening = (weighted(four(ends, |slot| now[slot][1]), near.weights).length()
                + RECOVERY * h
                + MENDED * (clearance - offset.dot(near.normal)).max(0.0))
            .min(0.02 * clearance);
            let distance = clearance.min(offset.dot(near.normal).max(0.0) + opening);
            (!surfaces.is_redundant(&pair, near.weights) && is_due(near)).then(|| Touch {
                near: *near,
                least: distance - along(near, 0) + along(near, 2),
                shares: shares(near.weights.into(), four(ends, |slot| slots.inverse_mass[slot])),
                friction: surfaces.friction[ends[0]].min(surfaces.friction[ends[3]]),
            })
        };
        self.active = parallel_map(self.near.chunks_mut(BATCH).collect(), true, |batch| {
            batch.iter_mut().filter_map(review).collect()
        });
    }

    fn search(&mut self, now: &[[Vec3A; 3]]) {
        let motion: Vec<_> = now
            .iter()
            .map(|&[place, substep_move, _]| {
                (place.into(), (substep_move * self.substeps as f32).into())
            })
            .collect();
        let found = self.surfaces.search(
            self.cpu,
            &motion,
            REACH,
            &vec![true; now.len()],
            |pair, corners, moves| {
                let (weights, offset) = pair.closest(corners);
                if self.surfaces.is_redundant(&pair, weights) {
                    return None;
                }
                // The plane between the two parts them for as long as no corner closes on it.
                let ([a, b, c, d], distance) =
                    (four([0, 1, 2, 3], |corner| moves[corner].dot(offset)), offset.length());
                let closing = if pair.is_edges { c.max(d) - a.min(b) } else { b.max(c).max(d) - a };
                let arrives = distance > 0.0
                    && distance * (distance - REACH * self.surfaces.clearance(&pair))
                        < closing.max(0.0);
                arrives.then(|| Near { pair, weights, normal: offset / distance })
            },
        );
        self.near = found.concat();
    }

    pub fn keep_apart(&self, slots: &mut SolverColumns) {
        if self.active.iter().all(Vec::is_empty) {
            return;
        }
        // Pairs jump about among the slots, which is quicker with each slot's numbers together.
        let both =
            |slot| [get(&slots.displacement, slot).into(), get(&slots.previous, slot).into()];
        let mut moves: Vec<[Vec3A; 2]> = (0..slots.point.len()).map(both).collect();
        for &Touch { near: Near { pair, weights, normal }, least, shares, friction } in
            self.active.iter().flatten()
        {
            let displacement = weighted(four(pair.slots, |slot| moves[slot][0]), weights);
            let depth = least - displacement.dot(normal);
            if depth > 0.0 {
                let slip = (displacement
                    - weighted(four(pair.slots, |slot| moves[slot][1]), weights))
                .reject_from_normalized(normal);
                let held = (friction * depth / (slip.length() + 1e-20)).min(1.0);
                let change = Vec3A::from(normal * depth - slip * held);
                pair.slots
                    .into_iter()
                    .zip(shares)
                    .for_each(|(slot, share)| moves[slot][0] += change * share);
            }
        }
        moves.into_iter().enumerate().for_each(|(slot, [displacement, _])| {
            set(&mut slots.displacement, slot, displacement.into())
        });
    }
}
