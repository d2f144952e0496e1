//! Lines and labels that are drawn over the viewport, and are not exported.

use egui::{Align2, Color32, Painter, Rect, Stroke, StrokeKind, vec2};
use glam::{BVec3, DAffine3, DVec3, Vec2};

use super::extent;
use super::projection::{Projection, arrow};
use crate::app::session::Session;
use crate::app::theme;
use crate::geometry::Aabb;
use crate::render::View;
use crate::scene::kinds::{Camera, Particles, Springs};
use crate::sim::Identity;

/// With more particles than this, only some have an arrow.
const MOST_ARROWS: usize = 400;
/// The length of a full-scale arrow, in UI points.
const LONGEST_ARROW: f32 = 70.0;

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
            selection.contains(&node).then_some(theme::ACCENT).or(of_all.then_some(theme::FAINT))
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
            self.projection.line(self.painter, ends, (2.0, theme::ACCENT));
        }
        let pinned =
            extent::pinned(world).filter(|held| selection.contains(&held.0)).map(|held| held.1);
        let listed = self
            .listed()
            .into_iter()
            .flatten()
            .filter_map(|particle| extent::position(world, particle));
        for at in pinned.chain(listed).filter_map(|point| self.projection.project(point)) {
            self.painter.circle_stroke(at, 9.0, (4.0, theme::CANVAS));
            self.painter.circle_stroke(at, 9.0, (2.0, theme::ACCENT));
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
        let stroke = (1.0, theme::ACCENT);
        self.projection.line(self.painter, far, stroke);
        (0..4).for_each(|corner| {
            self.projection.line(self.painter, [far[corner], near[corner]], stroke)
        });
    }

    /// Dims all but the part of the viewport that the camera's picture has.
    pub fn guide(&self, size: egui::Vec2) {
        let (whole, shade) = (self.projection.rect, theme::CANVAS.gamma_multiply(0.6));
        let inner = Rect::from_center_size(whole.center(), size);
        self.painter.rect_stroke(inner, 0.0, (whole.size().max_elem(), shade), StrokeKind::Outside);
        self.painter.rect_stroke(inner, 0.0, (1.0, theme::AMBER), StrokeKind::Outside);
    }

    /// Each particle's velocity, or else the net force that changed it in the last step.
    pub fn arrows(&self, of_force: bool) {
        let (world, before) =
            (self.session.world(), self.session.player.status.now.trail.worlds().next());
        let stride = world.alive().div_ceil(MOST_ARROWS).next_power_of_two() as u64;
        let mut arrows = Vec::new();
        for (model, group) in world.model.groups.iter().zip(&world.groups) {
            let force = |index: usize| {
                let (earlier, at) = before?
                    .find(Identity { node: model.recipe.node().id, birth: group.births[index] })?;
                Some(
                    (group.velocity(index) - before?.groups[earlier].velocity(at))
                        * group.matter.mass.get(index)
                        / world.model.settings.step as f32,
                )
            };
            let chosen =
                (0..group.len()).filter(|&index| group.births[index].is_multiple_of(stride));
            arrows.extend(chosen.filter_map(|index| {
                Some((
                    group.position(index),
                    if of_force { force(index)? } else { group.velocity(index) },
                ))
            }));
        }
        // The scale ignores the largest tenth, or each bounce would shrink every other arrow.
        arrows.sort_by(|a, b| a.1.length().total_cmp(&b.1.length()));
        let full = libm::exp2f(
            libm::log2f(
                arrows.get(arrows.len() * 9 / 10).map_or(1.0, |arrow| arrow.1.length()).max(1e-12),
            )
            .ceil(),
        );
        let (stroke, unit, row) = if of_force {
            (Stroke::new(1.2, theme::ROSE), "N, net", 48.0)
        } else {
            (Stroke::new(1.2, theme::GREEN), "m/s", 32.0)
        };
        for (at, vector) in arrows
            .into_iter()
            .filter_map(|(at, vector)| Some((self.projection.project(at)?, vector)))
        {
            arrow(
                self.painter,
                at,
                at + self.projection.vector_to_screen((vector / full).clamp_length_max(3.0))
                    * LONGEST_ARROW,
                stroke,
            );
        }
        let key = self.projection.rect.left_bottom() + vec2(12.0, -row);
        arrow(self.painter, key, key + vec2(LONGEST_ARROW, 0.0), stroke);
        theme::tag(
            self.painter,
            key + vec2(LONGEST_ARROW + 6.0, 0.0),
            Align2::LEFT_CENTER,
            format!("{} {unit}", theme::figure(full.into())),
            stroke.color,
        );
    }

    /// A bar of a round number of metres, for a view with no perspective.
    pub fn scale_bar(&self) {
        let scale = self.projection.scale(self.projection.view.target);
        let metres = theme::round_up(f64::from(scale) * 60.0);
        let (left, right) = (
            self.projection.rect.left_bottom() + vec2(12.0, -12.0),
            vec2(metres as f32 / scale, 0.0),
        );
        self.painter.line(
            vec![left - vec2(0.0, 6.0), left, left + right, left + right - vec2(0.0, 6.0)],
            Stroke::new(1.5, theme::TEXT),
        );
        theme::write(
            self.painter,
            left + right + vec2(6.0, -3.0),
            Align2::LEFT_CENTER,
            format!("{} m", metres as f32),
            theme::TEXT,
        );
    }
}
