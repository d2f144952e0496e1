//! The bending of a cloth that is too stiff for explicit forces, solved directly.
//!
//! Its stiffness matrix K is constant, so M + ½·h²·K is factored once. Each substep is then a step
//! of Newmark's method: stable at any stiffness, exact at rest, and with little damping. Contacts
//! come after the solve and kink the cloth, and Newmark's method would throw those kinks back twice
//! as hard. So where there can be contacts, it is backward Euler's, with M + h²·K.

use std::sync::Arc;

use glam::DVec3;

use super::columns::{SolverColumns, SolverPart};
use crate::sim::forces::bend_forces;
use crate::sim::math::lanes::*;
use crate::sim::math::{Skyline, refill, reset};
use crate::sim::model::{Bend, LOOKAHEAD, Topology};

/// The fraction of a substep's acceleration that the forces are evaluated with.
const BETA: f32 = 0.5;

#[derive(Default)]
pub struct Plate {
    matrix: Skyline,
    bends: Vec<Bend>,
    /// What the factors were made from: the topology, the stiffness times h², the method, and each
    /// inverse mass.
    topology: Option<Arc<Topology>>,
    scale: f32,
    is_backward: bool,
    inverse_mass: Vec<f32>,
    positions: Vec<DVec3>,
    moves: Vec<DVec3>,
    /// The most that a solve of this step has taken out of kinks that pins or contacts made, in joules.
    pub kink_energy: f64,
}

impl Plate {
    /// Factors the matrix for substeps of `h` seconds, unless nothing in it has changed.
    pub fn begin_step(
        &mut self,
        part: &SolverPart,
        columns: &SolverColumns,
        may_touch: bool,
        h: f32,
    ) {
        self.kink_energy = 0.0;
        let Some((topology, material)) = part.body.as_ref().filter(|_| part.resolution.is_plate)
        else {
            return;
        };
        let scale = material.bend * part.resolution.softening * h * h;
        let inverse_mass = part.members().map(|(_, slot)| columns.inverse_mass[slot]);
        if !self.topology.as_ref().is_some_and(|old| Arc::ptr_eq(old, topology)) {
            (self.matrix, self.topology) = (topology.bending_pattern(), Some(topology.clone()));
            refill(&mut self.bends, topology.bends());
        } else if (self.scale, self.is_backward) == (scale, may_touch)
            && inverse_mass.clone().eq(self.inverse_mass.iter().copied())
        {
            return;
        }
        (self.scale, self.is_backward) = (scale, may_touch);
        refill(&mut self.inverse_mass, inverse_mass);
        self.matrix.clear();
        for (point, &inverse_mass) in self.inverse_mass.iter().enumerate() {
            self.matrix.add(point, point, [[f64::from(inverse_mass).max(1e-100).recip()]]);
        }
        for bend in &self.bends {
            let stiffness =
                f64::from(if may_touch { scale } else { BETA * scale }) * f64::from(bend.weight);
            for (a, b) in bend.terms().flat_map(|a| bend.terms().map(move |b| (a, b))) {
                self.matrix.add(a.0, b.0, [[stiffness * a.1 * b.1]]);
            }
        }
        self.matrix.factor();
    }

    /// Comes after every other elastic force of the substep.
    pub fn solve(&mut self, part: &SolverPart, columns: &mut SolverColumns) {
        if !part.resolution.is_plate {
            return;
        }
        let Self { matrix, positions, moves, is_backward, .. } = self;
        let position = |(_, slot)| {
            let previous = get(&columns.previous, slot);
            let ahead = get(&columns.lookahead, slot) - previous;
            let moved = columns.substep_move(slot);
            let offset =
                if *is_backward { moved } else { ahead + (moved - ahead / LOOKAHEAD) * BETA };
            get(&columns.start, slot).as_dvec3() + previous.as_dvec3() + offset.as_dvec3()
        };
        refill(positions, part.members().map(position));
        reset(moves, part.count);
        for bend in &self.bends {
            bend_forces(
                bend,
                self.scale,
                |point| positions[point],
                |point, pull| moves[matrix.row(point)] += pull,
            );
        }
        let pulls = positions;
        pulls.clone_from(moves);
        matrix.solve(moves);
        let work: f64 = pulls.iter().zip(&*moves).map(|(pull, moved)| pull.dot(*moved)).sum();
        self.kink_energy = self.kink_energy.max(work / f64::from(2.0 * columns.h * columns.h));
        for (point, slot) in part.members() {
            add(&mut columns.displacement, slot, moves[matrix.row(point)].as_vec3());
        }
    }
}
