//! Decides which groups carry what rounding drops from their positions.
//!
//! That takes half as much memory again. So free particles and mud do
//! without it until one of them is so slow, or so far out, that rounding would change its speed.

use glam::Vec3;

use crate::sim::context::Context;
use crate::sim::state::Group;

/// How many particles of a group are looked at in each step. The rest have their turns later.
const SAMPLES: usize = 64;

/// Rounding may change a speed by this fraction.
const RELATIVE: f32 = 1e-3;

/// Along one axis it may change it by more, up to this many m/s, if the particle is fast on
/// another.
const ABSOLUTE: f32 = 1e-4;

pub fn keep_residues_where_needed(context: &Context, number: usize, group: &mut Group) {
    let dt = context.dt as f32;
    let is_mud = context.model.runs_as_mud(number);
    let fall = context.fields[number].gravity.length() * dt;
    let loses_motion = |index| {
        let speeds = group.velocity(index).abs();
        let errors = group.position(index).abs() * (f32::EPSILON / 2.0 / dt);
        // Mud near the origin carries none, so that a frame file holds its whole state.
        let slow = if is_mud { ABSOLUTE } else { RELATIVE * (speeds.max_element() + fall) };
        let allowed = (speeds * RELATIVE).max(Vec3::splat(slow.min(ABSOLUTE)));
        (errors.cmpgt(allowed) & speeds.cmpgt(Vec3::ZERO)).any()
    };
    let stride = group.len().div_ceil(SAMPLES).max(1);
    let mut samples =
        (context.step.rem_euclid(stride as i64) as usize..group.len()).step_by(stride);
    if context.model.coupling_of(number).coupled && !is_mud || samples.any(loses_motion) {
        group.keep_residues();
    }
}
