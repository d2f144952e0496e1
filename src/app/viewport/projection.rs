//! Converts between world space and the viewport's screen space.

use egui::{Painter, Pos2, Rect, Stroke};
use glam::{Vec2, Vec3};

use crate::app::editing::facing;
use crate::app::theme;
use crate::render::View;

/// A plane cannot be pointed at if the line of sight meets it at less than this, in radians.
const GRAZING: f32 = 0.06;

#[derive(Clone, Copy)]
pub struct Projection {
    pub view: View,
    pub rect: Rect,
}

impl Projection {
    pub fn size(&self) -> Vec2 {
        Vec2::new(self.rect.width(), self.rect.height())
    }

    /// The screen position of a point. `None` if it is behind the eye.
    pub fn project(&self, point: Vec3) -> Option<Pos2> {
        self.view
            .project(point, self.size())
            .filter(|pixel| pixel.is_finite())
            .map(|pixel| self.rect.min + egui::vec2(pixel.x, pixel.y))
    }

    pub fn unproject(&self, at: Pos2, depth: f32) -> Vec3 {
        self.view.unproject(
            Vec2::new(at.x - self.rect.left(), at.y - self.rect.top()),
            depth,
            self.size(),
        )
    }

    /// Metres per UI point, at the depth of `at`.
    pub fn scale(&self, at: Vec3) -> f32 {
        self.view.pixel_size(self.size()) * self.view.perspective_divisor(self.view.depth(at))
    }

    /// A world vector's components along the screen's axes, with no perspective or scaling.
    pub fn vector_to_screen(&self, vector: Vec3) -> egui::Vec2 {
        let [right, up, _] = self.view.axes();
        egui::vec2(vector.dot(right), -vector.dot(up))
    }

    /// The world vector in the plane that is drawn in that has these components along the screen's axes.
    pub fn vector_from_screen(&self, flat: egui::Vec2) -> Vec3 {
        let ([right, up, ahead], normal) = (self.view.axes(), facing(&self.view));
        let parallel = right * flat.x - up * flat.y;
        parallel - ahead * parallel.dot(normal) / ahead.dot(normal)
    }

    /// The point of a plane that is seen at `at`.
    pub fn on_plane(&self, at: Pos2, point: Vec3, normal: Vec3) -> Option<Vec3> {
        let origin = self.unproject(at, 0.0);
        let ray = (self.unproject(at, self.view.distance()) - origin).normalize();
        let reach = (point - origin).dot(normal) / ray.dot(normal);
        let is_seen = ray.dot(normal).abs() > GRAZING && (reach > 0.0 || self.view.orthographic);
        is_seen.then(|| origin + ray * reach)
    }

    /// The point that is seen at `at`, in the plane that is drawn in and that passes through `near`.
    pub fn in_the_air(&self, at: Pos2, near: Vec3) -> Vec3 {
        self.on_plane(at, near, facing(&self.view))
            .unwrap_or_else(|| self.unproject(at, self.view.depth(near)))
    }

    pub fn line(
        &self,
        painter: &Painter,
        points: impl IntoIterator<Item = Vec3>,
        stroke: impl Into<Stroke>,
    ) {
        let near = self.rect.expand(4000.0);
        let points = points
            .into_iter()
            .map_while(|point| self.project(point).filter(|&at| near.contains(at)));
        painter.line(points.collect(), stroke.into());
    }
}

/// An arrow with a dark edge, so that it shows on any background.
pub fn arrow(painter: &Painter, from: Pos2, to: Pos2, stroke: Stroke) {
    let back = (from - to).normalized() * (3.0 * stroke.width + 3.0).min(from.distance(to) / 2.0);
    let (edge, side) = (theme::canvas().gamma_multiply(0.8), back.rot90() * 0.45);
    let head = vec![to, to + back + side, to + back - side];
    painter.line_segment([from, to + back], (stroke.width + 2.0, edge));
    painter.add(egui::Shape::convex_polygon(head.clone(), edge, (2.0, edge)));
    painter.line_segment([from, to + back], stroke);
    painter.add(egui::Shape::convex_polygon(head, stroke.color, Stroke::NONE));
}
