//! The boxes workload: a heap that falls into a bin, stacks that must stand, and boxes that slide.

use std::ops::Range;

use anyhow::Result;
use glam::{DMat3, DQuat, DVec3, EulerRot, Quat, Vec3, dvec3};
use serde_json::Value;

use super::{mean, time};
use crate::geometry::{Aabb, Bvh};
use crate::scene::Scene;
use crate::scene::kinds::{Cuboid, Frame, Gravity, Obstacle, RigidBody};
use crate::sim::{Cpu, Random};
use crate::simulation::Simulation;

/// Half the edge of a cube, and half the inner width of the bin, in metres.
const CUBE: f64 = 0.25;
const BIN: f64 = 3.6;

const HEAP: Range<usize> = 0..640;
const STACKS: Range<usize> = 640..992;
const SLIDERS: Range<usize> = 992..1000;

#[derive(Clone, Copy)]
struct Block {
    half: DVec3,
    centre: DVec3,
    rotation: DQuat,
}

fn upright(half: DVec3, centre: DVec3) -> Block {
    Block { half, centre, rotation: DQuat::IDENTITY }
}

/// The floor, and the walls of a bin that is `width` times as wide as usual.
fn fixed(width: f64) -> [Block; 5] {
    let (side, long) = (BIN * width + 0.5, BIN * width + 1.0);
    [
        upright(dvec3(25.0, 0.5, 25.0), dvec3(0.0, -0.5, 0.0)),
        upright(dvec3(0.5, 5.0, long), dvec3(-side, 5.0, 0.0)),
        upright(dvec3(0.5, 5.0, long), dvec3(side, 5.0, 0.0)),
        upright(dvec3(long, 5.0, 0.5), dvec3(0.0, 5.0, -side)),
        upright(dvec3(long, 5.0, 0.5), dvec3(0.0, 5.0, side)),
    ]
}

/// Boxes of many sizes and turns, in layers of `side` by `side`.
fn heap(count: usize, side: usize) -> Vec<Block> {
    let (mut random, middle) = (Random::of(&[]), (side - 1) as f64 / 2.0);
    let block = |i: usize| {
        let u = [(); 7].map(|()| random.unit());
        let place = dvec3(
            (i % side) as f64 - middle,
            (i / (side * side) + 1) as f64,
            (i / side % side) as f64 - middle,
        );
        let rotation = DQuat::from_array([3, 4, 5, 6].map(|k| 2.0 * u[k] - 1.0)).normalize();
        Block { half: 0.15 + 0.1 * DVec3::from_slice(&u), centre: 0.9 * place, rotation }
    };
    (0..count).map(block).collect()
}

fn moving() -> Vec<Block> {
    let cube = |x: f64, row: u32, z: f64| {
        upright(DVec3::splat(CUBE), dvec3(x, CUBE + 0.5 * f64::from(row), z))
    };
    let rows = |count: u32| {
        (0..4).flat_map(move |k| (0..count).map(move |row| (row, f64::from(2 * k - 3))))
    };
    let pyramids = rows(12).flat_map(|(row, z)| {
        (0..12 - row).map(move |k| cube(6.0 + 0.275 * f64::from(2 * k + row), row, z))
    });
    let towers = rows(10).map(|(row, z)| cube(14.0 + 0.05 * f64::from(row % 2), row, z));
    let sliders = (0..8).map(|k| cube(16.0, 0, f64::from(k) - 3.5));
    heap(HEAP.end, 8).into_iter().chain(pyramids).chain(towers).chain(sliders).collect()
}

fn scene_of(fixed: &[Block], moving: &[Block], sliders: Range<usize>) -> Result<Scene> {
    let mut scene = Scene::default();
    scene.add("gravity", &Gravity::default())?;
    for (k, Block { half, centre, .. }) in fixed.iter().enumerate() {
        let shape = scene.add(
            &format!("slab {k}"),
            &Cuboid { centre: centre.as_vec3(), size: 2.0 * half.as_vec3() },
        )?;
        scene.add(&format!("wall {k}"), &Obstacle { shape: Some(shape), ..Obstacle::default() })?;
    }
    for (k, Block { half, centre, rotation }) in moving.iter().enumerate() {
        let (z, y, x) = rotation.to_euler(EulerRot::ZYX);
        let rotate = dvec3(x, y, z).map(f64::to_degrees).as_vec3();
        let shape = Some(scene.add(
            &format!("box {k}"),
            &Cuboid { centre: Vec3::ZERO, size: 2.0 * half.as_vec3() },
        )?);
        let frame = Some(scene.add(
            &format!("place {k}"),
            &Frame { translate: centre.as_vec3(), rotate, ..Frame::default() },
        )?);
        let velocity = if sliders.contains(&k) { 5.0 * Vec3::X } else { Vec3::ZERO };
        scene.add(
            &format!("body {k}"),
            &RigidBody {
                shape,
                frame,
                velocity,
                elasticity: 0.0,
                friction: 0.5,
                ..RigidBody::default()
            },
        )?;
    }
    Ok(scene)
}

