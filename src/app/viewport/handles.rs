//! The transform gizmo, which moves, rotates and scales the selected node by editing its frame.

use std::f32::consts::TAU;

use egui::{CursorIcon, Painter, Pos2, Rect, Response, Stroke};
use glam::{Affine3, EulerRot, Quat, Vec3};

use super::pick;
use super::pointer::{Tool, press};
use super::projection::{Projection, arrow};
use crate::app::session::Session;
use crate::app::{templates, theme};
use crate::scene::kinds::Frame;
use crate::scene::{Edit, Node, NodeId, Value};

/// The length of a handle, and how near the pointer must be to it, in UI points.
const LENGTH: f32 = 64.0;
const PICK_RADIUS: f32 = 7.0;
const TRANSFORM_FIELDS: [&str; 3] = ["translate", "rotate", "scale"];

/// The gizmo's pivot and axes in world space, and the frame that it edits.
#[derive(Clone)]
struct Gizmo {
    node: NodeId,
    /// The frame to edit. Without one, the first drag makes it.
    frame: Option<NodeId>,
    fields: Frame,
    world_from_parent: Affine3,
    pivot: Vec3,
    axes: [Vec3; 3],
}

struct Drag {
    /// The gizmo when the drag began.
    gizmo: Gizmo,
    /// The axis whose handle is held. `None` if the object itself is dragged.
    axis: Option<usize>,
    from: Pos2,
    last: Pos2,
    /// Radians that the pointer has gone round the pivot, clockwise.
    swept: f32,
}

#[derive(Default)]
pub struct Handles {
    gizmo: Option<Gizmo>,
    highlighted: Option<usize>,
    drag: Option<Drag>,
}

impl Gizmo {
    fn of(session: &Session, tool: Tool) -> Option<Self> {
        let (scene, now, node) =
            (session.scene(), &session.player.status.now, session.scene().node(session.selected)?);
        let wired = if node.is::<Frame>() {
            Some(node.id)
        } else {
            node.value("frame")?.wired().first().copied()
        };
        // A frame that signals drive cannot be edited, so it becomes the parent of a new one.
        let is_free = |frame: &&std::sync::Arc<Node>| {
            !frame.muted
                && TRANSFORM_FIELDS
                    .iter()
                    .all(|name| frame.value(name).is_some_and(|value| value.wired().is_empty()))
        };
        let frame = wired.and_then(|id| scene.node(id)).filter(is_free);
        if tool == Tool::Lead || (frame.is_none() && node.is::<Frame>()) {
            return None;
        }
        let fields = frame
            .and_then(|frame| frame.read())
            .unwrap_or(Frame { parent: wired, ..Frame::default() });
        let own = now.pose(wired).as_affine3();
        Some(Self {
            node: node.id,
            frame: frame.map(|frame| frame.id),
            world_from_parent: now
                .pose(fields.parent.filter(|_| fields.follow.is_none()))
                .as_affine3(),
            fields,
            pivot: pick::bounds(&now.world, node.id)?.centre().as_vec3(),
            axes: Vec3::AXES.map(|axis| {
                if tool == Tool::Scale {
                    own.transform_vector3(axis).normalize_or(axis)
                } else {
                    axis
                }
            }),
        })
    }

    /// One handle, as a polyline on the screen.
    fn outline(&self, axis: usize, tool: Tool, projection: &Projection) -> Vec<Pos2> {
        let arm =
            |turns: usize| self.axes[(axis + turns) % 3] * LENGTH * projection.scale(self.pivot);
        let round = |step: u8| {
            Quat::from_axis_angle(self.axes[axis], TAU * f32::from(step) / 48.0) * arm(1)
        };
        let offsets: Vec<_> = if tool == Tool::Rotate {
            (0..=48).map(round).collect()
        } else {
            (2..=8).map(|step| arm(0) * step as f32 / 8.0).collect()
        };
        let points: Vec<_> = offsets
            .into_iter()
            .filter_map(|offset| projection.project(self.pivot + offset))
            .collect();
        // Hide a handle that points at the eye, since it cannot be dragged along.
        if Rect::from_points(&points).size().length() < 2.0 * PICK_RADIUS {
            Vec::new()
        } else {
            points
        }
    }
}

