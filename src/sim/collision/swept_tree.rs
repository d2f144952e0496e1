//! A tree of sweeps, over a list that is already in the order of its leaves.

use glam::Vec3;

use crate::geometry::SweptBox;
use crate::sim::math::lanes::*;
use crate::sim::math::parallel_map;

/// A search is cut into about this many jobs for the springs.
const JOBS: usize = 32;

/// A point, an edge or a face.
#[derive(Clone, Copy)]
pub struct Leaf {
    pub sweep: SweptBox,
    /// Its slots, with the last repeated if it has fewer. Two items that share one never pair.
    pub corners: [usize; 3],
    pub is_marked: bool,
}

/// Eight items, side by side: the four vectors of their sweeps, and then their corners.
type Block = [[[f32; LANES]; 3]; 5];

pub struct SweptTree {
    items: Vec<Leaf>,
    blocks: Vec<Block>,
    /// A complete binary tree over the blocks: node `n` has the children `2n` and `2n + 1`. Each
    /// also says whether anything under it is marked.
    nodes: Vec<(SweptBox, bool)>,
}

impl SweptTree {
    pub fn new(items: Vec<Leaf>) -> Self {
        let first = items.len().div_ceil(LANES).next_power_of_two();
        let mut nodes = vec![(SweptBox::EMPTY, false); 2 * first];
        let mut blocks = vec![[[[f32::NAN; LANES]; 3]; 5]; first];
        for (index, Leaf { sweep, corners: [a, b, c], is_marked }) in items.iter().enumerate() {
            let (node, block) = (&mut nodes[first + index / LANES], &mut blocks[index / LANES]);
            *node = (node.0.union(*sweep), node.1 || *is_marked);
            let [low, high, least, most] = sweep.parts();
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
        Self { items, blocks, nodes }
    }

    fn block(&self, node: usize) -> Option<usize> {
        node.checked_sub(self.blocks.len())
    }

    fn items_of(&self, block: usize) -> impl Iterator<Item = (usize, &Leaf)> {
        (block * LANES..).zip(self.items.iter().skip(block * LANES).take(LANES))
    }

    /// Calls `visit` with the index of each item that may meet `sweep`.
    pub fn search(&self, sweep: &SweptBox, visit: &mut impl FnMut(usize)) {
        let mut node = 1;
        while node > 0 {
            if self.nodes[node].0.meets(sweep) {
                let Some(block) = self.block(node) else {
                    node *= 2;
                    continue;
                };
                self.items_of(block)
                    .filter(|(_, item)| item.sweep.meets(sweep))
                    .for_each(|(index, _)| visit(index));
            }
            // Up past every right child, and on to the next sibling.
            node >>= node.trailing_ones();
            node += usize::from(node > 0);
        }
    }

    /// What `keep` makes of the corners of each two items that may meet, at least one of them
    /// marked. A tree that is searched against itself gives each two once.
    pub fn pairs<T: Send>(
        &self,
        cpu: Cpu,
        other: &Self,
        keep: impl Fn([usize; 3], [usize; 3]) -> Option<T> + Sync + Send,
    ) -> Vec<Vec<T>> {
        let mut jobs = vec![(1, 1)];
        while jobs.len() < JOBS
            && jobs.iter().any(|&(a, b)| self.block(a).is_none() || other.block(b).is_none())
        {
            for nodes in std::mem::take(&mut jobs) {
                let blocks = self.open(other, nodes, &mut jobs);
                jobs.extend(blocks.map(|_| nodes));
            }
        }
        parallel_map(jobs, self.items.len() > 512, |nodes| {
            let (mut pending, mut met) = (vec![nodes], Vec::new());
            vectorised!(cpu, simd => while let Some(nodes) = pending.pop() {
                if let Some(blocks) = self.open(other, nodes, &mut pending) {
                    self.compare(simd, other, blocks, &mut met);
                }
            });
            let marked = met
                .into_iter()
                .map(|(a, b)| (&self.items[a], &other.items[b]))
                .filter(|(a, b)| a.is_marked || b.is_marked);
            marked.filter_map(|(a, b)| keep(a.corners, b.corners)).collect()
        })
    }

    /// Two nodes as blocks, or else adds those pairs of their children that may meet.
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
            if !item.sweep.meets(whole) {
                continue;
            }
            let own = item.sweep.parts();
            let (back, ahead) =
                (Lanes3::splat(simd, own[2]) - most, Lanes3::splat(simd, own[3]) - least);
            let below = Lanes3::splat(simd, own[0]) + each_axis!(back => back.min(0.0)) - high;
            let above = low - Lanes3::splat(simd, own[1]) - each_axis!(ahead => ahead.max(0.0));
            // An empty lane's corners are NaN, and so not at least 0.
            let mut meets =
                below.greatest().max(above.greatest()).simd_le(0.0) & corners.x.simd_ge(0.0);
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
