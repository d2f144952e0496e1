//! A bounding volume hierarchy over moving points, edges or faces, which finds those that may meet.
//!
//! The leaves are given in a good order, so that building it only merges boxes, with no sort.

use glam::Vec3;

use super::contact::Contact;
use crate::geometry::SweptBox;
use crate::sim::math::lanes::*;
use crate::sim::math::{first_n, parallel_for_each_with, refill};

/// A search is cut into about this many jobs for the threads.
const JOBS: usize = 32;

/// A point, an edge or a face.
#[derive(Clone, Copy)]
pub struct Leaf {
    pub bounds: SweptBox,
    /// Its points, with the last repeated if it has fewer. Two items that share one never pair.
    pub corners: [usize; 3],
    /// Two leaves pair only if at least one is marked.
    pub is_marked: bool,
}

/// Eight items, side by side: the four vectors of their swept bounds, and then their corners.
type Block = [[[f32; LANES]; 3]; 5];

#[derive(Default)]
pub struct SweptTree {
    items: Vec<Leaf>,
    blocks: Vec<Block>,
    /// A complete binary tree over the blocks: node `n` has the children `2n` and `2n + 1`. Each
    /// also says whether anything under it is marked.
    nodes: Vec<(SweptBox, bool)>,
}

impl SweptTree {
    pub fn rebuild(&mut self, leaves: impl Iterator<Item = Leaf>) {
        let Self { items, blocks, nodes } = self;
        refill(items, leaves);
        let first = items.len().div_ceil(LANES).next_power_of_two();
        refill(nodes, std::iter::repeat_n((SweptBox::EMPTY, false), 2 * first));
        refill(blocks, std::iter::repeat_n([[[f32::NAN; LANES]; 3]; 5], first));
        for (index, Leaf { bounds, corners: [a, b, c], is_marked }) in items.iter().enumerate() {
            let (node, block) = (&mut nodes[first + index / LANES], &mut blocks[index / LANES]);
            *node = (node.0.union(*bounds), node.1 || *is_marked);
            let [low, high, least, most] = bounds.parts();
            for (columns, value) in block.iter_mut().zip([
                low,
                high,
                least,
                most,
                Vec3::new(*a as f32, *b as f32, *c as f32),
            ]) {
                set(columns, index % LANES, value);
            }
        }
        for node in (1..first).rev() {
            let (left, right) = (nodes[2 * node], nodes[2 * node + 1]);
            nodes[node] = (left.0.union(right.0), left.1 || right.1);
        }
    }

    fn block(&self, node: usize) -> Option<usize> {
        node.checked_sub(self.blocks.len())
    }

    fn items_of(&self, block: usize) -> impl Iterator<Item = (usize, &Leaf)> {
        (block * LANES..).zip(self.items.iter().skip(block * LANES).take(LANES))
    }

    /// Calls `visit` with the corners of each leaf that may meet `bounds`.
    pub fn search(&self, bounds: &SweptBox, visit: &mut impl FnMut([usize; 3])) {
        let mut node = 1;
        while node > 0 {
            if self.nodes[node].0.meets(bounds) {
                let Some(block) = self.block(node) else {
                    node *= 2;
                    continue;
                };
                self.items_of(block)
                    .filter(|(_, item)| item.bounds.meets(bounds))
                    .for_each(|(_, item)| visit(item.corners));
            }
            // Up past every right child, and on to the next sibling.
            node >>= node.trailing_ones();
            node += usize::from(node > 0);
        }
    }

    /// The blocks of two nodes if both are at the bottom. Otherwise it adds to `pending` those
    /// pairs of their children that may meet.
    #[inline(always)]
    fn open(
        &self,
        other: &Self,
        (a, b): (usize, usize),
        pending: &mut Vec<(usize, usize)>,
    ) -> Option<(usize, usize)> {
        if let blocks @ Some(_) = self.block(a).zip(other.block(b)) {
            return blocks;
        }
        let children = |tree: &Self, node: usize| {
            if tree.block(node).is_some() { node..node + 1 } else { 2 * node..2 * node + 2 }
        };
        for first in children(self, a) {
            for second in children(other, b) {
                let ((one, marked), (another, also_marked)) =
                    (&self.nodes[first], &other.nodes[second]);
                if (*marked || *also_marked)
                    && one.meets(another)
                    && (a != b || first <= second || !std::ptr::eq(self, other))
                {
                    pending.push((first, second));
                }
            }
        }
        None
    }

