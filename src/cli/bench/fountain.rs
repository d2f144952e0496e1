//! The fountain workload: a million particles, a sphere and a floor.

use anyhow::Result;
use glam::{DVec3, Vec3, dvec3};
use serde_json::{Value, json};

use super::time;
use crate::scene::Scene;
use crate::scene::kinds::{Gravity, Obstacle, Particle, Particles, Plane, Sphere};
use crate::sim::{Cpu, Random, Simulation};

const FRAMES: usize = 240;
const BALL: Sphere = Sphere { centre: Vec3::new(0.0, 1.5, 0.0), radius: 1.0 };

pub fn run(cpu: Cpu) -> Result<Value> {
    const COUNT: usize = 1_000_000;
    let mut random = Random::of(&[]);
    let mut draw =
        |size: DVec3, low: DVec3| dvec3(random.unit(), random.unit(), random.unit()) * size + low;
    let mut start = || {
        [
            draw(dvec3(4.0, 5.0, 4.0), dvec3(-2.0, 3.0, -2.0)),
            draw(dvec3(2.0, 10.0, 2.0), dvec3(-1.0, -2.0, -1.0)),
        ]
    };
    let starts: Vec<_> = (0..COUNT).map(|_| start()).collect();
    let particle = |[x, v]: &[DVec3; 2]| Particle {
        position: x.as_vec3(),
        velocity: v.as_vec3(),
        drag: 0.1,
        elasticity: 0.5,
        ..Particle::default()
    };

    let mut scene = Scene::default();
    scene
        .add("particles", &Particles { look: None, rows: starts.iter().map(particle).collect() })?;
    scene.add("gravity", &Gravity::default())?;
    for shape in [scene.add("floor", &Plane::default())?, scene.add("ball", &BALL)?] {
        scene.add("obstacle", &Obstacle { shape: Some(shape), ..Obstacle::default() })?;
    }
    let mut simulation = Simulation::on(&scene, cpu)?;
    let mut result = time("fountain", &mut simulation, FRAMES, |_| {})?;

    let ends: Vec<_> =
        simulation.particles().map(|particle| Vec3::from(particle.position)).collect();
    let mut errors: Vec<_> = starts
        .iter()
        .zip(&ends)
        .take(10_000)
        .map(|(&start, end)| reference(start).distance(end.as_dvec3()))
        .collect();
    errors.sort_by(f64::total_cmp);
    result["particles"] = json!(ends.len());
    result["ns_per_particle"] =
        json!(result["ms_per_frame"].as_f64().map(|ms| ms * 1e6 / COUNT as f64));
    result["median_error_m"] = json!(errors[errors.len() / 2]);
    result["mean_height"] =
        json!(ends.iter().map(|end| f64::from(end.y)).sum::<f64>() / COUNT as f64);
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
