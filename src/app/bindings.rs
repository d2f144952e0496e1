//! One table of what the user can ask for, which drives the menus, buttons, keys and help sheet.

use egui::{Context, Event, Key, KeyboardShortcut, Modifiers};

use super::preferences::Preferences;
use super::viewport::{Layer, Tool};
use crate::scene::kinds::Environment;

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    New,
    Open,
    OpenSequence,
    Gallery,
    Save,
    SaveAs,
    SaveTake,
    Export,
    ExportCamera,
    Snapshot,
    Quit,
    Undo,
    Redo,
    Add,
    Cut,
    Copy,
    Paste,
    Duplicate,
    Rename,
    Delete,
    Mute,
    SelectAll,
    Tidy,
    Find,
    Group,
    Preferences,
    Shelf,
    LocalAxes,
    Snap,
    /// Makes the last node that was selected carry the others, or else sets them all free.
    Parent(bool),
    StartFromHere,
    CameraFromView,
    CameraToView,
    SetKey,
    AutoKey,
    Curves,
    Panel(usize),
    Present,
    LightTheme,
    Surround(Environment),
    Sweep,
    FitGraph,
    ResetView,
    Ride,
    FrameSelection,
    FrameAll,
    /// An orthographic view from the positive end of this axis.
    LookAlong(usize),
    CopyCamera,
    Show(Layer),
    Use(Tool),
    /// Multiplies a field of the selected node.
    Nudge(&'static str, f32),
    Play,
    Step(i64),
    Rewind,
    Reset,
    Mark(usize),
    Loop,
    Flocking,
    DismissGhost,
    Laboratory,
    Help,
}

/// Where a shortcut is active. If several bindings share a key, the one whose scope is listed first
/// wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// Over the viewport, with a node of this kind selected.
    Selected(&'static str),
    Viewport,
    Anywhere,
}

pub struct Binding {
    pub action: Action,
    pub label: &'static str,
    keys: Option<KeyboardShortcut>,
    pub scope: Scope,
}

const PLAIN: Modifiers = Modifiers::NONE;
const SHIFT: Modifiers = Modifiers::SHIFT;
const COMMAND: Modifiers = Modifiers::COMMAND;

const fn item(action: Action, label: &'static str) -> Binding {
    Binding { action, label, keys: None, scope: Scope::Anywhere }
}

const fn keyed(action: Action, label: &'static str, modifiers: Modifiers, key: Key) -> Binding {
    Binding { keys: Some(KeyboardShortcut::new(modifiers, key)), ..item(action, label) }
}

const fn over(action: Action, label: &'static str, key: Key) -> Binding {
    Binding { scope: Scope::Viewport, ..keyed(action, label, PLAIN, key) }
}

const fn raise(kind: &'static str, field: &'static str, label: &'static str, key: Key) -> Binding {
    Binding { scope: Scope::Selected(kind), ..keyed(Action::Nudge(field, 1.1), label, SHIFT, key) }
}

const fn lower(kind: &'static str, field: &'static str, label: &'static str, key: Key) -> Binding {
    Binding { scope: Scope::Selected(kind), ..keyed(Action::Nudge(field, 0.9), label, PLAIN, key) }
}

use Action::*;

