//! The tools from the shelf: turns a click or a drag into the spots where a thing or a tie is made.

use egui::{Align2, CursorIcon, Painter, PointerButton, Pos2, Response, Shape, Stroke, vec2};
use glam::Vec3;

use super::pointer::{Tool, press};
use super::projection::Projection;
use super::{extent, pick};
use crate::app::editing::{On, Setting, Spot, Thing};
use crate::app::session::Session;
use crate::app::theme;
use crate::scene::kinds::{Ball, RigidBody};
use crate::sim::Identity;
use crate::timeline::Command;

/// The grid can be pointed at up to this many times as far away as the view's target.
const GRID_REACH: f32 = 2.5;

/// A drag of fewer UI points is a click.
const LEAST_DRAG: f32 = 6.0;

#[derive(Default)]
pub struct Making {
    /// Where the button went down.
    pressed: Option<Pos2>,
    /// The first spot, and during a drag the second.
    spots: Option<(Spot, Option<Spot>)>,
    /// Whether a tool has just been dragged from the shelf and let go.
    pub is_dropped: bool,
}

struct Pointing<'a> {
    projection: &'a Projection,
    session: &'a Session,
}

impl Pointing<'_> {
    /// What is seen at `pointer`, or else the air beside `near`.
    fn spot(&self, pointer: Pos2, near: Vec3, from: Option<&Spot>) -> Spot {
        let (world, view) = (self.session.world(), self.projection.view);
        let is_in_reach = |point: &Vec3| view.depth(*point) < GRID_REACH * view.distance();
        let has_ground = || extent::shapes(world).any(|placed| placed.shape.bounds().is_none());
        let grid = || {
            let point =
                self.projection.on_plane(pointer, Vec3::ZERO, Vec3::Y).filter(is_in_reach)?;
            (!has_ground()).then(|| Spot { on: On::Grid, ..Spot::in_the_air(point.with_y(0.0)) })
        };
        pick::spot(world, pointer, self.projection, from.and_then(Spot::node))
            .filter(|spot| !spot.is_background() || is_in_reach(&spot.point))
            .or_else(grid)
            .unwrap_or_else(|| Spot::in_the_air(self.projection.in_the_air(pointer, near)))
    }

    /// The same for the end of a tie. The floor counts only where it is in front of the air.
    fn end(&self, pointer: Pos2, near: Vec3, from: Option<&Spot>) -> Spot {
        let (spot, air) =
            (self.spot(pointer, near, from), self.projection.in_the_air(pointer, near));
        let is_behind = self.projection.view.depth(spot.point) > self.projection.view.depth(air);
        if spot.is_background() && is_behind { Spot::in_the_air(air) } else { spot }
    }

    /// Where a tie takes hold of a spot, which for a ball is its centre.
    fn middle(&self, spot: &Spot) -> Vec3 {
        let is_ball = |own: &Identity| {
            self.session.scene().node(own.node).is_some_and(|node| node.is::<Ball>())
        };
        let centre = spot
            .particle()
            .filter(is_ball)
            .and_then(|own| extent::position(self.session.world(), own));
        centre.unwrap_or(spot.point)
    }

    /// A spot on a thing, raised to the height of its top.
    fn above(&self, spot: Spot) -> Spot {
        let bounds = spot
            .node()
            .filter(|_| !spot.is_background())
            .and_then(|node| extent::bounds(self.session, node));
        Spot {
            point: bounds.map_or(spot.point, |bounds| spot.point.with_y(bounds.high.y as f32)),
            ..spot
        }
    }

    /// The middle of the top of the stack of boxes that a spot is on.
    fn on_top(&self, mut spot: Spot) -> Spot {
        let is_box =
            |node| self.session.scene().node(node).is_some_and(|node| node.is::<RigidBody>());
        let mut boxes = Vec::from_iter(
            extent::rigid_bodies(self.session.world()).filter(|placed| is_box(placed.node)),
        );
        boxes.sort_by(|a, b| a.bounds().low.y.total_cmp(&b.bounds().low.y));
        let mut is_climbing = false;
        for placed in boxes {
            let bounds = placed.bounds();
            let above = spot.point.as_dvec3() + glam::DVec3::Y * bounds.size().y / 2.0;
            let is_next = is_climbing && (bounds.low.cmple(above) & above.cmple(bounds.high)).all();
            // A plank or a table is pointed at for a place on it.
            let is_block = bounds.size().max_element() < 3.0 * bounds.size().y;
            if is_block && (is_next || placed.on == spot.on) {
                let point = bounds.centre().with_y(bounds.high.y).as_vec3();
                (spot, is_climbing) = (Spot { point, normal: Vec3::Y, on: placed.on }, true);
            }
        }
        spot
    }

    /// The spots of a click at `from`, or of a drag from there to `to`.
    fn spots(&self, tool: Tool, from: Pos2, to: Option<Pos2>) -> (Spot, Option<Spot>) {
        // The air that is drawn in is beside what was last made or selected.
        let selected = extent::bounds_of_all(self.session, &self.session.selection());
        let near = selected.map_or(self.projection.view.target, |bounds| bounds.centre().as_vec3());
        let placed = if let Tool::Make(thing) = tool { Some(thing) } else { None };
        let Some(thing) = placed.filter(|thing| !thing.is_instrument()) else {
            let first = self.end(from, near, None);
            let second = to.map(|to| self.end(to, self.middle(&first), Some(&first)));
            let held = second.filter(|second| first.on == On::Air && !second.is_background());
            let beside =
                |held: Spot| Spot::in_the_air(self.projection.in_the_air(from, self.middle(&held)));
            return (held.map_or(first, beside), second);
        };
        let pointed = self.spot(from, near, None);
        let first = match thing {
            Thing::Box => self.on_top(pointed),
            Thing::Cloth => self.above(pointed),
            _ => pointed,
        };
        let second = |to: Pos2| {
            let air = self.projection.in_the_air(to, pointed.point) + (first.point - pointed.point);
            if thing.is_drawn_upright() {
                return air;
            }
            let other =
                Some(self.spot(to, first.point, None)).filter(|other| !other.is_background());
            let level = || {
                self.projection
                    .on_plane(to, first.point, Vec3::Y)
                    .filter(|_| first.is_background() && first.on != On::Air)
            };
            other.map(|other| other.point).or_else(level).unwrap_or(air).with_y(first.point.y)
        };
        (first, to.map(|to| Spot::in_the_air(second(to))))
    }
}

