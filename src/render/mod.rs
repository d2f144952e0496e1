//! Draws a world with three-d, for the window and for exports alike.
//!
//! A [`DrawList`] holds everything in one frame, and needs no OpenGL. A [`Renderer`] draws one.

mod backlog;
mod batch;
mod bodies;
mod draw_list;
mod film;
mod framebuffer;
mod headless;
mod instances;
mod layers;
mod lights;
mod material;
mod meshes;
mod particles;
mod pass;
mod programs;
mod renderer;
mod ride;
mod sampling;
mod scenery;
mod surface;
mod textures;
mod ties;
mod triangles;
mod vertices;
mod view;

pub use bodies::Detail;
pub use draw_list::{DrawList, Shown};
pub use film::Film;
pub use headless::Headless;
pub use lights::ShaderLight;
pub use material::{Material, asset_problem};
pub use particles::particle_surface;
pub use renderer::{Exposure, Renderer};
pub use ride::riding_camera;
pub use sampling::{Quality, Sample};
pub use scenery::Scenery;
pub use surface::Surface;
pub use vertices::{Geometry, Vertices};
pub use view::{AutoView, View};

#[cfg(test)]
mod tests;
