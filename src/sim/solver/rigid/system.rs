//! Solves for the impulses of all the ties of an island at once, with a direct solve.
//!
//! A string, a limit or a motor bounds its impulse. A row that reaches a bound leaves the matrix
//! until its velocity says that it should come back, which is the active set method.

use glam::{DQuat, DVec3};

use super::body::Body;
use super::rows::{Goal, Hold, Jacobian, Placement};
use super::tie::Tie;
use crate::sim::math::{Skyline, refill, reset};
use crate::sim::state::BREAKING_TIME;

/// Each row's diagonal grows by this fraction, so that two hinges on one door can share its load.
const REGULARISATION: f64 = 1e-9;

/// The most changes of the active set in one solve.
const MAX_ROUNDS: usize = 12;

/// The most of Newton's iterations for a move. The last leaves this many metres or radians.
const MAX_ITERATIONS: usize = 4;
const TOLERANCE: f64 = 1e-8;

/// An error of this many that grows is taken to diverge.
const FAILED: f64 = 1e-5;

/// A tie that starts out of place comes back at this many m/s or rad/s, plus this rate in 1/s
/// times what is left. That never becomes velocity.
const RECOVERY: [f64; 2] = [0.5, 10.0];

/// A gap of this many metres or radians is closed.
const SLOP: f64 = 1e-6;

/// A tie gives way at this many times its strength. Its impulses turn with it during a substep, so
/// at just its strength their sum would fall short of breaking it, and it would stretch for ever.
const OVERLOAD: f64 = 1.02;

struct Row {
    tie: usize,
    bodies: [usize; 2],
    jacobian: Jacobian,
    /// The spin that a unit impulse gives each body.
    turns: [DVec3; 2],
    /// In a whole substep, or in an impact.
    impulse: f64,
    /// What that was at the start of the substep.
    first: f64,
    bounds: [f64; 2],
    is_bound: bool,
    /// The rate that it should have.
    target: f64,
}

impl Row {
    #[inline]
    fn rate(&self, bodies: &[Body]) -> f64 {
        let ([a, b], Jacobian { linear, angular, .. }) =
            (self.bodies.map(|body| &bodies[body]), &self.jacobian);
        linear.dot(a.velocity - b.velocity) + angular[0].dot(a.spin) + angular[1].dot(b.spin)
    }

    #[inline]
    fn apply(&self, ties: &mut [Tie], bodies: &mut [Body], impulse: f64) {
        for (side, sign) in [(0, 1.0), (1, -1.0)] {
            let body = &mut bodies[self.bodies[side]];
            body.velocity += self.jacobian.linear * (sign * impulse * body.inverse_mass);
            body.spin += self.turns[side] * impulse;
        }
        ties[self.tie].impulse += self.jacobian.linear * impulse;
    }

    /// Sets the impulses that it may have, if they last for `seconds`.
    fn limit(&mut self, tie: &Tie, seconds: f64) {
        let mut most = f64::INFINITY;
        if tie.state.is_broken {
            most = 0.0;
        } else if tie.strength > 0.0 && self.jacobian.linear != DVec3::ZERO {
            // A blow that breaks it goes on with what is left.
            most = (OVERLOAD * f64::from(tie.strength) * (BREAKING_TIME + seconds)
                - tie.state.load * BREAKING_TIME)
                .max(0.0);
        }
        self.bounds = match self.jacobian.goal {
            Goal::Zero(_) => [-most, most],
            Goal::Positive(_) => [0.0, most],
            Goal::Speed(_, effort) => [-most.min(effort * seconds), most.min(effort * seconds)],
        };
    }

    /// The rate at which nothing is out of place, or comes to be so within `seconds`.
    fn steady_rate(&self, seconds: f64) -> f64 {
        match self.jacobian.goal {
            Goal::Zero(_) => 0.0,
            Goal::Positive(gap) => -(gap - SLOP).max(0.0) / seconds,
            Goal::Speed(speed, _) => speed,
        }
    }
}

