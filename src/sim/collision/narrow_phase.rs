//! The narrow phase: finds where the two sides of a pair are closest, and makes their [`Contact`].
//!
//! | First side | Second side | Function |
//! |---|---|---|
//! | a ball | any collider | [`ColliderSet::ball_contact`] |
//! | eight balls | a still, solid plane | [`HalfSpace::contact`] |
//! | a face or an edge | a curved or cornered collider | [`FrozenObstacle::face_contact`] |
//! | a point, or an edge | a face, or an edge | [`Pair::contact`], and [`Pair::swept_contact`] in motion |

use glam::{DAffine3, DMat3, DVec3, Mat3, Vec3, Vec3A, Vec4};

use super::broad_phase::HalfSpace;
use super::collider_set::ColliderSet;
use super::contact::{Coefficients, Contact, Pair, PairKind};
use super::trajectory::SweptParticle;
use crate::geometry::{
    Ball, Feature, Separation, Side, between_segments, deepest_on_triangle, weights_on_triangle,
};
use crate::scene::kinds::Obstacle;
use crate::sim::math::lanes::*;
use crate::sim::model::{Collider, Role};
use crate::sim::state::Attributes;

impl ColliderSet {
    /// The contact of a ball with an obstacle, `elapsed` seconds into the step. `None` for a sink.
    #[inline]
    pub fn ball_contact(
        &self,
        collider: usize,
        particle: &SweptParticle,
        separation: &Separation,
        elapsed: f64,
    ) -> Option<Contact<DVec3>> {
        let Coefficients { friction, restitution } = self.coefficients(collider, elapsed)?;
        let sides = [
            Coefficients { friction: particle.friction, restitution: particle.elasticity },
            Coefficients { friction: friction.into(), restitution: restitution.into() },
        ];
        let pair = Pair { kind: PairKind::Collider(collider as u32), points: [0; 4] };
        Some(Contact::new(pair, Vec4::X, separation.world_normal, separation.metres, sides))
    }

    /// An obstacle as it is `elapsed` seconds into the step. `None` for a sink.
    pub fn obstacle_at(&self, collider: usize, elapsed: f64) -> Option<FrozenObstacle<'_>> {
        let motion = &self.motions[collider];
        Some(FrozenObstacle {
            collider: &self.model.colliders[collider],
            local_from_world: motion.at(elapsed),
            centre: motion
                .ball_at(elapsed, &self.model.colliders[collider].place.shape)
                .map(|ball| ball.0),
            world_from_normal: motion
                .to_local(elapsed, DVec3::ZERO, &Ball::default())
                .1
                .world_from_normal,
            velocity: motion.velocity_field(elapsed),
            coefficients: self.coefficients(collider, elapsed)?,
        })
    }

    #[inline]
    pub fn coefficients(&self, collider: usize, elapsed: f64) -> Option<Coefficients> {
        let Role::Obstacle(obstacle) = &self.model.colliders[collider].role else { return None };
        let Obstacle { friction, elasticity, .. } = obstacle.at(self.time + elapsed);
        Some(Coefficients { friction, restitution: elasticity })
    }
}

/// An obstacle at one instant, which many faces are tested against.
pub struct FrozenObstacle<'a> {
    collider: &'a Collider,
    local_from_world: DAffine3,
    /// If it is a ball.
    centre: Option<DVec3>,
    world_from_normal: Option<DMat3>,
    velocity: DAffine3,
    coefficients: Coefficients,
}

impl FrozenObstacle<'_> {
    /// The contact at the deepest point of a triangle, and the obstacle's velocity there.
    ///
    /// The triangle's `corners` are relative to `origin`. The search starts from the point
    /// with these `weights`. `None` inside a hollow
    /// obstacle, whose surface the corners reach first.
    pub fn face_contact(
        &self,
        pair: Pair,
        own: PointSurface,
        origin: DVec3,
        corners: [Vec3; 3],
        weights: Vec3,
    ) -> Option<(Contact, Vec3)> {
        let Self { collider, world_from_normal, .. } = *self;
        let ball =
            Ball { clearance: own.radius.into(), skin: own.radius.into(), world_from_normal };
        let blend = Mat3::from_cols(corners[0], corners[1], corners[2]);
        let point = |weights: Vec3| origin + (blend * weights).as_dvec3();
        let separation_at = |weights| {
            Feature::Convex(&collider.place.shape)
                .separation(self.local_from_world.transform_point3(point(weights)), &ball)
        };
        let nearest = |centre: DVec3| weights_on_triangle((centre - origin).as_vec3(), corners);
        let exact = self.centre.filter(|_| collider.side == Side::Outside).map(nearest);
        let weights = exact.unwrap_or(weights);
        let first = separation_at(weights);
        if first.distance < 0.0 && collider.side != Side::Outside {
            return None;
        }
        let height = |separation: Separation| (separation.metres, separation.world_normal);
        let (weights, separation, normal) = match exact {
            Some(weights) => (weights, first.metres, first.world_normal.as_vec3()),
            None => deepest_on_triangle(corners, (weights, height(first)), |weights| {
                height(separation_at(weights))
            }),
        };
        let sides = [own.coefficients, self.coefficients];
        let contact =
            Contact::new(pair, weights.extend(0.0), normal.into(), separation as f32, sides);
        Some((contact, self.velocity.transform_point3(point(weights)).as_vec3()))
    }
}

