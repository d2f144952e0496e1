//! Grabs a particle or a point of a rigid body with the mouse, to drag it parallel to the screen.

use egui::{CursorIcon, Painter, Pos2, Response, Stroke};
use glam::Vec3;

use super::pointer::{aim, press};
use super::projection::Projection;
use super::{extent, pick};
use crate::app::session::Session;
use crate::app::theme;
use crate::sim::{Grip, Identity, World};

#[derive(Default)]
pub struct Grab {
    /// The particle that is held, or else the one under the pointer.
    near: Option<Hold>,
    /// The view depth of the held particle, in metres. `None` if none is held.
    holding: Option<f32>,
}

/// A particle, and on a rigid body a point from its centre in its own axes.
type Hold = (Identity, Vec3);

fn position(world: &World, (particle, offset): Hold) -> Option<Vec3> {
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
            self.near = aim(response)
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
            (holding @ Some(_), _) => {
                *holding = None;
                session.hold(|interaction| interaction.grip = None);
                return !response.clicked();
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

    /// Marks the pins and anchors, the particle under the pointer, the grip and the lure, also in a replay.
    pub fn paint(&self, painter: &Painter, projection: &Projection, world: &World) {
        let shown = |particle| projection.project(position(world, particle)?);
        if let Some(at) = world.lure.and_then(|lure| projection.project(lure)) {
            painter.circle(at, 9.0, theme::accent().gamma_multiply(0.3), (2.0, theme::accent()));
        }
        let anchors =
            extent::ties(world).filter(|tie| tie.0.wire("b").is_none()).map(|tie| tie.1[1]);
        for at in extent::pinned(world)
            .map(|held| held.1)
            .chain(anchors)
            .filter_map(|point| projection.project(point))
        {
            painter.circle(at, 3.5, theme::text(), (1.0, theme::canvas()));
        }
        if let Some(at) = self.near.and_then(shown) {
            painter.circle_stroke(at, 6.0, Stroke::new(2.0, theme::accent()));
        }
        if let Some((at, grip)) = world.grip.and_then(|grip| {
            shown((grip.particle, grip.offset)).zip(projection.project(grip.target))
        }) {
            painter.line_segment([at, grip], Stroke::new(1.0, theme::accent()));
            painter.circle_filled(at, 5.0, theme::accent());
        }
    }
}

/// The particle near the pointer, or the point of a rigid body under it.
fn nearest(world: &World, pointer: Pos2, projection: &Projection) -> Option<Hold> {
    let body = pick::on_shapes(extent::rigid_bodies(world), pointer, projection);
    let spot = pick::with_particles(body, world, pointer, projection, |_| true)?;
    let (group, index) = world.find(spot.particle()?)?;
    let group = &world.groups[group];
    let arm = spot.point - group.position(index);
    Some((
        spot.particle()?,
        group.rigid().map_or(Vec3::ZERO, |rigid| rigid.rotation.as_quat().conjugate() * arm),
    ))
}
