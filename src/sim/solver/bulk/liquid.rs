//! The forces in a liquid, by weakly compressible smoothed-particle hydrodynamics (Monaghan, 1994).
//!
//! Density is a sum of volumes and not of masses, so liquids of any densities can meet (Solenthaler and
//! Pajarola, 2008). Grains count in that sum too, and so feel the pressure of the drops around them.

use std::f32::consts::PI;
use std::ops::Range;

use glam::{Vec3, Vec4};

use super::kernel::{LiquidLaw, SCALE, SUPPORT, weight};
use super::particles::{Particles, Substance};
use super::rows::rows_from;
use super::wall_pressure::lean_on;
use super::walls::Wall;
use crate::sim::collision::{Candidates, octets};
use crate::sim::math::lanes::*;

/// Neighbours are listed out to this many supports.
pub const SKIN: f32 = 1.03;

/// Turns a pressure into the push between two drops. The kernel's slope is −20q(1 − q)³.
pub const PRESSURE: f32 = 20.0 * SCALE;

/// Turns a viscosity into the damper between two drops: 30 over the integral of q⁴(1 − q)³, halved since
/// the two viscosities are added.
const VISCOUS: f32 = 15.0 * 840.0 / (4.0 * PI);

/// Turns a surface tension into the pull between two drops. It is set by the depth of a puddle.
const TENSION: f32 = 800.0;

/// A grain counts as at most this many drops.
const LARGEST_GRAIN: f32 = 2.0;

/// Where a particle will be after the lookahead, and its volume, both in supports.
#[inline]
pub fn look_ahead(law: &LiquidLaw, place: Vec4, motion: Vec4, substance: Vec4) -> Vec4 {
    let width = 2.0 * place.w / law.support;
    let cube = width * width * width;
    let grain = (cube * PI / 6.0).min(LARGEST_GRAIN / (SUPPORT * SUPPORT * SUPPORT));
    ((place + motion * law.lookahead) * (1.0 / law.support)).with_w(if substance.w > 0.0 {
        cube
    } else {
        grain
    })
}

/// The octets of one block, each with its candidates.
#[derive(Default)]
pub struct Neighbourhoods {
    /// The ranks of each, and where its candidates are in `near`.
    octets: Vec<[Range<usize>; 2]>,
    near: Vec<u32>,
}

impl Neighbourhoods {
    #[inline(always)]
    pub fn find<S: Simd>(
        &mut self,
        simd: S,
        (particles, law): (&Particles, &LiquidLaw),
        block: Range<usize>,
        candidates: &mut Candidates,
    ) {
        self.octets.clear();
        self.near.clear();
        let (radius, places) = (SKIN * law.support, &particles.places[..]);
        for octet in octets(&particles.grid, block) {
            let (sorted, first) = (particles.sorted(), self.near.len());
            let near = candidates.find(simd, sorted, octet.clone(), radius, 0);
            self.near.extend(&near[..near.len() - LANES]);
            // A third of those near the octet's box are near none of its particles.
            let (own, lanes) = (rows_from(simd, places, octet.start).0, first_lanes(octet.len()));
            let (kept, mut count) = (&mut self.near[first..], 0);
            for &rank in &near[..kept.len()] {
                let offset = splat(simd, places[rank as usize].as_ref()) - own;
                let is_near = offset.dot(offset).simd_lt(radius * radius).to_bitmask() & lanes != 0;
                kept[count] = rank;
                count += usize::from(is_near);
            }
            self.near.truncate(first + count);
            self.octets.push([octet, first..self.near.len()]);
        }
    }

    /// Writes the density of each particle of the block, which starts at rank `base`, to the first
    /// number of its row.
    #[inline(always)]
    pub fn sum_densities<S: Simd>(
        &self,
        simd: S,
        ahead: &[Vec4],
        (rows, base): (&mut [Vec4], usize),
    ) {
        for [octet, near] in &self.octets {
            let (own, mut sum) = (rows_from(simd, ahead, octet.start).0, Lanes::splat(simd, 0.0));
            for &rank in &self.near[near.clone()] {
                let other: &[f32; 4] = ahead[rank as usize].as_ref();
                let offset = splat(simd, other) - own;
                sum += weight(offset.dot(offset).sqrt()) * other[3];
            }
            let own = rows[octet.start - base..octet.end - base].iter_mut();
            own.zip((sum * SCALE).to_array()).for_each(|(row, density)| row.x = density);
        }
    }

