//! Forces that are written as formulas, and forces between pairs.

use std::f64::consts::{PI, TAU};

use glam::Vec3;
use proptest::prelude::*;

use crate::lab::*;
use crate::mechanics::{decades, step};

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn a_charge_circles_in_a_magnetic_field(step in step(), mass in decades(1e-3, 1e3), rate in decades(2.0, 20.0), speed in decades(0.1, 100.0)) {
        let own = format!("position: (0, 0, 0), velocity: ({speed}, 0, 0), mass: {mass}");
        for body in [one(&own), format!(r#""p": Ball({own}),"#)] {
            let field = format!(r#""q": Charge(charge: 2), "b": Force(formula: "q * a * vy, -q * a * vx, 0", a: {})"#, mass * rate / 2.0);
            let mut world = start(step, &(body + &field));
            let (velocity, turned) = (world.until(20.0 * TAU / rate).velocity().as_dvec3(), world.time() * rate);
            assert_within(velocity.length(), speed, 0.002);
            assert!(((libm::atan2(-velocity.y, velocity.x) - turned + PI).rem_euclid(TAU) - PI).abs() < 0.001 * turned);
        }
    }

    #[test]
    fn a_stiff_formula_is_stable_under_auto(step in step(), rate in decades(5.0, 2000.0), power in 1..4_u32) {
        let well = format!(r#""well": Force(formula: "-{} * m * x * abs(x)^{}, 0, 0")"#, rate * rate, power - 1);
        let mut world = start(step, &(one("position: (1, 0, 0)") + &well));
        while world.advance(1).time() < 2.0 {
            assert!(world.position().x.abs() < 1.05);
        }
    }

    #[test]
    fn a_wave_whose_period_is_driven_keeps_its_phase(step in step(), first in 1.0..2.0_f64, last in 0.3..0.6_f64) {
        let nodes = format!(
            r#"{} "ramp": Ramp(from: {first}, to: {last}, duration: 20), "wave": Wave(amplitude: (1, 0, 0), period: "ramp"),
            "shaker": Frame(translate: "wave"), "pin": Pin(target: "p", frame: "shaker")"#,
            one("")
        );
        let swings = 20.0 * libm::log(last / first) / (last - first);
        assert!((f64::from(start(step, &nodes).until(20.0).position().x) - libm::sin(TAU * swings)).abs() < 1e-3);
    }
}

#[test]
fn every_integrator_follows_a_formula_and_the_implicit_ones_a_stiff_one() {
    let spring = |stiffness| {
        format!(
            r#"{} "f": Force(formula: "-a * x, 0, 0", a: {stiffness})"#,
            one("position: (1, 0, 0)")
        )
    };
    for name in [
        "Euler",
        "Symplectic",
        "Verlet",
        "Midpoint",
        "Rk4",
        "Adaptive",
        "BackwardEuler",
        "Trapezoidal",
        "ImplicitMidpoint",
    ] {
        let settings = format!(r#"step: "1/600", integrator: {name}"#);
        assert_within(
            start(&settings, &spring(1.0)).until(1.0).position().x,
            libm::cos(1.0),
            0.003,
        );
        if name.starts_with(['B', 'T', 'I']) {
            assert!(start(&settings, &spring(1e8)).until(0.2).position().x.abs() < 1.001, "{name}");
        }
    }
}

#[test]
fn a_formula_of_weight_moves_each_kind_of_thing_as_gravity_does() {
    let held = |body: &str| format!(r#""b": {body}, "pin": Pin(target: "b"),"#);
    for nodes in [
        r#""b": RigidBody(shape: "s", velocity: (1, 4, 0)),"#.into(),
        r#""b": Source(shape: "s", rate: 20),"#.into(),
        held("Rope()"),
        held("Rope(solver: Springs, segments: 5)"),
        held("Cloth(rows: 8, columns: 8)"),
        held(r#"SoftBody(shape: "s", joins: Solid, resolution: 3)"#),
    ] {
        let ends = [GRAVITY, r#""f": Force(formula: "0, -9.81 * m, 0")"#].map(|force| {
            start("", &format!(r#""s": Box(), {nodes} {force}"#)).until(0.5).positions()
        });
        assert!(ends[0].iter().zip(&ends[1]).all(|(a, b)| a.distance(*b) < 2e-3), "{nodes}");
    }
}

#[test]
fn a_formula_knows_each_particles_age() {
    let mut world = start(
        "",
        r#""s": Point(), "jet": Source(shape: "s", speed: 0, rate: 30), "f": Force(formula: "2 * m * age, 0, 0")"#,
    );
    assert!(
        world
            .until(2.0)
            .particles()
            .all(|own| (f64::from(own.velocity[0]) - f64::from(own.age) * f64::from(own.age))
                .abs()
                < 1e-3)
    );
}

#[test]
fn a_mistake_in_a_formula_is_pointed_at_and_one_with_no_value_stops_the_run() {
    let scene =
        |formula| scene_text("", &format!(r#"{} "f": Force(formula: "{formula}")"#, one("")));
    let folder = Folder::with(&[
        ("a.ron", &scene("0, -m * vq, 0")),
        ("b.ron", &scene("x")),
        ("c.ron", &scene("1 / x, 0, 0")),
    ]);
    assert!(folder.motes("run a.ron", 1).1.contains("at character 9"));
    assert!(folder.motes("run b.ron", 1).1.contains("needs three parts"));
    assert!(folder.motes("run c.ron", 3).1.contains("The formula of `f` may have no value"));
}

#[test]
fn opposite_charges_circle_each_other_and_like_ones_part_with_their_energy() {
    // Each is pulled by k·q² / 2², and so circles at the root of that.
    let speed = (8.987_552e9_f32 * 1e-10 / 4.0).sqrt();
    for kind in ["Ball(#)", "Particles(rows: [(#)])"] {
        let pair = |charge: f32, speed: f32| {
            let body = |side: f32| {
                kind.replace(
                    '#',
                    &format!("position: ({side}, 0, 0), velocity: (0, {}, 0)", side * speed),
                )
            };
            format!(
                r#""a": {}, "b": {}, "qa": Charge(targets: ["a"]), "qb": Charge(targets: ["b"], charge: {charge})"#,
                body(-1.0),
                body(1.0)
            )
        };
        let (sine, cosine) = libm::sincosf(10.0 * speed);
        assert_near(start("", &pair(-1e-5, speed)).until(10.0).position(), [cosine, sine, 0.0]);
        let mut world = start("", &pair(1e-5, 0.0));
        assert_within(world.stats().total(), 0.449_377_6, 1e-5);
        assert_within(world.until(10.0).stats().total(), 0.449_377_6, 1e-4);
        assert!(world.velocity().x > 0.5);
    }
}

#[test]
fn two_molecules_rest_at_the_bottom_of_their_well_and_a_crowded_gas_keeps_its_energy() {
    let rest = 0.08 * libm::powf(2.0, 1.0 / 6.0);
    let mut pair = start(
        "",
        &format!(
            r#""p": Particles(rows: [(), (position: ({rest}, 0, 0))]), "gas": LennardJones()"#
        ),
    );
    assert_near(pair.until(2.0).position(), [rest, 0.0, 0.0]);
    for step in ANY_STEP {
        let nodes = r#""s": Box(size: (0.3, 0.3, 0.3)), "p": Fill(shape: "s", spacing: 0.075, scatter: 1, mass: 0.01, elasticity: 1),
            "gas": LennardJones(), "walls": Obstacle(shape: "s", body: Container)"#;
        let mut gas = start(step, nodes);
        let (first, before) = (gas.stats().total(), gas.velocities());
        assert_within(gas.until(1.0).stats().total(), first, 0.01);
        assert!(
            gas.velocities()
                .iter()
                .zip(before)
                .all(|(now, then): (&Vec3, _)| now.abs() != then.abs())
        );
    }
}
