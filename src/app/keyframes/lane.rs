//! A diamond for each time that has keys. It stands for all the keys at that time.

use egui::{CursorIcon, Rect, Response, Sense, Ui, WidgetInfo, WidgetType, pos2};

use super::{EASES, time_at};
use crate::app::editing::keys::{self, Row};
use crate::app::session::Session;
use crate::app::theme;
use crate::app::time_axis::Axis;
use crate::scene::Node;
use crate::timeline::Command;

#[derive(Default)]
pub struct Lane {
    /// The keys under the pointer.
    pub pointed: Option<Vec<Row>>,
}

impl Lane {
    pub fn ui(
        &mut self,
        ui: &Ui,
        rect: Rect,
        axis: Axis,
        tracks: &[std::sync::Arc<Node>],
        session: &mut Session,
    ) {
        let mut all = Vec::new();
        for track in tracks {
            all.extend(
                keys::rows(track).iter().enumerate().map(|(row, key)| (key.time, (track.id, row))),
            );
        }
        all.sort_by(|a, b| a.0.total_cmp(&b.0));
        self.pointed = None;
        let mut last = f32::MIN;
        for together in all.chunk_by(|a, b| a.0 == b.0) {
            let (time, rows) = (together[0].0, Vec::from_iter(together.iter().map(|key| key.1)));
            let mut at = pos2(axis.x(time.into()), rect.center().y);
            // Keys that crowd into one pixel are not all drawn.
            if at.x < last + 1.0 || time < 0.0 {
                continue;
            }
            last = at.x;
            let area = Rect::from_center_size(at, [12.0, rect.height()].into());
            let response = ui.interact(area, ui.id().with(rows[0]), Sense::CLICK | Sense::DRAG);
            let label = format!("Key at {} s", theme::figure(time.into()));
            response.widget_info(|| WidgetInfo::labeled(WidgetType::Other, true, &label));
            let copies = ui.input(|input| input.modifiers.command);
            let pointer = response
                .interact_pointer_pos()
                .filter(|_| response.dragged() || response.drag_stopped());
            if let Some(new) = pointer.map(|pointer| time_at(pointer.x, axis, session)) {
                let left = if copies { theme::violet() } else { theme::canvas() };
                theme::diamond(ui.painter(), at, 5.5, left, theme::violet());
                at.x = axis.x(new.into());
                let text = format!("{} s", theme::figure(new.into()));
                theme::tag(
                    ui.painter(),
                    at + egui::vec2(12.0, 0.0),
                    egui::Align2::LEFT_CENTER,
                    text,
                    theme::text(),
                );
                if response.drag_stopped() {
                    session.draft(|draft, _| draft.move_keys(&rows, new, copies));
                }
            } else if response.clicked() {
                session.player.send(Command::Seek(session.world().model.steps_in(time.into())));
            }
            let fill = if response.hovered() { theme::text() } else { theme::violet() };
            theme::diamond(ui.painter(), at, 5.5, fill, theme::canvas());
            menu_ui(&response, &rows, session);
            if response.on_hover_cursor(CursorIcon::ResizeHorizontal).on_hover_text(label).hovered()
            {
                self.pointed = Some(rows);
            }
        }
    }
}

fn menu_ui(response: &Response, rows: &[Row], session: &mut Session) {
    response.context_menu(|ui| {
        if ui.button("Copy to the playhead").clicked() {
            session.draft(|draft, moment| draft.move_keys(rows, moment.time as f32, true));
        }
        if ui.button("Delete the key").clicked() {
            session.draft(|draft, moment| draft.remove_keys(rows, moment.time));
        }
        ui.separator();
        for (ease, help) in EASES {
            if ui.button(format!("{ease:?}")).on_hover_text(help).clicked() {
                let set = |&(track, row): &Row, draft: &mut crate::app::editing::Draft| {
                    draft.change_keys(track, 0.0, |keys| keys[row].ease = ease)
                };
                session.draft(|draft, _| rows.iter().for_each(|row| set(row, draft)));
            }
        }
    });
}
