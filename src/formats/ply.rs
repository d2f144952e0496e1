//! Writes particles as a PLY point cloud, in text.

use std::io::{self, Write};

use crate::looks::Materials;
use crate::sim::Particle;
use crate::timeline::Instant;

/// The axis that points up in a file. Blender turns an OBJ file from Y up to its own Z up, but
/// takes a PLY file as it is.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Up {
    Y,
    Z,
}

impl Up {
    fn turn(self, [x, y, z]: [f32; 3]) -> [f32; 3] {
        match self {
            Self::Y => [x, y, z],
            Self::Z => [x, 0.0 - z, y],
        }
    }
}

/// `f32` holds every whole number up to this.
const EXACT_IN_F32: u64 = 1 << 24;

pub fn write_particles(file: &mut impl Write, materials: &Materials, up: Up) -> io::Result<()> {
    let Instant { world, elapsed, .. } = materials.instant;
    writeln!(file, "ply\nformat ascii 1.0\nelement vertex {}", world.alive())?;
    ["x", "y", "z", "vx", "vy", "vz", "age"]
        .iter()
        .try_for_each(|name| writeln!(file, "property float {name}"))?;
    // The format's integers have only 32 bits.
    writeln!(file, "property double id")?;
    ["red", "green", "blue", "alpha"]
        .iter()
        .try_for_each(|name| writeln!(file, "property uchar {name}"))?;
    // Blender reads every property as `f32`, which is too short for the id, but holds its parts.
    writeln!(file, "property uint node\nproperty uint birth\nend_header")?;

    let extras = world.groups_by_id().into_iter().flat_map(|index| {
        let (group, model) = (&world.groups[index], &world.model.groups[index]);
        let group_material =
            materials.of_group(materials.look_of_group(index), group, Some(&model.origin));
        (0..group.len()).map(move |index| {
            let colour = (group_material.colour(index) * 255.0).round().as_u8vec4();
            (colour.to_array(), group.serial, group.births[index] % EXACT_IN_F32)
        })
    });
    world.particles(*elapsed).zip(extras).try_for_each(|(particle, (colour, node, birth))| {
        let (Particle { position, velocity, age, id, .. }, [red, green, blue, alpha]) =
            (particle, colour);
        let [[x, y, z], [vx, vy, vz]] = [position, velocity].map(|vector| up.turn(vector));
        write!(file, "{x} {y} {z} {vx} {vy} {vz} {age} {id} ")?;
        writeln!(file, "{red} {green} {blue} {alpha} {node} {birth}")
    })
}
