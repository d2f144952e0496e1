//! Writes a PC2 point cache: the place of each vertex of a mesh, frame after frame.

use std::io::{self, Write};

use glam::Vec3;

/// The cache starts at frame 0, with a sample for each frame.
pub fn write_header(file: &mut impl Write, vertices: usize, frames: u64) -> io::Result<()> {
    let count = |count: u64| {
        i32::try_from(count)
            .map(i32::to_le_bytes)
            .map_err(|_| io::Error::other("it is too long for the format"))
    };
    file.write_all(b"POINTCACHE2\0")?;
    file.write_all(
        &[
            count(1)?,
            count(vertices as u64)?,
            0.0_f32.to_le_bytes(),
            1.0_f32.to_le_bytes(),
            count(frames)?,
        ]
        .concat(),
    )
}

pub fn write_frame(file: &mut impl Write, vertices: &[Vec3]) -> io::Result<()> {
    vertices
        .iter()
        .flat_map(|vertex| vertex.to_array())
        .try_for_each(|number| file.write_all(&number.to_le_bytes()))
}
