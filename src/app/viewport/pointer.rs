//! What the viewport's tools share: which one is in use, and where a drag starts.

use egui::{PointerButton, Pos2, Response};

/// What a drag does: transform the selection, or lead the flocks.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tool {
    #[default]
    Move,
    Rotate,
    Scale,
    Lead,
}

/// Where the primary button went down on the viewport, in the frame that it did.
pub fn press(response: &Response) -> Option<Pos2> {
    let origin = response.ctx.input(|input| {
        input
            .pointer
            .press_origin()
            .filter(|_| input.pointer.button_pressed(PointerButton::Primary))
    });
    origin.filter(|_| response.is_pointer_button_down_on())
}
