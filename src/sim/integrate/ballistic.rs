//! The default integrator where the field is uniform, and the step has a closed form.

use glam::Vec3;

use crate::scene::kinds::Integrator;
use crate::sim::collision::{
    Coefficients, Event, MAX_DRAG, Primitive, Proxy, Report, SweptParticle, Trajectory,
    UniformField, WideParticles,
};
use crate::sim::context::Context;
use crate::sim::math::lanes::*;
use crate::sim::math::{CHUNK, Decay, RUNAWAY, reset};
use crate::sim::state::{Attribute, Attributes, GroupSliceMut};

/// A bit for each particle of a chunk, and a byte for each vector of them.
#[derive(Clone)]
pub struct Marks([u8; CHUNK / LANES]);

impl Default for Marks {
    fn default() -> Self {
        Self([0; _])
    }
}

pub struct Ballistic<'a> {
    context: &'a Context,
    group: usize,
    field: UniformField,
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
            UniformField::new((field.gravity + field.wind * drag).into(), drag.into(), context.dt);
        (exact && mobile).then_some(Self { context, group, field })
    }

    /// `candidates` is a buffer for the particles that are near each proxy.
    pub fn advance(
        &self,
        mut chunk: GroupSliceMut,
        candidates: &mut Vec<Marks>,
        report: &mut Report,
    ) {
        let Context { ref colliders, cpu, dt: step, .. } = *self.context;
        reset(candidates, colliders.proxies.len());
        let bounded = vectorised!(cpu, simd => self.advance_clear(simd, &mut chunk, candidates));
        (report.diverged, report.evaluations) = (!bounded, chunk.len() as u64);
        let is_wide = self.field.drag * self.field.step <= MAX_DRAG && !chunk.has_residues();
        for (proxy, marks) in candidates.iter_mut().enumerate() {
            if let Some(primitive) = colliders.primitives[proxy].filter(|_| is_wide) {
                let others = [&colliders.proxies[..proxy], &colliders.proxies[proxy + 1..]];
                vectorised!(cpu, simd => self.sweep_wide(simd, &primitive, others, marks, &mut chunk, &mut report.hits));
            }
        }
        let count = chunk.len();
        for index in candidates.iter().flat_map(|marks| marked(marks, count)) {
            let (position, velocity) =
                (chunk.precise_position(index), get(&chunk.velocities, index).into());
            let trajectory = Trajectory::new(
                position,
                velocity,
                self.field.applied.into(),
                self.field.drag.into(),
            );
            let particle =
                SweptParticle::of(self.group, chunk.first + index, chunk.births, chunk.matter);
            let landing = self.context.sweep(&particle, trajectory, [0.0, step], report);
            let (position, velocity) =
                landing.map_or_else(|| trajectory.after(step), |end| (end.position, end.velocity));
            chunk.set_precise(index, position, velocity.as_vec3());
        }
    }

    /// Moves the particles that the broad phase clears, and marks each of the rest for the first
    /// proxy that it is near. False if one has diverged.
    #[inline(always)]
    fn advance_clear<S: Simd>(
        &self,
        simd: S,
        chunk: &mut GroupSliceMut,
        candidates: &mut [Marks],
    ) -> bool {
        let UniformField { applied, drag, step, .. } = self.field;
        let decay = Decay::new(drag.into(), self.context.dt);
        let (first, second, applied) =
            (decay.first as f32, decay.second as f32, Lanes3::splat(simd, applied));
        let mut bounded = Lanes::splat(simd, 0.0).simd_eq(0.0);
        // Local slices of one known length keep their addresses in registers, and need one check.
        let (count, has_residues) = (chunk.len(), chunk.has_residues());
        let mut positions = chunk.positions.each_mut().map(|column| &mut column[..count]);
        let mut velocities = chunk.velocities.each_mut().map(|column| &mut column[..count]);
        for at in (0..count).step_by(LANES) {
            let (position, velocity) =
                (Lanes3::load(simd, &positions, at), Lanes3::load(simd, &velocities, at));
            let acceleration = applied - velocity * drag;
            let fall = acceleration * second;
            let mut offset = velocity * step + fall;
            if has_residues {
                offset = offset + Lanes3::load(simd, &chunk.residues, at);
            }
            let (end, end_velocity) = (position + offset, velocity + acceleration * first);
            bounded &= (end.taxicab() + end_velocity.taxicab()).simd_lt(RUNAWAY);
            let (middle, reach) = Proxy::path_box(
                position,
                end,
                fall.abs() * 0.25,
                chunk.matter.radius.lanes(simd, chunk.first + at),
            );
            let mut near = 0;
            for (proxy, marks) in self.context.colliders.proxies.iter().zip(&mut *candidates) {
                let new = proxy.near(simd, middle, reach) & !near;
                marks.0[at / LANES] = new as u8;
                near |= new;
            }
            let near = Mask::from_bitmask(simd, near);
            if has_residues {
                let old = Lanes3::load(simd, &chunk.residues, at);
                Lanes3::choose(near, old, offset - (end - position)).store(&mut chunk.residues, at);
            }
            Lanes3::choose(near, position, end).store(&mut positions, at);
            Lanes3::choose(near, velocity, end_velocity).store(&mut velocities, at);
        }
        bounded.all_true()
    }

    /// Sweeps the marked particles against a primitive. Those that need the scalar sweep stay
    /// marked.
    #[inline(always)]
    fn sweep_wide<S: Simd>(
        &self,
        simd: S,
        primitive: &Primitive,
        others: [&[Proxy]; 2],
        marks: &mut Marks,
        chunk: &mut GroupSliceMut,
        hits: &mut Vec<Event>,
    ) {
        let (other, reports_hits) = (
            Some(self.context.model.colliders[primitive.collider].node),
            self.context.reports_hits(self.group),
        );
        let (mut indices, mut count) = ([0; CHUNK], 0);
        marked(&std::mem::take(marks), chunk.len()).for_each(|index| {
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
            let mut particles = WideParticles {
                position,
                velocity,
                radius: pick(simd, &matter.radius, chunk.first, &picks),
                coefficients: Coefficients {
                    restitution: pick(simd, &matter.elasticity, chunk.first, &picks),
                    friction: pick(simd, &matter.friction, chunk.first, &picks),
                },
            };
            let (earlier_hits, births) = (hits.len(), &chunk.births[chunk.first..]);
            let mut on_hit = |lane, elapsed: f32, [position, velocity, normal]: [Vec3; 3]| {
                hits.extend(batch.get(lane).map(|&index: &u16| Event {
                    birth: births[usize::from(index)],
                    other,
                    elapsed: elapsed.into(),
                    position,
                    velocity,
                    normal,
                }));
            };
            let failed = primitive.sweep(
                simd,
                &self.field,
                &mut particles,
                others,
                reports_hits.then_some(&mut on_hit),
            );
            // The scalar sweep is also the one that reports divergence.
            let failed = failed | !particles.velocity.taxicab().simd_lt(RUNAWAY).to_bitmask();
            if is_run && failed as u8 == 0 {
                particles.position.store(&mut chunk.positions, first);
                particles.velocity.store(&mut chunk.velocities, first);
                continue;
            }
            for (lane, &index) in picks[..batch.len()].iter().enumerate() {
                if failed >> lane & 1 == 1 {
                    marks.0[index / LANES] |= 1 << (index % LANES);
                    hits.extract_if(earlier_hits.., |hit| hit.birth == births[index])
                        .for_each(drop);
                } else {
                    set(&mut chunk.positions, index, particles.position.lane(lane));
                    set(&mut chunk.velocities, index, particles.velocity.lane(lane));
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
    let words = (0..count).step_by(64).zip(marks.0.as_chunks().0);
    words.flat_map(move |(first, &bytes)| {
        let present = u64::MAX >> (first + 64).saturating_sub(count);
        each_lane(u64::from_le_bytes(bytes) & present).map(move |bit| first + bit)
    })
}
