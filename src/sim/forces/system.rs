//! Particles gathered into one system of equations, whose forces are all evaluated together.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use glam::Vec3;

use super::attraction::Swarm;
use super::springs::Spring;
use super::stability::stable_step;
use crate::scene::kinds::Attraction;
use crate::sim::bodies::{Fabric, Material, Thread, enclosed};
use crate::sim::group::Moving;
use crate::sim::lanes::*;
use crate::sim::limits::{MAX_SUBSTEPS, STABILITY_MARGIN};
use crate::sim::step::Context;

/// Views a flat list of x, then y, then z as three columns.
pub fn axes(flat: &[f32]) -> [&[f32]; 3] {
    let n = flat.len() / 3;
    [&flat[..n], &flat[n..2 * n], &flat[2 * n..]]
}

pub fn axes_mut(flat: &mut [f32]) -> [&mut [f32]; 3] {
    let (x, rest) = flat.split_at_mut(flat.len() / 3);
    let (y, z) = rest.split_at_mut(x.len());
    [x, y, z]
}

/// Positions and velocities, or their rates of change. Each is flat, as [`axes`] says.
#[derive(Clone, Default)]
pub struct Phase {
    pub x: Vec<f32>,
    pub v: Vec<f32>,
}

impl Phase {
    pub fn zeros(slots: usize) -> Self {
        Self { x: vec![0.0; 3 * slots], v: vec![0.0; 3 * slots] }
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.x.clone_from(&other.x);
        self.v.clone_from(&other.v);
    }
}

/// The slots of one group. They start on a whole vector, and the rest of their last one is empty.
pub struct Part {
    pub group: usize,
    pub slots: Range<usize>,
    /// If it is a body made of springs.
    body: Option<(Arc<Fabric>, Material)>,
}

pub struct System<'a> {
    pub context: &'a Context<'a>,
    pub parts: Vec<Part>,
    /// Springs between slots.
    pub coils: Vec<Thread>,
    /// For each slot. Both are zero in an empty one, and the second for a fixed or held particle.
    pub mass: Vec<f32>,
    pub inverse_mass: Vec<f32>,
    drag_rate: Vec<f32>,
    /// Each with the slots that it joins.
    attractions: Vec<(Attraction, Vec<usize>)>,
    /// How many times its forces, or their slopes, have been worked out.
    pub evaluations: Cell<u64>,
}

impl<'a> System<'a> {
    pub fn gather(
        context: &'a Context,
        parts: &[(usize, Moving)],
        springs: &[Spring],
    ) -> (Self, Phase) {
        let slots = parts.iter().map(|(_, moving)| moving.len().next_multiple_of(LANES)).sum();
        let [mass, inverse_mass, drag_rate] = [(); 3].map(|()| vec![0.0; slots]);
        let mut system = Self {
            context,
            parts: Vec::new(),
            coils: Vec::new(),
            mass,
            inverse_mass,
            drag_rate,
            attractions: Vec::new(),
            evaluations: Cell::new(0),
        };
        let (mut phase, mut start) = (Phase::zeros(slots), 0);
        for &(group, ref moving) in parts {
            let range = start..start + moving.len();
            for axis in 0..3 {
                axes_mut(&mut phase.x)[axis][range.clone()].copy_from_slice(moving.positions[axis]);
                axes_mut(&mut phase.v)[axis][range.clone()]
                    .copy_from_slice(moving.velocities[axis]);
            }
            for (index, slot) in (moving.first..).zip(range.clone()) {
                let mass = moving.matter.mass.get(index);
                system.mass[slot] = mass;
                system.inverse_mass[slot] = moving.matter.mobility.get(index) / mass;
                system.drag_rate[slot] =
                    context.fields[group].drag_rate(moving.matter.drag.get(index), mass);
            }
            start = range.end.next_multiple_of(LANES);
            system.parts.push(Part {
                group,
                slots: range,
                body: moving.fabric.cloned().zip(context.world.material(group)),
            });
        }
        let slot = |(group, index): (usize, usize)| {
            let part = parts.iter().position(|part| part.0 == group)?;
            system.parts[part].slots.clone().nth(index.checked_sub(parts[part].1.first)?)
        };
        for held in &context.held {
            if let Some(slot) = slot((held.group, held.index)) {
                system.inverse_mass[slot] = 0.0;
                let velocity = (held.to - get(&axes(&phase.x), slot)) / context.step as f32;
                set(&mut axes_mut(&mut phase.v), slot, velocity);
            }
        }
        let coil =
            |spring: &Spring| Some(spring.thread([slot(spring.ends[0])?, slot(spring.ends[1])?]));
        system.coils = springs.iter().filter_map(coil).collect();
        for Part { slots, body, .. } in &system.parts {
            let threads = body
                .iter()
                .flat_map(|(fabric, material)| fabric.threads(*material))
                .filter(|thread| thread.stiffness + thread.damping > 0.0);
            system.coils.extend(threads.map(|thread| Thread {
                points: thread.points.map(|point| slots.start + point),
                ..thread
            }));
        }
        for (attraction, targets) in &context.model.attractions {
            let joined = system
                .parts
                .iter()
                .filter(|part| targets.includes(part.group) && part.body.is_none());
            let slots: Vec<_> = joined.flat_map(|part| part.slots.clone()).collect();
            if slots.len() > 1 {
                system
                    .attractions
                    .push((attraction.at(context.world.time() + context.step / 2.0), slots));
            }
        }
        (system, phase)
    }

