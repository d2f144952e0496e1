//! The inspector: the fields of the selected node, or the scene's settings.

mod fields;
mod gradient;
mod number;
mod step_note;
mod table;
mod widgets;

use egui::{Align, Button, CollapsingHeader, Layout, RichText, ScrollArea, Ui};

use super::file_actions::FileActions;
use super::session::Session;
use super::theme::{self, icon};
use crate::scene::kinds::{Link, SoftBody};
use crate::scene::{Edit, Field, Node, NodeId, Value};
use fields::Form;

const WIRES: &str = "Wires";

pub fn inspector_ui(ui: &mut Ui, session: &mut Session, file_actions: &mut FileActions) {
    let Some(node) = session.scene().node(session.selected).cloned() else { return };
    ui.add_space(6.0);
    ui.spacing_mut().indent = 14.0;
    ui.push_id(node.id, |ui| {
        header_ui(ui, &node, session);
        ui.separator();
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            let scene = session.scene().clone();
            let form = &mut Form { session, file_actions };
            section_ui(ui, &node, "", form);
            // What matters most of the nodes that a thing is made of is shown with it.
            // A soft body fits its shape to its own size.
            let shape = if node.is::<SoftBody>() { "" } else { "shape" };
            for helper in
                ["frame", shape, "look"].into_iter().filter_map(|name| scene.node(node.wire(name)?))
            {
                let title =
                    RichText::new(format!("{} {}", theme::kind_icon(helper.kind), helper.name));
                CollapsingHeader::new(title.color(theme::socket_colour(helper.kind.output)))
                    .id_salt(helper.id)
                    .default_open(true)
                    .show_unindented(ui, |ui| section_ui(ui, helper, "", form));
            }
            let mut titles = vec![""];
            for title in shown(&node).map(|(_, field)| section(field)) {
                if !titles.contains(&title) {
                    titles.push(title);
                }
            }
            titles.sort_by_key(|&title| title == WIRES);
            for &title in &titles[1..] {
                let is_set = |(index, field): (usize, &Field)| {
                    node.values[index] != field.default || field.required
                };
                let is_used = shown(&node).filter(|own| section(own.1) == title).any(is_set);
                CollapsingHeader::new(title)
                    .default_open(is_used || title == WIRES)
                    .show_unindented(ui, |ui| section_ui(ui, &node, title, form));
            }
        });
    });
}

fn section(field: &Field) -> &'static str {
    if field.is_wire() && field.section.is_empty() { WIRES } else { field.section }
}

/// The fields that do something under the node's present choices, and any that is wired.
fn shown(node: &Node) -> impl Iterator<Item = (usize, &'static Field)> {
    let is_wired = |value: &Value| !value.wired().is_empty();
    let fields = node.kind.fields.iter().enumerate();
    fields
        .filter(move |(index, field)| field.applies(&node.values) || is_wired(&node.values[*index]))
}

fn section_ui(ui: &mut Ui, node: &Node, title: &str, form: &mut Form) {
    for (index, field) in shown(node).filter(|own| section(own.1) == title) {
        // The id must not depend on which fields are shown above it, or typing would lose its focus.
        let own = egui::UiBuilder::new().id(egui::Id::new(("field", node.id, index)));
        ui.scope_builder(own, |ui| form.field_ui(ui, node, index));
        if field.name == "step" {
            step_note::step_note_ui(ui, node, form.session);
        }
    }
}

fn header_ui(ui: &mut Ui, node: &Node, session: &mut Session) {
    ui.horizontal(|ui| {
        ui.heading(
            RichText::new(theme::kind_icon(node.kind))
                .color(theme::socket_colour(node.kind.output)),
        );
        ui.heading(node.kind.name);
        if node.id == NodeId::SETTINGS {
            return;
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if ui.add(Button::new(icon::TRASH)).on_hover_text("Delete").clicked() {
                session.edit(Edit::Remove(node.id));
            }
            if ui
                .add(Button::new(icon::EYE_SLASH).selected(node.muted))
                .on_hover_text("Mute: keep it in the graph, with no effect")
                .clicked()
            {
                session.edit(Edit::Mute(node.id, !node.muted));
            }
            if std::mem::take(&mut session.wants_rename) {
                widgets::start_typing(ui, &node.name);
            }
            if let Some(name) = widgets::text_ui(ui, &node.name, ui.available_width()) {
                session.edit(Edit::Rename(node.id, name));
            }
        });
    });
    ui.label(RichText::new(node.kind.help).small().weak());
    let (world, model) = (session.world(), &session.world().model);
    let group = model.group_of(node.id);
    if let Some((rigid, own)) =
        group.and_then(|group| Some((world.groups[group].rigid()?, &world.groups[group])))
    {
        let [mass, volume] = [own.matter.mass.get(0), rigid.form.volume as f32].map(|value| {
            crate::scene::format_number(format!("{value:.3e}").parse().unwrap_or(value))
        });
        ui.label(RichText::new(format!("A rigid body of {mass} kg and {volume} m³")).small());
    } else if model
        .ties
        .iter()
        .zip(&world.ties)
        .any(|(tie, state)| tie.recipe.node().id == node.id && state.is_broken)
    {
        ui.label(RichText::new("It has broken").small());
    } else if let Some((_, state)) = model
        .ties
        .iter()
        .zip(&world.ties)
        .find(|own| own.0.recipe.node().id == node.id && node.is::<Link>())
    {
        ui.label(
            RichText::new(format!("It was laid {} m long", theme::figure(state.laid))).small(),
        );
    } else if let Some(group) = group {
        let solver = if world.groups[group].bulk.is_some() {
            let substeps = model.settings.step / f64::from(world.groups[group].substep);
            if substeps.is_finite() {
                format!("{substeps:.0} substeps")
            } else {
                "substeps of their own".into()
            }
        } else if model.is_constrained(group) {
            "constraints".into()
        } else if model.runs_as_mud(group) {
            "forces, with Symplectic as mud needs".into()
        } else {
            format!("forces, with {}", theme::words(&format!("{:?}", model.settings.integrator)))
        };
        ui.label(
            RichText::new(format!(
                "{} particles, on {solver}",
                theme::count(world.groups[group].len() as u64)
            ))
            .small(),
        );
    }
    if let Some(problem) = session.problem(node.id) {
        ui.colored_label(theme::warning(), format!("{} {problem}", icon::WARNING));
    }
}
