//! Removes the dead and adds the newborn, in an order that lets one group's events set off
//! another's bursts.

use super::deaths::Deaths;
use super::emission::{Birth, BirthBatch, Emitter};
use crate::scene::kinds::Trigger;
use crate::sim::collision::Report;
use crate::sim::context::Context;
use crate::sim::math::first_n;
use crate::sim::model::Origin;
use crate::sim::state::Group;

#[derive(Default)]
pub struct Lifecycle {
    /// For each group.
    deaths: Vec<Deaths>,
    births: Vec<Birth>,
    batches: Vec<BirthBatch>,
}

impl Lifecycle {
    pub fn remove_dead(&mut self, context: &Context, groups: &mut [Group], reports: &[Report]) {
        for (index, deaths) in first_n(&mut self.deaths, groups.len()).iter_mut().enumerate() {
            deaths.remove(context, index, &mut groups[index], &reports[index].absorbed);
        }
    }

    /// True if the particle limit stopped a birth.
    pub fn emit(
        &mut self,
        context: &Context,
        groups: &mut [Group],
        reports: &mut [Report],
    ) -> bool {
        let (limit, mut at_limit) = (context.model.settings.particle_limit as usize, false);
        let mut alive: usize = groups.iter().map(Group::len).sum();
        for &index in &context.model.birth_order {
            let origin = &context.model.groups[index].origin;
            let Origin::Source(source, place) = origin else { continue };
            let (room, others) = (limit.saturating_sub(alive), alive - groups[index].len());
            let emitter = Emitter::new(context, index, source, place);
            let causes = context.model.trigger(origin).map_or(&[][..], |(group, on)| match on {
                Trigger::Death => &self.deaths[group].events,
                Trigger::Hit => &reports[group].hits,
            });
            emitter.schedule(
                &mut groups[index],
                self.deaths[index].respawns,
                causes,
                room + 1,
                &mut self.births,
            );
            at_limit |= self.births.len() > room;
            self.births.truncate(room);
            emitter.emit(
                &mut groups[index],
                &self.births,
                &mut self.batches,
                &mut self.deaths[index].events,
                &mut reports[index].hits,
            );
            alive = others + groups[index].len();
        }
        at_limit
    }
}
