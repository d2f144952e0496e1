//! Opening, saving, reloading and recovering, and what the window remembers.

use super::*;
use crate::app::recovery::Recovery;

#[test]
fn a_bad_file_says_why_and_leaves_the_open_scene_alone() {
    let (mut editor, folder) = (editor(r#""ball": Sphere()"#), tempfile::tempdir().unwrap());
    let (before, path) = (text(&editor), folder.path().join("bad.scn"));
    std::fs::write(&path, "\nsphere 3  0 0 0  1").unwrap();
    let app = editor.state_mut();
    app.file_actions.leave_scene(Destination::File(path), &mut app.session);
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
fn a_dropped_mesh_and_picture_become_a_textured_soft_body_over_a_floor() {
    let mut editor = editor("");
    editor.state_mut().drops.add(vec!["motes:gingham.png".into(), "motes:jelly.obj".into()]);
    wait(&mut editor, |session| {
        session.world().alive() > 1000 && session.world().model.problems.is_empty()
    });
    for part in [
        "SoftBody(",
        r#"shape: "mesh""#,
        r#"look: "look""#,
        "joins: Solid",
        "collides: true",
        r#"texture: "motes:gingham.png""#,
        "Plane()",
        "Gravity()",
    ] {
        assert!(text(&editor).contains(part), "{}", text(&editor));
    }
}

pub fn opened(path: &std::path::Path) -> Editor {
    let mut editor = editor("");
    let app = editor.state_mut();
    app.file_actions.leave_scene(Destination::File(path.into()), &mut app.session);
    editor.run_steps(3);
    editor
}

const ONE_BALL: &str = r#"(version: 1, nodes: {"ball": Sphere()})"#;

#[test]
fn the_gallery_opens_a_scene_and_presentation_mode_hides_the_graph() {
    let mut editor = editor("");
    press(&mut editor, Modifiers::COMMAND, Key::G);
    editor.get_by_label("curtain").scroll_to_me();
    editor.run_steps(60);
    click(&mut editor, "curtain");
    assert_eq!(session(&editor).title(), "curtain - motes");
    press(&mut editor, Modifiers::NONE, Key::F5);
    assert!(
        !shows(&editor, "Canvas") && shows(&editor, "Timeline") && editor.ctx.zoom_factor() > 1.0
    );
    press(&mut editor, Modifiers::NONE, Key::Escape);
    assert!(shows(&editor, "Canvas"));
}

#[test]
fn a_file_is_remembered_and_reloads_when_another_program_writes_it_unless_it_has_changes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().canonicalize().unwrap().join("a.ron");
    std::fs::write(&path, ONE_BALL).unwrap();
    let mut editor = opened(&path);
    std::fs::write(&path, ONE_BALL.replace("()", "(radius: 2)")).unwrap();
    wait(&mut editor, |session| session.scene().to_ron("a.ron").contains("radius: 2"));
    assert!(
        session(&editor).title() == "a - motes"
            && session(&editor).preferences.recent == [path.clone()]
    );

    click(&mut editor, "Node ball");
    press(&mut editor, Modifiers::COMMAND, Key::M);
    std::fs::write(&path, ONE_BALL).unwrap();
    wait(&mut editor, |session| {
        session.notice.as_ref().is_some_and(|notice| notice.text.contains("are kept"))
    });
    assert!(session(&editor).title() == "a* - motes" && text(&editor).contains("muted: true"));
}

#[test]
fn save_never_overwrites_an_imported_scene() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.scn");
    std::fs::write(&path, "sphere -1  0 0 0  1").unwrap();
    let editor = opened(&path);
    assert!(session(&editor).title() == "a - motes" && session(&editor).file().is_none());
}

#[test]
fn unsaved_work_is_offered_back_once_its_editor_has_died_and_until_it_is_saved() {
    let folder = tempfile::tempdir().unwrap();
    let (path, root) = (folder.path().join("a.ron"), folder.path().join("unsaved"));
    std::fs::write(&path, ONE_BALL).unwrap();
    let launch = |mut editor: Editor| {
        editor.state_mut().recovery = Recovery::new(root.clone());
        editor.run_steps(3);
        editor
    };
    let copies = || {
        std::fs::read_dir(&root)
            .into_iter()
            .flatten()
            .flatten()
            .filter(|slot| slot.path().join("scene.ron").exists())
            .count()
    };
    let mut first = launch(opened(&path));
    click(&mut first, "Node ball");
    press(&mut first, Modifiers::COMMAND, Key::M);
    wait(&mut first, |session| session.title() == "a* - motes" && copies() == 1);
    assert!(!shows(&launch(editor("")), "Recover"));
    drop(first);

    let mut second = launch(editor(""));
    assert!(shows(&second, "unsaved changes to a.ron"));
    click(&mut second, "Recover");
    assert!(session(&second).title() == "a* - motes" && copies() == 1);
    // A clean log leaves the document as all that there is to save.
    press(&mut second, Modifiers::COMMAND, Key::R);
    press(&mut second, Modifiers::COMMAND, Key::S);
    wait(&mut second, |_| copies() == 0);
    assert!(std::fs::read_to_string(&path).unwrap().contains("muted: true"));
}

/// Ends an editor with no question, and starts another that keeps its copies in the same folder.
fn relaunched(mut first: Editor, root: &std::path::Path) -> Editor {
    first.state_mut().recovery = Recovery::new(root.into());
    eframe::App::on_exit(first.state_mut(), None);
    drop(first);

    let mut second = editor("");
    second.state_mut().recovery = Recovery::new(root.into());
    second.run_steps(3);
    second
}

#[test]
fn an_exit_keeps_unsaved_work_unless_it_was_discarded() {
    for is_discarded in [false, true] {
        let (mut first, root) = (editor(r#""ball": Sphere()"#), tempfile::tempdir().unwrap());
        click(&mut first, "Node ball");
        press(&mut first, Modifiers::COMMAND, Key::M);
        if is_discarded {
            // The question's buttons move once the run has logged the edit.
            wait(&mut first, |_| true);
            let app = first.state_mut();
            app.file_actions.leave_scene(Destination::Quit, &mut app.session);
            first.run_steps(3);
            click(&mut first, "Discard");
        }
        let second = relaunched(first, root.path());
        assert_eq!(shows(&second, "Recover your work"), !is_discarded);
    }
}

const FALLING: &str = r#"(version: 1, nodes: {
    "p": Particles(rows: [()]),
    "gravity": Gravity(), // measured
})"#;

/// An editor on `a.ron`, whose gravity was muted at step 30, and which is now at step 60.
fn with_a_log(folder: &tempfile::TempDir) -> Editor {
    std::fs::write(folder.path().join("a.ron"), FALLING).unwrap();
    let mut editor = opened(&folder.path().join("a.ron"));
    seek(&mut editor, 30);
    click(&mut editor, "Node gravity");
    press(&mut editor, Modifiers::COMMAND, Key::M);
    seek(&mut editor, 60);
    editor
}

#[test]
fn save_keeps_the_newest_comments_through_a_rename_and_offers_the_take() {
    let folder = tempfile::tempdir().unwrap();
    let (mut editor, path) = (with_a_log(&folder), folder.path().join("a.ron"));
    std::fs::write(&path, format!("// later\n{FALLING}")).unwrap();
    wait(&mut editor, |session| session.saved().to_ron("a.ron").contains("later"));
    let session = &mut editor.state_mut().session;
    session.edit(crate::scene::Edit::Rename(session.selected, "g".into()));
    press(&mut editor, Modifiers::COMMAND, Key::S);
    let saved = std::fs::read_to_string(&path).unwrap();
    assert!(
        saved.starts_with("// later\n")
            && saved.contains(r#""g": Gravity(muted: true), // measured"#),
        "{saved}"
    );
    assert!(
        shows(&editor, "without what you did during the run")
            && shows(&editor, "Save the run as a take")
    );

    editor.state_mut().session.save_take(&folder.path().join("take.ron")).unwrap();
    press(&mut editor, Modifiers::COMMAND, Key::S);
    assert!(shows(&editor, "Saved") && !shows(&editor, "Save the run as a take"));
}

#[test]
fn recovery_brings_back_the_log_even_if_the_document_was_saved() {
    for is_saved in [false, true] {
        let (folder, root) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let mut first = with_a_log(&folder);
        is_saved.then(|| press(&mut first, Modifiers::COMMAND, Key::S));
        let hash = session(&first).world().hash();
        let mut second = relaunched(first, root.path());
        click(&mut second, "Recover");
        wait(&mut second, |session| session.world().step >= 60 && !session.player.status.playing);
        seek(&mut second, 60);
        assert!(session(&second).world().hash() == hash && session(&second).has_unsaved_log());
        assert_eq!(session(&second).is_modified(), !is_saved);
    }
}
