//! Turns the nodes that make shapes into geometry.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use glam::{DVec3, Vec3};

use crate::geometry::{Aabb, Mesh, Profile, Section, Shape};
use crate::scene::kinds::{
    Axis, Bowl, Capsule, Circle, Cone, Cuboid, Cup, Cylinder, Face, Line, Plane, Point, Ring,
    Sphere, Triangle, TriangleMesh, Tube, Vertex, Wedge,
};
use crate::scene::{Node, NodeId, Rows};

/// The mesh in each file that a scene names, or why it could not be read.
pub type MeshFiles = BTreeMap<Arc<Path>, Result<Arc<Mesh>, String>>;

/// The shape of each `Mesh` node, or why it has none.
pub type Meshes = BTreeMap<NodeId, Result<Shape, String>>;

/// `None` if the node is not a shape, and an error if it has no triangles to use.
pub fn build_shape(node: &Node, files: &MeshFiles) -> Option<Result<Shape, String>> {
    let unit = |normal: Vec3| normal.as_dvec3().normalize_or(DVec3::Y);
    let round = |centre: Vec3, bottom: f32, top: f32, height: f32| Shape::Round {
        centre: centre.into(),
        bottom: bottom.into(),
        top: top.into(),
        height: f64::from(height).max(1e-30),
    };
    let revolved = |section, centre: Vec3, lengths: [f32; 3]| {
        let [radius, height, wall] = lengths.map(|length| f64::from(length).max(1e-30));
        Shape::revolved(centre.into(), Profile::new(section, radius, height, wall))
    };
    let shape = if let Some(Point { position }) = node.read() {
        Shape::Point(position.into())
    } else if let Some(Line { from, to }) = node.read() {
        Shape::Line([from.into(), to.into()])
    } else if let Some(Circle { centre, normal, radius }) = node.read() {
        Shape::Circle { centre: centre.into(), normal: unit(normal), radius: radius.into() }
    } else if let Some(Triangle { a, b, c }) = node.read() {
        Shape::Triangle([a.into(), b.into(), c.into()])
    } else if let Some(Plane { point, normal, .. }) = node.read() {
        Shape::Plane { point: point.into(), normal: unit(normal) }
    } else if let Some(Cuboid { centre, size }) = node.read() {
        Shape::Box { centre: centre.into(), half: size.as_dvec3() / 2.0 }
    } else if let Some(Sphere { centre, radius }) = node.read() {
        Shape::Sphere { centre: centre.into(), radius: radius.into() }
    } else if let Some(Cylinder { centre, radius, height }) = node.read() {
        round(centre, radius, radius, height)
    } else if let Some(Cone { centre, radius, height }) = node.read() {
        round(centre, radius, 0.0, height)
    } else if let Some(Capsule { centre, radius, height }) = node.read() {
        revolved(Section::Capsule, centre, [radius, height, 0.0])
    } else if let Some(Wedge { centre, size }) = node.read() {
        Shape::wedge(centre.into(), size.as_dvec3() / 2.0)
    } else if let Some(Tube { centre, radius, height, wall }) = node.read() {
        revolved(Section::Tube, centre, [radius, height, wall])
    } else if let Some(Ring { centre, radius, thickness }) = node.read() {
        revolved(Section::Ring, centre, [radius, 0.0, thickness])
    } else if let Some(Cup { centre, radius, height, wall }) = node.read() {
        revolved(Section::Cup, centre, [radius, height, wall])
    } else if let Some(Bowl { centre, radius, wall }) = node.read() {
        revolved(Section::Bowl, centre, [radius, 0.0, wall])
    } else {
        return node.read().map(|fields| mesh(fields, files));
    };
    Some(Ok(shape))
}

fn mesh(
    TriangleMesh { file, up, fit, scale, offset, vertices, faces }: TriangleMesh,
    files: &MeshFiles,
) -> Result<Shape, String> {
    let mesh = if file.as_os_str().is_empty() {
        from_tables(&vertices, &faces)?
    } else {
        files.get(&file).ok_or("its file was not loaded")?.clone()?
    };
    if (up, fit, scale, offset) == (Axis::Y, 0.0, 1.0, Vec3::ZERO) {
        return Ok(Shape::Mesh(mesh));
    }
    let bounds = Aabb::of(mesh.positions.iter().map(|p| p.as_dvec3()));
    let longest = bounds.size().max_element() as f32;
    let (centre, fitted) = if fit > 0.0 && longest > 0.0 {
        (bounds.centre().as_vec3(), fit / longest)
    } else {
        (Vec3::ZERO, 1.0)
    };
    let place = |&p: &Vec3| {
        let Vec3 { x, y, z } = (p - centre) * fitted * scale;
        offset
            + match up {
                Axis::X => Vec3::new(-y, x, z),
                Axis::Y => Vec3::new(x, y, z),
                Axis::Z => Vec3::new(x, z, -y),
            }
    };
    Ok(Shape::Mesh(Arc::new(
        Mesh::new(mesh.positions.iter().map(place).collect(), mesh.triangles.clone())
            .with_uvs(mesh.uvs.clone()),
    )))
}

/// A shape in a frame.
#[derive(Clone, Debug)]
pub struct Place {
    pub shape: Shape,
    pub frame: Option<usize>,
}

fn from_tables(vertices: &Rows<Vertex>, faces: &Rows<Face>) -> Result<Arc<Mesh>, String> {
    let positions: Vec<_> = vertices.iter().map(|vertex| vertex.position).collect();
    let triangles: Vec<_> = faces.iter().map(|Face { a, b, c }| [a, b, c]).collect();
    let (corners, count) = (triangles.as_flattened(), positions.len());
    match corners.iter().position(|&corner| corner as usize >= count) {
        Some(at) => Err(format!(
            "face {} names vertex {}, but it has {count}, counted from 0",
            at / 3,
            corners[at]
        )),
        None if triangles.is_empty() && count > 0 => Err("it has vertices but no faces".into()),
        None if triangles.is_empty() => Err("choose a file for it".into()),
        None => Ok(Arc::new(Mesh::new(positions, triangles))),
    }
}
