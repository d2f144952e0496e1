//! How much of a body's stiffness a substep of a given length can follow.
//!
//! An elastic force that is slow beside the substep is applied as it is, so the answer is exact.
//! That is stable while h²·K stays below [`STABLE`], where K bounds the square of its fastest
//! frequency. What is stiffer than that takes another method.

use super::material::Material;
use super::topology::{Form, Topology};

/// Forces are evaluated this fraction of a substep ahead, which damps the fastest vibrations.
pub const LOOKAHEAD: f32 = 0.25;

/// A tenth below the limit of 4 / (1 + 2·[`LOOKAHEAD`]).
const STABLE: f64 = 2.4;

/// The most entries of a bending matrix that is solved directly, and a count of points that is sure
/// to have more.
const MAX_ENTRIES: usize = 400_000;
const MAX_POINTS: usize = 40_000;

/// A direct solve takes this many times the stiffness that explicit forces can. Beyond that,
/// rounding would lose the masses from its matrix.
const PLATE_RANGE: f64 = 1e11;

#[derive(Clone, Copy, Debug, Default)]
pub struct Resolution {
    /// Whether a cloth's stretch, and its shear, are exact. If not, they are projected as
    /// constraints, and come out softer than they should.
    pub stretch: bool,
    pub shear: bool,
    /// Whether a cloth's bending is solved directly, which is exact at any stiffness.
    pub is_plate: bool,
    /// The fraction of its stiffness that a cloth bends with, or that a solid has.
    pub softening: f32,
}

impl Resolution {
    /// For each sweep over a cloth's projections: whether it runs backwards. The sweeps share the
    /// stiffness. A single one is not symmetric, and with a direct solve after it, that feeds
    /// vibration.
    pub fn sweeps(&self) -> &'static [bool] {
        if self.is_plate && !self.stretch { &[false, true] } else { &[false] }
    }

    /// How many times stiffer an element is than a projection in each sweep can make it, in substeps
    /// of `h` seconds. `mobility` is Σ w·|∇C|², for the inverse masses w of its points.
    pub fn overload(&self, stiffness: f32, mobility: f32, h: f32) -> f32 {
        stiffness * mobility * h * h / self.sweeps().len() as f32
    }
}

impl Topology {
    /// K for stretch, shear and bending, in 1/s².
    fn squared_frequencies(&self, material: &Material) -> [f64; 3] {
        let rates = self
            .lattice
            .as_ref()
            .map_or(self.rates, |lattice| [lattice.rate(material.lame()), 0.0, 0.0]);
        let stiffness = [material.stretch, material.shear, material.bend];
        [0, 1, 2]
            .map(|k| f64::from(rates[k]) * f64::from(stiffness[k]) / f64::from(material.density))
    }

    /// The entries of its bending matrix, if there are few enough to solve directly.
    pub fn plate_entries(&self) -> Option<usize> {
        let entries = || *self.bending_entries.get_or_init(|| self.bending_pattern().entries());
        (self.share.len() <= MAX_POINTS).then(entries).filter(|&entries| entries <= MAX_ENTRIES)
    }

    pub fn resolution(&self, material: &Material, h: f32) -> Resolution {
        let [stretch, shear, bend] = self.squared_frequencies(material);
        let room = STABLE * 1.001 / (f64::from(h) * f64::from(h));
        if self.form != Form::Cloth {
            return Resolution {
                softening: (room / stretch).min(1.0) as f32,
                ..Resolution::default()
            };
        }
        // Bending may take half of the room, or more if the rest leaves it that.
        let allowed = (room - stretch - shear).max(room / 2.0);
        let is_plate = bend > allowed && self.plate_entries().is_some();
        let left = room - if is_plate { 0.0 } else { bend.min(allowed) };
        let softening =
            (if is_plate { PLATE_RANGE * room } else { allowed } / bend).min(1.0) as f32;
        Resolution { stretch: stretch + shear <= left, shear: shear <= left, is_plate, softening }
    }

    /// The longest substeps in which stretch and shear are exact, in which bending is with no
    /// direct solve, and in which all three are. In seconds.
    pub fn exact_substeps(&self, material: &Material) -> [f64; 3] {
        let [stretch, shear, bend] = self.squared_frequencies(material);
        [stretch + shear, 2.0 * bend, stretch + shear + bend].map(|sum| (STABLE / sum).sqrt())
    }
}
