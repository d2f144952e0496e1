//! `motes render`: renders a run to a file, with no display.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use clap::Args;

use super::options::{Options, assignment, node_called, within};
use crate::export::{
    DataOptions, ExportError, ExportSettings, Exporter, Format, MAX_GIF_FPS, MAX_SIDE, Overlays,
};
use crate::files::Pattern;
use crate::progress::Progress;
use crate::render::{Headless, Quality, Shown, asset_problem, riding_camera};
use crate::scene::kinds::{Camera, Plot};
use crate::timeline::{Script, compile};

#[derive(Args)]
pub struct Render {
    #[command(flatten)]
    options: Options,
    /// A .gif, .mp4 or .apng of the run, a .png or .jpg of its end, or a pattern such as frame%04d.png
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Pixels
    #[arg(long, value_name = "WxH", default_value = "640x480", value_parser = size)]
    size: [u32; 2],
    /// The in point, in seconds. The out point is --seconds
    #[arg(long, value_name = "T", default_value_t = 0.0, value_parser = |text: &str| within(text, 0.0, 1e12))]
    from: f64,
    /// The camera node to look through [default: the first]
    #[arg(long, value_name = "NAME")]
    camera: Option<String>,
    /// Look from just behind the first particle, wherever it goes
    #[arg(long, conflicts_with = "camera")]
    ride: bool,
    /// Draw the scene with this field changed too, faintly. May repeat
    #[arg(long, value_name = "NODE.FIELD=VALUE", value_parser = assignment)]
    ghost: Vec<[String; 3]>,
    /// Draw this Plot node beside the scene
    #[arg(long, value_name = "NAME")]
    plot: Option<String>,
    /// Draw these over the scene
    #[arg(long, value_name = "WHAT", value_delimiter = ',', value_parser = ["clock", "scale", "velocities", "forces"])]
    overlay: Vec<String>,
    /// More samples give smoother shadows and blurs
    #[arg(long, value_name = "LEVEL", default_value = "good")]
    quality: Quality,
    /// Motion blur: the part of each frame for which the shutter is open
    #[arg(long, value_name = "PART", default_value_t = 0.0, value_parser = |text: &str| within(text, 0.0, 1.0))]
    shutter: f64,
    /// Depth of field: the width of the lens, in metres [default: the camera's]
    #[arg(long, value_name = "M", value_parser = |text: &str| within(text, 0.0, 1e12))]
    aperture: Option<f64>,
    /// Draw the grid on the ground, and the shapes of sources and sinks
    #[arg(long)]
    helpers: bool,
    /// Leave the background out of a PNG or an APNG
    #[arg(long)]
    transparent: bool,
    /// Put every frame in one .png, with no background or ground, and list them in a .json beside it
    #[arg(long)]
    sheet: bool,
    /// Make the end lead into the start: cut where two frames match, or else cross-fade
    #[arg(long = "loop")]
    loops: bool,
    /// Make a GIF's picture smaller until its file fits in this many megabytes
    #[arg(long, value_name = "MB", value_parser = |text: &str| within(text, 0.001, 1e6))]
    fit: Option<f64>,
    /// Print about how many bytes the output would take, and write nothing
    #[arg(long)]
    estimate: bool,
}

