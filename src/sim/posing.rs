//! Dragging while paused: moves the gripped particle, and what it is joined to, with no time
//! passing.

use glam::DVec3;

use super::forces::Field;
use super::math::POSING_STEPS;
use super::state::World;
use super::step::{Scratch, move_particles};

/// Draws the gripped particle towards the pointer. No velocity changes.
pub fn pose_grip(world: &mut World) {
    let Some((gripped, _)) = world.grip.and_then(|grip| world.find(grip.particle)) else { return };
    let may_move = |&group: &usize| group == gripped || world.model.coupling_of(group).coupled;
    let (mut posed, mut scratch) = (world.clone(), Scratch::default());
    for _ in 0..POSING_STEPS {
        for group in (0..posed.groups.len()).filter(may_move) {
            posed.groups[group]
                .as_mut_slice()
                .velocities
                .into_iter()
                .for_each(|column| column.fill(0.0));
            posed.groups[group].rigid.iter_mut().for_each(|rigid| rigid.spin = DVec3::ZERO);
        }
        // A step with no fields, in which the pins stand still.
        scratch.context.update(&posed);
        scratch.context.fields.fill_with(Field::default);
        for pin in &mut scratch.context.kinematic.pinned {
            pin.to = posed.groups[pin.group].position(pin.index);
        }
        scratch.islands.find(&scratch.context, &posed.groups);
        scratch.islands.keep_only(gripped);
        if move_particles(&mut posed, &mut scratch).is_err() {
            return;
        }
    }
    world.groups.iter_mut().zip(posed.groups).for_each(|(group, posed)| {
        (group.positions, group.residues) = (posed.positions, posed.residues);
        if let Some((own, posed)) = group.rigid.as_mut().zip(posed.rigid) {
            own.rotation = posed.rotation;
        }
    });
}
