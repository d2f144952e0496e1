//! What the viewport's tools share: which one is in use, and where a drag starts.

use egui::{PointerButton, Pos2, Response};

use crate::app::editing::{Thing, Tie};

/// What a drag does: transform the selection, lead the flocks, or make something.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tool {
    #[default]
    Move,
    Rotate,
    Scale,
    Lead,
    Make(Thing),
    Tie(Tie),
}

impl Tool {
    /// Whether it is from the shelf.
    pub fn makes(self) -> bool {
        matches!(self, Self::Make(_) | Self::Tie(_))
    }

    pub fn transforms(self) -> bool {
        matches!(self, Self::Move | Self::Rotate | Self::Scale)
    }

    /// How one from the shelf is used.
    pub fn help(self) -> Option<&'static str> {
        match self {
            Self::Make(thing) => Some(thing.help()),
            Self::Tie(tie) => Some(tie.help()),
            _ => None,
        }
    }
}

/// Where the pointer is while no button is down, or where it has just been pressed.
pub fn aim(response: &Response) -> Option<Pos2> {
    press(response).or(response.hover_pos().filter(|_| !response.is_pointer_button_down_on()))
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
