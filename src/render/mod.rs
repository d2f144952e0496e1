//! Draws a world with three-d, for the window and for exports alike.
//!
//! A [`DrawList`] holds everything in one frame, and needs no OpenGL. A [`Renderer`] draws one.

mod backlog;
mod batch;
mod draw_list;
mod headless;
mod lights;
mod material;
mod meshes;
mod particles;
mod programs;
mod renderer;
mod ride;
mod surface;
mod textures;
mod ties;
mod view;

pub use draw_list::{DrawList, Shown};
pub use headless::Headless;
pub use material::asset_problem;
pub use renderer::{Framebuffer, Renderer};
pub use ride::riding_camera;
pub use view::{AutoView, View};
