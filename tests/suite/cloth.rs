//! Cloth: its weight, its contact with everything, wind and tearing.

use glam::{DVec3, Vec3};
use motes::{Scene, Simulation};

use crate::lab::*;

/// A square metre, level, with its middle at this height.
fn sheet(name: &str, height: f32, side: u32, fields: &str) -> String {
    format!(
        r#""{name}": Cloth(centre: (0, {height}, 0), across: (1, 0, 0), along: (0, 0, 1), columns: {side}, rows: {side}, {fields}),"#
    )
}

type Triangle = [DVec3; 3];

/// The triangles of each frame that `motes run --export` writes.
fn exported(scene: &str, options: &str) -> Vec<Vec<Triangle>> {
    let folder = Folder::with(&[("a.ron", &scene_text("", scene))]);
    folder.motes(
        &format!(
            "run {} --fps 60 --export f%04d.obj {options}",
            if scene.contains(':') { "a.ron" } else { scene }
        ),
        0,
    );
    let read = |name: &String| {
        let text = folder.read(name);
        let rows = |keyword| {
            text.lines()
                .filter_map(move |line| line.strip_prefix(keyword))
                .map(|rest: &str| rest.split(' ').map(|word| word.split('/').next().unwrap()))
        };
        let points: Vec<_> = rows("v ")
            .map(|words| {
                DVec3::from_slice(
                    &words.map(|word| word.parse::<f32>().unwrap().into()).collect::<Vec<_>>(),
                )
            })
            .collect();
        rows("f ")
            .map(|words| {
                words
                    .map(|word| points[word.parse::<usize>().unwrap() - 1])
                    .collect::<Vec<_>>()
                    .try_into()
                    .unwrap()
            })
            .collect()
    };
    folder.names().iter().filter(|name| name.ends_with(".obj")).map(read).collect()
}

