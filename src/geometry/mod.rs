//! Shapes and meshes: sampling, closest points, sweeps, patches of contact, mass, bounds and
//! neighbours.
//!
//! Geometry is `f64`, so that the only rounding that contact must allow for is that of the
//! simulation's `f32` positions.

mod aabb;
mod blobs;
mod bvh;
mod clipping;
mod closest;
mod convex;
mod deepest;
mod distance_grid;
mod feature;
mod grid;
mod mass;
mod mesh;
mod morton;
mod packs;
mod parabola;
mod patches;
mod polytope;
mod profile;
mod refinement;
mod rigid_shape;
mod sample;
mod shape;
mod simplex;
mod sweep;
mod tessellate;
pub mod tube;
mod voxels;

pub use aabb::Aabb;
pub use blobs::blobs;
pub use bvh::{Boxes, Bvh};
pub use clipping::{Margins, Patch, RelativePose};
pub use closest::Closest;
pub use deepest::deepest_on_triangle;
pub use distance_grid::DistanceGrid;
pub use feature::{Ball, Feature, Separation, Side};
pub use grid::Grid;
pub use mesh::{Mesh, add_vertex_areas, vertex_areas};
pub use morton::morton_order;
pub use packs::Packs;
pub use parabola::Parabola;
pub use patches::PatchSearch;
pub use profile::{Profile, Section};
pub use refinement::smooth;
#[cfg(feature = "app")]
pub use refinement::{hem, iron, subdivided};
pub use rigid_shape::{RigidShape, rotation_and_stretch};
pub use sample::within_cone;
pub use shape::Shape;
pub use simplex::{SweptBox, between_segments, weights_on_triangle};
pub use voxels::inside_points;
