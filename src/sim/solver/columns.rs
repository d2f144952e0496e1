//! The particles of an island, gathered into the constraint solver's own columns for one step.
//!
//! A particle's index in these columns is its *slot*.

use std::ops::Range;
use std::sync::Arc;

use glam::{DVec3, Vec3};

use crate::geometry::add_vertex_areas;
use crate::sim::collision::{
    Coefficients, PointSurface, Proximity, Report, SweptParticle, Trajectory,
};
use crate::sim::context::Context;
use crate::sim::math::lanes::*;
use crate::sim::math::{compensated_sum, reset};
use crate::sim::model::{Form, Material, Resolution, Topology};
use crate::sim::state::Group;

/// kg/m³, at sea level.
const AIR_DENSITY: f32 = 1.2;

/// A bounce that is no faster than a fall of this many substeps becomes rest. A point that carries
/// others would otherwise hop in every substep, and creep along while friction has no hold on it.
const REST_SUBSTEPS: f32 = 16.0;

pub type Columns = [Aligned; 3];

/// The slots of one group.
#[derive(Default)]
pub struct SolverPart {
    pub group: usize,
    pub slots: Range<usize>,
    /// How many particles it has.
    pub count: usize,
    /// If it is only some of the free particles of its group: their indices, in order.
    pub subset: Vec<usize>,
    pub body: Option<(Arc<Topology>, Material)>,
    pub resolution: Resolution,
    /// If it is mud: what its particles have in place of their own.
    pub mud: Option<Coefficients>,
}

impl SolverPart {
    /// The slot of its `k`th particle.
    #[inline]
    pub fn slot(&self, k: usize) -> usize {
        self.slots.start + self.body.as_ref().map_or(k, |(topology, _)| topology.slots[k] as usize)
    }

    /// The index in the group, and the slot, of each of its particles.
    #[inline]
    pub fn members(&self) -> impl Iterator<Item = (usize, usize)> + Clone {
        (0..self.count).map(|k| (self.subset.get(k).copied().unwrap_or(k), self.slot(k)))
    }

    /// Copies a vector of each of its particles from the group's columns to its slot.
    fn scatter(&self, [x, y, z]: [&[f32]; 3], to: &mut Columns) {
        let (from, mut to) =
            ([x, &y[..x.len()], &z[..x.len()]], to.each_mut().map(|axis| &mut **axis));
        self.members().for_each(|(index, slot)| set(&mut to, slot, get(&from, index)));
    }

    pub fn is(&self, form: Form) -> bool {
        self.body.as_ref().is_some_and(|(topology, _)| topology.form == form)
    }

    /// Whether any of its forces are explicit.
    pub fn looks_ahead(&self) -> bool {
        self.body.as_ref().is_some_and(|(topology, material)| match topology.form {
            Form::Cloth => material.bend > 0.0 || self.resolution.shear,
            form => form == Form::Solid,
        })
    }

    pub fn particle(&self, groups: &[Group], index: usize) -> SweptParticle {
        let PointSurface { radius, coefficients: own } = self.surface(groups, index);
        let birth = groups[self.group].births[index];
        SweptParticle {
            absorbable: self.body.is_none(),
            ..SweptParticle::new(self.group, birth, [radius, own.restitution, own.friction])
        }
    }

    pub fn surface(&self, groups: &[Group], index: usize) -> PointSurface {
        let own = PointSurface::of(&groups[self.group].matter, index);
        PointSurface { coefficients: self.mud.unwrap_or(own.coefficients), ..own }
    }
}

/// A substep's motion is too small to add to a position in `f32`. So a position is `start` plus
/// `displacement`, and only the second changes until they are [rebased](Self::rebase).
#[derive(Default)]
pub struct SolverColumns {
    pub start: Columns,
    pub displacement: Columns,
    /// `displacement` before this substep.
    pub previous: Columns,
    /// Where elastic forces are evaluated: `previous`, a little further along the velocity.
    pub lookahead: Columns,
    pub velocity: Columns,
    /// What rounding has dropped from `velocity`.
    pub velocity_residue: Columns,
    pub inverse_mass: Aligned,
    /// The index in its group of the particle in each slot.
    pub index: Vec<usize>,
    /// The acceleration from the field, apart from drag. It is kept through the step.
    pub applied: Columns,
    /// The rate of drag, in 1/s.
    pub drag_rate: Aligned,
    pub radius: Aligned,
    /// Whether it has met a cloth or a volume during this step.
    pub has_touched: Vec<bool>,
    /// For each eight slots: a bit for each that the broad phase could not clear in this substep,
    /// and a bit for each that is near several colliders.
    pub near_collider: Vec<[u8; 2]>,
    found: Vec<Proximity>,
    /// The length of a substep, in seconds.
    pub h: f32,
    pub has_aerodynamics: bool,
    pub aerodynamics: Aerodynamics,

