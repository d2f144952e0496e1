//! Laws of mechanics, each on drawn sizes, stiffnesses, resolutions and steps.

use glam::{Vec3, vec3};
use motes::Simulation;
use proptest::prelude::*;
use proptest::sample::select;

use crate::lab::*;
use crate::problems::*;

/// Each decade is as likely as any other.
pub fn decades(low: f64, high: f64) -> impl Strategy<Value = f64> {
    (libm::log(low)..libm::log(high)).prop_map(libm::exp)
}

pub fn count(low: u32, high: u32) -> impl Strategy<Value = u32> {
    decades(low.into(), high.into()).prop_map(|count| count.round() as u32)
}

pub fn step() -> impl Strategy<Value = &'static str> {
    select(&[r#"step: "1/30""#, r#"step: "1/60""#, r#"step: "1/240""#][..])
}

fn cantilever([least, most]: [f64; 2], [few, many]: [u32; 2]) -> impl Strategy<Value = Cantilever> {
    (decades(0.1, 3.0), decades(0.05, 2.0), decades(least, most), count(few, many))
        .prop_map(|(length, density, load, links)| Cantilever { length, density, load, links })
}

fn pendulum(lightest: f64, degrees: std::ops::Range<f64>) -> impl Strategy<Value = Pendulum> {
    (decades(0.2, 5.0), decades(0.01, 100.0), decades(lightest, 1e4), count(2, 50), degrees)
        .prop_map(|(length, mass, ratio, links, degrees)| Pendulum {
            length,
            mass,
            ratio,
            links,
            degrees,
        })
}

fn capstan() -> impl Strategy<Value = Capstan> {
    (decades(0.05, 50.0), 0.1..0.3, count(60, 120), 0.2..0.6)
        .prop_map(|(light, radius, links, friction)| Capstan { light, radius, links, friction })
}

pub fn fastest(world: &Simulation) -> f32 {
    world.velocities().into_iter().map(Vec3::length).fold(0.0, f32::max)
}

/// The most that the distance between two vertices has changed. About fifty of them are compared.
fn distortion(now: &[Vec3], rest: &[Vec3]) -> f32 {
    let some = || (0..now.len()).step_by(now.len().div_ceil(50));
    let pairs = some().flat_map(|a| some().map(move |b| (a, b)));
    pairs
        .map(|(a, b)| (now[a].distance(now[b]) - rest[a].distance(rest[b])).abs())
        .fold(0.0, f32::max)
}

/// Six times the volume inside the first surface. It is negative if that is inside out.
fn signed_volume(world: &Simulation) -> f32 {
    let (points, triangles) = (skin(world), world.surfaces().next().unwrap().triangles);
    let corners =
        triangles.into_iter().map(|triangle| triangle.map(|k| points[k as usize] - points[0]));
    corners.map(|[a, b, c]| a.dot(b.cross(c))).sum()
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(3) })]

    #[test]
    fn a_rod_sags_as_the_elastica(beam in cantilever([0.1, 50.0], [20, 200]), step in step()) {
        beam.drop(step, &beam.rope()).assert_within(0.02);
    }

    #[test]
    fn a_strip_of_cloth_sags_as_the_elastica(beam in cantilever([1.0, 50.0], [16, 40]), columns in 4..8_u32, step in step()) {
        beam.drop(step, &beam.strip(columns)).assert_within(0.04);
    }

    #[test]
    fn a_strip_that_is_a_mesh_sags_as_the_elastica(beam in cantilever([1.0, 50.0], [16, 24]), step in step()) {
        let (nodes, _folder) = beam.mesh(4);
        beam.drop(step, &nodes).assert_within(0.05);
    }

    #[test]
    fn a_very_stiff_rod_of_many_links_is_right_too(beam in cantilever([1e-3, 0.1], [300, 1500]), step in step()) {
        beam.drop(step, &beam.rope()).assert_within(0.03);
    }

    #[test]
    fn a_weight_on_a_rope_keeps_its_period_and_its_swing(pendulum in pendulum(50.0, 5.0..60.0), step in step()) {
        let [period, swing] = pendulum.swing(step, 15.0);
        period.assert_within(0.01);
        swing.assert_within(0.03);
    }

    #[test]
    fn a_weight_that_whips_on_a_rope_gains_no_energy(pendulum in pendulum(1.0, 80.0..170.0), step in step()) {
        prop_assert!(pendulum.gain(step) < 0.005);
    }

    #[test]
    fn weights_over_a_smooth_bar_accelerate_as_in_atwoods_machine(capstan in capstan(), ratio in 1.2..4.0, step in step()) {
        Capstan { friction: 0.0, ..capstan }.acceleration(step, ratio).assert_within(0.03);
    }

    #[test]
    fn a_rough_bar_holds_a_rope_up_to_the_capstan_ratio(capstan in capstan(), step in step()) {
        prop_assert!(capstan.slip(step, 1.0 + 0.6 * (capstan.limit() - 1.0)) < 5e-4);
        capstan.acceleration(step, 1.5 * capstan.limit()).assert_within(0.1);
    }

    #[test]
    fn a_pin_reads_the_weight_of_its_rope(
        length in decades(0.2, 20.0), density in decades(0.01, 10.0), stiffness in decades(100.0, 1e7),
        links in count(2, 200), substeps in count(1, 100), step in step(),
    ) {
        pin_force(&format!("{step}, substeps: {substeps}"), length, density, stiffness, links).assert_within(0.005);
    }

    #[test]
    fn rounding_eats_no_motion(far in decades(1.0, 1e4), speed in decades(0.01, 1.0), substeps in count(30, 3000)) {
        for solver in ["Constraints", "Springs"] {
            for Answer { got, exact } in far_motion(&format!("substeps: {substeps}"), solver, far as f32, speed) {
                // A position is read out in `f32`.
                prop_assert!((got - exact).abs() < 1e-3 * exact + 2.4e-7 * far, "{solver}: {got} is not {exact}");
            }
        }
    }

    #[test]
    fn friction_holds_each_kind_of_body_on_a_slope(degrees in 5.0..30.0, margin in 1.3..3.0, step in step()) {
        for body in LYING {
            prop_assert!(creep(step, body, "Plane()", degrees, margin) < 1e-4, "{body}");
        }
    }

    #[test]
    fn a_cloth_under_a_press_lies_still(
        side in count(10, 26), gap in 0.002..0.01, step in step(),
        shape in select(&["Box(size: (0.4, 0.4, 0.4))", "Sphere(radius: 0.2)", "Cylinder(radius: 0.2, height: 0.4)"][..]),
    ) {
        let nodes = format!(
            r#""cloth": Cloth(centre: (0, 0.011, 0), across: (1, 0, 0), along: (0, 0, 1), rows: {side}, columns: {side}),
            "down": Ramp(from: (0.03, 0.4, 0.01), to: (0.03, {}, 0.01)), "arm": Frame(translate: "down"),
            "shape": {shape}, "press": Obstacle(shape: "shape", frame: "arm"), {FLOOR} {GRAVITY}"#,
            0.2 + gap
        );
        let mut world = start(step, &nodes);
        prop_assert!(fastest(world.until(4.0)) < 0.01, "{}", fastest(&world));
        prop_assert!(world.positions().iter().all(|point| point.y > -1e-3));
    }

    #[test]
    fn a_curtain_that_is_shaken_falls_back_flat(side in 16..28_u32, reach in 0.4..0.8_f32, hertz in 2.0..5.0_f32, held in 0.5..1.0) {
        let nodes = format!(
            r#""curtain": Cloth(along: (0, -1.5, 0), rows: {side}, columns: {side}, damping: 0.4), "rail": Pin(target: "curtain", points: Edge), {GRAVITY}"#
        );
        let mut world = start("", &nodes);
        let (rest, index) = (world.positions(), (held * f64::from(side * side)) as usize);
        let id = world.particles().nth(index).unwrap().id;
        for frame in 0..120 {
            let phase = std::f32::consts::TAU * hertz * frame as f32 / 60.0;
            let offset = vec3(libm::sinf(phase), 1.0, libm::sinf(0.7 * phase)) * reach;
            world.grip(id, (rest[index] + offset).into()).unwrap();
            world.advance(1);
        }
        world.release();
        let points = world.until(14.0).positions();
        prop_assert!(points.iter().zip(rest).all(|(point, rest)| point.distance(rest) < 0.01));
    }

    #[test]
    fn a_mesh_with_holes_or_parts_is_a_solid_that_keeps_its_shape(tilt in 0.0..30.0, step in step()) {
        let open = CUBE.replace("f 3 4 8 7\n", "");
        let in_parts = format!("{CUBE}v 1.5 -1 0\nv 2.5 -1 -1\nv 2.5 -1 1\nv 2 1 0\nf 9 10 11\nf 9 11 12\nf 9 12 10\nf 10 12 11\n");
        for obj in [&open, &in_parts, include_str!("../../assets/arch.obj")] {
            let (shape, _folder) = mesh(obj, "");
            let nodes = format!(
                r#"{shape} "tilt": Frame(rotate: ({tilt}, 0, 10)), "toy": SoftBody(shape: "shape", frame: "tilt", joins: Solid, young: 3000, damping_ratio: 0.5, resolution: 7), {FLOOR} {GRAVITY}"#
            );
            let mut world = start(step, &nodes);
            let (rest, landed) = (skin(&world), skin(world.until(4.0)));
            prop_assert!(landed.iter().map(|point| point.y).fold(1.0, f32::min).abs() < 0.01);
            prop_assert!(distortion(&landed, &rest) < 0.1, "{}", distortion(&landed, &rest));
        }
    }

    #[test]
    fn a_solid_column_shortens_by_youngs_modulus(
        height in decades(0.05, 5.0), density in decades(50.0, 2000.0), strain in decades(0.002, 0.03),
        resolution in 4..10_u32, step in step(),
    ) {
        column_strain(step, height, density, strain, resolution).assert_within(0.03);
    }

    #[test]
    fn planets_and_their_moons_keep_keplers_periods(suns in decades(0.5, 20.0), radius in decades(1e11, 5e12), steps in decades(500.0, 5000.0)) {
        let (star, planet) = ((1.989e30 * suns, 0.0), (6e24, radius));
        orbit(&[star, planet], steps).assert_within(1e-3);
        orbit(&[star, planet, (1e16, 2e7)], steps).assert_within(1e-3);
    }
}

