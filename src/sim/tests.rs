//! The grip and the lure: bodies that are dragged violently, and a flock that is led.

use std::sync::Arc;

use glam::{Vec3, vec3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::math::GRIP_LAG;
use super::measure::measure;
use super::state::World;
use super::step::{Scratch, step};
use crate::scene::{Grip, Identity, Scene};
use crate::sim::math::lanes::Cpu;

fn world(nodes: &str) -> World {
    let scene = Scene::from_ron(&format!("(version: 1, nodes: {{{nodes}}})"), "a.ron").unwrap();
    let world = World::new(crate::timeline::compile(Arc::new(scene), None));
    assert_eq!(world.model.problems, []);
    world
}

fn hold(world: &mut World, birth: u64, target: Vec3) {
    world.grip = Some(Grip {
        offset: glam::Vec3::ZERO,
        particle: Identity { node: world.model.groups[0].recipe.node().id, birth },
        target,
    });
}

fn advance(world: &mut World) -> Vec<Vec3> {
    step(world, &mut Scratch::default()).unwrap();
    world.groups[0].points()
}

#[test]
fn a_sheet_that_is_yanked_and_shaken_stays_within_reach_of_the_grip() {
    let mut world =
        world(r#""cloth": Cloth(across: (1, 0, 0), along: (0, 0, 1), columns: 24, rows: 24)"#);
    let rest = world.groups[0].points();
    for frame in 0..120 {
        let shake = if frame < 10 {
            0.0
        } else {
            0.3 * libm::sinf(std::f32::consts::TAU * frame as f32 / 6.0)
        };
        // The target leads by the grip's lag, so that the corner itself makes the whole move in
        // each step.
        let (from, to) = (world.groups[0].position(0), rest[0] + vec3(5.0, shake, 0.0));
        hold(&mut world, 0, from + (to - from) / -libm::expm1(-1.0 / 60.0 / GRIP_LAG) as f32);
        let points = advance(&mut world);
        assert!(points[0].distance(to) < 1e-4);
        assert!(
            points
                .iter()
                .zip(&rest)
                .all(|(point, at_rest)| point.distance(points[0])
                    <= 1.01 * at_rest.distance(rest[0]))
        );
    }
    let still = world.groups[0].position(0);
    hold(&mut world, 0, still);
    let energies = [(); 4].map(|()| {
        (0..30).for_each(|_| drop(advance(&mut world)));
        measure(&world, Cpu::new(true)).total()
    });
    assert!(energies.is_sorted_by(|earlier, later| later < earlier), "{energies:?}");
}

#[test]
fn letting_go_throws() {
    let mut world = world(r#""p": Particles(rows: [()])"#);
    for frame in 1..=30 {
        hold(&mut world, 0, Vec3::X * 3.0 * frame as f32 / 60.0);
        advance(&mut world);
    }
    world.grip = None;
    advance(&mut world);
    assert!(world.groups[0].velocity(0).distance(Vec3::X * 3.0) < 1e-3);
}

const BUILDERS: [&str; 6] = [
    "Rope(segments: 12, stretch: 200, damping: 0.2, collides: true,",
    "Cloth(columns: 8, rows: 8, stretch: 200, damping: 0.4,",
    "Cloth(columns: 8, rows: 8, stretch: 200, damping: 0.4, collides: true, tear: 3,",
    r#"Cloth(shape: "mesh", stretch: 200, damping: 0.4,"#,
    r#"SoftBody(shape: "mesh","#,
    r#"SoftBody(shape: "mesh", joins: AllPairs,"#,
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 4, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..ProptestConfig::default() })]

    /// A room, with a thin wall right across it and a ball on the body's side.
    #[test]
    fn any_body_survives_any_drag_among_obstacles(pulls in prop::collection::vec((0..1000_u64, prop::array::uniform3(-6.0..6.0_f32), 1..8), 16), pinned: bool) {
        for (builder, solver) in BUILDERS.iter().flat_map(|builder| ["Constraints", "Springs"].map(|solver| (builder, solver))) {
            let mut world = world(&format!(
                r#""body": {builder} solver: {solver}), "mesh": Mesh(file: "motes:icosahedron.obj", scale: 0.5, offset: (0, 2, 0)),
                "pin": Pin(target: "body", muted: {}), "gravity": Gravity(), "air": Wind(velocity: (0, 0, 0), coupling: 2),
                "box": Box(centre: (0, 2, 0), size: (6, 4, 6)), "room": Obstacle(shape: "box", body: Container),
                "slab": Box(centre: (2, 2, 0), size: (0.002, 9, 9)), "wall": Obstacle(shape: "slab"),
                "sphere": Sphere(centre: (0, 0.3, 0)), "ball": Obstacle(shape: "sphere")"#,
                !pinned
            ));
            let allowed = |p: &Vec3| p.cmpgt(vec3(-3.0, 0.0, -3.0)).all() && p.cmplt(vec3(2.0, 4.0, 3.0)).all() && p.distance(Vec3::Y * 0.3) > 0.5;
            for &(point, target, steps) in &pulls {
                let count = world.groups[0].born;
                hold(&mut world, point % count, Vec3::from(target) + Vec3::Y * 2.0);
                for _ in 0..steps {
                    prop_assert!(advance(&mut world).iter().all(allowed), "{builder} {solver}");
                }
            }
            world.grip = None;
            let speed = |world: &World| (0..world.alive()).map(|index| world.groups[0].velocity(index).length()).fold(0.0, f32::max);
            while world.time() < 30.0 && (speed(&world) > 0.02 || world.time() < 3.0) {
                prop_assert!(advance(&mut world).iter().all(allowed), "{builder} {solver}");
            }
            prop_assert!(speed(&world) <= 0.02, "{builder} {solver} still moves at {}", speed(&world));
        }
    }
}

#[test]
fn a_flock_follows_the_mouse() {
    let mut world =
        World::new(crate::timeline::compile(Arc::new(Scene::built_in("flock").unwrap()), None));
    for lure in [vec3(4.0, 4.0, 2.0), vec3(-4.0, 2.0, 0.0)] {
        world.lure = Some(lure);
        (0..420).for_each(|_| drop(advance(&mut world)));
        let middle = world.groups[0].points().iter().sum::<Vec3>() / world.alive() as f32;
        assert!(middle.distance(lure) < 1.2, "{middle}");
    }
}
