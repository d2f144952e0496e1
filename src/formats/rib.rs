//! Writes meshes and cameras as RenderMan RIB.

use std::io::{self, Write};

use glam::Vec3;

use crate::geometry::{Mesh, vertex_areas};

pub fn write_mesh(file: &mut impl Write, mesh: &Mesh) -> io::Result<()> {
    writeln!(file, "PointsPolygons [")?;
    mesh.triangles.chunks(32).try_for_each(|row| writeln!(file, "{}", " 3".repeat(row.len())))?;
    writeln!(file, "] [")?;
    mesh.triangles.iter().try_for_each(|[a, b, c]| writeln!(file, " {a} {b} {c}"))?;
    // A renderer counts the vertices from the highest that a face uses.
    let count = mesh.triangles.as_flattened().iter().max().map_or(0, |&last| last as usize + 1);
    let normals: Vec<_> = vertex_areas(&mesh.positions, &mesh.triangles)
        .iter()
        .map(|area| area.normalize_or(Vec3::Y))
        .collect();
    for (name, vectors) in [("P", &mesh.positions), ("N", &normals)] {
        writeln!(file, "] \"{name}\" [")?;
        vectors[..count].iter().try_for_each(|Vec3 { x, y, z }| writeln!(file, " {x} {y} {z}"))?;
    }
    writeln!(file, "]")
}

/// `axes` point right, up and ahead, which are the left-handed X, Y and Z of RenderMan's camera.
/// `field_of_view` is in radians, across the shorter side.
pub fn write_camera(
    file: &mut impl Write,
    eye: Vec3,
    axes: [Vec3; 3],
    field_of_view: f32,
) -> io::Result<()> {
    writeln!(
        file,
        "Projection \"perspective\" \"fov\" [{}]\nConcatTransform [",
        field_of_view.to_degrees()
    )?;
    for row in 0..3 {
        let [x, y, z] = axes.map(|axis| axis[row]);
        writeln!(file, " {x} {y} {z} 0")?;
    }
    let [x, y, z] = axes.map(|axis| -axis.dot(eye));
    writeln!(file, " {x} {y} {z} 1\n]")
}

/// A whole frame that renders to `picture`: a camera in RIB, a light and the mesh.
pub fn write_frame(
    file: &mut impl Write,
    picture: &str,
    camera: &str,
    mesh: &Mesh,
) -> io::Result<()> {
    let picture = picture.replace('\\', "\\\\").replace('"', "\\\"").replace(char::is_control, "_");
    writeln!(
        file,
        "Display \"{picture}\" \"file\" \"rgba\"\nFormat 640 480 1\n{}\nWorldBegin",
        camera.trim_end()
    )?;
    writeln!(file, "LightSource \"ambientlight\" 1 \"intensity\" [0.25]")?;
    writeln!(file, "LightSource \"distantlight\" 2 \"from\" [3 6 4] \"to\" [0 0 0]")?;
    writeln!(file, "Color [0.62 0.45 0.3]\nSurface \"plastic\"")?;
    write_mesh(file, mesh)?;
    writeln!(file, "WorldEnd")
}
