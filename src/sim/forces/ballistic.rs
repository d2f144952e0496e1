//! The default integrator where the field is uniform, and the step has a closed form.

use smallvec::{SmallVec, smallvec};

use crate::scene::kinds::Integrator;
use crate::sim::contact::{Decay, Flight, Guard, MAX_DRAG, Plain, Skimmers, Traveller, Uniform};
use crate::sim::group::{Attribute, Attributes, Moving};
use crate::sim::lanes::*;
use crate::sim::limits::{CHUNK, RUNAWAY};
use crate::sim::step::{Context, Report};

/// A bit for each particle of a chunk, and a byte for each vector of them.
type Marks = [u8; CHUNK / LANES];

pub struct Ballistic<'a> {
    context: &'a Context<'a>,
    group: usize,
    field: Uniform,
}

impl<'a> Ballistic<'a> {
    /// `None` unless every particle of the group has the same equation of motion.
    pub fn new(context: &'a Context, group: usize, matter: &Attributes) -> Option<Self> {
        let (field, settings) = (&context.fields[group], &context.model.settings);
        let (own, mobile) = (matter.drag.same()?, matter.mobility.same()? == 1.0);
        let massless = field.drag_rate(own, 1.0) == field.drag_rate(own, f32::INFINITY);
        let drag = field.drag_rate(own, matter.mass.same().or(massless.then_some(1.0))?);
        let exact =
            settings.integrator == Integrator::Auto && settings.substeps == 1 && field.is_uniform();
        let field =
            Uniform::new((field.gravity + field.wind * drag).into(), drag.into(), context.step);
        (exact && mobile).then_some(Self { context, group, field })
    }

    pub fn advance(&self, mut chunk: Moving) -> Report {
        let Context { scenery, cpu, step, .. } = *self.context;
        let mut suspects: SmallVec<[Marks; 4]> = smallvec![[0; _]; scenery.guards.len()];
        let sound = vectorised!(cpu, simd => self.glide(simd, &mut chunk, &mut suspects));
        let mut report =
            Report { diverged: !sound, evaluations: chunk.len() as u64, ..Report::default() };
        let skims =
            !self.context.watched[self.group] && self.field.drag * self.field.step <= MAX_DRAG;
        for (guard, marks) in suspects.iter_mut().enumerate() {
            if let Some(plain) = scenery.plain[guard].filter(|_| skims) {
                let others = [&scenery.guards[..guard], &scenery.guards[guard + 1..]];
                vectorised!(cpu, simd => self.skim(simd, &plain, others, marks, &mut chunk));
            }
        }
        let count = chunk.len();
        for index in suspects.iter().flat_map(|marks| marked(marks, count)) {
            let (position, velocity) =
                (get(&chunk.positions, index).into(), get(&chunk.velocities, index).into());
            let flight =
                Flight::new(position, velocity, self.field.thrust.into(), self.field.drag.into());
            let traveller =
                Traveller::of(self.group, chunk.first + index, chunk.births, chunk.matter);
            let landing =
                self.context.fly(&traveller, chunk.first + index, flight, [0.0, step], &mut report);
            let (position, velocity) =
                landing.map_or_else(|| flight.after(step), |end| (end.position, end.velocity));
            set(&mut chunk.positions, index, position.as_vec3());
            set(&mut chunk.velocities, index, velocity.as_vec3());
        }
        report
    }

