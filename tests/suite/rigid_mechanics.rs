//! Laws of rigid bodies, and of contact between all kinds of matter, each on drawn numbers.

use glam::{DVec3, Quat, Vec3, dvec3};
use libm::{cos, sin};
use proptest::prelude::*;
use proptest::sample::select;

use crate::lab::*;
use crate::mechanics::{count, decades, fastest, step};
use crate::rigid_problems::*;

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn two_balls_part_as_newton_says(
        step in step(), r in decades(0.005, 1.0), speed in decades(0.5, 300.0),
        e in select(&[0.0, 0.5, 1.0][..]), mass in decades(1e-3, 1e3), miss in 0.0..0.8_f64,
    ) {
        let nodes = format!(
            r#""a": Ball(position: ({}, 0, 0), velocity: ({speed}, 0, 0), radius: {r}, elasticity: {e}, friction: 0),
            "b": Ball(position: (0, {}, 0), radius: {r}, mass: {mass}, elasticity: {e}, friction: 0),"#,
            -2.0 * r - 0.1 * speed, 2.0 * r * miss
        );
        let normal = dvec3((1.0 - miss * miss).sqrt(), miss, 0.0);
        let impulse = normal * ((1.0 + e) * speed * normal.x * mass / (1.0 + mass));
        let found = start(step, &nodes).until(0.4 + 2.0 * r / speed).velocities();
        for (found, exact) in found.into_iter().zip([DVec3::X * speed - impulse, impulse / mass]) {
            assert!(found.as_dvec3().distance(exact) < 0.005 * speed, "{found} is not {exact}");
        }
    }

    #[test]
    fn a_cradle_sends_out_as_many_balls_as_struck_it(
        step in step(), count in 4..8_usize, lifted in 1..3_usize, r in decades(0.01, 0.1), gap in select(&[0.0, 0.004][..]),
    ) {
        let (pitch, swing) = (r * (2.0 + gap), sin(0.4));
        let ball = |k: usize| {
            let (x, angle) = (k as f64 * pitch, if k < lifted { -0.4 } else { 0.0 });
            format!(
                r#""b{k}": Ball(position: ({}, {}, 0), radius: {r}, elasticity: 1, friction: 0), "s{k}": Link(a: "b{k}", kind: String, anchor: ({x}, 0, 0)),"#,
                x + sin(angle), -cos(angle)
            )
        };
        let ends = start(step, &((0..count).map(ball).collect::<String>() + GRAVITY)).until(1.0).positions();
        for (k, end) in ends.into_iter().enumerate() {
            let swung = (f64::from(end.x) - k as f64 * pitch) / swing;
            assert!((swung - f64::from(k >= count - lifted)).abs() < 0.05, "ball {k} swung {swung}");
        }
    }

    #[test]
    fn round_things_roll_by_their_moment_of_inertia(
        step in step(), roller in select(&[Roller::Ball, Roller::Cylinder, Roller::Tube][..]), r in decades(0.01, 1.0), degrees in 5.0..30.0,
    ) {
        rolling(step, roller, r, degrees).assert_within(0.005);
    }

    #[test]
    fn a_block_sticks_or_slides_as_coulomb_says(step in step(), size in decades(0.02, 5.0), degrees in 10.0..35.0) {
        let mut held = block(step, size, degrees, 1.1);
        assert!(f64::from(held.position().distance(held.until(10.0).position())) < 0.005 * size);
        sliding(step, size, degrees).assert_within(0.01);
    }

    #[test]
    fn a_tower_stands_still_under_a_heavy_top(step in step(), count in count(5, 20), size in decades(0.05, 2.0), top in decades(1.0, 30.0)) {
        let floor = |k: u32| format!(
            r#""p{k}": Frame(translate: ({}, {}, 0), rotate: (0, {}, 0)), "b{k}": RigidBody(shape: "box", frame: "p{k}", mass: {}),"#,
            0.03 * size * f64::from(k % 2), size * (f64::from(k) + 0.5), 7 * k, if k + 1 == count { top } else { 1.0 }
        );
        let shape = format!(r#""box": Box(size: ({wide}, {size}, {wide})), {FLOOR} {GRAVITY}"#, wide = 2.0 * size);
        let mut world = start(step, &(shape + &(0..count).map(floor).collect::<String>()));
        let end = world.until(10.0).position().as_dvec3();
        assert_within(end.y, size * (f64::from(count) - 0.5), 0.01);
        assert!(end.with_y(0.0).length() < 0.1 * size && fastest(&world) < 1e-3, "{end} {}", fastest(&world));
    }

    #[test]
    fn a_tumbling_book_flips_and_keeps_its_energy_and_its_angular_momentum(step in step(), size in decades(0.05, 5.0), rate in 200.0..900.0_f64) {
        let nodes = format!(
            r#""box": Box(size: ({size}, {}, {})), "book": RigidBody(shape: "box", mass: 1, spin: ({}, {rate}, 0)),"#,
            0.6 * size, 0.15 * size, 0.01 * rate
        );
        let mut world = start(step, &nodes);
        let (first, spin, mut lowest) = (world.stats(), rate.to_radians(), 1.0_f32);
        assert_within(first.kinetic, size * size * (1.0 + 0.15 * 0.15) / 24.0 * spin * spin, 1e-3);
        while world.advance(1).time() < 20.0 {
            lowest = lowest.min((Quat::from_array(world.particles().next().unwrap().rotation) * Vec3::Y).y);
        }
        let [before, after] = [first, world.stats()].map(|stats| DVec3::from(stats.angular_momentum));
        assert_within(world.stats().kinetic, first.kinetic, 1e-3);
        assert!(lowest < -0.95 && before.distance(after) < 1e-3 * before.length());
    }

    #[test]
    fn a_hinged_bar_swings_as_a_compound_pendulum(step in step(), length in decades(0.3, 5.0), degrees in 5.0..90.0) {
        let [period, swing] = hinged_bar(step, length, degrees, 15.0);
        period.assert_within(0.002);
        swing.assert_within(0.01);
    }

    #[test]
    fn a_double_pendulum_keeps_its_energy(step in step(), length in decades(0.2, 3.0), mass in decades(0.1, 10.0)) {
        assert!(double_pendulum(step, length, mass) < 0.01);
    }
}

