//! The curve through the keys of a `Keyframes` node: a cubic Hermite spline.

use glam::DVec3;

use crate::scene::kinds::{Ease, Keyframes};

#[derive(Debug)]
pub struct Curve {
    /// In order of time.
    knots: Vec<Knot>,
    repeats: bool,
}

#[derive(Debug)]
struct Knot {
    time: f64,
    value: DVec3,
    /// Never `Inherit`.
    ease: Ease,
}

impl Curve {
    pub fn new(Keyframes { keys, smooth, repeat }: Keyframes) -> Self {
        let inherited = if smooth { Ease::Rest } else { Ease::Linear };
        let mut knots = Vec::from_iter(keys.iter().map(|key| Knot {
            time: key.time.into(),
            value: key.value.0.into(),
            ease: if key.ease == Ease::Inherit { inherited } else { key.ease },
        }));
        knots.sort_by(|a, b| a.time.total_cmp(&b.time));
        Self { knots, repeats: repeat }
    }

    pub fn at(&self, mut time: f64) -> DVec3 {
        let (Some(first), Some(last)) = (self.knots.first(), self.knots.last()) else {
            return DVec3::ZERO;
        };
        if self.repeats && last.time > first.time {
            time = first.time + (time - first.time).rem_euclid(last.time - first.time);
        }
        match self.knots.partition_point(|knot| knot.time <= time) {
            0 => first.value,
            next if next == self.knots.len() => last.value,
            next => self.within(next - 1, time),
        }
    }

    /// On the segment that starts at the knot with this index.
    fn within(&self, segment: usize, time: f64) -> DVec3 {
        let (a, b) = (&self.knots[segment], &self.knots[segment + 1]);
        let (span, s) = (b.time - a.time, (time - a.time) / (b.time - a.time));
        match (a.ease, b.ease) {
            (Ease::Hold, _) => a.value,
            (Ease::Linear, Ease::Linear) => a.value.lerp(b.value, s),
            _ => {
                let [out, into] = [segment, segment + 1].map(|knot| self.tangent(knot, segment));
                a.value.lerp(b.value, s * s * (3.0 - 2.0 * s))
                    + (out * (1.0 - s) - into * s) * (span * s * (1.0 - s))
            }
        }
    }

    /// A segment's length in seconds, and its mean slope.
    fn chord(&self, segment: usize) -> (f64, DVec3) {
        let (a, b) = (&self.knots[segment], &self.knots[segment + 1]);
        let is_flat = a.ease == Ease::Hold || a.time == b.time;
        (
            b.time - a.time,
            if is_flat { DVec3::ZERO } else { (b.value - a.value) / (b.time - a.time) },
        )
    }

    /// The slope at a knot, on the side of one of its two segments.
    fn tangent(&self, knot: usize, segment: usize) -> DVec3 {
        let last = self.knots.len() - 1;
        match self.knots[knot].ease {
            Ease::Linear => self.chord(segment).1,
            Ease::Smooth if self.repeats || (1..last).contains(&knot) => {
                monotone_slope(self.chord((knot + last - 1) % last), self.chord(knot % last))
            }
            _ => DVec3::ZERO,
        }
    }
}

/// The weighted harmonic mean of two chords' slopes, or zero at a peak. With it a spline never
/// overshoots its keys (Fritsch and Butland, 1984).
fn monotone_slope((h0, before): (f64, DVec3), (h1, after): (f64, DVec3)) -> DVec3 {
    let (w0, w1) = (2.0 * h1 + h0, h1 + 2.0 * h0);
    let mean = (w0 + w1) * before * after / (w0 * after + w1 * before);
    DVec3::select((before * after).cmpgt(DVec3::ZERO), mean, DVec3::ZERO)
}
