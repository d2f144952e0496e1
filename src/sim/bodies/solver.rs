//! Takes an island of bodies through a step: predict, constrain and collide, many times over.

use super::chain::Hook;
use super::fabric::Form;
use super::faces::Faces;
use super::material::Thread;
use super::pairs::Surfaces;
use super::project::Points;
use super::slots::{Body, Columns, Part, Slots};
use super::soft::enclosed;
use super::touch::Touches;
use super::untangle::untangle;
use crate::sim::forces::springs_among;
use crate::sim::group::Group;
use crate::sim::islands::Island;
use crate::sim::lanes::*;
use crate::sim::limits::BODY_SUBSTEPS;
use crate::sim::step::{Context, Report, is_sound};

pub fn advance(context: &Context, island: &Island, mut groups: Vec<&mut Group>) -> Vec<Report> {
    let mut parts = Part::lay_out(context, island, &groups);
    let count = substeps(context, &parts);
    let h = (context.step / f64::from(count)) as f32;
    let mut slots = Slots::gather(context, &parts, h);
    let mut springs = springs(context, island, &parts);
    springs.retain(|spring| !hook_to_rope(&mut parts, spring));
    let surfaces = Surfaces::new(&parts, &slots);
    let (mut touches, mut faces) = (Touches::new(context.cpu, &surfaces, count), Faces::default());
    for substep in 0..count {
        let span =
            [substep, substep + 1].map(|done| context.step * f64::from(done) / f64::from(count));
        touches.prepare(&slots, substep, h);
        faces.prepare(context, &parts, &slots, substep, span);
        parts.iter_mut().for_each(|part| slots.predict_and_constrain(context.cpu, part, h));
        parts.iter_mut().for_each(|part| slots.keep_rope(context.cpu, part, h));
        // Coming after the stiff constraints, a spring ends at just the length that its force calls for.
        for spring in &springs {
            slots.keep_spring(spring, h);
        }
        parts.iter().for_each(|part| slots.keep_volume(part));
        touches.keep_apart(&mut slots);
        faces.keep_clear(&mut slots, span);
        for part in &mut parts {
            let suspects = slots.in_bands(
                part,
                |mut band, _| vectorised!(context.cpu, simd => band.finish(simd, context, part, h)),
            );
            suspects.into_iter().for_each(|slot| slots.collide(context, part, slot, span));
        }
    }
    let held_back = untangle(context, &surfaces, &parts, &mut slots);
    let results: Vec<(Vec<_>, _)> = parts
        .into_iter()
        .map(|part| ((0..part.group.len()).map(|point| part.slot(point)).collect(), part.report))
        .collect();
    let mut reports = Vec::new();
    for ((&index, group), (places, mut report)) in
        island.groups.iter().zip(&mut groups).zip(results)
    {
        group.substep = h;
        let mut moving = group.moving();
        for (point, &slot) in places.iter().enumerate() {
            let (position, velocity) =
                (get(&slots.start, slot) + get(&slots.moved, slot), get(&slots.velocity, slot));
            set(&mut moving.positions, point, position);
            set(&mut moving.velocities, point, velocity);
            report.diverged |= !is_sound(position, velocity);
        }
        for held in context
            .held
            .iter()
            .filter(|held| held.group == index && !held_back.contains(&places[held.index]))
        {
            set(&mut moving.positions, held.index, held.to);
        }
        reports.push(report);
    }
    reports
}

/// The springs of soft bodies and of `Springs` nodes, between slots.
fn springs(context: &Context, island: &Island, parts: &[Part]) -> Vec<Thread> {
    let part_of = |group| island.groups.binary_search(&group).ok().map(|part| &parts[part]);
    let wired =
        springs_among(context.model, |group| Some(part_of(group)?.group)).filter_map(|spring| {
            let [a, b] = spring.ends.map(|(group, point)| Some(part_of(group)?.slot(point)));
            Some(spring.thread([a?, b?]))
        });
    let soft = parts.iter().filter_map(|part| {
        Some((part, part.body.as_ref().filter(|body| body.fabric.form == Form::Soft)?))
    });
    let own = soft.flat_map(|(part, body)| {
        body.fabric
            .threads(body.material)
            .map(|thread| Thread { points: thread.points.map(|point| part.slot(point)), ..thread })
    });
    wired.chain(own).collect()
}

/// Gives a spring to the rope that just one of its ends is on, unless that point has one already.
fn hook_to_rope(parts: &mut [Part], spring: &Thread) -> bool {
    let rope_at = |slot| {
        let is_rope =
            |part: &Part| part.body.as_ref().is_some_and(|body| body.fabric.form == Form::Rope);
        parts.iter().position(|part| part.slots.contains(&slot) && is_rope(part))
    };
    let [a, b] = spring.points;
    let (part, points) = match (rope_at(a), rope_at(b)) {
        (Some(part), None) => (part, [a, b]),
        (None, Some(part)) => (part, [b, a]),
        _ => return false,
    };
    let is_free = |body: &&mut Body| body.loads.iter().all(|load| load.points[0] != points[0]);
    let Some(body) = parts[part].body.as_mut().filter(is_free) else { return false };
    body.loads.push(Thread { points, ..*spring });
    body.hooks.resize(body.links.len() + 1, Hook::default());
    true
}

