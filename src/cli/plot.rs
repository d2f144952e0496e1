//! `motes plot`: one of a scene's plots, as a file.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Args;

use super::options::{Options, node_called};
use crate::figures::{Measured, figure_of};
use crate::files::Draft;
use crate::scene::kinds;
use crate::sim::Probes;
use crate::timeline::Script;

#[derive(Args)]
pub struct Plot {
    #[command(flatten)]
    options: Options,
    /// An .svg or a .png on white, or a .csv of its points
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The Plot node to draw [default: the first]
    #[arg(long, value_name = "NAME")]
    plot: Option<String>,
}

impl Plot {
    pub fn execute(self) -> Result<()> {
        let ((mut scene, seconds), cpu) = (self.options.scene()?, self.options.machine.start()?);
        let named =
            self.plot.as_ref().map(|name| node_called::<kinds::Plot>(&scene, name)).transpose()?;
        let plot =
            scene.active::<kinds::Plot>().find(|own| named.is_none_or(|named| named == own.0.id));
        let (_, plot) = plot.context(
            "the scene has no plot that is in use: add a Plot node, and wire a probe to it",
        )?;
        drop(Draft::new(&self.output)?);
        let script = Script::new(Arc::new(scene.clone()));
        let (series, divergence) =
            script.series(Probes::of(&scene), cpu, seconds, || true).context("it was cancelled")?;
        divergence.map_or(Ok(()), Err)?;
        let end = script.play(cpu, 0).at(seconds, || true)?;
        super::warn(script.start.warnings().chain(end.iter().flat_map(|end| end.world.warnings())));
        // The axis of time ends where the run does.
        scene.take = None;
        scene.set("settings", "duration", &seconds.to_string())?;
        let mut figure =
            figure_of(&scene, plot, seconds, Measured { series: &series, now: end.as_ref() }, None);
        figure.traces.iter_mut().for_each(|trace| trace.past = None);
        Ok(figure.save(&self.output, None)?)
    }
}
