//! The claims of `docs/integrators.md`.

use std::f64::consts::TAU;

use glam::Vec3;
use motes::Simulation;

use crate::lab::*;

pub const ALL: [&str; 10] = [
    "Auto",
    "Euler",
    "Symplectic",
    "Verlet",
    "Midpoint",
    "Rk4",
    "Adaptive",
    "BackwardEuler",
    "Trapezoidal",
    "ImplicitMidpoint",
];

const ORDERS: [(&str, f64); 8] = [
    ("Euler", 1.0),
    ("Symplectic", 1.0),
    ("BackwardEuler", 1.0),
    ("Verlet", 2.0),
    ("Midpoint", 2.0),
    ("Trapezoidal", 2.0),
    ("ImplicitMidpoint", 2.0),
    ("Rk4", 4.0),
];

/// 1 kg at x = 1, on a spring of no length: x″ = −k·x − d·x′.
fn spring(integrator: &str, step: f64, stiffness: f64, damping: f64) -> Simulation {
    let nodes = format!(
        r#""p": Particles(rows: [(fixed: true), (position: (1, 0, 0))]),
        "spring": Springs(from: "p", links: [(b: 1, rest: 0, stiffness: {stiffness}, damping: {damping})])"#
    );
    start(&format!("integrator: {integrator}, step: {step}"), &nodes)
}

/// v′ = −rate·v, from 10 m/s.
fn decay(integrator: &str, step: f64, rate: f64) -> Simulation {
    start(
        &format!("integrator: {integrator}, step: {step}"),
        &one(&format!("velocity: (10, 0, 0), drag: {rate}")),
    )
}

#[track_caller]
fn assert_order(integrator: &str, order: f64, error: impl Fn(f64) -> f64) {
    // Steps at which the error is small, and still far above the rounding of `f32`.
    let step = 1.0 / [256.0, 64.0, 0.0, 16.0, 5.0][order as usize - 1];
    let measured = libm::log2(error(2.0 * step) / error(step));
    assert!((measured - order).abs() < 0.25, "{integrator} has the order {measured}");
}

#[test]
fn the_error_under_drag_falls_at_each_integrators_order() {
    for (integrator, order) in ORDERS {
        assert_order(integrator, order, |step| {
            (f64::from(decay(integrator, step, 2.0).until(1.0).velocity().x)
                - 10.0 * libm::exp(-2.0))
            .abs()
        });
    }
}

#[test]
fn the_error_of_a_damped_spring_falls_at_each_integrators_order() {
    // x″ = −17x − 2x′ has x = e^(−t)·(cos 4t + ¼·sin 4t).
    let (sin, cos) = libm::sincos(4.0);
    let (x, v) = (libm::exp(-1.0) * (cos + sin / 4.0), libm::exp(-1.0) * -4.25 * sin);
    for (integrator, order) in ORDERS.into_iter().chain([("Auto", 2.0)]) {
        assert_order(integrator, order, |step| {
            let mut world = spring(integrator, step, 17.0, 2.0);
            libm::hypot(
                f64::from(world.until(1.0).position().x) - x,
                (f64::from(world.velocity().x) - v) / 4.0,
            )
        });
    }
}

#[test]
fn adaptive_is_of_fifth_order_and_meets_its_tolerance_at_any_step() {
    let error = |step: f64, tolerance: f64| {
        let mut world = spring(&format!("Adaptive, tolerance: {tolerance}"), step, TAU * TAU, 0.0);
        libm::hypot(
            f64::from(world.until(2.0).position().x) - 1.0,
            f64::from(world.velocity().x) / TAU,
        )
    };
    // With a tolerance of 1 it never takes a substep. Its fifth-order term is so small that the
    // sixth still shows at any step that `f32` can measure.
    let order = libm::log2(error(1.0 / 6.0, 1.0) / error(1.0 / 12.0, 1.0));
    assert!((5.0..6.0).contains(&order), "{order}");
    for tolerance in [1e-3, 1e-5] {
        assert!(
            [2.0, 0.5, 1.0 / 60.0].iter().all(|&step| error(step, tolerance) < 30.0 * tolerance)
        );
    }
    assert_eq!(spring("Adaptive", 0.5, 1e4, 0.0).until(2.0).steps(), 4);
}

