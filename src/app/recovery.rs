//! Keeps a copy of unsaved work, and offers it back if the editor ended with no question.
//!
//! Each running editor holds a file lock in a folder of its own. The system releases the lock
//! however the process ends, so a folder that can be locked belongs to an editor that crashed.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use egui::{Context, Id, Modal};

use super::session::Session;
use crate::files::{self, FileError};
use crate::scene::Scene;

/// The least time from one copy to the next.
const INTERVAL: Duration = Duration::from_millis(500);
/// How long a copy waits for the log, which a slow step holds up, before it goes without.
const PATIENCE: Duration = Duration::from_secs(1);
/// A take if the run has a log, and otherwise a scene.
const SCENE: &str = "scene.ron";
/// Holds the name of the file that the scene came from.
const ORIGIN: &str = "origin.txt";

struct Slot {
    folder: PathBuf,
    _lock: File,
}

impl Slot {
    fn claim(folder: PathBuf) -> io::Result<Self> {
        let lock = File::create(folder.join("lock"))?;
        lock.try_lock()?;
        Ok(Self { folder, _lock: lock })
    }

    fn new(root: &Path) -> io::Result<Self> {
        fs::create_dir_all(root)?;
        Self::claim(tempfile::Builder::new().prefix("editor").tempdir_in(root)?.keep())
    }

    fn origin(&self) -> PathBuf {
        files::read_text(&self.folder.join(ORIGIN)).unwrap_or_default().into()
    }

    fn remove(self) {
        drop(self._lock);
        fs::remove_dir_all(self.folder).ok();
    }
}

#[derive(Default)]
pub struct Recovery {
    /// The parent of every editor's folder. `None` turns autosave off.
    root: Option<PathBuf>,
    /// This editor's folder, which exists only while there is unsaved work.
    own: Option<Slot>,
    orphans: Vec<Slot>,
    /// The session's revision when it was last copied.
    copied: Option<u64>,
    /// When that was. egui's own clock stands still while the window is minimised.
    copied_at: Option<Instant>,
    /// Gives false if the copy had to go without the log.
    writer: Option<JoinHandle<Result<bool, FileError>>>,
}

impl Recovery {
    pub fn new(root: PathBuf) -> Self {
        let folders = fs::read_dir(&root).into_iter().flatten().flatten().map(|entry| entry.path());
        let orphans =
            folders.filter(|folder| folder.join(SCENE).exists()).flat_map(Slot::claim).collect();
        Self { root: Some(root), orphans, ..Self::default() }
    }

    pub fn poll(&mut self, ctx: &Context, session: &mut Session) {
        match self.writer.take_if(|writer| writer.is_finished()).map(JoinHandle::join) {
            Some(Ok(Err(error))) => session.warn(format!("Autosave failed: {error}")),
            Some(Ok(Ok(false))) => self.copied = None,
            _ => {}
        }
        if !session.is_modified() && !session.has_unsaved_log() {
            // Until the run has heard every command, it may have a log that is not known here.
            if session.player.has_heard_all() {
                self.forget();
            }
            return;
        }
        if self.root.is_none() || (self.copied == Some(session.revision()) && self.writer.is_none())
        {
            return;
        }
        ctx.request_repaint_after(INTERVAL);
        if self.writer.is_none() && self.copied_at.is_none_or(|then| then.elapsed() >= INTERVAL) {
            (self.copied, self.copied_at) = (Some(session.revision()), Some(Instant::now()));
            self.copy(session)
                .unwrap_or_else(|error| session.warn(format!("Autosave failed: {error}")));
        }
    }

    fn copy(&mut self, session: &mut Session) -> Result<(), FileError> {
        if let (None, Some(root)) = (&self.own, &self.root) {
            self.own = Some(Slot::new(root).map_err(|error| files::write_error(root, error))?);
        }
        let (scene, saved) = (session.scene().clone(), session.saved().clone());
        let (origin, take) = (session.origin(), session.take());
        self.writer = self.own.as_ref().map(|slot| slot.folder.clone()).map(|folder| {
            std::thread::spawn(move || {
                files::write_whole(&folder.join(ORIGIN), |file| {
                    write!(file, "{}", origin.display())
                })?;
                let take = take.recv_timeout(PATIENCE).ok();
                let is_whole = take.is_some();
                take.filter(|scene| scene.take.as_ref().is_some_and(|take| !take.log.is_empty()))
                    .unwrap_or_else(|| Scene::clone(&scene))
                    .with_comments_of(&saved)
                    .save(folder.join(SCENE))
                    .map(|()| is_whole)
            })
        });
        Ok(())
    }

    /// Copies the work as it is now, and waits until that is on the disk.
    pub fn keep(&mut self, session: &mut Session) -> Result<(), FileError> {
        self.writer.take().map(JoinHandle::join);
        self.copy(session)?;
        self.writer.take().and_then(|writer| writer.join().ok()).transpose().map(drop)
    }

    /// Deletes the autosave, once the work has been saved or discarded.
    pub fn forget(&mut self) {
        self.writer.take().map(JoinHandle::join);
        self.own.take().into_iter().for_each(Slot::remove);
        (self.copied, self.copied_at) = (None, None);
    }

    pub fn offer_ui(&mut self, ctx: &Context, session: &mut Session) {
        let Some(orphan) = self.orphans.pop() else { return };
        let origin = orphan.origin();
        let modal = Modal::new(Id::new("recovery")).show(ctx, |ui| {
            let name =
                origin.file_name().map_or("a new scene".into(), |name| name.to_string_lossy());
            ui.heading("Recover your work?");
            ui.label(format!("motes stopped with unsaved changes to {name}."));
            ui.add_space(6.0);
            ui.horizontal(|ui| {
                ["Recover", "Discard", "Ask next time"].map(|label| ui.button(label).clicked())
            })
            .inner
        });
        match modal.inner {
            [true, ..] => match Scene::open(orphan.folder.join(SCENE)) {
                Ok((scene, _)) => {
                    session.recover(origin, scene);
                    self.forget();
                    // Any others wait for the next launch, since there is one document.
                    (self.own, self.orphans) = (Some(orphan), Vec::new());
                }
                Err(error) => session.warn(error),
            },
            [_, true, _] => orphan.remove(),
            [.., true] => {}
            _ => self.orphans.push(orphan),
        }
    }
}