/// Something about a metre across, called `name`, at `x` on the axis.
fn matter(kind: &str, name: &str, x: f64, mass: f64, speed: f64) -> String {
    let (at, moving, meets) = (
        format!("({x}, 0, 0)"),
        format!("velocity: ({speed}, 0, 0)"),
        "collides: true, catches: true",
    );
    let shaped = |shape: String, kind: &str, fields: String| {
        format!(r#""{name} shape": {shape}, "{name}": {kind}(shape: "{name} shape", {fields}),"#)
    };
    match kind {
        "ball" => {
            format!(r#""{name}": Ball(position: {at}, radius: 0.3, mass: {mass}, {moving}),"#)
        }
        "box" => shaped(
            format!("Box(centre: {at}, size: (0.6, 0.6, 0.6))"),
            "RigidBody",
            format!("mass: {mass}, {moving}"),
        ),
        "particles" => shaped(
            format!("Sphere(centre: {at}, radius: 0.1)"),
            "Fill",
            format!("pattern: Cloud, count: 50, mass: {}, radius: 0.01, {moving}", mass / 50.0),
        ),
        "rope" => format!(
            r#""{name}": Rope(from: ({x}, -0.5, 0), to: ({x}, 0.5, 0), density: {mass}, damping: 0, bend: 5, thickness: 0.3, segments: 8, {meets}),"#
        ),
        "cloth" => format!(
            r#""{name}": Cloth(centre: {at}, across: (0, 1.5, 0), rows: 16, columns: 16, density: {}, damping: 0, {meets}),"#,
            mass / 2.25
        ),
        _ => shaped(
            "Box()".into(),
            "SoftBody",
            format!("centre: {at}, joins: Solid, resolution: 6, mass: {mass}, {meets}"),
        ),
    }
}

proptest! {
    #![proptest_config(seeded(2))]

    #[test]
    fn everything_pushes_everything_and_is_pushed_back(step in step(), speed in decades(2.0, 20.0), mass in decades(0.1, 10.0)) {
        for (thrown, struck) in ["ball", "box", "particles"].into_iter().flat_map(|a| ["ball", "box", "rope", "cloth", "solid"].map(|b| (a, b))) {
            let mut world = start(step, &(matter(thrown, "thrown", -1.0, mass, speed) + &matter(struck, "struck", 0.0, 1.0, 0.0)));
            let first = world.stats();
            while world.advance(1).time() < 0.1 + 3.0 / speed {
                let now = world.stats();
                let change = DVec3::from(now.momentum).distance(first.momentum.into());
                assert!(change < 0.005 * mass * speed && now.total() < 1.01 * first.total(), "{thrown} on {struck}: {now:?}");
            }
            let given: f32 = world.particles().filter(|own| own.node == "struck").map(|own| own.mass * own.velocity[0]).sum();
            assert!(f64::from(given) > 0.4 * speed * mass / (1.0 + mass), "{thrown} on {struck}: {given}");
        }
    }

    #[test]
    fn a_net_catches_a_heavy_ball_and_its_pins_read_the_weight(step in step(), mass in decades(0.1, 100.0), points in count(12, 20)) {
        hammock(step, mass, points).assert_within(0.02);
    }

    #[test]
    fn soft_things_pile_up_and_come_to_rest(step in step(), count in 2..4_u32) {
        let slab = |k| format!(
            r#""s{k}": SoftBody(shape: "box", centre: ({}, {}, 0), joins: Solid, resolution: 6, collides: true),"#,
            0.03 * f64::from(k), 0.12 + 0.26 * f64::from(k)
        );
        let mut world = start(step, &format!(r#""box": Box(size: (1, 0.25, 1)), {FLOOR} {GRAVITY} {}"#, (0..count).map(slab).collect::<String>()));
        world.until(6.0);
        let height = |k: u32| {
            let points = world.positions_of(&format!("s{k}"));
            points.iter().map(|point| point.y).sum::<f32>() / points.len() as f32
        };
        (1..count).for_each(|k| assert_within(height(k) - height(k - 1), 0.2, 0.15));
        assert!(fastest(&world) < 0.01, "{}", fastest(&world));
    }
}

#[test]
fn a_cloth_that_a_fast_heavy_ball_whips_gains_no_energy() {
    let nodes =
        matter("ball", "thrown", -1.0, 6.31, 19.0) + &matter("cloth", "struck", 0.0, 1.0, 0.0);
    let mut world = start(r#"step: "1/30""#, &nodes);
    let first = world.stats().total();
    assert!((0..20).all(|_| world.advance(1).stats().total() < 1.01 * first));
}
