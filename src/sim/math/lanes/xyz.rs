//! 3D vectors in lanes.

use std::ops::{Add, Mul, Sub};

use fearless_simd::prelude::*;
use glam::Vec3;

use super::{LANES, Lanes, Mask, Scalar, Vector, Wide, each_lane, gather, load, store};

/// Something for each axis.
#[derive(Clone, Copy)]
pub struct Xyz<T> {
    pub x: T,
    pub y: T,
    pub z: T,
}

/// Eight 3D vectors, with one in each lane.
pub type Lanes3<S> = Xyz<Lanes<S>>;

/// Builds an [`Xyz`] by evaluating an expression for each axis of the named ones.
macro_rules! each_axis {
    ($($name:ident),* => $body:expr) => {
        $crate::sim::math::lanes::Xyz {
            x: { $(let $name = $name.x;)* $body },
            y: { $(let $name = $name.y;)* $body },
            z: { $(let $name = $name.z;)* $body },
        }
    };
}
pub(in crate::sim) use each_axis;

impl<S: Simd> Lanes3<S> {
    #[inline(always)]
    pub fn splat(simd: S, v: Vec3) -> Self {
        each_axis!(v => Lanes::splat(simd, v))
    }

    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self::splat(simd, Vec3::ZERO)
    }

    /// Each axis times its own factor.
    #[inline(always)]
    pub fn scaled(self, factors: Vec3) -> Self {
        let v = self;
        each_axis!(v, factors => v * factors)
    }

    #[inline(always)]
    pub fn load(simd: S, [x, y, z]: &[impl AsRef<[f32]>; 3], at: usize) -> Self {
        Self {
            x: load(simd, x.as_ref(), at),
            y: load(simd, y.as_ref(), at),
            z: load(simd, z.as_ref(), at),
        }
    }

    #[inline(always)]
    pub fn gather(simd: S, [x, y, z]: &[impl AsRef<[f32]>; 3], indices: &[usize; LANES]) -> Self {
        // Columns of one known length need one check of each index.
        let count = x.as_ref().len();
        Self {
            x: gather(simd, x.as_ref(), indices),
            y: gather(simd, &y.as_ref()[..count], indices),
            z: gather(simd, &z.as_ref()[..count], indices),
        }
    }

    #[inline(always)]
    pub fn choose(mask: Mask<S>, yes: Self, no: Self) -> Self {
        each_axis!(yes, no => mask.select(yes, no))
    }

    #[inline(always)]
    pub fn greatest(self) -> Lanes<S> {
        self.x.at_least(self.y).at_least(self.z)
    }

    #[inline(always)]
    pub fn store(self, [x, y, z]: &mut [impl AsMut<[f32]>; 3], at: usize) {
        store(self.x, x.as_mut(), at);
        store(self.y, y.as_mut(), at);
        store(self.z, z.as_mut(), at);
    }

    /// Stores these `lanes`, each at its own index.
    #[inline(always)]
    pub fn scatter(&self, [x, y, z]: &mut [&mut [f32]; 3], indices: &[usize; LANES], lanes: u64) {
        let count = x.len();
        let (y, z) = (&mut y[..count], &mut z[..count]);
        for lane in each_lane(lanes).map(|lane| lane % LANES) {
            let index = indices[lane];
            (x[index], y[index], z[index]) = (self.x[lane], self.y[lane], self.z[lane]);
        }
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        let v = self;
        each_axis!(v => v.abs())
    }

    /// The unit vectors, and the lengths. One that is too short to have a direction gives zero.
    #[inline(always)]
    pub fn normalize_and_length(self) -> (Self, Lanes<S>) {
        let length = self.dot(self).sqrt();
        (
            self * length.simd_gt(1e-18).select(length.recip(), Lanes::splat(length.simd, 0.0)),
            length,
        )
    }

    #[inline(always)]
    pub fn repeat<W: Wide<S>>(self) -> Xyz<W> {
        let v = self;
        each_axis!(v => W::repeat(v))
    }

    /// The L1 norm. Unlike a maximum, it is NaN if any of them is.
    #[inline(always)]
    pub fn taxicab(self) -> Lanes<S> {
        self.x.abs() + self.y.abs() + self.z.abs()
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Vec3 {
        Vec3::new(self.x[lane], self.y[lane], self.z[lane])
    }
}

impl<T: Scalar> Vector for Xyz<T> {
    type Scalar = T;

    #[inline(always)]
    fn dot(self, other: Self) -> T {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline(always)]
    fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }
}

impl<T: Add<Output = T>> Add for Xyz<T> {
    type Output = Self;

    #[inline(always)]
    fn add(self, b: Self) -> Self {
        let a = self;
        each_axis!(a, b => a + b)
    }
}

impl<T: Sub<Output = T>> Sub for Xyz<T> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, b: Self) -> Self {
        let a = self;
        each_axis!(a, b => a - b)
    }
}

impl<T: Mul<F, Output = T>, F: Copy> Mul<F> for Xyz<T> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: F) -> Self {
        let a = self;
        each_axis!(a => a * factor)
    }
}
