//! Particles gathered into one system of equations, whose forces are all evaluated together.
//!
//! A particle's index in the system is its *slot*.

use std::ops::Range;
use std::sync::Arc;

use glam::{DMat3, Vec3};
use smallvec::SmallVec;

use super::phase::{Phase, axes, axes_mut};
use super::stability::StiffnessBounds;
use crate::interrupt;
use crate::sim::context::Context;
use crate::sim::forces::{Formulas, Member, Pairs, Subject, bend_forces, sheet_strains};
use crate::sim::math::lanes::*;
use crate::sim::math::{MAX_SUBSTEPS, STABILITY_MARGIN, refill, reset};
use crate::sim::model::{Material, PairLaw, Spring, Topology, enclosed_volume};
use crate::sim::state::{GroupSlice, LiveSpring};

/// The slots of one group. They start on a whole vector, and the rest of their last one is empty.
pub struct SystemPart {
    pub group: usize,
    /// The index in the group of the particle in the first slot.
    pub first: usize,
    pub slots: Range<usize>,
    /// If it is a body made of springs.
    body: Option<(Arc<Topology>, Material)>,
}

impl SystemPart {
    /// The slot of the particle with this index in the group, if it is in the system.
    pub fn slot(&self, index: usize) -> Option<usize> {
        self.slots.clone().nth(index.checked_sub(self.first)?)
    }
}

#[derive(Default)]
pub struct System {
    pub parts: Vec<SystemPart>,
    /// Between slots.
    pub springs: Vec<Spring>,
    /// Springs that give no force. See [`Topology::stiffeners`].
    pub stiffeners: Vec<Spring>,
    /// For each slot. Both are zero in an empty one, and the second for a fixed or kinematic
    /// particle.
    pub mass: Vec<f32>,
    pub inverse_mass: Vec<f32>,
    drag_rate: Vec<f32>,
    /// How many times its forces, or their Jacobian, have been evaluated.
    pub evaluations: u64,
    /// For each slot of a group that a formula acts on.
    born_at: Vec<f64>,
    pairs: Pairs,
    volume_gradient: Vec<Vec3>,
    stiffness: StiffnessBounds,
}

impl System {
    /// Becomes the system of these slices of groups, and writes their state into `phase`.
    pub fn gather<'a>(
        &mut self,
        context: &Context,
        members: impl Iterator<Item = (usize, GroupSlice<'a>)> + Clone,
        springs: impl Iterator<Item = LiveSpring<'a>>,
        phase: &mut Phase,
    ) {
        let slots = members.clone().map(|(_, slice)| slice.len().next_multiple_of(LANES)).sum();
        for column in [&mut self.mass, &mut self.inverse_mass, &mut self.drag_rate] {
            reset(column, slots);
        }
        phase.reset(slots);
        self.parts.clear();
        self.evaluations = 0;
        for (group, slice) in members {
            self.add_part(context, group, &slice, phase);
        }
        let slot = |(group, index)| self.parts.iter().find(|part| part.group == group)?.slot(index);
        refill(
            &mut self.springs,
            springs.filter_map(|spring| {
                Some(spring.between([slot(spring.ends[0])?, slot(spring.ends[1])?]))
            }),
        );
        self.stiffeners.clear();
        for SystemPart { slots, body, .. } in &self.parts {
            let Some((topology, material)) = body else { continue };
            let acts = |spring: &Spring| spring.stiffness + spring.damping > 0.0;
            let placed = |spring: Spring| spring.renumbered(|point| slots.start + point);
            self.springs.extend(topology.springs(*material).filter(acts).map(placed));
            self.stiffeners.extend(topology.stiffeners(*material).filter(acts).map(placed));
        }
    }

    fn add_part(&mut self, context: &Context, group: usize, slice: &GroupSlice, phase: &mut Phase) {
        let start = self.parts.last().map_or(0, |last| last.slots.end.next_multiple_of(LANES));
        let slots = start..start + slice.len();
        for axis in 0..3 {
            axes_mut(&mut phase.x)[axis][slots.clone()].copy_from_slice(slice.positions[axis]);
            axes_mut(&mut phase.v)[axis][slots.clone()].copy_from_slice(slice.velocities[axis]);
            let residues = slice.residues[axis];
            axes_mut(&mut phase.x_residue)[axis][start..][..residues.len()]
                .copy_from_slice(residues);
        }
        for (index, slot) in (slice.first..).zip(slots.clone()) {
            let mass = slice.matter.mass.get(index);
            self.mass[slot] = mass;
            self.inverse_mass[slot] = slice.matter.mobility.get(index) / mass;
            self.drag_rate[slot] =
                context.fields[group].drag_rate(slice.matter.drag.get(index), mass);
        }
        if !context.fields[group].formulas.is_empty() {
            self.born_at.resize(self.born_at.len().max(slots.end), 0.0);
            self.born_at[slots.clone()]
                .copy_from_slice(&slice.born_at[slice.first..][..slice.len()]);
        }
        let body = context.body(group, slice.topology);
        let part = self.parts.push_mut(SystemPart { group, first: slice.first, slots, body });
        for target in context.kinematic.of_group(group) {
            if let Some(slot) = part.slot(target.index) {
                self.inverse_mass[slot] = 0.0;
                let velocity = (target.to - get(&axes(&phase.x), slot)) / context.dt as f32;
                set(&mut axes_mut(&mut phase.v), slot, velocity);
            }
        }
    }

