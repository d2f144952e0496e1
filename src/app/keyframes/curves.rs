//! One track as curves against time, with keys that can be dragged and eased.

use std::sync::Arc;

use egui::{
    Align2, ComboBox, Rangef, Rect, Sense, Ui, UiBuilder, WidgetInfo, WidgetType, pos2, remap,
};
use glam::Vec3;

use super::{EASES, time_at};
use crate::app::editing::keys::{self, Row};
use crate::app::editing::tidy_number;
use crate::app::session::Session;
use crate::app::time_axis::Axis;
use crate::app::{backdrop, theme};
use crate::scene::kinds::{Key, Level};
use crate::scene::{Node, Scene};
use crate::sim::Curve;

#[derive(Default)]
pub struct Curves {
    /// The track that is shown, and its selected key.
    chosen: Option<Row>,
    pub pointed: Option<Row>,
    /// The values at the bottom and the top, which stay as they are during a drag.
    range: Option<Rangef>,
}

/// Whether a track drives only single numbers, which take its first part.
fn is_scalar(scene: &Scene, track: &Node) -> bool {
    scene.users(track.id).all(|user| {
        user.inputs().all(|(field, from)| from != track.id || user.kind.fields[field].width() == 1)
    })
}

impl Curves {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        rect: Rect,
        axis: Axis,
        tracks: &[Arc<Node>],
        session: &mut Session,
    ) {
        let (side, plot) = rect.shrink2([0.0, 2.0].into()).split_left_right_at_x(axis.pixels.min);
        let plot = plot.with_max_x(axis.pixels.max);
        backdrop::fill(ui, plot, theme::canvas());
        self.pointed = None;
        if tracks.is_empty() {
            let hint = "There are no keys. Click the diamond beside a field, or select a thing and press I.";
            return theme::write(
                ui.painter(),
                plot.center(),
                Align2::CENTER_CENTER,
                hint,
                theme::faint(),
            );
        }
        let shown = self
            .chosen
            .and_then(|(id, row)| Some((tracks.iter().position(|track| track.id == id)?, row)));
        let (mut index, row) = shown.unwrap_or_default();
        let side = &mut ui.new_child(UiBuilder::new().max_rect(side.shrink(4.0)));
        ComboBox::from_id_salt("track").width(240.0).show_index(
            side,
            &mut index,
            tracks.len(),
            |index| &*tracks[index].name,
        );
        let (track, keys) = (&tracks[index], keys::rows(&tracks[index]));
        let row = row.min(keys.len().saturating_sub(1));
        self.chosen = Some((track.id, row));
        if let Some(key) = keys.get(row) {
            ease_ui(side, (track.id, row), key, session);
        }
        self.plot_ui(ui, plot, axis, track, &keys, session);
    }

    fn plot_ui(
        &mut self,
        ui: &Ui,
        plot: Rect,
        axis: Axis,
        track: &Node,
        keys: &[Key],
        session: &mut Session,
    ) {
        let parts = if is_scalar(session.scene(), track) { 1 } else { 3 };
        let values = keys.iter().flat_map(|key| key.value.0.to_array().into_iter().take(parts));
        let (low, high) = values
            .fold((f32::MAX, f32::MIN), |(low, high), value| (low.min(value), high.max(value)));
        let margin = if low < high { 0.2 * (high - low) } else { low.abs().max(1.0) };
        self.range.take_if(|_| ui.ctx().dragged_id().is_none());
        let range = *self.range.get_or_insert(Rangef::new(low - margin, high + margin));
        let (painter, heights) = (ui.painter_at(plot.expand(5.0)), plot.y_range().flip());
        let place = |time: f64, value: f32| pos2(axis.x(time), remap(value, range, heights));
        let Some(curve) = track.read().map(Curve::new).filter(|_| !keys.is_empty()) else { return };
        for value in [low, high] {
            let at = place(axis.end, value);
            painter.hline(axis.pixels, at.y, (1.0, theme::raised()));
            theme::write(
                &painter,
                at,
                Align2::RIGHT_BOTTOM,
                theme::figure(value.into()),
                theme::faint(),
            );
        }
        for part in 0..parts {
            let colour = if parts == 1 { theme::violet() } else { theme::axes()[part] };
            let times = (0..=plot.width() as u32 / 2)
                .map(|step| axis.time(plot.left() + 2.0 * step as f32));
            painter.line(
                times.map(|time| place(time, curve.at(time)[part] as f32)).collect(),
                (1.5, colour),
            );
            for (row, key) in keys.iter().enumerate() {
                let (at, own) = (place(key.time.into(), key.value.0[part]), (track.id, row));
                let area = Rect::from_center_size(at, egui::Vec2::splat(12.0));
                let response =
                    ui.interact(area, ui.id().with((own, part)), Sense::CLICK | Sense::DRAG);
                response.widget_info(|| {
                    WidgetInfo::labeled(WidgetType::Other, true, format!("Curve key {row} {part}"))
                });
                self.pointed = self.pointed.or(response.hovered().then_some(own));
                if response.is_pointer_button_down_on() || response.clicked() {
                    self.chosen = Some(own);
                }
                if let Some(pointer) =
                    response.interact_pointer_pos().filter(|_| response.dragged())
                {
                    let (time, value) = (
                        time_at(pointer.x, axis, session),
                        tidy_number(remap(pointer.y, heights, range)),
                    );
                    let mut level = if parts == 1 { Vec3::splat(value) } else { key.value.0 };
                    level[part] = value;
                    // Two keys at one time would be a jump.
                    let time =
                        if keys.iter().any(|other| other.time == time) { key.time } else { time };
                    let moved = Key { time, value: Level(level), ..*key };
                    session.draft(|draft, _| {
                        draft.change_keys(track.id, 0.0, |keys| keys[row] = moved)
                    });
                }
                let fill = if self.chosen == Some(own) { theme::text() } else { colour };
                theme::diamond(&painter, at, 5.0, fill, theme::canvas());
            }
        }
    }
}

fn ease_ui(ui: &mut Ui, (track, row): Row, key: &Key, session: &mut Session) {
    ui.weak(format!("The key at {} s", theme::figure(key.time.into())));
    ui.horizontal(|ui| {
        for (ease, help) in EASES {
            if ui
                .selectable_label(key.ease == ease, format!("{ease:?}"))
                .on_hover_text(help)
                .clicked()
            {
                session
                    .draft(|draft, _| draft.change_keys(track, 0.0, |keys| keys[row].ease = ease));
            }
        }
    });
}
