//! Writes states and statistics as CSV, with numbers that read back exactly.

use std::io::{self, Write};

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
pub struct StatsWriter<W: Write>(csv::Writer<W>);

impl<W: Write> StatsWriter<W> {
    pub fn new(file: W) -> io::Result<Self> {
        let mut csv = csv::Writer::from_writer(file);
        csv.write_record([
            "t",
            "alive",
            "born",
            "expired",
            "absorbed",
            "kinetic",
            "gravitational",
            "elastic",
            "total",
        ])?;
        Ok(Self(csv))
    }

    pub fn write(&mut self, stats: &Stats) -> io::Result<()> {
        let counts = [stats.alive, stats.born, stats.expired, stats.absorbed];
        Ok(self.0.serialize((
            stats.time,
            counts,
            stats.kinetic,
            stats.gravitational,
            stats.elastic,
            stats.total(),
        ))?)
    }

    pub fn finish(self) -> io::Result<W> {
        self.0.into_inner().map_err(csv::IntoInnerError::into_error)
    }
}
