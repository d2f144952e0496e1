//! One drag of a handle, a knob or a thing: from the pointer, the snapping and any typed value to an
//! edit.

use egui::{Event, Key, Pos2};
use glam::{Quat, Vec3};

use super::gizmo::{Gizmo, LENGTH};
use super::knobs::{Knob, Track};
use super::pointer::Tool;
use super::projection::Projection;
use crate::app::editing::{Moment, Motion, Placement};
use crate::app::session::Session;
use crate::app::theme;
use crate::scene::Formula;
use crate::timeline::Command;

/// A snapped move goes in round steps of at least this many UI points.
const SNAP_POINTS: f32 = 8.0;
const SNAP_DEGREES: f32 = 15.0;
const SNAP_FACTOR: f32 = 0.1;

#[derive(Clone)]
pub enum Handle {
    Axis(usize),
    Knob(Knob),
    /// The thing itself, by this point.
    Thing(Vec3),
}

pub struct Drag {
    /// As they were when the drag began.
    pub gizmo: Gizmo,
    pub handle: Handle,
    moment: Moment,
    /// It is made at the first move, so that a click adds no frame.
    placement: Option<Placement>,
    from: Pos2,
    last: Pos2,
    /// Radians that the pointer has gone round the pivot, clockwise.
    swept: f32,
    typed: String,
    pub motion: Motion,
    /// The amount so far, in words.
    pub readout: String,
}

impl Drag {
    pub fn new(gizmo: Gizmo, handle: Handle, from: Pos2, session: &Session) -> Self {
        Self {
            motion: Motion::none(gizmo.pivot),
            gizmo,
            handle,
            moment: session.moment(),
            placement: None,
            from,
            last: from,
            swept: 0.0,
            typed: String::new(),
            readout: String::new(),
        }
    }

    /// Takes a typed letter, or rubs one out.
    pub fn type_in(&mut self, event: &Event) {
        match event {
            Event::Text(text) => self.typed.push_str(text),
            Event::Key { key: Key::Backspace, pressed: true, .. } => _ = self.typed.pop(),
            _ => {}
        }
    }

    /// Edits the scene to suit the pointer, or the typed value if there is one.
    pub fn follow(
        &mut self,
        pointer: Pos2,
        snaps: bool,
        projection: &Projection,
        session: &mut Session,
    ) {
        let Some(motion) =
            self.motion_to(pointer, snaps, projection).filter(|new| *new != self.motion)
        else {
            return;
        };
        let (row, moment) = (session.selected_row, &self.moment);
        self.motion = motion;
        let is_keyed = session.draft(|draft, _| {
            if let Handle::Knob(knob) = &self.handle {
                (knob.set)(draft, motion.shift, moment);
                return false;
            }
            let place = || Placement::new(draft, &self.gizmo.nodes, row, moment.clone());
            let placement = self.placement.get_or_insert_with(place);
            placement.apply(draft, &motion);
            placement.is_keyed(&draft.scene)
        });
        // A key is made at the time when the drag began, so the run waits there.
        if is_keyed && session.player.status.playing {
            session.player.send(Command::Seek(self.moment.now.world.step));
        }
    }

    /// The typed value, or else `dragged` in whole steps. It notes the amount for the readout.
    fn amount(&mut self, dragged: f32, step: Option<f32>, unit: &str) -> f32 {
        let dragged = step.map_or(dragged, |step| (dragged / step).round() * step);
        let shown = if self.typed.is_empty() {
            theme::figure(dragged.into())
        } else {
            format!("{}|", self.typed)
        };
        self.readout = shown + unit;
        let typed = Formula::constant(&self.typed).map(|typed| typed as f32);
        typed.ok().filter(|typed| typed.is_finite()).unwrap_or(dragged)
    }

    fn motion_to(&mut self, pointer: Pos2, snaps: bool, projection: &Projection) -> Option<Motion> {
        let (Gizmo { pivot, tool, axes, .. }, from) = (self.gizmo.clone(), self.from);
        let (none, middle) = (Motion::none(pivot), projection.project(pivot)?);
        let (before, now) = (std::mem::replace(&mut self.last, pointer) - middle, pointer - middle);
        self.swept += libm::atan2f(before.x * now.y - before.y * now.x, before.dot(now));
        let arm = LENGTH * projection.scale(pivot);
        let step = snaps.then(|| theme::round_up((arm * SNAP_POINTS / LENGTH).into()) as f32);
        // How many times `way` the pointer has gone, from `point`.
        let along = |point: Vec3, way: Vec3| {
            let part = arm / way.length();
            let flat = projection.project(point + way * part)? - projection.project(point)?;
            Some(part * (pointer - from).dot(flat) / flat.length_sq())
                .filter(|times| times.is_finite())
        };
        let (held, plane) = match self.handle {
            Handle::Axis(axis) if tool == Tool::Rotate => {
                let sense = axes[axis].dot(projection.view.axes()[2]).signum();
                let angle = self.amount(
                    (self.swept * sense).to_degrees(),
                    snaps.then_some(SNAP_DEGREES),
                    "°",
                );
                return Some(Motion {
                    turn: Quat::from_axis_angle(axes[axis], angle.to_radians()),
                    ..none
                });
            }
            Handle::Axis(axis) if tool == Tool::Scale => {
                let factor = libm::exp2f(along(pivot, axes[axis] * arm)?);
                let factor = self.amount(factor, snaps.then_some(SNAP_FACTOR), " times");
                return (factor != 0.0).then_some(Motion { stretch: (axes[axis], factor), ..none });
            }
            Handle::Axis(axis) => {
                let shift = axes[axis] * self.amount(along(pivot, axes[axis])?, step, " m");
                return Some(Motion { shift, ..none });
            }
            Handle::Knob(Knob { at, track: Track::Line { way, size }, .. }) => {
                let shift = way * (self.amount(size + along(at, way)?, step, " m") - size);
                return Some(Motion { shift, ..none });
            }
            Handle::Knob(Knob { at, track: Track::Plane(normal), .. }) => (at, Some(normal)),
            Handle::Knob(Knob { at, .. }) | Handle::Thing(at) => (at, None),
        };
        let in_plane = plane.and_then(|normal| {
            Some(
                projection.on_plane(pointer, held, normal)?
                    - projection.on_plane(from, held, normal)?,
            )
        });
        let shift = in_plane.unwrap_or_else(|| {
            projection.in_the_air(pointer, held) - projection.in_the_air(from, held)
        });
        let shift = step.map_or(shift, |step| (shift / step).round() * step);
        let length = self.amount(shift.length(), None, " m");
        Some(Motion {
            shift: if self.typed.is_empty() { shift } else { shift.normalize_or_zero() * length },
            ..none
        })
    }
}
