//! Gravity and the selected source's velocity, as arrows whose tips can be dragged.

use std::sync::Arc;

use egui::{Align2, CursorIcon, Painter, Pos2, Response, Stroke, vec2};
use glam::{Mat3, Vec3};

use super::pick;
use super::pointer::press;
use super::projection::{Projection, arrow};
use crate::app::session::Session;
use crate::app::theme;
use crate::geometry::Shape;
use crate::scene::kinds::{Aim, Gravity, Source};
use crate::scene::{Edit, Node, Value};

const PICK_RADIUS: f32 = 10.0;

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

    /// The arrow of the selected Gravity node, or else of the first.
    fn of_gravity(session: &Session, projection: &Projection) -> Option<Self> {
        let (node, _) = session
            .scene()
            .active::<Gravity>()
            .min_by_key(|(node, _)| node.id != session.selected)?;
        let &Value::Vector(acceleration) = node.value("acceleration")? else { return None };
        Some(Self::new(node, projection.rect.right_top() + vec2(-70.0, 78.0), acceleration, 60.0))
    }

    fn of_source(session: &Session, projection: &Projection) -> Option<Self> {
        let node = session.scene().node(session.selected)?;
        let (source, pickable) = (
            node.read::<Source>()?,
            pick::pickables(session.world()).find(|pickable| pickable.node == node.id)?,
        );
        let direction = match *pickable.shape {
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
            pickable.pose.matrix3.as_mat3(),
            projection.project(pick::bounds(session.world(), node.id)?.centre().as_vec3())?,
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

    fn edit(&self) -> Edit {
        let rounded = |vector: Vec3| Value::Vector((vector * 1e3).round() / 1e3 + 0.0);
        if self.node.is::<Gravity>() {
            return self.node.setting("acceleration", rounded(self.vector));
        }
        let aim = |matrix: Mat3| {
            [
                ("aim", Value::Choice(Aim::Direction as usize)),
                ("direction", rounded((matrix * self.vector).normalize_or(Vec3::Y))),
            ]
        };
        let settings = self
            .local_from_world
            .into_iter()
            .flat_map(aim)
            .chain([("speed", Value::Number((self.vector.length() * 1e3).round() / 1e3))]);
        Edit::Many(settings.map(|(name, value)| self.node.setting(name, value)).collect())
    }
}

impl Vectors {
    /// True while the pointer is on a tip.
    pub fn interact(
        &mut self,
        response: &Response,
        projection: &Projection,
        session: &mut Session,
    ) -> bool {
        self.arrows =
            [Arrow::of_gravity(session, projection), Arrow::of_source(session, projection)]
                .into_iter()
                .flatten()
                .collect();
        let under = |pointer: Pos2| {
            self.arrows.iter().find(|arrow| arrow.tip(projection).distance(pointer) < PICK_RADIUS)
        };
        self.held = press(response)
            .map_or(self.held.take(), |from| under(from).cloned())
            .filter(|_| response.is_pointer_button_down_on());
        let is_active = self.held.is_some()
            || response
                .hover_pos()
                .filter(|_| !response.is_pointer_button_down_on())
                .and_then(under)
                .is_some();
        if let Some((arrow, pointer)) = self
            .held
            .as_mut()
            .zip(response.interact_pointer_pos())
            .filter(|_| response.drag_delta() != egui::Vec2::ZERO)
        {
            arrow.vector +=
                projection.vector_from_screen(pointer - arrow.tip(projection)) / arrow.scale;
            session.edit(arrow.edit());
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
            let (tip, size) = (shown.tip(projection), theme::figure(shown.vector.length().into()));
            let (colour, at, text) = if shown.node.is::<Gravity>() {
                (
                    theme::FAINT,
                    egui::pos2(shown.root.x, shown.root.y.min(tip.y - 8.0) - 6.0),
                    format!("g = {size} m/s²"),
                )
            } else {
                (theme::AMBER, tip - vec2(0.0, 10.0), format!("{size} m/s"))
            };
            arrow(painter, shown.root, tip, Stroke::new(2.0, colour));
            painter.circle_stroke(tip, 7.0, (1.0, colour));
            // The label gets a backing, since the scene behind it may be any colour.
            let label = painter.layout_no_wrap(text, egui::FontId::proportional(12.0), colour);
            let area = Align2::CENTER_BOTTOM.anchor_size(at, label.size());
            painter.rect_filled(
                area.expand2(vec2(4.0, 1.0)),
                3.0,
                theme::CANVAS.gamma_multiply(0.85),
            );
            painter.galley(area.min, label, colour);
        }
    }
}
