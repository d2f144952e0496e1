//! Writes the surfaces of ropes, cloths and soft bodies as Wavefront OBJ.

use std::io::{self, Write};

use crate::sim::Instant;

/// An object for each node. A vertex keeps its number from frame to frame, unless a rope tears.
pub fn write_surfaces(file: &mut impl Write, Instant { world, .. }: &Instant) -> io::Result<()> {
    let (mut vertices, mut uvs) = (1, 1);
    for (index, (model, group)) in world.model.groups.iter().zip(&world.groups).enumerate() {
        let Some((fabric, material)) = group.fabric.as_ref().zip(world.material(index)) else {
            continue;
        };
        let mesh = fabric.surface(group.points(), material.thickness);
        // A name must stay one word, and neither start a comment nor join the next line.
        writeln!(
            file,
            "o {}",
            model
                .recipe
                .node()
                .name
                .replace(|c: char| c.is_whitespace() || c.is_control() || "#\\".contains(c), "_")
        )?;
        mesh.positions.iter().try_for_each(|p| writeln!(file, "v {} {} {}", p.x, p.y, p.z))?;
        mesh.uvs.as_flattened().iter().try_for_each(|uv| writeln!(file, "vt {} {}", uv.x, uv.y))?;
        for (face, triangle) in mesh.triangles.iter().enumerate() {
            let ([a, b, c], uv) =
                (triangle.map(|corner| vertices + corner as usize), uvs + 3 * face);
            if mesh.uvs.is_empty() {
                writeln!(file, "f {a} {b} {c}")?;
            } else {
                writeln!(file, "f {a}/{uv} {b}/{} {c}/{}", uv + 1, uv + 2)?;
            }
        }
        (vertices, uvs) = (vertices + mesh.positions.len(), uvs + 3 * mesh.uvs.len());
    }
    Ok(())
}
