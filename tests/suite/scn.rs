//! Scenes of Princeton's COS 426.

use motes::{Scene, Simulation};

use crate::lab::*;

const MATERIAL: &str = "material 0 0 0  1 0.5 0  0 0 0  0 0 0  0 0 0  10 1 0\n";

/// Every command of the format.
const EVERYTHING: &str = include_str!("everything.scn");

fn everything(text: &str) -> Folder {
    Folder::with(&[
        ("all.scn", text),
        ("parts/more.scn", "mesh -1 cube.obj\nparticle 5 5 5 0 0 0 1 0 0 0 0 -1"),
        ("parts/cube.obj", CUBE),
    ])
}

fn run(files: &[(&str, &str)]) -> Simulation {
    Simulation::new(&Scene::open(Folder::with(files).path(files[0].0)).unwrap().0).unwrap()
}

#[test]
fn every_command_is_read() {
    let info = everything(EVERYTHING).json("info all.scn");
    assert_eq!(
        ["particles", "springs", "sources", "sinks", "obstacles", "lights"]
            .map(|key| info[key].as_u64().unwrap()),
        [3, 1, 1, 1, 7, 4]
    );
    assert_eq!(info["warnings"], serde_json::json!([]));
}

#[test]
fn a_file_as_people_save_it_and_its_conversion_run_to_the_same_bytes() {
    let folder = everything(EVERYTHING);
    let clean = folder.json("run all.scn --seconds 2");
    folder.motes("convert all.scn parts/all.ron", 0);
    assert_eq!(folder.json("run parts/all.ron --seconds 2"), clean);
    assert!(folder.read("parts/all.ron").contains(r#"file: "cube.obj""#));
    let messy = EVERYTHING
        .trim_end()
        .replace('\n', "\r\n\r\n")
        .replace("  ", "\t")
        .replace('/', "\\")
        .replace("sphere 0", "SPHERE 0.0");
    assert_eq!(everything(&format!("\u{feff}{messy}")).json("run all.scn --seconds 2"), clean);
}

#[test]
fn groups_move_scenery_row_by_row_and_leave_particles_alone() {
    let text = "particle_gravity 0 -10 0
        begin -1  1 0 0 0  0 1 0 -2  0 0 1 0  0 0 0 1
        begin -1  0 0 1 0  0 3 0 0  1 0 0 0  0 0 0 1
        box -1  -1 -1 -1  1 -0.5 1
        particle 0 0 0  0 0 0  1 0 0 0 0 -1
        end end";
    assert_near(run(&[("a.scn", text)]).until(2.0).position(), [0.0, -3.5, 0.0]);
}

#[test]
fn spring_ids_count_within_their_own_file() {
    let outer = "include b.scn\nparticle 0 0 0  0 0 0  1 1 0 0 0 -1\nparticle 3 0 0  0 0 0  1 0 0 0 0 -1\nparticle_spring 0 1 1 100 20";
    let mut world = run(&[("a.scn", outer), ("b.scn", "particle 9 9 9  0 0 0  1 0 0 0 0 -1")]);
    assert_near(world.until(5.0).position(), [1.0, 0.0, 0.0]);
    assert_near(world.positions()[0], [9.0; 3]);
}

#[test]
fn a_particle_that_starts_exactly_on_a_box_is_outside_it() {
    let text = "particle_gravity 0 -10 0\nbox -1  -9 -77.7 -9  9 0.3 9\nparticle 0 0.3 0  1 5 0  1 0 0 0 0 -1";
    let mut world = run(&[("a.scn", text)]);
    assert_near(world.until(0.5).position(), [0.5, 1.55, 0.0]);
    assert_near(world.until(2.0).position(), [2.0, 0.3, 0.0]);
}

#[test]
fn a_damaged_file_is_refused_with_its_line_and_cause() {
    for (text, message) in [
        ("\nsphere 0  0 0 0  1", "a.scn:2: material 0 is not defined"),
        ("sphere -1  0 0 zero  1", "a.scn:1: the centre should be a number, but is \"zero\""),
        ("sphere -1  0 0 0  1,5", "a.scn:1: the radius has a decimal comma"),
        ("sphere -1  0 0 0  nan", "a.scn:1: the radius should be a number"),
        ("sphere -1  0 0\n", "a.scn:1: the file ends where the centre"),
        ("\n\nmesh -1 lost.off", "a.scn:3: "),
        ("include lost.scn", "lost.scn: cannot be read"),
        ("include a.scn", "includes itself"),
        ("end", "a.scn:1: this `end` has no `begin`"),
        ("particle_spring 0 1 1 1 1", "a.scn:1: there is no particle 0"),
        (
            "particle 0 0 0  0 0 0  0 0 0 0 0 -1",
            "a.scn:1: a particle with mass 0 needs a mass, or `fixed`",
        ),
        ("particle_sink 1 1 0 0 torus", "a.scn:1: \"torus\" is not a shape"),
        ("\0\x05\x16\x07", "a.scn: is not a text file"),
    ] {
        let error =
            Scene::open(Folder::with(&[("a.scn", text)]).path("a.scn")).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn what_can_be_skipped_is_skipped_with_a_warning() {
    let text = format!(
        "{}coin 1 2 3 sphere\n 4 5\nbegin 0  1 0 0 0  0 1 0 0  0 0 1 0  0 0 0 1\nsphere -1 0 0 0 1",
        MATERIAL.replace("1 0\n", "1 lost.jpg\n")
    );
    let info = Folder::with(&[("a.scn", &text)]).json("info a.scn");
    assert_eq!(info["obstacles"], 1);
    for (index, message) in [
        "a.scn:1: the material is drawn without lost.jpg",
        "a.scn:2: \"coin\" is not a command",
        "a.scn:5: a `begin` has no `end`",
    ]
    .iter()
    .enumerate()
    {
        assert!(info["warnings"][index].as_str().unwrap().starts_with(message), "{info}");
    }
}

#[test]
fn a_file_comes_back_from_ron_whole_and_runs_to_the_same_bytes() {
    let awkward = "box 0  -9 -77.7 0.1  9.1 0.3 0.7\nparticle_source 1 0 0 1 0 -1  9 5 1.2345678  sphere 0 1 0  0.1
        begin -1  0 0 1 0  0 3 0 0  1 0 0 0  0 0 0 1  end";
    let folder = everything(&format!("{EVERYTHING}\n{awkward}"));
    folder.motes("convert all.scn all.ron", 0);
    assert_eq!(folder.motes("convert all.ron parts/back.scn", 0).1, "");
    for command in ["info {}", "run {} --seconds 2"] {
        let [before, after] =
            ["all.scn", "parts/back.scn"].map(|name| folder.json(&command.replace("{}", name)));
        assert_eq!(before, after);
    }
    assert!(folder.read("parts/back.scn").contains(".off"), "the course's viewer reads no OBJ");
    assert!(folder.motes("convert all.scn all.scn", 1).1.contains("reads it"));
}

#[test]
fn what_the_format_cannot_hold_is_listed_and_the_rest_is_written() {
    let nodes = r#""flag": Cloth(), "off": Gravity(muted: true), "pulse": Wave(offset: 50, amplitude: 0),
        "nozzle": Circle(radius: 0), "tilt": Frame(translate: (0, 1, 0), rotate: (0, 0, -90)),
        "jet": Source(shape: "nozzle", frame: "tilt", rate: "pulse", speed: 2, cone: 0, friction: 0.3, elasticity: 0),"#;
    let folder = Folder::with(&[(
        "a.ron",
        &scene_text(r#"about: "two\nbox lines", seed: 3"#, &format!("{nodes} {FLOOR} {GRAVITY}")),
    )]);
    let said = folder.motes("convert a.ron b.scn", 0).1;
    let losses = [
        "`settings` loses its seed",
        "`flag` is left out: the format has no Cloth",
        "`off` is muted, and is left out",
        "`jet` loses its friction",
        "`jet` keeps its rate as at time 0",
        "`floor` becomes a square of 10 m: the format has no plane",
    ];
    assert_eq!(said, losses.map(|loss| format!("warning: {loss}\n")).concat());

    // The first particle is born after 0.01 s, leaves along +X, and lands on the floor.
    let (scene, warnings) = Scene::open(folder.path("b.scn")).unwrap();
    let points = Simulation::new(&scene).unwrap().until(1.0).positions();
    assert!(warnings.is_empty() && points.len() == 50);
    assert_near(points[0], [1.98, 0.0, 0.0]);
}

#[test]
fn every_built_in_scene_is_written_as_a_file_that_opens() {
    let folder = Folder::with(&[]);
    for name in Scene::built_in_names() {
        folder.motes(&format!("convert {name} a.scn"), 0);
        let [before, after] = [name, "a.scn"].map(|scene| folder.json(&format!("info {scene}")));
        assert!(
            after["obstacles"] == before["obstacles"] && after["lights"] == before["lights"],
            "{name}"
        );
    }
}

#[test]
fn particles_with_a_texture_are_sprites_and_keep_their_springs() {
    let text = format!(
        "{}particle 9 9 9  0 0 0  1 1 0 0 0 0\nparticle 0 0 0  0 0 0  1 1 0 0 0 -1\nparticle 3 0 0  0 0 0  1 0 0 0 0 0
        particle_spring 1 2  1 100 20",
        MATERIAL.replace("1 0\n", "1 t.ppm\n")
    );
    let folder = Folder::with(&[("a.scn", &text), ("t.ppm", "P3 1 1 255 0 255 0")]);
    assert_eq!(folder.motes("convert a.scn b.scn", 0).1, "");
    for name in ["a.scn", "b.scn"] {
        let scene = Scene::open(folder.path(name)).unwrap().0;
        assert!(["draw: Sprites", "t.ppm"].iter().all(|part| scene.to_ron("a.ron").contains(part)));
        assert_near(Simulation::new(&scene).unwrap().until(5.0).positions()[1], [1.0, 0.0, 0.0]);
    }
}

#[test]
fn heavy_particles_with_no_force_are_told_of_attraction() {
    let pair = |mass| {
        format!(
            "particle 0 0 1  0 0 0  {mass} 0 0 0 0 -1\nparticle 0 0 -1  0 0 0  {mass} 0 0 0 0 -1\n"
        )
    };
    let falling = pair("1e11") + "particle_gravity 0 -1 0";
    let folder = Folder::with(&[
        ("heavy.scn", &pair("1e11")),
        ("light.scn", &pair("1")),
        ("falling.scn", &falling),
    ]);
    let is_told =
        |scene| folder.motes(&format!("run {scene} --seconds 0"), 0).1.contains("--attraction");
    assert_eq!(
        ["heavy.scn", "heavy.scn --attraction", "light.scn", "falling.scn"].map(is_told),
        [true, false, false, false]
    );
}
