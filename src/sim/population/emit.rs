//! A source's births during a step.
//!
//! Each particle starts from the source's pose at its own instant, and flies for the rest of the
//! step. Otherwise a jet would break into dashes.

use glam::{DAffine3, DQuat, DVec3, Vec3};

use super::Events;
use super::deaths::has_expired;
use crate::geometry::within_cone;
use crate::scene::kinds::{Aim, Matter, Region, Source};
use crate::sim::contact::{Flight, Traveller};
use crate::sim::group::{Group, Newborn};
use crate::sim::lanes::*;
use crate::sim::limits::SKIN;
use crate::sim::measure::energy_of;
use crate::sim::model::Place;
use crate::sim::random::Random;
use crate::sim::signal::Driven;
use crate::sim::step::{Context, Event, Report};
use crate::sim::threads::spread;

/// Births that one thread takes at a time.
const BATCH: usize = 1024;

#[derive(Clone, Copy)]
pub struct Birth {
    /// Seconds into the step.
    elapsed: f64,
    cause: Option<Event>,
}

pub struct Emitter<'a> {
    context: &'a Context<'a>,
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
            (!context.world.moves(place.frame)).then(|| context.world.pose(place.frame, 0.0));
        Self { context, group, source, place, still }
    }

    /// Up to `most` births, in order of time.
    pub fn schedule(
        &self,
        owed: &mut f64,
        respawns: usize,
        causes: &[Event],
        most: usize,
    ) -> Vec<Birth> {
        let Context { world, model, step, .. } = *self.context;
        let source = self.source.at(world.time() + step / 2.0);
        // Times on the source's own clock, which starts when it does.
        let clock = |steps: i64| {
            (steps + model.steps_in(model.settings.pre_roll.into())) as f64 * step
                - f64::from(source.start)
        };
        let (start, end) = (clock(world.step), clock(world.step + 1));
        let (from, to) = (
            start.max(0.0),
            if source.duration > 0.0 { end.min(source.duration.into()) } else { end },
        );
        let timed = |time: f64| Birth { elapsed: (time - start).clamp(0.0, step), cause: None };
        let burst = |birth| std::iter::repeat_n(birth, source.burst as usize);
        let mut births: Vec<_> = (0..respawns)
            .map(|k| timed(start + step * (k as f64 + 0.5) / respawns as f64))
            .take(most)
            .collect();
        if from < to && source.trigger.is_some() {
            births.extend(
                causes
                    .iter()
                    .flat_map(|&cause| burst(Birth { elapsed: cause.elapsed, cause: Some(cause) }))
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
        births.sort_by(|a, b| a.elapsed.total_cmp(&b.elapsed));
        births
    }

    pub fn emit(&self, group: &mut Group, births: &[Birth], events: &mut Events) {
        let batches = (group.born..).step_by(BATCH).zip(births.chunks(BATCH)).collect();
        group.born += births.len() as u64;
        for (newborns, report, expired) in
            spread(batches, true, |(first, births)| self.batch(first, births))
        {
            group.extend(&newborns);
            let gravity = self.context.fields[self.group].gravity;
            let energy = |new: &Newborn| {
                energy_of(
                    new.matter.mass,
                    new.position,
                    new.velocity * f32::from(!new.matter.fixed),
                    gravity,
                )
            };
            group.supplied += newborns.iter().map(energy).sum::<f64>();
            group.absorbed += report.absorbed.len() as u64;
            group.expired += expired.len() as u64;
            events
                .deaths
                .extend(report.absorbed.into_iter().map(|(_, event)| event).chain(expired));
            events.hits.extend(report.hits);
        }
    }

    /// Those that live to the end of the step, what they met, and those that expire before it.
    fn batch(&self, first: u64, births: &[Birth]) -> (Vec<Newborn>, Report, Vec<Event>) {
        let (mut alive, mut report, mut expired) =
            (Vec::with_capacity(births.len()), Report::default(), Vec::new());
        let (start, step) = (self.context.world.time(), self.context.step);
        for (number, birth) in (first..).zip(births) {
            let mut newborn = self.create(number, birth);
            let short_lived = has_expired(newborn.born_at, newborn.matter.lifetime, start + step);
            let end = if short_lived {
                step.min(birth.elapsed + f64::from(newborn.matter.lifetime))
            } else {
                step
            };
            if !self.launch(&mut newborn, [birth.elapsed, end], &mut report) {
                continue;
            }
            if short_lived {
                expired.push(Event {
                    elapsed: end,
                    position: newborn.position,
                    velocity: newborn.velocity,
                    normal: Vec3::Y,
                });
            } else {
                alive.push(newborn);
            }
        }
        (alive, report, expired)
    }

    fn create(&self, number: u64, birth: &Birth) -> Newborn {
        let (world, born_at) = (self.context.world, self.context.world.time() + birth.elapsed);
        let (source, shape) = (self.source.at(born_at), &self.place.shape);
        let mut pose = self.still.unwrap_or_else(|| world.pose(self.place.frame, birth.elapsed));
        if let Some(Event { position, normal, .. }) = birth.cause {
            // Clear of the surface that was hit, so that the burst is on the right side of it.
            let lift = 2.0 * SKIN as f32 * (1.0 + position.abs().max_element());
            let turn = DQuat::from_rotation_arc(DVec3::Y, normal.as_dvec3().normalize());
            pose =
                DAffine3::from_rotation_translation(turn, (position + normal * lift).into()) * pose;
        }
        let mut random =
            Random::of(&[world.model.settings.seed.into(), source.seed.into(), number]);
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
                let instant = 1e-4 * self.context.step;
                let [before, after] = [-instant, instant].map(|offset| {
                    world
                        .pose(self.place.frame, birth.elapsed + offset)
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

    /// Flies a newborn between two times, under its acceleration at birth. False if it is absorbed.
    fn launch(&self, newborn: &mut Newborn, [from, to]: [f64; 2], report: &mut Report) -> bool {
        if newborn.matter.fixed || from >= to {
            return true;
        }
        let (flight, near) = vectorised!(self.context.cpu, simd => self.first_flight(simd, newborn, from, to - from));
        let [radius, elasticity, friction] =
            [newborn.matter.radius, newborn.matter.elasticity, newborn.matter.friction]
                .map(f64::from);
        let traveller = Traveller {
            group: self.group,
            birth: newborn.birth,
            radius,
            elasticity,
            friction,
            absorbable: true,
        };
        let landing =
            near.then(|| self.context.fly(&traveller, 0, flight, [from, to], report)).flatten();
        let (position, velocity) = landing
            .as_ref()
            .map_or_else(|| flight.after(to - from), |end| (end.position, end.velocity));
        (newborn.position, newborn.velocity) = (position.as_vec3(), velocity.as_vec3());
        landing.is_none_or(|end| !end.absorbed)
    }

    /// The flight, and whether it may meet something within `span` seconds.
    #[inline(always)]
    fn first_flight<S: Simd>(
        &self,
        simd: S,
        newborn: &Newborn,
        elapsed: f64,
        span: f64,
    ) -> (Flight, bool) {
        let (field, Matter { mass, drag, radius, .. }) =
            (&self.context.fields[self.group], newborn.matter);
        let state = [Lanes3::splat(simd, newborn.position), Lanes3::splat(simd, newborn.velocity)];
        let (inverse_mass, drag) =
            (load(simd, &[1.0 / mass], 0), Lanes::splat(simd, field.drag_rate(drag, mass)));
        let response = field.respond(simd, state, elapsed as f32, inverse_mass, drag);
        let (velocity, drag) = (newborn.velocity.as_dvec3(), f64::from(response.drag[0]));
        let flight = Flight::new(
            newborn.position.into(),
            velocity,
            response.acceleration.lane(0).as_dvec3() + velocity * drag,
            drag,
        );
        let path = flight.path(span);
        let (end, bulge) = (
            Lanes3::splat(simd, path.at(1.0).as_vec3()),
            Lanes3::splat(simd, path.bend.abs().as_vec3() / 4.0),
        );
        (
            flight,
            self.context.scenery.near(simd, state[0], end, bulge, Lanes::splat(simd, radius)) != 0,
        )
    }
}
