//! Builds the instance batches that draw a group of particles.

use std::f32::consts::TAU;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use glam::{Mat3, Mat4, Quat, Vec3, Vec4};
use rayon::prelude::*;

use super::batch::{Animation, Batch, Primitive};
use super::material::Material;
use super::surface::Surface;
use super::vertices::Geometry;
use crate::assets;
use crate::geometry::{Mesh, Shape, subdivided};
use crate::looks::{GroupMaterial, MaterialSample};
use crate::scene::NodeId;
use crate::scene::kinds::{Axis, Blend, Draw, Look};
use crate::sim::Random;
use crate::timeline::Instant;

/// The widths of a halo and of a trail, as multiples of their particle's.
const HALO: f32 = 8.0;
const TRAIL: f32 = 0.6;

fn built_in(name: &str) -> Arc<Mesh> {
    assets::mesh(Path::new(name)).expect("tests draw each built-in creature")
}

static BIRD: LazyLock<Arc<Mesh>> = LazyLock::new(|| built_in("motes:bird.obj"));
/// A sphere of radius 1, with few triangles.
static BALL: LazyLock<Arc<Mesh>> = LazyLock::new(|| {
    let mut ball = subdivided(&built_in("motes:icosahedron.obj").welded(), &mut Vec::new());
    ball.positions.iter_mut().for_each(|corner| *corner = corner.normalize());
    ball.into()
});
static FISH: LazyLock<Arc<Mesh>> = LazyLock::new(|| built_in("motes:fish.obj"));

/// The shapes that a look draws each particle as, in turn.
struct Models {
    shapes: Vec<Shape>,
    /// All get the scale and centre of the first, so that they keep their relative sizes.
    unit_from_mesh: Mat4,
    animation: Animation,
}

impl Models {
    fn of(look: &Look, instant: &Instant) -> Option<Self> {
        let wired = look.shapes.iter().filter_map(|id| instant.world.model.shapes.get(id));
        let wired = wired.filter(|shape| shape.bounds().is_some() && shape.has_area());
        let (shapes, forward, animation) = match look.draw {
            Draw::Birds => (vec![Shape::Mesh(BIRD.clone())], Axis::Z, Animation::Flapping),
            Draw::Fish => (vec![Shape::Mesh(FISH.clone())], Axis::Z, Animation::Swimming),
            Draw::Shapes => (wired.cloned().collect(), look.forward, Animation::Rigid),
            _ => return None,
        };
        let bounds = shapes.first()?.bounds()?;
        let unit_from_mesh = Mat4::from_scale_rotation_translation(
            Vec3::splat(1.0 / (bounds.size().max_element() as f32).max(1e-30)),
            Quat::from_rotation_arc(Vec3::AXES[forward as usize], Vec3::Z),
            Vec3::ZERO,
        ) * Mat4::from_translation(-bounds.centre().as_vec3());
        Some(Self { shapes, unit_from_mesh, animation })
    }
}

/// One particle as a surface, for a file that has only those: its look's first shape, or else a ball. `dot`
/// is the width of the default dot, in metres.
pub fn particle_surface(
    group_material: &GroupMaterial,
    instant: &Instant,
    index: usize,
    dot: f32,
) -> Surface {
    let sample = group_material.sample(index);
    let slice = group_material.slice(&sample);
    let builder = BatchBuilder {
        group_material,
        slice_look: &group_material.materials[slice],
        samples: &[],
        slice,
    };
    let (place, mut material) = (builder.place(index, &sample), builder.material(false));
    material.colour *= sample.tint;
    material.glow *= sample.tint.truncate();
    let (shape, turned) = match Models::of(&group_material.look, instant) {
        Some(mut models) => {
            let turn = builder.turn(index, builder.phases(index, &sample).0);
            (models.shapes.swap_remove(0), Mat4::from_quat(turn) * models.unit_from_mesh)
        }
        None => {
            material.texture = None;
            (Shape::Mesh(BALL.clone()), Mat4::from_scale(Vec3::splat(0.5)))
        }
    };
    let width = if place.w < 0.0 { -place.w * dot } else { place.w };
    let pose = Mat4::from_translation(place.truncate())
        * Mat4::from_scale(Vec3::splat(width.max(1e-9)))
        * turned;
    Surface::new(Geometry::Rigid(shape, 0.0), pose, material)
}

