//! The particles of an island, gathered into the solver's own columns for the length of a step.

use std::ops::Range;

use glam::Vec3;

use super::chain::{Attachment, ChainRow};
use super::tether::{Tether, tethers};
use crate::geometry::vertex_areas;
use crate::sim::collision::{Report, SweptParticle, Trajectory};
use crate::sim::context::Context;
use crate::sim::math::lanes::*;
use crate::sim::model::{Coupling, Form, Material, Spring, Topology};
use crate::sim::state::Group;

/// kg/m³, at sea level.
const AIR_DENSITY: f32 = 1.2;

pub type Columns = [Aligned; 3];

/// One group of the island.
pub struct SolverPart<'a> {
    pub index: usize,
    pub group: &'a Group,
    pub slots: Range<usize>,
    pub body: Option<SolverBody<'a>>,
    pub report: Report,
}

pub struct SolverBody<'a> {
    pub topology: &'a Topology,
    pub material: Material,
    pub tethers: Vec<Tether>,
    pub links: Vec<ChainRow>,
    /// The springs that are solved with a rope's links, each with its end on the rope first.
    pub loads: Vec<Spring>,
    pub attachments: Vec<Attachment>,
}

impl<'a> SolverPart<'a> {
    pub fn lay_out(context: &Context, island: &Coupling, groups: &'a [&mut Group]) -> Vec<Self> {
        let mut end = 0;
        let part = |(&index, group): (&usize, &'a &mut Group)| {
            let body = group
                .topology
                .as_deref()
                .zip(context.model.groups[index].material(context.time))
                .map(|(topology, material)| {
                    let held: Vec<_> = context
                        .kinematic
                        .pinned
                        .iter()
                        .chain(&context.kinematic.gripped)
                        .filter(|held| held.group == index)
                        .map(|held| held.index)
                        .collect();
                    let links = vec![
                        ChainRow::default();
                        if topology.form == Form::Rope { group.len() - 1 } else { 0 }
                    ];
                    SolverBody {
                        topology,
                        material,
                        tethers: material
                            .give
                            .map_or(Vec::new(), |give| tethers(topology, &held, give)),
                        links,
                        loads: Vec::new(),
                        attachments: Vec::new(),
                    }
                });
            let start = end;
            end += body
                .as_ref()
                .map_or(group.len().next_multiple_of(LANES), |body| body.topology.slot_count);
            Self { index, group, slots: start..end, body, report: Report::default() }
        };
        island.groups.iter().zip(groups).map(part).collect()
    }

    #[inline]
    pub fn slot(&self, point: usize) -> usize {
        self.slots.start
            + self.body.as_ref().map_or(point, |body| body.topology.slots[point] as usize)
    }

    pub fn particle(&self, point: usize) -> SweptParticle {
        SweptParticle {
            absorbable: self.body.is_none(),
            ..SweptParticle::of(self.index, point, &self.group.births, &self.group.matter)
        }
    }
}

/// A substep's motion is too small to add to a position in `f32`, so all that happens during a step
/// is kept apart in `displacement`, and added to `start` once at its end.
pub struct SolverColumns {
    pub start: Columns,
    pub displacement: Columns,
    /// `displacement` previous this substep.
    pub previous: Columns,
    pub velocity: Columns,
    pub inverse_mass: Aligned,
    /// The index in its group of the particle in each slot.
    pub point: Vec<usize>,
    /// The acceleration at rest, and the seconds that drag leaves of a substep. Both are kept
    /// through the step.
    pub applied: Columns,
    pub travel: Aligned,
    pub radius: Aligned,
    pub aerodynamics: Option<Aerodynamics>,
}

/// How the air presses on cloth: ½·ρ·C·A·|u|·(u·n) along the normal, which is both lift and drag.
pub struct Aerodynamics {
    pub air: Columns,
    pub normal: Columns,
    /// ½·ρ·C·A / m, in 1/m.
    pub pressure: Aligned,
}

