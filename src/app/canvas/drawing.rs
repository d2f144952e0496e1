//! The shapes of the canvas: where each node and pin is, and how they and the wires are painted.

use egui::emath::TSTransform;
use egui::epaint::CubicBezierShape;
use egui::text::{LayoutJob, TextWrapping};
use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Stroke, StrokeKind, pos2, vec2};

use super::pin::Pin;
use super::sheet::{Sheet, TITLE_HEIGHT};
use crate::app::theme::{self, icon};
use crate::scene::kinds::Note;
use crate::scene::{Node, NodeId, ROW_HEIGHT, Scene};

/// A node's rectangle. Positions in this file are in graph coordinates, before pan and zoom.
pub fn frame(node: &Node) -> Rect {
    Rect::from_min_size(
        node.position.unwrap_or_default().to_array().into(),
        node.size().to_array().into(),
    )
}

pub fn pins(node: &Node) -> impl Iterator<Item = (Pin, Pos2)> {
    let frame = frame(node);
    let input = move |(row, field)| {
        (
            Pin::Input(node.id, field),
            frame.min + vec2(0.0, TITLE_HEIGHT + ROW_HEIGHT * (row as f32 + 0.5)),
        )
    };
    node.pins()
        .enumerate()
        .map(input)
        .chain(node.kind.output.map(|_| (Pin::Output(node.id), output(node))))
}

fn output(node: &Node) -> Pos2 {
    frame(node).right_top() + vec2(0.0, TITLE_HEIGHT / 2.0)
}

pub fn grid(painter: &Painter, rect: Rect, to_screen: TSTransform) {
    let spacing = to_screen.scaling * if to_screen.scaling < 0.7 { 96.0 } else { 32.0 };
    let marks = |range: egui::Rangef, origin: f32| {
        let first = range.min + (origin - range.min).rem_euclid(spacing);
        (0..=(range.span() / spacing) as u32).map(move |index| first + index as f32 * spacing)
    };
    for y in marks(rect.y_range(), to_screen.translation.y) {
        for x in marks(rect.x_range(), to_screen.translation.x) {
            painter.rect_filled(
                Rect::from_center_size(pos2(x, y), vec2(1.5, 1.5)),
                0.0,
                theme::raised(),
            );
        }
    }
}

fn wire(painter: &Painter, from: Pos2, to: Pos2, colour: Color32, to_screen: TSTransform) {
    let pull = vec2(((to.x - from.x).abs() / 2.0).max(24.0), 0.0);
    let points = [from, from + pull, to - pull, to].map(|point| to_screen * point);
    painter.add(CubicBezierShape::from_points_stroke(
        points,
        false,
        Color32::TRANSPARENT,
        Stroke::new((2.0 * to_screen.scaling).max(1.2), colour),
    ));
}

/// Paints every wire, and highlights those of the selected node. One that enters or leaves a folded
/// group ends at its box.
pub fn wires(painter: &Painter, sheet: &Sheet, selected: NodeId, to_screen: TSTransform) {
    for node in sheet.scene.nodes().iter() {
        for (pin, to) in pins(node) {
            let Pin::Input(_, field) = pin else { continue };
            for from in node.values[field].wired().iter().filter_map(|&id| sheet.scene.node(id)) {
                let [start, end] = [from.id, node.id].map(|id| sheet.folded_round(id));
                if start.is_some() && start == end {
                    continue;
                }
                let strength = if [from.id, node.id].contains(&selected) { 1.0 } else { 0.6 };
                let colour = theme::socket_colour(from.kind.output).gamma_multiply(strength);
                let start = start.map_or(output(from), |area| area.right_center());
                wire(painter, start, end.map_or(to, |area| area.left_center()), colour, to_screen);
            }
        }
    }
}

/// The box of a group that is not folded.
pub fn backing(painter: &Painter, area: Rect, to_screen: TSTransform) {
    let fill = theme::violet().gamma_multiply(0.07);
    painter.rect(
        to_screen * area,
        5.0 * to_screen.scaling,
        fill,
        (1.0, theme::line()),
        StrokeKind::Inside,
    );
}

