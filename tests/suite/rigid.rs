//! Balls and rigid bodies: their shapes, their contacts, and how they go with the other features.

use glam::{Quat, Vec3};
use motes::{Scene, Simulation};

use crate::lab::*;
use crate::mechanics::fastest;

/// Each shape, and its volume in m³.
const SHAPES: [(&str, f32); 9] = [
    ("Box(size: (0.4, 0.2, 0.3))", 0.024),
    ("Sphere(radius: 0.2)", 0.033_510),
    ("Cone(radius: 0.2, height: 0.4)", 0.016_755),
    ("Capsule(radius: 0.1, height: 0.5)", 0.013_614),
    ("Wedge(size: (0.4, 0.2, 0.3))", 0.012),
    ("Tube(radius: 0.2, height: 0.3, wall: 0.04)", 0.013_572),
    ("Ring(radius: 0.25, thickness: 0.1)", 0.009_870),
    ("Cup(radius: 0.2, height: 0.3, wall: 0.04)", 0.016_789),
    ("Bowl(radius: 0.25, wall: 0.05)", 0.017_358),
];

#[test]
fn each_shape_has_the_mass_of_its_volume_and_comes_to_rest_on_the_floor() {
    for (shape, volume) in SHAPES {
        let nodes = format!(
            r#"{FLOOR} {GRAVITY} "shape": {shape}, "place": Frame(translate: (0, 1, 0), rotate: (20, 30, 40)),
            "body": RigidBody(shape: "shape", frame: "place", density: 1000, rolling: 0.1),"#
        );
        let mut world = start("", &nodes);
        assert_within(world.particles().next().unwrap().mass, 1000.0 * volume, 1e-3);
        let lowest = world
            .until(8.0)
            .surfaces()
            .flat_map(|surface| surface.positions)
            .map(|point| point[1])
            .fold(1.0, f32::min);
        assert!(
            lowest.abs() < 3e-3 && fastest(&world) < 1e-3,
            "{shape}: {lowest} {}",
            fastest(&world)
        );
    }
}

#[test]
fn a_mesh_has_the_mass_and_the_inertia_of_the_box_that_it_is_after_any_stretch() {
    let (cube, _folder) = mesh(CUBE, "scale: 0.5");
    let [of_mesh, of_box] = [&*cube, r#""shape": Box(size: (1, 1, 1)),"#].map(|shape| {
        let body = r#""place": Frame(scale: (1, -2, 3), rotate: (10, 20, 30)), "body": RigidBody(shape: "shape", frame: "place", spin: (50, 60, 70)),"#;
        let world = start("", &format!("{shape} {body}"));
        assert_within(world.particles().next().unwrap().mass, 3000.0, 1e-5);
        world.stats().kinetic
    });
    assert_within(of_mesh, of_box, 1e-5);
}

#[test]
fn a_falling_cup_catches_a_ball() {
    let cup = r#""shape": Cup(radius: 0.2, height: 0.3, wall: 0.02, centre: (0, 1, 0)),"#;
    let nodes = format!(
        r#"{FLOOR} {GRAVITY} {cup} "cup": RigidBody(shape: "shape"), "ball": Ball(position: (0.03, 2, 0), radius: 0.05, elasticity: 0.2),"#
    );
    let ball = start("", &nodes).until(3.0).position();
    assert!((ball.y - 0.07).abs() < 1e-3 && ball.with_y(0.0).length() < 0.14, "{ball}");
}

