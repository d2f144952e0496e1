//! The constraint solver: XPBD with many substeps of one pass each (Macklin et al., "Small Steps in
//! Physics Simulation", 2019).

use std::sync::Arc;

use glam::Vec3;

use super::chain::Chain;
use super::columns::{SolverColumns, SolverPart};
use super::constraints::ColumnsMut;
use super::faces::FaceContacts;
use super::heavy_particles::{HeavyParticleContacts, substeps_to_carry};
use super::islands::Island;
use super::self_collision::SelfCollision;
use super::tether::Tethers;
use crate::sim::collision::{Coefficients, Event, Report};
use crate::sim::context::Context;
use crate::sim::math::lanes::*;
use crate::sim::math::{BODY_SUBSTEPS, first_n, refill};
use crate::sim::model::{Form, Material, Spring, Topology};
use crate::sim::state::{Group, is_bounded, springs_among};

/// One island on constraints, and all the buffers that stepping it takes.
#[derive(Default)]
pub struct Xpbd {
    parts: Vec<SolverPart>,
    /// For each part.
    extras: Vec<PartExtras>,
    columns: SolverColumns,
    /// Between slots: those of `Springs` nodes and of soft bodies, but for those that hang from a
    /// rope.
    springs: Vec<Spring>,
    volume_gradient: Vec<Vec3>,
    self_collision: SelfCollision,
    heavy_particles: HeavyParticleContacts,
    faces: FaceContacts,
    /// The length of a substep, in seconds.
    h: f32,
}

#[derive(Default)]
struct PartExtras {
    tethers: Tethers,
    chain: Chain,
    report: Report,
}

impl Xpbd {
    /// Moves copies of the island's particles through the step. [`Self::write_back`] gives the
    /// result.
    pub fn run(&mut self, context: &Context, island: &Island, groups: &[Group]) {
        self.lay_out(context, island, groups);
        let count = substep_count(context, &self.parts, groups);
        self.h = (context.dt / f64::from(count)) as f32;
        self.columns.gather(context, &self.parts, groups, self.h);
        self.gather_springs(context, island, groups);
        self.self_collision.begin_step(context, &self.parts, groups, &self.columns);
        self.heavy_particles.begin_step(island, &self.parts, groups, &self.columns);
        self.faces.begin_step(context, &self.parts, groups, &self.columns);

        for substep in 0..count {
            let span =
                [substep, substep + 1].map(|done| context.dt * f64::from(done) / f64::from(count));
            self.self_collision.review(&self.columns, substep, self.h);
            self.faces.update(context, &self.columns, substep, span[0], self.h);
            self.predict_and_project(context.cpu);
            self.project_contacts(context, groups, span[1]);
            self.finish_substep(context, groups, span);
            self.heavy_particles.bounce(&mut self.columns);
        }
    }

    pub fn write_back(&mut self, context: &Context, groups: &mut [Group], reports: &mut [Report]) {
        for (part, PartExtras { report: own, .. }) in self.parts.iter().zip(&mut self.extras) {
            let (group, report) = (&mut groups[part.group], &mut reports[part.group]);
            // A free particle that met no cloth after all keeps the motion, and the events, that
            // its integrator gave it.
            let is_solved =
                |slot: usize| part.subset.is_empty() || self.heavy_particles.has_touched[slot];
            if part.subset.is_empty() {
                group.substep = self.h;
            } else {
                let member =
                    |event: &Event| part.subset.binary_search(&group.index_of(event.birth)?).ok();
                for (report, from_here) in [(&mut *report, false), (&mut *own, true)] {
                    for events in [&mut report.hits, &mut report.absorbed] {
                        events.retain(|event| {
                            member(event).is_some_and(|k| is_solved(part.slot(k))) == from_here
                        });
                    }
                }
            }
            report.append(own);
            let (mut slice, columns) = (group.as_mut_slice(), &self.columns);
            for (index, slot) in part.members().filter(|&(_, slot)| is_solved(slot)) {
                let (position, velocity) = (
                    get(&columns.start, slot) + get(&columns.displacement, slot),
                    get(&columns.velocity, slot),
                );
                slice.set(index, position, velocity);
                report.diverged |= !is_bounded(position, velocity);
            }
            context
                .kinematic
                .of_group(part.group)
                .for_each(|target| set(&mut slice.positions, target.index, target.to));
        }
    }

