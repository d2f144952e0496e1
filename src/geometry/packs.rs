//! A mesh's triangles in packs of eight neighbours, laid out for one test to cover a whole pack.

use glam::{DVec3, Vec3};

use super::aabb::Aabb;
use super::bvh::{Bvh, cluster};

const PACK: usize = 8;

/// The boxes and the planes of eight triangles, axis by axis. One that is missing has an empty box.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub struct Pack {
    pub low: [[f32; PACK]; 3],
    pub high: [[f32; PACK]; 3],
    pub normal: [[f32; PACK]; 3],
    pub offset: [f32; PACK],
}

#[derive(Debug)]
pub struct Packs {
    pub packs: Vec<Pack>,
    /// The corners and the unit normal of each triangle, pack after pack.
    pub triangles: Vec<[Vec3; 4]>,
    /// Its items are the packs.
    pub tree: Bvh,
}

impl Packs {
    /// Leaves out the triangles that have no area.
    pub(super) fn new(count: usize, triangle: impl Fn(usize) -> [DVec3; 3]) -> Self {
        let normal = |[a, b, c]: [DVec3; 3]| (b - a).cross(c - a).try_normalize();
        let with_area = (0..count).filter(|&index| normal(triangle(index)).is_some());
        let mut items = Vec::from_iter(with_area.map(|index| (index, Aabb::of(triangle(index)))));
        cluster(&mut items, PACK);
        let (mut packs, mut triangles) = (Vec::new(), Vec::with_capacity(items.len()));
        for members in items.chunks(PACK) {
            let pack = packs.push_mut(Pack {
                low: [[f32::MAX; PACK]; 3],
                high: [[f32::MIN; PACK]; 3],
                normal: [[0.0; PACK]; 3],
                offset: [0.0; PACK],
            });
            for (slot, &(index, bounds)) in members.iter().enumerate() {
                let [a, b, c] = triangle(index);
                let normal = normal([a, b, c]).unwrap_or_default().as_vec3();
                for axis in 0..3 {
                    pack.low[axis][slot] = bounds.low[axis] as f32;
                    pack.high[axis][slot] = bounds.high[axis] as f32;
                    pack.normal[axis][slot] = normal[axis];
                }
                pack.offset[slot] = a.dot(normal.into()) as f32;
                triangles.push([a.as_vec3(), b.as_vec3(), c.as_vec3(), normal]);
            }
        }
        let bounds = |members: &[(usize, Aabb)]| {
            members.iter().fold(Aabb::EMPTY, |all, member| all.union(member.1))
        };
        Self { packs, triangles, tree: Bvh::new(items.chunks(PACK).map(bounds).enumerate()) }
    }
}
