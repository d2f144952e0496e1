//! Draws a world with three-d, for the window and for exports alike.
//!
//! A [`Stage`] is all that is in a picture, and needs no OpenGL. A [`Renderer`] draws one.

mod dots;
mod headless;
mod lamps;
mod meshes;
mod renderer;
mod stage;
mod textures;
mod view;

pub use headless::Headless;
pub use renderer::{Picture, Renderer};
pub use stage::{Stage, texture_problem};
pub use view::View;

use glam::Vec3;

use crate::scene::kinds::Colour;

/// Light adds up in linear units, and colours are written in sRGB, which is close to this power.
const GAMMA: f32 = 2.2;

fn linear(colour: Colour) -> Vec3 {
    colour.0.map(|value| libm::powf(value, GAMMA))
}
