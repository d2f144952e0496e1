//! Keys: making them, the lane and the curves.

use super::inspector::retype;
use super::*;
use crate::app::editing::keys;
use crate::scene::kinds::Ease;

const WALL: &str =
    r#""s": Box(size: (0.4, 0.4, 0.4)), "f": Frame(), "wall": Obstacle(shape: "s", frame: "f")"#;

/// The time and the first part of the value of each key of a track.
fn keys_of(editor: &Editor, track: &str) -> Vec<(f32, f32)> {
    let keys = keys::rows(session(editor).scene().named(track).unwrap());
    keys.iter().map(|key| (key.time, key.value.0.x)).collect()
}

fn keyed() -> Editor {
    let track =
        r#""k": Keyframes(keys: [(), (time: 1, value: (2, 0, 0)), (time: 3, value: (1, 0, 0))])"#;
    at_start(&format!("{track}, {}", WALL.replace("Frame()", r#"Frame(translate: "k")"#)))
}

#[test]
fn a_diamond_keys_a_field_which_then_takes_a_key_at_each_change() {
    let mut editor = at_start(r#""jet": Source(speed: 7)"#);
    click(&mut editor, "Node jet");
    click(&mut editor, "Key speed");
    seek(&mut editor, 120);
    retype(&mut editor, 7.0, "9");
    assert_eq!(keys_of(&editor, "jet speed"), [(0.0, 7.0), (2.0, 9.0)]);
    for step in [120, 0] {
        seek(&mut editor, step);
        click(&mut editor, "Key speed");
    }
    assert!(text(&editor).contains("Source(speed: 7)") && !text(&editor).contains("Keyframes"));
}

#[test]
fn a_key_and_a_drag_animate_an_obstacle_and_leave_the_old_run_as_the_ghost() {
    let mut editor = at_start(&format!("{EYE}, {WALL}"));
    click_on(&mut editor, Vec3::ZERO);
    press(&mut editor, Modifiers::NONE, Key::I);
    seek(&mut editor, 60);
    drag_between(&mut editor, vec3(-0.1, -0.1, 0.2), vec3(0.9, -0.1, 0.2));
    let keys = keys_of(&editor, "f translate");
    assert!(
        keys[0] == (0.0, 0.0) && keys[1].0 == 1.0 && (keys[1].1 - 1.0).abs() < 0.01,
        "{keys:?}"
    );
    let session = session(&editor);
    assert!(
        session.world().step == 60 && session.player.status.ghost.is_some() && !session.has_log()
    );
}

#[test]
fn a_curtain_is_drawn_open_by_a_keyed_hook_and_then_let_go() {
    let mut editor = at_start(r#""eye": Camera(position: (0, 2, 7))"#);
    click(&mut editor, "Place Curtain");
    click_on(&mut editor, Vec3::ZERO);
    press(&mut editor, Modifiers::NONE, Key::Escape);
    editor.get_by_label_contains("Auto-key").click();
    seek(&mut editor, 60);
    let hook = points(&editor, "curtain")[24];
    drag_between(&mut editor, hook, hook - Vec3::X * 1.2);
    seek(&mut editor, 90);
    click(&mut editor, "stop at the playhead");
    for (step, moved) in [(0, 0.0), (30, 0.6), (80, 1.2)] {
        seek(&mut editor, step);
        assert_near(points(&editor, "curtain")[24], hook - Vec3::X * moved, 0.02);
    }
    seek(&mut editor, 130);
    assert!(points(&editor, "curtain")[24].y < hook.y - 0.5);
}

#[test]
fn keys_on_the_timeline_are_dragged_copied_and_deleted() {
    let mut editor = keyed();
    let [zero, one] = ["Key at 0 s", "Key at 1.00 s"].map(|key| place(&editor, key));
    let at = |time: f32| zero.lerp(one, time);
    drag(&mut editor, one, at(2.0));
    holding(&mut editor, Modifiers::COMMAND, |editor| drag(editor, zero, at(4.0)));
    editor.hover_at(at(3.0));
    editor.run_steps(2);
    press(&mut editor, Modifiers::NONE, Key::Delete);
    assert_eq!(keys_of(&editor, "k"), [(0.0, 0.0), (2.0, 2.0), (4.0, 0.0)]);
}

#[test]
fn in_the_curves_a_key_is_dragged_and_eased() {
    let mut editor = keyed();
    editor.get_by_label_contains("Curves").click();
    editor.run_steps(2);
    let [peak, last] = ["Curve key 1 0", "Curve key 2 0"].map(|key| place(&editor, key));
    drag(&mut editor, peak, Pos2::new(peak.x, last.y));
    click(&mut editor, "Hold");
    let key = &keys::rows(session(&editor).scene().named("k").unwrap())[1];
    assert!(
        key.time == 1.0 && (key.value.0.x - 1.0).abs() < 0.02 && key.ease == Ease::Hold,
        "{}",
        text(&editor)
    );
}
