//! The choice of instructions to compute lanes with.

use fearless_simd::{Level, Simd};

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
/// for `cpu`. With `double` before it, the body has a use for [`Double`](super::Double) vectors.
#[cfg(not(target_arch = "x86_64"))]
macro_rules! vectorised {
    (double $($rest:tt)*) => {
        $crate::sim::math::lanes::vectorised!($($rest)*)
    };
    ($cpu:expr, $simd:pat => $body:expr) => {
        fearless_simd::dispatch!($cpu.0, $simd => $body)
    };
}

/// The scalar code is compiled for SSE2 anyway, so the sets before AVX2 get no version of their own.
/// On eight lanes, AVX-512 is no faster than AVX2.
#[cfg(target_arch = "x86_64")]
macro_rules! vectorised {
    (double $cpu:expr, $simd:pat => $body:expr) => {
        match $cpu.0.as_avx512() {
            Some(avx512) => $crate::sim::math::lanes::vectorised!(@on avx512, $simd => $body),
            None => $crate::sim::math::lanes::vectorised!($cpu, $simd => $body),
        }
    };
    (@on $set:ident, $simd:pat => $body:expr) => {
        fearless_simd::Simd::vectorize(
            $set,
            #[inline(always)]
            || {
                let $simd = $set;
                $body
            },
        )
    };
    ($cpu:expr, $simd:pat => $body:expr) => {
        match $cpu.0.as_avx2() {
            Some(avx2) => $crate::sim::math::lanes::vectorised!(@on avx2, $simd => $body),
            None => $crate::sim::math::lanes::scalar(|$simd| $body),
        }
    };
}
pub(in crate::sim) use vectorised;

/// Runs `body` in plain scalar code, which stays out of the function that chooses it.
#[inline(never)]
pub fn scalar<R>(body: impl FnOnce(fearless_simd::Fallback) -> R) -> R {
    body(fearless_simd::Fallback::new())
}

impl Default for Cpu {
    fn default() -> Self {
        Self::new(true)
    }
}

/// The `max` and `min` of AVX are defined as a comparison and a selection, in one instruction.
#[inline(always)]
pub fn is_avx<S: Simd>(simd: S) -> bool {
    cfg_select! {
        target_arch = "x86_64" => simd.level().as_avx2().is_some(),
        _ => { let _ = simd; false }
    }
}
