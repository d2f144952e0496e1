//! Takes an island of bodies through a step: predict, constrain and collide, many times over.

use super::chain::Attachment;
use super::columns::{Columns, SolverBody, SolverColumns, SolverPart};
use super::faces::Faces;
use super::impact_zones::untangle;
use super::project::ColumnsMut;
use super::self_collision::Touches;
use super::surfaces::Surfaces;
use crate::sim::collision::Report;
use crate::sim::context::Context;
use crate::sim::math::BODY_SUBSTEPS;
use crate::sim::math::lanes::*;
use crate::sim::model::{Coupling, Form, Spring, enclosed_volume};
use crate::sim::state::{Group, is_bounded, springs_among};

pub fn solve(context: &Context, island: &Coupling, mut groups: Vec<&mut Group>) -> Vec<Report> {
    let mut parts = SolverPart::lay_out(context, island, &groups);
    let count = substeps(context, &parts);
    let h = (context.dt / f64::from(count)) as f32;
    let mut slots = SolverColumns::gather(context, &parts, h);
    let mut springs = springs(context, island, &parts);
    springs.retain(|spring| !hook_to_rope(&mut parts, spring));
    let surfaces = Surfaces::new(&parts, &slots);
    let (mut touches, mut faces) = (Touches::new(context.cpu, &surfaces, count), Faces::default());
    for substep in 0..count {
        let span =
            [substep, substep + 1].map(|done| context.dt * f64::from(done) / f64::from(count));
        touches.prepare(&slots, substep, h);
        faces.prepare(context, &parts, &slots, substep, span);
        parts.iter_mut().for_each(|part| slots.predict_and_constrain(context.cpu, part, h));
        parts.iter_mut().for_each(|part| slots.project_rope(context.cpu, part, h));
        // Coming after the stiff constraints, a spring ends at just the length that its force calls for.
        for spring in &springs {
            slots.project_spring(spring, h);
        }
        parts.iter().for_each(|part| slots.project_volume(part));
        touches.keep_apart(&mut slots);
        faces.keep_clear(&mut slots, span);
        for part in &mut parts {
            let suspects = slots.for_each_partition(
                part,
                |mut partition, _| vectorised!(context.cpu, simd => partition.finish(simd, context, part, h)),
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
        let mut moving = group.as_mut_slice();
        for (point, &slot) in places.iter().enumerate() {
            let (position, velocity) = (
                get(&slots.start, slot) + get(&slots.displacement, slot),
                get(&slots.velocity, slot),
            );
            set(&mut moving.positions, point, position);
            set(&mut moving.velocities, point, velocity);
            report.diverged |= !is_bounded(position, velocity);
        }
        for held in context
            .kinematic
            .pinned
            .iter()
            .chain(&context.kinematic.gripped)
            .filter(|held| held.group == index && !held_back.contains(&places[held.index]))
        {
            set(&mut moving.positions, held.index, held.to);
        }
        reports.push(report);
    }
    reports
}

/// The springs of soft bodies and of `Springs` nodes, between slots.
fn springs(context: &Context, island: &Coupling, parts: &[SolverPart]) -> Vec<Spring> {
    let part_of = |group| island.groups.binary_search(&group).ok().map(|part| &parts[part]);
    let wired =
        springs_among(&context.model, |group| Some(part_of(group)?.group)).filter_map(|spring| {
            let [a, b] = spring.ends.map(|(group, point)| Some(part_of(group)?.slot(point)));
            Some(spring.between([a?, b?]))
        });
    let soft = parts.iter().filter_map(|part| {
        Some((part, part.body.as_ref().filter(|body| body.topology.form == Form::Soft)?))
    });
    let own = soft.flat_map(|(part, body)| {
        body.topology
            .springs(body.material)
            .map(|spring| Spring { points: spring.points.map(|point| part.slot(point)), ..spring })
    });
    wired.chain(own).collect()
}

/// Gives a spring to the rope that just one of its ends is on, unless that point has one already.
fn hook_to_rope(parts: &mut [SolverPart], spring: &Spring) -> bool {
    let rope_at = |slot| {
        let is_rope = |part: &SolverPart| {
            part.body.as_ref().is_some_and(|body| body.topology.form == Form::Rope)
        };
        parts.iter().position(|part| part.slots.contains(&slot) && is_rope(part))
    };
    let [a, b] = spring.points;
    let (part, points) = match (rope_at(a), rope_at(b)) {
        (Some(part), None) => (part, [a, b]),
        (None, Some(part)) => (part, [b, a]),
        _ => return false,
    };
    let is_free =
        |body: &&mut SolverBody| body.loads.iter().all(|load| load.points[0] != points[0]);
    let Some(body) = parts[part].body.as_mut().filter(is_free) else { return false };
    body.loads.push(Spring { points, ..*spring });
    body.attachments.resize(body.links.len() + 1, Attachment::default());
    true
}

/// One pass carries a pull across one link, so a substep must be shorter than the time that a wave
/// takes to cross one. That is l·√(ρ/T) for a string of density ρ under a tension T, and the
/// tension is taken to be a few times the weight of the body and of the particles that it carries.
fn substeps(context: &Context, parts: &[SolverPart]) -> u32 {
    let mass_of = |part: &SolverPart| {
        (0..part.group.len()).map(|point| part.group.matter.mass.get(point)).sum::<f32>()
    };
    let sprung = |part: &&SolverPart| {
        context.model.springs.iter().any(|springs| springs.ends.contains(&part.index))
    };
    let joined: f32 = parts.iter().filter(sprung).map(mass_of).sum();
    let needed = parts.iter().filter_map(|part| {
        let (topology, gravity) =
            (part.body.as_ref()?.topology, context.fields[part.index].gravity.length().max(9.81));
        let load = if sprung(&part) { joined / mass_of(part) } else { 1.0 };
        let crossings =
            context.dt as f32 * (4.0 * gravity * topology.span * load).sqrt() / topology.link;
        Some(match topology.form {
            Form::Rope => (2.0 * crossings).ceil() as u32,
            Form::Cloth => (3.0 * crossings).ceil() as u32,
            // Its springs are soft, and substeps only keep the solver from damping them.
            Form::Soft => (context.dt * 1200.0).ceil() as u32,
        })
    });
    needed
        .max()
        .unwrap_or(0)
        .clamp(BODY_SUBSTEPS.0, BODY_SUBSTEPS.1)
        .max(context.model.settings.substeps)
}

impl SolverColumns {
    /// A Hooke spring as a constraint: backward Euler along its length.
    fn project_spring(
        &mut self,
        &Spring { points: [a, b], rest, stiffness, damping }: &Spring,
        h: f32,
    ) -> Attachment {
        let between = |columns: &Columns| get(columns, b) - get(columns, a);
        let (along, length) =
            (between(&self.start) + between(&self.displacement)).normalize_and_length();
        let (stiffness, damping) = (stiffness * h * h, damping * h);
        let opening = (between(&self.displacement) - between(&self.previous)).dot(along);
        let (w_a, w_b) = (self.inverse_mass[a], self.inverse_mass[b]);
        let pull = along
            * ((stiffness * (length - rest) + damping * opening)
                / (1.0 + (w_a + w_b) * (stiffness + damping)));
        add(&mut self.displacement, a, pull * w_a);
        add(&mut self.displacement, b, pull * -w_b);
        let firmness = f64::from(stiffness + damping);
        let gain = firmness / (1.0 + (f64::from(w_a) + f64::from(w_b)) * firmness);
        Attachment { along: along.as_dvec3().normalize_or_zero(), gain, ..Attachment::default() }
    }

    fn predict_and_constrain(&mut self, cpu: Cpu, part: &mut SolverPart, h: f32) {
        for tether in part.body.iter_mut().flat_map(|body| &mut body.tethers) {
            let slot = part.slots.start + tether.anchor;
            tether.place = [
                get(&self.start, slot),
                get(&self.displacement, slot) + get(&self.velocity, slot) * h,
            ];
        }
        let constrain = |points: &mut ColumnsMut,
                         SolverBody { topology, material, .. }: &SolverBody,
                         partition: usize| {
            vectorised!(cpu, simd => points.project_shape(simd, topology, material, partition, h));
        };
        self.for_each_partition(part, |mut partition, number| {
            vectorised!(cpu, simd => partition.predict(simd, h));
            if let Some(body) = &part.body {
                constrain(&mut partition.points(), body, number);
                if body.topology.form != Form::Rope {
                    partition.points().project_tethers(
                        cpu,
                        &body.tethers,
                        number * body.topology.partitions().1,
                    );
                }
            }
            Vec::new()
        });
        if let Some(body) = part.body.as_ref().filter(|body| body.topology.form != Form::Rope) {
            constrain(
                &mut self.partition(&part.slots).points(),
                body,
                body.topology.partitions().0,
            );
        }
    }

    fn project_rope(&mut self, cpu: Cpu, part: &mut SolverPart, h: f32) {
        let Some(SolverBody { topology, material, tethers, links, loads, attachments }) =
            part.body.as_mut().filter(|body| body.topology.form == Form::Rope)
        else {
            return;
        };
        for load in &*loads {
            attachments[load.points[0] - part.slots.start] = self.project_spring(load, h);
        }
        let mut whole = self.partition(&part.slots);
        whole.points().project_chain(
            links,
            attachments,
            &topology.stretch.constraints,
            material.stretch * h * h,
        );
        whole.points().project_tethers(cpu, tethers, 0);
        for &Spring { points: [own, other], .. } in &*loads {
            let change =
                attachments[own - part.slots.start].reaction.as_vec3() * self.inverse_mass[other];
            add(&mut self.displacement, other, change.clamp_length_max(topology.link / 2.0));
        }
    }

    fn project_volume(&mut self, part: &SolverPart) {
        let Some((topology, (rest, _))) =
            part.body.as_ref().and_then(|body| Some((body.topology, body.topology.volume?)))
        else {
            return;
        };
        let (slots, origin) = (
            (0..part.group.len()).map(|point| part.slot(point)),
            get(&self.start, part.slots.start),
        );
        let mut gradient = Vec::new();
        let volume = enclosed_volume(
            &topology.triangles,
            part.group.len(),
            |point| self.seen_from(origin, part.slot(point)),
            &mut gradient,
        );
        let ease: f32 = slots
            .clone()
            .zip(&gradient)
            .map(|(slot, slope)| self.inverse_mass[slot] * slope.length_squared())
            .sum();
        if ease > 0.0 {
            slots.zip(gradient).for_each(|(slot, slope)| {
                add(
                    &mut self.displacement,
                    slot,
                    slope * (self.inverse_mass[slot] * (rest - volume) / ease),
                )
            });
        }
    }
}
