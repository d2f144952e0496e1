//! The export dialog, and the background job that writes the export.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use egui::{ComboBox, Context, DragValue, Grid, Id, Key, Modal, Ui};

use super::chooser::Request;
use super::file_actions::FileActions;
use super::job::Job;
use super::session::Session;
use super::viewport::{Layer, Viewport};
use crate::export::{
    DATA_EXTENSIONS, DEFAULT_FPS, ExportError, ExportSettings, Exporter, MAX_GIF_FPS, MAX_SIDE,
    Overlays, RenderFn,
};
use crate::files::Pattern;
use crate::formats::ply::Up;
use crate::progress::Progress;
use crate::render::Shown;
use crate::scene::kinds::{Camera, Plot};
use crate::scene::{Declared, NodeId, Scene};
use crate::sim::Cpu;
use crate::timeline::{Command, Script};

const NUMBERED: &str = "%04d";
/// Each format's label, its extensions, and the suffix for the stem of the file name.
const FORMATS: [(&str, &[&str], &str); 9] = [
    ("GIF", &["gif"], ""),
    ("MP4 video", &["mp4"], ""),
    ("PNG of the playhead", &["png"], ""),
    ("JPEG of the playhead", &["jpg", "jpeg"], ""),
    ("PNG frames", &["png"], NUMBERED),
    ("JPEG frames", &["jpg", "jpeg"], NUMBERED),
    ("PLY particles", &["ply"], NUMBERED),
    ("OBJ surfaces", &["obj"], NUMBERED),
    ("PC2 cache of the surfaces", &["pc2"], ""),
];

pub struct Export {
    asking: bool,
    /// An index into `FORMATS`.
    format: usize,
    settings: ExportSettings,
    shows_ghost: bool,
    /// The format and the settings that `estimate` was started for.
    estimated: Option<(usize, ExportSettings)>,
    estimate: String,
    estimating: Option<Job<u64>>,
    /// Receives the output path once the user has chosen it.
    target: Option<Receiver<PathBuf>>,
    job: Option<Job<PathBuf>>,
}

impl Default for Export {
    fn default() -> Self {
        let settings = ExportSettings {
            span: [0.0; 2],
            fps: DEFAULT_FPS,
            size: [480, 360],
            view: None,
            camera: None,
            shown: Shown::default(),
            transparent: false,
            up: Up::Y,
            overlays: Overlays::default(),
        };
        Self {
            asking: false,
            format: 0,
            settings,
            shows_ghost: false,
            estimated: None,
            estimate: String::new(),
            estimating: None,
            target: None,
            job: None,
        }
    }
}

impl Export {
    /// That of the next export's pictures, in pixels.
    pub fn size(&self) -> egui::Vec2 {
        self.settings.size.map(|side| side as f32).into()
    }

    pub fn ask(&mut self, session: &mut Session, viewport: &Viewport) {
        session.player.send(Command::Play(false));
        (self.asking, self.estimated) = (true, None);
        self.settings.camera.take_if(|camera| session.scene().node(*camera).is_none());
        self.settings.overlays.plot.take_if(|plot| session.scene().node(*plot).is_none());
        (self.settings.overlays.velocities, self.settings.overlays.forces) =
            (viewport.shows(Layer::Velocities), viewport.shows(Layer::Forces));
        self.settings.camera = viewport.ride(session.scene()).or(self.settings.camera);
    }

    pub fn progress(&self) -> Option<&Progress> {
        self.job.as_ref().map(|job| &*job.progress)
    }

