//! The pose of each frame at any instant of a step, and what frames remember between steps.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DQuat, DVec3};

use crate::sim::math::{GLIDE_STEPS, shortest_turn};
use crate::sim::model::{FrameModel, Model};

/// A smaller scale counts as this, so that a flattened shape is thin and still has an inverse.
const THINNEST: f64 = 1e-6;

#[derive(Clone, Copy, Debug, Default)]
pub struct FrameState {
    /// All its spin so far, so that a change of rate keeps the phase.
    pub spun: DQuat,
    /// Where it is, if it follows a particle and has found it.
    pub carried: Option<DVec3>,
    /// Its velocity during the coming step, which aims at where that particle is going. The frame
    /// never jumps to the particle, since an obstacle that jumps leaks.
    pub carried_velocity: DVec3,
    carrier_velocity: DVec3,
    /// If a rigid body carries it: its rotation, and its rad/s during the coming step.
    turned: Option<(DQuat, DVec3)>,
    /// While it glides to where it was dragged: the steps to go, and how far its translation, its
    /// rotation (as a scaled axis) and its scale still are from what its fields say.
    lag: Option<(u32, [DVec3; 3])>,
    /// The nearest frame that moves, from this one up, and this one's fixed pose in that. So a long
    /// chain of still frames costs no more than one.
    anchor: Option<usize>,
    anchor_from_local: DAffine3,
}

/// Finds each frame's anchor. Call it whenever a frame may have started or stopped moving. True
/// if any moves.
pub(super) fn find_anchors(model: &Model, frames: &mut [FrameState]) -> bool {
    for (index, own) in model.frames.iter().enumerate() {
        let (state, parent) = (frames[index], own.parent.map(|parent| frames[parent]));
        (frames[index].anchor, frames[index].anchor_from_local) = if own.moves || state.is_gliding()
        {
            (Some(index), DAffine3::IDENTITY)
        } else {
            let pose = state.parent_from_local(own, [0.0; 2], model.settings.step);
            parent.map_or((None, pose), |parent| (parent.anchor, parent.anchor_from_local * pose))
        };
    }
    frames.iter().any(|frame| frame.anchor.is_some())
}

impl FrameState {
    /// [`FrameModel::transform`] with the lag of a glide, `steps_on` steps after this state.
    fn transform(&self, model: &FrameModel, time: f64, steps_on: f64) -> (DVec3, DQuat, DVec3) {
        let (translate, rotation, scale) = model.transform(time);
        self.lag.map_or((translate, rotation, scale), |(steps, lag)| {
            let [moved, turned, scaled] =
                lag.map(|part| part * (1.0 - steps_on / f64::from(steps)));
            (translate + moved, DQuat::from_scaled_axis(turned) * rotation, scale + scaled)
        })
    }

    pub(super) fn is_gliding(&self) -> bool {
        self.lag.is_some()
    }

    /// Its pose in its parent, `elapsed` seconds into a step of `dt` seconds that begins at `time`.
    fn parent_from_local(
        &self,
        model: &FrameModel,
        [time, elapsed]: [f64; 2],
        dt: f64,
    ) -> DAffine3 {
        let (translate, rotation, scale) = self.transform(model, time + elapsed, elapsed / dt);
        let rotation = rotation * model.turn(time, elapsed) * self.spun;
        let scale = scale.map(|s| s.abs().max(THINNEST).copysign(s));
        let matrix = DMat3::from_quat(rotation) * DMat3::from_diagonal(scale) * model.matrix;
        let carried = model.carrier.map_or(DVec3::ZERO, |_| {
            self.carried.unwrap_or_default() + self.carried_velocity * elapsed
        });
        match self.turned {
            Some((turned, spin)) => {
                DAffine3::from_rotation_translation(
                    DQuat::from_scaled_axis(spin * elapsed) * turned,
                    carried,
                ) * DAffine3::from_mat3_translation(matrix, translate)
            }
            None => DAffine3::from_mat3_translation(matrix, translate + carried),
        }
    }

    /// Starts to glide from the transform that it had in `old`, or from none if it is new.
    pub(super) fn glide_from(&mut self, model: &FrameModel, old: Poses) {
        let was = old
            .model
            .frame_of(Some(model.node))
            .map(|index| old.frames[index].transform(&old.model.frames[index], old.time, 0.0));
        let (was, is) =
            (was.unwrap_or((DVec3::ZERO, DQuat::IDENTITY, DVec3::ONE)), model.transform(old.time));
        self.lag = (was != is)
            .then(|| (GLIDE_STEPS, [was.0 - is.0, shortest_turn(is.1, was.1), was.2 - is.2]));
    }

    /// Goes on by a step of `dt` seconds from `time`.
    pub(super) fn advance(&mut self, model: &FrameModel, time: f64, dt: f64) {
        if model.moves {
            self.spun = (model.turn(time, dt) * self.spun).normalize();
        }
        self.carried = self.carried.map(|at| at + self.carried_velocity * dt);
        self.turned = self.turned.map(|(turned, spin)| {
            ((DQuat::from_scaled_axis(spin * dt) * turned).normalize(), spin)
        });
        self.lag = self
            .lag
            .filter(|lag| lag.0 > 1)
            .map(|(steps, lag)| (steps - 1, lag.map(|part| part * (1.0 - 1.0 / f64::from(steps)))));
    }

    /// Aims at where a particle with this position and velocity will be after `dt` seconds.
    pub(super) fn aim_at(&mut self, carrier: Option<[DVec3; 2]>, dt: f64) {
        self.carried_velocity = DVec3::ZERO;
        let Some([position, velocity]) = carrier else { return };
        // A change of velocity that is small beside the speed is taken to go on. A bounce is not.
        let change = self.carried.map_or(DVec3::ZERO, |_| velocity - self.carrier_velocity);
        let change = if change.length() < velocity.length() / 2.0 { change } else { DVec3::ZERO };
        let from = *self.carried.get_or_insert(position);
        self.carried_velocity = (position - from) / dt + velocity + change / 2.0;
        self.carrier_velocity = velocity;
    }

    /// The same for the rotation and the spin of a rigid body.
    pub(super) fn turn_with(&mut self, carrier: Option<(DQuat, DVec3)>, dt: f64) {
        self.turned = carrier.map(|(rotation, spin)| {
            let from = self.turned.map_or(rotation, |turned| turned.0);
            (from, spin + shortest_turn(from, rotation) / dt)
        });
    }
}

/// The frames of a model, from the start of one step.
#[derive(Clone, Copy)]
pub struct Poses<'a> {
    pub model: &'a Arc<Model>,
    pub frames: &'a [FrameState],
    /// When the step begins, in seconds.
    pub time: f64,
}

impl Poses<'_> {
    /// `world_from_local` of a frame, `elapsed` seconds into the step. No frame is the world's.
    pub fn at(&self, mut frame: Option<usize>, elapsed: f64) -> DAffine3 {
        let mut pose = DAffine3::IDENTITY;
        while let Some(state) = frame.map(|index| &self.frames[index]) {
            pose = state.anchor_from_local * pose;
            let Some(anchor) = state.anchor else { break };
            let (model, dt) = (&self.model.frames[anchor], self.model.settings.step);
            pose = self.frames[anchor].parent_from_local(model, [self.time, elapsed], dt) * pose;
            frame = model.parent;
        }
        pose
    }

    /// Whether a frame changes during the step.
    pub fn moves(&self, frame: Option<usize>) -> bool {
        frame.is_some_and(|frame| self.frames[frame].anchor.is_some())
    }
}
