//! Writes meshes as Wavefront OBJ.

use std::io::{self, Write};

use crate::geometry::Mesh;

/// An object for each mesh, under its name. Vertices keep their order.
pub fn write<'a>(
    file: &mut impl Write,
    objects: impl IntoIterator<Item = (&'a str, &'a Mesh)>,
) -> io::Result<()> {
    let (mut vertices, mut uvs) = (1, 1);
    for (name, mesh) in objects {
        // A name must stay one word, and neither start a comment nor join the next line.
        writeln!(
            file,
            "o {}",
            name.replace(|c: char| c.is_whitespace() || c.is_control() || "#\\".contains(c), "_")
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
