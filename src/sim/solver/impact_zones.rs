//! Makes sure that no edge has passed through a face by the end of a step, in the two stages of
//! Bridson, Fedkiw and Anderson (2002).
//!
//! The substeps keep nearly every pair apart. Any that they missed is found by sweeping the whole
//! step, and is pushed back along its normal, taking its neighbours with it. If rounds of that do
//! not end it, the points of a pair join an impact zone, which moves as one. Things that move as one
//! cannot cross, and zones only ever merge, so this ends with no crossing at all.

use glam::Vec3;

use super::start_positions::StartPositions;
use crate::sim::collision::{SurfaceSearch, Surfaces, SweptParticle};
use crate::sim::context::Context;
use crate::sim::math::{DisjointSets, refill};
use crate::sim::state::Group;

/// No step ends with a pair nearer than this fraction of its clearance, unless it began nearer.
const LEAST: f32 = 0.05;

/// A pair that is pushed back ends this fraction of its clearance apart.
const PUSHED_TO: f32 = 0.5;

/// Rounds of pushing, before zones.
const PUSHES: usize = 12;

/// Passes over the contacts and the edges in each round. They undo part of each other's work, and
/// a pass costs far less than a sweep.
const PASSES: usize = 16;

/// Pushes may leave an edge longer than the solver did by this fraction.
const MAX_STRAIN: f32 = 0.02;

/// A point of a colliding body.
#[derive(Clone, Copy)]
struct BodyPoint {
    group: usize,
    index: usize,
    /// Zero for a point that a pin or the grip holds.
    inverse_mass: f32,
    is_pinned: bool,
    /// Its move as the solver left it.
    solved: Vec3,
    in_zone: bool,
    /// Whether the last round changed its move, so that its pairs must be swept again.
    is_changed: bool,
}

#[derive(Default)]
pub struct ImpactZones {
    surfaces: Surfaces,
    search: SurfaceSearch,
    /// The points of all colliding bodies, end to end, and the start and the move of each.
    points: Vec<BodyPoint>,
    motion: Vec<(Vec3, Vec3)>,
    zones: DisjointSets,
    /// Each point that is in a zone, after the first point of that zone.
    members: Vec<(usize, usize)>,
}

impl ImpactZones {
    pub fn resolve(&mut self, context: &Context, start: &StartPositions, groups: &mut [Group]) {
        self.gather(context, start, groups);
        if self.surfaces.points.is_empty() {
            return;
        }
        // Each round of zones joins at least two points, unless rounding has swamped their
        // distances.
        for round in 0..PUSHES + 2 * self.points.len() {
            let Self { surfaces, search, points, motion, .. } = self;
            search.run(
                context.cpu,
                surfaces,
                motion,
                LEAST,
                |point| points[point].is_changed,
                |pair, corners, moves| {
                    // Two sides that move as one cannot cross, whatever rounding says of their
                    // distance.
                    if moves[1..].iter().all(|&other| other == moves[0]) {
                        return None;
                    }
                    let least = LEAST * surfaces.clearance(&pair);
                    let limits = |distance: f32| [least.min(distance) / 2.0, least.min(distance)];
                    Some(pair.swept_contact(corners, moves, surfaces.sides(&pair), limits)?.1)
                },
            );
            if search.contacts.is_empty() {
                break;
            }
            points.iter_mut().for_each(|point| point.is_changed = false);
            search
                .contacts
                .iter()
                .flat_map(|contact| contact.pair.points)
                .for_each(|point| points[point as usize].is_changed = true);
            if round < PUSHES {
                self.push_back(context, groups)
            } else {
                self.merge_zones(context, groups)
            }
        }
        for (point, &(start, offset)) in self
            .points
            .iter()
            .zip(&self.motion)
            .filter(|(point, motion)| point.in_zone || point.solved != motion.1)
        {
            let group = &mut groups[point.group];
            let velocity = if point.in_zone {
                offset / context.dt as f32
            } else {
                group.velocity(point.index) + (offset - point.solved) / context.dt as f32
            };
            group.as_mut_slice().set(point.index, start + offset, velocity);
        }
    }

    fn gather(&mut self, context: &Context, start: &StartPositions, groups: &[Group]) {
        self.surfaces.clear();
        self.points.clear();
        self.motion.clear();
        for (group, body) in
            groups.iter().enumerate().filter(|&(group, _)| context.model.collides(group))
        {
            let first = self.points.len();
            self.surfaces.add(body, first + body.len(), |point| first + point);
            self.motion.extend(start.motion(group, body));
            self.points.extend((0..body.len()).map(|index| {
                let (inverse_mass, solved) =
                    (1.0 / body.matter.mass.get(index), self.motion[first + index].1);
                BodyPoint {
                    group,
                    index,
                    inverse_mass,
                    is_pinned: false,
                    solved,
                    in_zone: false,
                    is_changed: true,
                }
            }));
            for target in context.kinematic.of_group(group) {
                let point = &mut self.points[first + target.index];
                (point.inverse_mass, point.is_pinned) = (0.0, target.pin.is_some());
            }
        }
        self.zones.reset(self.points.len());
    }

