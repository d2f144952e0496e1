//! The explicit integrators. Each advances a whole system by one substep.

use super::phase::{Phase, add_scaled};
use super::system::System;
use crate::sim::context::Context;
use crate::sim::math::lanes::{Cpu, vectorised};
use crate::sim::math::{Decay, MAX_SUBSTEPS, compensated_sum, first_n, refill};

/// A Runge-Kutta method's Butcher tableau.
pub struct Tableau {
    /// For each stage after the first, the weights of the stages before it.
    stages: &'static [&'static [f32]],
    result: &'static [f32],
}

pub const EULER: Tableau = Tableau { stages: &[], result: &[1.0] };
pub const MIDPOINT: Tableau = Tableau { stages: &[&[0.5]], result: &[0.0, 1.0] };
pub const RK4: Tableau = Tableau {
    stages: &[&[0.5], &[0.0, 0.5], &[0.0, 0.0, 1.0]],
    result: &[1.0 / 6.0, 1.0 / 3.0, 1.0 / 3.0, 1.0 / 6.0],
};

/// Cash and Karp (1990): fifth order, with a fourth-order result from the same stages.
const CASH_KARP: Tableau = Tableau {
    stages: &[
        &[0.2],
        &[3.0 / 40.0, 9.0 / 40.0],
        &[0.3, -0.9, 1.2],
        &[-11.0 / 54.0, 2.5, -70.0 / 27.0, 35.0 / 27.0],
        &[1631.0 / 55296.0, 175.0 / 512.0, 575.0 / 13824.0, 44275.0 / 110_592.0, 253.0 / 4096.0],
    ],
    result: &[37.0 / 378.0, 0.0, 250.0 / 621.0, 125.0 / 594.0, 0.0, 512.0 / 1771.0],
};
const CASH_KARP_FOURTH: [f32; 6] =
    [2825.0 / 27648.0, 0.0, 18575.0 / 48384.0, 13525.0 / 55296.0, 277.0 / 14336.0, 0.25];

/// One substep of a system: where it starts, and the buffers of its stages.
#[derive(Default)]
pub struct Substep {
    /// Seconds into the step, and its length.
    pub elapsed: f64,
    pub h: f64,
    pub start: Phase,
    /// The acceleration at the start, and the rate of drag there in 1/s.
    pub acceleration: Vec<f32>,
    pub drag: Vec<f32>,
    /// Rates of change at later stages, and the rate of drag at the last of them.
    stages: Vec<Phase>,
    later_drag: Vec<f32>,
    /// For each slot: its rate of drag, and the two factors of its [`Decay`].
    decays: Vec<[f32; 3]>,
    error: Phase,
}

impl Substep {
    pub fn begin(&mut self, context: &Context, system: &mut System, phase: &Phase, elapsed: f64) {
        self.elapsed = elapsed;
        self.start.copy_from(phase);
        self.acceleration.resize(phase.x.len(), 0.0);
        self.drag.resize(system.slots(), 0.0);
        self.later_drag.resize(system.slots(), 0.0);
        system.accelerate(context, phase, elapsed, &mut self.acceleration, &mut self.drag);
    }

    /// Evaluates the rates of change at `phase`, a fraction `at` of the way through, as a later
    /// stage.
    fn evaluate(
        &mut self,
        context: &Context,
        system: &mut System,
        stage: usize,
        phase: &Phase,
        at: f32,
    ) {
        let rates = &mut first_n(&mut self.stages, stage + 1)[stage];
        rates.x.clone_from(&phase.v);
        rates.v.resize(phase.v.len(), 0.0);
        system.accelerate(
            context,
            phase,
            self.elapsed + f64::from(at) * self.h,
            &mut rates.v,
            &mut self.later_drag,
        );
    }

    /// The change over the substep, with these weights for the stages.
    fn change(&self, cpu: Cpu, weights: &[f32], change: &mut Phase) {
        change.x.fill(0.0);
        change.v.fill(0.0);
        let later = self.stages.iter().map(|stage| (&stage.x, &stage.v));
        for (&weight, (x, v)) in
            weights.iter().zip([(&self.start.v, &self.acceleration)].into_iter().chain(later))
        {
            if weight != 0.0 {
                add_scaled(cpu, &mut change.x, weight * self.h as f32, x);
                add_scaled(cpu, &mut change.v, weight * self.h as f32, v);
            }
        }
    }

    /// Sums the small terms first, so that the state is rounded once.
    fn combine(&self, cpu: Cpu, weights: &[f32], phase: &mut Phase) {
        self.change(cpu, weights, phase);
        phase.add_to(cpu, &self.start);
    }