    /// Adds the force on each particle of the block to `forces`, which start at rank `base`.
    #[inline(always)]
    pub fn add_forces<S: Simd, const HAS_TENSION: bool>(
        &self,
        simd: S,
        law: &LiquidLaw,
        [ahead, motions, stresses]: [&[Vec4]; 3],
        (forces, base): (&mut [Vec4], usize),
    ) {
        let (motions, stresses) = (&motions[..ahead.len()], &stresses[..ahead.len()]);
        for [octet, near] in &self.octets {
            let (position, volume) = rows_from(simd, ahead, octet.start);
            let velocity = rows_from(simd, motions, octet.start).0;
            let Xyz { x: pressure, y: viscosity, z: tension } =
                rows_from(simd, stresses, octet.start).0;
            let mut sum = Lanes3::zero(simd);
            for rank in self.near[near.clone()].iter().map(|&rank| rank as usize) {
                let (other, stress): (&[f32; 4], &[f32; 4]) =
                    (ahead[rank].as_ref(), stresses[rank].as_ref());
                let offset = splat(simd, other) - position;
                let q = offset.dot(offset).sqrt();
                let rest = (-q + 1.0).at_least(0.0);
                let parting = (splat(simd, motions[rank].as_ref()) - velocity).dot(offset);
                let mut pull = ((viscosity + stress[1]) * parting - (pressure + stress[0])) * rest;
                if HAS_TENSION {
                    pull += tension.at_most(stress[2]) * q;
                }
                sum = sum + offset * (pull * (rest * rest * other[3]));
            }
            let Xyz { x, y, z } = sum * (volume * (law.support * law.support));
            let own = forces[octet.start - base..octet.end - base].iter_mut();
            own.zip(to_rows([x, y, z, Lanes::splat(simd, 0.0)]))
                .for_each(|(force, row)| *force += Vec4::from(row));
        }
    }
}

#[inline(always)]
fn splat<S: Simd>(simd: S, row: &[f32; 4]) -> Lanes3<S> {
    Xyz {
        x: Lanes::splat(simd, row[0]),
        y: Lanes::splat(simd, row[1]),
        z: Lanes::splat(simd, row[2]),
    }
}

/// Turns the densities of a block into what [`Neighbourhoods::add_forces`] reads: pressure, viscosity and
/// tension, each times its constant. The walls add to the densities first, and push back by that pressure.
///
/// Returns the joules in the block, and the sum of its compressions.
pub fn find_stresses(
    (particles, law): (&Particles, &LiquidLaw),
    walls: &mut [Wall],
    (rows, base): (&mut [Vec4], usize),
    forces: &mut [Vec4],
    h: f32,
) -> [f32; 2] {
    for walls in walls.chunk_by_mut(|a, b| a.rank == b.rank) {
        let rank = walls[0].rank as usize;
        let own = [particles.places[rank], particles.motions[rank], particles.substances[rank]];
        forces[rank - base] += lean_on(walls, law, own, &mut rows[rank - base].x, h).extend(0.0);
    }
    let (mut sums, inverse_support) = ([0.0; 2], 1.0 / law.support);
    for (rank, row) in (base..).zip(rows) {
        let Substance::Drop { viscosity, tension, cushion } = particles.substance(rank) else {
            *row = Vec4::ZERO;
            continue;
        };
        let ([pressure, energy], width) =
            (law.pressure(row.x, cushion), 2.0 * particles.places[rank].w);
        sums = [sums[0] + energy * width * width * width, sums[1] + (row.x - 1.0).max(0.0)];
        let lengthwise = [
            VISCOUS * viscosity.max(law.viscosities[0]).min(law.viscosities[1]),
            TENSION * tension,
        ];
        let [viscosity, tension] = lengthwise.map(|value| value * inverse_support);
        *row = Vec3::new(PRESSURE * pressure, viscosity, tension).extend(0.0);
    }
    sums
}
