//! Takes an island with rope or cloth through a step: predict, constrain, collide, many times over.

use std::ops::Range;

use glam::Vec3;

use super::chain::Link;
use super::fabric::Fabric;
use super::material::Material;
use super::project::Points;
use super::tether::{Tether, tethers};
use crate::sim::contact::{Flight, Traveller};
use crate::sim::forces::{Spring, springs_among};
use crate::sim::group::Group;
use crate::sim::islands::Island;
use crate::sim::lanes::*;
use crate::sim::limits::BODY_SUBSTEPS;
use crate::sim::step::{Context, Report, is_sound};

type Columns = [Vec<f32>; 3];

/// One group of the island.
struct Part<'a> {
    index: usize,
    group: &'a Group,
    slots: Range<usize>,
    body: Option<Body<'a>>,
    report: Report,
}

struct Body<'a> {
    fabric: &'a Fabric,
    material: Material,
    tethers: Vec<Tether>,
    links: Vec<Link>,
}

impl Part<'_> {
    fn slot(&self, point: usize) -> usize {
        self.slots.start
            + self.body.as_ref().map_or(point, |body| body.fabric.slots[point] as usize)
    }
}

/// The island's particles, in slots. See [`Points`] for `start` and `moved`.
#[derive(Default)]
struct Slots {
    start: Columns,
    moved: Columns,
    /// `moved` before this substep.
    before: Columns,
    velocity: Columns,
    /// The acceleration at rest, and the rate of drag. Both are kept through the step.
    thrust: Columns,
    drag: Vec<f32>,
    inverse_mass: Vec<f32>,
    radius: Vec<f32>,
    /// The index in its group of the particle in each slot.
    point: Vec<usize>,
}

pub fn advance(context: &Context, island: &Island, mut groups: Vec<&mut Group>) -> Vec<Report> {
    let mut parts = lay_out(context, island, &groups);
    let count = substeps(context, &parts);
    let h = context.step / f64::from(count);
    let mut slots = Slots::gather(context, &parts, h as f32);
    let part_of = |group| island.groups.binary_search(&group).ok();
    let springs: Vec<_> = springs_among(context.model, |group| Some(&*groups[part_of(group)?]))
        .filter_map(|spring| {
            let [a, b] = spring.ends.map(|(group, point)| Some(parts[part_of(group)?].slot(point)));
            Some(([a?, b?], spring))
        })
        .collect();
    for substep in 0..count {
        let span = [f64::from(substep) * h, f64::from(substep + 1) * h];
        vectorised!(context.cpu, simd => slots.predict(simd, h as f32));
        springs.iter().for_each(|(ends, spring)| slots.keep_spring(*ends, spring, h as f32));
        for part in &mut parts {
            vectorised!(context.cpu, simd => slots.constrain(simd, part, h as f32));
        }
        for part in &mut parts {
            let suspects =
                vectorised!(context.cpu, simd => slots.finish(simd, context, part, h as f32));
            suspects.into_iter().for_each(|slot| slots.collide(context, part, slot, span));
        }
    }
    let results: Vec<(Vec<_>, _)> = parts
        .into_iter()
        .map(|part| ((0..part.group.len()).map(|point| part.slot(point)).collect(), part.report))
        .collect();
    let scatter = |((&index, group), (places, mut report)): (
        (&usize, &mut &mut Group),
        (Vec<usize>, Report),
    )| {
        group.substep = h as f32;
        let mut moving = group.moving();
        for (point, slot) in places.into_iter().enumerate() {
            let (position, velocity) =
                (get(&slots.start, slot) + get(&slots.moved, slot), get(&slots.velocity, slot));
            set(&mut moving.positions, point, position);
            set(&mut moving.velocities, point, velocity);
            report.diverged |= !is_sound(position, velocity);
        }
        context
            .held
            .iter()
            .filter(|held| held.group == index)
            .for_each(|held| set(&mut moving.positions, held.index, held.to));
        report
    };
    island.groups.iter().zip(&mut groups).zip(results).map(scatter).collect()
}

