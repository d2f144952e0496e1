//! Resting and sliding contact, with Coulomb friction.
//!
//! Each contact pushes just enough to keep the particle clear at the end of a span. Half of that
//! push acts at the start, and the rest is found at the end, by removing the velocity into the
//! wall. That is RATTLE (Andersen, 1983), so sliding round a bowl keeps its energy.

use glam::DVec3;

use super::flight::{Decay, Flight};
use super::scenery::Posed;
use crate::geometry::{Ball, Gap, Parabola, Wall};
use crate::sim::limits::{MAX_CONTACTS, SLIDE_ANGLE};

/// Rounds of solving contacts one after another. Two walls at 30° to each other need about 30.
const ROUNDS: usize = 64;

/// Skins of overlap that rounding cannot explain, and that a contact must mend.
pub const SUNK: f64 = 0.5;

/// A span is halved at most this many times to keep its path clear of a curved or turning wall.
const HALVINGS: usize = 12;

/// The particle has nowhere to go, and stays put in this obstacle's frame.
pub struct Jam<'a>(pub &'a Posed);

#[derive(Clone, Copy)]
pub struct Contact<'a> {
    posed: &'a Posed,
    piece: usize,
    wall: Wall<'a>,
    friction: f64,
    /// The rest is for the current span. This is the wall, or its tangent plane at the start.
    support: Wall<'a>,
    normal: DVec3,
    /// The gap to end with, in metres.
    target: f64,
    /// The part of the push that only mends an overlap, and so gives no velocity.
    lift: f64,
    /// How far the normal force and friction move the end of the span.
    push: f64,
    rub: DVec3,
}

impl<'a> Contact<'a> {
    pub fn new(posed: &'a Posed, piece: usize, wall: Wall<'a>, friction: f64) -> Self {
        Self {
            posed,
            piece,
            wall,
            friction,
            support: wall,
            normal: DVec3::Y,
            target: 0.0,
            lift: 0.0,
            push: 0.0,
            rub: DVec3::ZERO,
        }
    }

    #[inline]
    fn gap(&self, elapsed: f64, position: DVec3, ball: &Ball) -> Gap {
        let (local, ball) = self.posed.motion.view(elapsed, position, ball);
        self.support.gap(local, &ball)
    }

    fn begin_span(&mut self, now: f64, position: DVec3, ball: &Ball) {
        let (local, ball) = self.posed.motion.view(now, position, ball);
        let gap = self.wall.gap(local, &ball);
        // Resting a skin above where sweeps hit keeps a slider off the edges of level neighbours.
        // Any gap near that will do, so rounding cannot make it jitter.
        let target =
            if gap.metres < 0.5 * ball.skin { ball.skin } else { gap.metres.min(1.4 * ball.skin) };
        let (support, lift) = (self.wall.support(local, &gap), (target - gap.metres).max(0.0));
        *self = Self {
            support,
            normal: gap.world_normal,
            target,
            lift,
            push: 0.0,
            rub: DVec3::ZERO,
            ..*self
        };
    }

    /// Whether it is flat and still, so that a parabola follows it exactly.
    fn is_plain(&self) -> bool {
        self.posed.motion.slice().is_none() && matches!(self.support, Wall::Flat { .. })
    }

    fn pressure(&self) -> f64 {
        (self.push - self.lift).max(0.0)
    }
}

/// What the contacts add to the end of a free flight, and to its velocity there.
#[derive(Default)]
struct Support {
    shift: DVec3,
    impulse: DVec3,
}

/// A stretch of a flight that stays clear of its contacts.
pub struct Leg {
    /// Seconds.
    pub span: f64,
    pub path: Parabola,
    /// The velocity that the contacts add over the whole of it.
    pub impulse: DVec3,
}

#[derive(Default)]
pub struct Contacts<'a> {
    resting: smallvec::SmallVec<[Contact<'a>; 2]>,
    /// Obstacles that crushed the particle, and go through it for the rest of the step.
    passed: Vec<usize>,
}

