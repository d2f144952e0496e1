//! The pose of each frame at any instant of a step.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DQuat, DVec3, EulerRot, Vec3};

use super::Identity;
use super::limits::GLIDE_STEPS;
use super::signal::{Driven, Signal};
use super::world::World;
use crate::scene::NodeId;
use crate::scene::kinds::Frame;

/// A smaller scale counts as this, so that a flattened shape is thin and still has an inverse.
const THINNEST: f64 = 1e-6;

/// A vector field in full precision: a pose in `f32` would be too rough to take a velocity from.
#[derive(Debug)]
struct Track(DVec3, Option<Arc<Signal>>);

impl Track {
    fn at(&self, time: f64) -> DVec3 {
        self.1.as_ref().map_or(self.0, |signal| signal.at(time))
    }
}

#[derive(Debug)]
pub struct FrameModel {
    pub node: NodeId,
    pub parent: Option<usize>,
    /// The particle that carries it.
    pub carrier: Option<Identity>,
    /// Whether it, or a frame above it, changes with time.
    pub moves: bool,
    translate: Track,
    rotate: Track,
    scale: Track,
    spin: Track,
    matrix: DMat3,
}

impl FrameModel {
    pub fn new(node: NodeId, frame: &Driven<Frame>, parent: Option<(usize, &Self)>) -> Self {
        let base = &frame.base;
        let track = |name, value: Vec3| Track(value.into(), frame.signal(name));
        let (translate, rotate) =
            (track("translate", base.translate), track("rotate", base.rotate));
        let (scale, spin) = (track("scale", base.scale), track("spin", base.spin));
        let driven = [&translate, &rotate, &scale, &spin].iter().any(|track| track.1.is_some());
        Self {
            node,
            // A particle's position is the world's, so a carried frame sits in no other.
            parent: parent.map(|parent| parent.0).filter(|_| base.follow.is_none()),
            carrier: base.follow.map(|node| Identity { node, birth: base.index.into() }),
            moves: driven
                || base.spin != Vec3::ZERO
                || base.follow.is_some()
                || parent.is_some_and(|p| p.1.moves),
            translate,
            rotate,
            scale,
            spin,
            matrix: DMat3::from_cols(base.x_axis.into(), base.y_axis.into(), base.z_axis.into()),
        }
    }

    /// Its move, its turn and its scale, before any spin.
    fn placing(&self, state: &FrameState, time: f64, steps_on: f64) -> (DVec3, DQuat, DVec3) {
        let [x, y, z] = self.rotate.at(time).map(f64::to_radians).to_array();
        let (translate, rotation, scale) = (
            self.translate.at(time),
            DQuat::from_euler(EulerRot::ZYX, z, y, x),
            self.scale.at(time),
        );
        state.lag.map_or((translate, rotation, scale), |(steps, lag)| {
            let [moved, turned, scaled] =
                lag.map(|part| part * (1.0 - steps_on / f64::from(steps)));
            (translate + moved, DQuat::from_scaled_axis(turned) * rotation, scale + scaled)
        })
    }

    /// The turn of `elapsed` seconds from `start`, at the rate half-way through.
    fn turn(&self, start: f64, elapsed: f64) -> DQuat {
        DQuat::from_scaled_axis(self.spin.at(start + elapsed / 2.0).map(f64::to_radians) * elapsed)
    }
}

/// What a frame remembers from step to step.
#[derive(Clone, Copy, Debug, Default)]
pub struct FrameState {
    /// All the spin so far, so that a change of rate keeps the phase.
    pub spun: DQuat,
    /// Where its carrier has brought it, once it has found the carrier.
    pub carried: Option<DVec3>,
    /// Its velocity during the coming step, which aims at where the carrier is going. The frame
    /// never jumps to the carrier, since an obstacle that jumps leaks.
    pub carried_velocity: DVec3,
    carrier_velocity: DVec3,
    /// While it glides after a drag: its steps to go, and how far its move, its turn (as a scaled
    /// axis) and its scale are from what its fields say.
    pub lag: Option<(u32, [DVec3; 3])>,
}

