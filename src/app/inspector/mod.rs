//! The inspector: the fields of the selected node, or the scene's settings.

mod gradient;
mod table;
mod widgets;

use std::sync::{Arc, Weak};

use egui::{Align, Button, ComboBox, Label, Layout, RichText, ScrollArea, Sense, Ui, vec2};

use super::chooser::Request;
use super::file_actions::FileActions;
use super::session::Session;
use super::theme::{self, icon};
use crate::scene::kinds::{Integrator, Look, Mud, Settings};
use crate::scene::{Class, Edit, Field, Node, NodeId, Record, Socket, Type, Value};
use crate::sim::Model;

const LABEL_WIDTH: f32 = 96.0;
const UNIT_WIDTH: f32 = 30.0;

pub fn inspector_ui(ui: &mut Ui, session: &mut Session, file_actions: &mut FileActions) {
    let Some(node) = session.scene().node(session.selected).cloned() else { return };
    ui.add_space(6.0);
    ui.push_id(node.id, |ui| {
        header_ui(ui, &node, session);
        ui.separator();
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            for index in 0..node.values.len() {
                ui.push_id(index, |ui| field_ui(ui, &node, index, session, file_actions));
                if node.kind.fields[index].name == "step" {
                    step_note_ui(ui, &node, session);
                }
            }
        });
    });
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
    } else if let Some(group) = group {
        let solver = if model.is_constrained(group) {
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
        ui.colored_label(theme::WARNING, format!("{} {problem}", icon::WARNING));
    }
}

fn field_ui(
    ui: &mut Ui,
    node: &Node,
    index: usize,
    session: &mut Session,
    file_actions: &mut FileActions,
) {
    let (field, value) = (&node.kind.fields[index], &node.values[index]);
    let mut changed = Ok(None);
    ui.horizontal(|ui| {
        label_ui(ui, node, index, session);
        let unit = if field.width() == 3 { field.unit } else { "" };
        let width = ui.available_width() - if unit.is_empty() { 0.0 } else { UNIT_WIDTH } - 8.0;
        match (value, field.ty) {
            (Value::Wire(_) | Value::Wires(_) | Value::Signal(_), _) => {
                let names: Vec<_> = value
                    .wired()
                    .iter()
                    .filter_map(|&id| session.scene().node(id))
                    .map(|node| &*node.name)
                    .collect();
                let unwired = if field.means_all() {
                    "all"
                } else if field.required {
                    "none, but it needs one"
                } else {
                    "none"
                };
                let text = if names.is_empty() {
                    RichText::new(unwired).weak()
                } else {
                    RichText::new(names.join(", ")).color(theme::socket_colour(field.socket))
                };
                ComboBox::from_id_salt("wire")
                    .width(width)
                    .truncate()
                    .selected_text(text)
                    .show_ui(ui, |ui| wires_ui(ui, node, index, session));
            }
            (Value::File(path), Type::File(extensions)) => {
                let name =
                    path.file_name().map_or("Choose…".into(), |name| name.to_string_lossy());
                if ui
                    .add_sized([width, 20.0], Button::new(name).truncate())
                    .on_hover_text(path.to_string_lossy())
                    .clicked()
                {
                    let node = node.id;
                    file_actions.ask(
                        Request::opening("Choose a file", extensions, session),
                        move |path, session| {
                            session.edit(Edit::Set {
                                node,
                                field: index,
                                value: Value::File(path.into()),
                            });
                            Ok(())
                        },
                    );
                }
            }
            (Value::Table(cells), Type::Table(columns)) => {
                changed = Ok(table::summary_ui(ui, columns, cells))
            }
            _ => changed = widgets::value_ui(ui, field, value, width, field.unit),
        }
        ui.label(RichText::new(unit).small().weak());
    });
    if let (Value::Table(cells), Type::Table(columns)) = (value, field.ty) {
        let look = node.read::<Look>().and_then(|look| gradient::bar_ui(ui, look));
        let stops = look.map(|look| look.values()[index].clone());
        changed =
            table::rows_ui(ui, columns, cells).and_then(|rows| Ok(changed?.or(stops).or(rows)));
    }
    match changed {
        Ok(Some(value)) => session.edit(Edit::Set { node: node.id, field: index, value }),
        Ok(None) => {}
        Err(cause) => session.warn(format!("{}: {cause}", theme::words(field.name))),
    }
}

