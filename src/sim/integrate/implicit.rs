//! The implicit integrators, solved by Newton's method with matrix-free conjugate gradients.
//!
//! Each looks for the end velocity v₁ with
//!
//! ```text
//! x₁ = x₀ + h·((1 − late)·v₀ + late·v₁)
//! v₁ = v₀ + h·((1 − weight)·a₀ + weight·a(y₀ + at·(y₁ − y₀)))
//! ```
//!
//! Springs and drag are the stiff forces, so only they are in the Jacobian. A formula's own part is
//! not symmetric, and is divided out afterwards. The rest are in the residual, which is all that
//! decides the answer.

use glam::{DMat3, DVec3};

use super::explicit::Substep;
use super::phase::{Phase, axes, axes_mut};
use super::system::{System, direction};
use crate::sim::context::Context;
use crate::sim::math::lanes::*;
use crate::sim::math::{refill, reset};
use crate::sim::model::Spring;

const NEWTON_ROUNDS: usize = 30;
const GRADIENT_ROUNDS: usize = 200;

/// The three coefficients of the equations above.
pub struct ImplicitRule {
    late: f32,
    weight: f32,
    at: f32,
}

pub const BACKWARD_EULER: ImplicitRule = ImplicitRule { late: 1.0, weight: 1.0, at: 1.0 };
pub const TRAPEZOIDAL: ImplicitRule = ImplicitRule { late: 0.5, weight: 0.5, at: 1.0 };
pub const IMPLICIT_MIDPOINT: ImplicitRule = ImplicitRule { late: 0.5, weight: 1.0, at: 0.5 };

#[derive(Default)]
pub struct Newton {
    acceleration: Vec<f32>,
    drag: Vec<f32>,
    /// v₁ − v₀, as far as it is known.
    change: Vec<f32>,
    jacobian: Jacobian,
    gradients: ConjugateGradients,
}

impl Newton {
    pub fn advance(
        &mut self,
        rule: &ImplicitRule,
        context: &Context,
        system: &mut System,
        substep: &Substep,
        phase: &mut Phase,
    ) {
        let Self { acceleration, drag, change, jacobian, gradients } = self;
        let (h, slots, start) = (substep.h as f32, system.slots(), &substep.start);
        reset(acceleration, 3 * slots);
        reset(drag, slots);
        reset(change, 3 * slots);
        // Moves `phase` a fraction `at` of the way to the end that this change of velocity gives.
        let place = |phase: &mut Phase, change: &[f32], at: f32| {
            for (i, change) in change.iter().enumerate() {
                phase.x[i] = at * h * (start.v[i] + rule.late * change);
                phase.v[i] = at * change;
            }
            phase.add_to(context.cpu, start);
        };
        for _ in 0..NEWTON_ROUNDS {
            place(phase, change, rule.at);
            system.accelerate(
                context,
                phase,
                substep.elapsed + f64::from(rule.at * h),
                acceleration,
                drag,
            );
            let residual = |slot: usize| {
                let [early, late, change] = [&substep.acceleration, acceleration, change]
                    .map(|flat| get(&axes(flat), slot));
                (early.lerp(late, rule.weight) * h - change).as_dvec3()
                    * f64::from(system.mass[slot])
            };
            refill(&mut gradients.residual, (0..slots).map(residual));
            jacobian.update(system, phase, drag, h * rule.weight * rule.at, h * rule.late);
            let corrections = gradients.solve(jacobian, &mut system.evaluations);
            let [scale, lag] = [h * rule.weight * rule.at, h * rule.late].map(f64::from);
            system.formula_jacobians(
                context,
                phase,
                substep.elapsed,
                |slot, [by_position, by_velocity]| {
                    let inverse =
                        (DMat3::IDENTITY - (by_velocity + by_position * lag) * scale).inverse();
                    corrections[slot] =
                        Some(inverse).filter(DMat3::is_finite).unwrap_or(DMat3::IDENTITY)
                            * corrections[slot];
                },
            );
            let mut converged = true;
            for (slot, correction) in corrections.iter().enumerate() {
                let total = get(&axes(change), slot) + correction.as_vec3();
                set(&mut axes_mut(change), slot, total);
                converged &= correction.length() as f32 <= 1e-6 * (1.0 + total.length());
            }
            if converged {
                break;
            }
        }
        place(phase, change, 1.0);
    }
}

