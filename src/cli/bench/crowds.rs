//! The workloads of the neighbour search: mud in a box, and a flock in open space.

use anyhow::Result;
use glam::{DVec3, Vec3, dvec3, vec3};
use serde_json::{Value, json};

use super::{mean, mean_height, scene_of, starts, time};
use crate::scene::Scene;
use crate::scene::kinds::{Body, Cuboid, Flock, Gravity, Mud, Obstacle, Particle};
use crate::sim::Cpu;
use crate::simulation::Simulation;

pub const MUD: usize = 32_768;
pub const BOIDS: usize = 50_000;

/// The block is 32 particles high and deep, and as wide as the count makes it.
pub fn mud(count: usize) -> Result<Scene> {
    let across = count / 1024;
    let block = starts(count, |i, draw| {
        let cell = dvec3((i % across) as f64, (i / (32 * across)) as f64, (i / across % 32) as f64);
        [0.02 * (cell + 0.5 + 0.3 * (draw() - 0.5)), DVec3::ZERO]
    });
    let (mut scene, size) =
        (scene_of(&block, Particle::default())?, vec3(0.02 * across as f32, 1.28, 0.64));
    let force = Mud { stiffness: 3600.0, rest: 0.04, radius: 0.04, damping: 5.0, ..Mud::default() };
    scene.add("mud", &Mud { friction: 0.0, elasticity: 1.0, step: 1.0 / 240.0, ..force })?;
    scene.add("gravity", &Gravity::default())?;
    let shape = Some(scene.add("box", &Cuboid { centre: size / 2.0, size })?);
    scene.add("walls", &Obstacle { shape, body: Body::Container, ..Obstacle::default() })?;
    Ok(scene)
}

pub fn run_mud(cpu: Cpu) -> Result<Value> {
    let mut simulation = Simulation::on(&mud(MUD)?, cpu)?;
    let mut result = time(&mut simulation, 60, |_| {})?.summary();
    let points = simulation.world.groups[0].points();
    result["particles"] = json!(points.len());
    result["neighbours"] = json!(neighbours(&points, 0.04));
    result["mean_height"] = json!(mean_height(&points));
    result["rms_speed"] = json!(mean(velocities(&simulation).map(DVec3::length_squared)).sqrt());
    Ok(result)
}

/// The boids start in a cube, which is as large as it must be to keep their density.
pub fn flock(count: usize) -> Result<Scene> {
    let side = 20.0 * libm::cbrt(count as f64 / BOIDS as f64);
    let boids = starts(count, |_, draw| [side * draw(), 2.0 * draw() - dvec3(0.0, 1.0, 1.0)]);
    let mut scene = scene_of(&boids, Particle::default())?;
    let weights = Flock { separation: 0.1, alignment: 1.0, cohesion: 1.0, ..Flock::default() };
    let radii =
        Flock { separation_radius: 1.0, alignment_radius: 1.0, cohesion_radius: 1.0, ..weights };
    scene
        .add("flock", &Flock { view: 360.0, slowest: 0.5, fastest: 2.0, turning: 1e6, ..radii })?;
    Ok(scene)
}

pub fn run_flock(cpu: Cpu) -> Result<Value> {
    let mut simulation = Simulation::on(&flock(BOIDS)?, cpu)?;
    let at_start = neighbours(&simulation.world.groups[0].points(), 1.0);
    let mut result = time(&mut simulation, 120, |_| {})?.summary();
    result["particles"] = json!(BOIDS);
    result["neighbours_start"] = json!(at_start);
    result["neighbours"] = json!(neighbours(&simulation.world.groups[0].points(), 1.0));
    result["mean_speed"] = json!(mean(velocities(&simulation).map(DVec3::length)));
    result["polarisation"] =
        json!(velocities(&simulation).map(DVec3::normalize).sum::<DVec3>().length() / BOIDS as f64);
    Ok(result)
}

fn velocities(simulation: &Simulation) -> impl Iterator<Item = DVec3> {
    simulation.particles().map(|particle| Vec3::from(particle.velocity).into())
}

/// The mean number of neighbours within `radius`, by brute force over every 97th point.
fn neighbours(points: &[Vec3], radius: f32) -> f64 {
    let around = |point: &Vec3| {
        points.iter().filter(|other| other.distance_squared(*point) < radius * radius).count()
    };
    mean(points.iter().step_by(97).map(|point| around(point) as f64 - 1.0))
}
