//! Births and deaths: the particles that there are at the start, and those that come and go.

mod deaths;
mod emit;
mod start;

pub use start::{at_start, check_fill};

use super::group::Group;
use super::model::{Model, Origin};
use super::step::{Context, Event, Report};
use crate::scene::kinds::Trigger;

/// The events of one group during a step, for the sources that they set off.
#[derive(Default)]
struct Events {
    deaths: Vec<Event>,
    hits: Vec<Event>,
}

/// For each group: whether a source waits for its hits.
pub fn watched(model: &Model) -> Vec<bool> {
    let mut watched = vec![false; model.groups.len()];
    for (group, on) in model.groups.iter().filter_map(|group| trigger(model, &group.origin)) {
        watched[group] |= on == Trigger::Hit;
    }
    watched
}

fn trigger(model: &Model, origin: &Origin) -> Option<(usize, Trigger)> {
    let Origin::Source(source, _) = origin else { return None };
    Some((model.group_of(source.base.trigger?)?, source.base.on))
}

/// Removes the dead and adds the newborn. True if the particle limit stopped a birth.
pub fn turn_over(context: &Context, groups: &mut [Group], reports: Vec<Report>) -> bool {
    let (mut events, mut respawns) = (Vec::new(), Vec::new());
    for (index, (group, report)) in groups.iter_mut().zip(reports).enumerate() {
        let mut deaths = Vec::new();
        respawns.push(deaths::remove(context, index, group, report.absorbed, &mut deaths));
        events.push(Events { deaths, hits: report.hits });
    }
    let (limit, mut at_limit) = (context.model.settings.particle_limit as usize, false);
    for &index in &context.model.birth_order {
        let origin = &context.model.groups[index].origin;
        let Origin::Source(source, place) = origin else { continue };
        let room = limit.saturating_sub(groups.iter().map(Group::len).sum());
        let emitter = emit::Emitter::new(context, index, source, place);
        let causes = trigger(context.model, origin).map_or(&[][..], |(group, on)| match on {
            Trigger::Death => &events[group].deaths,
            Trigger::Hit => &events[group].hits,
        });
        let mut births =
            emitter.schedule(&mut groups[index].owed, respawns[index], causes, room + 1);
        at_limit |= births.len() > room;
        births.truncate(room);
        emitter.emit(&mut groups[index], &births, &mut events[index]);
    }
    at_limit
}
