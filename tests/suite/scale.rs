//! Limits hold for the whole scene, and scenes of many nodes give the answers of small ones.

use motes::{Scene, Simulation};

use crate::lab::*;

fn fills(count: usize) -> String {
    let fill = |k| format!(r#""f{k}": Fill(shape: "box", pattern: Cloud, count: 400),"#);
    format!(r#""box": Box(), {}"#, (0..count).map(fill).collect::<String>())
}

#[test]
fn fills_share_the_particle_limit_and_grow_back_when_it_is_raised() {
    let scene = Scene::from_ron(&scene_text("particle_limit: 1000", &fills(5)), "a.ron").unwrap();
    let mut world = Simulation::new(&scene).unwrap();
    world.edit(|scene| scene.set("f0", "friction", "0.1")).unwrap();
    assert_eq!(world.positions().len(), 1000);
    assert!(world.warnings()[0].starts_with("`f2` was cut short at the limit of 1000"));
    world.edit(|scene| scene.set("settings", "particle_limit", "2000")).unwrap();
    assert_eq!((world.positions().len(), world.warnings().len()), (2000, 0));
}

#[test]
fn a_chain_of_frames_composes_through_still_and_moving_links() {
    let link = |k: usize| {
        let spin = if k == 1000 { 90 } else { 0 };
        format!(
            r#""f{k}": Frame(parent: "f{}", translate: (0.001, 0, 0), spin: (0, 0, {spin})),"#,
            k - 1
        )
    };
    // Children come before their parents, which is the longest way to read them.
    let nodes = format!(r#"{} "f0": Frame(),"#, (1..=3000).rev().map(link).collect::<String>());
    let [x, y, z, _] = start("", &nodes).until(1.0).pose("f3000").unwrap()[3];
    assert_near(glam::dvec3(x, y, z).as_vec3(), [1.0, 2.0, 0.0]);
}

#[test]
fn each_of_many_cloths_catches_its_own_particles() {
    let stall = |k: usize| {
        let (x, mass) = (3 * k, [1e-4, 0.1][k % 2]);
        format!(
            r#""c{k}": Cloth(centre: ({x}, 0, 0), across: (1, 0, 0), along: (0, 0, 1), rows: 4, columns: 4),
            "n{k}": Pin(target: "c{k}", points: Corners), "p{k}": Particles(rows: [(position: ({x}, 0.3, 0.05), mass: {mass}, radius: 0.03, elasticity: 0)]),"#
        )
    };
    let mut world = start("", &format!("{GRAVITY} {}", (0..20).map(stall).collect::<String>()));
    world.until(1.0);
    assert!((0..20).all(|k| world.positions_of(&format!("p{k}"))[0].y > -0.3));
}

#[test]
fn a_loop_is_found_on_its_own_line_in_any_order() {
    for order in [[0, 1, 2], [2, 1, 0], [1, 2, 0]] {
        let line = |k: usize| format!("\n\"f{k}\": Frame(parent: \"f{}\"),", (k + 1) % 3);
        let error = Scene::from_ron(&scene_text("", &order.map(line).concat()), "a.ron")
            .unwrap_err()
            .to_string();
        assert!(error.contains(":4") && error.contains("makes a loop"), "{error}");
    }
}
