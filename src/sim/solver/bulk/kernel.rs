//! The smoothing kernel of a liquid, and its law of pressure.
//!
//! The kernel is Wendland's (1 − q)⁴(1 + 4q), which keeps particles from pairing up. Lengths are in
//! units of its radius, the *support*.

use glam::{Vec4, Vec4Swizzles};

use crate::sim::math::lanes::*;

/// The support, in spacings. With less, a liquid under pressure acts as a weak jelly, and sloshes too fast.
pub const SUPPORT: f32 = 2.2;

/// Makes the kernel's sum 1 in liquid at rest.
pub const SCALE: f32 = 3.2622;

/// Beyond this compression the liquid is hard.
const SOFT_COMPRESSION: f32 = 0.03;

/// Beyond this one its pressure rises no more, so a drop that is crushed between walls is not shot out.
const CRUSHED: f32 = 0.2;

/// A drop at the surface lacks a fifth of its sum. With no pressure below a sum of 1, such drops would
/// crowd into a crust, and a wave would lose its energy in breaking that up. So a soft *cushion* of
/// pressure starts this far below 1, on which they bear their own weight.
const CUSHION_DEPTH: f32 = 0.4;

/// The cushion's pressure at a sum of 1, in spacings of head.
const CUSHION_HEAD: f32 = 1.1;

/// A drop that flies has no weight to bear, and a cushion would only puff up a jet. It has none at the
/// speed of a fall from this many spacings, nor until it is old enough to have fallen so far.
const CUSHION_FALL: f32 = 0.25;

/// What a wall at half a spacing adds to a drop's sum, in place of the liquid that would be behind it.
const WALL_SHARE: f32 = 0.177;

/// The shape of that share. A steeper one holds the drops in a layer as a crystal does, and that layer
/// brakes the liquid beside it.
const WALL_FADE: f32 = 5.55;
const WALL_CURVE: f32 = 2.0;

/// The kernel at the distance `q`, without [`SCALE`].
#[inline(always)]
pub fn weight<S: Simd, W: Wide<S>>(q: W) -> W {
    let rest = (-q + 1.0).at_least(0.0);
    let squared = rest * rest;
    squared * squared * (q * 4.0 + 1.0)
}

/// The pressure of a drop's cushion at a sum of 1, in Pa, from its rows and its age in seconds.
#[inline]
pub fn cushion([place, motion, field]: [Vec4; 3], age: f32) -> f32 {
    let (width, (down, gravity)) = (2.0 * place.w, field.xyz().normalize_and_length());
    let fall_speed = (2.0 * gravity * CUSHION_FALL * width).sqrt();
    let [speed, gained] = [motion.xyz().dot(down), gravity * age].map(|own| own / fall_speed);
    if gained > 1.0 && speed.abs() < 1.0 {
        let resting = (1.0 - speed * speed) * (gained - 1.0).min(1.0);
        resting * CUSHION_HEAD * gravity / (motion.w * width * width)
    } else {
        0.0
    }
}

/// What is the same for all the drops of a step.
#[derive(Clone, Copy, Default)]
pub struct LiquidLaw {
    /// In metres.
    pub support: f32,
    /// Bulk moduli in Pa, which are to a liquid what [`Springs`](super::springs::Springs) are to grains.
    pub soft: f32,
    pub hard: f32,
    /// Forces are those of where the drops will be in this many seconds, which damps sound.
    pub lookahead: f32,
    /// In Pa·s: the least, which stills motion on the scale of one drop, and the most that is stable.
    pub viscosities: [f32; 2],
    pub has_tension: bool,
}

impl LiquidLaw {
    /// The pressure in Pa where the kernel's sum is `density`, and the joules in each m³ there, for a
    /// drop with this [`cushion`].
    #[inline]
    pub fn pressure(&self, density: f32, cushion: f32) -> [f32; 2] {
        let [light, all, deep] = [1.0 - CUSHION_DEPTH, 1.0, 1.0 + SOFT_COMPRESSION]
            .map(|rest| (density.min(1.0 + CRUSHED) - rest).max(0.0));
        let [least, soft, extra] = [
            cushion * (1.0 / CUSHION_DEPTH) * light,
            self.soft * all,
            (self.hard - self.soft) * deep,
        ];
        [least + soft + extra, (least * light + soft * all + extra * deep) / 2.0]
    }

    /// What a flat wall adds to the sum of a drop of this radius, and how fast that falls with distance,
    /// in 1/m. It is a fourth power outside the place of rest, and nearly straight inside.
    #[inline]
    pub fn wall_share(&self, radius: f32, distance: f32) -> [f32; 2] {
        let [share, span] = resting_share(self.support, radius);
        let nearness = (1.0 + (radius - distance.max(0.0)) / span).max(0.0);
        let (outer, inner) = (nearness.min(1.0), (nearness - 1.0).max(0.0));
        let slope = 4.0 * outer * outer * outer + WALL_CURVE * inner;
        let sum = outer * outer * outer * outer + (4.0 + WALL_CURVE / 2.0 * inner) * inner;
        [share * sum, share * slope / span]
    }
}

/// What a wall adds to the sum of a drop that rests against it, and the metres over which that fades.
fn resting_share(support: f32, radius: f32) -> [f32; 2] {
    // Smaller drops have more of their kernel behind the wall.
    let share = 0.5 - (0.5 - WALL_SHARE) * (2.0 * radius * SUPPORT / support);
    [share, WALL_FADE * share * 2.0 * radius]
}

/// How far a drop of this radius feels a wall from, in metres.
pub fn wall_reach(support: f32, radius: f32) -> f32 {
    radius + resting_share(support, radius)[1]
}
