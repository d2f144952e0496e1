//! The scenes workload: the built-in scenes as they are, and four of them with many more particles.

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};

use super::{Times, mean, time};
use crate::scene::Scene;
use crate::scene::kinds::Source;
use crate::sim::Cpu;
use crate::simulation::Simulation;

const COUNT: f32 = 100_000.0;
const FRAMES: usize = 240;

/// Each scene, and the source whose rate is raised.
const CROWDED: [(&str, &str); 4] =
    [("fountain", "jet"), ("paddle-wheel", "stream"), ("snow", "snow"), ("ceiling-fan", "shower")];

fn built_in(name: &str) -> Result<Scene> {
    Scene::built_in(name).with_context(|| format!("there is no built-in scene {name}"))
}

/// The times of its frames, and the mean number of its particles in them.
fn crowded(name: &str, source: &str, cpu: Cpu) -> Result<(Times, f64)> {
    let (mut scene, mut longest_life) = (built_in(name)?, 0.0);
    scene.update(source, |source: Source| {
        longest_life = source.lifetime * (1.0 + source.lifetime_spread);
        Source { rate: COUNT / source.lifetime, ..source }
    })?;
    let (mut simulation, mut counts) = (Simulation::on(&scene, cpu)?, Vec::new());
    // By then, as many die as are born.
    while simulation.time() < f64::from(longest_life - scene.settings().pre_roll) {
        simulation.step()?;
    }
    let times = time(&mut simulation, FRAMES, |now| counts.push(now.world.alive() as f64))?;
    Ok((times, mean(counts)))
}

/// Over the scene's own duration, after its pre-roll.
fn times_real_time(name: &str, cpu: Cpu) -> Result<f64> {
    let scene = built_in(name)?;
    let (settings, mut simulation) = (scene.settings(), Simulation::on(&scene, cpu)?);
    let frames = (f64::from(settings.duration) / settings.step).ceil() as usize;
    Ok(settings.step * 1e3 / time(&mut simulation, frames, |_| {})?.mean())
}

pub fn run(cpu: Cpu) -> Result<Value> {
    let (mut all, mut fields) = (Times::default(), Map::new());
    for (name, source) in CROWDED {
        let (times, particles) = crowded(name, source, cpu)?;
        fields.insert(format!("{name}_particles"), json!(particles.round()));
        fields.insert(format!("{name}_ns_per_particle"), json!(times.mean() * 1e6 / particles));
        all.0.extend(times.0);
    }
    for name in Scene::built_in_names() {
        fields.insert(format!("{name}_times_real_time"), json!(times_real_time(name, cpu)?));
    }
    let mut result = all.summary();
    fields.into_iter().for_each(|(name, value)| result[name] = value);
    Ok(result)
}
