//! Grabs a particle or a point of a rigid body with the mouse, to drag it parallel to the screen or
//! to pin it.

use egui::{CursorIcon, Painter, Pos2, Response, Stroke};
use glam::Vec3;

use super::pick;
use super::pointer::press;
use super::projection::Projection;
use crate::app::session::Session;
use crate::app::{templates, theme};

use crate::scene::kinds::Source;
use crate::sim::{Grip, Group, GroupModel, Identity, Origin, World};

/// How near the pointer must be to a particle, in UI points.
const PICK_RADIUS: f32 = 14.0;

/// The same for a source's particles, so that most drags across a jet still turn the view.
const JET_PICK_RADIUS: f32 = 2.5;

/// Only this many particles of a group can be picked, since picking is a linear search.
const MOST_SEARCHED: usize = 300_000;

#[derive(Default)]
pub struct Grab {
    /// The particle that is held, or else the one under the pointer.
    near: Option<Spot>,
    /// The view depth of the held particle, in metres. `None` if none is held.
    holding: Option<f32>,
}

/// A particle, and on a rigid body a point from its centre in its own axes.
type Spot = (Identity, Vec3);

fn position(world: &World, (particle, offset): Spot) -> Option<Vec3> {
    let (group, index) =
        world.find(particle).map(|(group, index)| (&world.groups[group], index))?;
    Some(
        group.position(index)
            + group.rigid().map_or(Vec3::ZERO, |rigid| rigid.rotation.as_quat() * offset),
    )
}

impl Grab {
    /// Handles the pointer. Returns true if it used it, in which case the camera must not move. A
    /// new grab starts only if `is_free`.
    pub fn interact(
        &mut self,
        response: &Response,
        projection: &Projection,
        is_free: bool,
        session: &mut Session,
    ) -> bool {
        let (down, wheel, could_be_click) = response.ctx.input(|input| {
            (
                input.pointer.primary_down(),
                input.smooth_scroll_delta().y,
                input.pointer.could_any_button_be_click(),
            )
        });
        if self.holding.is_none() {
            let pointer = press(response)
                .or(response.hover_pos().filter(|_| !response.is_pointer_button_down_on()));
            self.near = pointer
                .filter(|_| is_free)
                .and_then(|pointer| nearest(session.world(), pointer, projection));
            let point = self.near.and_then(|particle| position(session.world(), particle));
            self.holding = point
                .filter(|_| press(response).is_some())
                .map(|point| projection.view.depth(point));
        }
        match (&mut self.holding, self.near.zip(response.ctx.pointer_latest_pos())) {
            (Some(depth), Some(((particle, offset), pointer))) if down => {
                *depth *= libm::expf(wheel / 1000.0);
                // Wait until this is surely a drag: a grip is logged as an input, and a click must
                // not branch the run.
                if !could_be_click {
                    session.hold(|interaction| {
                        interaction.grip = Some(Grip {
                            particle,
                            offset,
                            target: projection.unproject(pointer, *depth),
                        })
                    });
                }
            }
            (holding, _) if holding.is_some() || response.clicked() => {
                *holding = None;
                session.hold(|interaction| interaction.grip = None);
                return !response.clicked() || self.click(session);
            }
            _ => {}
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

    /// Selects a body, or pins a point of one that is selected. False if there is none here.
    fn click(&self, session: &mut Session) -> bool {
        let is_lasting = |point: &Identity| {
            session.scene().node(point.node).is_some_and(|node| !node.is::<Source>())
        };
        let Some(point) = self.near.map(|spot| spot.0).filter(is_lasting) else { return false };
        if session.selected == point.node {
            let pins: Vec<_> = session.world().pins_on(point.node).collect();
            session.edit(templates::toggle_pin(session.scene(), point, &pins));
        }
        session.select(point.node);
        true
    }

    /// Marks the pins, the particle under the pointer, the grip and the lure, also in a replay.
    pub fn paint(&self, painter: &Painter, projection: &Projection, world: &World) {
        let shown = |particle| projection.project(position(world, particle)?);
        if let Some(at) = world.lure.and_then(|lure| projection.project(lure)) {
            painter.circle(at, 9.0, theme::ACCENT.gamma_multiply(0.3), (2.0, theme::ACCENT));
        }
        for at in world
            .pinned()
            .filter_map(|(group, index)| projection.project(world.groups[group].position(index)))
        {
            painter.circle(at, 3.0, theme::TEXT, (1.0, theme::CANVAS));
        }
        if let Some(at) = self.near.and_then(shown) {
            painter.circle_stroke(at, 6.0, Stroke::new(2.0, theme::ACCENT));
        }
        if let Some((at, grip)) = world.grip.and_then(|grip| {
            shown((grip.particle, grip.offset)).zip(projection.project(grip.target))
        }) {
            painter.line_segment([at, grip], Stroke::new(1.0, theme::ACCENT));
            painter.circle_filled(at, 5.0, theme::ACCENT);
        }
    }
}

/// Picks a particle near the pointer, a corner of a face under it, or the point of a rigid body
/// there. It prefers those nearer to the pointer and to the eye.
fn nearest(world: &World, pointer: Pos2, projection: &Projection) -> Option<Spot> {
    let depth_cost =
        |point: Vec3| 100.0 * projection.view.depth(point) / projection.view.distance();
    let on_body = pick::on_rigid_body(world, pointer, projection).and_then(|(node, point)| {
        let group = &world.groups[world.model.group_of(node)?];
        let offset = group.rigid()?.rotation.conjugate() * (point - group.precise_position(0));
        Some((depth_cost(point.as_vec3()), (Identity { node, birth: 0 }, offset.as_vec3())))
    });
    let best_of = |(model, group): (&GroupModel, &Group)| {
        let from_pointer = |index: usize| {
            projection.project(group.position(index)).map_or(egui::Vec2::NAN, |at| at - pointer)
        };
        let offsets: Vec<_> = (0..group.len().min(MOST_SEARCHED)).map(from_pointer).collect();
        let reach =
            if matches!(model.origin, Origin::Source(..)) { JET_PICK_RADIUS } else { PICK_RADIUS };
        let near = (0..offsets.len()).filter(|&index| offsets[index].length() < reach);
        let is_under = |&&[a, b, c]: &&[u32; 3]| {
            let turn = |from: u32, to: u32| {
                Some(offsets.get(from as usize)?.rot90().dot(*offsets.get(to as usize)?))
            };
            let turns = [turn(a, b), turn(b, c), turn(c, a)].map(|turn| turn.unwrap_or(0.0));
            turns.iter().all(|&turn| turn > 0.0) || turns.iter().all(|&turn| turn < 0.0)
        };
        let corners = group
            .topology
            .iter()
            .flat_map(|topology| &topology.triangles)
            .filter(is_under)
            .flatten()
            .map(|&corner| corner as usize);
        let cost = |index: usize| offsets[index].length() + depth_cost(group.position(index));
        let index = near.chain(corners).min_by(|&a, &b| cost(a).total_cmp(&cost(b)))?;
        Some((
            cost(index),
            (Identity { node: model.recipe.node().id, birth: group.births[index] }, Vec3::ZERO),
        ))
    };
    world
        .model
        .groups
        .iter()
        .zip(&world.groups)
        .filter(|(model, _)| !model.is_rigid() || on_body.is_none())
        .filter_map(best_of)
        .chain(on_body)
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, particle)| particle)
}
