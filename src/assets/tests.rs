//! Meshes and pictures, as programs really write them.

use glam::Vec3;

use super::*;

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Result<Arc<Mesh>, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    mesh(&folder.path().join(name)).map_err(|error| error.to_string())
}

const OBJ: &str = "# a square\nv 0 0 0\nv 2 0 0\nv 2 1 0\nv 0 1 0\nf 1/1 2/2 \\\n -2//1 -1\n";

#[test]
fn every_format_gives_the_same_square() {
    let facet = |b, c| {
        format!(
            "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex {b}\nvertex {c}\nendloop\nendfacet\n"
        )
    };
    let stl =
        format!("solid s\n{}{}endsolid s\n", facet("2 0 0", "2 1 0"), facet("2 1 0", "0 1 0"));
    let two_solids = stl.replace("endfacet\nfacet", "endfacet\nendsolid\nsolid\tvertex\nfacet");
    let mut binary = format!("{:<80}\x02\0\0\0", "solid s\n").into_bytes();
    for [x, y, u, v] in [[2.0_f32, 0.0, 2.0, 1.0], [2.0, 1.0, 0.0, 1.0]] {
        binary.extend(
            [0.0; 6]
                .into_iter()
                .chain([x, y, 0.0, u, v, 0.0])
                .flat_map(f32::to_le_bytes)
                .chain([0, 0]),
        );
    }
    let ray = "#vertex_num 4\n#vertex 0 0 0 0 0 1 0 0\n#vertex 2 0 0 0 0 1 0 0\n\
        #vertex 2 1 0 0 0 1 0 0\n#vertex 0 1 0 0 0 1 0 0\n#shape_polygon 0 4 0 1 2 3";
    // A unit square as a fan, which its node stretches.
    let gltf = r#"{"asset":{"version":"2.0"},"scenes":[{"nodes":[0]}],
        "nodes":[{"mesh":0,"scale":[2,1,1]}],
        "meshes":[{"primitives":[{"attributes":{"POSITION":0},"mode":6}]}],
        "accessors":[{"bufferView":0,"componentType":5126,"count":4,"type":"VEC3","min":[0,0,0],"max":[1,1,0]}],
        "bufferViews":[{"buffer":0,"byteLength":48}],
        "buffers":[{"byteLength":48,"uri":"data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAACAPwAAgD8AAAAAAAAAAAAAgD8AAAAA"}]}"#;
    let utf16: Vec<u8> =
        format!("\u{feff}{OBJ}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (name, bytes) in [
        ("a.obj", OBJ.as_bytes()),
        ("carré 1.OBJ", OBJ.replace('\n', "\r\n").as_bytes()),
        ("old-mac.obj", OBJ.replace('\n', "\r").as_bytes()),
        ("wide.obj", &utf16),
        ("a.off", b"COFF\n4 1 0\n0 0 0 9\n2 0 0 9\n\n2 1 0 9\n0 1 0 9\n4 0 1 2 3 red\nthe end"),
        ("a.ray", ray.as_bytes()),
        ("a.stl", stl.as_bytes()),
        ("two.stl", two_solids.as_bytes()),
        (
            "cad.stl",
            format!("\u{feff}{}", stl.replace("normal 0 0 1", "normal nan nan nan").to_uppercase())
                .as_bytes(),
        ),
        ("binary.stl", &binary),
        ("joined.off", b"OFF4 1 0\n0 0 0\n2 0 0\n2 1 0\n0 1 0\n4 0 1 2 3"),
        ("nan.obj", format!("vt -nan nan\n{OBJ}").as_bytes()),
        ("a.gltf", gltf.as_bytes()),
        (
            "lit.gltf",
            gltf.replacen('{', r#"{"extensionsRequired":["KHR_lights_punctual"],"#, 1).as_bytes(),
        ),
    ] {
        let mesh = read(name, bytes).unwrap();
        let square =
            [(0.0, 0.0), (2.0, 0.0), (2.0, 1.0), (0.0, 1.0)].map(|(x, y)| Vec3::new(x, y, 0.0));
        assert_eq!(mesh.positions, square, "{name}");
        assert_eq!(mesh.triangles, [[0, 1, 2], [0, 2, 3]], "{name}");
    }
}

