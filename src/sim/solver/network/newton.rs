//! Takes a network through a substep: Newton's method for the moves, and then the filter of
//! velocities.

use glam::DVec3;

use super::bodies::{Bearing, Bodies, Partner, find_on_link};
use super::contacts::{NodeContact, find_along_link, find_at_node};
use super::elements::{Hinge, Link, implicitness};
use super::system::{LinearSystem, Node, SLOP};
use crate::interrupt;
use crate::sim::collision::{Event, PairKind, Proximity};
use crate::sim::context::Context;
use crate::sim::math::refill;

/// An iteration that disturbs no link by more than this fraction of its length is the last.
/// Convergence is quadratic, so what is left is about the square of that.
const TOLERANCE: f64 = 1e-3;

/// No iteration disturbs a link by more than this.
const MAX_DISTURBANCE: f64 = 0.5;

const MAX_ITERATIONS: usize = 20;

/// After this many iterations, friction need not settle, and the contacts and limits that the
/// substep began on no longer let go. Any other must: it would do work in pulling a node to itself.
const PATIENCE: usize = 10;

/// A substep is cut into parts in which no link turns by more than this many radians.
const MAX_TURN: f64 = 0.4;

/// It is halved at most this many times.
const MAX_LEVEL: u32 = 10;

#[derive(Default)]
pub struct Equations {
    pub nodes: Vec<Node>,
    pub links: Vec<Link>,
    pub hinges: Vec<Hinge>,
    /// The rigid bodies of this substep, whose nodes come last.
    pub partners: Vec<Partner>,
    pub bearings: Vec<Bearing>,
    pub system: LinearSystem,
    /// The shortest link of its ropes, or failing that of its other bodies, in metres.
    pub least_length: f64,
    /// How many more times in this step a substep may be cut.
    pub cuts_left: usize,
    /// Each with the number of its node's part.
    pub hits: Vec<(usize, Event)>,
    contacts: Vec<NodeContact>,
    found: Vec<Proximity>,
    rough: Vec<DVec3>,
}

impl Equations {
    /// Advances from one time to another, in seconds into the step.
    pub fn advance(&mut self, context: &Context, bodies: Bodies, [now, end]: [f64; 2], level: u32) {
        interrupt::check();
        let (h, may_cut) = (end - now, level < MAX_LEVEL && self.cuts_left > 0);
        let is_slow = || self.links.iter().all(|link| link.turning(&self.nodes) * h < MAX_TURN);
        if (!may_cut || is_slow()) && self.solve_moves(context, bodies, [now, h], false) {
            return self.finish(context, end, h);
        }
        if may_cut {
            self.cuts_left -= 1;
            self.advance(context, bodies, [now, now + h / 2.0], level + 1);
            return self.advance(context, bodies, [now + h / 2.0, end], level + 1);
        }
        // The last resort is safe, and loses the energy of all quick motion.
        self.solve_moves(context, bodies, [now, h], true);
        self.finish(context, end, h);
    }

    /// A stiffness that stands for infinity: under it the whole network would sink by a
    /// hundred-thousandth of a substep's free fall.
    fn rigid(&self, h: f64) -> f64 {
        let stiffest = self.links.iter().map(|link| link.stiffness).fold(0.0, f64::max);
        1e5 * self.nodes.iter().map(|node| node.mass).sum::<f64>() / (h * h) + 1e2 * stiffest
    }

    /// Finds each node's move. False if that did not converge.
    fn solve_moves(
        &mut self,
        context: &Context,
        bodies: Bodies,
        span @ [_, h]: [f64; 2],
        is_cautious: bool,
    ) -> bool {
        let rigid = self.rigid(h);
        self.begin(context, bodies, span, rigid, is_cautious);
        let Self { nodes, links, hinges, bearings, system, contacts, .. } = self;
        let late =
            |hinge: &Hinge| if is_cautious { 1.0 } else { implicitness(hinge.slowest * h * h) };
        for iteration in 0..MAX_ITERATIONS {
            system.clear(nodes.len());
            nodes.iter_mut().for_each(|node| node.force = DVec3::ZERO);
            links.iter_mut().for_each(|link| link.linearise(nodes, system, h, rigid, is_cautious));
            for hinge in &*hinges {
                hinge.add_force(nodes, late(hinge));
                hinge.add_stiffness(system, late(hinge));
            }
            contacts.iter_mut().for_each(|contact| contact.linearise(nodes, system, h, rigid));
            for (index, node) in nodes.iter().enumerate() {
                let (needed, stiffness) = node.inertia();
                system.add_mass(index, stiffness);
                system.set(index, node.force - needed);
            }
            for bearing in &mut *bearings {
                bearing.update(nodes, h, rigid);
                bearing.add_stiffness(system, rigid);
                bearing.add_to(system, bearing.force);
            }
            system.matrix.factor();
            system.solve();

            let disturbances = links.iter().map(|link| link.disturbance(system, self.least_length));
            let Some(disturbance) =
                disturbances.max_by(f64::total_cmp).filter(|most| most.is_finite())
            else {
                break;
            };
            let part = if is_cautious { 1.0 } else { (MAX_DISTURBANCE / disturbance).min(1.0) };
            for (index, node) in nodes.iter_mut().enumerate() {
                system.set(index, system.get(index) * part);
                node.delta += system.get(index);
            }
            let (is_patient, mut is_done) = (iteration < PATIENCE, disturbance < TOLERANCE);
            links.iter_mut().for_each(|link| is_done &= link.update(nodes, system, is_patient));
            hinges.iter().for_each(|hinge| hinge.update(nodes, system, late(hinge)));
            for contact in &mut *contacts {
                let [is_same, has_settled] = contact.update(nodes, system, [h, rigid], is_patient);
                is_done &= is_same && (has_settled || !is_patient);
            }
            if is_done {
                return true;
            }
        }
        links.iter_mut().filter(|_| !is_cautious).for_each(|link| link.tension = f64::NAN);
        false
    }

