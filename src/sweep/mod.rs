//! Runs a scene once for each value of some fields, side by side, and sums up each run.

mod summary;

use std::sync::Arc;

use rayon::prelude::*;

use crate::progress::Progress;
use crate::scene::{Address, Scene};
use crate::sim::{self, Cpu, Probes, Scratch};
use crate::timeline::Script;
pub use summary::{STATISTICS, period};

/// The most runs of one sweep.
pub const MAX_RUNS: usize = 100_000;

const ENERGIES: [&str; 4] = ["kinetic", "gravitational", "elastic", "total"];

/// A field, and the values that it takes.
#[derive(Clone, Debug)]
pub struct Variation {
    /// `NODE.FIELD`, or `NODE.FIELD.x` for one part of a vector.
    pub name: String,
    /// In RON.
    pub values: Vec<String>,
}

pub struct Outcome {
    /// One for each variation.
    pub values: Vec<String>,
    /// The [`STATISTICS`] of each column. There are none if the run diverged.
    pub summaries: Vec<[Option<f64>; 6]>,
    pub divergence: Option<String>,
    pub warnings: Vec<String>,
}

pub struct Sweep {
    pub variations: Vec<Variation>,
    /// The names of what was measured: each probe's numbers, and then the energies.
    pub columns: Vec<String>,
    /// The last variation changes fastest.
    pub runs: Vec<Outcome>,
}

impl Variation {
    /// `count` numbers, evenly from `low` to `high`.
    pub fn range(name: String, [low, high]: [f64; 2], count: usize) -> Self {
        let value = |index| low + (high - low) * index as f64 / (count - 1).max(1) as f64;
        // Twelve figures leave out what rounding has added.
        let text = |value: f64| format!("{value:.11e}").parse().unwrap_or(value).to_string();
        Self { name, values: (0..count).map(value).map(text).collect() }
    }

    fn apply(&self, scene: &mut Scene, value: &str) -> Result<(), String> {
        let failed = |cause: String| format!("{}={value}: {cause}", self.name);
        let (node, field) =
            self.name.rsplit_once('.').ok_or_else(|| failed("name it as NODE.FIELD".into()))?;
        let owner = node.rsplit_once('.').filter(|_| scene.named(node).is_none());
        let Some((owner, whole)) =
            owner.and_then(|(owner, whole)| Some((scene.named(owner)?.clone(), whole)))
        else {
            return scene.set(node, field, value).map_err(|error| failed(error.to_string()));
        };
        let number =
            value.parse().map_err(|_| failed("a part of a vector takes one number".into()))?;
        let address = Address::find(&owner, &format!("{whole}.{field}")).map_err(failed)?;
        scene.apply(address.setting(&owner, number)).map_err(|error| failed(error.to_string()))
    }
}

impl Sweep {
    /// Measures each run over `span`, in seconds. Every value is checked before any run starts.
    pub fn new(
        scene: &Scene,
        variations: Vec<Variation>,
        span: [f64; 2],
        cpu: Cpu,
        progress: &Progress,
        tick: impl Fn() + Sync,
    ) -> Result<Self, String> {
        let count =
            variations.iter().fold(1_usize, |count, own| count.saturating_mul(own.values.len()));
        if count > MAX_RUNS {
            return Err(format!("that is {count} runs, and the limit is {MAX_RUNS}"));
        }
        let mut cases = vec![(scene.clone(), Vec::new())];
        for variation in &variations {
            let varied = cases.iter().flat_map(|(scene, chosen)| {
                variation.values.iter().map(|value| {
                    let mut scene = Scene::clone(scene);
                    variation.apply(&mut scene, value)?;
                    Ok((scene, [&chosen[..], std::slice::from_ref(value)].concat()))
                })
            });
            cases = varied.collect::<Result<_, String>>()?;
        }
        let names = |scene: &Scene| {
            Vec::from_iter(Probes::of(scene).column_names().chain(ENERGIES.map(String::from)))
        };
        let columns = names(scene);
        if cases.iter().any(|case| names(&case.0) != columns) {
            return Err("a sweep cannot vary what the probes measure".into());
        }
        progress
            .plan(cases.iter().map(|case| (span[1] / case.0.settings().step).round() as u64).sum());
        let runs = cases
            .into_par_iter()
            .map(|(scene, values)| Outcome::of(scene, values, span, cpu, progress, &tick));
        Ok(Self {
            variations,
            columns,
            runs: runs.collect::<Option<_>>().ok_or("it was cancelled")?,
        })
    }
}

impl Outcome {
    /// `None` if it was cancelled.
    fn of(
        scene: Scene,
        values: Vec<String>,
        [from, to]: [f64; 2],
        cpu: Cpu,
        progress: &Progress,
        tick: &impl Fn(),
    ) -> Option<Self> {
        let (probes, script) = (Probes::of(&scene), Script::new(Arc::new(scene)));
        let (mut world, mut scratch) = (script.opening(), Scratch::new(cpu));
        let mut curves = vec![Vec::new(); probes.column_names().count() + ENERGIES.len()];
        let [first, last] = [from, to].map(|time| world.model.steps_in(time));
        let divergence = loop {
            if world.step >= first {
                let sim::Sample { stats, probed } = probes.sample(&world, cpu);
                let energies = [stats.kinetic, stats.gravitational, stats.elastic, stats.total()];
                let readings = probed.iter().map(|&value| f64::from(value)).chain(energies);
                curves
                    .iter_mut()
                    .zip(readings)
                    .for_each(|(curve, value)| curve.push([stats.time, value]));
            }
            if world.step >= last {
                break None;
            }
            if let Err(divergence) =
                progress.is_wanted().then(|| script.advance(&mut world, &mut scratch))?
            {
                curves.fill(Vec::new());
                break Some(divergence.to_string());
            }
            progress.advance();
            tick();
        };
        let warnings = world.model.warnings().chain(world.warnings()).collect();
        Some(Self {
            values,
            summaries: curves.iter().map(|curve| summary::summary(curve)).collect(),
            divergence,
            warnings,
        })
    }
}
