//! Starts a world, carries one over to an edited model, and brings its pins up to date.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::group::Group;
use super::initial::initial_group;
use super::pins::{choose, pinned_points};
use super::poses::find_anchors;
use super::rigid::Rigid;
use super::world::World;
use crate::sim::model::{FrameModel, GroupModel, Model, Origin};

impl World {
    /// The world at the start of the pre-roll.
    pub fn new(model: Arc<Model>) -> Self {
        let mut world =
            Self { step: -model.steps_in(model.settings.pre_roll.into()), ..Self::default() };
        world.adopt(model, false);
        world
    }

    /// Goes on with another model. Each node keeps its state, unless its structure has changed.
    /// Frames that the edit moved jump there, unless it `glides`.
    pub fn adopt(&mut self, model: Arc<Model>, glides: bool) {
        let kept_frame = |frame: &FrameModel| {
            self.model.frame_of(Some(frame.node)).map(|index| self.frames[index])
        };
        let mut frames: Vec<_> =
            model.frames.iter().map(|frame| kept_frame(frame).unwrap_or_default()).collect();
        find_anchors(&model, &mut frames);
        let fresh = Self {
            model: model.clone(),
            at_limit: false,
            evaluations: 0,
            frames: frames.into(),
            ..self.without_lists()
        };
        let old = std::mem::replace(self, fresh);

        let same_limit = old.model.settings.particle_limit == model.settings.particle_limit;
        let kept = |group: &GroupModel| {
            let index = old.model.group_of(group.recipe.node().id)?;
            let is_kept = old.model.groups[index].recipe.matches(&group.recipe);
            Some(&old.groups[index]).filter(|state| is_kept && (same_limit || !state.is_cut_short))
        };
        let kept: Vec<_> = model.groups.iter().map(kept).collect();
        let keeps_all = kept.iter().all(Option::is_some);
        let mut alive: usize = kept.iter().flatten().map(|state| state.len()).sum();
        for (group, kept) in model.groups.iter().zip(&kept) {
            let state = kept.cloned().unwrap_or_else(|| {
                let room = (model.settings.particle_limit as usize).saturating_sub(alive);
                let state = initial_group(self.poses(), group, room);
                alive += state.len();
                state
            });
            let earlier = old.model.group_of(group.recipe.node().id);
            let serial = earlier.map_or(self.next_serial, |index| old.groups[index].serial);
            self.next_serial = self.next_serial.max(serial + 1);
            self.groups.push(Group {
                serial,
                excess_strain: [0.0; 2],
                excess_energy: 0.0,
                peak_energy: 0.0,
                skin_touches: state.skin_touches.clone().filter(|_| keeps_all),
                ..state
            });
        }
        self.groups.iter_mut().filter_map(|group| group.rigid.as_mut()).for_each(Rigid::outdate);
        let frames = Arc::make_mut(&mut self.frames);
        for (model, frame) in model.frames.iter().zip(&mut *frames).filter(|_| glides) {
            frame.glide_from(model, old.poses());
        }
        self.any_frame_moves = find_anchors(&model, frames);
        self.aim_carried_frames();
        let old_pins: BTreeMap<_, _> =
            old.model.pins.iter().zip(&old.pins).map(|pin| (pin.0.recipe.node().id, pin)).collect();
        for pin in &model.pins {
            let same = old_pins
                .get(&pin.recipe.node().id)
                .filter(|old| old.0.recipe.matches(&pin.recipe) && kept[pin.group].is_some());
            let held = same.map(|old| old.1.clone()).filter(|held| !held.is_empty());
            self.pins.push(match pin.schedule.includes(self.midstep()) {
                true => held
                    .unwrap_or_else(|| pinned_points(self.poses(), pin, &self.groups[pin.group])),
                false => Arc::default(),
            });
        }
        let old_ties: BTreeMap<_, _> =
            old.model.ties.iter().zip(&old.ties).map(|tie| (tie.0.recipe.node().id, tie)).collect();
        for tie in model.ties.iter() {
            let has_its_ends =
                tie.groups().into_iter().flatten().all(|group| kept[group].is_some());
            let same = old_ties
                .get(&tie.recipe.node().id)
                .filter(|old| old.0.recipe.matches(&tie.recipe) && has_its_ends);
            self.ties.push(same.map(|old| *old.1).unwrap_or_default());
        }
        self.update_materials();
        self.lay_ties();
    }

    /// Lets each pin take hold as it starts, and let go as it stops. One on a source takes hold of
    /// each particle that it chooses, as soon as there is one.
    pub fn update_pins(&mut self) {
        let (now, dt) = (self.midstep(), self.model.settings.step);
        for number in 0..self.pins.len() {
            let (model, held) = (&self.model.pins[number], &self.pins[number]);
            if !model.schedule.includes(now) {
                self.pins[number] = Arc::default();
                continue;
            }
            let is_emitted = matches!(self.model.groups[model.group].origin, Origin::Source(..));
            // Two steps back is clear of any rounding in the times.
            if !is_emitted && (!held.is_empty() || model.schedule.includes(now - 2.0 * dt)) {
                continue;
            }
            let (group, mut points) = (&self.groups[model.group], Vec::new());
            choose(self.poses(), model, group, |point| {
                let is_new = held.binary_search_by_key(&point.birth, |held| held.birth).is_err();
                points.extend(is_new.then_some(point));
            });
            if !points.is_empty() {
                points.extend(held.iter().filter(|point| group.index_of(point.birth).is_some()));
                points.sort_by_key(|point| point.birth);
                self.pins[number] = points.into();
            }
        }
    }
}
