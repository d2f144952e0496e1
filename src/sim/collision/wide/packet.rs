//! Eight particles on their way through a step, and their paths.

use glam::DVec3;

use crate::scene::NodeId;
use crate::sim::collision::broad_phase::Room;
use crate::sim::collision::contact::Coefficients;
use crate::sim::collision::events::Event;
use crate::sim::collision::trajectory::Trajectory;
use crate::sim::math::lanes::*;
use crate::sim::math::{Decay, RUNAWAY, SKIN, compensated_sum};

/// Eight particles, each at its own time. See [`Trajectory`] for the units.
#[derive(Clone, Copy)]
pub struct Packet<S: Simd> {
    pub position: Lanes3<S>,
    /// What rounding has dropped from the position.
    pub residue: Lanes3<S>,
    pub velocity: Lanes3<S>,
    pub applied: Lanes3<S>,
    pub velocity_error: Lanes3<S>,
    pub drag: Lanes<S>,
    pub radius: Lanes<S>,
    pub coefficients: Coefficients<Lanes<S>>,
    /// Seconds until the end of the sweep.
    pub left: Lanes<S>,
    /// The longest that the next segment may be, in seconds.
    pub longest: Lanes<S>,
    /// How many segments have been tried.
    pub segments: Lanes<S>,
}

impl<S: Simd> Packet<S> {
    /// Points at the origin, with no time left.
    #[inline(always)]
    pub fn empty(simd: S) -> Self {
        let (zero, none) = (Lanes::splat(simd, 0.0), Lanes3::zero(simd));
        Self {
            position: none,
            residue: none,
            velocity: none,
            applied: none,
            velocity_error: none,
            drag: zero,
            radius: zero,
            coefficients: Coefficients { friction: zero, restitution: zero },
            left: zero,
            longest: Lanes::splat(simd, f32::MAX),
            segments: zero,
        }
    }

    /// Puts the particle in lane `from` of `other` into lane `to`.
    #[inline(always)]
    pub fn take(&mut self, to: usize, other: &Self, from: usize) {
        let (to, from) = (to % LANES, from % LANES);
        macro_rules! copy {
            ($($($field:ident).+),*) => { $(self.$($field).+[to] = other.$($field).+[from];)* };
        }
        macro_rules! copy_axes {
            ($($field:ident),*) => { $(copy!($field.x, $field.y, $field.z);)* };
        }
        copy_axes!(position, residue, velocity, applied, velocity_error);
        copy!(drag, radius, coefficients.friction, coefficients.restitution);
        copy!(left, longest, segments);
    }

    pub fn trajectory(&self, lane: usize) -> Trajectory {
        let of = |vectors: &Lanes3<S>| DVec3::from(vectors.lane(lane));
        let (position, drag) = (of(&self.position) + of(&self.residue), self.drag[lane].into());
        Trajectory {
            velocity_error: of(&self.velocity_error),
            ..Trajectory::new(position, of(&self.velocity), of(&self.applied), drag)
        }
    }

    /// A lane's bounce, from its `velocity` before it, in a sweep that ends at `end`. The caller
    /// must fill in the birth.
    pub(super) fn hit(
        &self,
        lane: usize,
        end: f32,
        other: NodeId,
        [velocity, normal]: [&Lanes3<S>; 2],
    ) -> Event {
        Event {
            birth: 0,
            other: Some(other),
            elapsed: (end - self.left[lane]).into(),
            position: self.position.lane(lane),
            velocity: velocity.lane(lane),
            normal: normal.lane(lane),
        }
    }

    /// The margin that keeps each clear of a surface after rounding, in metres.
    #[inline(always)]
    pub(super) fn skin(&self) -> Lanes<S> {
        ((self.position.abs() + self.velocity.abs() * self.left).greatest() + 1.0) * SKIN as f32
    }

    /// Ends a segment of `taken` seconds, in these lanes.
    #[inline(always)]
    pub(super) fn move_by(
        &mut self,
        lanes: Mask<S>,
        offset: Lanes3<S>,
        velocity: Lanes3<S>,
        taken: Lanes<S>,
    ) {
        let (position, residue) = compensated_sum(self.position, offset + self.residue);
        self.position = Lanes3::choose(lanes, position, self.position);
        self.residue = Lanes3::choose(lanes, residue, self.residue);
        self.velocity = Lanes3::choose(lanes, velocity, self.velocity);
        self.left = lanes.select(self.left - taken, self.left);
    }

    #[inline(always)]
    fn acceleration(&self, velocity: Lanes3<S>) -> Lanes3<S> {
        self.applied - velocity * self.drag
    }

