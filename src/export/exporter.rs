//! Replays a run into images or data files, with progress and cancelling, and estimates their size.

use std::io::Write;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::data::DataExport;
use super::encoder::{Encoder, Format};
use super::gif::PaletteSamples;
use super::looping::{Cut, SHORTEST};
use super::overlays::Overlays;
use super::settings::{ExportSettings, Schedule};
use super::sheet::Sheet;
use super::shoot::{ExportError, RenderFn, Shoot};
use crate::files::{self, Draft};
use crate::progress::Progress;
use crate::render::{AutoView, Quality};
use crate::scene::Scene;
use crate::scene::kinds::Tracer;
use crate::sim::{Cpu, Probes};
use crate::timeline::{Script, Series};

/// Frames that a GIF's palette is chosen from.
const PALETTE_FRAMES: u64 = 8;
/// An estimate comes from this many clips, of this many frames.
const CLIPS: u64 = 2;
const CLIP_FRAMES: u64 = 4;
/// The longer side of the pictures that a loop is looked for in, and the least of a GIF that is made to fit.
const THUMBNAIL: u32 = 96;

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

    fn readings(
        &self,
        schedule: Schedule,
        progress: &Progress,
    ) -> Result<&[Series; 2], ExportError> {
        let are_shown = schedule.format.is_some()
            && (self.settings.overlays.plot.is_some()
                || self.document.active::<Tracer>().next().is_some());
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

    /// Writes an animation; a `.png` or `.jpg` of the end, or one for each frame if the name has a pattern
    /// such as `%04d`; or files of data. A file is written whole or not at all. Returns what it chose for
    /// itself, in words.
    pub fn export(
        &self,
        path: &Path,
        render: &mut RenderFn,
        progress: &Progress,
    ) -> Result<Vec<String>, ExportError> {
        let (schedule, mut remarks) =
            (Schedule::new(path, &self.settings, &self.document)?, Vec::new());
        let Some(format) = schedule.format else {
            self.export_data(
                path,
                self.settings.span,
                &mut self.shoot(schedule, self.settings, progress)?,
            )?;
            return Ok(remarks);
        };
        // A path that cannot be written is better found before a long run than after it.
        drop(Draft::new(path)?);
        let mut cut = Cut::whole(schedule.frames);
        if self.settings.loops && schedule.frames >= SHORTEST {
            cut = self.find_cut(schedule, render, progress)?;
            let [from, to] = [cut.first, cut.first + cut.frames].map(|frame| schedule.time(frame));
            let seam = if cut.fade > 0 {
                format!("a cross-fade of {} frames", cut.fade)
            } else {
                "no cross-fade".into()
            };
            remarks.push(format!("it loops from {from:.2} s to {to:.2} s, with {seam}"));
        } else if self.settings.loops && schedule.frames > 1 {
            remarks.push(format!(
                "it is not made to loop, since that takes at least {SHORTEST} frames"
            ));
        }
        let (mut settings, most) = (self.settings, schedule.most_bytes);
        let mut bytes = match most {
            Some(_) => {
                self.unfitted_bytes(path, schedule, render, progress)? * cut.frames
                    / schedule.frames
            }
            None => 0,
        };
        loop {
            if let Some(most) = most.filter(|&most| bytes > most) {
                let longest = settings.size[0].max(settings.size[1]);
                if longest <= THUMBNAIL {
                    let cause = format!(
                        "it needs {} even at {longest} pixels: make it shorter, or allow more",
                        indicatif::DecimalBytes(bytes)
                    );
                    return Err(files::write_error(path, cause).into());
                }
                let fitting =
                    (0.96 * (most as f64 / bytes as f64).sqrt() * f64::from(longest)) as u32;
                settings.size = scaled(self.settings.size, fitting.max(THUMBNAIL));
            }
            let Some(mut draft) =
                self.encode(path, format, cut, (schedule, settings), render, progress)?
            else {
                return Ok(remarks);
            };
            let length = draft.flush().and_then(|()| draft.path().metadata());
            bytes = length.map_err(|error| files::write_error(path, error))?.len();
            if most.is_none_or(|most| bytes <= most) {
                draft.commit()?;
                let [width, height] = settings.size;
                remarks.extend(
                    (settings.size != self.settings.size)
                        .then(|| format!("it is {width}x{height} pixels, to fit")),
                );
                return Ok(remarks);
            }
        }
    }

    fn encode(
        &self,
        path: &Path,
        format: Format,
        cut: Cut,
        (schedule, settings): (Schedule, ExportSettings),
        render: &mut RenderFn,
        progress: &Progress,
    ) -> Result<Option<Draft>, ExportError> {
        let samples = if format == Format::Gif { PALETTE_FRAMES.min(cut.frames) } else { 0 };
        progress.plan(cut.frames + cut.fade + samples);
        // A GIF is played twice: to choose one palette for all of it, and then to stream its frames.
        let mut colours = PaletteSamples::default();
        if samples > 0 {
            let mut shoot = self.shoot(schedule, settings, progress)?;
            for sample in 0..samples {
                colours.add(&shoot.picture(
                    cut.first + sample * (cut.frames - 1) / (samples - 1).max(1),
                    render,
                )?);
            }
        }
        let mut encoder =
            Encoder::new(path, format, settings.size, (schedule.fps, cut.frames), &colours)?;
        let mut shoot = self.shoot(schedule, settings, progress)?;
        cut.play(|frame| shoot.picture(frame, render), |picture| Ok(encoder.add(picture)?))?;
        Ok(encoder.finish()?)
    }

    fn find_cut(
        &self,
        schedule: Schedule,
        render: &mut RenderFn,
        progress: &Progress,
    ) -> Result<Cut, ExportError> {
        let size = scaled(self.settings.overlays.room(self.settings.size), THUMBNAIL);
        let small = ExportSettings {
            size,
            quality: Quality::Draft,
            overlays: Overlays::default(),
            ..self.settings
        };
        let (mut shoot, candidates) =
            (self.shoot(schedule, small, progress)?, Cut::candidates(schedule.frames));
        progress.plan(2 * candidates[0].end() + 2);
        let [starts, ends] = candidates.map(|frames| {
            frames.map(|frame| shoot.picture(frame, render)).collect::<Result<Vec<_>, _>>()
        });
        Ok(Cut::best(&[starts?, ends?], schedule.frames, schedule.fps))
    }

    /// About how many bytes [`Self::export`] would write, before it cuts a loop.
    pub fn estimate(
        &self,
        path: &Path,
        render: &mut RenderFn,
        progress: &Progress,
    ) -> Result<u64, ExportError> {
        let schedule = Schedule::new(path, &self.settings, &self.document)?;
        if schedule.format == Some(Format::Sheet) {
            Sheet::size(self.settings.size, schedule.frames)
                .map_err(|error| files::write_error(path, error))?;
        }
        let bytes = self.unfitted_bytes(path, schedule, render, progress)?;
        let least = (f64::from(THUMBNAIL)
            / f64::from(self.settings.size[0].max(self.settings.size[1])))
        .min(1.0);
        Ok(bytes
            .min(schedule.most_bytes.unwrap_or(u64::MAX))
            .max((bytes as f64 * least * least) as u64))
    }

    /// Short clips are written to a scratch folder, which show what a first frame takes and what each
    /// later one adds.
    fn unfitted_bytes(
        &self,
        path: &Path,
        schedule: Schedule,
        render: &mut RenderFn,
        progress: &Progress,
    ) -> Result<u64, ExportError> {
        let (Schedule { format, fps, frames, .. }, mut total) = (schedule, 0);
        let (length, clips) = (CLIP_FRAMES.min(frames / CLIPS).max(1), CLIPS.min(frames));
        let mut shoot = self.shoot(schedule, self.settings, progress)?;
        progress.plan(clips * length);
        for first in (0..clips).map(|clip| (2 * clip + 1) * frames / (2 * clips) - length / 2) {
            let drawn = (first..first + length).filter(|_| format.is_some());
            let pictures =
                drawn.map(|frame| shoot.picture(frame, render)).collect::<Result<Vec<_>, _>>()?;
            let mut colours = PaletteSamples::default();
            pictures.first().inspect(|picture| colours.add(picture));
            let [one, all] = [(0, 1), (1, length)].map(|(lead, count)| {
                bytes_written(path, |trial| {
                    let Some(format) = format else {
                        // Data has a frame at each end, so even the short clip pays for being animated.
                        return self.export_data(
                            trial,
                            [first + lead, first + lead + count].map(|frame| schedule.time(frame)),
                            &mut shoot,
                        );
                    };
                    let mut encoder =
                        Encoder::new(trial, format, self.settings.size, (fps, count), &colours)?;
                    pictures[..count as usize]
                        .iter()
                        .try_for_each(|picture| encoder.add(picture))?;
                    Ok(encoder.finish()?.map_or(Ok(()), Draft::commit)?)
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
        let mut data =
            DataExport::new(path, &self.document, self.settings.fps, span, self.settings.data)?;
        shoot.progress.plan(data.frames());
        while let Some(time) = data.due() {
            data.write(&shoot.instant(time)?)?;
            shoot.progress.advance();
        }
        Ok(data.finish()?)
    }

    fn shoot<'a>(
        &'a self,
        schedule: Schedule,
        settings: ExportSettings,
        progress: &'a Progress,
    ) -> Result<Shoot<'a>, ExportError> {
        let document = &*self.document;
        let mut playback = self
            .script
            .play(self.cpu, document.longest_trail().max(settings.overlays.forces.into()));
        let opening = playback.at(0.0, || progress.is_wanted())?.ok_or(ExportError::Cancelled)?;
        // A scene with no camera is framed at time 0, wherever the export starts.
        let mut view = AutoView::default();
        view.at(document, settings.camera, &opening);
        Ok(Shoot {
            document,
            settings,
            schedule,
            playback,
            ghost: self.ghost.as_ref().map(|ghost| ghost.play(self.cpu, 0)),
            has_ghost: self.ghost.is_some(),
            readings: self.readings(schedule, progress)?,
            progress,
            view,
            warning: &self.at_limit,
        })
    }
}

/// A size of the same shape, with this longer side.
fn scaled(size: [u32; 2], longest: u32) -> [u32; 2] {
    size.map(|side| (side * longest).div_ceil(size[0].max(size[1])))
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
