//! What every panel shares: the document, its run, the selection, and the latest message.

use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use super::preferences::Preferences;
use super::watch::Watch;
use crate::files;
use crate::formats::{numbered_frames, scn};
use crate::scene::{Document, Edit, NodeId, Scene};
use crate::sim::World;
use crate::timeline::{Command, Interaction, Player};

/// A scene as it came from a file or from the gallery.
#[derive(Default)]
pub struct Opened {
    pub scene: Scene,
    /// Its file, or the name of a built-in scene, or nothing for a new one.
    pub path: PathBuf,
    pub warnings: Vec<String>,
}

/// A message in the status bar.
pub struct Notice {
    pub text: String,
    pub is_warning: bool,
    /// Whether it comes with a button that saves the take.
    pub offers_take: bool,
}

/// Seconds that an export goes on for after the last input, to show what came of it.
const AFTERMATH: f64 = 2.0;

pub struct Session {
    ctx: egui::Context,
    document: Document,
    saved: Arc<Scene>,
    path: PathBuf,
    /// The length in seconds of the take that was opened, if it was one.
    take_length: Option<f64>,
    /// Whether the user has given the run an input since its log was last opened or saved.
    has_new_input: bool,
    /// Counts the changes to the document and to the log.
    revision: u64,
    watch: Option<Watch>,
    interaction: Interaction,
    culprit: Option<NodeId>,
    pub preferences: Preferences,
    /// The in and out points, in seconds, where the user has set them.
    pub points: [Option<f64>; 2],
    /// Whether the inspector should start to edit the selected node's name.
    pub wants_rename: bool,
    pub player: Player,
    pub speed: f64,
    /// Whether playing goes back to the in point when it reaches the out point.
    pub loops: bool,
    /// Whether to suggest attraction, which the scene seemed to lack when it was opened.
    pub offers_attraction: bool,
    /// The node in the inspector, which is the settings if nothing is selected.
    pub selected: NodeId,
    /// The rest of the selection, besides `selected`.
    also_selected: Vec<NodeId>,
    pub notice: Option<Notice>,
    /// How many scenes have been opened. Panels start afresh when it changes.
    pub generation: u64,
}

impl Session {
    pub fn new(ctx: &egui::Context, opened: Opened, preferences: Preferences) -> Self {
        let waker = ctx.clone();
        let mut session = Self {
            ctx: ctx.clone(),
            document: Document::default(),
            saved: Arc::default(),
            path: PathBuf::new(),
            take_length: None,
            has_new_input: false,
            revision: 0,
            watch: None,
            interaction: Interaction::default(),
            culprit: None,
            preferences,
            points: [None; 2],
            wants_rename: false,
            also_selected: Vec::new(),
            player: Player::new(move || waker.request_repaint()),
            speed: 1.0,
            loops: false,
            offers_attraction: false,
            selected: NodeId::SETTINGS,
            notice: None,
            generation: 0,
        };
        session.send_budget();
        session.open(opened);
        session
    }

