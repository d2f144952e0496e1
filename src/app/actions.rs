//! Does what the user asked for, by a menu, a button or a key.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use egui::{Context, ViewportCommand};

use super::App;
use super::bindings::Action;
use super::chooser::Request;
use super::editing::organise;
use super::file_actions::Destination;
use super::viewport::Tool;
use crate::export::write_still;
use crate::files;
use crate::formats::rib;
use crate::render::riding_camera;
use crate::scene::kinds::{Camera, Flock};
use crate::scene::{Document, Edit, Node, NodeId, Scene, Value, format_number};
use crate::timeline::Command;

/// The pretend file name of RON on the clipboard, which its asset paths are relative to.
const CLIPBOARD: &str = "/clipboard";

impl App {
    pub(super) fn selected_kind(&self) -> &'static str {
        self.session.scene().node(self.session.selected).map_or("", |node| node.kind.name)
    }

    pub(super) fn allows(&self, action: Action) -> bool {
        use Action::*;
        match action {
            Delete if self.keys.is_under_pointer() => true,
            Parent(true) => self.session.selection().len() > 1,
            StartFromHere => self.session.playhead() > 0,
            CameraToView => self.session.scene().active::<Camera>().next().is_some(),
            Undo => self.session.document().can_undo(),
            Redo => self.session.document().can_redo(),
            Cut | Copy | Duplicate | Rename | Delete | Mute | FrameSelection | Group | SetKey
            | Parent(false) => !self.session.selection().is_empty(),
            Export => self.export.progress().is_none(),
            DismissGhost => self.session.player.status.ghost.is_some(),
            Flocking => flocks(self.session.scene()).next().is_some(),
            Use(Tool::Lead) => !self.session.world().model.flocks.is_empty(),
            _ => true,
        }
    }

    /// Whether the action is a toggle that is on, and so has a tick in the menus.
    pub(super) fn is_on(&self, action: Action) -> bool {
        match action {
            Action::Panel(panel) => self.session.preferences.panels[panel],
            Action::Shelf => self.session.preferences.shows_shelf,
            Action::LocalAxes => self.session.preferences.has_local_axes,
            Action::Snap => self.session.preferences.snaps,
            Action::AutoKey => self.session.auto_keys,
            Action::Curves => self.keys.shows_curves,
            Action::Present => self.session.is_presenting(),
            Action::LightTheme => self.session.preferences.is_light,
            Action::Surround(own) => self.session.scene().settings().environment == own,
            Action::Show(layer) => self.viewport.shows(layer),
            Action::Use(tool) => self.viewport.tool == tool,
            Action::Laboratory => self.laboratory.is_open,
            Action::Ride => self.viewport.ride(self.session.scene()).is_some(),
            Action::Loop => self.session.loops,
            Action::Flocking => flocks(self.session.scene()).any(|flock| !flock.muted),
            _ => false,
        }
    }

    pub(super) fn perform(&mut self, ctx: &Context, action: Action) {
        if !self.allows(action) {
            return;
        }
        let (selection, scene, session) =
            (self.session.selection(), self.session.scene().clone(), &mut self.session);
        match action {
            Action::New => self.file_actions.leave_scene(Destination::New, session),
            Action::Open => self.file_actions.leave_scene(Destination::Open, session),
            Action::OpenSequence => {
                self.file_actions.leave_scene(Destination::OpenSequence, session)
            }
            Action::Gallery => self.gallery.open(),
            Action::Save => self.file_actions.save(session),
            Action::SaveAs => self.file_actions.save_as(session),
            Action::SaveTake => self.file_actions.save_take(session),
            Action::Export => self.export.ask(session, &self.viewport),
            Action::ExportCamera => {
                let view = self.viewport.view;
                self.file_actions.offer(
                    Request::saving("Export the view", &["rib"], "-camera", session),
                    move |path| {
                        files::write_whole(path, |file| {
                            rib::write_camera(file, view.eye, view.axes(), view.field_of_view)
                        })
                    },
                );
            }
            Action::Snapshot => self.snapshot(),
            Action::Quit => ctx.send_viewport_cmd(ViewportCommand::Close),
            Action::Undo => session.change(Document::undo),
            Action::Redo => session.change(Document::redo),
            Action::Add | Action::Find => {
                (session.preferences.panels[0], self.laboratory.is_open) = (true, false);
                self.canvas.open_picker(action == Action::Find);
            }
            Action::Group => {
                let group = session.draft(|draft, _| organise::group(draft, &selection));
                session.select(group);
                self.canvas.reveal_selection();
            }
            Action::Shelf => session.preferences.shows_shelf ^= true,
            Action::LocalAxes => session.preferences.has_local_axes ^= true,
            Action::Snap => session.preferences.snaps ^= true,
            Action::Parent(joins) => self.parent(joins),
            Action::StartFromHere => self.start_from_here(),
            Action::CameraFromView => self.put_camera_at_view(None),
            Action::CameraToView => {
                let cameras = scene.active::<Camera>().map(|(node, _)| node.id);
                let camera = cameras.min_by_key(|&camera| camera != session.selected);
                self.put_camera_at_view(camera);
            }
            Action::SetKey => self.key_selection(),
            Action::AutoKey => session.auto_keys ^= true,
            Action::Curves => self.keys.shows_curves ^= true,
            Action::Cut => [Action::Copy, Action::Delete]
                .into_iter()
                .for_each(|action| self.perform(ctx, action)),
            Action::Copy => ctx.copy_text(scene.excerpt(&selection).to_ron(CLIPBOARD)),
            Action::Paste => ctx.send_viewport_cmd(ViewportCommand::RequestPaste),
            Action::Duplicate => self.duplicate(),
            Action::Rename => (session.preferences.panels[1], session.wants_rename) = (true, true),
            Action::Delete if self.keys.is_under_pointer() => self.keys.delete_pointed(session),
            Action::Delete if self.viewport.is_under_pointer => {
                session.draft(|draft, _| organise::remove_whole(draft, &selection))
            }
            Action::Delete => {
                session.edit(Edit::Many(selection.into_iter().map(Edit::Remove).collect()))
            }
            Action::Mute => {
                let mute = scene.node(session.selected).is_some_and(|node| !node.muted);
                session.edit(Edit::Many(
                    selection.into_iter().map(|node| Edit::Mute(node, mute)).collect(),
                ));
            }
            Action::SelectAll => {
                session.select_all(scene.nodes().iter().map(|node| node.id).collect())
            }
            Action::Tidy => {
                session.edit(scene.layout(true));
                self.canvas.fit();
            }
            Action::Preferences => self.shows_preferences ^= true,
            Action::Panel(panel) => session.preferences.panels[panel] ^= true,
            Action::Present => {
                (session.preferences.is_presenting, session.presents_lesson) =
                    (!session.is_presenting(), false);
                self.viewport.invalidate();
            }
            Action::Surround(environment) => {
                let settings =
                    session.scene().node(NodeId::SETTINGS).expect("every scene has them");
                session.edit(settings.setting("environment", Value::Choice(environment as usize)));
            }
            Action::LightTheme => {
                session.preferences.is_light ^= true;
                super::theme::choose(ctx, session.preferences.is_light);
                self.viewport.invalidate();
            }
            Action::Sweep => (self.laboratory.is_open, self.laboratory.sweeps) = (true, true),
            Action::FitGraph => self.canvas.fit(),
            Action::ResetView => {
                let selected = scene.node(session.selected).filter(|node| node.is::<Camera>());
                self.viewport.look_through(selected.map(|camera| camera.id));
            }
            Action::Ride => self.toggle_ride(),
            Action::FrameSelection => self.viewport.frame(&selection, session),
            Action::FrameAll => self.viewport.frame(&[], session),
            Action::LookAlong(axis) => self.viewport.look_along(axis),
            Action::CopyCamera => self.copy_camera(ctx),
            Action::Show(layer) => self.viewport.toggle(layer, session),
            Action::Use(tool) => self.take_tool(tool),
            Action::Nudge(field, factor) => self.nudge(field, factor),
            Action::Play => session.player.send(Command::TogglePlay),
            Action::Step(steps) => session.player.send(Command::Step(steps)),
            Action::Rewind => session.player.send(Command::Seek(0)),
            Action::Reset => session.reset(),
            Action::Mark(which) => session.mark(which, session.world().time().max(0.0)),
            Action::Loop => session.loops ^= true,
            Action::Flocking => {
                let mute = flocks(&scene).any(|flock| !flock.muted);
                session.edit(Edit::Many(
                    flocks(&scene).map(|flock| Edit::Mute(flock.id, mute)).collect(),
                ));
                session.tell(format!("Flocking is {}", if mute { "off" } else { "on" }));
            }
            Action::DismissGhost => session.player.send(Command::DismissGhost),
            Action::Laboratory => self.laboratory.is_open ^= true,
            Action::Help => self.shows_help ^= true,
        }
    }

    pub(super) fn paste(&mut self, text: &str) {
        match Scene::from_ron(text, CLIPBOARD) {
            Ok(scene) => {
                let nodes = Vec::from_iter(scene.in_dependency_order().into_iter().cloned());
                let (edit, copies) = self.session.scene().copies(&nodes);
                self.session.edit(edit);
                self.session.select_all(copies);
                self.canvas.reveal_selection();
            }
            Err(error) => self.session.warn(format!(
                "Only nodes or a scene can be pasted here: {}",
                error.to_string().trim_start_matches('/')
            )),
        }
    }

    /// Adds a camera on the first particle and looks through it, or takes that camera away again.
    fn toggle_ride(&mut self) {
        let session = &mut self.session;
        if let Some(camera) = self.viewport.ride(session.scene()) {
            return session.edit(Edit::Remove(camera));
        }
        let camera = match riding_camera(session.scene(), &session.world().model) {
            Ok(camera) => camera,
            Err(cause) => return session.warn(cause),
        };
        self.viewport.ride_on(session.add_and_replay(&camera));
    }

    fn nudge(&mut self, field: &str, factor: f32) {
        let Some(node) = self.session.scene().node(self.session.selected).cloned() else { return };
        let Some(&Value::Number(value)) = node.value(field) else {
            return self.session.warn(format!(
                "A signal drives the {field} of `{}`: change that instead",
                node.name
            ));
        };
        self.session.edit(node.setting(field, Value::Number(value * factor)));
        if self.session.notice.is_none() {
            self.session.tell(format!(
                "The {field} of `{}` is {}",
                node.name,
                format_number(value * factor)
            ));
        }
    }

    fn snapshot(&mut self) {
        let mut names = (1..).map(|number| PathBuf::from(format!("image{number}.jpg")));
        let path = names.find(|path| path.symlink_metadata().is_err()).unwrap_or_default();
        match self.viewport.snapshot(&self.session).map(|picture| write_still(&path, &picture)) {
            Some(Ok(())) => self
                .session
                .tell(format!("Saved {}", std::path::absolute(&path).unwrap_or(path).display())),
            Some(Err(error)) => self.session.warn(error),
            None => self.session.warn("There is no picture to save"),
        }
    }

    /// Prints and copies the view as a `.scn` camera line: the eye, the direction, up, half the
    /// field of view, and the near and far distances.
    fn copy_camera(&mut self, ctx: &Context) {
        let (view, [_, up, ahead]) = (self.viewport.view, self.viewport.view.axes());
        let projection =
            glam::vec3(view.field_of_view / 2.0, 0.01 * view.distance(), 100.0 * view.distance());
        let line = format!(
            "camera {}",
            [view.eye, ahead, up, projection]
                .map(|part| part.to_array().map(format_number).join(" "))
                .join("  ")
        );
        writeln!(std::io::stdout(), "{line}").ok();
        self.session.tell(format!("Copied {line}"));
        ctx.copy_text(line);
    }
}

fn flocks(scene: &Scene) -> impl Iterator<Item = &Arc<Node>> {
    scene.nodes().iter().filter(|node| node.is::<Flock>())
}
