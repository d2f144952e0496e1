//! Resting and sliding contact, with Coulomb friction.
//!
//! Each contact pushes just enough to keep the particle clear at the end of a span. Half of that
//! normal_shift acts at the start, and the rest is found at the end, by removing the velocity into the
//! feature. That is RATTLE (Andersen, 1983), so sliding round a bowl keeps its energy.

use glam::DVec3;

use super::collider_set::PosedCollider;
use super::trajectory::Trajectory;
use crate::geometry::{Ball, Feature, Parabola, Separation};
use crate::sim::math::{Decay, MAX_CONTACTS, SLIDE_ANGLE};

/// Rounds of solving contacts one after another. Two features at 30° to each other need about 30.
const ROUNDS: usize = 64;

/// Skins of overlap that rounding cannot explain, and that a contact must mend.
pub const PENETRATION_SLOP: f64 = 0.5;

/// A span is halved at most this many times to keep its path clear of a curved or turning feature.
const HALVINGS: usize = 12;

/// The particle has nowhere to go, and stays put in this obstacle's frame.
pub struct Jam<'a>(pub &'a PosedCollider);

#[derive(Clone, Copy)]
pub struct RestingContact<'a> {
    posed: &'a PosedCollider,
    piece: usize,
    feature: Feature<'a>,
    friction: f64,
    /// The rest is for the current span. This is the feature, or its tangent plane at the start.
    tangent: Feature<'a>,
    normal: DVec3,
    /// The separation to end with, in metres.
    target: f64,
    /// The part of the normal_shift that only mends an overlap, and so gives no velocity.
    penetration: f64,
    /// How far the normal force and friction move the end of the span.
    normal_shift: f64,
    friction_shift: DVec3,
}

impl<'a> RestingContact<'a> {
    pub fn new(
        posed: &'a PosedCollider,
        piece: usize,
        feature: Feature<'a>,
        friction: f64,
    ) -> Self {
        Self {
            posed,
            piece,
            feature,
            friction,
            tangent: feature,
            normal: DVec3::Y,
            target: 0.0,
            penetration: 0.0,
            normal_shift: 0.0,
            friction_shift: DVec3::ZERO,
        }
    }

    #[inline]
    fn separation(&self, elapsed: f64, position: DVec3, ball: &Ball) -> Separation {
        let (local, ball) = self.posed.motion.to_local(elapsed, position, ball);
        self.tangent.separation(local, &ball)
    }

    fn begin_span(&mut self, now: f64, position: DVec3, ball: &Ball) {
        let (local, ball) = self.posed.motion.to_local(now, position, ball);
        let separation = self.feature.separation(local, &ball);
        // Resting a skin above where sweeps hit keeps a slider off the edges of level neighbours.
        // Any separation near that will do, so rounding cannot make it jitter.
        let target = if separation.metres < 0.5 * ball.skin {
            ball.skin
        } else {
            separation.metres.min(1.4 * ball.skin)
        };
        let (tangent, penetration) =
            (self.feature.tangent(local, &separation), (target - separation.metres).max(0.0));
        *self = Self {
            tangent,
            normal: separation.world_normal,
            target,
            penetration,
            normal_shift: 0.0,
            friction_shift: DVec3::ZERO,
            ..*self
        };
    }

    /// Whether it is flat and still, so that a parabola follows it exactly.
    fn is_plain(&self) -> bool {
        self.posed.motion.slice().is_none() && matches!(self.tangent, Feature::Flat { .. })
    }

    fn pressure(&self) -> f64 {
        (self.normal_shift - self.penetration).max(0.0)
    }
}

/// What the contacts add to the end of a free trajectory, and to its velocity there.
#[derive(Default)]
struct Support {
    shift: DVec3,
    impulse: DVec3,
}

/// A stretch of a trajectory that stays clear of its contacts.
pub struct Segment {
    /// Seconds.
    pub span: f64,
    pub path: Parabola,
    /// The velocity that the contacts add over the whole of it.
    pub impulse: DVec3,
}

#[derive(Default)]
pub struct RestingContacts<'a> {
    resting: smallvec::SmallVec<[RestingContact<'a>; 2]>,
    /// Obstacles that crushed the particle, and go through it for the rest of the step.
    passed: Vec<usize>,
}

