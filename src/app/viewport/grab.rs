//! Takes hold of a point with the mouse, to drag it parallel to the screen, or to pin it.

use egui::{CursorIcon, Painter, PointerButton, Pos2, Rect, Response, Stroke};
use glam::{Vec2, Vec3};

use crate::app::session::Session;
use crate::app::{starter, theme};
use crate::render::View;
use crate::scene::kinds::Source;
use crate::sim::{Grip, Group, GroupModel, Identity, Origin, World};
use crate::timeline::Command;

/// How near the pointer must be to a particle, in points of the screen.
const REACH: f32 = 14.0;

/// The same for a source's particles, so that most drags across a jet still turn the view.
const JET_REACH: f32 = 2.5;

/// Of a larger group, only this many particles can be grabbed: looking at each takes time.
const MOST_SEARCHED: usize = 300_000;

#[derive(Default)]
pub struct Hand {
    /// The particle that is held, or that a press would take.
    near: Option<Identity>,
    /// While one is held: its depth in metres, and where it was last put.
    holding: Option<(f32, Vec3)>,
}

fn size(rect: Rect) -> Vec2 {
    Vec2::new(rect.width(), rect.height())
}

fn on_screen(point: Vec3, rect: Rect, view: &View) -> Option<Pos2> {
    view.project(point, size(rect)).map(|pixel| rect.min + egui::vec2(pixel.x, pixel.y))
}

fn position(world: &World, particle: Identity) -> Option<Vec3> {
    world.find(particle).map(|(group, index)| world.groups[group].position(index))
}

impl Hand {
    /// True while it holds something, and the pointer is not the camera's.
    pub fn reach(&mut self, response: &Response, view: &View, session: &mut Session) -> bool {
        let (pressed, down, wheel, origin) = response.ctx.input(|input| {
            let pointer = &input.pointer;
            (
                pointer.button_pressed(PointerButton::Primary),
                pointer.primary_down(),
                input.smooth_scroll_delta().y,
                pointer.press_origin(),
            )
        });
        let could_be_click = response.ctx.input(|input| input.pointer.could_any_button_be_click());
        if self.holding.is_none() {
            let pointer = if pressed {
                origin
            } else {
                response.hover_pos().filter(|_| !response.is_pointer_button_down_on())
            };
            self.near =
                pointer.and_then(|pointer| nearest(session.world(), pointer, response.rect, view));
            let point = self.near.and_then(|particle| position(session.world(), particle));
            self.holding = point
                .filter(|_| pressed && response.is_pointer_button_down_on())
                .map(|point| (view.depth(point), Vec3::NAN));
        }
        match (&mut self.holding, self.near.zip(response.ctx.pointer_latest_pos())) {
            (Some((depth, last)), Some((particle, pointer))) if down => {
                *depth *= libm::expf(wheel / 1000.0);
                let pixel = pointer - response.rect.min;
                let target =
                    view.unproject(Vec2::new(pixel.x, pixel.y), *depth, size(response.rect));
                // Until it is a drag it may be a click, which must not start a new future.
                if !could_be_click && std::mem::replace(last, target) != target {
                    session.player.send(Command::Grip(Some(Grip { particle, target })));
                }
            }
            (Some(_), _) => {
                session.player.send(Command::Grip(None));
                let is_lasting = |point: &Identity| {
                    session.scene().node(point.node).is_some_and(|node| !node.is::<Source>())
                };
                if let Some(point) = self.near.filter(|_| response.clicked()).filter(is_lasting) {
                    let pins: Vec<_> = session.world().pins_on(point.node).collect();
                    session.edit(starter::toggle_pin(session.scene(), point, &pins));
                }
                self.holding = None;
                return true;
            }
            (None, _) => {}
        }
        if self.near.is_some() {
            response.ctx.set_cursor_icon(if self.holding.is_some() {
                CursorIcon::Grabbing
            } else {
                CursorIcon::Grab
            });
        }
        self.holding.is_some()
    }

    /// Marks the pins, the particle under the pointer, and the grip, also when that is a replay.
    pub fn paint(&self, painter: &Painter, rect: Rect, view: &View, world: &World) {
        let shown = |particle| on_screen(position(world, particle)?, rect, view);
        for at in world
            .pinned()
            .filter_map(|(group, index)| on_screen(world.groups[group].position(index), rect, view))
        {
            painter.circle(at, 3.0, theme::TEXT, (1.0, theme::CANVAS));
        }
        if let Some(at) = self.near.and_then(shown) {
            painter.circle_stroke(at, 6.0, Stroke::new(2.0, theme::ACCENT));
        }
        if let Some((at, hand)) =
            world.grip.and_then(|grip| shown(grip.particle).zip(on_screen(grip.target, rect, view)))
        {
            painter.line_segment([at, hand], Stroke::new(1.0, theme::ACCENT));
            painter.circle_filled(at, 5.0, theme::ACCENT);
        }
    }
}

/// The particle near the pointer, or the nearest corner of a face that is under it. Of several,
/// one in front is preferred.
fn nearest(world: &World, pointer: Pos2, rect: Rect, view: &View) -> Option<Identity> {
    let best_of = |(model, group): (&GroupModel, &Group)| {
        let from_pointer = |index: usize| {
            on_screen(group.position(index), rect, view).map_or(egui::Vec2::NAN, |at| at - pointer)
        };
        let offsets: Vec<_> = (0..group.len().min(MOST_SEARCHED)).map(from_pointer).collect();
        let reach = if matches!(model.origin, Origin::Source(..)) { JET_REACH } else { REACH };
        let near = (0..offsets.len()).filter(|&index| offsets[index].length() < reach);
        let is_under = |&&[a, b, c]: &&[u32; 3]| {
            let turn = |from: u32, to: u32| {
                Some(offsets.get(from as usize)?.rot90().dot(*offsets.get(to as usize)?))
            };
            let turns = [turn(a, b), turn(b, c), turn(c, a)].map(|turn| turn.unwrap_or(0.0));
            turns.iter().all(|&turn| turn > 0.0) || turns.iter().all(|&turn| turn < 0.0)
        };
        let corners = group
            .fabric
            .iter()
            .flat_map(|fabric| &fabric.triangles)
            .filter(is_under)
            .flatten()
            .map(|&corner| corner as usize);
        let cost = |index: usize| {
            offsets[index].length() + 100.0 * view.depth(group.position(index)) / view.distance()
        };
        let index = near.chain(corners).min_by(|&a, &b| cost(a).total_cmp(&cost(b)))?;
        Some((cost(index), Identity { node: model.recipe.node().id, birth: group.births[index] }))
    };
    world
        .model
        .groups
        .iter()
        .zip(&world.groups)
        .filter_map(best_of)
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, particle)| particle)
}
