//! Turns a group of particles into what its look calls for.

use std::f32::consts::TAU;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use glam::{Mat3, Mat4, Quat, Vec3, Vec4};
use rayon::prelude::*;

use super::batch::{Batch, Figure, Gait};
use super::meshes::Geometry;
use super::paint::Paint;
use crate::assets;
use crate::geometry::{Mesh, Shape};
use crate::looks::{Outfit, Worn};
use crate::scene::NodeId;
use crate::scene::kinds::{Axis, Blend, Draw, Look};
use crate::sim::Random;
use crate::timeline::Instant;

/// A halo is this many times as wide as its particle, and a trail this part as wide.
const HALO: f32 = 8.0;
const TRAIL: f32 = 0.6;

fn built_in(name: &str) -> Arc<Mesh> {
    assets::mesh(Path::new(name)).expect("tests draw each built-in creature")
}

static BIRD: LazyLock<Arc<Mesh>> = LazyLock::new(|| built_in("motes:bird.obj"));
static FISH: LazyLock<Arc<Mesh>> = LazyLock::new(|| built_in("motes:fish.obj"));

/// The particles of a group that have one material.
struct Wearers<'a> {
    outfit: &'a Outfit<'a>,
    material: &'a Look,
    worn: &'a [Worn],
    slice: usize,
}

/// `node` is the one that made the particles, by which their earlier places are found.
pub fn batches(outfit: &Outfit, instant: &Instant, node: NodeId) -> Vec<Batch> {
    let look = &outfit.look;
    let worn: Vec<_> = (0..outfit.group.len())
        .into_par_iter()
        .with_min_len(4096)
        .map(|index| outfit.worn(index))
        .collect();
    let mut batches = Vec::new();
    for (slice, material) in outfit.materials.iter().enumerate() {
        let wearers = Wearers { outfit, material, worn: &worn, slice };
        let shapes = look.shapes.iter().filter_map(|id| instant.world.model.shapes.get(id));
        let shapes: Vec<_> =
            shapes.filter(|shape| shape.bounds().is_some() && shape.has_area()).cloned().collect();
        match look.draw {
            Draw::Surface => {}
            Draw::Points => batches.push(wearers.dots(Figure::Point)),
            Draw::Streaks => batches.push(wearers.streaks()),
            Draw::Sprites => batches.push(wearers.sprites()),
            Draw::Birds => batches.extend(wearers.models(
                &[Shape::Mesh(BIRD.clone())],
                Axis::Z,
                Gait::Flapping,
            )),
            Draw::Fish => batches.extend(wearers.models(
                &[Shape::Mesh(FISH.clone())],
                Axis::Z,
                Gait::Swimming,
            )),
            Draw::Shapes if !shapes.is_empty() => {
                batches.extend(wearers.models(&shapes, look.forward, Gait::Rigid))
            }
            Draw::Balls | Draw::Shapes => batches.push(wearers.dots(Figure::Ball)),
        }
        batches.extend((look.trail > 0).then(|| wearers.trails(instant, node)));
        batches.extend((look.halo > 0.0).then(|| wearers.halos()));
    }
    batches
}

