//! The keys on the timeline: a lane of diamonds, and a view of their curves.

mod curves;
mod lane;

use std::sync::Arc;

use egui::{Rect, Ui};

use super::session::Session;
use super::time_axis::Axis;
use crate::scene::kinds::{Ease, Keyframes};
use crate::scene::{Node, Scene};
use curves::Curves;
use lane::Lane;

#[derive(Default)]
pub struct KeyEditor {
    /// Whether the curves take the place of the plots.
    pub shows_curves: bool,
    lane: Lane,
    curves: Curves,
}

const EASES: [(Ease, &str); 4] = [
    (Ease::Smooth, "Passes through without stopping"),
    (Ease::Rest, "Slows to a stop here"),
    (Ease::Linear, "Has straight lines on both sides"),
    (Ease::Hold, "Keeps its value until the next key"),
];

/// The tracks that drive the selection, or all of them if there are none of those.
fn tracks(session: &Session) -> Vec<Arc<Node>> {
    let scene = session.scene();
    let all = Vec::from_iter(scene.active::<Keyframes>().map(|(node, _)| node.clone()));
    if all.is_empty() {
        return all;
    }
    let mut own = scene.with_helpers(&session.selection());
    own.retain(|node| node.is::<Keyframes>() && !node.muted);
    if own.is_empty() { all } else { own }
}

/// The time of the scene's last key, in seconds.
pub fn last_time(scene: &Scene) -> f64 {
    let last =
        |(_, track): (_, Keyframes)| track.keys.iter().map(|key| key.time).fold(0.0, f32::max);
    scene.active::<Keyframes>().map(last).fold(0.0, f32::max).into()
}

/// The time of the step that is nearest to a place on the axis.
fn time_at(x: f32, axis: Axis, session: &Session) -> f32 {
    let step = session.scene().settings().step;
    ((axis.time(x) / step).round() * step) as f32
}

impl KeyEditor {
    pub fn lane_ui(&mut self, ui: &Ui, rect: Rect, axis: Axis, session: &mut Session) {
        self.lane.ui(ui, rect, axis, &tracks(session), session);
    }

    pub fn curves_ui(&mut self, ui: &mut Ui, rect: Rect, axis: Axis, session: &mut Session) {
        self.curves.ui(ui, rect, axis, &tracks(session), session);
    }

    /// Whether the pointer is on a key, which Delete then removes.
    pub fn is_under_pointer(&self) -> bool {
        self.lane.pointed.is_some() || self.shows_curves && self.curves.pointed.is_some()
    }

    pub fn delete_pointed(&mut self, session: &mut Session) {
        let of_curve = self.curves.pointed.take().filter(|_| self.shows_curves);
        let rows = self.lane.pointed.take().unwrap_or_else(|| Vec::from_iter(of_curve));
        session.draft(|draft, moment| draft.remove_keys(&rows, moment.time));
    }
}