#[test]
fn an_undamped_spring_has_the_textbook_energy_factors() {
    let z2 = TAU * TAU / 3600.0;
    for (integrator, factor) in [
        ("Euler", 1.0 + z2),
        ("Midpoint", 1.0 + z2 * z2 / 4.0),
        ("Rk4", 1.0 - z2 * z2 * z2 / 72.0 + z2 * z2 * z2 * z2 / 576.0),
        ("BackwardEuler", 1.0 / (1.0 + z2)),
        ("Trapezoidal", 1.0),
        ("ImplicitMidpoint", 1.0),
    ] {
        let mut world = spring(integrator, 1.0 / 60.0, TAU * TAU, 0.0);
        assert_within(
            world.until(10.0).stats().total() / (TAU * TAU / 2.0),
            libm::pow(factor, 600.0),
            1e-4,
        );
    }
    assert_within(
        spring("Symplectic", 1.0 / 60.0, TAU * TAU, 0.0).until(10.0).stats().total()
            / (TAU * TAU / 2.0),
        0.997,
        1e-3,
    );
}

fn stays_bounded(mut world: Simulation) -> bool {
    (0..2000)
        .all(|_| world.step().is_ok() && (world.position().abs() + world.velocity().abs()).x < 1e4)
}

#[test]
fn each_integrator_is_stable_exactly_as_far_as_the_table_says() {
    for (integrator, limit) in [("Symplectic", 2.0), ("Verlet", 2.0), ("Rk4", 8.0_f64.sqrt())] {
        assert!(
            stays_bounded(spring(integrator, 0.99 * limit, 1.0, 0.0))
                && !stays_bounded(spring(integrator, 1.01 * limit, 1.0, 0.0))
        );
    }
    for (integrator, limit) in
        [("Euler", 2.0), ("Symplectic", 2.0), ("Verlet", 2.0), ("Midpoint", 2.0), ("Rk4", 2.785)]
    {
        assert!(
            stays_bounded(decay(integrator, 0.99 * limit, 1.0))
                && !stays_bounded(decay(integrator, 1.01 * limit, 1.0))
        );
    }
    for integrator in ["Auto", "Adaptive", "BackwardEuler", "Trapezoidal", "ImplicitMidpoint"] {
        assert!(
            stays_bounded(spring(integrator, 30.0, 1.0, 0.0))
                && stays_bounded(decay(integrator, 30.0, 1.0)),
            "{integrator}"
        );
    }
}

#[test]
fn the_stable_step_of_symplectic_euler_is_the_true_limit() {
    for (stiffness, damping) in [(100.0, 0.0), (100.0, 20.0), (1.0, 50.0)] {
        let limit = 4.0 / (damping + f64::sqrt(damping * damping + 4.0 * stiffness));
        assert!(stays_bounded(spring("Symplectic", 0.99 * limit, stiffness, damping)));
        assert!(!stays_bounded(spring("Symplectic", 1.01 * limit, stiffness, damping)));
    }
}

#[test]
fn rk4_on_a_decay_never_changes_sign_at_any_step() {
    for step in (1..=60).map(|tenths| f64::from(tenths) / 10.0) {
        let factor = 1.0 - step * (1.0 - step / 2.0 * (1.0 - step / 3.0 * (1.0 - step / 4.0)));
        assert!(factor > 0.27);
        assert_within(decay("Rk4", step, 1.0).advance(1).velocity().x, 10.0 * factor, 1e-4);
    }
}

