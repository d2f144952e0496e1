//! One link, joint, pin or grip between two bodies, as the solver holds it during a step.

use glam::DVec3;

use super::body::Body;
use super::rows::{Law, Placement};
use crate::sim::state::{TieEnd, TieState};

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// The tie with this index in the model.
    Model(usize),
    Pin,
    Other,
}

pub struct Tie {
    pub source: Source,
    pub bodies: [usize; 2],
    pub ends: [TieEnd; 2],
    pub law: Law,
    /// The newtons at which it breaks, or 0.
    pub strength: f32,
    pub state: TieState,
    /// On its first end, in N·s: during this substep, and during the whole step.
    pub impulse: DVec3,
    pub total: DVec3,
    /// For a spring: the m/s at which it lengthened before the last kick.
    pub opening: f64,
}

impl Tie {
    pub fn placement(&self, bodies: &[Body]) -> Placement {
        Placement::new(
            &self.ends,
            self.bodies.map(|body| (bodies[body].position, bodies[body].rotation)),
        )
    }

    /// The m/s at which its ends part.
    pub fn opening_speed(&self, bodies: &[Body], placement: &Placement) -> f64 {
        let [a, b] = [0, 1].map(|side| bodies[self.bodies[side]].velocity_at(placement.arms[side]));
        (a - b).dot(placement.offset.normalize_or(DVec3::Y))
    }

    /// Gives this impulse to its first end, and the opposite to its second.
    pub fn push(&mut self, bodies: &mut [Body], placement: &Placement, impulse: DVec3) {
        bodies[self.bodies[0]].push(placement.arms[0], impulse);
        bodies[self.bodies[1]].push(placement.arms[1], -impulse);
        self.impulse += impulse;
    }

    /// The direction from its second end to its first, and the m/s that a unit impulse along that
    /// parts them at.
    pub fn mobility(&self, bodies: &[Body], placement: &Placement) -> (DVec3, f64) {
        let way = placement.offset.normalize_or(DVec3::Y);
        let side =
            |side: usize| bodies[self.bodies[side]].response(placement.arms[side], way).dot(way);
        (way, side(0) + side(1))
    }
}
