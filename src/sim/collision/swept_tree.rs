//! A bounding volume hierarchy over moving points, edges or faces, which finds those that may meet.
//!
//! The leaves are given in a good order, so that building it only merges boxes, with no sort. Each
//! node has eight children, and those of box `k` of a level are block `k` of the level below.

use super::contact::Contact;
use crate::geometry::SweptBox;
use crate::sim::math::lanes::*;
use crate::sim::math::{first_n, parallel_for_each_with, refill};

/// A search is cut into about this many jobs for the threads.
const JOBS: usize = 32;

/// Every tree is this high, so that two can be gone down in step. It has room for 8⁹ leaves.
const LEVELS: usize = 9;

/// A point, an edge or a face.
#[derive(Clone, Copy)]
pub struct Leaf {
    pub bounds: SweptBox,
    /// Its points, with the last repeated if it has fewer. Two items that share one never pair.
    pub corners: [usize; 3],
    /// Two leaves pair only if at least one is marked.
    pub is_marked: bool,
}

/// The numbers of two boxes of one level, from two trees.
pub type Meeting = [u32; 2];

/// Eight boxes side by side, with a bit for each that is there, and for each that has a marked leaf.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Block {
    /// As in [`SweptBox::parts`].
    parts: [[[f32; LANES]; 3]; 4],
    present: u8,
    marked: u8,
}

#[derive(Default)]
struct Level {
    boxes: Vec<(SweptBox, bool)>,
    blocks: Vec<Block>,
}

#[derive(Default)]
pub struct SweptTree {
    /// From the leaves up. The last has the root alone.
    levels: [Level; LEVELS + 1],
    /// For each block of leaves.
    corners: Vec<[[u32; LANES]; 3]>,
}

impl Block {
    fn new(boxes: &[(SweptBox, bool)]) -> Self {
        let mut block = Self { present: first_lanes(boxes.len()) as u8, ..Self::default() };
        for (lane, (bounds, is_marked)) in boxes.iter().enumerate().take(LANES) {
            for (columns, part) in block.parts.iter_mut().zip(bounds.parts()) {
                set(columns, lane, part);
            }
            block.marked |= u8::from(*is_marked) << lane;
        }
        block
    }

    /// [`SweptBox::meets`], with a bit for each of the eight.
    #[inline(always)]
    fn meets<S: Simd>(&self, simd: S, (other, is_marked): &(SweptBox, bool)) -> u64 {
        let ([low, high, least, most], other) = (&self.parts, other.parts());
        let back = Lanes3::splat(simd, other[2]) - Lanes3::load(simd, most, 0);
        let ahead = Lanes3::splat(simd, other[3]) - Lanes3::load(simd, least, 0);
        let below = Lanes3::splat(simd, other[0]) + each_axis!(back => back.at_most(0.0))
            - Lanes3::load(simd, high, 0);
        let above = Lanes3::load(simd, low, 0)
            - Lanes3::splat(simd, other[1])
            - each_axis!(ahead => ahead.at_least(0.0));
        let wanted = if *is_marked { self.present } else { self.marked };
        below.greatest().at_least(above.greatest()).simd_le(0.0).to_bitmask() & u64::from(wanted)
    }
}

impl SweptTree {
    pub fn rebuild(&mut self, leaves: impl Iterator<Item = Leaf>) {
        let Self { levels, corners } = self;
        levels[0].boxes.clear();
        corners.clear();
        for (index, leaf) in leaves.enumerate() {
            levels[0].boxes.push((leaf.bounds, leaf.is_marked));
            corners.resize(index / LANES + 1, [[0; LANES]; 3]);
            for (column, point) in corners[index / LANES].iter_mut().zip(leaf.corners) {
                column[index % LANES] = point as u32;
            }
        }
        for level in 0..LEVELS {
            let [Level { boxes, blocks }, above, ..] = &mut levels[level..] else { continue };
            refill(blocks, boxes.chunks(LANES).map(Block::new));
            let union = |boxes: &[(SweptBox, bool)]| {
                let none = (SweptBox::EMPTY, false);
                boxes.iter().fold(none, |all, own| (all.0.union(own.0), all.1 || own.1))
            };
            refill(&mut above.boxes, boxes.chunks(LANES).map(union));
        }
    }

    #[inline(always)]
    pub fn corners(&self, leaf: u32) -> [usize; 3] {
        let ([a, b, c], lane) = (&self.corners[leaf as usize / LANES], leaf as usize % LANES);
        [a[lane] as usize, b[lane] as usize, c[lane] as usize]
    }

    /// Calls `visit` with the corners of each leaf that may meet `bounds`.
    pub fn search(&self, bounds: &SweptBox, visit: &mut impl FnMut([usize; 3])) {
        if let Some(top) = self.levels.iter().position(|level| level.boxes.len() <= 1) {
            self.search_block(top, 0, bounds, visit);
        }
    }

