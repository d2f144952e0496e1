//! Probes and sweeps give the numbers of the textbook.

use std::f64::consts::TAU;

use glam::Vec3;
use motes::Simulation;

use crate::lab::*;

fn reading(world: &Simulation, name: &str) -> Vec3 {
    Vec3::from_slice(&world.probe(name).unwrap())
}

/// The mean of a probe's last number or of its Y, over the next `seconds`.
fn mean(world: &mut Simulation, name: &str, seconds: f64) -> f64 {
    let (end, mut all) = (world.time() + seconds, Vec::new());
    while world.time() < end - 1e-9 {
        let reading = world.probe(name).unwrap();
        all.push(f64::from(reading[reading.len().min(2) - 1]));
        world.advance(1);
    }
    all.iter().sum::<f64>() / all.len() as f64
}

#[test]
fn acceleration_has_its_sign_and_is_that_of_the_instant() {
    for step in [r#"step: "1/30""#, r#"step: "1/240""#] {
        let nodes = r#""p": Particles(rows: [(fixed: true), (position: (2.5, 0, 0))]), "s": Springs(from: "p", links: [(b: 1, rest: 2, stiffness: 16)]),
            "a": Probe(target: "p", measures: Acceleration, index: 1)"#;
        let mut world = start(step, nodes);
        while world.advance(1).time() < 3.0 {
            assert!(
                (reading(&world, "a").x + 16.0 * (world.position().x - 2.0)).abs() < 0.015 * 8.0
            );
        }
    }
}

#[test]
fn no_bounce_shows_in_the_acceleration_before_its_step() {
    let mut world = start(
        "",
        &format!(
            r#"{FLOOR} {GRAVITY} "b": Ball(), "a": Probe(target: "b", measures: Acceleration)"#
        ),
    );
    (0..25).for_each(|step| {
        assert_near(reading(world.advance(u32::from(step > 0)), "a"), [0.0, -G, 0.0])
    });
    assert!(reading(world.advance(1), "a").y > 100.0);
}