    /// Moves the particles that nothing is near, and marks each of the rest for the first guard
    /// that it is near. False if one has run away.
    #[inline(always)]
    fn glide<S: Simd>(&self, simd: S, chunk: &mut Moving, suspects: &mut [Marks]) -> bool {
        let Uniform { thrust, drag, step, .. } = self.field;
        let decay = Decay::new(drag.into(), self.context.step);
        let (first, second, thrust) =
            (decay.first as f32, decay.second as f32, Lanes3::splat(simd, thrust));
        let mut sound = Lanes::splat(simd, 0.0).simd_eq(0.0);
        // Local slices of one known length keep their addresses in registers, and need one check.
        let count = chunk.len();
        let mut positions = chunk.positions.each_mut().map(|column| &mut column[..count]);
        let mut velocities = chunk.velocities.each_mut().map(|column| &mut column[..count]);
        for at in (0..count).step_by(LANES) {
            let (position, velocity) =
                (Lanes3::load(simd, &positions, at), Lanes3::load(simd, &velocities, at));
            let acceleration = thrust - velocity * drag;
            let fall = acceleration * second;
            let (end, end_velocity) =
                (position + (velocity * step + fall), velocity + acceleration * first);
            sound &= (end.taxicab() + end_velocity.taxicab()).simd_lt(RUNAWAY);
            let (middle, reach) = Guard::path_box(
                position,
                end,
                fall.abs() * 0.25,
                chunk.matter.radius.lanes(simd, chunk.first + at),
            );
            let mut near = 0;
            for (guard, marks) in self.context.scenery.guards.iter().zip(&mut *suspects) {
                let new = guard.near(simd, middle, reach) & !near;
                marks[at / LANES] = new as u8;
                near |= new;
            }
            let near = Mask::from_bitmask(simd, near);
            Lanes3::choose(near, position, end).store(&mut positions, at);
            Lanes3::choose(near, velocity, end_velocity).store(&mut velocities, at);
        }
        sound.all_true()
    }

    /// Takes the marked particles past a plain obstacle. Those that need more care stay marked.
    #[inline(always)]
    fn skim<S: Simd>(
        &self,
        simd: S,
        plain: &Plain,
        others: [&[Guard]; 2],
        marks: &mut Marks,
        chunk: &mut Moving,
    ) {
        let (mut indices, mut count) = ([0; CHUNK], 0);
        marked(&std::mem::replace(marks, [0; _]), chunk.len()).for_each(|index| {
            indices[count] = index as u16;
            count += 1;
        });
        for batch in indices[..count].chunks(LANES) {
            let picks: [_; LANES] =
                std::array::from_fn(|lane| usize::from(*batch.get(lane).unwrap_or(&batch[0])));
            // Where most of the particles lie on the ground, most batches are of neighbours.
            let (matter, first, is_run) =
                (chunk.matter, picks[0], picks[LANES - 1] == picks[0] + LANES - 1);
            let (position, velocity) = if is_run {
                (
                    Lanes3::load(simd, &chunk.positions, first),
                    Lanes3::load(simd, &chunk.velocities, first),
                )
            } else {
                (
                    Lanes3::gather(simd, &chunk.positions, &picks),
                    Lanes3::gather(simd, &chunk.velocities, &picks),
                )
            };
            let mut skimmers = Skimmers {
                position,
                velocity,
                radius: pick(simd, &matter.radius, chunk.first, &picks),
                elasticity: pick(simd, &matter.elasticity, chunk.first, &picks),
                friction: pick(simd, &matter.friction, chunk.first, &picks),
            };
            let failed = plain.skim(simd, &self.field, &mut skimmers, others);
            // `fly` is also the one that reports a runaway.
            let failed = failed | !skimmers.velocity.taxicab().simd_lt(RUNAWAY).to_bitmask();
            if is_run && failed as u8 == 0 {
                skimmers.position.store(&mut chunk.positions, first);
                skimmers.velocity.store(&mut chunk.velocities, first);
                continue;
            }
            for (lane, &index) in picks[..batch.len()].iter().enumerate() {
                if failed >> lane & 1 == 1 {
                    marks[index / LANES] |= 1 << (index % LANES);
                } else {
                    set(&mut chunk.positions, index, skimmers.position.lane(lane));
                    set(&mut chunk.velocities, index, skimmers.velocity.lane(lane));
                }
            }
        }
    }
}

#[inline(always)]
fn pick<S: Simd>(
    simd: S,
    attribute: &Attribute,
    first: usize,
    indices: &[usize; LANES],
) -> Lanes<S> {
    match attribute {
        Attribute::Same(value) => Lanes::splat(simd, *value),
        Attribute::Each(column) => gather(simd, &column[first..], indices),
    }
}

/// The indices under `count` whose bits are set.
#[inline(always)]
fn marked(marks: &Marks, count: usize) -> impl Iterator<Item = usize> {
    let words = (0..count).step_by(64).zip(marks.as_chunks().0);
    words.flat_map(move |(first, &bytes)| {
        let present = u64::MAX >> (first + 64).saturating_sub(count);
        each_lane(u64::from_le_bytes(bytes) & present).map(move |bit| first + bit)
    })
}
