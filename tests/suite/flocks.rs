//! Boids align, keep apart, and steer round whatever is in their way.

use glam::{Vec3, vec3};
use motes::{Scene, Simulation};

use crate::lab::*;

/// For each point, the nearest other one.
fn nearest(points: &[Vec3]) -> impl Iterator<Item = (usize, usize)> {
    (0..points.len()).map(|a| {
        let distance = |b: &usize| points[a].distance_squared(points[*b]);
        (
            a,
            (0..points.len())
                .filter(|&b| b != a)
                .min_by(|b, c| distance(b).total_cmp(&distance(c)))
                .unwrap(),
        )
    })
}

fn alignment(world: &Simulation) -> f32 {
    let headings: Vec<_> = world.velocities().into_iter().map(Vec3::normalize).collect();
    nearest(&world.positions()).map(|(a, b)| headings[a].dot(headings[b])).sum::<f32>()
        / headings.len() as f32
}

#[test]
fn the_flock_aligns_from_a_random_start_and_keeps_its_spacing() {
    let mut world = Simulation::new(&Scene::built_in("flock").unwrap()).unwrap();
    assert!(alignment(&world).abs() < 0.15);
    assert!(alignment(world.until(10.0)) > 0.7);
    let points = world.positions();
    let mut gaps: Vec<_> = nearest(&points).map(|(a, b)| points[a].distance(points[b])).collect();
    gaps.sort_by(f32::total_cmp);
    // The separation radius is 0.35 m.
    assert!(gaps[gaps.len() / 20] > 0.1 && (0.2..0.5).contains(&gaps[gaps.len() / 2]), "{gaps:?}");
}

/// A boid that touches an obstacle comes to its surface, where a sink that is a hair larger absorbs
/// it.
#[test]
fn in_a_minute_among_obstacles_under_one_boid_in_a_hundred_touches_one() {
    let (cube, _folder) = mesh(CUBE, "scale: 0.5, offset: (0, 2, -2.2)");
    let mut nodes = format!(
        r#"{cube} "start": Box(centre: (0, 3.6, 0), size: (7, 0.5, 7)), "sky": Box(centre: (0, 2, 0), size: (9, 4, 9)),
        "boids": Fill(shape: "start", pattern: Cloud, count: 300, scatter: 2),
        "flock": Flock(bounds: "sky", seek: 0.2, goal: (0, 2, 0)),
        "ball": Sphere(centre: (2, 2, 0), radius: 0.6), "pillar": Cylinder(centre: (-2, 1.5, 0), radius: 0.4, height: 3),
        "cone": Cone(centre: (0, 1, 2.2), height: 2), "bar": Box(centre: (0.3, 2, 0), size: (1.2, 0.5, 0.3)),
        "turning": Frame(spin: (0, 30, 0)), "still": Frame(), "plane": Plane(),"#
    );
    for (shape, frame) in [
        ("shape", "still"),
        ("ball", "still"),
        ("pillar", "still"),
        ("cone", "still"),
        ("plane", "still"),
        ("bar", "turning"),
    ] {
        nodes += &format!(
            r#""{shape} sink": Sink(shape: "{shape}", frame: "{frame}"), "{shape} wall": Obstacle(shape: "{shape}", frame: "{frame}"),"#
        );
    }
    let touched =
        |seed, nodes: &str| start(&format!("seed: {seed}"), nodes).until(60.0).stats().absorbed;
    assert!((0..3).all(|seed| touched(seed, &nodes) < 3));
    assert!(touched(0, &nodes.replace("seek: 0.2", "seek: 0.2, look_ahead: 0")) > 100);
}

#[test]
fn even_a_boid_that_cannot_turn_in_time_is_never_inside_an_obstacle() {
    let mut world = start(
        "",
        r#""start": Sphere(centre: (4, 0, 0)), "boids": Fill(shape: "start", pattern: Cloud, count: 100, velocity: (-9, 0, 0)),
        "flock": Flock(slowest: 9, fastest: 9, turning: 40, seek: 5, goal: (0, 0, 0)),
        "ball": Sphere(radius: 1), "rock": Obstacle(shape: "ball")"#,
    );
    let closest = (0..600)
        .flat_map(|_| world.advance(1).positions())
        .map(Vec3::length)
        .fold(f32::MAX, f32::min);
    assert!((1.0..1.05).contains(&closest), "{closest}");
}

#[test]
fn a_boid_keeps_to_its_limits_and_sees_only_ahead() {
    let mut lone = start(
        "",
        &(one("velocity: (1, 0, 0)")
            + r#""flock": Flock(slowest: 1, fastest: 2, turning: 90, seek: 60, goal: (0, 0, 1e6))"#),
    );
    assert_within(lone.until(0.5).velocity().angle_between(Vec3::X).to_degrees(), 45.0, 0.01);
    assert_near(lone.until(2.0).velocity(), [0.0, 0.0, 2.0]);

    let pair = r#""p": Particles(rows: [(velocity: (2, 0, 0)), (position: (0.5, 0.1, 0), velocity: (2, 0, 0))]), "flock": Flock(view: 180)"#;
    let velocities = start("", pair).advance(1).velocities();
    assert!(velocities[0].y > 0.0 && velocities[1] == vec3(2.0, 0.0, 0.0));
}

#[test]
fn prey_flees_a_predator_that_hunts_it() {
    let nodes = r#""prey": Particles(rows: [(velocity: (0, 0, 1))]), "hawk": Particles(rows: [(position: (-1, 0, 0), velocity: (0, 0, 1))]),
        "fear": Flock(targets: ["prey"], predator: "hawk"), "hunt": Flock(targets: ["hawk"], prey: "prey", seek: 5, fastest: 2)"#;
    let mut world = start("", nodes);
    let (velocities, positions) = (world.until(2.0).velocities(), world.positions());
    assert!(
        velocities.iter().all(|velocity| velocity.normalize().x > 0.7)
            && positions[0].x > positions[1].x + 0.8
    );
}

#[test]
fn a_muted_flock_leaves_plain_particles() {
    let fall = |muted| {
        start(
            "",
            &format!(r#"{GRAVITY} {} "flock": Flock(muted: {muted})"#, one("velocity: (2, 0, 0)")),
        )
        .until(1.0)
        .position()
    };
    assert_near(fall(false), [2.0, 0.0, 0.0]);
    assert_near(fall(true), [2.0, -G / 2.0, 0.0]);
}

#[test]
fn bounds_that_wrap_bring_a_particle_in_at_the_opposite_side() {
    let wrap = r#""turn": Frame(translate: (10, 0, 0), rotate: (0, 90, 0)), "wrap": Bounds(shape: "shape", frame: "turn", action: Wrap),"#;
    for shape in ["Box(size: (9, 9, 2))", "Sphere(radius: 1)", "Cylinder(radius: 1)"] {
        for flock in ["", r#""flock": Flock(),"#] {
            let particle = one("position: (10, 0, 0), velocity: (2, 0, 0)");
            let mut world = start("", &format!(r#""shape": {shape}, {wrap} {particle} {flock}"#));
            assert_near(world.until(2.7).position(), [9.4, 0.0, 0.0]);
            assert_near(world.velocity(), [2.0, 0.0, 0.0]);
        }
    }
    let scene =
        motes::Scene::from_ron(&scene_text("", &format!(r#""shape": Cone(), {wrap}"#)), "a.ron")
            .unwrap();
    assert!(motes::Simulation::new(&scene).unwrap().warnings()[0].contains("opposite side"));
}
