//! The cell for one number, which can be dragged, or typed as a formula.

use std::cell::Cell;

use egui::{DragValue, Ui};

use crate::scene::{Field, Formula, Value, comma_hint, format_number};

pub const HEIGHT: f32 = 20.0;

/// About how wide a digit is, in UI points.
const DIGIT_WIDTH: f32 = 6.6;

/// Why what was typed was refused, or was changed to fit.
pub type Remark = Option<String>;

/// A number to as many figures as fit in so many letters, and at most six. It loses figures, but
/// never its magnitude.
fn shortened(number: f32, letters: usize) -> String {
    let forms = (0..6).rev().flat_map(|decimals| {
        let rounded = format!("{number:.decimals$e}").parse().unwrap_or(number);
        let mut both = [format_number(rounded), format!("{rounded:e}")];
        both.rotate_left(usize::from(rounded.abs() >= 1e9));
        both
    });
    let forms = Vec::from_iter(forms);
    let fitting = forms.iter().find(|form| form.len() <= letters);
    fitting.or(forms.iter().min_by_key(|form| form.len())).cloned().unwrap_or_default()
}

pub fn number_ui(
    ui: &mut Ui,
    field: &Field,
    mut number: f32,
    width: f32,
    unit: &str,
    remark: &mut Remark,
) -> Option<f32> {
    let (least, greatest) = field.range;
    // Drag speed is proportional to the value, with a floor so that it can leave zero.
    let typical = if let Value::Number(default) = field.default { default.abs() } else { 0.0 };
    let floor = if field.unit.starts_with('°') {
        50.0
    } else if typical > 0.0 {
        typical.min(1.0) / 10.0
    } else {
        1.0
    };
    let speed = if greatest - least <= 1.0 {
        0.004
    } else {
        0.01 * number.abs().max(if least > 0.0 { 0.0 } else { floor })
    };
    let suffix =
        if unit.is_empty() { String::new() } else { format!(" {}", unit.trim_start_matches('1')) };
    let letters = ((width / DIGIT_WIDTH) as usize).saturating_sub(suffix.chars().count());
    let (shown, whole) = (shortened(number, letters), format_number(number));
    let drag = DragValue::new(&mut number)
        .speed(speed)
        .custom_formatter(|_, _| shown.clone())
        .suffix(suffix);
    let response = cell_ui(ui, field, drag, &shown, width, remark);
    let is_changed = response.changed();
    if shown != whole {
        response.on_hover_text(whole);
    }
    is_changed.then_some(number)
}

pub fn count_ui(
    ui: &mut Ui,
    field: &Field,
    mut count: u32,
    width: f32,
    remark: &mut Remark,
) -> Option<u32> {
    let shown = count.to_string();
    cell_ui(ui, field, DragValue::new(&mut count), &shown, width, remark).changed().then_some(count)
}

/// A number that is dragged or typed stops at the ends of the field's range.
fn cell_ui(
    ui: &mut Ui,
    field: &Field,
    drag: DragValue,
    shown: &str,
    width: f32,
    remark: &mut Remark,
) -> egui::Response {
    let (said, (least, greatest)) = (Cell::new(None), field.range);
    let drag = drag.range(least..=greatest).update_while_editing(false).custom_parser(|text| {
        // Passing through a cell must not round its number to the figures that it shows.
        let text = Some(text.trim()).filter(|&text| text != shown)?;
        let number = Formula::constant(text.trim_end_matches(field.unit));
        said.set(match &number {
            Ok(number) => field.check_range(*number as f32).err().map(|cause| {
                format!(
                    "{cause}, so it is set to {}",
                    format_number((*number as f32).clamp(least, greatest))
                )
            }),
            Err(_) if text.contains(',') => {
                Some(format!("{text:?} is not a number{}", comma_hint(text)))
            }
            Err(cause) => Some(format!("{text:?} is not a number or a formula: {cause}")),
        });
        number.ok()
    });
    let (rect, _) = ui.allocate_exact_size([width, HEIGHT].into(), egui::Sense::hover());
    let layout = egui::Layout::centered_and_justified(egui::Direction::TopDown);
    let mut cell = ui.new_child(egui::UiBuilder::new().max_rect(rect).layout(layout));
    cell.shrink_clip_rect(rect.expand(1.0));
    cell.spacing_mut().button_padding.x = 0.0;
    let response = cell.add(drag);
    *remark = said.take().or(remark.take());
    response
}

#[cfg(test)]
mod tests {
    use super::shortened;

    #[test]
    fn a_number_loses_figures_to_fit_but_never_its_magnitude() {
        for (number, letters, text) in [
            (1.496e11, 8, "1.496e11"),
            (1.496e11, 6, "1.5e11"),
            (3.3000002, 20, "3.3"),
            (-6.6743e-11, 3, "-7e-11"),
            (1500.0, 8, "1500"),
            (-0.123456, 6, "-0.123"),
        ] {
            assert_eq!(shortened(number, letters), text);
        }
    }
}
