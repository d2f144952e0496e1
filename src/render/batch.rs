//! Batches of instances that are drawn in one call, and their depth sorting for alpha blending.

use glam::Vec3;
use rayon::slice::ParallelSliceMut;

use super::material::Material;
use super::vertices::Geometry;
use crate::scene::kinds::Blend;

/// Translucent batches are cut into this many depth slices, which are interleaved from back to
/// front.
const LAYERS: usize = 8;

/// What each instance is drawn as, and what its attributes after position and tint hold.
#[derive(Clone)]
pub enum Primitive {
    Ball,
    Point,
    Halo,
    /// Holds the flipbook's columns and rows. The third attribute is the angle and the frame
    /// number.
    Sprite([u32; 2]),
    /// The third and fourth attributes are the position and the tint of the other end.
    Ribbon {
        round_ends: bool,
    },
    /// The third attribute is a quaternion, and the fourth is the phase of the animation.
    Model {
        geometry: Geometry,
        unit_from_mesh: glam::Mat4,
        animation: Animation,
    },
}

#[derive(Clone, Copy)]
pub enum Animation {
    Rigid,
    Flapping,
    Swimming,
}

#[derive(Clone)]
pub struct Batch {
    pub primitive: Primitive,
    pub material: Material,
    /// One array for each instance attribute. The first is the position, with the width in `w`:
    /// metres if positive, or else a multiple of the default dot's width. The second is the tint,
    /// which multiplies the material's colour, glow and opacity.
    pub columns: Vec<Vec<[f32; 4]>>,
}

impl Batch {
    pub fn of<const N: usize>(
        primitive: Primitive,
        material: Material,
        rows: impl Iterator<Item = [glam::Vec4; N]>,
    ) -> Self {
        let mut columns = [(); N].map(|()| Vec::with_capacity(rows.size_hint().1.unwrap_or(0)));
        rows.for_each(|row| {
            columns.iter_mut().zip(row).for_each(|(column, cell)| column.push(cell.to_array()))
        });
        Self { primitive, material, columns: columns.into() }
    }

    pub fn len(&self) -> usize {
        self.columns[0].len()
    }

    /// The depth and the index of each instance, sorted from back to front.
    fn depths(&self, ahead: Vec3) -> Vec<(f32, u32)> {
        let mut depths: Vec<_> = self.columns[0]
            .iter()
            .map(|place| Vec3::from_slice(place).dot(ahead))
            .zip(0..)
            .collect();
        depths.par_sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        depths
    }

    fn part(&self, picks: &[(f32, u32)]) -> Self {
        let pick = |column: &Vec<[f32; 4]>| {
            picks.iter().map(|&(_, index)| column[index as usize]).collect()
        };
        Self {
            primitive: self.primitive.clone(),
            material: self.material.clone(),
            columns: self.columns.iter().map(pick).collect(),
        }
    }
}

/// Orders the batches for drawing: opaque ones first, and then translucent ones from back to front.
/// The order is exact within a batch, and by depth slice between batches.
pub fn in_drawing_order(mut batches: Vec<Batch>, ahead: Vec3) -> Vec<Batch> {
    batches.retain(|batch| batch.len() > 0);
    let (mut ordered, blended): (Vec<_>, Vec<_>) =
        batches.into_iter().partition(|batch| batch.material.is_opaque());
    // Additive blending is commutative, so it needs no sorting.
    if blended.iter().all(|batch| batch.material.blend == Blend::Additive) {
        ordered.extend(blended);
        return ordered;
    }

    let depths: Vec<_> = blended.iter().map(|batch| batch.depths(ahead)).collect();
    let mut samples: Vec<_> = depths
        .iter()
        .flatten()
        .step_by(1 + depths.iter().map(Vec::len).sum::<usize>() / 4096)
        .map(|entry| entry.0)
        .collect();
    samples.sort_unstable_by(|a, b| b.total_cmp(a));
    let layers = if blended.len() == 1 { 1 } else { LAYERS };
    let mut waiting: Vec<_> = depths.iter().map(Vec::as_slice).collect();
    for layer in 1..=layers {
        let front = samples.get(layer * samples.len() / layers);
        for (batch, waiting) in blended.iter().zip(&mut waiting) {
            let count = front
                .map_or(waiting.len(), |front| waiting.partition_point(|entry| entry.0 > *front));
            ordered.extend(
                waiting
                    .split_off(..count)
                    .filter(|picks| !picks.is_empty())
                    .map(|picks| batch.part(picks)),
            );
        }
    }
    ordered
}
