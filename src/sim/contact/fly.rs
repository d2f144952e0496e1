//! Flies one particle through a step: sweep, bounce or come to rest, and go on.

use glam::DVec3;

use super::flight::{Decay, Flight, Traveller, skin};
use super::resting::{Contact, Contacts, Jam, Leg, SUNK};
use super::scenery::{Posed, Role, Scenery};
use crate::geometry::{Ball, Closest, Gap, Parabola, Wall};
use crate::sim::limits::{GRAZING, MAX_BOUNCES, MAX_LEGS, REST_TIME};
use crate::sim::step::Event;

pub enum Outcome {
    /// It met nothing, so the integrator's result stands.
    Clear,
    Deflected {
        position: DVec3,
        velocity: DVec3,
    },
    Absorbed(Event),
}

/// The first wall on a path.
struct Hit<'a> {
    /// How far along the path, from 0 to 1.
    along: f64,
    posed: &'a Posed,
    piece: usize,
    wall: Wall<'a>,
    /// The particle's centre then, in the shape's frame.
    local: DVec3,
}

struct Journey<'s, 'a> {
    scenery: &'s Scenery<'a>,
    traveller: &'s Traveller,
    flight: Flight,
    ball: Ball,
    /// Seconds into the step.
    now: f64,
    /// How long an acceleration acts for within the time that counts as rest, in seconds.
    moment: f64,
    contacts: Contacts<'a>,
    bounces: u32,
    last_met: Option<&'a Posed>,
    met_several: bool,
    /// A container that it is in, and the last place in that container's frame where it surely was.
    home: Option<(&'a Posed, DVec3)>,
}

impl<'a> Scenery<'a> {
    /// Follows a flight from `from` to `to` seconds into the step. `bounced` hears of each bounce.
    pub fn fly(
        &self,
        traveller: &Traveller,
        flight: Flight,
        from: f64,
        to: f64,
        bounced: &mut dyn FnMut(Event),
    ) -> Outcome {
        let skin = skin(&flight.path(to - from));
        let mut journey = Journey {
            scenery: self,
            traveller,
            flight,
            ball: Ball { clearance: traveller.radius + skin, skin, world_from_normal: None },
            now: from,
            moment: Decay::new(flight.drag, (to - from) * REST_TIME).first,
            contacts: Contacts::default(),
            bounces: 0,
            last_met: None,
            met_several: false,
            home: None,
        };
        for _ in 0..MAX_LEGS {
            if journey.now >= to || (journey.bounces >= MAX_BOUNCES && !journey.met_several) {
                break;
            }
            match journey.leg(to, bounced) {
                Ok(None) => {}
                Ok(Some(outcome)) => return outcome,
                Err(Jam(posed)) => {
                    journey.flight.velocity =
                        posed.motion.velocity(journey.now, journey.flight.position);
                    journey.last_met = Some(posed);
                    break;
                }
            }
        }
        let Flight { mut position, velocity, .. } = journey.flight;
        if let Some(Posed { motion, .. }) = journey.last_met.filter(|_| journey.now < to) {
            // It waits out the step on the last thing that it met.
            position =
                (motion.at(to).inverse() * motion.at(journey.now)).transform_point3(position);
        }
        // In a corner as tight as the tip of a cone, contacts can fail. Going back never does.
        if let Some((posed, local)) = journey.home {
            let local_from_world = posed.motion.at(to);
            if !self.holds(posed, local_from_world.transform_point3(position), skin) {
                position = local_from_world.inverse().transform_point3(local);
            }
        }
        Outcome::Deflected { position, velocity }
    }

