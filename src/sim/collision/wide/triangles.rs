//! Finds the triangles of a mesh that each of eight paths may touch.
//!
//! The paths go down the tree together, a level at a time, so the loops are long and have few
//! branches to guess. There the lanes hold eight boxes. The pairs of a path and a triangle that are
//! left are then tried eight at a time, whichever paths they belong to.

use glam::Vec3;

use super::form::Feature;
use super::packet::Path;
use crate::geometry::Packs;
use crate::sim::collision::broad_phase::Room;
use crate::sim::math::lanes::*;

/// A path that is near more boxes of one level than this, or may touch more triangles than that, is
/// left to the scalar form.
const MOST_BOXES: u32 = 96;
pub const MOST_TRIANGLES: usize = 24;

/// Each entry is the number of a box times eight, plus the lane of a path that reaches into it.
type Queue = [u32; (MOST_BOXES as usize + 1) * LANES];

/// Eight balls, in the frame of a collider.
#[derive(Clone, Copy)]
pub struct Query<S: Simd> {
    pub path: Path<S>,
    /// If not, the paths are points.
    pub is_sweep: bool,
    /// All within this of a path is wanted.
    pub margin: Lanes<S>,
    /// Coordinates up to this round by much less than the skin.
    pub largest: Lanes<S>,
}

/// For each lane: the numbers of its triangles, in the order of the tree.
pub struct Nearby {
    pub numbers: [[u32; LANES]; MOST_TRIANGLES],
    pub counts: [u32; LANES],
    queues: [Queue; 2],
}

impl Default for Nearby {
    fn default() -> Self {
        Self { numbers: [[0; _]; _], counts: [0; _], queues: [[0; _]; 2] }
    }
}

impl Nearby {
    /// Lists the triangles for these `lanes` of a query in the mesh's units. Returns a bit for each
    /// lane that is near too many.
    #[inline(always)]
    pub fn find<S: Simd>(&mut self, packs: &Packs, query: &Query<S>, lanes: u64) -> u64 {
        let (simd, [first, second]) = (query.margin.simd, &mut self.queues);
        let lanes = if packs.triangles.is_empty() { 0 } else { lanes };
        let (mut queue, mut next, mut count) = (first, second, lanes.count_ones() as usize);
        let numbers = Integers::from_fn(simd, |lane| lane as u32);
        numbers.compress(Mask::from_bitmask(simd, lanes)).store_slice(&mut queue[..LANES]);
        let mut crowded = 0;
        for level in 0..packs.levels.len() {
            let found = descend((packs, level), query, &queue[..count], next);
            (count, crowded) = (found.0, crowded | found.1);
            std::mem::swap(&mut queue, &mut next);
        }
        if query.is_sweep {
            count = keep_reached(packs, query, queue, count);
        }

        self.counts = [0; LANES];
        for &entry in &queue[..count] {
            let lane = entry as usize % LANES;
            self.numbers[self.counts[lane] as usize % MOST_TRIANGLES][lane] = entry / LANES as u32;
            self.counts[lane] += 1;
        }
        let counts = Integers::load_array(simd, self.counts);
        crowded |= counts.simd_gt(MOST_TRIANGLES as u32).to_bitmask();
        self.counts =
            Mask::from_bitmask(simd, crowded).select(Integers::splat(simd, 0), counts).to_array();
        crowded
    }
}

