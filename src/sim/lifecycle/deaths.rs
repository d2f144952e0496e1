//! Removes the particles that expired, were absorbed, or left their bounds during a step.

use std::sync::Arc;

use glam::{DAffine3, DVec3};

use crate::scene::kinds::Leaving;
use crate::sim::collision::Event;
use crate::sim::context::Context;

use crate::sim::math::{CHUNK, first_n, parallel_for_each, refill};
use crate::sim::model::{BoundsModel, Model, Origin};
use crate::sim::state::{BulkState, Group, energy_of, initial_group};

/// Of two fates that one particle meets in a step, the first in this order counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Absorbed,
    Expired,
    Respawned,
}

/// Whether a particle's life is over by `time`. A lifetime is an `f32`, and 0.1 s as one of those
/// is a little more than six steps of 1/60 s, so it is shortened by its own rounding.
#[inline]
pub fn has_expired(born_at: f64, lifetime: f32, time: f64) -> bool {
    lifetime > 0.0 && time - born_at >= f64::from(f32::from_bits(lifetime.to_bits() - 1))
}

/// Brings the particles that have left bounds which wrap in at the opposite side. What that does to
/// their height counts as energy supplied.
fn wrap(context: &Context, index: usize, group: &mut Group) {
    for bounds in context.model.bounds.on(index).filter(|bounds| bounds.action == Leaving::Wrap) {
        let pose = context.poses().at(bounds.place.frame, context.dt);
        let (inverse, gravity) = (pose.inverse(), context.fields[index].gravity.as_dvec3());
        for at in 0..group.len() {
            let (position, velocity) = (group.precise_position(at), group.velocity(at));
            let local = inverse.transform_point3(position);
            let shift = pose.matrix3 * (bounds.place.shape.wrap(local).unwrap_or(local) - local);
            if shift != DVec3::ZERO && shift.is_finite() && group.matter.mobility.get(at) > 0.0 {
                group.supplied -= f64::from(group.matter.mass.get(at)) * gravity.dot(shift);
                group.as_mut_slice().set_precise(at, position + shift, velocity);
            }
        }
    }
}

/// The indices below `count` that pass a test, in order. Threads put them in a list for each chunk.
fn those(
    lists: &mut Vec<Vec<usize>>,
    count: usize,
    test: impl Fn(usize) -> bool + Sync,
) -> impl Iterator<Item = usize> {
    let lists = first_n(lists, count.div_ceil(CHUNK));
    parallel_for_each(true, lists.iter_mut().enumerate(), |(chunk, list)| {
        list.clear();
        for at in chunk * CHUNK..count.min((chunk + 1) * CHUNK) {
            if test(at) {
                list.push(at);
            }
        }
    });
    lists.iter().flatten().copied()
}

/// The deaths in one group.
#[derive(Default)]
pub struct Deaths {
    /// One for each particle that was removed.
    pub events: Vec<Event>,
    /// How many of them its source must replace.
    pub respawns: usize,
    /// An index in the group, its fate, and where a sink took it.
    fates: Vec<(usize, Fate, Option<Event>)>,
    dead: Vec<usize>,
    /// For each chunk: the indices that have met one fate.
    chosen: Vec<Vec<usize>>,
    /// The group as it starts, to respawn from, with the model and the pose that it was built for.
    initial: Option<(Arc<Model>, DAffine3, Group)>,
}

