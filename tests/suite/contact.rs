//! The one law of contact between things that move, and the islands that contact joins.

use glam::Vec3;
use motes::Simulation;

use crate::lab::*;

/// A level square metre of cloth, pinned at its corners.
fn hammock(side: u32, fields: &str) -> String {
    format!(
        r#""cloth": Cloth(centre: (0, 0, 0), across: (1, 0, 0), along: (0, 0, 1), columns: {side}, rows: {side}, {fields}),
        "pins": Pin(target: "cloth", points: Corners),"#
    )
}

/// A cloth of 8 by 8 points that are all pinned, which is as good as a floor.
fn rigid_cloth(fields: &str) -> String {
    format!(
        r#""cloth": Cloth(centre: (0, -0.01, 0), across: (8, 0, 0), along: (0, 0, 8), columns: 8, rows: 8, {fields}),
        "pins": Pin(target: "cloth", points: Listed, indices: {:?}),"#,
        (0..64).collect::<Vec<_>>()
    )
}

fn fastest(world: &Simulation) -> f32 {
    world.velocities().into_iter().map(Vec3::length).fold(0.0, f32::max)
}

#[test]
fn a_weight_lies_still_in_a_sheet_at_any_size_resolution_and_step() {
    for (mass, radius, side, step) in
        [(1.0, 0.0, 12, 60), (0.05, 0.02, 8, 30), (1.0, 0.0, 20, 120), (7.0, 0.11, 16, 60)]
    {
        let weight = one(&format!(
            "position: (0.01, 0.2, 0.02), mass: {mass}, radius: {radius}, friction: 0.5, drag: {mass}"
        ));
        let mut world = start(
            &format!(r#"step: "1/{step}""#),
            &(hammock(side, "give: 0.05, damping: 1") + &weight + GRAVITY),
        );
        let resting = world.until(10.0).position();
        let lowest = world.positions_of("cloth").iter().map(|point| point.y).fold(0.0, f32::min);
        assert!(
            resting.y > lowest && lowest > -0.4,
            "{mass} kg is at {resting}, and the sheet at {lowest}"
        );
        // A ball that is 35 times as heavy as the sheet holds it at its limit of `give`, where it
        // trembles a little.
        let most = if radius < 0.1 { 1e-3 } else { 0.02 };
        assert!(world.velocity().length() < most, "{mass} kg moves at {}", world.velocity());
        assert!(world.until(12.0).position().distance(resting) < 1e-3, "{mass} kg creeps");
    }
}

#[test]
fn a_cloth_lies_still_on_a_ball_at_any_resolution() {
    for side in [12, 15, 24] {
        let cloth = format!(
            r#""cloth": Cloth(centre: (0, 1, 0), columns: {side}, rows: {side}, damping: 0.4),"#
        );
        let mut world = start(
            "",
            &(cloth
                + r#""ball": Sphere(radius: 0.4), "obstacle": Obstacle(shape: "ball"),"#
                + FLOOR
                + GRAVITY),
        );
        assert!(fastest(world.until(6.0)) < 0.01, "{side}: {}", fastest(&world));
    }
}

#[test]
fn a_heavy_ball_that_lands_on_a_sheet_never_gains_energy() {
    for mass in [0.1, 1.0, 7.0] {
        let ball =
            one(&format!("position: (0.01, 1, 0.02), mass: {mass}, radius: 0.1, elasticity: 0.8"));
        let nodes = hammock(16, "give: 1, stretch: 2000, damping: 0") + &ball + GRAVITY;
        let mut world = start("", &nodes);
        let (first, fall) = (world.stats().total(), f64::from(mass * G));
        let most = (0..120).map(|_| world.advance(1).stats().total()).fold(f64::MIN, f64::max);
        assert!(start("", &nodes).until(0.9).position().y > -1.0, "{mass} kg falls through");
        assert!(most - first < 0.01 * fall, "{mass} kg gains {} J", most - first);
    }
}

#[test]
fn a_particle_and_a_free_sheet_keep_their_momentum_at_any_mass() {
    for mass in [1e-4, 1e-2, 1.0, 100.0] {
        let cloth = r#""cloth": Cloth(centre: (0, 0, 0), across: (1, 0, 0), along: (0, 0, 1), columns: 12, rows: 12, damping: 0),"#;
        let ball = one(&format!(
            "position: (0.01, 0.2, 0.02), velocity: (0.3, -3, 0), mass: {mass}, radius: 0.05, friction: 0.3"
        ));
        let mut world = start("", &(cloth.to_owned() + &ball));
        let (before, after) = (world.stats(), world.until(0.3).stats());
        assert_within(after.momentum[0], before.momentum[0], 2e-3);
        assert_within(after.momentum[1], before.momentum[1], 2e-3);
        assert!(world.velocity().y > -3.0 && after.total() < 1.002 * before.total(), "{mass}");
    }
}

/// Friction takes μ·(1 + e) times the speed of approach from the speed of sliding.
#[test]
fn one_oblique_bounce_is_the_same_off_a_floor_a_mesh_and_a_cloth() {
    let (slab, _folder) = mesh(CUBE, "scale: 4, offset: (0, -4, 0)");
    let surfaces = [
        FLOOR.to_owned(),
        slab + r#""slab": Obstacle(shape: "shape"),"#,
        rigid_cloth("density: 1e6"),
        rigid_cloth("density: 1e-3"),
    ];
    for (surface, settings) in
        surfaces.iter().flat_map(|surface| BOTH_PATHS.map(|settings| (surface, settings)))
    {
        let ball =
            one("position: (0.1, 0.5, 0.2), velocity: (3, -4, 0), elasticity: 0.5, friction: 0.2");
        assert_near(
            start(settings, &(surface.clone() + &ball)).until(0.3).velocity(),
            [3.0 - 0.2 * 1.5 * 4.0, 2.0, 0.0],
        );
    }
}

#[test]
fn a_particle_slides_on_cloth_with_the_lower_of_their_frictions() {
    for (own, cloth, density) in
        [(0.2, 0.6, 1e6), (0.6, 0.2, 1e6), (0.2, 0.6, 1e-3), (0.6, 0.2, 1e-3)]
    {
        let ball = one(&format!(
            "position: (-2, 0, 0.2), velocity: (3, 0, 0), elasticity: 0, friction: {own}"
        ));
        let mut world = start(
            "",
            &(rigid_cloth(&format!("friction: {cloth}, density: {density}")) + &ball + GRAVITY),
        );
        assert_within(world.until(1.0).velocity().x, 3.0 - 0.2 * G, 0.01);
    }
}

#[test]
fn a_particle_that_just_misses_a_cloth_moves_as_if_there_were_none() {
    let ball = one("position: (0.53, 0.5, 0), velocity: (0, -1, 0.1)") + GRAVITY;
    let alone = start("integrator: Euler", &ball).until(0.6).position();
    assert_eq!(start("integrator: Euler", &(hammock(12, "") + &ball)).until(0.6).position(), alone);
}

#[test]
fn a_sheet_keeps_a_fast_particle_from_the_sink_beneath_it() {
    for mass in [1e-5, 0.05] {
        let ball =
            one(&format!("position: (0.01, 0.3, 0.02), velocity: (0, -40, 0), mass: {mass}"));
        let sink = r#""deep": Plane(point: (0, -0.3, 0)), "sink": Sink(shape: "deep"),"#;
        assert_eq!(
            start("", &(hammock(8, "") + sink + &ball)).advance(2).stats().absorbed,
            0,
            "{mass}"
        );
    }
}

#[test]
fn a_colliding_body_is_solved_alone_until_another_comes_near() {
    let coarse = hammock(6, "collides: true, stretch: 50, give: 1") + GRAVITY;
    // This one needs several times as many substeps.
    let far = r#""fine": Cloth(centre: (50, 0, 0), across: (0.2, 0, 0), along: (0, 0, 0.2), columns: 24, rows: 24, collides: true),"#;
    let alone = start("", &coarse).until(0.5).positions_of("cloth");
    assert_eq!(start("", &(coarse + far)).until(0.5).positions_of("cloth"), alone);
}

#[test]
fn a_rope_that_falls_from_afar_comes_to_rest_in_a_sheet() {
    let rope = r#""rope": Rope(from: (-0.2, 2, 0.03), to: (0.2, 2, 0), segments: 8, collides: true, damping: 0.1),"#;
    let mut world =
        start("", &(hammock(10, "collides: true, give: 0.05, damping: 1") + rope + GRAVITY));
    assert!(world.until(5.0).positions_of("rope").iter().all(|point| point.y > -0.3));
    assert!(fastest(&world) < 0.05, "{}", fastest(&world));
}