/// Opens the packs of a level that are in `queue`, and lists their boxes that each path reaches into.
/// Returns how many there are, and the lanes that had too many.
#[inline(always)]
fn descend<S: Simd>(
    (packs, level): (&Packs, usize),
    Query { path, margin, .. }: &Query<S>,
    queue: &[u32],
    found: &mut Queue,
) -> (usize, u64) {
    let (simd, Room { middle, reach }) = (margin.simd, path.bounds(*margin));
    let (low, high, boxes) = (middle - reach, middle + reach, &packs.levels[level]);
    // A parabola stays inside the triangle of its Bézier control points.
    let controls = [path.start, path.start + path.travel * 0.5, path.end()];
    let slots = Integers::from_fn(simd, |slot| (slot * LANES) as u32);
    let (mut count, mut counts) = (0, [0; LANES]);
    for &entry in queue {
        let (index, lane) = (entry as usize / LANES, entry as usize % LANES);
        let below = Lanes3::load(simd, &boxes[index].low, 0) - Lanes3::splat(simd, high.lane(lane));
        let above = Lanes3::splat(simd, low.lane(lane)) - Lanes3::load(simd, &boxes[index].high, 0);
        let mut near = below.greatest().at_least(above.greatest()).simd_le(0.0);
        if level + 1 == packs.levels.len() {
            let planes = &packs.planes[index];
            let (normal, offset) =
                (Lanes3::load(simd, &planes.normal, 0), Lanes::load_array(simd, planes.offset));
            let a = normal.dot(Lanes3::splat(simd, controls[0].lane(lane)));
            let b = normal.dot(Lanes3::splat(simd, controls[1].lane(lane)));
            let c = normal.dot(Lanes3::splat(simd, controls[2].lane(lane)));
            let clear =
                (a.at_most(b).at_most(c) - offset).at_least(offset - a.at_least(b).at_least(c));
            near &= clear.simd_le(margin[lane]);
        }
        let (entries, new) =
            (slots + (index * LANES * LANES + lane) as u32, near.to_bitmask().count_ones());
        entries.compress(near).store_slice(&mut found[count..count + LANES]);
        counts[lane] += new;
        count += if counts[lane] <= MOST_BOXES { new as usize } else { 0 };
    }
    (count, Integers::load_array(simd, counts).simd_gt(MOST_BOXES).to_bitmask())
}

/// Keeps those of the first `count` entries whose path may come to within its margin of the triangle.
/// Returns how many they are.
#[inline(always)]
fn keep_reached<S: Simd>(
    packs: &Packs,
    query: &Query<S>,
    queue: &mut Queue,
    count: usize,
) -> usize {
    let (Query { path: Path { start, travel, bend }, margin, largest, .. }, simd) =
        (*query, query.margin.simd);
    let rows = [
        to_rows([start.x, start.y, start.z, margin]),
        to_rows([travel.x, travel.y, travel.z, largest]),
        to_rows([bend.x, bend.y, bend.z, margin]),
    ];
    let mut kept = 0;
    for at in (0..count).step_by(LANES) {
        let real = Mask::from_bitmask(simd, first_lanes(count - at));
        let entries = real
            .select(Integers::from_slice(simd, &queue[at..at + LANES]), Integers::splat(simd, 0));
        let ([start, travel, bend], [margin, largest, _]) =
            gather_three(simd, |slot, part| rows[part][entries[slot] as usize % LANES]);
        let triangles =
            gather_triangles(simd, packs, Vec3::ONE, (entries >> LANES.ilog2()).as_array());
        let (feature, limit) = (Feature::Triangles(triangles), Lanes::splat(simd, 1.0));
        let cast = feature.sweep(&Path { start, travel, bend }, [margin, margin, limit], real);
        let reached = cast.hit | cast.undecided | real & feature.is_beyond(start, largest);
        entries.compress(reached).store_slice(&mut queue[kept..kept + LANES]);
        kept += reached.to_bitmask().count_ones() as usize;
    }
    kept
}

/// Three vectors and three numbers for each lane, from three rows that each have one of both.
#[inline(always)]
fn gather_three<S: Simd>(
    simd: S,
    row: impl Fn(usize, usize) -> [f32; 4],
) -> ([Lanes3<S>; 3], [Lanes<S>; 3]) {
    let (mut vectors, mut numbers) = ([Lanes3::zero(simd); 3], [Lanes::splat(simd, 0.0); 3]);
    for part in 0..3 {
        let [x, y, z, w] = from_rows(
            simd,
            #[inline(always)]
            |lane| row(lane, part),
        );
        (vectors[part], numbers[part]) = (Lanes3 { x, y, z }, w);
    }
    (vectors, numbers)
}

/// The corners and normals of these triangles, with the mesh scaled.
#[inline(always)]
pub fn gather_triangles<S: Simd>(
    simd: S,
    packs: &Packs,
    scale: Vec3,
    numbers: &[u32; LANES],
) -> [Lanes3<S>; 4] {
    let ([a, b, c], [x, y, z]) =
        gather_three(simd, |lane, part| packs.triangles[numbers[lane] as usize][part]);
    let normal = Lanes3 { x, y, z };
    if scale == Vec3::ONE {
        return [a, b, c, normal];
    }
    let (normal, _) = normal.scaled(scale.recip()).normalize_and_length();
    [a.scaled(scale), b.scaled(scale), c.scaled(scale), normal]
}
