//! Chooses how short the substeps of rigid bodies are, and how often their contacts are found.
//!
//! Each rule says what accuracy calls for. A budget of work then bounds that, so a few bodies are
//! followed closely, and a thousand still run in real time.

use glam::DVec3;

use super::batch::FREQUENCY;
use super::body::Body;
use super::graph::Edge;
use super::rows::Law;
use super::tie::Tie;
use crate::sim::context::Context;
use crate::sim::math::{DisjointSets, MAX_SUBSTEPS, reset};

/// The fewest substeps in a second.
const LEAST_RATE: f64 = 239.9;

/// In each simulated second, for all the bodies of a scene: the substeps of one body that accuracy
/// may call for, and its runs of the narrow phase.
const SUBSTEP_BUDGET: f64 = 2e5;
const SEARCH_BUDGET: f64 = 4e4;

/// What would otherwise fail outright may take this many times that budget.
const EMERGENCY: f64 = 8.0;

/// A body may sink by this fraction of its thickness under a load. Much more, and a tower buckles.
const SINK: f32 = 0.005;

/// It may be driven in by this fraction by a heavier one that lands on it.
const DENT: f32 = 0.1;

/// The radians that a tie or a spring's phase may turn by in a substep, to be right and to be stable.
const TIE_TURN: [f64; 2] = [0.01, 0.3];

/// The radians that a loaded contact should turn by between two searches, and that any body may.
/// A contact loses the square of that, as a fraction of its energy, each time.
const CONTACT_TURN: [f64; 2] = [0.002, 0.4];

/// A very long step, as for planets, takes no more than this many substeps just for its length.
const FOR_LENGTH: f64 = 64.0;

/// The longest that contacts are kept for, in seconds.
pub fn longest_span(context: &Context) -> f64 {
    4.0 * (1.0 / LEAST_RATE).max(context.dt / FOR_LENGTH)
}

/// The weight that may bear on each contact, from which the substeps are chosen. The forces
/// themselves would not do: shorter substeps make contacts stiffer, and so raise those for a while.
#[derive(Default)]
pub struct Piles {
    pub sets: DisjointSets,
    /// For the first body of each pile of bodies that touch: its newtons.
    weights: Vec<f64>,
}

impl Piles {
    /// The substeps of the coming step. `last` is the length of those before, which is kept while
    /// it is near enough, since each change makes a stack settle anew.
    pub fn substep_count(
        &mut self,
        context: &Context,
        bodies: &[Body],
        edges: &[Edge],
        ties: &[Tie],
        [span, last]: [f64; 2],
    ) -> u32 {
        let Self { sets, weights } = self;
        sets.reset(bodies.len());
        reset(weights, bodies.len());
        for [a, b] in edges.iter().filter(|edge| edge.bears_weight).map(Edge::bodies) {
            sets.union(a, if bodies[b].inverse_mass > 0.0 { b } else { a });
        }
        for (index, body) in bodies.iter().enumerate().filter(|own| own.1.inverse_mass > 0.0) {
            weights[sets.find(index)] += body.applied.length() / body.inverse_mass;
        }
        let contacts =
            edges.iter().map(|edge| for_contact(edge, weights[sets.find(edge.bodies()[0])]));
        let needs = contacts.chain(ties.iter().map(|tie| for_tie(tie, bodies)));
        let [wanted, needed] =
            needs.fold([0.0_f64; 2], |most, own| [most[0].max(own[0]), most[1].max(own[1])]);
        let affordable = SUBSTEP_BUDGET / context.model.rigid_count as f64;
        let rate = wanted
            .min(affordable)
            .max(needed.min(EMERGENCY * affordable))
            .max(1.0 / span)
            .max(4.0 / longest_span(context));
        let (count, last) = (
            (rate * context.dt).ceil(),
            if last > 0.0 { (context.dt / last).round() } else { 0.0 },
        );
        let count = count.max(if 1.5 * count >= last { last } else { (0.9 * last).floor() });
        (count as u32).max(context.model.settings.substeps).clamp(1, MAX_SUBSTEPS)
    }
}

