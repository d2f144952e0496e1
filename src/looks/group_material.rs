//! Evaluates a look for each particle of a group: its gradient, and which of its materials applies.

use glam::{DAffine3, DVec3, Quat, Vec3, Vec4};

use super::occlusion::occlusion;
use super::{GAMMA, Materials, albedo, linear};
use crate::geometry::Shape;
use crate::scene::kinds::{Draw, Look, Over, Stop};
use crate::sim::{Group, Origin, Random};

/// The size of a gradient's lookup table. Each particle takes the nearest entry.
const GRADIENT_SAMPLES: usize = 256;

/// A look, prepared for evaluation on each particle of one group.
pub struct GroupMaterial<'a> {
    pub look: Look,
    /// The materials that a particle cycles through, for equal slices of its life. If none is wired
    /// to the look, this holds the look itself.
    pub materials: Vec<Look>,
    pub group: &'a Group,
    /// The gradient's lookup table, of tint and size.
    gradient: Vec<(Vec4, f32)>,
    /// The tint of each row of a Particles node. Empty for other groups.
    tints: Vec<Vec4>,
    /// The look's colour and its palette, in linear light.
    base: Vec3,
    palette: Vec<Vec4>,
    /// For each particle, if the look asks for it.
    occlusions: Vec<f32>,
    obstacles: Vec<(&'a Shape, DAffine3, DAffine3)>,
    time: f64,
    /// Whether the look leaves the size to the particles that have a radius.
    follows_radius: bool,
}

/// A [`GroupMaterial`], evaluated for one particle.
#[derive(Clone, Copy)]
pub struct MaterialSample {
    /// Multiplies the material's colour, glow and opacity, in linear light.
    pub tint: Vec4,
    /// Multiplies the look's size.
    pub size: f32,
    /// Seconds.
    pub age: f32,
    /// The phase of its cycle of materials or flipbook frames, from 0 to 1.
    pub cycle: f32,
}

impl<'a> Materials<'a> {
    pub fn of_group(
        &self,
        look: Look,
        group: &'a Group,
        origin: Option<&Origin>,
    ) -> GroupMaterial<'a> {
        let mut materials: Vec<_> = look.materials.iter().filter_map(|&id| self.read(id)).collect();
        materials.extend(materials.is_empty().then(|| look.clone()));
        let tints = match origin {
            Some(Origin::List(list)) => {
                list.rows.iter().map(|row| linear(row.tint).extend(1.0)).collect()
            }
            _ => Vec::new(),
        };
        let obstacles =
            if look.over == Over::Distance { self.instant.obstacles() } else { Vec::new() };
        let stops = Stop::sorted(&look.gradient);
        let count = if stops.is_empty() { 1 } else { GRADIENT_SAMPLES };
        let shade = |index: usize| {
            let stop = Stop::blend(&stops, index as f32 / (GRADIENT_SAMPLES - 1) as f32);
            (linear(stop.colour).extend(stop.opacity), stop.size)
        };
        let follows_radius = look.size == Look::default().size && look.draw != Draw::Surface;
        let radii =
            (0..group.len()).filter(|_| follows_radius).map(|index| group.matter.radius.get(index));
        let width = (look.occlusion > 0.0).then(|| {
            radii
                .reduce(f32::max)
                .filter(|&radius| radius > 0.0)
                .map_or(look.size, |radius| 2.0 * radius)
        });
        GroupMaterial {
            follows_radius,
            base: albedo(&look),
            palette: look.palette.iter().map(|row| linear(row.colour).extend(1.0)).collect(),
            occlusions: width
                .filter(|&width| width > 0.0)
                .map(|width| occlusion(group, width))
                .unwrap_or_default(),
            look,
            materials,
            group,
            gradient: (0..count).map(shade).collect(),
            tints,
            obstacles,
            time: self.instant.time(),
        }
    }
}