fn sides([a, b, c]: Triangle) -> [[DVec3; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

/// Edges that pass through a triangle that they do not touch, by the signs of five volumes.
fn crossings(triangles: &[Triangle]) -> usize {
    // On a flat sheet the volumes are zero, so their signs must be exact.
    let volume = |a: DVec3, b: DVec3, c: DVec3, d: DVec3| {
        let [a, b, c, d] = [a, b, c, d].map(|DVec3 { x, y, z }| robust::Coord3D { x, y, z });
        robust::orient3d(a, b, c, d)
    };
    let pierces = |[p, q]: [DVec3; 2], face @ [a, b, c]: Triangle| {
        let turns = sides(face).map(|[from, to]| volume(p, q, from, to));
        !face.contains(&p)
            && !face.contains(&q)
            && volume(a, b, c, p) * volume(a, b, c, q) < 0.0
            && (turns.iter().all(|&turn| turn > 0.0) || turns.iter().all(|&turn| turn < 0.0))
    };
    let mut boxes: Vec<_> = triangles
        .iter()
        .map(|&face @ [a, b, c]| (a.min(b).min(c), a.max(b).max(c), face))
        .collect();
    boxes.sort_by(|a, b| a.0.x.total_cmp(&b.0.x));
    let against_later = |(index, first): (usize, &(DVec3, DVec3, Triangle))| {
        let near = boxes[index + 1..]
            .iter()
            .take_while(|other| other.0.x <= first.1.x)
            .filter(|other| (other.0.cmple(first.1) & first.0.cmple(other.1)).all());
        near.filter(|other| {
            [(first.2, other.2), (other.2, first.2)]
                .iter()
                .any(|&(a, b)| sides(a).iter().any(|&side| pierces(side, b)))
        })
        .count()
    };
    boxes.iter().enumerate().map(against_later).sum()
}

#[test]
fn a_square_metre_weighs_the_same_on_any_grid() {
    for side in [10, 37, 100] {
        // It hangs from two spring balances, each of 100 N/m.
        let nodes = format!(
            r#"{GRAVITY} "cloth": Cloth(centre: (0, -0.5, 0), across: (1, 0, 0), along: (0, -1, 0), columns: {side}, rows: {side}, damping: 4),
            "hooks": Particles(rows: [(position: (-0.5, 1, 0), fixed: true), (position: (0.5, 1, 0), fixed: true)]),
            "balances": Springs(from: "hooks", to: "cloth", links: [(a: 0, b: 0), (a: 1, b: {})])"#,
            side - 1
        );
        let mut world = start("", &nodes);
        let points = world.until(1.5).positions();
        assert_within(
            world
                .particles()
                .filter(|point| point.node == "cloth")
                .map(|point| f64::from(point.mass))
                .sum::<f64>(),
            0.2,
            1e-5,
        );
        // The top edge buckles, so the springs lean.
        let lift = |corner: usize, x: f32| {
            let spring = Vec3::new(x, 1.0, 0.0) - points[corner];
            100.0 * (spring - spring.normalize()).y
        };
        assert_within(lift(0, -0.5) + lift(side - 1, 0.5), 1.962, 0.02);
    }
}

#[test]
fn scaling_mass_stiffness_and_damping_together_changes_no_motion() {
    let swing = |k: f32| {
        let fields = format!(
            "density: {}, stretch: {}, shear: {}, bend: {}, damping: {}",
            0.25 * k,
            512.0 * k,
            8.0 * k,
            k / 1024.0,
            0.125 * k
        );
        start(
            "",
            &format!(
                r#"{} "pin": Pin(target: "cloth"), {GRAVITY}"#,
                sheet("cloth", 0.0, 16, &fields)
            ),
        )
        .until(1.0)
        .positions()
    };
    assert_eq!(swing(1.0), swing(1024.0));
}

#[test]
fn an_elastic_sheet_stretches_as_its_stiffness_says_on_either_solver() {
    for solver in ["Constraints", "Springs"] {
        let cloth = format!(
            r#""cloth": Cloth(centre: (0, -0.5, 0), across: (1, 0, 0), along: (0, -1, 0), columns: 8, rows: 8, stretch: 20, shear: 0, damping: 4, give: 1, solver: {solver}),"#
        );
        // A hanging sheet extends by its weight over twice its stiffness.
        let mut world =
            start("", &format!(r#"{cloth} "pin": Pin(target: "cloth", points: Edge), {GRAVITY}"#));
        assert_within(-1.0 - world.until(3.0).position().y, 0.2 * G / 40.0, 0.02);
    }
}

#[test]
fn one_sheet_dropped_on_another_never_crosses_it() {
    let upper = r#""upper": Cloth(centre: (0.0333, 1.2, 0.0333), across: (1, 0, 0), along: (0, 0, 1), columns: 16, rows: 16, collides: true),"#;
    let nodes = |collides| {
        format!(
            r#"{} {upper} "pins": Pin(target: "lower", points: Corners), {GRAVITY}"#,
            sheet("lower", 0.0, 16, &format!("give: 0.1, stretch: 300, collides: {collides}"))
        )
    };
    let frames = exported(&nodes(true), "--seconds 1.5");
    assert!(frames.iter().all(|frame| crossings(frame) == 0));
    assert!(
        frames[90].iter().flatten().all(|point| point.y > -0.5),
        "the upper sheet should lie on the lower"
    );
    assert!(
        exported(&nodes(false), "--seconds 1").iter().any(|frame| crossings(frame) > 0),
        "the check should see crossings when there are some"
    );
}

#[test]
fn the_pile_has_no_edge_through_a_triangle_on_any_frame() {
    let frames = exported("cloth-pile", "");
    assert_eq!(frames.len(), 181);
    assert_eq!(frames.iter().position(|frame| crossings(frame) > 0), None);
    assert!(frames[180].iter().flatten().all(|point| (0.0..0.4).contains(&point.y)));
}

#[test]
fn the_curtain_swings_down_with_under_one_percent_of_stretch_on_every_frame() {
    let frames = exported("curtain", "");
    let lengths = |frame: &[Triangle]| {
        frame.iter().flat_map(|&face| sides(face)).map(|[a, b]| a.distance(b)).collect::<Vec<_>>()
    };
    let rest = lengths(&frames[0]);
    for (number, frame) in frames.iter().enumerate() {
        let stretch = lengths(frame)
            .iter()
            .zip(&rest)
            .map(|(length, rest)| (length / rest - 1.0).abs())
            .sum::<f64>()
            / rest.len() as f64;
        assert!(stretch < 0.01, "{stretch} on frame {number}");
    }
    assert_within(
        2.0 - frames.iter().flatten().flatten().map(|point| point.y).fold(2.0, f64::min),
        1.5,
        0.02,
    );
}

#[test]
fn no_obstacle_shows_through_a_coarse_cloth() {
    type Case = (&'static str, fn(DVec3) -> bool);
    let cases: [Case; 4] = [
        ("Sphere(radius: 0.2)", |p| p.length() >= 0.2),
        ("Box(size: (0.3, 0.3, 0.3))", |p| p.abs().max_element() >= 0.15),
        ("Cone(radius: 0.2, height: 0.4)", |p| {
            p.y < -0.2 || p.with_y(0.0).length() >= (0.2 - p.y) / 2.0
        }),
        (r#"Mesh(file: "motes:icosahedron.obj", scale: 0.25)"#, |p| p.length() >= 0.25 * 0.7946),
    ];
    for (shape, outside) in cases {
        // Eleven cells of 9 cm, too thin for their thickness to help.
        let nodes = format!(
            r#"{} "shape": {shape}, "obstacle": Obstacle(shape: "shape"), {GRAVITY}"#,
            sheet("cloth", 0.3, 12, "thickness: 0.004, friction: 1")
        );
        let frames = exported(&nodes, "--seconds 1");
        let weights = || {
            (0..=8).flat_map(|i| (0..=8 - i).map(move |j| (f64::from(i) / 8.0, f64::from(j) / 8.0)))
        };
        let worst = frames.iter().position(|frame| {
            frame
                .iter()
                .any(|&[a, b, c]| weights().any(|(u, v)| !outside(a + (b - a) * u + (c - a) * v)))
        });
        assert_eq!(worst, None, "{shape}");
        assert!(
            frames[60].iter().flatten().any(|point| point.y > 0.1),
            "the cloth should stay on {shape}"
        );
    }
}

#[test]
fn a_turning_sphere_turns_the_cloth_on_it() {
    let mut world = Simulation::new(&Scene::built_in("drape").unwrap()).unwrap();
    let bearing = |point: Vec3| glam::vec2(point.x, -point.z);
    // Once the cloth has settled, static friction carries it round at the sphere's 100°/s.
    let before = bearing(world.until(3.0).positions()[13 * 26 + 15]);
    assert_within(
        before.angle_to(bearing(world.until(4.0).positions()[13 * 26 + 15])).to_degrees(),
        100.0,
        0.02,
    );
}

#[test]
fn loose_particles_bounce_off_cloth_and_push_it() {
    let bullet =
        one("position: (0.01, 1, 0.02), velocity: (0, -200, 0), mass: 1e-7, elasticity: 0.5");
    assert_near(
        start("", &(sheet("cloth", 0.0, 8, "") + &bullet)).advance(1).velocity(),
        [0.0, 100.0, 0.0],
    );

    let ball = one("position: (0.01, 0.2, 0.02), velocity: (0, -2, 0), mass: 0.01");
    let mut world = start("", &(sheet("cloth", 0.0, 8, "damping: 0") + &ball));
    let momentum = world
        .until(0.5)
        .particles()
        .map(|particle| particle.mass * particle.velocity[1])
        .sum::<f32>();
    assert!(world.velocity().y > -1.0 && (momentum + 0.02).abs() < 1e-4, "{momentum}");

    let rain = r#""cloud": Circle(centre: (0, 1, 0), radius: 0.2), "rain": Source(shape: "cloud", rate: 400, speed: -3, mass: 1e-4, elasticity: 0.1, friction: 0.5),"#;
    let mut world = start(
        "",
        &format!(
            r#"{} "pins": Pin(target: "cloth", points: Corners), {rain} {GRAVITY}"#,
            sheet("cloth", 0.0, 12, "give: 0.1, stretch: 100, damping: 1")
        ),
    );
    let lowest = |points: Vec<Vec3>| {
        points.iter().filter(|p| p.with_y(0.0).length() < 0.4).map(|p| p.y).fold(1.0, f32::min)
    };
    assert!(lowest(world.until(1.5).positions_of("rain")) > lowest(world.positions_of("cloth")));
}

#[test]
fn wind_gives_a_tilted_sheet_both_drag_and_lift() {
    // At 30°, 10 m/s presses with ½·1.2·1.2·10·5 = 36 N along the normal.
    let nodes = r#""cloth": Cloth(across: (0.8660254, -0.5, 0), along: (0, 0, 1), columns: 6, rows: 6, density: 100, damping: 0), "wind": Wind(velocity: (10, 0, 0))"#;
    let mut world = start("", nodes);
    let momentum: Vec3 =
        world.advance(1).particles().map(|point| Vec3::from(point.velocity) * point.mass).sum();
    assert!((momentum * 60.0).distance(Vec3::new(18.0, 31.177, 0.0)) < 0.2, "{}", momentum * 60.0);
}

#[test]
fn a_sheet_tears_above_its_strain_and_its_mesh_follows() {
    let frames = exported("tear", "");
    let longest = |frame: &[Triangle]| {
        frame.iter().flat_map(|&face| sides(face)).map(|[a, b]| a.distance(b)).fold(0.0, f64::max)
    };
    assert_eq!(frames[30].len(), frames[0].len());
    assert!((0.8..0.99).contains(&(frames[240].len() as f64 / frames[0].len() as f64)));
    assert!(frames.iter().all(|frame| longest(frame) < 2.0 * longest(&frames[0])));
}

#[test]
fn a_mesh_makes_a_cloth_that_weighs_by_its_area_and_presets_have_their_density() {
    let (shape, _folder) = mesh(CUBE, "");
    for (preset, density) in
        [("Plain", 0.2), ("Silk", 0.04), ("Leather", 0.9), ("Leather, density: 3", 3.0)]
    {
        let world =
            start("", &format!(r#"{shape} "cloth": Cloth(shape: "shape", preset: {preset})"#));
        assert_within(world.particles().map(|point| point.mass).sum::<f32>(), 24.0 * density, 1e-5);
    }
}

#[test]
fn a_colliding_cloth_that_is_scaled_to_nothing_still_steps() {
    let nodes = sheet("cloth", 0.0, 64, r#"frame: "none", collides: true"#);
    let mut world = start(
        "",
        &format!(
            r#"{nodes} "none": Frame(translate: (0, 1, 0), scale: (0, 0, 0)), {FLOOR} {GRAVITY}"#
        ),
    );
    assert_within(world.until(1.0).position().y, 0.01, 0.01);
}