    /// As [`Trajectory::velocity_after`], from this `velocity`.
    #[inline(always)]
    pub(super) fn velocity_after(
        &self,
        velocity: Lanes3<S>,
        h: Lanes<S>,
        decay: Decay<Lanes<S>>,
    ) -> Lanes3<S> {
        velocity + self.acceleration(velocity) * decay.first + self.velocity_error * h
    }

    /// As [`Trajectory::path`], from this `velocity`.
    #[inline(always)]
    pub(super) fn path(&self, velocity: Lanes3<S>, h: Lanes<S>, decay: Decay<Lanes<S>>) -> Path<S> {
        let fall = self.acceleration(velocity) * decay.second;
        let mut path = Path { start: self.position, travel: velocity * h, bend: fall };
        let slowing = self.drag * h;
        let is_strong = slowing.simd_gt(1.0);
        if is_strong.any_true() {
            let bend = fall * slowing.at_least(1.0).recip();
            path.travel = Lanes3::choose(is_strong, path.travel + (fall - bend), path.travel);
            path.bend = bend;
        }
        path
    }
}

/// False for each particle that has diverged.
#[inline(always)]
pub fn is_bounded<S: Simd>(position: Lanes3<S>, velocity: Lanes3<S>) -> Mask<S> {
    (position.taxicab() + velocity.taxicab()).simd_lt(RUNAWAY)
}

/// Eight parabolas `start + travel·s + bend·s²`, for `s` from 0 to 1.
#[derive(Clone, Copy)]
pub struct Path<S: Simd> {
    pub start: Lanes3<S>,
    pub travel: Lanes3<S>,
    pub bend: Lanes3<S>,
}

impl<S: Simd> Path<S> {
    #[inline(always)]
    pub fn point(start: Lanes3<S>) -> Self {
        let none = Lanes3::zero(start.x.simd);
        Self { start, travel: none, bend: none }
    }

    /// The paths that pass these points at 0, ½ and 1.
    #[inline(always)]
    pub fn through(start: Lanes3<S>, middle: Lanes3<S>, end: Lanes3<S>) -> Self {
        let bend = ((start - middle) + (end - middle)) * 2.0;
        Self { start, travel: end - start - bend, bend }
    }

    #[inline(always)]
    pub fn offset(&self, s: Lanes<S>) -> Lanes3<S> {
        (self.travel + self.bend * s) * s
    }

    #[inline(always)]
    pub fn at(&self, s: Lanes<S>) -> Lanes3<S> {
        self.start + self.offset(s)
    }

    #[inline(always)]
    pub fn end(&self) -> Lanes3<S> {
        self.start + (self.travel + self.bend)
    }

    #[inline(always)]
    pub fn tangent(&self, s: Lanes<S>) -> Lanes3<S> {
        self.travel + self.bend * (s + s)
    }

    /// A box that holds all within `margin` of the path.
    #[inline(always)]
    pub fn bounds(&self, margin: Lanes<S>) -> Room<S> {
        let half = (self.travel + self.bend) * 0.5;
        let reach = half.abs() + self.bend.abs() * 0.25;
        Room { middle: self.start + half, reach: each_axis!(reach => reach + margin) }
    }

    /// See [`Room::of_flight`].
    #[inline(always)]
    pub fn room(&self, radius: Lanes<S>) -> Room<S> {
        Room::of_flight(self.start, self.travel, self.bend, radius)
    }

    /// Where it first falls through a plane that is `height` below its start, and whether it does.
    #[inline(always)]
    pub fn descent(&self, normal: Lanes3<S>, height: Lanes<S>) -> (Lanes<S>, Mask<S>) {
        let (s, crosses) = first_descent(height, self.travel.dot(normal), self.bend.dot(normal));
        (s, crosses & s.simd_le(1.0))
    }
}

/// The first `s ≥ 0` at which `height + slope·s + bend·s²` falls through zero, and whether it does.
#[inline(always)]
pub fn first_descent<S: Simd>(
    height: Lanes<S>,
    slope: Lanes<S>,
    bend: Lanes<S>,
) -> (Lanes<S>, Mask<S>) {
    let (falling, discriminant) = (slope.simd_lt(0.0), slope * slope - bend * height * 4.0);
    let root = discriminant.abs().sqrt();
    let s = falling.select(height * 2.0, slope + root) / falling.select(root - slope, bend * -2.0);
    (s, discriminant.simd_ge(0.0) & (falling | bend.simd_lt(0.0)))
}
