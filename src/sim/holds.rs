//! Pins and the grip: particles that go where they are put.

use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::contact::{Flight, Outcome, Scenery, Traveller};
use super::lanes::Cpu;
use super::limits::{GRIP_LAG, POSING_STEPS};
use super::model::{Origin, PinModel};
use super::world::World;
use crate::scene::NodeId;
use crate::scene::kinds::Points;

#[derive(Clone, Copy, Debug)]
pub struct Pinned {
    pub birth: u64,
    /// Its place in the pin's frame.
    pub local: DVec3,
}

/// A particle that moves in a straight line during this step, whatever pulls on it.
#[derive(Clone, Copy, Debug)]
pub struct Held {
    pub group: usize,
    pub index: usize,
    pub to: Vec3,
    /// Or else it is the grip, which gives way to other bodies.
    pub is_pin: bool,
}

impl World {
    /// The points that a pin chooses, each where it is now.
    pub(super) fn take_hold(&self, model: &PinModel) -> Arc<[Pinned]> {
        let (group, local_from_world) =
            (&self.groups[model.group], self.pose(model.frame, 0.0).inverse());
        let local = |index| local_from_world.transform_point3(group.position(index).into());
        let count = group.len() as u64;
        let row = match &self.model.groups[model.group].origin {
            Origin::Cloth(cloth, None) => cloth.base.columns.into(),
            _ => 1,
        };
        let births: Vec<u64> = match model.pin.points {
            Points::Start => vec![0, row - 1],
            Points::Corners => vec![0, row - 1, count.saturating_sub(row), count.saturating_sub(1)],
            Points::Edge => (0..row).collect(),
            Points::Side => (0..count).step_by(row as usize).collect(),
            Points::Listed => model.pin.indices.iter().map(|&index| index.into()).collect(),
            Points::Inside => {
                let region = model.pin.region.and_then(|id| self.model.shapes.get(&id));
                let inside =
                    |&index: &usize| region.is_some_and(|region| region.contains(local(index)));
                (0..group.len()).filter(inside).map(|index| group.births[index]).collect()
            }
        };
        let pinned = |birth| Some(Pinned { birth, local: local(group.index_of(birth)?) });
        births.into_iter().filter_map(pinned).filter(|point| point.local.is_finite()).collect()
    }

    /// The group and index of each pinned particle.
    pub fn pinned(&self) -> impl Iterator<Item = (usize, usize)> {
        self.pin_targets().map(|held| (held.group, held.index))
    }

    /// Each pin node that holds points of a node, with the birth numbers of those points.
    pub fn pins_on(&self, node: NodeId) -> impl Iterator<Item = (NodeId, Vec<u64>)> {
        let own = self
            .model
            .pins
            .iter()
            .zip(&self.pins)
            .filter(move |(pin, _)| pin.pin.target == Some(node));
        own.map(|(pin, points)| {
            (pin.recipe.node().id, points.iter().map(|point| point.birth).collect())
        })
    }

    /// Draws the gripped particle towards the hand with no time passing, as for a drag while
    /// paused. What it is joined to follows, and no velocity changes.
    pub fn pose_grip(&mut self, cpu: Cpu) {
        let Some((gripped, _)) = self.grip.and_then(|grip| self.find(grip.particle)) else {
            return;
        };
        let Some(island) =
            self.model.islands.iter().find(|island| island.groups.contains(&gripped))
        else {
            return;
        };
        let mut posed = self.clone();
        for _ in 0..POSING_STEPS {
            island.groups.iter().for_each(|&group| {
                posed.groups[group]
                    .moving()
                    .velocities
                    .into_iter()
                    .for_each(|column| column.fill(0.0))
            });
            if !posed.move_weightlessly(cpu, island) {
                return;
            }
        }
        island.groups.iter().for_each(|&group| {
            self.groups[group].positions = posed.groups[group].positions.clone()
        });
    }

    fn pin_targets(&self) -> impl Iterator<Item = Held> {
        self.model.pins.iter().zip(&self.pins).flat_map(move |(pin, points)| {
            let pose = self.pose(pin.frame, self.model.settings.step);
            points.iter().filter_map(move |point| {
                let index = self.groups[pin.group].index_of(point.birth)?;
                Some(Held {
                    group: pin.group,
                    index,
                    to: pose.transform_point3(point.local).as_vec3(),
                    is_pin: true,
                })
            })
        })
    }

    /// The particles that are held during the coming step, each once. The gripped one is last.
    pub(super) fn held(&self, scenery: &Scenery) -> Vec<Held> {
        let mut held: Vec<_> = self.pin_targets().collect();
        held.sort_by_key(|held| (held.group, held.index));
        held.dedup_by_key(|held| (held.group, held.index));
        held.extend(self.gripped(&held, scenery));
        held
    }

    fn gripped(&self, pins: &[Held], scenery: &Scenery) -> Option<Held> {
        let grip = self.grip?;
        let (group_index, index) = self.find(grip.particle)?;
        let group = &self.groups[group_index];
        let pins = || pins.iter().filter(|pin| pin.group == group_index);
        if group.matter.mobility.get(index) == 0.0 || pins().any(|pin| pin.index == index) {
            return None;
        }
        let (from, step) = (group.position(index), self.model.settings.step);
        let mut target = from.lerp(grip.target, -libm::expm1(-step / GRIP_LAG) as f32);
        if let (Some(fabric), Some(give)) =
            (&group.fabric, self.material(group_index).and_then(|material| material.give))
        {
            let reach = fabric.reach_from(index);
            // Projecting onto each pin's reach in turn ends inside all of them.
            for pin in (0..32).flat_map(|_| pins()) {
                target =
                    pin.to + (target - pin.to).clamp_length_max(reach[pin.index] * (1.0 + give));
            }
        }
        let flight = Flight::straight(from.into(), (target - from).as_dvec3() / step);
        let hand = Traveller {
            friction: 0.0,
            ..Traveller::of(group_index, index, &group.births, &group.matter).dragged()
        };
        if let Outcome::Deflected { position, .. } =
            scenery.fly(&hand, flight, 0.0, step, &mut |_| {})
        {
            target = position.as_vec3();
        }
        Some(Held { group: group_index, index, to: target, is_pin: false })
    }
}
