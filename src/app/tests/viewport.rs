//! Selecting, handles, arrows and keys in the viewport.

use super::*;

#[test]
fn a_click_with_ctrl_pins_a_point_and_another_unpins_it() {
    let mut editor = at_start(&format!(
        r#""cloth": Cloth(centre: (0, 0, 0), along: (0, 1, 0), columns: 3, rows: 3), {EYE}"#
    ));
    for pinned in [1, 0] {
        holding(&mut editor, Modifiers::COMMAND, |editor| click_on(editor, Vec3::ZERO));
        assert_eq!(session(&editor).world().pinned().count(), pinned);
        assert_eq!(text(&editor).contains("indices: [4]"), pinned == 1, "{}", text(&editor));
    }
}

/// Selects what is in the middle of the viewport, and gives that place.
fn select_middle(editor: &mut Editor) -> Pos2 {
    seek(editor, 0);
    let middle = place(editor, "Viewport");
    click_at(editor, middle);
    middle
}

#[test]
fn a_handle_moves_an_obstacle_along_the_world_axis_under_a_turned_parent() {
    let mut editor = editor(&format!(
        r#"{EYE}, "box": Box(), "parent": Frame(rotate: (0, 0, 90)), "own": Frame(parent: "parent"), "wall": Obstacle(shape: "box", frame: "own")"#
    ));
    let tip = select_middle(&mut editor) + vec2(56.0, 0.0);
    drag(&mut editor, tip, tip + vec2(80.0, 30.0));
    let moved = vector(&editor, "own", "translate");
    assert!(moved.y < -0.3 && moved.x == 0.0 && moved.z == 0.0, "{moved}");
}

#[test]
fn handles_turn_and_scale_and_make_the_frame_that_they_need() {
    for (key, from, to, field, expected) in [
        (Key::Num2, vec2(45.0, -45.0), vec2(-45.0, -45.0), "rotate", glam::vec3(0.0, 0.0, 90.0)),
        (Key::Num3, vec2(40.0, 0.0), vec2(104.0, 0.0), "scale", glam::vec3(2.0, 1.0, 1.0)),
    ] {
        let mut editor = editor(&format!(r#"{EYE}, "box": Box(), "wall": Obstacle(shape: "box")"#));
        let middle = select_middle(&mut editor);
        press(&mut editor, Modifiers::NONE, key);
        drag(&mut editor, middle + from, middle + to);
        assert!(
            vector(&editor, "wall frame", field).distance(expected) < 0.05,
            "{}",
            text(&editor)
        );
    }
}

#[test]
fn gravity_is_dragged_by_the_tip_of_its_arrow() {
    let mut editor = editor(&format!(r#"{EYE}, "gravity": Gravity(acceleration: (0, -10, 0))"#));
    seek(&mut editor, 0);
    let root = editor.get_by_label("Viewport").rect().right_top() + vec2(-70.0, 78.0);
    drag(&mut editor, root + vec2(0.0, 40.0), root + vec2(-20.0, 0.0));
    assert_eq!(vector(&editor, "gravity", "acceleration"), glam::vec3(-5.0, 0.0, 0.0));
}

#[test]
fn a_key_shows_a_layer_unless_a_selected_source_has_a_use_for_it() {
    let mut editor = editor(&format!(r#"{EYE}, "ball": Sphere(), "jet": Source(shape: "ball")"#));
    let (middle, springs) = (place(&editor, "Viewport"), crate::app::viewport::Layer::Springs);
    editor.hover_at(middle);
    editor.step();
    press(&mut editor, Modifiers::NONE, Key::R);
    assert!(!editor.state().viewport.shows(springs));
    select_middle(&mut editor);
    editor.hover_at(middle);
    editor.step();
    press(&mut editor, Modifiers::SHIFT, Key::R);
    press(&mut editor, Modifiers::NONE, Key::M);
    assert!(
        text(&editor).contains("rate: 110, mass: 0.9") && !editor.state().viewport.shows(springs),
        "{}",
        text(&editor)
    );
    press(&mut editor, Modifiers::NONE, Key::X);
    assert!(editor.state().viewport.view.orthographic);
    press(&mut editor, Modifiers::SHIFT, Key::Space);
    assert!(shows(&editor, "Copied camera 5 0 0"));
}

#[test]
fn a_rigid_body_is_dragged_by_the_point_under_the_pointer() {
    let mut editor = editor(&format!(
        r#"{EYE}, "box": Box(size: (2, 0.4, 0.4)), "bar": RigidBody(shape: "box")"#
    ));
    wait(&mut editor, |session| session.world().step > 0);
    let end = place(&editor, "Viewport") + vec2(60.0, 0.0);
    editor.hover_at(end);
    editor.drag_at(end);
    (1..=4).for_each(|step| editor.hover_at(end - vec2(0.0, 20.0 * step as f32)));
    // It is lifted by a point off its centre, and so turns as it rises.
    wait(&mut editor, |session| {
        let (bar, Some(grip)) = (&session.world().groups[0], session.world().grip) else {
            return false;
        };
        let rotation = bar.rigid().unwrap().rotation.as_quat();
        let held = bar.position(0) + rotation * grip.offset;
        grip.offset.x > 0.3
            && grip.target.y > 0.4
            && held.distance(grip.target) < 0.01
            && rotation.w < 0.99
    });
}
