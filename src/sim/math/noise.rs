//! Smooth noise: over time for signals, and over space for turbulence.

use std::f64::consts::PI;

use glam::{DVec3, Vec3};

use super::lanes::*;
use super::random::Random;
use crate::geometry::within_cone;

/// A smooth path within -1 to 1 on each axis: a cubic B-spline with a random point at each whole
/// `t`. It closes on itself when `t` has grown by `round`, for which its points are spaced a little
/// differently.
pub fn wander(seeds: [u64; 2], t: f64, round: Option<f64>) -> DVec3 {
    let knots = round.map(|round| round.round().max(2.0));
    let t = round.zip(knots).map_or(t, |(round, knots)| t / round * knots);
    let (knot, s) = (t.floor() as i64, t - t.floor());
    let weight = |s: f64| [s * s * s, 1.0 + 3.0 * s * (1.0 + s * (1.0 - s))];
    let ([first, second], [fourth, third]) = (weight(1.0 - s), weight(s));
    let point = |offset: i64| {
        let knot = knot.wrapping_add(offset);
        let knot = knots.map_or(knot, |knots| knot.rem_euclid(knots as i64));
        let mut random = Random::of(&[seeds[0], seeds[1], knot as u64]);
        DVec3::new(random.signed(), random.signed(), random.signed())
    };
    (point(-1) * first + point(0) * second + point(1) * third + point(2) * fourth) / 6.0
}

const WAVES: usize = 12;

/// The curl of a potential that is a sum of plane waves, spread over two octaves. Each wave's
/// velocity is at right angles to its direction, so the flow has no divergence (Kraichnan, 1970).
#[derive(Clone)]
pub struct CurlNoise([PlaneWave; WAVES]);

#[derive(Clone)]
struct PlaneWave {
    /// Turns in a metre.
    direction: Vec3,
    /// Turns in a second.
    frequency: f32,
    /// Turns.
    phase: f32,
    velocity: Vec3,
}

impl CurlNoise {
    /// The flow from time `start` on, with a root mean square of `speed`. Each wave makes a whole
    /// number of turns in a `round` of that many seconds.
    pub fn new(
        seeds: [u64; 2],
        [speed, size, period]: [f32; 3],
        start: f64,
        round: Option<f64>,
    ) -> Self {
        let mut random = Random::of(&seeds);
        Self(std::array::from_fn(|index| {
            let direction = within_cone(DVec3::Y, PI, random.unit(), random.unit());
            let potential = within_cone(DVec3::Y, PI, random.unit(), random.unit());
            let octave = libm::exp2(2.0 * index as f64 / WAVES as f64 - 1.0);
            let frequency = random.signed() * octave / f64::from(period);
            let frequency = round.map_or(frequency, |round| {
                (frequency * round).abs().round().max(1.0).copysign(frequency) / round
            });
            let amplitude = speed * (2.0 / WAVES as f32).sqrt();
            PlaneWave {
                // An eddy is half a wavelength wide.
                direction: (direction * octave / (2.0 * f64::from(size))).as_vec3(),
                frequency: frequency as f32,
                phase: (random.unit() + frequency * start).rem_euclid(1.0) as f32,
                velocity: direction.cross(potential).normalize_or_zero().as_vec3() * amplitude,
            }
        }))
    }

    /// The velocity, `elapsed` seconds after the start.
    #[inline(always)]
    pub fn velocity<S: Simd>(&self, simd: S, position: Lanes3<S>, elapsed: f32) -> Lanes3<S> {
        let mut sum = Lanes3::splat(simd, Vec3::ZERO);
        for wave in &self.0 {
            let turns = position.dot(Lanes3::splat(simd, wave.direction))
                + (wave.phase + wave.frequency * elapsed);
            sum = sum + Lanes3::splat(simd, wave.velocity) * cosine(turns);
        }
        sum
    }
}

/// The cosine of a number of turns, to within 1e-4, by a minimax polynomial on half a turn.
#[inline(always)]
fn cosine<S: Simd>(turns: Lanes<S>) -> Lanes<S> {
    let x = (turns - turns.round_ties_even()).abs() - 0.25;
    let square = x * x;
    x * ((square * -73.585_52 + 41.095_27) * square - 6.281_28)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn turbulence_has_the_speed_asked_for_and_no_divergence() {
        let noise = CurlNoise::new([1, 2], [3.0, 1.0, 2.0], 0.7, None);
        let at = |p| vectorised!(Cpu::new(true), simd => noise.velocity(simd, Lanes3::splat(simd, p), 0.0).lane(0));
        let (mut random, mut squares) = (Random::of(&[]), 0.0);
        for _ in 0..2000 {
            let p = DVec3::new(random.signed(), random.signed(), random.signed()).as_vec3() * 10.0;
            let slopes =
                Vec3::AXES.map(|axis| (at(p + axis * 0.01) - at(p - axis * 0.01)).dot(axis) / 0.02);
            assert!(slopes.iter().sum::<f32>().abs() < 0.05, "{slopes:?}");
            squares += at(p).length_squared() / 2000.0;
        }
        assert!((squares.sqrt() - 3.0).abs() < 0.15, "{squares}");
    }
}
