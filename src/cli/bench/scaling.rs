//! What ten times the particles, triangles or obstacles costs, in time and in memory.

use anyhow::Result;
use glam::vec3;
use serde_json::{Value, json};

use super::application::in_use;
use super::{Heap, Times, crowds, fountain, mesh, nbody};
use crate::scene::Scene;
use crate::scene::kinds::{Obstacle, Sphere};
use crate::sim::{Cpu, Simulation};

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
        ("nbody", &nbody::scene, nbody::COUNT, 4),
        ("triangles", &bowl, 20_000, 90),
        ("obstacles", &pebbles, 100, 45),
    ];
    let (mut all, mut ratios) = (Times::default(), Vec::new());
    for (name, scene, count, frames) in cases {
        let cost = |count| -> Result<_> {
            let before = in_use(heap);
            let mut simulation = Simulation::on(&scene(count)?, cpu)?;
            Ok((super::time(&mut simulation, frames, |_| {})?, in_use(heap) - before))
        };
        let (small, large) = (cost(count)?, cost(10 * count)?);
        ratios.push((format!("{name}_time"), large.0.mean() / small.0.mean()));
        ratios.push((format!("{name}_memory"), large.1 / small.1));
        all.0.extend(large.0.0);
    }
    let mut result = all.summary();
    ratios.into_iter().for_each(|(name, ratio)| result[name] = json!(ratio));
    Ok(result)
}