impl<'a> RestingContacts<'a> {
    #[inline]
    pub fn includes(&self, posed: &PosedCollider, piece: usize) -> bool {
        self.resting
            .iter()
            .any(|contact| contact.posed.collider == posed.collider && contact.piece == piece)
    }

    #[inline]
    pub fn has_passed(&self, posed: &PosedCollider) -> bool {
        self.passed.contains(&posed.collider)
    }

    pub fn add(&mut self, contact: RestingContact<'a>) -> Result<(), Jam<'a>> {
        if self.resting.len() == MAX_CONTACTS {
            return Err(Jam(contact.posed));
        }
        self.resting.push(contact);
        Ok(())
    }

    /// A bounce may send the particle off its contacts or into them, so sweeps must see them again.
    pub fn release_all_but_sunk(&mut self, ball: &Ball) {
        self.resting.retain(|contact| contact.penetration > 3.0 * ball.skin);
    }

    /// The next segment, of at most `left` seconds.
    #[inline]
    pub fn plan(
        &mut self,
        trajectory: &mut Trajectory,
        ball: &Ball,
        now: f64,
        left: f64,
    ) -> Result<Segment, Jam<'a>> {
        let (mut span, mut halvings) = (self.span(trajectory, now, left), 0);
        loop {
            let Support { shift, impulse } = self.tangent(trajectory, ball, now, span)?;
            let mut path = trajectory.path(span);
            path.bend += shift;
            // A path that dipped behind a feature could slip past the edge of the next one.
            let dips = |contact: &RestingContact| {
                let floor = (contact.target - contact.penetration).min(0.0) - ball.skin / 4.0;
                !contact.is_plain()
                    && [0.3, 0.7].iter().any(|&s| {
                        contact.separation(now + s * span, path.at(s), ball).metres < floor
                    })
            };
            if !self.resting.iter().any(dips) {
                return Ok(Segment { span, path, impulse });
            }
            (span, halvings) = (span / 2.0, halvings + 1);
            if halvings == HALVINGS {
                self.give_way(ball)?;
                self.cancel_approach(trajectory, ball, now);
                (span, halvings) = (self.span(trajectory, now, left), 0);
            }
        }
    }

    /// How many of the `left` seconds the contacts hold for, before they must be found again.
    #[inline]
    fn span(&self, trajectory: &Trajectory, now: f64, left: f64) -> f64 {
        self.resting.iter().fold(
            left,
            |span, RestingContact { posed: PosedCollider { motion, .. }, feature, .. }| {
                let sliding = feature.concave_radius(DVec3::ZERO).and_then(|_| {
                    let pose = motion.at(now);
                    let speed = (pose.matrix3
                        * (trajectory.velocity - motion.velocity(now, trajectory.position)))
                    .length();
                    Some(
                        SLIDE_ANGLE
                            * feature.concave_radius(pose.transform_point3(trajectory.position))?
                            / speed,
                    )
                });
                let limit = motion.slice().into_iter().chain(sliding).fold(span, f64::min);
                // Never leave a sliver, and never stall at the tip of a cone.
                if limit > 0.999 * span { span } else { limit.max(span / 256.0) }
            },
        )
    }