    fn extension(&self) -> &'static str {
        FORMATS[self.format].1[0]
    }

    fn is_still(&self) -> bool {
        matches!(FORMATS[self.format], (_, ["png" | "jpg", ..], ""))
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
            ui.set_width(400.0);
            ui.heading("Export");
            ui.weak("The run is played again, with your edits and grabs.");
            ui.add_space(6.0);
            Grid::new("options").spacing([16.0, 6.0]).show(ui, |ui| self.options_ui(ui, session));
            ui.add_space(6.0);
            ui.horizontal(|ui| ["Export…", "Cancel"].map(|label| ui.button(label).clicked())).inner
        });
        self.settings.span =
            if self.is_still() { [session.world().time().max(0.0); 2] } else { session.span() };
        (self.settings.view, self.settings.shown) =
            (viewport.own_view().filter(|_| self.settings.camera.is_none()), viewport.shown());

        let go =
            modal.inner[0] || (!was_typing && ctx.input(|input| input.key_pressed(Key::Enter)));
        self.asking = !(go || modal.inner[1] || modal.should_close());
        let (options, (_, extensions, suffix)) =
            (Some((self.format, self.settings)), FORMATS[self.format]);
        if !self.asking {
            self.estimating = None;
        } else if self.estimated != options && !ctx.input(|input| input.pointer.any_down()) {
            let name = format!("estimate{suffix}.{}", extensions[0]);
            (self.estimated, self.estimate) = (options, "measuring…".into());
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

    fn options_ui(&mut self, ui: &mut Ui, session: &mut Session) {
        let mut row = |label, is_enabled, content: &mut dyn FnMut(&mut Ui)| {
            ui.label(label);
            ui.add_enabled_ui(is_enabled, |ui| ui.horizontal(content));
            ui.end_row();
        };
        row("Format", true, &mut |ui| {
            ComboBox::from_id_salt("format").width(200.0).height(400.0).show_index(
                ui,
                &mut self.format,
                FORMATS.len(),
                |index| FORMATS[index].0,
            );
        });
        let (moves, is_picture, extension) =
            (!self.is_still(), !DATA_EXTENSIONS.contains(&self.extension()), self.extension());
        row("In and out", moves, &mut |ui| {
            for (which, mut time) in session.span().into_iter().enumerate() {
                if ui
                    .add(
                        DragValue::new(&mut time)
                            .range(0.0..=1e12)
                            .speed(0.05)
                            .max_decimals(6)
                            .update_while_editing(false)
                            .suffix(" s"),
                    )
                    .changed()
                {
                    session.mark(which, time);
                }
            }
            let whole =
                session.player.status.frontier.max(0) as f64 * session.world().model.settings.step;
            if ui.button(format!("The whole run, {whole:.1} s")).clicked() {
                session.points = [None, Some(whole)];
            }
        });
        if extension == "ply" {
            row("Up", true, &mut |ui| {
                ui.radio_value(&mut self.settings.up, Up::Y, "Y, as in motes");
                ui.radio_value(&mut self.settings.up, Up::Z, "Z, for Blender");
            });
        }
        row("Frame rate", moves, &mut |ui| {
            let most = if extension == "gif" { MAX_GIF_FPS } else { 240.0 };
            ui.add(
                DragValue::new(&mut self.settings.fps)
                    .range(1.0..=most)
                    .max_decimals(0)
                    .suffix(" /s"),
            );
        });
        row("Size", is_picture, &mut |ui| {
            for side in &mut self.settings.size {
                ui.add(
                    DragValue::new(side)
                        .range(16..=MAX_SIDE)
                        .update_while_editing(false)
                        .suffix(" px"),
                );
            }
            ui.add_enabled(
                extension == "png",
                egui::Checkbox::new(&mut self.settings.transparent, "No background"),
            );
        });
        row("Camera", is_picture, &mut |ui| {
            node_ui::<Camera>(ui, &mut self.settings.camera, "as in the viewport", session.scene());
        });
        let overlays = &mut self.settings.overlays;
        row("Plot beside it", is_picture, &mut |ui| {
            node_ui::<Plot>(ui, &mut overlays.plot, "none", session.scene())
        });
        row("Show", is_picture, &mut |ui| {
            ui.checkbox(&mut overlays.clock, "Clock");
            ui.checkbox(&mut overlays.scale_bar, "Scale");
            ui.checkbox(&mut overlays.velocities, "Velocities");
            ui.checkbox(&mut overlays.forces, "Forces");
            let ghost = egui::Checkbox::new(&mut self.shows_ghost, "Ghost");
            if ui.add_enabled(session.player.status.ghost.is_some(), ghost).changed() {
                self.estimated = None;
            }
        });
        row("File size", true, &mut |ui| drop(ui.add(egui::Label::new(&self.estimate).truncate())));
    }

    fn spawn_job<T: Send + 'static>(
        &self,
        ctx: &Context,
        session: &mut Session,
        work: impl FnOnce(Exporter, &mut RenderFn, &Progress) -> Result<T, ExportError> + Send + 'static,
    ) -> Job<T> {
        let (take, settings) = (session.take(), self.settings);
        let ghost = self.shows_ghost.then(|| session.ghost_take());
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
            self.job = Some(self.spawn_job(ctx, session, |exporter, render, progress| {
                exporter.export(&path, render, progress).map(|()| path)
            }));
        }
        if let Some(estimate) = Job::poll(&mut self.estimating, ctx, viewport) {
            self.estimate = estimate.map_or_else(
                |cause| format!("unknown: {cause}"),
                |bytes| format!("about {}", indicatif::DecimalBytes(bytes)),
            );
        }
        match Job::poll(&mut self.job, ctx, viewport) {
            Some(Ok(path)) => session.tell(format!("Exported {}", path.display())),
            Some(Err(cause)) => session.warn(format!("The export stopped: {cause}")),
            None => {}
        }
    }
}

/// A choice among the scene's nodes of a kind, or of none.
fn node_ui<T: Declared>(ui: &mut Ui, chosen: &mut Option<NodeId>, none: &str, scene: &Scene) {
    let name =
        |node: Option<NodeId>| node.and_then(|id| scene.node(id)).map_or(none, |node| &node.name);
    ComboBox::from_id_salt(T::kind().name).width(200.0).selected_text(name(*chosen)).show_ui(
        ui,
        |ui| {
            for node in [None].into_iter().chain(scene.active::<T>().map(|(node, _)| Some(node.id)))
            {
                ui.selectable_value(chosen, node, name(node));
            }
        },
    );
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
