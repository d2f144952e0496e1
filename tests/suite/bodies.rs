//! Rope, soft bodies and pins.

use glam::Vec3;
use motes::{Scene, Simulation};

use crate::lab::*;

#[test]
fn a_hanging_rope_extends_by_the_same_length_with_any_number_of_links() {
    for links in [10, 200] {
        let rope = format!(
            r#""rope": Rope(from: (0, 0, 0), to: (0, -1, 0), segments: {links}, density: 0.1, stretch: 50, damping: 1), "pin": Pin(target: "rope"),"#
        );
        assert_within(-1.0 - start("", &(rope + GRAVITY)).until(3.0).position().y, 0.009_81, 0.02);
    }
}

#[test]
fn a_slack_rope_hangs_as_a_catenary() {
    // y = cosh x is 2·sinh 1 long between x = -1 and x = 1.
    let rope = r#""rope": Rope(from: (-1, 1.5430806, 0), to: (1, 1.5430806, 0), length: 2.3504024, segments: 40, damping: 0.5),
        "pins": Pin(target: "rope", points: Corners),"#;
    for point in start("", &format!("{rope} {GRAVITY}")).until(6.0).positions() {
        assert!((point.y - libm::coshf(point.x)).abs() < 0.02 * 0.543, "{point}");
    }
}

#[test]
fn a_pin_keeps_up_with_a_fast_frame() {
    let nodes = r#""ramp": Ramp(to: (20, 0, 0), endless: true), "frame": Frame(translate: "ramp"), "rope": Rope(), "pin": Pin(target: "rope", frame: "frame"),"#;
    let mut world = start("", &format!("{nodes} {GRAVITY}"));
    for _ in 0..120 {
        let time = world.advance(1).time() as f32;
        assert!(world.positions()[0].distance(Vec3::new(20.0 * time, 2.0, 0.0)) < 1e-5);
    }
}