/// A heap of this many boxes, about five layers deep, in a bin that fits it.
pub fn scaled(count: usize) -> Result<Scene> {
    let side = (count as f64 / 5.0).sqrt().ceil();
    scene_of(&fixed(side / 8.0), &heap(count, side as usize), 0..0)
}

/// How far two boxes would have to move to come apart: their least overlap on 15 axes.
fn penetration(a: &Block, b: &Block) -> f64 {
    let [own, other] = [a, b].map(|block| DMat3::from_quat(block.rotation));
    let faces = (0..3).flat_map(|k| [own.col(k), other.col(k)]);
    let edges =
        (0..9).map(|k| own.col(k / 3).cross(other.col(k % 3))).filter(|axis| axis.length() > 1e-4);
    let overlap = |axis: DVec3| {
        let span = own.mul_transpose_vec3(axis).abs().dot(a.half)
            + other.mul_transpose_vec3(axis).abs().dot(b.half);
        (span - axis.dot(a.centre - b.centre).abs()) / axis.length()
    };
    faces.chain(edges).map(overlap).fold(f64::INFINITY, f64::min)
}

/// The deepest penetration of any of the first `moving` boxes into any other.
fn depth(blocks: &[Block], moving: usize) -> f64 {
    let bounds = |block: &Block| {
        Aabb::around(block.centre, DMat3::from_quat(block.rotation).abs() * block.half)
    };
    let (tree, mut deepest) = (Bvh::new(blocks.iter().map(bounds).enumerate()), 0.0_f64);
    for (index, block) in blocks[..moving].iter().enumerate() {
        tree.overlapping(&bounds(block), |other| {
            deepest =
                deepest.max(if other > index { penetration(block, &blocks[other]) } else { 0.0 });
        });
    }
    deepest
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    super::Times(values.collect()).median()
}

pub fn run(cpu: Cpu) -> Result<Value> {
    let (start, walls) = (moving(), fixed(1.0));
    let mut simulation = Simulation::on(&scene_of(&walls, &start, SLIDERS)?, cpu)?;
    // As for the peers, the depths are measured afterwards, so that this leaves the caches alone.
    let mut frames = Vec::new();
    let times = time(&mut simulation, 240, |simulation| {
        let placed = start.iter().zip(simulation.particles()).map(|(block, body)| Block {
            centre: Vec3::from(body.position).into(),
            rotation: Quat::from_array(body.rotation).as_dquat(),
            ..*block
        });
        frames.push(placed.chain(walls).collect::<Vec<_>>());
    })?;
    let depths: Vec<_> = frames.iter().map(|blocks| depth(blocks, start.len())).collect();
    let now = &frames[frames.len() - 1];
    let moved = |range: Range<usize>| range.map(|k| now[k].centre - start[k].centre);
    let outside =
        now[HEAP].iter().filter(|block| block.centre.x.abs().max(block.centre.z.abs()) > BIN);
    let escaped =
        outside.count() + now[..start.len()].iter().filter(|block| block.centre.y < 0.0).count();
    let speeds =
        simulation.particles().take(HEAP.end).map(|body| Vec3::from(body.velocity).length().into());
    let figures = [
        ("escaped", escaped as f64, 0.0..=0.0),
        ("impact_depth", depths.iter().copied().fold(0.0, f64::max), 0.0..=0.3),
        ("rest_depth", median(depths[180..].iter().copied()), 0.0..=0.01),
        ("stack_drift", moved(STACKS).map(DVec3::length).fold(0.0, f64::max), 0.0..=0.05),
        ("slide", mean(moved(SLIDERS).map(|offset| offset.x)), 2.4..=2.7),
        ("heap_height", mean(now[HEAP].iter().map(|block| block.centre.y)), 0.8..=1.3),
        ("heap_speed", median(speeds), 0.0..=0.05),
    ];
    Ok(times.judged(&figures))
}