    /// Gives a range of slots to each group of the island, and then to the heavy particles of each
    /// free group.
    fn lay_out(&mut self, context: &Context, island: &Island, groups: &[Group]) {
        let heavy = island
            .heavy
            .chunk_by(|a, b| a.particle.0 == b.particle.0)
            .map(|near| (near[0].particle.0, near));
        let members = island.groups.iter().map(|&group| (group, &[][..])).chain(heavy);
        self.parts.resize_with(members.clone().count(), SolverPart::default);
        let (extras, mut end) = (first_n(&mut self.extras, self.parts.len()), 0);
        for ((part, extras), (group, near)) in self.parts.iter_mut().zip(extras).zip(members) {
            refill(&mut part.subset, near.iter().map(|near| near.particle.1));
            part.subset.dedup();
            part.count = if near.is_empty() { groups[group].len() } else { part.subset.len() };
            part.body = groups[group]
                .topology
                .clone()
                .zip(context.model.groups[group].material(context.time));
            let size = part
                .body
                .as_ref()
                .map_or(part.count.next_multiple_of(LANES), |(topology, _)| topology.slot_count);
            (part.group, part.slots, end) = (group, end..end + size, end + size);
            extras.tethers.update(
                part.body.as_ref(),
                context.kinematic.of_group(group).map(|target| target.index),
            );
            extras.chain.reset(if part.is(Form::Rope) { part.count - 1 } else { 0 });
            extras.report.clear();
        }
    }

    fn gather_springs(&mut self, context: &Context, island: &Island, groups: &[Group]) {
        let Self { parts, extras, springs, .. } = self;
        let part_of = |group| island.groups.binary_search(&group).ok();
        springs.clear();
        for spring in springs_among(&context.model, |group| part_of(group).map(|_| &groups[group]))
        {
            let [Some(first), Some(second)] = spring.ends.map(|(group, _)| part_of(group)) else {
                continue;
            };
            let [a, b] =
                [parts[first].slot(spring.ends[0].1), parts[second].slot(spring.ends[1].1)];
            // A spring with just one end on a rope is solved with that rope's links.
            let is_attached = match [first, second].map(|part| parts[part].is(Form::Rope)) {
                [true, false] => extras[first].chain.attach(spring.between([a, b])),
                [false, true] => extras[second].chain.attach(spring.between([b, a])),
                _ => false,
            };
            springs.extend((!is_attached).then(|| spring.between([a, b])));
        }
        for part in parts.iter().filter(|part| part.is(Form::Soft)) {
            let own = part.body.iter().flat_map(|(topology, material)| topology.springs(*material));
            springs.extend(own.map(|spring| Spring {
                points: spring.points.map(|point| part.slot(point)),
                ..spring
            }));
        }
    }

    /// Moves each point as if it were free, and then projects every constraint but the contacts.
    fn predict_and_project(&mut self, cpu: Cpu) {
        let Self { ref parts, ref mut columns, h, .. } = *self;
        for (part, PartExtras { tethers, .. }) in parts.iter().zip(&mut self.extras) {
            tethers.move_anchors(columns, part.slots.start, h);
            let project = |points: &mut ColumnsMut,
                           (topology, material): &(Arc<Topology>, Material),
                           number: usize| {
                vectorised!(cpu, simd => points.project_shape(simd, topology, material, number, h));
            };
            // A partition is projected as soon as it is predicted, while it is in that thread's
            // cache.
            columns.for_each_partition(part, |mut partition, number| {
                vectorised!(cpu, simd => partition.predict(simd, h));
                if let Some(body) = &part.body {
                    project(&mut partition.points(), body, number);
                    if !part.is(Form::Rope) {
                        partition.points().project_tethers(
                            cpu,
                            tethers,
                            number * body.0.partitions().1,
                        );
                    }
                }
            });
            // The seams between partitions are numbered after the last one.
            if let Some(body) = part.body.as_ref().filter(|_| !part.is(Form::Rope)) {
                project(&mut columns.partition(&part.slots).points(), body, body.0.partitions().0);
            }
        }
        for (part, extras) in
            parts.iter().zip(&mut self.extras).filter(|(part, _)| part.is(Form::Rope))
        {
            extras.chain.project(cpu, columns, part, &extras.tethers, h);
        }
        // Coming after the stiff constraints, a spring ends at just the length that its force calls
        // for.
        for spring in &self.springs {
            columns.project_spring(spring, h);
        }
        parts.iter().for_each(|part| columns.project_volume(part, &mut self.volume_gradient));
    }

