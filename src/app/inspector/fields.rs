//! One field's row in the inspector: its name, its widget and its key.

use egui::{
    Align, Button, Color32, ComboBox, Label, Layout, RichText, Sense, Ui, WidgetInfo, WidgetType,
    vec2,
};

use super::widgets::{self, LABEL_WIDTH};
use super::{gradient, table};
use crate::app::chooser::Request;
use crate::app::editing::{keys, measuring, start};
use crate::app::file_actions::FileActions;
use crate::app::session::Session;
use crate::app::theme::{self, icon};
use crate::scene::kinds::{Frame, Look};
use crate::scene::{Address, Class, Declared, Edit, Field, Node, Record, Socket, Type, Value};

const KEY_WIDTH: f32 = 14.0;

pub struct Form<'a> {
    pub session: &'a mut Session,
    pub file_actions: &'a mut FileActions,
}

impl Form<'_> {
    pub fn field_ui(&mut self, ui: &mut Ui, node: &Node, index: usize) {
        let field = &node.kind.fields[index];
        let at_playhead = keys::value(self.session.scene(), node, index, self.session.time());
        let value = at_playhead.as_ref().unwrap_or(&node.values[index]);
        let (mut changed, remark) = (None, &mut None);
        let is_long = field.is_prose || matches!(field.ty, Type::Formula(_));
        ui.horizontal(|ui| {
            label_ui(ui, node, index, self.session);
            let width = ui.available_width() - KEY_WIDTH - 14.0;
            match (value, field.ty) {
                (Value::Wire(_) | Value::Wires(_) | Value::Signal(_), _) => {
                    wire_ui(ui, node, index, width, self.session)
                }
                (Value::File(path), Type::File(extensions)) => {
                    let name =
                        path.file_name().map_or("Choose…".into(), |name| name.to_string_lossy());
                    let button = ui.add_sized([width, 20.0], Button::new(name).truncate());
                    if button.on_hover_text(path.to_string_lossy()).clicked() {
                        let (node, request) =
                            (node.id, Request::opening("Choose a file", extensions, self.session));
                        self.file_actions.ask(request, move |path, session| {
                            session.edit(Edit::Set {
                                node,
                                field: index,
                                value: Value::File(path.into()),
                            });
                            Ok(())
                        });
                    }
                }
                (Value::Table(cells), Type::Table(columns)) => {
                    changed = table::summary_ui(ui, columns, cells)
                }
                (Value::Text(_), _) if is_long => {}
                _ => changed = widgets::value_ui(ui, field, value, width, remark),
            }
            if field.socket == Some(Socket::Signal) && at_playhead.is_some() {
                key_ui(ui, node, index, self.session);
            } else if matches!(field.name, "start" | "stop") {
                let button =
                    ui.add(Button::new(icon::MAP_PIN_SIMPLE).frame(false).sense(Sense::CLICK));
                button.widget_info(|| {
                    WidgetInfo::labeled(
                        WidgetType::Button,
                        true,
                        format!("{} at the playhead", field.name),
                    )
                });
                if button.on_hover_text("Use the time of the playhead").clicked() {
                    changed = Some(Value::Number(self.session.time() as f32));
                }
            }
        });
        if let (Value::Table(cells), Type::Table(columns)) = (value, field.ty) {
            let look = node.read::<Look>().and_then(|look| gradient::bar_ui(ui, look));
            let rows = table::rows_ui(ui, columns, cells, &mut self.session.selected_row, remark);
            changed = changed.or(look.map(|look| look.values()[index].clone())).or(rows);
        }
        if let (Value::Text(text), true) = (value, is_long) {
            changed =
                widgets::long_text_ui(ui, field, text, remark).map(|text| Value::Text(text.into()));
        }
        if let Some(value) = changed {
            let has_lost_pose = self.session.draft(|draft, moment| {
                start::carry_ties(draft, node, index, &value, moment);
                draft.set_at(node.id, index, value, moment);
                start::renumber_holders(draft, node);
                start::clear_outdated_pose(draft, node, index)
            });
            if has_lost_pose {
                self.session.tell(format!(
                    "`{}` is built afresh, without the pose that it started in",
                    node.name
                ));
            }
        }
        if let Some(remark) = remark {
            self.session.warn(format!("{}: {remark}", theme::words(field.name)));
        }
    }
}

