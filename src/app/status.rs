//! The status bar: the size and cost of the run, problems, messages, and an export's progress.

use std::path::Path;
use std::sync::Arc;

use egui::{Align, Label, Layout, ProgressBar, RichText, Sense, Ui};

use super::bindings::{self, Action};
use super::export::Export;
use super::session::Session;
use super::theme::{self, icon};
use crate::assets::{self, SequenceFrame};
use crate::scene::kinds::Sequence;

#[derive(Default)]
pub struct StatusBar {
    /// The frame of a Sequence that was last described: its files, its index, and the words.
    described: Option<(Arc<Path>, u64, Option<String>)>,
}

impl StatusBar {
    /// Returns the action of the button that was clicked, if any.
    pub fn ui(&mut self, ui: &mut Ui, session: &mut Session, export: &Export) -> Option<Action> {
        let mut clicked = None;
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 16.0;
            let status = &session.player.status;
            let frame = self.frame_text(session).inspect(|&text| drop(ui.label(text)));
            if frame.is_none() || !session.world().groups.is_empty() {
                let alive = status.now.world.alive() as u64;
                ui.weak(format!(
                    "{} particle{}",
                    theme::count(alive),
                    if alive == 1 { "" } else { "s" }
                ));
            }
            ui.weak(format!("step {:.1} ms", status.step_time.as_secs_f64() * 1e3));
            ui.weak(format!("history {} / {} MB", status.history.0 >> 20, status.history.1 >> 20));
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if let Some(progress) = export.progress() {
                    if ui.button("Cancel").clicked() {
                        progress.cancel();
                    }
                    ui.add(
                        ProgressBar::new(progress.fraction())
                            .desired_width(180.0)
                            .text("Exporting"),
                    );
                }
                if session.notice.as_ref().is_some_and(|notice| notice.offers_take) {
                    let button = ui.button(bindings::of(Action::SaveTake).label);
                    clicked = button.clicked().then_some(Action::SaveTake);
                }
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| message_ui(ui, session));
            });
        });
        clicked
    }

    /// Says which file the scene's first Sequence shows, and what is in it.
    fn frame_text(&mut self, session: &Session) -> Option<&str> {
        let (_, sequence) = session.scene().active::<Sequence>().next()?;
        let frame = sequence.frame_at(session.world().time());
        self.described.take_if(|(files, index, _)| (&*files, *index) != (&sequence.files, frame));
        let described = self.described.get_or_insert_with(|| {
            (sequence.files.clone(), frame, describe_frame(&sequence.files, frame))
        });
        described.2.as_deref()
    }
}

fn describe_frame(path: &Path, frame: u64) -> Option<String> {
    let (count, what) = match assets::sequence_frame(path, frame).ok()? {
        SequenceFrame::Mesh(mesh) => (mesh.triangles.len(), "triangles"),
        SequenceFrame::Particles(states) => (states.len(), "particles"),
    };
    let files = assets::series(path).ok()?;
    let index = assets::file_of_frame(&files, frame);
    let (number, count) = (files[index].0, theme::count(count as u64));
    Some(format!("frame {number}, file {} of {}: {count} {what}", index + 1, files.len()))
}

/// Whether the run is not to be trusted, or something has failed.
pub fn is_troubled(session: &Session) -> bool {
    let (status, world) = (&session.player.status, session.world());
    status.crashed
        || session.notice.as_ref().is_some_and(|notice| notice.is_warning)
        || world.model.warnings().chain(world.warnings()).next().is_some()
}

/// The most pressing message. A click on a node's problem selects the node.
pub fn message_ui(ui: &mut Ui, session: &mut Session) {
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
        Label::new(RichText::new(format!("{} {text}", icon::WARNING)).color(theme::warning()));
    if let (true, Some(node)) = (ui.add(label.truncate().sense(Sense::click())).clicked(), node) {
        session.select(node);
    }
}