impl<'a> Contacts<'a> {
    #[inline]
    pub fn includes(&self, posed: &Posed, piece: usize) -> bool {
        self.resting
            .iter()
            .any(|contact| contact.posed.collider == posed.collider && contact.piece == piece)
    }

    #[inline]
    pub fn has_passed(&self, posed: &Posed) -> bool {
        self.passed.contains(&posed.collider)
    }

    pub fn add(&mut self, contact: Contact<'a>) -> Result<(), Jam<'a>> {
        if self.resting.len() == MAX_CONTACTS {
            return Err(Jam(contact.posed));
        }
        self.resting.push(contact);
        Ok(())
    }

    /// A bounce may send the particle off its contacts or into them, so sweeps must see them again.
    pub fn release_all_but_sunk(&mut self, ball: &Ball) {
        self.resting.retain(|contact| contact.lift > 3.0 * ball.skin);
    }

    /// The next leg, of at most `left` seconds.
    #[inline]
    pub fn plan(
        &mut self,
        flight: &mut Flight,
        ball: &Ball,
        now: f64,
        left: f64,
    ) -> Result<Leg, Jam<'a>> {
        let (mut span, mut halvings) = (self.span(flight, now, left), 0);
        loop {
            let Support { shift, impulse } = self.support(flight, ball, now, span)?;
            let mut path = flight.path(span);
            path.bend += shift;
            // A path that dipped behind a wall could slip past the edge of the next one.
            let dips = |contact: &Contact| {
                let floor = (contact.target - contact.lift).min(0.0) - ball.skin / 4.0;
                !contact.is_plain()
                    && [0.3, 0.7]
                        .iter()
                        .any(|&s| contact.gap(now + s * span, path.at(s), ball).metres < floor)
            };
            if !self.resting.iter().any(dips) {
                return Ok(Leg { span, path, impulse });
            }
            (span, halvings) = (span / 2.0, halvings + 1);
            if halvings == HALVINGS {
                self.give_way(ball)?;
                self.cancel_approach(flight, ball, now);
                (span, halvings) = (self.span(flight, now, left), 0);
            }
        }
    }

    /// How many of the `left` seconds the contacts hold for, before they must be found again.
    #[inline]
    fn span(&self, flight: &Flight, now: f64, left: f64) -> f64 {
        self.resting.iter().fold(left, |span, Contact { posed: Posed { motion, .. }, wall, .. }| {
            let sliding = wall.hollow_radius(DVec3::ZERO).and_then(|_| {
                let pose = motion.at(now);
                let speed = (pose.matrix3
                    * (flight.velocity - motion.velocity(now, flight.position)))
                .length();
                Some(
                    SLIDE_ANGLE * wall.hollow_radius(pose.transform_point3(flight.position))?
                        / speed,
                )
            });
            let limit = motion.slice().into_iter().chain(sliding).fold(span, f64::min);
            // Never leave a sliver, and never stall at the tip of a cone.
            if limit > 0.999 * span { span } else { limit.max(span / 256.0) }
        })
    }

