//! Export GIF: its dialog, and the thread that films the run while the editor goes on.
//!
//! The thread simulates and encodes. It sends each stage back to be drawn, since the window's
//! OpenGL context is the one that is sure to exist.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;

use egui::{Context, DragValue, Grid, Id, Key, Modal, Ui};
use image::RgbImage;

use super::filing::{Filing, Purpose};
use super::session::Session;
use super::viewport::Viewport;
use crate::export::{DEFAULT_FPS, ExportError, Film, MAX_GIF_FPS, MAX_SIDE, Progress};
use crate::render::{Stage, View};
use crate::sim::Cpu;
use crate::timeline::Command;

struct Job {
    path: PathBuf,
    progress: Arc<Progress>,
    stages: Receiver<(Stage, [u32; 2])>,
    pictures: Sender<Option<RgbImage>>,
    thread: JoinHandle<Result<(), ExportError>>,
}

pub struct Export {
    asking: bool,
    size: [u32; 2],
    fps: f64,
    seconds: f64,
    from_viewport: bool,
    view: Option<View>,
    job: Option<Job>,
}

impl Default for Export {
    fn default() -> Self {
        Self {
            asking: false,
            size: [480, 360],
            fps: DEFAULT_FPS,
            seconds: 0.0,
            from_viewport: true,
            view: None,
            job: None,
        }
    }
}

impl Export {
    pub fn ask(&mut self, session: &Session) {
        (self.asking, self.seconds) = (true, session.scene().settings().duration.into());
    }

    pub fn progress(&self) -> Option<&Progress> {
        self.job.as_ref().map(|job| &*job.progress)
    }

    pub fn dialog_ui(
        &mut self,
        ctx: &Context,
        session: &mut Session,
        filing: &mut Filing,
        viewport: &Viewport,
    ) {
        if !self.asking {
            return;
        }
        let was_typing = ctx.text_edit_focused();
        let modal = Modal::new(Id::new("export")).show(ctx, |ui| {
            ui.heading("Export GIF");
            ui.weak("The run is played again from its start, with your edits and grabs.");
            ui.add_space(6.0);
            Grid::new("options").spacing([16.0, 6.0]).show(ui, |ui| self.options_ui(ui, session));
            ui.add_space(6.0);
            ui.horizontal(|ui| ["Export…", "Cancel"].map(|label| ui.button(label).clicked())).inner
        });
        let go =
            modal.inner[0] || (!was_typing && ctx.input(|input| input.key_pressed(Key::Enter)));
        self.asking = !(go || modal.inner[1] || modal.should_close());
        if go {
            self.view = viewport.own_view().filter(|_| self.from_viewport);
            filing.choose(Purpose::Export, session);
        }
    }

    fn options_ui(&mut self, ui: &mut Ui, session: &Session) {
        let mut row = |label, content: &mut dyn FnMut(&mut Ui)| {
            ui.label(label);
            ui.horizontal(content);
            ui.end_row();
        };
        row("Length", &mut |ui| {
            ui.add(
                DragValue::new(&mut self.seconds)
                    .range(0.0..=3600.0)
                    .speed(0.05)
                    .max_decimals(2)
                    .suffix(" s"),
            );
            let whole =
                session.player.status.frontier.max(0) as f64 * session.world().model.settings.step;
            if ui.button(format!("The whole run, {whole:.1} s")).clicked() {
                self.seconds = whole;
            }
        });
        row("Size", &mut |ui| {
            for side in &mut self.size {
                ui.add(DragValue::new(side).range(16..=MAX_SIDE).suffix(" px"));
            }
        });
        row("Frame rate", &mut |ui| {
            drop(
                ui.add(
                    DragValue::new(&mut self.fps)
                        .range(1.0..=MAX_GIF_FPS)
                        .max_decimals(0)
                        .suffix(" /s"),
                ),
            )
        });
        row("View", &mut |ui| {
            ui.radio_value(&mut self.from_viewport, true, "The viewport's");
            ui.radio_value(&mut self.from_viewport, false, "The scene's camera");
        });
    }

    pub fn start(&mut self, ctx: &Context, path: PathBuf, session: &mut Session) {
        let ((script_sender, script), (stage_sender, stages), (pictures, drawn)) =
            (mpsc::channel(), mpsc::channel(), mpsc::channel());
        session.notice = None;
        session.player.send(Command::Play(false));
        session.player.send(Command::Script(script_sender));
        let Self { view, seconds, fps, size, .. } = *self;
        let (document, progress) = (session.scene().clone(), Arc::<Progress>::default());
        let (ctx, target, shared) = (ctx.clone(), path.clone(), progress.clone());
        let thread = std::thread::spawn(move || {
            let film = Film {
                script: script.recv().map_err(|_| ExportError::Cancelled)?,
                document,
                view,
                seconds,
                fps,
                size,
                cpu: Cpu::new(true),
            };
            let mut photographer = |stage, size| {
                stage_sender.send((stage, size)).ok()?;
                ctx.request_repaint();
                drawn.recv().ok()?
            };
            film.export(&target, &mut photographer, &shared)
        });
        self.job = Some(Job { path, progress, stages, pictures, thread });
    }

    /// Draws the picture that the thread waits for, and reports when it has ended.
    pub fn serve(&mut self, ctx: &Context, session: &mut Session, viewport: &Viewport) {
        let Some(job) = &self.job else { return };
        ctx.request_repaint_after_secs(0.1);
        if let Ok((stage, size)) = job.stages.try_recv() {
            job.pictures.send(viewport.photograph(&stage, size)).ok();
        }
        if let Some(job) = self.job.take_if(|job| job.thread.is_finished()) {
            match job.thread.join() {
                Ok(Ok(())) => session.tell(format!("Exported {}", job.path.display())),
                Ok(Err(error)) => session.warn(format!("Nothing was exported: {error}")),
                Err(_) => session.warn("Nothing was exported: a bug in motes stopped it"),
            }
        }
    }

    /// Stops the thread, and waits for it to remove its unfinished file.
    pub fn abandon(&mut self) {
        if let Some(Job { progress, pictures, thread, .. }) = self.job.take() {
            progress.cancel();
            drop(pictures);
            thread.join().ok();
        }
    }
}
