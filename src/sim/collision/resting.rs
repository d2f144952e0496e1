//! The resting and sliding contacts of one particle, during its continuous collision.
//!
//! Each contact pushes just enough to keep the particle clear at the end of a segment. Half of that
//! impulse acts at the start, and the rest is found at the end, by removing the velocity into the
//! surface. That is RATTLE (Andersen, 1983), so sliding round a bowl keeps its energy.

use glam::DVec3;
use smallvec::SmallVec;

use super::collider_set::PosedCollider;
use super::contact::Contact;
use super::events::Load;
use super::trajectory::Trajectory;
use crate::geometry::{Ball, Feature, Parabola, Separation};
use crate::sim::math::{Decay, MAX_CONTACTS, SLIDE_ANGLE};

/// Rounds of solving contacts one after another. Two surfaces at 30° to each other need about 30.
const ROUNDS: usize = 64;

/// The penetration, in skins, that rounding can explain. A contact must mend any more.
pub const PENETRATION_SLOP: f64 = 0.5;

/// A segment is halved at most this many times to keep its path clear of a curved or turning
/// surface.
const HALVINGS: usize = 12;

/// The particle has nowhere to go, and stays put in this obstacle's frame.
pub struct Wedged<'a>(pub PosedCollider<'a>);

/// A contact that lasts, with what the solver has found for it in the current segment.
struct RestingContact<'a> {
    contact: Contact<DVec3>,
    posed: PosedCollider<'a>,
    feature: Feature<'a>,
    number: usize,
    /// What the particle slides on: the feature, or its tangent plane at the start of the segment.
    tangent: Feature<'a>,
    /// The separation to end the segment with, and how far short of that it began, in metres.
    target: f64,
    penetration: f64,
    /// The normal and the friction impulse, as the metres by which each moves the segment's end.
    normal_shift: f64,
    friction_shift: DVec3,
}

impl RestingContact<'_> {
    #[inline]
    fn separation(&self, elapsed: f64, position: DVec3, ball: &Ball) -> Separation {
        let (local, ball) = self.posed.motion.to_local(elapsed, position, ball);
        self.tangent.separation(local, &ball)
    }

    fn begin_segment(&mut self, now: f64, position: DVec3, ball: &Ball) {
        let (local, ball) = self.posed.motion.to_local(now, position, ball);
        let separation @ Separation { metres, .. } = self.feature.separation(local, &ball);
        // It rests one skin above where sweeps hit, so that it slides over the edges between level
        // triangles. Any separation near that will do, so rounding cannot make it jitter.
        self.target =
            if metres < 0.5 * ball.skin { ball.skin } else { metres.min(1.4 * ball.skin) };
        (self.tangent, self.penetration) =
            (self.feature.tangent(local, &separation), (self.target - metres).max(0.0));
        (self.contact.normal, self.contact.separation) = (separation.world_normal, metres);
        (self.normal_shift, self.friction_shift) = (0.0, DVec3::ZERO);
    }

    /// Whether it is flat and static, so that a parabola follows it exactly.
    fn is_flat(&self) -> bool {
        self.posed.motion.slice().is_none() && matches!(self.tangent, Feature::Flat { .. })
    }

    fn is_penetrating(&self, ball: &Ball) -> bool {
        self.penetration > 3.0 * ball.skin
    }

    /// The normal shift, less the part that only mends a penetration. That part gives no velocity
    /// and allows no friction.
    fn normal_impulse(&self) -> f64 {
        (self.normal_shift - self.penetration).max(0.0)
    }
}

/// A stretch of a trajectory that stays clear of its resting contacts.
pub struct Segment {
    /// Seconds.
    pub span: f64,
    pub path: Parabola,
    /// The velocity that the contacts add over the whole of it.
    pub impulse: DVec3,
}

#[derive(Default)]
pub struct RestingContacts<'a> {
    resting: SmallVec<[RestingContact<'a>; MAX_CONTACTS]>,
    /// The obstacles that crushed the particle, and pass through it for the rest of the step.
    ignored: SmallVec<[usize; 4]>,
}

impl<'a> RestingContacts<'a> {
    #[inline]
    pub fn includes(&self, collider: usize, feature: usize) -> bool {
        self.resting
            .iter()
            .any(|resting| resting.posed.index == collider && resting.number == feature)
    }

