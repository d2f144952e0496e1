//! One table of what the user can ask for, which drives the menus, the keys and the help sheet.

use egui::{
    Button, Context, Grid, Key, KeyboardShortcut, MenuBar, Modifiers, Ui, ViewportCommand, Window,
};

use super::App;
use super::filing::Departure;
use crate::scene::{Document, Edit, NodeId, gallery};
use crate::timeline::Command;

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    New,
    Open,
    Example(&'static str),
    Save,
    SaveAs,
    Export,
    Quit,
    Undo,
    Redo,
    Add,
    Delete,
    Mute,
    Tidy,
    Panel(usize),
    FitGraph,
    ResetView,
    Play,
    Step(i64),
    Rewind,
    Reset,
    Help,
}

type Item = (Action, &'static str, Option<(Modifiers, Key)>);

const PLAIN: Modifiers = Modifiers::NONE;
const SHIFT: Modifiers = Modifiers::SHIFT;
const COMMAND: Modifiers = Modifiers::COMMAND;

const MENUS: &[(&str, &[Item])] = &[
    (
        "File",
        &[
            (Action::New, "New", Some((COMMAND, Key::N))),
            (Action::Open, "Open…", Some((COMMAND, Key::O))),
            (Action::Save, "Save", Some((COMMAND, Key::S))),
            (Action::SaveAs, "Save As…", Some((COMMAND.plus(SHIFT), Key::S))),
            (Action::Export, "Export GIF…", Some((COMMAND, Key::E))),
            (Action::Quit, "Quit", Some((COMMAND, Key::Q))),
        ],
    ),
    (
        "Edit",
        &[
            (Action::Undo, "Undo", Some((COMMAND, Key::Z))),
            (Action::Redo, "Redo", Some((COMMAND.plus(SHIFT), Key::Z))),
            (Action::Add, "Add a node…", Some((SHIFT, Key::A))),
            (Action::Delete, "Delete the node", Some((PLAIN, Key::Delete))),
            (Action::Mute, "Mute the node", Some((COMMAND, Key::M))),
            (Action::Tidy, "Tidy the graph", None),
        ],
    ),
    (
        "View",
        &[
            (Action::Panel(0), "Graph", None),
            (Action::Panel(1), "Inspector", None),
            (Action::Panel(2), "Timeline", None),
            (Action::FitGraph, "Fit the graph", None),
            (Action::ResetView, "Reset the view", Some((PLAIN, Key::Num0))),
        ],
    ),
    (
        "Simulate",
        &[
            (Action::Play, "Play or pause", Some((PLAIN, Key::Space))),
            (Action::Step(1), "Step forwards", Some((PLAIN, Key::ArrowRight))),
            (Action::Step(-1), "Step back", Some((PLAIN, Key::ArrowLeft))),
            (Action::Rewind, "Go to the start", Some((PLAIN, Key::Home))),
            (Action::Reset, "Reset the run", Some((COMMAND, Key::R))),
        ],
    ),
    ("Help", &[(Action::Help, "Mouse and keys", None)]),
];

const MOUSE: &[(&str, &str)] = &[
    ("Orbit", "Drag in the viewport"),
    ("Pan", "Right drag"),
    ("Zoom", "Wheel, or middle drag"),
    ("Grab a point", "Drag it. The wheel moves it in depth"),
    ("Pin or unpin a point", "Click it"),
    ("Wire", "Drag from a node's dot to another node"),
    ("Unwire", "Drag the wire off its end"),
    ("Add a node", "Right click the graph, or drop a wire on it"),
    ("Reset or drive a field", "Right click its name"),
    ("Scrub", "Drag in the timeline or a plot"),
];

fn shortcuts() -> impl Iterator<Item = (Action, &'static str, KeyboardShortcut)> {
    let items = MENUS.iter().flat_map(|(_, items)| *items);
    items.filter_map(|&(action, label, keys)| {
        Some((action, label, KeyboardShortcut::new(keys?.0, keys?.1)))
    })
}

/// The actions whose keys were pressed, in order. Text fields and dialogs keep their keys.
pub fn pressed(ctx: &Context) -> Vec<Action> {
    if ctx.text_edit_focused() || ctx.memory(|memory| memory.top_modal_layer().is_some()) {
        return Vec::new();
    }
    let mut actions = Vec::new();
    ctx.input_mut(|input| {
        input.events.retain(|event| {
            let egui::Event::Key { key, modifiers, pressed: true, .. } = event else { return true };
            let found = shortcuts().find(|(.., keys)| {
                keys.logical_key == *key && modifiers.matches_exact(keys.modifiers)
            });
            actions.extend(found.map(|(action, ..)| action));
            found.is_none()
        });
    });
    if !actions.is_empty() {
        // Or an arrow would also move the focus, and Space would then press what has it.
        ctx.memory_mut(|memory| memory.move_focus(egui::FocusDirection::None));
    }
    actions
}

pub fn help_ui(ctx: &Context, open: &mut bool) {
    Window::new("Mouse and keys")
        .open(open)
        .collapsible(false)
        .resizable(false)
        .default_pos([400.0, 60.0])
        .show(ctx, |ui| {
            Grid::new("help").spacing([24.0, 0.0]).show(ui, |ui| {
                let keys = shortcuts().map(|(_, label, keys)| {
                    (label.trim_end_matches('…'), ctx.format_shortcut(&keys))
                });
                for (what, how) in
                    MOUSE.iter().map(|&(what, how)| (what, how.to_owned())).chain(keys)
                {
                    ui.label(what);
                    ui.weak(how);
                    ui.end_row();
                }
            });
        });
}

impl App {
    pub(super) fn menu_ui(&self, ui: &mut Ui) -> Option<Action> {
        let mut chosen = None;
        MenuBar::new().ui(ui, |ui| {
            for &(title, items) in MENUS {
                ui.menu_button(title, |ui| {
                    for &(action, label, keys) in items {
                        let keys = keys.map(|(modifiers, key)| {
                            ui.ctx().format_shortcut(&KeyboardShortcut::new(modifiers, key))
                        });
                        let open = matches!(action, Action::Panel(panel) if self.panels[panel]);
                        let button = Button::new(label).shortcut_text(keys.unwrap_or(if open {
                            super::theme::icon::CHECK.into()
                        } else {
                            String::new()
                        }));
                        chosen = chosen.or(ui
                            .add_enabled(self.allows(action), button)
                            .clicked()
                            .then_some(action));
                    }
                });
            }
            ui.menu_button("Gallery", |ui| {
                for (name, about) in gallery::summaries() {
                    chosen = chosen.or(ui
                        .add(Button::new(name).shortcut_text(about))
                        .clicked()
                        .then_some(Action::Example(name)));
                }
            });
        });
        chosen
    }

    fn allows(&self, action: Action) -> bool {
        match action {
            Action::Undo => self.session.document().can_undo(),
            Action::Redo => self.session.document().can_redo(),
            Action::Delete | Action::Mute => self.session.selected != NodeId::SETTINGS,
            Action::Export => self.export.progress().is_none(),
            _ => true,
        }
    }

    pub(super) fn perform(&mut self, ctx: &Context, action: Action) {
        if !self.allows(action) {
            return;
        }
        let (selected, session) = (self.session.selected, &mut self.session);
        match action {
            Action::New => self.filing.depart(Departure::New, session),
            Action::Open => self.filing.depart(Departure::Open, session),
            Action::Example(name) => self.filing.depart(Departure::Example(name), session),
            Action::Save => self.filing.save(session),
            Action::SaveAs => self.filing.save_as(session),
            Action::Export => self.export.ask(session),
            Action::Quit => ctx.send_viewport_cmd(ViewportCommand::Close),
            Action::Undo => session.change(Document::undo),
            Action::Redo => session.change(Document::redo),
            Action::Add => {
                self.panels[0] = true;
                self.canvas.offer_nodes();
            }
            Action::Delete => session.edit(Edit::Remove(selected)),
            Action::Mute => session.edit(Edit::Mute(
                selected,
                session.scene().node(selected).is_some_and(|node| !node.muted),
            )),
            Action::Tidy => {
                session.edit(session.scene().layout(true));
                self.canvas.fit();
            }
            Action::Panel(panel) => self.panels[panel] ^= true,
            Action::FitGraph => self.canvas.fit(),
            Action::ResetView => self.viewport.reset_view(),
            Action::Play => session.player.send(Command::TogglePlay),
            Action::Step(steps) => session.player.send(Command::Step(steps)),
            Action::Rewind => session.player.send(Command::Seek(0)),
            Action::Reset => session.reset(),
            Action::Help => self.shows_help ^= true,
        }
    }
}
