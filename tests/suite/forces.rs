//! Drag, air, sinks and attraction, against their formulas.

use std::f64::consts::TAU;

use glam::{DVec3, Vec3};

use crate::lab::*;

#[test]
fn linear_drag_decays_exponentially() {
    for nodes in [
        one("velocity: (10, 0, 0), mass: 2, drag: 4"),
        one("velocity: (10, 0, 0), mass: 2") + r#""drag": Drag(linear: 4)"#,
    ] {
        let mut world = start("", &nodes);
        assert_within(world.until(1.0).velocity().x, 1.353_353, 1e-5);
        assert_within(world.position().x, 4.323_324, 1e-5);
    }
}

#[test]
fn enormous_drag_needs_no_substeps() {
    let dust = one("position: (0, 1, 0), velocity: (10, 0, 0), mass: 1e-9") + GRAVITY + FLOOR;
    let mut linear = start("", &format!(r#"{dust} "drag": Drag(linear: 1)"#));
    assert_near(linear.until(1.0).position(), [0.0, 1.0, 0.0]);
    assert_within(linear.velocity().y, -G * 1e-9, 1e-3);
    let mut quadratic = start("", &format!(r#"{dust} "drag": Drag(linear: 0, quadratic: 1)"#));
    assert_within(quadratic.until(2.0).velocity().y, -(G * 1e-9).sqrt(), 1e-3);
}

#[test]
fn quadratic_drag_falls_as_the_hyperbolic_tangent() {
    let terminal = (G * 2.0 / 0.5).sqrt();
    let mut world =
        start("", &(one("mass: 2") + GRAVITY + r#""drag": Drag(linear: 0, quadratic: 0.5)"#));
    assert_within(world.until(0.5).velocity().y, -terminal * libm::tanhf(G * 0.5 / terminal), 1e-3);
}

#[test]
fn particles_take_on_the_velocity_of_the_air() {
    let mut windy = start("", &(one("") + r#""wind": Wind(velocity: (3, 0, 0), coupling: 2)"#));
    assert_near(windy.until(1.0).velocity(), [3.0 * (1.0 - libm::expf(-2.0)), 0.0, 0.0]);
    // At the vortex's radius the air has its full speed, so a quarter turn takes π/2 s.
    let mut whirled = start(
        r#"step: 0.007853982"#,
        &(one("position: (1, 0, 0)") + r#""vortex": Vortex(radius: 1, speed: 1, coupling: 1e4)"#),
    );
    assert!(whirled.advance(200).position().distance(Vec3::NEG_Z) < 0.01, "{}", whirled.position());
}

#[test]
fn each_force_can_target_chosen_particles() {
    for force in [
        "Gravity(",
        "Drag(",
        "Wind(",
        "Vortex(",
        "Turbulence(",
        r#"Sink(shape: "shape", strength: 1, "#,
    ] {
        let list = "Particles(rows: [(position: (1, 0, 0), velocity: (0, 1, 0))])";
        let mut world = start(
            "",
            &format!(
                r#""shape": Sphere(), "chosen": {list}, "other": {list}, "force": {force}targets: ["chosen"])"#
            ),
        );
        let velocities = world.until(0.5).velocities();
        assert!(velocities[0].distance(Vec3::Y) > 0.01 && velocities[1] == Vec3::Y, "{force}");
    }
}

#[test]
fn a_sink_pulls_towards_its_closest_point_with_its_attenuation() {
    // The box's nearest edge is 5 m away, along (-0.6, -0.8).
    let sink = |strength| {
        format!(
            r#""box": Box(size: (2, 2, 9)), "sink": Sink(shape: "box", strength: {strength}, constant: 2, linear: 0.6, quadratic: 0.2)"#
        )
    };
    for strength in [40.0, -40.0] {
        let mut world =
            start("step: 0.001", &(one("position: (4, 5, 1), mass: 2") + &sink(strength)));
        assert_near(
            world.advance(1).velocity() * 1000.0,
            (Vec3::new(-0.6, -0.8, 0.0) * strength / 10.0 / 2.0).into(),
        );
    }
}

#[test]
fn two_equal_masses_orbit_with_keplers_period() {
    // With G·m = 4 and 2 m between them, each goes at 1 m/s round a circle of radius 1 m.
    let nodes = r#""p": Particles(rows: [(position: (1, 0, 0), velocity: (0, 0, 1), mass: 8),
        (position: (-1, 0, 0), velocity: (0, 0, -1), mass: 8)]), "attraction": Attraction(constant: 0.5)"#;
    let mut world = start("", nodes);
    assert_within(world.stats().gravitational, -16.0, 1e-6);
    world.until(6.0);
    while world.position().z > 0.0 {
        assert!(world.advance(1).velocities().iter().sum::<Vec3>().length() < 1e-6);
    }
    assert_within(world.time() - f64::from(world.position().z / world.velocity().z), TAU, 1e-3);
    assert_within(world.until(100.0).stats().total(), -8.0, 1e-3);
}

#[test]
fn the_tree_is_within_one_percent_of_the_direct_sum() {
    let nodes = r#""ball": Sphere(radius: 1), "cloud": Fill(shape: "ball", pattern: Cloud, count: 4000, mass: 0.00025),
        "attraction": Attraction(constant: 1, softening: 0.01)"#;
    let mut world = start("integrator: Symplectic, step: 0.001", nodes);
    let (points, energy): (Vec<_>, _) =
        (world.positions().iter().map(|p| p.as_dvec3()).collect(), world.stats().gravitational);
    let (mut squared_error, mut potential) = (0.0, 0.0);
    for (here, velocity) in points.iter().zip(world.advance(1).velocities()) {
        let mut exact = DVec3::ZERO;
        for offset in points.iter().filter(|&other| other != here).map(|other| other - here) {
            let distance = (offset.length_squared() + 1e-4).sqrt();
            exact += offset * 0.00025 / (distance * distance * distance);
            potential -= 0.5 * 0.00025 * 0.00025 / distance;
        }
        squared_error += (velocity.as_dvec3() * 1000.0).distance_squared(exact)
            / exact.length_squared()
            / 4000.0;
    }
    assert!(squared_error.sqrt() < 0.01, "{}", squared_error.sqrt());
    assert_within(energy, potential, 1e-3);
}

#[test]
fn a_spring_is_dropped_when_its_particle_dies() {
    let nodes = r#""p": Particles(rows: [(fixed: true, lifetime: 0.25), (position: (2, 0, 0))]),
        "spring": Springs(from: "p", links: [(b: 1, rest: 1, stiffness: 39.478416)])"#;
    assert_near(start(r#"step: "1/600""#, nodes).until(2.0).velocity(), [-TAU as f32, 0.0, 0.0]);
}

#[test]
fn signals_give_the_values_that_they_describe() {
    let path = |signal: &str| {
        let nodes = format!(
            r#"{} "half": Constant(value: 0.5), "signal": {signal}, "frame": Frame(translate: "signal"), "pin": Pin(target: "p", frame: "frame")"#,
            one("")
        );
        let mut world = start("", &nodes);
        [0.25, 0.5, 1.25].map(|time| world.until(time).position().x)
    };
    for (signal, expected) in [
        ("Ramp(to: 4, start: 0.25, duration: 0.5)", [0.0, 2.0, 4.0]),
        (r#"Wave(amplitude: "half", period: 1)"#, [0.5, 0.0, 0.5]),
        ("Keyframes(keys: [(time: 1, value: 8), (time: 0)], repeat: true)", [1.25, 4.0, 1.25]),
        (r#"Expression(formula: "16 * t^2, 0, 0")"#, [1.0, 4.0, 25.0]),
    ] {
        assert_near(path(signal).into(), expected);
    }
    let (noise, other) = (path("Noise(period: 0.2)"), path("Noise(period: 0.2, seed: 1)"));
    assert!(noise != other && noise.iter().all(|x| (1e-4..2.0).contains(&x.abs())));
}