    /// Finds the forces that keep the trajectory clear of its contacts for `span` seconds.
    #[inline]
    fn tangent(
        &mut self,
        trajectory: &mut Trajectory,
        ball: &Ball,
        now: f64,
        span: f64,
    ) -> Result<Support, Jam<'a>> {
        while !self.resting.is_empty() {
            self.resting
                .iter_mut()
                .for_each(|contact| contact.begin_span(now, trajectory.position, ball));
            let Some(tangent) = self.solve(trajectory, ball, now + span, span) else {
                self.give_way(ball)?;
                self.cancel_approach(trajectory, ball, now);
                continue;
            };
            let sticks = |contact: &RestingContact| {
                contact.friction_shift.length() < 0.999 * contact.friction * contact.pressure()
            };
            if trajectory.drift == DVec3::ZERO || !self.resting.iter().any(sticks) {
                return Ok(tangent);
            }
            trajectory.drift = DVec3::ZERO;
        }
        Ok(Support::default())
    }

    /// Projected Gauss-Seidel. `None` if the contacts cannot all be met.
    fn solve(
        &mut self,
        trajectory: &Trajectory,
        ball: &Ball,
        end: f64,
        span: f64,
    ) -> Option<Support> {
        let decay = Decay::new(trajectory.drag, span);
        // A steady force that moves the end by a metre adds this much velocity.
        let rate = decay.first / decay.second;
        let (free_end, free_velocity) =
            (trajectory.path(span).at(1.0), trajectory.velocity_after(span));
        let (mut shift, mut forced) = (DVec3::ZERO, DVec3::ZERO);
        let single = matches!(&self.resting[..], [only] if only.is_plain());
        for _ in 0..ROUNDS {
            let mut change = 0.0;
            for contact in &mut self.resting {
                let (old, separation) = (*contact, contact.separation(end, free_end + shift, ball));
                let leverage = contact.normal.dot(separation.world_normal).max(0.5);
                contact.normal_shift =
                    (old.normal_shift + (contact.target - separation.metres) / leverage).max(0.0);
                shift += contact.normal * (contact.normal_shift - old.normal_shift);
                forced += contact.normal * (contact.pressure() - old.pressure());
                if contact.friction > 0.0 {
                    let slip = free_velocity + forced * rate
                        - contact.posed.motion.velocity(end, free_end + shift);
                    let wanted =
                        old.friction_shift - slip.reject_from_normalized(contact.normal) / rate;
                    contact.friction_shift =
                        wanted.clamp_length_max(contact.friction * contact.pressure());
                    shift += contact.friction_shift - old.friction_shift;
                    forced += contact.friction_shift - old.friction_shift;
                }
                change += (contact.normal_shift - old.normal_shift).abs()
                    + (contact.friction_shift - old.friction_shift).abs().max_element();
            }
            if single || change < 1e-3 * ball.skin {
                break;
            }
        }
        let clear =
            |contact: &RestingContact| contact.separation(end, free_end + shift, ball).metres > 0.0;
        let impulse: DVec3 = self
            .resting
            .iter()
            .map(|contact| contact.friction_shift + contact.normal * contact.pressure() / 2.0)
            .sum();
        (single || self.resting.iter().all(clear))
            .then_some(Support { shift, impulse: impulse * rate })
    }

    /// Of two obstacles that crush a particle, one passes through it: that which it has already
    /// sunk into, or else one that moves.
    fn give_way(&mut self, ball: &Ball) -> Result<(), Jam<'a>> {
        let first = self.resting[0].posed;
        let sunk = self.resting.iter().rfind(|contact| contact.penetration > 3.0 * ball.skin);
        let crusher = sunk.or_else(|| {
            self.resting.iter().rfind(|contact| contact.posed.motion.slice().is_some())
        });
        let several = self.resting.iter().any(|contact| contact.posed.collider != first.collider);
        let crusher = crusher.filter(|_| several).ok_or(Jam(first))?.posed.collider;
        self.resting.retain(|contact| contact.posed.collider != crusher);
        self.passed.push(crusher);
        Ok(())
    }

    /// Ends a segment: lets go of the contacts that did not normal_shift, and removes the velocity into the rest.
    #[inline]
    pub fn settle(&mut self, trajectory: &mut Trajectory, ball: &Ball, now: f64) {
        self.resting.retain(|contact| contact.normal_shift > 0.0);
        self.cancel_approach(trajectory, ball, now);
    }

    #[inline]
    pub fn cancel_approach(&self, trajectory: &mut Trajectory, ball: &Ball, now: f64) {
        let rounds = if self.resting.len() > 1 { ROUNDS } else { 1 };
        for _ in 0..rounds {
            let before = trajectory.velocity;
            for contact in &self.resting {
                let normal = contact.separation(now, trajectory.position, ball).world_normal;
                let relative =
                    trajectory.velocity - contact.posed.motion.velocity(now, trajectory.position);
                trajectory.velocity -= normal * relative.dot(normal).min(0.0);
            }
            if trajectory.velocity.abs_diff_eq(before, 1e-9) {
                break;
            }
        }
        if !self.resting.is_empty() && trajectory.velocity.abs_diff_eq(DVec3::ZERO, 1e-12) {
            trajectory.velocity = DVec3::ZERO;
        }
    }
}
