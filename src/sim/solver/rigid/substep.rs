//! Takes the rigid bodies of an island through a step, substep by substep.

use glam::DVec3;

use super::batches::Batches;
use super::body::Body;
use super::formulas::FormulaForces;
use super::graph::BATCH;
use super::impacts::{Impacts, Moment};
use super::pace::{self, Piles};
use super::rows::Hold;
use super::search::Search;
use super::settling::settle;
use super::ties::Ties;
use crate::interrupt;
use crate::sim::context::Context;
use crate::sim::math::{parallel_for_each, refill};
use crate::sim::state::Group;

/// A new body has no forces to start from. With this many passes, a stack does not first sag.
const FIRST_PASSES: u32 = 64;

/// The most searches that the impacts of one instant may lead to.
const MAX_ROUNDS: usize = 16;

#[derive(Default)]
pub struct RigidSolver {
    /// The dynamic ones, and then the frames and the obstacles that they meet.
    pub bodies: Vec<Body>,
    /// The group of each dynamic one.
    pub members: Vec<usize>,
    pub(super) search: Search,
    batches: Batches,
    pub(super) impacts: Impacts,
    pub(super) ties: Ties,
    piles: Piles,
    formulas: FormulaForces,
    /// The length of a whole substep, in seconds.
    pub(super) whole: f64,
    /// Seconds since the narrow phase, and how many its manifolds are good for.
    pub(super) age: f64,
    span: f64,
    /// Those between the last two searches.
    last_span: f64,
    /// How many more times in this step a substep may end early.
    cuts_left: u32,
    /// Over the contacts, before the next drift.
    passes: u32,
}

impl RigidSolver {
    /// Takes bodies that meet nothing but each other and obstacles through the step.
    pub fn run(&mut self, context: &Context, members: &[usize], groups: &[Group]) {
        let count = self.begin_step(context, members, groups);
        self.cuts_left = pace::cuts(context, members.len());
        self.set_substeps(context, count);
        let (mut now, mut spare) = (0.0, pace::spare_substeps(context));
        for end in (1..=count).map(|done| context.dt * f64::from(done) / f64::from(count)) {
            while now < end {
                interrupt::check();
                // A tie that is jerked taut, or whipped round, can call for shorter substeps than the step began with.
                let parts = if spare > 0 {
                    ((end - now) * pace::tie_rate(context, &self.ties.all, &self.bodies))
                        .ceil()
                        .clamp(1.0, 64.0)
                } else {
                    1.0
                };
                spare -= u32::from(parts > 1.0);
                let h = self.begin_substep(context, now, (end - now) / parts);
                self.kick(h);
                self.finish_substep(context, h);
                now = if h < end - now { now + h } else { end };
            }
        }
        self.end_step(context);
    }

    /// Gathers the bodies of these groups, and returns how many substeps they call for.
    pub fn begin_step(&mut self, context: &Context, members: &[usize], groups: &[Group]) -> u32 {
        self.search.absorbed.clear();
        self.impacts.hits.clear();
        self.impacts.loads.clear();
        refill(&mut self.members, members.iter().copied());
        self.bodies.resize_with(members.len(), Body::at_origin);
        parallel_for_each(
            true,
            self.bodies.chunks_mut(2 * BATCH).zip(members.chunks(2 * BATCH)),
            |(bodies, members)| {
                for (body, &number) in bodies.iter_mut().zip(members) {
                    if let Some(rigid) = &groups[number].rigid {
                        *body = Body::dynamic(context, number, &groups[number], rigid);
                    }
                }
            },
        );
        let for_formulas = self.formulas.begin_step(context, members, groups, &mut self.bodies);
        let last =
            members.iter().map(|&group| f64::from(groups[group].substep)).fold(f64::MAX, f64::min);
        self.passes = if last == 0.0 { FIRST_PASSES } else { 1 };
        let ages = members
            .iter()
            .filter_map(|&group| groups[group].rigid.as_ref())
            .map(|rigid| rigid.touch_age);
        (self.age, self.cuts_left) = (ages.fold(0.0, f32::max).into(), 0);
        self.ties.gather(context, members, groups, &mut self.bodies);
        self.bodies.iter_mut().for_each(|body| body.follow_frame(context, 0.0, context.dt / 16.0));
        self.find_contacts(context, Some(groups), 0.0);
        settle(&mut self.bodies, &self.search.graph.edges, &mut self.piles.sets, context.dt);
        if members.is_empty() {
            return 1;
        }
        self.piles
            .substep_count(
                context,
                &self.bodies,
                &self.search.graph.edges,
                &self.ties.all,
                [self.span, last],
            )
            .max(for_formulas)
    }

