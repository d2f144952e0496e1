//! The rigid bodies that a network is tied to or touches, as two more nodes each.
//!
//! The first node is a body's centre. The second is its turn, in units that give it the body's
//! mass about every axis, so that it needs no tensor.

use glam::{DMat3, DQuat, DVec3, Vec3};

use super::contacts::{LINK_RADIUS, NodeContact};
use super::system::{Lever, LinearSystem, Node};
use crate::geometry::{Aabb, Closest};
use crate::sim::collision::{Coefficients, Contact, PairKind, Proximity};
use crate::sim::math::{outer, skew};
use crate::sim::solver::rigid::{Body, Hold};
use crate::sim::solver::volumes::Knots;

#[derive(Clone, Copy)]
pub struct Partner {
    /// Its index among the island's bodies, and that of its first node.
    pub body: usize,
    pub node: usize,
    /// From the second node's units to radians.
    to_radians: DMat3,
}

/// A row of a joint that holds a partner to a frame, as a very stiff spring. Without it a light
/// pulley would seem to give way under its rope.
pub struct Bearing {
    pub hold: Hold,
    node: usize,
    /// The row, for the moves of the partner's two nodes.
    gradient: [DVec3; 2],
    /// Along it: the newtons now, and the N·s so far in the substep.
    pub force: f64,
    pub impulse: f64,
}

impl Bearing {
    pub fn new(partner: &Partner, hold: Hold) -> Self {
        let gradient = [hold.linear, partner.to_radians.mul_transpose_vec3(hold.angular)];
        Self { hold, node: partner.node, gradient, force: 0.0, impulse: 0.0 }
    }

    fn along(&self, of: impl Fn(usize) -> DVec3) -> f64 {
        self.gradient[0].dot(of(self.node)) + self.gradient[1].dot(of(self.node + 1))
    }

    pub fn add_stiffness(&self, system: &mut LinearSystem, stiffness: f64) {
        for (a, b) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let block = outer(self.gradient[a] * stiffness, self.gradient[b]);
            system.matrix.add(self.node + a, self.node + b, block.to_cols_array_2d());
        }
    }

    /// Finds its force, for the moves that the nodes have now.
    pub fn update(&mut self, nodes: &[Node], h: f64, stiffness: f64) {
        self.force = stiffness * (self.hold.rate * h - self.along(|node| nodes[node].delta));
    }

    /// Adds an amount along it to the system's vector.
    pub fn add_to(&self, system: &mut LinearSystem, amount: f64) {
        (0..2).for_each(|k| {
            system.set(self.node + k, system.get(self.node + k) + self.gradient[k] * amount)
        });
    }
}

/// What a network reads of its island's rigid bodies.
#[derive(Clone, Copy)]
pub struct Bodies<'a> {
    pub all: &'a [Body],
    pub knots: &'a Knots,
}

/// The lower triangular L for which L·Lᵀ is this matrix.
fn cholesky(matrix: DMat3) -> DMat3 {
    let x = matrix.x_axis / matrix.x_axis.x.sqrt();
    let rest = (matrix.y_axis - x * x.y).with_x(0.0);
    let y = rest / rest.y.sqrt();
    DMat3::from_cols(x, y, DVec3::Z * (matrix.z_axis.z - x.z * x.z - y.z * y.z).sqrt())
}

impl Partner {
    /// Adds the nodes of a body that has had the first kick of a substep of `h` seconds.
    pub fn new(index: usize, body: &Body, nodes: &mut Vec<Node>, h: f64) -> Self {
        let to_radians = DMat3::from_quat(body.rotation) * cholesky(body.inverse_inertia);
        let ([velocity, spin], seconds, scaled) =
            (body.before_kick, body.early * h, to_radians.inverse());
        let node = |position, velocity, applied| Node {
            early: body.early,
            applied,
            ..Node::extra(1.0 / body.inverse_mass, position, velocity)
        };
        nodes.push(node(body.position, velocity, (body.velocity - velocity) / seconds));
        nodes.push(node(DVec3::ZERO, scaled * spin, scaled * (body.spin - spin) / seconds));
        Self { body: index, node: nodes.len() - 2, to_radians }
    }

    /// Gives the body the velocities that its nodes moved at, and owes it those they ended with.
    pub fn hand_back(&self, nodes: &[Node], body: &mut Body, h: f64) {
        let [centre, turn] = [&nodes[self.node], &nodes[self.node + 1]];
        (body.velocity, body.spin) =
            ((centre.position - body.position) / h, self.to_radians * turn.position / h);
        let without_late_kick =
            |node: &Node| node.velocity - node.applied * ((1.0 - body.early) * h);
        body.owed = [
            without_late_kick(centre) - body.velocity,
            self.to_radians * without_late_kick(turn) - body.spin,
        ];
    }

