//! A starting scene and a log of inputs, which together decide every step of a run.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::compile::{Revision, compile};
use crate::scene::{Cue, Scene, Take};
use crate::sim::{self, Divergence, Model, Scratch, World};

pub type Input = Cue<Revision>;

impl Input {
    pub fn apply(&self, world: &mut World) {
        match self {
            Self::Edit(revision) => world.adopt(revision.compile(), false),
            Self::Glide(revision) => world.adopt(revision.compile(), true),
            Self::Grip(grip) => world.grip = *grip,
            Self::Pose(grip) => {
                world.grip = Some(*grip);
                sim::pose_grip(world);
            }
            Self::Lead(lure) => world.lure = *lure,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Script {
    pub start: Arc<Model>,
    /// In order of step. The state of a step includes the inputs that are stamped with it.
    pub log: Vec<(i64, Input)>,
    /// The hashes that some steps had when they were first run.
    pub checkpoints: BTreeMap<i64, u64>,
    /// The first checkpoint that a replay did not match.
    departed: OnceLock<i64>,
}

impl Script {
    /// The script of a scene's take, or else one with no inputs.
    pub fn new(scene: Arc<Scene>) -> Self {
        let Some(take) = &scene.take else {
            return Self { start: compile(scene, None), ..Self::default() };
        };
        let start = compile(take.start.clone(), None);
        let mut last = Revision::of(&start);
        let mut next = |scene: &Arc<Scene>| {
            last = Revision::new(scene.clone(), Some(&last));
            last.clone()
        };
        let log = take.log.iter().map(|(step, cue)| (*step, cue.map(&mut next))).collect();
        Self { start, log, checkpoints: take.checkpoints.clone(), departed: OnceLock::new() }
    }

    /// The document, with the first `steps` of this run as its take.
    pub fn take(&self, document: &Scene, steps: i64) -> Scene {
        let log = self
            .log
            .iter()
            .map(|(step, input)| (*step, input.map(|revision| revision.scene.clone())));
        document.clone().with_take(Take::new(
            self.start.scene.clone(),
            log.collect(),
            self.checkpoints.clone(),
            steps,
        ))
    }

    /// Drops what comes after `step`, and its checkpoint, since a new future starts there.
    pub fn cut(&mut self, step: i64) {
        self.log.truncate(self.log.partition_point(|entry| entry.0 <= step));
        self.checkpoints.split_off(&step);
    }

    /// The inputs that let go of whatever the mouse holds at the end of the log.
    pub fn releases(&self) -> impl Iterator<Item = Input> + use<> {
        let (mut grips, mut leads) = (false, false);
        for (_, input) in &self.log {
            match input {
                Input::Grip(grip) => grips = grip.is_some(),
                Input::Pose(_) => grips = true,
                Input::Lead(lure) => leads = lure.is_some(),
                Input::Edit(_) | Input::Glide(_) => {}
            }
        }
        grips.then_some(Input::Grip(None)).into_iter().chain(leads.then_some(Input::Lead(None)))
    }

    /// Says so, if a replay has not matched a checkpoint.
    pub fn departure(&self) -> Option<String> {
        let time = |&step: &i64| step as f64 * self.start.settings.step;
        self.departed.get().map(|step| format!("the replay differs from the take: its hash does not match at step {step}, t = {:.3} s", time(step)))
    }

    /// The world at the start of the pre-roll.
    pub fn opening(&self) -> World {
        let mut world = World::new(self.start.clone());
        self.cue(&mut world);
        world
    }

    /// Takes a step, and applies the inputs that are stamped with the one that it reaches.
    pub fn advance(&self, world: &mut World, scratch: &mut Scratch) -> Result<(), Divergence> {
        sim::step(world, scratch).map(|()| self.cue(world))
    }

    fn cue(&self, world: &mut World) {
        let step = world.step;
        let from_here = &self.log[self.log.partition_point(|entry| entry.0 < step)..];
        from_here.iter().take_while(|entry| entry.0 == step).for_each(|entry| entry.1.apply(world));
        if self.checkpoints.get(&step).is_some_and(|&hash| hash != world.hash()) {
            self.departed.get_or_init(|| step);
        }
    }
}