#[derive(Default)]
pub struct TieSystem {
    /// The length of a whole substep, in seconds.
    pub whole: f64,
    rows: Vec<Row>,
    matrix: Skyline,
    is_factored: bool,
    /// The dynamic bodies of each row, for which the matrix was ordered.
    pattern: Vec<[Option<usize>; 2]>,
    /// Each dynamic body with each row that acts on it, and its side there, in order.
    incidence: Vec<(usize, usize, usize)>,
    values: Vec<f64>,
    /// For each body: where its velocity would take it.
    ahead: Vec<(DVec3, DQuat)>,
    saved: Vec<f64>,
}

impl TieSystem {
    pub fn rebuild(&mut self, ties: &[Tie], bodies: &[Body], whole: f64) {
        self.whole = whole;
        self.rows.clear();
        for (number, tie) in ties.iter().enumerate() {
            let mut forces = tie.state.rows.into_iter();
            tie.placement(bodies).rows(tie.law, tie.state.angle, |jacobian| {
                let impulse = forces.next().unwrap_or(0.0) * whole;
                let is_bound = matches!(jacobian.goal, Goal::Positive(_)) && impulse <= 0.0;
                self.rows.push(Row {
                    tie: number,
                    bodies: tie.bodies,
                    jacobian,
                    turns: [DVec3::ZERO; 2],
                    impulse,
                    first: 0.0,
                    bounds: [0.0; 2],
                    is_bound,
                    target: 0.0,
                });
            });
        }
        let pattern = self
            .rows
            .iter()
            .map(|row| row.bodies.map(|body| (bodies[body].inverse_mass > 0.0).then_some(body)));
        if !pattern.clone().eq(self.pattern.iter().copied()) {
            refill(&mut self.pattern, pattern);
            let sides = |(row, sides): (usize, &[Option<usize>; 2])| {
                [0, 1].map(|side| Some((sides[side]?, row, side)))
            };
            refill(&mut self.incidence, self.pattern.iter().enumerate().flat_map(sides).flatten());
            self.incidence.sort_unstable();
            let shared = self.incidence.chunk_by(|a, b| a.0 == b.0);
            let pairs = shared
                .flat_map(|own| own.iter().flat_map(move |a| own.iter().map(move |b| [a.1, b.1])));
            self.matrix = Skyline::new(self.rows.len(), pairs.filter(|[a, b]| a < b));
        }
        self.update(ties, bodies);
    }

    /// Takes the Jacobians where the bodies are now.
    pub fn update(&mut self, ties: &[Tie], bodies: &[Body]) {
        let mut rows = self.rows.iter_mut();
        for tie in ties {
            tie.placement(bodies).rows(tie.law, tie.state.angle, |jacobian| {
                let Some(row) = rows.next() else { return };
                row.jacobian = jacobian;
                row.turns =
                    [0, 1].map(|side| bodies[row.bodies[side]].spin_from(jacobian.angular[side]));
            });
        }
        self.is_factored = false;
    }

