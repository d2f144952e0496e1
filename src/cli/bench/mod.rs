//! `motes bench`: builds a workload as an ordinary scene, and times the ordinary step.

mod application;
mod boxes;
mod cloth;
mod crowds;
mod fountain;
mod matter;
mod mesh;
mod nbody;
mod nodes;
mod scaling;
mod scenes;

use std::ops::RangeInclusive;
use std::time::Instant;

use anyhow::Result;
use clap::{Args, ValueEnum};
use glam::{DVec3, Vec3};
use serde_json::{Value, json};

use super::Heap;
use super::options::Machine;
use crate::scene::Scene;
use crate::scene::kinds::{Particle, Particles};
use crate::sim::Random;
use crate::simulation::Simulation;

#[derive(Clone, Copy, ValueEnum)]
enum Workload {
    /// A million particles under gravity and drag, which bounce off a sphere and the floor
    Fountain,
    /// A cloth of 128 by 128 points that swings from two pins
    Cloth,
    /// A cloth of 48 by 48 points that collides with itself as it folds
    ClothFold,
    /// The same cloth, shaken hard by one corner
    ClothShake,
    /// 32,768 particles of mud in a box
    Mud,
    /// 50,000 boids in open space
    Flock,
    /// 50,000 bodies that attract each other
    Nbody,
    /// 100,000 particles that bounce on 80,000 triangles
    Mesh,
    /// 1,000 rigid boxes that fall in a heap, stand in stacks and slide
    Boxes,
    /// A column of 32,480 grains that collapses
    Sand,
    /// A dam of 32,768 drops that breaks
    Water,
    /// Four built-in scenes with 100,000 particles each, and all of them against the clock
    Scenes,
    /// What statistics, history and the hand-over add to cloth, mud and flock
    Recording,
    /// A million particles with births, deaths, statistics and history
    Jet,
    /// The bytes of a free particle, and the allocations of a steady step
    Memory,
    /// The time and the memory of ten times the particles, triangles, obstacles or nodes
    Scaling,
    /// A rope of 20 links, against the clock
    Rope,
    /// The editor's interface with 200 nodes, with no drawing
    #[cfg(feature = "app")]
    Interface,
}

#[derive(Args)]
pub struct Bench {
    /// [default: all of them]
    workload: Option<Workload>,
    /// Print a line of JSON for each workload
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    machine: Machine,
}

impl Bench {
    pub fn execute(self, heap: Option<&Heap>) -> Result<()> {
        let cpu = self.machine.start()?;
        if let Ok(request) = std::env::var(scaling::CHILD_REQUEST) {
            return super::print(scaling::resident_growth(&request, cpu)?);
        }
        for workload in
            self.workload.as_ref().map_or(Workload::value_variants(), std::slice::from_ref)
        {
            let mut result = match workload {
                Workload::Fountain => fountain::run(cpu),
                Workload::Cloth => cloth::swing(cpu),
                Workload::ClothFold => cloth::fold(cpu),
                Workload::ClothShake => cloth::shake(cpu),
                Workload::Mud => crowds::run_mud(cpu),
                Workload::Flock => crowds::run_flock(cpu),
                Workload::Nbody => nbody::run(cpu),
                Workload::Mesh => mesh::run(cpu),
                Workload::Boxes => boxes::run(cpu),
                Workload::Sand => matter::run_sand(cpu),
                Workload::Water => matter::run_water(cpu),
                Workload::Scenes => scenes::run(cpu),
                Workload::Recording => application::recording(cpu),
                Workload::Jet => application::jet(cpu),
                Workload::Memory => application::memory(cpu, heap),
                Workload::Scaling => scaling::run(cpu),
                Workload::Rope => application::rope(cpu),
                #[cfg(feature = "app")]
                Workload::Interface => application::interface(),
            }?;
            if let Some((fields, name)) = result.as_object_mut().zip(workload.to_possible_value()) {
                fields.shift_insert(0, "workload".into(), json!(name.get_name()));
                fields.shift_insert(1, "threads".into(), json!(rayon::current_num_threads()));
            }
            super::report(&result, self.json)?;
        }
        Ok(())
    }
}

/// Milliseconds that each frame took.
#[derive(Default)]
struct Times(Vec<f64>);

impl Times {
    fn of<R>(&mut self, frame: impl FnOnce() -> R) -> R {
        let start = Instant::now();
        let result = frame();
        self.0.push(start.elapsed().as_secs_f64() * 1e3);
        result
    }

    fn median(&self) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0
    }

    fn mean(&self) -> f64 {
        mean(self.0.iter().copied())
    }

    /// The fields that every workload reports.
    fn summary(&self) -> Value {
        json!({
            "ms_per_frame": self.median(),
            "ms_mean": self.mean(),
            "ms_worst": self.0.iter().copied().fold(0.0, f64::max),
            "frames": self.0.len(),
        })
    }

    /// Those, with figures of quality, and whether each is within its limits.
    fn judged(&self, figures: &[(&str, f64, RangeInclusive<f64>)]) -> Value {
        let mut result = self.summary();
        figures.iter().for_each(|(name, value, _)| result[name] = json!(value));
        result["meets_limit"] =
            json!(figures.iter().all(|(_, value, limits)| limits.contains(value)));
        result
    }
}

/// Steps `frames` times. `watch` is not timed.
fn time(
    simulation: &mut Simulation,
    frames: usize,
    mut watch: impl FnMut(&Simulation) + Send,
) -> Result<Times> {
    let mut times = Times::default();
    // As in `motes run`, the loop is on a thread of the pool.
    rayon::scope(|_| {
        (0..frames).try_for_each(|_| times.of(|| simulation.step()).map(|_| watch(simulation)))
    })?;
    Ok(times)
}

fn mean(values: impl IntoIterator<Item = impl Into<f64>>) -> f64 {
    let (count, sum) = values
        .into_iter()
        .fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value.into()));
    sum / count
}

fn mean_height(points: &[Vec3]) -> f64 {
    mean(points.iter().map(|point| point.y))
}

/// A position and a velocity for each particle. `start` gets the particle's index, and a function
/// that draws three numbers from the random stream that `benches/peers` also uses.
fn starts(
    count: usize,
    start: impl Fn(usize, &mut dyn FnMut() -> DVec3) -> [DVec3; 2],
) -> Vec<[DVec3; 2]> {
    let mut random = Random::of(&[]);
    (0..count).map(|index| start(index, &mut || [(); 3].map(|()| random.unit()).into())).collect()
}

/// A scene of only these particles, with their other fields copied from `like`.
fn scene_of(starts: &[[DVec3; 2]], like: Particle) -> Result<Scene> {
    let particle =
        |[x, v]: &[DVec3; 2]| Particle { position: x.as_vec3(), velocity: v.as_vec3(), ..like };
    let mut scene = Scene::default();
    scene
        .add("particles", &Particles { look: None, rows: starts.iter().map(particle).collect() })?;
    Ok(scene)
}
