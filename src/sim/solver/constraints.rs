//! Moves points to meet their constraints, eight constraints at a time.
//!
//! With one pass from λ = 0, XPBD moves a point of inverse mass w by −w·∇C·C·κ / (1 + κ·Σw|∇C|²),
//! where κ = k·h² for a stiffness k.

use glam::{DVec3, Vec3};

use super::columns::{Columns, SolverColumns, SolverPart};
use crate::sim::math::lanes::*;
use crate::sim::model::{Batch, Material, SlotIndices, Spring, Topology, enclosed_volume};

/// The columns that constraints use, for one body or one partition of it.
pub struct ColumnsMut<'a> {
    pub start: [&'a [f32]; 3],
    pub displacement: [&'a mut [f32]; 3],
    pub inverse_mass: &'a [f32],
}

impl ColumnsMut<'_> {
    /// The same slices, cut so that the compiler knows them to have one length. It then checks each
    /// index once for all of them.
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
            // Matching the common case of two runs gives it its own code, with no branches.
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

impl SolverColumns {
    /// A Hooke spring as a constraint: backward Euler along its length. Returns its direction, and
    /// what its pull changes by for each metre that one end then moves along that, in kg.
    pub fn project_spring(
        &mut self,
        &Spring { points: [a, b], rest, stiffness, damping }: &Spring,
        h: f32,
    ) -> (DVec3, f64) {
        let between = |columns: &Columns| get(columns, b) - get(columns, a);
        let (along, length) =
            (between(&self.start) + between(&self.displacement)).normalize_and_length();
        let (stiffness, damping) = (stiffness * h * h, damping * h);
        let opening = (between(&self.displacement) - between(&self.previous)).dot(along);
        let (w_a, w_b) = (self.inverse_mass[a], self.inverse_mass[b]);
        let pull = along
            * ((stiffness * (length - rest) + damping * opening)
                / (1.0 + (w_a + w_b) * (stiffness + damping)));
        add(&mut self.displacement, a, pull * w_a);
        add(&mut self.displacement, b, pull * -w_b);
        let inverse_compliance = f64::from(stiffness + damping);
        (
            along.as_dvec3().normalize_or_zero(),
            inverse_compliance / (1.0 + (f64::from(w_a) + f64::from(w_b)) * inverse_compliance),
        )
    }

    /// Restores a soft body's volume, with no compliance.
    pub fn project_volume(&mut self, part: &SolverPart, gradient: &mut Vec<Vec3>) {
        let Some((topology, (rest, _))) =
            part.body.as_ref().and_then(|(topology, _)| Some((topology, topology.volume?)))
        else {
            return;
        };
        let origin = get(&self.start, part.slots.start);
        let volume = enclosed_volume(
            &topology.triangles,
            part.count,
            |point| self.relative_to(origin, part.slot(point)),
            gradient,
        );
        let slopes = part.members().map(|(point, slot)| (slot, gradient[point]));
        let total: f32 = slopes
            .clone()
            .map(|(slot, slope)| self.inverse_mass[slot] * slope.length_squared())
            .sum();
        for (slot, slope) in slopes.filter(|_| total > 0.0) {
            add(
                &mut self.displacement,
                slot,
                slope * (self.inverse_mass[slot] * (rest - volume) / total),
            );
        }
    }
}
