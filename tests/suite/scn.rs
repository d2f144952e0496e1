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
