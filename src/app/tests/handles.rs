//! Setting the start by hand: dragging things, handles, knobs and arrows.

use super::*;

const CRATE: &str =
    r#""s": Box(size: (0.6, 0.6, 0.6)), "f": Frame(), "crate": RigidBody(shape: "s", frame: "f")"#;

#[test]
fn at_the_start_a_drag_moves_any_kind_of_thing_and_logs_nothing() {
    for nodes in [
        r#""it": Ball(position: (0, 0, 0))"#,
        r#""s": Box(), "it": RigidBody(shape: "s")"#,
        r#""it": Cloth(centre: (0, 0, 0), along: (0, 1, 0), rows: 5, columns: 5)"#,
        r#""it": Rope(from: (-1, 0, 0), to: (1, 0, 0))"#,
        r#""s": Sphere(), "it": Fill(shape: "s", spacing: 0.1)"#,
    ] {
        let mut editor = at_start(&format!("{EYE}, {nodes}"));
        let (before, saved) = (points(&editor, "it"), text(&editor));
        drag_between(&mut editor, Vec3::ZERO, vec3(0.5, -0.5, 0.0));
        assert_near(points(&editor, "it")[0] - before[0], vec3(0.5, -0.5, 0.0), 0.1);
        assert!(!session(&editor).has_log());
        press(&mut editor, Modifiers::COMMAND, Key::Z);
        assert_eq!(text(&editor), saved);
    }
}

#[test]
fn an_arrow_sets_the_velocity_that_a_body_starts_with() {
    let mut editor = at_start(&format!("{EYE}, {CRATE}"));
    click_on(&mut editor, Vec3::ZERO);
    let middle = place(&editor, "Viewport");
    drag(&mut editor, middle - vec2(46.0, 46.0), middle - vec2(80.0, 0.0));
    assert_eq!(vector(&editor, "crate", "velocity"), vec3(-5.0, 0.0, 0.0));
}

