//! Particles gathered into one system of equations, whose forces are all evaluated together.

use std::ops::Range;

use glam::Vec3;

use super::attraction::Swarm;
use super::springs::Spring;
use super::stability::stable_step;
use crate::scene::kinds::Attraction;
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

/// A spring between two slots.
pub struct Coil {
    pub ends: [usize; 2],
    pub rest: f32,
    pub stiffness: f32,
    pub damping: f32,
}

/// The slots of one group. They start on a whole vector, and the rest of their last one is empty.
pub struct Part {
    pub group: usize,
    pub slots: Range<usize>,
}

pub struct System<'a> {
    pub context: &'a Context<'a>,
    pub parts: Vec<Part>,
    pub coils: Vec<Coil>,
    /// For each slot. Both are zero in an empty one, and the second for a fixed or held particle.
    pub mass: Vec<f32>,
    pub inverse_mass: Vec<f32>,
    drag_rate: Vec<f32>,
    /// Each with the slots that it joins.
    attractions: Vec<(Attraction, Vec<usize>)>,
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
            system.parts.push(Part { group, slots: range });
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
        let coil = |&Spring { ends, link, .. }: &Spring| {
            Some(Coil {
                ends: [slot(ends[0])?, slot(ends[1])?],
                rest: link.rest,
                stiffness: link.stiffness,
                damping: link.damping,
            })
        };
        system.coils = springs.iter().filter_map(coil).collect();
        for (attraction, targets) in &context.model.attractions {
            let joined = system.parts.iter().filter(|part| targets.includes(part.group));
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
        self.coils.retain(|coil| !coil.ends.contains(&slot));
    }

    /// Writes each slot's acceleration, `elapsed` seconds into the step, and the slope of its drag.
    pub fn accelerate(
        &self,
        phase: &Phase,
        elapsed: f64,
        acceleration: &mut [f32],
        drag: &mut [f32],
    ) {
        let (x, v, mut out) = (axes(&phase.x), axes(&phase.v), axes_mut(acceleration));
        vectorised!(self.context.cpu, simd => self.apply_fields(simd, [&x, &v], elapsed as f32, &mut out, drag));
        for &Coil { ends: [p, q], rest, stiffness, damping } in &self.coils {
            let (along, length) = direction(get(&x, q) - get(&x, p));
            let force = along
                * (stiffness * (length - rest) + damping * (get(&v, q) - get(&v, p)).dot(along));
            add(&mut out, p, force * self.inverse_mass[p]);
            add(&mut out, q, force * -self.inverse_mass[q]);
        }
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
        for (coil, slot) in self.coils.iter().flat_map(|coil| coil.ends.map(|slot| (coil, slot))) {
            let weight = 2.0 * f64::from(self.inverse_mass[slot]);
            sums[slot].0 += weight * f64::from(coil.stiffness);
            sums[slot].1 += weight * f64::from(coil.damping);
        }
        let stable = sums
            .into_iter()
            .map(|(stiffness, damping)| stable_step(stiffness, damping))
            .fold(f64::INFINITY, f64::min);
        let x = axes(&phase.x);
        let encounters = self.attractions.iter().map(|(attraction, slots)| {
            Swarm::new(attraction, slots.iter().map(|&slot| (get(&x, slot), self.mass[slot])))
                .substeps(self.context.step)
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
