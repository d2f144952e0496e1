//! Continuous collision of one particle against the colliders, in `f64`.
//!
//! The particle's path is cut into segments. Each runs to the next time of impact, where the
//! particle bounces or gains a resting contact, and the next goes on from there. This is the
//! reference that the wide form in `wide` must agree with.

use glam::{DVec3, Vec3};

use super::collider_set::{ColliderSet, PosedCollider};
use super::events::{Event, Load};
use super::motion::Motion;
use super::resting::{PENETRATION_SLOP, RestingContacts, Segment, Wedged};
use super::trajectory::{SweptParticle, Trajectory, skin};
use crate::geometry::{Ball, Closest, Feature, Parabola, Separation};
use crate::sim::math::{Decay, GRAZING, MAX_BOUNCES, MAX_SEGMENTS, REST_TIME};

pub enum Outcome {
    /// It met nothing, so the integrator's result stands.
    Clear,
    Deflected {
        position: DVec3,
        velocity: DVec3,
    },
    Absorbed(Event),
}

/// The first feature of a collider that a segment meets.
struct Impact<'a> {
    /// The time of impact, as a fraction of the segment.
    toi: f64,
    posed: PosedCollider<'a>,
    /// The feature, and its number among those of the shape.
    feature: Feature<'a>,
    number: usize,
    /// The particle's centre then, in the shape's frame.
    local: DVec3,
}

/// One particle, part of the way through its sweep.
struct Sweeper<'s, 'a> {
    colliders: &'a ColliderSet,
    particle: &'a SweptParticle,
    trajectory: Trajectory,
    ball: Ball,
    /// Seconds into the step.
    now: f64,
    /// An acceleration into a surface times this many seconds is the speed that counts as rest.
    rest_time: f64,
    contacts: &'s mut RestingContacts<'a>,
    loads: Option<&'s mut Vec<Load>>,
    bounces: u32,
    last_met: Option<PosedCollider<'a>>,
    met_several: bool,
    /// A container that it is in, and the last point of that container's frame that was surely
    /// inside.
    container: Option<(PosedCollider<'a>, DVec3)>,
}

impl ColliderSet {
    /// Follows a trajectory from `from` to `to` seconds into the step. `on_hit` hears of each
    /// bounce, and `loads` gets each push.
    pub fn sweep(
        &self,
        particle: &SweptParticle,
        trajectory: Trajectory,
        from: f64,
        to: f64,
        on_hit: &mut dyn FnMut(Event),
        loads: Option<&mut Vec<Load>>,
    ) -> Outcome {
        let (skin, mut contacts) = (skin(&trajectory.path(to - from)), RestingContacts::default());
        let mut sweeper = Sweeper {
            colliders: self,
            particle,
            trajectory,
            ball: Ball { clearance: particle.radius + skin, skin, world_from_normal: None },
            now: from,
            rest_time: Decay::new(trajectory.drag, (to - from) * REST_TIME).first,
            contacts: &mut contacts,
            loads,
            bounces: 0,
            last_met: None,
            met_several: false,
            container: None,
        };
        for _ in 0..MAX_SEGMENTS {
            if sweeper.now >= to || (sweeper.bounces >= MAX_BOUNCES && !sweeper.met_several) {
                break;
            }
            match sweeper.advance(to, on_hit) {
                Ok(None) => {}
                Ok(Some(outcome)) => return outcome,
                Err(Wedged(posed)) => {
                    sweeper.trajectory.velocity =
                        posed.motion.velocity(sweeper.now, sweeper.trajectory.position);
                    sweeper.last_met = Some(posed);
                    break;
                }
            }
        }
        let Trajectory { mut position, velocity, .. } = sweeper.trajectory;
        if let Some(PosedCollider { motion, .. }) = sweeper.last_met.filter(|_| sweeper.now < to) {
            // It was stopped early, so it moves with the last thing that it met for the rest of the
            // step.
            position =
                (motion.at(to).inverse() * motion.at(sweeper.now)).transform_point3(position);
        }
        // In a corner as tight as the tip of a cone, contacts can fail. It then goes back to a
        // point inside.
        if let Some((posed, local)) = sweeper.container {
            let local_from_world = posed.motion.at(to);
            if !is_inside(posed, local_from_world.transform_point3(position), skin) {
                position = local_from_world.inverse().transform_point3(local);
            }
        }
        Outcome::Deflected { position, velocity }
    }

