//! The mesh workload: particles that bounce in a rippled bowl of triangles.

use std::path::Path;

use anyhow::Result;
use glam::{Vec3, dvec3};
use serde_json::{Value, json};

use super::{mean, mean_height, scene_of, starts, time};
use crate::files;
use crate::formats::obj;
use crate::geometry::Mesh;
use crate::scene::Scene;
use crate::scene::kinds::{Gravity, Obstacle, Particle, TriangleMesh};
use crate::sim::Cpu;
use crate::simulation::Simulation;

const COUNT: usize = 100_000;
const CELLS: u32 = 200;

/// Ten metres wide, with two triangles for each of `cells` by `cells` squares.
fn bowl(cells: u32) -> Mesh {
    let row = cells + 1;
    let vertex = |index: u32| {
        let [x, z] = [index % row, index / row]
            .map(|along| 10.0 * f64::from(along) / f64::from(cells) - 5.0);
        dvec3(x, 0.2 * (x * x + z * z) + 0.25 * libm::sin(3.0 * x) * libm::cos(3.0 * z), z)
            .as_vec3()
    };
    let corners = (0..cells * cells).map(|cell| cell / cells * row + cell % cells);
    let triangles = corners.flat_map(|a| [[a, a + row, a + row + 1], [a, a + row + 1, a + 1]]);
    Mesh::new((0..row * row).map(vertex).collect(), triangles.collect())
}

pub fn rain(count: usize) -> Result<Scene> {
    let drops = starts(count, |_, draw| {
        [draw() * dvec3(5.0, 1.5, 5.0) + dvec3(-2.5, 3.0, -2.5), 2.0 * draw() - 1.0]
    });
    let mut scene = scene_of(&drops, Particle { elasticity: 0.5, ..Particle::default() })?;
    scene.add("gravity", &Gravity::default())?;
    Ok(scene)
}

/// The mesh is written to a file in `folder`.
pub fn scene(cells: u32, folder: &Path) -> Result<Scene> {
    let (mut scene, path) = (rain(COUNT)?, folder.join(format!("bowl{cells}.obj")));
    files::write_whole(&path, |file| obj::write(file, [("bowl", &bowl(cells))]))?;
    let shape =
        Some(scene.add("mesh", &TriangleMesh { file: path.into(), ..TriangleMesh::default() })?);
    scene.add("bowl", &Obstacle { shape, ..Obstacle::default() })?;
    Ok(scene)
}

pub fn run(cpu: Cpu) -> Result<Value> {
    let (folder, bowl) = (tempfile::tempdir()?, bowl(CELLS));
    let mut simulation = Simulation::on(&scene(CELLS, folder.path())?, cpu)?;
    let velocities = |simulation: &Simulation| {
        simulation.particles().map(|particle| Vec3::from(particle.velocity)).collect::<Vec<_>>()
    };
    let (mut before, mut bounces) = (velocities(&simulation), Vec::new());
    // A particle has met the mesh if more than gravity changed its velocity.
    let times = time(&mut simulation, 240, |simulation| {
        let last = std::mem::replace(&mut before, velocities(simulation));
        let changes =
            before.iter().zip(last).map(|(now, last)| *now - last + Vec3::Y * (9.81 / 60.0));
        bounces.push(changes.filter(|change| change.length() > 1e-3).count() as f64);
    })?;
    let (points, mut result) = (simulation.world.groups[0].points(), times.summary());
    result["particles"] = json!(points.len());
    result["triangles"] = json!(bowl.triangles.len());
    result["leaked"] = json!(points.iter().filter(|&&point| depth(&bowl, point) > 1e-3).count());
    result["bounces_per_frame"] = json!(mean(bounces));
    result["mean_height"] = json!(mean_height(&points));
    Ok(result)
}

/// How far a point is below the bowl's surface, vertically, in metres.
fn depth(bowl: &Mesh, point: Vec3) -> f64 {
    let [x, z] =
        [point.x, point.z].map(|along| ((f64::from(along) + 5.0) * 20.0).clamp(0.0, 199.999));
    let [a, b, c] = bowl.triangle(
        2 * (z as usize * CELLS as usize + x as usize) + usize::from(x.fract() > z.fract()),
    );
    let normal = (b - a).cross(c - a);
    (a - point.as_dvec3()).dot(normal) / normal.y
}