#[test]
fn trapezoidal_and_implicit_midpoint_have_one_growth_factor() {
    for (integrator, step) in ["Trapezoidal", "ImplicitMidpoint"]
        .into_iter()
        .flat_map(|name| [0.5, 3.0, 100.0].map(|step| (name, step)))
    {
        assert_within(
            decay(integrator, step, 1.0).advance(1).velocity().x,
            10.0 * (1.0 - step / 2.0) / (1.0 + step / 2.0),
            1e-4,
        );
    }
    let [a, b] = ["Trapezoidal", "ImplicitMidpoint"]
        .map(|name| spring(name, 0.3, 50.0, 1.0).advance(10).position());
    assert!(a.distance(b) < 1e-5);
}

fn stiff_chain(integrator: &str) -> Simulation {
    let rows: String =
        (0..10).map(|i| format!("(position: (0, -{i}, 0), fixed: {}),", i == 0)).collect();
    let links: String =
        (1..10).map(|i| format!("(a: {}, b: {i}, stiffness: 1e5, damping: 300),", i - 1)).collect();
    start(
        &format!("integrator: {integrator}"),
        &format!(
            r#""p": Particles(rows: [{rows}]), "chain": Springs(from: "p", links: [{links}]), {GRAVITY}"#
        ),
    )
}

#[test]
fn a_stiff_chain_settles_to_hookes_law_under_the_integrators_that_are_stable() {
    for integrator in ["Auto", "Adaptive", "BackwardEuler", "Trapezoidal", "ImplicitMidpoint"] {
        // The links carry 1 to 9 kg.
        assert_within(-9.0 - stiff_chain(integrator).until(5.0).position().y, 45.0 * G / 1e5, 0.01);
    }
}

#[test]
fn a_run_that_diverges_keeps_its_last_good_state_and_names_the_culprit() {
    let mut world = stiff_chain("Symplectic");
    let (before, message) = loop {
        let before = world.hash();
        if let Err(divergence) = world.step() {
            break (before, divergence.to_string());
        }
    };
    assert!(world.hash() == before && world.positions().into_iter().all(Vec3::is_finite));
    // K = 4e5 and D = 1200 give 1.36 ms.
    assert!(message.contains("`chain` diverged") && message.contains("1.36e-3 s"), "{message}");
}

/// The identity of the proof that the two rules have the same stability.
#[test]
fn the_middles_of_implicit_midpoints_steps_are_a_run_of_the_trapezoidal_rule() {
    // A spring with a rest length, swung sideways, is far from linear.
    let run = |integrator: &str, [x, v]: [Vec3; 2]| -> Vec<[Vec3; 2]> {
        let nodes = format!(
            r#""p": Particles(rows: [(fixed: true), (position: {:?}, velocity: {:?})]),
            "spring": Springs(from: "p", links: [(b: 1, rest: 1, stiffness: 10)])"#,
            <(f32, f32, f32)>::from(x),
            <(f32, f32, f32)>::from(v),
        );
        let mut world = start(&format!("integrator: {integrator}, step: 0.2"), &nodes);
        let state = |_| {
            let state = [world.position(), world.velocity()];
            world.advance(1);
            state
        };
        (0..30).map(state).collect()
    };
    let gap = |a: &[[Vec3; 2]], b: &[[Vec3; 2]]| {
        let pairs = a.as_flattened().iter().zip(b.as_flattened());
        pairs.map(|(a, b)| a.distance(*b)).fold(0.0, f32::max)
    };
    let midpoint = run("ImplicitMidpoint", [Vec3::X * 1.5, Vec3::Y * 2.0]);
    let middles: Vec<_> = midpoint
        .windows(2)
        .map(|ends| [0, 1].map(|part| ends[0][part].midpoint(ends[1][part])))
        .collect();
    assert!(gap(&run("Trapezoidal", middles[0]), &middles) < 1e-3);
    assert!(gap(&run("Trapezoidal", midpoint[0]), &midpoint) > 0.05, "they are not one method");
}