#[test]
fn an_elastic_ball_keeps_its_height_and_one_in_a_loop_its_speed() {
    let looping = r#""shape": Sphere(radius: 1), "loop": Obstacle(shape: "shape", body: Container),
        "ball": Ball(position: (0, -0.9, 0), velocity: (8, 0, 0), elasticity: 0, friction: 0),"#;
    for nodes in [&format!(r#"{FLOOR} "ball": Ball(elasticity: 1),"#), looping] {
        let mut world = start("", &format!("{nodes} {GRAVITY}"));
        assert_within(world.stats().total(), world.until(5.0).stats().total(), 0.05);
    }
}

#[test]
fn a_bullet_passes_through_neither_a_thin_wall_nor_a_thin_body() {
    for (wall, e) in
        ["Obstacle", "RigidBody"].into_iter().flat_map(|wall| [(wall, 0.0), (wall, 0.5)])
    {
        let nodes = format!(
            r#""plate": Box(size: (0.004, 1, 1)), "wall": {wall}(shape: "plate"),
            "bullet": Ball(position: (-1, 0, 0), radius: 0.005, velocity: (1000, 0, 0), elasticity: {e}),"#
        );
        let ends = start("", &nodes).until(0.2).positions();
        assert!(
            ends[ends.len() - 1].x < if ends.len() > 1 { ends[0].x } else { 0.0 },
            "{wall}: {ends:?}"
        );
    }
}

#[test]
fn a_box_bears_one_a_thousand_times_its_mass() {
    let nodes = format!(
        r#"{FLOOR} {GRAVITY} "low": Box(size: (0.5, 0.3, 0.5), centre: (0, 0.15, 0)), "light": RigidBody(shape: "low", mass: 1),
        "high": Box(size: (0.5, 0.3, 0.5), centre: (0.02, 1, 0)), "heavy": RigidBody(shape: "high", mass: 1000),"#
    );
    assert_within(start("", &nodes).until(2.0).position().y, 0.45, 0.01);
}

#[test]
fn bodies_that_start_inside_each_other_part_gently() {
    let mut world = start("", r#""a": Ball(), "b": Ball(position: (0.05, 1, 0)),"#);
    (0..120).for_each(|_| assert!(fastest(world.advance(1)) < 0.01));
    assert!(world.positions()[0].distance(world.position()) > 0.199 && world.warnings().is_empty());
}

#[test]
fn a_box_rests_on_marbles_and_on_a_cloth_that_lie_on_the_floor() {
    let marbles = r#""tray": Box(size: (0.6, 0.1, 0.6), centre: (0, 0.05, 0)), "under": Fill(shape: "tray", spacing: 0.1, radius: 0.05, mass: 0.01, friction: 0.5),"#;
    for (under, height) in
        [(marbles, 0.2), (r#""under": Cloth(centre: (0, 0.01, 0), rows: 12, columns: 12),"#, 0.12)]
    {
        let nodes = format!(
            r#"{FLOOR} {GRAVITY} {under} "shape": Box(size: (0.5, 0.2, 0.5), centre: (0, 0.3, 0)), "box": RigidBody(shape: "shape", mass: 10),"#
        );
        assert_within(start("", &nodes).until(1.5).position().y, height, 0.01);
    }
}

#[test]
fn a_ball_that_is_thrown_into_mud_shares_its_momentum_with_it() {
    let nodes = r#""shape": Sphere(), "clod": Fill(shape: "shape"), "mud": Mud(),
        "ball": Ball(position: (-1, 0, 0), velocity: (4, 0, 0), radius: 0.2, mass: 50),"#;
    let mut world = start("", nodes);
    assert_within(world.until(1.0).stats().momentum[0], 200.0, 0.005);
    assert!(world.velocity().x < 2.0, "{}", world.velocity());
}

#[test]
fn wind_and_drag_give_a_ball_its_terminal_velocity() {
    let nodes = format!(
        r#"{GRAVITY} "wind": Wind(velocity: (3, 0, 0), coupling: 0), "ball": Ball(drag: 2),"#
    );
    assert_near(start("", &nodes).until(10.0).velocity(), [3.0, -G / 2.0, 0.0]);
}

#[test]
fn balls_that_attract_each_other_orbit() {
    let nodes = r#""pull": Attraction(constant: 0.01), "sun": Ball(position: (0, 0, 0), mass: 999), "planet": Ball(position: (2, 0, 0), velocity: (0, 0, -2.236068)),"#;
    let ends = start("", nodes).until(10.0).positions();
    assert_within(ends[0].distance(ends[1]), 2.0, 1e-3);
}

#[test]
fn boids_steer_round_a_moving_ball() {
    let nodes = r#""start": Box(centre: (-4, 0, 0), size: (0.3, 0.3, 0.3)), "boids": Fill(shape: "start", pattern: Cloud, count: 20, velocity: (3, 0, 0)),
        "flock": Flock(goal: (20, 0, 0), seek: 1), "ball": Ball(position: (1, 0, 0), velocity: (-0.5, 0, 0), radius: 0.6),"#;
    assert_eq!(start("", nodes).until(3.0).velocity(), Vec3::new(-0.5, 0.0, 0.0));
}

#[test]
fn a_frame_that_follows_a_body_turns_with_it() {
    let nodes = r#""ball": Ball(velocity: (1, 0, 0), spin: (0, 90, 0)), "rider": Frame(follow: "ball", translate: (2, 0, 0)),"#;
    let [x, y, z, _] = start("", nodes).until(1.0).pose("rider").unwrap()[3];
    assert_near(glam::dvec3(x, y, z).as_vec3(), [1.0, 1.0, -2.0]);
}

#[test]
fn sinks_and_bounds_remove_a_ball_and_its_hits_set_off_a_source() {
    let sink = r#""plane": Plane(), "drain": Sink(shape: "plane"),"#;
    let bounds = r#""plane": Plane(), "bounds": Bounds(shape: "plane"),"#;
    for end in [sink, bounds] {
        let stats = start("", &format!(r#"{GRAVITY} {end} "ball": Ball(spin: (0, 90, 0)), "string": Link(a: "ball", kind: String, length: 9),"#)).until(1.0).stats();
        assert_eq!((stats.alive, stats.absorbed + stats.expired), (0, 1));
    }
    let sparks = r#""ball": Ball(elasticity: 0), "point": Point(), "sparks": Source(shape: "point", trigger: "ball", on: Hit, burst: 7, rate: 0),"#;
    assert_eq!(start("", &format!("{FLOOR} {GRAVITY} {sparks}")).until(0.5).stats().born, 8);
}

#[test]
fn a_gripped_body_pushes_what_is_in_its_way_and_is_stopped_by_an_obstacle() {
    let nodes = r#""plane": Plane(point: (2, 0, 0), normal: (-1, 0, 0)), "wall": Obstacle(shape: "plane"),
        "box": Box(centre: (1, 1, 0), size: (0.4, 0.4, 0.4)), "crate": RigidBody(shape: "box", mass: 2, elasticity: 0),
        "own": Box(centre: (0, 1, 0), size: (0.2, 0.2, 0.2)), "held": RigidBody(shape: "own", elasticity: 0),"#;
    let mut world = start("", nodes);
    world.grip(world.particles().last().unwrap().id, [2.0, 1.0, 0.0]).unwrap();
    let ends = world.until(2.0).positions();
    assert!((ends[0].x - 1.8).abs() < 0.01 && (ends[1].x - 1.5).abs() < 0.01, "{ends:?}");
}

#[test]
fn a_take_grips_a_body_by_a_point_which_it_then_hangs_from() {
    let text = format!(
        r#"(version: 1, nodes: {{{GRAVITY} "box": Box(size: (1, 0.1, 0.1)), "bar": RigidBody(shape: "box")}},
        take: (engine: "{}", steps: 600, log: [(0, GripAt("bar", (0.5, 0, 0), (0.5, 1, 0)))]))"#,
        env!("CARGO_PKG_VERSION")
    );
    let folder = Folder::with(&[("take.ron", &text)]);
    folder.motes("run take.ron --seconds 10 --state end.csv", 0);
    let state = folder.read("end.csv");
    let (head, row) = state.trim().split_once('\n').unwrap();
    let row: Vec<f32> = row.split(',').map(|cell| cell.parse().unwrap()).collect();
    assert_eq!(head, "id,x,y,z,vx,vy,vz,mass,age,qx,qy,qz,qw,wx,wy,wz");
    assert!(Vec3::from_slice(&row[1..]).distance(Vec3::new(0.5, 0.5, 0.0)) < 0.02, "{row:?}");
    assert!((Quat::from_slice(&row[9..]) * Vec3::X).y > 0.99);
}

#[test]
fn a_body_is_exported_with_the_same_vertices_in_each_frame() {
    let nodes = r#""box": Box(size: (2, 1, 1)), "brick": RigidBody(shape: "box", spin: (0, 0, 90), velocity: (0, 0, 1)),"#;
    let folder = Folder::with(&[("s.ron", &scene_text("", nodes))]);
    folder.motes("run s.ron --seconds 1 --fps 7 --export f%d.obj", 0);
    folder.motes("run s.ron --seconds 1 --export all.pc2", 0);
    let vertices = |frame: u32| -> Vec<Vec3> {
        let text = folder.read(&format!("f{frame}.obj"));
        let numbers = |line: &str| {
            Vec::from_iter(line.split_whitespace().map(|word| word.parse::<f32>().unwrap()))
        };
        text.lines()
            .filter_map(|line| line.strip_prefix("v "))
            .map(|line| Vec3::from_slice(&numbers(line)))
            .collect()
    };
    assert!(vertices(0).len() >= 8);
    for (first, later) in vertices(0).into_iter().zip(vertices(3)) {
        assert_near(
            later,
            (Quat::from_rotation_z(90_f32.to_radians() * 3.0 / 7.0) * first + Vec3::Z * 3.0 / 7.0)
                .into(),
        );
    }
}

#[test]
fn a_body_of_no_volume_and_a_joint_of_a_body_to_itself_are_problems_on_their_nodes() {
    for (nodes, words) in [
        (r#""disc": Circle(), "bad": RigidBody(shape: "disc")"#, "no volume"),
        (r#""flat": Box(size: (1, 0, 1)), "bad": RigidBody(shape: "flat")"#, "no volume"),
        (r#""bad": Ball(radius: 0)"#, "no volume"),
        (r#""ball": Ball(), "bad": Joint(a: "ball", b: "ball")"#, "to itself"),
        (r#""ball": Ball(), "bad": Link(a: "ball", b: "ball")"#, "to itself"),
        (r#""rope": Rope(), "bad": Joint(a: "rope", kind: Slider)"#, "can slide"),
    ] {
        let warnings =
            Simulation::new(&Scene::from_ron(&scene_text("", nodes), "test.ron").unwrap())
                .unwrap()
                .warnings();
        assert!(
            matches!(&warnings[..], [only] if only.starts_with("`bad`") && only.contains(words)),
            "{warnings:?}"
        );
    }
}

#[test]
fn a_heap_has_the_same_bytes_for_any_threads_and_instructions_and_from_any_snapshot() {
    let body = |k: usize| {
        format!(
            r#""s{k}": {}, "f{k}": Frame(translate: ({}, {}, {}), rotate: ({}, 30, 0)), "b{k}": RigidBody(shape: "s{k}", frame: "f{k}"),"#,
            SHAPES[k % 5].0,
            0.5 * (k % 5) as f32,
            0.4 + 0.6 * (k / 25) as f32,
            0.5 * (k / 5 % 5) as f32,
            20 * k
        )
    };
    let text = scene_text("", &((0..100).map(body).collect::<String>() + FLOOR + GRAVITY));
    let folder = Folder::with(&[("heap.ron", &text)]);
    let [one, three, scalar] = ["--threads 1", "--threads 3", "--no-simd"]
        .map(|options| folder.json(&format!("run heap.ron --seconds 0.8 {options}")));
    assert_eq!([&one, &one], [&three, &scalar]);
    let mut unbroken = Simulation::new(&Scene::from_ron(&text, "heap.ron").unwrap()).unwrap();
    let mut snapshot = unbroken.advance(29).clone();
    assert_eq!(snapshot.advance(19).hash(), unbroken.advance(19).hash());
}

#[test]
fn a_glancing_blow_leaves_at_the_same_angle_whenever_in_a_step_it_falls_and_among_many_balls() {
    let pair = |k: u32| {
        let (x, z) = (-0.5 - 0.000_37 * k as f32, 3.0 * k as f32);
        format!(
            r#""a{k}": Ball(position: ({x}, 0, {z}), velocity: (7, 0, 0), radius: 0.05, elasticity: 1, friction: 0),
            "b{k}": Ball(position: (0, 0.06, {z}), radius: 0.05, mass: 1000, elasticity: 1, friction: 0),"#
        )
    };
    for count in [30, 400] {
        let found = start("", &(0..count).map(pair).collect::<String>()).until(0.2).velocities();
        for light in found.into_iter().step_by(2) {
            assert!(light.distance(Vec3::new(-1.951, -6.713, 0.0)) < 0.03, "{count}: {light}");
        }
    }
}
