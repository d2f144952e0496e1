//! Links and joints.

use glam::Vec3;
use motes::Simulation;

use crate::lab::*;
use crate::rigid_problems::*;

/// A level bar of 2 kg from the origin to 1 m along X, with a joint at the origin.
fn bar(joint: &str) -> Simulation {
    let nodes = r#""box": Box(size: (1, 0.1, 0.1), centre: (0.5, 0, 0)), "bar": RigidBody(shape: "box", mass: 2), "load": Probe(tie: "joint"),"#;
    start("", &format!(r#"{GRAVITY} {nodes} "joint": Joint(a: "bar", at: (0, 0, 0), {joint}),"#))
}

#[test]
fn a_weld_bears_a_weight_up_to_its_strength() {
    let mut strong = bar("kind: Weld, breaks: 21");
    assert_near(strong.until(1.0).position(), [0.5, 0.0, 0.0]);
    assert_within(strong.probe("load").unwrap()[0], 2.0 * G, 1e-3);
    let mut weak = bar("kind: Weld, breaks: 19");
    assert!(weak.until(1.0).position().y < -4.0 && weak.probe("load").unwrap() == [0.0]);
}

#[test]
fn a_hinge_stops_at_its_limit() {
    assert_near(
        bar("limited: true, lower: -30, upper: 30").until(2.0).position(),
        [0.433, -0.25, 0.0],
    );
}

#[test]
fn a_motor_keeps_its_speed_if_it_has_the_effort() {
    assert!(bar("motor: 90, effort: 100").until(1.0).position().distance(Vec3::Y / 2.0) < 0.01);
    // The bar's weight takes 9.81 N·m to hold level.
    assert!(bar("motor: 90, effort: 9").until(1.0).position().y < 0.0);
}

#[test]
fn a_slider_falls_along_its_axis() {
    assert_near(
        bar("kind: Slider, axis: (1, 1, 0)").until(1.0).position(),
        [0.5 - G / 4.0, -G / 4.0, 0.0],
    );
}

#[test]
fn a_joint_in_a_frame_carries_its_body() {
    let nodes = r#""table": Frame(spin: (0, 90, 0)), "ball": Ball(position: (1, 0, 0)), "weld": Joint(a: "ball", kind: Weld, frame: "table", at: (0, 0, 0)),"#;
    assert_near(start("", &format!("{nodes} {GRAVITY}")).until(1.0).position(), [0.0, 0.0, -1.0]);
}

#[test]
fn each_link_holds_a_ball_and_a_particle_alike() {
    for bob in [r#""p": Ball(position: (1, 0, 0)),"#.into(), one("position: (1, 0, 0)")] {
        let hung = |link: &str| {
            start(
                "",
                &format!(
                    r#"{GRAVITY} {bob} "link": Link(a: "p", {link}), "load": Probe(tie: "link"),"#
                ),
            )
        };
        // From level, a pendulum's greatest tension is three times its weight.
        for kind in ["Rod", "String"] {
            let mut world = hung(&format!("kind: {kind}, anchor: (0, 0, 0)"));
            assert_within(
                (0..60).map(|_| world.advance(1).probe("load").unwrap()[0]).fold(0.0, f32::max),
                3.0 * G,
                0.01,
            );
        }
        assert_within(hung("anchor: (1, -1, 0)").advance(3).probe("load").unwrap()[0], -G, 0.01);
        assert_near(
            hung("kind: String, anchor: (1, 0.5, 0), length: 1").until(1.0).position(),
            [1.0, -0.5, 0.0],
        );
        assert_near(
            hung("kind: Spring, anchor: (1, 1, 0), damping: 10").until(3.0).position(),
            [1.0, -G / 100.0, 0.0],
        );
        assert!(hung("anchor: (0, 0, 0), breaks: 25").until(2.0).position().length() > 3.0);
        let mut spring = hung("kind: Spring, anchor: (1, 1, 0)");
        assert!(spring.until(3.0).stats().total().abs() < 0.02, "{:?}", spring.stats());
    }
}

#[test]
fn a_light_chain_swings_a_weight_a_thousand_times_a_link_and_gains_no_energy() {
    let link = |k: u32| {
        let other = if k == 1 { "anchor: (0, 0, 0)".into() } else { format!(r#"b: "b{}""#, k - 1) };
        format!(
            r#""b{k}": Ball(position: ({}, 0, 0), radius: 0.02, mass: {}), "l{k}": Link(a: "b{k}", {other}),"#,
            0.1 * k as f32,
            if k == 10 { 1000 } else { 1 }
        )
    };
    let mut world = start("", &((1..=10).map(link).collect::<String>() + GRAVITY));
    (0..300).for_each(|_| assert!((-100.0..10.0).contains(&world.advance(1).stats().total())));
}

#[test]
fn half_a_tonne_on_a_rope_keeps_its_swing() {
    let nodes = r#""rope": Rope(from: (0, 0, 0), to: (1.414, -1.414, 0), segments: 12, damping: 0, density: 0.25, stretch: 1e6), "pin": Pin(target: "rope"),
        "ball": Ball(position: (1.556, -1.556, 0), radius: 0.2, mass: 500), "knot": Joint(a: "rope", b: "ball", kind: Socket, at: (1.414, -1.414, 0)),"#;
    let mut world = start("", &format!("{nodes} {GRAVITY}"));
    let lost = world.stats().total() - world.until(10.0).stats().total();
    assert!((0.0..0.01 * 500.0 * 9.81 * 0.65).contains(&lost), "{lost}");
}

#[test]
fn a_rope_turns_a_light_wheel_and_a_heavy_one() {
    for mass in [0.01, 4.0] {
        pulley("", mass).into_iter().for_each(|answer| answer.assert_within(0.02));
    }
}

#[test]
fn a_jet_turns_a_free_wheel() {
    let mut world = Simulation::new(&motes::Scene::built_in("water-wheel").unwrap()).unwrap();
    let hub = world.until(2.0).particles().next().unwrap().spin;
    assert!(hub[2] > 45.0 && hub[0].abs() < 0.1, "{hub:?}");
}
