//! The forces that users write as formulas, for up to eight particles at a time.

use std::array::from_fn;
use std::ops::Range;
use std::sync::Arc;

use glam::{DMat3, DVec3};
use smallvec::SmallVec;

use crate::scene::kinds::FormulaForce;
use crate::scene::{Formula, NodeId};
use crate::sim::math::lanes::LANES;
use crate::sim::state::Group;

/// Where the variables of each sort are, in [`Dialect::FORCE`](crate::scene::Dialect::FORCE).
const TIME: Range<usize> = 0..2;
const POSITION: Range<usize> = 2..6;
const VELOCITY: Range<usize> = 6..10;

/// The most radians that a swing may go in a substep, and that a velocity may turn.
const SWING: f64 = 0.1;
const TURN: f64 = 0.03;

/// Rounds of finding the velocity half-way through a substep.
const ROUNDS: usize = 4;

/// A particle, as a formula sees it.
#[derive(Clone, Copy, Default)]
pub struct Subject {
    pub position: DVec3,
    pub velocity: DVec3,
    pub mass: f64,
    /// Seconds.
    pub born_at: f64,
}

impl Subject {
    pub fn of(group: &Group, index: usize) -> Self {
        let (position, velocity) = (group.precise_position(index), group.velocity(index).into());
        Self {
            position,
            velocity,
            mass: group.matter.mass.get(index).into(),
            born_at: group.born_at[index],
        }
    }
}

/// Those that act on one group during a step. A result has an entry for each of the subjects that
/// were given, and then some that mean nothing.
#[derive(Default)]
pub struct Formulas {
    /// Each with its node, and its fields `a`, `b` and `c`.
    laws: Vec<(NodeId, Arc<Formula>, [f32; 3])>,
    /// That of each particle, in coulombs.
    pub charge: f32,
}

impl Formulas {
    pub fn clear(&mut self) {
        self.laws.clear();
        self.charge = 0.0;
    }

    pub fn add(
        &mut self,
        node: NodeId,
        formula: &Arc<Formula>,
        FormulaForce { a, b, c, .. }: FormulaForce,
    ) {
        self.laws.push((node, formula.clone(), [a, b, c]));
    }

    pub fn is_empty(&self) -> bool {
        self.laws.is_empty()
    }

    fn uses(&self, variables: Range<usize>) -> bool {
        self.laws.iter().any(|law| law.1.uses(variables.clone()))
    }

