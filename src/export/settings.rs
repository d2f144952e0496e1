//! What part of a run to export, how to draw it, and which frames that makes.

use std::path::Path;

use super::data::{DATA_EXTENSIONS, DEFAULT_FPS, DataOptions};
use super::encoder::Format;
use super::overlays::Overlays;
use crate::files::{self, FileError, Pattern};
use crate::render::{Quality, Shown, View};
use crate::scene::{NodeId, Scene};

/// The longest side of a picture, in pixels.
pub const MAX_SIDE: u32 = 4096;
/// Viewers slow down any frame of a GIF that is shorter than 2 cs.
pub const MAX_GIF_FPS: f64 = 50.0;

#[derive(Clone, Copy, PartialEq)]
pub struct ExportSettings {
    /// The in and out points, in seconds.
    pub span: [f64; 2],
    pub fps: f64,
    pub size: [u32; 2],
    /// A fixed view, which overrides any camera.
    pub view: Option<View>,
    /// The camera to look through. `None` is the scene's first.
    pub camera: Option<NodeId>,
    /// Overrides that of the view, in metres.
    pub aperture: Option<f32>,
    /// The part of a frame's time for which the shutter is open.
    pub shutter: f64,
    pub quality: Quality,
    pub shown: Shown,
    /// Whether a PNG has no background.
    pub transparent: bool,
    /// Whether a PNG has all the frames, side by side.
    pub sheet: bool,
    /// Whether the last frame is made to lead into the first.
    pub loops: bool,
    /// The picture of a GIF is made smaller until the file has no more than this.
    pub most_bytes: Option<u64>,
    pub data: DataOptions,
    pub overlays: Overlays,
}

impl Default for ExportSettings {
    fn default() -> Self {
        Self {
            span: [0.0; 2],
            fps: DEFAULT_FPS,
            size: [480, 360],
            view: None,
            camera: None,
            aperture: None,
            shutter: 0.0,
            quality: Quality::default(),
            shown: Shown::default(),
            transparent: false,
            sheet: false,
            loops: false,
            most_bytes: None,
            data: DataOptions::DEFAULT,
            overlays: Overlays::default(),
        }
    }
}

/// The frames of one export.
#[derive(Clone, Copy)]
pub struct Schedule {
    /// `None` for data.
    pub format: Option<Format>,
    pub fps: f64,
    pub frames: u64,
    /// That of the settings, if the format can be made to fit.
    pub most_bytes: Option<u64>,
    /// The simulated seconds of the first frame, and from each to the next.
    pub start: f64,
    pub interval: f64,
}

impl Schedule {
    /// The last frame is one before the end, so that a motion that repeats makes a loop.
    pub fn new(
        path: &Path,
        settings: &ExportSettings,
        document: &Scene,
    ) -> Result<Self, FileError> {
        let is_data = DATA_EXTENSIONS.contains(&files::extension(path).as_str());
        let format = match (!is_data).then(|| Format::of(path)).transpose()? {
            Some(Format::Png) if settings.sheet => Some(Format::Sheet),
            format => format,
        };
        let fps =
            if format == Some(Format::Gif) { settings.fps.min(MAX_GIF_FPS) } else { settings.fps };
        let ([from, to], interval) =
            (settings.span, f64::from(document.settings().time_scale) / fps);
        let is_still =
            matches!(format, Some(Format::Png | Format::Jpeg)) && Pattern::find(path).is_none();
        let (start, frames) = if is_still {
            (to, 1)
        } else {
            (from, (((to - from) / interval).round() as u64).max(1))
        };
        let most_bytes = settings.most_bytes.filter(|_| format == Some(Format::Gif));
        Ok(Self { format, fps, frames, most_bytes, start, interval })
    }

    pub fn time(&self, frame: u64) -> f64 {
        self.start + frame as f64 * self.interval
    }
}
