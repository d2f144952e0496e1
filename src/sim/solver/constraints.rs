//! Moves the points of a cloth by its elastic elements: those of a grid eight at a time.
//!
//! An element with the strain C and the stiffness k moves a point of inverse mass w by −w·∇C·C·κ,
//! where κ = k·h². If the substep resolves it, C is taken at the lookahead, and that is the
//! explicit method. If not, C is taken where the points are now, and κ is cut to the 1/Σw|∇C|² that
//! would just undo the strain. That is a projection of position-based dynamics, which is stable at
//! any stiffness.

use glam::Vec3;

use super::columns::{Columns, SolverColumns, SolverPart};
use crate::sim::forces::{Weave, bend_forces};
use crate::sim::math::lanes::*;
use crate::sim::model::SlotIndices::Run;
use crate::sim::model::{
    Batch, Material, Resolution, SlotIndices, Spring, Topology, enclosed_volume,
};

/// A thread that has buckled shortens by no more than this strain in a second. So a blow finds it
/// stiff, and folds the cloth.
const BUCKLING_RATE: f32 = 1.0;

/// What the links of a grid share in a substep.
#[derive(Clone, Copy)]
struct Threads {
    /// The material's stiffness times h².
    scale: f32,
    /// The buckling strain of a link of one metre, and [`BUCKLING_RATE`] times h.
    buckling: f32,
    creep: f32,
}