fn lay_out<'a>(context: &Context, island: &Island, groups: &'a [&mut Group]) -> Vec<Part<'a>> {
    let mut end = 0;
    let part = |(&index, group): (&usize, &'a &mut Group)| {
        let body =
            group.fabric.as_deref().zip(context.world.material(index)).map(|(fabric, material)| {
                let held: Vec<_> = context
                    .held
                    .iter()
                    .filter(|held| held.group == index)
                    .map(|held| held.index)
                    .collect();
                let links =
                    vec![Link::default(); if fabric.is_rope() { group.len() - 1 } else { 0 }];
                Body { fabric, material, tethers: tethers(fabric, &held, material.give), links }
            });
        let start = end;
        end += body
            .as_ref()
            .map_or(group.len().next_multiple_of(LANES), |body| body.fabric.slot_count);
        Part { index, group, slots: start..end, body, report: Report::default() }
    };
    island.groups.iter().zip(groups).map(part).collect()
}

/// One pass carries a pull across one link, so a substep must be shorter than the time that a wave
/// takes to cross one. That is l·√(ρ/T) for a string of density ρ under a tension T, and the
/// tension is taken to be a few times the weight of the whole island.
fn substeps(context: &Context, parts: &[Part]) -> u32 {
    let mass_of = |part: &Part| {
        (0..part.group.len()).map(|point| part.group.matter.mass.get(point)).sum::<f32>()
    };
    let mass: f32 = parts.iter().map(mass_of).sum();
    let needed = parts.iter().filter_map(|part| {
        let (fabric, gravity) =
            (part.body.as_ref()?.fabric, context.fields[part.index].gravity.length().max(9.81));
        let length = fabric.distance(0, part.group.len() - 1);
        let wave_speed = (4.0 * gravity * length * mass / mass_of(part)).sqrt();
        Some(
            (context.step as f32 * wave_speed / fabric.link
                * if fabric.is_rope() { 2.0 } else { 3.0 })
            .ceil() as u32,
        )
    });
    needed
        .max()
        .unwrap_or(0)
        .clamp(BODY_SUBSTEPS.0, BODY_SUBSTEPS.1)
        .max(context.model.settings.substeps)
}

impl Slots {
    fn gather(context: &Context, parts: &[Part], h: f32) -> Self {
        let count = parts.last().map_or(0, |part| part.slots.end);
        let column = || vec![0.0; count];
        let [start, moved, before, velocity, thrust] = [(); 5].map(|()| [(); 3].map(|()| column()));
        let mut slots = Self {
            start,
            moved,
            before,
            velocity,
            thrust,
            drag: column(),
            inverse_mass: column(),
            radius: column(),
            point: vec![0; count],
        };
        for part in parts {
            let (matter, field) = (&part.group.matter, &context.fields[part.index]);
            let (positions, velocities) =
                (part.group.position_columns(), part.group.velocity_columns());
            for point in 0..part.group.len() {
                let (slot, mass) = (part.slot(point), matter.mass.get(point));
                set(&mut slots.start, slot, get(&positions, point));
                set(&mut slots.velocity, slot, get(&velocities, point));
                slots.inverse_mass[slot] = matter.mobility.get(point) / mass;
                slots.drag[slot] = field.drag_rate(matter.drag.get(point), mass);
                (slots.radius[slot], slots.point[slot]) = (matter.radius.get(point), point);
            }
            for held in context.held.iter().filter(|held| held.group == part.index) {
                let slot = part.slot(held.index);
                slots.inverse_mass[slot] = 0.0;
                set(
                    &mut slots.velocity,
                    slot,
                    (held.to - get(&slots.start, slot)) / context.step as f32,
                );
            }
            vectorised!(context.cpu, simd => slots.feel_field(simd, context, part, h));
        }
        slots
    }

    #[inline(always)]
    fn feel_field<S: Simd>(&mut self, simd: S, context: &Context, part: &Part, h: f32) {
        let zero = Lanes::splat(simd, 0.0);
        for at in part.slots.clone().step_by(LANES) {
            let (state, inverse_mass) = (
                [Lanes3::load(simd, &self.start, at), Lanes3::load(simd, &self.velocity, at)],
                load(simd, &self.inverse_mass, at),
            );
            let response = context.fields[part.index].respond(
                simd,
                state,
                context.step as f32 / 2.0,
                inverse_mass,
                load(simd, &self.drag, at),
            );
            let (mobile, thrust) =
                (inverse_mass.simd_gt(0.0), response.acceleration + state[1] * response.drag);
            each_axis!(thrust => mobile.select(thrust, zero)).store(&mut self.thrust, at);
            store(mobile.select(response.drag, zero), &mut self.drag, at);
            // Implicit drag slows the answer to every force, so to those of constraints too.
            store(
                mobile.select(inverse_mass / (response.drag * h + 1.0), zero),
                &mut self.inverse_mass,
                at,
            );
        }
    }

