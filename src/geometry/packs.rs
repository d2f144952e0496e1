//! A mesh's triangles in packs of eight neighbours, laid out for one test to cover a whole pack.
//!
//! Packs are gathered in eights again, up to a single root. So the children of box `k` of a level
//! are in pack `k` of the next, and the tree needs no pointers.

use glam::{DVec3, Vec3};

use super::aabb::Aabb;
use super::bvh::cluster;

const PACK: usize = 8;

/// Eight boxes, axis by axis. One that is missing is empty.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub struct BoxPack {
    pub low: [[f32; PACK]; 3],
    pub high: [[f32; PACK]; 3],
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub struct PlanePack {
    pub normal: [[f32; PACK]; 3],
    pub offset: [f32; PACK],
}

#[derive(Debug)]
pub struct Packs {
    /// From the root down to the boxes of the triangles.
    pub levels: Vec<Vec<BoxPack>>,
    pub planes: Vec<PlanePack>,
    /// Each corner of a triangle, followed by one axis of its unit normal.
    pub triangles: Vec<[[f32; 4]; 3]>,
}

impl Packs {
    /// Leaves out the triangles that have no area.
    pub(super) fn new(count: usize, triangle: impl Fn(usize) -> [DVec3; 3]) -> Self {
        let normal = |[a, b, c]: [DVec3; 3]| (b - a).cross(c - a).try_normalize();
        let with_area = (0..count).filter(|&index| normal(triangle(index)).is_some());
        let mut items = Vec::from_iter(with_area.map(|index| (index, Aabb::of(triangle(index)))));
        for level in (1..=items.len().max(1).ilog(PACK)).rev() {
            let size = PACK.pow(level);
            items.chunks_mut(size * PACK).for_each(|items| cluster(items, size));
        }

        let mut planes = vec![PlanePack::default(); items.len().div_ceil(PACK)];
        let mut triangles = Vec::with_capacity(items.len());
        for (number, corners) in items.iter().map(|item| triangle(item.0)).enumerate() {
            let (pack, normal) = (&mut planes[number / PACK], normal(corners).unwrap_or_default());
            put(&mut pack.normal, number % PACK, normal.as_vec3());
            pack.offset[number % PACK] = corners[0].dot(normal) as f32;
            triangles.push([0, 1, 2].map(|k| corners[k].extend(normal[k]).as_vec4().to_array()));
        }

        let (mut levels, mut boxes) = (Vec::new(), Vec::from_iter(items.iter().map(|item| item.1)));
        while levels.is_empty() || boxes.len() > 1 {
            levels.insert(0, boxes.chunks(PACK).map(BoxPack::new).collect());
            let union = |boxes: &[Aabb]| boxes.iter().copied().fold(Aabb::EMPTY, Aabb::union);
            boxes = boxes.chunks(PACK).map(union).collect();
        }
        Self { levels, planes, triangles }
    }
}

impl BoxPack {
    fn new(boxes: &[Aabb]) -> Self {
        let mut pack = Self { low: [[f32::MAX; PACK]; 3], high: [[f32::MIN; PACK]; 3] };
        for (slot, bounds) in boxes.iter().enumerate() {
            put(&mut pack.low, slot, bounds.low.as_vec3());
            put(&mut pack.high, slot, bounds.high.as_vec3());
        }
        pack
    }
}

fn put(axes: &mut [[f32; PACK]; 3], slot: usize, vector: Vec3) {
    axes.iter_mut().zip(vector.to_array()).for_each(|(axis, value)| axis[slot] = value);
}
