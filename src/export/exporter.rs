//! Replays a run into images or data files, with progress and cancelling, and estimates their size.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use image::RgbaImage;

use super::data::{DATA_EXTENSIONS, DataExport};
use super::encoder::{Encoder, Format};
use super::gif::PaletteSamples;
use super::overlays::{Frame, Overlays};
use crate::figures::{Measured, strobe_poses};
use crate::files::{self, Draft, FileError, Pattern};
use crate::formats::ply::Up;
use crate::progress::Progress;
use crate::render::{AutoView, DrawList, Shown, View};
use crate::scene::kinds::Tracer;
use crate::scene::{NodeId, Scene};
use crate::sim::{Cpu, Divergence, Probes};
use crate::timeline::{Instant, Playback, Script, Series};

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

/// What part of a run to export, and how to draw it.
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
    pub shown: Shown,
    /// Whether a PNG has no background.
    pub transparent: bool,
    /// The axis that points up in a PLY file.
    pub up: Up,
    pub overlays: Overlays,
}

pub struct Exporter {
    pub script: Script,
    /// The scene that looks, lights and cameras are read from.
    pub document: Arc<Scene>,
    pub settings: ExportSettings,
    pub cpu: Cpu,
    /// The warning, once a source has met the particle limit.
    pub at_limit: OnceLock<String>,
    /// Another run, which is drawn faintly.
    pub ghost: Option<Script>,
    /// The readings of the run and of the ghost. They are all taken first, so that a plot's axes
    /// hold still.
    readings: OnceLock<[Series; 2]>,
}

/// Renders a draw list at a size in pixels, on whichever thread has OpenGL. `None` cancels the
/// export.
pub type RenderFn<'a> = dyn FnMut(DrawList, [u32; 2]) -> Option<RgbaImage> + 'a;

/// One pass over the run, from its start.
struct ExportPass<'a> {
    exporter: &'a Exporter,
    playback: Playback<'a>,
    ghost: Option<Playback<'a>>,
    progress: &'a Progress,
    view: AutoView,
}

impl Exporter {
    pub fn new(document: Arc<Scene>, settings: ExportSettings, cpu: Cpu) -> Self {
        let (at_limit, readings) = Default::default();
        Self {
            script: Script::new(document.clone()),
            document,
            settings,
            cpu,
            at_limit,
            ghost: None,
            readings,
        }
    }

    fn readings(&self, progress: &Progress) -> Result<&[Series; 2], ExportError> {
        let are_shown = self.settings.overlays.plot.is_some()
            || self.document.active::<Tracer>().next().is_some();
        let of = |script: Option<&Script>| match script.filter(|_| are_shown) {
            Some(script) => script
                .series(Probes::of(&self.document), self.cpu, self.settings.span[1], || {
                    progress.is_wanted()
                })
                .map(|own| own.0),
            None => Some(Series::default()),
        };
        if let Some(known) = self.readings.get() {
            return Ok(known);
        }
        let both =
            of(Some(&self.script)).zip(of(self.ghost.as_ref())).ok_or(ExportError::Cancelled)?;
        Ok(self.readings.get_or_init(|| both.into()))
    }

    /// Writes a `.gif` or an `.mp4`; a `.png` or `.jpg` of the end, or one for each frame if the
    /// name has a pattern such as `%04d`; or files of data. A file is written whole or not at all.
    pub fn export(
        &self,
        path: &Path,
        render: &mut RenderFn,
        progress: &Progress,
    ) -> Result<(), ExportError> {
        if is_data(path) {
            return self.export_data(path, self.settings.span, &mut self.pass(progress)?);
        }
        let (format, (fps, frames)) = (Format::of(path)?, self.schedule(path)?);
        // A path that cannot be written is better found before a long run than after it.
        drop(Draft::new(path)?);
        let (mut colours, samples) = (
            PaletteSamples::default(),
            if format == Format::Gif { PALETTE_FRAMES.min(frames) } else { 0 },
        );
        progress.plan(frames + samples);

        // A GIF is played twice: to choose one palette for all of it, and then to stream its
        // frames.
        if samples > 0 {
            let mut pass = self.pass(progress)?;
            for frame in (0..samples).map(|sample| sample * (frames - 1) / (samples - 1).max(1)) {
                colours.add(&pass.picture(path, self.time(path, frame, fps), render)?);
            }
        }
        let (mut encoder, mut pass) =
            (Encoder::new(path, self.settings.size, fps, &colours)?, self.pass(progress)?);
        for frame in 0..frames {
            encoder.add(&pass.picture(path, self.time(path, frame, fps), render)?)?;
        }
        Ok(encoder.finish()?)
    }

