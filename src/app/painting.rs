//! Paints a drawing with egui.

use egui::epaint::TextShape;
use egui::{Align2, Color32, FontId, Painter, Pos2, Shape, Stroke};

use crate::figures::{Anchor, Colour, Drawing, Mark};

pub fn colour(Colour([red, green, blue, alpha]): Colour) -> Color32 {
    Color32::from_rgba_unmultiplied(red, green, blue, alpha)
}

/// `corner` is where its origin goes.
pub fn paint(painter: &Painter, corner: Pos2, drawing: Drawing) {
    let place = |point: glam::Vec2| corner + egui::vec2(point.x, point.y);
    for mark in drawing.0 {
        match mark {
            Mark::Line { points, width, colour: own, is_dashed } => {
                let (points, stroke) = (
                    Vec::from_iter(points.into_iter().map(place)),
                    Stroke::new(width, colour(own)),
                );
                match is_dashed {
                    true => painter.extend(Shape::dashed_line(&points, stroke, 6.0, 4.0)),
                    false => drop(painter.line(points, stroke)),
                }
            }
            Mark::Area { points, colour: own } => {
                painter.add(Shape::convex_polygon(
                    points.into_iter().map(place).collect(),
                    colour(own),
                    Stroke::NONE,
                ));
            }
            Mark::Dot { at, radius, colour: own } => {
                _ = painter.circle_filled(place(at), radius, colour(own))
            }
            Mark::Text { at, anchor, text, colour: own, backing } => {
                let words = painter.layout_no_wrap(
                    text,
                    FontId::proportional(Drawing::TEXT_SIZE),
                    colour(own),
                );
                let (align, angle) = match anchor {
                    Anchor::Start => (Align2::LEFT_CENTER, 0.0),
                    Anchor::Middle => (Align2::CENTER_CENTER, 0.0),
                    Anchor::End => (Align2::RIGHT_CENTER, 0.0),
                    Anchor::Upright => (Align2::CENTER_CENTER, -std::f32::consts::FRAC_PI_2),
                };
                let area = align.anchor_size(place(at), words.size());
                if let Some(backing) = backing {
                    painter.rect_filled(area.expand2([3.0, 0.0].into()), 3.0, colour(backing));
                }
                painter.add(
                    TextShape::new(area.min, words, colour(own))
                        .with_angle_and_anchor(angle, Align2::CENTER_CENTER),
                );
            }
        }
    }
}
