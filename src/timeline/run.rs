//! A run with a playhead, which can go to any step and take inputs there.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::history::History;
use super::script::{Input, Script};
use super::series::Series;
use crate::scene::Scene;
use crate::sim::{Cpu, Divergence, Grip, Model, World};

/// The plots read the series from another thread.
#[derive(Clone, Debug, Default)]
pub struct SharedSeries(Arc<Mutex<Series>>);

impl SharedSeries {
    pub fn lock(&self) -> MutexGuard<'_, Series> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Run {
    cpu: Cpu,
    pub script: Script,
    pub history: History,
    pub series: SharedSeries,
    /// The state at the playhead.
    pub world: World,
    /// The furthest step that has been reached.
    pub frontier: i64,
    /// Why the run cannot go beyond the frontier.
    pub divergence: Option<Divergence>,
    /// Whether the hand moves things at once, since no step is coming to do it.
    pub is_paused: bool,
    /// The document and the hand, as it last heard of them.
    latest: (Arc<Scene>, Option<Grip>),
}

impl Run {
    /// `budget` is the memory for history, in bytes.
    pub fn new(scene: Arc<Scene>, cpu: Cpu, budget: usize) -> Self {
        let script = Script::new(scene.clone());
        let world = script.opening();
        let (history, series) = (History::new(budget), SharedSeries::default());
        let mut run = Self {
            cpu,
            script,
            history,
            series,
            frontier: world.step,
            world,
            divergence: None,
            is_paused: false,
            latest: (scene, None),
        };
        run.record();
        run
    }

    /// Starts again with this scene, and a clean log.
    pub fn restart(&mut self, scene: Arc<Scene>) {
        *self = Self::new(scene, self.cpu, self.history.budget());
    }

    /// Does one piece of the work of moving the playhead to `target`: restores a kept state, or
    /// takes a step. True once it is there, or as near as the run gets before it diverges.
    pub fn approach(&mut self, target: i64) -> bool {
        let target = if self.divergence.is_some() {
            target.max(0).min(self.frontier)
        } else {
            target.max(0)
        };
        if self.world.step == target {
            return true;
        }
        match self.history.nearest(target) {
            Some(kept) if target < self.world.step || kept.step > self.world.step => {
                self.world = kept.clone()
            }
            _ => self.step(),
        }
        self.world.step == target
    }

    pub fn seek(&mut self, target: i64) {
        while !self.approach(target) {}
    }

    fn step(&mut self) {
        if let Err(divergence) = self.world.advance(self.cpu) {
            self.divergence = Some(divergence);
            self.world = self
                .history
                .nearest(self.frontier)
                .cloned()
                .unwrap_or_else(|| self.script.opening());
            return self.seek(self.frontier);
        }
        self.script.cue(&mut self.world);
        self.record();
    }

    fn record(&mut self) {
        self.frontier = self.frontier.max(self.world.step);
        if self.world.step >= 0 {
            self.history.record(&self.world);
            if self.series.lock().is_due(self.world.step) {
                let stats = self.world.measure(self.cpu);
                self.series.lock().push(stats);
            }
        }
    }

    /// Tells the run what the document and the hand are now.
    ///
    /// If that changes anything but the picture, a new future starts at the playhead, in which the
    /// whole document holds: also those edits that were made later in the old future.
    pub fn act(&mut self, scene: &Arc<Scene>, grip: Option<Grip>) {
        let (last_scene, last_grip) = std::mem::replace(&mut self.latest, (scene.clone(), grip));
        let edited = !Arc::ptr_eq(&last_scene, scene) && !last_scene.runs_like(scene);
        if !edited && grip == last_grip {
            return;
        }
        let step = self.world.step;
        if !self.script.start.scene.continues_as(scene) || (edited && step <= 0) {
            return self.restart(scene.clone());
        }
        if step < 0 {
            return;
        }
        self.script.log.truncate(self.script.log.partition_point(|entry| entry.0 <= step));
        let edit = (!self.world.model.scene.runs_like(scene))
            .then(|| Model::new(scene.clone(), Some(&self.world.model)));
        let hand = grip.filter(|_| self.is_paused).map_or(Input::Grip(grip), Input::Pose);
        let inputs =
            [edit.map(Arc::new).map(Input::Edit), (grip != self.world.grip).then_some(hand)];
        for input in inputs.into_iter().flatten() {
            input.apply(&mut self.world);
            self.script.log.push((step, input));
        }
        self.history.forget_from(step);
        self.series.lock().forget_from(step);
        (self.frontier, self.divergence) = (step, None);
        self.record();
    }
}