    /// About how many bytes [`Self::export`] would write. Short clips are written to a scratch
    /// folder, which show what a first frame takes and what each later one adds.
    pub fn estimate(
        &self,
        path: &Path,
        render: &mut RenderFn,
        progress: &Progress,
    ) -> Result<u64, ExportError> {
        let (fps, frames) = self.schedule(path)?;
        let (length, mut pass, mut total) =
            (CLIP_FRAMES.min(frames / CLIPS).max(1), self.pass(progress)?, 0);
        let clips = CLIPS.min(frames);
        progress.plan(clips * length);
        for first in (0..clips).map(|clip| (2 * clip + 1) * frames / (2 * clips) - length / 2) {
            let (times, mut colours) = (
                (first..first + length).map(|frame| self.time(path, frame, fps)),
                PaletteSamples::default(),
            );
            if is_data(path) {
                let start = self.time(path, first, fps);
                total += frames
                    * bytes_written(path, |trial| self.export_data(trial, [start; 2], &mut pass))?;
                continue;
            }
            let pictures = times
                .map(|time| pass.picture(path, time, render))
                .collect::<Result<Vec<_>, _>>()?;
            colours.add(&pictures[0]);
            let [one, all] = [&pictures[..1], &pictures].map(|pictures| {
                bytes_written(path, |trial| {
                    let mut encoder = Encoder::new(trial, self.settings.size, fps, &colours)?;
                    pictures.iter().try_for_each(|picture| encoder.add(picture))?;
                    Ok(encoder.finish()?)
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
        pass: &mut ExportPass,
    ) -> Result<(), ExportError> {
        let mut data =
            DataExport::new(path, &self.document, self.settings.fps, span, self.settings.up)?;
        pass.progress.plan(data.frames());
        while let Some(time) = data.due() {
            data.write(&pass.instant(time)?)?;
        }
        Ok(data.finish()?)
    }

    /// The frame rate and the number of frames. The last is one before the end, so that a motion
    /// that repeats makes a loop.
    fn schedule(&self, path: &Path) -> Result<(f64, u64), FileError> {
        let ExportSettings { span: [from, to], fps, .. } = self.settings;
        let fps = if !is_data(path) && Format::of(path)? == Format::Gif {
            fps.min(MAX_GIF_FPS)
        } else {
            fps
        };
        Ok((
            fps,
            if is_still(path) {
                1
            } else {
                (((to - from) * fps / self.time_scale()).round() as u64).max(1)
            },
        ))
    }

    fn time_scale(&self) -> f64 {
        self.document.settings().time_scale.into()
    }

    fn time(&self, path: &Path, frame: u64, fps: f64) -> f64 {
        if is_still(path) {
            self.settings.span[1]
        } else {
            self.settings.span[0] + frame as f64 / fps * self.time_scale()
        }
    }

    fn pass<'a>(&'a self, progress: &'a Progress) -> Result<ExportPass<'a>, ExportError> {
        let mut playback = self.script.play(
            self.cpu,
            self.document.longest_trail().max(self.settings.overlays.forces.into()),
        );
        let ghost = self.ghost.as_ref().map(|ghost| ghost.play(self.cpu, 0));
        let opening = playback.at(0.0, || progress.is_wanted())?.ok_or(ExportError::Cancelled)?;
        // A scene with no camera is framed at time 0, wherever the export starts.
        let mut view = AutoView::default();
        view.at(&self.document, self.settings.camera, &opening);
        Ok(ExportPass { exporter: self, playback, ghost, progress, view })
    }
}

impl ExportPass<'_> {
    fn instant(&mut self, time: f64) -> Result<Instant, ExportError> {
        let instant = self.playback.at(time, || self.progress.is_wanted())?;
        self.progress.advance();
        if let Some(warning) = instant
            .as_ref()
            .and_then(|instant| instant.world.warnings().reduce(|all, next| all + "\n" + &next))
        {
            self.exporter.at_limit.get_or_init(|| warning);
        }
        instant.filter(|_| self.progress.is_wanted()).ok_or(ExportError::Cancelled)
    }

    fn picture(
        &mut self,
        path: &Path,
        time: f64,
        render: &mut RenderFn,
    ) -> Result<RgbaImage, ExportError> {
        let (instant, Exporter { document, settings, .. }) = (self.instant(time)?, self.exporter);
        let view =
            settings.view.unwrap_or_else(|| self.view.at(document, settings.camera, &instant));
        let [series, other] = self.exporter.readings(self.progress)?;
        // A ghost that has diverged is left out from then on.
        let faint = self
            .ghost
            .as_mut()
            .and_then(|ghost| ghost.at(time, || self.progress.is_wanted()).ok().flatten());
        self.ghost.take_if(|_| faint.is_none());
        let mut draw_list = DrawList::new(document, &instant, faint.as_ref(), view, settings.shown)
            .with_copies(&strobe_poses(document, &instant, series));
        draw_list.problem.take().map_or(Ok(()), Err)?;
        draw_list
            .background
            .take_if(|_| settings.transparent && Format::of(path) == Ok(Format::Png));
        let scene = render(draw_list, settings.overlays.room(settings.size))
            .ok_or(ExportError::Cancelled)?;
        let frame = Frame {
            document,
            now: &instant,
            view,
            background: document.settings().background.0,
            run: Measured { series, now: Some(&instant) },
            ghost: self
                .exporter
                .ghost
                .as_ref()
                .map(|_| Measured { series: other, now: faint.as_ref() }),
        };
        Ok(settings.overlays.finish(scene, settings.size, &frame))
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
