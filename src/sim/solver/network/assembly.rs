//! Builds an island's network for a step, and exchanges its nodes with the solver's columns.

use glam::{DVec3, Vec3};

use super::attachments::Attachments;
use super::bodies::Bodies;
use super::elements::{Hinge, Link};
use super::newton::Equations;
use super::system::Node;
use super::ties::{FarEnd, PointTie};
use crate::sim::collision::Report;
use crate::sim::context::Context;
use crate::sim::math::lanes::*;
use crate::sim::math::{Skyline, refill, reset};
use crate::sim::model::{Form, Spring};
use crate::sim::solver::columns::{SolverColumns, SolverPart};
use crate::sim::solver::rigid::{Body, RigidSolver};
use crate::sim::solver::volumes::Knots;
use crate::sim::state::{Group, TieState};

/// Bending is left out of the matrix while its stiffness times h² is below this fraction of a
/// node's mass.
const LIMP: f64 = 0.003;

/// In each simulated second, substeps may be cut this many times, divided by the number of nodes.
const CUTS: f64 = 3e6;

/// The network keeps a rope clear of obstacles. The sweep is left to stop one that is snatched
/// through, at this fraction of its radius.
const SWEPT_RADIUS: f32 = 0.5;

#[derive(Default)]
pub struct Network {
    equations: Equations,
    attachments: Attachments,
    pub knots: Knots,
    /// For each slot: its node, if it has one.
    node_of: Vec<Option<usize>>,
    /// The nodes that the matrix has room to couple.
    pattern: (usize, Vec<[usize; 2]>),
    /// For each node that has a slot: the displacement and the velocity that it last gave the columns.
    given: Vec<[Vec3; 2]>,
}

impl Network {
    /// Takes the ropes, the ties, and these springs between slots. If they are `all` of the
    /// island's, it also takes over the loose particles at their ends.
    pub fn begin_step(
        &mut self,
        context: &Context,
        (parts, groups): (&[SolverPart], &[Group]),
        columns: &mut SolverColumns,
        (ties, rigid): (&[PointTie], &RigidSolver),
        springs: impl Iterator<Item = Spring>,
        all: bool,
    ) {
        let Self {
            equations: Equations { nodes, links, hinges, hits, .. },
            attachments,
            knots,
            node_of,
            ..
        } = self;
        knots.clear();
        attachments.ties.clear();
        nodes.clear();
        links.clear();
        hinges.clear();
        hits.clear();
        reset(node_of, columns.index.len());
        let mut node = |slot: usize| {
            *node_of[slot].get_or_insert_with(|| {
                nodes.push(new_node(parts, groups, columns, slot, all));
                nodes.len() - 1
            })
        };
        for (number, part) in parts.iter().enumerate().filter(|(_, part)| part.is(Form::Rope)) {
            let Some((topology, material)) = &part.body else { continue };
            // A rope's points are its slots, and become nodes in order.
            let first = part.members().map(|(_, slot)| node(slot)).min().unwrap_or(0);
            let [density, span, link] =
                [material.density, topology.span, topology.link].map(f64::from);
            let give =
                material.give.filter(|_| context.kinematic.of_group(part.group).next().is_some());
            for (index, spring) in
                topology.springs(*material).enumerate().filter(|(_, spring)| spring.stiffness > 0.0)
            {
                let spring = Spring { damping: 0.0, ..spring.renumbered(|point| first + point) };
                let own = links.push_mut(Link::new(
                    spring,
                    f64::from(material.stretch) / (density * span * span),
                ));
                own.owner = Some((number, index));
                own.limit = give.map_or(f64::INFINITY, |give| own.rest * (1.0 + f64::from(give)));
            }
            let h = f64::from(columns.h);
            hinges.extend(
                topology
                    .bend
                    .constraints
                    .iter()
                    .filter(|bend| bend.weight * material.bend > 0.0)
                    .map(|bend| {
                        let stiffness = f64::from(bend.weight) * f64::from(material.bend);
                        Hinge {
                            nodes: bend.points.map(|point| first + point),
                            stiffness,
                            slowest: 12.0 * f64::from(material.bend)
                                / (density * span * span * span * span),
                            is_stiff: stiffness * h * h > LIMP * density * link,
                        }
                    }),
            );
        }
        let in_ropes = links.len();
        links.extend(springs.map(|spring| {
            Link::new(Spring { points: spring.points.map(&mut node), ..spring }, 0.0)
        }));
        let place = |(group, index): (usize, usize)| {
            parts.iter().find(|part| part.group == group).map(|part| (part, part.slot(index)))
        };
        for tie in ties {
            let Some((part, slot)) = place(tie.near) else { continue };
            let mut far = slot;
            match tie.far {
                FarEnd::Particle(group, index) => {
                    far = place((group, index)).map_or(slot, |far| far.1)
                }
                FarEnd::Body(group, anchor) if let Some(body) = rigid.body_of(group) => {
                    knots.add(
                        (part, columns.radius[slot]),
                        (body, &rigid.bodies[body]),
                        anchor,
                        tie.length(),
                    );
                }
                _ => {}
            }
            attachments.ties.push((*tie, [slot, far].map(&mut node)));
        }
        let total = nodes.iter().map(|node| node.mass).sum::<f64>() + attachments.carried(rigid);
        // What a rope carries slows its vibration along its length.
        for link in &mut links[..in_ropes] {
            link.slowest = link.slowest.min(link.stiffness / (total * in_ropes as f64));
        }
        for link in &mut links[in_ropes..] {
            link.slowest = link.stiffness / nodes[link.ends[0]].mass.max(nodes[link.ends[1]].mass);
        }
        for node in nodes.iter().filter(|node| parts[node.part].is(Form::Rope)) {
            columns.radius[node.slot] *= SWEPT_RADIUS;
        }
        let lengths = parts
            .iter()
            .filter(|part| !part.is(Form::Soft))
            .filter_map(|part| part.body.as_ref())
            .map(|body| body.0.link);
        self.equations.least_length = lengths.filter(|&link| link > 0.0).fold(0.1, f32::min).into();
        self.equations.cuts_left =
            (CUTS * context.dt / self.equations.nodes.len().max(100) as f64) as usize;
        let state = |node: &Node| [Vec3::NAN, get(&columns.velocity, node.slot)];
        refill(&mut self.given, self.equations.nodes.iter().map(state));
        self.attachments.begin_step(context, &mut self.equations, rigid, columns.h.into());
        self.update_pattern();
    }

