//! Films a run, with progress and cancel, and says beforehand how large the result will be.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use image::RgbaImage;

use super::data::{DATA_EXTENSIONS, DataExport};
use super::gif::Swatch;
use super::reel::{Format, Reel};
use crate::files::{self, Draft, FileError, Pattern};
use crate::progress::Progress;
use crate::render::{Shown, Stage, View};
use crate::scene::{NodeId, Scene};
use crate::sim::{Cpu, Divergence};
use crate::timeline::{Instant, Playback, Script};

/// The longest side of a picture, in pixels.
pub const MAX_SIDE: u32 = 4096;
/// Viewers slow down any frame of a GIF that is shorter than 2 cs.
pub const MAX_GIF_FPS: f64 = 50.0;
/// Frames that a GIF's palette is chosen from.
const PALETTE_FRAMES: u64 = 8;
/// An estimate comes from this many clips, of this many frames.
const CLIPS: u64 = 2;
const CLIP_FRAMES: u64 = 4;

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Diverged(#[from] Divergence),
    #[error("the export was cancelled")]
    Cancelled,
}

/// How to film a run.
#[derive(Clone, Copy, PartialEq)]
pub struct Shot {
    /// The in and out points, in seconds.
    pub span: [f64; 2],
    pub fps: f64,
    pub size: [u32; 2],
    /// In place of a camera.
    pub view: Option<View>,
    /// Or else the scene's first.
    pub camera: Option<NodeId>,
    pub shown: Shown,
    /// Whether a PNG has no background.
    pub transparent: bool,
}

pub struct Film {
    pub script: Script,
    /// Gives the looks, lamps and cameras.
    pub document: Arc<Scene>,
    pub shot: Shot,
    pub cpu: Cpu,
    /// The warning, once a source has met the particle limit.
    pub at_limit: OnceLock<String>,
}

/// Turns a stage into pixels, wherever OpenGL is. `None` cancels the export.
pub type Photographer<'a> = dyn FnMut(Stage, [u32; 2]) -> Option<RgbaImage> + 'a;

/// One pass over the run, from its start.
struct Shoot<'a> {
    film: &'a Film,
    playback: Playback<'a>,
    progress: &'a Progress,
    /// The view for a scene with no camera.
    framed: View,
}

impl Film {
    /// Writes a `.gif` or an `.mp4`; a `.png` or `.jpg` of the end, or one for each frame if the name
    /// has a pattern such as `%04d`; or files of data. A file is written whole or not at all.
    pub fn export(
        &self,
        path: &Path,
        photographer: &mut Photographer,
        progress: &Progress,
    ) -> Result<(), ExportError> {
        if is_data(path) {
            return self.export_data(path, self.shot.span, &mut self.shoot(progress)?);
        }
        let (format, (fps, frames)) = (Format::of(path)?, self.schedule(path)?);
        // A path that cannot be written is better found before a long run than after it.
        drop(Draft::new(path)?);
        let (mut swatch, samples) =
            (Swatch::default(), if format == Format::Gif { PALETTE_FRAMES.min(frames) } else { 0 });
        progress.plan(frames + samples);

        // A GIF is played twice: to choose one palette for all of it, and then to stream its frames.
        if samples > 0 {
            let mut shoot = self.shoot(progress)?;
            for frame in (0..samples).map(|sample| sample * (frames - 1) / (samples - 1).max(1)) {
                swatch.add(&shoot.picture(path, self.time(path, frame, fps), photographer)?);
            }
        }
        let (mut reel, mut shoot) =
            (Reel::new(path, self.shot.size, fps, &swatch)?, self.shoot(progress)?);
        for frame in 0..frames {
            reel.add(&shoot.picture(path, self.time(path, frame, fps), photographer)?)?;
        }
        Ok(reel.finish()?)
    }