    fn search_block(
        &self,
        level: usize,
        block: usize,
        bounds: &SweptBox,
        visit: &mut impl FnMut([usize; 3]),
    ) {
        let boxes = self.levels[level].boxes.iter().enumerate().skip(block * LANES).take(LANES);
        for (index, _) in boxes.filter(|(_, own)| own.0.meets(bounds)) {
            match level.checked_sub(1) {
                Some(below) => self.search_block(below, index, bounds, visit),
                None => visit(self.corners(index as u32)),
            }
        }
    }

    /// A bit for each leaf of a block that has one of these corners.
    #[inline(always)]
    fn sharing<S: Simd>(&self, simd: S, block: usize, corners: [usize; 3]) -> u64 {
        let mut shares = Mask::splat(simd, false);
        for column in &self.corners[block] {
            for corner in corners {
                shares |= Integers::load_array_ref(simd, column).simd_eq(corner as u32);
            }
        }
        shares.to_bitmask()
    }

    /// Replaces `met` with the pairs of boxes of a level that may meet, among the children of
    /// `parents`.
    #[inline(always)]
    fn descend<S: Simd>(
        &self,
        simd: S,
        (other, level): (&Self, usize),
        parents: &[Meeting],
        met: &mut Vec<Meeting>,
    ) {
        met.clear();
        let (own, others) = (&self.levels[level], &other.levels[level]);
        for (a, b) in parents.iter().map(|&[a, b]| (a as usize, b as usize)) {
            let is_same = a == b && std::ptr::eq(self, other);
            for lane in each_lane(own.blocks[a].meets(simd, &other.levels[level + 1].boxes[b])) {
                let index = a * LANES + lane;
                let mut lanes = others.blocks[b].meets(simd, &own.boxes[index]);
                lanes &= if is_same { u64::MAX << lane } else { u64::MAX };
                if level == 0 {
                    lanes &= !other.sharing(simd, b, self.corners(index as u32));
                }
                // All eight are written, and those that are not wanted are dropped with no branch.
                let numbers = Integers::from_fn(simd, |lane| lane as u32) + (b * LANES) as u32;
                let numbers = numbers.compress(Mask::from_bitmask(simd, lanes));
                let (first, second) = Integers::splat(simd, index as u32).interleave(numbers);
                let (kept, pairs) = (met.len(), [first.to_array(), second.to_array()]);
                met.extend_from_slice(&bytemuck::must_cast::<_, [Meeting; LANES]>(pairs));
                met.truncate(kept + lanes.count_ones() as usize);
            }
        }
    }
}

/// A search of one tree against another.
#[derive(Default)]
pub struct PairSearch {
    /// The pairs of boxes that threads start from, and the same one level higher.
    starts: [Vec<Meeting>; 2],
    /// The same for each thread, further down.
    queues: Vec<[Vec<Meeting>; 2]>,
    /// For each job.
    found: Vec<Vec<Contact>>,
}

impl PairSearch {
    /// Hands `narrow_phase` the pairs of leaves that may meet, a part at a time, for it to add
    /// their contacts to a list. A tree that is searched against itself gives each two once.
    pub fn run(
        &mut self,
        cpu: Cpu,
        [tree, other]: [&SweptTree; 2],
        narrow_phase: impl Fn(&mut Vec<Meeting>, &mut Vec<Contact>) + Sync,
    ) {
        let Self { starts, queues, found } = self;
        let descend = |level: usize, [met, parents]: &mut [Vec<Meeting>; 2]| {
            std::mem::swap(met, parents);
            vectorised!(cpu, simd => tree.descend(simd, (other, level), parents, met));
        };
        let has_leaves = !tree.corners.is_empty() && !other.corners.is_empty();
        refill(&mut starts[0], has_leaves.then_some([0, 0]));
        let mut level = LEVELS;
        while level > 1 && starts[0].len() < JOBS {
            level -= 1;
            descend(level, starts);
        }
        found.iter_mut().for_each(Vec::clear);
        let jobs = starts[0].chunks(starts[0].len().div_ceil(JOBS).max(1));
        let jobs = jobs.zip(first_n(found, JOBS));
        let is_large = tree.corners.len() * LANES > 512;
        parallel_for_each_with(is_large, queues, jobs, |queues, (starts, found)| {
            refill(&mut queues[0], starts.iter().copied());
            (0..level).rev().for_each(|level| descend(level, queues));
            narrow_phase(&mut queues[0], found);
        });
    }

    /// Adds the contacts of the last run to a list.
    pub fn append_to(&self, contacts: &mut Vec<Contact>) {
        self.found.iter().for_each(|found| contacts.extend_from_slice(found));
    }
}
