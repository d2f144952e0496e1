//! The contacts of a network with obstacles and rigid bodies, as very stiff one-sided springs
//! among its equations.

use glam::{DMat3, DVec3, Vec3};

use super::system::{Lever, LinearSystem, Node, Terms, weighted};
use crate::geometry::{Aabb, Shape};
use crate::sim::collision::{Coefficients, Contact, Pair, PairKind, PointSurface, Proximity};
use crate::sim::context::Context;
use crate::sim::math::outer;

/// A penetration is mended by this fraction in each substep. The filter keeps that from becoming
/// velocity.
const BAUMGARTE: f64 = 0.2;

/// Between its points, a rope meets obstacles at this fraction of its radius. So a fine rope lies
/// on a curve by its points alone, which do not rock as the links between them would.
pub const LINK_RADIUS: f64 = 0.6;

/// Contacts that pinch a node overlap it by this many m/s² times h², which presses on it with about
/// ten times the weight of the whole network.
const GRIP: f64 = 1e-3;

/// A force of friction has settled once an iteration changes it by less than this fraction of its
/// limit.
const SETTLED: f64 = 0.02;

#[derive(Clone, Copy)]
pub struct NodeContact {
    /// One node twice, or the ends of a link.
    pub terms: [(usize, f64); 2],
    /// The point of a rigid body that they touch, if it is not an obstacle.
    lever: Option<Lever>,
    pub near: Proximity,
    pub is_active: bool,
    /// Whether it touched at the start of the substep.
    was_touching: bool,
    /// The speed at which it was closing, at the start of the substep.
    pub approach: f64,
    /// The least move along the normal, relative to the surface.
    least: f64,
    /// The forces that the last iteration predicted.
    normal_force: f64,
    friction: DVec3,
    /// The linear model of friction in the last iteration.
    sliding_force: DVec3,
    sliding_stiffness: DMat3,
}

/// Appends the contacts that a node may have in the substep of `h` seconds from `now`. True if they
/// pinch it.
pub fn find_at_node(
    context: &Context,
    nodes: &[Node],
    index: usize,
    margin: f64,
    [now, h]: [f64; 2],
    found: &mut Vec<Proximity>,
    contacts: &mut Vec<NodeContact>,
) -> bool {
    let node = &nodes[index];
    let Some(particle) = node.particle.filter(|_| node.mass > 0.0) else { return false };
    let reach = margin + h * (2.0 * node.velocity.length() + h * node.applied.length());
    context.colliders.proximities(&particle, [node.position, node.delta], reach, [now, h], found);
    let first = contacts.len();
    contacts.extend(
        found.iter().map(|&near| NodeContact::new([(index, 1.0), (index, 0.0)], None, near, nodes)),
    );
    let own = &mut contacts[first..];
    (0..own.len()).flat_map(|a| (0..a).map(move |b| [a, b])).fold(false, |is_pinched, pair| {
        is_pinched | own.get_disjoint_mut(pair).is_ok_and(|pair| yield_to_pinch(pair, h))
    })
}

/// If two contacts leave a node no room, it is squashed between them, and this returns true. A
/// rigid one would be wedged out sideways with a force that has no limit, and stretch the rope.
fn yield_to_pinch([a, b]: [&mut NodeContact; 2], h: f64) -> bool {
    let (near, far) = (a.near.room(h), b.near.room(h));
    let is_pinched = a.near.opposes(&b.near) && near + far < 0.0;
    if is_pinched {
        let shift = BAUMGARTE * (far - near) / 2.0;
        for (side, shift) in [(a, shift), (b, -shift)] {
            side.least =
                shift + GRIP * h * h - side.near.surface_velocity.dot(side.near.contact.normal) * h;
        }
    }
    is_pinched
}

/// The same for the deepest point of a link. A plane is met by its ends first.
pub fn find_along_link(
    context: &Context,
    nodes: &[Node],
    ends: [usize; 2],
    [now, h]: [f64; 2],
    contacts: &mut Vec<NodeContact>,
) {
    let [a, b] = ends.map(|end| &nodes[end]);
    let Some(particle) =
        a.particle.filter(|_| a.mass + b.mass > 0.0 && !a.is_pinched && !b.is_pinched)
    else {
        return;
    };
    let reach =
        a.position.distance(b.position) / 8.0 + 2.0 * a.delta.length().max(b.delta.length());
    let coefficients = Coefficients { friction: particle.friction as f32, restitution: 0.0 };
    // It stays clear by more than its ends do, if it has no thickness of its own.
    let radius = (particle.radius * LINK_RADIUS).max(a.position.distance(b.position) / 1e3);
    let (surface, bounds) =
        (PointSurface { radius: radius as f32, coefficients }, Aabb::of([a.position, b.position]));
    context.colliders.overlapping(&bounds.grown(radius + reach), &particle, |posed| {
        let pair = Pair { kind: PairKind::Collider(posed.index as u32), points: [0; 4] };
        let deepest = |part: f64, weights| {
            let (origin, end) = (a.position + a.delta * part, b.position + b.delta * part);
            let corners = [Vec3::ZERO, (end - origin).as_vec3(), (end - origin).as_vec3()];
            context
                .colliders
                .obstacle_at(posed.index, now + h * part)?
                .face_contact(pair, surface, origin, corners, weights)
        };
        if !matches!(posed.collider.place.shape, Shape::Plane { .. })
            && let Some((first, velocity)) = deepest(0.0, Vec3::new(0.5, 0.5, 0.0))
            && f64::from(first.separation) < reach + 2.0 * h * f64::from(velocity.length())
            && let Some((halfway, velocity)) = deepest(0.5, first.weights.truncate())
            && let weight @ 0.001..0.999 = f64::from(halfway.weights.x)
        {
            let near =
                Proximity::new(Contact::from(first), halfway.normal.as_dvec3(), velocity.into());
            contacts.push(NodeContact::new(
                [(ends[0], weight), (ends[1], 1.0 - weight)],
                None,
                near,
                nodes,
            ));
        }
    });
}

