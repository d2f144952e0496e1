//! Moves points to meet their constraints, eight constraints at a time.
//!
//! With one pass from λ = 0, XPBD moves a point of inverse mass w by −w·∇C·C·κ / (1 + κ·Σw|∇C|²),
//! where κ = k·h² for a stiffness k.

use super::batch::{Batch, Slots};
use super::fabric::Fabric;
use super::material::Material;
use crate::sim::lanes::*;

/// One body's share of the island's slots, or one band of that.
pub struct Points<'a> {
    pub start: [&'a [f32]; 3],
    pub moved: [&'a mut [f32]; 3],
    pub inverse_mass: &'a [f32],
}

impl Points<'_> {
    /// The same, as locals that are all known to have one length. A run then needs one check of its
    /// bounds, and a loop is short enough for the processor to overlap its rounds.
    #[inline(always)]
    pub fn evened(&mut self) -> Points<'_> {
        let (count, [a, b, c], [x, y, z]) = (self.inverse_mass.len(), self.start, &mut self.moved);
        Points {
            start: [&a[..count], &b[..count], &c[..count]],
            moved: [&mut x[..count], &mut y[..count], &mut z[..count]],
            inverse_mass: self.inverse_mass,
        }
    }

    /// One pass over the constraints of a band, or of the seams.
    #[inline(always)]
    pub fn keep_shape<S: Simd>(
        &mut self,
        simd: S,
        fabric: &Fabric,
        material: &Material,
        band: usize,
        h: f32,
    ) {
        if material.bend > 0.0 {
            self.keep_straight(simd, &fabric.bend.batches[band], material.bend * h * h);
        }
        for (family, stiffness) in [
            (&fabric.brace, material.bend),
            (&fabric.shear, material.shear),
            (&fabric.stretch, material.stretch),
        ] {
            if let Some(batches) = family.batches.get(band).filter(|_| stiffness > 0.0) {
                self.keep_lengths(simd, batches, stiffness * h * h);
            }
        }
    }

    /// Keeps pairs at their rest length. `scale` is the material's stiffness times h².
    #[inline(always)]
    fn keep_lengths<S: Simd>(&mut self, simd: S, batches: &[Batch<2>], scale: f32) {
        let mut points = self.evened();
        for batch in batches {
            // Saying that they are runs gives that case its own code, with no branches.
            match &batch.ends {
                &[Slots::Run(a), Slots::Run(b)] => {
                    points.keep_length(simd, [&Slots::Run(a), &Slots::Run(b)], batch, scale)
                }
                [a, b] => points.keep_length(simd, [a, b], batch, scale),
            }
        }
    }

    #[inline(always)]
    fn keep_length<S: Simd>(&mut self, simd: S, [a, b]: [&Slots; 2], batch: &Batch<2>, scale: f32) {
        let (moved_a, moved_b) = (a.load3(simd, &self.moved), b.load3(simd, &self.moved));
        let (light_a, light_b) = (a.load(simd, self.inverse_mass), b.load(simd, self.inverse_mass));
        let offset =
            (b.load3(simd, &self.start) - a.load3(simd, &self.start)) + (moved_b - moved_a);
        let stiffness = Lanes::load_array_ref(simd, &batch.weight) * scale;
        let (squared, rest) =
            (offset.dot(offset) + 1e-18, Lanes::load_array_ref(simd, &batch.rest));
        // This division does not wait for the root.
        let gain = stiffness / (squared * ((light_a + light_b) * stiffness + 1.0));
        let length = squared.sqrt();
        let pull = offset * ((length - rest) * (length * gain));
        a.store3(moved_a + pull * light_a, &mut self.moved);
        b.store3(moved_b - pull * light_b, &mut self.moved);
    }

    /// Keeps the middle of three points half-way between the others. The constraint a − 2b + c is
    /// linear, so unlike an angle it has a gradient when the three are in line.
    #[inline(always)]
    fn keep_straight<S: Simd>(&mut self, simd: S, batches: &[Batch<3>], scale: f32) {
        let mut points = self.evened();
        for Batch { ends: [a, b, c], weight, .. } in batches {
            let (Points { start, moved, inverse_mass }, stiffness) =
                (&mut points, Lanes::load_array_ref(simd, weight) * scale);
            let old = [a.load3(simd, moved), b.load3(simd, moved), c.load3(simd, moved)];
            let light = [
                a.load(simd, inverse_mass),
                b.load(simd, inverse_mass),
                c.load(simd, inverse_mass),
            ];
            let middle = b.load3(simd, start);
            let kink = (a.load3(simd, start) - middle)
                + (c.load3(simd, start) - middle)
                + ((old[0] - old[1]) + (old[2] - old[1]));
            let pull =
                kink * (stiffness / ((light[0] + light[1] * 4.0 + light[2]) * stiffness + 1.0));
            a.store3(old[0] - pull * light[0], moved);
            b.store3(old[1] + pull * (light[1] * 2.0), moved);
            c.store3(old[2] - pull * light[2], moved);
        }
    }
}
