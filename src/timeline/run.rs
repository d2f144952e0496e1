//! A run with a playhead, which can go to any step and take inputs there.

use std::sync::Arc;
use std::time::{self, Duration};

use glam::Vec3;

use super::compile::{Revision, compile};
use super::history::History;
use super::instant::Instant;
use super::retiming::first_retimed_step;
use super::rides::Rides;
use super::script::{Input, Script};
use super::series::{Series, SharedSeries};
use super::trail::TrailHistory;
use crate::interrupt::Interrupt;
use crate::scene::Scene;
use crate::scene::kinds::MAX_TRAIL;
use crate::sim::{Cpu, Divergence, Grip, Model, Probes, Scratch, World};

/// Steps between the hashes that a take keeps.
const CHECKPOINT_SPACING: i64 = 60;
/// Inputs of one kind that are at most this many steps apart make one mark.
const MARK_GAP: i64 = 8;

/// After a step that took this long, the next begins with a copy to go back to if it is interrupted.
/// After a quicker one, a replay costs less than copies would.
const SLOW_STEP: Duration = Duration::from_millis(50);

/// What the user is doing in the viewport.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Interaction {
    pub grip: Option<Grip>,
    pub lure: Option<Vec3>,
    /// Whether edits come from a drag, which gives velocity to what it moves.
    pub is_dragging: bool,
}

/// A stretch of the log, for the timeline to show.
#[derive(Clone, Copy)]
pub struct Mark {
    pub steps: [i64; 2],
    pub what: &'static str,
    /// Whether the mouse has yet to let go.
    pub is_open: bool,
}

#[derive(Clone)]
pub struct Run {
    scratch: Scratch,
    /// Abandons a step that is under way, which leaves the playhead where it was.
    pub interrupt: Interrupt,
    /// Whether the next step may be slow: the last was, or there has been none since an edit.
    pub may_be_slow: bool,
    pub script: Script,
    pub marks: Arc<[Mark]>,
    pub history: History,
    pub series: SharedSeries,
    /// The state at the playhead, and those before it.
    pub world: World,
    pub trail: TrailHistory,
    rides: Rides,
    /// The first step that the trail was given, since the playhead last jumped.
    trail_from: i64,
    /// The fewest steps of trail to keep, even if no look draws one.
    least_trail: usize,
    /// Whether the playhead must go back and come again, to make a longer trail or to probe the
    /// past.
    is_stale: bool,
    /// The furthest step that has been reached.
    pub frontier: i64,
    /// Why the run cannot go beyond the frontier.
    pub divergence: Option<Divergence>,
    /// Whether the grip moves things at once, since no step is coming to do it.
    pub is_paused: bool,
    /// The future that was last left. It has half of the budget.
    pub ghost: Option<Box<Run>>,
    /// The document and the interaction, as it last heard of them.
    latest: (Arc<Scene>, Interaction),
    /// The document, while a drag is changing the past. It is only shown until the drag ends.
    preview: Option<Arc<Model>>,
}

impl Run {
    /// `budget` is the memory for history, in bytes.
    pub fn new(scene: Arc<Scene>, cpu: Cpu, budget: usize) -> Self {
        Self::interruptible(scene, cpu, budget, Interrupt::default())
    }

    fn interruptible(scene: Arc<Scene>, cpu: Cpu, budget: usize, interrupt: Interrupt) -> Self {
        let script = Script::new(scene.clone());
        let world = script.opening();
        let mut run = Self {
            scratch: Scratch::new(cpu),
            interrupt,
            may_be_slow: true,
            rides: Rides::default(),
            marks: marks(&script),
            script,
            history: History::new(budget),
            series: SharedSeries::new(Series::new(Probes::of(&scene))),
            trail_from: world.step,
            least_trail: 0,
            frontier: scene.take.as_ref().map_or(world.step, |take| take.steps),
            world,
            trail: TrailHistory::new(scene.longest_trail()),
            is_stale: false,
            divergence: None,
            is_paused: false,
            ghost: None,
            latest: (scene, Interaction::default()),
            preview: None,
        };
        run.record();
        run
    }

