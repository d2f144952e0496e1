//! A tree of bounding boxes, which finds the items near a place in logarithmic time.
//!
//! A node has four children, and keeps their boxes side by side so that one test covers all four.

use glam::{DVec3, Vec4};

use super::Aabb;

/// Marks a child that is an item, and not a node.
const ITEM: u32 = 1 << 31;

#[derive(Clone, Debug)]
pub struct Bvh {
    /// The first is the root.
    nodes: Vec<Node>,
    bounds: Aabb,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    boxes: Boxes,
    children: [u32; 4],
}

/// Four boxes, axis by axis, rounded outwards. One that is missing is NaN, and so touches nothing.
#[derive(Clone, Copy, Debug)]
pub struct Boxes {
    pub low: [Vec4; 3],
    pub high: [Vec4; 3],
}

impl Boxes {
    /// The same box four times.
    #[inline]
    pub fn splat(bounds: &Aabb) -> Self {
        let (low, high) = (bounds.low.as_vec3(), bounds.high.as_vec3());
        let ulp = |corner: glam::Vec3| corner.abs().min(glam::Vec3::MAX) * f32::EPSILON;
        let [low, high] = [low - ulp(low), high + ulp(high)];
        Self {
            low: [Vec4::splat(low.x), Vec4::splat(low.y), Vec4::splat(low.z)],
            high: [Vec4::splat(high.x), Vec4::splat(high.y), Vec4::splat(high.z)],
        }
    }

    /// A bit for each of the four that overlaps its counterpart.
    #[inline]
    pub fn overlaps(&self, other: &Self) -> u32 {
        let along = |axis: usize| {
            self.low[axis].cmple(other.high[axis]) & other.low[axis].cmple(self.high[axis])
        };
        (along(0) & along(1) & along(2)).bitmask()
    }

    /// Takes the first of `others`.
    #[inline]
    fn set(&mut self, lane: usize, others: &Self) {
        for axis in 0..3 {
            (self.low[axis][lane], self.high[axis][lane]) =
                (others.low[axis].x, others.high[axis].x);
        }
    }

    /// One box around all four, four times.
    fn union(&self) -> Self {
        let fold = |axis: Vec4, of: fn(f32, f32) -> f32| {
            Vec4::splat(of(of(axis.x, axis.y), of(axis.z, axis.w)))
        };
        Self {
            low: self.low.map(|axis| fold(axis, f32::min)),
            high: self.high.map(|axis| fold(axis, f32::max)),
        }
    }

    fn get(&self, lane: usize) -> Aabb {
        let [low, high] =
            [self.low, self.high].map(|corner| corner.map(|axis| f64::from(axis[lane])).into());
        Aabb { low, high }
    }
}

impl Default for Bvh {
    fn default() -> Self {
        Self::new([])
    }
}

type Items<'a> = &'a mut [(usize, Aabb)];

/// Cuts at the median of the longest axis.
fn halves(items: Items) -> [Items; 2] {
    cut(items, items.len() / 2)
}

/// Orders the items so that each run of `size` of them is close together.
pub fn cluster(items: Items, size: usize) {
    if items.len() > size {
        for part in cut(items, (items.len() / 2).next_multiple_of(size)) {
            cluster(part, size);
        }
    }
}

/// Cuts across the longest axis, with `middle` items on the lower side.
fn cut(items: Items, middle: usize) -> [Items; 2] {
    let axis = Aabb::of(items.iter().map(|item| item.1.centre())).size().max_position();
    let key = |(item, bounds): &(usize, Aabb)| (bounds.low[axis] + bounds.high[axis], *item);
    if middle > 0 {
        items.select_nth_unstable_by(middle, |a, b| {
            let (a, b) = (key(a), key(b));
            a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))
        });
    }
    items.split_at_mut(middle).into()
}

impl Bvh {
    /// Builds the tree over numbered boxes.
    pub fn new(items: impl IntoIterator<Item = (usize, Aabb)>) -> Self {
        let mut tree = Self { nodes: Vec::new(), bounds: Aabb::EMPTY };
        tree.rebuild(&mut items.into_iter().collect::<Vec<_>>());
        tree.nodes.shrink_to_fit();
        tree
    }

    /// The same in the memory that it has. It reorders `items`.
    pub fn rebuild(&mut self, items: Items) {
        self.nodes.clear();
        self.bounds = if items.is_empty() { Aabb::EMPTY } else { self.add_node(items) };
    }

    /// Returns the bounds of the items.
    fn add_node(&mut self, items: Items) -> Aabb {
        let boxes = Boxes { low: [Vec4::NAN; 3], high: [Vec4::NAN; 3] };
        let (index, mut node, mut all) =
            (self.nodes.len(), Node { boxes, children: [0; 4] }, Aabb::EMPTY);
        self.nodes.push(node);
        for (lane, quarter) in halves(items).into_iter().flat_map(halves).enumerate() {
            let (child, bounds) = match quarter {
                [] => continue,
                [(item, bounds)] => (*item as u32 | ITEM, *bounds),
                _ => (self.nodes.len() as u32, self.add_node(quarter)),
            };
            node.boxes.set(lane, &Boxes::splat(&bounds));
            (node.children[lane], all) = (child, all.union(bounds));
        }
        self.nodes[index] = node;
        all
    }