    fn push_back(&mut self, context: &Context, groups: &[Group]) {
        for _ in 0..PASSES {
            self.limit_strain();
            self.project_contacts();
        }
        for point in (0..self.points.len())
            .filter(|&point| self.points[point].is_changed && self.points[point].inverse_mass > 0.0)
        {
            let offset = self.motion[point].1;
            self.motion[point].1 = self.deflected(context, groups, point, offset).unwrap_or(offset);
        }
    }

    fn project_contacts(&mut self) {
        for contact in &self.search.contacts {
            let origin = self.motion[contact.pair.points[0] as usize].0;
            let distance = contact
                .weighted(|point| (self.motion[point].0 - origin + self.motion[point].1).into())
                .dot(contact.normal);
            let push = Vec3::from(contact.normal)
                * (PUSHED_TO * self.surfaces.clearance(&contact.pair) - distance).max(0.0);
            for (point, share) in contact
                .pair
                .points
                .into_iter()
                .zip(contact.shares(|point| self.points[point].inverse_mass).to_array())
            {
                self.motion[point as usize].1 += push * share;
            }
        }
    }

    /// Shortens the edges that pushes have stretched. A push can be many links long, and the energy
    /// of such a stretch would come from nowhere.
    fn limit_strain(&mut self) {
        let Self { surfaces, points, motion, .. } = self;
        for &[a, b] in &surfaces.edges {
            if !points[a].is_changed && !points[b].is_changed {
                continue;
            }
            let before = motion[b].0 - motion[a].0;
            let solved = (before + points[b].solved - points[a].solved).length();
            let (along, length) = (before + motion[b].1 - motion[a].1).normalize_and_length();
            let mobility = points[a].inverse_mass + points[b].inverse_mass;
            if length > solved * (1.0 + MAX_STRAIN) && mobility > 0.0 {
                let pull = along * ((length - solved * (1.0 + MAX_STRAIN / 2.0)) / mobility);
                motion[a].1 += pull * points[a].inverse_mass;
                motion[b].1 -= pull * points[b].inverse_mass;
                (points[a].is_changed, points[b].is_changed) = (true, true);
            }
        }
    }

    fn merge_zones(&mut self, context: &Context, groups: &[Group]) {
        for contact in &self.search.contacts {
            for point in contact.pair.points.map(|point| point as usize) {
                self.zones.union(contact.pair.points[0] as usize, point);
                self.points[point].in_zone = true;
            }
        }
        let zoned = (0..self.points.len()).filter(|&point| self.points[point].in_zone);
        refill(&mut self.members, zoned.map(|point| (self.zones.find(point), point)));
        self.members.sort_unstable();
        for zone in self.members.chunk_by(|a, b| a.0 == b.0) {
            let points = zone.iter().map(|member| member.1);
            if points.clone().any(|point| self.points[point].is_changed) {
                let offset = self.common_move(context, groups, points.clone());
                points.for_each(|point| {
                    (self.motion[point].1, self.points[point].is_changed) = (offset, true)
                });
            }
        }
    }

    /// What obstacles leave of a point's move, if they change it. A little penetration of its
    /// thickness does not count, since the next step mends that.
    fn deflected(
        &self,
        context: &Context,
        groups: &[Group],
        point: usize,
        offset: Vec3,
    ) -> Option<Vec3> {
        let (BodyPoint { group, index, .. }, start) = (self.points[point], self.motion[point].0);
        let particle =
            SweptParticle::of(group, index, &groups[group].births, &groups[group].matter);
        let allowed = context.colliders.move_and_slide(particle, start, offset)? - start;
        (allowed.distance(offset) > particle.radius as f32 / 10.0).then_some(allowed)
    }

    /// A pin's move if the zone has one, and otherwise that of its centre of mass, as far as
    /// obstacles allow.
    fn common_move(
        &self,
        context: &Context,
        groups: &[Group],
        zone: impl Iterator<Item = usize> + Clone,
    ) -> Vec3 {
        if let Some(pinned) = zone.clone().find(|&point| self.points[point].is_pinned) {
            return self.points[pinned].solved;
        }
        let mass = |point: usize| {
            groups[self.points[point].group].matter.mass.get(self.points[point].index)
        };
        let mut offset = zone.clone().map(|point| self.motion[point].1 * mass(point)).sum::<Vec3>()
            / zone.clone().map(mass).sum::<f32>();
        for _ in 0..4 {
            let Some(allowed) =
                zone.clone().find_map(|point| self.deflected(context, groups, point, offset))
            else {
                return offset;
            };
            offset = allowed;
        }
        Vec3::ZERO
    }
}
