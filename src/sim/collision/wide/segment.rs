//! Takes a packet through one segment: answers what it touches, and goes on to the next impact.

use glam::Vec4;
use smallvec::SmallVec;

use super::collider::{Features, WideCollider, WideColliders};
use super::form::ARRIVAL;
use super::packet::{Packet, Path};
use super::touches::{Touch, Touches};
use super::triangles::Query;
use crate::sim::collision::broad_phase::Room;
use crate::sim::collision::collider_set::{ColliderSet, NearColliders};
use crate::sim::collision::contact::{Contact, Pair, PairKind};
use crate::sim::collision::events::Event;
use crate::sim::math::lanes::*;
use crate::sim::math::{Decay, REST_TIME, SKIN};

/// A particle that needs more segments than this in a step is left to the scalar form.
const MOST_SEGMENTS: f32 = 24.0;

/// A ball whose radius is this many skins is *thick*: the errors of following a curved or moving
/// surface cannot take its centre through anything.
const THICK: f32 = 1000.0;

/// The part of its radius that a thick ball may have sunk by. The scalar form mends any more.
const SINKING: f32 = 0.02;

/// What became of a packet's particles, with a bit for each lane. Those in neither have time left.
pub struct Progress {
    /// They have reached the end of the sweep.
    pub through: u64,
    /// They are as they were, for the scalar form to go on with.
    pub declined: u64,
}

/// The sweep of one group's particles, up to one time.
pub struct WideSweep<'a> {
    colliders: &'a ColliderSet,
    wide: &'a WideColliders,
    group: usize,
    /// Its length, and its end, in seconds into the step.
    duration: f32,
    end: f32,
    near: NearColliders,
    features: Features,
}

/// The sizes of eight balls, in metres.
#[derive(Clone, Copy)]
struct Balls<S: Simd> {
    skin: Lanes<S>,
    /// The radius and the skin together.
    clearance: Lanes<S>,
    /// Coordinates up to this round by much less than the skin.
    largest: Lanes<S>,
    is_thick: Mask<S>,
}

/// The first impacts along a segment.
struct Impacts<S: Simd> {
    toi: Lanes<S>,
    /// From the path in the world to where a moving collider saw the impact.
    nudge: Lanes3<S>,
}

impl<'a> WideSweep<'a> {
    pub fn new(
        (colliders, wide): (&'a ColliderSet, &'a WideColliders),
        group: usize,
        [from, to]: [f64; 2],
    ) -> Self {
        let (duration, end) = ((to - from) as f32, to as f32);
        let (near, features) = Default::default();
        Self { colliders, wide, group, duration, end, near, features }
    }

    /// Takes these `lanes` through a segment. `on_hit` hears of each bounce, with its lane. It must
    /// fill in the event's birth.
    #[inline(always)]
    pub fn advance<S: Simd>(
        &mut self,
        packet: &mut Packet<S>,
        lanes: u64,
        on_hit: Option<&mut dyn FnMut(usize, Event)>,
    ) -> Progress {
        let (simd, now) = (packet.left.simd, -packet.left + self.end);
        let balls = Balls::of(packet);
        let mut touches = Touches(SmallVec::new());
        let mut declined = lanes & packet.segments.simd_ge(MOST_SEGMENTS).to_bitmask();
        declined |= self.find_touches(packet, &balls, lanes & !declined, &mut touches);

        let mut velocity = packet.velocity;
        if !touches.0.is_empty() {
            let resting = Lanes::splat(simd, self.duration * REST_TIME as f32);
            let rest_time = Decay::wide(packet.drag, resting).first;
            velocity = touches.bounce(velocity, packet.applied, [rest_time, balls.skin]);
        }
        // An approach this slow sinks by a small part of the skin.
        let (allowed, [resting, several]) =
            (balls.skin * (0.25 / self.duration), touches.resting(simd));
        if several.any_true() {
            let (cancelled, unsettled) = touches.cancel_approach(velocity, allowed);
            velocity = Lanes3::choose(several, cancelled, velocity);
            declined |= unsettled.to_bitmask();
        }

        let span = touches.valid_span(velocity, packet.left.at_most(packet.longest));
        let decay = Decay::wide(packet.drag, span);
        let mut path = packet.path(velocity, span, decay);
        let mut end_velocity = packet.velocity_after(velocity, span, decay);
        let (mut impulse, mut dips) = (Lanes3::zero(simd), Mask::splat(simd, false));
        if resting.any_true() {
            let rate = decay.first / decay.second;
            let reactions = touches.solve((&path, end_velocity), [now + span, rate, balls.skin]);
            path.bend = Lanes3::choose(resting, path.bend + reactions.shift, path.bend);
            impulse = reactions.impulse;
            declined |= reactions.unsolved.to_bitmask();
            dips = touches.dipping(&path, [now, span, balls.skin], !balls.is_thick);
        }

        // A path that dips is tried again over half the time.
        let toi = dips.select(Lanes::splat(simd, 0.0), Lanes::splat(simd, 1.0));
        let mut impacts = Impacts { toi, nudge: Lanes3::zero(simd) };
        let sweeping = lanes & !declined & !dips.to_bitmask();
        declined |=
            self.first_impacts((&path, [now, span]), &balls, sweeping, &touches, &mut impacts);

        let (Impacts { toi, nudge }, is_cut) = (&impacts, impacts.toi.simd_lt(1.0));
        let taken = span * *toi;
        if is_cut.any_true() {
            end_velocity = packet.velocity_after(velocity, taken, Decay::wide(packet.drag, taken));
        }
        let offset = path.offset(*toi) + *nudge;
        if resting.any_true() {
            touches.end_segment(now + taken, packet.position + offset);
            let (held, unsettled) = touches.cancel_approach(end_velocity + impulse * *toi, allowed);
            // What is left of a velocity that friction has stopped is only rounding.
            let has_stopped = held.taxicab().simd_lt(end_velocity.taxicab() * 1e-6);
            let held = Lanes3::choose(has_stopped, Lanes3::zero(simd), held);
            end_velocity = Lanes3::choose(resting, held, end_velocity);
            declined |= unsettled.to_bitmask();
        }

        let moved = lanes & !declined;
        if let Some(on_hit) = on_hit {
            self.report_hits(&touches, packet, moved, on_hit);
        }
        let has_moved = Mask::from_bitmask(simd, moved);
        packet.move_by(has_moved, offset, end_velocity, taken);
        packet.longest = (has_moved & dips).select(span * 0.5, packet.longest);
        packet.segments = has_moved.select(packet.segments + 1.0, packet.segments);
        let through = moved & !packet.left.simd_gt(self.duration * 1e-6).to_bitmask();
        Progress { through, declined: declined & lanes }
    }