/// The menus of the menu bar.
pub const MENUS: [(&str, &[Binding]); 7] = [
    (
        "File",
        &[
            keyed(New, "New", COMMAND, Key::N),
            keyed(Open, "Open…", COMMAND, Key::O),
            item(OpenSequence, "Open numbered frames…"),
            keyed(Gallery, "Gallery…", COMMAND, Key::G),
            keyed(Save, "Save", COMMAND, Key::S),
            keyed(SaveAs, "Save As…", COMMAND.plus(SHIFT), Key::S),
            item(SaveTake, "Save the run as a take…"),
            keyed(Export, "Export…", COMMAND, Key::E),
            item(ExportCamera, "Export the view as RIB…"),
            keyed(Snapshot, "Save imageN.jpg", PLAIN, Key::F1),
            keyed(Quit, "Quit", COMMAND, Key::Q),
        ],
    ),
    (
        "Edit",
        &[
            keyed(Undo, "Undo", COMMAND, Key::Z),
            keyed(Redo, "Redo", COMMAND.plus(SHIFT), Key::Z),
            keyed(Add, "Add a node…", SHIFT, Key::A),
            keyed(Cut, "Cut", COMMAND, Key::X),
            keyed(Copy, "Copy", COMMAND, Key::C),
            keyed(Paste, "Paste", COMMAND, Key::V),
            keyed(Duplicate, "Duplicate", COMMAND, Key::D),
            keyed(Rename, "Rename", PLAIN, Key::F2),
            keyed(Mute, "Mute or unmute", COMMAND, Key::M),
            keyed(Delete, "Delete", PLAIN, Key::Delete),
            keyed(SelectAll, "Select all", COMMAND, Key::A),
            keyed(Find, "Find a node…", COMMAND, Key::F),
            keyed(Group, "Group", COMMAND, Key::J),
            item(Tidy, "Tidy the graph"),
            item(Preferences, "Preferences…"),
        ],
    ),
    (
        "View",
        &[
            item(Panel(0), "Graph"),
            item(Panel(1), "Inspector"),
            item(Panel(2), "Timeline"),
            item(Shelf, "Shelf"),
            keyed(Present, "Presentation mode", PLAIN, Key::F5),
            item(LightTheme, "Light theme"),
            item(FitGraph, "Fit the graph"),
            keyed(ResetView, "Look through the camera", PLAIN, Key::Num0),
            keyed(Ride, "Ride the first particle", PLAIN, Key::Num9),
            keyed(FrameSelection, "Frame the selection", PLAIN, Key::Period),
            over(FrameAll, "Frame all", Key::A),
            over(LookAlong(0), "From the side", Key::X),
            over(LookAlong(1), "From the top", Key::Y),
            over(LookAlong(2), "From the front", Key::Z),
            keyed(CopyCamera, "Copy the view as a .scn line", SHIFT, Key::Space),
            item(Surround(Environment::Plain), "Environment: plain"),
            item(Surround(Environment::Studio), "Environment: studio"),
            item(Surround(Environment::Daylight), "Environment: daylight"),
            item(Surround(Environment::Dusk), "Environment: dusk"),
            item(Surround(Environment::Night), "Environment: night"),
        ],
    ),
    (
        "Show",
        &[
            over(Show(Layer::Particles), "Show particles", Key::P),
            over(Show(Layer::Springs), "Show springs", Key::R),
            over(Show(Layer::Sources), "Show sources and sinks", Key::S),
            over(Show(Layer::Faces), "Show faces", Key::F),
            over(Show(Layer::Edges), "Show edges", Key::E),
            over(Show(Layer::Boxes), "Show bounding boxes", Key::B),
            over(Show(Layer::Lights), "Show lights", Key::L),
            over(Show(Layer::Cameras), "Show cameras", Key::C),
            over(Show(Layer::Velocities), "Show velocity arrows", Key::V),
            over(Show(Layer::Forces), "Show force arrows", Key::N),
            over(Show(Layer::FreeBody), "Show the forces on the selection", Key::D),
            over(Show(Layer::Guide), "Show the camera's frame", Key::G),
        ],
    ),
    (
        "Simulate",
        &[
            keyed(Play, "Play or pause", PLAIN, Key::Space),
            keyed(Step(1), "Step forwards", PLAIN, Key::ArrowRight),
            keyed(Step(-1), "Step back", PLAIN, Key::ArrowLeft),
            keyed(Rewind, "Go to the start", PLAIN, Key::Home),
            keyed(Reset, "Reset the run", COMMAND, Key::R),
            keyed(Mark(0), "Set the in point", PLAIN, Key::OpenBracket),
            keyed(Mark(1), "Set the out point", PLAIN, Key::CloseBracket),
            item(Loop, "Loop between them"),
            keyed(Flocking, "Flocking", PLAIN, Key::K),
            item(DismissGhost, "Dismiss the ghost"),
            keyed(Laboratory, "Compare integrators", COMMAND, Key::L),
            item(Sweep, "Sweep a field"),
        ],
    ),
    (
        "Build",
        &[
            item(StartFromHere, "Start from here"),
            keyed(Parent(true), "Parent to the last selected", COMMAND, Key::P),
            keyed(Parent(false), "Clear the parent", COMMAND.plus(SHIFT), Key::P),
            item(LocalAxes, "Handles in local axes"),
            item(Snap, "Snap handles to round steps"),
            item(CameraFromView, "Make a camera from the view"),
            item(CameraToView, "Move the camera to the view"),
            keyed(SetKey, "Key the selection's place", PLAIN, Key::I),
            item(AutoKey, "Key every change"),
            item(Curves, "Show the keys as curves"),
        ],
    ),
    ("Help", &[item(Help, "Mouse and keys")]),
];