pub fn loose_wire(
    painter: &Painter,
    scene: &Scene,
    pin: Pin,
    pointer: Pos2,
    to_screen: TSTransform,
) {
    let (Pin::Output(id) | Pin::Input(id, _)) = pin;
    if let Some((_, fixed)) =
        scene.node(id).and_then(|node| pins(node).find(|(other, _)| *other == pin))
    {
        let (from, to) = if pin == Pin::Output(id) { (fixed, pointer) } else { (pointer, fixed) };
        wire(painter, from, to, theme::socket_colour(pin.socket(scene)), to_screen);
    }
}

pub fn node(
    painter: &Painter,
    node: &Node,
    frame: Rect,
    to_screen: TSTransform,
    selected: bool,
    troubled: bool,
) {
    let (zoom, mut painter) = (to_screen.scaling, painter.clone());
    let edge = match (selected, troubled) {
        (true, _) => Stroke::new(1.5, theme::accent()),
        (false, true) => Stroke::new(1.5, theme::warning()),
        (false, false) => Stroke::new(1.0, theme::line()),
    };
    painter.rect(
        to_screen * frame,
        5.0 * zoom,
        if node.muted { theme::panel() } else { theme::raised() },
        edge,
        StrokeKind::Inside,
    );
    painter.multiply_opacity(if node.muted { 0.4 } else { 1.0 });
    // Whole and half sizes only, or zooming would fill the font atlas.
    let font = |size: f32| FontId::proportional((2.0 * size * zoom).round().max(1.0) / 2.0);
    if let Some(note) = node.read::<Note>() {
        let words = painter.layout(
            note.text.to_string(),
            font(12.5),
            theme::amber(),
            (frame.width() - 16.0) * zoom,
        );
        painter.galley(to_screen * (frame.min + vec2(8.0, TITLE_HEIGHT)), words, theme::amber());
    }
    let text = |at: Pos2, anchor: Align2, text: &str, size: f32, colour: Color32| {
        let mut job = LayoutJob::simple_singleline(text.into(), font(size), colour);
        job.wrap = TextWrapping::truncate_at_width((frame.width() - 36.0) * zoom);
        let galley = painter.layout_job(job);
        painter.galley(anchor.anchor_size(to_screen * at, galley.size()).min, galley, colour);
    };
    let (symbol, colour) = if troubled {
        (icon::WARNING, theme::warning())
    } else {
        (theme::kind_icon(node.kind), theme::socket_colour(node.kind.output))
    };
    text(frame.min + vec2(15.0, TITLE_HEIGHT / 2.0), Align2::CENTER_CENTER, symbol, 15.0, colour);
    text(
        frame.min + vec2(28.0, TITLE_HEIGHT / 2.0),
        Align2::LEFT_CENTER,
        &node.name,
        13.5,
        theme::text(),
    );
    for (pin, at) in pins(node) {
        let (socket, wired) = match pin {
            Pin::Output(_) => (node.kind.output, true),
            Pin::Input(_, index) => {
                let (field, wired) =
                    (&node.kind.fields[index], !node.values[index].wired().is_empty());
                text(
                    at + vec2(11.0, 0.0),
                    Align2::LEFT_CENTER,
                    &theme::words(field.name),
                    12.0,
                    theme::faint(),
                );
                if field.means_all() && !wired {
                    text(
                        at + vec2(frame.width() - 10.0, 0.0),
                        Align2::RIGHT_CENTER,
                        "all",
                        12.0,
                        theme::text(),
                    );
                }
                (field.socket, wired)
            }
        };
        let colour = theme::socket_colour(socket);
        painter.circle(
            to_screen * at,
            4.0 * zoom,
            if wired { colour } else { theme::canvas() },
            (1.2, colour),
        );
    }
}
