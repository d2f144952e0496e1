//! Writes particles as a PLY point cloud, in text.

use std::io::{self, Write};

use crate::sim::{Instant, Particle};

pub fn write_particles(
    file: &mut impl Write,
    Instant { world, elapsed }: &Instant,
) -> io::Result<()> {
    writeln!(file, "ply\nformat ascii 1.0\nelement vertex {}", world.alive())?;
    ["x", "y", "z", "vx", "vy", "vz", "age"]
        .iter()
        .try_for_each(|name| writeln!(file, "property float {name}"))?;
    // The format's integers have only 32 bits.
    writeln!(file, "property double id\nend_header")?;
    world.particles(*elapsed).try_for_each(
        |Particle { position: [x, y, z], velocity: [vx, vy, vz], age, id, .. }| {
            writeln!(file, "{x} {y} {z} {vx} {vy} {vz} {age} {id}")
        },
    )
}
