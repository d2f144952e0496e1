//! The timeline panel: play, step, speed and the scrubber, above the plots that share its axis.

use egui::{
    Align2, Button, ComboBox, FontId, Rangef, Rect, Response, RichText, Sense, Stroke, Ui,
    UiBuilder, WidgetInfo, WidgetType, pos2,
};

use super::bindings::{self, Action};
use super::keyframes::{self, KeyEditor};
use super::plots::Plots;
use super::session::Session;
use super::theme::{self, icon};
use super::time_axis::Axis;
use crate::figures::clock;
use crate::timeline::Command;

/// The width of the controls and the legends, to the left of the time axis.
const MARGIN: f32 = 332.0;
const SPEEDS: [f64; 8] = [0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0];

/// Returns the action of the transport button that was clicked, if any.
pub fn timeline_ui(
    ui: &mut Ui,
    session: &mut Session,
    plots: &mut Plots,
    keys: &mut KeyEditor,
) -> Option<Action> {
    let (whole, _) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
    let (head, body) = whole.split_top_bottom_at_y(whole.top() + 30.0);
    let has_lane = !session.is_presenting();
    let (lane, body) = body.split_top_bottom_at_y(body.top() + if has_lane { 20.0 } else { 0.0 });
    let (status, step) = (&session.player.status, session.world().model.settings.step);
    let end = (status.frontier as f64 * step)
        .max(session.span()[1])
        .max(session.scene().duration())
        .max(keyframes::last_time(session.scene()))
        .max(step);
    let end = status
        .ghost
        .as_ref()
        .and_then(|ghost| Some(ghost.0.lock().samples().last()?.stats.time))
        .map_or(end, |ghost| ghost.max(end));
    let axis = Axis { pixels: Rangef::new(whole.left() + MARGIN, whole.right() - 6.0), end };

    let layout = egui::Layout::left_to_right(egui::Align::Center);
    let mut clicked = controls_ui(
        &mut ui
            .new_child(UiBuilder::new().max_rect(head.with_max_x(axis.pixels.min)).layout(layout)),
        session,
    );
    ruler_ui(ui, head, axis, session);
    let hovered = ui
        .ctx()
        .pointer_hover_pos()
        .filter(|_| ui.rect_contains_pointer(body.with_min_x(axis.pixels.min)));
    let shows_curves = keys.shows_curves && has_lane;
    if !shows_curves && body.height() > 40.0 {
        plots.ui(
            ui,
            body,
            axis,
            hovered.map_or(session.world().time(), |pointer| axis.time(pointer.x)),
            session,
        );
    }
    if let Some(pointer) = hovered {
        ui.painter().vline(pointer.x, body.y_range(), Stroke::new(1.0, theme::line()));
    }
    let area = Rect::from_x_y_ranges(axis.pixels.expand(5.0), whole.y_range());
    let response = ui.interact(area, ui.id().with("scrubber"), Sense::CLICK | Sense::DRAG);
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Other, true, "Timeline"));
    scrub(&response, axis, session);
    marks_ui(ui, head, axis, session);
    points_ui(ui, head, axis, session);
    if has_lane {
        let buttons = UiBuilder::new().max_rect(lane.with_max_x(axis.pixels.min)).layout(layout);
        clicked = clicked.or(key_buttons_ui(&mut ui.new_child(buttons), shows_curves, session));
        keys.lane_ui(ui, lane, axis, session);
    }
    if shows_curves {
        keys.curves_ui(ui, body, axis, session);
    }

    let x = axis.x(session.world().time().max(0.0));
    ui.painter().vline(
        x,
        Rangef::new(head.bottom() - 7.0, whole.bottom()),
        Stroke::new(1.5, theme::accent()),
    );
    ui.painter().circle_filled(pos2(x, head.bottom() - 7.0), 5.0, theme::accent());
    clicked
}

fn key_buttons_ui(ui: &mut Ui, shows_curves: bool, session: &Session) -> Option<Action> {
    ui.spacing_mut().interact_size.y = 18.0;
    let buttons = [
        (icon::DIAMOND, "Key", Action::SetKey, false),
        (icon::RECORD, "Auto-key", Action::AutoKey, session.auto_keys),
        (icon::BEZIER_CURVE, "Curves", Action::Curves, shows_curves),
    ];
    let clicked = buttons.map(|(symbol, label, action, is_on)| {
        let button = Button::selectable(is_on, format!("{symbol} {label}")).sense(Sense::CLICK);
        ui.add(button).on_hover_text(hint(ui, action, session)).clicked().then_some(action)
    });
    clicked.into_iter().flatten().next()
}

/// The label of an action's binding, and its shortcut.
fn hint(ui: &Ui, action: Action, session: &Session) -> String {
    let binding = bindings::of(action);
    let keys = binding.keys_text(ui.ctx(), &session.preferences);
    format!("{}{}", binding.label, keys.map(|keys| format!(" ({keys})")).unwrap_or_default())
}

fn scrub(response: &Response, axis: Axis, session: &mut Session) {
    let Some(pointer) = response.interact_pointer_pos() else { return };
    let (status, step) =
        (&session.player.status, session.world().model.steps_in(axis.time(pointer.x)));
    if status.playing || step != status.seeking.unwrap_or(status.now.world.step) {
        session.player.send(Command::Seek(step));
    }
}

