//! Takes the particles that the broad phase could not clear through continuous collision.
//!
//! Each goes the shortest way that it can: along the ground, through the wide sweep, or alone.
//! Those that need another segment wait for company, so that the lanes stay full.

use super::candidates::{Candidates, Pick};
use crate::sim::collision::{
    Event, Ground, Packet, Progress, Report, SweptParticle, WideSweep, is_bounded,
};
use crate::sim::context::Context;
use crate::sim::math::Decay;
use crate::sim::math::lanes::*;
use crate::sim::state::GroupSliceMut;

/// Eight neighbours of which this many are near the ground are looked at where they are.
const CROWDED: u32 = 3;

const FULL: u64 = (1 << LANES) - 1;

/// The sweeps of one slice of a group, between two times.
pub struct Sweeps<'a, S: Simd> {
    route: Route<'a>,
    /// The particles that wait, their indices in the slice, and a bit for each lane that has one.
    waiting: Packet<S>,
    indices: [usize; LANES],
    occupied: u64,
}

/// The general forms of the sweep, and who hears of what they find.
struct Route<'a> {
    context: &'a Context,
    group: usize,
    /// Seconds into the step.
    span: [f64; 2],
    wide: WideSweep<'a>,
    report: &'a mut Report,
}

impl<'a, S: Simd> Sweeps<'a, S> {
    #[inline(always)]
    pub fn new(
        simd: S,
        context: &'a Context,
        group: usize,
        span: [f64; 2],
        report: &'a mut Report,
    ) -> Self {
        let wide = WideSweep::new((&context.colliders, &context.wide_colliders), group, span);
        let route = Route { context, group, span, wide, report };
        Self { route, waiting: Packet::empty(simd), indices: [0; LANES], occupied: 0 }
    }

    /// Sweeps the candidates, which the slice holds at their start. Some may wait for
    /// [`Self::finish`].
    #[inline(never)]
    pub fn add(&mut self, candidates: &mut Candidates, slice: &mut GroupSliceMut) {
        let (simd, [from, to]) = (self.waiting.left.simd, self.route.span);
        let duration = (to - from) as f32;
        simd.vectorize(
            #[inline(always)]
            || {
                if self.route.context.reports_loads {
                    return self.route.take_alone(simd, candidates, duration, slice);
                }
                if let Some(ground) = Ground::of(&self.route.context.colliders, [from, to]) {
                    slide_in_place(simd, &ground, duration, candidates, slice);
                    candidates.list_by_ground();
                    for (indices, lanes) in candidates.batches() {
                        let mut packet =
                            candidates.packet(simd, Pick::Each(&indices), duration, slice);
                        let through = self.route.with_hits(
                            &indices,
                            slice,
                            #[inline(always)]
                            |_, on_hit| ground.bounce(&mut packet, lanes, on_hit),
                        );
                        self.route.write(&packet, through, &indices, slice);
                        self.hold(&packet, lanes & !through, &indices, slice);
                    }
                }
                candidates.list_by_others();
                for (indices, lanes) in candidates.batches() {
                    let mut packet = candidates.packet(simd, Pick::Each(&indices), duration, slice);
                    let lanes = self.route.advance(&mut packet, lanes, &indices, slice);
                    self.hold(&packet, lanes, &indices, slice);
                }
            },
        );
    }

    /// Lets these lanes wait for their next segment.
    #[inline(always)]
    fn hold(
        &mut self,
        packet: &Packet<S>,
        lanes: u64,
        indices: &[usize; LANES],
        slice: &mut GroupSliceMut,
    ) {
        for lane in each_lane(lanes) {
            let free = self.occupied.trailing_ones() as usize % LANES;
            self.waiting.take(free, packet, lane);
            (self.indices[free], self.occupied) =
                (indices[lane % LANES], self.occupied | 1 << free);
            while self.occupied == FULL {
                self.occupied = self.route.advance(&mut self.waiting, FULL, &self.indices, slice);
            }
        }
    }

    #[inline(always)]
    pub fn finish(&mut self, slice: &mut GroupSliceMut) {
        while self.occupied != 0 {
            self.occupied =
                self.route.advance(&mut self.waiting, self.occupied, &self.indices, slice);
        }
    }
}

