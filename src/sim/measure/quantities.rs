//! Works out the quantity that a probe asks for.

use std::ops::Range;

use glam::{DVec3, DVec4};

use super::ahead::Ahead;
use super::elastic::body_energy;
use super::energy::measure;
use super::free_body::{Cause, forces_on};
use super::holding::{pin_force, tension, tie_force};
use super::surfaces::{load_on, pressure_on, rate_of};
use crate::scene::kinds::{Probe, Quantity};
use crate::scene::{Identity, NodeId};
use crate::sim::forces::Field;
use crate::sim::model::TieKind;
use crate::sim::state::{Group, World};

fn vector(vector: DVec3) -> Option<DVec4> {
    Some(vector.extend(0.0))
}

fn number(number: impl Into<f64>) -> Option<DVec4> {
    Some(DVec4::splat(number.into()))
}

fn energies(kinetic: f64, gravitational: f64, elastic: f64) -> Option<DVec4> {
    Some(DVec4::new(kinetic, gravitational, elastic, kinetic + gravitational + elastic))
}

/// All the parts of the quantity. `None` while there is nothing to measure.
pub fn read(ahead: &Ahead, probe: &Probe) -> Option<DVec4> {
    match (probe.tie, probe.surface, probe.measures) {
        (Some(tie), ..) => of_tie(ahead, tie, probe),
        (_, Some(obstacle), Quantity::ContactForce) => vector(load_on(ahead, obstacle)?.0),
        (_, Some(obstacle), Quantity::Pressure) => number(pressure_on(ahead, obstacle)?),
        (_, Some(sink), Quantity::Rate) => number(rate_of(ahead, sink)?),
        (.., Quantity::Energy | Quantity::Momentum) if probe.target.is_none() => {
            let stats = measure(ahead.world, ahead.cpu);
            match probe.measures {
                Quantity::Energy => energies(stats.kinetic, stats.gravitational, stats.elastic),
                _ => vector(stats.momentum.into()),
            }
        }
        _ => of_particles(ahead, ahead.world.model.group_of(probe.target?)?, probe),
    }
}

fn of_tie(ahead: &Ahead, node: NodeId, probe: &Probe) -> Option<DVec4> {
    let world = ahead.world;
    let tie = world.model.ties.iter().position(|tie| tie.recipe.node().id == node)?;
    let span = || world.tie_points(tie, 0.0).map(|[a, b]| a - b);
    match (probe.quantity(), &world.model.ties[tie].kind) {
        (Quantity::Distance, _) => number(span()?.length()),
        (Quantity::Extension, TieKind::Link(link)) => {
            number(span()?.length() - world.ties[tie].rest(link.at(world.time()).length))
        }
        (Quantity::Extension, _) => number(span()?.length()),
        (Quantity::Angle, TieKind::Link(_)) => number(angle(span()?, probe)),
        (Quantity::Angle, _) => number(world.ties[tie].angle.to_degrees()),
        (quantity, _) => vector(tie_force(world, tie, quantity, ahead.next()?)),
    }
}

/// Degrees about the probe's axis.
fn angle(offset: DVec3, probe: &Probe) -> f64 {
    let axis = probe.axis.as_dvec3().normalize_or(DVec3::Z);
    let zero = DVec3::NEG_Y.reject_from_normalized(axis).normalize_or(DVec3::X);
    libm::atan2(axis.cross(zero).dot(offset), zero.dot(offset)).to_degrees()
}

/// The particles that a probe is aimed at.
fn chosen(group: &Group, probe: &Probe) -> Option<Range<usize>> {
    match probe.whole {
        true => Some(0..group.len()).filter(|all| !all.is_empty()),
        false => group.index_of(probe.index.into()).map(|index| index..index + 1),
    }
}

