//! Measurements of a run: comparisons, probes, the balance of energy, takes and files of data.

use motes::{Scene, Simulation};

use crate::lab::*;

#[test]
fn compare_finds_each_order_and_which_runs_gain_energy() {
    let comparison = Folder::with(&[]).json("compare oscillator --seconds 1");
    let runs = |name: &str| {
        comparison["runs"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|run| run["integrator"] == name)
            .collect::<Vec<_>>()
    };
    for (name, order) in [("euler", 1.0), ("midpoint", 2.0), ("trapezoidal", 2.0)] {
        let runs = runs(name);
        let ratio = |field: &str| {
            libm::log2(runs[1][field].as_f64().unwrap() / runs[2][field].as_f64().unwrap())
        };
        assert_within(ratio("error") / ratio("dt"), order, 0.15);
        assert!(ratio("cost") < 0.0);
    }
    let drift =
        |name| runs(name)[0]["drift"].as_array().unwrap().last().unwrap()[1].as_f64().unwrap();
    assert!(drift("euler") > 100.0 * drift("rk4").abs() && drift("backward-euler") < 0.0);
}

#[test]
fn probes_give_the_tension_and_the_pin_force_of_a_hanging_weight() {
    let nodes = format!(
        r#"{GRAVITY} "p": Particles(rows: [(), (position: (0, -1, 0), mass: 2, drag: 20)]), "pin": Pin(target: "p", points: Listed, indices: [0]),
        "spring": Springs(from: "p", links: [(b: 1)]), "at": Probe(target: "p", index: 1), "pace": Probe(target: "p", index: 1, measures: Speed),
        "pull": Probe(target: "p", measures: Tension), "hold": Probe(target: "p", measures: PinForce)"#
    );
    let folder = Folder::with(&[("a.ron", &scene_text("", &nodes))]);
    folder.motes("run a.ron --stats a.csv", 0);
    let text = folder.read("a.csv");
    let mut cells =
        text.lines().next().unwrap().split(',').zip(text.lines().last().unwrap().split(','));
    let mut next =
        |name: &str| cells.find(|cell| cell.0 == name).expect(name).1.parse::<f32>().unwrap();
    assert_within(next("y:at"), -1.0 - 2.0 * G / 100.0, 1e-3);
    assert!(next("speed:pace") < 1e-3);
    assert_within(next("tension:pull"), 2.0 * G, 1e-3);
    assert_within(next("fy:hold"), 3.0 * G, 1e-3);
}

#[test]
fn what_births_bring_and_deaths_take_explains_the_total_energy() {
    let nodes =
        format!(r#"{GRAVITY} "ball": Sphere(), "jet": Source(shape: "ball", lifetime: 0.7)"#);
    let stats = start("", &nodes).until(3.0).stats();
    assert!(stats.removed > stats.total());
    assert_within(stats.supplied - stats.removed, stats.total(), 1e-4);
}

#[test]
fn an_orbit_keeps_its_angular_momentum() {
    let nodes = r#""p": Particles(rows: [(mass: 9), (position: (1, 0, 0), velocity: (0, 0, -2))]), "pull": Attraction(constant: 1)"#;
    let stats = start("", nodes).until(3.0).stats();
    assert_near(stats.angular_momentum.map(|part| part as f32).into(), [0.0, 2.0, 0.0]);
    assert_near(stats.momentum.map(|part| part as f32).into(), [0.0, 0.0, -2.0]);
}

#[test]
fn the_built_in_take_replays_to_its_hashes_and_a_changed_one_says_so() {
    let text = include_str!("../../scenes/tug.ron");
    let warnings = |text: &str| {
        Simulation::new(&Scene::from_ron(text, "tug.ron").unwrap()).unwrap().until(6.0).warnings()
    };
    assert!(text.contains("checkpoints") && warnings(text).is_empty());
    assert!(warnings(&text.replace("0.25", "0.26"))[0].contains("its hash does not match at step"));
}

#[test]
fn particles_export_as_ply_and_surfaces_as_a_cache_of_the_first_frame() {
    let folder = Folder::with(&[]);
    folder.motes("run hose --seconds 1 --fps 1 --export p%d.ply", 0);
    let ply = std::fs::read(folder.path("p1.ply")).unwrap();
    let header = String::from_utf8_lossy(&ply);
    for line in ["element vertex 300\n", " x\n", " id\n", " vx\n", " red\n", " age\n"] {
        assert!(header.contains(line), "{line}");
    }

    for name in ["c.pc2", "c%d.obj"] {
        folder.motes(&format!("run curtain --seconds 1 --fps 2 --export {name}"), 0);
    }
    let cache = std::fs::read(folder.path("c.pc2")).unwrap();
    let words = cache.strip_prefix(b"POINTCACHE2\0").unwrap().as_chunks().0;
    assert_eq!([0, 1, 4].map(|at| u32::from_le_bytes(words[at])), [1, 1600, 3]);
    let frames: String = (0..3).map(|frame| folder.read(&format!("c{frame}.obj"))).collect();
    let written =
        frames.lines().filter_map(|line| line.strip_prefix("v ")).flat_map(|line| line.split(' '));
    assert!(
        written
            .map(|word| word.parse::<f32>().unwrap())
            .eq(words[5..].iter().map(|&word| f32::from_le_bytes(word)))
    );
}
