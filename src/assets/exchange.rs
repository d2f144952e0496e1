//! Reads STL and glTF meshes through their libraries.

use std::error::Error;
use std::io::Cursor;
use std::path::Path;

use glam::{Mat4, Vec3};

use super::polygons::Polygons;
use crate::files;

pub fn read_stl(bytes: &[u8]) -> Result<Polygons, Box<dyn Error>> {
    let stl = stl_io::read_stl(&mut Cursor::new(bytes))
        .map_err(|error| format!("is not a whole STL file: {error}"))?;
    let mut mesh = Polygons::default();
    mesh.positions.extend(stl.vertices.iter().map(|vertex| Vec3::from(vertex.0)));
    for face in stl.faces {
        mesh.face(&face.vertices.map(|corner| corner as i64))?;
    }
    Ok(mesh)
}

/// Joins the triangles of the file's default scene, each where its node puts it.
pub fn read_gltf(path: &Path, bytes: &[u8]) -> Result<Polygons, Box<dyn Error>> {
    // The library panics on some damaged files, even as it validates them.
    std::panic::catch_unwind(|| join_gltf(path, bytes)).unwrap_or_else(|_| {
        Err("is a damaged glTF file: an accessor is missing or of the wrong type".into())
    })
}

fn join_gltf(path: &Path, bytes: &[u8]) -> Result<Polygons, Box<dyn Error>> {
    let gltf::Gltf { document, blob } = gltf::Gltf::from_slice(bytes)?;
    let buffers = gltf::import_buffers(&document, Some(files::folder(path)), blob)?;
    let size: usize = buffers.iter().map(|buffer| buffer.len()).sum();
    if let Some(accessor) =
        document.accessors().find(|accessor| !(1..=size).contains(&accessor.count()))
    {
        return Err(format!(
            "accessor {} counts {} items, in {size} bytes of data",
            accessor.index(),
            accessor.count()
        )
        .into());
    }
    let scene = document.default_scene().or(document.scenes().next()).ok_or("has no scene")?;
    let mut mesh = Polygons::default();
    let mut pending: Vec<_> = scene.nodes().map(|node| (node, Mat4::IDENTITY)).collect();
    let mut visits = 0;
    while let Some((node, parent)) = pending.pop() {
        visits += 1;
        if visits > document.nodes().len() {
            return Err("its nodes do not form a tree".into());
        }
        let world_from_node = parent * Mat4::from_cols_array_2d(&node.transform().matrix());
        pending.extend(node.children().map(|child| (child, world_from_node)));
        for primitive in node.mesh().iter().flat_map(gltf::Mesh::primitives) {
            if primitive
                .get(&gltf::Semantic::Positions)
                .is_some_and(|positions| positions.size() != size_of::<Vec3>())
            {
                return Err("its positions are not three floats each".into());
            }
            let reader =
                primitive.reader(|buffer| buffers.get(buffer.index()).map(|data| &data[..]));
            let first = mesh.positions.len() as i64;
            let positions = reader.read_positions().into_iter().flatten();
            mesh.positions.extend(positions.map(|p| world_from_node.transform_point3(p.into())));
            // glTF counts down from the top of a picture, and OBJ up from its bottom.
            let uvs = reader.read_tex_coords(0).into_iter().flat_map(|uvs| uvs.into_f32());
            let uvs: Vec<_> = uvs.map(|[u, v]| glam::Vec2::new(u, 1.0 - v)).collect();
            let corners: Vec<i64> = match reader.read_indices() {
                Some(indices) => indices.into_u32().map(|index| first + i64::from(index)).collect(),
                None => (first..mesh.positions.len() as i64).collect(),
            };
            for mut face in triangles(primitive.mode(), &corners) {
                if world_from_node.determinant() < 0.0 {
                    face.reverse();
                }
                mesh.face(&face)?;
                face.iter()
                    .map(|&corner| uvs.get((corner - first) as usize).copied())
                    .collect::<Option<Vec<_>>>()
                    .inspect(|uvs| mesh.set_uvs(uvs));
            }
        }
    }
    Ok(mesh)
}

fn triangles(mode: gltf::mesh::Mode, corners: &[i64]) -> Vec<[i64; 3]> {
    use gltf::mesh::Mode;
    match mode {
        Mode::Triangles => corners.as_chunks().0.to_vec(),
        Mode::TriangleStrip => corners
            .windows(3)
            .enumerate()
            .map(|(i, c)| [c[0], c[1 + i % 2], c[2 - i % 2]])
            .collect(),
        Mode::TriangleFan => corners.windows(3).map(|c| [corners[0], c[1], c[2]]).collect(),
        _ => Vec::new(),
    }
}