    /// For one cloth: see [`add_vertex_areas`].
    areas: Vec<Vec3>,
}

/// How the air presses on cloth: ½·ρ·C·A·|u|·(u·n) along the normal, which is both lift and drag.
#[derive(Default)]
pub struct Aerodynamics {
    pub air: Columns,
    pub normal: Columns,
    /// ½·ρ·C·A / m, in 1/m.
    pub pressure: Aligned,
}

impl SolverColumns {
    pub fn gather(&mut self, context: &Context, parts: &[SolverPart], groups: &[Group], h: f32) {
        let count = parts.last().map_or(0, |part| part.slots.end);
        let catches_wind = |part: &SolverPart| {
            context.fields[part.group].has_flow
                && part.body.as_ref().is_some_and(|(_, material)| material.air > 0.0)
        };
        (self.h, self.has_aerodynamics) = (h, parts.iter().any(catches_wind));
        let vectors = [
            &mut self.start,
            &mut self.displacement,
            &mut self.previous,
            &mut self.lookahead,
            &mut self.velocity,
            &mut self.velocity_residue,
            &mut self.applied,
        ];
        let scalars = [&mut self.inverse_mass, &mut self.radius, &mut self.drag_rate];
        vectors.into_iter().flatten().chain(scalars).for_each(|column| column.reset(count));
        let Aerodynamics { air, normal, pressure } = &mut self.aerodynamics;
        air.iter_mut()
            .chain(normal)
            .chain([pressure])
            .for_each(|column| column.reset(if self.has_aerodynamics { count } else { 0 }));
        reset(&mut self.index, count);
        reset(&mut self.has_touched, count);
        reset(&mut self.near_collider, count / LANES);

        for part in parts {
            let (group, field, in_wind) =
                (groups[part.group].as_slice(), &context.fields[part.group], catches_wind(part));
            part.scatter(group.positions, &mut self.start);
            part.scatter(group.velocities, &mut self.velocity);
            if group.has_residues() {
                part.scatter(group.residues, &mut self.displacement);
            }
            for (index, slot) in part.members() {
                let (mass, drag) = (group.matter.mass.get(index), group.matter.drag.get(index));
                self.inverse_mass[slot] = group.matter.mobility.get(index) / mass;
                self.drag_rate[slot] = if in_wind {
                    field.own_drag_rate(drag, mass)
                } else {
                    field.drag_rate(drag, mass)
                };
                (self.radius[slot], self.index[slot]) = (group.matter.radius.get(index), index);
            }
            for target in context.kinematic.of_group(part.group).filter(|_| part.subset.is_empty())
            {
                let slot = part.slot(target.index);
                self.inverse_mass[slot] = 0.0;
                let velocity = -self.relative_to(target.to, slot) / context.dt as f32;
                set(&mut self.velocity, slot, velocity);
            }
            if let Some((topology, material)) = part.body.as_ref().filter(|_| in_wind) {
                reset(&mut self.areas, part.count);
                add_vertex_areas(
                    |index| get(&group.positions, index),
                    &topology.triangles,
                    &mut self.areas,
                );
                for (index, slot) in part.members() {
                    let (normal, area) = self.areas[index].normalize_and_length();
                    set(&mut self.aerodynamics.normal, slot, normal);
                    self.aerodynamics.pressure[slot] =
                        0.5 * AIR_DENSITY * material.air * area * self.inverse_mass[slot];
                }
            }
            vectorised!(context.cpu, simd => self.sample_field(simd, context, part, h));
        }
    }

