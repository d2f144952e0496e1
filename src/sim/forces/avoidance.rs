//! Obstacle avoidance: a boid casts rays to find a way round obstacles, and to stay in its bounds.

use glam::{DVec3, Vec3};
use smallvec::SmallVec;

use crate::geometry::{Aabb, Shape};
use crate::scene::kinds::Flock;
use crate::sim::collision::{CastTarget, ColliderSet, Motion, SweptParticle};

/// The cosine and the sine of each angle that is tried, from the slightest: 12° to 150°.
const SWERVES: [(f64, f64); 6] =
    [(0.978, 0.208), (0.883, 0.469), (0.669, 0.743), (0.259, 0.966), (-0.342, 0.94), (-0.866, 0.5)];

/// An obstacle within this part of the look ahead leaves no time to choose a way round.
const URGENT: f64 = 0.4;

pub struct Avoidance<'a> {
    pub colliders: &'a ColliderSet,
    pub flock: &'a Flock,
    /// The spaces to stay in.
    pub bounds: &'a [(Shape, Motion)],
    /// Seconds.
    pub dt: f64,
}

impl Avoidance<'_> {
    pub fn is_needed(&self) -> bool {
        !self.bounds.is_empty()
            || (self.flock.look_ahead > 0.0 && self.colliders.has_cast_targets())
    }

    /// The velocity to turn towards, or `None` if the way along `wanted` is clear.
    pub fn detour(&self, boid: &SweptParticle, position: Vec3, wanted: Vec3) -> Option<Vec3> {
        let (position, (flying, speed)) =
            (position.as_dvec3(), wanted.as_dvec3().normalize_and_length());
        let (seconds, clearance) =
            (f64::from(self.flock.look_ahead), f64::from(self.flock.clearance) + boid.radius);
        let (mut targets, mut heading, mut strayed) = (SmallVec::<[_; 8]>::new(), flying, false);
        for (shape, motion) in self.bounds {
            let bounds = CastTarget::enclosing(shape, motion);
            match bounds.way_in(position) {
                Some(way) => (heading, strayed) = (way, true),
                None => targets.push(bounds),
            }
        }
        let enclosures = targets.len();
        // All round, since something may be coming from behind.
        let reach = Aabb::around(position, DVec3::splat(speed * seconds + clearance));
        self.colliders.cast_targets(&reach, boid, |target| targets.push(target));

        let look = |targets: &[CastTarget], heading: DVec3| {
            let hits = targets
                .iter()
                .filter_map(|target| target.cast(position, heading * speed, seconds, clearance));
            hits.min_by(|a, b| a.0.total_cmp(&b.0))
        };
        // Slowing down tightens a turn.
        let turn = |heading: DVec3, way: DVec3, along: f64| {
            let braking = (1.0 - along) * (1.0 - way.dot(heading)).min(1.0);
            Some((way * speed * (1.0 - braking * (8.0 * self.dt).min(1.0))).as_vec3())
        };
        let blocked = (seconds > 0.0).then(|| look(&targets, heading)).flatten();
        let is_urgent = |&(along, _): &(f64, DVec3)| along < URGENT;
        // A long turn out of a corner, or back into its bounds, may lead through an obstacle.
        if (blocked.as_ref().is_some_and(is_urgent) || strayed && seconds > 0.0)
            && let Some((along, normal)) = look(&targets[enclosures..], flying).filter(is_urgent)
        {
            return turn(flying, normal, along);
        }
        let Some((along, normal)) = blocked else {
            return strayed.then(|| (heading * speed).as_vec3());
        };
        let side = normal
            .reject_from_normalized(heading)
            .try_normalize()
            .unwrap_or_else(|| heading.any_orthonormal_vector());
        let sides = [side, heading.cross(side), side.cross(heading), -side];
        let mut ways = SWERVES
            .iter()
            .flat_map(|&(ahead, aside)| sides.map(|side| heading * ahead + side * aside));
        turn(heading, ways.find(|&way| look(&targets, way).is_none()).unwrap_or(normal), along)
    }
}
