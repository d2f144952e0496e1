//! Where each link and joint has taken hold, and what it has borne.

use glam::{DQuat, DVec3};

use super::group::Group;
use crate::sim::model::TieModel;

/// The most constraints that one tie has.
const MAX_ROWS: usize = 8;

/// A tie breaks when its force, averaged over about this many seconds, passes its strength. The
/// force of a rigid impact has no bound, so at a single instant any tap would do.
pub const BREAKING_TIME: f64 = 0.01;

#[derive(Clone, Copy, Debug, Default)]
pub struct TieState {
    /// `None` until both its ends are alive, and outside its schedule.
    pub ends: Option<[TieEnd; 2]>,
    /// Metres between them then.
    pub laid: f64,
    pub is_broken: bool,
    /// The mean force on its first end during the last step, in newtons.
    pub force: DVec3,
    /// The size of its force, averaged over [`BREAKING_TIME`].
    pub load: f64,
    /// How far a hinge has turned in all, in radians.
    pub angle: f64,
    /// The force or the torque of each of its constraints, from which the next step starts.
    pub rows: [f64; MAX_ROWS],
}

#[derive(Clone, Copy, Debug, Default)]
pub struct TieEnd {
    /// That of its particle.
    pub birth: u64,
    /// From a rigid body's centre in its own axes, or else in the tie's frame.
    pub anchor: DVec3,
    /// A joint's axes in those. It turns about their Z, or slides along it.
    pub axes: DQuat,
    /// How far under a rigid body's surface it is, in metres.
    pub depth: f64,
}

impl TieState {
    /// Takes in an impulse of this many N·s, which lasted `h` seconds.
    pub fn bear(&mut self, impulse: f64, h: f64, strength: f32) {
        self.load = (self.load * BREAKING_TIME + impulse) / (BREAKING_TIME + h);
        self.is_broken |= strength > 0.0 && self.load >= f64::from(strength);
    }

    /// A link's length at rest, from its field `length`.
    pub fn rest(&self, length: f32) -> f64 {
        if length > 0.0 { length.into() } else { self.laid }
    }

    /// The group and the index of each end, or `None` for one in a frame. It is all `None` while
    /// the tie holds nothing.
    pub fn holds(&self, model: &TieModel, groups: &[Group]) -> Option<[Option<(usize, usize)>; 2]> {
        let [a, b] = self.ends.filter(|_| !self.is_broken)?;
        let find = |group: usize, end: TieEnd| Some((group, groups[group].index_of(end.birth)?));
        let second = match model.b {
            Some(group) => Some(find(group, b)?),
            None => None,
        };
        Some([Some(find(model.a, a)?), second])
    }
}
