//! The few numbers that say what a curve did.

/// A rise and fall of less than this part of a value is only rounding.
const NOISE: f64 = 1e-6;

/// A curve has a period if no swing is longer or shorter than the mean by more than this part.
const REGULAR: f64 = 0.2;

pub const STATISTICS: [&str; 6] = ["last", "mean", "min", "max", "amplitude", "period"];

/// The [`STATISTICS`] of points that are evenly spaced in time. Gaps in them are NaN.
pub fn summary(points: &[[f64; 2]]) -> [Option<f64>; 6] {
    let values = || points.iter().map(|point| point[1]).filter(|value| value.is_finite());
    let (least, most) = (values().reduce(f64::min), values().reduce(f64::max));
    let mean = most.map(|_| values().sum::<f64>() / values().count() as f64);
    let amplitude =
        least.zip(most).map(|(least, most)| (peak(points, most) - peak(points, least)) / 2.0);
    [
        points.last().map(|last| last[1]).filter(|last| last.is_finite()),
        mean,
        least,
        most,
        amplitude,
        period(points),
    ]
}

/// An extreme value, as it is between the samples if the curve is smooth there.
fn peak(points: &[[f64; 2]], extreme: f64) -> f64 {
    let around = points.windows(5).find(|five| five[2][1] == extreme);
    let refined = around.and_then(|five| {
        let bend = |at: usize| five[at - 1][1] - 2.0 * five[at][1] + five[at + 1][1];
        let is_smooth =
            [1, 3].into_iter().all(|at| (bend(at) - bend(2)).abs() < 0.5 * bend(2).abs());
        let slope = (five[3][1] - five[1][1]) / 2.0;
        is_smooth.then(|| extreme - slope * slope / (2.0 * bend(2)))
    });
    refined.unwrap_or(extreme)
}

/// The mean time between rises through the middle. `None` for under two of those, or irregular ones.
pub fn period(points: &[[f64; 2]]) -> Option<f64> {
    let values = points.iter().map(|point| point[1]).filter(|value| value.is_finite());
    let (least, most) = (values.clone().reduce(f64::min)?, values.clone().reduce(f64::max)?);
    // A swing that dies away does so about its mean, which a short stretch of a steady one is not.
    let mean = values.clone().sum::<f64>() / values.count() as f64;
    let (mut rises, mut is_low) = (Vec::new(), false);
    for &[[t0, a], [t1, b]] in points.array_windows() {
        is_low |= a < mean - 0.02 * (most - least);
        if is_low && a < mean && b >= mean {
            rises.push(t0 + (t1 - t0) * (mean - a) / (b - a));
            is_low = false;
        }
    }
    let period = (rises.last()? - rises[0]) / (rises.len() - 1) as f64;
    let is_regular =
        rises.windows(2).all(|pair| (pair[1] - pair[0] - period).abs() <= REGULAR * period);
    Some(period)
        .filter(|period| period.is_finite() && is_regular && most - least > NOISE * mean.abs())
}
