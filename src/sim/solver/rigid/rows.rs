//! The constraints that each kind of tie puts on two rigid bodies, as rows of a Jacobian.

use std::f64::consts::TAU;

use glam::{DMat3, DQuat, DVec3};

use crate::scene::kinds::JointKind;
use crate::sim::math::GRIP_LAG;
use crate::sim::state::TieEnd;

/// The grip can give a body this many m/s².
pub const GRIP_ACCELERATION: f64 = 300.0;

#[derive(Clone, Copy)]
pub enum Law {
    /// These two have a length in metres.
    Rod(f64),
    String(f64),
    /// It has no rows, since it is a force. In metres, N/m and kg/s.
    Spring {
        rest: f64,
        stiffness: f64,
        damping: f64,
    },
    /// Its `limits` are in radians or metres, and its `motor` has a speed and an effort.
    Joint {
        kind: JointKind,
        limits: Option<[f64; 2]>,
        motor: Option<[f64; 2]>,
    },
    /// Draws its first end to its second, with at most this many newtons.
    Grip(f64),
}

#[derive(Clone, Copy)]
pub enum Goal {
    /// This many metres or radians must be zero.
    Zero(f64),
    /// They must not be negative.
    Positive(f64),
    /// A speed, and the greatest force or torque to reach it with.
    Speed(f64, f64),
}

/// The constraint changes at the rate linear·(v₁ − v₂) + angular₁·ω₁ + angular₂·ω₂.
#[derive(Clone, Copy)]
pub struct Jacobian {
    pub linear: DVec3,
    pub angular: [DVec3; 2],
    pub goal: Goal,
}

/// A row that holds a body to a frame: linear·v + angular·ω must be `rate`.
#[derive(Clone, Copy)]
pub struct Hold {
    /// The index of its tie in the island.
    pub tie: usize,
    pub linear: DVec3,
    pub angular: DVec3,
    pub rate: f64,
}

/// The two ends of a tie, in the world's axes.
pub struct Placement {
    pub arms: [DVec3; 2],
    /// From the second to the first.
    pub offset: DVec3,
    axes: [DQuat; 2],
}

impl Placement {
    /// From the position and the rotation of each body.
    pub fn new(ends: &[TieEnd; 2], [a, b]: [(DVec3, DQuat); 2]) -> Self {
        let arms = [a.1 * ends[0].anchor, b.1 * ends[1].anchor];
        Self {
            arms,
            offset: (a.0 - b.0) + (arms[0] - arms[1]),
            axes: [a.1 * ends[0].axes, b.1 * ends[1].axes],
        }
    }

    /// A hinge's angle, with as many whole turns as bring it nearest to the `last` one.
    pub fn angle(&self, last: f64) -> f64 {
        let own = self.axes[1].conjugate() * (self.axes[0] * DVec3::X);
        let angle = libm::atan2(own.y, own.x);
        angle + ((last - angle) / TAU).round() * TAU
    }

    /// Keeps the first end from moving along a line that is fixed in the second body.
    fn along(&self, linear: DVec3, goal: Goal) -> Jacobian {
        let angular = [self.arms[0].cross(linear), linear.cross(self.arms[1] + self.offset)];
        Jacobian { linear, angular, goal }
    }

    /// Calls `add` with each row. A law always has the same number. `angle` is a hinge's last.
    pub fn rows(&self, law: Law, angle: f64, mut add: impl FnMut(Jacobian)) {
        let (way, length) = self.offset.normalize_and_length();
        match law {
            Law::Rod(rest) if rest > 0.0 => add(self.along(way, Goal::Zero(length - rest))),
            Law::Rod(_) => DVec3::AXES
                .into_iter()
                .for_each(|axis| add(self.along(axis, Goal::Zero(self.offset.dot(axis))))),
            Law::String(rest) => add(self.along(-way, Goal::Positive(rest - length))),
            Law::Spring { .. } => {}
            Law::Grip(effort) => {
                // No faster than it could stop from.
                let velocity = way * -(length / GRIP_LAG).min((GRIP_ACCELERATION * length).sqrt());
                DVec3::AXES.into_iter().for_each(|axis| {
                    add(self.along(axis, Goal::Speed(velocity.dot(axis), effort)))
                });
            }
            Law::Joint { kind, limits, motor } => self.joint_rows(kind, limits, motor, angle, add),
        }
    }

    fn joint_rows(
        &self,
        kind: JointKind,
        limits: Option<[f64; 2]>,
        motor: Option<[f64; 2]>,
        angle: f64,
        mut add: impl FnMut(Jacobian),
    ) {
        let [own, other] = self.axes.map(DMat3::from_quat);
        let about =
            |axis: DVec3, goal| Jacobian { linear: DVec3::ZERO, angular: [axis, -axis], goal };
        let [moves, turns] = match kind {
            JointKind::Socket => [3, 0],
            JointKind::Hinge => [3, 2],
            JointKind::Slider => [2, 3],
            JointKind::Weld => [3, 3],
        };
        for axis in (0..moves).map(|axis| other.col(axis)) {
            add(self.along(axis, Goal::Zero(self.offset.dot(axis))));
        }
        let square =
            [(own.z_axis, other.x_axis), (own.z_axis, other.y_axis), (own.x_axis, other.y_axis)];
        square[..turns].iter().for_each(|(a, b)| add(about(a.cross(*b), Goal::Zero(a.dot(*b)))));

        let free = |sign: f64, goal| match kind {
            JointKind::Slider => self.along(other.z_axis * sign, goal),
            _ => about(other.z_axis * sign, goal),
        };
        match (kind, limits) {
            (JointKind::Socket, Some([_, upper])) => {
                let (axis, sine) = own.z_axis.cross(other.z_axis).normalize_and_length();
                add(about(
                    axis,
                    Goal::Positive(upper - libm::atan2(sine, own.z_axis.dot(other.z_axis))),
                ));
            }
            (JointKind::Hinge | JointKind::Slider, Some([lower, upper])) => {
                let at = if kind == JointKind::Hinge {
                    self.angle(angle)
                } else {
                    self.offset.dot(other.z_axis)
                };
                add(free(1.0, Goal::Positive(at - lower)));
                add(free(-1.0, Goal::Positive(upper - at)));
            }
            _ => {}
        }
        if let (JointKind::Hinge | JointKind::Slider, Some([speed, effort])) = (kind, motor) {
            add(free(1.0, Goal::Speed(speed, effort)));
        }
    }
}