    #[inline]
    pub fn ignores(&self, collider: usize) -> bool {
        self.ignored.contains(&collider)
    }

    pub fn add(
        &mut self,
        contact: Contact<DVec3>,
        posed: PosedCollider<'a>,
        number: usize,
        feature: Feature<'a>,
    ) -> Result<(), Wedged<'a>> {
        if self.resting.len() == MAX_CONTACTS {
            return Err(Wedged(posed));
        }
        let (target, penetration, normal_shift, friction_shift) = (0.0, 0.0, 0.0, DVec3::ZERO);
        self.resting.push(RestingContact {
            contact,
            posed,
            feature,
            number,
            tangent: feature,
            target,
            penetration,
            normal_shift,
            friction_shift,
        });
        Ok(())
    }

    /// The pushes of the segment that was planned last. Each metre of shift adds `rate` m/s.
    pub fn loads(&self, birth: u64, rate: f64) -> impl Iterator<Item = Load> {
        self.resting.iter().map(move |resting| {
            let (other, normal) = (resting.posed.collider.node, resting.contact.normal);
            Load {
                birth,
                other,
                normal,
                change: (resting.friction_shift + normal * resting.normal_impulse()) * rate,
            }
        })
    }

    /// A bounce may send the particle off its contacts or into them, so sweeps must see them again.
    pub fn release_all_but_penetrating(&mut self, ball: &Ball) {
        self.resting.retain(|resting| resting.is_penetrating(ball));
    }

    /// The next segment, of at most `left` seconds.
    #[inline]
    pub fn plan(
        &mut self,
        trajectory: &mut Trajectory,
        ball: &Ball,
        now: f64,
        left: f64,
    ) -> Result<Segment, Wedged<'a>> {
        let (mut span, mut halvings) = (self.valid_span(trajectory, now, left), 0);
        loop {
            let (shift, impulse) = self.reactions(trajectory, ball, now, span)?;
            let mut path = trajectory.path(span);
            path.bend += shift;
            // A path that dipped behind one feature could slip past the edge of the next.
            let dips = |resting: &RestingContact| {
                let floor = (resting.target - resting.penetration).min(0.0) - ball.skin / 4.0;
                !resting.is_flat()
                    && [0.3, 0.7].iter().any(|&s| {
                        resting.separation(now + s * span, path.at(s), ball).metres < floor
                    })
            };
            if !self.resting.iter().any(dips) {
                return Ok(Segment { span, path, impulse });
            }
            (span, halvings) = (span / 2.0, halvings + 1);
            if halvings == HALVINGS {
                self.resolve_crush(ball)?;
                self.cancel_approach(trajectory, ball, now);
                (span, halvings) = (self.valid_span(trajectory, now, left), 0);
            }
        }
    }

    /// How many of the `left` seconds the contacts hold for, before they must be found again.
    #[inline]
    fn valid_span(&self, trajectory: &Trajectory, now: f64, left: f64) -> f64 {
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
                // Never leave a sliver of time, and never stall at the tip of a cone.
                if limit > 0.999 * span { span } else { limit.max(span / 256.0) }
            },
        )
    }

    /// What the contacts add to the trajectory's position and velocity after `span` seconds.
    #[inline]
    fn reactions(
        &mut self,
        trajectory: &mut Trajectory,
        ball: &Ball,
        now: f64,
        span: f64,
    ) -> Result<(DVec3, DVec3), Wedged<'a>> {
        while !self.resting.is_empty() {
            self.resting
                .iter_mut()
                .for_each(|resting| resting.begin_segment(now, trajectory.position, ball));
            let Some(reactions) = self.solve(trajectory, ball, now + span, span) else {
                self.resolve_crush(ball)?;
                self.cancel_approach(trajectory, ball, now);
                continue;
            };
            // A particle that static friction holds must not creep by the integrator's error.
            let sticks = |resting: &RestingContact| {
                resting.friction_shift.length()
                    < 0.999 * resting.contact.coefficients.friction * resting.normal_impulse()
            };
            if trajectory.position_error == DVec3::ZERO || !self.resting.iter().any(sticks) {
                return Ok(reactions);
            }
            trajectory.position_error = DVec3::ZERO;
        }
        Ok((DVec3::ZERO, DVec3::ZERO))
    }

    /// Projected Gauss-Seidel, with accumulated impulses. `None` if the contacts cannot all be met.
    fn solve(
        &mut self,
        trajectory: &Trajectory,
        ball: &Ball,
        end: f64,
        span: f64,
    ) -> Option<(DVec3, DVec3)> {
        let decay = Decay::new(trajectory.drag, span);
        // A steady force that moves the end by a metre adds this much velocity.
        let rate = decay.first / decay.second;
        let (free_end, free_velocity) =
            (trajectory.path(span).at(1.0), trajectory.velocity_after(span));
        // The shift of the end, and the part of it that changes the velocity.
        let (mut shift, mut forced) = (DVec3::ZERO, DVec3::ZERO);
        let single = matches!(&self.resting[..], [only] if only.is_flat());
        for _ in 0..ROUNDS {
            let mut change = 0.0;
            for resting in &mut self.resting {
                let (old_shift, old_impulse, old_friction) =
                    (resting.normal_shift, resting.normal_impulse(), resting.friction_shift);
                let (normal, at_end) =
                    (resting.contact.normal, resting.separation(end, free_end + shift, ball));
                let leverage = normal.dot(at_end.world_normal).max(0.5);
                resting.normal_shift =
                    (old_shift + (resting.target - at_end.metres) / leverage).max(0.0);
                shift += normal * (resting.normal_shift - old_shift);
                forced += normal * (resting.normal_impulse() - old_impulse);
                if resting.contact.coefficients.friction > 0.0 {
                    let relative = free_velocity + forced * rate
                        - resting.posed.motion.velocity(end, free_end + shift);
                    let frictionless_slip = resting.contact.slip(relative) / rate - old_friction;
                    resting.friction_shift = resting
                        .contact
                        .friction_impulse(frictionless_slip, resting.normal_impulse());
                    shift += resting.friction_shift - old_friction;
                    forced += resting.friction_shift - old_friction;
                }
                change += (resting.normal_shift - old_shift).abs()
                    + (resting.friction_shift - old_friction).abs().max_element();
            }
            if single || change < 1e-3 * ball.skin {
                break;
            }
        }
        let is_clear =
            |resting: &RestingContact| resting.separation(end, free_end + shift, ball).metres > 0.0;
        let impulse: DVec3 = self
            .resting
            .iter()
            .map(|resting| {
                resting.friction_shift + resting.contact.normal * resting.normal_impulse() / 2.0
            })
            .sum();
        (single || self.resting.iter().all(is_clear)).then_some((shift, impulse * rate))
    }

    /// Of two obstacles that crush a particle, one passes through it: the one that it has already
    /// penetrated, or else one that moves.
    fn resolve_crush(&mut self, ball: &Ball) -> Result<(), Wedged<'a>> {
        let first = self.resting[0].posed;
        let penetrated = self.resting.iter().rfind(|resting| resting.is_penetrating(ball));
        let crusher = penetrated.or_else(|| {
            self.resting.iter().rfind(|resting| resting.posed.motion.slice().is_some())
        });
        let several = self.resting.iter().any(|resting| resting.posed.index != first.index);
        let crusher = crusher.filter(|_| several).ok_or(Wedged(first))?.posed.index;
        self.resting.retain(|resting| resting.posed.index != crusher);
        self.ignored.push(crusher);
        Ok(())
    }

    /// Drops the contacts that did not push, and removes the velocity into the rest.
    #[inline]
    pub fn end_segment(&mut self, trajectory: &mut Trajectory, ball: &Ball, now: f64) {
        self.resting.retain(|resting| resting.normal_shift > 0.0);
        self.cancel_approach(trajectory, ball, now);
    }

    /// Removes the velocity into each contact.
    #[inline]
    pub fn cancel_approach(&self, trajectory: &mut Trajectory, ball: &Ball, now: f64) {
        let rounds = if self.resting.len() > 1 { ROUNDS } else { 1 };
        // Along one contact, the integrator's error would lead into the other.
        if rounds > 1 {
            trajectory.position_error = DVec3::ZERO;
        }
        for _ in 0..rounds {
            let before = trajectory.velocity;
            for resting in &self.resting {
                let normal = resting.separation(now, trajectory.position, ball).world_normal;
                let relative =
                    trajectory.velocity - resting.posed.motion.velocity(now, trajectory.position);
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
