//! The document's file: its name, saving it, following it, and coming back to it after a crash.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Notice, Opened, Session, placed};
use crate::app::watch::Watch;
use crate::files;
use crate::formats::{numbered_frames, scn};
use crate::scene::{Document, Scene};
use crate::timeline::Command;

impl Session {
    /// Restores an autosave: opens `path` if it can, applies the unsaved scene `changed` as one
    /// undoable edit, and replays the log of its take, if it has one.
    pub fn recover(&mut self, path: PathBuf, mut changed: Scene) {
        let built_in = path.to_str().and_then(Scene::built_in).map(|scene| (scene, Vec::new()));
        let opened = built_in.or_else(|| Scene::open(&path).ok());
        let is_found = opened.is_some();
        self.open(opened.map_or_else(Opened::default, |(scene, warnings)| Opened {
            scene,
            path,
            warnings,
        }));
        let saved = self.saved.succeeding(&changed);
        let saved = if is_found { saved } else { saved.with_comments_of(&changed) };
        self.player.send(Command::Restart(Arc::new(changed.clone())));
        // An input before the end of the log would replace the rest of it.
        let take = changed.take.take();
        self.player.send(take.map_or(Command::Play(true), |take| Command::Seek(take.steps)));
        (self.saved, self.document) = (Arc::new(saved.clone()), Document::new(saved));
        self.change(|document| document.replace(placed(changed)));
    }

    /// The absolute path of the file that was opened, or else the name of the built-in scene.
    pub fn origin(&self) -> PathBuf {
        dunce::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone())
    }

    /// Marks the document as saved at `path`, and starts to watch that file.
    pub(super) fn settle_in(&mut self, path: PathBuf) {
        self.watch = None;
        if path.extension().is_some() && path.is_file() {
            self.preferences.remember(&path);
            match Watch::new(&path, self.ctx.clone()) {
                Ok(watch) => self.watch = Some(watch).filter(|_| self.take_length.is_none()),
                Err(error) => self.warn(format!(
                    "Changes to {} by other programs will not be noticed: {error}",
                    path.display()
                )),
            }
        }
        (self.saved, self.path) = (self.scene().clone(), path);
    }

    /// Reloads the file if another program has changed it, as one undoable edit. Unsaved work is
    /// never replaced.
    pub fn follow_file(&mut self) {
        if !self.watch.as_ref().is_some_and(Watch::has_changed) {
            return;
        }
        match Scene::open(&self.path).map(|(scene, _)| placed(scene.succeeding(&self.saved))) {
            Ok(scene) if scene == *self.saved => {
                // Its comments may be new.
                self.saved = Arc::new(scene);
                drop(self.notice.take_if(|notice| notice.is_warning))
            }
            Ok(scene) if self.is_modified() => {
                self.saved = Arc::new(scene);
                self.warn(format!(
                    "Another program changed {}. Your changes are kept: save to replace it, or open it again",
                    self.path.display()
                ));
            }
            Ok(scene) => {
                self.end_gesture();
                self.change(|document| document.replace(scene.clone()));
                self.saved = Arc::new(scene);
                self.tell(format!(
                    "Reloaded {}. Undo brings back what was here",
                    self.path.display()
                ));
            }
            Err(error) => self.warn(error),
        }
    }

    /// The file that Save writes. A take, and an imported or built-in scene, have none.
    pub fn file(&self) -> Option<&Path> {
        (files::extension(&self.path) == "ron" && self.take_length.is_none()).then_some(&self.path)
    }

    /// A default path for an output file: the scene's name followed by `ending`, in the scene's
    /// folder.
    pub fn suggested_path(&self, ending: &str) -> PathBuf {
        // Frames that are exported under their own name would replace those that are played.
        let film = if numbered_frames(&self.path).is_some() { "-film" } else { "" };
        files::resolve(files::folder(&self.path), &(self.name() + film + ending))
    }

    fn name(&self) -> String {
        match numbered_frames(&self.path) {
            Some(pattern) => pattern.stem().unwrap_or("frames").into(),
            None => self
                .path
                .file_stem()
                .map_or("untitled".into(), |stem| stem.to_string_lossy().into()),
        }
    }

    pub fn title(&self) -> String {
        format!("{}{} - motes", self.name(), if self.is_modified() { "*" } else { "" })
    }

    /// The scene as it was last opened or saved, which has the newest comments of its file.
    pub fn saved(&self) -> &Arc<Scene> {
        &self.saved
    }

    /// Writes the document as RON, and says so if that leaves a log unsaved.
    pub fn save(&mut self, path: PathBuf) -> Result<(), files::FileError> {
        let scene = Scene::clone(self.scene()).with_comments_of(&self.saved);
        scene.save(&path)?;
        let offers_take = self.has_unsaved_log();
        let text = if offers_take {
            let name = path.file_name().unwrap_or_default().display();
            format!("Saved {name}: the scene as it now stands, without what you did during the run")
        } else {
            format!("Saved {}", path.display())
        };
        self.notice = Some(Notice { text, is_warning: false, offers_take });
        self.take_length = None;
        self.settle_in(path);
        self.saved = Arc::new(scene);
        Ok(())
    }

    /// Writes the document with the run's log.
    pub fn save_take(&mut self, path: &Path) -> Result<(), files::FileError> {
        let take = self.take().recv().map_err(|error| files::write_error(path, error))?;
        take.with_comments_of(&self.saved).save(path)?;
        self.tell(format!("Saved {}: the scene, with what you did during the run", path.display()));
        self.has_new_input = false;
        Ok(())
    }

    /// Writes a copy of the document as a `.scn` file, and lists what that cannot hold.
    pub fn save_scn(&mut self, path: &Path) -> Result<Vec<String>, files::FileError> {
        let losses = scn::write(self.scene(), path)?;
        // Reloading our own copy would take the losses into the document.
        self.watch.take_if(|_| path.canonicalize().ok() == self.path.canonicalize().ok());
        self.tell(format!("Saved a copy as {}", path.display()));
        Ok(losses)
    }
}
