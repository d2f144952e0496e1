//! Copies the groups of sand and water into the solver's rows, and back.

use std::sync::Arc;

use glam::{DVec3, Vec3, Vec4, Vec4Swizzles};
use smallvec::SmallVec;

use super::kernel::cushion;
use super::particles::{Particles, Substance};
use super::springs::damping_ratio;
use super::tuning::{GrainKinds, LiquidKinds, Tuning};
use crate::scene::kinds::{Sand, Water};
use crate::sim::collision::{Outcome, Report, Room, SweptParticle, Trajectory};
use crate::sim::context::Context;
use crate::sim::forces::Subject;
use crate::sim::math::lanes::*;
use crate::sim::math::refill;
use crate::sim::model::Bulk;
use crate::sim::state::{Group, is_bounded};

/// Matter that is more than this many particles from the world's origin gets an origin of its own.
const NEAR_ORIGIN: f32 = 256.0;

/// How many particles of each group that origin is chosen from.
const SAMPLES: usize = 15;

/// A sink takes the particles that come within this many radii.
const SINK_REACH: f32 = 1.25;

/// The groups of an island, laid end to end.
#[derive(Default)]
pub struct Members {
    /// Each, with the number of its first particle.
    pub groups: Vec<(usize, u32)>,
    /// What the rows' positions are measured from.
    pub origin: Vec3,
}

impl Members {
    /// The group of the particle with this number, and its index there.
    #[inline]
    pub fn find(&self, number: u32) -> (usize, usize) {
        let (group, first) = self.groups[self.groups.partition_point(|own| own.1 <= number) - 1];
        (group, (number - first) as usize)
    }

    /// Fills the rows, and returns what kinds of matter they hold.
    pub fn gather(
        &mut self,
        context: &Context,
        (members, groups): (&[usize], &[Group]),
        particles: &mut Particles,
    ) -> Tuning {
        let numbered = members.iter().scan(0, |next, &group| {
            Some((group, std::mem::replace(next, *next + groups[group].len() as u32)))
        });
        refill(&mut self.groups, numbered);
        self.origin = origin_of(members.iter().map(|&group| &groups[group]));
        particles.clear(members.iter().map(|&group| groups[group].len()).sum());
        let mut tuning = Tuning::default();
        for (number, group) in members.iter().map(|&number| (number, &groups[number])) {
            let (first, slice) = (particles.places.len(), group.as_slice());
            let (matter, all) = (&group.matter, 0..group.len());
            particles.places.extend(all.clone().map(|index| {
                (get(&slice.positions, index) - self.origin + slice.residue(index))
                    .extend(matter.radius.get(index))
            }));
            particles.motions.extend(all.map(|index| {
                let mobility = matter.mobility.get(index) / matter.mass.get(index);
                get(&slice.velocities, index).extend(mobility)
            }));
            for target in context.kinematic.of_group(number) {
                let velocity = (target.to - group.position(target.index)) / context.dt as f32;
                particles.motions[first + target.index] = velocity.extend(0.0);
            }
            particles.last_ranks.extend(group.bulk.iter().flat_map(|state| &*state.ranks));
            vectorised!(context.cpu, simd => add_fields(simd, context, number, group, particles));
            add_substances(context, number, group, particles, &mut tuning);
        }
        let count = particles.places.len() as u32;
        refill(&mut particles.numbers, 0..count);
        tuning
    }

    /// Writes the rows back, and reports the particles that met a sink on their way.
    pub fn write_back(
        &self,
        context: &Context,
        (particles, ranks): (&Particles, &[u32]),
        groups: &mut [Group],
        reports: &mut [Report],
    ) {
        for &(number, first) in &self.groups {
            let (group, report) = (&mut groups[number], &mut reports[number]);
            let ranks = &ranks[first as usize..][..group.len()];
            let end = |index: usize| particles.places.get(ranks[index] as usize);
            if context.model.sinks.on(number).next().is_some() {
                let end =
                    |index| end(index).map_or(group.position(index), |own| own.xyz() + self.origin);
                find_absorbed(context, number, group, &end, report);
            }
            if self.origin != Vec3::ZERO {
                group.keep_residues();
            }
            let mut slice = group.as_mut_slice();
            for (index, place) in (0..ranks.len()).filter_map(|index| Some((index, end(index)?))) {
                let velocity = particles.motions[ranks[index] as usize].xyz();
                slice.set_precise(
                    index,
                    DVec3::from(place.xyz()) + DVec3::from(self.origin),
                    velocity,
                );
                report.diverged |= !is_bounded(place.xyz(), velocity);
            }
            if let Some(state) = &mut group.bulk {
                refill(Arc::make_mut(&mut state.ranks), ranks.iter().copied());
            }
        }
    }
}

/// The median on each axis of some of the particles, unless the world's origin is near enough.
fn origin_of<'a>(groups: impl Iterator<Item = &'a Group>) -> Vec3 {
    let Some(group) = groups.max_by_key(|group| group.len()).filter(|group| group.len() > 0) else {
        return Vec3::ZERO;
    };
    let median = Vec3::from_array(group.position_columns().map(|column| {
        let mut samples: [_; SAMPLES] = std::array::from_fn(|k| column[k * column.len() / SAMPLES]);
        *samples.select_nth_unstable_by(SAMPLES / 2, f32::total_cmp).1
    }));
    let is_near = median.abs().max_element() < NEAR_ORIGIN * 2.0 * group.matter.radius.get(0);
    if is_near { Vec3::ZERO } else { median }
}

