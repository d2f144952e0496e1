//! Keys and their eases, things that start and stop, goals, and poses to start in.

use glam::Vec3;

use crate::lab::*;

/// The X of a point that these keys carry, at each step of 4 s.
fn path(keys: &str) -> Vec<f32> {
    let nodes = format!(
        r#"{} "k": Keyframes(keys: [{keys}]), "f": Frame(translate: "k"), "pin": Pin(target: "p", frame: "f")"#,
        one("")
    );
    let mut world = start("", &nodes);
    [0.0].into_iter().chain((0..240).map(|_| world.advance(1).position().x)).collect()
}

#[test]
fn a_key_between_the_ends_is_passed_as_its_ease_says() {
    for (ease, speed, halfway) in
        [("Smooth", 1.0, 0.375), ("Rest", 0.0, 0.5), ("Linear", 1.0, 0.5), ("Inherit", 0.0, 0.5)]
    {
        let path = path(&format!(
            "(ease: {ease}), (time: 1, value: 1, ease: {ease}), (time: 2, value: 2, ease: {ease})"
        ));
        assert!(
            (path[60] - 1.0).abs() < 1e-5 && (path[30] - halfway).abs() < 1e-5,
            "{ease}: {}",
            path[30]
        );
        assert!((30.0 * (path[61] - path[59]) - speed).abs() < 0.06, "{ease}");
    }
    let held = path("(ease: Hold), (time: 1, value: 1)");
    assert_eq!([held[59], held[61]], [0.0, 1.0]);
}

#[test]
fn smooth_keys_never_overshoot() {
    let keys = [(0.0, 0.0), (0.2, 1.0), (2.0, 1.1), (2.1, 5.0), (4.0, 5.0)];
    let path = path(
        &keys
            .map(|(time, value)| format!("(time: {time}, value: {value}, ease: Smooth),"))
            .concat(),
    );
    assert!(path.windows(2).all(|pair| pair[1] > pair[0] - 1e-5) && path[240] < 5.0001);
}

#[test]
fn a_force_acts_only_from_its_start_to_its_stop() {
    for (step, body) in
        ANY_STEP.into_iter().flat_map(|step| [(step, one("")), (step, r#""p": Ball(),"#.into())])
    {
        let mut world = start(step, &format!(r#"{body} "g": Gravity(start: 1, stop: 1.4)"#));
        assert_eq!(world.until(1.0).velocity(), Vec3::ZERO);
        assert_near(world.until(3.0).velocity(), [0.0, -0.4 * G, 0.0]);
    }
}

#[test]
fn a_pin_or_a_tie_takes_hold_where_its_body_is_and_lets_go() {
    for holder in [
        r#"Pin(target: "p", "#,
        r#"Link(a: "p", "#,
        r#"Joint(a: "p", kind: Slider, axis: (1, 0, 0), "#,
    ] {
        for step in ANY_STEP {
            let mut world = start(
                step,
                &format!(r#""p": Ball(), {GRAVITY} "holder": {holder} start: 0.4, stop: 1)"#),
            );
            let held = 1.0 - G * 0.4 * 0.4 / 2.0;
            assert!(
                (world.until(1.0).position().y - held).abs() < 0.02,
                "{holder} {step}: {}",
                world.position()
            );
            assert_within(world.until(1.4).velocity().y, -0.4 * G, 0.02);
        }
    }
}

#[test]
fn a_goal_is_a_damped_spring_at_any_mass() {
    for (settings, mass) in
        BOTH_PATHS.into_iter().flat_map(|settings| [(settings, 1e-3), (settings, 1e3)])
    {
        let goal = |damping| {
            format!(
                r#"{} "goal": Goal(position: (1, 0, 0), period: 2, damping_ratio: {damping})"#,
                one(&format!("mass: {mass}"))
            )
        };
        assert_within(start(settings, &goal(0)).until(1.0).position().x, 2.0, 0.005);
        let phase = std::f64::consts::PI;
        assert_within(
            start(settings, &goal(1)).until(1.0).position().x,
            1.0 - (1.0 + phase) * libm::exp(-phase),
            0.01,
        );
    }
}

#[test]
fn particles_gather_on_the_shape_of_a_goal() {
    let nodes = r#""box": Box(size: (4, 4, 4)), "cloud": Fill(shape: "box", pattern: Cloud, count: 200), "ball": Sphere(radius: 1), "goal": Goal(shape: "ball")"#;
    assert!(
        start("", nodes)
            .until(3.0)
            .positions()
            .iter()
            .all(|point| (point.length() - 1.0).abs() < 0.01)
    );
}

#[test]
fn a_body_starts_in_its_pose_with_the_rest_lengths_that_it_had() {
    let rope = |pose| {
        format!(
            r#""rope": Rope(from: (0, 0, 0), to: (2, 0, 0), segments: 2, pose: [{pose}]), "pin": Pin(target: "rope"), {GRAVITY}"#
        )
    };
    let mut world = start("", &rope("(), (position: (0, -0.5, 0)), (position: (0.1, -1, 0))"));
    assert_near(world.position(), [0.1, -1.0, 0.0]);
    assert_within(world.until(20.0).position().length(), 2.0, 0.01);
    let scene = motes::Scene::from_ron(&scene_text("", &rope("()")), "a.ron").unwrap();
    assert!(motes::Simulation::new(&scene).unwrap().warnings()[0].contains("pose"));
}
