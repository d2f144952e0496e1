//! Each force on a particle or a body, as its mean over the coming step.
//!
//! The known forces are worked out from their laws, or taken from the solvers. Whatever else changed
//! the momentum is given as one more, so the forces always add up to mass times acceleration.

use std::collections::BTreeMap;
use std::ops::Range;

use glam::DVec3;

use super::ahead::{Ahead, NextStep};
use super::holding::pin_force;
use crate::scene::{Identity, NodeId};
use crate::sim::forces::{Member, Pairs, Subject};
use crate::sim::math::lanes::*;
use crate::sim::model::PairLaw;
use crate::sim::state::World;

/// What gives a force.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Weight,
    Drag,
    /// That of sinks and goals.
    Pull,
    /// A formula, a tie or springs.
    Node(NodeId),
    Pairs(&'static str),
    /// Contact with this obstacle or rigid body.
    Normal(NodeId),
    Friction(NodeId),
    /// All other contact.
    Contact,
    Pin,
    /// Several of those, which cannot be told apart.
    Other(&'static str),
}

/// Newtons.
pub type Forces = BTreeMap<Cause, DVec3>;

/// The forces on a particle, by name. Those that are too small to draw beside the rest are left out.
pub fn free_body(world: &World, particle: Identity, cpu: Cpu) -> Option<Vec<(String, DVec3)>> {
    let (group, index) = world.find(particle)?;
    let forces = forces_on(&Ahead::new(world, cpu), group, index..index + 1)?;
    let largest = forces.values().map(|force| force.length()).fold(0.0, f64::max);
    let Subject { velocity, mass, .. } = Subject::of(&world.groups[group], index);
    let rounding = 1e-6 * mass * velocity.length() / world.model.settings.step;
    let name = |cause| match cause {
        Cause::Weight => "weight".into(),
        Cause::Drag => "air".into(),
        Cause::Pull => "pull".into(),
        Cause::Node(node) => world.model.name(node).into(),
        Cause::Normal(node) => format!("normal, {}", world.model.name(node)),
        Cause::Friction(node) => format!("friction, {}", world.model.name(node)),
        Cause::Contact => "contact".into(),
        Cause::Pin => "pin".into(),
        Cause::Pairs(name) | Cause::Other(name) => name.into(),
    };
    let seen =
        forces.into_iter().filter(|(_, force)| force.length() > rounding.max(0.005 * largest));
    Some(seen.map(|(cause, force)| (name(cause), force)).collect())
}

/// On these particles of a group together, as far as they outlive the step.
pub fn forces_on(ahead: &Ahead, number: usize, indices: Range<usize>) -> Option<Forces> {
    let (world, next) = (ahead.world, ahead.next()?);
    let (group, after, dt) = (&world.groups[number], &next.world.groups[number], next.context.dt);
    let (field, is_body) = (&next.context.fields[number], group.topology.is_some());
    let (mut forces, mut net) = (Forces::new(), DVec3::ZERO);
    let mut add = |cause, force: DVec3| *forces.entry(cause).or_default() += force;
    let lives =
        |index: usize| indices.contains(&index) && after.index_of(group.births[index]).is_some();
    for index in indices.clone().filter(|&index| lives(index)) {
        let [before, later] =
            [Subject::of(group, index), Subject::of(after, after.index_of(group.births[index])?)];
        let middle = Subject {
            position: before.position.midpoint(later.position),
            velocity: before.velocity.midpoint(later.velocity),
            ..before
        };
        let (mass, state) =
            (before.mass as f32, [middle.position, middle.velocity].map(|part| part.as_vec3()));
        let rate = field.drag_rate(group.matter.drag.get(index), mass);
        let all = scalar(|simd| {
            let [inverse_mass, rate] = [1.0 / mass, rate].map(|value| Lanes::splat(simd, value));
            field
                .respond(
                    simd,
                    state.map(|part| Lanes3::splat(simd, part)),
                    dt as f32 / 2.0,
                    inverse_mass,
                    rate,
                )
                .acceleration
                .lane(0)
        });
        let pull = field.pull(state[0], 1.0 / mass);
        add(Cause::Weight, (field.gravity * mass).into());
        add(Cause::Pull, pull.into());
        add(Cause::Drag, ((all - field.gravity) * mass - pull).into());
        field
            .formulas
            .forces(world.midstep(), &[middle])
            .for_each(|(node, force)| add(Cause::Node(node), force[0]));
        net += (later.velocity - before.velocity) * (before.mass / dt);
    }
    for load in next.loads[number].loads.iter().filter(|_| !is_body) {
        if let Some(index) = group.index_of(load.birth).filter(|&index| lives(index)) {
            let force = load.change * (f64::from(group.matter.mass.get(index)) / dt);
            add(Cause::Normal(load.other), force.project_onto(load.normal));
            add(Cause::Friction(load.other), force.reject_from(load.normal));
        }
    }
    let is_own = |(own, index): (usize, usize)| own == number && lives(index);
    for ((tie, state), later) in world.model.ties.iter().zip(&world.ties).zip(&next.world.ties) {
        for (end, sign) in state.holds(tie, &world.groups).into_iter().flatten().zip([1.0, -1.0]) {
            end.filter(|&end| is_own(end))
                .inspect(|_| add(Cause::Node(tie.recipe.node().id), later.force * sign));
        }
    }
    for state in [world, &next.world] {
        let is_chosen = |(own, index): (usize, usize)| {
            own == number && group.index_of(state.groups[own].births[index]).is_some_and(lives)
        };
        between_particles(state, next, (number, &is_chosen), |cause, force| {
            add(cause, force / 2.0)
        });
    }

    let is_held = next.held.of_group(number).any(|target| indices.contains(&target.index))
        || indices.clone().any(|index| group.matter.mobility.get(index) == 0.0);
    let is_gripped =
        world.grip.and_then(|grip| world.find(grip.particle)).is_some_and(|held| held.0 == number);
    let is_pinned = world.pinned().any(|(_, own, index)| is_own((own, index)));
    let is_whole = indices.len() == group.len();
    if is_pinned && is_whole && !is_gripped {
        add(Cause::Pin, pin_force(ahead, number)?.into());
    }
    let rest = match () {
        () if is_gripped => Cause::Other("hand and the rest"),
        () if is_body && !is_whole => Cause::Other("neighbours and the rest"),
        () if is_body && field.has_flow => Cause::Other("air and contact"),
        () if is_held && !(is_pinned && is_whole) => Cause::Pin,
        () if world.model.is_flocking(number) || world.model.mud_of(number).is_some() => {
            Cause::Other("crowd")
        }
        () => Cause::Contact,
    };
    let known: DVec3 = forces.values().sum();
    *forces.entry(rest).or_default() += net - known;
    Some(forces)
}

/// The forces of springs and of pairs in one state, on the chosen particles of a group.
fn between_particles(
    state: &World,
    next: &NextStep,
    (number, is_chosen): (usize, &impl Fn((usize, usize)) -> bool),
    mut add: impl FnMut(Cause, DVec3),
) {
    for spring in state.live_springs() {
        let ([a, b], link) = (
            spring.ends.map(|(group, index)| Subject::of(&state.groups[group], index)),
            spring.link,
        );
        let (along, length) =
            ((b.position - a.position).normalize_or_zero(), a.position.distance(b.position));
        let pull = f64::from(link.stiffness) * (length - f64::from(link.rest))
            + f64::from(link.damping) * (b.velocity - a.velocity).dot(along);
        for (_, sign) in spring.ends.into_iter().zip([1.0, -1.0]).filter(|end| is_chosen(end.0)) {
            add(Cause::Node(spring.node), along * (pull * sign));
        }
    }
    for (law, groups) in state.model.pair_forces.on(number) {
        let members =
            groups.iter().filter(|&&group| state.model.feels_crowds[group]).flat_map(|&group| {
                let each =
                    Member::each(&state.groups[group], next.context.fields[group].formulas.charge);
                each.enumerate().map(move |(index, member)| ((group, index), member))
            });
        let cause = Cause::Pairs(match law {
            PairLaw::Gravity(_) => "gravity",
            PairLaw::Coulomb(_) => "electric",
            PairLaw::LennardJones(_) => "molecules",
        });
        let (mut pairs, time) = (Pairs::default(), next.context.time + next.context.dt / 2.0);
        let fields = pairs.solve(next.context.cpu, law, time, members.clone().map(|own| own.1));
        for (field, (_, member)) in fields.iter().zip(members).filter(|own| is_chosen(own.1.0)) {
            add(cause, (field.acceleration * member.mass).into());
        }
    }
}
