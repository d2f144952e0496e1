//! Vectors of eight numbers, and the choice of instructions to compute them with.
//!
//! Only operations that IEEE 754 defines exactly are used, so every instruction set agrees. Code
//! that takes lanes is `#[inline(always)]`, so that it is compiled for the set that was chosen.

use std::ops::{Add, Deref, DerefMut, Mul, Sub};

pub use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x8, mask32x8, u32x8};
use glam::Vec3;

pub use super::vector::{Scalar, Vector};

pub const LANES: usize = 8;

pub type Lanes<S> = f32x8<S>;
pub type Integers<S> = u32x8<S>;
pub type Mask<S> = mask32x8<S>;

/// The instruction set that hot loops run on. It never changes a result.
#[derive(Clone, Copy, Debug)]
pub struct Cpu(pub(in crate::sim) Level);

impl Cpu {
    /// The best that this machine has, or else plain scalar code.
    pub fn new(simd: bool) -> Self {
        Self(if simd { Level::new() } else { Level::fallback() })
    }
}

/// `vectorised!(cpu, simd => body)` compiles `body` for each instruction set, and runs the version
/// for `cpu`.
#[cfg(not(target_arch = "x86_64"))]
macro_rules! vectorised {
    ($cpu:expr, $simd:pat => $body:expr) => {
        fearless_simd::dispatch!($cpu.0, $simd => $body)
    };
}

/// Eight lanes gain nothing from AVX-512, and the scalar code is compiled for SSE2 anyway. Two
/// versions of each loop, in place of five, halve the time of a build.
#[cfg(target_arch = "x86_64")]
macro_rules! vectorised {
    ($cpu:expr, $simd:pat => $body:expr) => {
        match $cpu.0.as_avx2() {
            Some(avx2) => fearless_simd::Simd::vectorize(
                avx2,
                #[inline(always)]
                || {
                    let $simd = avx2;
                    $body
                },
            ),
            None => $crate::sim::math::lanes::scalar(|$simd| $body),
        }
    };
}
pub(in crate::sim) use vectorised;

/// Keeps the scalar version of a loop out of the function that chooses it.
#[cfg(target_arch = "x86_64")]
#[inline(never)]
pub fn scalar<R>(body: impl FnOnce(fearless_simd::Fallback) -> R) -> R {
    body(fearless_simd::Fallback::new())
}

#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(32))]
struct Block([f32; LANES]);

/// A column of numbers that is aligned so that no vector of it straddles two cache lines.
#[derive(Default)]
pub struct Aligned(Vec<Block>);

/// Spare blocks after a column. Columns that are allocated one after another, and are a whole number
/// of pages long, would otherwise all compete for the same sets of the processor's cache.
const STAGGER: usize = 11;

impl Aligned {
    /// Becomes at least `count` zeros.
    pub fn reset(&mut self, count: usize) {
        let blocks = count.div_ceil(LANES);
        self.0.clear();
        self.0.reserve(blocks + STAGGER);
        self.0.resize(blocks, Block::default());
    }
}

impl Deref for Aligned {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        bytemuck::must_cast_slice(&self.0)
    }
}

impl DerefMut for Aligned {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        bytemuck::must_cast_slice_mut(&mut self.0)
    }
}

impl AsRef<[f32]> for Aligned {
    #[inline(always)]
    fn as_ref(&self) -> &[f32] {
        self
    }
}

impl AsMut<[f32]> for Aligned {
    #[inline(always)]
    fn as_mut(&mut self) -> &mut [f32] {
        self
    }
}

/// Where each whole vector starts, in a column of `count`.
#[inline(always)]
pub fn vectors(count: usize) -> impl Iterator<Item = usize> {
    (0..count / LANES).map(|vector| vector * LANES)
}

/// Eight numbers from `at` on, with zeros past the end.
#[inline(always)]
pub fn load<S: Simd>(simd: S, column: &[f32], at: usize) -> Lanes<S> {
    match column.get(at..at + LANES) {
        Some(whole) => Lanes::from_slice(simd, whole),
        None => Lanes::load_array(simd, padded(&column[at..])),
    }
}

#[cold]
fn padded(tail: &[f32]) -> [f32; LANES] {
    std::array::from_fn(|lane| tail.get(lane).copied().unwrap_or(0.0))
}