    /// Makes a first guess, and finds the contacts.
    fn begin(
        &mut self,
        context: &Context,
        bodies: Bodies,
        span @ [_, h]: [f64; 2],
        rigid: f64,
        is_cautious: bool,
    ) {
        let Self { nodes, links, partners, contacts, found, .. } = self;
        for node in &mut *nodes {
            node.begin(h);
            node.force = DVec3::ZERO;
            node.delta *= f64::from(!is_cautious || node.mass == 0.0);
        }
        for link in &mut *links {
            link.follow_body(nodes, partners);
            link.begin(nodes, is_cautious);
        }
        contacts.clear();
        if context.colliders.is_empty() && partners.is_empty() {
            return;
        }
        self.hinges.iter().for_each(|hinge| hinge.add_force(nodes, 0.0));
        for index in 0..nodes.len() {
            nodes[index].is_pinched =
                find_at_node(context, nodes, index, self.least_length / 4.0, span, found, contacts);
        }
        for (index, link) in links.iter().enumerate().filter(|(_, link)| link.owner.is_some()) {
            find_along_link(context, nodes, link.ends, span, contacts);
            let is_last = links
                .get(index + 1)
                .is_none_or(|next| next.owner.is_none() || next.ends[0] != link.ends[1]);
            partners.iter().for_each(|partner| {
                find_on_link(bodies, partner, nodes, link.ends, is_last, contacts)
            });
        }
        contacts
            .iter_mut()
            .for_each(|contact| contact.begin(nodes, h, rigid, SLOP * self.least_length));
    }

    /// Makes the moves, and finds the velocities that the substep ends with.
    fn finish(&mut self, context: &Context, end: f64, h: f64) {
        let rigid = if self.bearings.is_empty() { 0.0 } else { self.rigid(h) };
        for bearing in &mut self.bearings {
            bearing.update(&self.nodes, h, rigid);
            bearing.impulse += bearing.force * h;
        }
        self.nodes.iter_mut().for_each(|node| node.advance(h));
        for link in &mut self.links {
            (link.impulse, link.total) =
                (link.impulse + link.tension * h, link.total + link.force * h);
        }
        self.contacts.retain(|contact| contact.is_active);
        self.filter_velocities(h);
        for NodeContact { terms: [(index, _), (_, other)], near, approach, .. } in &self.contacts {
            let node = &mut self.nodes[*index];
            let rest_speed =
                2.0 * h * node.applied.length() + 1e-3 * near.surface_velocity.length();
            let (Some(particle), PairKind::Collider(collider)) =
                (node.particle, near.contact.pair.kind)
            else {
                continue;
            };
            if *other == 0.0 && *approach > rest_speed.max(1e-6) {
                let hit = Event {
                    birth: particle.birth,
                    other: Some(context.model.colliders[collider as usize].node),
                    elapsed: end,
                    position: node.position.as_vec3(),
                    velocity: (node.velocity - near.contact.normal * approach).as_vec3(),
                    normal: near.contact.normal.as_vec3(),
                };
                self.hits.extend(context.reports_hits(particle.group).then_some((node.part, hit)));
                let rebound = near.contact.rebound(*approach, rest_speed);
                node.velocity +=
                    near.contact.impulse(node.velocity - near.surface_velocity, rebound);
            }
        }
    }

    /// Takes (1 − F)²·v from the velocities, where F = (M + ¼·h²·K)⁻¹·M for the stiffness K. A
    /// vibration with the angular frequency ω loses (ω·h/2)⁴ of its speed if it is slow, and all of
    /// it if it is fast. So links stop changing length, and contacts stop closing or opening.
    fn filter_velocities(&mut self, h: f64) {
        let (rigid, scale) = (self.rigid(h), h * h / 4.0);
        let Self { nodes, links, hinges, bearings, system, contacts, rough, .. } = self;
        system.clear(nodes.len());
        links.iter().for_each(|link| link.add_stiffness(nodes, system, scale));
        hinges.iter().for_each(|hinge| hinge.add_stiffness(system, scale));
        for (index, node) in nodes.iter().enumerate() {
            system.add_mass(index, node.weight());
            system.set(index, node.velocity * node.weight());
        }
        for contact in &*contacts {
            let block = contact.stiffness(nodes, h, rigid) * scale;
            contact.all_terms().add_element(system, block);
            for (node, weight) in contact.terms {
                system.set(node, system.get(node) + block * contact.near.surface_velocity * weight);
            }
        }
        for bearing in &*bearings {
            bearing.add_stiffness(system, rigid * scale);
            bearing.add_to(system, rigid * scale * bearing.hold.rate);
        }
        system.matrix.factor();
        system.solve();
        let beyond = |(index, node): (usize, &Node)| {
            if node.mass > 0.0 { node.velocity - system.get(index) } else { DVec3::ZERO }
        };
        refill(rough, nodes.iter().enumerate().map(beyond));
        nodes
            .iter()
            .enumerate()
            .for_each(|(index, node)| system.set(index, rough[index] * node.mass));
        system.solve();
        for (index, node) in nodes.iter_mut().enumerate().filter(|(_, node)| node.mass > 0.0) {
            node.velocity -= rough[index] - system.get(index);
        }
    }
}
