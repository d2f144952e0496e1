//! Writes states and statistics as CSV, with numbers that read back exactly.

use std::io::{self, Write};
use std::path::Path;

use crate::files::{Draft, FileError, write_error};
use crate::sim::{Particle, Stats};

pub fn write_state<'a>(
    file: impl Write,
    particles: impl Iterator<Item = Particle<'a>>,
) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(file);
    csv.write_record(["id", "x", "y", "z", "vx", "vy", "vz", "mass", "age"])?;
    for particle in particles {
        csv.serialize((
            particle.id,
            particle.position,
            particle.velocity,
            particle.mass,
            particle.age,
        ))?;
    }
    csv.flush()
}

/// Takes a row for each step, so that a long run need not be kept in memory.
pub struct StatsWriter<'a> {
    path: &'a Path,
    csv: csv::Writer<Draft>,
}

impl<'a> StatsWriter<'a> {
    pub fn new(path: &'a Path, draft: Draft) -> Result<Self, FileError> {
        let mut csv = csv::Writer::from_writer(draft);
        let header = [
            "t",
            "alive",
            "born",
            "expired",
            "absorbed",
            "kinetic",
            "gravitational",
            "elastic",
            "total",
        ];
        csv.write_record(header).map_err(|error| write_error(path, error))?;
        Ok(Self { path, csv })
    }

    pub fn write(&mut self, stats: &Stats) -> Result<(), FileError> {
        let counts = [stats.alive, stats.born, stats.expired, stats.absorbed];
        let row =
            (stats.time, counts, stats.kinetic, stats.gravitational, stats.elastic, stats.total());
        self.csv.serialize(row).map_err(|error| write_error(self.path, error))
    }

    pub fn commit(self) -> Result<(), FileError> {
        self.csv.into_inner().map_err(|error| write_error(self.path, error))?.commit()
    }
}
