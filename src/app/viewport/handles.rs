//! Offers the pointer the gizmo, the knobs and the things themselves, and runs the drag of one.

use std::sync::Arc;

use egui::{Align2, CursorIcon, Event, Key, Painter, Pos2, Rect, Response, StrokeKind, vec2};

use super::drag::{Drag, Handle};
use super::gizmo::{Gizmo, PICK_RADIUS};
use super::knobs::{self, Knob, Track};
use super::pick::Hit;
use super::pointer::{Tool, aim, press};
use super::projection::Projection;
use crate::app::editing::{On, can_move};
use crate::app::session::Session;
use crate::app::theme;
use crate::scene::kinds::Particles;
use crate::scene::{Document, Scene};

/// A knob that sets a size is hidden if it is fewer UI points than this from the middle, where it
/// would be in the way of dragging the thing. The Scale tool shows them all.
const LEAST_KNOB_GAP: f32 = 22.0;

#[derive(Default)]
pub struct Handles {
    gizmo: Option<Gizmo>,
    knobs: Vec<(Pos2, Knob)>,
    hovered: Option<Handle>,
    /// With the scene as it was before.
    drag: Option<(Drag, Arc<Scene>)>,
    /// Whether Enter or Escape has ended a drag whose button is still down.
    is_spent: bool,
}

/// Selects what was hit, and the row of a listed particle, or during a run the number of any.
pub fn select(hit: Hit, session: &mut Session) {
    session.select(hit.node);
    let is_listed = session.scene().node(hit.node).is_some_and(|node| node.is::<Particles>());
    session.selected_row = hit
        .spot
        .particle()
        .filter(|_| is_listed || !session.is_at_start())
        .map(|particle| particle.birth as usize);
}

/// Whether a drag from here moves the thing. Once the run is under way, most drags on scenery should
/// turn the view, so it must be selected first.
fn is_draggable(hit: &Hit, session: &Session) -> bool {
    let (scene, is_start) = (session.scene(), session.is_at_start());
    scene.node(hit.node).is_some_and(|node| can_move(scene, node, is_start))
        && match hit.spot.on {
            On::Surroundings(_) => false,
            On::Air => true,
            _ => is_start || session.selection().contains(&hit.node),
        }
}

impl Handles {
    pub fn is_dragging(&self) -> bool {
        self.drag.is_some()
    }

    /// True while the pointer is on a handle, or drags something. `under` finds what is at a place.
    pub fn interact(
        &mut self,
        response: &Response,
        projection: &Projection,
        tool: Tool,
        session: &mut Session,
        under: impl Fn(&Session, Pos2) -> Option<Hit>,
    ) -> bool {
        self.gizmo = Gizmo::of(session, tool);
        let middle = self.gizmo.as_ref().and_then(|gizmo| projection.project(gizmo.pivot));
        let is_clear = |(at, knob): &(Pos2, Knob)| {
            middle.is_some_and(|middle| {
                !matches!(knob.track, Track::Line { .. })
                    || middle.distance(*at) > LEAST_KNOB_GAP
                    || tool == Tool::Scale
            })
        };
        let placed = knobs::of_selection(session)
            .into_iter()
            .filter_map(|knob| Some((projection.project(knob.at)?, knob)));
        self.knobs = placed.filter(is_clear).filter(|_| tool != Tool::Rotate).collect();
        self.hovered = aim(response).and_then(|pointer| self.handle_at(pointer, projection));

        let is_plain = response.ctx.input(|input| !input.modifiers.shift);
        if let Some(from) = press(response).filter(|_| tool.transforms() && is_plain) {
            let handle = self.hovered.clone().or_else(|| {
                let hit = under(session, from).filter(|hit| is_draggable(hit, session))?;
                if !session.selection().contains(&hit.node) || session.selected_row.is_some() {
                    select(hit, session);
                }
                Some(Handle::Thing(hit.spot.point))
            });
            let drag = Gizmo::of(session, tool)
                .zip(handle)
                .map(|(gizmo, handle)| Drag::new(gizmo, handle, from, session));
            self.drag = drag.map(|drag| (drag, session.scene().clone()));
        }
        self.run_drag(response, projection, session);
        let is_active = self.hovered.is_some() || self.drag.is_some() || self.is_spent;
        if is_active {
            response.ctx.set_cursor_icon(CursorIcon::Move);
        }
        is_active
    }

    fn handle_at(&self, pointer: Pos2, projection: &Projection) -> Option<Handle> {
        let gap = |knob: &&(Pos2, Knob)| knob.0.distance(pointer);
        let knob = self
            .knobs
            .iter()
            .min_by(|a, b| gap(a).total_cmp(&gap(b)))
            .filter(|knob| gap(knob) < PICK_RADIUS);
        let axis = || self.gizmo.as_ref()?.axis_at(pointer, projection).map(Handle::Axis);
        knob.map(|knob| Handle::Knob(knob.1.clone())).or_else(axis)
    }

    fn run_drag(&mut self, response: &Response, projection: &Projection, session: &mut Session) {
        let is_down = response.ctx.input(|input| input.pointer.primary_down());
        self.is_spent &= is_down;
        let Some((drag, before)) = &mut self.drag else { return };
        let (events, inverts, is_drag) = response.ctx.input(|input| {
            (input.events.clone(), input.modifiers.command, input.pointer.is_decidedly_dragging())
        });
        events.iter().for_each(|event| drag.type_in(event));
        let is_pressed = |wanted| {
            events.iter().any(
                |event| matches!(event, &Event::Key { key, pressed: true, .. } if key == wanted),
            )
        };
        if let Some(pointer) = response.ctx.pointer_interact_pos().filter(|_| is_drag) {
            drag.follow(pointer, session.preferences.snaps != inverts, projection, session);
        }
        if is_pressed(Key::Escape) && before != session.scene() {
            session.change(Document::undo);
        }
        if !is_down || is_pressed(Key::Escape) || is_pressed(Key::Enter) {
            (self.drag, self.is_spent) = (None, is_down);
        }
    }

    pub fn paint(&self, painter: &Painter, projection: &Projection) {
        let drag = self.drag.as_ref().map(|drag| &drag.0);
        let active = drag.map(|drag| &drag.handle).or(self.hovered.as_ref());
        let axis = if let Some(&Handle::Axis(axis)) = active { Some(axis) } else { None };
        // The gizmo keeps up with the pointer, also where the run takes a while to.
        let moved = drag.filter(|drag| !matches!(drag.handle, Handle::Knob(_)));
        let moved = moved.map(|drag| Gizmo {
            pivot: drag.gizmo.pivot + drag.motion.shift,
            ..drag.gizmo.clone()
        });
        if let Some(gizmo) = moved.as_ref().or(self.gizmo.as_ref()) {
            gizmo.paint(painter, projection, axis);
        }
        for (at, knob) in &self.knobs {
            let is_active = matches!(active, Some(Handle::Knob(held)) if held.at == knob.at);
            let area =
                Rect::from_center_size(*at, egui::Vec2::splat(if is_active { 9.0 } else { 6.0 }));
            painter.rect(area, 1.0, theme::accent(), (1.0, theme::canvas()), StrokeKind::Outside);
        }
        if let Some((drag, at)) =
            drag.filter(|drag| !drag.readout.is_empty()).zip(painter.ctx().pointer_latest_pos())
        {
            theme::tag(
                painter,
                at + vec2(16.0, -12.0),
                Align2::LEFT_BOTTOM,
                &drag.readout,
                theme::text(),
            );
        }
    }
}