#[test]
fn a_rope_under_a_roller_is_squashed_and_held_but_not_stretched() {
    let nodes = r#""rope": Rope(from: (-0.5, 0.021, 0), to: (0.5, 0.021, 0.1), thickness: 0.04),
        "down": Ramp(from: (0, 0.4, 0), to: (0, 0.275, 0)), "arm": Frame(translate: "down", rotate: (90, 0, 0)),
        "roller": Cylinder(radius: 0.25, height: 2), "press": Obstacle(shape: "roller", frame: "arm"),
        "later": Ramp(to: (30, 0, 0), start: 1.5, duration: 0.1), "pull": Gravity(acceleration: "later"),"#;
    let mut world = start("", &format!("{nodes} {FLOOR} {GRAVITY}"));
    assert!(world.until(1.5).stats().elastic < 0.1, "{:?}", world.stats());
    assert!(world.until(3.0).positions()[15].x.abs() < 0.02);
}

#[test]
fn friction_holds_faces_on_a_dome() {
    assert!(creep("", LYING[1], "Sphere(centre: (0, -4, 0), radius: 4)", 10.0, 3.0) < 5e-4);
}

#[test]
fn a_solid_recovers_from_being_crushed_flat_or_pulled_through_itself() {
    let block = r#""box": Box(), "block": SoftBody(shape: "box", centre: (0, 0.4, 0), joins: Solid, resolution: 5, damping_ratio: 0.5),"#;
    let press = r#""lid": Plane(normal: (0, -1, 0)), "press": Obstacle(shape: "lid", frame: "arm"), "arm": Frame(translate: "path"),
        "path": Keyframes(keys: [(time: 0, value: (0, 0.9, 0)), (time: 0.5, value: (0, 0.001, 0)), (time: 1, value: (0, 0.001, 0)), (time: 1.2, value: (0, 9, 0))], smooth: false),"#;
    let mut crushed = start("", &format!("{block} {press} {FLOOR}"));
    let (rest, volume) = (skin(&crushed), signed_volume(&crushed));
    assert!(signed_volume(crushed.until(1.0)) < 0.02 * volume);

    let hands = r#""low": Box(size: (9, 0.1, 9)), "high": Box(centre: (0, 0.8, 0), size: (9, 0.1, 9)),
        "down": Ramp(to: (0, -1.6, 0), duration: 0.2), "arm": Frame(translate: "down"),
        "foot": Pin(target: "block", points: Inside, region: "low"), "hand": Pin(target: "block", frame: "arm", points: Inside, region: "high"),"#;
    let mut inverted = start("", &format!("{block} {hands}"));
    assert!(signed_volume(inverted.until(0.3)) < -0.5 * volume);
    inverted.edit(|scene| scene.remove("hand").and(scene.remove("foot"))).unwrap();

    for mut world in [crushed, inverted] {
        assert_within(signed_volume(world.until(5.0)), volume, 0.02);
        assert!(distortion(&skin(&world), &rest) < 0.01);
    }
}

