//! Rope, cloth and pins.

use glam::Vec3;
use motes::{Scene, Simulation};

use crate::lab::*;

#[test]
fn r1_a_hanging_rope_extends_by_the_same_length_with_any_number_of_links() {
    for links in [10, 200] {
        let rope = format!(
            r#""rope": Rope(from: (0, 0, 0), to: (0, -1, 0), segments: {links}, density: 0.1, stretch: 50, damping: 1), "pin": Pin(target: "rope"),"#
        );
        assert_within(-1.0 - start("", &(rope + GRAVITY)).until(3.0).position().y, 0.009_81, 0.02);
    }
}

#[test]
fn r2_a_slack_rope_hangs_as_a_catenary() {
    // y = cosh x is 2·sinh 1 long between x = -1 and x = 1.
    let rope = r#""rope": Rope(from: (-1, 1.5430806, 0), to: (1, 1.5430806, 0), length: 2.3504024, segments: 40, damping: 0.5),
        "pins": Pin(target: "rope", points: Corners),"#;
    for point in start("", &format!("{rope} {GRAVITY}")).until(6.0).positions() {
        assert!((point.y - libm::coshf(point.x)).abs() < 0.02 * 0.543, "{point}");
    }
}

#[test]
fn a_cloth_has_the_same_mass_at_any_resolution() {
    for side in [10, 100] {
        let world = start(
            "",
            &format!(
                r#""cloth": Cloth(across: (1, 0, 0), along: (0, 0, 1), columns: {side}, rows: {side}, density: 0.2)"#
            ),
        );
        assert_within(world.particles().map(|point| f64::from(point.mass)).sum::<f64>(), 0.2, 1e-5);
    }
}

#[test]
fn r5_a_pin_keeps_up_with_a_fast_frame() {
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
fn the_curtain_swings_down_with_under_one_percent_of_stretch() {
    let mut world = Simulation::new(&Scene::built_in("curtain").unwrap()).unwrap();
    let (rest, mut lowest) = (world.positions(), 2.0_f32);
    let threads = || {
        (0..1600)
            .flat_map(|i| [(i % 40 < 39).then_some((i, i + 1)), (i < 1560).then_some((i, i + 40))])
            .flatten()
    };
    for _ in 0..240 {
        let points = world.advance(1).positions();
        let strain: f32 = threads()
            .map(|(a, b)| (points[a].distance(points[b]) / rest[a].distance(rest[b]) - 1.0).abs())
            .sum();
        assert!(
            strain / (threads().count() as f32) < 0.01,
            "{} at {} s",
            strain / 3120.0,
            world.time()
        );
        lowest = lowest.min(world.position().y);
    }
    assert_within(2.0 - lowest, 1.5, 0.02);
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
