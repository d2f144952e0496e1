//! Lines and labels that are drawn over the viewport, and are not exported.

use egui::{Align2, Color32, Painter, Stroke, vec2};
use glam::{BVec3, DAffine3, DVec3, Vec3};

use super::pick;
use super::projection::{Projection, arrow};
use crate::app::session::Session;
use crate::app::theme::{self, icon};
use crate::geometry::Aabb;
use crate::render::View;
use crate::scene::kinds::{Camera, Lamp, Light};
use crate::sim::{Identity, Signals};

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
        for pickable in pick::pickables(world).chain(pick::rigid_bodies(world)) {
            colour(pickable.node)
                .inspect(|&colour| self.frame(pickable.local_bounds(), pickable.pose, colour));
        }
        for node in world
            .model
            .groups
            .iter()
            .filter(|group| group.is_deformable())
            .map(|group| group.recipe.node().id)
        {
            if let Some(colour) = colour(node) {
                pick::bounds(world, node).inspect(|&bounds| {
                    self.frame(bounds, DAffine3::IDENTITY, colour.gamma_multiply(0.5))
                });
            }
        }
    }

    fn badge(&self, symbol: &str, name: &str, at: Vec3, towards: Vec3) {
        if let Some(at) = self.projection.project(at) {
            arrow(
                self.painter,
                at,
                at + self.projection.vector_to_screen(towards.normalize_or_zero()) * 44.0,
                Stroke::new(1.5, theme::AMBER),
            );
            self.painter.circle_filled(at, 10.0, theme::PANEL);
            theme::write(self.painter, at, Align2::CENTER_CENTER, symbol, theme::AMBER);
            theme::write(
                self.painter,
                at + vec2(14.0, 0.0),
                Align2::LEFT_CENTER,
                name,
                theme::TEXT,
            );
        }
    }

    pub fn lights(&self) {
        let (scene, now, view) =
            (self.session.scene(), &self.session.player.status.now, self.projection.view);
        let signals = Signals::new(scene);
        for (node, light) in scene
            .active::<Light>()
            .filter_map(|(node, _)| Some((node, signals.drive::<Light>(node)?.at(now.time()))))
        {
            let pose = now.pose(light.frame).as_affine3();
            let (at, towards) = (
                pose.transform_point3(light.position),
                pose.transform_vector3(light.direction).normalize_or_zero(),
            );
            match light.lamp {
                Lamp::Directional => self.badge(
                    icon::SUN,
                    &node.name,
                    view.target - towards * 180.0 * self.projection.scale(view.target),
                    towards,
                ),
                Lamp::Point => self.badge(icon::LIGHTBULB, &node.name, at, Vec3::ZERO),
                Lamp::Spot | Lamp::Area => self.badge(icon::LIGHTBULB, &node.name, at, towards),
            }
        }
    }

    pub fn cameras(&self) {
        for (node, _) in self.session.scene().active::<Camera>() {
            let view = View::of_camera(
                self.session.scene(),
                Some(node.id),
                &self.session.player.status.now,
            );
            view.inspect(|view| {
                self.badge(icon::VIDEO_CAMERA, &node.name, view.eye, view.axes()[2])
            });
        }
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
        theme::write(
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
