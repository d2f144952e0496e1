//! A tree of bounding boxes, which finds the items near a place in logarithmic time.

use glam::DVec3;

use super::Aabb;

/// Halving at the median keeps the depth under this for any count that fits a `u32`.
const MAX_DEPTH: usize = 34;

#[derive(Clone, Debug, Default)]
pub struct Bvh {
    /// In depth-first order, so that a branch's first child follows it.
    nodes: Vec<Node>,
}

#[derive(Clone, Debug)]
struct Node {
    bounds: Aabb,
    /// The node after this one's subtree. It is the very next one if this is a leaf.
    after: u32,
    item: u32,
}

impl Bvh {
    /// Builds the tree over numbered boxes.
    pub fn new(items: impl IntoIterator<Item = (usize, Aabb)>) -> Self {
        let mut items: Vec<_> = items.into_iter().collect();
        let mut tree = Self { nodes: Vec::with_capacity(2 * items.len()) };
        if !items.is_empty() {
            tree.split(&mut items);
        }
        tree
    }

    fn split(&mut self, items: &mut [(usize, Aabb)]) {
        let bounds = items.iter().fold(Aabb::EMPTY, |all, item| all.union(item.1));
        let index = self.nodes.len();
        self.nodes.push(Node { bounds, after: 0, item: items[0].0 as u32 });
        if items.len() > 1 {
            let axis = Aabb::of(items.iter().map(|item| item.1.centre())).size().max_position();
            let middle = items.len() / 2;
            items.select_nth_unstable_by(middle, |a, b| {
                a.1.centre()[axis].total_cmp(&b.1.centre()[axis]).then(a.0.cmp(&b.0))
            });
            let (first, second) = items.split_at_mut(middle);
            self.split(first);
            self.split(second);
        }
        self.nodes[index].after = self.nodes.len() as u32;
    }

    pub fn bounds(&self) -> Aabb {
        self.nodes.first().map_or(Aabb::EMPTY, |root| root.bounds)
    }

    /// Calls `visit` with each item for whose box, and every box around it, `wanted` holds.
    #[inline]
    pub fn search(&self, wanted: impl Fn(&Aabb) -> bool, mut visit: impl FnMut(usize)) {
        let mut index = 0;
        while let Some(node) = self.nodes.get(index) {
            if wanted(&node.bounds) {
                index += 1;
                if node.after as usize == index {
                    visit(node.item as usize);
                }
            } else {
                index = node.after as usize;
            }
        }
    }

    /// The item nearest to `point`, given each item's squared distance from it.
    pub fn nearest(&self, point: DVec3, distance_squared: impl Fn(usize) -> f64) -> Option<usize> {
        let (mut best, mut found) = (f64::INFINITY, None);
        let mut stack = [(0, 0.0); MAX_DEPTH];
        let mut depth = usize::from(!self.nodes.is_empty());
        while depth > 0 {
            depth -= 1;
            let (index, at_least) = stack[depth];
            let node = &self.nodes[index];
            if at_least >= best {
                continue;
            }
            if node.after as usize == index + 1 {
                let distance = distance_squared(node.item as usize);
                if distance < best {
                    (best, found) = (distance, Some(node.item as usize));
                }
            } else {
                let [a, b] = [index + 1, self.nodes[index + 1].after as usize]
                    .map(|child| (child, self.nodes[child].bounds.distance_squared(point)));
                [stack[depth], stack[depth + 1]] = if a.1 < b.1 { [b, a] } else { [a, b] };
                depth += 2;
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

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
    fn a_search_tests_two_boxes_for_each_doubling_of_the_items() {
        let probe = Aabb::of([DVec3::new(3.0, 5.0, 0.0)]);
        for (side, doublings) in [(8, 6), (256, 16)] {
            let (tests, mut found) = (Cell::new(0), Vec::new());
            let wanted = |bounds: &Aabb| {
                tests.set(tests.get() + 1);
                bounds.overlaps(&probe)
            };
            tree(&lattice(side)).search(wanted, |item| found.push(item));
            assert_eq!((found, tests.get()), (vec![5 * side + 3], 1 + 2 * doublings));
        }
    }
}