    #[inline(always)]
    fn sample_field<S: Simd>(&mut self, simd: S, context: &Context, part: &SolverPart, h: f32) {
        let (zero, field, halfway) =
            (Lanes::splat(simd, 0.0), &context.fields[part.group], context.dt as f32 / 2.0);
        for at in part.slots.clone().step_by(LANES) {
            let (state, inverse_mass) = (
                [Lanes3::load(simd, &self.start, at), Lanes3::load(simd, &self.velocity, at)],
                load(simd, &self.inverse_mass, at),
            );
            let midway = [state[0] + state[1] * halfway, state[1]];
            let response =
                field.respond(simd, midway, halfway, inverse_mass, load(simd, &self.drag_rate, at));
            let (mobile, applied) =
                (inverse_mass.simd_gt(0.0), response.acceleration + state[1] * response.drag);
            each_axis!(applied => mobile.select(applied, zero)).store(&mut self.applied, at);
            let drag = mobile.select(response.drag, zero);
            store(drag, &mut self.drag_rate, at);
            // Implicit drag slows the response to every force, so to those of constraints too.
            store(
                mobile.select(inverse_mass / (response.drag * h + 1.0), zero),
                &mut self.inverse_mass,
                at,
            );
            if self.has_aerodynamics {
                response.air.store(&mut self.aerodynamics.air, at);
            }
        }
    }

    /// Moves as much of each displacement into `start` as that can hold. A small displacement is a
    /// precise one, in which the move from a weak force is not rounded away.
    pub fn rebase(&mut self, cpu: Cpu) {
        for (start, displacement) in self.start.iter_mut().zip(&mut self.displacement) {
            vectorised!(cpu, _ => for (start, displacement) in start.iter_mut().zip(&mut **displacement) {
                (*start, *displacement) = compensated_sum(*start, *displacement);
            });
        }
    }

    #[inline(always)]
    pub fn position(&self, slot: usize) -> DVec3 {
        get(&self.start, slot).as_dvec3() + get(&self.displacement, slot).as_dvec3()
    }

    /// Where it was before this substep, once the substep has made its prediction.
    #[inline(always)]
    pub fn last_position(&self, slot: usize) -> DVec3 {
        get(&self.start, slot).as_dvec3() + get(&self.previous, slot).as_dvec3()
    }

    /// How far constraints have moved a slot from its prediction, in this substep of `h` seconds.
    pub fn correction(&self, slot: usize, h: f32) -> Vec3 {
        get(&self.displacement, slot) - (get(&self.previous, slot) + get(&self.velocity, slot) * h)
    }

    /// Where a slot is now, relative to a point near it. That keeps the precision of
    /// `displacement`.
    #[inline(always)]
    pub fn relative_to(&self, origin: Vec3, slot: usize) -> Vec3 {
        (get(&self.start, slot) - origin) + get(&self.displacement, slot)
    }

    /// How far a slot has moved in this substep.
    #[inline(always)]
    pub fn substep_move(&self, slot: usize) -> Vec3 {
        get(&self.displacement, slot) - get(&self.previous, slot)
    }

    /// Sweeps the substep of each slot of a part that is near a collider.
    pub fn collide(
        &mut self,
        context: &Context,
        part: &SolverPart,
        groups: &[Group],
        span: [f64; 2],
        report: &mut Report,
    ) {
        for first in part.slots.clone().step_by(LANES) {
            let [near, several] = self.near_collider[first / LANES];
            for slot in each_lane(near.into()).map(|lane| first + lane) {
                let start = get(&self.start, slot).as_dvec3();
                let trajectory = Trajectory::straight(
                    start + get(&self.previous, slot).as_dvec3(),
                    self.substep_move(slot).as_dvec3() / (span[1] - span[0]),
                );
                let mut particle = SweptParticle {
                    radius: self.radius[slot].into(),
                    rest_speed: f64::from(
                        get(&self.applied, slot).length() * self.h * REST_SUBSTEPS,
                    ),
                    ..part.particle(groups, self.index[slot])
                };
                if part.is(Form::Cloth) && several >> (slot - first) & 1 == 1 {
                    particle.crusher = context.colliders.crusher(
                        &particle,
                        [trajectory.position, get(&self.applied, slot).into()],
                        [span[0], span[1] - span[0]],
                        &mut self.found,
                    );
                }
                let Some(end) = context.sweep(&particle, trajectory, span, report) else {
                    continue;
                };
                set(&mut self.displacement, slot, (end.position - start).as_vec3());
                set(&mut self.velocity, slot, end.velocity.as_vec3());
                if end.absorbed {
                    self.inverse_mass[slot] = 0.0;
                    set(&mut self.applied, slot, Vec3::ZERO);
                }
            }
        }
    }
}
