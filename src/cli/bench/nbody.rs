//! The n-body workload: a Plummer sphere that starts at rest.

use std::f64::consts::TAU;

use anyhow::Result;
use glam::{DVec3, dvec3};
use serde_json::{Value, json};

use super::{mean, scene_of, starts, time};
use crate::scene::Scene;
use crate::scene::kinds::{Attraction, Particle};
use crate::sim::Cpu;
use crate::simulation::Simulation;

pub const COUNT: usize = 50_000;
const SOFTENING: f32 = 0.01;
const OPENING: f32 = 1.3;

/// Symplectic Euler is leapfrog, with its velocities half a step behind.
pub fn scene(count: usize) -> Result<Scene> {
    let bodies = starts(count, |_, draw| {
        let u = draw();
        let (inside, y, (sine, cosine)) =
            (libm::pow(0.99 * u.x, 2.0 / 3.0), 2.0 * u.y - 1.0, libm::sincos(TAU * u.z));
        let across = (1.0 - y * y).sqrt();
        [(inside / (1.0 - inside)).sqrt() * dvec3(across * cosine, y, across * sine), DVec3::ZERO]
    });
    let mut scene =
        scene_of(&bodies, Particle { mass: 1.0 / count as f32, ..Particle::default() })?;
    scene.add(
        "attraction",
        &Attraction {
            constant: 1.0,
            softening: SOFTENING,
            opening: OPENING,
            ..Attraction::default()
        },
    )?;
    scene.set("settings", "integrator", "Symplectic")?;
    Ok(scene)
}

pub fn run(cpu: Cpu) -> Result<Value> {
    let mut simulation = Simulation::on(&scene(COUNT)?, cpu)?;
    let (bodies, mut error) = (simulation.world.groups[0].points(), 0.0);
    let exact = |body: usize| {
        let offsets = bodies.iter().map(|other| other.as_dvec3() - bodies[body].as_dvec3());
        let pull = |offset: DVec3| {
            let squared = offset.length_squared() + f64::from(SOFTENING * SOFTENING);
            offset / (squared * squared.sqrt())
        };
        offsets.map(pull).sum::<DVec3>() / COUNT as f64
    };
    // From rest, the first step's velocity is its acceleration times its length.
    let times = time(&mut simulation, 8, |simulation| {
        if simulation.steps() == 1 {
            let found =
                |body| simulation.world.groups[0].velocity(body).as_dvec3() / simulation.time();
            let pairs = (0..1000).map(|body| (found(body), exact(body)));
            error = mean(
                pairs.map(|(found, exact)| found.distance_squared(exact) / exact.length_squared()),
            )
            .sqrt();
        }
    })?;
    let mut result = times.summary();
    (result["particles"], result["opening"], result["rms_force_error"]) =
        (json!(COUNT), json!(OPENING), json!(error));
    Ok(result)
}
