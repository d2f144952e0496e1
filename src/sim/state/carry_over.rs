//! Starts a world, and carries one over to an edited model.

use std::sync::Arc;

use super::group::Group;
use super::initial::initial_group;
use super::pins::pinned_points;
use super::world::World;
use crate::sim::model::{FrameModel, Model};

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
            self.groups.push(Group { serial, ..state });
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
}