#[test]
fn a_material_that_is_too_stiff_says_so_and_the_setting_that_it_names_cures_it() {
    let column = format!(
        r#""box": Box(), "body": SoftBody(shape: "box", centre: (0, 0.5, 0), size: 1, joins: Solid, mass: 1000, young: 1e11, resolution: 6), {FLOOR}"#
    );
    let hammock = r#""body": Cloth(columns: 24, rows: 24, stretch: 1e7, give: 9), "pins": Pin(target: "body", points: Corners),
        "wind": Wind(velocity: (0, 200, 0)),"#;
    for nodes in [&column, hammock] {
        let warnings =
            |settings: &str| start(settings, &format!("{nodes} {GRAVITY}")).until(0.3).warnings();
        let [warning] = &warnings("")[..] else { panic!("{nodes} should have one warning") };
        let (fault, substeps) = warning.split_once(": set the scene's `substeps` to ").unwrap();
        assert!(fault.starts_with("`body` is inexact"), "{fault}");
        assert_eq!(warnings(&format!("substeps: {substeps}")), [""; 0]);
    }
}

#[test]
fn a_link_that_an_iteration_took_to_its_limit_stores_no_energy_there() {
    let whip = Pendulum { length: 0.939, mass: 6.41, ratio: 2740.0, links: 34, degrees: 140.0 };
    assert!(whip.gain(r#"step: "1/240""#) < 0.005);
    for links in [60, 62, 63, 64] {
        let capstan = Capstan { light: 1.54, radius: 0.1, links, friction: 0.219 };
        assert!(capstan.slip("", 1.6) < 5e-4, "{links}");
    }
}

#[test]
fn a_press_that_barely_pinches_a_cloth_leaves_it_still_and_on_the_floor() {
    for (shape, gap) in [("Sphere(radius: 0.2)", 0.0179), ("Box(size: (0.4, 0.4, 0.4))", 0.0081)] {
        let nodes = format!(
            r#""cloth": Cloth(centre: (0, 0.011, 0), across: (1, 0, 0), along: (0, 0, 1), rows: 30, columns: 30),
            "down": Ramp(from: (0.013, 0.4, 0.02), to: (0.013, {}, 0.02)), "arm": Frame(translate: "down"),
            "shape": {shape}, "press": Obstacle(shape: "shape", frame: "arm"), {FLOOR} {GRAVITY}"#,
            0.2 + gap
        );
        let mut world = start(r#"step: "1/30""#, &nodes);
        assert!(fastest(world.until(2.0)) < 1e-3, "{shape}");
        assert!(world.positions().iter().all(|point| point.y > 0.009), "{shape}");
    }
}

#[test]
fn a_card_that_contact_kinks_says_so_and_gains_no_energy_once_cured() {
    let nodes = format!(
        r#""card": Cloth(centre: (0, 0.8, 0), across: (1, 0.1, 0), along: (0, 0.1, 1), rows: 24, columns: 24, bend: 30, shear: 1e3),
        "ball": Sphere(radius: 0.3), "obstacle": Obstacle(shape: "ball"), {GRAVITY}"#
    );
    let warnings = start("", &nodes).until(0.6).warnings();
    let (fault, substeps) = warnings[0].split_once(": set the scene's `substeps` to ").unwrap();
    assert!(fault.contains("kink"), "{fault}");
    let mut cured = start(&format!("substeps: {substeps}"), &nodes);
    let at_first = cured.stats().total();
    assert!((0..36).all(|_| cured.advance(1).stats().total() <= at_first));
    assert_eq!(cured.warnings(), [""; 0]);
}

#[test]
fn a_rope_that_lies_across_another_is_still() {
    for (step, links) in [("1/30", 12), ("1/60", 12), ("1/60", 31)] {
        let nodes = format!(
            r#""under": Rope(from: (-0.7, 0.011, 0), to: (0.8, 0.011, 0), segments: {links}, collides: true),
            "over": Rope(from: (0, 0.04, -0.7), to: (0, 0.04, 0.8), segments: {links}, collides: true), {FLOOR} {GRAVITY}"#
        );
        let mut world = start(&format!(r#"step: "{step}""#), &nodes);
        assert!(fastest(world.until(3.0)) < 0.01, "{step} {links}");
        assert!(world.positions().iter().any(|point| point.y > 0.015), "{step} {links}");
    }
}
