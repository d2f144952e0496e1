//! What students of the courses do in the editor.

use super::files::opened;
use super::*;

fn example(name: &'static str) -> Editor {
    let mut editor = editor("");
    let app = editor.state_mut();
    app.file_actions.leave_scene(Destination::Example(name), &mut app.session);
    editor.run_steps(3);
    editor
}

#[test]
fn saving_as_scn_lists_its_losses_and_leaves_the_work_unsaved() {
    let (mut editor, folder) =
        (editor(r#""flag": Cloth(), "g": Gravity()"#), tempfile::tempdir().unwrap());
    click(&mut editor, "Node g");
    press(&mut editor, Modifiers::NONE, Key::Delete);
    let app = editor.state_mut();
    app.file_actions.leave_scene(Destination::New, &mut app.session);
    app.file_actions.write(folder.path().join("a.scn"), &mut app.session);
    editor.run_steps(3);
    assert!(shows(&editor, "`flag` is left out") && folder.path().join("a.scn").exists());
    assert!(session(&editor).is_modified() && text(&editor).contains("Cloth"));
}

#[test]
fn one_key_rides_the_first_particle_and_leaves_it_again() {
    let mut editor =
        editor(&format!(r#""p": Particles(rows: [(velocity: (100, 0, 0), lifetime: 2)]), {EYE}"#));
    let before = text(&editor);
    seek(&mut editor, 0);
    press(&mut editor, Modifiers::NONE, Key::Num9);
    seek(&mut editor, 60);
    let view = editor.state().viewport.view;
    assert!((97.0..100.0).contains(&view.eye.x) && view.axes()[2].x > 0.9, "{view:?}");
    seek(&mut editor, 130);
    assert_eq!(editor.state().viewport.view.eye, glam::Vec3::Z * 5.0, "its particle has died");
    seek(&mut editor, 60);
    press(&mut editor, Modifiers::NONE, Key::Num9);
    assert_eq!((text(&editor), editor.state().viewport.view.eye.x), (before, 0.0));
}

#[test]
fn heavy_particles_get_attraction_in_one_click() {
    let mut editor =
        editor(r#""p": Particles(rows: [(mass: 1e9), (position: (1, 0, 0), mass: 1e9)])"#);
    click(&mut editor, "Add attraction");
    seek(&mut editor, 6);
    // G·m·t, while they have hardly moved.
    assert!((session(&editor).world().groups[0].velocity(0).x - 6.674e-3).abs() < 1e-5);
    assert!(!shows(&editor, "Add attraction") && !shows(&example("oscillator"), "Add attraction"));
}

#[test]
fn one_key_turns_flocking_off_and_on_with_nothing_selected() {
    let mut editor = editor(r#""p": Particles(rows: [()]), "a": Flock(targets: ["p"])"#);
    for flocks in [0, 1] {
        press(&mut editor, Modifiers::NONE, Key::K);
        wait(&mut editor, |session| session.world().model.flocks.len() == flocks);
    }
}

#[test]
fn numbered_frames_loop_say_which_is_shown_and_export_under_a_name_of_their_own() {
    let folder = tempfile::tempdir().unwrap();
    for number in 5..9 {
        let frame = format!("{number}\n{}", "0 0 0\n".repeat(2 * number));
        std::fs::write(folder.path().join(format!("mud_{number:04}")), frame).unwrap();
    }
    let mut editor = opened(&folder.path().join("mud_0007"));
    seek(&mut editor, 1);
    assert!(shows(&editor, "frame 6, file 2 of 4: 6 particles"));
    assert!(session(&editor).suggested_path(".gif").ends_with("mud-film.gif"));
    seek(&mut editor, 3);
    press(&mut editor, Modifiers::NONE, Key::Space);
    wait(&mut editor, |session| session.world().step < 3 && session.player.status.playing);
}

#[test]
fn a_mesh_dropped_on_the_jelly_can_take_its_place_and_a_picture_is_untinted() {
    for (answer, bodies, replaced) in
        [("Replace its mesh", 1, 1), ("Add another body", 2, 1), ("Cancel", 1, 0)]
    {
        let mut editor = example("jelly");
        editor
            .state_mut()
            .drops
            .add(vec!["motes:smoke.png".into(), "motes:icosahedron.obj".into()]);
        editor.run_steps(3);
        click(&mut editor, answer);
        let counts =
            ["SoftBody", "icosahedron", "smoke"].map(|word| text(&editor).matches(word).count());
        assert_eq!(counts, [bodies, replaced, replaced]);
        if answer.starts_with("Replace") {
            assert_eq!(vector(&editor, "lime", "colour"), glam::Vec3::ONE);
            wait(&mut editor, |session| session.world().alive() == 12);
            let mut points = session(&editor).world().particles(0.0);
            assert!(points.all(|point| point.position.iter().all(|part| part.abs() <= 1.0)));
        }
    }
}
