//! Plays a run into a writer, for the editor and the command line alike.

mod data;
#[cfg(feature = "app")]
mod film;
#[cfg(feature = "app")]
mod gif;
#[cfg(feature = "app")]
mod reel;
#[cfg(feature = "app")]
mod video;

#[cfg(feature = "app")]
pub use data::DATA_EXTENSIONS;
pub use data::DataExport;
#[cfg(feature = "app")]
pub use film::{ExportError, Film, MAX_GIF_FPS, MAX_SIDE, Photographer, Shot};
#[cfg(feature = "app")]
pub use reel::{Format, write_still};

pub const DEFAULT_FPS: f64 = 25.0;
