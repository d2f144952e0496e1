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
