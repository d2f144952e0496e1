//! One instant of a run: a model, and all that a step changes.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};

use super::column::{Attribute, Column, copy_column};
use super::group::{Attributes, Group};
use super::pins::Pinned;
use super::poses::{FrameState, Poses, find_anchors};
use super::springs::{LiveSpring, live_springs};
use super::ties::TieState;
use crate::scene::{Grip, Identity, NodeId};
use crate::sim::model::{Material, Model};

/// Cloning is cheap, since clones share their model, and their columns until those change.
#[derive(Clone, Debug, Default)]
pub struct World {
    pub model: Arc<Model>,
    /// Steps since time 0. It is negative during the pre-roll.
    pub step: i64,
    /// These four have an entry for each of the model's.
    pub groups: Vec<Group>,
    pub(in crate::sim) frames: Column<FrameState>,
    pub(in crate::sim) pins: Vec<Arc<[Pinned]>>,
    pub ties: Vec<TieState>,
    /// If none does, a step leaves `frames` as it is, and shared.
    pub(super) any_frame_moves: bool,
    pub grip: Option<Grip>,
    /// Where the user is leading the flocks.
    pub lure: Option<Vec3>,
    /// Whether the particle limit has ever stopped a source.
    pub at_limit: bool,
    /// How many times the forces on a particle have been evaluated, in all.
    pub evaluations: u64,
    /// The [`Group::serial`] of the next group to be added.
    pub(super) next_serial: u64,
}

impl World {
    /// Seconds since time 0.
    pub fn time(&self) -> f64 {
        self.step as f64 * self.model.settings.step
    }

    /// The middle of the coming step, at which fields and schedules are read.
    pub(in crate::sim) fn midstep(&self) -> f64 {
        self.time() + self.model.settings.step / 2.0
    }

    pub fn alive(&self) -> usize {
        self.groups.iter().map(Group::len).sum()
    }

    /// The group and the index of a particle, if it is alive.
    pub fn find(&self, particle: Identity) -> Option<(usize, usize)> {
        let group = self.model.group_of(particle.node)?;
        Some((group, self.groups[group].index_of(particle.birth)?))
    }

