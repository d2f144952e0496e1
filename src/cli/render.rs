//! `motes render`: films a run with no display.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use clap::Args;

use super::options::Options;
use crate::export::{ExportError, Film, MAX_GIF_FPS, MAX_SIDE, Progress};
use crate::render::{Headless, texture_problem};
use crate::timeline::Script;

#[derive(Args)]
pub struct Render {
    #[command(flatten)]
    options: Options,
    /// A .gif of the run, a .png or .jpg of its end, or a pattern such as frame%04d.png
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Pixels
    #[arg(long, value_name = "WxH", default_value = "640x480", value_parser = size)]
    size: [u32; 2],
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
        let (scene, seconds) = self.options.scene()?;
        if Film::format(&self.output)? == image::ImageFormat::Gif && self.options.fps > MAX_GIF_FPS
        {
            eprintln!(
                "note: viewers slow down a GIF of more than {MAX_GIF_FPS} frames a second, so this one has {MAX_GIF_FPS}"
            );
        }
        let document = Arc::new(scene);
        let script = Script::new(document.clone());
        super::warn(
            script
                .start
                .warnings()
                .chain(document.nodes().iter().filter_map(|node| texture_problem(node))),
        );
        let film = Film {
            script,
            document,
            view: None,
            seconds,
            fps: self.options.fps,
            size: self.size,
            cpu: self.options.machine.start()?,
        };
        let mut headless = Headless::new().map_err(|cause| anyhow!(cause))?;
        let (progress, bar) = (Progress::default(), super::progress_bar(1000));
        let mut photographer = |stage, size| {
            bar.set_position((1000.0 * progress.fraction()) as u64);
            Some(headless.renderer.photograph(&stage, size))
        };
        match film.export(&self.output, &mut photographer, &progress) {
            Err(ExportError::Diverged(divergence)) => Err(divergence.into()),
            result => Ok(result?),
        }
    }
}
