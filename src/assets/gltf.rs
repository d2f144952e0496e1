//! Reads glTF meshes, in the shape and the pose that the file shows by default.

use std::error::Error;
use std::path::Path;

use glam::{Mat4, Vec3};

use super::polygons::Polygons;
use crate::files;

/// The extensions without which a file's triangles cannot be found, and what each is.
const UNREAD: [(&str, &str); 5] = [
    ("KHR_draco_mesh_compression", "Draco compression"),
    ("EXT_meshopt_compression", "meshopt compression"),
    ("KHR_meshopt_compression", "meshopt compression"),
    ("KHR_mesh_quantization", "quantised vertices"),
    ("EXT_mesh_gpu_instancing", "GPU instancing"),
];

/// Joins the triangles of the file's default scene, each where its node puts it.
pub fn read(path: &Path, bytes: &[u8]) -> Result<Polygons, Box<dyn Error>> {
    // The library panics on some damaged files, even as it validates them.
    std::panic::catch_unwind(|| join_gltf(path, bytes)).unwrap_or_else(|_| {
        Err("is a damaged glTF file: an accessor is missing or of the wrong type".into())
    })
}

/// Checks all of a document that has to do with geometry, and drops the rest.
fn geometry_of(document: gltf::Document) -> Result<gltf::Document, Box<dyn Error>> {
    let mut root = document.into_json();
    for required in std::mem::take(&mut root.extensions_required) {
        if let Some((_, what)) = UNREAD.iter().find(|unread| unread.0 == required) {
            return Err(format!("uses {what}, which motes does not read: export it without").into());
        }
    }
    (root.images, root.textures, root.materials, root.animations) = Default::default();
    root.meshes
        .iter_mut()
        .flat_map(|mesh| &mut mesh.primitives)
        .for_each(|primitive| primitive.material = None);
    gltf::Document::from_json(root).map_err(|error| match error {
        gltf::Error::Validation(mut faults) => {
            faults.truncate(1);
            gltf::Error::Validation(faults).into()
        }
        error => error.into(),
    })
}

/// Each node of the default scene, with its place in the world.
fn placed_nodes(document: &gltf::Document) -> Result<Vec<(gltf::Node<'_>, Mat4)>, &'static str> {
    let scene = document.default_scene().or(document.scenes().next()).ok_or("has no scene")?;
    let mut pending: Vec<_> = scene.nodes().map(|node| (node, Mat4::IDENTITY)).collect();
    let mut placed = Vec::new();
    while let Some((node, parent)) = pending.pop() {
        if placed.len() == document.nodes().len() {
            return Err("its nodes do not form a tree");
        }
        let world_from_node = parent * Mat4::from_cols_array_2d(&node.transform().matrix());
        pending.extend(node.children().map(|child| (child, world_from_node)));
        placed.push((node, world_from_node));
    }
    Ok(placed)
}

fn join_gltf(path: &Path, bytes: &[u8]) -> Result<Polygons, Box<dyn Error>> {
    let gltf::Gltf { document, blob } = gltf::Gltf::from_slice_without_validation(bytes)?;
    let document = geometry_of(document)?;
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
    let data = |buffer: gltf::Buffer| buffers.get(buffer.index()).map(|data| &data[..]);
    let (placed, mut poses) =
        (placed_nodes(&document)?, vec![Mat4::IDENTITY; document.nodes().len()]);
    placed.iter().for_each(|(node, pose)| poses[node.index()] = *pose);
    let mut mesh = Polygons::default();
    for (node, world_from_node) in placed {
        let morph_weights =
            node.weights().or(node.mesh().and_then(|mesh| mesh.weights())).unwrap_or_default();
        let mut joints = Vec::new();
        if let Some(skin) = node.skin() {
            let mut binds = skin.reader(data).read_inverse_bind_matrices().into_iter().flatten();
            let mut unbind =
                || binds.next().map_or(Mat4::IDENTITY, |bind| Mat4::from_cols_array_2d(&bind));
            joints.extend(skin.joints().map(|joint| poses[joint.index()] * unbind()));
        }
        for primitive in node.mesh().iter().flat_map(gltf::Mesh::primitives) {
            if primitive
                .get(&gltf::Semantic::Positions)
                .is_some_and(|positions| positions.size() != size_of::<Vec3>())
            {
                return Err("its positions are not three floats each".into());
            }
            let (reader, first) = (primitive.reader(data), mesh.positions.len() as i64);
            let mut positions: Vec<_> =
                reader.read_positions().into_iter().flatten().map(Vec3::from).collect();
            for ((offsets, ..), weight) in reader.read_morph_targets().zip(morph_weights) {
                let moves = positions.iter_mut().zip(offsets.into_iter().flatten());
                moves.for_each(|(position, offset)| *position += Vec3::from(offset) * weight);
            }
            // Joints place a skinned vertex, and its own node does not.
            let mut blends = vec![Mat4::ZERO; if joints.is_empty() { 0 } else { positions.len() }];
            for (numbers, weights) in
                (0..).map_while(|set| reader.read_joints(set).zip(reader.read_weights(set)))
            {
                for (blend, (numbers, weights)) in
                    blends.iter_mut().zip(numbers.into_u16().zip(weights.into_f32()))
                {
                    for (number, weight) in
                        numbers.into_iter().zip(weights).filter(|pull| pull.1 > 0.0)
                    {
                        *blend += *joints
                            .get(usize::from(number))
                            .ok_or("a vertex names a joint that its skin lacks")?
                            * weight;
                    }
                }
            }
            let pose = |k: usize| {
                blends
                    .get(k)
                    .copied()
                    .filter(|blend| *blend != Mat4::ZERO)
                    .unwrap_or(world_from_node)
            };
            mesh.positions.extend(
                positions
                    .iter()
                    .enumerate()
                    .map(|(k, &position)| pose(k).transform_point3(position)),
            );
            // glTF counts down from the top of a picture, and OBJ up from its bottom.
            let uvs = reader.read_tex_coords(0).into_iter().flat_map(|uvs| uvs.into_f32());
            let uvs: Vec<_> = uvs.map(|[u, v]| glam::Vec2::new(u, 1.0 - v)).collect();
            let corners: Vec<i64> = match reader.read_indices() {
                Some(indices) => indices.into_u32().map(|index| first + i64::from(index)).collect(),
                None => (first..mesh.positions.len() as i64).collect(),
            };
            for mut face in triangles(primitive.mode(), &corners) {
                if pose(0).determinant() < 0.0 {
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
