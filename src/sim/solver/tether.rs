//! Long-range attachments (Kim, Chentanez and Müller, 2012): no point gets further from a pin or
//! the grip than the material between them allows. They stop stretch under the fastest drag.

use glam::Vec3;

use super::project::ColumnsMut;
use crate::sim::math::lanes::*;
use crate::sim::model::Topology;

/// Of many held points, only this many are anchors.
const ANCHORS: usize = 4;

pub struct Tether {
    /// The anchor's slot in its body.
    pub anchor: usize,
    /// Where the anchor started the step, and its move by the end of this substep.
    pub place: [Vec3; 2],
    /// For each slot, in metres.
    reach: Vec<f32>,
}

/// Tethers to the last held point, and to those that are furthest from the ones chosen. The last
/// comes last, so that it wins.
pub fn tethers(topology: &Topology, held: &[usize], give: f32) -> Vec<Tether> {
    let (mut tethers, mut room) = (Vec::new(), vec![f32::INFINITY; held.len()]);
    for _ in 0..held.len().min(ANCHORS) {
        let anchor =
            held[(0..held.len()).max_by(|&a, &b| room[a].total_cmp(&room[b])).unwrap_or(0)];
        let (mut from_anchor, mut reach) = (Vec::new(), vec![0.0; topology.slot_count]);
        topology.distances_from(anchor, &mut from_anchor);
        room.iter_mut().zip(held).for_each(|(room, &point)| *room = room.min(from_anchor[point]));
        topology
            .slots
            .iter()
            .zip(from_anchor)
            .for_each(|(&slot, distance)| reach[slot as usize] = distance * (1.0 + give));
        tethers.insert(
            0,
            Tether { anchor: topology.slots[anchor] as usize, place: [Vec3::ZERO; 2], reach },
        );
    }
    tethers
}

impl ColumnsMut<'_> {
    /// These points start at the slot `first` of their body.
    #[inline]
    pub fn project_tethers(&mut self, cpu: Cpu, tethers: &[Tether], first: usize) {
        for tether in tethers {
            vectorised!(cpu, simd => self.project_tether(simd, tether, first));
        }
    }

    #[inline(always)]
    fn project_tether<S: Simd>(&mut self, simd: S, tether: &Tether, first: usize) {
        let anchor = [Lanes3::splat(simd, tether.place[0]), Lanes3::splat(simd, tether.place[1])];
        let ColumnsMut { start, displacement: mut moves, inverse_mass } = self.equal_length();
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
