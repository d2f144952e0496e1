//! `motes bench`: builds a workload as an ordinary scene, and times the ordinary step.

mod cloth;
mod fountain;

use std::time::Instant;

use anyhow::Result;
use clap::{Args, ValueEnum};
use serde_json::{Value, json};

use super::options::Machine;
use crate::sim::Simulation;

#[derive(Clone, Copy, ValueEnum)]
enum Workload {
    /// A million particles under gravity and drag, which bounce off a sphere and the floor
    Fountain,
    /// A cloth of 128 by 128 points that swings from two pins
    Cloth,
    /// A cloth of 48 by 48 points that collides with itself as it folds
    ClothFold,
}

#[derive(Args)]
pub struct Bench {
    /// [default: all of them]
    workload: Option<Workload>,
    /// Print a line of JSON for each workload
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    machine: Machine,
}

impl Bench {
    pub fn execute(self) -> Result<()> {
        let cpu = self.machine.start()?;
        for workload in
            self.workload.as_ref().map_or(Workload::value_variants(), std::slice::from_ref)
        {
            let result = match workload {
                Workload::Fountain => fountain::run(cpu)?,
                Workload::Cloth => cloth::swing(cpu)?,
                Workload::ClothFold => cloth::fold(cpu)?,
            };
            super::report(&result, self.json)?;
        }
        Ok(())
    }
}

/// Steps `frames` times, and gives the fields that every workload reports. `watch` is not timed.
fn time(
    workload: &str,
    simulation: &mut Simulation,
    frames: usize,
    mut watch: impl FnMut(&Simulation),
) -> Result<Value> {
    let mut times = Vec::new();
    for _ in 0..frames {
        let start = Instant::now();
        simulation.step()?;
        times.push(start.elapsed().as_secs_f64() * 1e3);
        watch(simulation);
    }
    times.sort_by(f64::total_cmp);
    Ok(json!({
        "workload": workload,
        "threads": rayon::current_num_threads(),
        "ms_per_frame": (times[(frames - 1) / 2] + times[frames / 2]) / 2.0,
        "ms_mean": times.iter().sum::<f64>() / frames as f64,
        "ms_worst": times[frames - 1],
        "frames": frames,
    }))
}
