//! The widget for each type of value.

use egui::{Button, ComboBox, Key, TextEdit, Ui};
use glam::Vec3;

use super::number::{HEIGHT, Remark, count_ui, number_ui};
use crate::app::theme::{self, icon};
use crate::scene::{Field, Formula, Type, Value, format_interval, parse_interval};

pub const LABEL_WIDTH: f32 = 84.0;

/// The new value, if the user changed it.
pub fn value_ui(
    ui: &mut Ui,
    field: &Field,
    value: &Value,
    width: f32,
    remark: &mut Remark,
) -> Option<Value> {
    let unit = field.unit;
    let parsed = match (value.clone(), field.ty) {
        (Value::Interval(seconds), _) => {
            let typed = text_ui(ui, &format!("{} {unit}", format_interval(seconds)), width)?;
            let typed = typed.trim_end().trim_end_matches(unit);
            parse_interval(typed)
                .or_else(|cause| Formula::constant(typed).or(Err(cause)))
                .map(Value::Interval)
        }
        (Value::Counts(counts), _) => {
            let text = counts.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
            let count =
                |word: &str| word.parse().map_err(|_| format!("{word:?} is not a whole number"));
            let typed = text_ui(ui, &text, width)?;
            let words = typed.split([',', ' ']).filter(|word| !word.is_empty());
            words.map(count).collect::<Result<_, _>>().map(Value::Counts)
        }
        (Value::Flag(mut flag), _) => {
            Ok(ui.checkbox(&mut flag, "").changed().then_some(Value::Flag(flag))?)
        }
        (Value::Count(count), _) => Ok(Value::Count(count_ui(ui, field, count, width, remark)?)),
        (Value::Number(number), _) => {
            let unit = if width < LABEL_WIDTH { "" } else { unit };
            Ok(Value::Number(number_ui(ui, field, number, width, unit, remark)?))
        }
        (Value::Vector(colour), Type::Colour) => Ok(Value::Vector(colour_ui(ui, colour, width)?)),
        (Value::Vector(level), Type::Level) => {
            Ok(Value::Vector(level_ui(ui, field, level, width, remark)?))
        }
        (Value::Vector(vector), _) => {
            Ok(Value::Vector(vector_ui(ui, field, vector, width, remark)?))
        }
        (Value::Choice(mut chosen), Type::Choice(options)) => {
            let menu = ComboBox::from_id_salt("choice").width(width).height(400.0);
            let response = menu
                .show_index(ui, &mut chosen, options.len(), |index| theme::words(options[index]));
            Ok(response.changed().then_some(Value::Choice(chosen))?)
        }
        (Value::Text(text), _) => Ok(Value::Text(text_ui(ui, &text, width)?.into())),
        _ => return None,
    };
    parsed.map_err(|cause| *remark = Some(cause)).ok()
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

/// A box for prose or a formula, as wide as the panel. A formula with a mistake stays in it, above the
/// reason, until it is mended or Escape is pressed.
pub fn long_text_ui(ui: &mut Ui, field: &Field, text: &str, remark: &mut Remark) -> Option<String> {
    let id = ui.id().with("text");
    let mut draft =
        ui.data_mut(|data| data.remove_temp::<String>(id)).unwrap_or_else(|| text.into());
    let edit = TextEdit::multiline(&mut draft)
        .id(id)
        .desired_rows(1)
        .desired_width(ui.available_width() - 8.0);
    let response = ui.add(if field.is_prose { edit } else { edit.return_key(None) });
    if response.has_focus() && !field.is_prose && ui.input(|input| input.key_pressed(Key::Enter)) {
        response.surrender_focus();
    }
    if ui.input(|input| input.key_pressed(Key::Escape)) {
        return None;
    }
    let mistake = field.check(&Value::Text(draft.as_str().into())).err();
    mistake.as_ref().inspect(|mistake| drop(ui.colored_label(theme::warning(), *mistake)));
    if response.lost_focus() {
        *remark = mistake.as_ref().map(|mistake| format!("{mistake}. It is still `{text}`"));
    }
    if response.has_focus() || mistake.is_some() {
        ui.data_mut(|data| data.insert_temp(id, draft));
        return None;
    }
    (draft != text).then_some(draft)
}

fn vector_ui(
    ui: &mut Ui,
    field: &Field,
    vector: Vec3,
    width: f32,
    remark: &mut Remark,
) -> Option<Vec3> {
    let gap = std::mem::replace(&mut ui.spacing_mut().item_spacing.x, 2.0);
    let typed =
        vector.to_array().map(|part| number_ui(ui, field, part, (width - 4.0) / 3.0, "", remark));
    ui.spacing_mut().item_spacing.x = gap;
    ui.add_space(gap - 2.0);
    let changed = Vec3::from_array(std::array::from_fn(|axis| typed[axis].unwrap_or(vector[axis])));
    typed.iter().any(Option::is_some).then_some(changed)
}

fn level_ui(
    ui: &mut Ui,
    field: &Field,
    level: Vec3,
    width: f32,
    remark: &mut Remark,
) -> Option<Vec3> {
    let (id, even) = (ui.next_auto_id(), level == Vec3::splat(level.x));
    let split = !even || ui.data(|data| data.get_temp(id)).unwrap_or(false);
    let width = width - 24.0 - ui.spacing().item_spacing.x;
    let changed = if split {
        vector_ui(ui, field, level, width, remark)
    } else {
        number_ui(ui, field, level.x, width, "", remark).map(Vec3::splat)
    };
    if ui
        .add_sized([24.0, HEIGHT], Button::new(icon::DOTS_THREE).selected(split))
        .on_hover_text("A value for each axis")
        .clicked()
    {
        ui.data_mut(|data| data.insert_temp(id, !split));
        return Some(Vec3::splat(level.x));
    }
    changed
}

fn colour_ui(ui: &mut Ui, colour: Vec3, width: f32) -> Option<Vec3> {
    let mut bytes = (colour * 255.0).round().as_u8vec3().to_array();
    let picked = ui.scope(|ui| {
        ui.spacing_mut().interact_size.x = width;
        let swatch = ui.color_edit_button_srgb(&mut bytes);
        ui.painter().rect_stroke(swatch.rect, 2.0, (1.0, theme::line()), egui::StrokeKind::Inside);
        swatch.changed()
    });
    // Three decimals tell every byte apart, and keep the file readable.
    picked.inner.then(|| (glam::U8Vec3::from(bytes).as_vec3() / 0.255).round() / 1000.0)
}
