//! New, Open and Save, and the prompt about unsaved changes.

use std::path::{Path, PathBuf};

use egui::{Context, Id, Modal, ViewportCommand};

use super::chooser::{Choice, Chooser, Request};

use super::session::{Opened, Session};
use super::templates;
use crate::assets::{MESH_EXTENSIONS, TEXTURE_EXTENSIONS};
use crate::files::FileError;
use crate::scene::Scene;

/// What replaces the open scene when the user leaves it.
pub enum Destination {
    New,
    Open,
    OpenSequence,
    File(PathBuf),
    Example(&'static str),
    Quit,
}

type OnChosen = Box<dyn FnOnce(PathBuf, &mut Session) -> Result<(), FileError>>;

/// What a file is being chosen for.
enum Purpose {
    Open,
    Save,
    Other(OnChosen),
}

#[derive(Default)]
pub struct FileActions {
    choosing: Option<(Purpose, Chooser)>,
    /// Where to go once the user has saved or discarded the unsaved changes.
    destination: Option<Destination>,
    quitting: bool,
    error: Option<String>,
}

impl FileActions {
    /// Opens the file dialog, and calls `on_chosen` with the chosen path.
    pub fn ask(
        &mut self,
        request: Request,
        on_chosen: impl FnOnce(PathBuf, &mut Session) -> Result<(), FileError> + 'static,
    ) {
        self.choosing = Some((Purpose::Other(Box::new(on_chosen)), Chooser::new(request)));
    }

    /// Opens a save dialog, calls `write` with the chosen path, and reports the result.
    pub fn offer(
        &mut self,
        request: Request,
        write: impl FnOnce(&Path) -> Result<(), FileError> + 'static,
    ) {
        self.ask(request, |path, session| {
            write(&path).map(|()| session.tell(format!("Saved {}", path.display())))
        });
    }

    pub fn save(&mut self, session: &mut Session) {
        match session.file().map(PathBuf::from) {
            Some(path) => self.write(path, session),
            None => self.save_as(session),
        }
    }

    pub fn save_as(&mut self, session: &Session) {
        self.choosing = Some((
            Purpose::Save,
            Chooser::new(Request::saving("Save the scene", &["ron"], "", session)),
        ));
    }

    fn write(&mut self, path: PathBuf, session: &mut Session) {
        match (session.save(path), self.destination.take()) {
            (Ok(()), Some(destination)) => self.go(destination, session),
            (result, _) => self.error = result.err().map(|error| error.to_string()),
        }
    }

    pub fn leave_scene(&mut self, destination: Destination, session: &mut Session) {
        if session.is_modified() {
            self.destination = Some(destination)
        } else {
            self.go(destination, session)
        }
    }

    fn go(&mut self, destination: Destination, session: &mut Session) {
        match destination {
            Destination::New => session.open(Opened::default()),
            Destination::Open => {
                self.choosing = Some((
                    Purpose::Open,
                    Chooser::new(Request::opening(
                        "Open a scene or a take",
                        &["ron", "scn"],
                        session,
                    )),
                ))
            }
            Destination::OpenSequence => {
                self.choosing = Some((
                    Purpose::Open,
                    Chooser::new(Request::opening(
                        "Choose one of the numbered files",
                        &[],
                        session,
                    )),
                ))
            }
            Destination::File(path) => match Scene::open(&path) {
                Ok((scene, warnings)) => session.open(Opened { scene, path, warnings }),
                Err(error) => self.error = Some(error.to_string()),
            },
            Destination::Example(name) => {
                session.open(Opened {
                    scene: Scene::built_in(name).unwrap_or_default(),
                    path: name.into(),
                    warnings: Vec::new(),
                });
            }
            Destination::Quit => self.quitting = true,
        }
    }

