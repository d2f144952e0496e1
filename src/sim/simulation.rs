//! The simulation as a program that embeds it sees it.

use std::sync::Arc;

use super::{Cpu, Divergence, Script, Stats, World};
use crate::scene::Scene;

/// A particle's id is its birth number, plus this for each node that makes particles before its own.
const IDS_PER_NODE: u64 = 1_000_000_000_000;

/// A scene, running. A clone is a cheap snapshot, which goes on to the very same results.
///
/// Steps use rayon's current thread pool.
#[derive(Clone, Debug)]
pub struct Simulation {
    script: Arc<Script>,
    start: World,
    pub(crate) world: World,
    cpu: Cpu,
}

/// One live particle, in SI units.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Particle<'a> {
    /// Names it for life, and rises through [`Simulation::particles`].
    pub id: u64,
    /// The name of the node that made it.
    pub node: &'a str,
    /// Metres.
    pub position: [f32; 3],
    /// Metres a second.
    pub velocity: [f32; 3],
    /// Kilograms.
    pub mass: f32,
    /// Seconds since its birth.
    pub age: f32,
}

impl Simulation {
    /// Runs the scene's pre-roll, if it has one, and stops at time 0.
    pub fn new(scene: &Scene) -> Result<Self, Divergence> {
        Self::on(scene, Cpu::new(true))
    }

    pub(crate) fn on(scene: &Scene, cpu: Cpu) -> Result<Self, Divergence> {
        let script = Arc::new(Script::new(Arc::new(scene.clone())));
        let mut world = script.opening();
        while world.step < 0 {
            script.advance(&mut world, cpu)?;
        }
        Ok(Self { script, start: world.clone(), world, cpu })
    }

    /// Advances by the scene's step. If that diverges, the simulation stays as it was.
    pub fn step(&mut self) -> Result<(), Divergence> {
        self.script.advance(&mut self.world, self.cpu).inspect_err(|_| {
            // Running again costs time only here, where a copy would cost it in every step.
            let last_good = std::mem::replace(&mut self.world, self.start.clone()).step;
            while self.world.step < last_good
                && self.script.advance(&mut self.world, self.cpu).is_ok()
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
        self.world.measure(self.cpu)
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

impl World {
    /// Ages are counted to `elapsed` seconds after this state.
    pub fn particles(&self, elapsed: f64) -> impl Iterator<Item = Particle<'_>> {
        (0..).zip(&self.groups).zip(&self.model.groups).flat_map(move |((number, group), model)| {
            (0..group.len()).map(move |index| Particle {
                id: number * IDS_PER_NODE + group.births[index],
                node: &model.recipe.node().name,
                position: group.position(index).into(),
                velocity: group.velocity(index).into(),
                mass: group.matter.mass.get(index),
                age: (self.time() + elapsed - group.born_at[index]) as f32,
            })
        })
    }

    pub fn limit_warning(&self) -> Option<String> {
        let limit = self.model.settings.particle_limit;
        self.at_limit.then(|| format!("sources stopped at the limit of {limit} particles: give them a lifetime, or raise `particle_limit`"))
    }
}
