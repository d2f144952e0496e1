//! Scenes of many small parts, for what ten times the nodes of each kind cost.

use anyhow::Result;

use crate::scene::Scene;

/// What every such scene has besides its parts.
const COMMON: &str = r#""point": Point(), "ball": Sphere(), "box": Box(size: (0.3, 0.3, 0.3)), "f": Frame(), "g": Gravity(),"#;

/// A particle for a part's other nodes to act on.
const DOT: &str = r#""p$": Particles(rows: [(position: @)]),"#;

/// Each kind of part, whether it has a [`DOT`], and its nodes. In those, `$` is the part's number,
/// `^` that of the part before, and `@` a place of its own.
pub const PARTS: [(&str, bool, &str); 18] = [
    (
        "nested_frames",
        false,
        r#""f$": Frame(parent: "f^", translate: (2, 0, 0)), "o$": Obstacle(shape: "ball", frame: "f$"),"#,
    ),
    (
        "moving_obstacles",
        true,
        r#""f$": Frame(translate: @, spin: (0, 90, 0)), "o$": Obstacle(shape: "box", frame: "f$"),"#,
    ),
    (
        "forces",
        true,
        r#""w$": Wind(targets: ["p$"]), "v$": Vortex(targets: ["p$"]), "d$": Drag(targets: ["p$"]),"#,
    ),
    ("signals", true, r#""s$": Wave(), "g$": Gravity(targets: ["p$"], acceleration: "s$"),"#),
    (
        "sources",
        false,
        r#""f$": Frame(translate: @), "s$": Source(shape: "point", frame: "f$", rate: 30),"#,
    ),
    (
        "sinks",
        true,
        r#""f$": Frame(translate: @), "s$": Sink(shape: "ball", frame: "f$", targets: ["p$"]),"#,
    ),
    (
        "bounds",
        true,
        r#""f$": Frame(translate: @), "b$": Bounds(shape: "ball", frame: "f$", targets: ["p$"], action: Wrap),"#,
    ),
    ("flocks", false, r#""p$": Fill(shape: "box", spacing: 0.1), "b$": Flock(targets: ["p$"]),"#),
    ("muds", false, r#""p$": Fill(shape: "box", spacing: 0.1), "m$": Mud(targets: ["p$"]),"#),
    (
        "attractions",
        false,
        r#""p$": Fill(shape: "box", spacing: 0.1), "a$": Attraction(targets: ["p$"]),"#,
    ),
    (
        "springs",
        true,
        r#""q$": Particles(rows: [()]), "s$": Springs(from: "p$", to: "q$", links: [()]),"#,
    ),
    (
        "pinned_ropes",
        false,
        r#""f$": Frame(translate: @), "r$": Rope(frame: "f$", segments: 3), "n$": Pin(target: "r$"), "m$": Probe(target: "r$", measures: PinForce),"#,
    ),
    ("colliding_cloths", false, r#""c$": Cloth(centre: @, rows: 3, columns: 3, collides: true),"#),
    (
        "cloths_and_sources",
        false,
        r#""c$": Cloth(centre: @, rows: 3, columns: 3), "a$": Point(position: @), "s$": Source(shape: "a$", rate: 30),"#,
    ),
    (
        "soft_bodies",
        false,
        r#""b$": SoftBody(shape: "box", centre: @, joins: Solid, resolution: 2),"#,
    ),
    (
        "pendulums",
        false,
        r#""b$": Ball(position: @), "l$": Link(a: "b$", anchor: @, a_offset: (0, 0.5, 0.5)),"#,
    ),
    (
        "jointed_bodies",
        false,
        r#""f$": Frame(translate: @), "b$": RigidBody(shape: "box", frame: "f$"), "j$": Joint(a: "b$", at: @),"#,
    ),
    ("probes", true, r#""l$": Look(), "m$": Probe(target: "p$"), "c$": Camera(rides: "p$"),"#),
];

/// A scene of `count` of one of the [`PARTS`], read from its text as a file would be.
pub fn scene(name: &str, count: usize) -> Option<Result<Scene>> {
    let (_, has_dot, nodes) = PARTS.into_iter().find(|part| part.0 == name)?;
    let nodes = format!("{}{nodes}\n", if has_dot { DOT } else { "" });
    let part = |k: usize| {
        let before = k.checked_sub(1).map_or(String::new(), |before| before.to_string());
        let place = format!("({}, 0, {})", 3 * (k % 50), 3 * (k / 50));
        nodes.replace('$', &k.to_string()).replace('^', &before).replace('@', &place)
    };
    let text =
        format!("(version: 1, nodes: {{{COMMON}\n{}}})", (0..count).map(part).collect::<String>());
    Some(Scene::from_ron(&text, name).map_err(Into::into))
}

#[test]
fn every_part_runs_with_no_node_skipped() {
    for (name, ..) in PARTS {
        let mut simulation = crate::Simulation::new(&scene(name, 3).unwrap().unwrap()).unwrap();
        simulation.step().unwrap();
        assert_eq!(simulation.warnings(), [""; 0], "{name}");
    }
}