/// Marks each edit, grab and steering input of the run's log on the timeline.
fn marks_ui(ui: &Ui, rect: Rect, axis: Axis, session: &Session) {
    for (index, mark) in session.player.status.marks.iter().enumerate() {
        let steps = [
            mark.steps[0],
            if mark.is_open { session.player.status.frontier } else { mark.steps[1] },
        ];
        let times = steps.map(|step| step as f64 * session.world().model.settings.step);
        let area = Rect::from_x_y_ranges(
            axis.x(times[0])..=axis.x(times[1]),
            Rangef::point(rect.bottom() - 7.0),
        )
        .expand2([2.0, 4.0].into());
        ui.painter().rect_filled(
            area,
            2.0,
            if mark.what == "edit" { theme::amber() } else { theme::green() },
        );
        let response = ui.interact(area, ui.id().with(("mark", index)), Sense::hover());
        response.widget_info(|| {
            WidgetInfo::labeled(WidgetType::Other, true, format!("Mark of {}", mark.what))
        });
        response.on_hover_ui(|ui| drop(ui.label(format!("{} at {:.2} s", mark.what, times[0]))));
    }
}

/// The in and out points, as brackets that can be dragged.
fn points_ui(ui: &Ui, rect: Rect, axis: Axis, session: &mut Session) {
    for (which, name) in ["In point", "Out point"].into_iter().enumerate() {
        let (x, inwards) = (axis.x(session.span()[which]), [5.0, -5.0][which]);
        let area =
            Rect::from_x_y_ranges(Rangef::point(x).expand(5.0), rect.top()..=rect.bottom() - 13.0);
        let response = ui
            .interact(area, ui.id().with(name), Sense::DRAG)
            .on_hover_cursor(egui::CursorIcon::ResizeHorizontal);
        response.widget_info(|| WidgetInfo::labeled(WidgetType::Other, true, name));
        if let Some(pointer) = response.interact_pointer_pos().filter(|_| response.dragged()) {
            let grain = f64::from(session.scene().settings().time_scale) / 100.0;
            session.mark(which, (axis.time(pointer.x) / grain).round() * grain);
        }
        let (top, bottom) = (rect.top() + 2.0, rect.bottom() - 1.0);
        let colour = if response.hovered() || session.points[which].is_some() {
            theme::text()
        } else {
            theme::faint()
        };
        ui.painter().line(
            vec![pos2(x + inwards, top), pos2(x, top), pos2(x, bottom), pos2(x + inwards, bottom)],
            Stroke::new(1.5, colour),
        );
        response.on_hover_text(format!("{name} of an export"));
    }
}

/// A button with the label and the shortcut of its action's binding. True if it was clicked.
fn button_ui(ui: &mut Ui, icon: &str, action: Action, session: &Session) -> bool {
    let binding = bindings::of(action);
    let response = ui.add(
        Button::new(RichText::new(icon).size(15.0))
            .min_size([28.0, 22.0].into())
            .sense(Sense::CLICK),
    );
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, binding.label));
    response.on_hover_text(hint(ui, action, session)).clicked()
}

fn controls_ui(ui: &mut Ui, session: &mut Session) -> Option<Action> {
    let mut clicked = None;
    for (icon, action) in [
        (icon::ARROW_COUNTER_CLOCKWISE, Action::Reset),
        (icon::SKIP_BACK, Action::Rewind),
        (icon::CARET_LEFT, Action::Step(-1)),
        (if session.player.status.playing { icon::PAUSE } else { icon::PLAY }, Action::Play),
        (icon::CARET_RIGHT, Action::Step(1)),
    ] {
        if button_ui(ui, icon, action, session) {
            clicked = Some(action);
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
    ui.monospace(format!("{:>10}", clock(session.world().time(), &session.scene().settings())));
    clicked
}

/// Ticks, the part that has been simulated, and where a seek is going.
fn ruler_ui(ui: &Ui, rect: Rect, axis: Axis, session: &Session) {
    let (painter, status, y) = (ui.painter(), &session.player.status, rect.bottom() - 7.0);
    let x_of = |step: i64| axis.x(step.max(0) as f64 * status.now.world.model.settings.step);
    painter.hline(axis.pixels, y, Stroke::new(4.0, theme::raised()));
    painter.hline(
        axis.pixels.min..=x_of(status.frontier),
        y,
        Stroke::new(4.0, theme::accent().gamma_multiply(0.4)),
    );
    if let Some(target) = status.seeking {
        painter.circle_stroke(pos2(x_of(target), y), 5.0, Stroke::new(1.0, theme::accent()));
    }
    let (unit, seconds) = session.scene().settings().time_unit();
    let axis = Axis { end: axis.end / seconds, ..axis };
    let spacing = theme::round_up(axis.end * 70.0 / f64::from(axis.pixels.span().max(70.0)));
    let decimals = (-libm::log10(spacing)).ceil().max(0.0) as usize;
    for time in (0..)
        .map(|tick| f64::from(tick) * spacing)
        .take_while(|&time| axis.x(time) < axis.pixels.max - 30.0)
    {
        painter.vline(axis.x(time), y - 16.0..=y - 2.0, Stroke::new(1.0, theme::line()));
        painter.text(
            pos2(axis.x(time) + 4.0, y - 4.0),
            Align2::LEFT_BOTTOM,
            format!("{time:.decimals$} {unit}"),
            FontId::proportional(11.0),
            theme::faint(),
        );
    }
}