/// One pass carries a pull across one link, so a substep must be shorter than the time that a wave
/// takes to cross one. That is l·√(ρ/T) for a string of density ρ under a tension T, and the
/// tension is taken to be a few times the weight of the body and of the particles that it carries.
fn substeps(context: &Context, parts: &[Part]) -> u32 {
    let mass_of = |part: &Part| {
        (0..part.group.len()).map(|point| part.group.matter.mass.get(point)).sum::<f32>()
    };
    let sprung = |part: &&Part| {
        context.model.springs.iter().any(|springs| springs.ends.contains(&part.index))
    };
    let joined: f32 = parts.iter().filter(sprung).map(mass_of).sum();
    let needed = parts.iter().filter_map(|part| {
        let (fabric, gravity) =
            (part.body.as_ref()?.fabric, context.fields[part.index].gravity.length().max(9.81));
        let load = if sprung(&part) { joined / mass_of(part) } else { 1.0 };
        let crossings =
            context.step as f32 * (4.0 * gravity * fabric.span * load).sqrt() / fabric.link;
        Some(match fabric.form {
            Form::Rope => (2.0 * crossings).ceil() as u32,
            Form::Cloth => (3.0 * crossings).ceil() as u32,
            // Its springs are soft, and substeps only keep the solver from damping them.
            Form::Soft => (context.step * 1200.0).ceil() as u32,
        })
    });
    needed
        .max()
        .unwrap_or(0)
        .clamp(BODY_SUBSTEPS.0, BODY_SUBSTEPS.1)
        .max(context.model.settings.substeps)
}

impl Slots {
    /// A Hooke spring as a constraint: backward Euler along its length.
    fn keep_spring(
        &mut self,
        &Thread { points: [a, b], rest, stiffness, damping }: &Thread,
        h: f32,
    ) -> Hook {
        let between = |columns: &Columns| get(columns, b) - get(columns, a);
        let (along, length) = (between(&self.start) + between(&self.moved)).normalize_and_length();
        let (stiffness, damping) = (stiffness * h * h, damping * h);
        let opening = (between(&self.moved) - between(&self.before)).dot(along);
        let (light_a, light_b) = (self.inverse_mass[a], self.inverse_mass[b]);
        let pull = along
            * ((stiffness * (length - rest) + damping * opening)
                / (1.0 + (light_a + light_b) * (stiffness + damping)));
        add(&mut self.moved, a, pull * light_a);
        add(&mut self.moved, b, pull * -light_b);
        let firmness = f64::from(stiffness + damping);
        let gain = firmness / (1.0 + (f64::from(light_a) + f64::from(light_b)) * firmness);
        Hook { along: along.as_dvec3().normalize_or_zero(), gain, ..Hook::default() }
    }

    fn predict_and_constrain(&mut self, cpu: Cpu, part: &mut Part, h: f32) {
        for tether in part.body.iter_mut().flat_map(|body| &mut body.tethers) {
            let slot = part.slots.start + tether.anchor;
            tether.place =
                [get(&self.start, slot), get(&self.moved, slot) + get(&self.velocity, slot) * h];
        }
        let constrain = |points: &mut Points, Body { fabric, material, .. }: &Body, band: usize| {
            vectorised!(cpu, simd => points.keep_shape(simd, fabric, material, band, h));
        };
        self.in_bands(part, |mut band, number| {
            vectorised!(cpu, simd => band.predict(simd, h));
            if let Some(body) = &part.body {
                constrain(&mut band.points(), body, number);
                if body.fabric.form != Form::Rope {
                    band.points().keep_tethered(cpu, &body.tethers, number * body.fabric.bands().1);
                }
            }
            Vec::new()
        });
        if let Some(body) = part.body.as_ref().filter(|body| body.fabric.form != Form::Rope) {
            constrain(&mut self.band(&part.slots).points(), body, body.fabric.bands().0);
        }
    }

    fn keep_rope(&mut self, cpu: Cpu, part: &mut Part, h: f32) {
        let Some(Body { fabric, material, tethers, links, loads, hooks }) =
            part.body.as_mut().filter(|body| body.fabric.form == Form::Rope)
        else {
            return;
        };
        for load in &*loads {
            hooks[load.points[0] - part.slots.start] = self.keep_spring(load, h);
        }
        let mut whole = self.band(&part.slots);
        whole.points().keep_chain(
            links,
            hooks,
            &fabric.stretch.constraints,
            material.stretch * h * h,
        );
        whole.points().keep_tethered(cpu, tethers, 0);
        for &Thread { points: [own, other], .. } in &*loads {
            let change = hooks[own - part.slots.start].tug.as_vec3() * self.inverse_mass[other];
            add(&mut self.moved, other, change.clamp_length_max(fabric.link / 2.0));
        }
    }

    fn keep_volume(&mut self, part: &Part) {
        let Some((fabric, (rest, _))) =
            part.body.as_ref().and_then(|body| Some((body.fabric, body.fabric.volume?)))
        else {
            return;
        };
        let (slots, origin) = (
            (0..part.group.len()).map(|point| part.slot(point)),
            get(&self.start, part.slots.start),
        );
        let (volume, gradient) = enclosed(
            &fabric.triangles,
            &slots.clone().map(|slot| self.seen_from(origin, slot)).collect::<Vec<_>>(),
        );
        let ease: f32 = slots
            .clone()
            .zip(&gradient)
            .map(|(slot, slope)| self.inverse_mass[slot] * slope.length_squared())
            .sum();
        if ease > 0.0 {
            slots.zip(gradient).for_each(|(slot, slope)| {
                add(
                    &mut self.moved,
                    slot,
                    slope * (self.inverse_mass[slot] * (rest - volume) / ease),
                )
            });
        }
    }
}
