//! Draws a world with three-d, for the window and for exports alike.
//!
//! A [`Stage`] is all that is in a picture, and needs no OpenGL. A [`Renderer`] draws one.

mod batch;
mod headless;
mod lamps;
mod meshes;
mod paint;
mod particles;
mod programs;
mod renderer;
mod stage;
mod textures;
mod view;

pub use headless::Headless;
pub use paint::asset_problem;
pub use renderer::{Picture, Renderer};
pub use stage::{Shown, Stage};
pub use view::View;