/// Builds the batches for those particles of a group that currently share one material.
struct BatchBuilder<'a> {
    group_material: &'a GroupMaterial<'a>,
    slice_look: &'a Look,
    samples: &'a [MaterialSample],
    slice: usize,
}

/// `node` is the one that made the particles, by which their earlier places are found.
pub fn batches(group_material: &GroupMaterial, instant: &Instant, node: NodeId) -> Vec<Batch> {
    let look = &group_material.look;
    let samples: Vec<_> = (0..group_material.group.len())
        .into_par_iter()
        .with_min_len(4096)
        .map(|index| group_material.sample(index))
        .collect();
    let mut batches = Vec::new();
    for (slice, slice_look) in group_material.materials.iter().enumerate() {
        let builder = BatchBuilder { group_material, slice_look, samples: &samples, slice };
        match (look.draw, Models::of(look, instant)) {
            (_, Some(models)) => batches.extend(builder.models(&models)),
            (Draw::Surface, _) => {}
            (Draw::Points, _) => batches.push(builder.dots(Primitive::Point)),
            (Draw::Streaks, _) => batches.push(builder.streaks()),
            (Draw::Sprites, _) => batches.push(builder.sprites()),
            _ => batches.push(builder.dots(Primitive::Ball)),
        }
        batches.extend((look.trail > 0).then(|| builder.trails(instant, node)));
        batches.extend((look.halo > 0.0).then(|| builder.halos()));
    }
    batches
}

