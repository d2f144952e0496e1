//! The file, edits and undo.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn read(nodes: &str) -> Result<Scene, String> {
    Scene::from_ron(&format!("(\nversion: 1,\nnodes: {{\n{nodes}\n}},\n)"), "a.ron")
        .map_err(|error| error.to_string())
}

fn text(scene: &Scene) -> String {
    scene.to_ron("a.ron")
}

#[test]
fn a_scene_is_written_as_a_person_would_write_it() {
    let written = r#"(
    version: 1,
    settings: (step: "1/120", integrator: Rk4),
    nodes: {
        "say \"jet\" é": Source(shape: "nozzle", rate: "pulse", mass: 1e-9, muted: true),
        "nozzle": Mesh(file: "parts/nozzle.obj"),
        "pulse": Wave(offset: 50, amplitude: (1, 0, 0.5)),
        "list": Particles(
            rows: [
                (position: (0, 1, 0), fixed: true),
                (),
            ],
        ),
        "pull": Gravity(targets: ["list"]),
    },
    canvas: {
        "pulse": (-10, 20.5),
    },
)
"#;
    assert_eq!(text(&Scene::from_ron(written, "a.ron").unwrap()), written);
}

#[test]
fn every_built_in_scene_saves_to_the_same_bytes_twice_and_lays_out_with_no_overlap() {
    for mut scene in Scene::built_in_names().filter_map(Scene::built_in) {
        scene.apply(scene.layout(false)).unwrap();
        assert_eq!(text(&Scene::from_ron(&text(&scene), "a.ron").unwrap()), text(&scene));
        let boxes: Vec<_> = scene
            .nodes()
            .iter()
            .map(|node| (node.position.unwrap(), node.position.unwrap() + node.size()))
            .collect();
        for (index, a) in boxes.iter().enumerate() {
            assert!(boxes[..index].iter().all(|b| (a.1.cmple(b.0) | b.1.cmple(a.0)).any()));
        }
    }
}

#[test]
fn minus_zero_saves_and_runs_as_zero() {
    let [minus, plain] = ["-0.0", "0"].map(|zero| {
        let scene = read(&format!(
            r#""p": Particles(rows: [(position: ({zero}, 0, 0), fixed: true)]), "l": Light(angle: {zero})"#
        ));
        let scene = scene.unwrap();
        (text(&scene), crate::Simulation::new(&scene).unwrap().hash())
    });
    assert_eq!(minus, plain);
}

