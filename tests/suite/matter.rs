//! Sand and water: their laws on drawn numbers, and how they meet everything else.

use glam::{Vec3, Vec3Swizzles, dvec3};
use motes::{Scene, Simulation};
use proptest::prelude::*;

use crate::lab::*;
use crate::matter_problems::*;
use crate::mechanics::{decades, step};
use crate::problems::record;

proptest! {
    #![proptest_config(seeded(3))]

    /// Simulations lead the experiment by about a tenth, since its gate took time to lift.
    #[test]
    fn a_dam_breaks_as_it_did_for_martin_and_moyce(width in decades(0.05, 5.0), across in 10..15_u32) {
        for front in dam_break(width, across.into()) {
            assert_within(front.got, 1.08 * front.exact, 0.12);
        }
    }

    #[test]
    fn still_water_keeps_its_volume_and_lies_still(step in step(), depth in decades(0.05, 5.0), down in 10..20_u32) {
        let (depth, speed) = still_water(step, depth, down.into());
        depth.assert_within(0.01);
        assert!(speed < 0.01, "{speed}");
    }

    #[test]
    fn a_tank_sloshes_at_its_period(step in step(), length in decades(0.2, 5.0), halves in 12..17_u32) {
        let (period, left) = slosh(step, length, f64::from(2 * halves));
        period.assert_within(0.05);
        assert!(left > 0.5, "{left}");
    }

    #[test]
    fn a_raft_floats_at_its_draught(step in step(), spacing in decades(0.005, 0.2), density in 100.0..800.0) {
        let draught = draught(step, spacing, density);
        assert!((draught.got - draught.exact).abs() < 0.7, "{} for {}", draught.got, draught.exact);
    }

    #[test]
    fn a_column_of_sand_falls_to_a_heap_that_does_not_creep(step in step(), radius in decades(0.02, 1.0)) {
        let (mut world, run_out) = collapse(step, radius, "");
        run_out.assert_within(0.35);
        let (heap, later) = (world.positions(), 2.0 * world.time());
        let moves = world.until(later).positions().into_iter().zip(heap).map(|(now, then)| now.distance(then));
        assert!(quantile(moves, 0.9) < 1e-3 * radius);
    }

    #[test]
    fn a_silo_runs_steadily_at_beverloos_rate(step in step(), width in decades(0.002, 0.1)) {
        let [early, late] = discharge(step, width);
        early.assert_within(0.3);
        assert_within(late.got, early.got, 0.15);
    }
}

fn height(points: &[Vec3]) -> f64 {
    mean(points.iter().map(|point| point.y))
}

#[test]
fn a_heap_is_steeper_for_its_rolling_and_stands_upright_when_wet() {
    let [round, dry, angular, wet] =
        ["rolling: 0.15", "", "rolling: 100", "rolling: 100, cohesion: 3000"]
            .map(|fields| collapse("", 0.2, fields).1.got);
    assert!(
        round > 1.3 * dry && dry > 1.3 * angular && wet < 0.15,
        "{round} {dry} {angular} {wet}"
    );
}

#[test]
fn a_deep_bed_of_sand_soon_stops_ringing() {
    let nodes = r#""tube": Box(centre: (0, 1, 0), size: (0.08, 2, 0.08)), "walls": Obstacle(shape: "tube", body: Container),
        "bed": Box(centre: (0, 0.6, 0), size: (0.08, 1.2, 0.08)), "sand": Sand(),
        "grains": Fill(shape: "bed", spacing: 0.04, radius: 0.02, friction: 0.5, elasticity: 0.7),"#;
    let mut world = start("", &format!("{nodes} {GRAVITY}"));
    let [early, late] = [0.5, 3.0].map(|from| {
        let energies = record(world.until(from), from + 0.5, |world| world.stats().kinetic);
        energies.iter().map(|own| own[1]).fold(0.0, f64::max)
    });
    assert!(late < 1e-3 * early, "{early} J, and then {late} J");
}

#[test]
fn smooth_elastic_grains_keep_their_energy_and_take_on_maxwells_speeds() {
    let nodes = r#""box": Box(), "walls": Obstacle(shape: "box", body: Container),
        "gas": Fill(shape: "box", radius: 0.025, elasticity: 1, scatter: 2), "sand": Sand()"#;
    let mut gas = start("", nodes);
    let first = gas.stats().total();
    assert_within(gas.until(3.0).stats().total(), first, 0.01);
    let squares = Vec::from_iter(gas.velocities().into_iter().map(Vec3::length_squared));
    let (second, fourth) =
        (mean(squares.clone()), mean(squares.iter().map(|square| square * square)));
    assert_within(fourth / (second * second), 5.0 / 3.0, 0.08);
}

