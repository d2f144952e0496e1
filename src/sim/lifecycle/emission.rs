//! A source's births during a step.
//!
//! Each particle starts from the source's pose at its own instant, and moves for the rest of the
//! step. Otherwise a jet would break into dashes.

use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, Vec3};

use super::deaths::has_expired;
use crate::geometry::within_cone;
use crate::scene::kinds::{Aim, Matter, Region, Source};
use crate::sim::collision::{Event, Report, Room, SweptParticle, Trajectory};
use crate::sim::context::Context;
use crate::sim::forces::Subject;
use crate::sim::math::lanes::*;
use crate::sim::math::{Random, SKIN, first_n, parallel_for_each, refill};
use crate::sim::model::{Driven, Place};
use crate::sim::state::{Group, Newborn, energy_of};

/// Births that one thread takes at a time.
const BATCH: usize = 1024;

#[derive(Clone, Copy)]
pub struct Birth {
    /// Seconds into the step.
    elapsed: f64,
    /// The event that set off its burst.
    cause: Option<Event>,
    /// Orders births that are at the same time.
    sequence: usize,
}

/// What became of a batch of births by the end of the step.
#[derive(Default)]
pub struct BirthBatch {
    alive: Vec<Newborn>,
    expired: Vec<Event>,
    report: Report,
}

pub struct Emitter<'a> {
    context: &'a Context,
    group: usize,
    source: &'a Driven<Source>,
    place: &'a Place,
    /// Its pose, if that does not change.
    still: Option<DAffine3>,
}

impl<'a> Emitter<'a> {
    pub fn new(
        context: &'a Context,
        group: usize,
        source: &'a Driven<Source>,
        place: &'a Place,
    ) -> Self {
        let still =
            (!context.poses().moves(place.frame)).then(|| context.poses().at(place.frame, 0.0));
        Self { context, group, source, place, still }
    }

    /// Fills `births` with those of this step, in order of time. Each cause gives at most `most`.
    pub fn schedule(
        &self,
        Group { owed, rounds, born, .. }: &mut Group,
        respawns: usize,
        causes: &[Event],
        most: usize,
        births: &mut Vec<Birth>,
    ) {
        let Context { ref model, time, dt: step, .. } = *self.context;
        let source = self.source.at(time + step / 2.0);
        let mut steps = self.context.step + model.steps_in(model.settings.pre_roll.into());
        if let Some(round) = model.settings.steps_in_round() {
            steps = steps.rem_euclid(round);
            if steps == 0 {
                *owed = 0.5;
                Arc::make_mut(rounds.get_or_insert_default()).push(*born);
            }
        }
        // Times on the source's own clock, which starts when it does.
        let [start, end] =
            [steps, steps + 1].map(|steps| steps as f64 * step - f64::from(source.start));
        let (from, to) = (
            start.max(0.0),
            if source.duration > 0.0 { end.min(source.duration.into()) } else { end },
        );
        let timed = |time: f64| Birth {
            elapsed: (time - start).clamp(0.0, step),
            cause: None,
            sequence: 0,
        };
        let burst = |birth| std::iter::repeat_n(birth, source.burst as usize);
        refill(
            births,
            (0..respawns)
                .map(|k| timed(start + step * (k as f64 + 0.5) / respawns as f64))
                .take(most),
        );
        if from < to && source.trigger.is_some() {
            births.extend(
                causes
                    .iter()
                    .flat_map(|&cause| {
                        burst(Birth { elapsed: cause.elapsed, cause: Some(cause), sequence: 0 })
                    })
                    .take(most),
            );
        } else if from < to {
            let (rate, before) = (f64::from(source.rate), *owed);
            let due = before + rate * (to - from);
            *owed = due.fract();
            births.extend(
                (1..=due as u64).take(most).map(|k| timed(from + (k as f64 - before) / rate)),
            );
            let every = f64::from(source.burst_every);
            let bursts = if every > 0.0 {
                (from / every).ceil() as u64..(to / every).ceil() as u64
            } else {
                0..u64::from(from == 0.0)
            };
            births.extend(
                bursts
                    .take_while(|_| source.burst > 0)
                    .flat_map(|k| burst(timed(k as f64 * every)))
                    .take(most),
            );
        }
        // A stable sort would allocate.
        births.iter_mut().zip(0..).for_each(|(birth, sequence)| birth.sequence = sequence);
        births.sort_unstable_by(|a, b| {
            a.elapsed.total_cmp(&b.elapsed).then(a.sequence.cmp(&b.sequence))
        });
    }

