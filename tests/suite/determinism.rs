//! The same input gives the same bytes.

use motes::{Scene, Simulation};

use crate::lab::*;

/// Large enough for several chunks, with every solver at work.
fn busy(settings: &str) -> String {
    let nodes = format!(
        r#"{GRAVITY} {FLOOR}
        "ball": Sphere(centre: (0, 1, 0)), "obstacle": Obstacle(shape: "ball"),
        "spin": Frame(translate: (1, 0.5, 0), spin: (10, 200, 30)), "rock": Mesh(file: "motes:icosahedron.obj", scale: 0.4),
        "tumbler": Obstacle(shape: "rock", frame: "spin"),
        "jet": Source(shape: "ball", rate: 60000, friction: 0.2, lifetime: 0.4, lifetime_spread: 0.5),
        "smoke": Source(shape: "ball", rate: 30000, drag: 1, mass_spread: 0.5, seed: 1),
        "eddies": Turbulence(targets: ["smoke"]), "whirl": Vortex(targets: ["smoke"]),
        "splash": Source(shape: "ball", trigger: "dust", on: Hit, burst: 1, lifetime: 0.1),
        "dust": Fill(shape: "rock", pattern: Cloud, count: 2100), "pull": Attraction(targets: ["dust"], constant: 1e-4, softening: 0.01),
        "cloth": Cloth(columns: 27, rows: 13, centre: (0, 1.6, 0)), "pin": Pin(target: "cloth"), "rope": Rope()"#
    );
    scene_text(settings, &nodes)
}

#[test]
fn the_thread_count_and_the_instruction_set_change_nothing() {
    let folder = Folder::with(&[("auto.ron", &busy("")), ("rk4.ron", &busy("integrator: Rk4"))]);
    for scene in [
        "auto.ron",
        "rk4.ron",
        "fountain",
        "orbits",
        "drape",
        "flag",
        "jelly",
        "flock",
        "mud",
        "ride",
        "trampoline",
        "water-wheel",
        "chain-reaction",
        "dam-break",
        "hourglass",
        "honey",
    ] {
        let run = |options| folder.json(&format!("run {scene} --seconds 0.35 {options}"));
        let [one, three, scalar] = ["--threads 1", "--threads 3", "--threads 2 --no-simd"].map(run);
        assert_eq!([&one, &one], [&three, &scalar]);
    }
}

#[test]
fn a_snapshot_in_mid_impact_goes_on_to_the_same_bytes() {
    for name in ["paddle-wheel", "tear", "wrecking-ball", "chain-reaction", "sand-castle", "honey"]
    {
        let mut unbroken = Simulation::new(&Scene::built_in(name).unwrap()).unwrap();
        let mut snapshot = unbroken.advance(30).clone();
        let hashes: Vec<_> = (0..270).map(|_| unbroken.advance(1).hash()).collect();
        assert!(
            hashes[0] != hashes[1]
                && hashes.into_iter().all(|hash| snapshot.advance(1).hash() == hash)
        );
    }
}

#[test]
fn every_built_in_scene_runs_with_no_warning_and_something_moving() {
    for name in Scene::built_in_names() {
        let mut world = Simulation::new(&Scene::built_in(name).unwrap()).unwrap();
        assert!(world.until(0.7).stats().kinetic > 0.0 && world.warnings().is_empty(), "{name}");
    }
}

/// After a change that is meant to alter simulated bytes, raise the crate's version, and run this
/// with `UPDATE_HASHES=1`.
#[test]
fn every_built_in_scene_has_its_pinned_hash_after_two_seconds() {
    let line = |name| {
        let hash = Simulation::new(&Scene::built_in(name).unwrap()).unwrap().until(2.0).hash();
        format!("{name} {hash:016x}")
    };
    let found: Vec<_> = Scene::built_in_names().map(line).collect();
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/hashes.txt");
    if std::env::var_os("UPDATE_HASHES").is_some() {
        std::fs::write(path, found.join("\n") + "\n").unwrap();
    }
    assert_eq!(found, std::fs::read_to_string(path).unwrap().lines().collect::<Vec<_>>());
}
