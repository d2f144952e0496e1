//! The constraint solver: many small substeps, each of which predicts, moves points by their
//! elastic elements and their contacts, and takes velocities from that (Macklin et al., "Small
//! Steps in Physics Simulation", 2019).

use glam::{DVec3, Vec3};

use super::bulk::BulkSolver;
use super::columns::{SolverColumns, SolverPart};
use super::crowds::Crowds;
use super::faces::FaceContacts;
use super::formulas::{self, FormulaForces};
use super::heavy_particles::HeavyParticleContacts;
use super::islands::Island;
use super::network::{Network, PointTie, point_ties};
use super::partition::Prediction;
use super::plate::Plate;
use super::rigid::RigidSolver;
use super::self_collision::{REVIEW, SelfCollision};
use super::skin::SkinContacts;
use super::substeps::substep_count;
use super::tether::Tethers;
use super::volumes::{Movers, VolumeContacts};
use super::watch::{watch_kinks, watch_strain};
use crate::interrupt;
use crate::sim::collision::{Coefficients, Event, Report};
use crate::sim::context::Context;
use crate::sim::math::lanes::*;
use crate::sim::math::{first_n, refill};
use crate::sim::model::{Form, Resolution, Spring};
use crate::sim::state::{Group, TieState, is_bounded, springs_among};

/// The most springs that are all solved directly. Of more, only those that hang from a rope are.
const MAX_DIRECT_SPRINGS: usize = 512;

/// Each of these passes about halves the speed at which one rope seems to sink into another.
const VELOCITY_PASSES: usize = 4;

/// One island on constraints, and all the buffers that stepping it takes.
#[derive(Default)]
pub struct Xpbd {
    parts: Vec<SolverPart>,
    /// For each part.
    extras: Vec<PartExtras>,
    columns: SolverColumns,
    /// Ropes, and the springs that are solved directly with them.
    network: Network,
    /// The other springs of `Springs` nodes, between slots.
    springs: Vec<Spring>,
    volume_gradient: Vec<Vec3>,
    self_collision: SelfCollision,
    heavy_particles: HeavyParticleContacts,
    faces: FaceContacts,
    volumes: VolumeContacts,
    ties: Vec<PointTie>,
    crowds: Crowds,
    pub bulk: BulkSolver,
    formulas: FormulaForces,
    /// The length of a substep, in seconds.
    h: f32,
}

#[derive(Default)]
struct PartExtras {
    tethers: Tethers,
    plate: Plate,
    skin: SkinContacts,
    /// A soft body's own, between slots.
    springs: Vec<Spring>,
    report: Report,
}

