//! What a program that embeds motes relies on. The examples of `docs/library.md` are doc tests.

use std::collections::BTreeMap;

use motes::nodes::{
    self, Cuboid, Gravity, Obstacle, Particles, Settings, SoftBody, Source, Sphere, TriangleMesh,
};
use motes::{Scene, Simulation};

use crate::lab::*;

fn scene(nodes: &str) -> Scene {
    Scene::from_ron(&scene_text("", nodes), "a.ron").unwrap()
}

#[test]
fn two_loads_of_one_file_are_equal_and_any_difference_shows() {
    let frozen = [include_str!("../frozen/v1/scene.ron"), include_str!("../frozen/v1/take.ron")];
    for text in frozen {
        assert_eq!(
            Scene::from_ron(text, "a.ron").unwrap(),
            Scene::from_ron(text, "a.ron").unwrap()
        );
    }
    assert!(Scene::built_in_names().all(|name| Scene::built_in(name) == Scene::built_in(name)));

    let wired = |shape| {
        scene(&format!(r#""a": Sphere(), "b": Sphere(), "wall": Obstacle(shape: "{shape}")"#))
    };
    assert_ne!(wired("a"), wired("b"));
    let take = |node| {
        let text = format!(
            r#"(version: 1, nodes: {{"a": Rope(), "b": Rope()}}, take: (engine: "0.1.0", steps: 6, log: [(3, Grip("{node}", 0, (0, 0, 0)))]))"#
        );
        Scene::from_ron(&text, "a.ron").unwrap()
    };
    assert!(
        take("a") == take("a")
            && take("a") != take("b")
            && take("a") != scene(r#""a": Rope(), "b": Rope()"#)
    );
}

#[test]
fn typed_nodes_make_the_scene_that_the_file_does() {
    let mut built = Scene::default();
    let shape = built.insert("box", Cuboid::default().with_size([1.0, 2.0, 3.0])).unwrap();
    let jet = built
        .insert(
            "jet",
            Source::default().with_shape(shape).with_aim(nodes::Aim::Direction).with_burst(7),
        )
        .unwrap();
    built.insert("gravity", Gravity::default().with_targets([jet])).unwrap();
    built.insert("pulse", nodes::Wave::default().with_amplitude(2.0)).unwrap();
    built.insert("rock", TriangleMesh::default().with_file("motes:icosahedron.obj")).unwrap();
    built.set("jet", "rate", r#""pulse""#).unwrap();
    built.update("jet", |jet: Source| jet.with_speed(9.0)).unwrap();
    let written = r#""box": Box(size: (1, 2, 3)), "jet": Source(shape: "box", aim: Direction, burst: 7, rate: "pulse", speed: 9),
        "gravity": Gravity(targets: ["jet"]), "pulse": Wave(amplitude: 2), "rock": Mesh(file: "motes:icosahedron.obj")"#;
    assert_eq!(built, scene(written));
}

#[test]
fn a_bad_change_is_refused_with_its_place_and_changes_nothing() {
    let mut simulation = start("", &(one("") + GRAVITY + r#""ball": Sphere()"#));
    let (before, hash) = (simulation.scene().clone(), simulation.hash());
    type Change = fn(&mut Scene) -> Result<(), motes::EditError>;
    let changes: [(Change, &str); 8] = [
        (|scene| scene.insert("p", Sphere::default()).map(drop), "the name `p` is taken"),
        (
            |scene| scene.insert("s", Sphere::default().with_radius(f32::NAN)).map(drop),
            "in `s`: `radius` must be",
        ),
        (
            |scene| scene.insert("o", Obstacle::default().with_shape(scene.id("p")?)).map(drop),
            "takes a wire of type Shape",
        ),
        (|scene| scene.insert("s", Settings::default()).map(drop), "has its settings already"),
        (
            |scene| scene.update("ball", |cuboid: Cuboid| cuboid),
            "`ball` is of kind Sphere, not Box",
        ),
        (
            |scene| {
                scene.update("ball", |ball: Sphere| ball.with_centre([1.0; 3]).with_radius(-1.0))
            },
            "`radius` must be",
        ),
        (
            |scene| scene.remove("gravity").and_then(|()| scene.remove("bal")),
            "the nearest is `ball`",
        ),
        (|scene| scene.set("settings", "step", "0.5"), "cannot change during a run"),
    ];
    for (change, message) in changes {
        let error = simulation.edit(change).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
        assert!(*simulation.scene() == before && simulation.hash() == hash);
    }
    assert!(simulation.grip(5, [0.0; 3]).is_err() && simulation.grip(0, [f32::NAN; 3]).is_err());
}

#[test]
fn a_mesh_from_memory_works_as_one_from_a_file_and_is_saved() {
    let corners = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    let (shape, _folder) =
        mesh("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n", "");
    let from_file =
        start("", &format!(r#"{shape} "toy": SoftBody(shape: "shape"), {FLOOR} {GRAVITY}"#))
            .until(1.0)
            .hash();

    let mut built = scene(&format!("{FLOOR} {GRAVITY}"));
    let shape = built
        .insert(
            "shape",
            TriangleMesh::from_triangles(&corners, &[[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]),
        )
        .unwrap();
    built.insert("toy", SoftBody::default().with_shape(shape)).unwrap();
    assert_eq!(Simulation::new(&built).unwrap().until(1.0).hash(), from_file);
    assert_eq!(Scene::from_ron(&built.to_ron("a.ron"), "a.ron").unwrap(), built);

    built.insert("bad", TriangleMesh::from_triangles(&corners, &[[0, 1, 2], [0, 1, 4]])).unwrap();
    assert_eq!(
        Simulation::new(&built).unwrap().warnings(),
        ["`bad` is skipped: face 1 names vertex 4, but it has 4, counted from 0"]
    );
}

#[test]
fn ids_last_and_still_rise_when_other_nodes_come_and_go() {
    let mut simulation = start(
        "",
        r#""early": Rope(muted: true), "a": Rope(segments: 2), "b": Rope(segments: 3, from: (0, 5, 0))"#,
    );
    let of_b = |simulation: &Simulation| -> BTreeMap<_, _> {
        assert!(simulation.particles().map(|particle| particle.id).is_sorted_by(|a, b| a < b));
        simulation
            .particles()
            .filter(|particle| particle.node == "b")
            .map(|particle| (particle.id, particle.position))
            .collect()
    };
    let before = of_b(&simulation);
    simulation
        .edit(|scene| {
            scene.insert("late", Particles::default().with_rows([nodes::Particle::default()]))
        })
        .unwrap();
    assert_eq!(of_b(&simulation), before);
    simulation.edit(|scene| scene.set("early", "muted", "false")).unwrap();
    assert_eq!(of_b(&simulation), before);
    simulation.edit(|scene| scene.remove("a")).unwrap();
    assert_eq!(of_b(&simulation), before);
}

#[test]
fn another_load_of_the_scene_takes_over_with_the_particles_kept() {
    let mut simulation = start("", &(one("") + GRAVITY));
    simulation.until(1.0).edit(|old| Ok(std::mem::replace(old, scene(&one(""))))).unwrap();
    assert_near(simulation.until(2.0).velocity(), [0.0, -G, 0.0]);
}

#[test]
fn an_input_ends_the_replay_of_a_take_and_a_snapshot_brings_it_back() {
    let mut simulation =
        Simulation::new(&Scene::from_ron(include_str!("../frozen/v1/take.ron"), "a.ron").unwrap())
            .unwrap();
    let snapshot = simulation.advance(1).snapshot();
    simulation.edit(|_| Ok(())).unwrap();
    assert_near(simulation.until(1.0).velocities()[0], [0.0, -1.0, 0.0]);
    simulation.restore(&snapshot);
    assert_near(simulation.until(1.0).velocities()[0], [0.0, -0.5 - G / 2.0, 0.0]);
}

#[test]
fn a_step_that_diverges_leaves_the_last_good_state_with_its_edits() {
    let nodes = r#""p": Particles(rows: [(fixed: true), (position: (2, 0, 0))]), "spring": Springs(from: "p", links: [(b: 1, stiffness: 400)])"#;
    let mut simulation = start("", nodes);
    simulation.advance(100).edit(|scene| scene.set("settings", "integrator", "Euler")).unwrap();
    let mut good = simulation.hash();
    while simulation.step().is_ok() {
        good = simulation.hash();
    }
    assert!(simulation.steps() > 200 && simulation.hash() == good);
    assert!(simulation.step().is_err() && simulation.hash() == good);
}

#[test]
fn hits_come_at_the_times_of_the_bounces_on_either_path_and_change_no_result() {
    for settings in BOTH_PATHS {
        let nodes = one("position: (0, 4.905, 0), elasticity: 0.5") + FLOOR + GRAVITY;
        let (mut simulation, mut times) = (start(settings, &nodes), Vec::new());
        simulation.record_hits(true);
        while simulation.time() < 2.6 {
            simulation.step().unwrap();
            assert!(
                simulation
                    .hits()
                    .all(|hit| (hit.id, hit.other, hit.normal) == (0, "floor", [0.0, 1.0, 0.0]))
            );
            times.extend(simulation.hits().map(|hit| hit.time));
        }
        assert_eq!(times.len(), 3);
        times
            .into_iter()
            .zip([1.0, 2.0, 2.5])
            .for_each(|(time, wanted)| assert_within(time, wanted, 1e-4));
    }
    for name in ["fountain", "sparks", "drape"] {
        let mut plain = Simulation::new(&Scene::built_in(name).unwrap()).unwrap();
        let mut recording = plain.clone();
        recording.record_hits(true);
        assert_eq!(recording.advance(40).hash(), plain.advance(40).hash());
        assert_eq!(plain.hits().count(), 0);
    }
}

/// A program written against the first release may rely on any of these.
#[test]
fn a_simulation_can_be_sent_shared_and_unwound_through() {
    fn check<
        T: Send
            + Sync
            + Unpin
            + Clone
            + std::fmt::Debug
            + std::panic::UnwindSafe
            + std::panic::RefUnwindSafe,
    >(
        value: &T,
    ) -> T {
        value.clone()
    }
    let mut simulation = check(&start("", &(one("") + GRAVITY)));
    check(simulation.scene());
    let velocity = std::thread::spawn(move || simulation.until(1.0).velocity()).join().unwrap();
    assert_near(velocity, [0.0, -G, 0.0]);
}