fn add_substances(
    context: &Context,
    number: usize,
    group: &Group,
    particles: &mut Particles,
    tuning: &mut Tuning,
) {
    let Particles { places, motions, fields, substances: rows, .. } = particles;
    let (time, matter) = (context.time + context.dt / 2.0, &group.matter);
    match context.model.groups[number].bulk.as_ref().filter(|_| group.len() > 0) {
        Some(Bulk::Sand(sand)) => {
            let Sand { rolling, cohesion, .. } = sand.at(time);
            let varying = [&matter.friction, &matter.elasticity, &matter.radius, &matter.mass];
            let is_uniform = varying.iter().all(|attribute| attribute.same().is_some());
            for index in 0..if is_uniform { 1 } else { group.len() } {
                let [friction, elasticity, radius, mass] = varying.map(|own| own.get(index));
                let (friction, damping) = (friction.min(rolling), damping_ratio(elasticity));
                let row = Substance::Grain { friction, damping, cohesion }.to_row();
                (0..if is_uniform { group.len() } else { 1 }).for_each(|_| rows.push(row));
                let own = GrainKinds {
                    radii: [radius; 2],
                    damping: [damping; 2],
                    cohesion: cohesion * 8.0 * radius * radius * radius / mass,
                    substance: Some(row),
                };
                tuning.grains = Some(tuning.grains.map_or(own, |all| all.with(own)));
            }
        }
        Some(Bulk::Water(water)) => {
            let Water { spacing, density, viscosity, surface_tension: tension, .. } =
                water.at(time);
            for (own, born_at) in (places.len() - group.len()..).zip(&*group.born_at) {
                let age = (context.time - born_at) as f32;
                let cushion = cushion([places[own], motions[own], fields[own]], age);
                rows.push(Substance::Drop { viscosity, tension, cushion }.to_row());
            }
            let (viscosity, tension) = (viscosity / density, tension / density);
            let own = LiquidKinds { spacings: [spacing; 2], density, viscosity, tension };
            tuning.liquid = Some(tuning.liquid.map_or(own, |all| all.with(own)));
        }
        None => {}
    }
}

/// The forces on each particle of a group are those of the middle of the step.
#[inline(always)]
fn add_fields<S: Simd>(
    simd: S,
    context: &Context,
    number: usize,
    group: &Group,
    particles: &mut Particles,
) {
    let (field, matter, halfway) =
        (&context.fields[number], &group.matter, context.dt as f32 / 2.0);
    let first = particles.places.len() - group.len();
    for at in (0..group.len()).step_by(LANES) {
        let own = at..group.len().min(at + LANES);
        let velocity = Lanes3::load(simd, &group.velocity_columns(), at);
        let midway = Lanes3::load(simd, &group.position_columns(), at) + velocity * halfway;
        let drags = Lanes::from_fn(simd, |lane| {
            let index = (at + lane).min(own.end - 1);
            field.drag_rate(matter.drag.get(index), matter.mass.get(index))
        });
        let inverse_mass = matter.mass.lanes(simd, at).at_least(1e-30).recip();
        let response = field.respond(simd, [midway, velocity], halfway, inverse_mass, drags);
        let Xyz { x, y, z } = response.acceleration + velocity * response.drag;
        let mut rows = to_rows([x, y, z, response.drag]).map(Vec4::from);
        if !field.formulas.is_empty() {
            let subjects: SmallVec<[_; LANES]> =
                own.clone().map(|k| Subject::of(group, k)).collect();
            let added = field.formulas.over_substep(context.time, context.dt, &subjects);
            rows.iter_mut().zip(added).for_each(|(row, own)| *row += own.as_vec3().extend(0.0));
        }
        for (row, motion) in rows.into_iter().zip(&particles.motions[first + at..first + own.end]) {
            particles.fields.push(if motion.w > 0.0 { row } else { Vec4::ZERO });
        }
    }
}

/// Sweeps each particle from its place in the group to its `end`, against the sinks alone.
fn find_absorbed(
    context: &Context,
    number: usize,
    group: &Group,
    end: &dyn Fn(usize) -> Vec3,
    report: &mut Report,
) {
    for at in (0..group.len()).step_by(LANES) {
        let last = group.len().min(at + LANES) - 1;
        let near = vectorised!(context.cpu, simd => {
            let [x, y, z, _] = from_rows(simd, |lane| end(last.min(at + lane)).extend(0.0).into());
            let from = Lanes3::load(simd, &group.position_columns(), at);
            let reach = group.matter.radius.lanes(simd, at) * SINK_REACH;
            let room = Room::between(from, Xyz { x, y, z }, Lanes3::zero(simd), reach);
            context.colliders.near(room).to_bitmask() & first_lanes(last + 1 - at)
        });
        for index in each_lane(near).map(|lane| at + lane) {
            let (from, radius) =
                (group.position(index), SINK_REACH * group.matter.radius.get(index));
            let particle = SweptParticle::new(number, group.births[index], [radius, 0.0, 0.0]);
            let particle = SweptParticle { meets_obstacles: false, ..particle };
            let path =
                Trajectory::straight(from.into(), DVec3::from(end(index) - from) / context.dt);
            if let Outcome::Absorbed(event) =
                context.colliders.sweep(&particle, path, 0.0, context.dt, &mut |_| {}, None)
            {
                report.absorbed.push(event);
            }
        }
    }
}