    pub fn body_of(&self, group: usize) -> Option<usize> {
        self.members.binary_search(&group).ok()
    }

    /// Settles on this many substeps.
    pub fn set_substeps(&mut self, context: &Context, count: u32) {
        self.whole = context.dt / f64::from(count);
        self.ties.begin_step(&self.bodies, self.whole);
        self.prepare(context, 0.0);
    }

    fn find_contacts(&mut self, context: &Context, groups: Option<&[Group]>, now: f64) {
        let reach = (context.dt - now).min(pace::longest_span(context));
        self.search.run(context, &mut self.bodies, &self.ties, groups, [now, reach]);
        // A second search at one instant cannot tell how fast the contacts turn.
        let most = if groups.is_none() && self.age == 0.0 { self.span } else { f64::INFINITY };
        self.last_span = std::mem::take(&mut self.age).max(1e-5);
        self.span = pace::span(context, &self.search.graph.edges, self.last_span).min(most);
    }

    fn prepare(&mut self, context: &Context, now: f64) {
        let span =
            ((1.001 * self.span / self.whole).floor().max(1.0) * self.whole).min(context.dt - now);
        let longer = (span / self.last_span).min(4.0) as f32;
        self.batches.prepare(
            context.cpu,
            &self.search.graph,
            &mut self.bodies,
            self.whole as f32,
            longer,
        );
        // With many bodies, the contact solver is left to stop those that do not bounce.
        let all = self.cuts_left > 0 && pace::cuts(context, context.model.rigid_count) > 0;
        self.impacts.watch(context, &self.search.graph, &self.bodies, all);
    }

    fn search_again(&mut self, context: &Context, now: f64, h: f64) {
        self.batches.store(&mut self.search.graph);
        self.find_contacts(context, None, now);
        self.bodies[self.members.len()..]
            .iter_mut()
            .for_each(|body| body.follow_frame(context, now, h));
        self.prepare(context, now);
    }

    /// Call it after the last substep.
    pub fn end_step(&mut self, context: &Context) {
        self.batches.store(&mut self.search.graph);
        self.ties.end_step(context.dt);
    }

    /// The rows of the ties that hold a body to a frame or to the world.
    pub fn holds(&self, body: usize) -> impl Iterator<Item = Hold> {
        self.ties.holds(body, &self.bodies)
    }

    /// Tells a tie of an impulse that another solver has given through it.
    pub fn add_to_tie(&mut self, tie: usize, impulse: DVec3) {
        self.ties.all[tie].impulse += impulse;
    }

    /// Whether in `h` more seconds a body could be half-way into something that it has no
    /// manifold with.
    fn may_stray(&self, h: f64) -> bool {
        self.bodies[..self.members.len()].iter().any(|body| {
            let ([offset, turn], most) = (body.travel, body.leeway + body.thickness / 2.0);
            let strayed = offset + body.velocity * h - body.planned * (self.age + h);
            let turned = (turn + body.spin * h).length_squared().min(4.0) * body.swing * body.swing;
            strayed.length_squared().max(turned) > most * most
        })
    }

