//! The particles that a node has before its first step.

use std::f64::consts::PI;
use std::sync::Arc;

use glam::{DVec3, Vec3};

use crate::geometry::{Shape, within_cone};
use crate::scene::kinds::{Fill, Matter, Pattern};
use crate::sim::bodies::Fabric;
use crate::sim::group::{Group, Newborn};
use crate::sim::model::{Origin, Place};
use crate::sim::random::Random;
use crate::sim::world::World;

pub fn at_start(world: &World, origin: &Origin) -> Group {
    // Half a particle is owed, so that births fall between the moments at which they are counted.
    let mut group = Group { owed: 0.5, ..Group::default() };
    let mut body = |(fabric, points): (Fabric, Vec<Vec3>)| {
        group.fabric = Some(Arc::new(fabric));
        // The rest of its matter follows its fields, step by step.
        let matter = Matter {
            mass: 1.0,
            drag: 0.0,
            elasticity: 0.0,
            friction: 0.0,
            radius: 0.0,
            lifetime: 0.0,
            fixed: false,
        };
        points.into_iter().map(|point| (point, Vec3::ZERO, matter)).collect()
    };
    let pose = |frame| world.pose(world.model.frame_of(frame), 0.0);
    let particles: Vec<_> = match origin {
        Origin::Source(..) => Vec::new(),
        Origin::List(list) => {
            list.rows.iter().map(|row| (row.position, row.velocity, row.matter())).collect()
        }
        Origin::Fill(fill, place) => filled(world, fill, place),
        Origin::Rope(rope) => body(Fabric::rope(&rope.base, &pose(rope.base.frame))),
        Origin::Cloth(cloth, None) => body(Fabric::cloth(&cloth.base, &pose(cloth.base.frame))),
        Origin::Cloth(cloth, Some(mesh)) => body(Fabric::cloth_of(mesh, &pose(cloth.base.frame))),
        Origin::Soft(soft, mesh) => body(Fabric::soft(&soft.base, mesh, &pose(soft.base.frame))),
    };
    let newborn = |((position, velocity, matter), birth)| Newborn {
        birth,
        born_at: world.time(),
        position,
        velocity,
        matter,
    };
    group.extend(&particles.into_iter().zip(0..).map(newborn).collect::<Vec<_>>());
    group.born = group.len() as u64;
    group
}

/// The points on each axis of a lattice that is centred in the shape's bounds.
fn lattice_size(fill: &Fill, shape: &Shape) -> DVec3 {
    let size = shape.bounds().map_or(DVec3::ZERO, |bounds| bounds.size());
    (size / f64::from(fill.spacing) + 1e-3).floor().max(DVec3::ONE)
}

/// Says why a fill cannot be made.
pub fn check_fill(fill: &Fill, shape: &Shape, limit: u32) -> Result<(), String> {
    let count = match fill.pattern {
        Pattern::Lattice if !shape.has_volume() => {
            return Err("a lattice needs a shape with an inside: use a cloud".into());
        }
        Pattern::Lattice => lattice_size(fill, shape).element_product(),
        Pattern::Cloud => fill.count.into(),
    };
    if count > f64::from(limit) {
        return Err(format!(
            "it would try {count:.0} particles, more than the scene's particle limit of {limit}"
        ));
    }
    Ok(())
}

fn filled(world: &World, fill: &Fill, Place { shape, frame }: &Place) -> Vec<(Vec3, Vec3, Matter)> {
    let pose = world.pose(*frame, 0.0);
    let mut random = Random::of(&[world.model.settings.seed, fill.seed].map(u64::from));
    let points: Vec<_> = match fill.pattern {
        Pattern::Cloud => {
            (0..fill.count).map(|_| shape.sample_volume(&mut || random.unit()).point).collect()
        }
        Pattern::Lattice => {
            let (size, centre) = (
                lattice_size(fill, shape),
                shape.bounds().map_or(DVec3::ZERO, |bounds| bounds.centre()),
            );
            let [across, _, deep] = size.as_u64vec3().to_array();
            let point = |i: u64| {
                let cell =
                    glam::u64vec3(i % across, i / (across * deep), i / across % deep).as_dvec3();
                centre + (cell - (size - 1.0) / 2.0) * f64::from(fill.spacing)
            };
            (0..size.element_product() as u64)
                .map(point)
                .filter(|&point| shape.contains(point))
                .collect()
        }
    };
    let particle = |point| {
        let scatter =
            within_cone(DVec3::Y, PI, random.unit(), random.unit()) * libm::cbrt(random.unit());
        (
            pose.transform_point3(point).as_vec3(),
            fill.velocity + scatter.as_vec3() * fill.scatter,
            fill.matter(),
        )
    };
    points.into_iter().map(particle).collect()
}