    /// Starts again with this scene, and with a clean log unless it is a take.
    pub fn restart(&mut self, scene: Arc<Scene>) {
        *self =
            Self::interruptible(scene, self.scratch.cpu(), self.budget(), self.interrupt.clone());
    }

    /// The state at the playhead, to be drawn.
    pub fn instant(&self) -> Instant {
        let mut instant = Instant::at(&self.world);
        self.preview.iter().for_each(|model| instant.world.adopt(model.clone(), false));
        Instant { trail: self.trail.clone(), rides: self.rides.clone(), ..instant }
    }

    fn with_ghost(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.ghost.as_deref())
    }

    pub fn bytes(&self) -> usize {
        self.with_ghost().map(|run| run.history.bytes()).sum()
    }

    pub fn budget(&self) -> usize {
        self.with_ghost().map(|run| run.history.budget()).sum()
    }

    pub fn set_budget(&mut self, budget: usize) {
        let share = if self.ghost.is_some() { budget / 2 } else { 0 };
        self.ghost.iter_mut().for_each(|ghost| ghost.set_budget(share));
        self.history.set_budget(budget - share, self.world.step);
    }

    pub fn set_ghost(&mut self, ghost: Option<Box<Self>>) {
        let budget = self.budget();
        self.ghost = ghost;
        self.set_budget(budget);
    }

    /// The step nearest to `target` that the run can reach.
    fn reachable(&self, target: i64) -> i64 {
        if self.divergence.is_some() { target.max(0).min(self.frontier) } else { target.max(0) }
    }

    pub fn is_at(&self, target: i64) -> bool {
        self.world.step == self.reachable(target) && !self.falls_short(self.world.step)
    }

    /// The first step of the pre-roll.
    fn first_step(&self) -> i64 {
        -self.script.start.steps_in(self.script.start.settings.pre_roll.into())
    }

    /// The first step of a whole trail at `target`.
    fn trail_start(&self, target: i64) -> i64 {
        (target - self.trail.length as i64).max(self.first_step())
    }

    /// Whether going straight on would arrive at `target` with something missing.
    fn falls_short(&self, target: i64) -> bool {
        self.is_stale || self.trail_from > self.trail_start(target)
    }

    /// Does one piece of the work of moving the playhead to `target`: restores a kept state, or
    /// takes a step. True once it is there, or as near as the run gets before it diverges.
    pub fn approach(&mut self, target: i64) -> bool {
        if self.is_at(target) {
            return true;
        }
        let target = self.reachable(target);
        let must_go_back = self.falls_short(target) || target < self.world.step;
        match self.starting_point(target).cloned() {
            Some(kept) if must_go_back || kept.0.step > self.world.step => self.restore(kept),
            None if must_go_back => self.restore((self.script.opening(), Rides::default())),
            _ => self.step(),
        }
        self.is_at(target)
    }

    /// Goes all the way, unless it is interrupted.
    pub fn seek(&mut self, target: i64) {
        while !self.approach(target) && !self.interrupt.holds() {}
    }

    /// The latest kept state from which a replay arrives with a whole trail.
    fn starting_point(&self, target: i64) -> Option<&(World, Rides)> {
        let first = self.trail_start(target);
        let has = |step| self.history.nearest(step).is_some_and(|kept| kept.0.step == step);
        self.history
            .nearest(target)
            .filter(|kept| (first..kept.0.step).all(has))
            .or_else(|| self.history.nearest(first))
    }

    fn restore(&mut self, (world, rides): (World, Rides)) {
        let kept = |back| {
            self.history.nearest(world.step - back).filter(|kept| kept.0.step == world.step - back)
        };
        let before: Vec<_> = (1..=self.trail.length as i64).map_while(kept).collect();
        (self.trail, self.trail_from, self.is_stale) =
            (TrailHistory::new(self.trail.length), world.step - before.len() as i64, false);
        before.into_iter().rev().for_each(|(world, _)| self.trail.push(world));
        (self.world, self.rides) = (world, rides);
        self.record();
    }

    fn step(&mut self) {
        if !self.sample() {
            return;
        }
        let (step, started) = (self.world.step, time::Instant::now());
        let before = self.may_be_slow.then(|| (self.world.clone(), self.trail.clone()));
        self.trail.push(&self.world);
        match self.interrupt.run(|| self.script.advance(&mut self.world, &mut self.scratch)) {
            Some(Ok(())) => {
                self.may_be_slow = started.elapsed() > SLOW_STEP;
                return self.record();
            }
            Some(Err(divergence)) => (self.divergence, self.frontier) = (Some(divergence), step),
            None => self.scratch = Scratch::new(self.scratch.cpu()),
        }
        // The world is spoilt.
        if let Some(before) = before {
            (self.world, self.trail) = before;
        } else {
            let interrupt = std::mem::take(&mut self.interrupt);
            self.is_stale = true;
            self.seek(step);
            (self.interrupt, self.may_be_slow) = (interrupt, true);
        }
    }

    fn record(&mut self) {
        let step = self.world.step;
        self.frontier = self.frontier.max(step);
        self.rides.follow(&self.world);
        // The end of the pre-roll is kept for the trails of the first frames.
        if step >= -i64::from(MAX_TRAIL) {
            self.history.record(&self.world, &self.rides);
        }
        if step >= 0 && step % CHECKPOINT_SPACING == 0 {
            self.script.checkpoints.entry(step).or_insert_with(|| self.world.hash());
        }
        self.sample();
    }

    /// Measures the state at the playhead, if the plots are waiting for it. A probe may take a whole
    /// step, so this too can be interrupted, and is then false.
    fn sample(&mut self) -> bool {
        let due = Some(self.series.lock()).filter(|series| series.is_due(self.world.step));
        let Some(probes) = due.map(|series| series.probes.clone()) else { return true };
        let sample = self.interrupt.run(|| probes.sample(&self.world, self.scratch.cpu()));
        sample.map(|sample| self.series.lock().push(sample)).is_some()
    }

    /// The run so far as a take, with a checkpoint at the playhead too.
    pub fn take(&self, document: &Scene) -> Scene {
        let mut script = self.script.clone();
        script.checkpoints.extend(
            (0..=self.frontier)
                .contains(&self.world.step)
                .then(|| (self.world.step, self.world.hash())),
        );
        script.take(document, self.frontier.max(0))
    }

    pub fn keep_trail(&mut self, steps: usize) {
        if std::mem::replace(&mut self.least_trail, steps) != steps {
            self.watch(&self.latest.0.clone());
        }
    }

    /// Keeps the trail and the probes that a document asks for.
    fn watch(&mut self, document: &Scene) {
        let (length, probes) =
            (document.longest_trail().max(self.least_trail), Probes::of(document));
        self.is_stale |= length != std::mem::replace(&mut self.trail.length, length);
        let mut series = self.series.lock();
        if series.probes.agree_with(&probes) {
            series.probes = probes;
        } else {
            // With no history, the way back to the playhead passes every step.
            (*series, self.history, self.is_stale) =
                (Series::new(probes), History::new(self.history.budget()), true);
        }
        self.ghost.iter_mut().for_each(|ghost| ghost.watch(document));
    }

    /// Tells the run what the document and the interaction are now.
    ///
    /// If that changes anything but the picture, a new future starts, in which the whole document
    /// holds: also those edits that were made later in the old future. It starts at the playhead,
    /// unless the edit has changed a signal or a schedule before that. The playhead is then left
    /// behind, and this returns the step to seek.
    pub fn act(&mut self, scene: &Arc<Scene>, interaction: Interaction) -> Option<i64> {
        let shown = self.preview.take().filter(|_| interaction.is_dragging);
        if shown.as_ref().is_some_and(|model| Arc::ptr_eq(&model.scene, scene)) {
            self.preview = shown;
            return None;
        }
        let ((last_scene, last), step) = (self.latest.clone(), self.world.step);
        let is_new = !Arc::ptr_eq(&last_scene, scene);
        let edited = is_new && !last_scene.runs_like(scene);
        let retimed = (edited && self.script.start.scene.continues_as(scene))
            .then(|| first_retimed_step(&last_scene, scene, self.first_step()..step))
            .flatten();
        if retimed.is_some() && interaction.is_dragging {
            self.preview = Some(compile(scene.clone(), Some(&self.world.model)));
            return None;
        }
        self.latest = (scene.clone(), interaction);
        if let Some(first) = retimed {
            self.run_again(scene, first);
        } else if edited
            || (step >= 0 && (interaction.grip, interaction.lure) != (last.grip, last.lure))
        {
            self.fork(scene, interaction, edited);
        }
        if is_new {
            self.watch(scene);
        }
        retimed.map(|_| step.max(0))
    }

    /// Keeps the run as the ghost, if it has gone beyond `step`.
    fn leave_future(&mut self, step: i64) {
        if self.frontier > step.max(0) {
            self.set_ghost(None);
            let series = SharedSeries::new(self.series.lock().clone());
            self.set_ghost(Some(Box::new(Self { series, ..self.clone() })));
        }
    }

    /// Starts again with a clean log. The ghost stays, if its steps are as long.
    fn start_afresh(&mut self, scene: &Arc<Scene>) {
        let keeps_time = self.script.start.settings.step == scene.settings().step;
        let (budget, ghost) = (self.budget(), self.ghost.take().filter(|_| keeps_time));
        *self =
            Self::interruptible(scene.clone(), self.scratch.cpu(), budget, self.interrupt.clone());
        self.set_ghost(ghost);
    }

    /// Drops all that was known from `step` on, since the log has changed there.
    fn forget_from(&mut self, step: i64) {
        self.history.forget_from(step);
        self.series.lock().forget_from(step);
        (self.frontier, self.divergence, self.marks) = (step, None, marks(&self.script));
    }

    /// Logs an edit at a step that is before the playhead.
    pub fn run_again(&mut self, scene: &Arc<Scene>, step: i64) {
        self.leave_future(step);
        if step <= 0 {
            return self.start_afresh(scene);
        }
        self.script.cut(step);
        let edit =
            Input::Edit(Revision::new(scene.clone(), Some(&Revision::of(&self.world.model))));
        // The mouse lets go of anything that it held then.
        let releases = self.script.releases();
        self.script.log.extend(releases.chain([edit]).map(|input| (step, input)));
        self.forget_from(step);
        (self.is_stale, self.may_be_slow) = (true, true);
    }

    fn fork(&mut self, scene: &Arc<Scene>, interaction: Interaction, edited: bool) {
        let (step, start) = (self.world.step, &self.script.start);
        // Before any step, an edit may as well be part of the starting scene.
        let restarts = !start.scene.continues_as(scene)
            || step < 0
            || (edited && step == 0 && start.settings.pre_roll == 0.0);
        self.leave_future(step);
        if restarts {
            return self.start_afresh(scene);
        }

        self.may_be_slow |= edited;
        self.script.cut(step);
        let edit = (!self.world.model.scene.runs_like(scene))
            .then(|| Revision::new(scene.clone(), Some(&Revision::of(&self.world.model))));
        let grip = interaction
            .grip
            .filter(|_| self.is_paused)
            .map_or(Input::Grip(interaction.grip), Input::Pose);
        let inputs = [
            edit.map(if interaction.is_dragging && !self.is_paused {
                Input::Glide
            } else {
                Input::Edit
            }),
            (interaction.grip != self.world.grip).then_some(grip),
            (interaction.lure != self.world.lure).then_some(Input::Lead(interaction.lure)),
        ];
        for input in inputs.into_iter().flatten() {
            input.apply(&mut self.world);
            self.script.log.push((step, input));
        }
        self.forget_from(step);
        self.record();
    }
}

fn marks(script: &Script) -> Arc<[Mark]> {
    let mut marks = Vec::<Mark>::new();
    for &(step, ref input) in &script.log {
        let (what, holds) = match input {
            Input::Edit(_) | Input::Glide(_) => ("edit", false),
            Input::Grip(grip) => ("grab", grip.is_some()),
            Input::Pose(_) => ("grab", true),
            Input::Lead(lure) => ("steering", lure.is_some()),
        };
        match marks
            .last_mut()
            .filter(|last| last.what == what && (last.is_open || step - last.steps[1] <= MARK_GAP))
        {
            Some(last) => (last.steps[1], last.is_open) = (step, holds),
            None => {
                marks.last_mut().into_iter().for_each(|last| last.is_open = false);
                marks.push(Mark { steps: [step; 2], what, is_open: holds });
            }
        }
    }
    marks.into()
}
