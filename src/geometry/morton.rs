//! Sorts points along a Morton curve, which keeps neighbours near each other in a list.

use glam::Vec3;
use rayon::slice::ParallelSliceMut;

use super::Aabb;

/// Fills `keyed` with each point's code and index, in order. Three bits of a code pick one of eight
/// sub-cubes.
pub fn morton_order(points: impl Iterator<Item = Vec3> + Clone, keyed: &mut Vec<(u64, usize)>) {
    let bounds = Aabb::of(points.clone().map(Into::into));
    let scale = f64::from((1 << 21) - 1) / bounds.size().max_element().max(1e-30);
    let code = |point: Vec3| {
        let [x, y, z] =
            ((point.as_dvec3() - bounds.low) * scale).as_u64vec3().to_array().map(every_third_bit);
        x | y << 1 | z << 2
    };
    keyed.clear();
    keyed.extend(points.map(code).zip(0..));
    keyed.par_sort_unstable();
}

/// Spreads the low 21 bits out, with two zeros after each.
fn every_third_bit(bits: u64) -> u64 {
    const STEPS: [(u32, u64); 5] = [
        (32, 0x1f_0000_0000_ffff),
        (16, 0x1f_0000_ff00_00ff),
        (8, 0x100f_00f0_0f00_f00f),
        (4, 0x10c3_0c30_c30c_30c3),
        (2, 0x1249_2492_4924_9249),
    ];
    STEPS.iter().fold(bits & 0x1f_ffff, |bits, (shift, mask)| (bits | bits << shift) & mask)
}
