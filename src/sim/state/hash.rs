//! A digest of a world, by which two runs are compared.

use std::hash::Hasher;

use twox_hash::XxHash3_64;

use super::column::Attribute;
use super::world::World;

impl World {
    /// A digest of the particles, the frames, the pins, the ties, the grip and the lure.
    pub fn hash(&self) -> u64 {
        let mut hasher = XxHash3_64::new();
        hasher.write(&self.step.to_le_bytes());
        for group in &self.groups {
            for column in group.positions.iter().chain(&group.velocities).chain(&group.residues) {
                hasher.write(bytemuck::cast_slice(column));
            }
            hasher.write(bytemuck::cast_slice(&group.births));
            hasher.write(bytemuck::cast_slice(&group.born_at));
            hasher.write(bytemuck::cast_slice(&[
                group.born,
                group.expired,
                group.absorbed,
                group.owed.to_bits(),
            ]));
            hasher.write(
                &group
                    .topology
                    .as_ref()
                    .map_or(0, |topology| topology.edges.len() as u64)
                    .to_le_bytes(),
            );
            group.rigid.iter().for_each(|rigid| rigid.hash(&mut hasher));
            group.bulk.iter().for_each(|state| state.hash(&mut hasher));
            for attribute in group.matter.all() {
                match attribute {
                    Attribute::Same(value) => hasher.write(&value.to_le_bytes()),
                    Attribute::Each(column) => hasher.write(bytemuck::cast_slice(column)),
                }
            }
        }
        for frame in self.frames.iter() {
            hasher.write(bytemuck::bytes_of(&frame.spun));
            hasher.write(bytemuck::cast_slice(&[
                frame.carried.unwrap_or_default(),
                frame.carried_velocity,
            ]));
        }
        self.pins
            .iter()
            .flat_map(|pin| pin.iter())
            .for_each(|point| hasher.write(bytemuck::bytes_of(&point.local)));
        for tie in &self.ties {
            hasher.write(bytemuck::cast_slice(&[tie.load, tie.angle, tie.is_broken.into()]));
        }
        self.grip.iter().for_each(|grip| hasher.write(bytemuck::bytes_of(&grip.target)));
        self.lure.iter().for_each(|lure| hasher.write(bytemuck::bytes_of(lure)));
        hasher.finish()
    }
}
