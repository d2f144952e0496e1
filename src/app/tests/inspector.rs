//! Numbers, tables and gradients in the inspector.

use egui::accesskit::Role;
use egui_kittest::kittest::NodeT;

use super::*;

/// The place of the first visible number that equals `value`.
fn number(editor: &Editor, value: f64) -> Pos2 {
    let mut all = editor.get_all_by_role(Role::SpinButton);
    all.find(|number| number.accesskit_node().numeric_value() == Some(value))
        .unwrap()
        .rect()
        .center()
}

/// Replaces it, by typing `new`.
pub fn retype(editor: &mut Editor, old: f64, new: &str) {
    let at = number(editor, old);
    click_at(editor, at);
    search(editor, new);
}

#[test]
fn a_decimal_comma_is_refused_by_name_and_a_point_is_taken() {
    let mut editor = editor(r#""ball": Sphere(radius: 7)"#);
    click(&mut editor, "Node ball");
    retype(&mut editor, 7.0, "1,5");
    assert!(text(&editor).contains("radius: 7") && shows(&editor, "a decimal comma"));
    retype(&mut editor, 7.0, "1.5");
    assert!(text(&editor).contains("radius: 1.5"), "{}", text(&editor));
}

#[test]
fn a_number_out_of_range_is_clamped_with_a_notice_and_any_magnitude_or_formula_is_taken() {
    let mut editor = editor(r#""jet": Source(cone: 7)"#);
    click(&mut editor, "Node jet");
    retype(&mut editor, 7.0, "200");
    assert!(text(&editor).contains("cone: 180") && shows(&editor, "so it is set to 180"));
    retype(&mut editor, 180.0, "2*pi/3");
    retype(&mut editor, 1.0, "1.989e30");
    assert!(text(&editor).contains("cone: 2.0943952, mass: 1.989e30"), "{}", text(&editor));
}

#[test]
fn digits_and_tabs_that_arrive_in_one_frame_stay_in_their_own_cells() {
    let mut editor = editor(r#""ball": Sphere(centre: (7, 0, 0.123456789))"#);
    click(&mut editor, "Node ball");
    let first = number(&editor, 7.0);
    click_at(&mut editor, first);
    let key = |key| egui::Event::Key {
        key,
        physical_key: None,
        pressed: true,
        repeat: false,
        modifiers: Modifiers::NONE,
    };
    let [a, b, c] = ["12", "34", "56"].map(|digits| egui::Event::Text(digits.into()));
    editor.input_mut().events.extend([
        a,
        key(Key::Tab),
        b,
        key(Key::Tab),
        key(Key::Tab),
        c,
        key(Key::Enter),
    ]);
    editor.run_steps(10);
    assert!(
        text(&editor).contains("centre: (12, 34, 0.12345679), radius: 56"),
        "{}",
        text(&editor)
    );
}

#[test]
fn a_field_is_hidden_while_it_does_nothing_or_its_section_is_closed() {
    let mut editor = editor(r#""rod": Link(), "spring": Link(kind: Spring)"#);
    for (node, has_stiffness) in [("Node rod", false), ("Node spring", true)] {
        click(&mut editor, node);
        assert_eq!(
            (shows(&editor, "stiffness"), shows(&editor, "a index")),
            (has_stiffness, false)
        );
    }
    click(&mut editor, "Ends");
    assert!(shows(&editor, "a index") && !shows(&editor, "b index"));
}

#[test]
fn every_column_of_a_wide_table_can_be_edited_and_a_click_on_a_particle_selects_its_row() {
    let mut editor = at_start(&format!(
        r#"{EYE}, "p": Particles(rows: [(position: (-1, 0, 0)), (position: (1, 0, 0), lifetime: 7)])"#
    ));
    click_on(&mut editor, Vec3::X);
    assert_eq!(session(&editor).selected_row, Some(1));
    assert!(number(&editor, 7.0).x < 1280.0);
    retype(&mut editor, 7.0, "9");
    drag_between(&mut editor, Vec3::X, vec3(1.0, -1.0, 0.0));
    assert!(text(&editor).contains("lifetime: 9"));
    assert_eq!(points(&editor, "p")[0], Vec3::NEG_X);
    assert_near(points(&editor, "p")[1], vec3(1.0, -1.0, 0.0), 0.01);
    click(&mut editor, "Row 0");
    assert_eq!(session(&editor).selected_row, Some(0));
}

#[test]
fn a_long_table_lays_out_few_rows_and_is_edited_in_place() {
    let rows: String = (0..5000).map(|row| format!("(position: ({}, 0, 0)),", row + 7)).collect();
    let mut editor = editor(&format!(r#""p": Particles(rows: [{rows}])"#));
    click(&mut editor, "Node p");
    assert!(editor.get_all_by_role(Role::SpinButton).count() < 500);
    retype(&mut editor, 8.0, "-3");
    editor.get_by_label_contains("Add a row").click();
    wait(&mut editor, |session| session.world().alive() == 5001);
    let points = session(&editor).world().groups[0].points();
    assert_eq!([0, 1, 2, 5000].map(|row| points[row].x), [7.0, -3.0, 9.0, 5006.0]);
}

#[test]
fn a_click_on_a_gradient_adds_a_stop_of_the_value_there_and_a_drag_moves_it() {
    let mut editor = editor(r#""look": Look(gradient: [(opacity: 0), (at: 1)])"#);
    click(&mut editor, "Node look");
    let bar = editor.get_all_by_label("Gradient").last().unwrap().rect().shrink(6.0);
    click_at(&mut editor, bar.center());
    assert!(text(&editor).contains("(at: 0.5, opacity: 0.5)"), "{}", text(&editor));
    let stop = place(&editor, "Stop 1");
    drag(&mut editor, stop, stop + vec2(bar.width() / 4.0, 0.0));
    assert!(text(&editor).contains("(at: 0.75, opacity: 0.5)"), "{}", text(&editor));
}
