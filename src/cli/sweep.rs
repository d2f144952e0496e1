//! `motes sweep`: a run for each value of some fields, and a row that sums it up.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use clap::Args;

use super::options::{Options, within};
use crate::files::{self, Draft};
use crate::formats::csv;
use crate::progress::Progress;
use crate::scene::Formula;
use crate::sweep::{self, MAX_RUNS, Variation};

#[derive(Args)]
pub struct Sweep {
    #[command(flatten)]
    options: Options,
    /// A field or a part of one, such as ball.velocity.x, with a list 1,2,5 or a range LOW..HIGH:COUNT.
    /// May repeat, for a grid
    #[arg(long, value_name = "NODE.FIELD=VALUES", required = true, value_parser = variation)]
    vary: Vec<Variation>,
    /// The time from which each run is measured, in seconds
    #[arg(long, value_name = "T", default_value_t = 0.0, value_parser = |text: &str| within(text, 0.0, 1e12))]
    from: f64,
    /// Write the table here [default: standard output]
    #[arg(long, value_name = "F.csv")]
    csv: Option<PathBuf>,
}

fn variation(text: &str) -> Result<Variation, String> {
    let (name, values) = text
        .split_once('=')
        .ok_or("it must have the form NODE.FIELD=VALUES, such as ball.mass=1,2,5")?;
    let name = name.trim().to_owned();
    if let Some((low, rest)) = values.split_once("..").filter(|_| !values.contains('"')) {
        let (high, count) = rest.split_once(':').ok_or("a range needs a count, as in 0..1:11")?;
        let count = count.trim().parse().ok().filter(|count| (1..=MAX_RUNS).contains(count));
        let count = count
            .ok_or(format!("the count of a range must be a whole number from 1 to {MAX_RUNS}"))?;
        return Ok(Variation::range(
            name,
            [Formula::constant(low)?, Formula::constant(high)?],
            count,
        ));
    }
    // A comma in brackets or in quotes is part of a value.
    let (mut depth, mut is_quoted) = (0, false);
    let parts = values.split(|letter| {
        is_quoted ^= letter == '"';
        depth += if is_quoted {
            0
        } else {
            i32::from("([".contains(letter)) - i32::from(")]".contains(letter))
        };
        letter == ',' && depth == 0 && !is_quoted
    });
    Ok(Variation { name, values: parts.map(|value| value.trim().into()).collect() })
}

impl Sweep {
    /// A run that diverges is marked, and is no error.
    pub fn execute(self) -> Result<()> {
        let ((scene, seconds), cpu) = (self.options.scene()?, self.options.machine.start()?);
        if self.from > seconds {
            bail!(
                "--from {} is after the end of the run, at {seconds} s: give --seconds too",
                self.from
            );
        }
        // A path that cannot be written is better found before the runs than after them.
        drop(self.csv.as_deref().map(Draft::new).transpose()?);
        let (progress, bar) = (Progress::default(), super::progress_bar(1000));
        let tick = || bar.set_position((1000.0 * progress.fraction()) as u64);
        let sweep =
            sweep::Sweep::new(&scene, self.vary, [self.from, seconds], cpu, &progress, tick);
        let sweep = sweep.map_err(|cause| anyhow!("--vary {cause}"))?;
        drop(bar);
        for run in &sweep.runs {
            let remarks = run.divergence.iter().chain(&run.warnings);
            super::warn(remarks.map(|remark| format!("at {}: {remark}", run.values.join(", "))));
        }
        match self.csv {
            Some(path) => Ok(files::write_whole(&path, |file| csv::write_sweep(file, &sweep))?),
            None => Ok(csv::write_sweep(std::io::stdout(), &sweep)?),
        }
    }
}
