//! The export dialog, and the background job that writes the export.

mod options;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use egui::{
    Align2, Color32, ColorImage, Context, Grid, Id, Key, Modal, Rect, Sense, TextStyle,
    TextureHandle, Ui,
};

use super::chooser::Request;
use super::file_actions::FileActions;
use super::job::Job;
use super::session::Session;
use super::theme;
use super::viewport::{Layer, Viewport};
use crate::export::{ExportError, Exporter, RenderFn};
use crate::files::Pattern;
use crate::progress::Progress;
use crate::render::Shown;
use crate::sim::Cpu;
use crate::timeline::{Command, Script};
use options::{NUMBERED, Options};

/// The side of the square that the preview fits in, in points.
const PREVIEW: f32 = 280.0;

#[derive(Default)]
pub struct Export {
    asking: bool,
    options: Options,
    /// The options that `preview` and `estimate` were started for.
    estimated: Option<Options>,
    preview: Option<TextureHandle>,
    estimate: String,
    estimating: Option<Job<u64>>,
    /// Receives the output path once the user has chosen it.
    target: Option<Receiver<PathBuf>>,
    /// Its result is what to tell the user.
    job: Option<Job<String>>,
}

impl Export {
    /// That of the next export's pictures, in pixels.
    pub fn size(&self) -> egui::Vec2 {
        self.options.settings.size.map(|side| side as f32).into()
    }

    pub fn ask(&mut self, session: &mut Session, viewport: &Viewport) {
        session.player.send(Command::Play(false));
        (self.asking, self.estimated) = (true, None);
        let settings = &mut self.options.settings;
        settings.camera.take_if(|camera| session.scene().node(*camera).is_none());
        settings.overlays.plot.take_if(|plot| session.scene().node(*plot).is_none());
        (settings.overlays.velocities, settings.overlays.forces) =
            (viewport.shows(Layer::Velocities), viewport.shows(Layer::Forces));
        settings.camera = viewport.ride(session.scene()).or(settings.camera);
    }

    pub fn progress(&self) -> Option<&Progress> {
        self.job.as_ref().map(|job| &*job.progress)
    }

    pub fn dialog_ui(
        &mut self,
        ctx: &Context,
        session: &mut Session,
        file_actions: &mut FileActions,
        viewport: &Viewport,
    ) {
        if !self.asking {
            return;
        }
        let was_typing = ctx.text_edit_focused();
        let modal = Modal::new(Id::new("export")).show(ctx, |ui| {
            ui.set_width(450.0 + PREVIEW);
            ui.heading("Export");
            ui.weak("The run is played again, with your edits and grabs.");
            ui.add_space(6.0);
            ui.horizontal_top(|ui| {
                self.preview_ui(ui);
                ui.add_space(8.0);
                Grid::new("options")
                    .spacing([16.0, 6.0])
                    .show(ui, |ui| self.options.ui(ui, session, &self.estimate));
            });
            ui.add_space(6.0);
            ui.horizontal(|ui| ["Export…", "Cancel"].map(|label| ui.button(label).clicked())).inner
        });
        let (is_still, settings) = (self.options.is_still(), &mut self.options.settings);
        settings.span =
            if is_still { [session.world().time().max(0.0); 2] } else { session.span() };
        settings.view = viewport.own_view().filter(|_| settings.camera.is_none());
        settings.shown = Shown { helpers: settings.shown.helpers, ..viewport.shown() };

        let go =
            modal.inner[0] || (!was_typing && ctx.input(|input| input.key_pressed(Key::Enter)));
        self.asking = !(go || modal.inner[1] || modal.should_close());
        let (options, (extensions, suffix)) = (Some(self.options), self.options.file_name());
        if !self.asking {
            self.estimating = None;
        } else if self.estimated != options && !ctx.input(|input| input.pointer.any_down()) {
            let name = format!("estimate{suffix}.{}", extensions[0]);
            (self.estimated, self.estimate) = (options, "measuring…".into());
            let settings = &self.options.settings;
            let room = settings.overlays.room(settings.size).map(|side| side as f32);
            let size = room.map(|side| {
                (side * PREVIEW * ctx.pixels_per_point() / self.size().max_elem()).ceil() as u32
            });
            self.preview = viewport.preview(session, settings, size).map(|picture| {
                let picture =
                    ColorImage::from_rgba_unmultiplied(size.map(|side| side as usize), &picture);
                ctx.load_texture("export preview", picture, egui::TextureOptions::LINEAR)
            });
            self.estimating =
                Some(self.spawn_job(ctx, session, move |exporter, render, progress| {
                    exporter.estimate(Path::new(&name), render, progress)
                }));
        }
        if go {
            let (sender, target) = mpsc::channel();
            self.target = Some(target);
            file_actions.ask(
                Request::saving("Export", extensions, suffix, session),
                move |path, _| {
                    sender.send(if suffix == NUMBERED { numbered(path) } else { path }).ok();
                    Ok(())
                },
            );
        }
    }

