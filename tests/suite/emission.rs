//! Where and when particles are born, and when they die.

use glam::Vec3;
use motes::{Scene, Simulation};

use crate::lab::*;

const POINT: &str = r#""shape": Point(position: (0, 0, 0)),"#;

fn source(fields: &str) -> String {
    format!(r#""source": Source(shape: "shape", {fields}),"#)
}

/// 100,000 particles, where they were born.
fn cloud(shape: &str, fields: &str) -> Vec<Vec3> {
    let source = source(&format!("rate: 0, burst: 100000, fixed: true, {fields}"));
    start("", &format!("{shape} {source}")).advance(1).positions()
}

fn assert_spacing(points: &[Vec3], spacing: f32) {
    points.windows(2).for_each(|pair| assert_within(pair[0].distance(pair[1]), spacing, 1e-3));
}

#[test]
fn a_moving_source_leaves_an_even_trail_at_any_step() {
    let frame =
        r#""ramp": Ramp(to: (10, 0, 0), endless: true), "frame": Frame(translate: "ramp"),"#;
    for step in ANY_STEP {
        let points = start(
            step,
            &format!("{POINT} {frame} {}", source(r#"frame: "frame", rate: 1000, speed: 0"#)),
        )
        .until(1.0)
        .positions();
        assert_eq!(points.len(), 1000);
        assert_spacing(&points, 0.01);
    }
}

#[test]
fn a_jet_is_evenly_spaced_and_as_long_as_its_lifetime() {
    for step in ANY_STEP {
        let jet = source("rate: 4000, speed: 15, aim: Direction, cone: 0, lifetime: 0.1");
        let points = start(step, &format!("{POINT} {jet}")).until(1.0).positions();
        assert!(points.len().abs_diff(400) <= 1);
        assert_spacing(&points, 0.00375);
    }
}

#[test]
fn a_fractional_rate_gives_the_same_births_at_any_step() {
    let born = ANY_STEP.map(|step| {
        start(step, &format!("{POINT} {}", source("rate: 7.5"))).until(10.0).stats().born
    });
    assert_eq!(born, [75; 3]);
}

#[test]
fn a_ball_and_a_sphere_are_filled_evenly() {
    let sphere = r#""shape": Sphere(radius: 2),"#;
    assert_share(&cloud(sphere, "region: Volume"), 0.125, |p| p.length() < 1.0);
    assert_share(&cloud(sphere, ""), 0.25, |p| p.y > 1.0);
}

#[test]
fn a_mesh_emits_by_area() {
    let (shape, _folder) =
        mesh("v 0 0 0\nv -2 0 0\nv 0 1 0\nv 6 0 0\nv 0 3 0\nf 1 2 3\nf 1 4 5", "");
    assert_share(&cloud(&shape, ""), 0.1, |p| p.x < 0.0);
}

#[test]
fn every_other_shape_emits_evenly_too() {
    type Case = (&'static str, &'static str, f64, fn(Vec3) -> bool);
    let cases: [Case; 9] = [
        ("Line(from: (0, 0, 0), to: (4, 0, 0))", "", 0.25, |p| p.x < 1.0),
        ("Circle(radius: 2)", "", 0.25, |p| p.length() < 1.0),
        ("Triangle()", "", 0.25, |p| p.x > 0.5),
        // Its faces have the areas 2, 3 and 6, twice each.
        ("Box(size: (1, 2, 3))", "", 6.0 / 22.0, |p| p.x == 0.5),
        ("Cylinder(radius: 1, height: 2)", "", 1.0 / 6.0, |p| p.y == 1.0),
        // The base has the area 9π and the side 15π, of which the upper half has a quarter.
        ("Cone(radius: 3, height: 4)", "", 3.75 / 24.0, |p| p.y > 0.0),
        ("Cone(radius: 3, height: 4)", "region: Volume", 0.125, |p| p.y > 0.0),
        (r#"Mesh(file: "motes:icosahedron.obj")"#, "region: Volume", 0.206_45, |p| {
            p.length() < 0.5
        }),
        // Stretching a cube makes it the box above.
        (r#"Box(), "frame": Frame(scale: (1, 2, 3))"#, r#"frame: "frame""#, 6.0 / 22.0, |p| {
            p.x == 0.5
        }),
    ];
    for (shape, fields, share, test) in cases {
        assert_share(&cloud(&format!(r#""shape": {shape},"#), fields), share, test);
    }
}

#[test]
fn directions_fill_the_cone_about_the_normal_by_solid_angle() {
    let nodes = format!(
        r#""shape": Circle(normal: (1, 0, 0)), {}"#,
        source("rate: 0, burst: 50000, speed: 2, cone: 60")
    );
    let velocities = start("", &nodes).advance(1).velocities();
    assert!(velocities.iter().all(|v| v.x >= 0.9999 && (v.length() - 2.0).abs() < 1e-5));
    assert_share(&velocities, 0.5, |v| v.x > 1.5);
}

#[test]
fn spreads_are_even_about_their_value() {
    let mut world = start(
        "",
        &format!(
            "{POINT} {}",
            source(
                "rate: 0, burst: 20000, mass: 2, mass_spread: 0.5, speed_spread: 0.25, lifetime: 1, lifetime_spread: 0.5"
            )
        ),
    );
    let drawn: Vec<_> = world
        .advance(1)
        .particles()
        .map(|p| Vec3::new(p.mass, Vec3::from(p.velocity).length(), 0.0))
        .collect();
    assert!(drawn.iter().all(|d| (1.0..=3.0).contains(&d.x) && (3.0..=5.0).contains(&d.y)));
    assert_share(&drawn, 0.25 * 0.5, |d| d.x < 1.5 && d.y < 4.0);
    assert_within(world.until(1.25).stats().alive as f64, 5000.0, 0.05);
}

#[test]
fn a_moving_source_can_pass_on_its_velocity() {
    let nodes = format!(
        r#""shape": Point(position: (2, 0, 0)), "frame": Frame(spin: (0, 90, 0)), {}"#,
        source(r#"frame: "frame", rate: 0, burst: 1, speed: 0, inherit: 0.5"#)
    );
    assert_near(start("", &nodes).advance(1).velocity(), [0.0, 0.0, -std::f32::consts::FRAC_PI_2]);
}

#[test]
fn bursts_repeat_between_the_start_and_the_end() {
    for step in ANY_STEP {
        let mut world = start(
            step,
            &format!(
                "{POINT} {}",
                source("rate: 0, burst: 10, burst_every: 0.5, start: 0.25, duration: 1.2")
            ),
        );
        assert_eq!(
            [0.2, 0.4, 0.8, 3.0].map(|time| world.until(time).stats().born),
            [0, 10, 20, 30]
        );
    }
}

#[test]
fn a_firework_bursts_where_its_rocket_dies_and_a_splash_where_its_drop_hits() {
    let sparks =
        |on| source(&format!(r#"trigger: "p", on: {on}, burst: 20, speed: 0, fixed: true"#));
    let rocket = one("velocity: (1, 3, 0), lifetime: 1");
    let points = start("", &format!("{POINT} {} {rocket}", sparks("Death"))).until(2.0).positions();
    assert_eq!(points.len(), 20);
    points.into_iter().for_each(|point| assert_near(point, [1.0, 3.0, 0.0]));

    let drop = one("position: (0, 1, 0), velocity: (2, -4, 0), elasticity: 0");
    let points = start("", &format!("{POINT} {} {drop} {FLOOR}", sparks("Hit")))
        .until(2.0)
        .positions_of("source");
    assert_eq!(points.len(), 20);
    points.into_iter().for_each(|point| assert_near(point, [0.5, 0.0, 0.0]));
}

#[test]
fn a_fill_places_a_lattice_or_a_cloud_inside_its_shape() {
    let lattice = start(
        "",
        r#""shape": Box(size: (1, 0.5, 0.2)), "fill": Fill(shape: "shape", spacing: 0.1)"#,
    )
    .positions();
    assert_eq!(lattice.len(), 10 * 5 * 2);
    assert_near(lattice[0], [-0.45, -0.2, -0.05]);
    let cloud = start(
        "",
        r#""shape": Sphere(radius: 2), "fill": Fill(shape: "shape", pattern: Cloud, count: 20000)"#,
    )
    .positions();
    assert!(cloud.len() == 20000 && cloud.iter().all(|p| p.length() <= 2.0));
    assert_share(&cloud, 0.125, |p| p.length() < 1.0);
}

#[test]
fn a_mesh_can_be_turned_upright_fitted_and_scaled() {
    let (shape, _folder) =
        mesh("v 10 0 0\nv 12 0 0\nv 10 0 8\nf 1 2 3", "up: Z, fit: 2, scale: 3, offset: (0, 3, 0)");
    let points = cloud(&shape, "");
    let (low, high) =
        points.iter().fold((Vec3::MAX, Vec3::MIN), |(low, high), &p| (low.min(p), high.max(p)));
    assert!(
        low.distance(Vec3::new(-0.75, 0.0, 0.0)) < 0.05
            && high.distance(Vec3::new(0.75, 6.0, 0.0)) < 0.05,
        "{low} {high}"
    );
}

#[test]
fn bounds_remove_what_leaves_them_or_start_it_again() {
    let nodes = |action| {
        format!(
            r#"{POINT} {} {} "box": Box(), "bounds": Bounds(shape: "box", action: {action})"#,
            source("duration: 1"),
            one("velocity: (1, 0, 0)")
        )
    };
    let removed = start("", &nodes("Remove")).until(2.0).stats();
    assert_eq!((removed.alive, removed.born, removed.expired), (0, 101, 101));
    let mut world = start("", &nodes("Respawn"));
    let respawned = world.until(3.0).stats();
    assert!(
        respawned.alive == 101
            && respawned.born == 101 + respawned.expired
            && respawned.expired > 1000
    );
    assert!(world.positions().iter().all(|p| p.abs().max_element() <= 0.5));
}

#[test]
fn adding_or_renaming_a_source_changes_nothing_that_another_emits() {
    let alone = start("", &format!("{POINT} {}", source("seed: 3"))).until(0.5).positions();
    let nodes = format!(
        r#"{POINT} "first": Source(shape: "shape"), "renamed": Source(shape: "shape", seed: 3)"#
    );
    assert_eq!(start("", &nodes).until(0.5).positions_of("renamed"), alone);
    assert_ne!(start("seed: 1", &nodes).until(0.5).positions_of("renamed"), alone);
}

#[test]
fn a_source_stops_at_the_particle_limit_and_says_so() {
    let mut world = start("particle_limit: 500", &format!("{POINT} {}", source("rate: 1e9")));
    assert_eq!(world.advance(3).stats().born, 500);
    assert!(world.warnings()[0].contains("limit of 500"));
}

#[test]
fn the_respawn_scene_keeps_its_pool_of_particles() {
    let mut world = Simulation::new(&Scene::built_in("respawn").unwrap()).unwrap();
    let stats = world.until(2.0).stats();
    assert!(stats.alive == 3000 && stats.expired > 3000);
}
