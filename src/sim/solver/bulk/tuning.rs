//! How stiff the grains and the liquid are made, and the substeps that follow from that.
//!
//! Real sand and water are so stiff that they would need millions of substeps. Both are made just stiff
//! enough to keep their volume under the weight and the blows that they bear. A stiffness is given as a
//! *period*: the longest substep that is stable for it.

use super::dynamics::Laws;
use super::grains::{BRIDGE, GrainLaw};
use super::kernel::{LiquidLaw, SUPPORT};
use super::springs::{Springs, longest_turn};
use super::walls::WallLaw;

/// The overlap of two grains, as a fraction of their size: that which a head of energy gives as a speed,
/// and that which the fastest gives.
const LOADED_OVERLAP: f32 = 0.14;
const STRUCK_OVERLAP: f32 = 0.2;

/// The mean compression of a liquid under its own weight, and the Mach number of its fastest drop.
const COMPRESSION: f32 = 0.007;
const MACH: f32 = 0.5;

/// The spacings that sound crosses in a period, and the lookahead in periods.
const COURANT: f32 = 1.45;
const LOOKAHEAD: f32 = 0.16;

/// The least kinematic viscosity, over the speed of sound times the spacing. With less, water is slow to lie
/// still. With more, surface tension leaves a drop out of round.
const LEAST_VISCOSITY: f32 = 0.00045;

/// The longest substep for viscosity, over the spacing squared and times the kinematic viscosity.
const DIFFUSION: f32 = 0.1;

/// The radians that a drop's contact with a light body may turn in a substep. Where the island's substeps
/// are short, that contact is up to this many times as quick as the liquid.
const DROP_TURN: f32 = 0.6;
const DROP_WALL_RATIO: f32 = 4.0;

/// A grain's list has those within this fraction of its size. A drop's is good while the fastest goes
/// this many spacings.
const GRAIN_SKIN: f32 = 0.4;
const DROP_TRAVEL: f32 = 1.3;

/// What the grains of an island have in common.
#[derive(Clone, Copy)]
pub struct GrainKinds {
    /// The least and the greatest of each.
    pub radii: [f32; 2],
    pub damping: [f32; 2],
    /// The greatest cohesion over density, in J/kg.
    pub cohesion: f32,
    pub substance: Option<glam::Vec4>,
}

/// The same for its liquids. Each number is the least or the greatest, whichever is harder to follow.
#[derive(Clone, Copy)]
pub struct LiquidKinds {
    pub spacings: [f32; 2],
    pub density: f32,
    /// Both over density.
    pub viscosity: f32,
    pub tension: f32,
}

#[derive(Clone, Copy, Default)]
pub struct Tuning {
    pub grains: Option<GrainKinds>,
    pub liquid: Option<LiquidKinds>,
}

fn span(a: [f32; 2], b: [f32; 2]) -> [f32; 2] {
    [a[0].min(b[0]), a[1].max(b[1])]
}

impl LiquidKinds {
    pub fn with(self, other: Self) -> Self {
        Self {
            spacings: span(self.spacings, other.spacings),
            density: self.density.min(other.density),
            viscosity: (self.viscosity * self.density).max(other.viscosity * other.density)
                / self.density.min(other.density),
            tension: self.tension.max(other.tension),
        }
    }
}

impl GrainKinds {
    pub fn with(self, other: Self) -> Self {
        Self {
            radii: span(self.radii, other.radii),
            damping: span(self.damping, other.damping),
            cohesion: self.cohesion.max(other.cohesion),
            substance: self.substance.filter(|_| self.substance == other.substance),
        }
    }

    /// That of the smallest grain, unless it is a speck among the rest.
    fn width(&self) -> f32 {
        2.0 * self.radii[0].max(self.radii[1] / 8.0)
    }

    /// Grains that hardly lose energy meet at their full speed for ever, and are made stiffer for it.
    fn period(&self, overlap: f32, speed: f32) -> f32 {
        let lively = (0.3 + 12.0 * self.damping[0]).min(1.0);
        lively * overlap * longest_turn(self.damping) * self.width() / speed
    }
}

