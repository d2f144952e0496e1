//! Measuring by right click, plots, sweeps, and a lesson as a student meets it.

use super::*;
use crate::sim::{Cpu, Identity, free_body};

fn right_click(editor: &mut Editor, at: Pos2) {
    editor.hover_at(at);
    for pressed in [true, false] {
        let (button, modifiers) = (egui::PointerButton::Secondary, Modifiers::NONE);
        editor.event(egui::Event::PointerButton { pos: at, button, pressed, modifiers });
    }
    editor.run_steps(3);
}

/// Chooses from the menu of what is at a point.
fn choose(editor: &mut Editor, point: Vec3, items: &[&str]) {
    let at = seen(editor, point);
    right_click(editor, at);
    for item in items {
        editor.get_all_by_label_contains(item).last().unwrap().click();
        editor.run_steps(3);
    }
    settle(editor);
}

fn open(name: &str) -> Editor {
    let mut editor = editor("");
    editor
        .state_mut()
        .session
        .open(Opened { scene: Scene::built_in(name).unwrap(), ..Opened::default() });
    settle(&mut editor);
    editor
}

const SPRING: &str = r#""ball": Ball(position: (0, 0, 0), radius: 0.2), "spring": Link(a: "ball", kind: Spring, anchor: (1.5, 0, 0), length: 1, stiffness: 39.478)"#;

#[test]
fn a_right_click_plots_a_thing_and_two_cursors_read_its_period() {
    let mut editor = at_start(&format!("{EYE}, {SPRING}"));
    choose(&mut editor, Vec3::ZERO, &["Plot ball", "Distance from"]);
    seek(&mut editor, 300);
    let plot = editor.get_by_label_contains("Plot of ball distance").rect();
    drag(&mut editor, plot.left_center() + vec2(70.0, 0.0), plot.right_center() - vec2(20.0, 0.0));
    assert!(shows(&editor, "period 1.00"));
    assert!(!session(&editor).has_log() && text(&editor).contains("Plot(y: ["));
}

#[test]
fn one_quantity_is_drawn_against_another() {
    let mut editor = at_start(&format!("{EYE}, {SPRING}"));
    choose(&mut editor, Vec3::X * 0.9, &["Plot spring", "Tension"]);
    choose(&mut editor, Vec3::X * 0.9, &["against", "Extension"]);
    seek(&mut editor, 28);
    let plot = editor.get_by_label_contains("Plot of spring tension").rect();
    drag(&mut editor, plot.left_bottom() + vec2(90.0, -60.0), plot.right_top() + vec2(-40.0, 50.0));
    let reading = editor.get_by_label_contains("slope").value().unwrap();
    let slope: f32 = reading.split("slope ").nth(1).unwrap().trim().parse().unwrap();
    assert!((slope - 39.478).abs() < 1.5, "{reading}");
}

#[test]
fn a_box_at_rest_on_a_slope_has_a_weight_a_normal_force_and_friction() {
    let mut editor = at_start(&format!(
        r#"{EYE}, "g": Gravity(), "p": Plane(), "tilt": Frame(rotate: (0, 0, 20)), "slope": Obstacle(shape: "p", frame: "tilt"),
        "s": Box(centre: (0, 0.2, 0), size: (0.8, 0.4, 0.8)), "box": RigidBody(shape: "s", frame: "tilt", mass: 2)"#
    ));
    choose(&mut editor, vec3(-0.07, 0.2, 0.4), &["Show the forces on it"]);
    assert!(text(&editor).contains("forces: true"));
    seek(&mut editor, 60);
    let particle = Identity { node: session(&editor).scene().named("box").unwrap().id, birth: 0 };
    let forces = free_body(session(&editor).world(), particle, Cpu::new(true)).unwrap();
    let (sine, cosine) = libm::sincos(20_f64.to_radians());
    assert_eq!(forces.len(), 3, "{forces:?}");
    for ((name, force), expected) in
        forces.iter().zip([("weight", 1.0), ("normal, slope", cosine), ("friction, slope", sine)])
    {
        assert!(
            name == expected.0 && (force.length() / 19.62 - expected.1).abs() < 0.005,
            "{forces:?}"
        );
    }
}