    pub fn slots(&self) -> usize {
        self.mass.len()
    }

    /// Takes an absorbed particle out of the equations.
    pub fn retire(&mut self, slot: usize) {
        (self.mass[slot], self.inverse_mass[slot]) = (0.0, 0.0);
        self.springs.retain(|spring| !spring.points.contains(&slot));
    }

    /// Writes each slot's acceleration, `elapsed` seconds into the step, and its rate of drag in
    /// 1/s.
    pub fn accelerate(
        &mut self,
        context: &Context,
        phase: &Phase,
        elapsed: f64,
        acceleration: &mut [f32],
        drag: &mut [f32],
    ) {
        self.evaluations += 1;
        let (x, v, mut out) = (axes(&phase.x), axes(&phase.v), axes_mut(acceleration));
        vectorised!(context.cpu, simd => self.apply_fields(simd, context, [&x, &v], elapsed as f32, &mut out, drag));
        let residues = axes(&phase.x_residue);
        let between = |p, q| (get(&x, q) - get(&x, p)) + (get(&residues, q) - get(&residues, p));
        for &Spring { points: [p, q], rest, stiffness, damping } in &self.springs {
            let (along, length) = direction(between(p, q));
            let force = along
                * (stiffness * (length - rest) + damping * (get(&v, q) - get(&v, p)).dot(along));
            add(&mut out, p, force * self.inverse_mass[p]);
            add(&mut out, q, force * -self.inverse_mass[q]);
        }
        interrupt::check();
        self.apply_body_forces(phase, &mut out);
        for (law, slots) in pair_forces(context, &self.parts) {
            let members = slots.clone().map(|slot| member(phase, &self.mass, slot));
            let fields =
                self.pairs.solve(context.cpu, law, context.time + context.dt / 2.0, members);
            for ((slot, _), field) in
                slots.zip(fields).filter(|own| self.inverse_mass[own.0.0] > 0.0)
            {
                add(&mut out, slot, field.acceleration);
            }
        }
        self.each_batch(context, phase, |formulas, slots, subjects| {
            let accelerations = formulas.accelerations(context.time + elapsed, subjects);
            slots
                .iter()
                .zip(accelerations)
                .for_each(|(&slot, own)| add(&mut out, slot, own.as_vec3()));
        });
    }

    /// Visits the particles that formulas can move, up to eight at a time, with their slots.
    fn each_batch(
        &self,
        context: &Context,
        phase: &Phase,
        mut visit: impl FnMut(&Formulas, &[usize], &[Subject]),
    ) {
        let subject = |&slot: &usize| Subject {
            position: phase.precise_position(slot),
            velocity: get(&axes(&phase.v), slot).into(),
            mass: self.mass[slot].into(),
            born_at: self.born_at[slot],
        };
        for part in &self.parts {
            let formulas = &context.fields[part.group].formulas;
            let mut mobile =
                part.slots.clone().filter(|&slot| self.inverse_mass[slot] > 0.0).peekable();
            while !formulas.is_empty() && mobile.peek().is_some() {
                let slots: SmallVec<[_; LANES]> = mobile.by_ref().take(LANES).collect();
                visit(
                    formulas,
                    &slots,
                    &slots.iter().map(subject).collect::<SmallVec<[_; LANES]>>(),
                );
            }
        }
    }

    /// The substeps in a second that the formulas call for.
    pub fn formula_pace(&self, context: &Context, phase: &Phase, elapsed: f64) -> f64 {
        let mut pace = 0.0_f64;
        self.each_batch(context, phase, |formulas, _, subjects| {
            pace = pace.max(formulas.pace(context.time + elapsed, context.dt, subjects));
        });
        pace
    }

    /// Gives each slot that a formula moves its derivatives by position and by velocity.
    pub fn formula_jacobians(
        &self,
        context: &Context,
        phase: &Phase,
        elapsed: f64,
        mut take: impl FnMut(usize, [DMat3; 2]),
    ) {
        self.each_batch(context, phase, |formulas, slots, subjects| {
            let jacobians = formulas.jacobians(context.time + elapsed, subjects);
            slots.iter().zip(jacobians).for_each(|(&slot, own)| take(slot, own));
        });
    }