#[test]
fn a_bad_file_names_its_line_and_cause() {
    for (nodes, message) in [
        (r#""a": Sorce()"#, "a.ron:4: there is no kind of node `Sorce`: the nearest is `Source`"),
        ("\"a\": Source(\nrat: 1)", "a.ron:5: there is no field `rat`: the nearest is `rate`"),
        (r#""a": Source(rate: -1)"#, "a.ron:4: `rate` must be from 0 to 1000000000, but is -1"),
        (r#""a": Source(rate: NaN)"#, "a.ron:4: `rate` must be"),
        (r#""a": Source(rate: 1, rate: 2)"#, "a.ron:4: `rate` is given twice"),
        (r#""a": Source(rate: 1,5)"#, "decimal comma"),
        (r#""a": Mud(step: "0,01")"#, "1/60, and a decimal comma"),
        (r#""a": Sphere(centre: (1,5, 0, 0))"#, "decimal comma"),
        (r#""a": Source(aim: Norml)"#, "the nearest is `Normal`"),
        (
            r#""a": Source(shape: "bal"), "ball": Sphere()"#,
            "a.ron:4: there is no node `bal`: the nearest is `ball`",
        ),
        (
            r#""a": Source(shape: "b"), "b": Look()"#,
            "`shape` takes a wire of type Shape, but `b` makes a Look wire",
        ),
        (r#""a": Cloth(rows: "b"), "b": Wave()"#, "a whole number for `rows`"),
        (
            "\"a\": Frame(parent: \"b\"),\n\"b\": Frame(parent: \"a\")",
            "a.ron:5: the wire from `a` makes a loop",
        ),
        ("\"a\": Look(),\n\"a\": Look()", "a.ron:5: the name `a` is taken"),
        (r#""a": Expression(formula: "sin(")"#, "a.ron:4: the formula ends"),
    ] {
        let error = read(nodes).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
    let newer = Scene::from_ron(r#"(nodes: {"a": Hologram()}, version: 2)"#, "a.ron").unwrap_err();
    assert!(newer.to_string().contains("has format version 2"));
}

#[test]
fn a_missing_or_unknown_version_is_reported_before_anything_else() {
    for (text, message) in [
        (r#"(nodes: {"a": Point()})"#, "`version`"),
        (r#"(nodes: {"a": Hologram()})"#, "`version`"),
        ("(version: 0)", "has format version 0"),
        (r#"(version: 2, nodes: {"a": Point(glow: 1)})"#, "has format version 2"),
        ("(future: 1, version: 2)", "has format version 2"),
    ] {
        let error = Scene::from_ron(text, "a.ron").unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn nodes_follow_their_inputs_and_otherwise_keep_the_order_of_the_file() {
    let mut scene = read(
        r#""drag": Drag(targets: ["b", "a"]), "gone": Box(), "a": Source(shape: "point"),
        "lone": Box(), "b": Source(shape: "point"), "point": Point(),"#,
    )
    .unwrap();
    scene.remove("gone").unwrap();
    let order: Vec<_> = scene.in_dependency_order().iter().map(|node| &*node.name).collect();
    assert_eq!(order, ["point", "b", "a", "drag", "lone"]);
}

#[test]
fn undoing_a_deletion_gives_back_the_same_bytes() {
    let scene =
        read(r#""outer": Frame(), "inner": Frame(parent: "outer"), "lamp": Light(frame: "inner")"#)
            .unwrap();
    let (original, middle) = (text(&scene), scene.nodes().iter().nth(1).unwrap().id);
    let mut document = Document::new(scene);
    document.apply(Edit::Remove(middle)).unwrap();
    assert_eq!(
        text(document.scene()),
        text(&read(r#""outer": Frame(), "lamp": Light()"#).unwrap())
    );
    document.undo();
    document.redo();
    document.undo();
    assert_eq!(text(document.scene()), original);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_edits_save_as_a_file_that_opens_and_undo_to_the_same_bytes(moves in prop::collection::vec(any::<(u8, [usize; 3])>(), 80)) {
        let mut document = Document::new(Scene::built_in("paddle-wheel").unwrap());
        let mut versions = vec![text(document.scene())];
        for (action, [a, b, c]) in moves {
            let nodes: Vec<_> = document.scene().nodes().iter().cloned().collect();
            let (node, from) = (&nodes[a % nodes.len()], nodes[b % nodes.len()].id);
            let (field, kind) = (c % node.values.len(), kinds::all().nth(a % kinds::all().count()).unwrap());
            let edit = match action % 12 {
                0 | 1 => Edit::Add(Node::new(&format!("node {}", b % 50), kind)),
                2 => Edit::Remove(from),
                3 => Edit::Rename(from, format!("node {}", c % 50)),
                4 => Edit::Mute(from, true),
                5 => Edit::Set { node: node.id, field, value: Value::Number(b as f32 / 1e19) },
                6 => Edit::Disconnect { from, node: node.id, field },
                _ => Edit::Connect { from, node: node.id, field },
            };
            document.apply(edit).ok();
            document.end_gesture();
            versions.push(text(document.scene()));
        }
        versions.dedup();
        for version in versions.iter().rev() {
            prop_assert_eq!(&text(document.scene()), version);
            prop_assert_eq!(&text(&Scene::from_ron(version, "a.ron").unwrap()), version);
            document.undo();
        }
        versions.iter().for_each(|_| document.redo());
        prop_assert_eq!(Some(&text(document.scene())), versions.last());
    }
}

/// Run with `UPDATE_DOCS=1` to write the page.
#[test]
fn the_node_reference_is_what_the_declarations_say() {
    fn table(fields: &[Field], prefix: &str) -> String {
        let row = |field: &Field| {
            let values = match (field.ty, field.socket) {
                (Type::Choice(options), _) => options.join(", "),
                (Type::Wire, Some(socket)) => {
                    format!("{socket:?} wire{}", if field.required { ", needed" } else { "" })
                }
                (Type::Wires, Some(socket)) => format!("{socket:?} wires"),
                (Type::Colour, _) => "colour".into(),
                (Type::Table(_), _) => "rows".into(),
                _ => [field.range_text().unwrap_or_default(), field.unit.into()]
                    .join(" ")
                    .trim()
                    .into(),
            };
            let default = if field.is_wire() {
                String::new()
            } else {
                format!(
                    "`{}`",
                    Scene::default().value_text(field, &field.default, std::path::Path::new("."))
                )
            };
            let drivable = if field.socket == Some(Socket::Signal) { ", signal" } else { "" };
            let class = if prefix.is_empty() {
                format!("{:?}{drivable}", field.class).to_lowercase()
            } else {
                String::new()
            };
            let columns = if let Type::Table(columns) = field.ty {
                table(columns, "↳ ")
            } else {
                String::new()
            };
            format!(
                "| {prefix}`{}` | {default} | {values} | {class} | {} |\n{columns}",
                field.name, field.help
            )
        };
        fields.iter().map(row).collect()
    }
    let section = |kind: &Kind| {
        let output =
            kind.output.map_or(String::new(), |socket| format!(" It makes a {socket:?} wire."));
        format!(
            "\n### {}\n\n{}{output}\n\n| Field | Default | Values | Class | Meaning |\n|---|---|---|---|---|\n{}",
            kind.name,
            kind.help,
            table(kind.fields, "")
        )
    };
    let mut page = String::from(
        "# Node reference\n\nThis page is written from the declarations in `src/scene/kinds/`. [File formats](formats.md) explains the classes. \
         A field\nmarked \"signal\" can be driven by one, and ↳ marks a column of the table above it.\n\n## The scene\n",
    );
    page += &section(Settings::kind());
    for (category, kinds) in kinds::CATEGORIES {
        page += &format!("\n## {category}\n");
        page.extend(kinds.iter().map(|kind| section(kind())));
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/nodes.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == page,
        "docs/nodes.md is stale: run this test with UPDATE_DOCS=1"
    );
}