/// The substeps a second that a manifold in a pile of this `weight` wants, and that it needs.
fn for_contact(edge: &Edge, weight: f64) -> [f64; 2] {
    let to_bear = |load: f32| (load * edge.give / (SINK * FREQUENCY * FREQUENCY)).sqrt();
    let pressed = to_bear(edge.load / 4.0).max(edge.blow / DENT);
    [pressed.max(to_bear(weight as f32)), pressed / 8.0].map(f64::from)
}

fn for_tie(tie: &Tie, bodies: &[Body]) -> [f64; 2] {
    let (placement, [a, b]) = (tie.placement(bodies), tie.bodies.map(|body| &bodies[body]));
    let ([own, other], force) = (placement.arms, tie.state.force.length());
    // A tension pulls a body's arm, and a link, back into line with itself.
    let leverage = |body: &Body, arm: DVec3| {
        body.inverse_inertia.diagonal().max_element() * body.inverse_mass * arm.length()
    };
    let turning = |body: &Body, arm: DVec3| {
        if arm.length() <= 1e-4 * body.radius { 0.0 } else { body.spin.length() }
    };
    let (mut turn, mut swing) =
        (turning(a, own).max(turning(b, other)), force * (leverage(a, own) + leverage(b, other)));
    match tie.law {
        Law::Rod(length) | Law::String(length) if length > 0.0 => {
            turn = turn.max((a.velocity_at(own) - b.velocity_at(other)).length() / length);
            swing += 2.0 * force * (a.inverse_mass + b.inverse_mass) / length;
        }
        Law::Spring { stiffness, .. } => {
            swing += 4.0 * stiffness * tie.mobility(bodies, &placement).1
        }
        _ => {}
    }
    [
        (turn / TIE_TURN[0]).max(swing.sqrt() / (10.0 * TIE_TURN[0])),
        turn.max(swing.sqrt() / 2.0) / TIE_TURN[1],
    ]
}

/// The seconds for which the manifolds of these edges may be kept. Their `turned` is from `age` seconds ago.
pub fn span(context: &Context, edges: &[Edge], age: f64) -> f64 {
    let (mut loaded, mut any) = (0.0_f64, 0.0_f64);
    for edge in edges {
        // A change of which corners touch is no turn.
        loaded = loaded.max((f64::from(edge.turned) / age).min(edge.turning.into()));
        any = any.max(edge.swinging.into());
    }
    let affordable = context.model.rigid_count as f64 / SEARCH_BUDGET;
    (CONTACT_TURN[0] / loaded)
        .max(affordable)
        .min((CONTACT_TURN[1] / any).max(affordable / EMERGENCY))
        .min(longest_span(context))
}

/// How many times in a step an island of this many bodies may stop early to meet an impact.
pub fn cuts(context: &Context, count: usize) -> u32 {
    (SEARCH_BUDGET * context.dt / ((count * context.model.rigid_count) as f64).sqrt()).min(1000.0)
        as u32
}

/// The substeps a second below which the ties, with the forces that they have now, may blow up or
/// lose much of their energy.
pub fn tie_rate(context: &Context, ties: &[Tie], bodies: &[Body]) -> f64 {
    let affordable = SUBSTEP_BUDGET / context.model.rigid_count as f64;
    let rates = ties.iter().map(|tie| for_tie(tie, bodies));
    rates.map(|[wanted, needed]| wanted.min(affordable).max(needed)).fold(0.0, f64::max)
}

/// How many more substeps than planned those may take in a step.
pub fn spare_substeps(context: &Context) -> u32 {
    (EMERGENCY * SUBSTEP_BUDGET * context.dt / context.model.rigid_count as f64)
        .min(MAX_SUBSTEPS.into()) as u32
}

/// See [`NarrowPhase`](super::manifolds::NarrowPhase).
pub fn footprint_tolerance(context: &Context) -> f64 {
    (context.model.rigid_count as f64 * 2e-4).clamp(0.005, 0.15)
}