#[test]
fn pins_choose_their_points_by_corner_edge_index_or_region() {
    for (pin, expected) in [
        ("Start", vec![0, 2]),
        ("Corners", vec![0, 2, 6, 8]),
        ("Edge", vec![0, 1, 2]),
        ("Listed, indices: [4, 7]", vec![4, 7]),
        (r#"Inside, region: "ball""#, vec![4]),
    ] {
        let nodes = format!(
            r#""ball": Sphere(centre: (0, 2, 0)), "cloth": Cloth(columns: 3, rows: 3, bend: 0, give: 9), "pin": Pin(target: "cloth", points: {pin}), {GRAVITY}"#
        );
        let points = start("", &nodes).advance(2).positions();
        assert_eq!(
            (0..9).filter(|&index| points[index].y == 2.0).collect::<Vec<_>>(),
            expected,
            "{pin}"
        );
    }
}

#[test]
fn a_pin_on_a_source_holds_its_particles_once_they_are_there() {
    let jet = r#""spout": Point(), "jet": Source(shape: "spout", rate: 10, speed: 0), "net": Box(size: (9, 0.5, 9)),"#;
    let heights = |pin: &str| {
        let mut world =
            start("", &format!(r#"{jet} "pin": Pin(target: "jet", points: {pin}), {GRAVITY}"#));
        world.until(2.0).positions().iter().map(|point| point.y).collect::<Vec<_>>()
    };
    let listed = heights("Listed, indices: [1, 3]");
    assert_eq!([0, 1, 2, 3].map(|birth| listed[birth] > 0.99), [false, true, false, true]);
    assert!(heights(r#"Inside, region: "net""#)[..10].iter().all(|y| (0.15..0.25).contains(y)));
}

#[test]
fn a_weight_hangs_from_a_rope_on_a_spring() {
    let nodes = r#""rope": Rope(from: (0, 0, 0), to: (0, -1, 0), segments: 10, density: 0.5, stretch: 1e6), "pin": Pin(target: "rope"),
        "p": Particles(rows: [(position: (0, -1.2, 0), mass: 0.5, drag: 5)]),
        "hook": Springs(from: "rope", to: "p", links: [(a: 10, b: 0, rest: 0.2, stiffness: 49.05)]),"#;
    assert_within(
        -1.2 - start("", &format!("{nodes} {GRAVITY}")).until(5.0).position().y,
        0.1,
        0.02,
    );
}

#[test]
fn a_heavy_weight_stretches_each_link_of_a_light_rope_as_hooke_says() {
    let nodes = r#""rope": Rope(from: (0, 0, 0), to: (0, -1, 0), segments: 10, density: 0.05, stretch: 1e4, give: 1), "pin": Pin(target: "rope"),
        "p": Particles(rows: [(position: (0, -1.1, 0), mass: 2, drag: 20)]),
        "hook": Springs(from: "rope", to: "p", links: [(a: 10, rest: 0.1, stiffness: 3000)]),"#;
    let mut world = start("", &format!("{nodes} {GRAVITY}"));
    let (points, weight) = (world.until(4.0).positions(), 2.0 * G);
    for link in points[..11].windows(2) {
        assert_within(link[0].distance(link[1]) - 0.1, 0.1 * weight / 1e4, 0.05);
    }
    assert_within(points[10].distance(points[11]) - 0.1, weight / 3000.0, 0.01);
    assert_within(world.stats().elastic, weight * weight / 2.0 * (1.0 / 1e4 + 1.0 / 3000.0), 0.02);
}

#[test]
fn a_weight_on_a_rope_does_not_keep_other_particles_from_attracting() {
    let nodes = r#""rope": Rope(), "weight": Particles(rows: [(position: (1.6, 2, 0))]), "hook": Springs(from: "rope", to: "weight", links: [(a: 3)]),
        "pull": Attraction(constant: 1), "p": Particles(rows: [(position: (10, 0, 0)), (position: (12, 0, 0))])"#;
    assert_within(start("", nodes).until(0.1).velocity().x, -0.025, 0.01);
}

#[test]
fn a_spring_or_a_pin_that_names_no_point_says_so() {
    for (node, cause) in [
        (r#"Springs(from: "rope", links: [(a: 0, b: 11)])"#, "point 11 of `rope`, which has 11"),
        (r#"Pin(target: "rope", points: Listed, indices: [40])"#, "point 40"),
        (r#"Pin(target: "rope", points: Side)"#, "a grid"),
    ] {
        let text = scene_text("", &format!(r#""rope": Rope(segments: 10), "a": {node}"#));
        let world = motes::Simulation::new(&motes::Scene::from_ron(&text, "a.ron").unwrap());
        assert!(world.unwrap().warnings()[0].contains(cause));
    }
}

const NET: &str = r#""cloth": Cloth(centre: (0, 2, 0), columns: 6, rows: 6), "all": Box(size: (9, 9, 9)), "pin": Pin(target: "cloth", points: Inside, region: "all"),"#;

#[test]
fn a_cloth_shields_a_sink_and_its_hits_set_off_a_source() {
    let nodes = r#""p": Particles(rows: [(position: (0.1, 2.1, 0.07), velocity: (0, -20, 0), mass: 1e-4, elasticity: 1)]),
        "plane": Plane(point: (0, 1.85, 0)), "sink": Sink(shape: "plane", targets: ["p"]),
        "point": Point(), "splash": Source(shape: "point", trigger: "p", on: Hit, burst: 5)"#;
    let mut world = start("", &format!("{NET} {nodes}"));
    assert!(world.advance(3).positions_of("p")[0].y > 2.5);
    assert_eq!(world.positions_of("splash").len(), 5);
}

#[test]
fn a_cloth_does_not_catch_a_particle_that_respawns_across_it() {
    let nodes = r#""plane": Plane(), "bounds": Bounds(shape: "plane", action: Respawn),
        "p": Particles(rows: [(position: (0.1, 2.5, 0.07), velocity: (9, -3, 0))])"#;
    let mut world = start("", &format!("{NET} {nodes}"));
    assert!((0..60).any(|_| world.advance(1).position().to_array() == [0.1, 2.5, 0.07]));
}

#[test]
fn a_cloth_comes_to_rest_on_an_obstacle_at_half_its_thickness() {
    let nodes = format!(
        r#""cloth": Cloth(centre: (0, 1, 0), columns: 16, rows: 16, damping: 0.4), "ball": Sphere(radius: 0.4), "obstacle": Obstacle(shape: "ball"), {FLOOR} {GRAVITY}"#
    );
    let mut world = start("", &nodes);
    for _ in 0..240 {
        assert!(world.advance(1).positions().iter().all(|p| p.length() > 0.4099 && p.y > 0.0099));
    }
    assert!(
        world.stats().kinetic < 1e-4 && world.positions().iter().any(|p| p.y > 0.39),
        "{:?}",
        world.stats()
    );
}

#[test]
fn a_rope_of_true_springs_extends_as_one_of_constraints_does() {
    let rope = r#""rope": Rope(from: (0, 0, 0), to: (0, -1, 0), segments: 10, stretch: 50, damping: 1, solver: Springs), "pin": Pin(target: "rope"),"#;
    assert_within(
        -1.0 - start("", &format!("{rope} {GRAVITY}")).until(3.0).position().y,
        0.009_81,
        0.02,
    );
}

#[test]
fn a_rope_is_laid_evenly_along_its_corners() {
    let points = start("", r#""rope": Rope(from: (0, 0, 0), through: [(position: (3, 0, 0))], to: (3, 1, 0), segments: 8)"#).positions();
    [(1, [0.5, 0.0, 0.0]), (6, [3.0, 0.0, 0.0]), (7, [3.0, 0.5, 0.0])]
        .into_iter()
        .for_each(|(index, place)| assert_near(points[index], place));
}

#[test]
fn a_rope_that_crosses_itself_lies_on_top_of_itself() {
    let height_of_crossing = |collides| {
        let path = "from: (-0.5, 0.02, 0), through: [(position: (0.3, 0.02, 0)), (position: (0.3, 0.1, 0.3)), (position: (0, 0.2, 0.3))], to: (0, 0.2, -0.4)";
        let nodes = format!(
            r#""rope": Rope({path}, segments: 60, thickness: 0.04, damping: 0.2, friction: 1, collides: {collides}), {FLOOR} {GRAVITY}"#
        );
        start("", &nodes).until(2.0).positions().iter().map(|point| point.y).fold(0.0, f32::max)
    };
    assert_within(height_of_crossing(true), 0.06, 0.1);
    assert_within(height_of_crossing(false), 0.02, 0.1);
}

#[test]
fn a_rope_snaps_above_its_strain() {
    // Its top link carries about 0.93 N, which is a strain of 1.9%.
    let end = |tear| {
        let rope = format!(
            r#""rope": Rope(from: (0, 0, 0), to: (0, -1, 0), segments: 10, stretch: 50, damping: 0.1, tear: {tear}), "pin": Pin(target: "rope"),"#
        );
        start("", &(rope + GRAVITY)).until(2.0).position().y
    };
    assert!(end(0.05) > -1.03 && end(0.015) < -5.0);
}

#[test]
fn a_rope_holds_a_cloth() {
    let nodes = r#""rope": Rope(from: (0, 2, 0), to: (-0.75, 2, -0.75), segments: 10), "pin": Pin(target: "rope"), "cloth": Cloth(columns: 8, rows: 8, damping: 0.5),
        "knot": Springs(from: "rope", to: "cloth", links: [(a: 10, b: 0, rest: 0, stiffness: 1e5)]),"#;
    let mut world = start("", &format!("{nodes} {GRAVITY}"));
    assert!(
        world.until(8.0).positions_of("cloth")[0].distance(Vec3::new(0.0, 2.0 - 1.0607, 0.0))
            < 0.03
    );
}

#[test]
fn the_jelly_has_the_toys_size_masses_and_springs_and_stays_in_its_box() {
    let mut scene = Scene::built_in("jelly").unwrap();
    let mut world = Simulation::new(&scene).unwrap();
    assert!(
        world.particles().count() == 98 && world.particles().all(|particle| particle.mass == 0.1)
    );
    (0..250).for_each(|_| {
        assert!(world.advance(1).positions().iter().all(|point| point.abs().max_element() < 1.0))
    });
    scene.set("tilt", "rotate", "(0, 0, 0)").unwrap();
    assert_near(
        Simulation::new(&scene).unwrap().positions().into_iter().fold(Vec3::ZERO, Vec3::max),
        [0.4; 3],
    );
}

#[test]
fn a_soft_body_of_edges_is_squashed_and_keeps_its_volume() {
    let (shape, _folder) = mesh(CUBE, "");
    for (solver, tolerance) in [("Constraints", 0.002), ("Springs", 0.02)] {
        let body = format!(
            r#""body": SoftBody(shape: "shape", centre: (0, 0.5, 0), size: 1, mass: 2, stiffness: 40, damping: 2, friction: 0, solver: {solver}),"#
        );
        let points = start("", &format!("{shape} {body} {FLOOR} {GRAVITY}")).until(4.0).positions();
        let corners = CUBE.lines().filter_map(|line| line.strip_prefix("f ")).map(|line| {
            line.split(' ')
                .map(|word| points[word.parse::<usize>().unwrap() - 1])
                .collect::<Vec<_>>()
        });
        assert_within(
            corners
                .map(|c| (c[0].dot(c[1].cross(c[2])) + c[0].dot(c[2].cross(c[3]))) / 6.0)
                .sum::<f32>(),
            1.0,
            tolerance,
        );
        assert!(
            (0.5..0.985).contains(&(points.iter().map(|point| point.y).sum::<f32>() / 4.0)),
            "{solver} {points:?}"
        );
    }
}

#[test]
fn all_pairs_on_a_large_mesh_names_the_other_mode() {
    let scene = Scene::from_ron(
        &scene_text("", r#""ball": Sphere(), "body": SoftBody(shape: "ball", joins: AllPairs)"#),
        "a.ron",
    )
    .unwrap();
    assert!(Simulation::new(&scene).unwrap().warnings()[0].contains("set `joins` to Edges"));
}
