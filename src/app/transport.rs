//! The timeline panel: play, step, speed and the scrubber, above the plots that share its axis.

use egui::{
    Align2, Button, ComboBox, FontId, Rangef, Rect, Response, RichText, Sense, Stroke, Ui,
    UiBuilder, WidgetInfo, WidgetType, pos2, remap,
};

use super::plots;
use super::session::Session;
use super::theme::{self, icon};
use crate::timeline::Command;

/// The width of the controls and the legends, to the left of the time axis.
const MARGIN: f32 = 332.0;
const SPEEDS: [f64; 8] = [0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0];

/// Where time lies across the panel.
#[derive(Clone, Copy)]
pub struct Axis {
    pub pixels: Rangef,
    /// The time at its right end, in seconds.
    pub end: f64,
}

impl Axis {
    pub fn x(&self, time: f64) -> f32 {
        remap((time / self.end) as f32, 0.0..=1.0, self.pixels)
    }

    fn time(&self, x: f32) -> f64 {
        f64::from(egui::remap_clamp(x, self.pixels, 0.0..=1.0)) * self.end
    }
}

pub fn timeline_ui(ui: &mut Ui, session: &mut Session) {
    let (whole, _) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
    let (head, body) = whole.split_top_bottom_at_y(whole.top() + 30.0);
    let (status, step) = (&session.player.status, session.world().model.settings.step);
    let end =
        (status.frontier as f64 * step).max(session.scene().settings().duration.into()).max(step);
    let axis = Axis { pixels: Rangef::new(whole.left() + MARGIN, whole.right() - 6.0), end };

    let layout = egui::Layout::left_to_right(egui::Align::Center);
    controls_ui(
        &mut ui
            .new_child(UiBuilder::new().max_rect(head.with_max_x(axis.pixels.min)).layout(layout)),
        session,
    );
    ruler_ui(ui, head, axis, session);
    plots::plots_ui(ui, body, axis, session);

    let area = Rect::from_x_y_ranges(axis.pixels.expand(5.0), whole.y_range());
    let response = ui.interact(area, ui.id().with("scrubber"), Sense::CLICK | Sense::DRAG);
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Other, true, "Timeline"));
    scrub(&response, axis, session);

    let x = axis.x(session.world().time().max(0.0));
    ui.painter().vline(
        x,
        Rangef::new(head.bottom() - 7.0, whole.bottom()),
        Stroke::new(1.5, theme::ACCENT),
    );
    ui.painter().circle_filled(pos2(x, head.bottom() - 7.0), 5.0, theme::ACCENT);
}

fn scrub(response: &Response, axis: Axis, session: &mut Session) {
    let Some(pointer) = response.interact_pointer_pos() else { return };
    let (status, step) =
        (&session.player.status, session.world().model.steps_in(axis.time(pointer.x)));
    if status.playing || step != status.seeking.unwrap_or(status.world.step) {
        session.player.send(Command::Seek(step));
    }
}

fn controls_ui(ui: &mut Ui, session: &mut Session) {
    let button = |ui: &mut Ui, icon: &str, name: &str| {
        let response = ui.add(
            Button::new(RichText::new(icon).size(15.0))
                .min_size([28.0, 22.0].into())
                .sense(Sense::CLICK),
        );
        response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, name));
        response.on_hover_text(name).clicked()
    };
    if button(ui, icon::ARROW_COUNTER_CLOCKWISE, "Reset") {
        session.reset();
    }
    let (play_icon, play) =
        if session.player.status.playing { (icon::PAUSE, "Pause") } else { (icon::PLAY, "Play") };
    for (icon, name, command) in [
        (icon::SKIP_BACK, "Go to the start", Command::Seek(0)),
        (icon::CARET_LEFT, "Step back", Command::Step(-1)),
        (play_icon, play, Command::TogglePlay),
        (icon::CARET_RIGHT, "Step forwards", Command::Step(1)),
    ] {
        if button(ui, icon, name) {
            session.player.send(command);
        }
    }
    ComboBox::from_id_salt("speed")
        .width(58.0)
        .selected_text(format!("{}×", session.speed))
        .show_ui(ui, |ui| {
            for speed in SPEEDS {
                if ui.selectable_value(&mut session.speed, speed, format!("{speed}×")).clicked() {
                    session.player.send(Command::Speed(speed));
                }
            }
        });
    let decimals =
        (-libm::log10(session.world().model.settings.step)).ceil().clamp(0.0, 6.0) as usize;
    ui.monospace(format!("{:8.decimals$} s", session.world().time()));
}

/// Ticks, the part that has been simulated, and where a seek is going.
fn ruler_ui(ui: &Ui, rect: Rect, axis: Axis, session: &Session) {
    let (painter, status, y) = (ui.painter(), &session.player.status, rect.bottom() - 7.0);
    let x_of = |step: i64| axis.x(step.max(0) as f64 * status.world.model.settings.step);
    painter.hline(axis.pixels, y, Stroke::new(4.0, theme::RAISED));
    painter.hline(
        axis.pixels.min..=x_of(status.frontier),
        y,
        Stroke::new(4.0, theme::ACCENT.gamma_multiply(0.4)),
    );
    if let Some(target) = status.seeking {
        painter.circle_stroke(pos2(x_of(target), y), 5.0, Stroke::new(1.0, theme::ACCENT));
    }
    let least = axis.end * 70.0 / f64::from(axis.pixels.span().max(70.0));
    let decade = libm::exp10(libm::log10(least).floor());
    let spacing = [1.0, 2.0, 5.0]
        .map(|factor| factor * decade)
        .into_iter()
        .find(|&spacing| spacing >= least)
        .unwrap_or(10.0 * decade);
    let decimals = (-libm::log10(spacing)).ceil().max(0.0) as usize;
    for time in (0..)
        .map(|tick| f64::from(tick) * spacing)
        .take_while(|&time| axis.x(time) < axis.pixels.max - 30.0)
    {
        painter.vline(axis.x(time), y - 16.0..=y - 2.0, Stroke::new(1.0, theme::LINE));
        painter.text(
            pos2(axis.x(time) + 4.0, y - 4.0),
            Align2::LEFT_BOTTOM,
            format!("{time:.decimals$} s"),
            FontId::proportional(11.0),
            theme::FAINT,
        );
    }
}
