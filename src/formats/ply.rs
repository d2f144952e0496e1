//! Writes particles as a PLY point cloud, in text.

use std::io::{self, Write};

use crate::looks::Materials;
use crate::sim::Particle;
use crate::timeline::Instant;

pub fn write_particles(file: &mut impl Write, materials: &Materials) -> io::Result<()> {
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
    writeln!(file, "end_header")?;

    let colours = world.groups_by_id().into_iter().flat_map(|index| {
        let (group, model) = (&world.groups[index], &world.model.groups[index]);
        let group_material =
            materials.of_group(materials.look_of_group(index), group, Some(&model.origin));
        (0..group.len())
            .map(move |index| (group_material.colour(index) * 255.0).round().as_u8vec4().to_array())
    });
    world.particles(*elapsed).zip(colours).try_for_each(|(particle, [red, green, blue, alpha])| {
        let Particle { position: [x, y, z], velocity: [vx, vy, vz], age, id, .. } = particle;
        writeln!(file, "{x} {y} {z} {vx} {vy} {vz} {age} {id} {red} {green} {blue} {alpha}")
    })
}