    /// All of a body's elasticity that is not springs.
    fn apply_body_forces(&mut self, phase: &Phase, out: &mut [&mut [f32]; 3]) {
        for SystemPart { slots, body, .. } in &self.parts {
            let Some((topology, material)) = body else { continue };
            let precise = |point: usize| phase.precise_position(slots.start + point);
            let position = |point: usize| get(&axes(&phase.x), slots.start + point);
            let mut apply = |point: usize, force: Vec3| {
                add(out, slots.start + point, force * self.inverse_mass[slots.start + point])
            };
            sheet_strains(topology, material, precise, |strain| {
                strain.pull(strain.stiffness, &mut apply)
            });
            for bend in topology.bends().filter(|_| material.bend > 0.0) {
                bend_forces(&bend, material.bend, precise, |point, force| {
                    apply(point, force.as_vec3())
                });
            }
            if let Some((rest, slope)) = topology.volume {
                let gradient = &mut self.volume_gradient;
                let volume = enclosed_volume(&topology.triangles, slots.len(), position, gradient);
                // Dividing by a gradient that has grown keeps a body that is pulled far out of
                // shape stable.
                let steepness = gradient
                    .iter()
                    .map(|part| part.length_squared())
                    .sum::<f32>()
                    .max(slope * slope);
                let pressure = material.volume_stiffness() * (rest - volume) / steepness;
                gradient
                    .iter()
                    .enumerate()
                    .for_each(|(point, slope)| apply(point, slope * pressure));
            }
        }
    }

    #[inline(always)]
    fn apply_fields<S: Simd>(
        &self,
        simd: S,
        context: &Context,
        [x, v]: [&[&[f32]; 3]; 2],
        elapsed: f32,
        out: &mut [&mut [f32]; 3],
        drag: &mut [f32],
    ) {
        let zero = Lanes::splat(simd, 0.0);
        for part in &self.parts {
            let field = &context.fields[part.group];
            for at in part.slots.clone().step_by(LANES) {
                let (state, inverse_mass) = (
                    [Lanes3::load(simd, x, at), Lanes3::load(simd, v, at)],
                    load(simd, &self.inverse_mass, at),
                );
                let response = field.respond(
                    simd,
                    state,
                    elapsed,
                    inverse_mass,
                    load(simd, &self.drag_rate, at),
                );
                let (mobile, acceleration) = (inverse_mass.simd_gt(0.0), response.acceleration);
                each_axis!(acceleration => mobile.select(acceleration, zero)).store(out, at);
                store(mobile.select(response.drag, zero), drag, at);
            }
        }
    }

    /// How many substeps `Auto` needs. Drag needs none, since it is integrated exactly.
    pub fn stable_substeps(&mut self, context: &Context, phase: &Phase) -> u32 {
        let mut stable = f64::INFINITY;
        if !self.springs.is_empty() {
            self.stiffness.reset(self.mass.len());
            self.springs.iter().for_each(|spring| self.stiffness.add_spring(spring));
            for SystemPart { slots, body, .. } in &self.parts {
                body.iter().for_each(|(topology, material)| {
                    self.stiffness.add_body(slots.start, topology, material)
                });
            }
            let limit = |(slot, &inverse_mass): (usize, &f32)| {
                self.stiffness.stable_step(slot, inverse_mass.into(), 0.0)
            };
            stable = self.inverse_mass.iter().enumerate().map(limit).fold(stable, f64::min);
        }
        let pace = self.formula_pace(context, phase, 0.0);
        let encounters = pair_forces(context, &self.parts).map(|(law, slots)| {
            let members = slots.map(|slot| member(phase, &self.mass, slot));
            self.pairs.substeps(
                context.cpu,
                law,
                [context.time + context.dt / 2.0, context.dt],
                members,
            )
        });
        let least = (context.dt / (STABILITY_MARGIN * stable)).max(context.dt * pace);
        encounters.fold(least.ceil() as u32, u32::max).clamp(1, MAX_SUBSTEPS)
    }
}

fn member(phase: &Phase, masses: &[f32], (slot, charge): (usize, f32)) -> Member {
    Member {
        position: phase.precise_position(slot),
        velocity: get(&axes(&phase.v), slot),
        mass: masses[slot],
        charge,
    }
}

/// Each force between pairs that joins at least two particles of a system, with their slots and
/// their charges.
fn pair_forces<'a>(
    context: &'a Context,
    parts: &'a [SystemPart],
) -> impl Iterator<Item = (&'a PairLaw, impl Iterator<Item = (usize, f32)> + Clone)> {
    // Each is found from the first of its groups that feels it.
    let led = parts.iter().flat_map(move |part| {
        context.model.pair_forces.on(part.group).filter(|(_, groups)| {
            groups.iter().find(|&&group| context.model.feels_crowds[group]) == Some(&part.group)
        })
    });
    led.filter_map(|(law, groups)| {
        let joined = parts.iter().filter(|part| groups.binary_search(&part.group).is_ok());
        let slots = joined.flat_map(|part| {
            let charge = context.fields[part.group].formulas.charge;
            part.slots.clone().map(move |slot| (slot, charge))
        });
        slots.clone().nth(1).map(|_| (law, slots))
    })
}

/// The unit vector and the length. A spring of no length has no direction, and so no force.
#[inline]
pub fn direction(offset: Vec3) -> (Vec3, f32) {
    let length = offset.length();
    (if length > 0.0 { offset / length } else { Vec3::ZERO }, length)
}
