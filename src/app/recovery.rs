//! Keeps a copy of unsaved work, and offers it back if the editor ended with no question.
//!
//! Each running editor holds a file lock in a folder of its own. The system releases the lock
//! however the process ends, so a folder that can be locked belongs to an editor that crashed.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use egui::{Context, Id, Modal};

use super::session::Session;
use crate::files::{self, FileError};
use crate::scene::Scene;

/// The least time from one copy to the next.
const INTERVAL: Duration = Duration::from_millis(500);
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
    /// The scene that was last copied.
    copied: Option<Arc<Scene>>,
    /// When that was. egui's own clock stands still while the window is minimised.
    copied_at: Option<Instant>,
    writer: Option<JoinHandle<Result<(), FileError>>>,
}

impl Recovery {
    pub fn new(root: PathBuf) -> Self {
        let folders = fs::read_dir(&root).into_iter().flatten().flatten().map(|entry| entry.path());
        let orphans =
            folders.filter(|folder| folder.join(SCENE).exists()).flat_map(Slot::claim).collect();
        Self { root: Some(root), orphans, ..Self::default() }
    }

    pub fn poll(&mut self, ctx: &Context, session: &mut Session) {
        if let Some(Ok(Err(error))) =
            self.writer.take_if(|writer| writer.is_finished()).map(JoinHandle::join)
        {
            session.warn(format!("Autosave failed: {error}"));
        }
        if !session.is_modified() {
            return self.forget();
        }
        let is_copied =
            self.copied.as_ref().is_some_and(|copied| Arc::ptr_eq(copied, session.scene()));
        if self.root.is_none() || (is_copied && self.writer.is_none()) {
            return;
        }
        ctx.request_repaint_after(INTERVAL);
        if self.writer.is_none() && self.copied_at.is_none_or(|then| then.elapsed() >= INTERVAL) {
            (self.copied, self.copied_at) = (Some(session.scene().clone()), Some(Instant::now()));
            self.copy(session)
                .unwrap_or_else(|error| session.warn(format!("Autosave failed: {error}")));
        }
    }

    fn copy(&mut self, session: &Session) -> Result<(), FileError> {
        if let (None, Some(root)) = (&self.own, &self.root) {
            self.own = Some(Slot::new(root).map_err(|error| files::write_error(root, error))?);
        }
        let (scene, origin) = (session.scene().clone(), session.origin());
        self.writer = self.own.as_ref().map(|slot| slot.folder.clone()).map(|folder| {
            std::thread::spawn(move || {
                files::write_whole(&folder.join(ORIGIN), |file| {
                    write!(file, "{}", origin.display())
                })?;
                scene.save(folder.join(SCENE))
            })
        });
        Ok(())
    }

    /// Copies the work as it is now, and waits until that is on the disk.
    pub fn keep(&mut self, session: &Session) -> Result<(), FileError> {
        self.writer.take().map(JoinHandle::join);
        self.copy(session)?;
        self.writer.take().and_then(|writer| writer.join().ok()).unwrap_or(Ok(()))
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