impl World {
    /// `world_from_local` of a frame, `elapsed` seconds after this state. No frame is the world's.
    pub fn pose(&self, mut frame: Option<usize>, elapsed: f64) -> DAffine3 {
        let (time, mut pose) = (self.time() + elapsed, DAffine3::IDENTITY);
        while let Some(index) = frame {
            let (model, state) = (&self.model.frames[index], &self.frames[index]);
            let (translate, rotation, scale) =
                model.placing(state, time, elapsed / self.model.settings.step);
            let rotation = rotation * model.turn(self.time(), elapsed) * state.spun;
            let scale = scale.map(|s| s.abs().max(THINNEST).copysign(s));
            let matrix = DMat3::from_quat(rotation) * DMat3::from_diagonal(scale) * model.matrix;
            pose = DAffine3::from_mat3_translation(matrix, translate) * pose;
            if model.carrier.is_some() {
                pose.translation +=
                    state.carried.unwrap_or_default() + state.carried_velocity * elapsed;
            }
            frame = model.parent;
        }
        pose
    }

    /// Whether a frame changes during the coming step.
    pub(super) fn moves(&self, frame: Option<usize>) -> bool {
        let mut chain = std::iter::successors(frame, |&frame| self.model.frames[frame].parent);
        frame.is_some_and(|frame| self.model.frames[frame].moves)
            || chain.any(|frame| self.frames[frame].lag.is_some())
    }

    /// Starts each frame from where it was in `old`. One that is new starts as no frame at all.
    pub(super) fn glide_from(&mut self, old: &Self) {
        let time = self.time();
        for (model, state) in self.model.frames.iter().zip(&mut self.frames) {
            let was = old
                .model
                .frame_of(Some(model.node))
                .map(|index| old.model.frames[index].placing(&old.frames[index], time, 0.0));
            let (was, is) = (
                was.unwrap_or((DVec3::ZERO, DQuat::IDENTITY, DVec3::ONE)),
                model.placing(&FrameState::default(), time, 0.0),
            );
            let turn = was.1 * is.1.inverse();
            let turn = if turn.w < 0.0 { -turn } else { turn };
            state.lag = (was != is)
                .then(|| (GLIDE_STEPS, [was.0 - is.0, turn.to_scaled_axis(), was.2 - is.2]));
        }
    }

    pub(super) fn frames_after_step(&self) -> Vec<FrameState> {
        let step = self.model.settings.step;
        let advance = |(model, state): (&FrameModel, &FrameState)| FrameState {
            spun: if model.moves {
                (model.turn(self.time(), step) * state.spun).normalize()
            } else {
                state.spun
            },
            carried: state.carried.map(|at| at + state.carried_velocity * step),
            lag: state.lag.filter(|lag| lag.0 > 1).map(|(steps, lag)| {
                (steps - 1, lag.map(|part| part * (1.0 - 1.0 / f64::from(steps))))
            }),
            ..*state
        };
        self.model.frames.iter().zip(&self.frames).map(advance).collect()
    }

    /// Aims each carried frame at where its particle will be after the next step.
    pub(super) fn aim_carried_frames(&mut self) {
        let step = self.model.settings.step;
        for index in 0..self.frames.len() {
            let carrier = self.model.frames[index].carrier.and_then(|identity| self.find(identity));
            let found = carrier.map(|(group, at)| {
                (self.groups[group].position(at), self.groups[group].velocity(at))
            });
            let state = &mut self.frames[index];
            state.carried_velocity = DVec3::ZERO;
            if let Some((position, velocity)) = found {
                let (position, velocity) = (position.as_dvec3(), velocity.as_dvec3());
                // A change that is small beside the speed is taken to go on. A bounce is not.
                let change =
                    state.carried.map_or(DVec3::ZERO, |_| velocity - state.carrier_velocity);
                let change =
                    if change.length() < velocity.length() / 2.0 { change } else { DVec3::ZERO };
                let from = *state.carried.get_or_insert(position);
                state.carried_velocity = (position - from) / step + velocity + change / 2.0;
                state.carrier_velocity = velocity;
            }
        }
    }
}
