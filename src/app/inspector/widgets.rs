//! The widget for each type of value.

use std::cell::Cell;

use egui::{Button, ComboBox, DragValue, Key, TextEdit, Ui};
use glam::Vec3;

use crate::app::theme::{self, icon};
use crate::scene::{
    Field, Type, Value, comma_hint, format_interval, format_number, parse_interval,
};

const HEIGHT: f32 = 20.0;

/// The new value if the user changed it, or the reason why the typed text is invalid.
pub type Change<T> = Result<Option<T>, String>;

pub fn value_ui(
    ui: &mut Ui,
    field: &Field,
    value: &Value,
    width: f32,
    unit: &str,
) -> Change<Value> {
    Ok(match (value.clone(), field.ty) {
        (Value::Flag(mut flag), _) => {
            ui.checkbox(&mut flag, "").changed().then_some(Value::Flag(flag))
        }
        (Value::Count(mut count), _) => {
            let drag = DragValue::new(&mut count).range(field.range.0..=field.range.1);
            drag_ui(ui, field, drag, width)?.then_some(Value::Count(count))
        }
        (Value::Number(number), _) => number_ui(ui, field, number, width, unit)?.map(Value::Number),
        (Value::Vector(colour), Type::Colour) => colour_ui(ui, colour, width).map(Value::Vector),
        (Value::Vector(level), Type::Level) => {
            level_ui(ui, field, level, width)?.map(Value::Vector)
        }
        (Value::Vector(vector), _) => vector_ui(ui, field, vector, width)?.map(Value::Vector),
        (Value::Choice(mut chosen), Type::Choice(options)) => {
            let menu = ComboBox::from_id_salt("choice").width(width).height(400.0);
            menu.show_index(ui, &mut chosen, options.len(), |index| theme::words(options[index]))
                .changed()
                .then_some(Value::Choice(chosen))
        }
        (Value::Text(text), _) => text_ui(ui, &text, width).map(|text| Value::Text(text.into())),
        (Value::Interval(seconds), _) => {
            text_ui(ui, &format!("{} {unit}", format_interval(seconds)), width)
                .map(|typed| parse_interval(typed.trim_end().trim_end_matches(unit)))
                .transpose()?
                .map(Value::Interval)
        }
        (Value::Counts(counts), _) => {
            let text = counts.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
            let count =
                |word: &str| word.parse().map_err(|_| format!("{word:?} is not a whole number"));
            text_ui(ui, &text, width)
                .map(|typed| {
                    typed.split([',', ' ']).filter(|word| !word.is_empty()).map(count).collect()
                })
                .transpose()?
                .map(Value::Counts)
        }
        _ => None,
    })
}

/// Focuses the next `text_ui` in this `Ui`, with all of its text selected.
pub fn start_typing(ui: &Ui, text: &str) {
    use egui::text::{CCursor, CCursorRange};
    let (id, mut state) = (ui.id().with("text"), egui::text_edit::TextEditState::default());
    state.cursor.set_char_range(Some(CCursorRange::two(
        CCursor::new(0),
        CCursor::new(text.chars().count()),
    )));
    state.store(ui.ctx(), id);
    ui.memory_mut(|memory| memory.request_focus(id));
}

/// A text field that returns its text only when editing ends, so that half a name is never applied.
pub fn text_ui(ui: &mut Ui, text: &str, width: f32) -> Option<String> {
    let id = ui.id().with("text");
    let mut draft =
        ui.data_mut(|data| data.remove_temp::<String>(id)).unwrap_or_else(|| text.into());
    let response = ui.add_sized(
        [width, HEIGHT],
        TextEdit::singleline(&mut draft).id(id).vertical_align(egui::Align::Center),
    );
    if response.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, draft));
        return None;
    }
    (draft != text && !ui.input(|input| input.key_pressed(Key::Escape))).then_some(draft)
}

fn number_ui(ui: &mut Ui, field: &Field, mut number: f32, width: f32, unit: &str) -> Change<f32> {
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
    let drag = DragValue::new(&mut number)
        .range(least..=greatest)
        .speed(speed)
        .custom_formatter(|number, _| format_number(number as f32))
        .suffix(if unit.is_empty() {
            String::new()
        } else {
            format!(" {}", unit.trim_start_matches('1'))
        });
    Ok(drag_ui(ui, field, drag, width)?.then_some(number))
}

/// True if the number was changed. A drag stops at the ends of the field's range, and a typed
/// number beyond them is refused.
fn drag_ui(ui: &mut Ui, field: &Field, drag: DragValue, width: f32) -> Result<bool, String> {
    let refusal = Cell::new(None);
    let drag = drag.update_while_editing(false).custom_parser(|text| {
        let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite());
        let number = number
            .ok_or_else(|| format!("{text:?} is not a number{}", comma_hint(text)))
            .and_then(|number| field.check_range(number as f32).map(|()| number));
        refusal.set(number.clone().err());
        number.ok()
    });
    // A long number is cut off, rather than widening the panel.
    let (rect, _) = ui.allocate_exact_size([width, HEIGHT].into(), egui::Sense::hover());
    let mut cell = ui.new_child(
        egui::UiBuilder::new()
            .max_rect(rect)
            .layout(egui::Layout::centered_and_justified(egui::Direction::TopDown)),
    );
    cell.shrink_clip_rect(rect.expand(1.0));
    cell.spacing_mut().button_padding.x = 2.0;
    let changed = cell.add(drag).changed();
    refusal.take().map_or(Ok(changed), Err)
}

fn vector_ui(ui: &mut Ui, field: &Field, vector: Vec3, width: f32) -> Change<Vec3> {
    let width = (width - 2.0 * ui.spacing().item_spacing.x) / 3.0;
    let [x, y, z] = vector.to_array().map(|part| number_ui(ui, field, part, width, ""));
    let typed = [x?, y?, z?];
    Ok(typed
        .iter()
        .any(Option::is_some)
        .then(|| Vec3::from_array(std::array::from_fn(|axis| typed[axis].unwrap_or(vector[axis])))))
}

fn level_ui(ui: &mut Ui, field: &Field, level: Vec3, width: f32) -> Change<Vec3> {
    let (id, even) = (ui.next_auto_id(), level == Vec3::splat(level.x));
    let split = !even || ui.data(|data| data.get_temp(id)).unwrap_or(false);
    let width = width - 24.0 - ui.spacing().item_spacing.x;
    let changed = if split {
        vector_ui(ui, field, level, width)
    } else {
        number_ui(ui, field, level.x, width, "").map(|typed| typed.map(Vec3::splat))
    };
    if ui
        .add_sized([24.0, HEIGHT], Button::new(icon::DOTS_THREE).selected(split))
        .on_hover_text("A value for each axis")
        .clicked()
    {
        ui.data_mut(|data| data.insert_temp(id, !split));
        return Ok(Some(Vec3::splat(level.x)));
    }
    changed
}

fn colour_ui(ui: &mut Ui, colour: Vec3, width: f32) -> Option<Vec3> {
    let mut bytes = (colour * 255.0).round().as_u8vec3().to_array();
    let picked = ui.scope(|ui| {
        ui.spacing_mut().interact_size.x = width;
        let swatch = ui.color_edit_button_srgb(&mut bytes);
        ui.painter().rect_stroke(swatch.rect, 2.0, (1.0, theme::LINE), egui::StrokeKind::Inside);
        swatch.changed()
    });
    // Three decimals tell every byte apart, and keep the file readable.
    picked.inner.then(|| (glam::U8Vec3::from(bytes).as_vec3() / 0.255).round() / 1000.0)
}