/// A diamond that keys the field at the playhead, or removes the key that is there.
fn key_ui(ui: &mut Ui, node: &Node, index: usize, session: &mut Session) {
    let (rect, response) = ui.allocate_exact_size(vec2(KEY_WIDTH, 20.0), Sense::CLICK);
    response.widget_info(|| {
        WidgetInfo::labeled(
            WidgetType::Button,
            true,
            format!("Key {}", node.kind.fields[index].name),
        )
    });
    let track = keys::track(session.scene(), node, index);
    let is_here =
        track.and_then(|track| keys::row_at(session.scene(), track, session.time())).is_some();
    let edge = match (response.hovered(), track) {
        (true, _) => theme::text(),
        (false, Some(_)) => theme::violet(),
        (false, None) => theme::faint().gamma_multiply(0.5),
    };
    theme::diamond(
        ui.painter(),
        rect.center(),
        4.5,
        if is_here { theme::violet() } else { Color32::TRANSPARENT },
        edge,
    );
    if response
        .on_hover_text(if is_here { "Remove this key" } else { "Key it at the playhead" })
        .clicked()
    {
        session.draft(|draft, moment| draft.toggle_key(node, index, moment.time));
    }
}

fn wire_ui(ui: &mut Ui, node: &Node, index: usize, width: f32, session: &mut Session) {
    let (field, wired) = (&node.kind.fields[index], node.values[index].wired());
    let names = Vec::from_iter(
        wired.iter().filter_map(|&id| session.scene().node(id)).map(|node| &*node.name),
    );
    let text = match names[..] {
        [] if field.means_all() => RichText::new("all").weak(),
        [] if field.required => RichText::new("none, but it needs one").weak(),
        [] => RichText::new("none").weak(),
        _ => RichText::new(names.join(", ")).color(theme::socket_colour(field.socket)),
    };
    ui.scope(|ui| {
        ui.set_max_width(width);
        let menu = ComboBox::from_id_salt("wire").width(width).truncate().selected_text(text);
        menu.show_ui(ui, |ui| wires_ui(ui, node, index, session));
    });
}

/// A field's label, with its help and context menu. It is highlighted if the value is not the
/// default.
fn label_ui(ui: &mut Ui, node: &Node, index: usize, session: &mut Session) {
    let field = &node.kind.fields[index];
    let is_default = node.values[index] == field.default;
    let text = RichText::new(theme::words(field.name)).color(if is_default {
        theme::faint()
    } else {
        theme::text()
    });
    let label = ui.allocate_ui_with_layout(
        vec2(LABEL_WIDTH, 20.0),
        Layout::left_to_right(Align::Center),
        |ui| {
            ui.set_min_width(LABEL_WIDTH);
            let label = ui.add(
                Label::new(text).truncate().show_tooltip_when_elided(false).sense(Sense::CLICK),
            );
            // A single number has its unit beside it, but three leave no room.
            if field.width() == 3 && !field.unit.is_empty() {
                ui.add(Label::new(RichText::new(field.unit).small().weak()).truncate());
            }
            label
        },
    );
    label.inner.on_hover_ui(|ui| help_ui(ui, field)).context_menu(|ui| {
        if ui.add_enabled(!is_default, Button::new("Reset to the default")).clicked() {
            session.edit(Edit::Set { node: node.id, field: index, value: field.default.clone() });
        }
        for address in Address::all(node).filter(|address| address.field == index) {
            if ui.button(format!("Make a slider of {}", address.name(node))).clicked() {
                let slider = session.draft(|draft, _| measuring::add_slider(draft, node, address));
                session.select(slider);
            }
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
        .filter(|other| socket.is_none_or(|_| other.kind.output == socket) && other.id != node.id)
        .peekable();
    let new = [Look::kind(), Frame::kind()].into_iter().find(|kind| kind.output == socket);
    if let Some(kind) = new {
        if ui.button(format!("{} New {}", icon::PLUS, kind.name.to_lowercase())).clicked() {
            session.draft(|draft, _| {
                let name = format!("{} {}", node.name, node.kind.fields[field].name);
                let from = draft.add_node(Node::new(&name, kind), None);
                draft.apply(Edit::Connect { from, node: node.id, field });
            });
        }
    } else if let (None, Some(socket)) = (candidates.peek(), socket) {
        ui.weak(format!("Add a node that makes a {socket:?} wire first"));
    }
    for candidate in candidates {
        let (from, wired) = (candidate.id, node.values[field].wired().contains(&candidate.id));
        if ui.selectable_label(wired, &*candidate.name).clicked() {
            match wired {
                true => session.disconnect(from, node, field),
                false => session.connect(from, node.id, field),
            }
        }
    }
}
