//! `motes mud` and `motes surface`: the batch pipeline, from a frame of particles to meshes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use glam::Vec3;

use super::options::{Machine, within};
use crate::assets;
use crate::files::{self, Pattern};
use crate::formats::{mud, obj};
use crate::geometry::blobs;
use crate::simulation::Simulation;

#[derive(Args)]
pub struct Mud {
    /// Eight numbers, one a line: length, frame rate, mass, stiffness, rest length, interaction
    /// radius, damping, friction
    config: PathBuf,
    /// The unmoving geometry
    mesh: PathBuf,
    /// The names of the frame files, such as particles%04d
    pattern: PathBuf,
    /// The frame to read. Every later one is written
    #[arg(default_value_t = 0)]
    start: u64,
    /// m/s²
    #[arg(long, value_name = "X,Y,Z", default_value = "0,-9.81,0", value_parser = vector, allow_hyphen_values = true)]
    gravity: Vec3,
    #[command(flatten)]
    machine: Machine,
}

fn vector(text: &str) -> Result<Vec3, String> {
    let parts = text.split(',').map(|part| within(part, -1e9, 1e9).map(|part| part as f32));
    let parts: [f32; 3] = parts
        .collect::<Result<Vec<_>, _>>()?
        .try_into()
        .map_err(|_| "it must be three numbers, such as 0,-9.81,0")?;
    Ok(parts.into())
}

impl Mud {
    pub fn execute(self) -> Result<()> {
        let (config, pattern) = (mud::Config::read(&self.config)?, Pattern::needed(&self.pattern)?);
        let scene = config.scene(&self.mesh, &pattern.path(self.start), self.gravity)?;
        let mut simulation = Simulation::on(&scene, self.machine.start()?)?;
        let frames = self.start.saturating_add(1)..=config.last_frame();
        if frames.is_empty() {
            super::warn([format!(
                "nothing is written, since the simulation ends at frame {}",
                frames.end()
            )]);
        }
        let bar = super::progress_bar(frames.end().saturating_sub(self.start));
        for frame in frames {
            simulation.step().with_context(|| format!("frame {frame}"))?;
            files::write_whole(&pattern.path(frame), |file| {
                mud::write_frame(file, &simulation.world.groups[0])
            })?;
            bar.inc(1);
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Surface {
    /// A frame file, or a pattern such as particles%04d for all that there are
    particles: PathBuf,
    /// An .obj file, or a pattern such as mud%04d.obj
    #[arg(short, long, value_name = "OUT.obj")]
    output: PathBuf,
    /// The radius of the ball around a lone particle. About two thirds of their spacing makes them
    /// merge smoothly
    #[arg(long, value_name = "R", value_parser = |text: &str| within(text, 1e-9, 1e9))]
    radius: f64,
}

impl Surface {
    pub fn execute(self) -> Result<()> {
        if files::extension(&self.output) != "obj" {
            bail!(files::write_error(&self.output, "the name must end in .obj"));
        }
        super::each_file(&self.particles, &self.output, |input, output: &Path| {
            let mesh = blobs(
                assets::particles(input)?.into_iter().map(|state| state[0]),
                self.radius as f32,
            );
            Ok(files::write_whole(output, |file| obj::write(file, [("surface", &mesh)]))?)
        })
    }
}
