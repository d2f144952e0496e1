//! Lines and labels that are drawn over the viewport, and are not exported.

use egui::{Color32, Painter, Rect, StrokeKind};
use glam::{BVec3, DAffine3, DVec3, Vec2};

use super::extent;
use super::projection::Projection;
use crate::app::session::Session;
use crate::app::theme;
use crate::geometry::Aabb;
use crate::render::View;
use crate::scene::kinds::{Camera, Particles, Springs};
use crate::sim::Identity;

pub struct Overlay<'a> {
    pub painter: &'a Painter,
    pub projection: &'a Projection,
    pub session: &'a Session,
}

impl Overlay<'_> {
    fn frame(&self, bounds: Aabb, pose: DAffine3, colour: Color32) {
        let corner = |bits: u8| {
            pose.transform_point3(DVec3::select(
                BVec3::new(bits & 1 > 0, bits & 2 > 0, bits & 4 > 0),
                bounds.high,
                bounds.low,
            ))
            .as_vec3()
        };
        for (from, along) in (0..8)
            .flat_map(|from| [1, 2, 4].map(|along| (from, along)))
            .filter(|(from, along)| from & along == 0)
        {
            self.projection.line(self.painter, [corner(from), corner(from | along)], (1.0, colour));
        }
    }

    /// Draws bounding boxes around the selection or, with `of_all`, around everything.
    pub fn boxes(&self, of_all: bool) {
        let (world, selection) = (self.session.world(), self.session.selection());
        let colour = |node| {
            selection
                .contains(&node)
                .then_some(theme::accent())
                .or(of_all.then_some(theme::faint()))
        };
        for placed in extent::shapes(world) {
            colour(placed.node)
                .inspect(|&colour| self.frame(placed.local_bounds(), placed.pose, colour));
        }
        for node in world
            .model
            .groups
            .iter()
            .filter(|group| group.is_deformable())
            .map(|group| group.recipe.node().id)
        {
            if let Some(colour) = colour(node) {
                extent::bounds(self.session, node).inspect(|&bounds| {
                    self.frame(bounds, DAffine3::IDENTITY, colour.gamma_multiply(0.5))
                });
            }
        }
    }

    /// Marks the selected pins and ties, and the particles of the selected row of a table.
    pub fn selection(&self) {
        let (world, selection) = (self.session.world(), self.session.selection());
        for (_, ends) in extent::ties(world).filter(|tie| selection.contains(&tie.0.id)) {
            self.projection.line(self.painter, ends, (2.0, theme::accent()));
        }
        let pinned =
            extent::pinned(world).filter(|held| selection.contains(&held.0)).map(|held| held.1);
        let listed = self
            .listed()
            .into_iter()
            .flatten()
            .filter_map(|particle| extent::position(world, particle));
        for at in pinned.chain(listed).filter_map(|point| self.projection.project(point)) {
            self.painter.circle_stroke(at, 9.0, (4.0, theme::canvas()));
            self.painter.circle_stroke(at, 9.0, (2.0, theme::accent()));
        }
    }

    /// The particle that the selected row makes, or the two that it joins.
    fn listed(&self) -> Option<Vec<Identity>> {
        let (node, row) =
            (self.session.scene().node(self.session.selected)?, self.session.selected_row?);
        if node.is::<Particles>() {
            return Some(vec![Identity { node: node.id, birth: row as u64 }]);
        }
        let Springs { from, to, links, .. } = node.read()?;
        let link = links.iter().nth(row)?;
        let ends = [(from?, link.a), (to.or(from)?, link.b)];
        Some(ends.map(|(node, birth)| Identity { node, birth: birth.into() }).into())
    }

    /// The pyramid that the selected camera sees, in a picture of this size.
    pub fn frustum(&self, film: egui::Vec2) {
        let (scene, now) = (self.session.scene(), &self.session.player.status.now);
        let camera = scene.node(self.session.selected).filter(|node| node.is::<Camera>());
        let view = camera.and_then(|node| View::of_camera(scene, Some(node.id), now));
        let Some(view) = view.filter(|view| view.eye != self.projection.view.eye) else { return };
        let size = Vec2::new(film.x, film.y);
        let corners = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y, Vec2::ZERO];
        let [near, far] = [0.0, view.distance()]
            .map(|depth| corners.map(|corner| view.unproject(corner * size, depth, size)));
        let stroke = (1.0, theme::accent());
        self.projection.line(self.painter, far, stroke);
        (0..4).for_each(|corner| {
            self.projection.line(self.painter, [far[corner], near[corner]], stroke)
        });
    }

    /// Dims all but the part of the viewport that the camera's picture has.
    pub fn guide(&self, size: egui::Vec2) {
        let (whole, shade) = (self.projection.rect, theme::canvas().gamma_multiply(0.6));
        let inner = Rect::from_center_size(whole.center(), size);
        self.painter.rect_stroke(inner, 0.0, (whole.size().max_elem(), shade), StrokeKind::Outside);
        self.painter.rect_stroke(inner, 0.0, (1.0, theme::amber()), StrokeKind::Outside);
    }
}