    pub fn holds<'a>(&'a self, body: usize, bodies: &'a [Body]) -> impl Iterator<Item = Hold> {
        let own = self.incidence[self.incidence.partition_point(|term| term.0 < body)..]
            .iter()
            .take_while(move |term| term.0 == body);
        own.filter_map(|&(_, row, _)| {
            let Row {
                tie, bodies: [_, frame], jacobian: Jacobian { linear, angular, goal }, ..
            } = self.rows[row];
            let frame = Some(&bodies[frame])
                .filter(|frame| frame.inverse_mass == 0.0 && matches!(goal, Goal::Zero(_)))?;
            Some(Hold {
                tie,
                linear,
                angular: angular[0],
                rate: linear.dot(frame.velocity) - angular[1].dot(frame.spin),
            })
        })
    }

    pub fn store(&self, ties: &mut [Tie]) {
        for own in self.rows.chunk_by(|a, b| a.tie == b.tie) {
            let forces = ties[own[0].tie].state.rows.iter_mut();
            forces.zip(own).for_each(|(force, row)| *force = row.impulse / self.whole);
        }
    }

    pub fn begin_substep(&mut self) {
        self.rows.iter_mut().for_each(|row| row.first = row.impulse);
    }

    /// Applies the forces that the substep began with, for `seconds`.
    pub fn warm_start(&self, ties: &mut [Tie], bodies: &mut [Body], seconds: f64) {
        self.rows.iter().for_each(|row| row.apply(ties, bodies, row.first * seconds / self.whole));
    }

    /// Newton's method for a drift of `h` seconds, with the Jacobians that it starts with.
    pub fn solve_moves(&mut self, ties: &mut [Tie], bodies: &mut [Body], h: f64) {
        self.rows.iter_mut().for_each(|row| row.limit(&ties[row.tie], self.whole));
        let mut last = f64::INFINITY;
        for _ in 0..if self.rows.is_empty() { 0 } else { MAX_ITERATIONS } {
            let moves = |body: &Body| body.is_tied || body.inverse_mass == 0.0;
            let ahead = |body: &Body| {
                (
                    body.position + body.velocity * h,
                    if moves(body) { body.tumbled(h).0 } else { body.rotation },
                )
            };
            refill(&mut self.ahead, bodies.iter().map(ahead));
            let (mut rows, mut worst) = (self.rows.iter_mut(), 0.0_f64);
            for tie in &*ties {
                let placement = Placement::new(&tie.ends, tie.bodies.map(|body| self.ahead[body]));
                placement.rows(tie.law, tie.state.angle, |later| {
                    let Some(row) = rows.next() else { return };
                    let allowed = |error: f64| {
                        (error.abs() * (1.0 - RECOVERY[1] * h) - RECOVERY[0] * h)
                            .max(0.0)
                            .copysign(error)
                    };
                    let error = match (row.jacobian.goal, later.goal) {
                        (Goal::Zero(now), Goal::Zero(later)) => later - allowed(now),
                        (Goal::Positive(now), Goal::Positive(later)) => {
                            later - allowed(now.min(0.0))
                        }
                        _ => (row.rate(bodies) - row.steady_rate(h)) * h,
                    };
                    row.target = row.rate(bodies) - error / h;
                    worst = worst.max(if row.is_bound { 0.0 } else { error.abs() });
                });
            }
            // Newton's method has failed, and would add energy. Later substeps mend what this leaves.
            if worst > last.max(FAILED) {
                return self.fall_back(ties, bodies);
            }
            let has_changed = self.solve(ties, bodies);
            if !has_changed && worst < TOLERANCE {
                break;
            }
            last = if has_changed { f64::INFINITY } else { worst };
        }
    }

    /// Takes back the substep's impulses, and only stops the ties from changing length.
    fn fall_back(&mut self, ties: &mut [Tie], bodies: &mut [Body]) {
        for row in &mut self.rows {
            row.apply(ties, bodies, row.first / 2.0 - row.impulse);
            (row.impulse, row.first) = (0.0, 0.0);
        }
        self.solve_velocities(ties, bodies);
    }

    pub fn solve_velocities(&mut self, ties: &mut [Tie], bodies: &mut [Body]) {
        self.rows.iter_mut().for_each(|row| row.target = row.steady_rate(self.whole));
        self.solve(ties, bodies);
    }

    /// The same at one instant, which leaves the forces of the substeps as they are.
    pub fn solve_impact(&mut self, ties: &mut [Tie], bodies: &mut [Body]) {
        refill(&mut self.saved, self.rows.iter().map(|row| row.impulse));
        for row in &mut self.rows {
            let tie = &ties[row.tie];
            row.limit(tie, 0.0);
            row.bounds = row
                .bounds
                .map(|bound| (bound.abs() - tie.impulse.length()).max(0.0).copysign(bound));
            (row.impulse, row.target) = (0.0, row.steady_rate(self.whole));
        }
        self.solve(ties, bodies);
        self.rows.iter_mut().zip(&self.saved).for_each(|(row, &saved)| row.impulse = saved);
    }

    /// Brings each row to its target, within its bounds. True if the active set changed.
    fn solve(&mut self, ties: &mut [Tie], bodies: &mut [Body]) -> bool {
        let mut has_changed = false;
        for round in 0..MAX_ROUNDS {
            let mut is_same = true;
            // A row comes back when it falls short of its target in a way that its bounds can mend.
            for row in self.rows.iter_mut().filter(|row| row.is_bound && round < MAX_ROUNDS / 2) {
                let within = row.impulse.clamp(row.bounds[0], row.bounds[1]);
                row.apply(ties, bodies, within - row.impulse);
                row.impulse = within;
                let short = row.target - row.rate(bodies);
                row.is_bound = !(short > 1e-12 && within < row.bounds[1]
                    || short < -1e-12 && within > row.bounds[0]);
                is_same &= row.is_bound;
            }
            if is_same && round > 0 || self.rows.is_empty() {
                break;
            }
            (has_changed, self.is_factored) =
                (has_changed || !is_same, self.is_factored && is_same);
            while !self.try_solve(ties, bodies) {
                (has_changed, self.is_factored) = (true, false);
            }
        }
        has_changed
    }

    /// Solves for the rows that are not bound. False if some passed their bounds, and now are.
    fn try_solve(&mut self, ties: &mut [Tie], bodies: &mut [Body]) -> bool {
        if !self.is_factored {
            self.factor(bodies);
        }
        reset(&mut self.values, self.rows.len());
        for (index, row) in self.rows.iter().enumerate().filter(|(_, row)| !row.is_bound) {
            self.values[self.matrix.row(index)] = row.target - row.rate(bodies);
        }
        self.matrix.solve(&mut self.values);
        // All go as far as the first to reach a bound.
        let change = |index: usize| self.values[self.matrix.row(index)];
        let reach = |(index, row): (usize, &Row)| {
            let room = row.bounds[usize::from(change(index) > 0.0)] - row.impulse;
            if change(index) != 0.0 && room / change(index) < 1.0 {
                (room / change(index)).max(0.0)
            } else {
                1.0
            }
        };
        let part = self.rows.iter().enumerate().map(reach).fold(1.0, f64::min);
        for index in 0..self.rows.len() {
            let stops = part < 1.0 && reach((index, &self.rows[index])) <= part;
            let row = &mut self.rows[index];
            let new = if stops {
                row.bounds[usize::from(change(index) > 0.0)]
            } else {
                row.impulse + change(index) * part
            };
            row.apply(ties, bodies, new - row.impulse);
            (row.impulse, row.is_bound) = (new, row.is_bound || stops);
        }
        part == 1.0
    }

    fn factor(&mut self, bodies: &[Body]) {
        let Self { matrix, rows, incidence, .. } = self;
        matrix.clear();
        for own in incidence.chunk_by(|a, b| a.0 == b.0) {
            let free = own.iter().filter(|term| !rows[term.1].is_bound);
            for &(body, a, side) in free.clone() {
                let Jacobian { linear, angular, .. } = rows[a].jacobian;
                for &(_, b, other) in free.clone() {
                    let moved = linear.dot(rows[b].jacobian.linear) * bodies[body].inverse_mass;
                    let entry = angular[side].dot(rows[b].turns[other])
                        + if side == other { moved } else { -moved };
                    matrix.add(
                        a,
                        b,
                        [[if a == b { entry * (1.0 + REGULARISATION) } else { entry }]],
                    );
                }
            }
        }
        for (index, _) in rows.iter().enumerate().filter(|(_, row)| row.is_bound) {
            matrix.add(index, index, [[1.0]]);
        }
        matrix.factor();
        self.is_factored = true;
    }
}