    /// Adds changes of its two nodes' velocities to the body.
    pub fn kick(&self, body: &mut Body, [velocity, spin]: [DVec3; 2]) {
        (body.velocity, body.spin) = (body.velocity + velocity, body.spin + self.to_radians * spin);
    }

    /// Its turn since the substep began, this fraction of the way through the nodes' moves.
    pub fn turn(&self, nodes: &[Node], part: f64) -> DQuat {
        let node = &nodes[self.node + 1];
        DQuat::from_scaled_axis(self.to_radians * (node.position + node.delta * part))
    }

    /// For the point at this arm from its centre.
    pub fn lever(&self, arm: DVec3, weight: f64) -> Lever {
        Lever { node: self.node, weight, arm: skew(-arm) * self.to_radians }
    }
}

/// Whether a rope's node or link, between these positions, may reach a body within `reach`.
pub fn is_near(body: &Body, bounds: &Aabb, [a, b]: [DVec3; 2], reach: f64) -> bool {
    Aabb::of([a, b]).grown(reach).overlaps(bounds)
        && body.closest(a.midpoint(b) - body.position).distance < reach + a.distance(b) / 2.0
}

/// Appends the contacts of a rope's link with a body: at its first end, between its ends, and if it
/// `is_last` at its second end.
pub fn find_on_link(
    bodies: Bodies,
    partner: &Partner,
    nodes: &[Node],
    ends: [usize; 2],
    is_last: bool,
    contacts: &mut Vec<NodeContact>,
) {
    let (body, centre, [a, b]) =
        (&bodies.all[partner.body], &nodes[partner.node], ends.map(|end| &nodes[end]));
    let Some(particle) = a.particle else { return };
    let length = a.position.distance(b.position);
    let turning = (partner.to_radians * nodes[partner.node + 1].delta).length() * body.swing;
    let reach = length / 4.0
        + 2.0 * (a.delta.distance(centre.delta).max(b.delta.distance(centre.delta)) + turning);
    if a.position.distance(centre.position) > body.radius + particle.radius + length + reach {
        return;
    }
    // The body is taken where it was when the substep began, and the rope is turned back to suit.
    let turns = [partner.turn(nodes, 0.0), partner.turn(nodes, 0.5)];
    let arms_at = |half: usize| {
        [a, b].map(|node| {
            turns[half].conjugate()
                * (node.position - centre.position
                    + (node.delta - centre.delta) * (half as f64 / 2.0))
        })
    };
    let (start, halfway) = (arms_at(0), arms_at(1));
    let own = Coefficients { friction: particle.friction as f32, restitution: 0.0 };
    let friction = Coefficients::mix(PairKind::Volume, [own, body.surface]).friction.into();
    let mut add = |weight: f64, first: Closest, normal: DVec3| {
        let arm = halfway[1].lerp(halfway[0], weight);
        if first.distance < reach
            && !bodies.knots.contain(particle.group, (partner.body, body), arm)
        {
            let contact = Contact {
                separation: first.distance,
                ..Contact::along(
                    turns[0] * first.normal,
                    Coefficients { friction, restitution: 0.0 },
                )
            };
            let terms = [(ends[0], weight), (ends[1], 1.0 - weight)];
            let near = Proximity::new(contact, turns[1] * normal, DVec3::ZERO);
            contacts.push(NodeContact::new(
                terms,
                Some(partner.lever(turns[1] * arm, -1.0)),
                near,
                nodes,
            ));
        }
    };
    for end in 0..1 + usize::from(is_last) {
        let normal = body.closest(halfway[end]).normal;
        for (k, on) in body.nearby(start[end], particle.radius, reach).enumerate() {
            add(1.0 - end as f64, on, if k == 0 { normal } else { on.normal });
        }
    }
    let radius = (particle.radius * LINK_RADIUS).max(length / 1e3);
    let (weights, first) = body.deepest([start[0], start[1], start[1]], Vec3::new(0.5, 0.5, 0.0));
    let (weights, later) = body.deepest([halfway[0], halfway[1], halfway[1]], weights);
    if let weight @ 0.001..0.999 = f64::from(weights.x) {
        add(weight, Closest { distance: first.distance - radius, ..first }, later.normal);
    }
}