impl GroupMaterial<'_> {
    /// Whether any part of the gradient is translucent.
    pub fn fades(&self) -> bool {
        self.gradient.iter().any(|(tint, _)| tint.w < 1.0)
    }

    /// The tint that turns the tinted look's colour about the axis of greys.
    fn with_hue_turned(&self, tint: Vec4, degrees: f32) -> Vec4 {
        let turn = Quat::from_axis_angle(Vec3::ONE.normalize(), degrees.to_radians());
        let own = self.base;
        // Square roots stand in for sRGB, in which hues are evenly spaced.
        let turned = (turn * (own * tint.truncate()).map(f32::sqrt)).clamp(Vec3::ZERO, Vec3::ONE);
        (turned * turned / own).extend(tint.w)
    }

    #[inline]
    pub fn sample(&self, index: usize) -> MaterialSample {
        let (group, look) = (self.group, &self.look);
        let (age, lifetime) =
            ((self.time - group.born_at[index]) as f32, group.matter.lifetime.get(index));
        let life = age / if lifetime > 0.0 { lifetime } else { look.span };
        let along = match look.over {
            Over::Life => life,
            Over::Age => age / look.span,
            Over::Speed => group.velocity(index).length() / look.span,
            Over::Distance => self.obstacle_distance(group.position(index).into()) / look.span,
        };
        let (tint, size) = self.gradient
            [(along.clamp(0.0, 1.0) * (self.gradient.len() - 1) as f32 + 0.5) as usize];
        let radius = if self.follows_radius { group.matter.radius.get(index) } else { 0.0 };
        let size = if radius > 0.0 { size * 2.0 * radius / look.size } else { size };
        let (mut tint, mut size) = (tint, size);
        if look.varies() {
            // A rigid body is a group of one.
            let serial = group.rigid().map_or(0, |_| group.serial);
            let mut random = Random::of(&[group.lot(group.births[index]), 2 + serial]);
            // The darker ones are also a little warmer.
            tint *=
                Vec4::ONE - Vec4::new(0.85, 0.93, 1.0, 0.0) * look.mottle * random.unit() as f32;
            let swatch = (random.unit() * self.palette.len() as f64) as usize;
            tint *= self.palette.get(swatch).copied().unwrap_or(Vec4::ONE);
            size *= 1.0 + look.size_spread * random.signed() as f32;
            if look.hue_spread > 0.0 {
                tint = self.with_hue_turned(tint, look.hue_spread * random.signed() as f32);
            }
        }
        if let Some(hidden) = self.occlusions.get(index) {
            tint *= Vec3::splat(1.0 - look.occlusion * hidden).extend(1.0);
        }
        let cycles = life.max(0.0) * look.repeats;
        MaterialSample {
            tint: self.tints.get(group.births[index] as usize).map_or(tint, |own| tint * own),
            size,
            age,
            cycle: (cycles - (cycles as u64) as f32).min(1.0_f32.next_down()),
        }
    }

    /// The index in `materials` of a particle's current material.
    #[inline]
    pub fn slice(&self, sample: &MaterialSample) -> usize {
        ((sample.cycle * self.materials.len() as f32) as usize).min(self.materials.len() - 1)
    }

    /// A particle's colour in white light, in sRGB, and its opacity.
    pub fn colour(&self, index: usize) -> Vec4 {
        let sample = self.sample(index);
        let material = &self.materials[self.slice(&sample)];
        let colour =
            (albedo(material) + linear(material.glow)).extend(material.opacity) * sample.tint;
        colour
            .truncate()
            .min(Vec3::ONE)
            .map(|value| libm::powf(value, 1.0 / GAMMA))
            .extend(colour.w)
    }

    /// The distance in metres to the nearest obstacle, capped at the gradient's span.
    fn obstacle_distance(&self, point: DVec3) -> f32 {
        self.obstacles.iter().fold(
            f64::from(self.look.span),
            |least, (shape, world_from_local, local_from_world)| {
                let closest = shape.closest(local_from_world.transform_point3(point));
                least.min((world_from_local.matrix3 * closest.normal * closest.distance).length())
            },
        ) as f32
    }
}
