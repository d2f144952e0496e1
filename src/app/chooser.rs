//! Asks for a file: in the system's dialog, or in one of our own where there is none.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::time::{Duration, Instant};

use egui::{Align2, Context, Id, Modal};
use egui_file_dialog::{DialogState, FileDialog};

use super::session::Session;
use crate::files;

/// With no portal and no zenity, rfd answers as if the user had cancelled. No user is this quick.
const TOO_QUICK: Duration = Duration::from_millis(400);

#[derive(Clone)]
pub struct Request {
    title: &'static str,
    /// When saving, the first is added to a name that has none of them. With none, any file will do.
    extensions: &'static [&'static str],
    /// The file to suggest when saving, or any file of the folder to start in.
    near: PathBuf,
    saving: bool,
}

enum Dialog {
    Unopened,
    /// Gives the answer, and whether that came too quickly to be the user's.
    System(Receiver<(Option<PathBuf>, bool)>),
    Own(Box<FileDialog>),
}

pub struct Chooser {
    request: Request,
    dialog: Dialog,
}

pub enum Choice {
    Pending,
    Cancelled,
    Chosen(PathBuf),
}

impl Chooser {
    pub fn new(request: Request) -> Self {
        Self { request, dialog: Dialog::Unopened }
    }

    pub fn ui(&mut self, ctx: &Context) -> Choice {
        match &mut self.dialog {
            Dialog::Unopened => self.dialog = Dialog::System(self.request.ask_system(ctx)),
            Dialog::System(answer) => match answer.try_recv() {
                Ok((Some(path), _)) => return Choice::Chosen(path),
                Ok((None, false)) => return Choice::Cancelled,
                Ok((None, true)) | Err(TryRecvError::Disconnected) => {
                    self.dialog = Dialog::Own(Box::new(self.request.own_dialog()));
                    ctx.request_repaint();
                }
                Err(TryRecvError::Empty) => drop(
                    Modal::new(Id::new("choosing"))
                        .show(ctx, |ui| ui.label("Choose a file in the other window")),
                ),
            },
            Dialog::Own(dialog) => match dialog.update(ctx).state() {
                DialogState::Open => {}
                DialogState::Picked(path) => return Choice::Chosen(path.clone()),
                _ => return Choice::Cancelled,
            },
        }
        Choice::Pending
    }

    /// The path with the extension that the dialogs do not add. They asked about replacing a file
    /// under the name as typed, so a file that has the longer name is not replaced.
    pub fn complete(&self, path: PathBuf) -> Result<PathBuf, String> {
        let Request { extensions, saving, .. } = self.request;
        if !saving || extensions.contains(&files::extension(&path).as_str()) {
            return Ok(path);
        }
        let whole = path.with_added_extension(extensions[0]);
        if whole.exists() {
            Err(format!("{} exists already. To replace it, give its whole name.", whole.display()))
        } else {
            Ok(whole)
        }
    }
}

impl Request {
    pub fn opening(
        title: &'static str,
        extensions: &'static [&'static str],
        session: &Session,
    ) -> Self {
        Self { title, extensions, near: session.suggested_path(""), saving: false }
    }

    /// It suggests the scene's name, with `suffix` after it.
    pub fn saving(
        title: &'static str,
        extensions: &'static [&'static str],
        suffix: &str,
        session: &Session,
    ) -> Self {
        Self {
            title,
            extensions,
            near: session.suggested_path(&format!("{suffix}.{}", extensions[0])),
            saving: true,
        }
    }

    fn file_name(&self) -> String {
        self.near.file_name().unwrap_or_default().to_string_lossy().into()
    }

    /// The dialog is made on this thread, as macOS needs, and awaited on another.
    fn ask_system(&self, ctx: &Context) -> Receiver<(Option<PathBuf>, bool)> {
        let patterns: Vec<_> = self
            .extensions
            .iter()
            .flat_map(|extension| [extension.to_string(), extension.to_uppercase()])
            .collect();
        let dialog = rfd::AsyncFileDialog::new()
            .set_title(self.title)
            .set_directory(files::folder(&self.near));
        let dialog = if patterns.is_empty() {
            dialog
        } else {
            dialog.add_filter(self.extensions.join(", "), &patterns)
        };
        let answer: std::pin::Pin<Box<dyn Future<Output = _> + Send>> = if self.saving {
            Box::pin(dialog.set_file_name(self.file_name()).save_file())
        } else {
            Box::pin(dialog.pick_file())
        };
        let ((sender, receiver), ctx, asked) = (mpsc::channel(), ctx.clone(), Instant::now());
        std::thread::spawn(move || {
            let path = pollster::block_on(answer).map(PathBuf::from);
            sender.send((path, asked.elapsed() < TOO_QUICK)).ok();
            ctx.request_repaint();
        });
        receiver
    }

    fn own_dialog(&self) -> FileDialog {
        let (filter, extensions) = (self.extensions.join(", "), self.extensions);
        let fits = egui_file_dialog::Filter::new(move |path: &std::path::Path| {
            extensions.contains(&files::extension(path).as_str())
        });
        let mut dialog = FileDialog::new()
            .title(self.title)
            .anchor(Align2::CENTER_CENTER, [0.0, 0.0])
            .initial_directory(files::folder(&self.near).into())
            .default_file_name(&self.file_name());
        if !extensions.is_empty() {
            dialog = dialog.add_file_filter(&filter, fits).default_file_filter(&filter);
        }
        if self.saving {
            dialog.save_file()
        } else {
            dialog.pick_file()
        }
        dialog
    }
}