    /// [`SweptBox::meets`], for each item of one block against all of another.
    #[inline(always)]
    fn compare<S: Simd>(
        &self,
        simd: S,
        other: &Self,
        (a, b): (usize, usize),
        met: &mut Vec<(usize, usize)>,
    ) {
        let (block, whole) = (&other.blocks[b], &other.nodes[other.blocks.len() + b].0);
        let (low, high, corners) = (
            Lanes3::load(simd, &block[0], 0),
            Lanes3::load(simd, &block[1], 0),
            Lanes3::load(simd, &block[4], 0),
        );
        let (least, most) = (Lanes3::load(simd, &block[2], 0), Lanes3::load(simd, &block[3], 0));
        for (index, item) in self.items_of(a) {
            if !item.bounds.meets(whole) {
                continue;
            }
            let own = item.bounds.parts();
            let (back, ahead) =
                (Lanes3::splat(simd, own[2]) - most, Lanes3::splat(simd, own[3]) - least);
            let below = Lanes3::splat(simd, own[0]) + each_axis!(back => back.at_most(0.0)) - high;
            let above =
                low - Lanes3::splat(simd, own[1]) - each_axis!(ahead => ahead.at_least(0.0));
            // An empty lane's corners are NaN, and so not at least 0.
            let mut meets =
                below.greatest().at_least(above.greatest()).simd_le(0.0) & corners.x.simd_ge(0.0);
            for corner in item.corners {
                meets &= !(corners.x.simd_eq(corner as f32)
                    | corners.y.simd_eq(corner as f32)
                    | corners.z.simd_eq(corner as f32));
            }
            let later =
                if a == b && std::ptr::eq(self, other) { 0xff << (index % LANES) } else { 0xff };
            met.extend(each_lane(meets.to_bitmask() & later).map(|lane| (index, b * LANES + lane)));
        }
    }
}

/// A search of one tree against another.
#[derive(Default)]
pub struct PairSearch {
    /// The pairs of nodes that threads start from, and the same one level higher.
    jobs: Vec<(usize, usize)>,
    parents: Vec<(usize, usize)>,
    /// For each thread: the pairs of nodes still to open, and the pairs of leaves that may meet.
    stacks: Vec<[Vec<(usize, usize)>; 2]>,
    /// For each job.
    found: Vec<Vec<Contact>>,
}

impl PairSearch {
    /// Calls `narrow_phase` with the corners of each two leaves that may meet. A tree that is
    /// searched against itself gives each two once.
    pub fn run(
        &mut self,
        cpu: Cpu,
        [tree, other]: [&SweptTree; 2],
        narrow_phase: impl Fn([usize; 3], [usize; 3]) -> Option<Contact> + Sync,
    ) {
        let Self { jobs, parents, stacks, found } = self;
        refill(jobs, [(1, 1)]);
        while jobs.len() < JOBS
            && jobs.iter().any(|&(a, b)| tree.block(a).is_none() || other.block(b).is_none())
        {
            refill(parents, jobs.drain(..));
            for &nodes in &*parents {
                let blocks = tree.open(other, nodes, jobs);
                jobs.extend(blocks.map(|_| nodes));
            }
        }
        let jobs = jobs.iter().zip(first_n(found, jobs.len()));
        parallel_for_each_with(
            tree.items.len() > 512,
            stacks,
            jobs,
            |[pending, met], (&nodes, found)| {
                pending.push(nodes);
                vectorised!(cpu, simd => while let Some(nodes) = pending.pop() {
                    if let Some(blocks) = tree.open(other, nodes, pending) {
                        tree.compare(simd, other, blocks, met);
                    }
                });
                let leaves = met.drain(..).map(|(a, b)| (&tree.items[a], &other.items[b]));
                let marked = leaves.filter(|(a, b)| a.is_marked || b.is_marked);
                refill(found, marked.filter_map(|(a, b)| narrow_phase(a.corners, b.corners)));
            },
        );
    }

    /// Adds the contacts of the last run to a list.
    pub fn append_to(&self, contacts: &mut Vec<Contact>) {
        self.found[..self.jobs.len()].iter().for_each(|found| contacts.extend_from_slice(found));
    }
}