    pub fn poses(&self) -> Poses<'_> {
        Poses { model: &self.model, frames: &self.frames, time: self.time() }
    }

    /// `world_from_local` of a frame, `elapsed` seconds after this state.
    pub fn pose(&self, frame: Option<usize>, elapsed: f64) -> DAffine3 {
        self.poses().at(frame, elapsed)
    }

    /// `None` for loose particles.
    pub fn material(&self, group: usize) -> Option<Material> {
        self.model.groups[group].material(self.groups[group].topology.as_ref()?, self.time())
    }

    pub fn live_springs(&self) -> impl Iterator<Item = LiveSpring<'_>> {
        self.model.springs.iter().flat_map(|springs| live_springs(springs, &self.groups))
    }

    /// Each pinned particle: its pin, its group and its index.
    pub fn pinned(&self) -> impl Iterator<Item = (NodeId, usize, usize)> {
        self.model.pins.iter().zip(&self.pins).flat_map(|(pin, points)| {
            points.iter().filter_map(|point| {
                Some((
                    pin.recipe.node().id,
                    pin.group,
                    self.groups[pin.group].index_of(point.birth)?,
                ))
            })
        })
    }

    /// Each pin node that holds points of a node, with the birth numbers of those points.
    pub fn pins_on(&self, node: NodeId) -> impl Iterator<Item = (NodeId, Vec<u64>)> {
        let own = self
            .model
            .pins
            .iter()
            .zip(&self.pins)
            .filter(move |(pin, _)| pin.pin.target == Some(node));
        own.map(|(pin, points)| {
            (pin.recipe.node().id, points.iter().map(|point| point.birth).collect())
        })
    }

    pub fn limit_warning(&self) -> Option<String> {
        let limit = self.model.settings.particle_limit;
        let cut = self.model.groups.iter().zip(&self.groups).find(|(_, group)| group.is_cut_short);
        let fills = cut.map(|(model, _)| format!("`{}` was cut short at the limit of {limit} particles, which is for the whole scene: raise `particle_limit`", model.recipe.node().name));
        fills.or_else(|| self.at_limit.then(|| format!("sources stopped at the limit of {limit} particles: give them a lifetime, or raise `particle_limit`")))
    }

    /// Ends a step: advances the clock and the frames.
    pub(in crate::sim) fn advance_time(&mut self) {
        if self.any_frame_moves {
            self.advance_frames();
        }
        self.step += 1;
        self.update_materials();
        self.lay_ties();
    }

    fn advance_frames(&mut self) {
        let (time, dt) = (self.time(), self.model.settings.step);
        let frames = Arc::make_mut(&mut self.frames);
        let was_gliding = frames.iter().any(FrameState::is_gliding);
        for (model, frame) in self.model.frames.iter().zip(&mut *frames) {
            frame.advance(model, time, dt);
        }
        if was_gliding {
            self.any_frame_moves = find_anchors(&self.model, frames);
        }
        self.aim_carried_frames();
    }

    /// Gives `to` the state of the frames. It is shared only if no step will change it.
    pub(in crate::sim) fn copy_frames(&self, to: &mut Column<FrameState>) {
        if self.any_frame_moves { copy_column(to, &self.frames) } else { *to = self.frames.clone() }
    }

    /// Aims each frame that follows a particle at where that will be after the next step.
    pub(super) fn aim_carried_frames(&mut self) {
        for index in 0..self.frames.len() {
            let carrier = self.model.frames[index].carrier.and_then(|identity| self.find(identity));
            let state = carrier.map(|(group, at)| {
                [self.groups[group].position(at), self.groups[group].velocity(at)].map(DVec3::from)
            });
            let rigid = carrier.and_then(|(group, _)| self.groups[group].rigid());
            let (frame, dt) =
                (&mut Arc::make_mut(&mut self.frames)[index], self.model.settings.step);
            frame.aim_at(state, dt);
            frame.turn_with(rigid.map(|rigid| (rigid.rotation, rigid.spin)), dt);
        }
    }

    /// Brings the points of each body up to date with its fields, which may have changed.
    pub(super) fn update_materials(&mut self) {
        for index in 0..self.groups.len() {
            let (material, time, group) =
                (self.material(index), self.time(), &mut self.groups[index]);
            if let Some(rigid) = group.rigid.as_mut().filter(|rigid| !rigid.is_steady) {
                let (model, form) = (&self.model.groups[index], &rigid.form);
                let own = model.rigid_material(form.volume, time);
                (rigid.node, rigid.material, rigid.is_steady) =
                    (model.recipe.node().id, own, model.has_steady_material());
                let Attributes { mass, drag, elasticity, friction, radius, .. } = &mut group.matter;
                [*mass, *drag, *elasticity, *friction, *radius] = [
                    own.mass,
                    own.drag,
                    own.elasticity,
                    own.friction,
                    form.shape.half_thickness as f32,
                ]
                .map(Attribute::Same);
            }
            let (Some(material), Some(topology)) = (material, &group.topology) else { continue };
            for (attribute, per_unit) in [
                (&mut group.matter.mass, material.density),
                (&mut group.matter.drag, material.damping),
            ] {
                if attribute.same().is_some() || attribute.get(0) != topology.share[0] * per_unit {
                    *attribute = Attribute::Each(Arc::new(
                        topology.share.iter().map(|share| share * per_unit).collect(),
                    ));
                }
            }
            group.matter.radius = Attribute::Same(material.thickness / 2.0);
            group.matter.friction = Attribute::Same(material.friction);
            group.matter.elasticity = Attribute::Same(material.elasticity);
        }
    }

    /// Becomes a copy of `other` in its own buffers. Unlike a clone it shares no column, so the
    /// next step of `other` need not allocate new ones.
    pub fn copy_from(&mut self, other: &Self) {
        let Self { mut groups, mut frames, mut pins, mut ties, .. } =
            std::mem::replace(self, other.without_lists());
        groups.resize_with(other.groups.len(), Group::default);
        groups.iter_mut().zip(&other.groups).for_each(|(own, other)| own.copy_from(other));
        other.copy_frames(&mut frames);
        pins.clone_from(&other.pins);
        ties.clone_from(&other.ties);
        *self = Self { groups, frames, pins, ties, ..other.without_lists() };
    }

    pub(super) fn without_lists(&self) -> Self {
        let (frames, (groups, pins, ties)) = (self.frames.clone(), Default::default());
        Self { model: self.model.clone(), groups, frames, pins, ties, ..*self }
    }
}