    /// The newtons of each formula, with its node.
    pub fn forces<'a>(
        &'a self,
        time: f64,
        subjects: &[Subject],
    ) -> impl Iterator<Item = (NodeId, [DVec3; LANES])> + use<'a> {
        let rows: [_; LANES] = from_fn(|lane| {
            let Subject { position: x, velocity: v, mass, born_at } =
                subjects[lane.min(subjects.len() - 1)];
            [
                time,
                time - born_at,
                x.x,
                x.y,
                x.z,
                x.length(),
                v.x,
                v.y,
                v.z,
                v.length(),
                mass,
                self.charge.into(),
            ]
        });
        self.laws.iter().map(move |(node, formula, numbers)| {
            let variables: [[f64; LANES]; 15] =
                from_fn(|variable| match variable.checked_sub(12) {
                    Some(number) => [numbers[number].into(); LANES],
                    None => from_fn(|lane| rows[lane][variable]),
                });
            let [x, y, z] = [0, 1, 2].map(|part| formula.lanes(part, &variables));
            (*node, from_fn(|lane| DVec3::new(x[lane], y[lane], z[lane])))
        })
    }

    pub fn accelerations(&self, time: f64, subjects: &[Subject]) -> [DVec3; LANES] {
        let mut total = [DVec3::ZERO; LANES];
        for (_, forces) in self.forces(time, subjects) {
            subjects
                .iter()
                .enumerate()
                .for_each(|(lane, subject)| total[lane] += forces[lane] / subject.mass);
        }
        total
    }

    /// The same, with each subject changed first.
    fn of_changed(
        &self,
        time: f64,
        subjects: &[Subject],
        change: impl Fn(usize, &mut Subject),
    ) -> [DVec3; LANES] {
        let mut changed = SmallVec::<[_; LANES]>::from_slice(subjects);
        changed.iter_mut().enumerate().for_each(|(lane, subject)| change(lane, subject));
        self.accelerations(time, &changed)
    }

    /// The accelerations to hold through a substep of `h` seconds from `time`. They are taken at the
    /// velocity of its middle, so that a magnetic force does no work.
    pub fn over_substep(&self, time: f64, h: f64, subjects: &[Subject]) -> [DVec3; LANES] {
        let rounds = if self.uses(VELOCITY) { ROUNDS } else { 1 };
        (0..rounds).fold([DVec3::ZERO; LANES], |last, _| {
            self.of_changed(time + h / 2.0, subjects, |lane, subject| {
                subject.velocity += last[lane] * (h / 2.0)
            })
        })
    }

    /// The derivatives of each acceleration by position and by velocity.
    pub fn jacobians(&self, time: f64, subjects: &[Subject]) -> [[DMat3; 2]; LANES] {
        let mut jacobians = [[DMat3::ZERO; 2]; LANES];
        for (by, _) in
            [POSITION, VELOCITY].into_iter().enumerate().filter(|own| self.uses(own.1.clone()))
        {
            let nudge = |own: &Subject| 1e-6 * [own.position, own.velocity][by].length() + 1e-10;
            // Both points are a little aside, since dry friction jumps at exactly no speed.
            let aside = |way: DVec3| {
                self.of_changed(time, subjects, |_, own| {
                    let shift = (way + 1.0) * nudge(own);
                    *[&mut own.position, &mut own.velocity][by] += shift;
                })
            };
            let (base, [x, y, z]) = (aside(DVec3::ZERO), DVec3::AXES.map(aside));
            for (lane, subject) in subjects.iter().enumerate() {
                let [x, y, z] =
                    [&x, &y, &z].map(|moved| (moved[lane] - base[lane]) / nudge(subject));
                jacobians[lane][by] =
                    Some(DMat3::from_cols(x, y, z)).filter(DMat3::is_finite).unwrap_or(DMat3::ZERO);
            }
        }
        jacobians
    }

    /// Bounds on the stiffness in 1/s² and on the damping or turning in 1/s, for all the subjects.
    pub fn stiffness(&self, time: f64, subjects: &[Subject]) -> [f64; 2] {
        let norm = |matrix: DMat3| (matrix.abs() * DVec3::ONE).max_element();
        let each = self.jacobians(time, subjects).map(|pair| pair.map(norm));
        each.into_iter().fold([0.0; 2], |most, own| [own[0].max(most[0]), own[1].max(most[1])])
    }

    /// The substeps in a second that follow the formulas closely, where the subjects are and where
    /// they will be after the first of those. `dt` is the length of a step.
    pub fn pace(&self, time: f64, dt: f64, subjects: &[Subject]) -> f64 {
        if self.is_empty() || subjects.is_empty() {
            return 0.0;
        }
        let of = |[stiffness, damping]: [f64; 2]| (stiffness.sqrt() / SWING).max(damping / TURN);
        let here =
            of(self.stiffness(time, subjects)).max(self.frequency(time, dt, subjects) / SWING);
        let moved = |own: &Subject| Subject {
            position: own.position + own.velocity * dt.min(1.0 / here),
            ..*own
        };
        here.max(of(
            self.stiffness(time, &subjects.iter().map(moved).collect::<SmallVec<[_; LANES]>>())
        ))
    }

    /// How fast the formulas swing with time, in rad/s. A sine's third derivative is ω² times its first.
    fn frequency(&self, time: f64, dt: f64, subjects: &[Subject]) -> f64 {
        if !self.uses(TIME) {
            return 0.0;
        }
        let gap = dt / 16.0;
        let [a, b, c, d] =
            [0.0, 1.0, 2.0, 3.0].map(|gaps| self.accelerations(time + gaps * gap, subjects));
        let squared = |lane: usize| {
            let [a, b, c, d] = [a[lane], b[lane], c[lane], d[lane]];
            let first = a.distance(b).max(b.distance(c)).max(c.distance(d)) + 1e-9 * a.length();
            (d - a - (c - b) * 3.0).length() / first
        };
        (0..subjects.len()).map(squared).fold(0.0, f64::max).sqrt() / gap
    }
}
