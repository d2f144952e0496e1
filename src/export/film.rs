//! Films a run as a GIF or as stills, with progress and cancel.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use image::{ImageFormat, RgbImage};

use super::gif;
use super::pattern::Pattern;
use crate::files::{self, Draft, FileError};
use crate::render::{Stage, View};
use crate::scene::Scene;
use crate::sim::{Cpu, Divergence};
use crate::timeline::Script;

/// The longest side of a picture, in pixels.
pub const MAX_SIDE: u32 = 4096;
/// Viewers slow down any frame of a GIF that is shorter than 2 cs.
pub const MAX_GIF_FPS: f64 = 50.0;

/// Frames that a GIF's palette is chosen from.
const PALETTE_FRAMES: u64 = 8;

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Diverged(#[from] Divergence),
    #[error("the export was cancelled")]
    Cancelled,
}

/// Shared between an export and whoever waits for it.
#[derive(Default)]
pub struct Progress {
    thousandths: AtomicU32,
    cancelled: AtomicBool,
}

impl Progress {
    /// From 0 to 1.
    pub fn fraction(&self) -> f32 {
        self.thousandths.load(Ordering::Relaxed) as f32 / 1000.0
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    fn is_wanted(&self) -> bool {
        !self.cancelled.load(Ordering::Relaxed)
    }
}

/// A run, and how to film it from time 0.
pub struct Film {
    pub script: Script,
    /// Gives the looks, lamps and camera.
    pub document: Arc<Scene>,
    /// In place of the scene's camera.
    pub view: Option<View>,
    pub seconds: f64,
    pub fps: f64,
    pub size: [u32; 2],
    pub cpu: Cpu,
}

/// Turns a stage into pixels, wherever OpenGL is. `None` cancels the export.
pub type Photographer<'a> = dyn FnMut(Stage, [u32; 2]) -> Option<RgbImage> + 'a;

struct Shoot<'a, 'p> {
    film: &'a Film,
    photographer: &'a mut Photographer<'p>,
    progress: &'a Progress,
    /// Pictures taken, and to be taken in all.
    taken: u64,
    planned: u64,
}

impl Film {
    /// Writes a `.gif`, a `.png` or `.jpg` of the end, or one for each frame if the name has a
    /// pattern such as `%04d`. A file is written whole or not at all.
    pub fn export(
        &self,
        path: &Path,
        photographer: &mut Photographer,
        progress: &Progress,
    ) -> Result<(), ExportError> {
        let mut shoot = Shoot { film: self, photographer, progress, taken: 0, planned: 1 };
        match (Self::format(path)?, Pattern::find(path)) {
            (ImageFormat::Gif, _) => shoot.gif(path),
            (format, None) => {
                shoot.pictures([self.seconds], |_, picture| write_still(path, format, &picture))
            }
            (format, Some(pattern)) => {
                shoot.planned = self.frames(self.fps);
                let times = (0..shoot.planned).map(|frame| frame as f64 / self.fps);
                shoot.pictures(times, |frame, picture| {
                    write_still(&pattern.path(frame), format, &picture)
                })
            }
        }
    }

    pub fn format(path: &Path) -> Result<ImageFormat, FileError> {
        let format = ImageFormat::from_extension(files::extension(path));
        let format = format.filter(|format| {
            matches!(format, ImageFormat::Gif | ImageFormat::Png | ImageFormat::Jpeg)
        });
        format.ok_or_else(|| files::write_error(path, "the name must end in .gif, .png or .jpg"))
    }

    /// The last frame is one before the end, so that a motion that repeats makes a loop.
    fn frames(&self, fps: f64) -> u64 {
        ((self.seconds * fps).round() as u64).max(1)
    }
}

impl Shoot<'_, '_> {
    /// Plays the run from its start, and hands over a numbered picture at each of the times.
    fn pictures(
        &mut self,
        times: impl IntoIterator<Item = f64>,
        mut take: impl FnMut(u64, RgbImage) -> Result<(), FileError>,
    ) -> Result<(), ExportError> {
        let Film { script, document, view, size, cpu, .. } = self.film;
        let mut playback = script.play(*cpu);
        let mut at = |time| {
            playback
                .at(time, || self.progress.is_wanted())?
                .filter(|_| self.progress.is_wanted())
                .ok_or(ExportError::Cancelled)
        };
        let framed = View::default().framing(&at(0.0)?);
        for (frame, time) in (0..).zip(times) {
            let instant = at(time)?;
            let view = view.or_else(|| View::of_camera(document, &instant)).unwrap_or(framed);
            take(
                frame,
                (self.photographer)(Stage::new(document, &instant, view), *size)
                    .ok_or(ExportError::Cancelled)?,
            )?;
            self.taken += 1;
            self.progress
                .thousandths
                .store((1000 * self.taken / self.planned) as u32, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Plays the run twice: to choose one palette for all of it, and then to stream its frames.
    fn gif(&mut self, path: &Path) -> Result<(), ExportError> {
        let (draft, fps) = (Draft::new(path)?, self.film.fps.min(MAX_GIF_FPS));
        let frames = self.film.frames(fps);
        let samples = PALETTE_FRAMES.min(frames);
        self.planned = frames + samples;
        let mut swatch = gif::Swatch::default();
        let times =
            (0..samples).map(|sample| (sample * (frames - 1) / (samples - 1).max(1)) as f64 / fps);
        self.pictures(times, |_, picture| {
            swatch.add(&picture);
            Ok(())
        })?;
        let failed = |error| files::write_error(path, error);
        let mut writer = gif::Writer::new(draft, self.film.size, fps, swatch).map_err(failed)?;
        self.pictures((0..frames).map(|frame| frame as f64 / fps), |_, picture| {
            writer.add(&picture).map_err(failed)
        })?;
        Ok(writer.finish().map_err(failed)?.commit()?)
    }
}

fn write_still(path: &Path, format: ImageFormat, picture: &RgbImage) -> Result<(), FileError> {
    files::write_whole(path, |file| {
        let written = match format {
            ImageFormat::Jpeg => picture
                .write_with_encoder(image::codecs::jpeg::JpegEncoder::new_with_quality(file, 92)),
            _ => picture.write_with_encoder(image::codecs::png::PngEncoder::new(file)),
        };
        written.map_err(std::io::Error::other)
    })
}
