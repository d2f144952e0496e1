//! Long-range attachments (Kim, Chentanez and Müller, 2012): no point gets further from a pin or
//! the grip than the material between them allows. They stop stretch under the fastest drag.

use super::fabric::Fabric;
use super::project::Points;
use crate::sim::lanes::*;

/// Of many held points, only this many are anchors.
const ANCHORS: usize = 4;

pub struct Tether {
    anchor: usize,
    /// For each slot, in metres.
    reach: Vec<f32>,
}

/// Tethers to the last held point, and to those that are furthest from the ones chosen. The last
/// comes last, so that it wins.
pub fn tethers(fabric: &Fabric, held: &[usize], give: f32) -> Vec<Tether> {
    let (mut tethers, mut room) = (Vec::new(), vec![f32::INFINITY; held.len()]);
    for _ in 0..held.len().min(ANCHORS) {
        let anchor =
            held[(0..held.len()).max_by(|&a, &b| room[a].total_cmp(&room[b])).unwrap_or(0)];
        let (from_anchor, mut reach) = (fabric.reach_from(anchor), vec![0.0; fabric.slot_count]);
        room.iter_mut().zip(held).for_each(|(room, &point)| *room = room.min(from_anchor[point]));
        fabric
            .slots
            .iter()
            .zip(from_anchor)
            .for_each(|(&slot, distance)| reach[slot as usize] = distance * (1.0 + give));
        tethers.insert(0, Tether { anchor: fabric.slots[anchor] as usize, reach });
    }
    tethers
}

impl Points<'_> {
    #[inline(always)]
    pub fn keep_within<S: Simd>(&mut self, simd: S, tether: &Tether) {
        let anchor = [
            Lanes3::splat(simd, get(&self.start, tether.anchor)),
            Lanes3::splat(simd, get(&self.moved, tether.anchor)),
        ];
        for at in (0..tether.reach.len()).step_by(LANES) {
            let (moved, reach) =
                (Lanes3::load(simd, &self.moved, at), load(simd, &tether.reach, at));
            let offset = (Lanes3::load(simd, &self.start, at) - anchor[0]) + (moved - anchor[1]);
            let squared = offset.dot(offset);
            let beyond =
                squared.simd_gt(reach * reach) & load(simd, self.inverse_mass, at).simd_gt(0.0);
            if beyond.any_true() {
                let shrink = beyond.select(reach / squared.sqrt() - 1.0, Lanes::splat(simd, 0.0));
                (moved + offset * shrink).store(&mut self.moved, at);
            }
        }
    }
}