impl Deaths {
    pub fn remove(
        &mut self,
        context: &Context,
        index: usize,
        group: &mut Group,
        absorbed: &[Event],
    ) {
        let model = &context.model.groups[index];
        self.fates.clear();
        // In a large scene, most groups have nothing that could remove a particle in this step.
        let is_immortal = group.matter.lifetime.same() == Some(0.0);
        if is_immortal && absorbed.is_empty() && context.model.bounds.is_empty() {
            self.respawns = 0;
            return self.events.clear();
        }
        if !model.is_deformable() {
            wrap(context, index, group);
            self.find_fates(context, index, group, absorbed);
        }
        if !matches!(model.origin, Origin::Source(..)) {
            self.put_back(context, index, group);
        }
        let count = |wanted| self.fates.iter().filter(|(_, fate, _)| *fate == wanted).count();
        self.respawns = count(Fate::Respawned);
        group.absorbed += count(Fate::Absorbed) as u64;
        group.expired += (self.fates.len() - count(Fate::Absorbed)) as u64;
        let last_seen = |at| {
            Event::expiry(group.births[at], context.dt, group.position(at), group.velocity(at))
        };
        refill(
            &mut self.events,
            self.fates.iter().map(|&(at, _, event)| event.unwrap_or_else(|| last_seen(at))),
        );
        refill(&mut self.dead, self.fates.iter().map(|&(at, ..)| at));
        let energy = |(&at, end): (&usize, &Event)| {
            energy_of(
                group.matter.mass.get(at) * group.matter.mobility.get(at),
                end.position,
                end.velocity,
                context.fields[index].gravity,
            ) + group.rotational_energy()
        };
        group.removed += self.dead.iter().zip(&self.events).map(energy).sum::<f64>();
        group.remove(&self.dead);
    }

    fn find_fates(&mut self, context: &Context, index: usize, group: &Group, absorbed: &[Event]) {
        let (fates, end) = (&mut self.fates, context.time + context.dt);
        let expired =
            |at: usize, time| has_expired(group.born_at[at], group.matter.lifetime.get(at), time);
        // With one lifetime for all, only the oldest can have expired.
        let oldest = group.matter.lifetime.same().map_or(group.len(), |lifetime| {
            group.born_at.partition_point(|&born| has_expired(born, lifetime, end))
        });
        let old = those(&mut self.chosen, oldest, |at| expired(at, end));
        fates.extend(old.map(|at| (at, Fate::Expired, None)));
        fates.extend(absorbed.iter().filter_map(|&event| {
            let at = group
                .index_of(event.birth)
                .filter(|&at| !expired(at, context.time + event.elapsed))?;
            Some((at, Fate::Absorbed, Some(event)))
        }));
        for BoundsModel { place, action } in
            context.model.bounds.on(index).filter(|bounds| bounds.action != Leaving::Wrap)
        {
            let local_from_world = context.poses().at(place.frame, context.dt).inverse();
            let is_outside = |at: usize| {
                !place.shape.encloses(local_from_world.transform_point3(group.position(at).into()))
            };
            let fate = if *action == Leaving::Respawn { Fate::Respawned } else { Fate::Expired };
            fates.extend(
                those(&mut self.chosen, group.len(), is_outside).map(|at| (at, fate, None)),
            );
        }
        fates.sort_unstable_by_key(|&(at, fate, _)| (at, fate));
        fates.dedup_by_key(|&mut (at, ..)| at);
    }

    /// With no source to emit new ones, particles respawn in their places in their node.
    fn put_back(&mut self, context: &Context, number: usize, group: &mut Group) {
        let origin = &context.model.groups[number].origin;
        if !self.fates.iter().any(|(_, fate, _)| *fate == Fate::Respawned) {
            return;
        }
        let pose = context.poses().at(
            if let Origin::Fill(_, place) | Origin::Rigid(_, place) = origin {
                place.frame
            } else {
                None
            },
            0.0,
        );
        self.initial.take_if(|(model, old, _)| !Arc::ptr_eq(model, &context.model) || *old != pose);
        let (.., initial) = self.initial.get_or_insert_with(|| {
            (
                context.model.clone(),
                pose,
                initial_group(context.poses(), &context.model.groups[number], group.born as usize),
            )
        });
        group.rigid.clone_from(&initial.rigid);
        if let Some(state) = &mut group.bulk {
            let respawned = self.fates.iter().filter(|own| own.1 == Fate::Respawned);
            respawned.for_each(|own| Arc::make_mut(&mut state.ranks)[own.0] = BulkState::NEW);
        }
        let mut slice = group.as_mut_slice();
        for (at, ..) in self.fates.extract_if(.., |(_, fate, _)| *fate == Fate::Respawned) {
            let birth = slice.births[at] as usize;
            slice.set(at, initial.position(birth), initial.velocity(birth));
        }
    }
}
