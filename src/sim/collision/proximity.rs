//! Speculative contacts: all that a ball may touch in a substep, found before it moves.

use glam::DVec3;

use super::collider_set::ColliderSet;
use super::contact::{Contact, PairKind};
use super::trajectory::{SweptParticle, skin};
use crate::geometry::{Aabb, Ball, Parabola};
use crate::scene::NodeId;

/// These contacts keep a ball this many skins out, where the sweep finds nothing left to do.
const SKINS: f64 = 4.0;

/// A pinched point touches what is within this fraction of its radius.
const TOUCHING: f64 = 0.02;

/// A contact with an obstacle. It has the separation that it starts with, and the normal that it
/// has half-way along the ball's path. Sliding along that normal keeps the separation from a curved
/// surface.
#[derive(Clone, Copy)]
pub struct Proximity {
    pub contact: Contact<DVec3>,
    pub first_normal: DVec3,
    pub surface_velocity: DVec3,
    /// The nearest point of the surface, from the ball's centre.
    offset: DVec3,
}

impl Proximity {
    /// `halfway` is the normal half-way along the path. It is not trusted if it has turned far.
    pub fn new(contact: Contact<DVec3>, halfway: DVec3, surface_velocity: DVec3) -> Self {
        let normal = if halfway.dot(contact.normal) > 0.8 { halfway } else { contact.normal };
        Self {
            contact: Contact { normal, ..contact },
            first_normal: contact.normal,
            surface_velocity,
            offset: DVec3::ZERO,
        }
    }

    /// The separation after `h` seconds, if only the obstacle moves.
    pub fn room(&self, h: f64) -> f64 {
        self.contact.separation - self.surface_velocity.dot(self.contact.normal) * h
    }

    /// Whether the two face each other enough to pinch what is between them.
    pub fn opposes(&self, other: &Self) -> bool {
        self.contact.normal.dot(other.contact.normal) < -0.5
    }
}

impl ColliderSet {
    /// The obstacle that presses a point of a body against another in the `h` seconds from `now`.
    /// The sweep would squeeze that point out sideways, and its neighbours would pull it back in
    /// for ever. Of two that are about as deep, the one that bears its weight is kept: `applied`
    /// is its acceleration.
    pub fn crusher(
        &self,
        particle: &SweptParticle,
        [position, applied]: [DVec3; 2],
        [now, h]: [f64; 2],
        found: &mut Vec<Proximity>,
    ) -> Option<NodeId> {
        let (touching, down) = (TOUCHING * particle.radius, applied.normalize_or_zero());
        self.proximities(particle, [position, DVec3::ZERO], particle.radius, [now, h], found);
        let rank = |near: &Proximity| near.room(h) - touching * near.first_normal.dot(down);
        let deepest = found.iter().min_by(|a, b| rank(a).total_cmp(&rank(b)))?;
        let PairKind::Collider(index) = deepest.contact.pair.kind else { return None };
        let mut others =
            found.iter().filter(|other| other.contact.pair.kind != deepest.contact.pair.kind);
        let is_crushed = others.any(|other| {
            deepest.room(h) + other.room(h) < touching
                && (deepest.opposes(other) || deepest.room(h) < -touching)
        });
        is_crushed.then(|| self.model.colliders[index as usize].node)
    }

    /// Fills `found` with the obstacles that a ball is within `reach` of, or that move that near,
    /// in the `h` seconds from `now`. It is expected to move by `travel`. The nearest comes first.
    pub fn proximities(
        &self,
        particle: &SweptParticle,
        [position, travel]: [DVec3; 2],
        reach: f64,
        [now, h]: [f64; 2],
        found: &mut Vec<Proximity>,
    ) {
        found.clear();
        let skin = skin(&Parabola { start: position, velocity: travel, bend: DVec3::ZERO });
        let ball =
            Ball { clearance: particle.radius + SKINS * skin, skin, world_from_normal: None };
        self.overlapping(
            &Aabb::around(position, DVec3::splat(ball.clearance + reach)),
            particle,
            |posed| {
                let surface_velocity =
                    posed.motion.velocity(now + h / 2.0, position + travel / 2.0);
                let reach = reach + 2.0 * h * surface_velocity.length();
                let (start, first) = posed.motion.to_local(now, position, &ball);
                let (middle, halfway) =
                    posed.motion.to_local(now + h / 2.0, position + travel / 2.0, &ball);
                let path = Parabola { start, velocity: (middle - start) * 2.0, bend: DVec3::ZERO };
                let wide = Ball { clearance: ball.clearance + reach, ..first };
                posed.collider.place.shape.features(
                    posed.collider.side,
                    &path,
                    &wide,
                    |_, feature| {
                        let separation = feature.separation(start, &first);
                        if separation.metres < reach
                            && let Some(contact) =
                                self.ball_contact(posed.index, particle, &separation, now)
                        {
                            let normal = feature.separation(middle, &halfway).world_normal;
                            let offset = contact.normal * -(contact.separation + ball.clearance);
                            found.push(Proximity {
                                offset,
                                ..Proximity::new(contact, normal, surface_velocity)
                            });
                        }
                    },
                );
            },
        );
        found.sort_unstable_by(|a, b| a.contact.separation.total_cmp(&b.contact.separation));
        // What lies behind a nearer contact's plane cannot be reached, and its edge would trip the
        // ball.
        let mut kept = 0;
        for index in 0..found.len() {
            let own = found[index];
            let hides = |nearer: &Proximity| {
                nearer.contact.pair.kind == own.contact.pair.kind
                    && (own.offset - nearer.offset).dot(nearer.first_normal) < skin
            };
            if !found[..kept].iter().any(hides) {
                (found[kept], kept) = (own, kept + 1);
            }
        }
        found.truncate(kept);
    }
}