    /// Where a particle ends if it is dragged by `offset` in the course of the step, sliding along
    /// what is in its way. `None` if nothing is.
    pub fn move_and_slide(
        &self,
        particle: SweptParticle,
        start: Vec3,
        offset: Vec3,
    ) -> Option<Vec3> {
        let dt = self.model.settings.step;
        let particle =
            SweptParticle { elasticity: 0.0, friction: 0.0, absorbable: false, ..particle };
        match self.sweep(
            &particle,
            Trajectory::straight(start.into(), offset.as_dvec3() / dt),
            0.0,
            dt,
            &mut |_| {},
            None,
        ) {
            Outcome::Deflected { position, .. } => Some(position.as_vec3()),
            _ => None,
        }
    }
}

/// Whether a point of a collider's frame is inside its shape, by more than rounding.
fn is_inside(
    PosedCollider { collider, motion, .. }: PosedCollider,
    local: DVec3,
    skin: f64,
) -> bool {
    collider.place.shape.is_solid() && {
        let Closest { distance, normal } = collider.place.shape.closest(local);
        -distance > skin / 4.0 * (motion.at(0.0).matrix3.transpose() * normal).length()
    }
}

impl<'a> Sweeper<'_, 'a> {
    /// Goes one segment: to the next impact, or as far as its resting contacts can be trusted.
    #[inline]
    fn advance(
        &mut self,
        to: f64,
        on_hit: &mut dyn FnMut(Event),
    ) -> Result<Option<Outcome>, Wedged<'a>> {
        let Segment { span, path, impulse } =
            self.contacts.plan(&mut self.trajectory, &self.ball, self.now, to - self.now)?;
        let impact = self.first_impact(&path, span);
        if impact.is_none() && self.last_met.is_none() {
            return Ok(Some(Outcome::Clear));
        }
        let toi = impact.as_ref().map_or(1.0, |impact| impact.toi);
        if toi > 0.0 {
            let mut free = self.trajectory.velocity_after(span * toi);
            self.trajectory.velocity = free + impulse * toi;
            if let Some(loads) = &mut self.loads {
                for load in self.contacts.loads(self.particle.birth, 2.0 * toi / span) {
                    free += loads.push_mut(load).change;
                }
            }
            self.now = if span * toi >= to - self.now { to } else { self.now + span * toi };
            self.trajectory.position = match &impact {
                // The sweep was in the shape's frame, so that is where the position is exact.
                Some(Impact { posed, local, .. }) if posed.motion.slice().is_some() => {
                    posed.motion.at(self.now).inverse().transform_point3(*local)
                }
                _ => path.at(toi),
            };
            self.contacts.end_segment(&mut self.trajectory, &self.ball, self.now);
            // What the segment's end changed is put down to the last contact.
            if let Some(last) = self
                .loads
                .as_mut()
                .and_then(|loads| loads.last_mut())
                .filter(|last| last.birth == self.particle.birth)
            {
                last.change += self.trajectory.velocity - free;
            }
        }
        impact.map_or(Ok(None), |impact| self.respond(impact, on_hit))
    }

    /// The speed along a surface's normal below which the particle counts as resting on it.
    #[inline]
    fn rest_speed(&self, normal: DVec3, surface_velocity: DVec3) -> f64 {
        let noise = 1e-3 * surface_velocity.abs().max_element()
            + 1e-6 * self.trajectory.velocity.abs().max_element();
        (-self.trajectory.applied.dot(normal)).max(0.0) * self.rest_time
            + noise
            + self.particle.rest_speed
    }

    #[inline]
    fn first_impact(&self, path: &Parabola, span: f64) -> Option<Impact<'a>> {
        let mut first: Option<Impact<'a>> = None;
        let bounds = path.bounds().grown(self.ball.clearance + 2.0 * self.ball.skin);
        self.colliders.overlapping(&bounds, self.particle, |posed| {
            let PosedCollider { index, collider, motion } = posed;
            if self.contacts.ignores(index) {
                return;
            }
            let ball = Ball { clearance: self.ball.clearance + collider.reach, ..self.ball };
            // In a moving frame the path is no parabola, but a short piece of it is close to one.
            let pieces =
                motion.slice().map_or(1, |slice| (span / slice - 1e-6).ceil().max(1.0) as u32);
            let share = 1.0 / f64::from(pieces);
            for start in (0..pieces).map(|piece| f64::from(piece) * share) {
                if first.as_ref().is_some_and(|impact| impact.toi <= start) {
                    break;
                }
                let to_local = |s: f64| motion.to_local(self.now + s * span, path.at(s), &ball);
                let (from, ball) = to_local(start);
                let local = match ball.world_from_normal {
                    None => *path,
                    Some(_) => Parabola::through(
                        from,
                        to_local(start + share / 2.0).0,
                        to_local(start + share).0,
                    ),
                };
                collider.place.shape.features(collider.side, &local, &ball, |number, feature| {
                    if self.contacts.includes(index, number) {
                        return;
                    }
                    let limit = first
                        .as_ref()
                        .map_or(1.0, |impact| ((impact.toi - start) / share).min(1.0));
                    let separation = feature.separation(from, &ball);
                    let met = match start == 0.0 && separation.metres < 1.5 * ball.skin {
                        // A particle that starts on a feature meets it at once, or it would creep
                        // through the skin.
                        true if self.rests_on(motion, &separation) => Some(0.0),
                        true if separation.normal.dot(local.velocity) < 0.0 => {
                            feature.sweep(&local, &ball, separation, 1.0).map(|_| 0.0)
                        }
                        _ => feature.sweep(&local, &ball, separation, limit),
                    };
                    if let Some(s) = met.filter(|&s| first.is_none() || s < limit) {
                        first = Some(Impact {
                            toi: start + s * share,
                            posed,
                            feature,
                            number,
                            local: local.at(s),
                        });
                    }
                });
            }
        });
        first
    }

    /// Whether a particle that touches a feature is at rest against it, or has penetrated it.
    fn rests_on(&self, motion: &Motion, separation: &Separation) -> bool {
        let surface_velocity = motion.velocity(self.now, self.trajectory.position);
        let leaving = (self.trajectory.velocity - surface_velocity).dot(separation.world_normal);
        separation.metres < -PENETRATION_SLOP * self.ball.skin
            || leaving.abs() <= self.rest_speed(separation.world_normal, surface_velocity)
    }

    /// Answers an impact: a sink absorbs the particle, and an obstacle bounces it or brings it to
    /// rest.
    fn respond(
        &mut self,
        Impact { posed, feature, number, local, .. }: Impact<'a>,
        on_hit: &mut dyn FnMut(Event),
    ) -> Result<Option<Outcome>, Wedged<'a>> {
        let Trajectory { position, velocity, .. } = self.trajectory;
        let ball = posed.motion.to_local(self.now, position, &self.ball).1;
        let separation = feature.separation(local, &ball);
        let event = Event {
            birth: self.particle.birth,
            other: Some(posed.collider.node),
            elapsed: self.now,
            position: position.as_vec3(),
            velocity: velocity.as_vec3(),
            normal: separation.world_normal.as_vec3(),
        };
        let Some(contact) =
            self.colliders.ball_contact(posed.index, self.particle, &separation, self.now)
        else {
            return Ok(Some(Outcome::Absorbed(event)));
        };
        self.met_several |=
            self.last_met.replace(posed).is_some_and(|last| last.index != posed.index);
        // Only the inner features of a solid shape are numbered above 0.
        if number > 0 && is_inside(posed, local, ball.skin) {
            self.container = Some((posed, local));
        }

        let surface_velocity = posed.motion.velocity(self.now, position);
        let relative = velocity - surface_velocity;
        let approach = -relative.dot(contact.normal);
        let mut rest_speed = self.rest_speed(contact.normal, surface_velocity);
        if approach > rest_speed {
            on_hit(event);
        }
        if self.bounces >= MAX_BOUNCES {
            // Between two obstacles that close on it, a particle would bounce ever faster.
            rest_speed = f64::INFINITY;
        } else if feature.concave_radius(local).is_some() {
            rest_speed = rest_speed.max(GRAZING * contact.slip(relative).length());
        }
        if approach > 0.0 {
            self.trajectory.velocity = surface_velocity + contact.impact(relative, rest_speed);
        }
        self.trajectory.position_error = contact.slip(self.trajectory.position_error);

        let rests = contact.rebound(approach, rest_speed) == 0.0;
        if !rests {
            self.bounces += 1;
            self.contacts.release_all_but_penetrating(&self.ball);
        }
        if rests || contact.separation < -PENETRATION_SLOP * ball.skin {
            self.contacts.add(contact, posed, number, feature)?;
        }
        self.contacts.cancel_approach(&mut self.trajectory, &self.ball, self.now);
        if let Some(loads) = &mut self.loads {
            let (birth, change) = (self.particle.birth, self.trajectory.velocity - velocity);
            loads.push(Load { birth, other: posed.collider.node, normal: contact.normal, change });
        }
        Ok(None)
    }
}
