//! The simulation as a program that embeds it sees it.

use std::sync::Arc;

use crate::scene::Scene;
use crate::sim::{Cpu, Divergence, Particle, Scratch, Stats, World};
use crate::timeline::Script;

/// A scene, running. A clone is a cheap snapshot, which goes on to the very same results.
///
/// Steps use rayon's current thread pool.
#[derive(Clone)]
pub struct Simulation {
    script: Arc<Script>,
    start: World,
    pub(crate) world: World,
    scratch: Scratch,
}

impl Simulation {
    /// Runs the scene's pre-roll, if it has one, and stops at time 0.
    pub fn new(scene: &Scene) -> Result<Self, Divergence> {
        Self::on(scene, Cpu::new(true))
    }

    pub(crate) fn on(scene: &Scene, cpu: Cpu) -> Result<Self, Divergence> {
        let script = Arc::new(Script::new(Arc::new(scene.clone())));
        let (mut world, mut scratch) = (script.opening(), Scratch::new(cpu));
        while world.step < 0 {
            script.advance(&mut world, &mut scratch)?;
        }
        Ok(Self { script, start: world.clone(), world, scratch })
    }

    /// Advances by the scene's step. If that diverges, the simulation stays as it was.
    pub fn step(&mut self) -> Result<(), Divergence> {
        self.script.advance(&mut self.world, &mut self.scratch).inspect_err(|_| {
            // Running again costs time only here, where a copy would cost it in every step.
            let last_good = std::mem::replace(&mut self.world, self.start.clone()).step;
            while self.world.step < last_good
                && self.script.advance(&mut self.world, &mut self.scratch).is_ok()
            {}
        })
    }

    /// Steps since time 0.
    pub fn steps(&self) -> u64 {
        self.world.step as u64
    }

    /// Seconds since time 0.
    pub fn time(&self) -> f64 {
        self.world.time()
    }

    /// Measures the counts and energies.
    pub fn stats(&self) -> Stats {
        crate::sim::measure(&self.world, self.scratch.cpu())
    }

    /// A digest of the whole state. It is the same on every machine, for one version of motes.
    pub fn hash(&self) -> u64 {
        self.world.hash()
    }

    /// The live particles: node by node, and in order of birth.
    pub fn particles(&self) -> impl Iterator<Item = Particle<'_>> {
        self.world.particles(0.0)
    }

    /// What is wrong with the nodes that are skipped, whether the particle limit was reached, and
    /// whether the replay of a take has missed one of its hashes.
    pub fn warnings(&self) -> Vec<String> {
        self.world
            .model
            .warnings()
            .chain(self.world.limit_warning())
            .chain(self.script.departure())
            .collect()
    }
}

impl std::fmt::Debug for Simulation {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Simulation").field("world", &self.world).finish_non_exhaustive()
    }
}
