//! Draws a world with three-d, for the window and for exports alike.
//!
//! A [`DrawList`] holds everything in one frame, and needs no OpenGL. A [`Renderer`] draws one.

mod backlog;
mod batch;
mod draw_list;
mod framebuffer;
mod headless;
mod instances;
mod lights;
mod material;
mod meshes;
mod particles;
mod pass;
mod programs;
mod renderer;
mod ride;
mod scenery;
mod surface;
mod textures;
mod ties;
mod triangles;
mod view;

pub use draw_list::{DrawList, Shown};
pub use framebuffer::Framebuffer;
pub use headless::Headless;
pub use material::asset_problem;
pub use renderer::Renderer;
pub use ride::riding_camera;
pub use scenery::Scenery;
pub use view::{AutoView, View};

#[cfg(test)]
mod tests;
