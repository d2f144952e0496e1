//! Edits a table. Its list has the columns that fit, and a form below has the rest of the selected
//! row. Only the rows in view are laid out, so a long one stays quick.

use egui::{Button, Label, RichText, ScrollArea, Sense, Ui, WidgetInfo, WidgetType};

use super::number::{HEIGHT, Remark};
use super::widgets::{LABEL_WIDTH, value_ui};
use crate::app::theme::{self, icon};
use crate::scene::{Field, Type, Value};

const NUMBER_WIDTH: f32 = 34.0;
const BUTTON_WIDTH: f32 = 30.0;

/// The count, and buttons that add a copy of the last row and that remove them all.
pub fn summary_ui(ui: &mut Ui, columns: &[Field], cells: &[f32]) -> Option<Value> {
    let width = Field::row_width(columns);
    let adds = ui.button(format!("{} Add a row", icon::PLUS)).clicked();
    let clears = !cells.is_empty() && ui.button("Clear").clicked();
    ui.add(Label::new(RichText::new(theme::count((cells.len() / width) as u64)).weak()).truncate());
    (adds || clears).then(|| {
        let mut cells = cells.to_vec();
        match cells.len().checked_sub(width) {
            _ if clears => cells.clear(),
            Some(last) => cells.extend_from_within(last..),
            None => columns.iter().for_each(|column| column.default.push_cell(&mut cells)),
        }
        Value::Table(cells.into())
    })
}

fn column_width(column: &Field) -> f32 {
    match column.ty {
        Type::Vector => 180.0,
        Type::Level => 165.0,
        Type::Choice(_) => 80.0,
        Type::Flag | Type::Colour | Type::Count => 40.0,
        _ => 46.0,
    }
}

pub fn rows_ui(
    ui: &mut Ui,
    columns: &[Field],
    cells: &[f32],
    selected: &mut Option<usize>,
    remark: &mut Remark,
) -> Option<Value> {
    let (width, mut changed) = (Field::row_width(columns), None);
    let row_count = Some(cells.len() / width).filter(|&count| count > 0)?;
    let mut room = ui.available_width() - NUMBER_WIDTH - BUTTON_WIDTH;
    let fits = |column: &&Field| {
        room -= column_width(column) + ui.spacing().item_spacing.x;
        room >= 0.0
    };
    let listed = columns.iter().take_while(fits).count();
    let values = |row: usize| Vec::from_iter(Field::cells(columns, &cells[row * width..]));
    ui.horizontal(|ui| {
        ui.add_space(NUMBER_WIDTH + 5.0);
        for column in &columns[..listed] {
            let heading = Label::new(RichText::new(column.name).small().weak()).truncate();
            ui.add_sized([column_width(column), 14.0], heading)
                .on_hover_text(format!("{} {}", column.help, column.unit));
        }
    });
    ScrollArea::vertical().max_height(170.0).min_scrolled_height(170.0).show_rows(
        ui,
        HEIGHT,
        row_count,
        |ui, rows| {
            for row in rows {
                let own = egui::UiBuilder::new().id_salt(row);
                let shown = |ui: &mut Ui| {
                    row_ui(ui, &columns[..listed], row, values(row), selected, remark)
                };
                let new = ui.scope_builder(own, |ui| ui.horizontal(shown).inner).inner;
                changed = new.map(|new| (row, new)).or(changed.take());
            }
        },
    );
    if listed < columns.len() {
        let row = selected.unwrap_or(0).min(row_count - 1);
        let new = ui
            .push_id(("form", row), |ui| form_ui(ui, columns, listed, row, values(row), remark))
            .inner;
        changed = new.map(|new| (row, new)).or(changed);
    }
    let (row, values) = changed?;
    let mut new = Vec::from(&cells[..row * width]);
    values.iter().for_each(|value| value.push_cell(&mut new));
    new.extend(&cells[(row + 1) * width..]);
    *selected = Some(row).filter(|_| !values.is_empty());
    Some(Value::Table(new.into()))
}

/// Returns the row's values if it was edited, or none of them if it was removed.
fn row_ui(
    ui: &mut Ui,
    listed: &[Field],
    row: usize,
    mut values: Vec<Value>,
    selected: &mut Option<usize>,
    remark: &mut Remark,
) -> Option<Vec<Value>> {
    let is_selected = *selected == Some(row);
    let number =
        Button::selectable(is_selected, RichText::new(row.to_string()).small()).sense(Sense::CLICK);
    let number = ui.add_sized([NUMBER_WIDTH, HEIGHT], number.truncate());
    number.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, format!("Row {row}")));
    if number.on_hover_text("Select the row").clicked() {
        *selected = Some(row).filter(|_| !is_selected);
    }
    let old = values.clone();
    for (column, value) in listed.iter().zip(&mut values) {
        let cell = ui.horizontal(|ui| {
            ui.set_min_width(column_width(column));
            value_ui(ui, column, value, column_width(column), remark)
        });
        *value = cell.inner.unwrap_or(value.clone());
    }
    if ui
        .add(Button::new(icon::X).frame(false).sense(Sense::CLICK))
        .on_hover_text("Remove the row")
        .clicked()
    {
        values.clear();
    }
    (values != old).then_some(values)
}

/// The columns of a row from `first` on, one below another.
fn form_ui(
    ui: &mut Ui,
    columns: &[Field],
    first: usize,
    row: usize,
    mut values: Vec<Value>,
    remark: &mut Remark,
) -> Option<Vec<Value>> {
    ui.label(RichText::new(format!("The rest of row {row}")).small().weak());
    let old = values.clone();
    for (column, value) in columns.iter().zip(&mut values).skip(first) {
        let line = ui.horizontal(|ui| {
            let name = ui.label(RichText::new(theme::words(column.name)).color(theme::faint()));
            ui.add_space((LABEL_WIDTH - name.on_hover_text(column.help).rect.width()).max(0.0));
            value_ui(ui, column, value, ui.available_width() - 28.0, remark)
        });
        *value = line.inner.unwrap_or(value.clone());
    }
    (values != old).then_some(values)
}
