//! The arrows, rings and bars at the middle of the selection.

use std::f32::consts::TAU;

use egui::{Painter, Pos2, Rect, Stroke};
use glam::{Quat, Vec3};

use super::extent;
use super::pointer::Tool;
use super::projection::{Projection, arrow};
use crate::app::editing::can_move;
use crate::app::session::Session;
use crate::app::theme;
use crate::scene::NodeId;
use crate::scene::kinds::Frame;

/// The length of a handle, and how near the pointer must be to it, in UI points.
pub const LENGTH: f32 = 64.0;
pub const PICK_RADIUS: f32 = 7.0;

#[derive(Clone)]
pub struct Gizmo {
    /// Those of the selection that can be moved now.
    pub nodes: Vec<NodeId>,
    pub tool: Tool,
    pub pivot: Vec3,
    pub axes: [Vec3; 3],
}

impl Gizmo {
    pub fn of(session: &Session, tool: Tool) -> Option<Self> {
        let (scene, mut nodes) = (session.scene(), session.selection());
        nodes.retain(|&id| {
            scene.node(id).is_some_and(|node| can_move(scene, node, session.is_at_start()))
        });
        let last =
            scene.node(*nodes.last().filter(|_| tool.transforms() && !session.is_presenting())?)?;
        let frame = if last.is::<Frame>() { Some(last.id) } else { last.wire("frame") };
        let is_local = tool == Tool::Scale || session.preferences.has_local_axes;
        let pose = session.player.status.now.pose(frame.filter(|_| is_local)).as_affine3();
        Some(Self {
            pivot: extent::bounds_of_all(session, &nodes)?.centre().as_vec3(),
            axes: Vec3::AXES.map(|axis| pose.transform_vector3(axis).normalize_or(axis)),
            nodes,
            tool,
        })
    }

    /// One handle, as a polyline on the screen.
    fn outline(&self, axis: usize, projection: &Projection) -> Vec<Pos2> {
        let arm =
            |turns: usize| self.axes[(axis + turns) % 3] * LENGTH * projection.scale(self.pivot);
        let round = |step: u8| {
            Quat::from_axis_angle(self.axes[axis], TAU * f32::from(step) / 48.0) * arm(1)
        };
        let offsets: Vec<_> = match self.tool {
            Tool::Rotate => (0..=48).map(round).collect(),
            _ => (3..=8).map(|step| arm(0) * step as f32 / 8.0).collect(),
        };
        let points = Vec::from_iter(
            offsets.into_iter().filter_map(|offset| projection.project(self.pivot + offset)),
        );
        // Hide a handle that points at the eye, since it cannot be dragged along.
        if Rect::from_points(&points).size().length() < 2.0 * PICK_RADIUS {
            Vec::new()
        } else {
            points
        }
    }

    /// The axis whose handle is under the pointer.
    pub fn axis_at(&self, pointer: Pos2, projection: &Projection) -> Option<usize> {
        let gaps = |axis| {
            self.outline(axis, projection).into_iter().map(move |at| (at.distance(pointer), axis))
        };
        let nearest = (0..3).flat_map(gaps).min_by(|a, b| a.0.total_cmp(&b.0))?;
        (nearest.0 < PICK_RADIUS).then_some(nearest.1)
    }

    pub fn paint(&self, painter: &Painter, projection: &Projection, highlighted: Option<usize>) {
        for (axis, colour) in theme::axes().into_iter().enumerate() {
            let stroke =
                Stroke::new(2.5, if highlighted == Some(axis) { theme::text() } else { colour });
            let outline = self.outline(axis, projection);
            if let (Tool::Move, &[from, .., to]) = (self.tool, &outline[..]) {
                arrow(painter, from, to, stroke);
                continue;
            }
            let tip = outline.last().copied().filter(|_| self.tool == Tool::Scale);
            painter.line(outline.clone(), (stroke.width + 2.0, theme::canvas()));
            painter.line(outline, stroke);
            if let Some(tip) = tip {
                painter.rect_filled(
                    Rect::from_center_size(tip, egui::Vec2::splat(9.0)),
                    1.0,
                    stroke.color,
                );
            }
        }
    }
}