    /// Adds the particles of these births. Those that die or hit something at once are added to
    /// `deaths` and `hits`.
    pub fn emit(
        &self,
        group: &mut Group,
        births: &[Birth],
        batches: &mut Vec<BirthBatch>,
        deaths: &mut Vec<Event>,
        hits: &mut Vec<Event>,
    ) {
        let batches = first_n(batches, births.len().div_ceil(BATCH));
        let jobs = births.chunks(BATCH).zip(batches.iter_mut()).enumerate();
        parallel_for_each(true, jobs, |(number, (births, batch))| {
            let first = group.born + (number * BATCH) as u64;
            self.emit_batch([first, group.lot(first)], births, batch)
        });
        group.born += births.len() as u64;
        let gravity = self.context.fields[self.group].gravity;
        let energy = |new: &Newborn| {
            energy_of(
                new.matter.mass * f32::from(!new.matter.fixed),
                new.position,
                new.velocity,
                gravity,
            )
        };
        for BirthBatch { alive, expired, report } in batches {
            group.extend(alive);
            group.supplied += alive.iter().map(energy).sum::<f64>();
            group.absorbed += report.absorbed.len() as u64;
            group.expired += expired.len() as u64;
            deaths.extend(report.absorbed.iter().chain(&*expired));
            hits.extend(&report.hits);
        }
    }

    /// `first` is the birth number of the first, and `lot` its [lot](Group::lot).
    fn emit_batch(
        &self,
        [first, lot]: [u64; 2],
        births: &[Birth],
        BirthBatch { alive, expired, report }: &mut BirthBatch,
    ) {
        alive.clear();
        expired.clear();
        report.clear();
        let (start, step) = (self.context.time, self.context.dt);
        for (number, birth) in (first..).zip(births) {
            let mut newborn = self.create(number, lot + (number - first), birth);
            let short_lived = has_expired(newborn.born_at, newborn.matter.lifetime, start + step);
            let end = if short_lived {
                step.min(birth.elapsed + f64::from(newborn.matter.lifetime))
            } else {
                step
            };
            if !self.launch(&mut newborn, [birth.elapsed, end], report) {
                continue;
            }
            if short_lived {
                expired.push(Event::expiry(number, end, newborn.position, newborn.velocity));
            } else {
                alive.push(newborn);
            }
        }
    }

    fn create(&self, number: u64, lot: u64, birth: &Birth) -> Newborn {
        let (poses, born_at) = (self.context.poses(), self.context.time + birth.elapsed);
        let (source, shape) = (self.source.at(born_at), &self.place.shape);
        let mut pose = self.still.unwrap_or_else(|| poses.at(self.place.frame, birth.elapsed));
        if let Some(Event { position, normal, .. }) = birth.cause {
            // Clear of the surface that was hit, so that the burst is on the right side of it.
            let lift = 2.0 * SKIN as f32 * (1.0 + position.abs().max_element());
            let turn = DQuat::from_rotation_arc(DVec3::Y, normal.as_dvec3().normalize());
            pose =
                DAffine3::from_rotation_translation(turn, (position + normal * lift).into()) * pose;
        }
        let mut random = Random::of(&[poses.model.settings.seed.into(), source.seed.into(), lot]);
        let mut vary = |value: f32, spread: f32| value * (1.0 + spread * random.signed() as f32);
        let speed = vary(source.speed, source.speed_spread);
        let matter = Matter {
            mass: vary(source.mass, source.mass_spread),
            drag: vary(source.drag, source.drag_spread),
            elasticity: vary(source.elasticity, source.elasticity_spread),
            friction: vary(source.friction, source.friction_spread),
            radius: vary(source.radius, source.radius_spread),
            lifetime: vary(source.lifetime, source.lifetime_spread),
            ..source.matter()
        };
        let bulk = &poses.model.groups[self.group].bulk;
        let matter = bulk.as_ref().map_or(matter, |bulk| bulk.matter(matter, number));
        let tilt = [random.unit(), random.unit()];
        let sample = match source.region {
            Region::Volume if shape.has_volume() => shape.sample_volume(&mut || random.unit()),
            _ => shape.sample_surface(&pose.matrix3, &mut || random.unit()),
        };
        let aim = match source.aim {
            Aim::Direction => pose.matrix3 * source.direction.as_dvec3(),
            Aim::Normal if shape.has_area() => pose.matrix3.inverse().transpose() * sample.normal,
            Aim::Normal => pose.matrix3 * sample.normal,
        };
        let heading = within_cone(
            aim.normalize_or(DVec3::Y),
            f64::from(source.cone).to_radians(),
            tilt[0],
            tilt[1],
        );
        let carried = match birth.cause {
            Some(cause) => cause.velocity,
            None if source.inherit == 0.0 || self.still.is_some() => Vec3::ZERO,
            None => {
                let instant = 1e-4 * self.context.dt;
                let [before, after] = [-instant, instant].map(|offset| {
                    poses
                        .at(self.place.frame, birth.elapsed + offset)
                        .transform_point3(sample.point)
                });
                ((after - before) / (2.0 * instant)).as_vec3()
            }
        };
        let velocity = heading.as_vec3() * speed + carried * source.inherit;
        Newborn {
            birth: number,
            born_at,
            position: pose.transform_point3(sample.point).as_vec3(),
            velocity,
            matter,
        }
    }

