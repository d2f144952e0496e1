//! The pose of each camera that rides a particle. It turns with a lag, so the history keeps it.

use glam::{Quat, Vec3};

use crate::scene::NodeId;
use crate::scene::kinds::{Camera, Successor};
use crate::sim::{Group, World};

/// The time constants, in seconds, with which it turns to face the velocity and to roll.
const AIM_LAG: f32 = 0.08;
const ROLL_LAG: f32 = 0.25;
/// The quickest that it does each, in rad/s, which makes a bounce a swing and not a cut.
const AIM_RATE: f32 = 8.0;
const ROLL_RATE: f32 = 3.0;
/// Below this speed (m/s) the velocity has no direction worth following.
const STILL: f32 = 0.02;
/// A path that turns more slowly than the first (rad/s) is straight, and a step that turns it by
/// more than the second (rad) has a bounce.
const STRAIGHT: f32 = 0.05;
const BOUNCE: f32 = 0.5;

#[derive(Clone, Copy, Debug, Default)]
struct Ride {
    /// The particle that it is on, or was last on, with its position and velocity.
    mount: Option<(u64, Vec3, Vec3)>,
    /// At the start and the end of the coming step. It looks along -Z, with +Y up.
    turns: [Quat; 2],
}

impl Ride {
    fn after(self, group: &Group, camera: &Camera, step: f32) -> Self {
        let wanted = u64::from(camera.index);
        let mut index = group.births.partition_point(|&birth| birth < wanted);
        if camera.then == Successor::Newest
            && group.births.get(index).is_some_and(|&next| next != wanted)
        {
            index = self.mount.and_then(|mount| group.index_of(mount.0)).unwrap_or(group.len() - 1);
        }
        let Some(&birth) = group.births.get(index) else {
            // One that waits for a newborn goes back to its own position meanwhile.
            let mount = self.mount.filter(|_| camera.then == Successor::Next);
            return Self { mount, turns: [self.turns[1]; 2] };
        };
        let (position, velocity) = (group.position(index), group.velocity(index));
        let heading =
            Some(velocity).filter(|velocity| velocity.length() > STILL).map(Vec3::normalize);
        let turns = match self.mount.filter(|mount| mount.0 == birth) {
            Some((.., before)) => [
                self.turns[1],
                heading
                    .map_or(self.turns[1], |heading| follow(self.turns[1], before, heading, step)),
            ],
            None => [facing(heading.unwrap_or(Vec3::NEG_Z)); 2],
        };
        Self { mount: Some((birth, position, velocity)), turns }
    }
}

/// Level, and looking along `heading`.
fn facing(heading: Vec3) -> Quat {
    let right = heading.cross(Vec3::Y).normalize_or(Vec3::X);
    Quat::from_mat3(&glam::Mat3::from_cols(right, right.cross(heading), -heading))
}

/// Swings towards the heading by the shortest way, which adds no roll, and then rolls towards the
/// bend.
fn follow(turn: Quat, before: Vec3, heading: Vec3, step: f32) -> Quat {
    let eased = |angle: f32, lag: f32, rate: f32| {
        (angle * step / (step + lag)).clamp(-rate * step, rate * step)
    };
    let ahead = turn * Vec3::NEG_Z;
    let axis = ahead.cross(heading);
    let swing = libm::atan2f(axis.length(), ahead.dot(heading));
    let turn =
        Quat::from_axis_angle(axis.normalize_or(turn * Vec3::X), eased(swing, AIM_LAG, AIM_RATE))
            * turn;

    let bend = heading - before.normalize_or(heading);
    let is_curve = (STRAIGHT * step..BOUNCE).contains(&bend.length()) && before.length() > STILL;
    let seen = turn.inverse() * bend;
    let roll =
        if is_curve { eased(libm::atan2f(-seen.x, seen.y), ROLL_LAG, ROLL_RATE) } else { 0.0 };
    (turn * Quat::from_rotation_z(roll)).normalize()
}

#[derive(Clone, Debug, Default)]
pub struct Rides {
    step: i64,
    /// Each camera, with the node that it rides, at the step before and at this one.
    earlier: Vec<(NodeId, NodeId, Ride)>,
    now: Vec<(NodeId, NodeId, Ride)>,
}

impl Rides {
    /// Follows `world`, which is one step after the last one given, or is that one after an edit.
    pub fn follow(&mut self, world: &World) {
        if std::mem::replace(&mut self.step, world.step) != world.step {
            std::mem::swap(&mut self.earlier, &mut self.now);
        }
        self.now.clear();
        self.now.extend(world.model.scene.active::<Camera>().filter_map(|(node, camera)| {
            let group = &world.groups[world.model.group_of(camera.rides?)?];
            let earlier = self
                .earlier
                .iter()
                .find(|ride| ride.0 == node.id)
                .map_or(Ride::default(), |ride| ride.2);
            Some((
                node.id,
                camera.rides?,
                earlier.after(group, &camera, world.model.settings.step as f32),
            ))
        }));
    }

    /// A camera's position and rotation `elapsed` seconds on, if it rides and has found its
    /// particle.
    pub fn pose(&self, camera: NodeId, world: &World, elapsed: f64) -> Option<(Vec3, Quat)> {
        let &(_, ridden, Ride { mount, turns }) = self.now.iter().find(|ride| ride.0 == camera)?;
        let ((birth, last_seen, _), group) = (mount?, &world.groups[world.model.group_of(ridden)?]);
        let position = group.index_of(birth).map_or(last_seen, |index| group.position(index));
        Some((position, turns[0].lerp(turns[1], (elapsed / world.model.settings.step) as f32)))
    }
}