    /// Handles dropped files: a mesh becomes a soft body, an image becomes the selected node's
    /// texture, and a scene is opened.
    pub fn take_dropped(&mut self, mut paths: Vec<PathBuf>, session: &mut Session) {
        let is = |path: &PathBuf, extensions: &[&str]| {
            extensions.contains(&crate::files::extension(path).as_str())
        };
        paths.sort_by_key(|path| is(path, TEXTURE_EXTENSIONS));
        for path in paths {
            if is(&path, MESH_EXTENSIONS) {
                let (edit, body) = templates::soft_body(session.scene(), &path);
                session.edit(edit);
                session.select(body);
            } else if !is(&path, TEXTURE_EXTENSIONS) {
                self.leave_scene(Destination::File(path), session);
            } else if let Some(edit) = templates::texture(session.scene(), session.selected, &path)
            {
                session.edit(edit);
            } else {
                session.warn("Select a cloth, a soft body or a look, and then drop the picture on the window");
            }
        }
    }

    /// Whether the user has chosen to quit, after saving or discarding any changes.
    pub fn is_quitting(&self) -> bool {
        self.quitting
    }

    /// Keeps the window open while it has unsaved changes, and brings it back to ask about them.
    pub fn intercept_close(&mut self, ctx: &Context, session: &Session) {
        if ctx.input(|input| input.viewport().close_requested())
            && session.is_modified()
            && !self.quitting
        {
            for command in [
                ViewportCommand::CancelClose,
                ViewportCommand::Minimized(false),
                ViewportCommand::Focus,
            ] {
                ctx.send_viewport_cmd(command);
            }
            self.destination = Some(Destination::Quit);
        }
    }

    pub fn ui(&mut self, ctx: &Context, session: &mut Session) {
        let dropped = ctx
            .input(|input| input.raw.dropped_files.iter().map(|file| file.path().into()).collect());
        self.take_dropped(dropped, session);
        if let Some((purpose, mut chooser)) = self.choosing.take() {
            match chooser.ui(ctx) {
                Choice::Pending => self.choosing = Some((purpose, chooser)),
                Choice::Cancelled => self.destination = None,
                Choice::Chosen(path) => match (purpose, chooser.complete(path)) {
                    (_, Err(error)) => (self.error, self.destination) = (Some(error), None),
                    (Purpose::Open, Ok(path)) => self.go(Destination::File(path), session),
                    (Purpose::Save, Ok(path)) => self.write(path, session),
                    (Purpose::Other(on_chosen), Ok(path)) => {
                        self.error = on_chosen(path, session).err().map(|error| error.to_string())
                    }
                },
            }
        } else if self.destination.is_some() {
            self.question_ui(ctx, session);
        }
        self.error_ui(ctx);
        if self.quitting {
            ctx.send_viewport_cmd(ViewportCommand::Close);
        }
    }

    fn question_ui(&mut self, ctx: &Context, session: &mut Session) {
        let modal = Modal::new(Id::new("unsaved")).show(ctx, |ui| {
            ui.heading("Save your changes first?");
            ui.add_space(6.0);
            ui.horizontal(|ui| {
                ["Save", "Discard", "Cancel"].map(|label| ui.button(label).clicked())
            })
            .inner
        });
        let [save, discard, cancel] = modal.inner;
        if save {
            self.save(session);
        } else if let Some(destination) = self
            .destination
            .take_if(|_| discard || cancel || modal.should_close())
            .filter(|_| discard)
        {
            self.go(destination, session);
        }
    }

    fn error_ui(&mut self, ctx: &Context) {
        let Some(error) = &self.error else { return };
        let modal = Modal::new(Id::new("file error")).show(ctx, |ui| {
            ui.set_max_width(480.0);
            ui.colored_label(ui.visuals().warn_fg_color, error);
            ui.weak("The open scene is as it was.");
            ui.add_space(6.0);
            ui.button("Close").clicked()
        });
        if modal.inner || modal.should_close() {
            self.error = None;
        }
    }
}