/// The note under a `step` field: the stability limit for the scene's step, or the substep that mud
/// chose.
fn step_note_ui(ui: &mut Ui, node: &Node, session: &mut Session) {
    let world = session.world();
    if let Some(mud) = node.read::<Mud>() {
        let Some(step) = world
            .model
            .loose(&mud.targets)
            .first()
            .map(|&group| f64::from(world.groups[group].substep))
            .filter(|&step| step > 0.0)
        else {
            return;
        };
        ui.horizontal(|ui| {
            ui.add_space(LABEL_WIDTH + 5.0);
            ui.small(format!("It takes {} ms", theme::figure(1e3 * step)));
            if mud.step == 0.0 && ui.small_button("Fix at that").clicked() {
                session.edit(node.setting("step", Value::Interval(step)));
            }
        });
    } else if let Some(settings) = node.read::<Settings>() {
        // Finding the limit takes a pass over the particles, so it is cached until the model
        // changes.
        let known = ui.data(|data| data.get_temp::<(Weak<Model>, Option<(f64, NodeId)>)>(ui.id()));
        let limit = known
            .filter(|known| known.0.as_ptr() == Arc::as_ptr(&world.model))
            .map_or_else(|| crate::sim::stable_step(world), |known| known.1);
        ui.data_mut(|data| data.insert_temp(ui.id(), (Arc::downgrade(&world.model), limit)));
        let is_risky = |stable| {
            settings.integrator.amplifies()
                || (settings.integrator != Integrator::Auto
                    && settings.step > stable * f64::from(settings.substeps))
        };
        ui.horizontal(|ui| {
            ui.add_space(LABEL_WIDTH + 5.0);
            let Some((stable, node)) = limit else {
                return drop(ui.label(RichText::new("Stable at any step").small().weak()));
            };
            let text = RichText::new(if settings.integrator.amplifies() {
                "Swings grow at any step".into()
            } else {
                format!("Stable under {} ms", theme::figure(1e3 * stable))
            })
            .small();
            let why = format!(
                "`{}` limits symplectic Euler to {} ms. Auto takes enough substeps by itself.",
                world.model.name(node),
                theme::figure(1e3 * stable)
            );
            ui.label(text.color(if is_risky(stable) { theme::WARNING } else { theme::FAINT }))
                .on_hover_text(why);
        });
    }
}

/// A field's label, with its help and context menu. It is highlighted if the value is not the
/// default.
fn label_ui(ui: &mut Ui, node: &Node, index: usize, session: &mut Session) {
    let field = &node.kind.fields[index];
    let is_default = node.values[index] == field.default;
    let text = RichText::new(theme::words(field.name)).color(if is_default {
        theme::FAINT
    } else {
        theme::TEXT
    });
    let label = ui.allocate_ui_with_layout(
        vec2(LABEL_WIDTH, 20.0),
        Layout::left_to_right(Align::Center),
        |ui| {
            ui.set_min_width(LABEL_WIDTH);
            ui.add(Label::new(text).truncate().show_tooltip_when_elided(false).sense(Sense::CLICK))
        },
    );
    label.inner.on_hover_ui(|ui| help_ui(ui, field)).context_menu(|ui| {
        if ui.add_enabled(!is_default, Button::new("Reset to the default")).clicked() {
            session.edit(Edit::Set { node: node.id, field: index, value: field.default.clone() });
        }
        if field.socket == Some(Socket::Signal) {
            ui.menu_button("Drive with a signal", |ui| wires_ui(ui, node, index, session));
        }
    });
}

fn help_ui(ui: &mut Ui, field: &Field) {
    ui.set_max_width(280.0);
    ui.label(format!("{}: {}", theme::words(field.name), field.help));
    if let Some(range) = field.range_text() {
        ui.weak(format!("It is {range} {}", field.unit));
    }
    ui.weak(match field.class {
        Class::Cosmetic => "It changes only the picture.",
        Class::Parameter => "A change takes effect at the playhead.",
        Class::Structural => "A change builds this node afresh.",
    });
}

/// The nodes that could feed a field. A click wires or unwires one.
fn wires_ui(ui: &mut Ui, node: &Node, field: usize, session: &mut Session) {
    let (scene, socket) = (session.scene().clone(), node.kind.fields[field].socket);
    let mut candidates = scene
        .nodes()
        .iter()
        .filter(|other| other.kind.output == socket && other.id != node.id)
        .peekable();
    if let (None, Some(socket)) = (candidates.peek(), socket) {
        ui.weak(format!("Add a node that makes a {socket:?} wire first"));
    }
    for candidate in candidates {
        let (from, wired) = (candidate.id, node.values[field].wired().contains(&candidate.id));
        if ui.selectable_label(wired, &*candidate.name).clicked() {
            session.edit(if wired {
                Edit::Disconnect { from, node: node.id, field }
            } else {
                Edit::Connect { from, node: node.id, field }
            });
        }
    }
}
