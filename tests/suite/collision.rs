//! Particles against obstacles and sinks, in cases with known answers.

use glam::{Vec3, vec3};

use crate::lab::*;

fn obstacle(shape: &str, fields: &str) -> String {
    format!(r#""shape": {shape}, "obstacle": Obstacle(shape: "shape", {fields}),"#)
}

fn framed(shape: &str, frame: &str) -> String {
    format!(r#""frame": Frame({frame}), {}"#, obstacle(shape, r#"frame: "frame""#))
}

#[test]
fn a_bullet_bounces_off_a_thin_slab() {
    let slab = obstacle("Box(centre: (0, -0.0005, 0), size: (1, 0.001, 1))", "");
    for path in BOTH_PATHS {
        let mut world = start(
            path,
            &(one("position: (0, 1, 0), velocity: (0, -1000, 0), elasticity: 1") + &slab),
        );
        assert_near(world.advance(1).position(), [0.0, 15.6667, 0.0]);
        assert_near(world.velocity(), [0.0, 1000.0, 0.0]);
    }
}

#[test]
fn a_sink_absorbs_at_the_true_moment_at_any_step() {
    // A fixed marker is born at the death, and its age gives the moment.
    let nodes = r#""plane": Plane(), "sink": Sink(shape: "plane"), "point": Point(position: (0, 0, 0)),
        "marker": Source(shape: "point", trigger: "p", burst: 1, fixed: true),"#;
    for step in ANY_STEP {
        let mut world = start(step, &format!("{} {GRAVITY} {nodes}", one("position: (0, 20, 0)")));
        while world.stats().absorbed == 0 {
            assert!(world.position().y >= 0.0 && world.time() < 2.019_275);
            world.advance(1);
        }
        assert_within(
            world.time() - f64::from(world.particles().next().unwrap().age),
            2.019_275,
            1e-5,
        );
    }
}

#[test]
fn a_moving_wall_gives_a_still_particle_its_push() {
    for wall in ["Plane(normal: (1, 0, 0))", "Box()", "Circle(normal: (1, 0, 0))"] {
        for (elasticity, speed) in [(0.0, 2.0), (0.5, 3.0), (1.0, 4.0)] {
            let wall = format!(
                r#""ramp": Ramp(to: (2, 0, 0), endless: true), {}"#,
                framed(wall, r#"translate: "ramp""#)
            );
            let particle = one(&format!("position: (1.01, 0, 0), elasticity: {elasticity}"));
            assert_near(start("", &(particle + &wall)).until(1.0).velocity(), [speed, 0.0, 0.0]);
        }
    }
}

#[test]
fn a_fast_blade_hits_on_its_true_path() {
    let blade = "Box(centre: (0.75, 0, 0), size: (1.5, 0.00001, 0.2))";
    let nested = format!(
        r#""outer": Frame(spin: (0, 0, 1800)), {}"#,
        framed(blade, r#"parent: "outer", spin: (0, 0, 3600)"#)
    );
    for blade in [framed(blade, "spin: (0, 0, 5400)"), nested] {
        let mut world =
            start("", &(one("position: (0.70710678, 0.70710678, 0), elasticity: 1") + &blade));
        assert_within(world.advance(1).velocity().length(), 188.496, 1e-3);
        assert_near(world.position(), [-0.4036, 1.8178, 0.0]);
    }
}

#[test]
fn nothing_leaves_a_cube_of_triangles_by_its_corners_edges_or_diagonals() {
    let (shape, _folder) = mesh(CUBE, "");
    let aims =
        (0..125).map(|i| vec3((i % 5) as f32, (i / 5 % 5) as f32, (i / 25) as f32) / 2.0 - 1.0);
    let aims: Vec<_> =
        aims.filter(|aim| aim.abs().max_element() == 1.0).map(|aim| aim * 7.0).collect();
    let rows: String = aims
        .iter()
        .map(|v| format!("(velocity: ({}, {}, {}), elasticity: 1),", v.x, v.y, v.z))
        .collect();
    let mut world = start(
        "",
        &format!(r#"{shape} "cube": Obstacle(shape: "shape"), "p": Particles(rows: [{rows}])"#),
    );
    for _ in 0..10_000 {
        assert!(world.advance(1).positions().iter().all(|p| p.abs().max_element() < 1.0));
    }
    world
        .velocities()
        .iter()
        .zip(aims)
        .for_each(|(v, aim)| assert_within(v.length(), aim.length(), 1e-3));
}

/// The floor as each kind of wall.
fn floors() -> [String; 4] {
    [
        "Plane()",
        "Box(centre: (0, -0.5, 0))",
        "Cylinder(centre: (0, -0.5, 0))",
        "Triangle(a: (-1, 0, -1), b: (0, 0, 2), c: (1, 0, -1))",
    ]
    .map(|shape| obstacle(shape, ""))
}

#[test]
fn bounces_end_on_time_and_then_nothing_moves() {
    let ball = one("position: (0, 1, 0), elasticity: 0.5") + GRAVITY;
    for (floor, path) in floors().iter().flat_map(|floor| BOTH_PATHS.map(|path| (floor, path))) {
        let mut world = start(path, &format!("{ball} {floor}"));
        let rest = world.until(1.5).position();
        assert_near(rest, [0.0; 3]);
        for _ in 0..600 {
            assert_eq!(
                (world.advance(1).position(), world.velocity()),
                (rest, Vec3::ZERO),
                "{floor}"
            );
        }
    }
    let mut world = start(r#"step: "1/4000""#, &(ball + FLOOR));
    while world.advance(1).velocity() != Vec3::ZERO {}
    assert_within(world.time(), 1.354_57, 1e-3);
}

#[test]
fn a_particle_lies_still_under_every_integrator() {
    for integrator in crate::integrators::ALL {
        let mut world = start(
            &format!("integrator: {integrator}"),
            &(one("position: (0, 0.2, 0), elasticity: 0.3") + GRAVITY + FLOOR),
        );
        let rest = world.until(3.0).position();
        assert_near(rest, [0.0; 3]);
        assert_eq!(
            (world.until(4.0).position(), world.velocity()),
            (rest, Vec3::ZERO),
            "{integrator}"
        );
    }
}

#[test]
fn friction_holds_on_a_slope_or_slows_the_slide() {
    for settings in
        ["", "integrator: Verlet", "integrator: Symplectic", "integrator: Rk4", "integrator: Euler"]
    {
        for slope in ["Plane()", "Box(centre: (0, -0.5, 0), size: (40, 1, 1))"] {
            let on_slope = |friction| {
                start(
                    settings,
                    &format!(
                        "{} {GRAVITY} {}",
                        one(&format!("friction: {friction}")),
                        framed(slope, "rotate: (0, 0, -30)")
                    ),
                )
            };
            let mut held = on_slope(0.7);
            let place = held.until(0.5).position();
            assert!(
                place.length() < 1e-4 && held.until(10.0).position().distance(place) < 1e-6,
                "{settings} {slope}"
            );
            let mut sliding = on_slope(0.3);
            let early = sliding.until(1.0).velocity();
            assert_within((sliding.until(2.0).velocity() - early).length(), 2.356_29, 1e-3);
        }
    }
}

#[test]
fn each_apex_is_the_last_times_the_square_of_the_elasticity() {
    let apex = |world: &motes::Simulation| world.stats().total() / f64::from(G);
    for settings in ANY_STEP.into_iter().chain(BOTH_PATHS) {
        for (elasticity, bounces) in [(0.8, 5), (1.0, 1000)] {
            let mut world = start(
                settings,
                &format!(
                    "{} {GRAVITY} {FLOOR}",
                    one(&format!("position: (0, 2, 0), elasticity: {elasticity}"))
                ),
            );
            for bounce in 1..=bounces {
                while world.advance(1).velocity().y > 0.0 {}
                while world.advance(1).velocity().y < 0.0 {}
                assert_within(
                    apex(&world),
                    2.0 * libm::pow(elasticity, 2.0 * f64::from(bounce)),
                    1e-3,
                );
            }
        }
    }
}

#[test]
fn an_ellipsoid_reflects_about_its_true_normal() {
    let particle = one("position: (1, 2, 0), velocity: (0, -5, 0), elasticity: 1");
    let mut world = start("", &(particle + &framed("Sphere(radius: 1)", "scale: (2, 1, 1)")));
    assert_near(world.until(0.5).velocity(), [2.664_694, 4.230_769, 0.0]);
    let since_hit = 0.5 - (2.0 - 0.866_025) / 5.0;
    assert_near(world.position() - world.velocity() * since_hit, [1.0, 0.866_025, 0.0]);
}

#[test]
fn a_sink_counts_all_that_enter_it() {
    for shape in [
        "Sphere()",
        "Box()",
        "Cylinder()",
        "Cone()",
        "Circle(radius: 1)",
        "Triangle()",
        "Plane()",
        "Point(position: (0, 0, 0))",
        "Line(from: (-1, 0, 0), to: (1, 0, 0))",
        r#"Mesh(file: "motes:icosahedron.obj")"#,
    ] {
        let source = r#""spout": Circle(centre: (0, 3, 0)), "source": Source(shape: "spout", rate: 1000, duration: 1, speed: 0),"#;
        let mut world = start(
            "",
            &format!(
                r#"{source} "shape": {shape}, "sink": Sink(shape: "shape", strength: 20), "air": Drag(linear: 1)"#
            ),
        );
        for _ in 0..240 {
            let stats = world.advance(1).stats();
            assert_eq!(stats.born, stats.alive + stats.expired + stats.absorbed);
        }
        assert_eq!(world.stats().absorbed, 1000, "{shape}");
    }
}

#[test]
fn a_ball_stops_at_its_radius_also_under_uneven_scale() {
    // A box stretched to 4 by 1 has an edge at (2, 0.5). A ball of radius 0.5 that falls along
    // x = 2.3 touches it 0.4 higher, where the normal is (0.6, 0.8).
    for edge in [framed("Box()", "scale: (4, 1, 1)"), obstacle("Box(size: (4, 1, 1))", "")] {
        let mut world = start(
            "",
            &(one("position: (2.3, 2, 0), velocity: (0, -5, 0), radius: 0.5, elasticity: 1")
                + &edge),
        );
        assert_near(world.until(0.5).velocity(), [4.8, 1.4, 0.0]);
        assert_near(world.position() - world.velocity() * (0.5 - 1.1 / 5.0), [2.3, 0.9, 0.0]);
    }
}

#[test]
fn elasticity_leaves_the_tangential_velocity_alone_and_friction_takes_its_share() {
    for (floor, path) in floors().iter().flat_map(|floor| BOTH_PATHS.map(|path| (floor, path))) {
        for (friction, along) in [(0.0, 3.0), (0.25, 1.5), (2.0, 0.0)] {
            let particle = one(&format!(
                "position: (0, 0.1, 0), velocity: (3, -4, 0), elasticity: 0.5, friction: {friction}"
            ));
            assert_near(start(path, &(particle + floor)).until(0.1).velocity(), [along, 2.0, 0.0]);
        }
    }
}

#[test]
fn a_particle_bounces_many_times_in_one_step() {
    // 10.3 m between walls 0.5 m apart is 21 bounces.
    let particle = one("velocity: (618, 0, 0), elasticity: 1");
    let mut world = start("", &(particle + &obstacle("Box(size: (0.5, 1, 1))", "body: Container")));
    assert_near(world.advance(1).position(), [0.2, 0.0, 0.0]);
}

#[test]
fn a_slider_crosses_the_edges_of_a_level_mesh_and_keeps_its_energy_in_a_bowl() {
    let (shape, _folder) = mesh(CUBE, "offset: (0, -1, 0)");
    let slider = one("position: (-0.9, 0, 0.3), velocity: (1, 0, 0)") + GRAVITY;
    let mut world = start("", &format!(r#"{slider} {shape} "cube": Obstacle(shape: "shape")"#));
    assert_near(world.until(1.5).position(), [0.6, 0.0, 0.3]);
    assert_near(world.velocity(), [1.0, 0.0, 0.0]);

    let skater = one("position: (0.6, -0.8, 0), velocity: (0, 0, 3), elasticity: 0") + GRAVITY;
    let mut world = start("", &(skater + &obstacle("Sphere(radius: 1)", "body: Container")));
    let energy = world.stats().total();
    assert_within(world.until(20.0).stats().total(), energy, 0.01);
}

#[test]
fn a_turntable_carries_what_lies_on_it() {
    let particle =
        one("position: (0.5, 0, 0), velocity: (0, 0, -0.7853982), friction: 1") + GRAVITY;
    let mut world = start(
        "",
        &(particle + &framed("Cylinder(centre: (0, -0.5, 0), radius: 1)", "spin: (0, 90, 0)")),
    );
    assert_near(world.until(1.0).position(), [0.0, 0.0, -0.5]);
}

#[test]
fn a_solid_pushes_out_and_a_shell_keeps_in() {
    let inside = one("position: (0.3, 0, 0)");
    let mut solid = start("", &(inside.clone() + &obstacle("Sphere()", "")));
    assert_near(solid.advance(2).position(), [0.5, 0.0, 0.0]);
    assert_eq!(solid.velocity(), Vec3::ZERO);
    assert_near(
        start("", &(inside + GRAVITY + &obstacle("Box()", "body: Shell"))).until(3.0).position(),
        [0.3, -0.5, 0.0],
    );
}

#[test]
fn a_crushed_particle_stays_on_the_floor() {
    for elasticity in [0, 1] {
        let piston = format!(
            r#""ramp": Ramp(from: (0, 1, 0), to: (0, -1, 0), duration: 2), {}"#,
            framed("Box()", r#"translate: "ramp""#)
        );
        let mut world = start(
            "",
            &format!(
                "{} {FLOOR} {piston}",
                one(&format!("position: (0.1, 0.2, 0), elasticity: {elasticity}"))
            ),
        );
        (0..150).for_each(|_| assert!(world.advance(1).position().y >= 0.0));
    }
}

#[test]
fn each_of_hundreds_of_obstacles_is_met_through_deep_frames() {
    let mut nodes = String::from(r#""ball": Sphere(radius: 0.2), "f0": Frame(),"#);
    let mut rows = String::new();
    for i in 1..=300 {
        nodes += &format!(
            r#""f{i}": Frame(parent: "f{}", translate: (1, 0, 0)), "o{i}": Obstacle(shape: "ball", frame: "f{i}"),"#,
            i - 1
        );
        rows += &format!("(position: ({i}, 1, 0), velocity: (0, -2, 0), elasticity: 1),");
    }
    let velocities =
        start("", &format!(r#"{nodes} "p": Particles(rows: [{rows}])"#)).until(1.0).velocities();
    velocities.into_iter().for_each(|velocity| assert_near(velocity, [0.0, 2.0, 0.0]));
}

#[test]
fn a_frame_that_follows_a_particle_carries_an_obstacle() {
    let particles =
        r#""p": Particles(rows: [(velocity: (2, 0, 0)), (position: (1.5, 0, 0), elasticity: 1)]),"#;
    let mut world = start("", &format!("{particles} {}", framed("Sphere()", r#"follow: "p""#)));
    let positions = world.until(1.0).positions();
    assert_near(positions[0], [2.0, 0.0, 0.0]);
    assert_near(positions[1], [3.5, 0.0, 0.0]);
}

#[test]
fn a_growing_sphere_pushes_with_the_speed_of_its_surface() {
    let nodes = format!(
        r#""keys": Keyframes(keys: [(value: 1), (time: 1, value: 5)], smooth: false), {}"#,
        framed("Sphere()", r#"scale: "keys""#)
    );
    assert_near(
        start("", &(one("position: (1, 0, 0), elasticity: 1") + &nodes)).until(0.5).velocity(),
        [4.0, 0.0, 0.0],
    );
}
