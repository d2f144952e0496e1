//! Gravity, the wind and the selected thing's velocity, as arrows whose tips can be dragged.

use std::sync::Arc;

use egui::{Align2, CursorIcon, Painter, Pos2, Response, Stroke, vec2};
use glam::{Mat3, Vec3};

use super::extent;
use super::pointer::{Tool, aim, press};
use super::projection::{Projection, arrow};
use crate::app::editing::{Draft, Moment, keys};
use crate::app::session::Session;
use crate::app::theme;
use crate::geometry::Shape;
use crate::scene::kinds::{Aim, Gravity, Particle, Particles, Source, Wind};
use crate::scene::{Node, Socket, Value};

const PICK_RADIUS: f32 = 10.0;

/// From the root of an arrow of no length to its tip, which would otherwise cover the thing.
const STUB: egui::Vec2 = vec2(-46.0, -46.0);

#[derive(Clone)]
struct Arrow {
    node: Arc<Node>,
    root: Pos2,
    vector: Vec3,
    /// UI points per unit of `vector`. It is fixed during a drag.
    scale: f32,
    /// Maps `vector` into the source's frame, for a source that emits in a single direction.
    local_from_world: Option<Mat3>,
}

#[derive(Default)]
pub struct Vectors {
    arrows: Vec<Arrow>,
    held: Option<Arrow>,
}

impl Arrow {
    /// The scale is the power of two that makes the arrow between half of `longest` and `longest`.
    fn new(node: &Arc<Node>, root: Pos2, vector: Vec3, longest: f32) -> Self {
        let length = Some(vector.length()).filter(|&length| length > 0.0).unwrap_or(10.0);
        Self {
            node: node.clone(),
            root,
            vector,
            scale: libm::exp2f(libm::log2f(longest / length).floor()),
            local_from_world: None,
        }
    }

    /// In a corner: the arrow of the selected force of a kind, or else of the first.
    fn of_force<T: crate::scene::Declared>(
        session: &Session,
        name: &str,
        root: Pos2,
    ) -> Option<Self> {
        let (node, _) =
            session.scene().active::<T>().min_by_key(|(node, _)| node.id != session.selected)?;
        Some(Self::new(
            node,
            root,
            keys::vector(session.scene(), node, name, session.time())?,
            60.0,
        ))
    }

    /// The velocity that the selected body or listed particle starts with.
    fn of_start(session: &Session, projection: &Projection) -> Option<Self> {
        let node = session.scene().node(session.selected).filter(|_| session.is_at_start())?;
        let velocity = match node.read::<Particles>() {
            Some(list) => list.rows.iter().nth(session.selected_row?)?.velocity,
            None if node.kind.output == Some(Socket::Particles) => {
                node.value("velocity")?.as_signal()?
            }
            None => return None,
        };
        let root = projection.project(extent::bounds(session, node.id)?.centre().as_vec3())?;
        Some(Self::new(node, root, velocity, 190.0))
    }

    fn of_source(session: &Session, projection: &Projection) -> Option<Self> {
        let node = session.scene().node(session.selected)?;
        let (source, placed) = (
            node.read::<Source>()?,
            extent::shapes(session.world()).find(|placed| placed.node == node.id)?,
        );
        let direction = match *placed.shape {
            _ if !["speed", "direction"]
                .iter()
                .all(|name| node.value(name).is_some_and(|value| value.wired().is_empty())) =>
            {
                return None;
            }
            _ if source.aim == Aim::Direction => Some(source.direction),
            Shape::Circle { normal, .. } => Some(normal.as_vec3()),
            Shape::Triangle([a, b, c]) => Some((b - a).cross(c - a).as_vec3()),
            _ => None,
        };
        let (matrix, root) = (
            placed.pose.matrix3.as_mat3(),
            projection.project(placed.bounds().centre().as_vec3())?,
        );
        let vector = direction
            .map_or(projection.vector_from_screen(vec2(1.0, -1.0)), |direction| matrix * direction)
            .normalize_or(Vec3::Y)
            * source.speed;
        Some(Self {
            local_from_world: direction.map(|_| matrix.inverse()),
            ..Self::new(node, root, vector, 190.0)
        })
    }

    fn tip(&self, projection: &Projection) -> Pos2 {
        self.root + projection.vector_to_screen(self.vector) * self.scale
    }

    /// Where it is picked up.
    fn grip(&self, projection: &Projection) -> Pos2 {
        if self.vector == Vec3::ZERO { self.root + STUB } else { self.tip(projection) }
    }