impl SolverColumns {
    pub fn gather(context: &Context, parts: &[SolverPart], h: f32) -> Self {
        let count = parts.last().map_or(0, |part| part.slots.end);
        let column = || Aligned::zeros(count);
        let columns = || [(); 3].map(|()| column());
        let [start, displacement, previous, velocity, applied] = [(); 5].map(|()| columns());
        let [travel, inverse_mass, radius, mut drags] = [(); 4].map(|()| column());
        let mut slots = Self {
            start,
            displacement,
            previous,
            velocity,
            applied,
            travel,
            inverse_mass,
            radius,
            point: vec![0; count],
            aerodynamics: None,
        };
        for part in parts {
            let (matter, field) = (&part.group.matter, &context.fields[part.index]);
            let (positions, velocities) =
                (part.group.position_columns(), part.group.velocity_columns());
            let sail = part.body.as_ref().filter(|body| body.material.air > 0.0 && field.has_flow);
            for point in 0..part.group.len() {
                let (slot, mass, drag) =
                    (part.slot(point), matter.mass.get(point), matter.drag.get(point));
                set(&mut slots.start, slot, get(&positions, point));
                set(&mut slots.velocity, slot, get(&velocities, point));
                slots.inverse_mass[slot] = matter.mobility.get(point) / mass;
                drags[slot] = if sail.is_some() {
                    field.own_drag_rate(drag, mass)
                } else {
                    field.drag_rate(drag, mass)
                };
                (slots.radius[slot], slots.point[slot]) = (matter.radius.get(point), point);
            }
            for held in context
                .kinematic
                .pinned
                .iter()
                .chain(&context.kinematic.gripped)
                .filter(|held| held.group == part.index)
            {
                let slot = part.slot(held.index);
                slots.inverse_mass[slot] = 0.0;
                set(
                    &mut slots.velocity,
                    slot,
                    (held.to - get(&slots.start, slot)) / context.dt as f32,
                );
            }
            if let Some(SolverBody { topology, material, .. }) = sail {
                let aerodynamics = slots.aerodynamics.get_or_insert_with(|| Aerodynamics {
                    air: columns(),
                    normal: columns(),
                    pressure: column(),
                });
                for (point, area) in
                    vertex_areas(&part.group.points(), &topology.triangles).into_iter().enumerate()
                {
                    let (slot, (normal, area)) = (part.slot(point), area.normalize_and_length());
                    set(&mut aerodynamics.normal, slot, normal);
                    aerodynamics.pressure[slot] =
                        0.5 * AIR_DENSITY * material.air * area * slots.inverse_mass[slot];
                }
            }
            vectorised!(context.cpu, simd => slots.feel_field(simd, context, part, &drags, h));
        }
        slots
    }

    #[inline(always)]
    fn feel_field<S: Simd>(
        &mut self,
        simd: S,
        context: &Context,
        part: &SolverPart,
        drags: &[f32],
        h: f32,
    ) {
        let (zero, field, halfway) =
            (Lanes::splat(simd, 0.0), &context.fields[part.index], context.dt as f32 / 2.0);
        for at in part.slots.clone().step_by(LANES) {
            let (state, inverse_mass) = (
                [Lanes3::load(simd, &self.start, at), Lanes3::load(simd, &self.velocity, at)],
                load(simd, &self.inverse_mass, at),
            );
            let response = field.respond(simd, state, halfway, inverse_mass, load(simd, drags, at));
            let (mobile, applied) =
                (inverse_mass.simd_gt(0.0), response.acceleration + state[1] * response.drag);
            each_axis!(applied => mobile.select(applied, zero)).store(&mut self.applied, at);
            store(
                (zero + h) / (mobile.select(response.drag, zero) * h + 1.0),
                &mut self.travel,
                at,
            );
            // Implicit drag slows the answer to every force, so to those of constraints too.
            store(
                mobile.select(inverse_mass / (response.drag * h + 1.0), zero),
                &mut self.inverse_mass,
                at,
            );
            if let Some(aerodynamics) = &mut self.aerodynamics {
                response.air.store(&mut aerodynamics.air, at);
            }
        }
    }

    /// Where a slot is now, from a point near it. That keeps the precision of `displacement`.
    #[inline(always)]
    pub fn seen_from(&self, origin: Vec3, slot: usize) -> Vec3 {
        (get(&self.start, slot) - origin) + get(&self.displacement, slot)
    }

    /// How far a slot has come in this substep.
    #[inline(always)]
    pub fn substep_move(&self, slot: usize) -> Vec3 {
        get(&self.displacement, slot) - get(&self.previous, slot)
    }

    /// Sweeps a slot's substep against the obstacles.
    pub fn collide(
        &mut self,
        context: &Context,
        part: &mut SolverPart,
        slot: usize,
        span: [f64; 2],
    ) {
        let (start, point) = (get(&self.start, slot).as_dvec3(), self.point[slot]);
        let trajectory = Trajectory::straight(
            start + get(&self.previous, slot).as_dvec3(),
            self.substep_move(slot).as_dvec3() / (span[1] - span[0]),
        );
        if let Some(end) = context.sweep(&part.particle(point), trajectory, span, &mut part.report)
        {
            set(&mut self.displacement, slot, (end.position - start).as_vec3());
            set(&mut self.velocity, slot, end.velocity.as_vec3());
            if end.absorbed {
                self.inverse_mass[slot] = 0.0;
                set(&mut self.applied, slot, Vec3::ZERO);
            }
        }
    }
}

/// How much of a change to move each of some points by, so that their weighted sum changes by all
/// of it. Lighter points move more.
#[inline]
pub fn shares<const N: usize>(weights: [f32; N], inverse_masses: [f32; N]) -> [f32; N] {
    let shares: [f32; N] = std::array::from_fn(|k| weights[k] * inverse_masses[k]);
    let total: f32 = shares.iter().zip(weights).map(|(share, weight)| share * weight).sum();
    // Beside a held point, a free one has so little leverage that it would be flung.
    let total =
        total.max(0.2 * shares.iter().map(|share| share.abs()).sum::<f32>()).max(f32::MIN_POSITIVE);
    shares.map(|share| share / total)
}
