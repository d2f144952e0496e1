//! The costs around the solvers: recording, memory, the fixed cost of a step, and the interface.

use std::sync::Arc;

use anyhow::Result;
use glam::Vec3;
use serde_json::{Value, json};

use super::{Heap, Times, cloth, crowds, fountain, time};
use crate::scene::Scene;
use crate::scene::kinds::{Circle, Gravity, Pin, Rope, Source};
use crate::sim::Cpu;
use crate::simulation::Simulation;
use crate::timeline::{DEFAULT_BUDGET, Instant, Run};

/// A run as the editor keeps it, and the last state that was handed over to be drawn.
struct Recorder(Run, Instant);

impl Recorder {
    fn new(scene: Scene, cpu: Cpu) -> Self {
        let mut run = Run::new(Arc::new(scene), cpu, DEFAULT_BUDGET);
        run.seek(0);
        Self(run, Instant::default())
    }

    fn step(&mut self) {
        self.0.seek(self.0.world.step + 1);
        self.1 = self.0.instant();
    }
}

/// The overhead of recording. Plain and recorded steps are interleaved, so that other load on the
/// machine slows both alike.
pub fn recording(cpu: Cpu) -> Result<Value> {
    let (mut all, mut shares) = (Times::default(), Vec::new());
    for (name, scene) in [
        ("cloth", cloth::scene()?),
        ("mud", crowds::mud(crowds::MUD)?),
        ("flock", crowds::flock(crowds::BOIDS)?),
    ] {
        let (mut bare, mut recorder) = (Simulation::on(&scene, cpu)?, Recorder::new(scene, cpu));
        let (mut without, mut with) = (Times::default(), Times::default());
        for _ in 0..120 {
            without.of(|| bare.step())?;
            with.of(|| recorder.step());
        }
        shares.push((format!("{name}_added"), with.mean() / without.mean() - 1.0));
        all.0.extend(with.0);
    }
    let mut result = all.summary();
    shares.into_iter().for_each(|(name, share)| result[name] = json!(share));
    Ok(result)
}

/// The fountain's sphere and floor, under a source that keeps a million particles alive.
pub fn jet(cpu: Cpu) -> Result<Value> {
    let mut scene = fountain::scene(0)?;
    let shape = Some(
        scene.add("nozzle", &Circle { centre: Vec3::Y * 3.0, radius: 2.0, ..Circle::default() })?,
    );
    scene.add(
        "jet",
        &Source {
            shape,
            rate: 250_000.0,
            lifetime: 4.0,
            speed: 6.0,
            drag: 0.1,
            ..Source::default()
        },
    )?;
    scene.set("settings", "pre_roll", "4")?;
    let (mut recorder, mut times) = (Recorder::new(scene, cpu), Times::default());
    (0..240).for_each(|_| times.of(|| recorder.step()));
    let mut result = times.summary();
    (result["particles"], result["times_real_time"]) =
        (json!(recorder.0.world.alive()), json!(1e3 / 60.0 / times.mean()));
    Ok(result)
}

/// The allocation counts are null without a counting allocator.
pub fn memory(cpu: Cpu, heap: Option<&Heap>) -> Result<Value> {
    const FRAMES: usize = 120;
    let mut simulation = Simulation::on(&fountain::scene(fountain::COUNT)?, cpu)?;
    let mut result = time(&mut simulation, FRAMES, |_| {})?.summary();
    let before = heap.map(Heap::stats);
    (0..FRAMES).try_for_each(|_| simulation.step())?;
    let spent = heap.zip(before).map(|(heap, before)| heap.stats() - before);
    let state: usize = simulation.world.groups[0].storage().map(|(_, bytes)| bytes).sum();
    result["bytes_per_particle"] = json!(state as f64 / fountain::COUNT as f64);
    result["allocations_per_step"] =
        json!(spent.map(|spent| (spent.allocations + spent.reallocations) as f64 / FRAMES as f64));
    result["bytes_allocated_per_step"] = json!(spent.map(|spent| spent.bytes_allocated / FRAMES));
    if heap.is_none() {
        eprintln!(
            "note: to count allocations, use `cargo run --release --example count_allocations -- bench memory`"
        );
    }
    Ok(result)
}

pub fn rope(cpu: Cpu) -> Result<Value> {
    let mut scene = Scene::default();
    let target = Some(scene.add("rope", &Rope { segments: 20, ..Rope::default() })?);
    scene.add("pin", &Pin { target, ..Pin::default() })?;
    scene.add("gravity", &Gravity::default())?;
    let times = time(&mut Simulation::on(&scene, cpu)?, 6000, |_| {})?;
    let mut result = times.summary();
    result["times_real_time"] = json!(1e3 / 60.0 / times.mean());
    Ok(result)
}

/// Fifty sources, each with a shape, a frame and a look.
#[cfg(feature = "app")]
pub fn interface() -> Result<Value> {
    use crate::scene::kinds::{Frame, Look};
    let (mut scene, mut times) = (Scene::default(), Times::default());
    for _ in 0..50 {
        let [shape, frame, look] = [
            scene.add("circle", &Circle::default())?,
            scene.add("frame", &Frame::default())?,
            scene.add("look", &Look::default())?,
        ]
        .map(Some);
        scene.add(
            "source",
            &Source { shape, frame, look, rate: 10.0, lifetime: 1.0, ..Source::default() },
        )?;
    }
    let (nodes, mut frame) = (scene.nodes().len(), crate::app::headless_frames(scene)?);
    (0..600).for_each(|_| times.of(&mut frame));
    let mut result = times.summary();
    result["nodes"] = json!(nodes);
    Ok(result)
}
