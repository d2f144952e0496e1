//! Flies one particle through a step: sweep, bounce or come to rest, and go on.

use glam::{DVec3, Vec3};

use super::collider_set::{ColliderSet, PosedCollider};
use super::events::Event;
use super::resting::{Jam, PENETRATION_SLOP, RestingContact, RestingContacts, Segment};
use super::trajectory::{SweptParticle, Trajectory, skin};
use crate::geometry::{Ball, Closest, Feature, Parabola, Separation};
use crate::sim::math::{Decay, GRAZING, MAX_BOUNCES, MAX_SEGMENTS, REST_TIME};
use crate::sim::model::Role;

pub enum Outcome {
    /// It met nothing, so the integrator's result stands.
    Clear,
    Deflected {
        position: DVec3,
        velocity: DVec3,
    },
    Absorbed(Event),
}

/// The first feature on a path.
struct Hit<'a> {
    /// How far toi the path, from 0 to 1.
    toi: f64,
    posed: &'a PosedCollider,
    piece: usize,
    feature: Feature<'a>,
    /// The particle's centre then, in the shape's frame.
    local: DVec3,
}

struct Sweeper<'s, 'a> {
    colliders: &'a ColliderSet,
    particle: &'s SweptParticle,
    trajectory: Trajectory,
    ball: Ball,
    /// Seconds into the step.
    now: f64,
    /// How long an acceleration acts for within the time that counts as rest, in seconds.
    moment: f64,
    contacts: RestingContacts<'a>,
    bounces: u32,
    last_met: Option<&'a PosedCollider>,
    met_several: bool,
    /// A container that it is in, and the last place in that container's frame where it surely was.
    home: Option<(&'a PosedCollider, DVec3)>,
}

impl ColliderSet {
    /// Follows a trajectory from `from` to `to` seconds into the step. `bounced` hears of each bounce.
    pub fn sweep(
        &self,
        particle: &SweptParticle,
        trajectory: Trajectory,
        from: f64,
        to: f64,
        bounced: &mut dyn FnMut(Event),
    ) -> Outcome {
        let skin = skin(&trajectory.path(to - from));
        let mut sweeper = Sweeper {
            colliders: self,
            particle,
            trajectory,
            ball: Ball { clearance: particle.radius + skin, skin, world_from_normal: None },
            now: from,
            moment: Decay::new(trajectory.drag, (to - from) * REST_TIME).first,
            contacts: RestingContacts::default(),
            bounces: 0,
            last_met: None,
            met_several: false,
            home: None,
        };
        for _ in 0..MAX_SEGMENTS {
            if sweeper.now >= to || (sweeper.bounces >= MAX_BOUNCES && !sweeper.met_several) {
                break;
            }
            match sweeper.segment(to, bounced) {
                Ok(None) => {}
                Ok(Some(outcome)) => return outcome,
                Err(Jam(posed)) => {
                    sweeper.trajectory.velocity =
                        posed.motion.velocity(sweeper.now, sweeper.trajectory.position);
                    sweeper.last_met = Some(posed);
                    break;
                }
            }
        }
        let Trajectory { mut position, velocity, .. } = sweeper.trajectory;
        if let Some(PosedCollider { motion, .. }) = sweeper.last_met.filter(|_| sweeper.now < to) {
            // It waits out the step on the last thing that it met.
            position =
                (motion.at(to).inverse() * motion.at(sweeper.now)).transform_point3(position);
        }
        // In a corner as tight as the tip of a cone, contacts can fail. Going back never does.
        if let Some((posed, local)) = sweeper.home {
            let local_from_world = posed.motion.at(to);
            if !self.holds(posed, local_from_world.transform_point3(position), skin) {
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
        ) {
            Outcome::Deflected { position, .. } => Some(position.as_vec3()),
            _ => None,
        }
    }

    /// Whether a point of a collider's frame is inside its shape, by more than rounding.
    fn holds(&self, posed: &PosedCollider, local: DVec3, skin: f64) -> bool {
        let shape = &self.model.colliders[posed.collider].place.shape;
        shape.is_solid() && {
            let Closest { distance, normal } = shape.closest(local);
            -distance > skin / 4.0 * (posed.motion.at(0.0).matrix3.transpose() * normal).length()
        }
    }
}

impl<'a> Sweeper<'_, 'a> {
    /// Goes as far as the next hit, or as far as its resting contacts can be trusted.
    #[inline]
    fn segment(
        &mut self,
        to: f64,
        bounced: &mut dyn FnMut(Event),
    ) -> Result<Option<Outcome>, Jam<'a>> {
        let Segment { span, path, impulse } =
            self.contacts.plan(&mut self.trajectory, &self.ball, self.now, to - self.now)?;
        let hit = self.first_hit(&path, span);
        if hit.is_none() && self.last_met.is_none() {
            return Ok(Some(Outcome::Clear));
        }
        let toi = hit.as_ref().map_or(1.0, |hit| hit.toi);
        if toi > 0.0 {
            self.trajectory.velocity = self.trajectory.velocity_after(span * toi) + impulse * toi;
            self.now = if span * toi >= to - self.now { to } else { self.now + span * toi };
            self.trajectory.position = match &hit {
                // The sweep was in the shape's frame, so that is where the place is exact.
                Some(hit) if hit.posed.motion.slice().is_some() => {
                    hit.posed.motion.at(self.now).inverse().transform_point3(hit.local)
                }
                _ => path.at(toi),
            };
            self.contacts.settle(&mut self.trajectory, &self.ball, self.now);
        }
        hit.map_or(Ok(None), |hit| self.meet(hit, bounced))
    }

