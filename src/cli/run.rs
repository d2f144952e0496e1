//! `motes run`: simulates with no graphics.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::options::Options;
use crate::export::{DataExport, DataOptions};
use crate::files::{self, Draft, FileError};
use crate::formats::csv::{self, StatsWriter};
use crate::formats::ply::Up;
use crate::sim::{Divergence, Probes, Stats};
use crate::simulation::Simulation;

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    options: Options,
    /// Write the last state, with a row for each particle
    #[arg(long, value_name = "F.csv")]
    state: Option<PathBuf>,
    /// Write the counts and energies, with a row for each step
    #[arg(long, value_name = "F.csv")]
    stats: Option<PathBuf>,
    /// Write a file for each frame: surfaces as f%04d.obj, or particles as f%04d.ply. Or the motion
    /// of the surfaces, as one .pc2. Or the whole run, as one animated .glb
    #[arg(long, value_name = "PATTERN")]
    export: Option<PathBuf>,
    /// The axis that points up in .ply files. Blender expects z of those, and y of .obj files
    #[arg(long, value_name = "AXIS", default_value = "y", requires = "export")]
    ply_up: Up,
    /// The most particles that a .glb has, over the whole run. They are chosen evenly
    #[arg(long, value_name = "N", default_value_t = DataOptions::DEFAULT.most_particles, requires = "export")]
    most_particles: u32,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Run {
    /// A run that diverges still writes its files and its summary, up to the last good state.
    pub fn execute(self) -> Result<()> {
        let (scene, seconds) = self.options.scene()?;
        let (probes, cpu) = (Probes::of(&scene), self.options.machine.start()?);
        // A path that cannot be written is better found before a long run than after it.
        let [state, stats] = [&self.state, &self.stats].map(|path| {
            path.as_deref().map(|path| Draft::new(path).map(|draft| (path, draft))).transpose()
        });
        let (state, mut stats) = (
            state?,
            stats?.map(|(path, draft)| StatsWriter::new(path, draft, &probes)).transpose()?,
        );
        let mut export = self
            .export
            .as_deref()
            .map(|path| {
                let options = DataOptions { up: self.ply_up, most_particles: self.most_particles };
                DataExport::new(path, &scene, self.options.fps, [0.0, seconds], options)
            })
            .transpose()?;
        let mut simulation = Simulation::on(&scene, cpu)?;
        let steps = simulation.world.model.steps_in(seconds) as u64;
        let record = |simulation: &Simulation| {
            stats
                .iter_mut()
                .try_for_each(|writer| writer.write(&probes.sample(&simulation.world, cpu)))?;
            export.iter_mut().try_for_each(|export| export.add(&simulation.world))
        };
        // From outside the pool, each step would have to wake one of its threads, and be woken.
        let divergence = rayon::scope(|_| play(&mut simulation, steps, record))?;
        stats.map(StatsWriter::commit).transpose()?;
        export.map(DataExport::finish).transpose()?;
        if let Some((path, mut draft)) = state {
            csv::write_state(
                &mut draft,
                simulation.particles(),
                simulation.world.model.rigid_count > 0,
            )
            .map_err(|error| files::write_error(path, error))?;
            draft.commit()?;
        }
        super::warn(simulation.warnings());
        let stats @ Stats { alive, born, expired, absorbed, .. } = simulation.stats();
        let summary = json!({
            "steps": simulation.steps(),
            "time": simulation.time(),
            "alive": alive,
            "born": born,
            "expired": expired,
            "absorbed": absorbed,
            "energy": stats.total(),
            "hash": format!("{:016x}", simulation.hash()),
        });
        // The program ends here, and the system takes memory back faster than it is freed piecemeal.
        std::mem::forget((scene, simulation));
        super::report(&summary, self.json)?;
        divergence.map_or(Ok(()), |divergence| Err(divergence.into()))
    }
}

/// Steps the simulation, and calls `watch` on each state from the first to the last that did not
/// diverge.
fn play(
    simulation: &mut Simulation,
    steps: u64,
    mut watch: impl FnMut(&Simulation) -> Result<(), FileError>,
) -> Result<Option<Divergence>> {
    watch(simulation)?;
    let bar = super::progress_bar(steps);
    for _ in 0..steps {
        if let Err(divergence) = simulation.step() {
            return Ok(Some(divergence));
        }
        watch(simulation)?;
        bar.inc(1);
    }
    Ok(None)
}
