//! The status bar: the size and cost of the run, problems, messages, and an export's progress.

use egui::{Align, Label, Layout, ProgressBar, RichText, Sense, Ui};

use super::export::Export;
use super::session::Session;
use super::theme::{self, icon};

pub fn status_ui(ui: &mut Ui, session: &mut Session, export: &Export) {
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 16.0;
        let status = &session.player.status;
        ui.weak(format!("{} particles", theme::count(status.now.world.alive() as u64)));
        ui.weak(format!("step {:.1} ms", status.step_time.as_secs_f64() * 1e3));
        ui.weak(format!("history {} / {} MB", status.history.0 >> 20, status.history.1 >> 20));
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if let Some(progress) = export.progress() {
                if ui.button("Cancel").clicked() {
                    progress.cancel();
                }
                ui.add(
                    ProgressBar::new(progress.fraction()).desired_width(180.0).text("Exporting"),
                );
            }
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| message_ui(ui, session));
        });
    });
}

/// The most pressing message. A click on a node's problem selects the node.
fn message_ui(ui: &mut Ui, session: &mut Session) {
    let (status, model) = (&session.player.status, &session.world().model);
    let (text, node) = if status.crashed {
        (
            "A bug in motes stopped the run. Your scene is safe: save it, or reset the run"
                .to_owned(),
            None,
        )
    } else if let Some(divergence) = &status.divergence {
        (divergence.to_string(), Some(divergence.node))
    } else if let Some(departure) = &status.departure {
        (departure.clone(), None)
    } else if let Some(notice) = &session.notice {
        if !notice.is_warning {
            return drop(ui.add(Label::new(&notice.text).truncate()));
        }
        (notice.text.clone(), None)
    } else if let Some(warning) =
        model.warnings().next().or_else(|| status.now.world.warnings().next())
    {
        let mut problems = model.problems.iter().cloned().chain(status.now.world.inaccuracies());
        (warning, problems.next().map(|problem| problem.node))
    } else {
        return drop(ui.weak("no problems"));
    };
    let label =
        Label::new(RichText::new(format!("{} {text}", icon::WARNING)).color(theme::WARNING));
    if let (true, Some(node)) = (ui.add(label.truncate().sense(Sense::click())).clicked(), node) {
        session.select(node);
    }
}