    /// The speed away from a feature, or into it, below which a particle counts as resting on it.
    #[inline]
    fn rest_speed(&self, normal: DVec3, surface: DVec3) -> f64 {
        let noise = 1e-3 * surface.abs().max_element()
            + 1e-6 * self.trajectory.velocity.abs().max_element();
        (-self.trajectory.applied.dot(normal)).max(0.0) * self.moment + noise
    }

    #[inline]
    fn first_hit(&self, path: &Parabola, span: f64) -> Option<Hit<'a>> {
        let mut first: Option<Hit<'a>> = None;
        let bounds = path.bounds().grown(self.ball.clearance + 2.0 * self.ball.skin);
        self.colliders.overlapping(&bounds, self.particle, |posed, collider| {
            if self.contacts.has_passed(posed) {
                return;
            }
            let ball = Ball { clearance: self.ball.clearance + collider.reach, ..self.ball };
            // In a moving frame the path is no parabola, but a short piece of it is close to one.
            let pieces = posed
                .motion
                .slice()
                .map_or(1, |slice| (span / slice - 1e-6).ceil().max(1.0) as u32);
            let share = 1.0 / f64::from(pieces);
            for start in (0..pieces).map(|piece| f64::from(piece) * share) {
                if first.as_ref().is_some_and(|hit| hit.toi <= start) {
                    break;
                }
                let to_local =
                    |s: f64| posed.motion.to_local(self.now + s * span, path.at(s), &ball);
                let (from, ball) = to_local(start);
                let local = match ball.world_from_normal {
                    None => *path,
                    Some(_) => Parabola::through(
                        from,
                        to_local(start + share / 2.0).0,
                        to_local(start + share).0,
                    ),
                };
                collider.place.shape.features(collider.side, &local, &ball, |piece, feature| {
                    if self.contacts.includes(posed, piece) {
                        return;
                    }
                    let limit =
                        first.as_ref().map_or(1.0, |hit| ((hit.toi - start) / share).min(1.0));
                    let separation = feature.separation(from, &ball);
                    let met = match start == 0.0 && separation.metres < 1.5 * ball.skin {
                        // One that starts on a feature meets it at once, or it would creep in the skin.
                        true if self.lies_on(posed, &separation) => Some(0.0),
                        true if separation.normal.dot(local.velocity) < 0.0 => {
                            feature.sweep(&local, &ball, separation, 1.0).map(|_| 0.0)
                        }
                        _ => feature.sweep(&local, &ball, separation, limit),
                    };
                    if let Some(s) = met.filter(|&s| first.is_none() || s < limit) {
                        first = Some(Hit {
                            toi: start + s * share,
                            posed,
                            piece,
                            feature,
                            local: local.at(s),
                        });
                    }
                });
            }
        });
        first
    }

    /// Whether a particle that touches a feature is at rest against it, or has sunk into it.
    fn lies_on(&self, posed: &PosedCollider, separation: &Separation) -> bool {
        let surface = posed.motion.velocity(self.now, self.trajectory.position);
        let leaving = (self.trajectory.velocity - surface).dot(separation.world_normal);
        let sunk = separation.metres < -PENETRATION_SLOP * self.ball.skin;
        sunk || leaving.abs() <= self.rest_speed(separation.world_normal, surface)
    }

    fn meet(
        &mut self,
        hit: Hit<'a>,
        bounced: &mut dyn FnMut(Event),
    ) -> Result<Option<Outcome>, Jam<'a>> {
        let Trajectory { position, velocity, .. } = self.trajectory;
        let ball = hit.posed.motion.to_local(self.now, position, &self.ball).1;
        let separation = hit.feature.separation(hit.local, &ball);
        let normal = separation.world_normal;
        let event = Event {
            birth: self.particle.birth,
            other: Some(self.colliders.model.colliders[hit.posed.collider].node),
            elapsed: self.now,
            position: position.as_vec3(),
            velocity: velocity.as_vec3(),
            normal: normal.as_vec3(),
        };
        let Role::Obstacle(obstacle) = &self.colliders.model.colliders[hit.posed.collider].role
        else {
            return Ok(Some(Outcome::Absorbed(event)));
        };
        let obstacle = obstacle.at(self.colliders.time + self.now);
        let friction = self.particle.friction * f64::from(obstacle.friction);
        // Between two obstacles that close on it, a particle would bounce ever faster.
        let elasticity = if self.bounces < MAX_BOUNCES {
            self.particle.elasticity * f64::from(obstacle.elasticity)
        } else {
            0.0
        };
        self.met_several |= self
            .last_met
            .replace(hit.posed)
            .is_some_and(|last| last.collider != hit.posed.collider);

        // Only the inner features of a solid shape are numbered above 0.
        if hit.piece > 0 && self.colliders.holds(hit.posed, hit.local, ball.skin) {
            self.home = Some((hit.posed, hit.local));
        }

        let surface = hit.posed.motion.velocity(self.now, position);
        let relative = velocity - surface;
        let (approach, rest_speed) = (-relative.dot(normal), self.rest_speed(normal, surface));
        let sliding = relative + normal * approach;
        let grazes = hit.feature.concave_radius(hit.local).is_some()
            && elasticity * approach < GRAZING * sliding.length();
        let rests = elasticity * approach <= rest_speed || grazes;
        if approach > 0.0 {
            let impulse = approach * (1.0 + if rests { 0.0 } else { elasticity });
            self.trajectory.velocity +=
                normal * impulse - sliding.clamp_length_max(friction * impulse);
        }
        self.trajectory.drift -= normal * self.trajectory.drift.dot(normal);
        if approach > rest_speed {
            bounced(event);
        }
        if !rests {
            self.bounces += 1;
            self.contacts.release_all_but_sunk(&self.ball);
        }
        if rests || separation.metres < -PENETRATION_SLOP * ball.skin {
            self.contacts.add(RestingContact::new(hit.posed, hit.piece, hit.feature, friction))?;
        }
        self.contacts.cancel_approach(&mut self.trajectory, &self.ball, self.now);
        Ok(None)
    }
}
