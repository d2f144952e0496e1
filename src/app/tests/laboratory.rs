//! Blow-ups, comparisons and probes.

use super::*;

fn spring(stiffness: f32, integrator: &str) -> Editor {
    let mut editor = editor("");
    let text = format!(
        r#"(version: 1, settings: (integrator: {integrator}), nodes: {{
        "p": Particles(rows: [(fixed: true), (position: (1.5, 0, 0))]),
        "spring": Springs(from: "p", links: [(b: 1, stiffness: {stiffness})]),
        "pull": Probe(target: "p", measures: Tension),
    }})"#
    );
    editor
        .state_mut()
        .session
        .open(Opened { scene: Scene::from_ron(&text, "a.ron").unwrap(), ..Opened::default() });
    editor
}

#[test]
fn a_blow_up_pauses_selects_the_culprit_and_is_mended_by_one_click() {
    let mut editor = spring(1e6, "Symplectic");
    wait(&mut editor, |session| {
        session.player.status.divergence.is_some() && !session.player.status.playing
    });
    editor.run_steps(2);
    assert_eq!(session(&editor).selected, session(&editor).scene().named("spring").unwrap().id);
    click(&mut editor, "Use the Auto integrator");
    seek(&mut editor, 60);
    assert!(session(&editor).player.status.divergence.is_none());
    click(&mut editor, "Canvas");
    // The stability limit is 2 / √(2k/m).
    assert!(shows(&editor, "Stable under 1.41 ms"));
}

#[test]
fn energy_that_euler_makes_up_is_pointed_out_and_compared() {
    let mut editor = spring(100.0, "Euler");
    seek(&mut editor, 60);
    assert!(shows(&editor, "The energy has grown by") && shows(&editor, "Swings grow at any step"));
    click(&mut editor, "Compare integrators");
    while !shows(&editor, "RK4 is off by") {
        assert!(!shows(&editor, "no reference"));
        editor.step();
    }
    // The reference, and three integrators.
    assert!(shows(&editor, "CSV") && editor.state().laboratory.paths().len() == 4);
}

#[test]
fn a_selected_probe_is_plotted() {
    let mut editor = spring(100.0, "Auto");
    seek(&mut editor, 0);
    click(&mut editor, "Node pull");
    assert!(shows(&editor, "tension 50.0") && !shows(&editor, "The energy has grown"));
}

#[test]
fn one_box_ticks_every_integrator() {
    let mut editor = spring(100.0, "Auto");
    press(&mut editor, Modifiers::COMMAND, Key::L);
    click(&mut editor, "All");
    click(&mut editor, &format!("{} Compare", crate::app::theme::icon::PLAY));
    while !shows(&editor, "is off by") {
        editor.step();
    }
    assert_eq!(editor.query_all_by_label_contains("is off by").count(), 10);
}
