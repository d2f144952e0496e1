//! Vectors of eight numbers.
//!
//! Only operations that IEEE 754 defines exactly are used, so every instruction set agrees. Code
//! that takes lanes is `#[inline(always)]`, so that it is compiled for the set that was chosen.

mod aligned;
mod cpu;
mod xyz;

pub use aligned::Aligned;
pub use cpu::Cpu;
use cpu::is_avx;
pub use cpu::scalar;
pub(in crate::sim) use cpu::vectorised;
pub use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, f32x16, mask32x8, u32x8};
use glam::Vec3;
pub(in crate::sim) use xyz::each_axis;
pub use xyz::{Lanes3, Xyz};

use super::vector::Broadcast;
pub use super::vector::{Scalar, Vector};

pub const LANES: usize = 8;

pub type Lanes<S> = f32x8<S>;
pub type Integers<S> = u32x8<S>;
pub type Mask<S> = mask32x8<S>;

/// Two vectors side by side, which fill one register of AVX-512.
pub type Double<S> = f32x16<S>;

/// [`Lanes`] or [`Double`], for arithmetic that is written once for both.
pub trait Wide<S: Simd>: SimdFloat<S, Element = f32> + Scalar {
    /// The same eight numbers in each vector.
    fn repeat(lanes: Lanes<S>) -> Self;

    /// This where `mask` holds, and zero elsewhere.
    #[inline(always)]
    fn only(self, mask: Self::Mask) -> Self {
        mask.select(self, self.broadcast(0.0))
    }
}

impl<S: Simd> Wide<S> for Lanes<S> {
    #[inline(always)]
    fn repeat(lanes: Self) -> Self {
        lanes
    }
}

impl<S: Simd> Wide<S> for Double<S> {
    #[inline(always)]
    fn repeat(lanes: Lanes<S>) -> Self {
        lanes.combine(lanes)
    }
}

macro_rules! scalars {
    ($($Lanes:ident),*) => {$(
        impl<S: Simd> Broadcast<f32> for $Lanes<S> {
            #[inline(always)]
            fn broadcast(self, value: f32) -> Self {
                Self::splat(self.simd, value)
            }
        }

        #[expect(clippy::disallowed_methods, reason = "they are exact on AVX")]
        impl<S: Simd> Scalar for $Lanes<S> {
            #[inline(always)]
            fn square_root(self) -> Self {
                self.sqrt()
            }

            #[inline(always)]
            fn select_greater(self, other: Self, yes: Self, no: Self) -> Self {
                self.simd_gt(other).select(yes, no)
            }

            #[inline(always)]
            fn greater_or(self, other: Self) -> Self {
                if is_avx(self.simd) { self.max(other) } else { self.simd_gt(other).select(self, other) }
            }

            #[inline(always)]
            fn less_or(self, other: Self) -> Self {
                if is_avx(self.simd) { self.min(other) } else { self.simd_lt(other).select(self, other) }
            }
        }
    )*};
}

scalars!(Lanes, Double);

/// Turns a row of four numbers for each lane into a vector for each of the four.
#[inline(always)]
pub fn from_rows<S: Simd>(simd: S, row: impl Fn(usize) -> [f32; 4]) -> [Lanes<S>; 4] {
    let mut pairs = [Lanes::splat(simd, 0.0); 4];
    for (at, pair) in pairs.iter_mut().enumerate() {
        *pair =
            f32x4::load_array(simd, row(2 * at)).combine(f32x4::load_array(simd, row(2 * at + 1)));
    }
    let (low, high) = (pairs[0].deinterleave(pairs[1]), pairs[2].deinterleave(pairs[3]));
    let ((x, z), (y, w)) = (low.0.deinterleave(high.0), low.1.deinterleave(high.1));
    [x, y, z, w]
}

/// The inverse of [`from_rows`].
#[inline(always)]
pub fn to_rows<S: Simd>([x, y, z, w]: [Lanes<S>; 4]) -> [[f32; 4]; LANES] {
    let (even, odd) = (x.interleave(z), y.interleave(w));
    let ((a, b), (c, d)) = (even.0.interleave(odd.0), even.1.interleave(odd.1));
    bytemuck::must_cast([a.to_array(), b.to_array(), c.to_array(), d.to_array()])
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_become_columns_and_back() {
        let rows: [[f32; 4]; LANES] =
            std::array::from_fn(|lane| [0, 1, 2, 3].map(|part| (10 * lane + part) as f32));
        for cpu in [true, false].map(Cpu::new) {
            let (third, back) = vectorised!(cpu, simd => {
                let columns = from_rows(simd, |lane| rows[lane]);
                (columns[2].to_array(), to_rows(columns))
            });
            assert_eq!((third, back), (rows.map(|row| row[2]), rows));
        }
    }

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