/// Their mass, and the position and the velocity of its centre.
fn centre(group: &Group, indices: Range<usize>) -> (f64, DVec3, DVec3) {
    let mass: f64 = indices.clone().map(|index| f64::from(group.matter.mass.get(index))).sum();
    let share = |index| f64::from(group.matter.mass.get(index)) / mass;
    let position = indices.clone().map(|index| group.precise_position(index) * share(index)).sum();
    (mass, position, indices.map(|index| group.velocity(index).as_dvec3() * share(index)).sum())
}

fn of_particles(ahead: &Ahead, target: usize, probe: &Probe) -> Option<DVec4> {
    let (world, group) = (ahead.world, &ahead.world.groups[target]);
    let state =
        |world: &World| Some(centre(&world.groups[target], chosen(&world.groups[target], probe)?));
    let offset = || {
        let other = |node| world.find(Identity { node, birth: probe.other_index.into() });
        let origin = match probe.other {
            Some(node) => {
                other(node).map(|(group, index)| world.groups[group].precise_position(index))?
            }
            None => probe.origin.into(),
        };
        Some(state(world)?.1 - origin)
    };
    match probe.measures {
        Quantity::Position => vector(state(world)?.1),
        Quantity::Velocity => vector(state(world)?.2),
        Quantity::Speed => number(state(world)?.2.as_vec3().length()),
        Quantity::Momentum => state(world).and_then(|(mass, _, velocity)| vector(velocity * mass)),
        Quantity::Acceleration => {
            let [a, b, c, d] = ahead.four()?.map(|world| Some(state(world)?.2));
            vector(acceleration([a?, b?], [c, d]) / world.model.settings.step)
        }
        Quantity::Energy => {
            let (indices, gravity) =
                (chosen(group, probe)?, Field::new(world.poses(), target).gravity.as_dvec3());
            let motion = |index| {
                f64::from(group.matter.mass.get(index))
                    * group.velocity(index).as_dvec3().length_squared()
                    / 2.0
            };
            let (mass, position, _) = centre(group, indices.clone());
            let elastic = if probe.whole { body_energy(world, target) } else { 0.0 };
            energies(
                indices.map(motion).sum::<f64>() + group.rotational_energy(),
                -mass * gravity.dot(position),
                elastic,
            )
        }
        Quantity::Distance => number(offset()?.length()),
        Quantity::Angle => number(angle(offset()?, probe)),
        Quantity::Rotation => {
            let rotation = group.rigid()?.rotation;
            vector((rotation * rotation.w.signum()).to_scaled_axis().map(f64::to_degrees))
        }
        Quantity::Spin => vector(group.rigid()?.spin.map(f64::to_degrees)),
        Quantity::Tension => number(tension(ahead, target, probe.index as usize)?),
        Quantity::PinForce => vector(pin_force(ahead, target)?.into()),
        Quantity::ContactForce => {
            let part = |(cause, force)| match cause {
                Cause::Normal(_) | Cause::Friction(_) | Cause::Contact => Some(force),
                Cause::Other(_) => None,
                _ => Some(DVec3::ZERO),
            };
            vector(
                forces_on(ahead, target, chosen(group, probe)?)?
                    .into_iter()
                    .map(part)
                    .sum::<Option<_>>()?,
            )
        }
        Quantity::Extension | Quantity::Pressure | Quantity::Rate => None,
    }
}

/// The change of velocity in a step, at the first of four velocities.
///
/// The change over the first step is that of its middle, so it is taken back by half of its slope.
/// That is the smaller of two, and none if they disagree, so that no bounce shows before its step.
fn acceleration([a, b]: [DVec3; 2], later: [Option<DVec3>; 2]) -> DVec3 {
    let [Some(c), Some(d)] = later else { return b - a };
    let [near, far] = [(c - b) - (b - a), (d - c) - (c - b)];
    let is_smooth = (near * far).cmpgt(DVec3::ZERO);
    (b - a) - DVec3::select(is_smooth, near.abs().min(far.abs()).copysign(near), DVec3::ZERO) / 2.0
}
