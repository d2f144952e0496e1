//! What every panel shares: the document, its run, the selection, and the latest message.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::files;
use crate::scene::{Document, Edit, NodeId, Scene};
use crate::sim::World;
use crate::timeline::{Command, Player};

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
}

pub struct Session {
    ctx: egui::Context,
    document: Document,
    saved: Arc<Scene>,
    path: PathBuf,
    pub player: Player,
    pub speed: f64,
    /// The settings, if no node is selected.
    pub selected: NodeId,
    pub notice: Option<Notice>,
    /// How many scenes have been opened. Panels start afresh when it changes.
    pub generation: u64,
}

impl Session {
    pub fn new(ctx: &egui::Context, opened: Opened) -> Self {
        let waker = ctx.clone();
        let mut session = Self {
            ctx: ctx.clone(),
            document: Document::default(),
            saved: Arc::default(),
            path: PathBuf::new(),
            player: Player::new(move || waker.request_repaint()),
            speed: 1.0,
            selected: NodeId::SETTINGS,
            notice: None,
            generation: 0,
        };
        session.open(opened);
        session
    }

    /// Replaces the document, and plays it unless it is empty.
    pub fn open(&mut self, Opened { mut scene, path, warnings }: Opened) {
        scene.apply(scene.layout(false)).expect("placing a scene's own nodes cannot fail");
        self.document = Document::new(scene);
        (self.saved, self.path, self.selected) = (self.scene().clone(), path, NodeId::SETTINGS);
        self.notice =
            (!warnings.is_empty()).then(|| Notice { text: warnings.join("\n"), is_warning: true });
        self.generation += 1;
        self.reset();
        self.player.send(Command::Play(!self.scene().nodes().is_empty()));
    }

    pub fn scene(&self) -> &Arc<Scene> {
        self.document.scene()
    }

    pub fn document(&self) -> &Document {
        &self.document
    }

    /// The state at the playhead.
    pub fn world(&self) -> &World {
        &self.player.status.world
    }

    /// Makes an edit, or says why not.
    pub fn edit(&mut self, edit: Edit) {
        if let Err(refusal) = self.change(|document| document.apply(edit)) {
            self.warn(refusal);
        }
    }

    /// Selects a node, if it is in the document.
    pub fn select(&mut self, node: NodeId) {
        self.selected = self.scene().node(node).map_or(self.selected, |node| node.id);
    }

    /// Changes the document, and tells the run.
    pub fn change<R>(&mut self, change: impl FnOnce(&mut Document) -> R) -> R {
        let result = change(&mut self.document);
        if self.scene().node(self.selected).is_none() {
            self.selected = NodeId::SETTINGS;
        }
        self.player.send(Command::Edit(self.scene().clone()));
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
    }

    /// What is wrong with a node at the playhead.
    pub fn problem(&self, node: NodeId) -> Option<String> {
        let diverged =
            self.player.status.divergence.as_ref().filter(|divergence| divergence.node == node);
        let skipped = self.world().model.problems.iter().find(|problem| problem.node == node);
        diverged
            .map(ToString::to_string)
            .or_else(|| skipped.map(|problem| format!("Skipped: {}", problem.message)))
            .or_else(|| crate::render::texture_problem(self.scene().node(node)?))
    }

    pub fn warn(&mut self, text: impl ToString) {
        self.notice = Some(Notice { text: text.to_string(), is_warning: true });
    }

    pub fn tell(&mut self, text: String) {
        self.notice = Some(Notice { text, is_warning: false });
    }

    pub fn is_modified(&self) -> bool {
        self.saved != *self.scene()
    }

    /// The file that Save writes. An imported or built-in scene has none.
    pub fn file(&self) -> Option<&Path> {
        (files::extension(&self.path) == "ron").then_some(&self.path)
    }

    /// Where a file made from this scene might go.
    pub fn suggested_path(&self, extension: &str) -> PathBuf {
        files::resolve(files::folder(&self.path), &format!("{}.{extension}", self.name()))
    }

    fn name(&self) -> String {
        self.path.file_stem().map_or("untitled".into(), |stem| stem.to_string_lossy().into())
    }

    pub fn title(&self) -> String {
        format!("{}{} - motes", self.name(), if self.is_modified() { "*" } else { "" })
    }

    pub fn save(&mut self, path: PathBuf) -> Result<(), files::FileError> {
        self.scene().save(&path)?;
        self.tell(format!("Saved {}", path.display()));
        (self.saved, self.path) = (self.scene().clone(), path);
        Ok(())
    }
}
