//! The editor's interface, driven with no window and no OpenGL.

use egui::{Key, Modifiers, Pos2, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;

use super::filing::Departure;
use super::{App, Opened};
use crate::scene::Scene;

type Editor = Harness<'static, App>;

fn editor(nodes: &str) -> Editor {
    let scene = Scene::from_ron(&format!("(version: 1, nodes: {{{nodes}}})"), "a.ron").unwrap();
    let mut editor = Harness::builder().with_size([1280.0, 720.0]).build_eframe(|creation| {
        App::new(creation, Opened { scene, ..Opened::default() }).unwrap()
    });
    editor.run_steps(3);
    editor
}

fn text(editor: &Editor) -> String {
    editor.state().session.scene().to_ron("a.ron")
}

fn place(editor: &Editor, label: &str) -> Pos2 {
    editor.get_by_label(label).rect().center()
}

fn drag(editor: &mut Editor, from: Pos2, to: Pos2) {
    editor.hover_at(from);
    editor.drag_at(from);
    (1..=4).for_each(|step| editor.hover_at(from.lerp(to, step as f32 / 4.0)));
    editor.drop_at(to);
    editor.run_steps(3);
}

fn wire(editor: &mut Editor, from: &str, to: &str) {
    let (from, to) = (place(editor, from), place(editor, to));
    drag(editor, from, to);
}

fn press(editor: &mut Editor, modifiers: Modifiers, key: Key) {
    editor.key_press_modifiers(modifiers, key);
    editor.run_steps(2);
}

fn click(editor: &mut Editor, label: &str) {
    editor.get_by_label(label).click();
    editor.run_steps(3);
}

fn search(editor: &mut Editor, words: &str) {
    editor.event(egui::Event::Text(words.into()));
    press(editor, Modifiers::NONE, Key::Enter);
}

/// Steps the interface until the run's thread has done something.
fn wait(editor: &mut Editor, done: impl Fn(&super::Session) -> bool) {
    let finished = (0..10_000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(2));
        editor.step();
        editor.state().session.player.has_heard_all() && done(&editor.state().session)
    });
    assert!(finished);
}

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
fn a_wire_that_is_dropped_on_the_canvas_offers_the_nodes_that_fit_it() {
    let mut editor = editor(r#""wall": Obstacle()"#);
    let pin = place(&editor, "Pin wall frame");
    drag(&mut editor, pin, pin + vec2(-20.0, 200.0));
    search(&mut editor, "");
    assert!(text(&editor).contains(r#"Obstacle(frame: "frame")"#));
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
fn an_edit_in_the_inspector_takes_effect_while_the_scene_plays() {
    let mut editor =
        editor(r#""p": Particles(rows: [()]), "gravity": Gravity(acceleration: (0, 0, 0))"#);
    wait(&mut editor, |session| session.world().step > 5);
    click(&mut editor, "Node gravity");
    let field = Pos2::new(1100.0, place(&editor, "acceleration").y);
    drag(&mut editor, field, field + vec2(60.0, 0.0));
    wait(&mut editor, |session| {
        session.player.status.playing && session.world().groups[0].velocity(0).x > 0.0
    });
    assert_eq!(editor.state().session.player.status.series.lock().samples()[5].stats.kinetic, 0.0);
    press(&mut editor, Modifiers::COMMAND, Key::Z);
    assert!(text(&editor).contains("acceleration: (0, 0, 0)"));
}

#[test]
fn the_transport_steps_scrubs_and_resets() {
    let mut editor = editor(r#""p": Particles(rows: [()])"#);
    for (button, step) in
        [("Go to the start", 0), ("Step forwards", 1), ("Step forwards", 2), ("Step back", 1)]
    {
        click(&mut editor, button);
        wait(&mut editor, |session| session.world().step == step && !session.player.status.playing);
    }
    click(&mut editor, "Timeline");
    wait(&mut editor, |session| session.world().step >= 150);
    click(&mut editor, "Reset");
    wait(&mut editor, |session| session.player.status.frontier == 0);
}

#[test]
fn a_bad_file_says_why_and_leaves_the_open_scene_alone() {
    let (mut editor, folder) = (editor(r#""ball": Sphere()"#), tempfile::tempdir().unwrap());
    let (before, path) = (text(&editor), folder.path().join("bad.scn"));
    std::fs::write(&path, "\nsphere 3  0 0 0  1").unwrap();
    let app = editor.state_mut();
    app.filing.depart(Departure::File(path), &mut app.session);
    editor.run_steps(2);
    assert!(
        text(&editor) == before
            && editor.query_by_label_contains("bad.scn:2: material 3 is not defined").is_some()
    );
}

#[test]
fn changes_are_not_lost_without_a_question() {
    let mut editor = editor(r#""ball": Sphere(), "box": Box()"#);
    click(&mut editor, "Node ball");
    press(&mut editor, Modifiers::NONE, Key::Delete);
    for (answer, nodes) in [("Cancel", 1), ("Discard", 0)] {
        press(&mut editor, Modifiers::COMMAND, Key::N);
        click(&mut editor, answer);
        assert_eq!(editor.state().session.scene().nodes().len(), nodes);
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
fn a_click_in_the_viewport_pins_a_point_and_another_unpins_it() {
    let mut editor = editor(
        r#""cloth": Cloth(centre: (0, 0, 0), along: (0, 1, 0), columns: 3, rows: 3), "eye": Camera(position: (0, 0, 5), target: (0, 0, 0))"#,
    );
    for (pinned, written) in [(1, "indices: [4]"), (0, "points: Listed)")] {
        wait(&mut editor, |session| session.world().alive() == 9);
        click(&mut editor, "Viewport");
        wait(&mut editor, |session| session.world().pinned().count() == pinned);
        assert!(text(&editor).contains(written), "{}", text(&editor));
    }
}

#[test]
fn a_dropped_mesh_and_picture_become_a_textured_soft_body_over_a_floor() {
    let mut editor = editor("");
    let app = editor.state_mut();
    app.filing
        .take_dropped(vec!["motes:gingham.png".into(), "motes:jelly.obj".into()], &mut app.session);
    wait(&mut editor, |session| {
        session.world().alive() == 98 && session.world().model.problems.is_empty()
    });
    for part in [
        r#"SoftBody(shape: "mesh", look: "look")"#,
        r#"texture: "motes:gingham.png""#,
        "Plane()",
        "Gravity()",
    ] {
        assert!(text(&editor).contains(part), "{}", text(&editor));
    }
}
