//! Edits a table. Only the rows in view are laid out, so a long one stays quick.

use egui::{Label, RichText, ScrollArea, Ui};

use super::widgets::{Change, value_ui};
use crate::app::theme::{self, icon};
use crate::scene::{Field, Type, Value};

/// The count, and a button that adds a copy of the last row.
pub fn summary_ui(ui: &mut Ui, columns: &[Field], cells: &[f32]) -> Option<Value> {
    let width = Field::row_width(columns);
    let clicked = ui.button(format!("{} Add a row", icon::PLUS)).clicked();
    ui.weak(format!("{} in all", theme::count((cells.len() / width) as u64)));
    clicked.then(|| {
        let mut cells = cells.to_vec();
        match cells.len().checked_sub(width) {
            Some(last) => cells.extend_from_within(last..),
            None => columns.iter().for_each(|column| column.default.push_cell(&mut cells)),
        }
        Value::Table(cells.into())
    })
}

fn column_width(column: &Field) -> f32 {
    match column.ty {
        Type::Vector | Type::Level => 160.0,
        Type::Flag | Type::Colour | Type::Count => 40.0,
        _ => 54.0,
    }
}

pub fn rows_ui(ui: &mut Ui, columns: &[Field], cells: &[f32]) -> Change<Value> {
    let (width, mut changed) = (Field::row_width(columns), None);
    if cells.is_empty() {
        return Ok(None);
    }
    ScrollArea::horizontal().show(ui, |ui| {
        ui.horizontal(|ui| {
            ui.add_space(35.0);
            for column in columns {
                let heading = Label::new(RichText::new(column.name).small().weak()).truncate();
                ui.add_sized([column_width(column), 14.0], heading)
                    .on_hover_text(format!("{} {}", column.help, column.unit));
            }
        });
        ScrollArea::vertical().max_height(260.0).show_rows(
            ui,
            20.0,
            cells.len() / width,
            |ui, rows| {
                for row in rows {
                    let range = row * width..(row + 1) * width;
                    let shown = |ui: &mut Ui| row_ui(ui, columns, row, &cells[range.clone()]);
                    if let Some(new) =
                        ui.push_id(row, |ui| ui.horizontal(shown).inner).inner.transpose()
                    {
                        changed = Some(new.map(|new| {
                            [&cells[..range.start], &new, &cells[range.end..]].concat()
                        }));
                    }
                }
            },
        );
        ui.add_space(8.0);
    });
    Ok(changed.transpose()?.map(|cells| Value::Table(cells.into())))
}

/// Returns the row's new cells if it was edited, or an empty list if it was removed.
fn row_ui(ui: &mut Ui, columns: &[Field], number: usize, cells: &[f32]) -> Change<Vec<f32>> {
    ui.add_sized([30.0, 20.0], Label::new(RichText::new(number.to_string()).small().weak()));
    let mut new = Vec::new();
    for (column, value) in columns.iter().zip(Field::cells(columns, cells)) {
        let cell = ui.horizontal(|ui| {
            ui.set_min_width(column_width(column));
            value_ui(ui, column, &value, column_width(column), "")
        });
        cell.inner?.unwrap_or(value).push_cell(&mut new);
    }
    if ui.button(icon::X).on_hover_text("Remove the row").clicked() {
        new.clear();
    }
    Ok((new != cells).then_some(new))
}
