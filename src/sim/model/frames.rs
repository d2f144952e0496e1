//! A frame node: a transform whose parts signals may drive.

use std::sync::Arc;

use glam::{DMat3, DQuat, DVec3, EulerRot, Vec3};

use super::signal::{Driven, Signal};
use crate::scene::kinds::Frame;
use crate::scene::{Identity, NodeId};

/// A constant vector or the signal that drives it. It is `f64`, since velocities are taken from
/// differences of poses.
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
    /// That of the frame at the top of its chain, which may be itself.
    pub root_carrier: Option<Identity>,
    /// Whether it changes with time, within its parent.
    pub moves: bool,
    translate: Track,
    rotate: Track,
    scale: Track,
    spin: Track,
    /// Its own axes, which may shear or mirror.
    pub matrix: DMat3,
}

impl FrameModel {
    pub fn new(node: NodeId, frame: &Driven<Frame>, parent: Option<(usize, &Self)>) -> Self {
        let base = &frame.base;
        let track = |name, value: Vec3| Track(value.into(), frame.signal(name));
        let (translate, rotate) =
            (track("translate", base.translate), track("rotate", base.rotate));
        let (scale, spin) = (track("scale", base.scale), track("spin", base.spin));
        let driven = [&translate, &rotate, &scale, &spin].iter().any(|track| track.1.is_some());
        // A particle's position is the world's, so a carried frame sits in no other.
        let parent = parent.filter(|_| base.follow.is_none());
        let carrier = base.follow.map(|node| Identity { node, birth: base.index.into() });
        Self {
            node,
            parent: parent.map(|parent| parent.0),
            carrier,
            root_carrier: parent.map_or(carrier, |parent| parent.1.root_carrier),
            moves: driven || base.spin != Vec3::ZERO || carrier.is_some(),
            translate,
            rotate,
            scale,
            spin,
            matrix: DMat3::from_cols(base.x_axis.into(), base.y_axis.into(), base.z_axis.into()),
        }
    }

    /// Its translation, rotation and scale at `time` seconds, before any spin.
    pub fn transform(&self, time: f64) -> (DVec3, DQuat, DVec3) {
        let [x, y, z] = self.rotate.at(time).map(f64::to_radians).to_array();
        (self.translate.at(time), DQuat::from_euler(EulerRot::ZYX, z, y, x), self.scale.at(time))
    }

    /// The rotation that its spin adds in `elapsed` seconds from `start`, by the midpoint rule.
    pub fn turn(&self, start: f64, elapsed: f64) -> DQuat {
        DQuat::from_scaled_axis(self.spin.at(start + elapsed / 2.0).map(f64::to_radians) * elapsed)
    }
}
