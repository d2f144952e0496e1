//! Long-range attachments (Kim, Chentanez and Müller, 2012): no point of a cloth gets further from
//! a pin or the grip than the material between them allows. They stop stretch under the fastest
//! drag.

use std::sync::Arc;

use glam::Vec3;

use super::columns::SolverColumns;
use super::constraints::ColumnsMut;
use crate::sim::math::lanes::*;
use crate::sim::math::{refill, reset};
use crate::sim::model::{Material, Topology};

/// Of many held points, only this many are anchors.
const ANCHORS: usize = 4;

#[derive(Default)]
pub struct Tether {
    /// The anchor's slot in its body.
    anchor: usize,
    /// Where the anchor started the step, and its displacement by the end of this substep.
    place: [Vec3; 2],
    /// For each slot: how far it may be from the anchor, in metres.
    reach: Vec<f32>,
}

/// The tethers of one body. They are kept for as long as what they were made from does not change.
#[derive(Default)]
pub struct Tethers {
    list: Vec<Tether>,
    made_from: Option<(Arc<Topology>, f32)>,
    held: Vec<usize>,
    /// The distance of each point from one anchor, and of each held point from the nearest so far.
    distances: Vec<f32>,
    nearest: Vec<f32>,
}

impl Tethers {
    /// Anchors at the last held point, and then at those that are furthest from the ones chosen.
    pub fn update(
        &mut self,
        body: Option<&(Arc<Topology>, Material)>,
        held: impl Iterator<Item = usize> + Clone,
    ) {
        let Some((topology, give)) =
            body.and_then(|(topology, material)| Some((topology, material.give?)))
        else {
            self.made_from = None;
            return self.list.clear();
        };
        let is_current = self
            .made_from
            .as_ref()
            .is_some_and(|(old, old_give)| Arc::ptr_eq(old, topology) && *old_give == give);
        if is_current && held.clone().eq(self.held.iter().copied()) {
            return;
        }
        let Self { list, made_from, held: points, distances, nearest } = self;
        *made_from = Some((topology.clone(), give));
        refill(points, held);
        refill(nearest, points.iter().map(|_| f32::INFINITY));
        list.resize_with(points.len().min(ANCHORS), Tether::default);
        for tether in list {
            let anchor = points
                [(0..points.len()).max_by(|&a, &b| nearest[a].total_cmp(&nearest[b])).unwrap_or(0)];
            topology.distances_from(anchor, distances);
            nearest
                .iter_mut()
                .zip(&*points)
                .for_each(|(nearest, &point)| *nearest = nearest.min(distances[point]));
            tether.anchor = topology.slots[anchor] as usize;
            reset(&mut tether.reach, topology.slot_count);
            topology.slots.iter().zip(&*distances).for_each(|(&slot, distance)| {
                tether.reach[slot as usize] = distance * (1.0 + give)
            });
        }
    }

    /// Notes where each anchor will be after a substep of `h` seconds. The body starts at the slot
    /// `first`.
    pub fn move_anchors(&mut self, columns: &SolverColumns, first: usize, h: f32) {
        for tether in &mut self.list {
            let slot = first + tether.anchor;
            tether.place = [
                get(&columns.start, slot),
                get(&columns.displacement, slot) + get(&columns.velocity, slot) * h,
            ];
        }
    }
}

impl ColumnsMut<'_> {
    /// These points start at the slot `first` of their body.
    #[inline]
    pub fn project_tethers(&mut self, cpu: Cpu, tethers: &Tethers, first: usize) {
        // The first anchor comes last, so that it wins.
        for tether in tethers.list.iter().rev() {
            vectorised!(cpu, simd => self.project_tether(simd, tether, first));
        }
    }

    #[inline(always)]
    fn project_tether<S: Simd>(&mut self, simd: S, tether: &Tether, first: usize) {
        let anchor = [Lanes3::splat(simd, tether.place[0]), Lanes3::splat(simd, tether.place[1])];
        let ColumnsMut { start, displacement: mut moves, inverse_mass, .. } = self.equal_length();
        let reaches = &tether.reach[first..][..inverse_mass.len()];
        for at in vectors(reaches.len()) {
            let (displacement, reach) = (Lanes3::load(simd, &moves, at), load(simd, reaches, at));
            let offset = (Lanes3::load(simd, &start, at) - anchor[0]) + (displacement - anchor[1]);
            let squared = offset.dot(offset);
            let beyond = squared.simd_gt(reach * reach) & load(simd, inverse_mass, at).simd_gt(0.0);
            if beyond.any_true() {
                let shrink = beyond.select(reach / squared.sqrt() - 1.0, Lanes::splat(simd, 0.0));
                (displacement + offset * shrink).store(&mut moves, at);
            }
        }
    }
}
