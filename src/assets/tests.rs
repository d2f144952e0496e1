//! The same square, in every format that meshes load from.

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
        ("a.gltf", gltf.as_bytes()),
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
    ] {
        let error = read(name, text).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn two_files_with_one_content_share_a_mesh() {
    assert!(Arc::ptr_eq(&read("a.obj", OBJ).unwrap(), &read("b.obj", OBJ).unwrap()));
}