/// The bindings that appear only in the viewport's context menu.
pub const OF_THE_VIEWPORT: &[Binding] = &[
    keyed(Use(Tool::Move), "Move", PLAIN, Key::Num1),
    keyed(Use(Tool::Rotate), "Rotate", PLAIN, Key::Num2),
    keyed(Use(Tool::Scale), "Scale", PLAIN, Key::Num3),
    keyed(Use(Tool::Lead), "Lead the flock", PLAIN, Key::Num4),
    raise("Source", "rate", "Raise its rate", Key::R),
    lower("Source", "rate", "Lower its rate", Key::R),
    raise("Source", "speed", "Raise its speed", Key::S),
    lower("Source", "speed", "Lower its speed", Key::S),
    raise("Source", "mass", "Raise its mass", Key::M),
    lower("Source", "mass", "Lower its mass", Key::M),
    raise("Sink", "strength", "Raise its strength", Key::I),
    lower("Sink", "strength", "Lower its strength", Key::I),
    over(Quit, "Quit", Key::Q),
];

pub const MOUSE: &[(&str, &str)] = &[
    ("Orbit", "Drag"),
    ("Pan", "Right drag"),
    ("Zoom", "Wheel, or middle drag"),
    ("Select", "Click, or Shift+click"),
    ("Place or tie", "Pick from the shelf, then click or drag"),
    ("Move", "Drag it at time 0, or drag a handle"),
    ("Move exactly", "Type during the drag, or hold Cmd/Ctrl"),
    ("Grab a point", "Drag it after time 0. Wheel for depth"),
    ("Pin or unpin", "Cmd/Ctrl and click"),
    ("Plot or trace", "Right click the thing"),
    ("Wire", "Drag from a node's dot"),
    ("Unwire", "Drag the wire off its end"),
    ("Add a node", "Right click the graph"),
    ("Select nodes", "Drag, or Shift+click"),
    ("Reset or drive a field", "Right click its name"),
    ("Key a field", "Click its diamond"),
    ("Move or copy a key", "Drag it. With Cmd/Ctrl, it copies"),
    ("Scrub", "Drag in the timeline"),
];

pub fn all() -> impl Iterator<Item = &'static Binding> {
    MENUS.into_iter().flat_map(|(_, bindings)| bindings).chain(OF_THE_VIEWPORT)
}

/// The first binding of an action, which gives a button its label and its shortcut.
pub fn of(action: Action) -> &'static Binding {
    all().find(|binding| binding.action == action).expect("every button's action is in the table")
}

impl Binding {
    /// The shortcut, as menus and tooltips show it.
    pub fn keys_text(&self, ctx: &Context, preferences: &Preferences) -> Option<String> {
        let text = ctx.format_shortcut(&self.keys(preferences.swaps_space)?);
        Some(text.replace("OpenBracket", "[").replace("CloseBracket", "]").replace("Period", "."))
    }

    fn keys(&self, swaps_space: bool) -> Option<KeyboardShortcut> {
        match self.action {
            Play if swaps_space => Some(KeyboardShortcut::new(SHIFT, Key::Space)),
            CopyCamera if swaps_space => Some(KeyboardShortcut::new(PLAIN, Key::Space)),
            _ => self.keys,
        }
    }
}

/// Whether a text field or a dialog has the keyboard.
pub fn is_typing(ctx: &Context) -> bool {
    ctx.text_edit_focused() || ctx.memory(|memory| memory.top_modal_layer().is_some())
}

/// The actions whose keys were pressed, in order. `holds` says which scopes are in force.
pub fn pressed(ctx: &Context, swaps_space: bool, holds: impl Fn(Scope) -> bool) -> Vec<Action> {
    let is_mac = ctx.os().is_mac();
    let bound = |event: &Event| match *event {
        Event::Copy => Some(Copy),
        Event::Cut => Some(Cut),
        Event::Key { key, modifiers, pressed: true, .. } => {
            // The key that a Mac calls Delete sends Backspace.
            let key = if is_mac && key == Key::Backspace { Key::Delete } else { key };
            // Some layouts need Shift or AltGr for a digit or a bracket.
            let is_symbol =
                matches!(key.symbol_or_name().as_bytes(), [only] if !only.is_ascii_alphabetic());
            let modifiers = if is_symbol && !modifiers.command { PLAIN } else { modifiers };
            let fits = |keys: KeyboardShortcut| {
                keys.logical_key == key && modifiers.matches_exact(keys.modifiers)
            };
            let found = all().filter(|binding| {
                binding.keys(swaps_space).is_some_and(fits) && holds(binding.scope)
            });
            found.min_by_key(|binding| binding.scope).map(|binding| binding.action)
        }
        _ => None,
    };
    let mut actions = Vec::new();
    if !is_typing(ctx) {
        ctx.input_mut(|input| {
            input
                .events
                .retain(|event| bound(event).inspect(|&action| actions.push(action)).is_none())
        });
    }
    if !actions.is_empty() {
        // Without this, an arrow key would also move egui's focus, and Space would then press the
        // focused widget.
        ctx.memory_mut(|memory| memory.move_focus(egui::FocusDirection::None));
    }
    actions
}
