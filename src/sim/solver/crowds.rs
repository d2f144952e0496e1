//! Mud and the forces between pairs, for the particles and the rigid bodies of an island on constraints.

use glam::Vec3;

use super::columns::{Columns, SolverColumns, SolverPart};
use super::rigid::RigidSolver;
use crate::sim::context::Context;
use crate::sim::forces::{Member, Pairs};
use crate::sim::integrate::{MudForces, MudParticles};
use crate::sim::math::lanes::*;
use crate::sim::math::{MAX_SUBSTEPS, refill};
use crate::sim::model::PairLaw;
use crate::sim::state::Group;

/// The substeps of a step in which things attract each other.
const FOR_ORBITS: u32 = 16;

#[derive(Default)]
pub struct Crowds {
    mud: MudForces,
    has_mud: bool,
    positions: Columns,
    accelerations: Columns,
    /// The indices in the model of the forces between pairs that act on the island.
    pair_forces: Vec<usize>,
    pairs: Pairs,
    /// What one of them acts on, each with its slot or else its body.
    attracted: Vec<(Result<usize, usize>, Member)>,
}

impl Crowds {
    /// Returns how many substeps they call for. If there is mud, that depends on `columns`, which
    /// `gather` is asked to fill.
    pub fn begin_step(
        &mut self,
        context: &Context,
        (parts, groups): (&[SolverPart], &[Group]),
        bodies: &[usize],
        columns: &mut SolverColumns,
        gather: impl FnOnce(&mut SolverColumns),
    ) -> u32 {
        let model = &context.model;
        let members = parts
            .iter()
            .map(|part| part.group)
            .chain(bodies.iter().copied())
            .filter(|&group| model.feels_crowds[group]);
        refill(
            &mut self.pair_forces,
            members.clone().flat_map(|group| model.pair_forces.indices_on(group)),
        );
        self.pair_forces.sort_unstable();
        self.pair_forces.dedup();
        self.has_mud = self.mud.begin(context, members.clone());
        self.mud.substeps = if self.pair_forces.is_empty() { 1 } else { FOR_ORBITS };
        for (law, targets) in self.pair_forces.iter().map(|&index| &model.pair_forces[index]) {
            let own = members.clone().filter(|group| targets.binary_search(group).is_ok());
            let each = own.flat_map(|group| {
                Member::each(&groups[group], context.fields[group].formulas.charge)
            });
            if !matches!(law, PairLaw::Gravity(_)) {
                let needed = self.pairs.substeps(
                    context.cpu,
                    law,
                    [context.time + context.dt / 2.0, context.dt],
                    each,
                );
                self.mud.substeps = self.mud.substeps.max(needed).min(MAX_SUBSTEPS);
            }
        }
        if self.has_mud {
            gather(columns);
            self.find_mud_forces(context, parts, columns, true);
        }
        self.mud.substeps
    }

    fn find_mud_forces(
        &mut self,
        context: &Context,
        parts: &[SolverPart],
        columns: &SolverColumns,
        is_first: bool,
    ) {
        let count = columns.index.len();
        self.positions
            .iter_mut()
            .chain(&mut self.accelerations)
            .for_each(|column| column.reset(count));
        (0..count)
            .for_each(|slot| set(&mut self.positions, slot, columns.relative_to(Vec3::ZERO, slot)));
        let ([x, y, z], [u, v, w]) = (&self.positions, &columns.velocity);
        let particles = MudParticles {
            state: [x, y, z, u, v, w],
            inverse_mass: &columns.inverse_mass,
            drag: &columns.drag_rate,
            is_first,
        };
        let own = parts.iter().filter(|part| context.model.feels_crowds[part.group]);
        let ranges = own.map(|part| (part.group, part.slots.start..part.slots.start + part.count));
        self.mud.search(context, ranges.clone(), particles.state);
        self.mud.apply(
            context,
            ranges,
            particles,
            self.accelerations.each_mut().map(|column| &mut **column),
        );
    }

    /// Applies the mud's forces for one of `count` substeps.
    pub fn knead(
        &mut self,
        context: &Context,
        parts: &[SolverPart],
        columns: &mut SolverColumns,
        count: u32,
    ) {
        if self.has_mud {
            self.mud.substeps = count;
            self.find_mud_forces(context, parts, columns, false);
            (0..columns.index.len()).for_each(|slot| {
                add(&mut columns.velocity, slot, get(&self.accelerations, slot) * columns.h)
            });
        }
    }

    /// Applies the forces between pairs for this many seconds.
    pub fn attract(
        &mut self,
        context: &Context,
        (parts, groups): (&[SolverPart], &[Group]),
        columns: &mut SolverColumns,
        rigid: &mut RigidSolver,
        seconds: f64,
    ) {
        for (law, targets) in
            self.pair_forces.iter().map(|&index| &context.model.pair_forces[index])
        {
            let is_target = |group: usize| {
                targets.binary_search(&group).is_ok() && context.model.feels_crowds[group]
            };
            let member = |group: usize, index: usize, position| Member {
                position,
                velocity: Vec3::ZERO,
                mass: groups[group].matter.mass.get(index),
                charge: context.fields[group].formulas.charge,
            };
            self.attracted.clear();
            for part in parts.iter().filter(|part| is_target(part.group)) {
                let own =
                    |(index, slot)| (Ok(slot), member(part.group, index, columns.position(slot)));
                self.attracted.extend(part.members().map(own));
            }
            for (index, &group) in rigid.members.iter().enumerate().filter(|own| is_target(*own.1))
            {
                self.attracted.push((Err(index), member(group, 0, rigid.bodies[index].position)));
            }
            let members = self.attracted.iter().map(|own| own.1);
            let fields =
                self.pairs.solve(context.cpu, law, context.time + context.dt / 2.0, members);
            for ((place, _), field) in self.attracted.iter().zip(fields) {
                let change = field.acceleration.as_dvec3() * seconds;
                match *place {
                    Ok(slot) => add(
                        &mut columns.velocity,
                        slot,
                        change.as_vec3() * f32::from(columns.inverse_mass[slot] > 0.0),
                    ),
                    Err(body) => rigid.bodies[body].velocity += change,
                }
            }
        }
    }
}
