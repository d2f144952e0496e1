//! Files of every release open whole, and a failure loses nothing.

use motes::{Scene, Simulation};

use crate::lab::*;

#[test]
fn a_scene_of_version_1_opens_whole() {
    let text = include_str!("../frozen/v1/scene.ron");
    let scene = Scene::from_ron(text, "a.ron").unwrap();
    assert_eq!(scene.to_ron("a.ron"), text);
    assert_eq!(Simulation::new(&scene).unwrap().until(1.0).warnings(), [""; 0]);
}

#[test]
fn a_take_of_version_1_opens_whole_and_plays_its_log() {
    let text = include_str!("../frozen/v1/take.ron");
    let take = Scene::from_ron(text, "a.ron").unwrap();
    assert_eq!(take.to_ron("a.ron"), text);
    // Half a second at 1 m/s², and then half at 9.81.
    assert_near(
        Simulation::new(&take).unwrap().until(1.0).velocities()[0],
        [0.0, -0.5 - G / 2.0, 0.0],
    );
}

#[test]
fn a_missing_mesh_is_a_problem_of_its_node_and_keeps_its_reference() {
    let folder = Folder::with(&[
        ("a.ron", &scene_text("", r#""rock": Mesh(file: "parts/gone.obj")"#)),
        ("out/other", ""),
    ]);
    assert!(
        folder.json("info a.ron")["warnings"][0].as_str().unwrap().starts_with("`rock` is skipped")
    );
    folder.motes("convert a.ron out/b.ron", 0);
    assert!(folder.read("out/b.ron").contains(r#"file: "../parts/gone.obj""#));
}

/// With the signal ignored, a write past the limit fails as on a full disk. Otherwise it kills.
#[cfg(unix)]
#[test]
fn a_full_disk_or_a_kill_in_the_middle_of_a_save_leaves_the_old_file() {
    for (trap, code) in [("trap '' XFSZ;", Some(1)), ("", None)] {
        let folder = Folder::with(&[("a.ron", "old")]);
        let mut shell = std::process::Command::new("sh");
        shell.args([
            "-c",
            &format!(r#"{trap} ulimit -c 0; ulimit -f 1; exec "$0" convert shapes a.ron"#),
            env!("CARGO_BIN_EXE_motes"),
        ]);
        let output = shell.current_dir(folder.path("")).output().unwrap();
        assert_eq!((output.status.code(), &*folder.read("a.ron")), (code, "old"));
        assert!(
            code.is_none()
                || (String::from_utf8_lossy(&output.stderr).contains("a.ron: cannot be written")
                    && folder.names().len() == 1)
        );
    }
}

#[test]
fn deep_nesting_is_refused_and_does_not_overflow_the_stack() {
    let deep = "(".repeat(100_000);
    for nodes in [
        format!(r#""a": Sphere(centre: {deep})"#),
        format!(r#""a": Expression(formula: "{}")"#, &deep[..999]),
    ] {
        assert!(
            Scene::from_ron(&scene_text("", &nodes), "a.ron")
                .unwrap_err()
                .to_string()
                .starts_with("a.ron:1: ")
        );
    }
}

#[cfg(feature = "app")]
#[test]
fn the_desktop_entry_names_this_program_and_has_its_icon() {
    let folder = Folder::with(&[]);
    folder.motes("desktop share", 0);
    let entry = folder.read("share/applications/motes.desktop");
    assert!(entry.starts_with("[Desktop Entry]") && entry.contains("motes\" %f\n"));
    assert_eq!(
        image::open(folder.path("share/icons/hicolor/256x256/apps/motes.png")).unwrap().width(),
        256
    );
    assert!(folder.motes("completions bash", 0).0.contains("--integrator"));
}

#[test]
fn scenes_and_mud_files_read_the_same_however_they_were_saved() {
    let files = [
        (
            "a.ron",
            "// é\n(version: 1,\nnodes: {\"p\": Particles(rows: [(mass: 2.5)]), \"g\": Gravity(),})\n",
        ),
        ("a.scn", "# é\nparticle 0 1 0  0 0 0  2.5 0 0 0 0 -1\nparticle_gravity 0 -9.8 0\n"),
        ("a.off", "OFF\n# é\n3 1 0\n-1 0 -1\n1 0 -1\n0 0 1\n3 0 1 2\n"),
        ("config", "0.1 # é\n10\n1\n100\n0.1\n0.2\n1\n0.5\n"),
        ("p0", "2\n0 0.01 0\n0 0 0\n0.1 0.01 0\n0 0 0\n"),
    ];
    let forms: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        |text| {
            format!("\u{feff}{}", text.trim().replace('\n', "\r\n\r\n").replace(' ', "\t")).into()
        },
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.chars().map(|latin| latin as u8).collect(),
    ];
    let [clean, others @ ..] = forms.map(|form| {
        let folder = Folder::with(&[]);
        files
            .iter()
            .for_each(|(name, text)| std::fs::write(folder.path(name), form(text)).unwrap());
        folder.motes("mud config a.off p%d", 0);
        (folder.json("run a.ron"), folder.json("run a.scn"), folder.read("p1"))
    });
    assert!(others.iter().all(|other| *other == clean));
}

#[test]
fn a_comma_or_a_fraction_is_never_read_as_something_else() {
    let folder = Folder::with(&[
        ("a.ron", &scene_text("", r#""a": Expression(formula: "0,5*t + 1,5")"#)),
        ("config", "1\n48/2\n"),
    ]);
    assert!(folder.motes("info a.ron", 1).1.contains("decimal comma"));
    assert!(folder.motes("run oscillator --dt 0,01", 2).1.contains("decimal comma"));
    assert!(folder.motes("mud config a.obj p%d", 1).1.contains("config:2:"));
}

#[test]
fn a_damaged_gltf_is_refused() {
    let gltf = |position: u32, count: u64| {
        format!(
            r#"{{"asset": {{"version": "2.0"}}, "scenes": [{{"nodes": [0]}}], "nodes": [{{"mesh": 0}}],
            "meshes": [{{"primitives": [{{"attributes": {{"POSITION": {position}}}}}]}}],
            "accessors": [{{"bufferView": 0, "componentType": 5126, "count": {count}, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 1]}}],
            "bufferViews": [{{"buffer": 0, "byteLength": 36}}], "buffers": [{{"byteLength": 36, "uri": "a.bin"}}]}}"#
        )
    };
    for (text, cause) in [(gltf(7, 3), "damaged"), (gltf(0, 4_000_000_000), "counts 4000000000")] {
        let folder = Folder::with(&[("a.gltf", &text), ("a.bin", &"0".repeat(36))]);
        assert!(folder.motes("convert a.gltf a.obj", 1).1.contains(cause));
    }
}

#[test]
fn a_frame_just_before_a_logged_edit_does_not_show_it() {
    let take = r#"(version: 1, nodes: {"rope": Rope(), "cloth": Cloth(columns: 2, rows: 2)},
        take: (engine: "0.1.0", steps: 6, log: [(3, Edit([Remove("rope")]))]))"#;
    let folder = Folder::with(&[("a.ron", take)]);
    folder.motes("run a.ron --export f%d.obj", 0);
    let lines = |name| folder.read(name).lines().count();
    assert!(lines("f1.obj") == lines("f0.obj") && lines("f2.obj") < lines("f0.obj"));
}

#[cfg(unix)]
#[test]
fn a_pipe_is_not_replaced_and_an_interrupt_leaves_no_draft() {
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Command, Stdio};
    let folder = Folder::with(&[]);
    Command::new("mkfifo").arg(folder.path("pipe")).status().unwrap();
    assert!(folder.motes("run oscillator --stats pipe", 1).1.contains("not a file"));

    // Under `nohup` it ignores the first of its two signals.
    for (launcher, signals, code, signal) in [
        ("env", "INT", Some(130), None),
        ("env", "HUP", None, Some(1)),
        ("nohup", "HUP TERM", None, Some(15)),
    ] {
        let mut motes = Command::new("env");
        motes.args([
            "--default-signal",
            launcher,
            env!("CARGO_BIN_EXE_motes"),
            "run",
            "curtain",
            "--seconds",
            "3000",
            "--stats",
        ]);
        let mut motes = motes.arg(folder.path("a.csv")).stdout(Stdio::null()).spawn().unwrap();
        let is_written = |name: &String| folder.path(name).metadata().unwrap().len() > 0;
        while !folder.names().iter().any(is_written) {
            assert!(motes.try_wait().unwrap().is_none());
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        let kill =
            format!("for signal in {signals}; do kill -$signal {}; sleep 0.1; done", motes.id());
        Command::new("sh").args(["-c", &kill]).status().unwrap();
        let status = motes.wait().unwrap();
        assert_eq!(
            (status.code(), status.signal(), folder.names()),
            (code, signal, vec!["pipe".into()])
        );
    }
}

#[cfg(unix)]
#[test]
fn an_output_spares_inputs_and_read_only_files_and_follows_a_dangling_link() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let scene = scene_text("", r#""mesh": Mesh(file: "m0.obj"), "wall": Obstacle(shape: "mesh")"#);
    let folder = Folder::with(&[("a.ron", &scene), ("m0.obj", CUBE), ("kept.csv", "kept")]);
    std::fs::set_permissions(folder.path("kept.csv"), PermissionsExt::from_mode(0o444)).unwrap();
    for (link, target) in
        [("scene.csv", "a.ron"), ("ahead.csv", "new.csv"), ("loop.csv", "loop.csv")]
    {
        symlink(target, folder.path(link)).unwrap();
    }
    for (output, cause) in [
        ("--stats scene.csv", "reads it"),
        ("--export m%d.obj", "reads it"),
        ("--state kept.csv", "read-only"),
        ("--state loop.csv", "circle"),
    ] {
        assert!(folder.motes(&format!("run a.ron {output}"), 1).1.contains(cause), "{output}");
    }
    assert_eq!(
        ["a.ron", "m0.obj", "kept.csv"].map(|name| folder.read(name)),
        [&scene, CUBE, "kept"]
    );
    folder.motes("run a.ron --stats ahead.csv", 0);
    assert!(folder.path("ahead.csv").is_symlink() && folder.read("new.csv").starts_with("t,"));
}

#[cfg(unix)]
#[test]
fn an_asset_that_is_named_through_a_link_is_saved_by_its_short_relative_path() {
    let folder = Folder::with(&[("real/parts/cube.obj", CUBE)]);
    std::os::unix::fs::symlink("real", folder.path("link")).unwrap();
    let mut scene = Scene::default();
    let mesh = motes::nodes::TriangleMesh::default().with_file(folder.path("link/parts/cube.obj"));
    scene.insert("mesh", mesh).unwrap();
    assert!(scene.to_ron(folder.path("link/a.ron")).contains(r#"file: "parts/cube.obj""#));
}
