//! Motion under a constant force and linear drag, in closed form.

use super::lanes::*;

/// The exact solution of v′ = a − c·v over a time h:
///
/// ```text
/// v(h) = v + first·(a − c·v)              first  = (1 − e^(−ch)) / c
/// x(h) = x + h·v + second·(a − c·v)       second = (h − first) / c
/// ```
///
/// With no drag these are h and h²/2. They hold for any c, so enormous drag needs no substeps.
#[derive(Clone, Copy, Debug)]
pub struct Decay<T = f64> {
    pub first: T,
    pub second: T,
}

impl Decay {
    #[inline]
    pub fn new(rate: f64, h: f64) -> Self {
        let z = rate * h;
        // The series avoids both the exponential and the cancellation in `second`.
        let second = if z < 0.01 {
            h * h * (0.5 - z * (1.0 / 6.0 - z * (1.0 / 24.0 - z * (1.0 / 120.0))))
        } else {
            (z + libm::expm1(-z)) / (rate * rate)
        };
        Self { first: if z < 0.01 { h - rate * second } else { -libm::expm1(-z) / rate }, second }
    }
}

impl<S: Simd> Decay<Lanes<S>> {
    #[inline(always)]
    pub fn wide(rate: Lanes<S>, h: Lanes<S>) -> Self {
        let z = rate * h;
        if z.simd_eq(0.0).all_true() {
            return Self { first: h, second: h * h * 0.5 };
        }
        let second = h * h * remainder(z);
        let (series, is_strong) = (Self { first: h - rate * second, second }, z.simd_gt(1.0));
        if !is_strong.any_true() {
            return series;
        }
        // e^(−z) is the 16th power of e^(−z/16), and beyond z = 17 it is lost beside 1.
        let part = z.at_most(17.0) * (1.0 / 16.0);
        let mut kept = (remainder(part) * part - 1.0) * part + 1.0;
        for _ in 0..4 {
            kept *= kept;
        }
        let first = (-kept + 1.0) / rate;
        Self {
            first: is_strong.select(first, series.first),
            second: is_strong.select((h - first) / rate, second),
        }
    }
}

/// (e^(−z) − 1 + z) / z², by its series, which is exact in `f32` up to z = 1.
#[inline(always)]
fn remainder<S: Simd>(z: Lanes<S>) -> Lanes<S> {
    let square = z * z;
    let low = (z * (-1.0 / 120.0) + 1.0 / 24.0) * square + z * (-1.0 / 6.0);
    let high = (z * (-1.0 / 362_880.0) + 1.0 / 40_320.0 + square * (1.0 / 3_628_800.0)) * square
        + (z * (-1.0 / 5040.0) + 1.0 / 720.0);
    (high * (square * square) + low) + 0.5
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wide_form_agrees_with_the_scalar_one_at_any_rate() {
        for rate in (0..200).map(|power| libm::exp2f(power as f32 / 5.0 - 10.0)).chain([0.0]) {
            let (h, exact) = (0.015_625, Decay::new(rate.into(), 0.015_625));
            let wide = vectorised!(Cpu::new(true), simd => {
                let wide = Decay::wide(Lanes::splat(simd, rate), Lanes::splat(simd, h));
                [wide.first[0], wide.second[0]]
            });
            for (wide, exact) in wide.into_iter().zip([exact.first, exact.second]) {
                assert!((f64::from(wide) / exact - 1.0).abs() < 2e-6, "{rate}: {wide}, {exact}");
            }
        }
    }
}
