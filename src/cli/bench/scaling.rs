//! What ten times the particles, triangles, obstacles or nodes cost, in time and in memory.

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use glam::vec3;
use serde_json::{Value, json};

use super::{Times, boxes, crowds, fountain, matter, mesh, nbody, nodes, time};
use crate::scene::Scene;
use crate::scene::kinds::{Obstacle, Sphere};
use crate::sim::Cpu;
use crate::simulation::Simulation;

const FACTOR: usize = 10;

/// The environment variable that makes `bench` print only the memory of one case at one size, such
/// as `mud 32768`. It is how this workload instructs its child processes.
pub const CHILD_REQUEST: &str = "MOTES_BENCH_CHILD";

/// Builds a scene of a given size. Any file that it needs goes in the folder.
type Build = fn(usize, &Path) -> Result<Scene>;

/// Each case's name, its scene, its smaller size, and the frames to time.
const CASES: [(&str, Build, usize, usize); 9] = [
    ("fountain", |count, _| fountain::scene(count), fountain::COUNT / 4, 120),
    ("mud", |count, _| crowds::mud(count), crowds::MUD, 20),
    ("flock", |count, _| crowds::flock(count), crowds::BOIDS, 20),
    ("nbody", |count, _| nbody::scene(count), nbody::COUNT, 10),
    ("triangles", bowl, 20_000, 90),
    ("obstacles", |count, _| pebbles(count), 100, 50),
    ("boxes", |count, _| boxes::scaled(count), 500, 120),
    ("sand", |count, _| matter::sand(count), matter::GRAINS, 20),
    ("water", |count, _| matter::water(count), matter::DROPS, 20),
];

/// The smaller count of each of [`nodes::PARTS`], and the frames that it is run for.
const PARTS: usize = 400;
const PART_FRAMES: usize = 10;

fn build(name: &str, count: usize, folder: &Path) -> Result<Scene> {
    let case = CASES.into_iter().find(|case| case.0 == name).map(|case| case.1(count, folder));
    case.or_else(|| nodes::scene(name, count))
        .with_context(|| format!("there is no case `{name}`"))?
}

fn bowl(triangles: usize, folder: &Path) -> Result<Scene> {
    mesh::scene((triangles as f64 / 2.0).sqrt().ceil() as u32, folder)
}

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

pub fn run(cpu: Cpu) -> Result<Value> {
    let folder = tempfile::tempdir()?;
    let (mut all, mut ratios) = (Times::default(), Vec::new());
    for (name, build, count, frames) in CASES {
        let memory = bytes_in_child(name, FACTOR * count)? / bytes_in_child(name, count)?;
        let small = build(count, folder.path())?;
        let mut large = Simulation::on(&build(FACTOR * count, folder.path())?, cpu)?;
        let (mut small_times, mut large_times) = (Times::default(), Times::default());
        // Whole small runs are interleaved with tenths of the large one, so that other load on the
        // machine slows both alike.
        for _ in 0..FACTOR {
            small_times.0.extend(time(&mut Simulation::on(&small, cpu)?, frames, |_| {})?.0);
            large_times.0.extend(time(&mut large, frames / FACTOR, |_| {})?.0);
        }
        ratios.push((format!("{name}_time"), large_times.mean() / small_times.mean()));
        ratios.push((format!("{name}_memory"), memory));
        all.0.extend(large_times.0);
    }
    // Of these, reading and compiling are timed too.
    for (name, ..) in nodes::PARTS {
        let seconds = |count| {
            let started = Instant::now();
            time(
                &mut Simulation::on(&build(name, count, folder.path())?, cpu)?,
                PART_FRAMES,
                |_| {},
            )?;
            anyhow::Ok(started.elapsed().as_secs_f64())
        };
        let small = (0..FACTOR).map(|_| seconds(PARTS)).sum::<Result<f64>>()? / FACTOR as f64;
        ratios.push((format!("{name}_time"), seconds(FACTOR * PARTS)? / small));
        let memory = bytes_in_child(name, FACTOR * PARTS)? / bytes_in_child(name, PARTS)?;
        ratios.push((format!("{name}_memory"), memory));
    }
    let mut result = all.summary();
    ratios.into_iter().for_each(|(name, ratio)| result[name] = json!(ratio));
    Ok(result)
}

/// Measures a case's memory in a fresh copy of this program, with the same arguments. In this
/// process, the allocator would reuse the pages that earlier cases freed.
fn bytes_in_child(name: &str, count: usize) -> Result<f64> {
    let output = Command::new(env::current_exe()?)
        .args(env::args_os().skip(1))
        .env(CHILD_REQUEST, format!("{name} {count}"))
        // Makes glibc return freed buffers to the system, so that they do not count as resident.
        .env("MALLOC_MMAP_THRESHOLD_", "16384")
        .stderr(Stdio::inherit())
        .output()
        .context("cannot start a process to measure memory in")?;
    ensure!(output.status.success(), "measuring the memory of {name} failed ({})", output.status);
    Ok(String::from_utf8_lossy(&output.stdout).trim().parse()?)
}

/// The bytes by which resident memory grows when the requested case is built and stepped twice.
pub fn resident_growth(request: &str, cpu: Cpu) -> Result<usize> {
    let (name, count) = request.split_once(' ').with_context(|| {
        format!("{CHILD_REQUEST} must be a case and a size, such as `mud 32768`")
    })?;
    // A tiny run first, so that paging in the engine's code does not count.
    time(&mut Simulation::on(&fountain::scene(8)?, cpu)?, 2, |_| {})?;
    let resident = || memory_stats::memory_stats().context("this system reports no memory use");
    let (folder, before) = (tempfile::tempdir()?, resident()?.physical_mem);
    let mut simulation = Simulation::on(&build(name, count.parse()?, folder.path())?, cpu)?;
    time(&mut simulation, 2, |_| {})?;
    Ok(resident()?.physical_mem.saturating_sub(before))
}