#[inline(always)]
pub fn gather<S: Simd>(simd: S, column: &[f32], indices: &[usize; LANES]) -> Lanes<S> {
    let mut values = [0.0; LANES];
    for lane in 0..LANES {
        values[lane] = column[indices[lane]];
    }
    Lanes::load_array(simd, values)
}

/// Stores as many of the eight as fit.
#[inline(always)]
pub fn store<S: Simd>(lanes: Lanes<S>, column: &mut [f32], at: usize) {
    match column.get_mut(at..at + LANES) {
        Some(whole) => lanes.store_slice(whole),
        None => column[at..].iter_mut().zip(lanes.to_array()).for_each(|(to, from)| *to = from),
    }
}

/// The index of each bit of a lane mask that is set, in order.
pub fn each_lane(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// A bit for each of the first `count` lanes.
#[inline(always)]
pub fn first_lanes(count: usize) -> u64 {
    (1 << count.min(LANES)) - 1
}

/// Eight 3D vectors, with one in each lane.
#[derive(Clone, Copy)]
pub struct Lanes3<S: Simd> {
    pub x: Lanes<S>,
    pub y: Lanes<S>,
    pub z: Lanes<S>,
}

/// Builds a [`Lanes3`] by evaluating an expression for each axis of the named ones.
macro_rules! each_axis {
    ($($name:ident),* => $body:expr) => {
        $crate::sim::math::lanes::Lanes3 {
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

impl<S: Simd> super::vector::Broadcast<f32> for Lanes<S> {
    #[inline(always)]
    fn broadcast(self, value: f32) -> Self {
        Self::splat(self.simd, value)
    }
}

impl<S: Simd> Scalar for Lanes<S> {
    #[inline(always)]
    fn square_root(self) -> Self {
        self.sqrt()
    }

    #[inline(always)]
    fn select_greater(self, other: Self, yes: Self, no: Self) -> Self {
        self.simd_gt(other).select(yes, no)
    }
}

impl<S: Simd> Vector for Lanes3<S> {
    type Scalar = Lanes<S>;

    #[inline(always)]
    fn dot(self, other: Self) -> Lanes<S> {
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

impl<S: Simd> Add for Lanes3<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, b: Self) -> Self {
        let a = self;
        each_axis!(a, b => a + b)
    }
}

impl<S: Simd> Sub for Lanes3<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, b: Self) -> Self {
        let a = self;
        each_axis!(a, b => a - b)
    }
}

impl<S: Simd, T: Copy> Mul<T> for Lanes3<S>
where
    Lanes<S>: Mul<T, Output = Lanes<S>>,
{
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: T) -> Self {
        let a = self;
        each_axis!(a => a * factor)
    }
}

/// The vector at `index` of three columns.
#[inline]
pub fn get(columns: &[impl AsRef<[f32]>; 3], index: usize) -> Vec3 {
    Vec3::new(columns[0].as_ref()[index], columns[1].as_ref()[index], columns[2].as_ref()[index])
}

#[inline]
pub fn set(columns: &mut [impl AsMut<[f32]>; 3], index: usize, value: Vec3) {
    for (column, value) in columns.iter_mut().zip(value.to_array()) {
        column.as_mut()[index] = value;
    }
}

#[inline]
pub fn add(columns: &mut [impl AsMut<[f32]>; 3], index: usize, value: Vec3) {
    for (column, value) in columns.iter_mut().zip(value.to_array()) {
        column.as_mut()[index] += value;
    }
}

impl Default for Cpu {
    fn default() -> Self {
        Self::new(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn at_least_and_at_most_give_the_same_bits_for_nan_and_signed_zeros_on_any_instruction_set() {
        let values = [f32::NAN, 0.0, -0.0, 1.0, -1.0, f32::INFINITY, f32::NEG_INFINITY, 1e-45];
        for (cpu, limit) in
            [true, false].map(Cpu::new).into_iter().flat_map(|cpu| values.map(|limit| (cpu, limit)))
        {
            let found = vectorised!(cpu, simd => {
                let lanes = Lanes::load_array(simd, std::hint::black_box(values));
                [lanes.at_least(limit).to_array(), lanes.at_most(limit).to_array()]
            });
            let wanted = [
                values.map(|x| if x > limit { x } else { limit }),
                values.map(|x| if x < limit { x } else { limit }),
            ];
            assert_eq!(bytemuck::bytes_of(&found), bytemuck::bytes_of(&wanted), "{limit}");
        }
    }
}