    /// Orders the matrix afresh, if the network is not joined as it was in the last step.
    fn update_pattern(&mut self) {
        let Equations { nodes, links, hinges, system, .. } = &mut self.equations;
        let stiff = hinges.iter().filter(|hinge| hinge.is_stiff);
        let pairs = links
            .iter()
            .map(|link| link.ends)
            .chain(stiff.map(|hinge| [hinge.nodes[0], hinge.nodes[2]]));
        if self.pattern.0 != nodes.len() || !pairs.clone().eq(self.pattern.1.iter().copied()) {
            system.matrix = Skyline::new(nodes.len(), pairs.clone());
            self.pattern = (nodes.len(), pairs.collect());
        }
    }

    /// Reads where the nodes are, before anything is predicted.
    pub fn begin_substep(&mut self, columns: &SolverColumns) {
        for (node, [_, given]) in self.equations.nodes.iter_mut().zip(&self.given) {
            node.position = columns.position(node.slot);
            // Only a change is taken, so that the velocity keeps its precision.
            node.velocity += (get(&columns.velocity, node.slot) - given).as_dvec3();
            if columns.inverse_mass[node.slot] == 0.0 {
                (node.mass, node.applied, node.drag) = (0.0, DVec3::ZERO, 0.0);
            } else if node.particle.is_some() {
                // A formula changes it from one substep to the next.
                node.applied = get(&columns.applied, node.slot).into();
            }
        }
    }

    /// Moves the nodes through the substep, once every other elastic element has had its turn.
    pub fn solve(
        &mut self,
        context: &Context,
        columns: &mut SolverColumns,
        rigid: &mut RigidSolver,
        span: [f64; 2],
    ) {
        if self.equations.links.is_empty() {
            return;
        }
        let h = columns.h;
        for node in self.equations.nodes[..self.given.len()]
            .iter_mut()
            .filter(|node| node.particle.is_none())
        {
            node.velocity =
                (get(&columns.velocity, node.slot) + columns.correction(node.slot, h) / h).into();
        }
        self.attachments.begin_substep(context, &mut self.equations, rigid, span);
        self.equations.advance(context, Bodies { all: &rigid.bodies, knots: &self.knots }, span, 0);
        self.attachments.end_substep(&mut self.equations, rigid, span[1] - span[0]);
        for (node, given) in self.equations.nodes.iter().zip(&mut self.given) {
            let displacement =
                (node.position - get(&columns.start, node.slot).as_dvec3()).as_vec3();
            *given = [displacement, (displacement - get(&columns.previous, node.slot)) / h];
            set(&mut columns.displacement, node.slot, given[0]);
            columns.radius[node.slot] *= f32::from(!node.is_pinched);
            set(&mut columns.velocity, node.slot, given[1]);
        }
    }