/// The columns that constraints use, for one body or one partition of it.
pub struct ColumnsMut<'a> {
    pub start: [&'a [f32]; 3],
    pub lookahead: [&'a [f32]; 3],
    pub displacement: [&'a mut [f32]; 3],
    pub inverse_mass: &'a [f32],
}

#[inline(always)]
fn in_order<T>(items: &[T], is_reversed: bool) -> impl Iterator<Item = &T> {
    (0..items.len()).map(move |k| &items[if is_reversed { items.len() - 1 - k } else { k }])
}

impl ColumnsMut<'_> {
    /// The same slices, cut so that the compiler knows them to have one length. It then checks each
    /// index once for all of them.
    #[inline(always)]
    pub fn equal_length(&mut self) -> ColumnsMut<'_> {
        let count = self.inverse_mass.len();
        let ([a, b, c], [d, e, f], [x, y, z]) =
            (self.start, self.lookahead, &mut self.displacement);
        ColumnsMut {
            start: [&a[..count], &b[..count], &c[..count]],
            lookahead: [&d[..count], &e[..count], &f[..count]],
            displacement: [&mut x[..count], &mut y[..count], &mut z[..count]],
            inverse_mass: self.inverse_mass,
        }
    }

    /// One pass over the elements of a cloth or a solid that lie in a partition.
    pub fn project_body(&mut self, cpu: Cpu, part: &SolverPart, partition: usize, h: f32) {
        let Some((topology, material)) = &part.body else { return };
        if let Some(lattice) = &topology.lattice {
            let scale = material.stretch * part.resolution.softening * h * h;
            vectorised!(cpu, simd => self.push_cells(simd, lattice, material, scale));
        } else if topology.is_grid() {
            vectorised!(cpu, simd => self.project_grid(simd, part, partition, h));
        } else {
            self.project_mesh(topology, material, part.resolution, h);
        }
    }

    /// One pass over the elements of a partition of a grid, or of its seams.
    #[inline(always)]
    fn project_grid<S: Simd>(&mut self, simd: S, part: &SolverPart, partition: usize, h: f32) {
        let Some((topology, material)) = &part.body else { return };
        let (mut points, resolution) = (self.equal_length(), part.resolution);
        if material.bend > 0.0 && !resolution.is_plate {
            let scale = material.bend * resolution.softening * h * h;
            for batch in &topology.bend.batches[partition] {
                match &batch.ends {
                    &[Run(a), Run(b), Run(c)] => {
                        points.bend(simd, &[Run(a), Run(b), Run(c)], batch, [1.0, -2.0, 1.0], scale)
                    }
                    ends => points.bend(simd, ends, batch, [1.0, -2.0, 1.0], scale),
                }
            }
            for batch in &topology.twist.batches[partition] {
                let signs = [1.0, 1.0, -1.0, -1.0];
                match &batch.ends {
                    &[Run(a), Run(b), Run(c), Run(d)] => {
                        points.bend(simd, &[Run(a), Run(b), Run(c), Run(d)], batch, signs, scale)
                    }
                    ends => points.bend(simd, ends, batch, signs, scale),
                }
            }
        }
        let (sweeps, cells) = (resolution.sweeps().len(), &topology.shear.batches[partition]);
        let [shear, scale] =
            [material.shear, material.stretch].map(|stiffness| stiffness * h * h / sweeps as f32);
        let threads =
            Threads { scale, buckling: material.buckling_strain(1.0), creep: BUCKLING_RATE * h };
        let links = &topology.stretch.batches[partition];
        if shear > 0.0 {
            points.project_cells(simd, cells.iter(), resolution.shear, shear);
        }
        points.project_links(simd, links.iter(), resolution.stretch, threads);
        if sweeps > 1 {
            points.project_links(simd, links.iter().rev(), false, threads);
            points.project_cells(simd, cells.iter().rev(), resolution.shear, shear);
        }
    }

    /// Each arm that matches runs of slots gets its own code, with no branches.
    #[inline(always)]
    fn project_links<'b, S: Simd>(
        &mut self,
        simd: S,
        batches: impl Iterator<Item = &'b Batch<2>>,
        is_resolved: bool,
        threads: Threads,
    ) {
        let can_buckle = threads.buckling.is_finite();
        let rigid = Threads { buckling: f32::INFINITY, ..threads };
        for batch in batches {
            match (&batch.ends, is_resolved, can_buckle) {
                (&[Run(a), Run(b)], false, false) => {
                    self.project_link(simd, [&Run(a), &Run(b)], batch, false, rigid)
                }
                (&[Run(a), Run(b)], ..) => {
                    self.project_link(simd, [&Run(a), &Run(b)], batch, is_resolved, threads)
                }
                ([a, b], ..) => self.project_link(simd, [a, b], batch, is_resolved, threads),
            }
        }
    }

    #[inline(always)]
    fn project_cells<'b, S: Simd>(
        &mut self,
        simd: S,
        batches: impl Iterator<Item = &'b Batch<4>>,
        is_resolved: bool,
        scale: f32,
    ) {
        for batch in batches {
            match (&batch.ends, is_resolved) {
                (&[Run(a), Run(b), Run(c), Run(d)], false) => self.project_cell(
                    simd,
                    [&Run(a), &Run(b), &Run(c), &Run(d)],
                    batch,
                    false,
                    scale,
                ),
                (&[Run(a), Run(b), Run(c), Run(d)], true) => self.project_cell(
                    simd,
                    [&Run(a), &Run(b), &Run(c), &Run(d)],
                    batch,
                    true,
                    scale,
                ),
                (ends, _) => self.project_cell(simd, ends.each_ref(), batch, is_resolved, scale),
            }
        }
    }

    /// The vectors from one end of eight elements to another.
    #[inline(always)]
    fn between<S: Simd>(
        &self,
        simd: S,
        a: &SlotIndices,
        b: &SlotIndices,
        is_resolved: bool,
    ) -> Lanes3<S> {
        let moved = if is_resolved {
            b.load3(simd, &self.lookahead) - a.load3(simd, &self.lookahead)
        } else {
            b.load3(simd, &self.displacement) - a.load3(simd, &self.displacement)
        };
        (b.load3(simd, &self.start) - a.load3(simd, &self.start)) + moved
    }

    #[inline(always)]
    fn push<S: Simd>(&mut self, simd: S, end: &SlotIndices, offset: Lanes3<S>) {
        end.store3(end.load3(simd, &self.displacement) + offset, &mut self.displacement);
    }

    /// Keeps pairs at their rest length.
    #[inline(always)]
    fn project_link<S: Simd>(
        &mut self,
        simd: S,
        [a, b]: [&SlotIndices; 2],
        batch: &Batch<2>,
        is_resolved: bool,
        Threads { scale, buckling, creep }: Threads,
    ) {
        let (moved_a, moved_b) =
            (a.load3(simd, &self.displacement), b.load3(simd, &self.displacement));
        let (w_a, w_b) = (a.load(simd, self.inverse_mass), b.load(simd, self.inverse_mass));
        let offset = self.between(simd, a, b, is_resolved);
        let stiffness = Lanes::load_array_ref(simd, &batch.weight) * scale;
        let (squared, rest) =
            (offset.dot(offset) + 1e-18, Lanes::load_array_ref(simd, &batch.rest));
        // This division does not wait for the root.
        let gain = stiffness / (squared * ((w_a + w_b) * stiffness).at_least(1.0));
        let length = squared.sqrt();
        let mut tension = (length - rest) * (length * gain);
        if buckling.is_finite() && tension.simd_lt(0.0).any_true() {
            let ahead = b.load3(simd, &self.lookahead) - a.load3(simd, &self.lookahead);
            let opening = (moved_b - moved_a - ahead).dot(offset) + length * rest * creep;
            let brake = opening.at_most(0.0) / ((w_a + w_b) * squared + 1e-30);
            tension = tension.at_least(brake - stiffness * buckling / (length * rest + 1e-30));
        }
        let pull = offset * tension;
        a.store3(moved_a + pull * w_a, &mut self.displacement);
        b.store3(moved_b - pull * w_b, &mut self.displacement);
    }

    /// Keeps the difference between the lengths of two diagonals.
    #[inline(always)]
    fn project_cell<S: Simd>(
        &mut self,
        simd: S,
        [a, b, c, d]: [&SlotIndices; 4],
        batch: &Batch<4>,
        is_resolved: bool,
        scale: f32,
    ) {
        let masses = self.inverse_mass;
        let w = [
            a.load(simd, masses),
            b.load(simd, masses),
            c.load(simd, masses),
            d.load(simd, masses),
        ];
        let (first, second) =
            (self.between(simd, a, b, is_resolved), self.between(simd, c, d, is_resolved));
        let squares = [first.dot(first) + 1e-15, second.dot(second) + 1e-15];
        let (p, q) = (squares[0].sqrt(), squares[1].sqrt());
        let moved = [
            a.load3(simd, &self.displacement),
            b.load3(simd, &self.displacement),
            c.load3(simd, &self.displacement),
            d.load3(simd, &self.displacement),
        ];
        let stiffness = Lanes::load_array_ref(simd, &batch.weight) * scale;
        let softer = (((w[0] + w[1]) + (w[2] + w[3])) * stiffness).at_least(1.0);
        // This division does not wait for the roots.
        let gain = stiffness / (softer * squares[0] * squares[1]);
        let strain = p - q - Lanes::load_array_ref(simd, &batch.rest);
        let first = first * (strain * (p * squares[1]) * gain);
        let second = second * (strain * (q * squares[0]) * gain);
        a.store3(moved[0] + first * w[0], &mut self.displacement);
        b.store3(moved[1] - first * w[1], &mut self.displacement);
        c.store3(moved[2] - second * w[2], &mut self.displacement);
        d.store3(moved[3] + second * w[3], &mut self.displacement);
    }

    /// The explicit force of a sum of points with these coefficients. See
    /// [`Bend`](crate::sim::model::Bend).
    #[inline(always)]
    fn bend<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        ends: &[SlotIndices; N],
        batch: &Batch<N>,
        coefficients: [f32; N],
        scale: f32,
    ) {
        let mut sum = Lanes3::splat(simd, Vec3::ZERO);
        // The compiler leaves loops over the ends rolled up, with a branch for each load.
        macro_rules! each_end {
            ($k:ident in $($at:literal),* => $body:expr) => {
                $(if let Some($k) = Some($at).filter(|&k| k < N) { $body })*
            };
        }
        each_end!(k in 1, 2, 3 => sum = sum + self.between(simd, &ends[0], &ends[k], true) * coefficients[k]);
        let pull = sum * (Lanes::load_array_ref(simd, &batch.weight) * -scale);
        each_end!(k in 0, 1, 2, 3 => {
            let share = ends[k].load(simd, self.inverse_mass) * coefficients[k];
            self.push(simd, &ends[k], pull * share);
        });
    }

    /// One pass over the elements of a cloth that is made from a mesh, whose points are its slots.
    fn project_mesh(
        &mut self,
        topology: &Topology,
        material: &Material,
        resolution: Resolution,
        h: f32,
    ) {
        let ColumnsMut { start, lookahead, mut displacement, inverse_mass } = self.equal_length();
        let scale = material.bend * resolution.softening * h * h;
        for bend in topology.curvatures.iter().take_while(|_| scale > 0.0 && !resolution.is_plate) {
            let position =
                |point| get(&start, point).as_dvec3() + get(&lookahead, point).as_dvec3();
            bend_forces(bend, scale, position, |point, pull| {
                add(&mut displacement, point, pull.as_vec3() * inverse_mass[point])
            });
        }
        let buckling = material.buckling_strain(topology.link);
        let share = 1.0 / resolution.sweeps().len() as f32;
        for (&is_reversed, membrane) in resolution.sweeps().iter().flat_map(|way| {
            in_order(&topology.membranes, *way).map(move |membrane| (way, membrane))
        }) {
            let [a, b, c] = membrane.points;
            let at_start = [b, c].map(|corner| get(&start, corner) - get(&start, a));
            for &weave in in_order(&Weave::ALL, is_reversed) {
                let is_resolved =
                    if weave == Weave::Shear { resolution.shear } else { resolution.stretch };
                let moved = |point| {
                    if is_resolved { get(&lookahead, point) } else { get(&displacement, point) }
                };
                let sides =
                    [at_start[0] + (moved(b) - moved(a)), at_start[1] + (moved(c) - moved(a))];
                let strain = weave.strain(membrane, material, sides);
                let stiffness = strain.stiffness * share * h * h;
                let mobility = strain.mobility(|point| inverse_mass[point]);
                let mut gain = stiffness / (stiffness * mobility).max(1.0);
                if strain.is_thread && strain.value < 0.0 && buckling.is_finite() {
                    let opening =
                        strain.rate(|point| get(&displacement, point) - get(&lookahead, point));
                    let brake = (opening + BUCKLING_RATE * h).min(0.0) / (mobility + 1e-30);
                    gain = gain.min((brake - stiffness * buckling) / strain.value);
                }
                strain.pull(gain, |point, pull| {
                    add(&mut displacement, point, pull * inverse_mass[point])
                });
            }
        }
    }
}

impl SolverColumns {
    /// A Hooke spring as a constraint of XPBD: backward Euler along its length. Returns its impulse
    /// on its first end, times `h`.
    pub fn project_spring(
        &mut self,
        &Spring { points: [a, b], rest, stiffness, damping }: &Spring,
        h: f32,
    ) -> Vec3 {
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
        pull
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
