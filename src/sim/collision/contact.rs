//! The contact record, and the one law of restitution and friction that answers every contact.
//!
//! The law is Newton's for restitution and Coulomb's for friction. It is written once, for one
//! contact in `f32` or `f64` and for eight in lanes. It is also linear in the motion, so it holds
//! in any unit: an "impulse" is a change of relative velocity where the motion is a velocity, and a
//! change of position where the motion is the displacement of a substep. The caller shares that
//! change between the two sides by their masses.

use glam::{DVec3, Vec3A, Vec4};

use crate::sim::math::Broadcast;
use crate::sim::math::lanes::*;

/// Two things that may touch.
#[derive(Clone, Copy, Debug)]
pub struct Pair {
    pub kind: PairKind,
    /// The moving points of both sides, by the caller's own numbering. Unused ones repeat the last.
    pub points: [u32; 4],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PairKind {
    /// A point, then the three corners of a face.
    PointFace,
    /// The two ends of an edge, then those of another.
    EdgeEdge,
    /// A rigid body or a solid, and anything else that moves.
    Volume,
    /// A ball, an edge or a face, against the collider with this index in the model.
    Collider(u32),
}

/// How a surface behaves in contact.
#[derive(Clone, Copy, Debug, Default)]
pub struct Coefficients<S = f32> {
    pub friction: S,
    pub restitution: S,
}

impl<S: Scalar> Coefficients<S> {
    /// The coefficients of a pair, from those of its two sides.
    ///
    /// An obstacle's are factors that scale the other side's. Two things that move take the lower
    /// friction and the higher restitution, so equal values give that value.
    #[inline(always)]
    pub fn mix(kind: PairKind, [a, b]: [Self; 2]) -> Self {
        match kind {
            PairKind::Collider(_) => Self {
                friction: a.friction * b.friction,
                restitution: a.restitution * b.restitution,
            },
            _ => Self {
                friction: a.friction.at_most(b.friction),
                restitution: a.restitution.at_least(b.restitution),
            },
        }
    }
}

impl Coefficients {
    #[inline(always)]
    pub fn splat<S: Simd>(self, simd: S) -> Coefficients<Lanes<S>> {
        let Self { friction, restitution } = self;
        Coefficients {
            friction: Lanes::splat(simd, friction),
            restitution: Lanes::splat(simd, restitution),
        }
    }
}

/// Where the two sides of a pair are closest. The narrow phase makes these.
#[derive(Clone, Copy)]
pub struct Contact<V: Vector = Vec3A> {
    pub pair: Pair,
    /// The barycentric weight of each of the pair's points, negated on the second side. The
    /// weighted sum of their velocities is the first side's velocity relative to the second.
    pub weights: Vec4,
    /// A unit vector, from the second side to the first.
    pub normal: V,
    /// Metres between the two surfaces. It is negative where they penetrate.
    pub separation: V::Scalar,
    pub coefficients: Coefficients<V::Scalar>,
}

impl<V: Vector> Contact<V> {
    #[inline(always)]
    pub(super) fn new(
        pair: Pair,
        weights: Vec4,
        normal: V,
        separation: V::Scalar,
        sides: [Coefficients<V::Scalar>; 2],
    ) -> Self {
        Self {
            pair,
            weights,
            normal,
            separation,
            coefficients: Coefficients::mix(pair.kind, sides),
        }
    }

    /// One whose caller keeps its two sides and their separation.
    #[inline(always)]
    pub fn along(normal: V, coefficients: Coefficients<V::Scalar>) -> Self {
        let pair = Pair { kind: PairKind::Volume, points: [0; 4] };
        let separation = coefficients.friction.broadcast(0.0_f32);
        Self { pair, weights: Vec4::X, normal, separation, coefficients }
    }

    /// The tangential part of a relative motion.
    #[inline(always)]
    pub fn slip(&self, motion: V) -> V {
        motion - self.normal * motion.dot(self.normal)
    }

    /// Coulomb's law: the impulse that stops `slip`, clamped to μ times the normal impulse.
    #[inline(always)]
    pub fn friction_impulse(&self, slip: V, normal_impulse: V::Scalar) -> V {
        let length = slip.dot(slip).at_least(1e-37_f32).square_root();
        slip * -(self.coefficients.friction * normal_impulse / length).at_most(1.0_f32)
    }

    /// Newton's law: the speed at which the two sides part, after they meet at `approach`. A bounce
    /// that would be no faster than `rest_speed` does not happen, so that things come to rest.
    #[inline(always)]
    pub fn rebound(&self, approach: V::Scalar, rest_speed: V::Scalar) -> V::Scalar {
        let speed = approach * self.coefficients.restitution;
        speed.select_greater(rest_speed, speed, Broadcast::broadcast(speed, 0.0_f32))
    }

    /// A normal impulse, together with the friction that it allows against the relative `motion`.
    #[inline(always)]
    pub fn impulse(&self, motion: V, normal_impulse: V::Scalar) -> V {
        self.normal * normal_impulse + self.friction_impulse(self.slip(motion), normal_impulse)
    }

    /// The relative velocity after an impact, from that before it.
    #[inline(always)]
    pub fn impact(&self, velocity: V, rest_speed: V::Scalar) -> V {
        let (normal_speed, slip) = (velocity.dot(self.normal), self.slip(velocity));
        let approach = (-normal_speed).at_least(0.0_f32);
        let rebound = self.rebound(approach, rest_speed);
        slip + self.friction_impulse(slip, approach + rebound)
            + self.normal * (normal_speed + approach + rebound)
    }
}

impl Contact {
    /// The weighted sum of a vector that each of the pair's points has.
    #[inline(always)]
    pub fn weighted(&self, of: impl Fn(usize) -> Vec3A) -> Vec3A {
        let [a, b, c, d] = self.pair.map(of);
        a * self.weights.x + b * self.weights.y + (c * self.weights.z + d * self.weights.w)
    }

    /// For each of the pair's points: the fraction of an impulse that moves it, so that their
    /// weighted sum moves by all of it and momentum is kept.
    #[inline]
    pub fn shares(&self, inverse_mass: impl Fn(usize) -> f32) -> Vec4 {
        let shares = self.weights * Vec4::from(self.pair.map(inverse_mass));
        // glam's own sum takes another order on each processor.
        let sum = |v: Vec4| (v.x + v.z) + (v.y + v.w);
        // Beside a pinned point, a free one has so little leverage that it would be flung.
        shares / sum(shares * self.weights).max(0.2 * sum(shares.abs())).max(f32::MIN_POSITIVE)
    }
}

impl Pair {
    /// A value for each point. The compiler does not inline `array::map` in the hottest loops.
    #[inline(always)]
    pub fn map<T>(&self, of: impl Fn(usize) -> T) -> [T; 4] {
        let [a, b, c, d] = self.points;
        [of(a as usize), of(b as usize), of(c as usize), of(d as usize)]
    }
}

/// Converts a contact to another precision.
macro_rules! convert {
    ($($From:ty => $To:ty, $Scalar:ty: $vector:ident;)*) => {$(
        impl From<Contact<$From>> for Contact<$To> {
            fn from(Contact { pair, weights, normal, separation, coefficients }: Contact<$From>) -> Self {
                let Coefficients { friction, restitution } = coefficients;
                let coefficients = Coefficients { friction: friction as $Scalar, restitution: restitution as $Scalar };
                Self { pair, weights, normal: normal.$vector(), separation: separation as $Scalar, coefficients }
            }
        }
    )*};
}

convert! {
    DVec3 => Vec3A, f32: as_vec3a;
    Vec3A => DVec3, f64: as_dvec3;
}