fn size(text: &str) -> Result<[u32; 2], String> {
    let side = |text: &str| text.parse().ok().filter(|side| (1..=MAX_SIDE).contains(side));
    let size =
        text.split_once(['x', 'X']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.ok_or_else(|| {
        format!("it must be like 640x480, with each side from 1 to the limit of {MAX_SIDE}")
    })
}

impl Render {
    pub fn execute(self) -> Result<()> {
        let ((mut scene, seconds), format) = (self.options.scene()?, Format::of(&self.output)?);
        if format == Format::Gif && self.options.fps > MAX_GIF_FPS {
            eprintln!(
                "note: viewers slow down a GIF of more than {MAX_GIF_FPS} frames a second, so this one has {MAX_GIF_FPS}"
            );
        }
        let is_numbered = Pattern::find(&self.output).is_some();
        let is_still = matches!(format, Format::Png | Format::Jpeg) && !is_numbered && !self.sheet;
        let is_blurred = self.shutter > 0.0 || self.aperture.is_some_and(|aperture| aperture > 0.0);
        let refusals = [
            (self.transparent && !format.has_alpha(), "--transparent needs a .png or an .apng"),
            (self.sheet && (format != Format::Png || is_numbered), "--sheet needs one .png"),
            (self.fit.is_some() && format != Format::Gif, "--fit needs a .gif"),
            (self.loops && is_still, "--loop needs an animation, and this is one picture"),
            (
                is_blurred && self.quality == Quality::Draft,
                "--shutter and --aperture need --quality good or best",
            ),
        ];
        if let Some((_, cause)) = refusals.iter().find(|refusal| refusal.0) {
            bail!("{cause}");
        }
        if self.from > seconds {
            bail!(
                "--from {} is after the end of the run, at {seconds} s: give a later --seconds",
                self.from
            );
        }
        let mut camera =
            self.camera.as_ref().map(|name| node_called::<Camera>(&scene, name)).transpose()?;
        let [clock, scale_bar, velocities, forces] = ["clock", "scale", "velocities", "forces"]
            .map(|name| self.overlay.iter().any(|own| own == name));
        let plot = self.plot.as_ref().map(|name| node_called::<Plot>(&scene, name)).transpose()?;
        let mut ghost = scene.clone();
        for [node, field, value] in &self.ghost {
            ghost
                .set(node, field, value)
                .with_context(|| format!("--ghost {node}.{field}={value}"))?;
        }
        if self.ride {
            let model = compile(Arc::new(scene.clone()), None);
            let riding =
                riding_camera(&scene, &model).map_err(|cause| anyhow!("--ride: {cause}"))?;
            camera = Some(scene.add("ride", &riding)?);
        }
        let settings = ExportSettings {
            span: [self.from, seconds],
            fps: self.options.fps,
            size: self.size,
            view: None,
            camera,
            aperture: self.aperture.map(|aperture| aperture as f32),
            shutter: self.shutter,
            quality: self.quality,
            shown: Shown { helpers: self.helpers, ..Shown::default() },
            transparent: self.transparent,
            sheet: self.sheet,
            loops: self.loops,
            most_bytes: self.fit.map(|megabytes| (1e6 * megabytes) as u64),
            data: DataOptions::DEFAULT,
            overlays: Overlays { clock, scale_bar, velocities, forces, plot },
        };
        let mut exporter = Exporter::new(Arc::new(scene), settings, self.options.machine.start()?);
        exporter.ghost = (!self.ghost.is_empty()).then(|| Script::new(Arc::new(ghost)));
        super::warn(
            exporter
                .script
                .start
                .warnings()
                .chain(exporter.document.nodes().iter().filter_map(|node| asset_problem(node))),
        );

        let mut headless = Headless::new().map_err(|cause| anyhow!(cause))?;
        let (progress, bar) = (Progress::default(), super::progress_bar(1000));
        let mut render = |exposure| {
            bar.set_position((1000.0 * progress.fraction()) as u64);
            Some(headless.renderer.render_image(&exposure))
        };
        let estimate = if self.estimate {
            exporter.estimate(&self.output, &mut render, &progress).map(Some)
        } else {
            exporter.export(&self.output, &mut render, &progress).map(|remarks| {
                remarks.iter().for_each(|remark| eprintln!("note: {remark}"));
                None
            })
        };
        super::warn(
            exporter.script.departure().into_iter().chain(exporter.at_limit.get().cloned()),
        );
        match estimate {
            Err(ExportError::Diverged(divergence)) => Err(divergence.into()),
            estimate => estimate?.map_or(Ok(()), super::print),
        }
    }
}
