//! Finds a boid a way round obstacles, and a way to stay in its bounds, by looking along rays.

use glam::{DVec3, Vec3};
use smallvec::SmallVec;

use super::flock::FlockModel;
use crate::geometry::{Aabb, Shape};
use crate::scene::kinds::Flock;
use crate::sim::contact::{Barrier, Motion, Traveller};
use crate::sim::step::Context;

/// The cosine and the sine of each angle that is tried, from the slightest: 12° to 150°.
const SWERVES: [(f64, f64); 6] =
    [(0.978, 0.208), (0.883, 0.469), (0.669, 0.743), (0.259, 0.966), (-0.342, 0.94), (-0.866, 0.5)];

/// An obstacle within this part of the look ahead leaves no time to choose a way round.
const URGENT: f64 = 0.4;

pub struct Lookout<'a> {
    context: &'a Context<'a>,
    flock: &'a Flock,
    bounds: Vec<(&'a Shape, Motion)>,
}

impl<'a> Lookout<'a> {
    pub fn new(
        context: &'a Context,
        model: &'a FlockModel,
        flock: &'a Flock,
        group: usize,
    ) -> Self {
        let shared = context.model.bounds.iter().filter(|bounds| bounds.targets.includes(group));
        let places = model.bounds.iter().chain(shared.map(|bounds| &bounds.place));
        let bounds =
            places.filter_map(|place| Some((&place.shape, Motion::new(context.world, place)?.0)));
        Self { context, flock, bounds: bounds.collect() }
    }

    pub fn is_needed(&self) -> bool {
        !self.bounds.is_empty() || (self.flock.look_ahead > 0.0 && !self.context.scenery.is_empty())
    }

    /// The velocity to turn towards, unless `wanted` will do.
    pub fn detour(&self, boid: &Traveller, position: Vec3, wanted: Vec3) -> Option<Vec3> {
        let (position, (flying, speed)) =
            (position.as_dvec3(), wanted.as_dvec3().normalize_and_length());
        let (seconds, clearance) =
            (f64::from(self.flock.look_ahead), f64::from(self.flock.clearance) + boid.radius);
        let (mut barriers, mut heading, mut strayed) = (SmallVec::<[_; 8]>::new(), flying, false);
        for (shape, motion) in &self.bounds {
            let bounds = Barrier::enclosing(shape, motion);
            match bounds.way_in(position) {
                Some(way) => (heading, strayed) = (way, true),
                None => barriers.push(bounds),
            }
        }
        let walls = barriers.len();
        // All round, since something may be coming from behind.
        let reach = Aabb::around(position, DVec3::splat(speed * seconds + clearance));
        self.context.scenery.barriers(&reach, boid, |barrier| barriers.push(barrier));

        let look = |barriers: &[Barrier], heading: DVec3| {
            let hits = barriers
                .iter()
                .filter_map(|barrier| barrier.sight(position, heading * speed, seconds, clearance));
            hits.min_by(|a, b| a.0.total_cmp(&b.0))
        };
        // Slowing down tightens a turn.
        let turn = |heading: DVec3, way: DVec3, along: f64| {
            let braking = (1.0 - along) * (1.0 - way.dot(heading)).min(1.0);
            Some((way * speed * (1.0 - braking * (8.0 * self.context.step).min(1.0))).as_vec3())
        };
        let blocked = (seconds > 0.0).then(|| look(&barriers, heading)).flatten();
        let is_urgent = |&(along, _): &(f64, DVec3)| along < URGENT;
        // A long turn out of a corner, or back into its bounds, may lead through an obstacle.
        if (blocked.as_ref().is_some_and(is_urgent) || strayed && seconds > 0.0)
            && let Some((along, normal)) = look(&barriers[walls..], flying).filter(is_urgent)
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
        turn(heading, ways.find(|&way| look(&barriers, way).is_none()).unwrap_or(normal), along)
    }
}
