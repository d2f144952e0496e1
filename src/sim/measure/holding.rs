//! The forces in whatever holds things: ties, ropes, springs and pins.

use glam::{DVec3, Vec3};

use super::ahead::{Ahead, NextStep};
use crate::scene::kinds::Quantity;
use crate::sim::forces::Subject;
use crate::sim::integrate::Integration;
use crate::sim::model::{Form, Origin, TieKind};
use crate::sim::state::{World, springs_among};

/// The force of a tie on its first end, or its tension. That of a joint is the size of its force.
pub fn tie_force(world: &World, number: usize, quantity: Quantity, next: &NextStep) -> DVec3 {
    let Some([a, b]) = world.tie_points(number, 0.0) else { return DVec3::ZERO };
    let force = next.world.ties[number].force;
    let pushes =
        matches!(world.model.ties[number].kind, TieKind::Link(_)) && force.dot(b - a) < 0.0;
    let tension = if pushes { -force.length() } else { force.length() };
    if quantity == Quantity::PinForce { force } else { DVec3::splat(tension) }
}

/// Newtons, and negative for a push.
pub fn tension(ahead: &Ahead, group: usize, number: usize) -> Option<f32> {
    let world = ahead.world;
    let (ends, link) = if matches!(world.model.groups[group].origin, Origin::Rope(_)) {
        let link =
            world.groups[group].topology.as_ref()?.springs(world.material(group)?).nth(number)?;
        if world.model.is_constrained(group) {
            let impulse = ahead.next()?.loads[group].link_impulses.get(number).copied();
            return Some((impulse.unwrap_or(0.0) / world.model.settings.step) as f32);
        }
        (link.points.map(|point| (group, point)), link)
    } else {
        let own = world.model.springs.on(group).filter(|springs| springs.ends[0] == group);
        let link = own.flat_map(|springs| &springs.links).nth(number)?;
        let spring = springs_among(&world.model, std::slice::from_ref(&group), &world.groups)
            .find(|spring| std::ptr::eq(spring.link, link))?;
        (spring.ends, spring.between([0; 2]))
    };
    let [(a, u), (b, v)] = ends.map(|(group, index)| {
        (world.groups[group].precise_position(index), world.groups[group].velocity(index))
    });
    let opening = (v - u).dot((b - a).normalize_or_zero().as_vec3());
    Some(link.stiffness * (a.distance(b) - f64::from(link.rest)) as f32 + link.damping * opening)
}

/// The force of the pins on a group: what they pass on through the points that they hold, and what
/// it takes to carry those points themselves. `None` while a cloth or a soft body is dragged, since
/// its solver cannot tell the grip's pull from that of the pins.
pub fn pin_force(ahead: &Ahead, number: usize) -> Option<Vec3> {
    let world = ahead.world;
    let (group, model, dt) = (&world.groups[number], &world.model, world.model.settings.step);
    let is_constrained = model.is_constrained(number);
    let is_gripped =
        world.grip.and_then(|grip| world.find(grip.particle)).is_some_and(|held| held.0 == number);
    if is_constrained
        && is_gripped
        && group.topology.as_ref().is_some_and(|topology| topology.form != Form::Rope)
    {
        return None;
    }
    let NextStep { world: next, loads, context, held } = ahead.next()?;
    if group.rigid.is_some() {
        return Some((loads[number].pin_impulse / dt).as_vec3());
    }
    let field = &context.fields[number];

    // How each point would accelerate with no pin, from all that the loads leave out.
    let free: Vec<_> = if is_constrained {
        let drag =
            |index| field.drag_rate(group.matter.drag.get(index), group.matter.mass.get(index));
        let written = |index| {
            field.formulas.accelerations(world.midstep(), &[Subject::of(group, index)])[0].as_vec3()
        };
        (0..group.len())
            .map(|index| {
                field.gravity + (field.wind - group.velocity(index)) * drag(index) + written(index)
            })
            .collect()
    } else {
        let members = &model.coupling_of(number).groups;
        let springs = springs_among(model, members, &world.groups);
        let slices = members.iter().map(|&other| (other, world.groups[other].as_slice()));
        Integration::default().accelerations(
            context,
            slices,
            springs,
            members.binary_search(&number).ok()?,
        )
    };
    let carried =
        held.of_group(number).filter(|target| target.pin.is_some()).filter_map(|target| {
            let (index, after) = (target.index, &next.groups[number]);
            let change =
                after.velocity(after.index_of(group.births[index])?) - group.velocity(index);
            Some(
                (change / dt as f32 - free[index]).as_dvec3()
                    * f64::from(group.matter.mass.get(index)),
            )
        });
    Some((carried.sum::<DVec3>() + loads[number].pin_impulse / dt).as_vec3())
}