impl Drag {
    /// The frame's new translation, rotation and scale, for this position of the pointer.
    fn transform(
        &mut self,
        pointer: Pos2,
        tool: Tool,
        projection: &Projection,
    ) -> Option<[Vec3; 3]> {
        let Gizmo { pivot, fields: Frame { translate, rotate, scale, .. }, .. } = self.gizmo;
        let (parent_from_world, middle) =
            (self.gizmo.world_from_parent.inverse(), projection.project(pivot)?);
        let (before, now) = (std::mem::replace(&mut self.last, pointer) - middle, pointer - middle);
        self.swept += libm::atan2f(before.x * now.y - before.y * now.x, before.dot(now));
        let Some(index) = self.axis else {
            let shift =
                projection.vector_from_screen(pointer - self.from) * projection.scale(pivot);
            return Some([translate + parent_from_world.transform_vector3(shift), rotate, scale]);
        };
        let (axis, arm) = (self.gizmo.axes[index], LENGTH * projection.scale(pivot));
        let (flat, local_axis) = (
            projection.project(pivot + axis * arm)? - middle,
            parent_from_world.transform_vector3(axis),
        );
        let (arms, to_pivot) = (
            (pointer - self.from).dot(flat) / flat.length_sq(),
            parent_from_world.transform_point3(pivot) - translate,
        );
        Some(match tool {
            Tool::Rotate => {
                let sense = (axis.dot(projection.view.axes()[2])
                    * parent_from_world.matrix3.determinant())
                .signum();
                let (turn, [x, y, z]) = (
                    Quat::from_axis_angle(local_axis.normalize(), self.swept * sense),
                    rotate.map(f32::to_radians).to_array(),
                );
                let (z, y, x) =
                    (turn * Quat::from_euler(EulerRot::ZYX, z, y, x)).to_euler(EulerRot::ZYX);
                [
                    translate + to_pivot - turn * to_pivot,
                    Vec3::new(x, y, z).map(f32::to_degrees),
                    scale,
                ]
            }
            Tool::Scale => {
                let factor = libm::exp2f(arms);
                [
                    translate + to_pivot.project_onto(local_axis) * (1.0 - factor),
                    rotate,
                    scale * (1.0 + Vec3::AXES[index] * (factor - 1.0)),
                ]
            }
            _ => [translate + local_axis * arms * arm, rotate, scale],
        })
    }

    fn apply(&mut self, transform: [Vec3; 3], session: &mut Session) {
        if self.gizmo.frame.is_none() {
            let Some((edit, frame)) = templates::frame(session.scene(), self.gizmo.node) else {
                return;
            };
            session.edit(edit);
            self.gizmo.frame = Some(frame);
        }
        if let Some(frame) = self.gizmo.frame.and_then(|frame| session.scene().node(frame)) {
            // Round to four decimals, to keep the file readable. Adding 0 turns -0 into 0.
            let settings = TRANSFORM_FIELDS.iter().zip(transform).map(|(name, value)| {
                frame.setting(name, Value::Vector((value * 1e4).round() / 1e4 + 0.0))
            });
            session.edit(Edit::Many(settings.collect()));
        }
    }
}

impl Handles {
    /// True while the pointer is on a handle, or drags what is selected.
    pub fn interact(
        &mut self,
        response: &Response,
        projection: &Projection,
        tool: Tool,
        session: &mut Session,
    ) -> bool {
        self.gizmo = Gizmo::of(session, tool);
        let pointer = press(response)
            .or(response.hover_pos().filter(|_| !response.is_pointer_button_down_on()));
        let nearest = self.gizmo.as_ref().zip(pointer).and_then(|(gizmo, pointer)| {
            let points = (0..3).flat_map(|axis| {
                gizmo
                    .outline(axis, tool, projection)
                    .into_iter()
                    .map(move |at| (at.distance(pointer), axis))
            });
            points
                .filter(|near| near.0 < PICK_RADIUS)
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .map(|near| near.1)
        });
        if let Some((gizmo, from)) = self.gizmo.clone().zip(press(response)) {
            let is_held = |pickable: pick::Pickable| {
                pickable.node == gizmo.node
                    && !pickable.is_surrounding
                    && pickable.depth_under(from, projection).is_some()
            };
            self.drag = (nearest.is_some() || pick::pickables(session.world()).any(is_held))
                .then_some(Drag { gizmo, axis: nearest, from, last: from, swept: 0.0 });
        }
        self.drag.take_if(|_| !response.is_pointer_button_down_on());
        if let Some((drag, pointer)) = self.drag.as_mut().zip(response.interact_pointer_pos())
            && response.dragged()
            && pointer != drag.last
            && let Some(transform) = drag.transform(pointer, tool, projection)
        {
            drag.apply(transform, session);
        }
        self.highlighted = self.drag.as_ref().map_or(nearest, |drag| drag.axis);
        let is_active = self.highlighted.is_some() || self.drag.is_some();
        if is_active {
            response.ctx.set_cursor_icon(CursorIcon::Move);
        }
        is_active
    }

    pub fn paint(&self, painter: &Painter, projection: &Projection, tool: Tool) {
        for (gizmo, axis) in
            self.gizmo.iter().flat_map(|gizmo| (0..3).map(move |axis| (gizmo, axis)))
        {
            let stroke = Stroke::new(
                2.5,
                if self.highlighted == Some(axis) { theme::TEXT } else { theme::AXES[axis] },
            );
            match (tool, &gizmo.outline(axis, tool, projection)[..]) {
                (Tool::Move, &[from, .., to]) => arrow(painter, from, to, stroke),
                (Tool::Scale, &[from, .., to]) => {
                    painter.line_segment([from, to], stroke);
                    painter.rect_filled(
                        Rect::from_center_size(to, egui::Vec2::splat(9.0)),
                        1.0,
                        stroke.color,
                    );
                }
                (_, ring) => drop(painter.line(ring.to_vec(), stroke)),
            }
        }
    }
}
