//! Arithmetic that reads the same for one number and for eight lanes of them.

use std::ops::{Add, Div, Mul, Neg, Sub};

use glam::{DMat3, DQuat, DVec3, Vec3A, Vec3Swizzles};

/// The rounded sum of a value and a smaller change, and what the rounding dropped (Kahan, 1965).
#[inline(always)]
pub fn compensated_sum<T: Copy + Add<Output = T> + Sub<Output = T>>(value: T, change: T) -> (T, T) {
    let sum = value + change;
    (sum, change - (sum - value))
}

/// Converts an operand to this type: a plain number is copied into every lane.
pub trait Broadcast<T> {
    fn broadcast(self, value: T) -> Self;
}

/// An `f32`, an `f64`, or eight lanes of `f32`.
///
/// `at_least` and `at_most` are a comparison and a selection, so they give the same bits on every
/// instruction set. The `max` and `min` of vector instructions differ for NaN, and for 0 against
/// −0.
pub trait Scalar:
    Copy
    + Broadcast<f32>
    + Broadcast<Self>
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    fn square_root(self) -> Self;

    /// `yes` where this is greater than `other`, and `no` elsewhere.
    fn select_greater(self, other: Self, yes: Self, no: Self) -> Self;

    #[inline(always)]
    fn greater_or(self, otherwise: Self) -> Self {
        self.select_greater(otherwise, self, otherwise)
    }

    #[inline(always)]
    fn less_or(self, otherwise: Self) -> Self {
        otherwise.select_greater(self, self, otherwise)
    }

    /// The greater of the two. It is `least` if they are equal, or if either is NaN.
    #[inline(always)]
    fn at_least<T>(self, least: T) -> Self
    where
        Self: Broadcast<T>,
    {
        self.greater_or(self.broadcast(least))
    }

    /// The lesser of the two. It is `most` if they are equal, or if either is NaN.
    #[inline(always)]
    fn at_most<T>(self, most: T) -> Self
    where
        Self: Broadcast<T>,
    {
        self.less_or(self.broadcast(most))
    }
}

/// A 3D vector of any [`Scalar`].
pub trait Vector:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Self::Scalar, Output = Self>
{
    type Scalar: Scalar;

    fn dot(self, other: Self) -> Self::Scalar;

    fn cross(self, other: Self) -> Self;
}

impl<T> Broadcast<T> for T {
    #[inline(always)]
    fn broadcast(self, value: T) -> T {
        value
    }
}

impl Broadcast<f32> for f64 {
    #[inline(always)]
    fn broadcast(self, value: f32) -> Self {
        value.into()
    }
}

macro_rules! single {
    ($($Vector:ty: $Scalar:ty),*) => {$(
        impl Scalar for $Scalar {
            #[inline(always)]
            fn square_root(self) -> Self {
                self.sqrt()
            }

            #[inline(always)]
            fn select_greater(self, other: Self, yes: Self, no: Self) -> Self {
                if self > other { yes } else { no }
            }
        }

        impl Vector for $Vector {
            type Scalar = $Scalar;

            #[inline(always)]
            fn dot(self, other: Self) -> $Scalar {
                <$Vector>::dot(self, other)
            }

            /// Written out, since glam's is a fused multiply-add on Arm.
            #[inline(always)]
            fn cross(self, other: Self) -> Self {
                self.yzx() * other.zxy() - self.zxy() * other.yzx()
            }
        }
    )*};
}

single!(Vec3A: f32, DVec3: f64);

/// The matrix a·bᵀ.
#[inline(always)]
pub fn outer(a: DVec3, b: DVec3) -> DMat3 {
    DMat3::from_cols(a * b.x, a * b.y, a * b.z)
}

/// The matrix that takes x to a × x.
#[inline]
pub fn skew(a: DVec3) -> DMat3 {
    DMat3::from_cols(a.cross(DVec3::X), a.cross(DVec3::Y), a.cross(DVec3::Z))
}

/// The turn that leads from one rotation to another, as its axis times its radians.
pub fn shortest_turn(from: DQuat, to: DQuat) -> DVec3 {
    let turn = to * from.inverse();
    (if turn.w < 0.0 { -turn } else { turn }).to_scaled_axis()
}
