//! One pass over a run from its start, which gives its instants or its pictures.

use std::sync::OnceLock;

use image::RgbaImage;

use super::encoder::Format;
use super::overlays::Frame;
use super::settings::{ExportSettings, Schedule};
use crate::figures::{Measured, strobe_poses};
use crate::files::FileError;
use crate::looks::Sky;
use crate::progress::Progress;
use crate::render::{AutoView, DrawList, Exposure, View};
use crate::scene::Scene;
use crate::sim::Divergence;
use crate::timeline::{Instant, Playback, Series};

/// The most moments that a frame's motion blur is made of.
const MOMENTS: u32 = 24;

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Diverged(#[from] Divergence),
    #[error("the export was cancelled")]
    Cancelled,
}

/// Renders on whichever thread has OpenGL. `None` cancels the export.
pub type RenderFn<'a> = dyn FnMut(Exposure) -> Option<RgbaImage> + 'a;

pub struct Shoot<'a> {
    pub document: &'a Scene,
    pub settings: ExportSettings,
    pub schedule: Schedule,
    pub playback: Playback<'a>,
    pub ghost: Option<Playback<'a>>,
    /// Whether it began with one.
    pub has_ghost: bool,
    /// Of the run and of the ghost.
    pub readings: &'a [Series; 2],
    pub progress: &'a Progress,
    pub view: AutoView,
    /// Gets the run's first warning.
    pub warning: &'a OnceLock<String>,
}

/// All that one moment's picture is made from.
struct Moment {
    instant: Instant,
    faint: Option<Instant>,
    draw_list: DrawList,
}

impl Shoot<'_> {
    pub fn instant(&mut self, time: f64) -> Result<Instant, ExportError> {
        let instant = self.playback.at(time, || self.progress.is_wanted())?;
        let warnings = instant.iter().flat_map(|instant| instant.world.warnings());
        if let Some(warning) = warnings.reduce(|all, next| all + "\n" + &next) {
            self.warning.get_or_init(|| warning);
        }
        instant.filter(|_| self.progress.is_wanted()).ok_or(ExportError::Cancelled)
    }

    fn moment(&mut self, time: f64) -> Result<Moment, ExportError> {
        let instant = self.instant(time)?;
        let (document, settings, format) = (self.document, self.settings, self.schedule.format);
        let view =
            settings.view.unwrap_or_else(|| self.view.at(document, settings.camera, &instant));
        let view = View { aperture: settings.aperture.unwrap_or(view.aperture), ..view };
        // A ghost that has diverged is left out from then on.
        let faint = self
            .ghost
            .as_mut()
            .and_then(|ghost| ghost.at(time, || self.progress.is_wanted()).ok().flatten());
        self.ghost.take_if(|_| faint.is_none());
        let mut draw_list = DrawList::new(document, &instant, faint.as_ref(), view, settings.shown)
            .with_copies(&strobe_poses(document, &instant, &self.readings[0]));
        draw_list.problem.take().map_or(Ok(()), Err)?;
        draw_list
            .background
            .take_if(|_| settings.transparent && format.is_some_and(Format::has_alpha));
        if format == Some(Format::Sheet) {
            draw_list = draw_list.cut_out();
        }
        Ok(Moment { instant, faint, draw_list })
    }

    /// The shutter opens at the frame's time.
    pub fn picture(&mut self, frame: u64, render: &mut RenderFn) -> Result<RgbaImage, ExportError> {
        let (time, ExportSettings { shutter, quality, size, overlays, .. }) =
            (self.schedule.time(frame), self.settings);
        let Moment { instant, faint, draw_list } = self.moment(time)?;
        let (view, count) =
            (draw_list.view, if shutter > 0.0 { quality.samples().min(MOMENTS) } else { 1 });
        let (mut moments, apart) =
            (vec![draw_list], shutter * self.schedule.interval / f64::from(count));
        for later in 1..count {
            moments.push(self.moment(time + f64::from(later) * apart)?.draw_list);
        }
        let scene = render(Exposure { moments, quality, size: overlays.room(size) })
            .ok_or(ExportError::Cancelled)?;
        self.progress.advance();
        let [series, other] = self.readings;
        let frame = Frame {
            document: self.document,
            now: &instant,
            view,
            background: Sky::of(&self.document.settings()).background,
            run: Measured { series, now: Some(&instant) },
            ghost: self.has_ghost.then_some(Measured { series: other, now: faint.as_ref() }),
        };
        Ok(overlays.finish(scene, size, &frame))
    }
}