    /// About how many bytes [`Self::export`] would write. Short clips are written to a scratch
    /// folder, which show what a first frame takes and what each later one adds.
    pub fn estimate(
        &self,
        path: &Path,
        photographer: &mut Photographer,
        progress: &Progress,
    ) -> Result<u64, ExportError> {
        let (fps, frames) = self.schedule(path)?;
        let (length, mut shoot, mut total) =
            (CLIP_FRAMES.min(frames / CLIPS).max(1), self.shoot(progress)?, 0);
        let clips = CLIPS.min(frames);
        progress.plan(clips * length);
        for first in (0..clips).map(|clip| (2 * clip + 1) * frames / (2 * clips) - length / 2) {
            let (times, mut swatch) = (
                (first..first + length).map(|frame| self.time(path, frame, fps)),
                Swatch::default(),
            );
            if is_data(path) {
                let start = self.time(path, first, fps);
                total += frames
                    * bytes_written(path, |trial| self.export_data(trial, [start; 2], &mut shoot))?;
                continue;
            }
            let pictures = times
                .map(|time| shoot.picture(path, time, photographer))
                .collect::<Result<Vec<_>, _>>()?;
            swatch.add(&pictures[0]);
            let [one, all] = [&pictures[..1], &pictures].map(|pictures| {
                bytes_written(path, |trial| {
                    let mut reel = Reel::new(trial, self.shot.size, fps, &swatch)?;
                    pictures.iter().try_for_each(|picture| reel.add(picture))?;
                    Ok(reel.finish()?)
                })
            });
            let (one, all) = (one?, all?);
            total += one + all.saturating_sub(one) * (frames - 1) / (length - 1).max(1);
        }
        Ok(total / clips)
    }

    fn export_data(
        &self,
        path: &Path,
        span: [f64; 2],
        shoot: &mut Shoot,
    ) -> Result<(), ExportError> {
        let mut data = DataExport::new(path, &self.document, self.shot.fps, span)?;
        shoot.progress.plan(data.frames());
        while let Some(time) = data.due() {
            data.write(&shoot.instant(time)?)?;
        }
        Ok(data.finish()?)
    }

    /// The frame rate and the number of frames. The last is one before the end, so that a motion
    /// that repeats makes a loop.
    fn schedule(&self, path: &Path) -> Result<(f64, u64), FileError> {
        let Shot { span: [from, to], fps, .. } = self.shot;
        let fps = if !is_data(path) && Format::of(path)? == Format::Gif {
            fps.min(MAX_GIF_FPS)
        } else {
            fps
        };
        Ok((fps, if is_still(path) { 1 } else { (((to - from) * fps).round() as u64).max(1) }))
    }

    fn time(&self, path: &Path, frame: u64, fps: f64) -> f64 {
        if is_still(path) { self.shot.span[1] } else { self.shot.span[0] + frame as f64 / fps }
    }

    fn shoot<'a>(&'a self, progress: &'a Progress) -> Result<Shoot<'a>, ExportError> {
        let mut playback = self.script.play(self.cpu, self.document.longest_trail());
        let opening = playback.at(0.0, || progress.is_wanted())?.ok_or(ExportError::Cancelled)?;
        Ok(Shoot {
            film: self,
            playback,
            progress,
            framed: View::default().framing(&self.document, &opening),
        })
    }
}

impl Shoot<'_> {
    fn instant(&mut self, time: f64) -> Result<Instant, ExportError> {
        let instant = self.playback.at(time, || self.progress.is_wanted())?;
        self.progress.advance();
        if let Some(warning) = instant.as_ref().and_then(|instant| instant.world.limit_warning()) {
            self.film.at_limit.get_or_init(|| warning);
        }
        instant.filter(|_| self.progress.is_wanted()).ok_or(ExportError::Cancelled)
    }

    fn picture(
        &mut self,
        path: &Path,
        time: f64,
        photographer: &mut Photographer,
    ) -> Result<RgbaImage, ExportError> {
        let (instant, Film { document, shot, .. }) = (self.instant(time)?, self.film);
        let view = shot
            .view
            .or_else(|| View::of_camera(document, shot.camera, &instant))
            .unwrap_or(self.framed);
        let mut stage = Stage::new(document, &instant, None, view, shot.shown);
        stage.problem.take().map_or(Ok(()), Err)?;
        stage.background.take_if(|_| shot.transparent && Format::of(path) == Ok(Format::Png));
        photographer(stage, shot.size).ok_or(ExportError::Cancelled)
    }
}

fn is_data(path: &Path) -> bool {
    DATA_EXTENSIONS.contains(&files::extension(path).as_str())
}

fn is_still(path: &Path) -> bool {
    matches!(Format::of(path), Ok(Format::Png | Format::Jpeg)) && Pattern::find(path).is_none()
}

/// The size of what `write` makes, when given the same name in a scratch folder.
fn bytes_written(
    path: &Path,
    write: impl FnOnce(&Path) -> Result<(), ExportError>,
) -> Result<u64, ExportError> {
    let failed = |error| files::write_error(&std::env::temp_dir(), error);
    let folder = tempfile::tempdir().map_err(failed)?;
    write(&folder.path().join(path.file_name().unwrap_or_default()))?;
    let sizes =
        std::fs::read_dir(&folder).map_err(failed)?.map(|entry| Ok(entry?.metadata()?.len()));
    Ok(sizes.sum::<std::io::Result<u64>>().map_err(failed)?)
}
