//! The actions of the Build menu, and the others that work on things and not on single nodes.

use glam::Vec3;

use super::App;
use super::editing::{Moment, Motion, Placement, camera_of, can_move, parenting, start};
use super::viewport::{Layer, Tool, bounds_of_all};
use crate::render::View;
use crate::scene::NodeId;
use crate::scene::kinds::Camera;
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

    /// Copies the selection with the helpers that are its own. Over the viewport, the copies stand
    /// beside the originals.
    pub(super) fn duplicate(&mut self) {
        let (chosen, scene) = (self.session.selection(), self.session.scene().clone());
        let nodes = scene.with_own_helpers(&chosen);
        let (edit, copies) = scene.copies(&nodes);
        let of_chosen = nodes.iter().zip(copies).filter(|(node, _)| chosen.contains(&node.id));
        let copies = Vec::from_iter(of_chosen.map(|(_, copy)| copy));
        let bounds =
            bounds_of_all(&self.session, &chosen).filter(|_| self.viewport.is_under_pointer);
        let right = self.viewport.view.axes()[0];
        let axis = right.abs().max_position();
        self.session.draft(|draft, moment| {
            draft.apply(edit);
            if let Some(size) = bounds.map(|bounds| bounds.size().as_vec3()) {
                let gap = 1.2 * size[axis].max(0.25 * size.max_element()) * right[axis].signum();
                let motion = Motion { shift: Vec3::AXES[axis] * gap, ..Motion::none(Vec3::ZERO) };
                let moment = Moment { is_start: true, auto_keys: false, ..moment.clone() };
                Placement::new(draft, &copies, None, moment).apply(draft, &motion);
            }
        });
        self.session.select_all(copies);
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
