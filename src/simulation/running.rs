//! Steps a simulation, edits it, and takes it back to a snapshot.

use std::fmt;
use std::sync::Arc;

use glam::Vec3;

use super::checkpoint::Checkpoint;
use crate::scene::{EditError, Grip, Scene};
use crate::sim::{Cpu, Divergence, Scratch, World};
use crate::timeline::{Script, compile};

/// A scene, running. A clone is cheap, and goes on to the very same results.
///
/// Steps use rayon's current thread pool.
pub struct Simulation {
    pub(super) script: Arc<Script>,
    /// The scene as it was given or last edited. A take's has probes that its log does not.
    pub(super) document: Arc<Scene>,
    pub(crate) world: World,
    pub(super) scratch: Scratch,
    checkpoint: Checkpoint,
    records_hits: bool,
    /// Whether the scratch has the hits of the step that led to this state.
    pub(super) has_hits: bool,
}

/// A simulation at one instant, with its scene and its grip. It shares memory with the simulation
/// until that changes, so taking one is cheap.
#[derive(Clone, Debug)]
pub struct Snapshot {
    script: Arc<Script>,
    document: Arc<Scene>,
    world: World,
}

impl Simulation {
    /// Runs the scene's pre-roll, if it has one, and stops at time 0.
    pub fn new(scene: &Scene) -> Result<Self, Divergence> {
        Self::on(scene, Cpu::new(true))
    }

    pub(crate) fn on(scene: &Scene, cpu: Cpu) -> Result<Self, Divergence> {
        let document = Arc::new(scene.clone());
        let script = Arc::new(Script::new(document.clone()));
        let mut simulation =
            Self::resuming(Snapshot { world: script.opening(), script, document }, cpu, false);
        let Self { script, world, scratch, .. } = &mut simulation;
        while world.step < 0 {
            script.advance(world, scratch)?;
        }
        Ok(simulation)
    }

    fn resuming(
        Snapshot { script, document, world }: Snapshot,
        cpu: Cpu,
        records_hits: bool,
    ) -> Self {
        let (scratch, checkpoint) = (Scratch::new(cpu), Checkpoint::default());
        Self { script, document, world, scratch, checkpoint, records_hits, has_hits: false }
    }

    /// Advances by the scene's step. If that diverges, the simulation stays as it was.
    pub fn step(&mut self) -> Result<(), Divergence> {
        self.scratch.report_all_hits(self.records_hits);
        let result = self.checkpoint.advance(&self.script, &mut self.world, &mut self.scratch);
        self.has_hits = self.records_hits && result.is_ok();
        result
    }

    /// Whether later steps keep their [`hits`](Self::hits). It is off at first, and changes no
    /// result.
    pub fn record_hits(&mut self, wanted: bool) {
        self.records_hits = wanted;
    }

    /// The scene that is running, with the edits so far.
    pub fn scene(&self) -> &Scene {
        &self.world.model.scene
    }

    /// Changes the running scene, as an edit in the editor does. If `change` fails, nothing
    /// changes.
    ///
    /// Each node keeps its particles, unless a structural field of it changes. The step, the seed
    /// and the pre-roll cannot change. In a take, this drops the inputs that were still to come.
    pub fn edit<R>(
        &mut self,
        change: impl FnOnce(&mut Scene) -> Result<R, EditError>,
    ) -> Result<R, EditError> {
        let mut scene = self.scene().clone();
        let result = change(&mut scene)?;
        // It may have been replaced by another load of its file, whose nodes have other ids.
        let scene =
            Arc::new(self.scene().continued_by(scene.succeeding(self.scene())).map_err(EditError)?);
        self.leave_script();
        self.world.adopt(compile(scene.clone(), Some(&self.world.model)), false);
        self.document = scene;
        Ok(result)
    }

    /// Draws the particle with this [`id`](crate::Particle::id) towards a point in each later step,
    /// as the mouse does, as far as pins and obstacles allow. Call it again to move the point.
    pub fn grip(&mut self, id: u64, target: [f32; 3]) -> Result<(), EditError> {
        let particle = self
            .world
            .identity(id)
            .ok_or_else(|| EditError(format!("no live particle has the id {id}")))?;
        let target = Some(Vec3::from(target)).filter(|target| target.is_finite());
        let target =
            target.ok_or_else(|| EditError("the target of a grip must be finite".into()))?;
        self.leave_script();
        self.world.grip = Some(Grip { particle, target, offset: Vec3::ZERO });
        Ok(())
    }

    /// Lets go of the gripped particle, which keeps its velocity.
    pub fn release(&mut self) {
        if self.world.grip.take().is_some() {
            self.leave_script();
        }
    }

    /// This instant, to [`restore`](Self::restore) later.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot {
            script: self.script.clone(),
            document: self.document.clone(),
            world: self.world.clone(),
        }
    }

    /// Goes to a snapshot, of this simulation or another. The same inputs then give the same bytes
    /// again.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        Snapshot { script: self.script, document: self.document, world: self.world } =
            snapshot.clone();
        self.checkpoint.invalidate();
        self.has_hits = false;
    }

    /// An input starts a new future, so the rest of a take no longer applies.
    fn leave_script(&mut self) {
        Arc::make_mut(&mut self.script).cut(self.world.step);
        self.checkpoint.invalidate();
    }
}

impl Clone for Simulation {
    fn clone(&self) -> Self {
        Self::resuming(self.snapshot(), self.scratch.cpu(), self.records_hits)
    }
}

impl fmt::Debug for Simulation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Simulation").field("world", &self.world).finish_non_exhaustive()
    }
}