impl Xpbd {
    /// Moves copies of the island's particles through the step. [`Self::write_back`] gives the
    /// result. Its rigid bodies take the same substeps, in their own solver.
    pub fn run(
        &mut self,
        context: &Context,
        island: &Island,
        groups: &[Group],
        rigid: &mut RigidSolver,
    ) {
        self.lay_out(context, island, groups);
        let has_bodies = !island.bodies.is_empty();
        let gather =
            |columns: &mut SolverColumns| columns.gather(context, &self.parts, groups, 0.0);
        let count = substep_count(context, &self.parts, groups, &island.bodies)
            .max(self.crowds.begin_step(
                context,
                (&self.parts, groups),
                &island.bodies,
                &mut self.columns,
                gather,
            ))
            .max(formulas::substep_count(context, &self.parts, groups))
            .max(rigid.begin_step(context, &island.bodies, groups));
        let (bodies, members) = (island.bodies.len(), (&island.bulk[..], groups));
        let count =
            self.bulk.begin_step(context, members, (&self.parts, &rigid.bodies[..bodies]), count);
        rigid.set_substeps(context, count);
        self.h = (context.dt / f64::from(count)) as f32;
        self.columns.gather(context, &self.parts, groups, self.h);
        self.gather_elements(context, island, groups, rigid);
        self.self_collision.begin_step(context, &self.parts, groups, &self.columns);
        self.heavy_particles.begin_step(island, &self.parts, groups);
        self.volumes.begin_step(
            context,
            &self.parts,
            groups,
            &self.columns,
            &rigid.bodies[..island.bodies.len()],
        );
        self.faces.begin_step(context, &self.parts, groups, &self.columns);

        // A body that meets nothing has no stage between one substep's velocities and the next
        // one's prediction. So each partition does both while it is in the cache, and threads join
        // once.
        let is_alone = matches!(&self.parts[..], [only] if only.is(Form::Cloth) && !context.model.collides(only.group) && context.model.springs.on(only.group).next().is_none())
            && context.colliders.is_empty()
            && !has_bodies
            && self.bulk.is_empty()
            && self.ties.is_empty()
            && formulas::driven(context, &self.parts).next().is_none();
        // Only explicit stretching needs the precision that frequent rebasing gives.
        let period =
            if is_alone && !self.parts[0].resolution.stretch { 4 * REVIEW } else { REVIEW };
        let owes_velocities =
            |substep: u32| is_alone && substep < count && !substep.is_multiple_of(period);
        for substep in 0..count {
            interrupt::check();
            let span =
                [substep, substep + 1].map(|done| context.dt * f64::from(done) / f64::from(count));
            // Self-collision keeps its constraints, in terms of displacements, from one review to
            // the next.
            if substep.is_multiple_of(period) {
                self.columns.rebase(context.cpu);
                for part in self.parts.iter().filter(|part| part.is(Form::Solid)) {
                    self.columns.damp_wobble(part, self.h * REVIEW.min(count - substep) as f32);
                }
            }
            let (h, members) = (span[1] - span[0], (&self.parts[..], groups));
            self.crowds.attract(
                context,
                members,
                &mut self.columns,
                rigid,
                if substep == 0 { h / 2.0 } else { h },
            );
            self.formulas.apply(context, members, &mut self.columns, span[0]);
            self.crowds.knead(context, &self.parts, &mut self.columns, count);
            self.bulk.substep(context, substep, &mut self.columns, &mut rigid.bodies[..bodies]);
            self.find_contacts(context, groups, substep, span);
            self.network.begin_substep(&self.columns);
            self.predict_and_project(context, owes_velocities(substep));
            if has_bodies {
                rigid.begin_substep(context, span[0], h);
            }
            let mut movers = Movers { columns: &mut self.columns, bodies: &mut rigid.bodies, h };
            self.volumes.update(
                context,
                (&self.parts, groups),
                &self.network.knots,
                &mut movers,
                span[0],
            );
            self.bulk.mark_bodies(&mut rigid.bodies[..bodies]);
            rigid.kick(h);
            self.network.solve(context, &mut self.columns, rigid, span);
            self.volumes.project(
                &self.parts,
                &mut Movers { columns: &mut self.columns, bodies: &mut rigid.bodies, h },
            );
            self.project_contacts(context, groups, span[1]);
            if has_bodies {
                rigid.finish_substep(context, h);
            }
            if !owes_velocities(substep + 1) {
                self.finish_substep(context, groups, span);
            }
            self.end_network_substep(rigid);
            self.heavy_particles.bounce(&mut self.columns);
            let mut movers = Movers { columns: &mut self.columns, bodies: &mut rigid.bodies, h };
            self.volumes.bounce(
                context,
                (&self.parts, groups),
                &mut movers,
                span[1],
                |part, hit| {
                    self.extras[part]
                        .report
                        .hits
                        .extend(context.reports_hits(self.parts[part].group).then_some(hit));
                },
            );
        }
        self.crowds.attract(
            context,
            (&self.parts, groups),
            &mut self.columns,
            rigid,
            f64::from(self.h) / 2.0,
        );
        rigid.end_step(context);
        let stands = |part: usize| self.extras[part].skin.stands();
        self.volumes.each_in_pile(&self.parts, stands, |part| {
            self.columns.damp_in_pile(part, context.dt as f32)
        });
        for (number, extras) in self.extras.iter_mut().enumerate().take(self.parts.len()) {
            self.network.report(context, &self.parts, number, &mut extras.report);
        }
    }