impl Making {
    /// Returns true if something was made.
    pub fn interact(
        &mut self,
        response: &Response,
        projection: &Projection,
        tool: Tool,
        session: &mut Session,
    ) -> bool {
        let is_dropped = std::mem::take(&mut self.is_dropped) && response.contains_pointer();
        let is_released = response.clicked() || response.drag_stopped_by(PointerButton::Primary);
        let is_held = response.is_pointer_button_down_on();
        self.pressed = press(response).or(self.pressed).filter(|_| is_held || is_released);
        let pointer = response.ctx.pointer_interact_pos();
        let pointer = pointer
            .filter(|_| tool.makes() && (self.pressed.is_some() || response.contains_pointer()));
        self.spots = pointer.map(|pointer| {
            response.ctx.set_cursor_icon(CursorIcon::Crosshair);
            let from = self.pressed.unwrap_or(pointer);
            let to = Some(pointer).filter(|to| to.distance(from) > LEAST_DRAG);
            Pointing { projection, session }.spots(tool, from, to)
        });
        let Some((from, to)) = self.spots.filter(|_| is_released || is_dropped) else {
            return false;
        };
        let (setting, is_start) = (Setting::of(projection.view), session.is_at_start());
        let made = match tool {
            Tool::Make(thing) => {
                Ok(session.draft(|draft, _| thing.add(draft, &from, to, &setting)))
            }
            Tool::Tie(tie) if is_start => {
                session.draft(|draft, moment| tie.add(draft, from, to, &setting, moment))
            }
            _ => {
                session.player.send(Command::Seek(0));
                Err(
                    "Things are tied where they start, so the run has gone back there. Tie them now",
                )
            }
        };
        self.pressed = None;
        made.map(|node| session.select(node)).map_err(|hint| session.warn(hint)).is_ok()
    }

    /// Marks the spots, each with its height above the ground, and says what the last one is on.
    pub fn paint(&self, painter: &Painter, projection: &Projection, session: &Session) {
        let Some((from, to)) = self.spots else { return };
        for spot in [from].into_iter().chain(to) {
            let Some(at) = projection.project(spot.point) else { continue };
            if let Some(foot) =
                projection.project(spot.point.with_y(0.0)).filter(|_| spot.on == On::Air)
            {
                let foot = foot.clamp(projection.rect.min, projection.rect.max);
                painter.extend(Shape::dashed_line(
                    &[at, foot],
                    Stroke::new(1.0, theme::faint()),
                    3.0,
                    4.0,
                ));
                painter.circle_filled(foot, 2.0, theme::faint());
            }
            painter.circle_stroke(at, 6.0, (4.0, theme::canvas()));
            painter.circle_stroke(at, 6.0, (2.0, theme::accent()));
        }
        let last = to.unwrap_or(from);
        projection.line(painter, [from.point, last.point], (2.0, theme::accent()));
        let name = last
            .node()
            .and_then(|node| session.scene().node(node))
            .map(|node| node.name.to_string());
        let length =
            to.map(|to| format!("{} m", theme::figure(to.point.distance(from.point).into())));
        let text = Vec::from_iter(length.into_iter().chain(name)).join(", to ");
        if let Some(at) = projection.project(last.point).filter(|_| !text.is_empty()) {
            theme::tag(painter, at + vec2(14.0, -10.0), Align2::LEFT_BOTTOM, text, theme::text());
        }
    }
}
