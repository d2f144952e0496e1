//! The live particles one by one, as files and programs see them.

use glam::DQuat;

use super::group::Group;
use super::world::World;
use crate::scene::Identity;

/// A particle's id is its birth number, plus this times its group's serial number.
const IDS_PER_NODE: u64 = 1_000_000_000_000;

/// One live particle, in SI units.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Particle<'a> {
    /// Names it for life, whatever is edited. It rises through
    /// [`Simulation::particles`](crate::Simulation::particles).
    pub id: u64,
    /// The name of the node that made it.
    pub node: &'a str,
    /// Metres.
    pub position: [f32; 3],
    /// Metres a second.
    pub velocity: [f32; 3],
    /// Kilograms.
    pub mass: f32,
    /// Seconds since its birth.
    pub age: f32,
    /// A ball's or a rigid body's turn from its own axes to the world's, as the quaternion
    /// (x, y, z, w). Other particles never turn.
    pub rotation: [f32; 4],
    /// Its angular velocity about the world's axes, in degrees a second.
    pub spin: [f32; 3],
}

impl Group {
    /// The [`Particle::id`] of the particle with this birth number.
    pub fn id(&self, birth: u64) -> u64 {
        self.serial * IDS_PER_NODE + birth
    }
}

impl World {
    /// The live particle that has this id.
    pub fn identity(&self, id: u64) -> Option<Identity> {
        let (group, birth) = (
            self.groups.iter().position(|group| group.serial == id / IDS_PER_NODE)?,
            id % IDS_PER_NODE,
        );
        self.groups[group]
            .index_of(birth)
            .map(|_| Identity { node: self.model.groups[group].recipe.node().id, birth })
    }

    /// The indices of the groups, in the order of their particles' ids.
    pub fn groups_by_id(&self) -> Vec<usize> {
        let mut order: Vec<_> = (0..self.groups.len()).collect();
        order.sort_by_key(|&group| self.groups[group].serial);
        order
    }

    /// In order of id. Ages are counted to `elapsed` seconds after this state.
    pub fn particles(&self, elapsed: f64) -> impl Iterator<Item = Particle<'_>> {
        self.groups_by_id().into_iter().flat_map(move |number| {
            let group = &self.groups[number];
            (0..group.len()).map(move |index| Particle {
                id: group.id(group.births[index]),
                node: &self.model.groups[number].recipe.node().name,
                position: group.position(index).into(),
                velocity: group.velocity(index).into(),
                mass: group.matter.mass.get(index),
                age: (self.time() + elapsed - group.born_at[index]) as f32,
                rotation: group
                    .rigid()
                    .map_or(DQuat::IDENTITY, |rigid| rigid.rotation)
                    .as_quat()
                    .into(),
                spin: group
                    .rigid()
                    .map_or([0.0; 3], |rigid| rigid.spin.map(f64::to_degrees).as_vec3().into()),
            })
        })
    }
}
