//! Removes the particles that expired, were absorbed, or left their bounds during a step.

use glam::Vec3;

use super::start::at_start;

use crate::scene::kinds::Leaving;
use crate::sim::group::{Attribute, Group};
use crate::sim::lanes::set;
use crate::sim::limits::CHUNK;
use crate::sim::measure::energy_of;
use crate::sim::model::{BoundsModel, Origin};
use crate::sim::step::{Context, Event};
use crate::sim::threads::spread;

/// Of two fates that one particle meets in a step, the first in this order counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Absorbed,
    Expired,
    Respawned,
}

/// Whether a particle's life is over by `time`. A lifetime is an `f32`, and 0.1 s as one of those
/// is a little more than six steps of 1/60 s, so it is shortened by its own rounding.
pub fn has_expired(born_at: f64, lifetime: f32, time: f64) -> bool {
    lifetime > 0.0 && time - born_at >= f64::from(lifetime.next_down())
}

/// Adds an event to `deaths` for each particle removed. Returns how many its source must replace.
pub fn remove(
    context: &Context,
    index: usize,
    group: &mut Group,
    absorbed: Vec<(usize, Event)>,
    deaths: &mut Vec<Event>,
) -> usize {
    let model = &context.model.groups[index];
    if model.is_body() {
        return 0;
    }
    let (start, end) = (context.world.time(), context.world.time() + context.step);
    let expired =
        |at: usize, time| has_expired(group.born_at[at], group.matter.lifetime.get(at), time);
    let mut fates: Vec<_> = match group.matter.lifetime {
        Attribute::Same(lifetime) => {
            (0..group.born_at.partition_point(|&born| has_expired(born, lifetime, end))).collect()
        }
        Attribute::Each(_) => (0..group.len()).filter(|&at| expired(at, end)).collect::<Vec<_>>(),
    }
    .into_iter()
    .map(|at| (at, Fate::Expired, None))
    .collect();
    let in_time = absorbed.into_iter().filter(|&(at, event)| !expired(at, start + event.elapsed));
    fates.extend(in_time.map(|(at, event)| (at, Fate::Absorbed, Some(event))));
    for bounds in context.model.bounds.iter().filter(|bounds| bounds.targets.includes(index)) {
        let fate = if bounds.action == Leaving::Respawn { Fate::Respawned } else { Fate::Expired };
        fates.extend(strays(context, bounds, group).into_iter().map(|at| (at, fate, None)));
    }
    fates.sort_by_key(|&(at, fate, _)| (at, fate));
    fates.dedup_by_key(|&mut (at, ..)| at);
    if !matches!(model.origin, Origin::Source(..)) {
        let returning: Vec<_> = fates
            .extract_if(.., |(_, fate, _)| *fate == Fate::Respawned)
            .map(|(at, ..)| at)
            .collect();
        put_back(context, &model.origin, group, &returning);
    }
    let count = |wanted| fates.iter().filter(|(_, fate, _)| *fate == wanted).count();
    group.absorbed += count(Fate::Absorbed) as u64;
    group.expired += (fates.len() - count(Fate::Absorbed)) as u64;
    let last_seen = |at| Event {
        elapsed: context.step,
        position: group.position(at),
        velocity: group.velocity(at),
        normal: Vec3::Y,
    };
    deaths.extend(fates.iter().map(|&(at, _, event)| event.unwrap_or_else(|| last_seen(at))));
    let energy = |(&(at, ..), end): (&(usize, _, _), &Event)| {
        energy_of(
            group.matter.mass.get(at),
            end.position,
            end.velocity,
            context.fields[index].gravity,
        )
    };
    group.removed += fates.iter().zip(&*deaths).map(energy).sum::<f64>();
    group.remove(&fates.iter().map(|&(at, ..)| at).collect::<Vec<_>>());
    count(Fate::Respawned)
}

/// The indices of the particles that are outside at the end of the step.
fn strays(context: &Context, bounds: &BoundsModel, group: &Group) -> Vec<usize> {
    let (shape, local_from_world) =
        (&bounds.place.shape, context.world.pose(bounds.place.frame, context.step).inverse());
    let outside =
        |&at: &usize| !shape.encloses(local_from_world.transform_point3(group.position(at).into()));
    let chunks = (0..group.len()).step_by(CHUNK).collect();
    spread(chunks, true, |first| {
        (first..group.len().min(first + CHUNK)).filter(outside).collect::<Vec<_>>()
    })
    .concat()
}

fn put_back(context: &Context, origin: &Origin, group: &mut Group, returning: &[usize]) {
    if returning.is_empty() {
        return;
    }
    let (first, mut moving) = (at_start(context.world, origin), group.moving());
    for &at in returning {
        let birth = moving.births[at] as usize;
        set(&mut moving.positions, at, first.position(birth));
        set(&mut moving.velocities, at, first.velocity(birth));
    }
}