    /// Whether a point of a collider's frame is inside its shape, by more than rounding.
    fn holds(&self, posed: &Posed, local: DVec3, skin: f64) -> bool {
        let shape = &self.model.colliders[posed.collider].place.shape;
        shape.is_solid() && {
            let Closest { distance, normal } = shape.closest(local);
            -distance > skin / 4.0 * (posed.motion.at(0.0).matrix3.transpose() * normal).length()
        }
    }
}

impl<'a> Journey<'_, 'a> {
    /// Goes as far as the next hit, or as far as its resting contacts can be trusted.
    #[inline]
    fn leg(&mut self, to: f64, bounced: &mut dyn FnMut(Event)) -> Result<Option<Outcome>, Jam<'a>> {
        let Leg { span, path, impulse } =
            self.contacts.plan(&mut self.flight, &self.ball, self.now, to - self.now)?;
        let hit = self.first_hit(&path, span);
        if hit.is_none() && self.last_met.is_none() {
            return Ok(Some(Outcome::Clear));
        }
        let along = hit.as_ref().map_or(1.0, |hit| hit.along);
        if along > 0.0 {
            self.flight.velocity = self.flight.velocity_after(span * along) + impulse * along;
            self.now = if span * along >= to - self.now { to } else { self.now + span * along };
            self.flight.position = match &hit {
                // The sweep was in the shape's frame, so that is where the place is exact.
                Some(hit) if hit.posed.motion.slice().is_some() => {
                    hit.posed.motion.at(self.now).inverse().transform_point3(hit.local)
                }
                _ => path.at(along),
            };
            self.contacts.settle(&mut self.flight, &self.ball, self.now);
        }
        hit.map_or(Ok(None), |hit| self.meet(hit, bounced))
    }

    /// The speed away from a wall, or into it, below which a particle counts as resting on it.
    #[inline]
    fn calm(&self, normal: DVec3, surface: DVec3) -> f64 {
        let noise =
            1e-3 * surface.abs().max_element() + 1e-6 * self.flight.velocity.abs().max_element();
        (-self.flight.thrust.dot(normal)).max(0.0) * self.moment + noise
    }

    #[inline]
    fn first_hit(&self, path: &Parabola, span: f64) -> Option<Hit<'a>> {
        let mut first: Option<Hit<'a>> = None;
        let bounds = path.bounds().grown(self.ball.clearance + 2.0 * self.ball.skin);
        self.scenery.around(&bounds, |posed| {
            let collider = &self.scenery.model.colliders[posed.collider];
            if !collider.meets(self.traveller) || self.contacts.has_passed(posed) {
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
                if first.as_ref().is_some_and(|hit| hit.along <= start) {
                    break;
                }
                let view = |s: f64| posed.motion.view(self.now + s * span, path.at(s), &ball);
                let (from, ball) = view(start);
                let local = match ball.world_from_normal {
                    None => *path,
                    Some(_) => {
                        Parabola::through(from, view(start + share / 2.0).0, view(start + share).0)
                    }
                };
                collider.place.shape.walls(collider.side, &local, &ball, |piece, wall| {
                    if self.contacts.includes(posed, piece) {
                        return;
                    }
                    let limit =
                        first.as_ref().map_or(1.0, |hit| ((hit.along - start) / share).min(1.0));
                    let gap = wall.gap(from, &ball);
                    let met = match start == 0.0 && gap.metres < 1.5 * ball.skin {
                        // One that starts on a wall meets it at once, or it would creep in the skin.
                        true if self.lies_on(posed, &gap) => Some(0.0),
                        true if gap.normal.dot(local.velocity) < 0.0 => {
                            wall.sweep(&local, &ball, gap, 1.0).map(|_| 0.0)
                        }
                        _ => wall.sweep(&local, &ball, gap, limit),
                    };
                    if let Some(s) = met.filter(|&s| first.is_none() || s < limit) {
                        first = Some(Hit {
                            along: start + s * share,
                            posed,
                            piece,
                            wall,
                            local: local.at(s),
                        });
                    }
                });
            }
        });
        first
    }

    /// Whether a particle that touches a wall is at rest against it, or has sunk into it.
    fn lies_on(&self, posed: &Posed, gap: &Gap) -> bool {
        let surface = posed.motion.velocity(self.now, self.flight.position);
        let leaving = (self.flight.velocity - surface).dot(gap.world_normal);
        let sunk = gap.metres < -SUNK * self.ball.skin;
        sunk || leaving.abs() <= self.calm(gap.world_normal, surface)
    }

    fn meet(
        &mut self,
        hit: Hit<'a>,
        bounced: &mut dyn FnMut(Event),
    ) -> Result<Option<Outcome>, Jam<'a>> {
        let Flight { position, velocity, .. } = self.flight;
        let ball = hit.posed.motion.view(self.now, position, &self.ball).1;
        let gap = hit.wall.gap(hit.local, &ball);
        let normal = gap.world_normal;
        let event = Event {
            elapsed: self.now,
            position: position.as_vec3(),
            velocity: velocity.as_vec3(),
            normal: normal.as_vec3(),
        };
        let Role::Obstacle(obstacle) = &self.scenery.model.colliders[hit.posed.collider].role
        else {
            return Ok(Some(Outcome::Absorbed(event)));
        };
        let obstacle = obstacle.at(self.scenery.time + self.now);
        let friction = self.traveller.friction * f64::from(obstacle.friction);
        // Between two obstacles that close on it, a particle would bounce ever faster.
        let elasticity = if self.bounces < MAX_BOUNCES {
            self.traveller.elasticity * f64::from(obstacle.elasticity)
        } else {
            0.0
        };
        self.met_several |= self
            .last_met
            .replace(hit.posed)
            .is_some_and(|last| last.collider != hit.posed.collider);

        // Only the inner walls of a solid shape are numbered above 0.
        if hit.piece > 0 && self.scenery.holds(hit.posed, hit.local, ball.skin) {
            self.home = Some((hit.posed, hit.local));
        }

        let surface = hit.posed.motion.velocity(self.now, position);
        let relative = velocity - surface;
        let (approach, calm) = (-relative.dot(normal), self.calm(normal, surface));
        let sliding = relative + normal * approach;
        let grazes = hit.wall.hollow_radius(hit.local).is_some()
            && elasticity * approach < GRAZING * sliding.length();
        let rests = elasticity * approach <= calm || grazes;
        if approach > 0.0 {
            let impulse = approach * (1.0 + if rests { 0.0 } else { elasticity });
            self.flight.velocity += normal * impulse - sliding.clamp_length_max(friction * impulse);
        }
        self.flight.drift -= normal * self.flight.drift.dot(normal);
        if approach > calm {
            bounced(event);
        }
        if !rests {
            self.bounces += 1;
            self.contacts.release_all_but_sunk(&self.ball);
        }
        if rests || gap.metres < -SUNK * ball.skin {
            self.contacts.add(Contact::new(hit.posed, hit.piece, hit.wall, friction))?;
        }
        self.contacts.cancel_approach(&mut self.flight, &self.ball, self.now);
        Ok(None)
    }
}
