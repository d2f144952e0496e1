//! What every panel shares: the document, its run, the selection, and the latest message.

mod storage;

use std::path::PathBuf;
use std::sync::{Arc, mpsc};

use super::editing::{Draft, Moment, parenting};
use super::preferences::Preferences;
use super::watch::Watch;
use crate::formats::numbered_frames;
use crate::scene::kinds::Lesson;
use crate::scene::{Declared, Document, Edit, Node, NodeId, Scene};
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

/// Seconds of playback that an export goes on for after the last input, to show what came of it.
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
    /// The chosen row of the selected node's table.
    pub selected_row: Option<usize>,
    /// Whether a change makes a key, also in a field that has none yet.
    pub auto_keys: bool,
    /// Whether a lesson has opened in presentation mode, and is still in it.
    pub presents_lesson: bool,
    /// Whether it has stopped at its end, and so may now be played on.
    has_stopped: bool,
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
            selected_row: None,
            auto_keys: false,
            presents_lesson: false,
            has_stopped: false,
            notice: None,
            generation: 0,
        };
        session.send_budget();
        session.open(opened);
        session
    }

    /// Replaces the document, and plays it unless it is empty or its lesson waits.
    pub fn open(&mut self, Opened { mut scene, path, warnings }: Opened) {
        self.player.send(Command::Restart(Arc::new(scene.clone())));
        let waits = scene.active::<Lesson>().next().map(|own| own.1.paused);
        self.presents_lesson = waits.is_some();
        self.player.send(Command::Play(!scene.nodes().is_empty() && waits != Some(true)));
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

    pub fn scene(&self) -> &Arc<Scene> {
        self.document.scene()
    }

    pub fn is_presenting(&self) -> bool {
        self.preferences.is_presenting || self.presents_lesson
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

    /// The step of the playhead, or the one that it is on its way to.
    pub fn playhead(&self) -> i64 {
        self.player.status.seeking.unwrap_or(self.world().step).max(0)
    }

    /// The same in seconds.
    pub fn time(&self) -> f64 {
        self.playhead() as f64 * self.scene().settings().step
    }

    /// Whether the run is paused at time 0, where a drag edits how things start.
    pub fn is_at_start(&self) -> bool {
        !self.player.status.playing && self.playhead() == 0
    }

    pub fn moment(&self) -> Moment {
        let now = self.player.status.now.clone();
        Moment { now, time: self.time(), is_start: self.is_at_start(), auto_keys: self.auto_keys }
    }

    /// Applies as one edit whatever `write` drafts.
    pub fn draft<R>(&mut self, write: impl FnOnce(&mut Draft, &Moment) -> R) -> R {
        let mut draft = Draft::new(self.scene());
        let result = write(&mut draft, &self.moment());
        if let Some(edit) = draft.finish() {
            self.edit(edit);
        }
        result
    }

    pub fn connect(&mut self, from: NodeId, node: NodeId, field: usize) {
        self.draft(|draft, moment| parenting::connect(draft, from, node, field, moment));
    }

    pub fn disconnect(&mut self, from: NodeId, node: &Node, field: usize) {
        self.draft(|draft, moment| parenting::disconnect(draft, from, node, field, moment));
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
        let last = nodes.pop().unwrap_or(NodeId::SETTINGS);
        self.selected_row.take_if(|_| last != self.selected || !nodes.is_empty());
        (self.selected, self.also_selected) = (last, nodes);
    }

    /// Adds a node to the selection, or takes it out.
    pub fn toggle_selected(&mut self, node: NodeId) {
        let (same, others): (Vec<_>, Vec<_>) =
            self.selection().into_iter().partition(|&id| id == node);
        self.select_all(others.into_iter().chain(same.is_empty().then_some(node)).collect());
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

    /// The same for the ghost. Nothing is sent if there is none.
    pub fn ghost_take(&mut self) -> mpsc::Receiver<Scene> {
        let (sender, receiver) = mpsc::channel();
        self.player.send(Command::GhostTake(sender));
        receiver
    }

    /// The in and out points, in seconds. Until they are set, they take in every input of the log.
    pub fn span(&self) -> [f64; 2] {
        let status = &self.player.status;
        let last_input = status.marks.last().map(|mark| {
            let step = if mark.is_open { status.frontier } else { mark.steps[1] };
            step as f64 * self.world().model.settings.step
        });
        // A take's own inputs are within the length that its maker chose.
        let late_input = last_input.filter(|&time| self.take_length.is_none_or(|end| time > end));
        let length = self.take_length.unwrap_or(self.scene().duration());
        let scale = f64::from(self.scene().settings().time_scale);
        let length =
            late_input.map_or(length, |time| length.max((time / scale + AFTERMATH).ceil() * scale));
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

    /// Applies an edit to the whole run, which waits at its start with the old one as its ghost.
    pub fn rerun(&mut self, edit: Edit) {
        match self.document.apply(edit) {
            Ok(()) => self.player.send(Command::Rerun(self.scene().clone())),
            Err(refusal) => self.warn(refusal),
        }
        self.revision += 1;
    }

    /// Adds a node and plays: from the start, unless that would lose a log.
    pub fn add_and_replay<T: Declared>(&mut self, fields: &T) -> NodeId {
        let node = self.draft(|draft, _| draft.add("", fields));
        if !self.has_log() {
            self.reset();
        }
        self.player.send(Command::Play(true));
        node
    }

    /// Goes back to the in point, if the run loops and has played to the out point. A lesson stops
    /// there.
    pub fn keep_looping(&mut self) {
        let [start, end] = self.span().map(|time| self.world().model.steps_in(time));
        let is_playing = self.player.status.playing && self.player.has_heard_all();
        if self.loops && is_playing && start < end && end <= self.world().step {
            self.player.send(Command::Seek(start));
            self.player.send(Command::Play(true));
        } else if is_playing
            && self.is_presenting()
            && self.scene().active::<Lesson>().next().is_some()
        {
            let has_ended = end <= self.world().step;
            if !std::mem::replace(&mut self.has_stopped, has_ended) && has_ended {
                self.player.send(Command::Seek(end));
            }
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
}

fn placed(mut scene: Scene) -> Scene {
    scene.apply(scene.layout(false)).expect("placing a scene's own nodes cannot fail");
    scene
}
