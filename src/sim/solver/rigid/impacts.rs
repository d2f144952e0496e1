//! Impacts between rigid bodies, taken one pair at a time, so that a blow runs down a row of balls.
//!
//! Restitution is Poisson's: the impulse that stops a patch is given again, times the elasticity.
//! For one point with no friction that is Newton's law, and with friction it cannot add energy.

use glam::{DVec3, Vec3};

use super::batch::APART;
use super::batches::Batches;
use super::body::{Body, Drive};
use super::graph::{ContactGraph, Edge};
use super::manifolds::Manifold;
use super::ties::Ties;
use crate::sim::collision::{Coefficients, Contact, Event, Load};
use crate::sim::context::Context;
use crate::sim::math::{refill, reset};

/// A gap below this fraction of a body's thickness is closed.
const TOUCHING: f64 = 1e-3;

/// An approach no faster than a fall of this many seconds, or of two substeps, is no impact. Nor is
/// one of this many m/s.
const REST_TIME: f64 = 0.008;
const REST_SPEED: f64 = 1e-4;

/// Sweeps over the manifolds. What still closes after them is left to the contact solver.
const MAX_SWEEPS: u32 = 48;

/// Passes over the points of one impact, until one changes this fraction of the whole impulse.
const MAX_PASSES: u32 = 48;
const CONVERGED: f64 = 1e-4;

#[derive(Default)]
pub struct Impacts {
    /// Each with the index of its body.
    pub hits: Vec<(usize, Event)>,
    /// If they are asked for: what impacts and contacts have done, each with the index of its body.
    pub loads: Vec<(usize, Load)>,
    /// The manifolds whose impacts are taken here. The rest do not bounce, and the contact solver
    /// stops them as well.
    watched: Vec<usize>,
    /// For each body: the last sweep in which it was struck.
    struck: Vec<u32>,
}

/// A substep, as impacts see it.
#[derive(Clone, Copy)]
pub struct Moment {
    /// Seconds into the step, and the lengths of this substep and of a whole one.
    pub now: f64,
    pub h: f64,
    pub whole: f64,
    /// Whether it can end early. If not, an impact is taken at the nearest start of a substep.
    pub may_cut: bool,
}

impl Moment {
    fn rest_time(&self) -> f64 {
        REST_TIME.max(2.0 * self.whole)
    }

    /// For a manifold: the least speed of an impact, and the widest gap that is closed.
    fn limits(&self, manifold: &Manifold, bodies: &[Body]) -> [f64; 2] {
        let [a, b] = manifold.bodies.map(|body| bodies[body].applied.length_squared());
        [a.max(b).sqrt() * self.rest_time() + REST_SPEED, TOUCHING * manifold.thickness(bodies)]
    }

    /// Whether a point at this separation and approach hits now.
    fn is_due(
        &self,
        manifold: &Manifold,
        bodies: &[Body],
        point: usize,
        [rest, slop]: [f64; 2],
    ) -> bool {
        let approach = manifold.approach(bodies, point);
        // To wait is to overshoot by up to half a substep, which a thin body has no room for.
        let early =
            || (approach * self.h / 2.0).max(approach * self.h - manifold.thickness(bodies) / 4.0);
        approach > rest
            && manifold.separation(bodies, point)
                <= if self.may_cut { slop } else { early().max(slop) }
    }
}

impl Impacts {
    /// Call it after each narrow phase.
    pub fn watch(&mut self, context: &Context, graph: &ContactGraph, bodies: &[Body], all: bool) {
        let is_heard = |&body: &usize| matches!(bodies[body].drive, Drive::Dynamic(group) if context.reports_hits(group));
        let matters = |edge: &Edge| all || edge.bounces || edge.bodies().iter().any(is_heard);
        refill(
            &mut self.watched,
            (0..graph.edges.len()).filter(|&index| matters(&graph.edges[index])),
        );
    }