    /// Keeps its shape, and gives each item its new box in `bounds`. That is far quicker than to
    /// rebuild, but searches slow down as the items wander.
    pub fn refit(&mut self, bounds: &[Aabb]) {
        // Children come after their parents.
        for index in (0..self.nodes.len()).rev() {
            let children = self.nodes[index].children.into_iter().enumerate();
            for (lane, child) in children.filter(|own| own.1 != 0) {
                let own = match child & ITEM {
                    0 => self.nodes[child as usize].boxes.union(),
                    _ => Boxes::splat(&bounds[(child ^ ITEM) as usize]),
                };
                self.nodes[index].boxes.set(lane, &own);
            }
        }
        self.bounds = bounds.iter().fold(Aabb::EMPTY, |all, &own| all.union(own));
    }

    pub fn bounds(&self) -> Aabb {
        self.bounds
    }

    /// Calls `visit` with each item whose box overlaps `bounds`, give or take rounding.
    #[inline]
    pub fn overlapping(&self, bounds: &Aabb, visit: impl FnMut(usize)) {
        if self.bounds.overlaps(bounds) {
            let probe = Boxes::splat(bounds);
            self.search(|boxes| probe.overlaps(boxes), visit);
        }
    }

    /// Calls `visit` with each item for whose box, and every box around it, `wanted` sets the bit.
    #[inline]
    pub fn search(&self, mut wanted: impl FnMut(&Boxes) -> u32, mut visit: impl FnMut(usize)) {
        // Each of at most 16 levels leaves three children waiting.
        let (mut waiting, mut count) = ([0_u32; 64], usize::from(!self.nodes.is_empty()));
        while count > 0 {
            count -= 1;
            let next = waiting[count % 64];
            if next & ITEM != 0 {
                visit((next ^ ITEM) as usize);
                continue;
            }
            let node = &self.nodes[next as usize];
            let bits = wanted(&node.boxes);
            for lane in (0..4).rev() {
                waiting[count % 64] = node.children[lane];
                count += (bits >> lane & 1) as usize;
            }
        }
    }

    /// The item nearest to `point`, given each item's squared distance from it.
    pub fn nearest(&self, point: DVec3, distance_squared: impl Fn(usize) -> f64) -> Option<usize> {
        let mut best = (f64::INFINITY, None);
        self.close_in(self.nodes.first()?, point, &distance_squared, &mut best);
        best.1
    }

    fn close_in(
        &self,
        node: &Node,
        point: DVec3,
        distance_squared: &impl Fn(usize) -> f64,
        best: &mut (f64, Option<usize>),
    ) {
        // The root is nobody's child, so zero means that there is none.
        let mut children = [0, 1, 2, 3].map(|lane| match node.children[lane] {
            0 => (f64::INFINITY, 0),
            child => (node.boxes.get(lane).distance_squared(point), child),
        });
        children.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (at_least, child) in children {
            if at_least >= best.0 {
                return;
            } else if child & ITEM == 0 {
                self.close_in(&self.nodes[child as usize], point, distance_squared, best);
            } else {
                let item = (child ^ ITEM) as usize;
                let distance = distance_squared(item);
                if distance < best.0 {
                    *best = (distance, Some(item));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lattice(side: usize) -> Vec<DVec3> {
        let point = |i: usize| DVec3::new((i % side) as f64, (i / side) as f64, 0.0);
        (0..side * side).map(point).collect()
    }

    fn tree(points: &[DVec3]) -> Bvh {
        Bvh::new(points.iter().map(|&p| Aabb::around(p, DVec3::splat(0.4))).enumerate())
    }

    #[test]
    fn the_nearest_item_is_found() {
        let (points, probe) = (lattice(20), DVec3::new(7.2, 12.9, 3.0));
        let found = tree(&points).nearest(probe, |i| points[i].distance_squared(probe));
        assert_eq!(found, Some(13 * 20 + 7));
    }

    #[test]
    fn a_refitted_tree_finds_its_items_where_they_are_now() {
        let (mut points, mut found) = (lattice(7), Vec::new());
        let mut tree = tree(&points);
        points.reverse();
        points[5].z = 9.0;
        tree.refit(&points.iter().map(|&point| Aabb::of([point])).collect::<Vec<_>>());
        for &point in &points {
            tree.overlapping(&Aabb::around(point, DVec3::splat(0.1)), |item| found.push(item));
        }
        assert!(found.into_iter().eq(0..49));
    }

    #[test]
    fn a_search_tests_one_node_for_each_quadrupling_of_the_items() {
        let probe = Boxes::splat(&Aabb::of([DVec3::new(3.0, 5.0, 0.0)]));
        for (side, quadruplings) in [(8, 3), (256, 8)] {
            let (mut tests, mut found) = (0, Vec::new());
            let wanted = |boxes: &Boxes| {
                tests += 1;
                probe.overlaps(boxes)
            };
            tree(&lattice(side)).search(wanted, |item| found.push(item));
            assert_eq!((found, tests), (vec![5 * side + 3], quadruplings));
        }
    }
}