    /// Moves every slot as if it were free, with drag taken implicitly.
    #[inline(always)]
    fn predict<S: Simd>(&mut self, simd: S, h: f32) {
        for at in (0..self.drag.len()).step_by(LANES) {
            let travel = Lanes::splat(simd, h) / (load(simd, &self.drag, at) * h + 1.0);
            let (moved, velocity) =
                (Lanes3::load(simd, &self.moved, at), Lanes3::load(simd, &self.velocity, at));
            moved.store(&mut self.before, at);
            (moved + (velocity + Lanes3::load(simd, &self.thrust, at) * h) * travel)
                .store(&mut self.moved, at);
        }
    }

    /// A Hooke spring as a constraint: backward Euler along its length.
    fn keep_spring(&mut self, [a, b]: [usize; 2], Spring { link, .. }: &Spring, h: f32) {
        let between = |columns: &Columns| get(columns, b) - get(columns, a);
        let (along, length) = (between(&self.start) + between(&self.moved)).normalize_and_length();
        let (stiffness, damping) = (link.stiffness * h * h, link.damping * h);
        let opening = (between(&self.moved) - between(&self.before)).dot(along);
        let (light_a, light_b) = (self.inverse_mass[a], self.inverse_mass[b]);
        let pull = along * (stiffness * (length - link.rest) + damping * opening)
            / (1.0 + (light_a + light_b) * (stiffness + damping));
        add(&mut self.moved, a, pull * light_a);
        add(&mut self.moved, b, pull * -light_b);
    }

    #[inline(always)]
    fn constrain<S: Simd>(&mut self, simd: S, part: &mut Part, h: f32) {
        let Some(Body { fabric, material, tethers, links }) = &mut part.body else { return };
        let mut points = Points {
            start: self.start.each_mut().map(|column| &mut column[part.slots.clone()]),
            moved: self.moved.each_mut().map(|column| &mut column[part.slots.clone()]),
            inverse_mass: &self.inverse_mass[part.slots.clone()],
        };
        if material.bend > 0.0 {
            points.keep_straight(simd, &fabric.bend.batches, material.bend * h * h);
        }
        if material.shear > 0.0 {
            points.keep_lengths(simd, &fabric.shear.batches, material.shear * h * h);
        }
        if fabric.is_rope() {
            points.keep_chain(links, fabric.link, material.stretch / fabric.link * h * h);
        } else {
            points.keep_lengths(simd, &fabric.stretch.batches, material.stretch * h * h);
        }
        for tether in tethers {
            points.keep_within(simd, tether);
        }
    }

    /// Takes velocities from the motion, and returns the slots that may have met something.
    #[inline(always)]
    fn finish<S: Simd>(&mut self, simd: S, context: &Context, part: &Part, h: f32) -> Vec<usize> {
        let mut suspects = Vec::new();
        for at in part.slots.clone().step_by(LANES) {
            let (before, moved) =
                (Lanes3::load(simd, &self.before, at), Lanes3::load(simd, &self.moved, at));
            ((moved - before) * (1.0 / h)).store(&mut self.velocity, at);
            if !context.scenery.is_empty() {
                let (start, straight) =
                    (Lanes3::load(simd, &self.start, at), Lanes3::splat(simd, Vec3::ZERO));
                let near = context.scenery.near(
                    simd,
                    start + before,
                    start + moved,
                    straight,
                    load(simd, &self.radius, at),
                );
                let mobile = load(simd, &self.inverse_mass, at).simd_gt(0.0).to_bitmask();
                suspects.extend(each_lane(near & mobile).map(|lane| at + lane));
            }
        }
        suspects
    }

    fn collide(&mut self, context: &Context, part: &mut Part, slot: usize, span: [f64; 2]) {
        let (start, point) = (get(&self.start, slot).as_dvec3(), self.point[slot]);
        let [before, moved] =
            [&self.before, &self.moved].map(|columns| get(columns, slot).as_dvec3());
        let flight = Flight::straight(start + before, (moved - before) / (span[1] - span[0]));
        let traveller = Traveller {
            absorbable: part.body.is_none(),
            ..Traveller::of(part.index, point, &part.group.births, &part.group.matter)
        };
        if let Some(end) = context.fly(&traveller, point, flight, span, &mut part.report) {
            set(&mut self.moved, slot, (end.position - start).as_vec3());
            set(&mut self.velocity, slot, end.velocity.as_vec3());
            if end.absorbed {
                self.inverse_mass[slot] = 0.0;
                set(&mut self.thrust, slot, Vec3::ZERO);
            }
        }
    }
}