#[test]
fn each_quantity_is_read_of_a_known_state() {
    let scene = format!(
        r#"{GRAVITY} "b": Ball(position: (3, 4, 0), velocity: (1, -2, 2), spin: (0, 90, 0), mass: 2, radius: 1),
        "p": Particles(rows: [(position: (3, 0, 4)), (position: (3, 0, 0), mass: 3)]), "s": Link(a: "b", kind: Spring, anchor: (3, 8, 0), length: 3),"#
    );
    let turning = 0.4 * std::f32::consts::FRAC_PI_2 * std::f32::consts::FRAC_PI_2;
    for (probe, expected) in [
        (r#"target: "b", measures: Velocity"#, &[1.0, -2.0, 2.0][..]),
        (r#"target: "b", measures: Momentum, part: Size"#, &[6.0]),
        (
            r#"target: "b", measures: Energy"#,
            &[9.0 + turning, 8.0 * G, 0.0, 9.0 + turning + 8.0 * G],
        ),
        (r#"target: "b", measures: Spin, part: Y"#, &[90.0]),
        (r#"target: "b", measures: Distance"#, &[5.0]),
        (r#"target: "b", measures: Distance, other: "p", other_index: 1"#, &[4.0]),
        (r#"target: "b", measures: Angle, origin: (4, 5, 0)"#, &[-45.0]),
        (r#"target: "p", whole: true"#, &[3.0, 0.0, 1.0]),
        (r#"tie: "s", measures: Extension"#, &[1.0]),
        ("measures: Energy, part: Elastic", &[50.0]),
    ] {
        let found = start("", &format!(r#"{scene} "it": Probe({probe})"#)).probe("it").unwrap();
        assert!(
            found.len() == expected.len()
                && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-3),
            "{probe}: {found:?}"
        );
    }
}

#[test]
fn a_floor_bears_the_weight_of_whatever_lands_on_it() {
    for thing in [
        r#"RigidBody(shape: "s", mass: 2, velocity: (1, 0, 0))"#,
        "Ball(mass: 2)",
        "Particles(rows: [(position: (0, 1, 0), mass: 2, friction: 0.3, velocity: (1, 0, 0))])",
        "Cloth(centre: (0, 0.3, 0), across: (1, 0, 0), along: (0, 0, 1), rows: 6, columns: 6, density: 2, damping: 0)",
    ] {
        let nodes = format!(
            r#"{FLOOR} {GRAVITY} "s": Box(centre: (0, 1, 0), size: (0.3, 0.3, 0.3)), "b": {thing},
            "on floor": Probe(surface: "floor", measures: ContactForce), "on it": Probe(target: "b", whole: true, measures: ContactForce)"#
        );
        // It starts and ends at rest, so its impacts make up for its fall.
        let mut world = start("", &nodes);
        assert_within(mean(&mut world, "on floor", 3.0), -2.0 * G, 0.01);
        assert_within(reading(&world, "on it").y, 2.0 * G, 0.01);
    }
}

#[test]
fn each_of_two_obstacles_gets_its_own_share_and_a_cloth_on_both_gives_no_reading() {
    let vee = r#""l": Plane(normal: (1, 1, 0)), "r": Plane(normal: (-1, 1, 0)), "left": Obstacle(shape: "l"), "right": Obstacle(shape: "r"),
        "f": Probe(surface: "left", measures: ContactForce),"#;
    for thing in
        ["Ball(position: (0, 0.15, 0), friction: 0)", "Particles(rows: [(position: (0, 0.01, 0))])"]
    {
        let force = reading(start("", &format!(r#"{vee} {GRAVITY} "b": {thing}"#)).until(2.0), "f");
        assert!(force.distance(Vec3::new(-G, -G, 0.0) / 2.0) < 0.1, "{thing}: {force}");
    }
    let cloth = format!(r#"{vee} {GRAVITY} "c": Cloth(centre: (0, 1, 0), rows: 6, columns: 6)"#);
    assert_eq!(start("", &cloth).until(2.0).probe("f"), None);
}

#[test]
fn a_gas_presses_as_its_energy_says_and_a_sink_takes_what_a_source_gives() {
    let gas = r#""s": Box(), "p": Fill(shape: "s", pattern: Cloud, count: 2000, scatter: 10, elasticity: 1),
        "walls": Obstacle(shape: "s", body: Container), "it": Probe(surface: "walls", measures: Pressure)"#;
    let mut world = start("", gas);
    assert_within(mean(&mut world, "it", 1.0), 2.0 / 3.0 * world.stats().kinetic, 0.02);
    let drain = r#""s": Circle(), "jet": Source(shape: "s", rate: 240), "top": Plane(point: (0, 1, 0), normal: (0, -1, 0)),
        "drain": Sink(shape: "top"), "it": Probe(surface: "drain", measures: Rate)"#;
    assert_within(mean(start("", drain).until(1.0), "it", 1.0), 240.0, 0.02);
}

#[test]
fn a_sweep_draws_the_resonance_curve() {
    let nodes = format!(
        r#"{} "rate": Constant(), "drive": Force(formula: "cos(a * t) - 25 * x - 2 * vx, 0, 0", a: "rate"), "at": Probe(target: "p")"#,
        one("")
    );
    let folder = Folder::with(&[("a.ron", &scene_text("duration: 40", &nodes))]);
    let sweep = |threads| {
        folder
            .motes(
                &format!("sweep a.ron --vary rate.value=2.5..7.5:9 --from 20 --threads {threads}"),
                0,
            )
            .0
    };
    let table = columns(&sweep(3));
    assert!(sweep(1) == sweep(3) && table["period:y:at"][0].is_nan());
    for (run, &rate) in table["rate.value"].iter().enumerate() {
        assert_within(
            table["amplitude:x:at"][run],
            1.0 / libm::hypot(25.0 - rate * rate, 2.0 * rate),
            0.005,
        );
        assert_within(table["period:x:at"][run], TAU / rate, 0.002);
    }
}

#[test]
fn a_grid_of_sweeps_finds_the_pendulums_law() {
    let nodes = r#""bob": Ball(position: (0, -1, 0), velocity: (0.05, 0, 0), radius: 0.01), "rod": Link(a: "bob", anchor: (0, 0, 0)),
        "weight": Force(formula: "0, -m * a, 0"), "at": Probe(target: "bob")"#;
    let folder = Folder::with(&[("a.ron", &scene_text("duration: 30", nodes))]);
    folder.motes(
        "sweep a.ron --vary weight.a=1.62,9.81,24.8 --vary bob.position.y=-0.5,-2 --csv out.csv",
        0,
    );
    let table = columns(&folder.read("out.csv"));
    assert_eq!(table["period:x:at"].len(), 6);
    for (run, &period) in table["period:x:at"].iter().enumerate() {
        assert_within(
            period,
            TAU * (-table["bob.position.y"][run] / table["weight.a"][run]).sqrt(),
            0.002,
        );
    }
}

#[test]
fn a_sweep_marks_a_run_that_diverges_and_refuses_a_bad_value_before_any_run() {
    let nodes = format!(r#"{} "+f": Force(formula: "-a * x, 0, 0")"#, one("position: (1, 0, 0)"));
    let folder = Folder::with(&[("a.ron", &scene_text("integrator: Symplectic", &nodes))]);
    let (text, warnings) = folder.motes("sweep a.ron --vary +f.a=1,1e9,4", 0);
    let table = columns(&text);
    assert!(
        warnings.contains("at 1e9")
            && table["diverged"] == [0.0, 1.0, 0.0]
            && table["'+f.a"][2] == 4.0
    );
    assert!(table["last:total"][1].is_nan() && table["last:total"][2] > 0.0);
    assert!(
        folder
            .motes("sweep a.ron --vary +f.start=1,-1 --csv b.csv", 1)
            .1
            .contains("must be at least 0")
    );
    assert!(folder.motes("sweep a.ron --vary +f.a=1..2", 2).1.contains("needs a count"));
    assert_eq!(folder.names(), ["a.ron"]);
}
