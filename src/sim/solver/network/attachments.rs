//! Joins a network to the frames and the rigid bodies around it, substep by substep.

use glam::DVec3;

use super::bodies::{Bearing, Partner, is_near};
use super::newton::Equations;
use super::system::Node;
use super::ties::{FarEnd, PointTie};
use crate::sim::context::Context;
use crate::sim::math::refill;
use crate::sim::solver::rigid::RigidSolver;
use crate::sim::state::TieState;

#[derive(Default)]
pub struct Attachments {
    /// Each with the nodes of its two ends. They are the last links of the network, in order.
    pub ties: Vec<(PointTie, [usize; 2])>,
    /// How many nodes the network has apart from those of bodies.
    inner: usize,
}

/// The kg of the rigid body at a tie's far end, or 0 if there is none.
fn far_mass(tie: &PointTie, rigid: &RigidSolver) -> f64 {
    let FarEnd::Body(group, _) = tie.far else { return 0.0 };
    rigid.body_of(group).map_or(0.0, |body| 1.0 / rigid.bodies[body].inverse_mass)
}

impl Attachments {
    /// Adds a link for each of `ties`, and a node for each end in a frame.
    pub fn begin_step(
        &mut self,
        context: &Context,
        equations: &mut Equations,
        rigid: &RigidSolver,
        h: f64,
    ) {
        let Equations { nodes, links, partners, .. } = equations;
        partners.clear();
        let mass = nodes
            .iter()
            .map(|node| node.mass)
            .chain(self.ties.iter().map(|own| far_mass(&own.0, rigid)))
            .sum();
        for (tie, ends) in &mut self.ties {
            if let FarEnd::Frame(frame, point) = tie.far {
                nodes.push(Node::extra(
                    0.0,
                    context.poses().at(frame, 0.0).transform_point3(point),
                    DVec3::ZERO,
                ));
                ends[1] = nodes.len() - 1;
            }
            let link = links.push_mut(tie.link(*ends, mass, h));
            link.slowest = link.stiffness
                / nodes[ends[0]].mass.max(nodes[ends[1]].mass).max(far_mass(tie, rigid));
            link.tension = tie.state.force.length();
        }
        self.inner = nodes.len();
    }

    /// The kg of the rigid bodies that are tied on.
    pub fn carried(&self, rigid: &RigidSolver) -> f64 {
        self.ties.iter().map(|(tie, _)| far_mass(tie, rigid)).sum()
    }

    /// Aims the ends in frames, and adds the nodes of each body that is tied on or near a rope.
    pub fn begin_substep(
        &self,
        context: &Context,
        equations: &mut Equations,
        rigid: &RigidSolver,
        [now, end]: [f64; 2],
    ) {
        let (Equations { nodes, links, partners, bearings, system, .. }, h) =
            (equations, end - now);
        nodes.truncate(self.inner);
        partners.clear();
        let first = links.len() - self.ties.len();
        for ((tie, ends), link) in self.ties.iter().zip(&mut links[first..]) {
            match tie.far {
                FarEnd::Frame(frame, point) => {
                    let node = &mut nodes[ends[1]];
                    node.velocity = (context.poses().at(frame, end).transform_point3(point)
                        - node.position)
                        / h;
                }
                FarEnd::Body(group, anchor) => {
                    let Some(index) = rigid.body_of(group) else { continue };
                    let (body, known) = (
                        &rigid.bodies[index],
                        partners.iter().position(|partner| partner.body == index),
                    );
                    partners.extend(known.is_none().then(|| Partner::new(index, body, nodes, h)));
                    link.anchor =
                        Some((known.unwrap_or(partners.len() - 1), body.rotation * anchor));
                }
                FarEnd::Particle(..) => {}
            }
        }
        for (index, body) in rigid.bodies[..rigid.members.len()].iter().enumerate() {
            let bounds = body.bounds();
            let is_touched = links.iter().filter(|link| link.owner.is_some()).any(|link| {
                let [a, b] = link.ends.map(|end| &nodes[end]);
                let travel = 2.0
                    * h
                    * (body.top_speed() + a.velocity.abs().max(b.velocity.abs()).element_sum());
                is_near(
                    body,
                    &bounds,
                    [a.position, b.position],
                    a.particle.map_or(0.0, |own| own.radius) + link.rest / 4.0 + travel,
                )
            });
            if is_touched && partners.iter().all(|partner| partner.body != index) {
                partners.push(Partner::new(index, body, nodes, h));
            }
        }
        refill(
            bearings,
            partners.iter().flat_map(|partner| {
                rigid.holds(partner.body).map(move |hold| Bearing::new(partner, hold))
            }),
        );
        system.matrix.set_border(self.inner, nodes.len() - self.inner);
    }

    /// Gives the bodies their share of a substep of `h` seconds, and breaks the overloaded ties.
    pub fn end_substep(&mut self, equations: &mut Equations, rigid: &mut RigidSolver, h: f64) {
        let Equations { nodes, links, partners, bearings, .. } = equations;
        bearings
            .iter()
            .for_each(|own| rigid.add_to_tie(own.hold.tie, own.hold.linear * own.impulse));
        partners
            .iter()
            .for_each(|partner| partner.hand_back(nodes, &mut rigid.bodies[partner.body], h));
        let first = links.len() - self.ties.len();
        for ((tie, _), link) in self.ties.iter_mut().zip(&mut links[first..]) {
            tie.state.bear(link.force.length() * h, h, tie.strength);
            if tie.state.is_broken {
                (link.stiffness, link.damping, link.limit, link.is_rod) =
                    (0.0, 0.0, f64::INFINITY, false);
            }
        }
    }

    pub fn write_back(&self, equations: &Equations, states: &mut [TieState], dt: f64) {
        let links = &equations.links[equations.links.len() - self.ties.len()..];
        for ((tie, _), link) in self.ties.iter().zip(links) {
            if let Some(number) = tie.number {
                states[number] = TieState { force: link.total * (tie.sign / dt), ..tie.state };
            }
        }
    }
}