    /// Keeps the loads of an impulse on a manifold's first body.
    pub fn note(&mut self, manifold: &Manifold, bodies: &[Body], impulse: DVec3) {
        self.loads.extend(loads_of(manifold, bodies, impulse));
    }

    pub fn any_is_due(&self, graph: &ContactGraph, bodies: &[Body], moment: Moment) -> bool {
        self.watched.iter().map(|&index| &graph[index]).any(|manifold| {
            let limits = moment.limits(manifold, bodies);
            (0..manifold.touch.count).any(|point| moment.is_due(manifold, bodies, point, limits))
        })
    }

    /// Takes the impacts that are due, and those that follow from them. False if there are none.
    pub fn resolve(
        &mut self,
        context: &Context,
        graph: &ContactGraph,
        bodies: &mut [Body],
        ties: &mut Ties,
        moment: Moment,
    ) -> bool {
        if self.watched.is_empty() {
            return false;
        }
        reset(&mut self.struck, bodies.len());
        for sweep in 1..=MAX_SWEEPS {
            let mut is_calm = true;
            for manifold in self.watched.iter().map(|&index| &graph[index]) {
                if manifold
                    .bodies
                    .iter()
                    .all(|&body| self.struck[body] + 1 < sweep && !bodies[body].is_tied)
                {
                    continue;
                }
                let limits = moment.limits(manifold, bodies);
                let Some(point) = (0..manifold.touch.count)
                    .find(|&point| moment.is_due(manifold, bodies, point, limits))
                else {
                    continue;
                };
                let sides = (0..2).filter(|&side| self.struck[manifold.bodies[side]] == 0);
                self.hits.extend(
                    sides.filter_map(|side| {
                        hit(context, manifold, bodies, [side, point], moment.now)
                    }),
                );
                let reach = manifold.separation(bodies, point).max(0.0) + 4.0 * limits[1];
                let impulse = collide(manifold, bodies, ties, reach);
                if context.reports_loads {
                    self.loads.extend(loads_of(manifold, bodies, impulse));
                }
                for body in
                    manifold.bodies.into_iter().filter(|&body| bodies[body].inverse_mass > 0.0)
                {
                    self.struck[body] = sweep;
                }
                is_calm = false;
            }
            if is_calm {
                return sweep > 1;
            }
        }
        true
    }

    /// Keeps the contact solver from stopping the points that are yet to hit. Returns the seconds
    /// until the first of them does, or a little less.
    pub fn foresee(
        &self,
        graph: &ContactGraph,
        bodies: &[Body],
        batches: &mut Batches,
        moment: Moment,
    ) -> f64 {
        let mut first = f64::INFINITY;
        for &index in &self.watched {
            let manifold = &graph[index];
            let [rest, slop] = moment.limits(manifold, bodies);
            for point in 0..manifold.touch.count {
                let (approach, separation) =
                    (manifold.approach(bodies, point), manifold.separation(bodies, point));
                let is_coming = approach > rest && separation > slop;
                if manifold.bend == Vec3::ZERO {
                    batches.set_separation(
                        index,
                        point,
                        if is_coming { APART } else { separation as f32 },
                    );
                }
                if is_coming {
                    let (gap, pull) = (separation - slop / 2.0, rest / moment.rest_time());
                    first = first.min(
                        2.0 * gap / (approach + (approach * approach + 2.0 * pull * gap).sqrt()),
                    );
                }
            }
        }
        first
    }
}

/// The event of one side of an impact, if anything listens for it.
fn hit(
    context: &Context,
    manifold: &Manifold,
    bodies: &[Body],
    [side, point]: [usize; 2],
    elapsed: f64,
) -> Option<(usize, Event)> {
    let body = &bodies[manifold.bodies[side]];
    matches!(body.drive, Drive::Dynamic(group) if context.reports_hits(group)).then(|| {
        let event = Event {
            birth: 0,
            other: Some(bodies[manifold.bodies[1 - side]].node),
            elapsed,
            position: (body.position + manifold.arms(point)[side]).as_vec3(),
            velocity: body.velocity.as_vec3(),
            normal: manifold.touch.normal * [1.0, -1.0][side],
        };
        (manifold.bodies[side], event)
    })
}

