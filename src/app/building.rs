//! The actions of the Build menu, and the others that work on things and not on single nodes.

use std::sync::Arc;

use glam::Vec3;

use super::App;
use super::editing::{Moment, Motion, Placement, Setting, camera_of, can_move, parenting, start};
use super::viewport::{Layer, Tool, bounds_of_all};
use crate::render::View;
use crate::scene::kinds::Camera;
use crate::scene::{Node, NodeId};
use crate::timeline::Command;

impl App {
    /// Things are tied where they start, so a tool that ties goes back there.
    pub(super) fn take_tool(&mut self, tool: Tool) {
        self.viewport.tool = tool;
        if matches!(tool, Tool::Tie(_)) && !self.session.is_at_start() {
            self.session.player.send(Command::Seek(0));
            if self.session.player.status.marks.iter().any(|mark| mark.what == "edit") {
                self.session.tell("What you changed during the run is not here yet. Reset the run to start with it".into());
            }
        }
    }

    /// Copies the selection with the helpers that are its own. Over the viewport it takes what holds
    /// them too, and the copies stand beside the originals: as far as the last copy now is from its own.
    pub(super) fn duplicate(&mut self) {
        let (chosen, scene) = (self.session.selection(), self.session.scene().clone());
        let bounds =
            bounds_of_all(&self.session, &chosen).filter(|_| self.viewport.is_under_pointer);
        let holds = |node: &&Arc<Node>| {
            let mut ends =
                ["a", "b", "target"].into_iter().filter_map(|name| node.wire(name)).peekable();
            bounds.is_some()
                && node.is_carried()
                && ends.peek().is_some()
                && ends.all(|end| chosen.contains(&end))
        };
        let whole = Vec::from_iter(
            chosen.iter().copied().chain(scene.nodes().iter().filter(holds).map(|node| node.id)),
        );
        let nodes = scene.with_own_helpers(&whole);
        let (edit, copies) = scene.copies(&nodes);
        let of = |wanted: &[NodeId]| {
            Vec::from_iter(
                nodes
                    .iter()
                    .zip(&copies)
                    .filter(|own| wanted.contains(&own.0.id))
                    .map(|own| *own.1),
            )
        };
        let last = self.last_copied.take().filter(|last| last.0 == chosen);
        let right = Setting::of(self.viewport.view).right();
        self.session.draft(|draft, moment| {
            draft.apply(edit);
            let Some([centre, size]) =
                bounds.map(|bounds| [bounds.centre(), bounds.size()].map(|own| own.as_vec3()))
            else {
                return;
            };
            let beside = right * 1.2 * size.dot(right).abs().max(0.25 * size.max_element());
            let motion = Motion {
                shift: last.map_or(beside, |last| centre - last.1),
                ..Motion::none(Vec3::ZERO)
            };
            let moment = Moment { is_start: true, auto_keys: false, ..moment.clone() };
            Placement::new(draft, &of(&whole), None, moment).apply(draft, &motion);
            self.last_copied = Some((of(&chosen), centre));
        });
        self.session.select_all(of(&chosen));
        self.canvas.reveal_selection();
    }

    pub(super) fn parent(&mut self, joins: bool) {
        let mut children = self.session.selection();
        let parent = children.pop_if(|_| joins);
        let outcome = self.session.draft(|draft, moment| {
            draft.attempt(|draft| parenting::attach(draft, &children, parent, moment))
        });
        outcome.unwrap_or_else(|cause| self.session.warn(cause));
    }

    pub(super) fn start_from_here(&mut self) {
        let chosen = self.session.selection();
        let left = self.session.draft(|draft, moment| start::from_here(draft, &chosen, moment));
        self.session.reset();
        self.session.player.send(Command::Seek(0));
        if !left.is_empty() {
            self.session.warn(format!(
                "These start as before, since they are filled in or have torn: {}",
                left.join(", ")
            ));
        }
    }

    /// Gives a camera the view, or makes one that has it, and looks through it.
    pub(super) fn put_camera_at_view(&mut self, camera: Option<NodeId>) {
        let view = self.viewport.view;
        let camera = self.session.draft(|draft, moment| {
            let Some(node) = camera.and_then(|camera| draft.node(camera)) else {
                return draft.add("", &camera_of(view, Camera::default()));
            };
            let local = moment.pose(node.wire("frame")).inverse();
            let [eye, target] = [view.eye, view.target].map(|point| local.transform_point3(point));
            let new = camera_of(
                View { eye, target, up: local.transform_vector3(view.up), ..view },
                Camera::default(),
            );
            let angle = Vec3::splat(new.field_of_view);
            for (name, level) in [
                ("position", new.position),
                ("target", new.target),
                ("up", new.up),
                ("field_of_view", angle),
            ] {
                draft.set_level_at(&node, name, level, moment);
            }
            draft.update(node.id, |old: Camera| Camera { orthographic: new.orthographic, ..old });
            node.id
        });
        self.session.select(camera);
        self.viewport.look_through(Some(camera));
        if !self.viewport.shows(Layer::Guide) {
            self.viewport.toggle(Layer::Guide, &mut self.session);
        }
    }

    pub(super) fn key_selection(&mut self) {
        let (chosen, scene) = (self.session.selection(), self.session.scene().clone());
        let is_keyable =
            |id: &NodeId| scene.node(*id).is_some_and(|node| can_move(&scene, node, false));
        if !chosen.iter().any(is_keyable) {
            return self.session.warn("Nothing here has a place that keys can set. To lead a body, pin it and key the pin");
        }
        self.session.draft(|draft, moment| {
            Placement::new(draft, &chosen, None, Moment { is_start: false, ..moment.clone() })
                .key(draft)
        });
    }
}
