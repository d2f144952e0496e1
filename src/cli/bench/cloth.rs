//! The cloth workloads: a sheet that swings from two pins, one that folds on itself, and one that
//! is shaken.

use anyhow::Result;
use glam::{Vec3, vec3};
use serde_json::{Value, json};

use super::{mean, mean_height, time};
use crate::scene::Scene;
use crate::scene::kinds::{Cloth, Gravity, Obstacle, Pin, Plane};
use crate::sim::Cpu;
use crate::simulation::Simulation;

/// Runs a square metre of cloth, and adds the strain of its threads to the result.
fn measure(
    scene: &Scene,
    size: usize,
    frames: usize,
    cpu: Cpu,
    mut watch: impl FnMut(u64, &[Vec3]) + Send,
) -> Result<Value> {
    let (mut mean_strain, mut max_strain) = (0.0_f64, 0.0_f64);
    let times = time(&mut Simulation::on(scene, cpu)?, frames, |simulation| {
        let points = simulation.world.groups[0].points();
        let across = (0..size * size).filter(|i| i % size + 1 < size).map(|i| (i, i + 1));
        let threads = across.chain((size..size * size).map(|i| (i - size, i)));
        let strains: Vec<_> = threads
            .map(|(a, b)| {
                (f64::from(points[a].distance(points[b])) * (size - 1) as f64 - 1.0).abs()
            })
            .collect();
        mean_strain = mean_strain.max(mean(strains.iter().copied()));
        max_strain = strains.into_iter().fold(max_strain, f64::max);
        watch(simulation.steps(), &points);
    })?;
    let mut result = times.summary();
    (result["size"], result["mean_strain"], result["max_strain"]) =
        (json!(size), json!(mean_strain), json!(max_strain));
    Ok(result)
}

/// Threads and diagonals are all rigid. There is no bending, air or collision.
pub fn scene() -> Result<Scene> {
    let mut scene = Scene::default();
    let sheet = Cloth {
        centre: vec3(0.5, 0.0, 0.5),
        across: Vec3::X,
        along: Vec3::Z,
        columns: 128,
        rows: 128,
        ..Cloth::default()
    };
    let target = Some(scene.add(
        "cloth",
        &Cloth { stretch: 1e9, shear: 1e9, bend: 0.0, damping: 0.0, give: 0.0, ..sheet },
    )?);
    scene.add("pins", &Pin { target, ..Pin::default() })?;
    scene.add("gravity", &Gravity::default())?;
    Ok(scene)
}

pub fn swing(cpu: Cpu) -> Result<Value> {
    let mut height = 0.0;
    let mut result = measure(&scene()?, 128, 120, cpu, |step, points| {
        if step == 30 {
            height = mean_height(points);
        }
    })?;
    // The height rules out a solver that gains stiffness by slowing the fall.
    let meets_limit =
        result["mean_strain"].as_f64() <= Some(0.01) && (-0.54..=-0.43).contains(&height);
    (result["height_at_30"], result["meets_limit"]) = (json!(height), json!(meets_limit));
    Ok(result)
}

/// A sheet as stiff as denim that stands almost on its edge, falls, and folds into a heap, which
/// takes a second.
pub fn fold(cpu: Cpu) -> Result<Value> {
    let (mut scene, mut depth) = (Scene::default(), 0.0);
    let sheet = Cloth {
        centre: vec3(0.0, 0.55, 0.0),
        across: vec3(0.998, 0.063_21, 0.0),
        along: vec3(-0.063, 0.994_8, 0.08),
        ..Cloth::default()
    };
    scene.add("cloth", &Cloth { columns: 48, rows: 48, bend: 3e-4, collides: true, ..sheet })?;
    let shape = Some(scene.add("plane", &Plane::default())?);
    scene.add("floor", &Obstacle { shape, ..Obstacle::default() })?;
    scene.add("gravity", &Gravity::default())?;
    let mut result = measure(&scene, 48, 60, cpu, |_, points| {
        depth = points.iter().map(|point| point.y).fold(0.0, f32::max)
    })?;
    result["heap_height"] = json!(depth);
    Ok(result)
}

/// A sheet that hangs by one corner, which goes 0.6 m to and fro three times a second.
pub fn shake(cpu: Cpu) -> Result<Value> {
    let scene = Scene::from_ron(
        r#"(version: 1, nodes: {
            "cloth": Cloth(across: (1, 0, 0), along: (0, -1, 0), columns: 48, rows: 48, collides: true),
            "wave": Wave(amplitude: (0.2, 0.1, 0.2), period: 0.333),
            "hand": Frame(translate: "wave"),
            "pin": Pin(target: "cloth", frame: "hand", points: Listed, indices: [0]),
            "gravity": Gravity(),
        })"#,
        "cloth-shake",
    )?;
    measure(&scene, 48, 240, cpu, |_, _| {})
}
