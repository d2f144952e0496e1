//! Finds the triangles of a mesh that each of eight paths may touch.
//!
//! Here the lanes hold eight triangles, or eight packs of them, and the paths take turns.

use glam::Vec3;
use smallvec::SmallVec;

use super::packet::Path;
use crate::geometry::{Aabb, Packs};
use crate::sim::collision::broad_phase::Room;
use crate::sim::math::lanes::*;

/// A path that is near more packs or triangles than these is left to the scalar form.
const MOST_PACKS: usize = 32;
pub const MOST_TRIANGLES: usize = 24;

/// The part of its length by which a path's box is grown when the tree is searched, so that the
/// path after a glancing bounce needs no new search.
const SLACK: f32 = 0.125;

/// The packs that one lane found in the tree last.
struct Neighbourhood {
    /// The collider's index, and the corners of the box that was searched.
    searched: (usize, [Vec3; 2]),
    packs: SmallVec<[u32; MOST_PACKS]>,
}

/// Saves searches of the tree. It changes no result.
pub struct Neighbourhoods([Neighbourhood; LANES]);

impl Default for Neighbourhoods {
    fn default() -> Self {
        let searched = (usize::MAX, [Vec3::ZERO; 2]);
        Self(std::array::from_fn(|_| Neighbourhood { searched, packs: SmallVec::new() }))
    }
}

impl Neighbourhood {
    /// Makes sure that it has every pack that reaches into `needed`. If it must search, it does so
    /// in the larger box `wanted`.
    #[inline(always)]
    fn cover(&mut self, collider: usize, packs: &Packs, needed: [Vec3; 2], wanted: [Vec3; 2]) {
        let (last, [low, high]) = self.searched;
        if last != collider || !(low.cmple(needed[0]) & high.cmpge(needed[1])).all() {
            self.searched = (collider, wanted);
            self.packs.clear();
            let bounds = Aabb { low: wanted[0].into(), high: wanted[1].into() };
            packs.tree.overlapping(&bounds, |pack| self.packs.push(pack as u32));
        }
    }
}

/// For each lane: the numbers of its triangles, in the order of the tree.
pub struct Nearby {
    pub numbers: [[u32; LANES]; MOST_TRIANGLES],
    pub counts: [usize; LANES],
}

impl Neighbourhoods {
    /// Lists the triangles that may be within `margin` of each path. `ahead` is where the particle
    /// is likely to go from its start. All three are in the mesh's units. Returns a bit for each
    /// lane that is near too many.
    #[inline(always)]
    pub fn find<S: Simd>(
        &mut self,
        (collider, packs): (usize, &Packs),
        (path, margin, ahead): (&Path<S>, Lanes<S>, Lanes3<S>),
        lanes: u64,
        nearby: &mut Nearby,
    ) -> u64 {
        let (simd, Room { middle, reach }) = (margin.simd, path.bounds(margin));
        let (low, high, goal) = (middle - reach, middle + reach, path.start + ahead);
        let slack = ahead.abs().greatest() * SLACK + margin;
        let wanted = [
            each_axis!(low, goal => low.at_most(goal) - slack),
            each_axis!(high, goal => high.at_least(goal) + slack),
        ];
        // A parabola stays inside the triangle of its Bézier control points.
        let controls = [path.start, path.start + path.travel * 0.5, path.end()];
        let mut crowded = 0;
        nearby.counts = [0; LANES];
        for lane in each_lane(lanes) {
            let (own, needed) = (&mut self.0[lane], [low.lane(lane), high.lane(lane)]);
            own.cover(collider, packs, needed, [wanted[0].lane(lane), wanted[1].lane(lane)]);
            let (low, high) = (Lanes3::splat(simd, needed[0]), Lanes3::splat(simd, needed[1]));
            let (a, b, c) =
                (controls[0].lane(lane), controls[1].lane(lane), controls[2].lane(lane));
            let mut count = 0;
            for &index in &own.packs {
                let pack = &packs.packs[index as usize];
                let (below, above) = (
                    Lanes3::load(simd, &pack.low, 0) - high,
                    low - Lanes3::load(simd, &pack.high, 0),
                );
                let apart = below.greatest().at_least(above.greatest());
                let normal = Lanes3::load(simd, &pack.normal, 0);
                let (a, b, c) = (
                    normal.dot(Lanes3::splat(simd, a)),
                    normal.dot(Lanes3::splat(simd, b)),
                    normal.dot(Lanes3::splat(simd, c)),
                );
                let offset = Lanes::load_array(simd, pack.offset);
                let clear =
                    (a.at_most(b).at_most(c) - offset).at_least(offset - a.at_least(b).at_least(c));
                let near = apart.simd_le(0.0) & clear.simd_le(margin[lane]);
                for slot in each_lane(near.to_bitmask()) {
                    nearby.numbers[count % MOST_TRIANGLES][lane] =
                        index * LANES as u32 + slot as u32;
                    count += 1;
                }
            }
            if count > MOST_TRIANGLES {
                crowded |= 1 << lane;
            } else {
                nearby.counts[lane] = count;
            }
        }
        crowded
    }
}

/// The corners and normals of these triangles, with the mesh scaled.
#[inline(always)]
pub fn gather_triangles<S: Simd>(
    simd: S,
    packs: &Packs,
    scale: Vec3,
    numbers: &[u32; LANES],
) -> [Lanes3<S>; 4] {
    let mut rows = [[[0.0; LANES]; 3]; 4];
    for (lane, &number) in numbers.iter().enumerate() {
        for (row, &vector) in rows.iter_mut().zip(&packs.triangles[number as usize]) {
            set(row, lane, vector);
        }
    }
    let [a, b, c, normal] = &rows;
    let [a, b, c, normal] = [
        Lanes3::load(simd, a, 0),
        Lanes3::load(simd, b, 0),
        Lanes3::load(simd, c, 0),
        Lanes3::load(simd, normal, 0),
    ];
    if scale == Vec3::ONE {
        return [a, b, c, normal];
    }
    let normal = normal.scaled(scale.recip());
    let normal = normal * normal.dot(normal).sqrt().recip();
    [a.scaled(scale), b.scaled(scale), c.scaled(scale), normal]
}