/// A spring's part of the Jacobian, in kilograms.
struct SpringBlock {
    ends: [usize; 2],
    along: DVec3,
    axial: f64,
    /// It is left out under compression, which keeps the matrix positive definite.
    lateral: f64,
}

/// M + scale·(D + lag·K), the derivative of the residual in the end velocity.
#[derive(Default)]
struct Jacobian {
    /// Zero for slots that cannot move.
    diagonal: Vec<f64>,
    blocks: Vec<SpringBlock>,
}

impl Jacobian {
    fn update(&mut self, system: &System, phase: &Phase, drag: &[f32], scale: f32, lag: f32) {
        let mass = |slot: usize| {
            if system.inverse_mass[slot] > 0.0 { f64::from(system.mass[slot]) } else { 0.0 }
        };
        let block = |&Spring { points: ends @ [p, q], rest, stiffness, damping }| {
            let (along, length) = direction(get(&axes(&phase.x), q) - get(&axes(&phase.x), p));
            let taut = if length > rest { 1.0 - rest / length } else { 0.0 };
            let [axial, lateral] =
                [scale * (damping + lag * stiffness), scale * lag * stiffness * taut]
                    .map(f64::from);
            SpringBlock { ends, along: along.into(), axial, lateral }
        };
        refill(
            &mut self.diagonal,
            drag.iter().enumerate().map(|(slot, &drag)| mass(slot) * f64::from(1.0 + scale * drag)),
        );
        refill(&mut self.blocks, system.springs.iter().chain(&system.stiffeners).map(block));
    }

    fn multiply(&self, vector: &[DVec3], product: &mut Vec<DVec3>) {
        refill(product, vector.iter().zip(&self.diagonal).map(|(v, diagonal)| v * diagonal));
        for &SpringBlock { ends: [p, q], along, axial, lateral } in &self.blocks {
            let offset = vector[p] - vector[q];
            let force = offset * lateral + along * (offset.dot(along) * (axial - lateral));
            product[p] += force;
            product[q] -= force;
        }
    }

    /// Jacobi's preconditioner, which is needed since masses may differ by many powers of ten.
    fn precondition(&self, residual: &[DVec3], scaled: &mut Vec<DVec3>) {
        let divide = |(r, &diagonal): (&DVec3, &f64)| {
            if diagonal > 0.0 { r / diagonal } else { DVec3::ZERO }
        };
        refill(scaled, residual.iter().zip(&self.diagonal).map(divide));
    }
}

#[derive(Default)]
struct ConjugateGradients {
    /// The right-hand side, when a solve begins.
    residual: Vec<DVec3>,
    solution: Vec<DVec3>,
    heading: Vec<DVec3>,
    product: Vec<DVec3>,
}

impl ConjugateGradients {
    /// Adds one to `evaluations` for each product with the matrix.
    fn solve(&mut self, matrix: &Jacobian, evaluations: &mut u64) -> &mut [DVec3] {
        let Self { residual, solution, heading, product } = self;
        let dot = |a: &[DVec3], b: &[DVec3]| a.iter().zip(b).map(|(a, b)| a.dot(*b)).sum::<f64>();
        matrix.precondition(residual, heading);
        if matrix.blocks.is_empty() {
            return heading;
        }
        reset(solution, residual.len());
        let mut size = dot(residual, heading);
        let enough = size * 1e-10;
        for _ in 0..GRADIENT_ROUNDS {
            if size <= enough {
                break;
            }
            *evaluations += 1;
            matrix.multiply(heading, product);
            let length = size / dot(heading, product);
            for slot in 0..residual.len() {
                solution[slot] += heading[slot] * length;
                residual[slot] -= product[slot] * length;
            }
            matrix.precondition(residual, product);
            let last = std::mem::replace(&mut size, dot(residual, product));
            heading
                .iter_mut()
                .zip(&*product)
                .for_each(|(heading, downhill)| *heading = downhill + *heading * (size / last));
        }
        solution
    }
}