    pub fn runge_kutta(
        &mut self,
        context: &Context,
        system: &mut System,
        tableau: &Tableau,
        phase: &mut Phase,
    ) {
        for (stage, weights) in tableau.stages.iter().enumerate() {
            self.combine(context.cpu, weights, phase);
            self.evaluate(context, system, stage, phase, weights.iter().sum());
        }
        self.combine(context.cpu, tableau.result, phase);
    }

    /// After [`CASH_KARP`]: the largest error of any value, relative to 1 + its size.
    fn error(&mut self, cpu: Cpu) -> f32 {
        let weights: [f32; 6] =
            std::array::from_fn(|stage| CASH_KARP.result[stage] - CASH_KARP_FOURTH[stage]);
        let mut error = std::mem::take(&mut self.error);
        error.copy_from(&self.start);
        self.change(cpu, &weights, &mut error);
        self.error = error;
        let error = &self.error;
        let values = error.x.iter().zip(&self.start.x).chain(error.v.iter().zip(&self.start.v));
        values
            .map(|(error, value)| (error / (1.0 + value.abs())).abs())
            .max_by(f32::total_cmp)
            .unwrap_or(0.0)
    }

    /// Shortens the substep until its error is within the tolerance, and proposes the next one's
    /// length.
    pub fn adaptive(&mut self, context: &Context, system: &mut System, phase: &mut Phase) -> f64 {
        let shortest = context.dt / f64::from(MAX_SUBSTEPS);
        loop {
            self.runge_kutta(context, system, &CASH_KARP, phase);
            let excess = f64::from(self.error(context.cpu) / context.model.settings.tolerance);
            // The error goes as h⁵. `max` also turns the NaN of an overflow into the smallest
            // factor.
            let factor = (0.9 * libm::pow(excess, -0.2)).max(0.2);
            let proposal = (self.h * factor.min(5.0)).max(shortest);
            if excess <= 1.0 || self.h <= shortest {
                return proposal;
            }
            self.h = proposal;
        }
    }

    pub fn symplectic(&self, cpu: Cpu, phase: &mut Phase) {
        let (h, rates) = (self.h as f32, self.start.v.iter().zip(&self.acceleration));
        let terms = phase.x.iter_mut().zip(&mut phase.v).zip(rates);
        vectorised!(cpu, _ => for ((x, v), (velocity, acceleration)) in terms {
            *v = h * acceleration;
            *x = h * (velocity + *v);
        });
        phase.add_to(cpu, &self.start);
    }

    /// Velocity Verlet, with the end's velocity predicted for the forces that depend on it.
    ///
    /// With `exact_drag`, drag is solved exactly, and the rest of the acceleration is taken to
    /// change linearly: the exponential method ETD2RK (Cox and Matthews, 2002).
    pub fn verlet(
        &mut self,
        context: &Context,
        system: &mut System,
        exact_drag: bool,
        phase: &mut Phase,
    ) {
        let (h, slots) = (self.h as f32, system.slots());
        let mut last = (f32::NAN, [0.0; 3]);
        let factors = self.drag.iter().map(|&drag| {
            let drag = if exact_drag { drag } else { 0.0 };
            if drag != last.0 {
                let decay = Decay::new(drag.into(), self.h);
                last = (drag, [drag, decay.first as f32, decay.second as f32]);
            }
            last.1
        });
        refill(&mut self.decays, factors);
        for axis in (0..3).map(|axis| axis * slots..(axis + 1) * slots) {
            let state = phase.x[axis.clone()].iter_mut().zip(&mut phase.v[axis.clone()]);
            for (((x, v), a), [_, first, second]) in
                state.zip(&self.acceleration[axis]).zip(&self.decays)
            {
                (*x, *v) = (h * *v + second * a, first * a);
            }
        }
        phase.add_to(context.cpu, &self.start);
        self.evaluate(context, system, 0, phase, 1.0);
        for axis in (0..3).map(|axis| axis * slots..(axis + 1) * slots) {
            let ends = self.acceleration[axis.clone()].iter().zip(&self.stages[0].v[axis.clone()]);
            let velocities = phase.v[axis.clone()].iter_mut().zip(&mut phase.v_residue[axis]);
            for (((v, residue), (start, end)), [drag, first, second]) in
                velocities.zip(ends).zip(&self.decays)
            {
                let change = second / h * (end - start * (1.0 - drag * first));
                (*v, *residue) = compensated_sum(*v, change + *residue);
            }
        }
    }
}