    pub fn has(&self, slot: usize) -> bool {
        self.node_of[slot].is_some()
    }

    /// Gives the columns the velocities that the nodes ended with, and keeps what later contacts
    /// added. If it `is_pressed` by a body, links and obstacles take their share of that.
    pub fn end_substep(
        &mut self,
        columns: &mut SolverColumns,
        bodies: &mut [Body],
        is_pressed: bool,
    ) {
        if is_pressed {
            return self.take_impulses(columns, bodies);
        }
        for (node, given) in self.equations.nodes.iter_mut().zip(&self.given) {
            if get(&columns.displacement, node.slot) != given[0] {
                node.velocity += (get(&columns.velocity, node.slot) - given[1]).as_dvec3();
            }
        }
        self.give_velocities(columns);
    }

    /// Takes the changes of the columns' velocities as impulses on the whole network.
    pub fn take_impulses(&mut self, columns: &mut SolverColumns, bodies: &mut [Body]) {
        let Equations { nodes, partners, system, .. } = &mut self.equations;
        (self.given.len()..nodes.len()).for_each(|index| system.set(index, DVec3::ZERO));
        for (index, (node, given)) in nodes.iter().zip(&self.given).enumerate() {
            system
                .set(index, (get(&columns.velocity, node.slot) - given[1]).as_dvec3() * node.mass);
        }
        // The matrix is still that of the filter of velocities.
        system.solve();
        nodes.iter_mut().enumerate().for_each(|(index, node)| node.velocity += system.get(index));
        for partner in partners {
            partner.kick(
                &mut bodies[partner.body],
                [system.get(partner.node), system.get(partner.node + 1)],
            );
        }
        self.give_velocities(columns);
    }

    fn give_velocities(&mut self, columns: &mut SolverColumns) {
        for (node, given) in self.equations.nodes.iter().zip(&mut self.given) {
            given[1] = node.velocity.as_vec3();
            set(&mut columns.velocity, node.slot, given[1]);
        }
    }

    /// Gives the ties what they bore in a step of `dt` seconds.
    pub fn write_ties(&self, ties: &mut [TieState], dt: f64) {
        self.attachments.write_back(&self.equations, ties, dt);
    }

    /// Adds what happened in the step to the part with this number.
    pub fn report(
        &self,
        context: &Context,
        parts: &[SolverPart],
        part: usize,
        report: &mut Report,
    ) {
        let Equations { nodes, links, hits, .. } = &self.equations;
        report.hits.extend(hits.iter().filter(|hit| hit.0 == part).map(|hit| hit.1));
        if context.reports_loads {
            let is_pinned = |node: &&Node| {
                let mut targets = context.kinematic.of_group(parts[part].group);
                targets.any(|target| {
                    target.pin.is_some() && parts[part].slot(target.index) == node.slot
                })
            };
            let held =
                nodes.iter().filter(|node| node.part == part && node.mass == 0.0).filter(is_pinned);
            report.pin_impulse -= held.map(|node| node.impulse).sum::<DVec3>();
            for link in links {
                if let Some((_, number)) = link.owner.filter(|owner| owner.0 == part) {
                    report.link_impulses.resize(number, 0.0);
                    report.link_impulses.push(link.impulse);
                }
            }
        }
    }
}

fn new_node(
    parts: &[SolverPart],
    groups: &[Group],
    columns: &SolverColumns,
    slot: usize,
    takes_loose: bool,
) -> Node {
    let number = parts.partition_point(|part| part.slots.end <= slot);
    let (part, index) = (&parts[number], columns.index[slot]);
    let is_own = part.is(Form::Rope) || takes_loose && part.body.is_none();
    let own_mass = if is_own {
        groups[part.group].matter.mass.get(index)
    } else {
        1.0 / columns.inverse_mass[slot]
    };
    Node {
        slot,
        part: number,
        mass: if columns.inverse_mass[slot] > 0.0 { own_mass.into() } else { 0.0 },
        particle: is_own.then(|| part.particle(groups, index)),
        applied: if is_own { get(&columns.applied, slot).into() } else { DVec3::ZERO },
        drag: if is_own { columns.drag_rate[slot].into() } else { 0.0 },
        ..Node::extra(0.0, DVec3::ZERO, get(&columns.velocity, slot).into())
    }
}