    /// Brings the contacts up to date, and takes the impacts that are due `now` seconds into the
    /// step. Returns the length of the substep, which is `h` unless another impact is nearer.
    pub fn begin_substep(&mut self, context: &Context, now: f64, h: f64) -> f64 {
        self.bodies[self.members.len()..]
            .iter_mut()
            .for_each(|body| body.follow_frame(context, now, h));
        let moment = Moment { now, h, whole: self.whole, may_cut: self.cuts_left > 0 };
        // An impact takes its direction from its manifold, so that should be fresh.
        let hits =
            || moment.may_cut && self.impacts.any_is_due(&self.search.graph, &self.bodies, moment);
        if self.age > 0.0 && (self.age + h > self.span * 1.001 || self.may_stray(h) || hits()) {
            self.search_again(context, now, h);
        }
        for _ in 0..MAX_ROUNDS {
            let Self { impacts, search, bodies, ties, .. } = self;
            if !impacts.resolve(context, &search.graph, bodies, ties, moment)
                || self.cuts_left == 0 && !self.may_stray(h)
            {
                break;
            }
            self.cuts_left = self.cuts_left.saturating_sub(1);
            self.search_again(context, now, h);
        }
        let impact =
            self.impacts.foresee(&self.search.graph, &self.bodies, &mut self.batches, moment);
        let is_cut = moment.may_cut && impact < h;
        if is_cut {
            (self.cuts_left, self.span) = (self.cuts_left.saturating_sub(1), 0.0);
        }
        let h = if is_cut { impact.max(1e-9 * h) } else { h };
        self.formulas.apply(context, &mut self.bodies, now, h);
        h
    }

    /// The forces before the drift of a substep of `h` seconds.
    pub fn kick(&mut self, h: f64) {
        self.ties.watch_dampers(&self.bodies);
        for body in &mut self.bodies[..self.members.len()] {
            // A whole kick first is how particles move, and it keeps a stack from rattling. Half of
            // one keeps the energy of what flies, rolls or swings.
            let is_stacked = !body.is_round
                && !body.is_tied
                && body.support[0].length_squared() > 1e-4 * (body.applied * h).length_squared();
            body.early = if body.touches_particles || is_stacked { 1.0 } else { 0.5 };
            body.before_kick = [body.velocity, body.spin];
            body.kick(h * body.early, h * body.early / self.whole);
        }
        self.ties.kick(&mut self.bodies, h / 2.0);
    }

    /// The rest of that substep.
    pub fn finish_substep(&mut self, context: &Context, h: f64) {
        let Self { bodies, batches, ties, .. } = self;
        let (count, has_contacts) = (self.members.len(), !batches.is_empty());
        // Passes add to the support, and what is left of this substep's must not have that.
        for body in &mut bodies[..count] {
            let late = h * (1.0 - body.early) / self.whole;
            body.owed =
                [body.owed[0] + body.support[0] * late, body.owed[1] + body.support[1] * late];
        }
        for _ in 0..if has_contacts { std::mem::replace(&mut self.passes, 1) } else { 0 } {
            batches.solve(context.cpu, bodies, h as f32);
        }
        ties.solve(bodies, h);
        if has_contacts {
            batches.record_drift(bodies);
        }
        bodies.iter_mut().for_each(|body| body.drift(h));
        ties.watch_dampers(bodies);
        for body in &mut bodies[..count] {
            body.kick(h * (1.0 - body.early), 0.0);
            let [velocity, spin] = std::mem::take(&mut body.owed);
            (body.velocity, body.spin) = (body.velocity + velocity, body.spin + spin);
        }
        ties.follow(bodies, h / 2.0);
        if has_contacts {
            batches.relax(context.cpu, bodies, h as f32);
        }
        ties.relax(bodies, h);
        self.age += h;
        if context.reports_loads && has_contacts {
            self.batches.store(&mut self.search.graph);
            for manifold in
                (0..self.search.graph.edges.len()).map(|index| &self.search.graph[index])
            {
                let force: glam::Vec3 = manifold.touch.forces[..manifold.touch.count].iter().sum();
                self.impacts.note(manifold, &self.bodies, force.as_dvec3() * h);
            }
        }
    }
}
