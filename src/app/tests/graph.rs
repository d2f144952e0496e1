//! The node canvas.

use super::*;

#[test]
fn a_wire_is_made_moved_and_pulled_off_with_the_mouse() {
    let mut editor = editor(r#""ball": Sphere(), "a": Obstacle(), "b": Sink()"#);
    wire(&mut editor, "Pin ball output", "Pin a shape");
    assert!(text(&editor).contains(r#"Obstacle(shape: "ball")"#));
    wire(&mut editor, "Pin a shape", "Node b");
    assert!(
        text(&editor).contains("Obstacle()") && text(&editor).contains(r#"Sink(shape: "ball")"#)
    );
    let pin = place(&editor, "Pin b shape");
    drag(&mut editor, pin, Pos2::new(20.0, 500.0));
    assert!(text(&editor).contains("Sink()"));
}

#[test]
fn a_wire_that_is_dropped_on_the_canvas_offers_the_nodes_that_fit_it() {
    let mut editor = editor(r#""wall": Obstacle()"#);
    let pin = place(&editor, "Pin wall frame");
    drag(&mut editor, pin, pin + vec2(-20.0, 200.0));
    search(&mut editor, "");
    assert!(text(&editor).contains(r#"Obstacle(frame: "frame")"#));
}

#[test]
fn a_wrong_wire_is_refused_with_the_reason() {
    let mut editor = editor(r#""look": Look(), "outer": Frame(), "inner": Frame(parent: "outer")"#);
    let before = text(&editor);
    for (from, reason) in
        [("Pin look output", "makes a Look wire"), ("Pin inner output", "makes a loop")]
    {
        wire(&mut editor, from, "Pin outer parent");
        assert!(text(&editor) == before && editor.query_by_label_contains(reason).is_some());
    }
}

#[test]
fn a_signal_that_is_dropped_on_a_node_asks_for_its_field() {
    let mut editor = editor(r#""wave": Wave(), "jet": Source()"#);
    wire(&mut editor, "Pin wave output", "Node jet");
    search(&mut editor, "cone");
    assert!(text(&editor).contains(r#"Source(cone: "wave")"#));
}

#[test]
fn moving_and_deleting_a_node_are_one_undo_each() {
    let mut editor = editor(r#""ball": Sphere(), "wall": Obstacle(shape: "ball")"#);
    let (start, node) = (text(&editor), place(&editor, "Node ball"));
    drag(&mut editor, node, node + vec2(40.0, 200.0));
    assert!(place(&editor, "Node ball").distance(node + vec2(40.0, 200.0)) < 2.0);
    let moved = text(&editor);
    press(&mut editor, Modifiers::NONE, Key::Delete);
    wait(&mut editor, |session| !session.world().model.problems.is_empty());
    assert!(editor.query_by_label_contains("`wall` is skipped: wire a shape to it").is_some());
    for (modifiers, expected) in
        [(Modifiers::NONE, &moved), (Modifiers::NONE, &start), (Modifiers::SHIFT, &moved)]
    {
        press(&mut editor, modifiers | Modifiers::COMMAND, Key::Z);
        assert_eq!(&text(&editor), expected);
    }
}

#[test]
fn every_kind_of_node_can_be_added_and_inspected() {
    let mut editor = editor("");
    for kind in crate::scene::kinds::all() {
        press(&mut editor, Modifiers::SHIFT, Key::A);
        search(&mut editor, kind.name);
        let session = &editor.state().session;
        assert_eq!(session.scene().node(session.selected).unwrap().kind.name, kind.name);
        assert!(editor.query_all_by_label(kind.help).next().is_some());
    }
}

#[test]
fn a_new_mud_moves_particles_of_a_gram_as_it_does_those_of_a_kilogram() {
    let [heavy, light] = [1.0, 0.001].map(|mass| {
        let mut editor = editor(&format!(
            r#""box": Box(size: (0.24, 0.24, 0.24)), "fill": Fill(shape: "box", spacing: 0.08, mass: {mass})"#
        ));
        seek(&mut editor, 0);
        press(&mut editor, Modifiers::SHIFT, Key::A);
        search(&mut editor, "Mud");
        wait(&mut editor, |session| session.world().model.muds.len() == 1);
        seek(&mut editor, 3);
        let group = &session(&editor).world().groups[0];
        (0..27).map(|index| group.velocity(index)).collect::<Vec<_>>()
    });
    assert!(heavy.iter().any(|velocity| velocity.length() > 0.05), "{heavy:?}");
    assert!(heavy.iter().zip(&light).all(|(a, b)| a.distance(*b) < 1e-3), "{heavy:?} {light:?}");
}

#[test]
fn a_box_selects_nodes_which_are_copied_as_ron_and_pasted_with_their_wires() {
    let mut editor = editor(r#""ball": Sphere(), "wall": Obstacle(shape: "ball")"#);
    let canvas = editor.get_by_label("Canvas").rect().shrink(3.0);
    drag(&mut editor, canvas.right_bottom(), canvas.left_top());
    assert_eq!(session(&editor).selection().len(), 2);
    editor.event(egui::Event::Copy);
    editor.step();
    let [egui::OutputCommand::CopyText(copied)] =
        &editor.output().platform_output.commands.clone()[..]
    else {
        panic!("nothing was copied")
    };
    assert!(copied.contains(r#""wall": Obstacle(shape: "ball")"#));
    editor.event(egui::Event::Paste(copied.clone()));
    editor.run_steps(2);
    let nodes: Vec<_> = session(&editor).scene().nodes().iter().collect();
    assert_eq!(nodes[3].value("shape").unwrap().wired(), [nodes[2].id]);
}

#[test]
fn a_node_is_renamed_duplicated_and_muted_by_keys() {
    let mut editor = editor(r#""g": Gravity()"#);
    click(&mut editor, "Node g");
    press(&mut editor, Modifiers::NONE, Key::F2);
    search(&mut editor, "pull");
    press(&mut editor, Modifiers::COMMAND, Key::D);
    press(&mut editor, Modifiers::COMMAND, Key::M);
    assert!(
        text(&editor).contains(r#""pull": Gravity()"#)
            && text(&editor).contains("Gravity(muted: true)"),
        "{}",
        text(&editor)
    );
}

#[test]
fn tidying_puts_a_shape_left_of_what_it_is_wired_to() {
    let mut editor = editor(r#""ball": Sphere(), "wall": Obstacle(shape: "ball")"#);
    let wall = place(&editor, "Node wall");
    drag(&mut editor, wall, Pos2::new(20.0, 400.0));
    assert!(place(&editor, "Node wall").x < place(&editor, "Node ball").x);
    click(&mut editor, "Edit");
    editor.get_by_label_contains("Tidy the graph").click();
    editor.run_steps(3);
    assert!(
        editor.get_by_label("Node wall").rect().left()
            > editor.get_by_label("Node ball").rect().right()
    );
}

#[test]
fn what_was_typed_is_applied_when_another_node_is_clicked() {
    let mut editor = editor(r#""ball": Sphere(), "box": Box()"#);
    click(&mut editor, "Node ball");
    press(&mut editor, Modifiers::NONE, Key::F2);
    editor.event(egui::Event::Text("moon".into()));
    editor.run_steps(2);
    click(&mut editor, "Node box");
    assert!(text(&editor).contains(r#""moon": Sphere()"#));
}

#[test]
fn backspace_deletes_on_a_mac_only_and_the_help_there_has_no_ctrl() {
    use egui::os::OperatingSystem::{Mac, Nix};
    for (system, is_mac) in [(Nix, false), (Mac, true)] {
        let mut editor = editor(r#""ball": Sphere()"#);
        editor.ctx.set_os(system);
        click(&mut editor, "Node ball");
        press(&mut editor, Modifiers::NONE, Key::Backspace);
        editor.state_mut().shows_help = true;
        editor.run_steps(3);
        assert_eq!(session(&editor).scene().nodes().is_empty(), is_mac);
        assert_eq!(
            (shows(&editor, "Ctrl+S"), shows(&editor, "Cmd+S") || shows(&editor, "⌘S")),
            (!is_mac, is_mac)
        );
    }
}

#[test]
fn everyday_words_find_something_that_works() {
    for (word, made) in [
        ("floor", "Plane("),
        ("string", "kind: String"),
        ("rod", "Link("),
        ("pendulum", "Ball("),
        ("emitter", "Source("),
        ("collider", "Obstacle("),
        ("hinge", "Joint("),
    ] {
        let mut editor = editor("");
        press(&mut editor, Modifiers::SHIFT, Key::A);
        search(&mut editor, word);
        settle(&mut editor);
        assert!(
            text(&editor).contains(made) && shows(&editor, "no problems"),
            "{word}: {}",
            text(&editor)
        );
    }
}

fn many_obstacles() -> Editor {
    let thing = |k| format!(r#""s{k}": Sphere(), "o{k}": Obstacle(shape: "s{k}"),"#);
    at_start(&(0..60).map(thing).collect::<String>())
}

#[test]
fn fit_shows_every_node_of_a_large_graph_which_is_no_tall_column() {
    let mut editor = many_obstacles();
    menu(&mut editor, "View", "Fit the graph");
    let nodes = Vec::from_iter(editor.query_all_by_label_contains("Node ").map(|node| node.rect()));
    let whole = nodes.iter().copied().reduce(egui::Rect::union).unwrap();
    assert!(nodes.len() == 120 && editor.get_by_label("Canvas").rect().contains_rect(whole));
    assert!(whole.height() < 2.0 * whole.width(), "{whole}");
}

#[test]
fn a_node_is_found_by_name_and_brought_into_view() {
    let mut editor = many_obstacles();
    press(&mut editor, Modifiers::COMMAND, Key::F);
    search(&mut editor, "o57");
    editor.run_steps(2);
    assert_eq!(selected(&editor), "o57");
    assert!(editor.get_by_label("Canvas").rect().contains(place(&editor, "Node o57")));
}

#[test]
fn a_group_folds_moves_whole_and_is_saved() {
    let mut editor = editor(r#""ball": Sphere(), "wall": Obstacle(shape: "ball"), "g": Gravity()"#);
    click(&mut editor, "Node wall");
    press(&mut editor, Modifiers::COMMAND, Key::J);
    let (title, ball) = (place(&editor, "Node group"), place(&editor, "Node ball"));
    drag(&mut editor, title, title + vec2(0.0, 150.0));
    assert!(place(&editor, "Node ball").distance(ball + vec2(0.0, 150.0)) < 3.0);
    click(&mut editor, "Fold group");
    assert!(!shows(&editor, "Node ball") && !shows(&editor, "Node wall"));
    let saved = text(&editor);
    assert_eq!(Scene::from_ron(&saved, "a.ron").unwrap().to_ron("a.ron"), saved);
    click(&mut editor, "Fold group");
    assert!(saved.contains("folded: true") && shows(&editor, "Node ball"));
}

#[test]
fn a_duplicate_shares_a_parent_that_is_shared() {
    let mut editor = editor(
        r#""table": Frame(), "a": Frame(parent: "table"), "b": Frame(parent: "table"), "s": Sphere(), "o": Obstacle(shape: "s", frame: "a")"#,
    );
    click(&mut editor, "Node o");
    press(&mut editor, Modifiers::COMMAND, Key::D);
    assert_eq!(session(&editor).scene().nodes().len(), 8);
    assert_eq!(text(&editor).matches(r#"parent: "table""#).count(), 3);
}
