//! The panel of a lesson in presentation mode: its words and its sliders.

use egui::{RichText, ScrollArea, SliderClamping, Ui, WidgetInfo};

use super::session::Session;
use super::theme;
use crate::scene::kinds::{Lesson, Slider};
use crate::scene::{Formula, Node, Scene, format_number};
use crate::timeline::Command;

/// Whether the scene has anything for this panel.
pub fn has_any(scene: &Scene) -> bool {
    scene.active::<Lesson>().next().is_some() || scene.active::<Slider>().next().is_some()
}

pub fn lesson_ui(ui: &mut Ui, session: &mut Session) {
    let scene = session.scene().clone();
    let lesson = scene.active::<Lesson>().next().map(|own| own.1).unwrap_or_default();
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 8.0;
        ui.add_space(6.0);
        ui.label(RichText::new(&*lesson.title).size(22.0));
        ui.label(RichText::new(&*lesson.caption).size(15.0));
        ui.separator();
        for (node, slider) in scene.active::<Slider>() {
            ui.push_id(node.id, |ui| slider_ui(ui, node, &slider, session));
        }
        ui.separator();
        for (number, question) in
            (1..).zip(lesson.questions.lines().filter(|line| !line.trim().is_empty()))
        {
            ui.label(RichText::new(format!("{number}.  {}", question.trim())).size(15.0));
        }
    });
}

/// A change goes back to the start, and keeps the run so far as the ghost. If that run had begun, the
/// new one plays when the slider is let go.
fn slider_ui(ui: &mut Ui, own: &Node, slider: &Slider, session: &mut Session) {
    let scene = session.scene().clone();
    let (node, address) = match slider.address(&scene) {
        Ok(found) => found,
        Err(cause) => {
            return drop(ui.colored_label(theme::warning(), format!("{}: {cause}", own.name)));
        }
    };
    let unit =
        if slider.unit.is_empty() { node.kind.fields[address.field].unit } else { &slider.unit };
    let old = address.get(node).unwrap_or(0.0);
    let (mut value, range) = (old, f64::from(slider.least)..=f64::from(slider.greatest));
    ui.spacing_mut().item_spacing.y = 2.0;
    ui.spacing_mut().slider_width = ui.available_width() - 96.0;
    ui.label(RichText::new(&*own.name).size(15.0).color(theme::accent()));
    let widget = egui::Slider::new(&mut value, range)
        .clamping(SliderClamping::Edits)
        .step_by(slider.steps_by.into())
        .update_while_editing(false)
        .custom_formatter(|number, _| format_number(format!("{number:.3e}").parse().unwrap_or(0.0)))
        .custom_parser(|text| Formula::constant(text).ok())
        .suffix(format!(" {unit}"));
    let response = ui.add(widget);
    response.widget_info(|| WidgetInfo::slider(true, old, format!("Slider {}", own.name)));
    let (id, mut resumes) = (ui.id(), ui.data(|data| data.get_temp(ui.id())).unwrap_or(false));
    if response.changed() && value as f32 != old as f32 {
        resumes |= !session.is_at_start();
        session.rerun(address.setting(node, value));
    }
    if !response.is_pointer_button_down_on() && std::mem::take(&mut resumes) {
        session.player.send(Command::Play(true));
    }
    ui.data_mut(|data| data.insert_temp(id, resumes));
    ui.add_space(4.0);
}