#[test]
fn a_lighter_liquid_rises_through_a_heavier_one() {
    let nodes = tank(dvec3(12.0, 30.0, 6.0), dvec3(12.0, 6.0, 6.0), 0.05)
        .replace(r#"["drops"],"#, r#"["drops"], density: 500,"#)
        + r#""top": Box(centre: (0.25, 0.45, 0.15), size: (0.5, 0.3, 0.3)), "brine": Fill(shape: "top"  , spacing: 0.05),
        "heavy": Water(targets: ["brine"], spacing: 0.05),"#;
    let mut world = start("", &(nodes + GRAVITY));
    let [oil, brine] = ["drops", "brine"].map(|node| height(&world.until(6.0).positions_of(node)));
    assert!(oil > brine + 0.23, "{oil} over {brine}");
}

#[test]
fn honey_creeps_down_a_slope_as_its_viscosity_says() {
    let nodes = r#""sheet": Box(centre: (0, 0.06, 0), size: (1, 0.12, 0.6)), "drops": Fill(shape: "sheet", spacing: 0.02),
        "honey": Water(spacing: 0.02, viscosity: 200), "gravity": Gravity(acceleration: (2, -2, 0)),"#;
    let mut world = start("", &(nodes.to_owned() + FLOOR));
    let middle = world
        .until(0.3)
        .particles()
        .filter(|drop| Vec3::from(drop.position).xz().abs().max_element() < 0.08);
    let (heights, speeds): (Vec<_>, Vec<_>) =
        middle.map(|drop| (drop.position[1], drop.velocity[0])).unzip();
    let depth = 2.0 * mean(heights);
    assert_within(mean(speeds), 1000.0 * 2.0 * depth * depth / (3.0 * 200.0), 0.25);
}

#[test]
fn surface_tension_rounds_a_bar_into_a_drop() {
    let length = |tension: f32| {
        let nodes = format!(
            r#""bar": Box(size: (0.02, 0.008, 0.008)), "drops": Fill(shape: "bar", spacing: 0.001),
            "water": Water(spacing: 0.001, surface_tension: {tension})"#
        );
        let drops = start("", &nodes).until(0.2).positions();
        (mean(drops.iter().map(|drop| drop.x * drop.x))
            / mean(drops.iter().map(|drop| drop.y * drop.y)))
        .sqrt()
    };
    assert!(length(0.0) > 2.4 && length(0.072) < 1.3);
}

#[test]
fn a_stone_sinks_in_water_and_rests_on_sand_and_the_floor_bears_all() {
    let stone = r#""stone": Ball(position: (0.3, 0.6, 0.3), radius: 0.12, mass: 10, elasticity: 0), "load": Probe(surface: "tank", measures: ContactForce, part: Y),"#;
    let water = tank(dvec3(12.0, 30.0, 12.0), dvec3(12.0, 8.0, 12.0), 0.05);
    let sand = water
        .replace(r#"Water(targets: ["drops"], spacing"#, "Sand(grain")
        .replace("grain: 0.05", "grain: 0.025");
    for (matter, heights) in [(water, 0.11..0.17), (sand, 0.19..0.45)] {
        let mut world = start("", &(matter + stone + GRAVITY));
        assert!(heights.contains(&world.until(3.0).position().y), "{}", world.position());
        let weight = G * world.particles().map(|particle| particle.mass).sum::<f32>();
        let loads = record(&mut world, 3.3, |world| (-world.probe("load").unwrap()[0]).into());
        assert_within(mean(loads.iter().map(|load| load[1])), weight, 0.03);
    }
}

#[test]
fn a_box_that_lies_flat_in_a_corner_floats_up_only_if_it_is_lighter_than_water() {
    for (density, heights) in
        [(200, 0.45..0.75), (300, 0.45..0.75), (700, 0.35..0.65), (1400, 0.09..0.16)]
    {
        let nodes = tank(dvec3(14.0, 30.0, 14.0), dvec3(14.0, 11.0, 14.0), 0.05)
            + &format!(
                r#""shape": {}, "box": RigidBody(shape: "shape", density: {density}, friction: 0.2), {GRAVITY}"#,
                cuboid(dvec3(0.3, 0.2, 0.3))
            );
        let height = start("", &nodes).until(4.0).position().y;
        assert!(heights.contains(&height), "{density} kg/m³ is at {height}");
    }
}

#[test]
fn a_loose_cup_stands_with_its_water_and_a_heavy_piston_shoots_none_out() {
    let cup = r#""shape": Cup(centre: (0, 0.3, 0), wall: 0.02), "cup": RigidBody(shape: "shape", density: 3000),
        "drink": Cylinder(centre: (0, 0.22, 0), radius: 0.28, height: 0.4), "drops": Fill(shape: "drink", spacing: 0.04), "water": Water(spacing: 0.04),"#;
    let piston = tank(dvec3(10.0, 40.0, 10.0), dvec3(10.0, 8.0, 10.0), 0.05)
        + r#""shape": Box(centre: (0.25, 0.5, 0.25), size: (0.49, 0.2, 0.49)), "piston": RigidBody(shape: "shape", mass: 500),"#;
    for nodes in [cup.to_owned() + FLOOR, piston] {
        let mut world = start("", &(nodes + GRAVITY));
        // The energy of compression is known once there has been a step.
        let first = world.advance(1).stats().total();
        let energies = record(&mut world, 3.0, |world| world.stats().total());
        assert!(
            energies.iter().all(|own| (0.85..1.02).contains(&(own[1] / first))),
            "{energies:?}"
        );
    }
}

#[test]
fn they_keep_momentum_against_every_kind_of_body() {
    for body in [
        "Ball(position: (0, 0, 0), radius: 0.3, mass: 100)",
        "Ball(position: (0, 0, 0), radius: 0.3, mass: 3)",
        r#"RigidBody(shape: "cube")"#,
        r#"SoftBody(shape: "cube", centre: (0, 0, 0), size: 0.6, joins: Solid, mass: 100, damping: 0)"#,
        "Cloth(centre: (0, 0, 0), columns: 12, rows: 12, density: 20, damping: 0)",
        "Rope(from: (-0.5, 0, 0), to: (0.5, 0, 0), density: 30, thickness: 0.1, damping: 0)",
    ] {
        for matter in ["Sand()", "Water()"] {
            let nodes = format!(
                r#""cube": Box(size: (0.6, 0.6, 0.6)), "blob": Sphere(centre: (0, 0.8, 0), radius: 0.3),
                "bits": Fill(shape: "blob", velocity: (0, -2, 0)), "matter": {matter}, "body": {body}"#
            );
            let mut world = start("", &nodes);
            let before = world.stats();
            let after = world.until(0.7).stats();
            assert_within(after.momentum[1], before.momentum[1], 0.02);
            let pushed =
                mean(world.particles().filter(|own| own.node == "body").map(|own| own.velocity[1]));
            assert!(
                pushed < -0.2 && after.total() < before.total(),
                "{matter} on {body}: {pushed}"
            );
        }
    }
}

#[test]
fn a_cloth_sags_under_either_and_lets_none_through() {
    for matter in ["Sand(grain: 0.025)", "Water(spacing: 0.05)"] {
        let nodes = format!(
            r#""sheet": Cloth(centre: (0, 0, 0), columns: 16, rows: 16, density: 1, stretch: 1500),
            "rim": Pin(target: "sheet", points: Listed, indices: {:?}),
            "blob": Sphere(centre: (0, 0.25, 0), radius: 0.2), "bits": Fill(shape: "blob", spacing: 0.05), "matter": {matter}, {GRAVITY}"#,
            Vec::from_iter(
                (0..256).filter(|point| [point % 16, point / 16].iter().any(|&own| own % 15 == 0))
            )
        );
        let mut world = start("", &nodes);
        // Some spills over the rim, and nothing may be under the middle.
        let is_under = |bit: &Vec3| bit.y < -0.25 && bit.xz().abs().max_element() < 0.7;
        let leaked = record(&mut world, 2.0, |world| {
            world.positions_of("bits").into_iter().filter(is_under).count() as f64
        });
        let sag = quantile(world.positions_of("sheet").iter().map(|point| point.y), 0.05);
        let held = world.positions_of("bits").iter().filter(|bit| bit.y > -0.25).count();
        assert!(
            sag < -0.05 && held > 100 && leaked.iter().all(|own| own[1] == 0.0),
            "{matter}: {held} in {sag}"
        );
    }
}

#[test]
fn none_leaks_from_a_thin_mesh_that_is_shaken_and_spun() {
    for matter in ["Sand()", "Water()"] {
        let nodes = format!(
            r#""shake": Wave(amplitude: (0.4, 0.3, 0), period: 0.5), "hand": Frame(translate: "shake", spin: (100, 0, 200)),
            "mesh": Mesh(file: "motes:icosahedron.obj"), "jar": Obstacle(shape: "mesh", frame: "hand", body: Shell),
            "blob": Sphere(radius: 0.45), "bits": Fill(shape: "blob"), "matter": {matter}, {GRAVITY}"#
        );
        let mut world = start("", &nodes);
        assert!(world.until(3.0).positions().iter().all(|point| point.length() < 1.1), "{matter}");
    }
}

/// An OBJ file of a ball with this many facets round its equator, and a radius of 0.45 m.
fn faceted_ball(sides: usize) -> String {
    let mut text = String::new();
    for (ring, side) in (0..=sides / 2).flat_map(|ring| (0..sides).map(move |side| (ring, side))) {
        let [down, round] = [ring, side]
            .map(|part| glam::Vec2::from_angle(std::f32::consts::TAU * part as f32 / sides as f32));
        text += &format!(
            "v {} {} {}\n",
            0.45 * down.y * round.x,
            0.45 * down.x,
            0.45 * down.y * round.y
        );
    }
    for own in 0..sides * sides / 2 {
        let next = own - own % sides + (own + 1) % sides;
        text += &format!("f {} {} {} {}\n", own + 1, next + 1, next + sides + 1, own + sides + 1);
    }
    text
}

#[test]
fn water_comes_to_rest_in_anything_hollow() {
    let folder = Folder::with(&[("8.obj", &faceted_ball(8)), ("24.obj", &faceted_ball(24))]);
    let [coarse, fine] =
        ["8.obj", "24.obj"].map(|name| format!("Mesh(file: {:?})", folder.path(name)));
    for (shape, body) in [
        ("Cup(centre: (0, 1.15, 0), radius: 0.35, height: 3)", "Solid"),
        ("Cylinder(radius: 0.31)", "Container"),
        ("Sphere(radius: 0.45)", "Container"),
        (r#"Mesh(file: "motes:icosahedron.obj", scale: 0.5)"#, "Shell"),
        (&coarse, "Shell"),
        (&fine, "Shell"),
    ] {
        let nodes = format!(
            r#""hollow": {shape}, "vessel": Obstacle(shape: "hollow", body: {body}), {GRAVITY}
            "blob": Sphere(radius: 0.29), "drops": Fill(shape: "blob", spacing: 0.05), "water": Water(spacing: 0.05)"#
        );
        let speeds = start("", &nodes).until(10.0).velocities();
        let speed = mean(speeds.into_iter().map(Vec3::length_squared)).sqrt();
        assert!(speed < 0.05, "{speed} m/s in {shape}");
    }
}

#[test]
fn a_crowded_start_is_spaced_or_thinned_and_never_explodes() {
    for (particles, is_thinned) in [
        (r#"Fill(shape: "blob", spacing: 0.02)"#, false),
        (r#"Source(shape: "blob", rate: 100, speed: 1)"#, false),
        (r#"Source(shape: "dot", rate: 20000, speed: 1)"#, true),
        (r#"Fill(shape: "blob", pattern: Cloud, count: 3000)"#, true),
    ] {
        for matter in ["Sand()", "Water()"] {
            let nodes = format!(
                r#""dot": Point(), "blob": Sphere(radius: 0.3), "bits": {particles}, "matter": {matter}"#
            );
            let mut world = start("", &nodes);
            let fastest =
                quantile(world.until(0.5).velocities().into_iter().map(Vec3::length), 1.0);
            let says_so = world.warnings().iter().any(|warning| warning.contains("no room"));
            assert!(fastest < 2.0 && says_so == is_thinned, "{matter} from {particles}: {fastest}");
        }
    }
}

#[test]
fn falling_water_keeps_its_width_at_any_step() {
    let block =
        r#""shape": Box(size: (0.2, 0.2, 0.2)), "drops": Fill(shape: "shape", spacing: 0.02),"#;
    // The nozzle has room for 390 drops a second.
    let jet = r#""shape": Circle(radius: 0.05), "drops": Source(shape: "shape", rate: 350, speed: -0.4, cone: 0),"#;
    for step in ["1/30", "1/60", "1/480"] {
        for (drops, half_width) in [(block, 0.1), (jet, 0.05)] {
            let nodes = format!(r#"{drops} "water": Water(spacing: 0.02), {GRAVITY}"#);
            let mut world = start(&format!(r#"step: "{step}""#), &nodes);
            let widest = quantile(world.until(0.6).positions().iter().map(|at| at.x.abs()), 0.98);
            assert!(widest < 1.4 * half_width, "{widest} at {step}: {drops}");
        }
    }
}

#[test]
fn a_cup_is_carried_by_hand_and_poured_out() {
    let carry = (0..=120).map(|step| {
        let part = 0.5 - 0.5 * libm::cos(f64::from(step) / 120.0 * std::f64::consts::PI);
        format!(r#"({step}, GripAt("cup", (0, 0.3, 0), ({part}, {}, 0))),"#, 0.57 + part)
    });
    // Held by the edge of its base, it turns over.
    let text = format!(
        r#"(version: 1, nodes: {{ "shape": Cup(centre: (0, 0.3, 0), wall: 0.02), "cup": RigidBody(shape: "shape", density: 1200),
        "drink": Cylinder(centre: (0, 0.2, 0), radius: 0.28, height: 0.36), "drops": Fill(shape: "drink", spacing: 0.05),
        "water": Water(spacing: 0.05), {FLOOR} {GRAVITY} }},
        take: (engine: "{}", steps: 480, log: [{} (200, GripAt("cup", (0.29, -0.25, 0), (1.29, 1.2, 0)))]))"#,
        env!("CARGO_PKG_VERSION"),
        String::from_iter(carry)
    );
    let mut world = Simulation::new(&Scene::from_ron(&text, "cup.ron").unwrap()).unwrap();
    let mut held = |seconds: f64| {
        let drops = world.until(seconds).positions();
        drops.iter().filter(|at| at.y > 0.4).count() as f64 / drops.len() as f64
    };
    let [carried, poured] = [3.2, 7.0].map(&mut held);
    assert!(carried > 0.99 && poured < 0.02, "{carried}, {poured}");
}

#[test]
fn a_fill_leaves_out_what_is_inside_a_body_and_a_far_tank_is_like_a_near_one() {
    let level = |x: f32| {
        let nodes = format!(
            r#""far": Frame(translate: ({x}, 0, 0)), "inside": Box(), "tank": Obstacle(shape: "inside", frame: "far", body: Container),
            "rock": Sphere(centre: (0, -0.2, 0), radius: 0.3), "island": Obstacle(shape: "rock", frame: "far"),
            "block": Box(centre: (0, -0.2, 0), size: (1, 0.6, 1)), "drops": Fill(shape: "block", frame: "far"), "water": Water(), {GRAVITY}"#
        );
        let mut world = start("", &nodes);
        assert_within(world.until(8.0).stats().alive as f64, 600.0 - 113.0, 0.07);
        assert!(quantile(world.velocities().into_iter().map(Vec3::length), 0.9) < 0.1);
        height(&world.positions())
    };
    assert_within(level(2000.0), level(0.0), 0.05);
}

#[test]
fn what_cannot_be_sand_or_water_is_a_problem_on_its_node() {
    for (nodes, words) in [
        (r#""rope": Rope(), "sand": Sand(targets: ["rope"])"#, "`rope` is a body"),
        (
            r#""p": Particles(rows: [()]), "a": Sand(targets: ["p"]), "b": Water(targets: ["p"])"#,
            "`p` is sand or water already",
        ),
        (
            r#""p": Particles(rows: [()]), "a": Sand(), "link": Link(a: "p", anchor: (0, 1, 0))"#,
            "nothing can be tied to `p`",
        ),
    ] {
        let world =
            Simulation::new(&Scene::from_ron(&scene_text("", nodes), "a.ron").unwrap()).unwrap();
        assert!(world.warnings()[0].contains(words), "{:?}", world.warnings());
    }
}

#[test]
fn water_exports_as_a_closed_mesh_of_about_its_volume() {
    let nodes = tank(dvec3(20.0, 20.0, 20.0), dvec3(16.0, 16.0, 16.0), 0.1);
    let folder = Folder::with(&[("a.ron", &scene_text("", &nodes))]);
    folder.motes("run a.ron --seconds 0 --export water%04d.obj", 0);
    let text = folder.read("water0000.obj");
    let rows =
        |tag: &str| {
            let own = text.lines().filter_map(|line| line.strip_prefix(tag));
            Vec::from_iter(own.map(|line| {
                Vec::from_iter(line.split(' ').map(|word| word.parse::<f32>().unwrap()))
            }))
        };
    let (vertices, faces) = (rows("v "), rows("f "));
    let corner = |face: &[f32], k: usize| Vec3::from_slice(&vertices[face[k] as usize - 1]);
    let sixfold: f32 =
        faces.iter().map(|face| corner(face, 0).dot(corner(face, 1).cross(corner(face, 2)))).sum();
    assert_within(sixfold / 6.0, 1.6 * 1.6 * 1.6, 0.1);
}
