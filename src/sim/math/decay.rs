//! Motion under a constant force and linear drag, in closed form.

/// The exact solution of v′ = a − c·v over a time h:
///
/// ```text
/// v(h) = v + first·(a − c·v)              first  = (1 − e^(−ch)) / c
/// x(h) = x + h·v + second·(a − c·v)       second = (h − first) / c
/// ```
///
/// With no drag these are h and h²/2. They hold for any c, so enormous drag needs no substeps.
#[derive(Clone, Copy, Debug)]
pub struct Decay {
    pub first: f64,
    pub second: f64,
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
