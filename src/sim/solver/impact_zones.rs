//! Makes sure that no edge has passed through a face by the end of a step, in the two stages of
//! Bridson, Fedkiw and Anderson (2002).
//!
//! The substeps keep nearly every pair apart. Any that they missed is found by sweeping the whole
//! step, and is pushed back along its normal. If rounds of that do not end it, the points of a pair
//! join a zone that moves as one. Things that move as one cannot cross, and zones only ever merge,
//! so this ends with no crossing at all.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Vec3, Vec4};

use super::columns::{SolverColumns, SolverPart, shares};
use super::surfaces::{Pair, Surfaces, four};
use crate::sim::collision::{Outcome, SweptParticle, Trajectory};
use crate::sim::context::Context;
use crate::sim::math::lanes::*;

/// No step ends with a pair nearer than this part of its clearance, unless it began nearer.
const LEAST: f32 = 0.05;

/// A pair that is pushed back ends this part of its clearance apart.
const PUSHED_TO: f32 = 0.5;

/// Rounds of pushing, previous zones.
const PUSHES: usize = 12;

/// A pair that would cross, and how it stands just previous.
#[derive(Clone, Copy)]
struct Crossing {
    pair: Pair,
    weights: Vec4,
    normal: Vec3,
}

struct Tangle<'a> {
    context: &'a Context,
    parts: &'a [SolverPart<'a>],
    slots: &'a SolverColumns,
    /// For each slot: where it started, its move over the step, and the next slot towards the
    /// leader of its zone.
    motion: Vec<(Vec3, Vec3)>,
    leaders: Vec<usize>,
    zoned: BTreeSet<usize>,
}

/// Returns the slots whose motion was changed.
pub fn untangle(
    context: &Context,
    surfaces: &Surfaces,
    parts: &[SolverPart],
    slots: &mut SolverColumns,
) -> BTreeSet<usize> {
    let (count, mut altered) = (slots.point.len(), BTreeSet::new());
    if surfaces.points.is_empty()
        || !(0..count).all(|slot| get(&slots.displacement, slot).is_finite())
    {
        return altered;
    }
    let motion =
        (0..count).map(|slot| (get(&slots.start, slot), get(&slots.displacement, slot))).collect();
    let mut tangle = Tangle {
        context,
        parts,
        slots,
        motion,
        leaders: (0..count).collect(),
        zoned: BTreeSet::new(),
    };
    let mut marked = vec![true; count];
    for round in 0.. {
        let find = |pair, corners, moves| {
            crossing(pair, corners, moves, LEAST * surfaces.clearance(&pair))
        };
        let crossings = surfaces.search(context.cpu, &tangle.motion, LEAST, &marked, find).concat();
        if crossings.is_empty() {
            break;
        }
        let changed = if round < PUSHES {
            tangle.push_back(surfaces, &crossings)
        } else {
            tangle.join(&crossings)
        };
        marked.fill(false);
        changed.iter().for_each(|&slot| marked[slot] = true);
        altered.extend(changed);
    }
    let Tangle { motion, zoned, .. } = tangle;
    for &slot in &altered {
        let (step, seconds) = (motion[slot].1, context.dt as f32);
        if zoned.contains(&slot) {
            set(&mut slots.velocity, slot, step / seconds);
        } else {
            add(&mut slots.velocity, slot, (step - get(&slots.displacement, slot)) / seconds);
        }
        set(&mut slots.displacement, slot, step);
    }
    altered
}

fn crossing(pair: Pair, corners: [Vec3; 4], moves: [Vec3; 4], least: f32) -> Option<Crossing> {
    let at =
        |time: f32| pair.closest(four([0, 1, 2, 3], |k| corners[k] + (moves[k] - moves[0]) * time));
    let (closing, distance) = (pair.closing(moves), pair.closest(corners).1.length());
    // A pair that begins as one has no side to keep.
    if closing == 0.0 || distance == 0.0 || distance - closing > least {
        return None;
    }
    let least = least.min(distance);
    let (weights, offset) = at(pair
        .first_within(corners, moves, distance, least / 2.0)
        .or_else(|| (at(1.0).1.length() < least).then_some(1.0))?);
    Some(Crossing { pair, weights, normal: offset.normalize_or_zero() })
}

