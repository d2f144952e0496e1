//! Finds the part of a deformed solid's skin that is nearest to a point.
//!
//! The distance from the skin is known at rest. So the point is carried back there along the skin
//! under its foot, which gives a new foot, and so on.

use glam::{DMat3, DVec3, Mat3, Vec3};

use super::movers::Weighted;
use crate::geometry::{Aabb, Bvh};
use crate::sim::math::{outer, refill};
use crate::sim::model::{Embedded, Lattice};
use crate::sim::solver::columns::{SolverColumns, SolverPart};

/// The search ends once its foot has moved by less than this fraction of a cell.
const CONVERGED: f32 = 0.05;
const MAX_ROUNDS: usize = 6;

/// Skin that is stretched by more than this factor along some line is being punched through.
const PUNCHED: f32 = 1.5;

pub struct OnSkin {
    /// Metres from the skin, which are negative inside, and the normal out of it.
    pub distance: f32,
    pub normal: Vec3,
    /// The side of a cell at rest, in metres.
    pub cell: f32,
    /// The corners that carry that part of the skin.
    pub carriers: Weighted,
    /// Whether the point is caught there, and cannot slide. The skin is then a funnel whose own
    /// normals would let it slip between the corners, so `normal` is that of the solid as a whole.
    pub is_caught: bool,
}

/// A solid as it is at the start of a step.
#[derive(Default)]
pub struct Skin {
    /// Where its samples are, and a tree of them.
    samples: Vec<DVec3>,
    leaves: Vec<(usize, Aabb)>,
    tree: Bvh,
    /// The edges of a cell, on average.
    mean_edges: Mat3,
}

pub fn lattice_of(part: &SolverPart) -> Option<&Lattice> {
    part.body.as_ref()?.0.lattice.as_deref()
}

pub fn carriers(part: &SolverPart, sample: &Embedded) -> Weighted {
    Weighted {
        slots: sample.points.map(|point| part.slot(point as usize) as u32),
        weights: sample.weights,
    }
}

impl Skin {
    pub fn update(&mut self, part: &SolverPart, columns: &SolverColumns) {
        let Some(lattice) = lattice_of(part) else { return };
        refill(
            &mut self.samples,
            lattice
                .samples
                .iter()
                .map(|sample| carriers(part, sample).position(|slot| columns.position(slot))),
        );
        refill(&mut self.leaves, self.samples.iter().map(|&sample| Aabb::of([sample])).enumerate());
        self.tree.rebuild(&mut self.leaves);
        // The least squares fit of the corners to their places in the lattice.
        let place = |slot: usize| lattice.corner(slot - part.slots.start).as_dvec3();
        let middle = part.members().map(|(_, slot)| place(slot)).sum::<DVec3>() / part.count as f64;
        let (mut moved, mut spread) = (DMat3::ZERO, DMat3::ZERO);
        for (slot, arm) in part.members().map(|(_, slot)| (slot, place(slot) - middle)) {
            (moved, spread) =
                (moved + outer(columns.position(slot), arm), spread + outer(arm, arm));
        }
        self.mean_edges = (moved * spread.inverse()).as_mat3();
    }

    pub fn bounds(&self) -> Aabb {
        self.tree.bounds()
    }

    /// Where to start the search for a point, among the lattice's coordinates.
    pub fn first_place(&self, part: &SolverPart, point: DVec3) -> Option<Vec3> {
        let (lattice, nearest) = (
            lattice_of(part)?,
            self.tree.nearest(point, |index| self.samples[index].distance_squared(point))?,
        );
        Some(
            lattice.samples[nearest]
                .blend(|point| lattice.corner(part.slot(point) - part.slots.start).as_vec3()),
        )
    }

    /// `place` is where the search last ended, and is brought up to date. The part of the skin is
    /// chosen that is nearest to `guide` metres from the point. The solid is taken as it was before
    /// this substep.
    pub fn nearest(
        &self,
        part: &SolverPart,
        columns: &SolverColumns,
        [point, guide]: [DVec3; 2],
        place: &mut Vec3,
    ) -> Option<OnSkin> {
        let (lattice, cell) = (lattice_of(part)?, part.body.as_ref()?.0.link);
        for round in 1.. {
            let (foot, outward) = lattice.foot_on_skin(*place);
            let (on, aside) = self.look_from(part, columns, [foot, outward], point + guide)?;
            if !on.is_caught {
                *place = foot + aside + outward * (on.distance / cell).max(-0.2);
            }
            if on.is_caught || aside.length() < CONVERGED || round == MAX_ROUNDS {
                if guide == DVec3::ZERO {
                    return Some(on);
                }
                let (on, aside) = self.look_from(part, columns, [foot, outward], point)?;
                return if on.is_caught {
                    Some(on)
                } else {
                    Some(self.look_from(part, columns, [foot + aside, outward], point)?.0)
                };
            }
        }
        None
    }

    /// A point against the plane of the skin at a `foot`, and how far along the skin it is from there.
    fn look_from(
        &self,
        part: &SolverPart,
        columns: &SolverColumns,
        [foot, outward]: [Vec3; 2],
        point: DVec3,
    ) -> Option<(OnSkin, Vec3)> {
        let (lattice, cell) = (lattice_of(part)?, part.body.as_ref()?.0.link);
        let (corners, axes, weights) = lattice.tetrahedron_at(foot)?;
        let slots = corners.map(|corner| part.slots.start + corner);
        let at = slots.map(|slot| (columns.last_position(slot) - point).as_vec3());
        let mut edges = Mat3::ZERO;
        (0..3).for_each(|k| *edges.col_mut(axes[k]) = at[k + 1] - at[k]);
        let offset = -(0..4).map(|k| at[k] * weights[k]).sum::<Vec3>();

        // Only the skin's own tangents are used, which a cell keeps when it is crushed flat.
        let (u, v) = outward.any_orthonormal_pair();
        let ([along_u, along_v], [mean_u, mean_v]) =
            ([edges * u, edges * v], [self.mean_edges * u, self.mean_edges * v]);
        let stretch = (along_u.length_squared() / mean_u.length_squared())
            .max(along_v.length_squared() / mean_v.length_squared());
        let (is_caught, area) = (stretch > PUNCHED * PUNCHED, along_u.cross(along_v));
        let normal = if is_caught { mean_u.cross(mean_v) } else { area }.try_normalize()?
            * lattice.gradient.determinant().signum();
        let (height, beside) =
            (offset.dot(normal), offset.reject_from_normalized(normal).length() - 2.0 * cell);
        let distance = if beside > 0.0 { height.max(beside) } else { height };
        let aside = (u * offset.cross(along_v).dot(area) + v * along_u.cross(offset).dot(area))
            / area.length_squared().max(f32::MIN_POSITIVE);
        let carriers = Weighted { slots: slots.map(|slot| slot as u32), weights };
        Some((OnSkin { distance, normal, cell, carriers, is_caught }, aside.clamp_length_max(1.0)))
    }
}