impl BatchBuilder<'_> {
    fn each(&self) -> impl Iterator<Item = (usize, &MaterialSample)> {
        self.samples
            .iter()
            .enumerate()
            .filter(|(_, sample)| self.group_material.slice(sample) == self.slice)
    }

    fn material(&self, fades: bool) -> Material {
        Material::new(
            self.slice_look,
            self.group_material.look.blend,
            fades || self.group_material.fades(),
        )
    }

    fn width(&self, sample: &MaterialSample) -> f32 {
        sample.size
            * if self.group_material.look.size > 0.0 { self.group_material.look.size } else { -1.0 }
    }

    fn place(&self, index: usize, sample: &MaterialSample) -> Vec4 {
        self.group_material.group.position(index).extend(self.width(sample))
    }

    /// A particle's spin angle in radians, and the phase of its animation from 0 to 1.
    fn phases(&self, index: usize, sample: &MaterialSample) -> (f32, f32) {
        let group = self.group_material.group;
        let (look, mut random) =
            (&self.group_material.look, Random::of(&[group.lot(group.births[index])]));
        let (start, sense, age) = (random.unit(), random.signed(), f64::from(sample.age));
        let turns = if look.spin > 0.0 {
            random.unit() + sense.signum() * age * f64::from(look.spin) / 360.0
        } else {
            0.0
        };
        let turns = turns + random.signed() * f64::from(look.turn_spread) / 360.0;
        (TAU * turns.fract() as f32, (start + age * f64::from(look.beat)).rem_euclid(1.0) as f32)
    }

    fn dots(&self, primitive: Primitive) -> Batch {
        Batch::of(
            primitive,
            self.material(false),
            self.each().map(|(index, sample)| [self.place(index, sample), sample.tint]),
        )
    }

    fn halos(&self) -> Batch {
        let (wider, fainter) =
            (Vec4::ONE.with_w(HALO), Vec4::ONE.with_w(self.group_material.look.halo));
        let rows = self
            .each()
            .map(|(index, sample)| [self.place(index, sample) * wider, sample.tint * fainter]);
        Batch::of(Primitive::Halo, Material { blend: Blend::Additive, ..self.material(true) }, rows)
    }

    fn sprites(&self) -> Batch {
        let Look { columns, rows, .. } = self.group_material.look;
        let sprite = |(index, sample): (usize, &MaterialSample)| {
            let picture = (sample.cycle * (columns * rows) as f32).floor();
            [
                self.place(index, sample),
                sample.tint,
                Vec4::new(self.phases(index, sample).0, picture, 0.0, 0.0),
            ]
        };
        Batch::of(Primitive::Sprite([columns, rows]), self.material(true), self.each().map(sprite))
    }

    /// Motion blur: a ribbon that fades towards where the particle was when the shutter opened, or
    /// where it was born.
    fn streaks(&self) -> Batch {
        let streak = |(index, sample): (usize, &MaterialSample)| {
            let (head, shutter) = (self.place(index, sample), self.group_material.look.shutter);
            let open = if self.group_material.group.matter.lifetime.get(index) > 0.0 {
                shutter.min(sample.age)
            } else {
                shutter
            };
            [
                head,
                sample.tint,
                head - (self.group_material.group.velocity(index) * open).extend(0.0),
                sample.tint * Vec4::ONE.with_w(0.2),
            ]
        };
        Batch::of(
            Primitive::Ribbon { round_ends: true },
            self.material(true),
            self.each().map(streak),
        )
    }

    fn trails(&self, instant: &Instant, node: NodeId) -> Batch {
        let (steps, now) = (self.group_material.look.trail as usize, instant.time());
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
        let model = &instant.world.model;
        let (teleports, step) =
            (model.group_of(node).is_some_and(|group| model.teleports(group)), model.settings.step);
        let trail = |(index, sample): (usize, &MaterialSample)| {
            let (group, sample) = (self.group_material.group, *sample);
            let point = move |position: Vec3, left: f32| {
                [
                    position.extend(self.width(&sample) * TRAIL * (0.4 + 0.6 * left)),
                    sample.tint * Vec4::ONE.with_w(left),
                ]
            };
            // A rebuilt node reuses birth numbers, so the birth time must match too.
            let points = past.iter().scan((group, index), move |later, &(then, left)| {
                let at = then
                    .index_of(group.births[index])
                    .filter(|&at| then.born_at[at] == group.born_at[index])?;
                let (later, index) = std::mem::replace(later, (then, at));
                let is_broken = teleports && later.has_jumped(index, (then, at), step);
                (!is_broken).then(|| point(then.position(at), left))
            });
            points.scan(point(group.position(index), 1.0), |head, tail| {
                let head = std::mem::replace(head, tail);
                Some([head[0], head[1], tail[0], tail[1]])
            })
        };
        let mut material = self.material(true);
        material.blend = if material.is_opaque() { Blend::Alpha } else { material.blend };
        Batch::of(Primitive::Ribbon { round_ends: false }, material, self.each().flat_map(trail))
    }

    /// Heads a model along its velocity, and rolls it by `spin` and into its turn.
    fn turn(&self, index: usize, spin: f32) -> Quat {
        let group = self.group_material.group;
        let ahead = group.velocity(index).normalize_or(Vec3::Z);
        let left = Vec3::Y.cross(ahead).normalize_or(Vec3::X);
        let roll = Quat::from_rotation_z(spin + libm::atanf(group.matter.bank.get(index)));
        Quat::from_mat3(&Mat3::from_cols(left, ahead.cross(left), ahead)) * roll
    }

    /// A batch for each shape.
    fn models(&self, &Models { ref shapes, unit_from_mesh, animation }: &Models) -> Vec<Batch> {
        let batch = |(number, shape): (usize, &Shape)| {
            let model = |(index, sample): (usize, &MaterialSample)| {
                let (spin, beat) = self.phases(index, sample);
                ((beat * shapes.len() as f32) as usize % shapes.len() == number).then(|| {
                    let turn = self.turn(index, spin);
                    [self.place(index, sample), sample.tint, turn.into(), Vec4::X * TAU * beat]
                })
            };
            let primitive = Primitive::Model {
                geometry: Geometry::Rigid(shape.clone(), 0.0),
                unit_from_mesh,
                animation,
            };
            Batch::of(primitive, self.material(false), self.each().filter_map(model))
        };
        shapes.iter().enumerate().map(batch).collect()
    }
}
