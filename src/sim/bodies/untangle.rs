//! Makes sure that no edge has passed through a face by the end of a step.
//!
//! The substeps keep nearly every pair apart. Any that they missed is found by sweeping the whole
//! step, and its points join a zone that moves as one (Bridson, Fedkiw and Anderson, 2002). Things
//! that move as one cannot cross, and zones only ever merge, so this ends with no crossing at all.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;

use super::pairs::{Pair, Surfaces};
use super::slots::{Part, Slots};
use crate::sim::contact::{Flight, Outcome};
use crate::sim::lanes::{get, set};
use crate::sim::step::Context;

/// No step ends with a pair nearer than this part of its clearance, unless it began nearer.
const LEAST: f32 = 0.05;

/// Returns the slots whose motion was changed.
pub fn untangle(
    context: &Context,
    surfaces: &Surfaces,
    parts: &[Part],
    slots: &mut Slots,
) -> BTreeSet<usize> {
    let mut zoned = BTreeSet::new();
    if surfaces.points.is_empty() {
        return zoned;
    }
    let mut motion: Vec<_> = (0..slots.point.len())
        .map(|slot| (get(&slots.start, slot), get(&slots.moved, slot)))
        .collect();
    if !motion.iter().all(|(_, step)| step.is_finite()) {
        return zoned;
    }
    let (mut leaders, mut changed): (Vec<_>, _) =
        ((0..motion.len()).collect(), vec![true; motion.len()]);
    loop {
        let crossings =
            surfaces.search(context.cpu, &motion, LEAST, &changed, |pair, corners, moves| {
                crosses(&pair, corners, moves, LEAST * surfaces.clearance(&pair))
                    .then_some(pair.slots)
            });
        let crossings = crossings.concat();
        if crossings.is_empty() {
            break;
        }
        for &[first, second, third, fourth] in &crossings {
            for other in [second, third, fourth] {
                let [a, b] = [first, other].map(|slot| leader(&mut leaders, slot));
                leaders[a.max(b)] = a.min(b);
            }
        }
        zoned.extend(crossings.as_flattened());
        let mut zones: BTreeMap<_, Vec<_>> =
            crossings.iter().map(|slots| (leader(&mut leaders, slots[0]), Vec::new())).collect();
        zoned.iter().for_each(|&slot| {
            zones.get_mut(&leader(&mut leaders, slot)).into_iter().for_each(|zone| zone.push(slot))
        });
        changed.fill(false);
        for zone in zones.values() {
            let step = common_move(context, parts, slots, zone);
            zone.iter().for_each(|&slot| (motion[slot].1, changed[slot]) = (step, true));
        }
    }
    for &slot in &zoned {
        set(&mut slots.moved, slot, motion[slot].1);
        set(&mut slots.velocity, slot, motion[slot].1 / context.step as f32);
    }
    zoned
}

fn leader(leaders: &mut [usize], mut slot: usize) -> usize {
    while leaders[slot] != slot {
        leaders[slot] = leaders[leaders[slot]];
        slot = leaders[slot];
    }
    slot
}

fn crosses(pair: &Pair, corners: [Vec3; 4], moves: [Vec3; 4], least: f32) -> bool {
    let (closing, distance) = (pair.closing(moves), pair.closest(corners).1.length());
    // A pair that begins as one has no side to keep.
    if closing == 0.0 || distance == 0.0 || distance - closing > least {
        return false;
    }
    let last = pair.closest(std::array::from_fn(|k| corners[k] + (moves[k] - moves[0]))).1.length();
    last < least.min(distance)
        || pair.first_within(corners, moves, distance, least.min(distance) / 2.0).is_some()
}

/// A pin's move if the zone has one, and else its mean move, as far as obstacles let it go.
fn common_move(context: &Context, parts: &[Part], slots: &Slots, zone: &[usize]) -> Vec3 {
    let members = || {
        zone.iter().map(|&slot| {
            (slot, &parts[parts.partition_point(|part| part.slots.end <= slot)], slots.point[slot])
        })
    };
    let is_pinned = |&(_, part, point): &(_, &Part, _)| {
        context
            .held
            .iter()
            .any(|held| held.is_pin && (held.group, held.index) == (part.index, point))
    };
    if let Some((slot, ..)) =
        members().filter(|member| slots.inverse_mass[member.0] == 0.0).find(is_pinned)
    {
        return get(&slots.moved, slot);
    }
    let (moment, mass) =
        members().fold((Vec3::ZERO, 0.0), |(moment, total), (slot, part, point)| {
            let mass = part.group.matter.mass.get(point);
            (moment + get(&slots.moved, slot) * mass, total + mass)
        });
    let mut step = moment / mass;
    for _ in 0..4 {
        let deflected = members().find_map(|(slot, part, point)| {
            let (start, traveller) = (get(&slots.start, slot).as_dvec3(), part.traveller(point));
            let flight = Flight::straight(start, step.as_dvec3() / context.step);
            let Outcome::Deflected { position, .. } =
                context.scenery.fly(&traveller, flight, 0.0, context.step, &mut |_| {})
            else {
                return None;
            };
            // A little into its thickness is mended by the next step, and is not through anything.
            Some((position - start).as_vec3())
                .filter(|allowed| f64::from(allowed.distance(step)) > traveller.radius / 10.0)
        });
        let Some(allowed) = deflected else { return step };
        step = allowed;
    }
    Vec3::ZERO
}