impl Tangle<'_> {
    fn push_back(&mut self, surfaces: &Surfaces, crossings: &[Crossing]) -> BTreeSet<usize> {
        // Neighbours undo part of each other's pushes, and going over them again is cheap.
        for &Crossing { pair, weights, normal } in (0..4).flat_map(|_| crossings) {
            let origin = self.motion[pair.slots[0]].0;
            let ends = four(pair.slots, |slot| {
                (self.motion[slot].0 - origin + self.motion[slot].1).dot(normal)
            });
            let separation: f32 =
                ends.into_iter().zip(weights.to_array()).map(|(end, weight)| end * weight).sum();
            let push = normal * (PUSHED_TO * surfaces.clearance(&pair) - separation).max(0.0);
            let shares =
                shares(weights.into(), four(pair.slots, |slot| self.slots.inverse_mass[slot]));
            pair.slots
                .into_iter()
                .zip(shares)
                .for_each(|(slot, share)| self.motion[slot].1 += push * share);
        }
        let changed: BTreeSet<_> =
            crossings.iter().flat_map(|crossing| crossing.pair.slots).collect();
        for &slot in changed.iter().filter(|&&slot| self.slots.inverse_mass[slot] > 0.0) {
            self.motion[slot].1 =
                self.deflected(slot, self.motion[slot].1).unwrap_or(self.motion[slot].1);
        }
        changed
    }

    fn join(&mut self, crossings: &[Crossing]) -> BTreeSet<usize> {
        for slots @ [first, ..] in crossings.iter().map(|crossing| crossing.pair.slots) {
            for other in slots {
                let [a, b] = [first, other].map(|slot| leader(&mut self.leaders, slot));
                self.leaders[a.max(b)] = a.min(b);
            }
            self.zoned.extend(slots);
        }
        let mut zones: BTreeMap<_, _> = crossings
            .iter()
            .map(|crossing| (leader(&mut self.leaders, crossing.pair.slots[0]), Vec::new()))
            .collect();
        for &slot in &self.zoned {
            zones.entry(leader(&mut self.leaders, slot)).and_modify(|zone| zone.push(slot));
        }
        for zone in zones.values() {
            let step = self.common_move(zone);
            zone.iter().for_each(|&slot| self.motion[slot].1 = step);
        }
        zones.into_values().flatten().collect()
    }

    /// The part and the point in a slot.
    fn member(&self, slot: usize) -> (&SolverPart<'_>, usize) {
        (
            &self.parts[self.parts.partition_point(|part| part.slots.end <= slot)],
            self.slots.point[slot],
        )
    }

    /// What obstacles leave of a slot's move, if they change it. A little way into its thickness
    /// is mended by the next step, and is not through anything.
    fn deflected(&self, slot: usize, step: Vec3) -> Option<Vec3> {
        let ((part, point), start, seconds) =
            (self.member(slot), self.motion[slot].0.as_dvec3(), self.context.dt);
        let particle = SweptParticle { friction: 0.0, ..part.particle(point) };
        match self.context.colliders.sweep(
            &particle,
            Trajectory::straight(start, step.as_dvec3() / seconds),
            0.0,
            seconds,
            &mut |_| {},
        ) {
            Outcome::Deflected { position, .. }
                if position.distance(start + step.as_dvec3()) > particle.radius / 10.0 =>
            {
                Some((position - start).as_vec3())
            }
            _ => None,
        }
    }

    /// A pin's move if the zone has one, and else its mean move, as far as obstacles let it go.
    fn common_move(&self, zone: &[usize]) -> Vec3 {
        let is_pinned =
            |&&slot: &&usize| {
                let (part, point) = self.member(slot);
                self.context.kinematic.pinned.iter().any(|held| {
                    held.pin.is_some() && (held.group, held.index) == (part.index, point)
                })
            };
        if let Some(&slot) =
            zone.iter().filter(|&&slot| self.slots.inverse_mass[slot] == 0.0).find(is_pinned)
        {
            return get(&self.slots.displacement, slot);
        }
        let (moment, mass) = zone.iter().fold((Vec3::ZERO, 0.0), |(moment, total), &slot| {
            let (part, point) = self.member(slot);
            let mass = part.group.matter.mass.get(point);
            (moment + self.motion[slot].1 * mass, total + mass)
        });
        let mut step = moment / mass;
        for _ in 0..4 {
            let Some(allowed) = zone.iter().find_map(|&slot| self.deflected(slot, step)) else {
                return step;
            };
            step = allowed;
        }
        Vec3::ZERO
    }
}

fn leader(leaders: &mut [usize], mut slot: usize) -> usize {
    while leaders[slot] != slot {
        leaders[slot] = leaders[leaders[slot]];
        slot = leaders[slot];
    }
    slot
}