fn loads_of(
    manifold: &Manifold,
    bodies: &[Body],
    impulse: DVec3,
) -> impl Iterator<Item = (usize, Load)> {
    let sides = [(0, 1.0), (1, -1.0)]
        .into_iter()
        .filter(|side| bodies[manifold.bodies[side.0]].inverse_mass > 0.0);
    sides.map(move |(side, sign)| {
        let [own, other] = [side, 1 - side].map(|side| manifold.bodies[side]);
        let (normal, change) =
            (manifold.touch.normal.as_dvec3() * sign, impulse * (sign * bodies[own].inverse_mass));
        (own, Load { birth: 0, other: bodies[other].node, normal, change })
    })
}

/// A point during an impact.
#[derive(Clone, Copy, Default)]
struct Blow {
    arms: [DVec3; 2],
    normal_mass: f64,
    tangent_mass: f64,
    /// The least normal impulse that it may end with.
    least: f64,
    normal: f64,
    friction: DVec3,
}

/// One impact, at the points of a manifold that are within `reach`. Returns its impulse on the first
/// body.
fn collide(manifold: &Manifold, bodies: &mut [Body], ties: &mut Ties, reach: f64) -> DVec3 {
    let ([a, b], normal) = (manifold.bodies, manifold.touch.normal.as_dvec3().normalize());
    let Coefficients { friction, restitution } = manifold.coefficients;
    let contact =
        Contact::along(normal, Coefficients { friction: friction.into(), restitution: 0.0 });
    let (mut blows, mut count) = ([Blow::default(); 4], 0);
    for arms in (0..manifold.touch.count)
        .filter(|&k| manifold.separation(bodies, k) <= reach)
        .map(|k| manifold.arms(k))
    {
        let mobility = |way: DVec3| {
            (bodies[a].response(arms[0], way) + bodies[b].response(arms[1], way)).dot(way)
        };
        let (u, v) = normal.any_orthonormal_pair();
        blows[count] = Blow {
            arms,
            normal_mass: 1.0 / mobility(normal),
            tangent_mass: 1.0 / (mobility(u) + mobility(v)),
            ..Blow::default()
        };
        count += 1;
    }
    let is_tied = bodies[a].is_tied || bodies[b].is_tied;
    let mut converge = |blows: &mut [Blow]| {
        for _ in 0..MAX_PASSES {
            let (mut change, mut whole) = (0.0, 0.0);
            for blow in &mut *blows {
                let [own, other] = blow.arms;
                let velocity = bodies[a].velocity_at(own) - bodies[b].velocity_at(other);
                let pressed =
                    (blow.normal - velocity.dot(normal) * blow.normal_mass).max(blow.least);
                let held = contact.friction_impulse(
                    contact.slip(velocity) * blow.tangent_mass - blow.friction,
                    pressed,
                );
                let impulse = normal * (pressed - blow.normal) + (held - blow.friction);
                (blow.normal, blow.friction) = (pressed, held);
                bodies[a].push(own, impulse);
                bodies[b].push(other, -impulse);
                (change, whole) = (change + impulse.length(), whole + pressed);
            }
            if is_tied {
                ties.pass_on_impact(bodies);
            }
            if change <= CONVERGED * whole {
                break;
            }
        }
    };
    converge(&mut blows[..count]);
    if restitution > 0.0 {
        blows.iter_mut().for_each(|blow| blow.least = blow.normal * (1.0 + f64::from(restitution)));
        converge(&mut blows[..count]);
    }
    blows[..count].iter().map(|blow| normal * blow.normal + blow.friction).sum()
}
