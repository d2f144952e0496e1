//! Mud's physics, and the batch pipeline from a frame file to meshes.

use std::collections::BTreeMap;

use glam::Vec3;
use proptest::prelude::*;

use crate::lab::*;

#[test]
fn mud_keeps_its_momentum_in_free_flight() {
    let mut world = start(
        "",
        r#""ball": Sphere(radius: 0.3), "mud": Mud(),
        "heavy": Fill(shape: "ball", pattern: Cloud, count: 150, scatter: 2, velocity: (1, 0, 0), mass: 3),
        "light": Fill(shape: "ball", pattern: Cloud, count: 150, scatter: 2, velocity: (0, 0, -2), seed: 1)"#,
    );
    let (before, after) = (world.stats(), world.until(2.0).stats());
    assert!(glam::DVec3::from(after.momentum).distance(before.momentum.into()) < 1e-2);
    assert!((after.kinetic / before.kinetic - 1.0).abs() > 0.1);
}

#[test]
fn a_pair_swings_at_its_analytic_frequency() {
    let nodes = r#""p": Particles(rows: [(mass: 2), (position: (1.1, 0, 0), mass: 2)]),
        "mud": Mud(stiffness: 100, rest: 1, radius: 2, damping: 0)"#;
    let mut world = start(r#"step: "1/1000""#, nodes);
    for _ in 0..3000 {
        let points = world.advance(1).positions();
        // ω = √(2k/m) = 10 rad/s.
        let expected = 1.0 + 0.1 * libm::cos(10.0 * world.time());
        assert!((f64::from(points[1].x - points[0].x) - expected).abs() < 1e-3);
    }
}

#[test]
fn a_slider_stops_where_coulombs_law_says() {
    let (floor, _folder) = mesh("v -9 0 -9\nv -9 0 9\nv 9 0 9\nv 9 0 -9\nf 1 2 3 4", "");
    let nodes = format!(
        r#"{GRAVITY} {floor} "floor": Obstacle(shape: "shape"), "mud": Mud(friction: 0.4), {}"#,
        one("position: (0, 1e-5, 1), velocity: (3, 0, 0)")
    );
    let mut world = start(r#"step: "1/600""#, &nodes);
    assert_within(world.until(2.0).position().x, 3.0 * 3.0 / (2.0 * 0.4 * G), 0.005);
    assert_eq!(world.velocity(), Vec3::ZERO);
}

proptest! {
    #![proptest_config(seeded(12))]

    /// The initial energy bounds the motion, whereas an unstable step would grow without bound.
    #[test]
    fn the_chosen_step_is_stable_and_nothing_passes_through_the_mesh(
        stiffness in 1.0..4.0_f64, damping in -1.0..1.5_f64, mass in -1.0..1.0_f64, spacing in 0.045..0.1_f64,
    ) {
        let [stiffness, damping, mass] = [stiffness, damping, mass].map(libm::exp10);
        let (cube, _folder) = mesh(CUBE, "scale: 0.3");
        let mut world = start("", &format!(
            r#"{GRAVITY} {cube} "walls": Obstacle(shape: "shape"), "ball": Sphere(radius: 0.17),
            "fill": Fill(shape: "ball", spacing: {spacing}, mass: {mass}, velocity: (9, -9, 9)),
            "mud": Mud(stiffness: {stiffness}, damping: {damping})"#
        ));
        let energy = |world: &motes::Simulation| {
            let points = world.positions();
            let lengths = points.iter().enumerate().flat_map(|(a, point)| points[..a].iter().map(|other| f64::from(point.distance(*other))));
            let stored = lengths.map(|length| length.min(0.11) - 0.1).map(|stretch| stiffness * stretch * stretch / 2.0);
            world.stats().total() + stored.sum::<f64>()
        };
        let at_first = energy(&world);
        for _ in 0..40 {
            prop_assert!(energy(world.advance(1)) < 1.1 * at_first);
            prop_assert!(world.positions().iter().all(|point| point.abs().max_element() < 0.3));
        }
    }
}

fn example() -> Folder {
    Folder::with(&[
        ("config", &include_str!("../../docs/mud/config.txt").replacen('3', "1", 1)),
        ("ramp.obj", include_str!("../../docs/mud/ramp.obj")),
        ("p0000", include_str!("../../docs/mud/particles0000")),
    ])
}

#[test]
fn the_example_falls_as_one_ball_and_slumps_with_nothing_spilt() {
    let folder = example();
    folder.motes("mud config ramp.obj p%04d", 0);
    let [first, falling, last] = [0, 5, 24].map(|frame| {
        let text = folder.read(&format!("p{frame:04}"));
        let numbers: Vec<f32> =
            text.split_whitespace().skip(1).map(|word| word.parse().unwrap()).collect();
        numbers.chunks(6).map(Vec3::from_slice).collect::<Vec<_>>()
    });
    let drop = Vec3::Y * (G / 2.0 * (5.0 / 24.0) * (5.0 / 24.0));
    assert!(first.iter().zip(&falling).all(|(from, to)| (from - drop).distance(*to) < 0.005));
    assert!(last.iter().all(|point| (0.0..0.5).contains(&point.y) && point.z.abs() < 1.0));
}

#[test]
fn a_restart_from_any_frame_writes_the_same_bytes() {
    let folder = example();
    let frames = || (0..=24).map(|frame| folder.read(&format!("p{frame:04}"))).collect::<Vec<_>>();
    folder.motes("mud config ramp.obj p%04d", 0);
    let unbroken = frames();
    assert!(folder.names().len() == 27 && unbroken[23] != unbroken[24]);
    for start in 1..24 {
        (start + 1..=24)
            .for_each(|frame| std::fs::remove_file(folder.path(&format!("p{frame:04}"))).unwrap());
        folder.motes(&format!("mud config ramp.obj p%04d {start} --threads {}", 1 + start % 3), 0);
        assert!(frames() == unbroken, "from frame {start}");
    }
}

#[test]
fn the_surface_is_closed_and_converts_to_rib() {
    let folder = example();
    folder.motes("mud config ramp.obj p%04d", 0);
    folder.motes("surface p%04d -o m%04d.obj --radius 0.06", 0);
    for frame in 0..=24 {
        // Each edge is crossed as often one way as the other.
        let mut crossings = BTreeMap::new();
        for face in folder
            .read(&format!("m{frame:04}.obj"))
            .lines()
            .filter_map(|line| line.strip_prefix("f "))
        {
            let corners: Vec<u32> = face
                .split(' ')
                .map(|corner| corner.split('/').next().unwrap().parse().unwrap())
                .collect();
            for (a, b) in [(0, 1), (1, 2), (2, 0)].map(|(a, b)| (corners[a], corners[b])) {
                *crossings.entry((a.min(b), a.max(b))).or_insert(0) += if a < b { 1 } else { -1 };
            }
        }
        assert!(crossings.len() > 1000 && crossings.values().all(|&sum| sum == 0), "frame {frame}");
    }
    std::fs::write(folder.path("camera.rib"), "Projection \"perspective\"\n").unwrap();
    folder.motes("convert m%04d.obj m%04d.rib --camera camera.rib", 0);
    let rib = folder.read("m0024.rib");
    assert!(
        ["Projection", "WorldBegin", "LightSource", "PointsPolygons", "\"N\"", "WorldEnd"]
            .map(|word| rib.find(word).unwrap())
            .is_sorted()
    );
}

#[test]
fn a_whole_rib_frame_has_its_scenery_where_the_scene_puts_it() {
    let nodes = r#""tri": Triangle(), "up": Frame(translate: (0, 2, 0)), "red": Look(colour: (1, 0, 0)),
        "roof": Obstacle(shape: "tri", frame: "up", look: "red")"#;
    let folder = Folder::with(&[
        ("a.ron", &scene_text("", nodes)),
        ("cube.obj", CUBE),
        ("c.rib", "Projection \"perspective\""),
    ]);
    folder.motes("convert cube.obj a.rib --camera c.rib --scenery a.ron --scenery cube.obj", 0);
    let rib = folder.read("a.rib").split_whitespace().collect::<Vec<_>>().join(" ");
    let roof = r#"AttributeBegin Color [1 0 0] Surface "matte" PointsPolygons [ 3 ] [ 0 1 2 ] "P" [ 0 2 0 0 2 1 1 2 0 ] AttributeEnd"#;
    assert!(["WorldBegin", roof, "WorldEnd"].map(|part| rib.find(part).unwrap()).is_sorted());
    assert_eq!(rib.matches("PointsPolygons").count(), 3);
    assert!(
        folder
            .motes("convert cube.obj a.rib --camera c.rib --scenery oscillator", 1)
            .1
            .contains("no obstacle")
    );
}

#[test]
fn a_bad_file_names_its_line_and_nothing_is_written() {
    for (name, text, message) in [
        ("p0000", "2\n0 0 0\n0 0 0\n1 1 1\n", "p0000:4: the file ends after 1 of the 2"),
        ("p0000", "1\n0 0 0\n0 0 0\n1 1 1\n", "p0000:4: there are more particles than the 1"),
        (
            "p0000",
            "1\n0 0 0\n0 x 0\n",
            "p0000:3: a velocity should be three numbers, but has \"x\"",
        ),
        (
            "p0000",
            "1\n0,5 0 0\n0 0 0\n",
            "p0000:2: a position should be three numbers, but has 4: if it has a decimal comma",
        ),
        ("p0000", "99999999999999\n", "p0000:1: the file ends after 0"),
        ("config", "1\n24\n", "config:2: the file ends where the mass should be"),
        ("config", "1\n24\n0,2\n", "config:3: the mass has a decimal comma"),
        ("config", "1\nfast\n", "config:2: the frame rate should be a number"),
    ] {
        let folder = example();
        std::fs::write(folder.path(name), text).unwrap();
        let said = folder.motes("mud config ramp.obj p%04d", 1).1;
        assert!(said.contains(message) && folder.names().len() == 3, "{said}");
    }
}

#[test]
fn mud_of_light_particles_takes_long_substeps_to_the_answer_of_short_ones() {
    let [implicit, explicit] = [0.0, 4e-6].map(|step| {
        let nodes = format!(
            r#""box": Box(size: (0.24, 0.24, 0.24)), "fill": Fill(shape: "box", spacing: 0.08, mass: 0.001, scatter: 1), "mud": Mud(step: {step}),"#
        );
        let mut world = start("", &nodes);
        let momentum = world.stats().momentum;
        let stats = world.advance(2).stats();
        (0..3).for_each(|axis| assert!((stats.momentum[axis] - momentum[axis]).abs() < 1e-5));
        (world.positions(), stats.elastic)
    });
    assert!(implicit.0 != explicit.0);
    assert!(implicit.0.iter().zip(explicit.0).all(|(a, b)| a.distance(b) < 1e-3));
    assert_within(implicit.1, explicit.1, 0.05);
}
