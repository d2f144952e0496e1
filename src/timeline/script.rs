//! A starting scene and a log of inputs, which together decide every step of a run.

use std::sync::Arc;

use crate::scene::Scene;
use crate::sim::{Cpu, Divergence, Grip, Instant, Model, World};

#[derive(Clone, Debug)]
pub enum Input {
    /// The scene was edited, and this is what it became.
    Edit(Arc<Model>),
    Grip(Option<Grip>),
    /// The hand moved while the run was paused.
    Pose(Grip),
}

impl Input {
    pub fn apply(&self, world: &mut World) {
        match self {
            Self::Edit(model) => world.adopt(model.clone()),
            Self::Grip(grip) => world.grip = *grip,
            Self::Pose(grip) => {
                world.grip = Some(*grip);
                world.pose_grip(Cpu::new(true));
            }
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Script {
    pub start: Arc<Model>,
    /// In order of step. The state of a step includes the inputs that are stamped with it.
    pub(super) log: Vec<(i64, Input)>,
}

impl Script {
    pub fn new(scene: Arc<Scene>) -> Self {
        Self { start: Arc::new(Model::new(scene, None)), log: Vec::new() }
    }

    /// The world at the start of the pre-roll.
    pub(super) fn opening(&self) -> World {
        let mut world = World::new(self.start.clone());
        self.cue(&mut world);
        world
    }

    /// Applies the inputs of the step that the world has just reached.
    pub(super) fn cue(&self, world: &mut World) {
        let step = world.step;
        let from_here = &self.log[self.log.partition_point(|entry| entry.0 < step)..];
        from_here.iter().take_while(|entry| entry.0 == step).for_each(|entry| entry.1.apply(world));
    }

    pub fn play(&self, cpu: Cpu) -> Playback<'_> {
        Playback { script: self, cpu, world: self.opening() }
    }
}

/// Plays a script forwards, and keeps no history.
pub struct Playback<'a> {
    script: &'a Script,
    cpu: Cpu,
    world: World,
}

impl Playback<'_> {
    /// The run at `time` seconds, which is no earlier than the last time asked for.
    ///
    /// `wanted` is asked before each step, and the result is `None` once it says no.
    pub fn at(
        &mut self,
        time: f64,
        wanted: impl Fn() -> bool,
    ) -> Result<Option<Instant>, Divergence> {
        let steps = time / self.world.model.settings.step;
        // A time that is on a step, but for rounding, needs no interpolation.
        let whole = (steps + 1e-6).floor();
        while self.world.step < whole as i64 {
            if !wanted() {
                return Ok(None);
            }
            self.world.advance(self.cpu)?;
            self.script.cue(&mut self.world);
        }
        if steps - whole < 1e-6 {
            return Ok(Some(Instant::at(&self.world)));
        }
        let mut after = self.world.clone();
        after.advance(self.cpu)?;
        Ok(Some(Instant::between(&self.world, &after, time - self.world.time())))
    }
}
