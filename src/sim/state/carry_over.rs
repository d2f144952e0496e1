//! Starts a world, carries one over to an edited model, and brings its pins up to date.

use std::sync::Arc;

use super::group::Group;
use super::initial::initial_group;
use super::pins::{choose, pinned_points};
use super::world::World;
use crate::sim::model::{FrameModel, Model, Origin};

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
        let frames =
            model.frames.iter().map(|frame| kept_frame(frame).unwrap_or_default()).collect();
        let fresh = Self {
            model: model.clone(),
            at_limit: false,
            evaluations: 0,
            ..self.with_lists(Vec::new(), frames, Vec::new())
        };
        let old = std::mem::replace(self, fresh);

        let mut rebuilt = Vec::new();
        for group in &model.groups {
            let earlier = old.model.group_of(group.recipe.node().id);
            let kept =
                earlier.filter(|&index| old.model.groups[index].recipe.matches(&group.recipe));
            let state = kept.map_or_else(
                || initial_group(self.poses(), &group.origin),
                |index| old.groups[index].clone(),
            );
            let serial = earlier.map_or(self.next_serial, |index| old.groups[index].serial);
            self.next_serial = self.next_serial.max(serial + 1);
            self.groups.push(Group {
                serial,
                excess_strain: [0.0; 2],
                excess_energy: 0.0,
                ..state
            });
            rebuilt.push(kept.is_none());
        }
        for (model, frame) in model.frames.iter().zip(&mut self.frames).filter(|_| glides) {
            frame.glide_from(model, old.poses());
        }
        self.aim_carried_frames();
        for pin in &model.pins {
            let kept = old
                .model
                .pins
                .iter()
                .position(|old| old.recipe.matches(&pin.recipe) && !rebuilt[pin.group]);
            self.pins.push(kept.map_or_else(
                || pinned_points(self.poses(), pin, &self.groups[pin.group]),
                |index| old.pins[index].clone(),
            ));
        }
        self.update_materials();
    }

    /// A pin on a source takes hold of each particle that it chooses, as soon as there is one.
    pub fn pin_emitted(&mut self) {
        for number in 0..self.pins.len() {
            let (model, held) = (&self.model.pins[number], &self.pins[number]);
            if !matches!(self.model.groups[model.group].origin, Origin::Source(..)) {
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
