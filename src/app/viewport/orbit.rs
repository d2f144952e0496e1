//! Orbit, pan and zoom, with the buttons of the course's `particleview`.

use egui::{PointerButton, Response};
use glam::{Quat, Vec2, Vec3};

use crate::render::View;

/// Radians of orbit per UI point dragged.
const TURN: f32 = 0.008;

/// The view after this frame's orbit, pan and zoom. `None` if there was none. `button` is the one
/// that orbits.
pub fn moved(response: &Response, view: View, button: PointerButton) -> Option<View> {
    let (shift, wheel) = response.ctx.input(|input| {
        (
            input.modifiers.shift,
            input.smooth_scroll_delta().y / 400.0 + libm::logf(input.zoom_delta()),
        )
    });
    let (drag, [right, up, ahead]) = (response.drag_delta(), view.axes());
    let zoom = if response.dragged_by(PointerButton::Middle) { -drag.y / 200.0 } else { 0.0 }
        + if response.hovered() { wheel } else { 0.0 };
    if drag == egui::Vec2::ZERO && zoom == 0.0 {
        return None;
    }
    // Orbit about the world axis nearest to the camera's up vector, which is often tilted.
    let pole =
        Vec3::AXES[view.up.abs().max_position()] * view.up[view.up.abs().max_position()].signum();
    let pole = if view.orthographic || (up.y > 0.3 && view.up.y > 0.3) { Vec3::Y } else { pole };
    let (mut target, mut ahead) = (view.target, ahead);
    let orbits = response.dragged_by(button);
    if orbits && shift || !orbits && response.dragged_by(PointerButton::Secondary) {
        let size = Vec2::new(response.rect.width(), response.rect.height());
        target += (up * drag.y - right * drag.x) * view.pixel_size(size) * view.distance();
    } else if orbits {
        let from_pole = ahead.angle_between(pole);
        let tilt = (from_pole + drag.y * TURN).clamp(0.02, std::f32::consts::PI - 0.02) - from_pole;
        ahead = Quat::from_axis_angle(pole, -drag.x * TURN)
            * Quat::from_axis_angle(right, -tilt)
            * ahead;
    }
    let distance =
        (view.distance() * libm::expf(-zoom)).clamp(1e-4 * (1.0 + target.length()), 1e13);
    // Orbiting ends an orthographic view. Until then it keeps its up vector, since the pole is
    // degenerate in a view from above.
    let orthographic = view.orthographic && ahead == view.axes()[2];
    Some(View {
        eye: target - ahead * distance,
        target,
        up: if orthographic { view.up } else { pole },
        orthographic,
        ..view
    })
}
