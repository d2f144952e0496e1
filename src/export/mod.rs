//! Plays a run into a writer, for the editor and the command line alike.

mod data;
#[cfg(feature = "app")]
mod encoder;
#[cfg(feature = "app")]
mod exporter;
#[cfg(feature = "app")]
mod gif;
#[cfg(feature = "app")]
mod looping;
#[cfg(feature = "app")]
mod overlays;
#[cfg(feature = "app")]
mod settings;
#[cfg(feature = "app")]
mod sheet;
#[cfg(feature = "app")]
mod shoot;
#[cfg(feature = "app")]
mod video;

pub use data::{DEFAULT_FPS, DataExport, DataOptions};
#[cfg(feature = "app")]
pub use {
    data::DATA_EXTENSIONS,
    encoder::{Format, write_still},
    exporter::Exporter,
    overlays::Overlays,
    settings::{ExportSettings, MAX_GIF_FPS, MAX_SIDE},
    shoot::{ExportError, RenderFn},
};