    fn write(&self, draft: &mut Draft, row: Option<usize>, moment: &Moment) {
        let rounded = |vector: Vec3| {
            let scale = libm::exp10f(2.0 - libm::log10f(vector.length().max(1e-20)).floor());
            (vector * scale).round() / scale + 0.0
        };
        let (node, vector) = (&self.node, rounded(self.vector));
        if node.is::<Source>() {
            if let Some(matrix) = self.local_from_world {
                draft.set(node.id, "aim", Value::Choice(Aim::Direction as usize));
                draft.set_vector(
                    node.id,
                    "direction",
                    rounded((matrix * vector).normalize_or(Vec3::Y)),
                );
            }
            draft.set_level_at(node, "speed", rounded(Vec3::X * vector.length()), moment);
        } else if node.is::<Particles>() {
            let set = |(index, old)| {
                if Some(index) == row { Particle { velocity: vector, ..old } } else { old }
            };
            draft.update(node.id, |list: Particles| Particles {
                rows: list.rows.iter().enumerate().map(set).collect(),
                ..list
            });
        } else {
            draft.set_level_at(
                node,
                if node.is::<Gravity>() { "acceleration" } else { "velocity" },
                vector,
                moment,
            );
        }
    }
}

impl Vectors {
    /// True while the pointer is on a tip.
    pub fn interact(
        &mut self,
        response: &Response,
        projection: &Projection,
        tool: Tool,
        session: &mut Session,
    ) -> bool {
        let corner = |drop| projection.rect.right_top() + vec2(-70.0, drop);
        let own =
            Arrow::of_source(session, projection).or_else(|| Arrow::of_start(session, projection));
        let gravity = Arrow::of_force::<Gravity>(session, "acceleration", corner(78.0));
        let wind = Arrow::of_force::<Wind>(session, "velocity", corner(190.0));
        self.arrows =
            [gravity, wind, own.filter(|_| tool == Tool::Move)].into_iter().flatten().collect();
        // A lesson offers its sliders instead.
        self.arrows.retain(|_| !session.presents_lesson);
        let under = |pointer: Pos2| {
            self.arrows.iter().find(|arrow| arrow.grip(projection).distance(pointer) < PICK_RADIUS)
        };
        self.held = press(response)
            .map_or(self.held.take(), |from| under(from).cloned())
            .filter(|_| response.is_pointer_button_down_on());
        let is_active = self.held.is_some() || aim(response).and_then(under).is_some();
        if let Some((arrow, pointer)) = self
            .held
            .as_mut()
            .zip(response.interact_pointer_pos())
            .filter(|_| response.drag_delta() != egui::Vec2::ZERO)
        {
            arrow.vector +=
                projection.vector_from_screen(pointer - arrow.tip(projection)) / arrow.scale;
            if pointer.distance(arrow.root) < PICK_RADIUS / 2.0 {
                arrow.vector = Vec3::ZERO;
            }
            let row = session.selected_row;
            session.draft(|draft, moment| arrow.write(draft, row, moment));
        }
        if is_active {
            response.ctx.set_cursor_icon(CursorIcon::Move);
        }
        is_active
    }

    pub fn paint(&self, painter: &Painter, projection: &Projection) {
        for shown in &self.arrows {
            let shown =
                self.held.as_ref().filter(|held| held.node.id == shown.node.id).unwrap_or(shown);
            let (tip, size) = (shown.grip(projection), theme::figure(shown.vector.length().into()));
            let above = egui::pos2(shown.root.x, shown.root.y.min(tip.y - 8.0) - 6.0);
            let (colour, at, text) = match shown.node.kind.name {
                "Gravity" => (theme::faint(), above, format!("g = {size} m/s²")),
                "Wind" => (theme::blue(), above, format!("wind {size} m/s")),
                _ => (theme::amber(), tip - vec2(0.0, 10.0), format!("{size} m/s")),
            };
            if shown.vector == Vec3::ZERO {
                painter.extend(egui::Shape::dashed_line(
                    &[shown.root, tip],
                    (1.0, colour),
                    3.0,
                    4.0,
                ));
            } else {
                arrow(painter, shown.root, tip, Stroke::new(2.0, colour));
            }
            painter.circle_stroke(tip, 7.0, (3.0, theme::canvas()));
            painter.circle_stroke(tip, 7.0, (1.0, colour));
            theme::tag(painter, at, Align2::CENTER_BOTTOM, text, colour);
        }
    }
}
