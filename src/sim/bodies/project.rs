//! Moves points to meet their constraints, eight constraints at a time.
//!
//! With one pass from λ = 0, XPBD moves a point of inverse mass w by −w·∇C·C·κ / (1 + κ·Σw|∇C|²),
//! where κ = k·h² for a stiffness k.

use super::batch::Batch;
use crate::sim::lanes::*;

/// One body's share of the island's slots.
pub struct Points<'a> {
    pub start: [&'a mut [f32]; 3],
    pub moved: [&'a mut [f32]; 3],
    pub inverse_mass: &'a [f32],
}

impl Points<'_> {
    /// Keeps pairs at their rest length. `scale` is the material's stiffness times h².
    #[inline(always)]
    pub fn keep_lengths<S: Simd>(&mut self, simd: S, batches: &[Batch<2>], scale: f32) {
        for Batch { ends: [a, b], rest, weight } in batches {
            let (moved_a, moved_b) = (a.load3(simd, &self.moved), b.load3(simd, &self.moved));
            let (light_a, light_b) =
                (a.load(simd, self.inverse_mass), b.load(simd, self.inverse_mass));
            let offset =
                (b.load3(simd, &self.start) - a.load3(simd, &self.start)) + (moved_b - moved_a);
            let length = (offset.dot(offset) + 1e-30).sqrt();
            let stiffness = Lanes::load_array_ref(simd, weight) * scale;
            let error = length - Lanes::load_array_ref(simd, rest);
            let pull =
                offset * (error * stiffness / (length * ((light_a + light_b) * stiffness + 1.0)));
            a.store3(moved_a + pull * light_a, &mut self.moved);
            b.store3(moved_b - pull * light_b, &mut self.moved);
        }
    }

    /// Keeps the middle of three points half-way between the others. The constraint a − 2b + c is
    /// linear, so unlike an angle it has a gradient when the three are in line.
    #[inline(always)]
    pub fn keep_straight<S: Simd>(&mut self, simd: S, batches: &[Batch<3>], scale: f32) {
        for Batch { ends: [a, b, c], weight, .. } in batches {
            let moved = [
                a.load3(simd, &self.moved),
                b.load3(simd, &self.moved),
                c.load3(simd, &self.moved),
            ];
            let light = [
                a.load(simd, self.inverse_mass),
                b.load(simd, self.inverse_mass),
                c.load(simd, self.inverse_mass),
            ];
            let middle = b.load3(simd, &self.start);
            let kink =
                (a.load3(simd, &self.start) - middle) + (c.load3(simd, &self.start) - middle);
            let kink = kink + ((moved[0] - moved[1]) + (moved[2] - moved[1]));
            let stiffness = Lanes::load_array_ref(simd, weight) * scale;
            let pull =
                kink * (stiffness / ((light[0] + light[1] * 4.0 + light[2]) * stiffness + 1.0));
            a.store3(moved[0] - pull * light[0], &mut self.moved);
            b.store3(moved[1] + pull * (light[1] * 2.0), &mut self.moved);
            c.store3(moved[2] - pull * light[2], &mut self.moved);
        }
    }
}
