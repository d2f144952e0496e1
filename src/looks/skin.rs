//! The one smooth surface that wraps a group of particles.

use glam::Vec3;

use crate::geometry::{Mesh, blobs};
use crate::scene::kinds::Look;
use crate::sim::Group;

/// A liquid's surface is smoothed this many times, and no vertex moves by more than this fraction of a
/// particle's width.
const PASSES: usize = 12;
const MOST: f32 = 0.22;

/// `width` is that of a lone particle, in metres.
pub fn skin(group: &Group, look: &Look, width: f32) -> Mesh {
    let mut mesh = blobs(group.points(), width / 2.0);
    if look.refraction > 1.0 {
        smooth(&mut mesh, MOST * width);
    }
    mesh
}

/// Moves each vertex towards its neighbours, but no further than `most`, so that drops do not vanish.
fn smooth(Mesh { positions, triangles, .. }: &mut Mesh, most: f32) {
    let start = positions.clone();
    for _ in 0..PASSES {
        let mut sums = vec![(Vec3::ZERO, 0.0); positions.len()];
        for &[a, b, c] in &*triangles {
            for [own, next] in [[a, b], [b, c], [c, a]].map(|side| side.map(|end| end as usize)) {
                sums[own] = (sums[own].0 + (positions[next] - start[own]), sums[own].1 + 1.0);
            }
        }
        for ((position, start), (sum, count)) in positions.iter_mut().zip(&start).zip(sums) {
            let moved = sum / f32::max(count, 1.0);
            // A smooth limit leaves no crease where it is reached.
            let part = moved.length_squared() / (most * most);
            *position = start + moved / (1.0 + part * part * part * part).sqrt().sqrt().sqrt();
        }
    }
}
