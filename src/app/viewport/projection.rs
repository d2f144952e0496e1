//! Converts between world space and the viewport's screen space.

use egui::{Painter, Pos2, Rect, Stroke};
use glam::{Vec2, Vec3};

use crate::render::View;

#[derive(Clone, Copy)]
pub struct Projection {
    pub view: View,
    pub rect: Rect,
}

impl Projection {
    fn size(&self) -> Vec2 {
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

    /// The world vector, parallel to the screen, that has these components along the screen's axes.
    pub fn vector_from_screen(&self, flat: egui::Vec2) -> Vec3 {
        let [right, up, _] = self.view.axes();
        right * flat.x - up * flat.y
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

pub fn arrow(painter: &Painter, from: Pos2, to: Pos2, stroke: Stroke) {
    let back = (from - to).normalized() * (3.0 * stroke.width + 3.0).min(from.distance(to) / 2.0);
    painter.line_segment([from, to + back], stroke);
    painter.add(egui::Shape::convex_polygon(
        vec![to, to + back + back.rot90() * 0.45, to + back - back.rot90() * 0.45],
        stroke.color,
        Stroke::NONE,
    ));
}