/// Where many particles lie on the ground, moves those without gathering them, and unmarks them.
#[inline(always)]
fn slide_in_place<S: Simd>(
    simd: S,
    ground: &Ground,
    duration: f32,
    candidates: &mut Candidates,
    slice: &mut GroupSliceMut,
) {
    // Mostly all have the same drag, so what follows from that is kept.
    let (mut drag, mut known) = (Lanes::splat(simd, f32::NAN), None);
    for vector in 0..candidates.vectors() {
        let (at, lanes) = candidates.by_ground(vector);
        if lanes.count_ones() < CROWDED {
            continue;
        }
        let mut packet = candidates.packet(simd, Pick::Run(at), duration, slice);
        let times = match known {
            Some(times) if packet.drag.simd_eq(drag).all_true() => times,
            _ => (ground.rest_time(packet.drag), Decay::wide(packet.drag, packet.left)),
        };
        (drag, known) = (packet.drag, Some(times));
        let slid = ground.slide(&mut packet, Mask::from_bitmask(simd, lanes), times);
        packet.position.store(&mut slice.positions, at);
        packet.velocity.store(&mut slice.velocities, at);
        if slice.has_residues() {
            packet.residue.store(&mut slice.residues, at);
        }
        candidates.unmark_by_ground(vector, slid.to_bitmask());
    }
}

impl<'a> Route<'a> {
    /// Runs a sweep, and gives it a way to report the hits of its lanes if those are wanted.
    #[inline(always)]
    fn with_hits<R>(
        &mut self,
        indices: &[usize; LANES],
        slice: &GroupSliceMut,
        sweep: impl FnOnce(&mut WideSweep<'a>, Option<&mut dyn FnMut(usize, Event)>) -> R,
    ) -> R {
        let (births, hits) = (&slice.births[slice.first..], &mut self.report.hits);
        let mut on_hit =
            |lane: usize, hit| hits.push(Event { birth: births[indices[lane]], ..hit });
        sweep(&mut self.wide, self.context.reports_hits(self.group).then_some(&mut on_hit))
    }

    /// Goes one segment, and writes the particles that are through. Returns the lanes of the rest.
    #[inline(never)]
    fn advance<S: Simd>(
        &mut self,
        packet: &mut Packet<S>,
        lanes: u64,
        indices: &[usize; LANES],
        slice: &mut GroupSliceMut,
    ) -> u64 {
        packet.left.simd.vectorize(
            #[inline(always)]
            || {
                let Progress { through, declined } = self.with_hits(
                    indices,
                    slice,
                    #[inline(always)]
                    |wide, on_hit| wide.advance(packet, lanes, on_hit),
                );
                self.write(packet, through, indices, slice);
                for lane in each_lane(declined) {
                    self.go_on_alone(packet, lane, indices[lane], slice);
                }
                lanes & !(through | declined)
            },
        )
    }

    /// Takes all the candidates through the scalar sweep, which alone reports its loads.
    #[cold]
    fn take_alone<S: Simd>(
        &mut self,
        simd: S,
        candidates: &mut Candidates,
        duration: f32,
        slice: &mut GroupSliceMut,
    ) {
        for list in [Candidates::list_by_ground, Candidates::list_by_others] {
            list(candidates);
            for (indices, lanes) in candidates.batches() {
                let packet = candidates.packet(simd, Pick::Each(&indices), duration, slice);
                each_lane(lanes)
                    .for_each(|lane| self.go_on_alone(&packet, lane, indices[lane], slice));
            }
        }
    }

    /// Takes one particle through the rest of its sweep in the scalar form.
    #[cold]
    fn go_on_alone<S: Simd>(
        &mut self,
        packet: &Packet<S>,
        lane: usize,
        index: usize,
        slice: &mut GroupSliceMut,
    ) {
        let own = [packet.radius, packet.coefficients.restitution, packet.coefficients.friction];
        let birth = slice.births[slice.first + index];
        let particle = SweptParticle {
            absorbable: slice.topology.is_none(),
            ..SweptParticle::new(self.group, birth, own.map(|values| values[lane]))
        };
        let ([start, to], left) = (self.span, packet.left[lane]);
        let from = if left < (to - start) as f32 { to - f64::from(left) } else { start };
        let trajectory = packet.trajectory(lane);
        let (mut position, mut velocity) = trajectory.after(to - from);
        if !(position + velocity).is_finite() {
            self.report.diverged = true;
        } else if let Some(end) = self.context.sweep(&particle, trajectory, [from, to], self.report)
        {
            (position, velocity) = (end.position, end.velocity);
        }
        slice.set_precise(index, position, velocity.as_vec3());
    }

    #[inline(always)]
    fn write<S: Simd>(
        &mut self,
        packet: &Packet<S>,
        lanes: u64,
        indices: &[usize; LANES],
        slice: &mut GroupSliceMut,
    ) {
        self.report.diverged |=
            lanes & !is_bounded(packet.position, packet.velocity).to_bitmask() != 0;
        packet.position.scatter(&mut slice.positions, indices, lanes);
        packet.velocity.scatter(&mut slice.velocities, indices, lanes);
        if slice.has_residues() {
            packet.residue.scatter(&mut slice.residues, indices, lanes);
        }
    }
}