impl Wearers<'_> {
    fn each(&self) -> impl Iterator<Item = (usize, &Worn)> {
        self.worn.iter().enumerate().filter(|(_, worn)| self.outfit.slice(worn) == self.slice)
    }

    fn paint(&self, fades: bool) -> Paint {
        Paint::new(self.material, self.outfit.look.blend, fades || self.outfit.fades())
    }

    fn width(&self, worn: &Worn) -> f32 {
        worn.size * if self.outfit.look.size > 0.0 { self.outfit.look.size } else { -1.0 }
    }

    fn place(&self, index: usize, worn: &Worn) -> Vec4 {
        self.outfit.group.position(index).extend(self.width(worn))
    }

    /// A particle's angle of spin, and its place in its beat from 0 to 1.
    fn phases(&self, index: usize, worn: &Worn) -> (f32, f32) {
        let (look, mut random) =
            (&self.outfit.look, Random::of(&[self.outfit.group.births[index]]));
        let (start, sense, age) = (random.unit(), random.signed(), f64::from(worn.age));
        let turns = if look.spin > 0.0 {
            random.unit() + sense.signum() * age * f64::from(look.spin) / 360.0
        } else {
            0.0
        };
        (TAU * turns.fract() as f32, (start + age * f64::from(look.beat)).rem_euclid(1.0) as f32)
    }

    fn dots(&self, figure: Figure) -> Batch {
        Batch::of(
            figure,
            self.paint(false),
            self.each().map(|(index, worn)| [self.place(index, worn), worn.tint]),
        )
    }

    fn halos(&self) -> Batch {
        let (wider, fainter) = (Vec4::ONE.with_w(HALO), Vec4::ONE.with_w(self.outfit.look.halo));
        let rows =
            self.each().map(|(index, worn)| [self.place(index, worn) * wider, worn.tint * fainter]);
        Batch::of(Figure::Halo, Paint { blend: Blend::Additive, ..self.paint(true) }, rows)
    }

    fn sprites(&self) -> Batch {
        let Look { columns, rows, .. } = self.outfit.look;
        let sprite = |(index, worn): (usize, &Worn)| {
            let picture = (worn.round * (columns * rows) as f32).floor();
            [
                self.place(index, worn),
                worn.tint,
                Vec4::new(self.phases(index, worn).0, picture, 0.0, 0.0),
            ]
        };
        Batch::of(Figure::Sprite([columns, rows]), self.paint(true), self.each().map(sprite))
    }

    /// Each fades towards where it was when the shutter opened, or where it was born.
    fn streaks(&self) -> Batch {
        let streak = |(index, worn): (usize, &Worn)| {
            let (head, shutter) = (self.place(index, worn), self.outfit.look.shutter);
            let open = if self.outfit.group.matter.lifetime.get(index) > 0.0 {
                shutter.min(worn.age)
            } else {
                shutter
            };
            [
                head,
                worn.tint,
                head - (self.outfit.group.velocity(index) * open).extend(0.0),
                worn.tint * Vec4::ONE.with_w(0.2),
            ]
        };
        Batch::of(Figure::Ribbon { round_ends: true }, self.paint(true), self.each().map(streak))
    }

    fn trails(&self, instant: &Instant, node: NodeId) -> Batch {
        let (steps, now) = (self.outfit.look.trail as usize, instant.time());
        let lasting = steps as f64 * instant.world.model.settings.step;
        let earlier = instant.trail.worlds().filter(|world| world.time() < now).take(steps);
        let past: Vec<_> = earlier
            .map_while(|world| {
                Some((
                    &world.groups[world.model.group_of(node)?],
                    (1.0 - (now - world.time()) / lasting).max(0.0) as f32,
                ))
            })
            .collect();
        let trail = |(index, worn): (usize, &Worn)| {
            let (group, worn) = (self.outfit.group, *worn);
            let point = move |position: Vec3, left: f32| {
                [
                    position.extend(self.width(&worn) * TRAIL * (0.4 + 0.6 * left)),
                    worn.tint * Vec4::ONE.with_w(left),
                ]
            };
            // A node that was built afresh has other particles under the same numbers.
            let points = past.iter().map_while(move |&(then, left)| {
                let at = then
                    .index_of(group.births[index])
                    .filter(|&at| then.born_at[at] == group.born_at[index])?;
                Some(point(then.position(at), left))
            });
            points.scan(point(group.position(index), 1.0), |head, tail| {
                let head = std::mem::replace(head, tail);
                Some([head[0], head[1], tail[0], tail[1]])
            })
        };
        let mut paint = self.paint(true);
        paint.blend = if paint.is_opaque() { Blend::Alpha } else { paint.blend };
        Batch::of(Figure::Ribbon { round_ends: false }, paint, self.each().flat_map(trail))
    }

    /// A batch for each shape. All are fitted as the first is, so that they keep their proportions.
    fn models(&self, shapes: &[Shape], forward: Axis, gait: Gait) -> Vec<Batch> {
        let Some(bounds) = shapes[0].bounds() else { return Vec::new() };
        let to_z = Quat::from_rotation_arc(Vec3::AXES[forward as usize], Vec3::Z);
        let fitting = Mat4::from_scale_rotation_translation(
            Vec3::splat(1.0 / (bounds.size().max_element() as f32).max(1e-30)),
            to_z,
            Vec3::ZERO,
        ) * Mat4::from_translation(-bounds.centre().as_vec3());
        let batch = |(number, shape): (usize, &Shape)| {
            let model = |(index, worn): (usize, &Worn)| {
                let (spin, beat) = self.phases(index, worn);
                ((beat * shapes.len() as f32) as usize % shapes.len() == number).then(|| {
                    let ahead = self.outfit.group.velocity(index).normalize_or(Vec3::Z);
                    let left = Vec3::Y.cross(ahead).normalize_or(Vec3::X);
                    let roll = Quat::from_rotation_z(
                        spin + libm::atanf(self.outfit.group.matter.bank.get(index)),
                    );
                    let turn =
                        Quat::from_mat3(&Mat3::from_cols(left, ahead.cross(left), ahead)) * roll;
                    [self.place(index, worn), worn.tint, turn.into(), Vec4::X * TAU * beat]
                })
            };
            let figure =
                Figure::Model { geometry: Geometry::Rigid(shape.clone(), 0.0), fitting, gait };
            Batch::of(figure, self.paint(false), self.each().filter_map(model))
        };
        shapes.iter().enumerate().map(batch).collect()
    }
}