#[test]
fn knobs_move_a_ropes_end_a_cloths_corner_and_a_side_of_a_shape() {
    for (nodes, knob, field, expected) in [
        (
            r#""it": Rope(from: (-1, 0, 0), to: (1, 0, 0))"#,
            Vec3::NEG_X,
            "from",
            vec3(-1.5, 0.0, 0.0),
        ),
        (
            r#""it": Cloth(centre: (0, 0, 0), across: (2, 0, 0), along: (0, 1, 0))"#,
            vec3(-1.0, 0.5, 0.0),
            "across",
            vec3(2.5, 0.0, 0.0),
        ),
        (
            r#""it": Box(), "wall": Obstacle(shape: "it")"#,
            vec3(-0.5, 0.0, 0.0),
            "size",
            vec3(1.5, 1.0, 1.0),
        ),
        (r#""it": Box()"#, vec3(-0.5, 0.0, 0.0), "centre", vec3(-0.25, 0.0, 0.0)),
    ] {
        let mut editor = at_start(&format!("{EYE}, {nodes}"));
        click_on(&mut editor, Vec3::ZERO);
        drag_between(&mut editor, knob, knob - Vec3::X / 2.0);
        assert_near(vector(&editor, "it", field), expected, 0.01);
    }
}

/// Selects the crate, and starts to drag the handle that points this way on the screen.
fn pull(editor: &mut Editor, way: egui::Vec2) -> Pos2 {
    click_on(editor, Vec3::ZERO);
    let handle = place(editor, "Viewport") + way * 60.0;
    editor.hover_at(handle);
    editor.drag_at(handle);
    [20.0, 47.0].into_iter().for_each(|gone| editor.hover_at(handle + way * gone));
    editor.run_steps(2);
    handle + way * 47.0
}

#[test]
fn a_drag_takes_a_typed_value_snaps_and_is_cancelled_by_escape() {
    let mut editor = at_start(&format!("{EYE}, {CRATE}"));
    let end = pull(&mut editor, egui::Vec2::RIGHT);
    press(&mut editor, Modifiers::NONE, Key::Escape);
    editor.drop_at(end);
    settle(&mut editor);
    assert_eq!(vector(&editor, "f", "translate"), Vec3::ZERO);

    click(&mut editor, "Snap handles to round steps");
    let end = pull(&mut editor, egui::Vec2::RIGHT);
    assert_eq!(vector(&editor, "f", "translate"), vec3(0.3, 0.0, 0.0));
    editor.key_press(Key::Num3);
    search(&mut editor, "-3/4");
    editor.drop_at(end);
    editor.run_steps(2);
    assert_eq!(vector(&editor, "f", "translate"), vec3(-0.75, 0.0, 0.0));
    assert!(editor.state().viewport.tool == crate::app::viewport::Tool::Move);
}

#[test]
fn handles_can_follow_the_things_own_axes() {
    let mut editor =
        at_start(&format!("{EYE}, {}", CRATE.replace("Frame()", "Frame(rotate: (0, 0, 45))")));
    click(&mut editor, "Handles in local axes");
    pull(&mut editor, vec2(1.0, -1.0).normalized());
    let moved = vector(&editor, "f", "translate");
    assert!(moved.x > 0.1 && (moved.x - moved.y).abs() < 1e-3, "{moved}");
}

#[test]
fn several_things_move_together_a_light_among_them() {
    let mut editor = at_start(&format!(
        r#"{EYE}, {CRATE}, "ball": Ball(position: (1, 0, 0)), "lamp": Light(lamp: Point, position: (-1, 1, 0))"#
    ));
    for point in [Vec3::X, vec3(-1.0, 1.0, 0.0), Vec3::ZERO] {
        holding(&mut editor, Modifiers::SHIFT, |editor| click_on(editor, point));
    }
    drag_between(&mut editor, Vec3::X, vec3(1.0, -1.0, 0.0));
    assert_near(vector(&editor, "lamp", "position"), Vec3::NEG_X, 0.03);
    assert_near(points(&editor, "crate")[0], Vec3::NEG_Y, 0.03);
}

#[test]
fn parenting_keeps_the_pose_by_a_key_or_by_a_wire() {
    let nodes = format!(
        r#"{EYE}, {CRATE}, "ball": Sphere(radius: 0.1), "arm": Frame(translate: (1, 1, 0), rotate: (10, 20, 30), scale: (2, 2, 2)), "hub": Obstacle(shape: "ball", frame: "arm")"#
    );
    for by_wire in [false, true] {
        let mut editor = at_start(&nodes);
        if by_wire {
            wire(&mut editor, "Pin arm output", "Pin f parent");
        } else {
            click_on(&mut editor, Vec3::ZERO);
            holding(&mut editor, Modifiers::SHIFT, |editor| click_on(editor, vec3(1.0, 1.0, 0.0)));
            press(&mut editor, Modifiers::COMMAND, Key::P);
        }
        settle(&mut editor);
        assert!(text(&editor).contains(r#"parent: "arm""#), "{}", text(&editor));
        let pose = session(&editor).world().groups[0].rigid_pose().unwrap();
        assert!(pose.abs_diff_eq(glam::DAffine3::IDENTITY, 1e-3), "{pose}");
    }
}

#[test]
fn over_the_viewport_a_duplicate_stands_beside_its_original_and_delete_takes_a_thing_whole() {
    let mut editor = at_start(&format!(r#"{EYE}, {CRATE}"#));
    click_on(&mut editor, Vec3::ZERO);
    let middle = place(&editor, "Viewport");
    editor.hover_at(middle);
    editor.step();
    press(&mut editor, Modifiers::COMMAND, Key::D);
    settle(&mut editor);
    assert_near(points(&editor, selected(&editor))[0], Vec3::X * 0.72, 1e-3);
    press(&mut editor, Modifiers::NONE, Key::Delete);
    assert_eq!(session(&editor).scene().nodes().len(), 4);
}