impl Tuning {
    fn least(
        &self,
        grains: impl Fn(GrainKinds) -> f32,
        liquid: impl Fn(LiquidKinds) -> f32,
    ) -> f32 {
        self.grains.map_or(f32::MAX, grains).min(self.liquid.map_or(f32::MAX, liquid))
    }

    /// That of the smallest particle, in metres.
    pub fn size(&self) -> f32 {
        self.least(|grains| grains.width(), |liquid| liquid.spacings[0])
    }

    /// For a mean energy of `head` J/kg.
    pub fn soft_period(&self, head: f32) -> f32 {
        self.least(
            |grains| grains.period(LOADED_OVERLAP, (2.0 * (head + grains.cohesion)).sqrt()),
            |LiquidKinds { spacings: [spacing, _], tension, .. }| {
                COURANT * spacing / ((head + 4.0 * tension / spacing) / COMPRESSION).sqrt()
            },
        )
    }

    /// For a fastest particle of this many m/s.
    pub fn hard_period(&self, speed: f32) -> f32 {
        self.least(
            |grains| grains.period(STRUCK_OVERLAP, speed),
            |liquid| COURANT * liquid.spacings[0] * MACH / speed,
        )
    }

    /// The longest substep that is stable for a period together with viscosity.
    pub fn longest_substep(&self, period: f32) -> f32 {
        let Some(LiquidKinds { spacings: [spacing, _], viscosity, .. }) = self.liquid else {
            return period;
        };
        let viscous = viscosity / (DIFFUSION * spacing * spacing);
        2.0 / (viscous + (viscous * viscous + 4.0 / (period * period)).sqrt())
    }

    /// The seconds that lists of neighbours are good for.
    pub fn search_interval(&self, speed: f32) -> f32 {
        let head_on = |grains: GrainKinds| if grains.damping[0] < 0.05 { 2.0 } else { 1.0 };
        self.least(
            |grains| GRAIN_SKIN * grains.width() / head_on(grains),
            |liquid| DROP_TRAVEL * liquid.spacings[0],
        ) / speed
    }

    /// For two periods, a substep of its `own`, and walls that are met every `h` seconds. If it has fewer
    /// substeps than it needs, viscosity is held to what they can follow.
    pub fn laws(
        &self,
        periods @ [soft, hard]: [f32; 2],
        [own, h]: [f32; 2],
        is_cut_short: bool,
    ) -> Laws {
        let springs = |turn: f32| Springs { soft: turn / soft, hard: turn / hard };
        let grains = self.grains.map(|kinds| GrainLaw {
            springs: springs(longest_turn(kinds.damping)),
            skin: GRAIN_SKIN * kinds.width()
                + if kinds.cohesion > 0.0 { BRIDGE * kinds.radii[1] } else { 0.0 },
            largest_radius: kinds.radii[1],
            substance: kinds.substance,
            has_cohesion: kinds.cohesion > 0.0,
        });
        let liquid = self.liquid.map(|LiquidKinds { spacings, density, tension, .. }| {
            let [slow, fast] = periods.map(|period| COURANT * spacings[0] / period);
            let most =
                if is_cut_short { DIFFUSION * spacings[0] / (2.0 * own) } else { f32::INFINITY };
            LiquidLaw {
                support: SUPPORT * spacings[1],
                soft: density * slow * slow,
                hard: density * fast * fast,
                lookahead: LOOKAHEAD * hard,
                viscosities: [LEAST_VISCOSITY * slow, most]
                    .map(|part| part * density * spacings[0]),
                has_tension: tension > 0.0,
            }
        });
        let for_grains = grains.map(|law| law.springs).unwrap_or_default();
        let walls = [own, h].map(|h| {
            let for_drops = h.clamp(hard / DROP_WALL_RATIO, hard);
            let springs = Springs { soft: DROP_TURN / soft, hard: DROP_TURN / for_drops };
            WallLaw { springs: [(for_grains, h / hard), (springs, h / for_drops)], h }
        });
        Laws { grains, liquid, walls }
    }
}
