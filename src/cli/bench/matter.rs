//! The workloads of sand and of water: a column that collapses, and a dam that breaks.

use std::f64::consts::PI;

use anyhow::Result;
use glam::{DVec2, DVec3, Vec3, Vec3Swizzles, dvec2, dvec3, vec3};
use serde_json::Value;

use super::{Times, mean, mean_height, scene_of, starts, time};
use crate::geometry::Grid;
use crate::scene::Scene;
use crate::scene::kinds::{Body, Cuboid, Gravity, Obstacle, Particle, Plane, Sand, Water};
use crate::sim::{Cpu, Random};
use crate::simulation::Simulation;

pub const GRAINS: usize = 32_480;
pub const DROPS: usize = 32_768;

/// In metres.
const RADIUS: f64 = 0.02;
const SPACING: f64 = 0.05;
const TANK: Vec3 = vec3(4.0, 4.0, 1.6);

const FRAMES: usize = 120;
const LAYERS: usize = 40;

/// More grains make a wider column.
pub fn sand(count: usize) -> Result<Scene> {
    let half = (16.0 * (count as f64 / GRAINS as f64).sqrt()).round() as i32;
    let square =
        (-half..half).flat_map(|b| (-half..half).map(move |a| dvec2(a.into(), b.into()) + 0.5));
    let layer = Vec::from_iter(square.filter(|point| point.length() < half.into()));
    let mut random = Random::of(&[]);
    let grain = |i: usize| {
        let (level, stir) = ((i / layer.len()) as f64, dvec2(random.unit(), random.unit()) - 0.5);
        let across = DVec2::from_angle(level).rotate(0.044 * layer[i % layer.len()] + 0.004 * stir);
        [dvec3(across.x, RADIUS * (2.0 * level + 1.0), across.y), DVec3::ZERO]
    };
    let like =
        Particle { radius: RADIUS as f32, friction: 0.4, elasticity: 0.7, ..Particle::default() };
    let mut scene = scene_of(&Vec::from_iter((0..LAYERS * layer.len()).map(grain)), like)?;
    scene.add("sand", &Sand { rolling: 100.0, ..Sand::default() })?;
    scene.add("gravity", &Gravity::default())?;
    let shape = Some(scene.add("plane", &Plane::default())?);
    scene.add("floor", &Obstacle { shape, ..Obstacle::default() })?;
    Ok(scene)
}

/// More drops make a wider tank.
pub fn water(count: usize) -> Result<Scene> {
    let across = count / 1024;
    let drops = starts(count, |i, random| {
        let cell = dvec3((i % 32) as f64, (i / (32 * across)) as f64, (i / 32 % across) as f64);
        [SPACING * (cell + 0.5 + 0.02 * (random() - 0.5)), DVec3::ZERO]
    });
    let mut scene = scene_of(&drops, Particle::default())?;
    scene.add("water", &Water { spacing: SPACING as f32, ..Water::default() })?;
    scene.add("gravity", &Gravity::default())?;
    let size = TANK.with_z((SPACING * across as f64) as f32);
    let shape = Some(scene.add("inside", &Cuboid { centre: size / 2.0, size })?);
    scene.add(
        "tank",
        &Obstacle { shape, body: Body::Container, friction: 0.0, ..Obstacle::default() },
    )?;
    Ok(scene)
}

/// The times, the positions after each frame, and the last RMS speed.
fn film(scene: &Scene, cpu: Cpu) -> Result<(Times, Vec<Vec<Vec3>>, f64)> {
    let (mut simulation, mut frames) = (Simulation::on(scene, cpu)?, Vec::new());
    let times = time(&mut simulation, FRAMES, |simulation| {
        frames.push(simulation.particles().map(|own| own.position.into()).collect())
    })?;
    let squares = simulation.particles().map(|own| Vec3::from(own.velocity).length_squared());
    Ok((times, frames, mean(squares).sqrt()))
}

