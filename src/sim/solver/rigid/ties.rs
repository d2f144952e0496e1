//! Gathers the ties among an island's rigid bodies, with the pins and the grip on them.

use glam::DVec3;

use super::body::Body;
use super::rows::{GRIP_ACCELERATION, Hold, Law};
use super::system::TieSystem;
use super::tie::{Source, Tie};
use crate::scene::kinds::{JointKind, LinkKind};
use crate::sim::context::Context;
use crate::sim::math::{Decay, DisjointSets, refill};
use crate::sim::model::TieKind;
use crate::sim::state::{Group, TieEnd, TieState, springs_among};

/// A spring is softened until its angular frequency times the substep is at most this.
const STIFFEST: f64 = 1.0;

#[derive(Default)]
pub struct Ties {
    pub all: Vec<Tie>,
    /// The pairs of bodies that do not collide, in order.
    joined: Vec<[usize; 2]>,
    /// For each dynamic body: the first that welds lead to from it. Those do not collide either.
    pieces: Vec<usize>,
    welds: DisjointSets,
    system: TieSystem,
}

/// What a tie of the model does during the coming step, and the newtons at which it breaks.
pub fn law_of(context: &Context, number: usize) -> (Law, f32) {
    let time = context.time + context.dt / 2.0;
    match &context.model.ties[number].kind {
        TieKind::Link(link) => {
            let link = link.at(time);
            let rest = context.ties[number].rest(link.length);
            let law = match link.kind {
                LinkKind::Rod => Law::Rod(rest),
                LinkKind::String => Law::String(rest),
                LinkKind::Spring => Law::Spring {
                    rest,
                    stiffness: link.stiffness.into(),
                    damping: link.damping.into(),
                },
            };
            (law, link.breaks)
        }
        TieKind::Joint(joint) => {
            let joint = joint.at(time);
            let in_si = |x: f32| {
                if joint.kind == JointKind::Slider { x.into() } else { f64::from(x).to_radians() }
            };
            let limits = joint.limited.then(|| [joint.lower, joint.upper].map(in_si));
            let motor = (joint.effort > 0.0).then(|| [in_si(joint.motor), joint.effort.into()]);
            (Law::Joint { kind: joint.kind, limits, motor }, joint.breaks)
        }
    }
}

/// The springs that are damped, each with its kg/s.
fn dampers(ties: &mut [Tie]) -> impl Iterator<Item = (&mut Tie, f64)> {
    ties.iter_mut().filter_map(|tie| match tie.law {
        Law::Spring { damping, .. } if damping > 0.0 && !tie.state.is_broken => {
            Some((tie, damping))
        }
        _ => None,
    })
}

impl Ties {
    /// `members` are the groups of the dynamic `bodies`. A body is added for each end in a frame.
    pub fn gather(
        &mut self,
        context: &Context,
        members: &[usize],
        groups: &[Group],
        bodies: &mut Vec<Body>,
    ) {
        let (model, body_of) = (&context.model, |group: usize| members.binary_search(&group).ok());
        self.all.clear();
        self.joined.clear();
        let mut add = |source, bodies, ends, (law, strength), state| {
            self.all.push(Tie {
                source,
                bodies,
                ends,
                law,
                strength,
                state,
                impulse: DVec3::ZERO,
                total: DVec3::ZERO,
                opening: 0.0,
            });
        };
        for (a, &group) in members.iter().enumerate() {
            for number in
                model.ties.indices_on(group).filter(|&number| model.ties[number].a == group)
            {
                let (tie, state) = (&model.ties[number], context.ties[number]);
                let Some(mut ends) = state.ends.filter(|_| state.holds(tie, groups).is_some())
                else {
                    continue;
                };
                let b = tie.b.map_or_else(
                    || {
                        bodies.push(Body::kinematic(
                            context,
                            tie.frame,
                            std::mem::take(&mut ends[1].anchor),
                            0.0,
                        ));
                        Some(bodies.len() - 1)
                    },
                    body_of,
                );
                let Some(b) = b else { continue };
                let law = law_of(context, number);
                let passes_through = match (&tie.kind, law.0) {
                    (TieKind::Joint(joint), _) => !joint.base.collides,
                    (_, Law::Rod(rest) | Law::String(rest)) => ends[0].depth + ends[1].depth > rest,
                    _ => false,
                };
                self.joined.extend(passes_through.then_some([a.min(b), a.max(b)]));
                add(Source::Model(number), [a, b], ends, law, state);
            }
            for target in context.kinematic.of_group(group) {
                let position = bodies[a].position;
                let velocity = (target.to.as_dvec3() - position) / context.dt;
                bodies.push(Body::steady(position, velocity));
                add(
                    Source::Pin,
                    [a, bodies.len() - 1],
                    Default::default(),
                    (Law::Rod(0.0), 0.0),
                    TieState::default(),
                );
            }
            if let Some(grip) = context.grip.filter(|grip| grip.particle.node == bodies[a].node) {
                let tied =
                    model.coupling_of(group).groups.iter().filter_map(|&other| body_of(other));
                let mass = if model.ties.on(group).next().is_some() {
                    tied.map(|body| 1.0 / bodies[body].inverse_mass).sum()
                } else {
                    1.0 / bodies[a].inverse_mass
                };
                bodies.push(Body::steady(grip.target.into(), DVec3::ZERO));
                let ends =
                    [TieEnd { anchor: grip.offset.into(), ..TieEnd::default() }, TieEnd::default()];
                add(
                    Source::Other,
                    [a, bodies.len() - 1],
                    ends,
                    (Law::Grip(mass * GRIP_ACCELERATION), 0.0),
                    TieState::default(),
                );
            }
        }
        for spring in springs_among(model, members, groups) {
            if let [Some(a), Some(b)] = spring.ends.map(|(group, _)| body_of(group)) {
                let [rest, stiffness, damping] =
                    [spring.link.rest, spring.link.stiffness, spring.link.damping].map(f64::from);
                add(
                    Source::Other,
                    [a, b],
                    Default::default(),
                    (Law::Spring { rest, stiffness, damping }, 0.0),
                    TieState::default(),
                );
            }
        }
        self.joined.sort_unstable();
        self.welds.reset(bodies.len());
        for tie in self
            .all
            .iter()
            .filter(|tie| matches!(tie.law, Law::Joint { kind: JointKind::Weld, .. }))
        {
            let [a, b] = tie.bodies;
            if self.joined.binary_search(&[a.min(b), a.max(b)]).is_ok() {
                self.welds.union(a, b);
            }
        }
        refill(&mut self.pieces, (0..members.len()).map(|body| self.welds.find(body)));
        for body in self.all.iter().flat_map(|tie| tie.bodies) {
            bodies[body].is_tied = bodies[body].inverse_mass > 0.0;
        }
    }

