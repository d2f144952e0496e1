//! `motes compare`: the error and the cost of each integrator, over a range of steps.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::Args;
use serde_json::json;

use super::options::Options;
use crate::compare::{Comparison, Trial};
use crate::files;
use crate::formats::csv;
use crate::progress::Progress;
use crate::scene::kinds::Integrator;

#[derive(Args)]
pub struct Compare {
    #[command(flatten)]
    options: Options,
    /// Write the table as CSV
    #[arg(long, value_name = "F.csv")]
    csv: Option<PathBuf>,
    /// Print one JSON object, which also has the energy drift over time and the paths
    #[arg(long)]
    json: bool,
}

impl Compare {
    pub fn execute(self) -> Result<()> {
        let ((scene, seconds), cpu) = (self.options.scene()?, self.options.machine.start()?);
        let mut integrators = Integrator::ALL.to_vec();
        integrators.retain(|integrator| {
            self.options.integrator.as_ref().is_none_or(|only| only == integrator.flag())
        });
        let (progress, bar) = (Progress::default(), super::progress_bar(1000));
        let tick = || bar.set_position((1000.0 * progress.fraction()) as u64);
        let comparison = Comparison::new(&scene, seconds, &integrators, cpu, &progress, tick)
            .map_err(|cause| anyhow!(cause))?;
        drop(bar);
        self.csv
            .as_ref()
            .map(|path| files::write_whole(path, |file| csv::write_comparison(file, &comparison)))
            .transpose()?;

        let Comparison { reference, trials } = &comparison;
        if self.json {
            let describe = |trial: &Trial| {
                let paths: Vec<Vec<[f32; 3]>> = trial
                    .paths
                    .iter()
                    .map(|path| path.iter().map(|&point| point.into()).collect())
                    .collect();
                json!({
                    "integrator": trial.integrator.flag(),
                    "substeps": trial.substeps,
                    "dt": trial.dt,
                    "diverged": trial.error.is_none(),
                    "error": trial.error,
                    "cost": trial.cost,
                    "ms": trial.elapsed * 1e3,
                    "drift": trial.drift(reference),
                    "paths": paths,
                })
            };
            return super::print(
                json!({ "seconds": seconds, "reference": describe(reference), "runs": trials.iter().map(describe).collect::<Vec<_>>() }),
            );
        }
        super::print(format!(
            "{:<19}{:>10}{:>11}{:>11}{:>11}{:>9}",
            "integrator", "dt, s", "error, m", "drift, J", "forces/s", "ms"
        ))?;
        for trial @ Trial { integrator, dt, cost, elapsed, .. } in trials {
            let drift = trial.drift(reference).last().map_or(0.0, |last| last[1]);
            let (error, drift) = trial.error.map_or(("diverged".into(), String::new()), |error| {
                (format!("{error:.2e}"), format!("{drift:+.2e}"))
            });
            super::print(format!(
                "{:<19}{dt:>10.2e}{error:>11}{drift:>11}{cost:>11.0}{:>9.1}",
                integrator.flag(),
                elapsed * 1e3
            ))?;
        }
        super::print(format!(
            "The reference is rk4 at {:.2e} s, and is itself good to {:.1e} m.",
            reference.dt,
            reference.error.unwrap_or(0.0)
        ))
    }
}
