//! The particles that a node has before its first step.

use std::f64::consts::PI;
use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};

use super::bulk::BulkState;
use super::group::{Group, Newborn};
use super::poses::Poses;
use super::rigid::Rigid;
use crate::geometry::{Shape, rotation_and_stretch, within_cone};
use crate::scene::kinds::{Fill, Matter, Pattern, Wire};
use crate::sim::math::Random;
use crate::sim::model::{
    Bulk, Driven, GroupModel, Origin, Place, RigidForm, Topology, lattice_size,
};

/// A fill has at most `room` particles.
pub fn initial_group(
    poses: Poses,
    GroupModel { origin, bulk, .. }: &GroupModel,
    room: usize,
) -> Group {
    // Half a particle is owed, so that births fall between the moments at which they are counted.
    let mut group =
        Group { owed: 0.5, bulk: bulk.as_ref().map(|_| BulkState::default()), ..Group::default() };
    // The rest of a body's matter follows its fields, step by step.
    let matter = Matter {
        mass: 1.0,
        drag: 0.0,
        elasticity: 0.0,
        friction: 0.0,
        radius: 0.0,
        lifetime: 0.0,
        fixed: false,
    };
    let mut body = |(topology, points): (Topology, Vec<Vec3>)| {
        group.topology = Some(Arc::new(topology));
        points.into_iter().map(|point| (point, Vec3::ZERO, matter)).collect()
    };
    let mut centre = None;
    let mut rigid = |shape: &Shape, pose: DAffine3, velocity: Vec3, spin: Vec3| {
        let (rotation, stretch) = rotation_and_stretch(pose.matrix3);
        let Some(form) = RigidForm::new(shape, stretch) else { return Vec::new() };
        let position = *centre.insert(pose.translation + rotation * form.centre);
        group.rigid = Some(Rigid::new(form, rotation, spin.as_dvec3().map(f64::to_radians)));
        vec![(position.as_vec3(), velocity, matter)]
    };
    let pose = |frame| poses.at(poses.model.frame_of(frame), 0.0);
    let particles: Vec<_> = match origin {
        Origin::Source(..) => Vec::new(),
        Origin::List(list) => {
            list.rows.iter().map(|row| (row.position, row.velocity, row.matter())).collect()
        }
        Origin::Fill(fill, place) => {
            let mut particles = filled(poses, fill, place, room.saturating_add(1));
            if let Some(bulk @ Bulk::Sand(_)) = bulk {
                stir(bulk, fill.spacing, &mut particles);
            }
            group.is_cut_short = particles.len() > room;
            particles.truncate(room);
            particles
        }
        Origin::Ball(Driven { base: ball, .. }) => {
            let sphere = Shape::Sphere { centre: DVec3::ZERO, radius: ball.radius.into() };
            rigid(
                &sphere,
                DAffine3::from_translation(ball.position.into()),
                ball.velocity,
                ball.spin,
            )
        }
        Origin::Rigid(Driven { base, .. }, place) => {
            rigid(&place.shape, pose(base.frame), base.velocity, base.spin)
        }
        Origin::Rope(_) | Origin::Cloth(..) | Origin::Soft(..) => {
            deformable(origin, pose).map(&mut body).unwrap_or_default()
        }
    };
    let newborn = |((position, velocity, matter), birth)| Newborn {
        birth,
        born_at: poses.time,
        position,
        velocity,
        matter: bulk.as_ref().map_or(matter, |bulk| bulk.matter(matter, birth)),
    };
    group.extend(&particles.into_iter().zip(0..).map(newborn).collect::<Vec<_>>());
    group.born = group.len() as u64;
    if let Some(centre) = centre {
        group.keep_residues();
        let velocity = group.velocity(0);
        group.as_mut_slice().set_precise(0, centre, velocity);
    }
    group
}

/// The topology of a rope, a cloth or a soft body, and where its points start.
fn deformable(
    origin: &Origin,
    pose_of: impl Fn(Wire) -> DAffine3,
) -> Option<(Topology, Vec<Vec3>)> {
    let (frame, rows) = origin.start_pose()?;
    let pose = pose_of(frame);
    let (topology, mut points) = origin.at_rest(&pose)?;
    for (point, row) in points.iter_mut().zip(rows.iter()) {
        *point = pose.transform_point3(row.position.into()).as_vec3();
    }
    Some((topology, points))
}

/// Moves each grain at random within its cell. In a perfect lattice they would stand as pillars.
fn stir(sand: &Bulk, spacing: f32, grains: &mut [(Vec3, Vec3, Matter)]) {
    for (birth, (position, _, matter)) in (0..).zip(grains) {
        let (radius, mut random) = (sand.matter(*matter, birth).radius, Random::of(&[birth, 1]));
        let room = (spacing / 2.0 - radius).clamp(0.01 * radius, 0.25 * radius);
        *position += Vec3::from_array([(); 3].map(|()| random.signed() as f32)) * room;
    }
}

fn filled(
    poses: Poses,
    fill: &Fill,
    Place { shape, frame }: &Place,
    most: usize,
) -> Vec<(Vec3, Vec3, Matter)> {
    let pose = poses.at(*frame, 0.0);
    let mut random = Random::of(&[poses.model.settings.seed, fill.seed].map(u64::from));
    let points: Vec<_> = match fill.pattern {
        Pattern::Cloud => (0..fill.count)
            .take(most)
            .map(|_| shape.sample_volume(&mut || random.unit()).point)
            .collect(),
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
                .take(most)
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