    /// Finds the forces that keep the flight clear of its contacts for `span` seconds.
    #[inline]
    fn support(
        &mut self,
        flight: &mut Flight,
        ball: &Ball,
        now: f64,
        span: f64,
    ) -> Result<Support, Jam<'a>> {
        while !self.resting.is_empty() {
            self.resting
                .iter_mut()
                .for_each(|contact| contact.begin_span(now, flight.position, ball));
            let Some(support) = self.solve(flight, ball, now + span, span) else {
                self.give_way(ball)?;
                self.cancel_approach(flight, ball, now);
                continue;
            };
            let sticks = |contact: &Contact| {
                contact.rub.length() < 0.999 * contact.friction * contact.pressure()
            };
            if flight.drift == DVec3::ZERO || !self.resting.iter().any(sticks) {
                return Ok(support);
            }
            flight.drift = DVec3::ZERO;
        }
        Ok(Support::default())
    }

    /// Projected Gauss-Seidel. `None` if the contacts cannot all be met.
    fn solve(&mut self, flight: &Flight, ball: &Ball, end: f64, span: f64) -> Option<Support> {
        let decay = Decay::new(flight.drag, span);
        // A steady force that moves the end by a metre adds this much velocity.
        let rate = decay.first / decay.second;
        let (free_end, free_velocity) = (flight.path(span).at(1.0), flight.velocity_after(span));
        let (mut shift, mut forced) = (DVec3::ZERO, DVec3::ZERO);
        let single = matches!(&self.resting[..], [only] if only.is_plain());
        for _ in 0..ROUNDS {
            let mut change = 0.0;
            for contact in &mut self.resting {
                let (old, gap) = (*contact, contact.gap(end, free_end + shift, ball));
                let leverage = contact.normal.dot(gap.world_normal).max(0.5);
                contact.push = (old.push + (contact.target - gap.metres) / leverage).max(0.0);
                shift += contact.normal * (contact.push - old.push);
                forced += contact.normal * (contact.pressure() - old.pressure());
                if contact.friction > 0.0 {
                    let slip = free_velocity + forced * rate
                        - contact.posed.motion.velocity(end, free_end + shift);
                    let wanted = old.rub - slip.reject_from_normalized(contact.normal) / rate;
                    contact.rub = wanted.clamp_length_max(contact.friction * contact.pressure());
                    shift += contact.rub - old.rub;
                    forced += contact.rub - old.rub;
                }
                change +=
                    (contact.push - old.push).abs() + (contact.rub - old.rub).abs().max_element();
            }
            if single || change < 1e-3 * ball.skin {
                break;
            }
        }
        let clear = |contact: &Contact| contact.gap(end, free_end + shift, ball).metres > 0.0;
        let impulse: DVec3 = self
            .resting
            .iter()
            .map(|contact| contact.rub + contact.normal * contact.pressure() / 2.0)
            .sum();
        (single || self.resting.iter().all(clear))
            .then_some(Support { shift, impulse: impulse * rate })
    }

    /// Of two obstacles that crush a particle, one passes through it: that which it has already
    /// sunk into, or else one that moves.
    fn give_way(&mut self, ball: &Ball) -> Result<(), Jam<'a>> {
        let first = self.resting[0].posed;
        let sunk = self.resting.iter().rfind(|contact| contact.lift > 3.0 * ball.skin);
        let crusher = sunk.or_else(|| {
            self.resting.iter().rfind(|contact| contact.posed.motion.slice().is_some())
        });
        let several = self.resting.iter().any(|contact| contact.posed.collider != first.collider);
        let crusher = crusher.filter(|_| several).ok_or(Jam(first))?.posed.collider;
        self.resting.retain(|contact| contact.posed.collider != crusher);
        self.passed.push(crusher);
        Ok(())
    }

    /// Ends a leg: lets go of the contacts that did not push, and removes the velocity into the rest.
    #[inline]
    pub fn settle(&mut self, flight: &mut Flight, ball: &Ball, now: f64) {
        self.resting.retain(|contact| contact.push > 0.0);
        self.cancel_approach(flight, ball, now);
    }

    #[inline]
    pub fn cancel_approach(&self, flight: &mut Flight, ball: &Ball, now: f64) {
        let rounds = if self.resting.len() > 1 { ROUNDS } else { 1 };
        for _ in 0..rounds {
            let before = flight.velocity;
            for contact in &self.resting {
                let normal = contact.gap(now, flight.position, ball).world_normal;
                let relative =
                    flight.velocity - contact.posed.motion.velocity(now, flight.position);
                flight.velocity -= normal * relative.dot(normal).min(0.0);
            }
            if flight.velocity.abs_diff_eq(before, 1e-9) {
                break;
            }
        }
        if !self.resting.is_empty() && flight.velocity.abs_diff_eq(DVec3::ZERO, 1e-12) {
            flight.velocity = DVec3::ZERO;
        }
    }
}
