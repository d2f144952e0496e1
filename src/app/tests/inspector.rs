//! Numbers, tables and gradients in the inspector.

use egui::accesskit::Role;
use egui_kittest::kittest::NodeT;

use super::*;

/// Replaces the first visible number that equals `old`, by typing `new`.
fn retype(editor: &mut Editor, old: f64, new: &str) {
    let number = editor
        .get_all_by_role(Role::SpinButton)
        .find(|number| number.accesskit_node().numeric_value() == Some(old));
    let at = number.unwrap().rect().center();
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
fn a_number_out_of_range_is_refused_and_the_suns_mass_is_taken() {
    let mut editor = editor(r#""jet": Source(mass: 7)"#);
    click(&mut editor, "Node jet");
    retype(&mut editor, 7.0, "-2");
    assert!(text(&editor).contains("mass: 7") && shows(&editor, "`mass` must be at least"));
    retype(&mut editor, 7.0, "1.989e30");
    assert!(text(&editor).contains("mass: 1.989e30"), "{}", text(&editor));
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
    let bar = editor.get_by_label("Gradient").rect().shrink(6.0);
    click_at(&mut editor, bar.center());
    assert!(text(&editor).contains("(at: 0.5, opacity: 0.5)"), "{}", text(&editor));
    let stop = place(&editor, "Stop 1");
    drag(&mut editor, stop, stop + vec2(bar.width() / 4.0, 0.0));
    assert!(text(&editor).contains("(at: 0.75, opacity: 0.5)"), "{}", text(&editor));
}