    pub fn slots(&self) -> usize {
        self.mass.len()
    }

    /// Takes an absorbed particle out of the equations.
    pub fn retire(&mut self, slot: usize) {
        (self.mass[slot], self.inverse_mass[slot]) = (0.0, 0.0);
        self.coils.retain(|coil| !coil.points.contains(&slot));
    }

    /// Writes each slot's acceleration, `elapsed` seconds into the step, and the slope of its drag.
    pub fn accelerate(
        &self,
        phase: &Phase,
        elapsed: f64,
        acceleration: &mut [f32],
        drag: &mut [f32],
    ) {
        self.evaluations.update(|count| count + 1);
        let (x, v, mut out) = (axes(&phase.x), axes(&phase.v), axes_mut(acceleration));
        vectorised!(self.context.cpu, simd => self.apply_fields(simd, [&x, &v], elapsed as f32, &mut out, drag));
        for &Thread { points: [p, q], rest, stiffness, damping } in &self.coils {
            let (along, length) = direction(get(&x, q) - get(&x, p));
            let force = along
                * (stiffness * (length - rest) + damping * (get(&v, q) - get(&v, p)).dot(along));
            add(&mut out, p, force * self.inverse_mass[p]);
            add(&mut out, q, force * -self.inverse_mass[q]);
        }
        self.parts.iter().for_each(|part| self.hold_shape(part, &x, &mut out));
        for (attraction, slots) in &self.attractions {
            let swarm =
                Swarm::new(attraction, slots.iter().map(|&slot| (get(&x, slot), self.mass[slot])));
            for (&slot, pull) in slots.iter().zip(swarm.pulls(self.context.cpu)) {
                if self.inverse_mass[slot] > 0.0 {
                    add(&mut out, slot, pull.acceleration);
                }
            }
        }
    }

    /// A body's resistance to bending, and to a change of volume.
    fn hold_shape(
        &self,
        Part { slots, body, .. }: &Part,
        x: &[&[f32]; 3],
        out: &mut [&mut [f32]; 3],
    ) {
        let Some((fabric, material)) = body else { return };
        let mut push = |point: usize, force: Vec3| {
            add(out, slots.start + point, force * self.inverse_mass[slots.start + point])
        };
        for bend in &fabric.bend.constraints {
            let [a, b, c] = bend.points.map(|point| get(x, slots.start + point));
            let force = ((a - b) + (c - b)) * (bend.weight * material.bend);
            bend.points
                .into_iter()
                .zip([-1.0, 2.0, -1.0])
                .for_each(|(point, sign)| push(point, force * sign));
        }
        if let Some((rest, slope)) = fabric.volume {
            let (volume, gradient) = enclosed(
                &fabric.triangles,
                &slots.clone().map(|slot| get(x, slot)).collect::<Vec<_>>(),
            );
            // Dividing by a gradient that has grown keeps a body that is pulled far out of shape stable.
            let steepness =
                gradient.iter().map(|part| part.length_squared()).sum::<f32>().max(slope * slope);
            let pressure = material.volume_stiffness() * (rest - volume) / steepness;
            gradient
                .into_iter()
                .enumerate()
                .for_each(|(point, slope)| push(point, slope * pressure));
        }
    }

    #[inline(always)]
    fn apply_fields<S: Simd>(
        &self,
        simd: S,
        [x, v]: [&[&[f32]; 3]; 2],
        elapsed: f32,
        out: &mut [&mut [f32]; 3],
        drag: &mut [f32],
    ) {
        let zero = Lanes::splat(simd, 0.0);
        for part in &self.parts {
            let field = &self.context.fields[part.group];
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
    pub fn stable_substeps(&self, phase: &Phase) -> u32 {
        let mut sums = vec![(0.0, 0.0); if self.coils.is_empty() { 0 } else { self.slots() }];
        for (coil, slot) in self.coils.iter().flat_map(|coil| coil.points.map(|slot| (coil, slot)))
        {
            let weight = 2.0 * f64::from(self.inverse_mass[slot]);
            sums[slot].0 += weight * f64::from(coil.stiffness);
            sums[slot].1 += weight * f64::from(coil.damping);
        }
        for Part { slots, body, .. } in self.parts.iter().filter(|_| !self.coils.is_empty()) {
            for (point, stiffness) in
                body.iter().flat_map(|(fabric, material)| fabric.other_stiffness(*material))
            {
                sums[slots.start + point].0 +=
                    f64::from(stiffness * self.inverse_mass[slots.start + point]);
            }
        }
        let stable = sums
            .into_iter()
            .map(|(stiffness, damping)| stable_step(stiffness, damping))
            .fold(f64::INFINITY, f64::min);
        let x = axes(&phase.x);
        let encounters = self.attractions.iter().map(|(attraction, slots)| {
            Swarm::new(attraction, slots.iter().map(|&slot| (get(&x, slot), self.mass[slot])))
                .substeps(self.context.step, |body| get(&axes(&phase.v), slots[body]))
        });
        encounters
            .fold((self.context.step / (STABILITY_MARGIN * stable)).ceil() as u32, u32::max)
            .clamp(1, MAX_SUBSTEPS)
    }
}

/// The unit vector and the length. A spring of no length has no direction, and so no force.
#[inline]
pub fn direction(offset: Vec3) -> (Vec3, f32) {
    let length = offset.length();
    (if length > 0.0 { offset / length } else { Vec3::ZERO }, length)
}
