//! New, Open and Save, and the prompt about unsaved changes.

use std::path::{Path, PathBuf};

use egui::{Context, Id, Modal, ScrollArea, ViewportCommand};

use super::chooser::{Choice, Chooser, Request};

use super::session::{Opened, Session};
use crate::files::{self, FileError};
use crate::scene::Scene;
use crate::timeline::Command;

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
    SaveTake,
    Other(OnChosen),
}

#[derive(Default)]
pub struct FileActions {
    choosing: Option<(Purpose, Chooser)>,
    /// Where to go once the user has saved or discarded the unsaved changes.
    destination: Option<Destination>,
    quitting: bool,
    error: Option<String>,
    /// What the `.scn` file that was just written could not hold.
    losses: Vec<String>,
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
            Chooser::new(Request::saving(
                "Save the scene as .ron, or a copy as .scn",
                &["ron", "scn"],
                "",
                session,
            )),
        ));
    }

    pub fn save_take(&mut self, session: &mut Session) {
        session.player.send(Command::Play(false));
        let request = Request::saving("Save the take", &["ron"], "-take", session);
        self.choosing = Some((Purpose::SaveTake, Chooser::new(request)));
    }

    /// Saves in the format that the extension names.
    pub fn write(&mut self, path: PathBuf, session: &mut Session) {
        let result = if files::extension(&path) == "scn" {
            session.save_scn(&path).map(|losses| self.losses = losses)
        } else {
            session.save(path)
        };
        // A copy that lacks something is no reason to leave the scene.
        self.destination.take_if(|_| !self.losses.is_empty());
        self.after_saving(result, session);
    }

    fn after_saving(&mut self, result: Result<(), FileError>, session: &mut Session) {
        match (result, self.destination.take()) {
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

    /// Whether the user has chosen to quit, after saving or discarding any changes.
    pub fn is_quitting(&self) -> bool {
        self.quitting
    }

    /// Keeps the window open while it has unsaved changes, and brings it back to ask about them.
    pub fn intercept_close(&mut self, ctx: &Context, session: &Session) {
        if !ctx.input(|input| input.viewport().close_requested()) {
            return;
        }
        self.quitting |= !session.is_modified();
        if !self.quitting {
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
        if let Some((purpose, mut chooser)) = self.choosing.take() {
            match chooser.ui(ctx) {
                Choice::Pending => self.choosing = Some((purpose, chooser)),
                Choice::Cancelled => self.destination = None,
                Choice::Chosen(path) => match (purpose, chooser.complete(path)) {
                    (_, Err(error)) => (self.error, self.destination) = (Some(error), None),
                    (Purpose::Open, Ok(path)) => self.go(Destination::File(path), session),
                    (Purpose::Save, Ok(path)) => self.write(path, session),
                    (Purpose::SaveTake, Ok(path)) => {
                        self.after_saving(session.save_take(&path), session)
                    }
                    (Purpose::Other(on_chosen), Ok(path)) => {
                        self.error = on_chosen(path, session).err().map(|error| error.to_string())
                    }
                },
            }
        } else if self.destination.is_some() {
            self.question_ui(ctx, session);
        }
        self.losses_ui(ctx);
        self.error_ui(ctx);
        if self.quitting {
            ctx.send_viewport_cmd(ViewportCommand::Close);
        }
    }

    fn question_ui(&mut self, ctx: &Context, session: &mut Session) {
        let modal = Modal::new(Id::new("unsaved")).show(ctx, |ui| {
            ui.heading("Save your changes first?");
            if session.has_log() {
                ui.label("Save keeps the scene as it now stands.");
                ui.label("A take also keeps what you did during the run, and when.");
            }
            ui.add_space(6.0);
            ui.horizontal(|ui| {
                let mut button = |label| ui.button(label).clicked();
                let (save, take) = (button("Save"), session.has_log() && button("Save a take…"));
                [save, take, button("Discard"), button("Cancel")]
            })
            .inner
        });
        let [save, take, discard, cancel] = modal.inner;
        if save {
            self.save(session);
        } else if take {
            self.save_take(session);
        } else if let Some(destination) = self
            .destination
            .take_if(|_| discard || cancel || modal.should_close())
            .filter(|_| discard)
        {
            self.go(destination, session);
        }
    }

    fn losses_ui(&mut self, ctx: &Context) {
        if self.losses.is_empty() {
            return;
        }
        let modal = Modal::new(Id::new("losses")).show(ctx, |ui| {
            ui.set_width(520.0);
            ui.heading("Saved, without what a .scn file cannot hold");
            ScrollArea::vertical().max_height(320.0).show(ui, |ui| {
                self.losses.iter().for_each(|loss| drop(ui.label(loss)));
            });
            ui.weak("The open scene still has it all. To keep that, save it as .ron too.");
            ui.add_space(6.0);
            ui.button("Close").clicked()
        });
        if modal.inner || modal.should_close() {
            self.losses.clear();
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
