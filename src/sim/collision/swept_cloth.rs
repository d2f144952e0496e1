//! A cloth, a rope or a soft body of springs, and its motion during a step, arranged to find the
//! faces near a particle's path.

use glam::Vec3;

use super::narrow_phase::PointSurface;
use super::swept_tree::{Leaf, SweptTree};
use crate::geometry::SweptBox;
use crate::sim::math::refill;
use crate::sim::model::Form;
use crate::sim::state::Group;

#[derive(Default)]
pub struct SweptCloth {
    pub group: usize,
    pub surface: PointSurface,
    /// Each point's position at the start of the step, and its move.
    pub motion: Vec<(Vec3, Vec3)>,
    tree: SweptTree,
}

impl SweptCloth {
    /// Faces are found out to `margin` metres beyond the cloth's thickness.
    pub fn rebuild(
        &mut self,
        group: usize,
        cloth: &Group,
        motion: impl Iterator<Item = (Vec3, Vec3)>,
        margin: f32,
    ) {
        (self.group, self.surface) = (group, Self::surface_of(cloth));
        refill(&mut self.motion, motion);
        let ball = |point: usize| {
            SweptBox::ball(self.motion[point].0, self.surface.radius + margin, self.motion[point].1)
        };
        let leaf = |face: [u32; 3]| {
            let corners @ [a, b, c] = face.map(|point| point as usize);
            Leaf { bounds: ball(a).union(ball(b)).union(ball(c)), corners, is_marked: true }
        };
        // A rope's link is a face with its last corner repeated.
        let ropes = cloth.topology.iter().filter(|topology| topology.form == Form::Rope);
        let links = ropes.flat_map(|topology| &topology.edges).map(|&[a, b]| [a, b, b]);
        self.tree.rebuild(
            cloth
                .topology
                .iter()
                .flat_map(|topology| &topology.triangles)
                .copied()
                .chain(links)
                .map(leaf),
        );
    }

    /// Even a cloth of no thickness keeps particles a little way off, so that they stay on one
    /// side.
    pub fn surface_of(cloth: &Group) -> PointSurface {
        let (own, link) = (
            PointSurface::of(&cloth.matter, 0),
            cloth.topology.as_ref().map_or(0.0, |topology| topology.link),
        );
        PointSurface { radius: own.radius.max(0.01 * link), ..own }
    }

    /// Calls `visit` with the corners of each face that a moving ball may meet.
    pub fn faces_near(
        &self,
        start: Vec3,
        radius: f32,
        offset: Vec3,
        mut visit: impl FnMut([usize; 3]),
    ) {
        self.tree.search(&SweptBox::ball(start, radius, offset), &mut visit);
    }
}
