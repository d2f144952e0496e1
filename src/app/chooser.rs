//! Asks for a file: in the system's dialog, or in one of our own where there is none.

use std::path::PathBuf;
use std::pin::Pin;
use std::sync::mpsc::{self, Receiver, TryRecvError};

use egui::{Align2, Context, Id, Key, Modal};
use egui_file_dialog::{DialogState, FileDialog};

use super::session::Session;
use crate::files;

type Answer = Pin<Box<dyn Future<Output = Option<PathBuf>> + Send>>;

/// The system's file dialog, which tests replace.
struct System {
    /// May block.
    exists: fn() -> bool,
    open: fn(&Request) -> Answer,
}

const SYSTEM: System = System {
    #[cfg(all(unix, not(target_vendor = "apple")))]
    exists: super::dialog_probe::has_system_dialog,
    #[cfg(not(all(unix, not(target_vendor = "apple"))))]
    exists: || true,
    open: Request::system_dialog,
};

#[derive(Clone)]
pub struct Request {
    title: &'static str,
    /// The accepted extensions, or empty for any file. The first is the default when saving.
    extensions: &'static [&'static str],
    /// The file to suggest when saving, or any file of the folder to start in.
    near: PathBuf,
    saving: bool,
}

enum Dialog {
    Unopened,
    /// Waiting to hear whether the system has a dialog.
    Probing(Receiver<bool>),
    /// Waiting for the system's dialog, which gives `None` if the user cancels.
    System(Receiver<Option<PathBuf>>),
    Own(Box<FileDialog>),
}

pub struct Chooser {
    request: Request,
    system: System,
    dialog: Dialog,
}

pub enum Choice {
    Pending,
    Cancelled,
    Chosen(PathBuf),
}

impl Chooser {
    pub fn new(request: Request) -> Self {
        Self { request, system: SYSTEM, dialog: Dialog::Unopened }
    }

    pub fn ui(&mut self, ctx: &Context) -> Choice {
        match &mut self.dialog {
            Dialog::Unopened => {
                self.dialog = Dialog::Probing(in_background(ctx, self.system.exists))
            }
            Dialog::Probing(exists) => match exists.try_recv() {
                Ok(true) => {
                    // The dialog is made on this thread, as macOS needs, and awaited on another.
                    let answer = (self.system.open)(&self.request);
                    self.dialog = Dialog::System(in_background(ctx, || pollster::block_on(answer)));
                    ctx.request_repaint();
                }
                Ok(false) | Err(TryRecvError::Disconnected) => self.open_own(ctx),
                Err(TryRecvError::Empty) if ctx.input(|input| input.key_pressed(Key::Escape)) => {
                    return Choice::Cancelled;
                }
                Err(TryRecvError::Empty) => waiting_ui(ctx, "Opening the file dialog…"),
            },
            Dialog::System(answer) => match answer.try_recv() {
                Ok(path) => return path.map_or(Choice::Cancelled, Choice::Chosen),
                Err(TryRecvError::Disconnected) => self.open_own(ctx),
                Err(TryRecvError::Empty) => waiting_ui(ctx, "Choose a file in the other window"),
            },
            Dialog::Own(dialog) => match dialog.update(ctx).state() {
                DialogState::Open => {}
                DialogState::Picked(path) => return Choice::Chosen(path.clone()),
                _ => return Choice::Cancelled,
            },
        }
        Choice::Pending
    }

    fn open_own(&mut self, ctx: &Context) {
        self.dialog = Dialog::Own(Box::new(self.request.own_dialog()));
        ctx.request_repaint();
    }

    /// Adds the extension to a saved file's name if it is missing, as the dialogs do not. It is an
    /// error if that file exists, since the dialog confirmed replacing only the name as typed.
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

/// Runs `work` on a thread, and repaints when it is done. A panic disconnects the receiver.
fn in_background<T: Send + 'static>(
    ctx: &Context,
    work: impl FnOnce() -> T + Send + 'static,
) -> Receiver<T> {
    let ((sender, receiver), ctx) = (mpsc::channel(), ctx.clone());
    std::thread::spawn(move || {
        sender.send(work()).ok();
        ctx.request_repaint();
    });
    receiver
}

fn waiting_ui(ctx: &Context, text: &str) {
    Modal::new(Id::new("choosing")).show(ctx, |ui| ui.label(text));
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

    fn system_dialog(&self) -> Answer {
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
        if self.saving {
            let file = dialog.set_file_name(self.file_name()).save_file();
            Box::pin(async { file.await.map(PathBuf::from) })
        } else {
            let file = dialog.pick_file();
            Box::pin(async { file.await.map(PathBuf::from) })
        }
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

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    fn chooser(exists: fn() -> bool, open: fn(&Request) -> Answer) -> Chooser {
        let request = Request { title: "Open", extensions: &[], near: "a".into(), saving: false };
        Chooser { system: System { exists, open }, ..Chooser::new(request) }
    }

    fn frame(ctx: &Context, chooser: &mut Chooser) -> Choice {
        let mut choice = Choice::Pending;
        let mut output = ctx.run_ui(Default::default(), |ui| choice = chooser.ui(ui.ctx()));
        output.textures_delta.clear();
        choice
    }

    /// Runs frames until there is an answer, or our own dialog has opened.
    fn outcome(ctx: &Context, chooser: &mut Chooser) -> Choice {
        loop {
            let choice = frame(ctx, chooser);
            if !matches!(choice, Choice::Pending) || matches!(chooser.dialog, Dialog::Own(_)) {
                return choice;
            }
        }
    }

    #[test]
    fn an_instant_answer_from_the_system_is_the_users() {
        let ctx = Context::default();
        let mut cancels = chooser(|| true, |_| Box::pin(async { None }));
        assert!(matches!(outcome(&ctx, &mut cancels), Choice::Cancelled));
        let mut picks = chooser(|| true, |_| Box::pin(async { Some("b".into()) }));
        assert!(matches!(outcome(&ctx, &mut picks), Choice::Chosen(path) if path == *"b"));
    }

    #[test]
    fn frames_go_on_during_a_slow_probe_and_our_dialog_opens_if_it_finds_none() {
        static ANSWER: Barrier = Barrier::new(2);
        let slow = || {
            ANSWER.wait();
            false
        };
        let (ctx, mut chooser) = (Context::default(), chooser(slow, |_| unreachable!()));
        for _ in 0..5 {
            frame(&ctx, &mut chooser);
            assert!(matches!(chooser.dialog, Dialog::Probing(_)));
        }
        ANSWER.wait();
        assert!(matches!(outcome(&ctx, &mut chooser), Choice::Pending));
    }
}
