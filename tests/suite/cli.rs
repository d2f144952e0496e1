//! The command line's names, outputs and exit codes, which scripts depend on.

use crate::lab::*;

fn drop_scene() -> Folder {
    Folder::with(&[(
        "drop.ron",
        &scene_text("", &(one("position: (0.1, 10, 0), mass: 2") + GRAVITY)),
    )])
}

#[test]
fn scenes_lists_each_built_in_scene_with_what_it_shows() {
    let listing = Folder::with(&[]).motes("scenes", 0).0;
    let names: Vec<_> = listing
        .lines()
        .map(|line| line.split_once("  ").filter(|(_, about)| about.trim().len() > 10).unwrap().0)
        .collect();
    assert_eq!(names, motes::Scene::built_in_names().collect::<Vec<_>>());
}

#[test]
fn info_counts_what_a_scene_has() {
    let folder = Folder::with(&[("half.ron", &scene_text("", r#""jet": Source()"#))]);
    let info = folder.json("info oscillator");
    assert_eq!(
        ["particles", "springs", "sources", "sinks", "obstacles"]
            .map(|key| info[key].as_u64().unwrap()),
        [2, 1, 0, 0, 0]
    );
    assert_within(info["stable_dt"].as_f64().unwrap(), 2.0 / (2.0 * 39.478_416_f64).sqrt(), 1e-6);
    let half = folder.json("info half.ron");
    assert!(half["stable_dt"].is_null());
    assert_eq!(half["warnings"][0], "`jet` is skipped: wire a shape to it");
}

#[test]
fn run_writes_the_last_state_and_a_row_for_each_step() {
    let folder = drop_scene();
    let summary = folder.json("run drop.ron --seconds 1.1 --dt 1/4 --set gravity.acceleration=(0,-2,0) --state state.csv --stats stats.csv");
    assert_eq!(
        (summary["steps"].as_u64(), summary["time"].as_f64(), summary["alive"].as_u64()),
        (Some(4), Some(1.0), Some(1))
    );
    assert_eq!(
        folder.read("state.csv"),
        "id,x,y,z,vx,vy,vz,mass,age\n0,0.1,9.0,0.0,0.0,-2.0,0.0,2.0,1.0\n"
    );
    let stats = folder.read("stats.csv");
    let rows: Vec<_> =
        stats.lines().map(|row| row.split(',').take(9).collect::<Vec<_>>().join(",")).collect();
    assert_eq!(rows[0], "t,alive,born,expired,absorbed,kinetic,gravitational,elastic,total");
    assert_eq!(
        (&*rows[1], &*rows[5], rows.len()),
        ("0.0,1,1,0,0,0.0,40.0,0.0,40.0", "1.0,1,1,0,0,4.0,36.0,0.0,40.0", 6)
    );
}

#[test]
fn each_integrator_can_be_named() {
    let (folder, names) = (
        Folder::with(&[]),
        "auto euler symplectic verlet midpoint rk4 adaptive backward-euler trapezoidal implicit-midpoint",
    );
    for (name, setting) in names.split(' ').zip(crate::integrators::ALL) {
        assert_eq!(
            folder.json(&format!("run oscillator --integrator {name}")),
            folder.json(&format!("run oscillator --set settings.integrator={setting}"))
        );
    }
}

#[test]
fn attraction_has_the_real_constant() {
    let folder = Folder::with(&[(
        "pair.ron",
        &scene_text("", r#""p": Particles(rows: [(mass: 1e6), (position: (2, 0, 0), mass: 1e6)])"#),
    )]);
    assert_within(
        folder.json("run pair.ron --attraction --seconds 0")["energy"].as_f64().unwrap(),
        -6.6743e-11 * 1e12 / 2.0,
        1e-6,
    );
}

#[test]
fn each_kind_of_failure_has_its_exit_code_and_says_why() {
    let folder = drop_scene();
    for (arguments, code, message) in [
        ("run missing.ron", 1, "missing.ron: cannot be read"),
        ("run fontain", 1, "`motes scenes` lists"),
        ("run drop.ron --set gravty.acceleration=1", 1, "the nearest is `gravity`"),
        ("run drop.ron --state nowhere/state.csv", 1, "nowhere/state.csv: cannot be written"),
        ("run drop.ron --integrator leapfrog", 2, "possible values"),
        ("run drop.ron --dt 0", 2, "must be a number from"),
        ("run drop.ron --set rate", 2, "NODE.FIELD=VALUE"),
        (
            "run oscillator --integrator euler --dt 1 --seconds 100 --state last.csv",
            3,
            "`spring` diverged",
        ),
        ("", 1, "`motes run`"),
    ] {
        let error = folder.motes(arguments, code).1;
        assert!(error.contains(message), "{arguments}: {error}");
    }
    assert_eq!(folder.names(), ["drop.ron", "last.csv"]);
    assert!(!folder.read("last.csv").contains("inf"));
}

#[test]
fn export_writes_a_file_for_each_frame_from_time_0_to_the_end() {
    let nodes = one("velocity: (1, 0, 0)")
        + r#""my #1\ncloth": Cloth(columns: 2, rows: 2, catches: false)"#;
    let folder = Folder::with(&[("a.ron", &scene_text("step: 0.5", &nodes))]);
    folder.motes("run a.ron --seconds 1 --fps 2.5 --export f%d.ply", 0);
    let first_x = |name| {
        folder
            .read(name)
            .split("end_header\n")
            .nth(1)
            .unwrap()
            .split(' ')
            .next()
            .unwrap()
            .to_owned()
    };
    assert_eq!(["f0.ply", "f1.ply", "f2.ply", "f3.ply"].map(first_x), ["0", "0.4", "0.8", "1"]);
    folder.motes("run a.ron --seconds 0 --export s%03d.obj", 0);
    assert!(
        folder.read("s000.obj").starts_with("o my__1_cloth\nv -0.75 2 -0.75\n")
            && folder.names().len() == 6
    );
    assert!(folder.motes("run a.ron --export one.obj", 1).1.contains("%04d"));
}

#[test]
fn bench_memory_has_no_allocation_counts_and_says_how_to_get_them() {
    let (output, note) = Folder::with(&[]).motes("bench memory --json", 0);
    let result: serde_json::Value = serde_json::from_str(&output).unwrap();
    for key in ["allocations_per_step", "bytes_allocated_per_step"] {
        assert!(result.get(key).unwrap().is_null());
    }
    assert!(note.lines().count() == 1 && note.contains("--example count_allocations"));
}

#[test]
fn a_ply_file_names_each_particle_by_small_numbers_and_can_have_z_up() {
    let nodes =
        one("") + r#""q": Particles(rows: [(), (position: (1, 2, 3), velocity: (4, 5, 6))])"#;
    let folder = Folder::with(&[("a.ron", &scene_text("", &nodes))]);
    for (option, motion) in [("", "1 2 3 4 5 6"), ("--ply-up z", "1 -3 2 4 -6 5")] {
        folder.motes(&format!("run a.ron --seconds 0 --export f%d.ply {option}"), 0);
        let text = folder.read("f0.ply");
        assert!(text.contains("property uint node\nproperty uint birth\nend_header\n"));
        let last = text.lines().last().unwrap();
        assert!(
            last.starts_with(&format!("{motion} 0 1000000000001 ")) && last.ends_with(" 255 1 1"),
            "{last}"
        );
    }
}

#[test]
#[cfg(all(feature = "app", target_os = "linux"))]
fn the_editor_with_no_display_names_the_commands_that_need_none() {
    let (_, error) = Folder::with(&[]).motes("", 1);
    assert!(error.contains("needs a display, and its window could not be opened or was lost"));
    assert!(error.contains("`motes render` and `motes run` need none"), "{error}");
}
