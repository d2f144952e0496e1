//! Nothing gets out of a closed container, whatever its shape, scale and motion.

use glam::{Affine3A, EulerRot, Quat, Vec3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::lab::*;

/// Each shape, with a function that says how far outside it a point in its frame is. These are
/// independent of the engine's geometry.
type Container = (&'static str, fn(Vec3) -> f32);

const CONTAINERS: [Container; 5] = [
    ("Box(size: (2, 2, 2))", |p| p.abs().max_element() - 1.0),
    ("Sphere(radius: 1)", |p| p.length() - 1.0),
    ("Cylinder(radius: 1, height: 2)", |p| p.with_y(0.0).length().max(p.y.abs()) - 1.0),
    ("Cone(radius: 2, height: 2)", |p| (p.with_y(0.0).length() + p.y).max(-p.y) - 1.0),
    ("an octahedron", |p| p.abs().element_sum() - 1.0),
];

const OCTAHEDRON: &str = "v 1 0 0\nv 0 1 0\nv 0 0 1\nv -1 0 0\nv 0 -1 0\nv 0 0 -1
f 1 2 3\nf 2 4 3\nf 4 5 3\nf 5 1 3\nf 2 1 6\nf 4 2 6\nf 5 4 6\nf 1 5 6";

/// A random vector, or else a plain one.
fn sometimes(plain: f32, range: std::ops::Range<f32>) -> impl Strategy<Value = Vec3> {
    prop_oneof![1 => Just(Vec3::splat(plain)), 2 => prop::array::uniform3(range).prop_map(Vec3::from)]
}

fn ron(v: Vec3) -> String {
    format!("({}, {}, {})", v.x, v.y, v.z)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: std::env::var("PROPTEST_CASES").map_or(160, |cases| cases.parse().unwrap()), rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..ProptestConfig::default() })]

    #[test]
    fn nothing_escapes(
        container in 0..CONTAINERS.len(),
        (scale, rotate, place) in (sometimes(1.0, 0.4..3.0), sometimes(0.0, -180.0..180.0), sometimes(0.0, -50.0..50.0)),
        (spin, sway, pulse) in (sometimes(0.0, -400.0..400.0), sometimes(0.0, -1.0..1.0), sometimes(0.0, -0.15..0.15)),
        speed in prop_oneof![0.0..5.0, 5.0..400.0],
        elasticity in prop_oneof![Just(0.0), Just(1.0), 0.0..1.0],
        friction in prop_oneof![Just(0.0), 0.0..1.0],
        radius in prop_oneof![Just(0.0), 0.0..0.05],
        integrator in prop::sample::select(&["Auto", "Auto", "Euler", "Symplectic", "Rk4"][..]),
        seed in 0..1000,
    ) {
        let (shape, outside) = CONTAINERS[container];
        let (octahedron, _folder) = mesh(OCTAHEDRON, "");
        let shape = if shape.starts_with("an") { octahedron } else { format!(r#""shape": {shape},"#) };
        let waving = |signal: &str, offset, amplitude| match amplitude {
            Vec3::ZERO => ron(offset),
            _ => format!("{signal:?}"),
        };
        let nodes = format!(
            r#"{shape} {GRAVITY}
            "sway": Wave(offset: {}, amplitude: {}, period: 1),
            "pulse": Wave(offset: {}, amplitude: {}, period: 1),
            "outer": Frame(translate: {}, rotate: {}),
            "frame": Frame(parent: "outer", spin: {}, scale: {}),
            "container": Obstacle(shape: "shape", frame: "frame", body: Container),
            "middle": Sphere(radius: 0.2),
            "fill": Fill(shape: "middle", frame: "frame", pattern: Cloud, count: 24, seed: {seed},
                scatter: {speed}, elasticity: {elasticity}, friction: {friction}, radius: {radius})"#,
            ron(place), ron(sway), ron(scale), ron(pulse), waving("sway", place, sway), ron(rotate), ron(spin), waving("pulse", scale, pulse),
        );
        let mut world = start(&format!("integrator: {integrator}"), &nodes);
        let [x, y, z] = rotate.map(f32::to_radians).into();
        for _ in 0..90 {
            let time = world.advance(1).time() as f32;
            let wave = libm::sinf(std::f32::consts::TAU * time);
            let turn = Quat::from_euler(EulerRot::ZYX, z, y, x) * Quat::from_scaled_axis(spin.map(f32::to_radians) * time);
            let local_from_world = Affine3A::from_scale_rotation_translation(scale + pulse * wave, turn, Vec3::ZERO).inverse();
            for position in world.positions() {
                let excess = outside(local_from_world.transform_point3(position - place - sway * wave));
                // The tolerance covers the rounding of this test's own `f32` pose.
                prop_assert!(excess < 1e-4, "{excess} outside at {time} s");
            }
        }
    }
}

#[test]
fn the_error_of_euler_leads_no_particle_out_through_the_tip_of_a_mesh() {
    let (shape, _folder) = mesh(OCTAHEDRON, "");
    let place = Vec3::new(9.62197, -6.8127213, 11.980478);
    let nodes = format!(
        r#"{shape} {GRAVITY} "frame": Frame(translate: {}), "middle": Sphere(radius: 0.2),
        "container": Obstacle(shape: "shape", frame: "frame", body: Container),
        "fill": Fill(shape: "middle", frame: "frame", pattern: Cloud, count: 24, seed: 509,
            scatter: 204.008, elasticity: 0.0368548, friction: 0)"#,
        ron(place)
    );
    for position in start("integrator: Euler", &nodes).until(1.5).positions() {
        assert!((position - place).abs().element_sum() < 1.0, "{position}");
    }
}

#[test]
fn a_crowd_stays_in_the_crease_of_a_container_that_spins_and_sways() {
    let (spin, sway) = (Vec3::new(250.0, 293.0, -51.0), Vec3::new(0.96, 0.33, -0.62));
    for ((shape, outside), radius) in
        CONTAINERS[..4].iter().flat_map(|own| [(own, 0.0), (own, 0.02)])
    {
        let nodes = format!(
            r#""shape": {shape}, {GRAVITY} "sway": Wave(offset: (0, 0, 0), amplitude: {}, period: 1),
            "outer": Frame(translate: "sway"), "frame": Frame(parent: "outer", spin: {}),
            "container": Obstacle(shape: "shape", frame: "frame", body: Container),
            "middle": Sphere(radius: 0.2),
            "fill": Fill(shape: "middle", pattern: Cloud, count: 300, scatter: 3.5, elasticity: 0,
                friction: 0, radius: {radius})"#,
            ron(sway),
            ron(spin),
        );
        // The sway is back at its middle.
        let into_frame = Quat::from_scaled_axis(spin.map(f32::to_radians) * 1.5).inverse();
        for position in start("", &nodes).until(1.5).positions() {
            let excess = outside(into_frame * position);
            assert!(excess < 1e-4, "{excess} outside {shape} with a radius of {radius}");
        }
    }
}