    /// The playhead's frame, as the export will frame it.
    fn preview_ui(&self, ui: &mut Ui) {
        let (area, _) = ui.allocate_exact_size(egui::Vec2::splat(PREVIEW), Sense::hover());
        let (scale, settings) = (PREVIEW / self.size().max_elem(), &self.options.settings);
        let whole = Rect::from_center_size(area.center(), self.size() * scale);
        let (scene, plot) = whole.split_left_right_at_x(
            whole.left() + settings.overlays.room(settings.size)[0] as f32 * scale,
        );
        ui.painter().rect_filled(whole, 0.0, theme::canvas());
        if let Some(preview) = &self.preview {
            let all = Rect::from_min_max(egui::Pos2::ZERO, egui::pos2(1.0, 1.0));
            ui.painter().image(preview.id(), scene, all, Color32::WHITE);
        }
        if settings.overlays.plot.is_some() {
            let font = TextStyle::Body.resolve(ui.style());
            ui.painter().text(
                plot.center(),
                Align2::CENTER_CENTER,
                "plot",
                font,
                ui.visuals().weak_text_color(),
            );
        }
    }

    fn spawn_job<T: Send + 'static>(
        &self,
        ctx: &Context,
        session: &mut Session,
        work: impl FnOnce(Exporter, &mut RenderFn, &Progress) -> Result<T, ExportError> + Send + 'static,
    ) -> Job<T> {
        let (take, settings) = (session.take(), self.options.settings);
        let ghost = self.options.shows_ghost.then(|| session.ghost_take());
        Job::new(ctx, move |render, progress| {
            let document = Arc::new(take.recv().map_err(|error| error.to_string())?);
            let mut exporter = Exporter::new(document, settings, Cpu::new(true));
            exporter.ghost =
                ghost.and_then(|ghost| ghost.recv().ok()).map(|take| Script::new(Arc::new(take)));
            work(exporter, render, progress).map_err(|error| error.to_string())
        })
    }

    /// Starts the export once its file is chosen, keeps it going, and reports when it has ended.
    pub fn poll(&mut self, ctx: &Context, session: &mut Session, viewport: &Viewport) {
        if let Some(path) = self.target.as_ref().and_then(|target| target.try_recv().ok()) {
            session.notice = None;
            self.job = Some(self.spawn_job(ctx, session, move |exporter, render, progress| {
                let remarks = exporter.export(&path, render, progress)?;
                Ok(remarks.iter().fold(format!("Exported {}", path.display()), |all, remark| {
                    all + "; " + remark
                }))
            }));
        }
        if let Some(estimate) = Job::poll(&mut self.estimating, ctx, viewport) {
            self.estimate = estimate.map_or_else(
                |cause| format!("unknown: {cause}"),
                |bytes| format!("about {}", indicatif::DecimalBytes(bytes)),
            );
        }
        match Job::poll(&mut self.job, ctx, viewport) {
            Some(Ok(report)) => session.tell(report),
            Some(Err(cause)) => session.warn(format!("The export stopped: {cause}")),
            None => {}
        }
    }
}

/// Adds a frame-number pattern to the file name, unless it has one.
fn numbered(path: PathBuf) -> PathBuf {
    let (mut name, extension) =
        (path.file_stem().unwrap_or_default().to_owned(), path.extension().unwrap_or_default());
    name.push(NUMBERED);
    if Pattern::find(&path).is_some() {
        path
    } else {
        path.with_file_name(name).with_added_extension(extension)
    }
}
