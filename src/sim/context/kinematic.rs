//! Kinematic targets: where the pins and the grip put their particles, whatever pulls on those.

use glam::Vec3;

use crate::sim::collision::{ColliderSet, SweptParticle};
use crate::sim::math::GRIP_LAG;
use crate::sim::state::World;

/// A particle that moves in a straight line during this step, as if it had infinite mass.
#[derive(Clone, Copy, Debug)]
pub struct KinematicTarget {
    pub group: usize,
    pub index: usize,
    /// Where it is at the end of the step.
    pub to: Vec3,
    /// The index in the model of its pin. `None` is the grip, which gives way to other bodies.
    pub pin: Option<usize>,
}

#[derive(Default)]
pub struct KinematicTargets {
    /// In order of group and index, and each once.
    pub pinned: Vec<KinematicTarget>,
    pub gripped: Option<KinematicTarget>,
    /// The distance of each point of the gripped body from the grip.
    distances: Vec<f32>,
}

impl KinematicTargets {
    pub fn update(&mut self, world: &World, colliders: &ColliderSet) {
        self.pinned.clear();
        for (number, (pin, points)) in world.model.pins.iter().zip(&world.pins).enumerate() {
            let pose = world.pose(pin.frame, world.model.settings.step);
            self.pinned.extend(points.iter().filter_map(|point| {
                let (index, to) = (
                    world.groups[pin.group].index_of(point.birth)?,
                    pose.transform_point3(point.local).as_vec3(),
                );
                Some(KinematicTarget { group: pin.group, index, to, pin: Some(number) })
            }));
        }
        self.pinned.sort_unstable_by_key(|target| (target.group, target.index, target.pin));
        self.pinned.dedup_by_key(|target| (target.group, target.index));
        self.gripped = None;
        self.gripped = self.follow_grip(world, colliders);
    }

    /// The targets in one group. The grip comes last.
    pub fn of_group(&self, group: usize) -> impl Iterator<Item = &KinematicTarget> + Clone {
        let from_here = &self.pinned[self.pinned.partition_point(|target| target.group < group)..];
        let pinned = from_here.iter().take_while(move |target| target.group == group);
        pinned.chain(self.gripped.iter().filter(move |target| target.group == group))
    }

    /// Moves the gripped particle towards the pointer, as far as pins and obstacles allow.
    fn follow_grip(&mut self, world: &World, colliders: &ColliderSet) -> Option<KinematicTarget> {
        let grip = world.grip?;
        let (number, index) = world.find(grip.particle)?;
        let group = &world.groups[number];
        // A rigid body is pulled instead, so that what is in its way can stop it.
        if group.matter.mobility.get(index) == 0.0
            || group.rigid.is_some()
            || self.of_group(number).any(|pin| pin.index == index)
        {
            return None;
        }
        let from = group.position(index);
        let mut to =
            from.lerp(grip.target, -libm::expm1(-world.model.settings.step / GRIP_LAG) as f32);
        if let Some((topology, give)) =
            group.topology.as_ref().zip(world.material(number).and_then(|material| material.give))
        {
            topology.distances_from(index, &mut self.distances);
            // Each pin allows a ball around itself. Projecting onto each in turn converges to a
            // point in all.
            for pin in (0..32).flat_map(|_| self.of_group(number)) {
                to = pin.to
                    + (to - pin.to).clamp_length_max(self.distances[pin.index] * (1.0 + give));
            }
        }
        let particle = SweptParticle::of(number, index, &group.births, &group.matter);
        let to = colliders.move_and_slide(particle, from, to - from).unwrap_or(to);
        Some(KinematicTarget { group: number, index, to, pin: None })
    }
}
