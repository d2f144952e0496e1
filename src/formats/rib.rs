//! Writes meshes and cameras as RenderMan RIB.

use std::io::{self, Write};
use std::sync::Arc;

use glam::Vec3;

use crate::geometry::{Mesh, vertex_areas};
use crate::looks::Materials;
use crate::sim::{Collider, Role};

/// Writes a mesh with a normal at each vertex, so that it is shaded smooth.
pub fn write_mesh(file: &mut impl Write, mesh: &Mesh) -> io::Result<()> {
    let normals: Vec<_> = vertex_areas(&mesh.positions, &mesh.triangles)
        .iter()
        .map(|area| area.normalize_or(Vec3::Y))
        .collect();
    write_polygons(file, &mesh.triangles, &[("P", &mesh.positions), ("N", &normals)])
}

/// `variables` are the name and the values of each thing that the vertices have.
fn write_polygons(
    file: &mut impl Write,
    triangles: &[[u32; 3]],
    variables: &[(&str, &[Vec3])],
) -> io::Result<()> {
    writeln!(file, "PointsPolygons [")?;
    triangles.chunks(32).try_for_each(|row| writeln!(file, "{}", " 3".repeat(row.len())))?;
    writeln!(file, "] [")?;
    triangles.iter().try_for_each(|[a, b, c]| writeln!(file, " {a} {b} {c}"))?;
    // A renderer counts the vertices from the highest that a face uses.
    let count = triangles.as_flattened().iter().max().map_or(0, |&last| last as usize + 1);
    for (name, vectors) in variables {
        writeln!(file, "] \"{name}\" [")?;
        vectors[..count].iter().try_for_each(|Vec3 { x, y, z }| writeln!(file, " {x} {y} {z}"))?;
    }
    writeln!(file, "]")
}

/// A thing that stands in every frame.
pub struct Scenery {
    /// In the world's coordinates.
    pub mesh: Arc<Mesh>,
    pub colour: Vec3,
}

impl Scenery {
    pub fn plain(mesh: Arc<Mesh>) -> Self {
        Self { mesh, colour: Vec3::splat(0.7) }
    }

    /// The obstacles that have a surface, where they are at this instant.
    pub fn of_obstacles(looks: &Materials) -> Vec<Self> {
        let world = &looks.instant.world;
        let obstacles = world.model.colliders.iter().filter(|collider| {
            matches!(collider.role, Role::Obstacle(_)) && collider.place.shape.has_area()
        });
        let scenery = obstacles.map(|Collider { node, place, .. }| {
            let local = place.shape.tessellate(looks.plane_extent(*node).into());
            let plain = Self::plain(local.transformed(&world.pose(place.frame, 0.0)).into());
            Self { colour: looks.look(*node).map_or(plain.colour, |look| look.colour.0), ..plain }
        });
        scenery.collect()
    }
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

/// A whole frame that renders to `picture`: a camera in RIB, lights, the scenery and the mesh.
pub fn write_frame(
    file: &mut impl Write,
    picture: &str,
    camera: &str,
    scenery: &[Scenery],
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
    for Scenery { mesh, colour: Vec3 { x, y, z } } in scenery {
        writeln!(file, "AttributeBegin\nColor [{x} {y} {z}]\nSurface \"matte\"")?;
        // With no normals each face is shaded flat, which keeps edges sharp.
        write_polygons(file, &mesh.triangles, &[("P", &mesh.positions)])?;
        writeln!(file, "AttributeEnd")?;
    }
    writeln!(file, "Color [0.62 0.45 0.3]\nSurface \"plastic\"")?;
    write_mesh(file, mesh)?;
    writeln!(file, "WorldEnd")
}
