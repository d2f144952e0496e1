//! What ten times the particles, triangles or obstacles costs, in time and in memory.

use anyhow::Result;
use glam::vec3;
use serde_json::{Value, json};

use super::application::in_use;
use super::{Heap, Times, crowds, fountain, mesh, nbody, time};
use crate::scene::Scene;
use crate::scene::kinds::{Obstacle, Sphere};
use crate::sim::Cpu;
use crate::simulation::Simulation;

const FACTOR: usize = 10;

/// Rain on a square of balls.
fn pebbles(count: usize) -> Result<Scene> {
    let (mut scene, row) = (mesh::rain(20_000)?, count.isqrt());
    for index in 0..count {
        let [x, z] = [index % row, index / row].map(|along| 6.0 * along as f32 / row as f32 - 3.0);
        let shape = Some(
            scene.add("sphere", &Sphere { centre: vec3(x, 2.5, z), radius: 2.0 / row as f32 })?,
        );
        scene.add("pebble", &Obstacle { shape, ..Obstacle::default() })?;
    }
    Ok(scene)
}

pub fn run(cpu: Cpu, heap: &Heap) -> Result<Value> {
    let folder = tempfile::tempdir()?;
    let bowl = |triangles: usize| {
        mesh::scene((triangles as f64 / 2.0).sqrt().ceil() as u32, folder.path())
    };
    let cases: [(_, &dyn Fn(usize) -> Result<Scene>, _, _); 6] = [
        ("fountain", &fountain::scene, fountain::COUNT / 4, 120),
        ("mud", &crowds::mud, crowds::MUD, 20),
        ("flock", &crowds::flock, crowds::BOIDS, 20),
        ("nbody", &nbody::scene, nbody::COUNT, 10),
        ("triangles", &bowl, 20_000, 90),
        ("obstacles", &pebbles, 100, 50),
    ];
    let (mut all, mut ratios) = (Times::default(), Vec::new());
    for (name, scene, count, frames) in cases {
        let (before, small) = (in_use(heap), scene(count)?);
        let small_scene = in_use(heap) - before;
        let mut large = Simulation::on(&scene(FACTOR * count)?, cpu)?;
        let (mut small_times, mut large_times, mut small_run) =
            (Times::default(), Times::default(), 0.0);
        // The whole of a small run takes turns with a tenth of the large one, so that whatever else
        // the machine is doing slows both.
        for _ in 0..FACTOR {
            let before = in_use(heap);
            let mut small = Simulation::on(&small, cpu)?;
            let times = time(&mut small, frames, |_| {})?;
            small_run = in_use(heap) - before;
            small_times.0.extend(times.0);
            large_times.0.extend(time(&mut large, frames / FACTOR, |_| {})?.0);
        }
        let small_bytes = small_scene + small_run;
        let large_bytes = in_use(heap) - before - small_scene;
        ratios.push((format!("{name}_time"), large_times.mean() / small_times.mean()));
        ratios.push((format!("{name}_memory"), large_bytes / small_bytes));
        all.0.extend(large_times.0);
    }
    let mut result = all.summary();
    ratios.into_iter().for_each(|(name, ratio)| result[name] = json!(ratio));
    Ok(result)
}