    fn project_contacts(&mut self, context: &Context, groups: &[Group], elapsed: f64) {
        self.self_collision.project(&mut self.columns);
        self.heavy_particles.project(
            context,
            &self.parts,
            &mut self.columns,
            self.h,
            |columns, [part, slot, cloth], normal| {
                let (group, other) =
                    (self.parts[part].group, Some(context.model.groups[cloth].recipe.node().id));
                let (position, velocity) =
                    (columns.relative_to(Vec3::ZERO, slot), get(&columns.velocity, slot));
                let hit = Event {
                    birth: groups[group].births[columns.index[slot]],
                    other,
                    elapsed,
                    position,
                    velocity,
                    normal,
                };
                self.extras[part].report.hits.extend(context.reports_hits(group).then_some(hit));
            },
        );
        self.faces.project(context, &mut self.columns, elapsed, self.h);
    }

    /// Takes velocities from the substep's moves, and sweeps those moves against the colliders.
    fn finish_substep(&mut self, context: &Context, groups: &[Group], span: [f64; 2]) {
        let (colliders, h) = (&context.colliders, self.h);
        let half_space = colliders
            .primitives
            .iter()
            .position(|primitive| primitive.is_some_and(|primitive| primitive.is_half_space()));
        for (part, extras) in self.parts.iter().zip(&mut self.extras) {
            let inelastic = part.body.as_ref().filter(|(_, material)| {
                material.elasticity == 0.0 && !context.reports_hits(part.group)
            });
            let ground = half_space.zip(inelastic.map(|(_, material)| Coefficients {
                friction: material.friction,
                restitution: 0.0,
            }));
            self.columns.for_each_partition(part, |mut partition, _| {
                vectorised!(context.cpu, simd => {
                    partition.update_velocities(simd, h);
                    if !colliders.is_empty() {
                        partition.find_collisions(simd, colliders, ground, h);
                    }
                });
            });
            if !colliders.is_empty() {
                self.columns.collide(context, part, groups, span, &mut extras.report);
            }
        }
    }
}

/// One pass carries a pull across one link, so a substep must be shorter than the time that a wave
/// takes to cross one. That is l·√(ρ/T) for a string of density ρ under a tension T, and the
/// tension is taken to be a few times the weight of the body and of the particles that it carries.
fn substep_count(context: &Context, parts: &[SolverPart], groups: &[Group]) -> u32 {
    let mass_of = |part: &SolverPart| {
        part.members().map(|(index, _)| groups[part.group].matter.mass.get(index)).sum::<f32>()
    };
    let sprung = |part: &&SolverPart| {
        context.model.springs.iter().any(|springs| springs.ends.contains(&part.group))
    };
    let joined: f32 = parts.iter().filter(sprung).map(mass_of).sum();

    let needed = parts.iter().filter_map(|part| {
        let ((topology, _), gravity) =
            (part.body.as_ref()?, context.fields[part.group].gravity.length().max(9.81));
        let load = if sprung(&part) { joined / mass_of(part) } else { 1.0 };
        let crossings =
            context.dt as f32 * (4.0 * gravity * topology.span * load).sqrt() / topology.link;
        Some(match topology.form {
            Form::Rope => (2.0 * crossings).ceil() as u32,
            Form::Cloth => ((3.0 * crossings).ceil() as u32)
                .max(substeps_to_carry(context, parts, groups, part)),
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