#[test]
fn a_ruler_that_ends_on_a_body_follows_it() {
    let mut editor = at_start(&format!("{EYE}, {SPRING}"));
    click(&mut editor, "Place Ruler");
    drag_between(&mut editor, Vec3::NEG_X, Vec3::ZERO);
    assert!(text(&editor).contains(r#"follow: "ball""#));
    assert_near(vector(&editor, "ruler", "from"), Vec3::NEG_X, 0.01);
}

#[test]
fn a_lesson_opens_paused_with_no_nodes_and_a_slider_leaves_the_old_run_as_the_ghost() {
    let mut editor = open("collisions");
    assert!(
        session(&editor).is_at_start()
            && shows(&editor, "When does it bounce back?")
            && !shows(&editor, "Node ")
    );
    press(&mut editor, Modifiers::NONE, Key::Space);
    editor.state_mut().session.player.send(crate::timeline::Command::Speed(8.0));
    wait(&mut editor, |session| !session.player.status.playing && session.world().step == 120);
    let slider = editor.get_all_by_label("Slider mass of blue").next().unwrap().rect();
    drag(&mut editor, slider.left_center() + vec2(80.0, 0.0), slider.left_center());
    wait(&mut editor, |session| !session.player.status.playing && session.world().step == 120);
    let status = &session(&editor).player.status;
    let ghost = status.ghost.as_ref().unwrap().0.lock().samples().last().unwrap().probed[0];
    assert!(
        (ghost - 1.2).abs() < 1e-3 && (status.now.world.groups[1].velocity(0).x - 3.0).abs() < 1e-3
    );
    press(&mut editor, Modifiers::NONE, Key::Escape);
    assert!(shows(&editor, "Node lesson"));
}

#[test]
fn the_clock_and_the_plots_read_in_the_unit_of_the_time_scale() {
    let mut editor = open("kepler");
    seek(&mut editor, 42);
    assert!(shows(&editor, "10.5 days"));
}

#[test]
fn a_field_is_made_a_slider_and_swept_in_the_laboratory() {
    let mut editor = at_start(&format!(r#"{SPRING}, "at": Probe(target: "ball")"#));
    click(&mut editor, "Node ball");
    let name = place(&editor, "mass");
    right_click(&mut editor, name);
    click(&mut editor, "Make a slider of mass");
    assert!(
        text(&editor).contains(r#"field: "mass", least: 0.25, greatest: 2"#),
        "{}",
        text(&editor)
    );
    menu(&mut editor, "Simulate", "Sweep a field");
    editor.get_by_label_contains("Run the sweep").click();
    while !shows(&editor, "Plot of") {
        std::thread::sleep(std::time::Duration::from_millis(2));
        editor.step();
        assert!(!shows(&editor, "cannot"));
    }
    assert!(shows(&editor, "Plot of amplitude of x:at, m"));
}

#[test]
fn a_mistaken_formula_stays_in_its_box_with_the_reason() {
    let mut editor = at_start(r#""f": Force()"#);
    click(&mut editor, "Node f");
    editor.get_by_role(egui::accesskit::Role::MultilineTextInput).click();
    editor.run_steps(2);
    press(&mut editor, Modifiers::COMMAND, Key::A);
    search(&mut editor, "0, sinn(x), 0");
    assert!(shows(&editor, "at character 4") && text(&editor).contains("Force()"));
    editor.get_by_role(egui::accesskit::Role::MultilineTextInput).click();
    editor.run_steps(2);
    press(&mut editor, Modifiers::COMMAND, Key::A);
    search(&mut editor, "0, sin(x), 0");
    assert!(text(&editor).contains(r#"formula: "0, sin(x), 0""#));
}

#[test]
fn the_light_theme_has_dark_words_on_light_panels() {
    let mut editor = editor("");
    click(&mut editor, "Light theme");
    let visuals = &editor.ctx.global_style().visuals;
    assert!(visuals.window_fill.r() > 230 && visuals.text_color().r() < 60);
}

#[test]
fn an_environment_is_one_click_and_can_be_undone() {
    let mut editor = editor("");
    menu(&mut editor, "View", "Environment: dusk");
    assert!(text(&editor).contains("environment: Dusk"));
    press(&mut editor, Modifiers::COMMAND, Key::Z);
    assert!(!text(&editor).contains("environment"));
}
