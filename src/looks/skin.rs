//! The one smooth surface that wraps a group of particles.

use crate::geometry::{Mesh, blobs, smooth};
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
        smooth(&mut mesh, PASSES, MOST * width);
    }
    mesh
}