    /// The collider with this index, if the group can meet it. `Err` if only some of it can.
    #[inline(always)]
    fn collider(&self, index: usize) -> Result<Option<&'a WideCollider>, ()> {
        let collider = &self.colliders.model.colliders[index];
        if collider.carrier.is_some_and(|(group, _)| group == self.group) {
            return Err(());
        }
        let own = &self.wide.0[index];
        Ok((own.coefficients.is_some() || collider.targets.includes(self.group)).then_some(own))
    }

    /// Lists the features that the particles touch now. Returns the lanes that it declines.
    #[inline(always)]
    fn find_touches<S: Simd>(
        &mut self,
        packet: &Packet<S>,
        balls: &Balls<S>,
        lanes: u64,
        touches: &mut Touches<'a, S>,
    ) -> u64 {
        let (simd, now, skin) = (packet.left.simd, -packet.left + self.end, balls.skin);
        let (margin, largest) = (balls.clearance + skin * 3.0, balls.largest);
        let reach = Lanes3 { x: margin, y: margin, z: margin };
        self.colliders.find_near(Room { middle: packet.position, reach }, lanes, &mut self.near);
        let deepest = balls.is_thick.select(packet.radius * -SINKING, skin * -0.5);
        let mut declined = 0;
        for next in 0..self.near.len() {
            let (index, near) = self.near[next];
            let collider = match self.collider(index) {
                Ok(Some(collider)) => collider,
                other => {
                    declined |= if other.is_err() { near } else { 0 };
                    continue;
                }
            };
            let local = collider.pose.to_local(now, packet.position);
            let query = Query { path: Path::point(local), is_sweep: false, margin, largest };
            declined |= collider.find_features(&query, near, &mut self.features);
            for (row, &lanes) in self.features.rows.iter().enumerate().filter(|row| *row.1 != 0) {
                let (feature, numbers, too_large) =
                    collider.feature(&self.features, row, (local, balls.largest));
                let (closest, lanes) =
                    (feature.closest(local), Mask::from_bitmask(simd, lanes.into()));
                let separation = closest.distance - balls.clearance;
                // A centre that is on the surface or inside it has a side to choose.
                let is_unsure =
                    !closest.distance.simd_ge(skin * ARRIVAL) | separation.simd_lt(deepest);
                declined |= (lanes & (is_unsure | too_large)).to_bitmask();
                let lanes = lanes & separation.simd_lt(skin * 1.5);
                let Some(other) = collider.coefficients else {
                    declined |= lanes.to_bitmask();
                    continue;
                };
                if collider.pose.moves() {
                    // Where two moving faces meet, the errors of a slide can take a thin ball through.
                    declined |= (lanes & !balls.is_thick).to_bitmask();
                }
                if lanes.any_true() {
                    let other = other.splat(simd);
                    let pair = Pair { kind: PairKind::Collider(index as u32), points: [0; 4] };
                    let normal = collider.pose.normal_to_world(now, closest.normal);
                    touches.0.push(Touch::new(
                        (collider, numbers, lanes),
                        (feature.concave(), local, closest),
                        Contact::new(
                            pair,
                            Vec4::X,
                            normal,
                            separation,
                            [packet.coefficients, other],
                        ),
                        (now, packet.position),
                    ));
                }
            }
        }
        let kept = !Mask::from_bitmask(simd, declined);
        for touch in &mut touches.0 {
            touch.lanes &= kept;
        }
        declined
    }

    /// Sweeps a path, which starts at `now` and lasts for `span`, against all that the particles
    /// do not rest on. Returns the lanes that it declines.
    #[inline(always)]
    fn first_impacts<S: Simd>(
        &mut self,
        (path, [now, span]): (&Path<S>, [Lanes<S>; 2]),
        balls: &Balls<S>,
        lanes: u64,
        touches: &Touches<S>,
        impacts: &mut Impacts<S>,
    ) -> u64 {
        let (simd, margin) = (now.simd, balls.clearance + balls.skin * 3.0);
        self.colliders.find_near(path.bounds(margin), lanes, &mut self.near);
        // The lanes that are near anything, near two things, and near something that moves.
        let (mut declined, mut any, mut several, mut moving) = (0, 0, 0, 0);
        for next in 0..self.near.len() {
            let (index, near) = self.near[next];
            let collider = match self.collider(index) {
                Ok(Some(collider)) => collider,
                other => {
                    declined |= if other.is_err() { near } else { 0 };
                    continue;
                }
            };
            let pose = &collider.pose;
            (any, several) = (any | near, several | any & near);
            moving |= if pose.moves() { near } else { 0 };
            let share = 1.0 / pose.pieces() as f32;
            for piece in 0..pose.pieces() {
                let start = piece as f32 * share;
                let near = near & !declined & impacts.toi.simd_gt(start).to_bitmask();
                let local = if pose.moves() {
                    let mut points = [path.start; 3];
                    for (knot, point) in points.iter_mut().enumerate() {
                        let s = Lanes::splat(simd, start + share * 0.5 * knot as f32);
                        *point = pose.to_local(now + span * s, path.at(s));
                    }
                    Path::through(points[0], points[1], points[2])
                } else {
                    Path {
                        start: pose.to_local(now, path.start),
                        travel: pose.vector_to_local(path.travel),
                        bend: pose.vector_to_local(path.bend),
                    }
                };
                let query = Query { path: local, is_sweep: true, margin, largest: balls.largest };
                declined |= collider.find_features(&query, near, &mut self.features);
                for (row, &lanes) in self.features.rows.iter().enumerate().filter(|row| *row.1 != 0)
                {
                    let (feature, numbers, too_large) =
                        collider.feature(&self.features, row, (local.start, balls.largest));
                    let mut lanes = Mask::from_bitmask(simd, lanes.into());
                    for touch in touches.0.iter().filter(|touch| touch.collider.index == index) {
                        lanes &= !(touch.lanes & touch.numbers.simd_eq(numbers));
                    }
                    if !lanes.any_true() {
                        continue;
                    }
                    let limit = ((impacts.toi - start) * pose.pieces() as f32).at_most(1.0);
                    let cast = feature.sweep(&local, [balls.clearance, balls.skin, limit], lanes);
                    declined |= (cast.undecided | lanes & too_large).to_bitmask();
                    if collider.coefficients.is_none() {
                        declined |= cast.hit.to_bitmask();
                    }
                    if cast.hit.any_true() {
                        let (toi, mut nudge) = (cast.toi * share + start, Lanes3::zero(simd));
                        if pose.moves() {
                            let time = now + span * toi;
                            let error = local.at(cast.toi) - pose.to_local(time, path.at(toi));
                            nudge = pose.vector_to_world(time, error);
                        }
                        impacts.toi = cast.hit.select(toi, impacts.toi);
                        impacts.nudge = Lanes3::choose(cast.hit, nudge, impacts.nudge);
                    }
                }
            }
        }
        // Part of the way along, a moving collider and another do not quite agree where it is.
        declined | several & moving & (impacts.toi.simd_lt(1.0) & !balls.is_thick).to_bitmask()
    }

    #[inline(always)]
    fn report_hits<S: Simd>(
        &self,
        touches: &Touches<S>,
        packet: &Packet<S>,
        lanes: u64,
        on_hit: &mut dyn FnMut(usize, Event),
    ) {
        for Touch { collider, hit: (hit, velocity), contact, .. } in &touches.0 {
            for lane in each_lane(hit.to_bitmask() & lanes) {
                let other = self.colliders.model.colliders[collider.index].node;
                on_hit(lane, packet.hit(lane, self.end, other, [velocity, &contact.normal]));
            }
        }
    }
}

impl<S: Simd> Balls<S> {
    #[inline(always)]
    fn of(packet: &Packet<S>) -> Self {
        let skin = packet.skin();
        Self {
            skin,
            clearance: packet.radius + skin,
            largest: skin * (2.0 / SKIN as f32),
            is_thick: packet.radius.simd_gt(skin * THICK),
        }
    }
}