/// For each point: its `first` value, folded with the distance to each other point within `radius`.
fn over_neighbours(
    points: &[Vec3],
    radius: f64,
    first: impl Fn(Vec3) -> f64,
    fold: impl Fn(f64, f64) -> f64,
) -> Vec<f64> {
    let (columns, mut grid) = (
        [0, 1, 2].map(|axis| Vec::from_iter(points.iter().map(|point| point[axis]))),
        Grid::default(),
    );
    grid.rebuild(columns.each_ref().map(Vec::as_slice), radius as f32);
    let at = |rank: usize| points[grid.order[rank] as usize];
    let of = |rank: usize| {
        let mut value = first(at(rank));
        grid.around(rank..rank + 1, |row| {
            let distances =
                row.filter(|&other| other != rank).map(|other| at(other).distance(at(rank)).into());
            value = distances.filter(|&distance| distance < radius).fold(value, &fold);
        });
        value
    };
    (0..points.len()).map(of).collect()
}

fn percentile(values: impl Iterator<Item = f32>, part: f64) -> f64 {
    let mut sorted = Vec::from_iter(values.map(f64::from));
    sorted.sort_by(f64::total_cmp);
    let place = part * (sorted.len() - 1) as f64;
    sorted[place as usize] * (1.0 - place.fract()) + sorted[place.ceil() as usize] * place.fract()
}

fn every_fifth(frames: &[Vec<Vec3>]) -> impl Iterator<Item = &[Vec3]> {
    frames.iter().skip(4).step_by(5).map(Vec::as_slice)
}

pub fn run_sand(cpu: Cpu) -> Result<Value> {
    let (times, frames, speed) = film(&sand(GRAINS)?, cpu)?;
    let overlaps = Vec::from_iter(every_fifth(&frames).map(|grains| {
        let on_floor = |grain: Vec3| (1.0 - f64::from(grain.y) / RADIUS).max(0.0);
        over_neighbours(grains, 2.0 * RADIUS, on_floor, |most, distance| {
            most.max(2.0 - distance / RADIUS)
        })
    }));
    let (last, means) = (&frames[FRAMES - 1], overlaps.iter().map(|own| mean(own.iter().copied())));
    Ok(times.judged(&[
        ("mean_overlap", means.fold(0.0, f64::max), 0.0..=0.05),
        ("max_overlap", overlaps.concat().into_iter().fold(0.0, f64::max), 0.0..=0.5),
        ("height_at_30", mean_height(&frames[29]), 0.31..=0.42),
        ("run_out", percentile(last.iter().map(|grain| grain.xz().length()), 0.95), 1.15..=1.7),
        ("top", percentile(last.iter().map(|grain| grain.y), 0.99), 0.6..=0.9),
        ("rms_speed", speed, 0.0..=0.02),
    ]))
}

pub fn run_water(cpu: Cpu) -> Result<Value> {
    let (times, frames, speed) = film(&water(DROPS)?, cpu)?;
    let (reach, margin) = (3.0 * SPACING, SPACING as f32 / 2.0);
    let compression = |drops: &[Vec3]| {
        let sums = over_neighbours(
            drops,
            reach,
            |_| 1.0,
            |sum, distance| {
                let nearness = 1.0 - distance * distance / (reach * reach);
                sum + nearness * nearness * nearness
            },
        );
        mean(sums.into_iter().map(|sum| (315.0 / (64.0 * PI * 27.0) * sum - 1.0).max(0.0)))
    };
    let is_out = |drop: &&Vec3| drop.min(TANK - *drop).min_element() < -margin;
    let leaked = frames.iter().map(|drops| drops.iter().filter(is_out).count()).max();
    let front = |frame: usize| percentile(frames[frame - 1].iter().map(|drop| drop.x), 0.99);
    Ok(times.judged(&[
        ("leaked", leaked.unwrap_or(0) as f64, 0.0..=0.0),
        ("compression", every_fifth(&frames).map(compression).fold(0.0, f64::max), 0.0..=0.01),
        ("front_at_20", front(20), 2.25..=2.55),
        ("front_at_30", front(30), 3.1..=3.5),
        ("height_at_45", mean_height(&frames[44]), 0.36..=0.41),
        ("late_height", mean(frames[90..].iter().map(|drops| mean_height(drops))), 0.45..=0.62),
        ("rms_speed", speed, 1.4..=2.6),
    ]))
}