impl NodeContact {
    /// Its forces start as those that would hold the nodes still, against the forces that they have
    /// now.
    pub fn new(
        terms: [(usize, f64); 2],
        lever: Option<Lever>,
        near: Proximity,
        nodes: &[Node],
    ) -> Self {
        let Proximity { contact, surface_velocity, .. } = near;
        let approach = (surface_velocity - Terms(terms, &lever).sum(|node| nodes[node].velocity))
            .dot(contact.normal);
        let load =
            weighted(terms, |node| nodes[node].force + nodes[node].applied * nodes[node].mass);
        Self {
            terms,
            lever,
            near,
            is_active: false,
            was_touching: false,
            approach,
            least: -contact.separation * if contact.separation < 0.0 { BAUMGARTE } else { 1.0 },
            normal_force: (-load.dot(contact.normal)).max(0.0),
            friction: DVec3::ZERO,
            sliding_force: DVec3::ZERO,
            sliding_stiffness: DMat3::ZERO,
        }
    }

    #[inline(always)]
    pub fn all_terms(&self) -> Terms<'_> {
        Terms(self.terms, &self.lever)
    }

    fn motion(&self, nodes: &[Node], h: f64) -> DVec3 {
        self.all_terms().sum(|node| nodes[node].delta) - self.near.surface_velocity * h
    }

    /// Guesses whether it touches. `slop` is a separation that is as good as none.
    pub fn begin(&mut self, nodes: &[Node], h: f64, rigid: f64, slop: f64) {
        let (contact, motion) = (&self.near.contact, self.motion(nodes, h));
        let room = motion.dot(contact.normal) - self.least;
        self.was_touching = self.least > -slop;
        self.is_active = room < if self.normal_force > 0.0 { slop } else { 0.0 };
        self.friction = contact.friction_impulse(contact.slip(motion) * rigid, self.normal_force);
    }

    /// Adds its force and that force's derivative. `rigid` is a stiffness that stands for infinity.
    ///
    /// While it slides, the direction of friction is an unknown of its own, which keeps Newton's
    /// method from leaping back and forth across sticking (Chan, Golub and Mulet, 1999).
    pub fn linearise(&mut self, nodes: &mut [Node], system: &mut LinearSystem, h: f64, rigid: f64) {
        if !self.is_active {
            return;
        }
        let (contact, motion) = (&self.near.contact, self.motion(nodes, h));
        let (slip, across) = (contact.slip(motion), outer(contact.normal, contact.normal));
        let (distance, limit) = (slip.length(), contact.coefficients.friction * self.normal_force);
        self.sliding_force = contact.friction_impulse(slip * rigid, self.normal_force);
        self.sliding_stiffness = if distance * rigid < limit {
            (DMat3::IDENTITY - across) * rigid
        } else if limit > 0.0 {
            ((DMat3::IDENTITY - across) * limit + outer(self.friction, slip / distance))
                * distance.recip()
        } else {
            DMat3::ZERO
        };
        self.all_terms().add_element(system, across * rigid + self.sliding_stiffness);
        let push = rigid * (self.least - motion.dot(contact.normal));
        self.all_terms().add_force(nodes, contact.normal * push + self.sliding_force);
    }

    /// Takes in an iteration's solution, once the nodes have. Returns whether it has stayed open or
    /// closed, and whether its friction has settled.
    pub fn update(
        &mut self,
        nodes: &mut [Node],
        system: &LinearSystem,
        [h, rigid]: [f64; 2],
        may_release: bool,
    ) -> [bool; 2] {
        let (contact, motion) = (&self.near.contact, self.motion(nodes, h));
        let push = rigid * (self.least - motion.dot(contact.normal));
        let was_active = self.is_active;
        self.is_active = push > 0.0 || was_active && !may_release && self.was_touching;
        if !was_active {
            (self.normal_force, self.friction) = (0.0, DVec3::ZERO);
            return [!self.is_active, true];
        }
        let step = self.all_terms().sum(|node| system.get(node));
        let predicted = self.sliding_force - self.sliding_stiffness * step;
        self.all_terms().add_force(
            nodes,
            predicted - self.sliding_force - contact.normal * (rigid * step.dot(contact.normal)),
        );
        self.normal_force = push.max(0.0);
        self.friction = contact.friction_impulse(-predicted, self.normal_force);
        let lawful = contact.friction_impulse(contact.slip(motion) * rigid, self.normal_force);
        let allowed = SETTLED * contact.coefficients.friction * self.normal_force;
        [self.is_active, predicted.distance(lawful) <= allowed || !self.is_active]
    }

    /// Its stiffness at the end of the substep: along the normal, and along the surface too if it
    /// sticks.
    pub fn stiffness(&self, nodes: &[Node], h: f64, rigid: f64) -> DMat3 {
        let (contact, normal) = (&self.near.contact, self.last_normal());
        let sticks = contact.slip(self.motion(nodes, h)).length() * rigid
            < contact.coefficients.friction * self.normal_force;
        (if sticks { DMat3::IDENTITY } else { outer(normal, normal) }) * rigid
    }

    pub fn last_normal(&self) -> DVec3 {
        (self.near.contact.normal * 2.0 - self.near.first_normal).normalize()
    }
}
