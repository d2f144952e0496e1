//! Writes states, statistics, comparisons and sweeps as CSV, with numbers that read back exactly.

use std::io::{self, Write};
use std::path::Path;

use crate::compare::Comparison;
use crate::files::{Draft, FileError, write_error};
use crate::sim::{Particle, Probes, Sample};
use crate::sweep::{STATISTICS, Sweep};

/// The columns of rotation and spin are there only if the scene `turns`: if it has rigid bodies.
pub fn write_state<'a>(
    file: impl Write,
    particles: impl Iterator<Item = Particle<'a>>,
    turns: bool,
) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(file);
    let turning = ["qx", "qy", "qz", "qw", "wx", "wy", "wz"].into_iter().filter(|_| turns);
    csv.write_record(
        ["id", "x", "y", "z", "vx", "vy", "vz", "mass", "age"].into_iter().chain(turning),
    )?;
    for Particle { id, position, velocity, mass, age, rotation, spin, .. } in particles {
        let row = (id, position, velocity, mass, age);
        if turns { csv.serialize((row, rotation, spin)) } else { csv.serialize(row) }?;
    }
    csv.flush()
}

/// A run that diverged has no error and no drift.
pub fn write_comparison(
    file: impl Write,
    Comparison { reference, trials }: &Comparison,
) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(file);
    csv.write_record(["integrator", "substeps", "dt", "error", "drift", "cost", "ms"])?;
    for trial in trials {
        let drift = trial.error.and(trial.drift(reference).last().map(|last| last[1]));
        csv.serialize((
            trial.integrator.flag(),
            trial.substeps,
            trial.dt,
            trial.error,
            drift,
            trial.cost,
            trial.elapsed * 1e3,
        ))?;
    }
    csv.flush()
}

/// A user's words as a cell. A spreadsheet would take some for a formula, so those get a quote first.
pub fn text_cell(text: &str) -> String {
    let is_risky =
        text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.parse::<f64>().is_err();
    if is_risky { format!("'{text}") } else { text.into() }
}

/// A row for each run. A value that does not exist is empty.
pub fn write_sweep(
    file: impl Write,
    Sweep { variations, columns, runs }: &Sweep,
) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(file);
    let measured = columns
        .iter()
        .flat_map(|column| STATISTICS.map(|statistic| format!("{statistic}:{column}")));
    csv.write_record(
        variations
            .iter()
            .map(|own| text_cell(&own.name))
            .chain(measured)
            .chain(["diverged".into()]),
    )?;
    for run in runs {
        let values = Vec::from_iter(run.values.iter().map(|value| text_cell(value)));
        csv.serialize((values, &run.summaries, u8::from(run.divergence.is_some())))?;
    }
    csv.flush()
}

/// Takes a row for each step, so that a long run need not be kept in memory.
pub struct StatsWriter<'a> {
    path: &'a Path,
    csv: csv::Writer<Draft>,
}

impl<'a> StatsWriter<'a> {
    pub fn new(path: &'a Path, draft: Draft, probes: &Probes) -> Result<Self, FileError> {
        let mut csv = csv::Writer::from_writer(draft);
        let header = "t,alive,born,expired,absorbed,kinetic,gravitational,elastic,total,supplied,removed,px,py,pz,lx,ly,lz";
        csv.write_record(header.split(',').map(String::from).chain(probes.column_names()))
            .map_err(|error| write_error(path, error))?;
        Ok(Self { path, csv })
    }

    pub fn write(&mut self, Sample { stats, probed }: &Sample) -> Result<(), FileError> {
        let counts = [stats.alive, stats.born, stats.expired, stats.absorbed];
        let energies = [
            stats.kinetic,
            stats.gravitational,
            stats.elastic,
            stats.total(),
            stats.supplied,
            stats.removed,
        ];
        let probed: Vec<_> =
            probed.iter().map(|value| Some(value).filter(|value| !value.is_nan())).collect();
        let row = (stats.time, counts, energies, stats.momentum, stats.angular_momentum, probed);
        self.csv.serialize(row).map_err(|error| write_error(self.path, error))
    }

    pub fn commit(self) -> Result<(), FileError> {
        self.csv.into_inner().map_err(|error| write_error(self.path, error))?.commit()
    }
}
