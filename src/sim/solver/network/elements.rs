//! The elastic elements of a network: links and springs, and a rope's bending.

use glam::{DMat3, DVec3};

use super::bodies::Partner;
use super::system::{Lever, LinearSystem, Node, SLOP, Terms, add_force, weighted};
use crate::sim::math::outer;
use crate::sim::model::Spring;

/// A link that is past its limit comes back by this fraction in each substep.
const BAUMGARTE: f64 = 0.2;

/// A tie that was laid at another length comes back by at most this fraction of its length.
const MAX_RECOVERY: f64 = 0.002;

/// How far through a substep an elastic force is taken, where its slowest vibration has this square
/// of an angular frequency times h². Half-way would keep all energy, that of rounding and of
/// impacts too. A little later damps what is too fast to follow, and hardly touches the rest.
pub fn implicitness(slowest: f64) -> f64 {
    0.51 + 0.1 * (1.0 - 1.0 / (1.0 + slowest))
}

/// A link of a rope, or a spring.
#[derive(Clone, Copy, Default)]
pub struct Link {
    pub ends: [usize; 2],
    pub rest: f64,
    pub stiffness: f64,
    pub damping: f64,
    /// The length that it cannot be stretched past.
    pub limit: f64,
    /// Whether it cannot be shorter than that either.
    pub is_rod: bool,
    /// Whether it is a link or a joint. If its second end is on a rigid body, `anchor` has that
    /// partner's index and the arm there at the start of the substep, and `ends[1]` is unused.
    pub is_tie: bool,
    pub anchor: Option<(usize, DVec3)>,
    lever: Option<Lever>,
    offset: DVec3,
    /// On its first end: the force in the last substep, and the impulse so far in the step.
    pub force: DVec3,
    pub total: DVec3,
    /// The square of the slowest angular frequency that its stiffness sets.
    pub slowest: f64,
    /// The part of the island, and its number there, if it is in a rope.
    pub owner: Option<(usize, usize)>,
    /// The impulse along it so far in the step, in N·s.
    pub impulse: f64,

    /// From its first end to its second, at the start of the substep.
    span: DVec3,
    length: f64,
    /// The tension that the last iteration predicted. Taking that as an unknown of its own keeps a
    /// stiff link that turns from stalling Newton's method (Tournier et al., 2015).
    pub tension: f64,
    is_limited: bool,
    /// The linear model of the last iteration: its direction, lengthening, tension and stiffness.
    along: DVec3,
    growth: f64,
    pull: f64,
    axial: f64,
}

impl Link {
    pub fn new(Spring { points, rest, stiffness, damping }: Spring, slowest: f64) -> Self {
        let [rest, stiffness, damping] = [rest, stiffness, damping].map(f64::from);
        Self {
            ends: points,
            rest,
            stiffness,
            damping,
            limit: f64::INFINITY,
            slowest,
            tension: f64::NAN,
            ..Self::default()
        }
    }

