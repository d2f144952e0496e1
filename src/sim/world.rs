//! A model with all that a step changes, and how that carries over to an edited model.

use std::hash::Hasher;
use std::sync::Arc;

use twox_hash::XxHash3_64;

use super::contact::Layer;
use super::frames::FrameState;
use super::group::{Attribute, Group};
use super::holds::Pinned;
use super::model::Model;
use super::population;
use super::ride::Ride;
use super::{Grip, Identity};

/// One instant of a run. Cloning is cheap, since clones share their columns until they change.
#[derive(Clone, Debug, Default)]
pub struct World {
    pub model: Arc<Model>,
    /// Steps since frame 0. It is negative during the pre-roll.
    pub step: i64,
    /// One for each of the model's.
    pub groups: Vec<Group>,
    pub(super) frames: Vec<FrameState>,
    pub(super) pins: Vec<Arc<[Pinned]>>,
    pub(super) rides: Vec<Ride>,
    pub grip: Option<Grip>,
    /// Where the user is leading the flocks.
    pub lure: Option<glam::Vec3>,
    /// Whether the particle limit has ever stopped a source.
    pub at_limit: bool,
    /// How many times the forces on a particle have been worked out, in all.
    pub evaluations: u64,
    /// The obstacles that do not move, ready to search.
    pub(super) still: Arc<Layer>,
}

impl World {
    /// The world at the start of the pre-roll.
    pub fn new(model: Arc<Model>) -> Self {
        let mut world =
            Self { step: -model.steps_in(model.settings.pre_roll.into()), ..Self::default() };
        world.adopt(model, false);
        world
    }

    /// Seconds since frame 0.
    pub fn time(&self) -> f64 {
        self.step as f64 * self.model.settings.step
    }

    pub fn alive(&self) -> usize {
        self.groups.iter().map(Group::len).sum()
    }

    /// The group and the index of a particle, if it is alive.
    pub fn find(&self, particle: Identity) -> Option<(usize, usize)> {
        let group = self.model.group_of(particle.node)?;
        Some((group, self.groups[group].index_of(particle.birth)?))
    }

    /// Goes on with another model. Each node keeps its state, unless its structure has changed.
    /// Frames that the edit moved jump there, unless it `glides`.
    pub fn adopt(&mut self, model: Arc<Model>, glides: bool) {
        let old = std::mem::replace(
            self,
            Self {
                model: model.clone(),
                step: self.step,
                grip: self.grip,
                lure: self.lure,
                ..Self::default()
            },
        );
        let kept_frame = |node| old.model.frame_of(Some(node)).map(|index| old.frames[index]);
        self.frames =
            model.frames.iter().map(|frame| kept_frame(frame.node).unwrap_or_default()).collect();
        let mut rebuilt = Vec::new();
        for group in &model.groups {
            let kept = old.model.groups.iter().position(|old| old.recipe.matches(&group.recipe));
            rebuilt.push(kept.is_none());
            self.groups.push(kept.map_or_else(
                || population::at_start(self, &group.origin),
                |index| old.groups[index].clone(),
            ));
        }
        if glides {
            self.glide_from(&old);
        }
        self.aim_carried_frames();
        for pin in &model.pins {
            let kept = old
                .model
                .pins
                .iter()
                .position(|old| old.recipe.matches(&pin.recipe) && !rebuilt[pin.group]);
            self.pins
                .push(kept.map_or_else(|| self.take_hold(pin), |index| old.pins[index].clone()));
        }
        let kept_ride = |camera| {
            old.model
                .rides
                .iter()
                .position(|old| old.camera == camera)
                .map(|index| old.rides[index])
        };
        self.rides =
            model.rides.iter().map(|ride| kept_ride(ride.camera).unwrap_or_default()).collect();
        self.follow_rides();
        self.refresh_bodies();
        self.still = Arc::new(Layer::new(self, false));
    }

    /// A digest of the particles, the frames, the pins and the hands.
    pub fn hash(&self) -> u64 {
        let mut hasher = XxHash3_64::new();
        hasher.write(&self.step.to_le_bytes());
        for group in &self.groups {
            for column in group.positions.iter().chain(&group.velocities) {
                hasher.write(bytemuck::cast_slice(column));
            }
            hasher.write(bytemuck::cast_slice(&group.births));
            hasher.write(bytemuck::cast_slice(&group.born_at));
            hasher.write(bytemuck::cast_slice(&[
                group.born,
                group.expired,
                group.absorbed,
                group.owed.to_bits(),
            ]));
            hasher.write(
                &group.fabric.as_ref().map_or(0, |fabric| fabric.edges.len() as u64).to_le_bytes(),
            );
            for attribute in group.matter.all() {
                match attribute {
                    Attribute::Same(value) => hasher.write(&value.to_le_bytes()),
                    Attribute::Each(column) => hasher.write(bytemuck::cast_slice(column)),
                }
            }
        }
        for frame in &self.frames {
            hasher.write(bytemuck::bytes_of(&frame.spun));
            hasher.write(bytemuck::cast_slice(&[
                frame.carried.unwrap_or_default(),
                frame.carried_velocity,
            ]));
        }
        self.pins
            .iter()
            .flat_map(|pin| pin.iter())
            .for_each(|point| hasher.write(bytemuck::bytes_of(&point.local)));
        self.grip.iter().for_each(|grip| hasher.write(bytemuck::bytes_of(&grip.target)));
        self.lure.iter().for_each(|lure| hasher.write(bytemuck::bytes_of(lure)));
        hasher.finish()
    }
}

impl Model {
    /// A length of time, rounded to whole steps.
    pub fn steps_in(&self, seconds: f64) -> i64 {
        (seconds / self.settings.step).round() as i64
    }
}
