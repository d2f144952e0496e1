//! The implicit integrators, solved by Newton's method with matrix-free conjugate gradients.
//!
//! Each looks for the end velocity v₁ with
//!
//! ```text
//! x₁ = x₀ + h·((1 − late)·v₀ + late·v₁)
//! v₁ = v₀ + h·((1 − weight)·a₀ + weight·a(y₀ + at·(y₁ − y₀)))
//! ```
//!
//! Springs and drag are the stiff forces, so only they are in the Jacobian. The rest are in the
//! residual, which is all that decides the answer.

use glam::{DVec3, Vec3};

use super::explicit::Substep;
use super::system::{Phase, System, axes, axes_mut, direction};
use crate::sim::lanes::{get, set};

const NEWTON_ROUNDS: usize = 30;
const GRADIENT_ROUNDS: usize = 200;

pub struct Rule {
    late: f32,
    weight: f32,
    at: f32,
}

pub const BACKWARD_EULER: Rule = Rule { late: 1.0, weight: 1.0, at: 1.0 };
pub const TRAPEZOIDAL: Rule = Rule { late: 0.5, weight: 0.5, at: 1.0 };
pub const IMPLICIT_MIDPOINT: Rule = Rule { late: 0.5, weight: 1.0, at: 0.5 };

impl Rule {
    pub fn advance(&self, system: &System, substep: &Substep, phase: &mut Phase) {
        let (h, slots, start) = (substep.h as f32, system.slots(), &substep.start);
        let (mut acceleration, mut drag) = (vec![0.0; 3 * slots], vec![0.0; slots]);
        let mut change = vec![0.0; 3 * slots];
        // Moves `phase` a fraction `at` of the way to the end that this change of velocity gives.
        let place = |phase: &mut Phase, change: &[f32], at: f32| {
            for (i, change) in change.iter().enumerate() {
                phase.x[i] = start.x[i] + at * h * (start.v[i] + self.late * change);
                phase.v[i] = start.v[i] + at * change;
            }
        };
        for _ in 0..NEWTON_ROUNDS {
            place(phase, &change, self.at);
            system.accelerate(
                phase,
                substep.elapsed + f64::from(self.at * h),
                &mut acceleration,
                &mut drag,
            );
            let residual = |slot: usize| {
                let [early, late, change] = [&substep.acceleration, &acceleration, &change]
                    .map(|flat| get(&axes(flat), slot));
                (early.lerp(late, self.weight) * h - change).as_dvec3()
                    * f64::from(system.mass[slot])
            };
            let jacobian =
                Jacobian::new(system, phase, &drag, h * self.weight * self.at, h * self.late);
            let mut settled = true;
            for (slot, correction) in
                jacobian.solve(system, (0..slots).map(residual).collect()).into_iter().enumerate()
            {
                let total = get(&axes(&change), slot) + correction.as_vec3();
                set(&mut axes_mut(&mut change), slot, total);
                settled &= correction.length() as f32 <= 1e-6 * (1.0 + total.length());
            }
            if settled {
                break;
            }
        }
        place(phase, &change, 1.0);
    }
}

/// A spring's part of the Jacobian, in kilograms.
struct Tie {
    ends: [usize; 2],
    along: DVec3,
    axial: f64,
    /// It is left out under compression, which keeps the matrix positive definite.
    lateral: f64,
}

/// M + scale·(D + lag·K), the slope of the residual in the end velocity.
struct Jacobian {
    /// Zero for slots that cannot move.
    diagonal: Vec<f64>,
    ties: Vec<Tie>,
}

impl Jacobian {
    fn new(system: &System, phase: &Phase, drag: &[f32], scale: f32, lag: f32) -> Self {
        let mass = |slot: usize| {
            if system.inverse_mass[slot] > 0.0 { f64::from(system.mass[slot]) } else { 0.0 }
        };
        let tie = |coil: &crate::sim::bodies::Thread| {
            let (along, length): (Vec3, f32) = direction(
                get(&axes(&phase.x), coil.points[1]) - get(&axes(&phase.x), coil.points[0]),
            );
            let taut = if length > coil.rest { 1.0 - coil.rest / length } else { 0.0 };
            let (axial, lateral) = (
                scale * (coil.damping + lag * coil.stiffness),
                scale * lag * coil.stiffness * taut,
            );
            Tie {
                ends: coil.points,
                along: along.into(),
                axial: axial.into(),
                lateral: lateral.into(),
            }
        };
        Self {
            diagonal: drag
                .iter()
                .enumerate()
                .map(|(slot, &drag)| mass(slot) * f64::from(1.0 + scale * drag))
                .collect(),
            ties: system.coils.iter().map(tie).collect(),
        }
    }

    fn times(&self, vector: &[DVec3]) -> Vec<DVec3> {
        let mut product: Vec<_> =
            vector.iter().zip(&self.diagonal).map(|(v, diagonal)| v * diagonal).collect();
        for &Tie { ends: [p, q], along, axial, lateral } in &self.ties {
            let offset = vector[p] - vector[q];
            let force = offset * lateral + along * (offset.dot(along) * (axial - lateral));
            product[p] += force;
            product[q] -= force;
        }
        product
    }

    /// Conjugate gradients, scaled by the diagonal, since masses may differ by many powers of ten.
    fn solve(&self, system: &System, mut residual: Vec<DVec3>) -> Vec<DVec3> {
        let scaled = |residual: &[DVec3]| -> Vec<DVec3> {
            let divide = |(r, &diagonal): (&DVec3, &f64)| {
                if diagonal > 0.0 { r / diagonal } else { DVec3::ZERO }
            };
            residual.iter().zip(&self.diagonal).map(divide).collect()
        };
        let dot = |a: &[DVec3], b: &[DVec3]| a.iter().zip(b).map(|(a, b)| a.dot(*b)).sum::<f64>();
        let mut heading = scaled(&residual);
        if self.ties.is_empty() {
            return heading;
        }
        let (mut solution, mut size) =
            (vec![DVec3::ZERO; residual.len()], dot(&residual, &heading));
        let enough = size * 1e-10;
        for _ in 0..GRADIENT_ROUNDS {
            if size <= enough {
                break;
            }
            system.evaluations.update(|count| count + 1);
            let product = self.times(&heading);
            let stride = size / dot(&heading, &product);
            for slot in 0..residual.len() {
                solution[slot] += heading[slot] * stride;
                residual[slot] -= product[slot] * stride;
            }
            let downhill = scaled(&residual);
            let last = std::mem::replace(&mut size, dot(&residual, &downhill));
            heading
                .iter_mut()
                .zip(downhill)
                .for_each(|(heading, downhill)| *heading = downhill + *heading * (size / last));
        }
        solution
    }
}