    #[inline(always)]
    fn terms(&self) -> Terms<'_> {
        Terms([(self.ends[0], -1.0), (self.ends[1], f64::from(self.lever.is_none()))], &self.lever)
    }

    /// From its first end to its second, now.
    #[inline]
    fn span_of(&self, nodes: &[Node]) -> DVec3 {
        self.terms().sum(|node| nodes[node].position) + self.offset
    }

    /// Finds its second end, if that is on a body, once the nodes have guessed their moves.
    pub fn follow_body(&mut self, nodes: &[Node], partners: &[Partner]) {
        if let Some((partner, arm)) = self.anchor.map(|(index, arm)| (&partners[index], arm)) {
            let lever = self.lever.insert(partner.lever(partner.turn(nodes, 0.5) * arm, 1.0));
            self.offset =
                partner.turn(nodes, 0.0) * arm - lever.arm * nodes[partner.node + 1].position;
        }
    }

    /// It is never zero, so that a spring with both ends at one place needs no special case.
    fn length_of(span: DVec3) -> f64 {
        (span.length_squared() + 1e-28).sqrt()
    }

    /// How fast it turns, in rad/s, if it has a length to keep.
    pub fn turning(&self, nodes: &[Node]) -> f64 {
        let speed = self.terms().sum(|node| nodes[node].velocity).length();
        self.owner.map_or(0.0, |_| speed / self.rest)
    }

    /// Begins a substep, and adds the force that it has now. `is_cold` forgets its last tension.
    pub fn begin(&mut self, nodes: &mut [Node], is_cold: bool) {
        self.span = self.span_of(nodes);
        self.length = Self::length_of(self.span);
        self.is_limited = self.length > self.limit || self.is_rod;
        if is_cold || self.tension.is_nan() {
            self.tension = self.stiffness * (self.length - self.rest);
        }
        self.terms().add_force(nodes, self.span * (-self.tension / self.length));
    }

    /// How much it may lengthen in this substep.
    fn room(&self) -> f64 {
        if self.length <= self.limit && !self.is_rod {
            return self.limit - self.length;
        }
        let most =
            if self.is_tie { MAX_RECOVERY * self.length.max(self.limit) } else { f64::INFINITY };
        ((self.limit - self.length) * BAUMGARTE).clamp(-most, most)
    }

    /// Adds its mean force over the substep, and that force's derivative. `rigid` is a stiffness
    /// that stands for infinity. If it `is_cautious`, it resists turning as much as it does
    /// stretching.
    #[inline]
    pub fn linearise(
        &mut self,
        nodes: &mut [Node],
        system: &mut LinearSystem,
        h: f64,
        rigid: f64,
        is_cautious: bool,
    ) {
        let change = self.terms().sum(|node| nodes[node].delta);
        let length = Self::length_of(self.span + change);
        let mean = (self.span * 2.0 + change) / (self.length + length);
        (self.along, self.growth) = ((self.span + change) / length, mean.dot(change));
        let late = if is_cautious { 1.0 } else { implicitness(self.slowest * h * h) };
        self.axial = late * self.stiffness + self.damping / h;
        self.pull = self.stiffness * (self.length - self.rest) + self.axial * self.growth;
        if self.is_limited {
            (self.pull, self.axial) =
                (self.pull + rigid * (self.growth - self.room()), self.axial + rigid);
        }
        // Under compression the true lateral stiffness is negative. Its size keeps the steps short
        // instead.
        let tension = if self.rest == 0.0 { self.pull } else { self.tension };
        let lateral = if is_cautious { self.axial } else { tension.abs() / (self.length + length) };
        self.terms().add_element(
            system,
            outer(mean, self.along * (self.axial - lateral)) + DMat3::IDENTITY * lateral,
        );
        self.force = mean * self.pull;
        self.terms().add_force(nodes, mean * -self.pull);
    }

    /// How far an iteration's solution would turn or stretch it, as a fraction of its length.
    pub fn disturbance(&self, system: &LinearSystem, least_length: f64) -> f64 {
        self.terms().sum(|node| system.get(node)).length()
            / self.rest.max(self.length).max(least_length)
    }

    /// Takes in an iteration's solution. False if that brings it to its limit, or away from it.
    pub fn update(&mut self, nodes: &mut [Node], system: &LinearSystem, may_release: bool) -> bool {
        let growth = self.along.dot(self.terms().sum(|node| system.get(node)));
        self.tension = self.pull + self.axial * growth;
        self.terms().add_force(nodes, self.along * (-self.axial * growth));
        // With no length, its direction says nothing.
        self.force = if self.rest > 0.0 {
            self.along * self.tension
        } else {
            self.force + self.along * (self.axial * growth)
        };
        let holds_on =
            self.is_rod || self.is_limited && !may_release && self.room() < SLOP * self.rest;
        let is_limited = holds_on || self.growth + growth > self.room();
        std::mem::replace(&mut self.is_limited, is_limited) == is_limited
    }

    /// Adds its stiffness where it has ended up, times `scale`.
    pub fn add_stiffness(&self, nodes: &[Node], system: &mut LinearSystem, scale: f64) {
        let span = self.span_of(nodes);
        let length = Self::length_of(span);
        let lateral = (self.tension.abs() / length).min(self.axial);
        let block = outer(span, span * ((self.axial - lateral) / (length * length)))
            + DMat3::IDENTITY * lateral;
        self.terms().add_element(system, block * scale);
    }
}

/// Three nodes of a rope in a row. See [`Bend`](crate::sim::model::Bend).
#[derive(Clone, Copy)]
pub struct Hinge {
    pub nodes: [usize; 3],
    pub stiffness: f64,
    /// As for a [`Link`].
    pub slowest: f64,
    /// Whether it is stiff enough to belong in the matrix. A limp one converges without.
    pub is_stiff: bool,
}

impl Hinge {
    fn terms(&self) -> [(usize, f64); 3] {
        [(self.nodes[0], 1.0), (self.nodes[1], -2.0), (self.nodes[2], 1.0)]
    }

    /// Adds its force this fraction of the way through the substep.
    #[inline]
    pub fn add_force(&self, nodes: &mut [Node], late: f64) {
        let [a, b, c] = self.nodes.map(|node| nodes[node].position);
        let kink = (a - b) + (c - b) + weighted(self.terms(), |node| nodes[node].delta) * late;
        add_force(nodes, self.terms(), kink * -self.stiffness);
    }

    /// Adds what an iteration's solution changes its force by.
    pub fn update(&self, nodes: &mut [Node], system: &LinearSystem, late: f64) {
        add_force(
            nodes,
            self.terms(),
            weighted(self.terms(), |node| system.get(node)) * (-self.stiffness * late),
        );
    }

    #[inline]
    pub fn add_stiffness(&self, system: &mut LinearSystem, scale: f64) {
        if self.is_stiff {
            system.add_element(self.terms(), DMat3::IDENTITY * (self.stiffness * scale));
        }
    }
}