#[test]
fn a_bad_mesh_names_its_line_and_cause() {
    for (name, text, message) in [
        ("a.obj", "v 0 0 0\nv 1,5 0 0", "a.obj:2: a coordinate has a decimal comma"),
        ("a.obj", "v 0 0 0\n\nf 1 2 3", "a.obj:3: a face names a vertex that is not among the 1"),
        ("a.obj", "v 0 0 0\nv 1 0 0\nl 1 2", "a.obj: has no faces"),
        ("a.off", "OFF\n4000000000 1 0\n0 0 0", "a.off:3: the file ends where a coordinate"),
        ("a.off", "OFF 1 1 0\n0 0 0\n3 0 0\n", "a.off:3: a face of 3 corners lists only 2"),
        ("a.stl", "nonsense", "a.stl: is not a whole STL file"),
        ("a.stl", "solid\nvertex 0 0 0\nendloop", "a.stl:3: a facet has 1 vertices"),
        (
            "a.gltf",
            r#"{"asset":{"version":"2.0"},"extensionsRequired":["KHR_draco_mesh_compression"]}"#,
            "a.gltf: uses Draco compression",
        ),
    ] {
        let error = read(name, text).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn two_files_with_one_content_share_a_mesh() {
    assert!(Arc::ptr_eq(&read("a.obj", OBJ).unwrap(), &read("b.obj", OBJ).unwrap()));
}

#[test]
fn a_concave_face_keeps_its_notch_and_its_texture_from_any_corner() {
    let outline = [(0, 0), (3, 0), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3)];
    let vertices = outline.map(|(x, y)| format!("v {x} 0 {y}\nvt {x} {y}\n")).concat();
    for first in 0..8 {
        let face: String = (0..8).map(|k| format!(" {0}/{0}", (first + k) % 8 + 1)).collect();
        let mesh = read("u.obj", format!("{vertices}f{face}")).unwrap();
        let mut area = 0.0;
        for (triangle, uvs) in mesh.triangles.iter().zip(&mesh.uvs) {
            let corners @ [a, b, c] = triangle.map(|corner| mesh.positions[corner as usize]);
            assert!((b - a).cross(c - a).y <= 0.0);
            assert_eq!(corners, uvs.map(|uv| Vec3::new(uv.x, 0.0, uv.y)));
            area += (b - a).cross(c - a).length() / 2.0;
        }
        assert_eq!(area, 7.0);
    }
}

/// The face with these corners, listed from each of them in turn, both ways round.
fn from_every_corner(corners: &[&str]) -> Vec<Arc<Mesh>> {
    let vertices: String = corners.iter().map(|corner| format!("v {corner}\n")).collect();
    let count = corners.len();
    let face = |first: usize, stride: usize| {
        let face: String =
            (0..count).map(|k| format!(" {}", (first + k * stride) % count + 1)).collect();
        read("face.obj", format!("{vertices}f{face}")).unwrap()
    };
    (0..count).flat_map(|first| [face(first, 1), face(first, count - 1)]).collect()
}

#[test]
fn a_twisted_polygon_keeps_all_of_its_edges() {
    for corners in [
        &["0 0 0", "3 0 0", "1 2 0.2", "2 2 -0.2"][..],
        &["0 0 0", "3 0 0", "1 2 0.2", "1.5 2.5 0", "2 2 -0.2"],
        &["0 0 0", "1.5 -1 0", "3 0 0", "1 2 0.2", "1.2 2.5 0.1", "1.8 2.5 -0.1", "2 2 -0.2"],
    ] {
        let count = corners.len() as u32;
        for mesh in from_every_corner(corners) {
            assert_eq!(mesh.triangles.len(), corners.len() - 2);
            for edge in (0..count).map(|k| [k, (k + 1) % count]) {
                assert!(mesh.triangles.iter().any(|all| edge.iter().all(|end| all.contains(end))));
            }
        }
    }
}

#[test]
fn corners_that_repeat_or_lie_in_line_fill_no_notch_and_no_keyhole() {
    let notched = "0 0 0,1 0 0,2 0 0,3 0 0,3 3 0,3 3 0,2 3 0,2 1 0,1 1 0,1 3 0,0 3 0,0 2 0";
    let keyhole = "0 0 0,3 0 0,3 3 0,0 3 0,0 0 0,1 1 0,1 2 0,2 2 0,2 1 0,1 1 0";
    for (corners, expected) in [(notched, 7.0), (keyhole, 8.0)] {
        for mesh in from_every_corner(&corners.split(',').collect::<Vec<_>>()) {
            let triangles = (0..mesh.triangles.len()).map(|index| mesh.triangle(index));
            let area: f64 = triangles.map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum();
            assert_eq!(area, expected);
        }
    }
}

#[test]
fn a_gltf_mesh_is_morphed_and_then_placed_by_its_joints() {
    let folder = tempfile::tempdir().unwrap();
    // A triangle that is its own morph target, with all of its weight on joint 0.
    let numbers = [
        Vec3::AXES.map(|axis| axis.to_array()).concat(),
        [1.0, 0.0, 0.0, 0.0].repeat(3),
        vec![0.0; 3],
    ];
    std::fs::write(folder.path().join("a.bin"), bytemuck::cast_slice(&numbers.concat())).unwrap();
    let document = r#"{"asset":{"version":"2.0"},"scenes":[{"nodes":[0,1]}],
        "nodes":[{"mesh":0,"skin":0,"scale":[0.01,0.01,0.01]},{"translation":[0,0,5]}],"skins":[{"joints":[1]}],
        "meshes":[{"weights":[0.5],"primitives":[{"attributes":{"POSITION":0,"WEIGHTS_0":1,"JOINTS_0":2},"targets":[{"POSITION":0}]}]}],
        "accessors":[{"bufferView":0,"componentType":5126,"count":3,"type":"VEC3","min":[0,0,0],"max":[1,1,1]},
            {"bufferView":0,"byteOffset":36,"componentType":5126,"count":3,"type":"VEC4"},
            {"bufferView":0,"byteOffset":84,"componentType":5121,"count":3,"type":"VEC4"}],
        "bufferViews":[{"buffer":0,"byteLength":96}],"buffers":[{"byteLength":96,"uri":"a.bin"}]}"#;
    std::fs::write(folder.path().join("a.gltf"), document).unwrap();
    assert_eq!(
        mesh(&folder.path().join("a.gltf")).unwrap().positions,
        Vec3::AXES.map(|axis| axis * 1.5 + Vec3::Z * 5.0)
    );
}

#[cfg(feature = "app")]
#[test]
fn a_photograph_that_was_taken_sideways_is_turned_upright() {
    use image::{ExtendedColorType, ImageEncoder};
    let (folder, mut file) = (tempfile::tempdir().unwrap(), Vec::new());
    let mut encoder = image::codecs::jpeg::JpegEncoder::new(&mut file);
    // One TIFF entry: the orientation 6, which is a quarter turn clockwise.
    encoder
        .set_exif_metadata(
            b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0".into(),
        )
        .unwrap();
    encoder
        .write_image(&[[255; 8], [0; 8]].concat().repeat(8), 16, 8, ExtendedColorType::L8)
        .unwrap();
    std::fs::write(folder.path().join("a.jpg"), file).unwrap();
    let picture = texture(&folder.path().join("a.jpg")).unwrap();
    assert!(
        picture.dimensions() == (8, 16) && picture[(4, 2)][0] > 200 && picture[(4, 13)][0] < 50
    );
}