    pub fn write_back(
        &mut self,
        context: &Context,
        groups: &mut [Group],
        ties: &mut [TieState],
        reports: &mut [Report],
    ) {
        self.network.write_ties(ties, context.dt);
        self.bulk.write_back(context, groups, reports);
        for (number, part) in self.parts.iter().enumerate().filter(|own| own.1.is(Form::Solid)) {
            self.volumes.remember(number, &mut groups[part.group], self.h);
        }
        for (part, PartExtras { report: own, plate, .. }) in self.parts.iter().zip(&mut self.extras)
        {
            let (group, report) = (&mut groups[part.group], &mut reports[part.group]);
            // A free particle that met nothing after all keeps the motion, and the events, that
            // its integrator gave it.
            let is_solved = |slot: usize| part.subset.is_empty() || self.columns.has_touched[slot];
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
                let (position, velocity) = (columns.position(slot), get(&columns.velocity, slot));
                slice.set_precise(index, position, velocity);
                report.diverged |= !is_bounded(position.as_vec3(), velocity);
            }
            for target in context.kinematic.of_group(part.group) {
                slice.set(target.index, target.to, get(&slice.velocities, target.index));
            }
            watch_strain(context, part, group);
            watch_kinks(context, part, group, plate.kink_energy);
        }
    }

    /// Gives a range of slots to each group of the island, and then to the visitors from each
    /// free group.
    fn lay_out(&mut self, context: &Context, island: &Island, groups: &[Group]) {
        let visitors = island.visitors.chunk_by(|a, b| a.0 == b.0).map(|near| (near[0].0, near));
        let members = island.groups.iter().map(|&group| (group, &[][..])).chain(visitors);
        self.parts.resize_with(members.clone().count(), SolverPart::default);
        let (extras, mut end) = (first_n(&mut self.extras, self.parts.len()), 0);
        for ((part, extras), (group, near)) in self.parts.iter_mut().zip(extras).zip(members) {
            refill(&mut part.subset, near.iter().map(|near| near.1));
            let mud =
                context.model.muds.on(group).next().filter(|_| context.model.feels_crowds[group]);
            part.mud = mud
                .map(|mud| mud.mud.at(context.time))
                .map(|mud| Coefficients { friction: mud.friction, restitution: mud.elasticity });
            part.count = if near.is_empty() { groups[group].len() } else { part.subset.len() };
            part.body = context.body(group, groups[group].topology.as_ref());
            let size = part
                .body
                .as_ref()
                .map_or(part.count.next_multiple_of(LANES), |(topology, _)| topology.slot_count);
            (part.group, part.slots, end) = (group, end..end + size, end + size);
            extras.tethers.update(
                part.body.as_ref().filter(|_| part.is(Form::Cloth)),
                context.kinematic.of_group(group).map(|target| target.index),
            );
            extras.report.clear();
        }
    }

    /// Sorts the island's elastic elements by the method that will solve them.
    fn gather_elements(
        &mut self,
        context: &Context,
        island: &Island,
        groups: &[Group],
        rigid: &RigidSolver,
    ) {
        let Self { parts, extras, columns, network, springs, ties, h, .. } = self;
        refill(ties, point_ties(context, &island.groups, &island.bodies, groups));
        for (part, extras) in parts.iter_mut().zip(extras) {
            part.resolution =
                part.body.as_ref().map_or(Resolution::default(), |(topology, material)| {
                    topology.resolution(material, *h)
                });
            let may_touch = !context.colliders.is_empty()
                || context.model.collides(part.group)
                || !island.heavy.is_empty()
                || !island.bodies.is_empty();
            extras.plate.begin_step(part, columns, may_touch, *h);
            let soft = part.body.iter().filter(|_| part.is(Form::Soft));
            let own = soft.flat_map(|(topology, material)| topology.springs(*material));
            refill(
                &mut extras.springs,
                own.map(|spring| spring.renumbered(|point| part.slot(point))),
            );
        }
        let part_of = |group| island.groups.binary_search(&group).ok().map(|part| &parts[part]);
        let live = springs_among(&context.model, &island.groups, groups);
        refill(
            springs,
            live.filter_map(|spring| {
                let [a, b] = spring.ends.map(|(group, index)| Some(part_of(group)?.slot(index)));
                Some(spring.between([a?, b?]))
            }),
        );
        let is_whole = springs.len() <= MAX_DIRECT_SPRINGS;
        let on_rope = |slot: &usize| {
            parts.iter().any(|part| part.is(Form::Rope) && part.slots.contains(slot))
        };
        let direct = springs.extract_if(.., |spring| is_whole || spring.points.iter().any(on_rope));
        network.begin_step(context, (parts, groups), columns, (ties, rigid), direct, is_whole);
    }

    fn find_contacts(
        &mut self,
        context: &Context,
        groups: &[Group],
        substep: u32,
        [now, end]: [f64; 2],
    ) {
        self.self_collision.review(context, &self.columns, substep, now);
        self.faces.update(context, &self.columns, substep, now, self.h);
        for (part, extras) in self.parts.iter().zip(&mut self.extras) {
            extras.skin.update(context, part, groups, &self.columns, substep, [now, end - now]);
        }
    }

    /// Moves each point as if it were free, and then by every element that is not in the network.
    fn predict_and_project(&mut self, context: &Context, owes_velocities: bool) {
        let (parts, columns, h, cpu) = (&self.parts, &mut self.columns, self.h, context.cpu);
        for (part, extras) in parts.iter().zip(&mut self.extras) {
            extras.tethers.move_anchors(columns, part.slots.start, h);
            let grid =
                part.body.as_ref().filter(|body| body.0.is_grid()).map(|body| body.0.partitions());
            // Projections round the velocities of a hanging cloth in every substep anyway.
            let hangs = part.is(Form::Cloth)
                && !part.resolution.stretch
                && context.kinematic.of_group(part.group).next().is_some();
            let prediction = Prediction {
                owes_velocities,
                looks_ahead: part.looks_ahead(),
                compensates: !hangs,
            };
            // A partition is projected as soon as it is predicted, while it is in that thread's
            // cache.
            columns.for_each_partition(part, |mut partition, number| {
                vectorised!(cpu, simd => partition.predict(simd, prediction, h));
                partition.points().project_body(cpu, part, number, h);
                partition.points().project_tethers(
                    cpu,
                    &extras.tethers,
                    number * grid.map_or(0, |cuts| cuts.1),
                );
            });
            // The seams between partitions are numbered after the last one.
            if let Some((seams, _)) = grid {
                columns.partition(&part.slots).points().project_body(cpu, part, seams, h);
            }
            extras.plate.solve(part, columns);
            extras.springs.iter().for_each(|spring| _ = columns.project_spring(spring, h));
            columns.project_volume(part, &mut self.volume_gradient);
            if context.reports_loads {
                // A body's own forces add up to nothing, so what it gained came from its pins.
                let mobile = part.members().filter(|&(_, slot)| columns.inverse_mass[slot] > 0.0);
                let gained = mobile.map(|(_, slot)| {
                    columns.correction(slot, h) / (h * columns.inverse_mass[slot])
                });
                extras.report.pin_impulse += gained.map(DVec3::from).sum::<DVec3>();
            }
        }
        for spring in &self.springs {
            let impulse = columns.project_spring(spring, h).as_dvec3() / f64::from(h);
            for (slot, sign) in spring.points.into_iter().zip([-1.0, 1.0]) {
                if context.reports_loads && columns.inverse_mass[slot] == 0.0 {
                    self.extras[parts.partition_point(|part| part.slots.end <= slot)]
                        .report
                        .pin_impulse += impulse * sign;
                }
            }
        }
    }

    fn project_contacts(&mut self, context: &Context, groups: &[Group], elapsed: f64) {
        self.self_collision.project(&mut self.columns, |slot| self.network.has(slot));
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
        self.extras[..self.parts.len()]
            .iter_mut()
            .for_each(|extras| extras.skin.project(&mut self.columns));
    }

    /// A rope that lies on another is held up only after the network has moved it, and would seem
    /// to sink for ever. So their contacts and the network take turns at its velocities.
    fn end_network_substep(&mut self, rigid: &mut RigidSolver) {
        let Self { network, columns, self_collision, .. } = self;
        network.end_substep(columns, &mut rigid.bodies, self_collision.presses_on_network());
        for _ in (0..VELOCITY_PASSES).filter(|_| self_collision.presses_on_network()) {
            self_collision.solve_velocities(columns);
            network.take_impulses(columns, &mut rigid.bodies);
        }
    }

    /// Takes velocities from the substep's moves, and sweeps those moves against the colliders.
    fn finish_substep(&mut self, context: &Context, groups: &[Group], span: [f64; 2]) {
        let (colliders, h) = (&context.colliders, self.h);
        let half_space = colliders.half_spaces.iter().position(Option::is_some);
        for (part, extras) in self.parts.iter().zip(&mut self.extras) {
            let inelastic = part.body.as_ref().filter(|(_, material)| {
                material.elasticity == 0.0 && !context.reports_hits(part.group)
            });
            let ground = half_space.zip(inelastic.map(|(_, material)| Coefficients {
                friction: material.friction,
                restitution: 0.0,
            }));
            // The corners of a solid lie outside its skin.
            let is_swept = !colliders.is_empty() && !part.is(Form::Solid);
            self.columns.for_each_partition(part, |mut partition, _| {
                vectorised!(context.cpu, simd => {
                    partition.update_velocities(simd, h);
                    if is_swept {
                        partition.find_collisions(simd, colliders, ground, h);
                    }
                });
            });
            if is_swept {
                self.columns.collide(context, part, groups, span, &mut extras.report);
            }
        }
    }
}