impl HalfSpace {
    /// The contacts of eight balls.
    #[inline(always)]
    pub fn contact<S: Simd>(
        &self,
        simd: S,
        centre: Lanes3<S>,
        radius: Lanes<S>,
        own: Coefficients<Lanes<S>>,
    ) -> Contact<Lanes3<S>> {
        let normal = Lanes3::splat(simd, self.normal);
        let distance = centre.dot(normal) - self.offset;
        let other = self.coefficients.splat(simd);
        let pair = Pair { kind: PairKind::Collider(self.collider as u32), points: [0; 4] };
        Contact::new(pair, Vec4::X, normal, distance - radius, [own, other])
    }
}

/// What the narrow phase needs to know of the surface at a moving point.
#[derive(Clone, Copy, Default)]
pub struct PointSurface {
    /// Half its thickness, in metres.
    pub radius: f32,
    pub coefficients: Coefficients,
}

impl PointSurface {
    pub fn of(matter: &Attributes, index: usize) -> Self {
        let coefficients = Coefficients {
            friction: matter.friction.get(index),
            restitution: matter.elasticity.get(index),
        };
        Self { radius: matter.radius.get(index), coefficients }
    }
}

impl Pair {
    /// The contact of a point with a face, or of two edges, whose four points are at `corners`. Its
    /// normal is zero if the two coincide.
    #[inline(always)]
    pub fn contact(self, corners: [Vec3; 4], [a, b]: [PointSurface; 2]) -> Contact {
        let (weights, offset) = self.closest(corners);
        let distance = offset.length();
        let normal = Vec3A::from(offset) / distance.max(f32::MIN_POSITIVE);
        Contact::new(
            self,
            weights,
            normal,
            distance - (a.radius + b.radius),
            [a.coefficients, b.coefficients],
        )
    }

    /// The contact of a pair whose points each move in a straight line, if it comes nearer than a
    /// limit on the way or ends nearer than an end limit. `limits` gives both from the distance at
    /// the start. All three are between the mid-surfaces.
    ///
    /// The contact has the normal and the weights of that moment, and the separation that they give
    /// at the end of the motion. The number with it sorts contacts by urgency: it is the time of
    /// impact from 0 to 1, or else 1 plus the fraction of the end limit that is left.
    pub fn swept_contact(
        self,
        corners: [Vec3; 4],
        moves: [Vec3; 4],
        sides: [PointSurface; 2],
        limits: impl Fn(f32) -> [f32; 2],
    ) -> Option<(f32, Contact)> {
        let at = |time: f32| [0, 1, 2, 3].map(|k| corners[k] + (moves[k] - moves[0]) * time);
        let (distance, closing) = (self.closest(corners).1.length(), self.closing(moves));
        let [limit, end_limit] = limits(distance);
        // A pair that starts at no distance has no side to keep to.
        if distance == 0.0 || distance - closing > end_limit {
            return None;
        }
        let ends_near =
            || Some(self.closest(at(1.0)).1.length() / end_limit).filter(|&part| part < 1.0);
        let urgency = self
            .time_of_impact(at, distance, closing, limit)
            .or_else(|| Some(1.0 + ends_near()?))?;
        let (contact, [a, b, c, d]) = (self.contact(at(urgency.min(1.0)), sides), at(1.0));
        let offset =
            (b - a) * contact.weights.y + (c - a) * contact.weights.z + (d - a) * contact.weights.w;
        Some((
            urgency,
            Contact {
                separation: contact.normal.dot(offset.into()) - (sides[0].radius + sides[1].radius),
                ..contact
            },
        ))
    }

    /// The weights of the four points that give the shortest vector from the second side to the
    /// first, and that vector.
    #[inline(always)]
    fn closest(&self, [a, b, c, d]: [Vec3; 4]) -> (Vec4, Vec3) {
        let weights = if self.kind == PairKind::EdgeEdge {
            let (s, t) = between_segments([a, b], [c, d]);
            Vec4::new(1.0 - s, s, t - 1.0, -t)
        } else {
            Vec4::from((1.0, -weights_on_triangle(a, [b, c, d])))
        };
        (weights, (b - a) * weights.y + (c - a) * weights.z + (d - a) * weights.w)
    }

    /// A bound on how much nearer the two sides can come, if their points move like this.
    #[inline]
    fn closing(&self, [a, b, c, d]: [Vec3; 4]) -> f32 {
        let relative = if self.kind == PairKind::EdgeEdge {
            [a - c, a - d, b - c, b - d]
        } else {
            [a - b, a - c, a - d, a - d]
        };
        relative.into_iter().map(Vec3::length_squared).fold(0.0, f32::max).sqrt()
    }

    /// The first time from 0 to 1 at which the two are within `limit`, by conservative advancement.
    /// It may be early, when the two graze each other for long, but it never misses.
    fn time_of_impact(
        &self,
        at: impl Fn(f32) -> [Vec3; 4],
        mut distance: f32,
        closing: f32,
        limit: f32,
    ) -> Option<f32> {
        let mut time = 0.0;
        for _ in 0..256 {
            time += (distance - limit / 2.0) / closing;
            if time >= 1.0 {
                return None;
            }
            distance = self.closest(at(time)).1.length();
            if distance <= limit {
                break;
            }
        }
        Some(time)
    }
}