    /// Whether two dynamic bodies, in rising order, pass through each other.
    pub fn are_joined(&self, pair @ [a, b]: [usize; 2]) -> bool {
        self.pieces[a] == self.pieces[b] || self.joined.binary_search(&pair).is_ok()
    }

    pub fn holds<'a>(&'a self, body: usize, bodies: &'a [Body]) -> impl Iterator<Item = Hold> {
        self.system.holds(body, bodies).filter(|hold| !self.all[hold.tie].state.is_broken)
    }

    /// Prepares for substeps of `whole` seconds.
    pub fn begin_step(&mut self, bodies: &[Body], whole: f64) {
        self.system.rebuild(&self.all, bodies, whole);
    }

    /// Applies the springs, and the forces that the rest had in the last substep, for `seconds`.
    pub fn kick(&mut self, bodies: &mut [Body], seconds: f64) {
        self.system.begin_substep();
        self.pull(bodies, seconds);
    }

    /// Call it before each half of a kick.
    pub fn watch_dampers(&mut self, bodies: &[Body]) {
        for (tie, _) in dampers(&mut self.all) {
            tie.opening = tie.opening_speed(bodies, &tie.placement(bodies));
        }
    }

    fn pull(&mut self, bodies: &mut [Body], seconds: f64) {
        for tie in self.all.iter_mut().filter(|tie| !tie.state.is_broken) {
            let Law::Spring { rest, stiffness, .. } = tie.law else { continue };
            let (placement, whole) = (tie.placement(bodies), self.system.whole);
            let (way, mobility) = tie.mobility(bodies, &placement);
            let stiffness = stiffness.min(STIFFEST / (mobility * whole * whole));
            let tension = stiffness * (placement.offset.length() - rest);
            tie.push(bodies, &placement, way * (-tension * seconds));
        }
        self.system.warm_start(&mut self.all, bodies, seconds);
        // Dampers come last, so that they do not resist forces that cancel. Each is exact if those
        // are steady.
        for (tie, damping) in dampers(&mut self.all) {
            let placement = tie.placement(bodies);
            let (way, mobility) = tie.mobility(bodies, &placement);
            let gained = tie.opening_speed(bodies, &placement) - tie.opening;
            let first = Decay::new(damping * mobility, seconds).first;
            let impulse =
                damping * tie.opening * first + gained * (1.0 - first / seconds) / mobility;
            tie.push(bodies, &placement, way * -impulse);
        }
    }

    /// Finds the velocities with which a drift of `h` seconds ends with every tie holding.
    pub fn solve(&mut self, bodies: &mut [Body], h: f64) {
        self.system.solve_moves(&mut self.all, bodies, h);
    }

    /// The second half of the kick, once the bodies have moved.
    pub fn follow(&mut self, bodies: &mut [Body], seconds: f64) {
        for tie in &mut self.all {
            if let Law::Joint { kind: JointKind::Hinge, .. } = tie.law {
                tie.state.angle = tie.placement(bodies).angle(tie.state.angle);
            }
        }
        self.system.update(&self.all, bodies);
        self.pull(bodies, seconds);
    }

    /// Ends a substep of `h` seconds: stops the ties from changing length, and breaks the overloaded.
    pub fn relax(&mut self, bodies: &mut [Body], h: f64) {
        self.system.solve_velocities(&mut self.all, bodies);
        for tie in &mut self.all {
            tie.state.bear(tie.impulse.length(), h, tie.strength);
            tie.state.force = tie.impulse / h.max(self.system.whole / 64.0);
            tie.total += std::mem::take(&mut tie.impulse);
        }
    }

    /// Shares the impulses of an impact among the bodies that are tied together.
    pub fn pass_on_impact(&mut self, bodies: &mut [Body]) {
        self.system.solve_impact(&mut self.all, bodies);
    }

    /// Gives each tie the forces that it has come to, after a step of `dt` seconds.
    pub fn end_step(&mut self, dt: f64) {
        self.system.store(&mut self.all);
        self.all.iter_mut().for_each(|tie| tie.state.force = tie.total / dt);
    }
}
