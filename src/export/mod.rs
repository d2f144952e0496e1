//! Plays a run into a writer, for the editor and the command line alike.

mod data;
#[cfg(feature = "app")]
mod encoder;
#[cfg(feature = "app")]
mod exporter;
#[cfg(feature = "app")]
mod gif;
#[cfg(feature = "app")]
mod overlays;
#[cfg(feature = "app")]
mod video;

#[cfg(feature = "app")]
pub use data::DATA_EXTENSIONS;
pub use data::DataExport;
#[cfg(feature = "app")]
pub use encoder::{Format, write_still};
#[cfg(feature = "app")]
pub use exporter::{ExportError, ExportSettings, Exporter, MAX_GIF_FPS, MAX_SIDE, RenderFn};

pub const DEFAULT_FPS: f64 = 25.0;
#[cfg(feature = "app")]
pub use overlays::Overlays;
