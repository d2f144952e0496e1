//! Moves points to meet their constraints, eight constraints at a time.
//!
//! With one pass from λ = 0, XPBD moves a point of inverse mass w by −w·∇C·C·κ / (1 + κ·Σw|∇C|²),
//! where κ = k·h² for a stiffness k.

use crate::sim::math::lanes::*;
use crate::sim::model::{Batch, Material, SlotIndices, Topology};

/// One body's share of the island's slots, or one partition of that.
pub struct ColumnsMut<'a> {
    pub start: [&'a [f32]; 3],
    pub displacement: [&'a mut [f32]; 3],
    pub inverse_mass: &'a [f32],
}

impl ColumnsMut<'_> {
    /// The same, as locals that are all known to have one length. A run then needs one check of its
    /// bounds, and a loop is short enough for the processor to overlap its rounds.
    #[inline(always)]
    pub fn equal_length(&mut self) -> ColumnsMut<'_> {
        let (count, [a, b, c], [x, y, z]) =
            (self.inverse_mass.len(), self.start, &mut self.displacement);
        ColumnsMut {
            start: [&a[..count], &b[..count], &c[..count]],
            displacement: [&mut x[..count], &mut y[..count], &mut z[..count]],
            inverse_mass: self.inverse_mass,
        }
    }

    /// One pass over the constraints of a partition, or of the seams.
    #[inline(always)]
    pub fn project_shape<S: Simd>(
        &mut self,
        simd: S,
        topology: &Topology,
        material: &Material,
        partition: usize,
        h: f32,
    ) {
        if material.bend > 0.0 {
            self.project_bending(simd, &topology.bend.batches[partition], material.bend * h * h);
        }
        for (set, stiffness) in [
            (&topology.brace, material.bend),
            (&topology.shear, material.shear),
            (&topology.stretch, material.stretch),
        ] {
            if let Some(batches) = set.batches.get(partition).filter(|_| stiffness > 0.0) {
                self.project_distances(simd, batches, stiffness * h * h);
            }
        }
    }

    /// Keeps pairs at their rest length. `scale` is the material's stiffness times h².
    #[inline(always)]
    fn project_distances<S: Simd>(&mut self, simd: S, batches: &[Batch<2>], scale: f32) {
        let mut points = self.equal_length();
        for batch in batches {
            // Saying that they are runs gives that case its own code, with no branches.
            match &batch.ends {
                &[SlotIndices::Run(a), SlotIndices::Run(b)] => points.project_distance(
                    simd,
                    [&SlotIndices::Run(a), &SlotIndices::Run(b)],
                    batch,
                    scale,
                ),
                [a, b] => points.project_distance(simd, [a, b], batch, scale),
            }
        }
    }

    #[inline(always)]
    fn project_distance<S: Simd>(
        &mut self,
        simd: S,
        [a, b]: [&SlotIndices; 2],
        batch: &Batch<2>,
        scale: f32,
    ) {
        let (moved_a, moved_b) =
            (a.load3(simd, &self.displacement), b.load3(simd, &self.displacement));
        let (w_a, w_b) = (a.load(simd, self.inverse_mass), b.load(simd, self.inverse_mass));
        let offset =
            (b.load3(simd, &self.start) - a.load3(simd, &self.start)) + (moved_b - moved_a);
        let stiffness = Lanes::load_array_ref(simd, &batch.weight) * scale;
        let (squared, rest) =
            (offset.dot(offset) + 1e-18, Lanes::load_array_ref(simd, &batch.rest));
        // This division does not wait for the root.
        let gain = stiffness / (squared * ((w_a + w_b) * stiffness + 1.0));
        let length = squared.sqrt();
        let pull = offset * ((length - rest) * (length * gain));
        a.store3(moved_a + pull * w_a, &mut self.displacement);
        b.store3(moved_b - pull * w_b, &mut self.displacement);
    }

    /// Keeps the middle of three points half-way between the others. The constraint a − 2b + c is
    /// linear, so unlike an angle it has a gradient when the three are in line.
    #[inline(always)]
    fn project_bending<S: Simd>(&mut self, simd: S, batches: &[Batch<3>], scale: f32) {
        let mut points = self.equal_length();
        for Batch { ends: [a, b, c], weight, .. } in batches {
            let (ColumnsMut { start, displacement, inverse_mass }, stiffness) =
                (&mut points, Lanes::load_array_ref(simd, weight) * scale);
            let old = [
                a.load3(simd, displacement),
                b.load3(simd, displacement),
                c.load3(simd, displacement),
            ];
            let w = [
                a.load(simd, inverse_mass),
                b.load(simd, inverse_mass),
                c.load(simd, inverse_mass),
            ];
            let middle = b.load3(simd, start);
            let kink = (a.load3(simd, start) - middle)
                + (c.load3(simd, start) - middle)
                + ((old[0] - old[1]) + (old[2] - old[1]));
            let pull = kink * (stiffness / ((w[0] + w[1] * 4.0 + w[2]) * stiffness + 1.0));
            a.store3(old[0] - pull * w[0], displacement);
            b.store3(old[1] + pull * (w[1] * 2.0), displacement);
            c.store3(old[2] - pull * w[2], displacement);
        }
    }
}
