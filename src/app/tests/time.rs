//! The timeline, the log and takes.

use super::*;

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
    click(&mut editor, "Reset the run");
    wait(&mut editor, |session| session.player.status.frontier == 0);
}

#[test]
fn a_transport_button_plays_and_names_the_key_that_the_preferences_give_it() {
    let mut editor = editor(r#""p": Particles(rows: [()])"#);
    seek(&mut editor, 0);
    for (swaps_space, tooltip) in [(false, "Play or pause (Space)"), (true, "Shift+Space)")] {
        editor.state_mut().session.preferences.swaps_space = swaps_space;
        editor.get_by_label("Play or pause").hover();
        editor.run_steps(8);
        assert!(shows(&editor, tooltip), "{tooltip}");
    }
    click(&mut editor, "Play or pause");
    wait(&mut editor, |session| session.player.status.playing);
}

const FALLING: &str = r#""p": Particles(rows: [()]), "gravity": Gravity()"#;

fn mute_gravity(editor: &mut Editor) {
    click(editor, "Node gravity");
    press(editor, Modifiers::COMMAND, Key::M);
}

#[test]
fn an_edit_in_the_past_is_marked_and_leaves_a_ghost_until_it_is_dismissed() {
    let mut editor = editor(FALLING);
    seek(&mut editor, 120);
    seek(&mut editor, 60);
    mute_gravity(&mut editor);
    seek(&mut editor, 120);
    wait(&mut editor, |session| matches!(session.player.status.ghost, Some((_, Some(_)))));
    let status = &session(&editor).player.status;
    let speeds = [&status.now, status.ghost.as_ref().unwrap().1.as_ref().unwrap()]
        .map(|instant| -instant.world.groups[0].velocity(0).y);
    assert!((speeds[0] - 9.81).abs() < 1e-3 && (speeds[1] - 19.62).abs() < 1e-3, "{speeds:?}");
    assert!(shows(&editor, "Mark of edit"));
    editor.get_by_label_contains("Dismiss the ghost").click();
    wait(&mut editor, |session| session.player.status.ghost.is_none());
    click(&mut editor, "Reset the run");
    wait(&mut editor, |session| session.player.status.marks.is_empty());
}

#[test]
fn a_take_opens_with_its_marks_and_replays_to_the_same_bytes() {
    let (mut editor, folder) = (editor(FALLING), tempfile::tempdir().unwrap());
    seek(&mut editor, 30);
    mute_gravity(&mut editor);
    seek(&mut editor, 100);
    let (hash, path, app) =
        (session(&editor).world().hash(), folder.path().join("take.ron"), editor.state_mut());
    app.session.take().recv().unwrap().save(&path).unwrap();
    app.session.open(Opened::default());
    app.file_actions.leave_scene(Destination::File(path), &mut app.session);
    seek(&mut editor, 100);
    assert!(
        session(&editor).world().hash() == hash
            && shows(&editor, "Mark of edit")
            && shows(&editor, "no problems")
    );
}

#[test]
fn a_long_seek_shows_progress_and_can_be_stopped() {
    let mut editor = editor(FALLING);
    editor.state_mut().session.player.send(crate::timeline::Command::Seek(1 << 40));
    wait(&mut editor, |session| {
        session.world().step > 0 && session.player.status.seeking.is_some()
    });
    click(&mut editor, "Stop here");
    wait(&mut editor, |session| session.player.status.seeking.is_none());
}

#[test]
fn an_exports_range_takes_in_a_late_input_unless_its_out_point_is_set() {
    let mut editor = editor(FALLING);
    seek(&mut editor, 480);
    assert_eq!(session(&editor).span(), [0.0, 5.0]);
    mute_gravity(&mut editor);
    wait(&mut editor, |session| session.has_log());
    assert_eq!(session(&editor).span(), [0.0, 10.0]);
    let folder = tempfile::tempdir().unwrap();
    editor.state_mut().session.save_take(&folder.path().join("take.ron")).unwrap();
    assert_eq!(session(&editor).span(), [0.0, 10.0]);
    press(&mut editor, Modifiers::NONE, Key::CloseBracket);
    assert_eq!(session(&editor).span(), [0.0, 8.0]);
}

#[test]
fn the_export_dialog_shapes_its_picture_and_has_the_rows_of_its_format() {
    let mut editor = editor(FALLING);
    press(&mut editor, Modifiers::COMMAND, Key::E);
    settle(&mut editor);
    click(&mut editor, "9:16");
    assert_eq!(editor.state().export.size(), vec2(270.0, 480.0));
    assert!(shows(&editor, "Shrink to fit") && shows(&editor, "Seamless loop"));
}