    /// Replaces the document, and plays it unless it is empty.
    pub fn open(&mut self, Opened { mut scene, path, warnings }: Opened) {
        self.player.send(Command::Restart(Arc::new(scene.clone())));
        self.player.send(Command::Play(!scene.nodes().is_empty()));
        self.take_length = scene.take.is_some().then(|| scene.duration());
        scene.take = None;
        self.document = Document::new(placed(scene));
        self.select(NodeId::SETTINGS);
        self.notice = None;
        if !warnings.is_empty() {
            self.warn(warnings.join("\n"));
        }
        (self.has_new_input, self.revision) = (false, self.revision + 1);
        self.loops = numbered_frames(&path).is_some();
        self.offers_attraction = self.scene().lacks_attraction();
        (self.generation, self.points, self.interaction) =
            (self.generation + 1, [None; 2], Interaction::default());
        self.settle_in(path);
    }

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
        self.player.send(Command::Play(true));
        changed.take = None;
        (self.saved, self.document) = (Arc::new(saved.clone()), Document::new(saved));
        self.change(|document| document.replace(placed(changed)));
    }

    /// The absolute path of the file that was opened, or else the name of the built-in scene.
    pub fn origin(&self) -> PathBuf {
        dunce::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone())
    }

    /// Marks the document as saved at `path`, and starts to watch that file.
    fn settle_in(&mut self, path: PathBuf) {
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

    pub fn scene(&self) -> &Arc<Scene> {
        self.document.scene()
    }

    pub fn document(&self) -> &Document {
        &self.document
    }

    /// The state at the playhead.
    pub fn world(&self) -> &World {
        &self.player.status.now.world
    }

    /// Applies an edit, or shows why it was refused.
    pub fn edit(&mut self, edit: Edit) {
        if let Err(refusal) = self.change(|document| document.apply(edit)) {
            self.warn(refusal);
        }
    }

    /// Selects a node alone, if it is in the document.
    pub fn select(&mut self, node: NodeId) {
        if self.scene().node(node).is_some() {
            self.select_all(vec![node]);
        }
    }

    /// Selects the node that made the run diverge, when that first happens.
    pub fn blame(&mut self, culprit: Option<NodeId>) {
        if let (None, Some(culprit)) = (std::mem::replace(&mut self.culprit, culprit), culprit) {
            self.select(culprit);
        }
    }

    /// Replaces the selection. The inspector shows the last of `nodes`.
    pub fn select_all(&mut self, mut nodes: Vec<NodeId>) {
        self.selected = nodes.pop().unwrap_or(NodeId::SETTINGS);
        self.also_selected = nodes;
    }

    pub fn selection(&self) -> Vec<NodeId> {
        self.also_selected
            .iter()
            .chain([&self.selected])
            .copied()
            .filter(|&node| node != NodeId::SETTINGS)
            .collect()
    }

    /// Updates the user's live input (grip, lure and dragging), and sends any change to the run.
    pub fn hold(&mut self, change: impl FnOnce(&mut Interaction)) {
        let before = self.interaction;
        change(&mut self.interaction);
        if (self.interaction.grip, self.interaction.lure) != (before.grip, before.lure) {
            self.note_input();
        }
        if self.interaction != before {
            self.player.send(Command::Interaction(self.interaction));
        }
    }

    pub fn send_budget(&mut self) {
        self.player.send(Command::Budget(self.preferences.history_megabytes << 20));
    }

    /// Requests a take: the document, with the run's log of inputs. The run's thread sends it.
    pub fn take(&mut self) -> mpsc::Receiver<Scene> {
        let (sender, receiver) = mpsc::channel();
        self.player.send(Command::Take(sender));
        receiver
    }

    /// The in and out points, in seconds. Until they are set, they take in every input of the log.
    pub fn span(&self) -> [f64; 2] {
        let status = &self.player.status;
        let last_input = status.marks.last().filter(|_| self.has_new_input).map_or(0.0, |mark| {
            let step = if mark.is_open { status.frontier } else { mark.steps[1] };
            (step as f64 * self.world().model.settings.step + AFTERMATH).ceil()
        });
        let length = self.take_length.unwrap_or(self.scene().duration()).max(last_input);
        let start = self.points[0].unwrap_or(0.0);
        [start, self.points[1].unwrap_or(if start < length { length } else { start + length })]
    }

    /// Sets the in point (0) or the out point (1). If they would cross, the other is cleared.
    pub fn mark(&mut self, which: usize, time: f64) {
        self.points[which] = Some(time);
        if self.span()[0] > self.span()[1] {
            self.points[1 - which] = None;
        }
    }

    /// Changes the document, and tells the run.
    pub fn change<R>(&mut self, change: impl FnOnce(&mut Document) -> R) -> R {
        let result = change(&mut self.document);
        self.select_all(
            self.selection()
                .into_iter()
                .filter(|&node| self.scene().node(node).is_some())
                .collect(),
        );
        self.player.send(Command::Edit(self.scene().clone()));
        self.note_input();
        self.notice = None;
        self.ctx.request_repaint();
        result
    }

    pub fn end_gesture(&mut self) {
        self.document.end_gesture();
    }

    /// Runs the scene as it now stands, from a clean log.
    pub fn reset(&mut self) {
        self.player.send(Command::Restart(self.scene().clone()));
        self.interaction = Interaction::default();
        (self.has_new_input, self.revision) = (false, self.revision + 1);
    }

    /// Goes back to the in point, if the run loops and has played to the out point.
    pub fn keep_looping(&mut self) {
        let [start, end] = self.span().map(|time| self.world().model.steps_in(time));
        let is_playing = self.player.status.playing && self.player.has_heard_all();
        if self.loops && is_playing && start < end && end <= self.world().step {
            self.player.send(Command::Seek(start));
            self.player.send(Command::Play(true));
        }
    }

    /// What is wrong with a node at the playhead.
    pub fn problem(&self, node: NodeId) -> Option<String> {
        let diverged =
            self.player.status.divergence.as_ref().filter(|divergence| divergence.node == node);
        let skipped = self.world().model.problems.iter().find(|problem| problem.node == node);
        diverged
            .map(ToString::to_string)
            .or_else(|| skipped.map(|problem| format!("Skipped: {}", problem.message)))
            .or_else(|| {
                let inexact = self.world().inaccuracies().find(|problem| problem.node == node)?;
                Some(format!("Inexact: {}", inexact.message))
            })
            .or_else(|| crate::render::asset_problem(self.scene().node(node)?))
    }

    pub fn warn(&mut self, text: impl ToString) {
        self.notice = Some(Notice { text: text.to_string(), is_warning: true, offers_take: false });
    }

    pub fn tell(&mut self, text: String) {
        self.notice = Some(Notice { text, is_warning: false, offers_take: false });
    }

    pub fn is_modified(&self) -> bool {
        self.saved != *self.scene()
    }

    fn note_input(&mut self) {
        (self.has_new_input, self.revision) = (true, self.revision + 1);
    }

    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Whether the run has edits, grabs or steering in its log.
    pub fn has_log(&self) -> bool {
        !self.player.status.marks.is_empty()
    }

    /// Whether the log has inputs that no file has.
    pub fn has_unsaved_log(&self) -> bool {
        self.has_new_input && self.has_log()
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

fn placed(mut scene: Scene) -> Scene {
    scene.apply(scene.layout(false)).expect("placing a scene's own nodes cannot fail");
    scene
}
