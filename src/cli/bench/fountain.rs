//! The fountain workload: a million particles, a sphere and a floor.

use anyhow::Result;
use glam::{DVec3, Vec3, dvec3};
use serde_json::{Value, json};

use super::{mean_height, scene_of, starts, time};
use crate::scene::Scene;
use crate::scene::kinds::{Gravity, Obstacle, Particle, Plane, Sphere};
use crate::sim::Cpu;
use crate::simulation::Simulation;

pub const COUNT: usize = 1_000_000;
const FRAMES: usize = 240;
const BALL: Sphere = Sphere { centre: Vec3::new(0.0, 1.5, 0.0), radius: 1.0 };

fn cloud(count: usize) -> Vec<[DVec3; 2]> {
    starts(count, |_, draw| {
        [
            draw() * dvec3(4.0, 5.0, 4.0) + dvec3(-2.0, 3.0, -2.0),
            draw() * dvec3(2.0, 10.0, 2.0) - dvec3(1.0, 2.0, 1.0),
        ]
    })
}

pub fn scene(count: usize) -> Result<Scene> {
    let mut scene =
        scene_of(&cloud(count), Particle { drag: 0.1, elasticity: 0.5, ..Particle::default() })?;
    scene.add("gravity", &Gravity::default())?;
    for shape in [scene.add("floor", &Plane::default())?, scene.add("ball", &BALL)?] {
        scene.add("obstacle", &Obstacle { shape: Some(shape), ..Obstacle::default() })?;
    }
    Ok(scene)
}

pub fn run(cpu: Cpu) -> Result<Value> {
    let mut simulation = Simulation::on(&scene(COUNT)?, cpu)?;
    let times = time(&mut simulation, FRAMES, |_| {})?;
    let (ends, mut result) = (simulation.world.groups[0].points(), times.summary());
    let mut errors: Vec<_> = cloud(10_000)
        .into_iter()
        .zip(&ends)
        .map(|(start, end)| reference(start).distance(end.as_dvec3()))
        .collect();
    errors.sort_by(f64::total_cmp);
    result["particles"] = json!(ends.len());
    result["ns_per_particle"] = json!(times.median() * 1e6 / COUNT as f64);
    result["median_error_m"] = json!(errors[errors.len() / 2]);
    result["mean_height"] = json!(mean_height(&ends));
    result["leaked"] = json!(
        ends.iter()
            .filter(|end| end.y < -0.01 || end.distance(BALL.centre) < BALL.radius - 0.01)
            .count()
    );
    Ok(result)
}

/// Where the workload's own first-order scheme ends, in `f64`. It pushes particles out at the end
/// of a frame, where motes sweeps them, so the two differ by that scheme's error.
fn reference([mut x, mut v]: [DVec3; 2]) -> DVec3 {
    for _ in 0..FRAMES {
        v += (dvec3(0.0, -9.81, 0.0) - 0.1 * v) / 60.0;
        x += v / 60.0;
        let (normal, distance) = (x - BALL.centre.as_dvec3()).normalize_and_length();
        if distance < 1.0 {
            x += normal * (1.0 - distance);
            v -= 1.5 * v.dot(normal).min(0.0) * normal;
        }
        if x.y < 0.0 {
            (x.y, v.y) = (0.0, v.y.max(-0.5 * v.y));
        }
    }
    x
}
