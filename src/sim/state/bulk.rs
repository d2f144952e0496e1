//! What a group of sand or water keeps from step to step, besides its particles.

use std::hash::Hasher;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::column::{Column, copied};

/// The force that one contact of a grain remembers, in newtons. At rest, all of it is across the contact.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Shear {
    /// The rank of the other grain, or the key of a wall.
    pub other: u32,
    /// Three mantissas and the exponent that they share. Contacts are most of the memory of a grain.
    packed: [u32; 2],
}

/// The bits of each mantissa, with its sign. They keep a force to one part in 65,000.
const MANTISSA: u32 = 18;

impl Shear {
    #[inline]
    pub fn new(other: u32, force: Vec3) -> Self {
        let largest = force.abs().max_element().to_bits() >> 23;
        let exponent = largest.max(MANTISSA) - (MANTISSA - 3);
        let units = force / f32::from_bits(exponent << 23);
        let mantissas = units.to_array().map(|own| (own + 0.5_f32.copysign(own)) as i32);
        let bits = mantissas.into_iter().fold(u64::from(exponent), |bits, own| {
            bits << MANTISSA | own as u64 & ((1 << MANTISSA) - 1)
        });
        Self { other, packed: bytemuck::must_cast(bits) }
    }

    #[inline]
    pub fn force(&self) -> Vec3 {
        let bits: i64 = bytemuck::must_cast(self.packed);
        let units =
            [3, 2, 1].map(|place| (bits << (64 - place * MANTISSA) >> (64 - MANTISSA)) as f32);
        Vec3::from(units) * f32::from_bits(((bits >> (3 * MANTISSA)) as u32) << 23)
    }
}

#[derive(Clone, Debug, Default)]
pub struct BulkState {
    /// Each particle's place in the solver's order at the end of the last step, or [`Self::NEW`].
    pub ranks: Column<u32>,
    /// The seconds that stand for its stiffness. It is 0 before the first step.
    pub period: f32,
    /// How far it is squeezed, over how far it should be at most.
    pub strain: f32,
    /// Whether it has needed more substeps than the limit.
    pub is_cut_short: bool,
    /// How many of its particles there was no room for.
    pub turned_away: u64,
    /// These three are those of all the sand and water, and only the first such group has them: the
    /// joules in it, the contacts of the grains in order of rank, and where those of each rank end.
    pub energy: f32,
    pub shears: Column<Shear>,
    pub ends: Column<u32>,
}

impl BulkState {
    /// The rank of a particle that has not yet been through a step.
    pub const NEW: u32 = u32::MAX;

    /// Takes copies of its columns, in the memory of a `spare` state if there is one.
    pub(super) fn unshare(&mut self, spare: Option<Self>) {
        let (ranks, shears, ends) = spare
            .map_or((None, None, None), |own| (Some(own.ranks), Some(own.shears), Some(own.ends)));
        self.ranks = copied(ranks, &self.ranks);
        self.shears = copied(shears, &self.shears);
        self.ends = copied(ends, &self.ends);
    }

    pub(super) fn hash(&self, hasher: &mut impl Hasher) {
        hasher.write(bytemuck::cast_slice(&[self.period, self.strain]));
        hasher.write(bytemuck::cast_slice(&self.shears));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shear_keeps_a_force_of_any_size() {
        for size in [1e-30, 3e-7, 1.0, 1.999_999_9, 7e25] {
            for force in [Vec3::X, -Vec3::ONE, Vec3::new(0.3, -1.0, 1e-3)].map(|own| own * size) {
                let kept = Shear::new(0, force).force();
                assert!(kept.abs_diff_eq(force, size / 65_000.0), "{force} became {kept}");
            }
        }
    }
}