    /// Moves a newborn between two times, under its acceleration at birth. False if it is absorbed.
    fn launch(&self, newborn: &mut Newborn, [from, to]: [f64; 2], report: &mut Report) -> bool {
        if newborn.matter.fixed || from >= to {
            return true;
        }
        let (trajectory, near) = vectorised!(self.context.cpu, simd => self.first_trajectory(simd, newborn, from, to - from));
        let Matter { radius, elasticity, friction, .. } = newborn.matter;
        let particle =
            SweptParticle::new(self.group, newborn.birth, [radius, elasticity, friction]);
        let landing =
            near.then(|| self.context.sweep(&particle, trajectory, [from, to], report)).flatten();
        let (position, velocity) = landing
            .as_ref()
            .map_or_else(|| trajectory.after(to - from), |end| (end.position, end.velocity));
        (newborn.position, newborn.velocity) = (position.as_vec3(), velocity.as_vec3());
        landing.is_none_or(|end| !end.absorbed)
    }

    /// The trajectory, and whether it may meet something within `span` seconds.
    #[inline(always)]
    fn first_trajectory<S: Simd>(
        &self,
        simd: S,
        newborn: &Newborn,
        elapsed: f64,
        span: f64,
    ) -> (Trajectory, bool) {
        let (field, Matter { mass, drag, radius, .. }) =
            (&self.context.fields[self.group], newborn.matter);
        let state = [Lanes3::splat(simd, newborn.position), Lanes3::splat(simd, newborn.velocity)];
        let (inverse_mass, drag) =
            (load(simd, &[1.0 / mass], 0), Lanes::splat(simd, field.drag_rate(drag, mass)));
        let response = field.respond(simd, state, elapsed as f32, inverse_mass, drag);
        let (velocity, drag) = (newborn.velocity.as_dvec3(), f64::from(response.drag[0]));
        let mut applied = response.acceleration.lane(0).as_dvec3() + velocity * drag;
        if !field.formulas.is_empty() {
            let subject = Subject {
                position: newborn.position.into(),
                velocity,
                mass: mass.into(),
                born_at: newborn.born_at,
            };
            applied += field.formulas.over_substep(newborn.born_at, span, &[subject])[0];
        }
        let trajectory = Trajectory::new(newborn.position.into(), velocity, applied, drag);
        let path = trajectory.path(span);
        let (end, bulge) = (
            Lanes3::splat(simd, path.at(1.0).as_vec3()),
            Lanes3::splat(simd, path.bend.abs().as_vec3() / 4.0),
        );
        (
            trajectory,
            self.context
                .colliders
                .near(Room::between(state[0], end, bulge, Lanes::splat(simd, radius)))
                .any_true(),
        )
    }
}
