//! Writes a run's particles or surfaces, a file for each frame, as its steps come.

use std::path::Path;

use super::pattern::Pattern;
use crate::files::{self, Draft, FileError};
use crate::formats::{obj, ply};
use crate::sim::{Instant, World};

pub struct DataExport<'a> {
    pattern: Pattern<'a>,
    write: fn(&mut Draft, &Instant) -> std::io::Result<()>,
    fps: f64,
    /// The end of the run, in seconds, and the number of the frame that shows it.
    seconds: f64,
    last: u64,
    next: u64,
    before: Option<World>,
}

impl<'a> DataExport<'a> {
    pub fn new(path: &'a Path, fps: f64, seconds: f64) -> Result<Self, FileError> {
        let write = match files::extension(path).as_str() {
            "obj" => obj::write_surfaces,
            "ply" => ply::write_particles,
            _ => return Err(files::write_error(path, "the name must end in .obj or .ply")),
        };
        let pattern = Pattern::find(path).ok_or_else(|| {
            files::write_error(path, "the name needs a place for the frame's number, such as %04d")
        })?;
        Ok(Self {
            pattern,
            write,
            fps,
            seconds,
            last: (seconds * fps - 1e-6).ceil() as u64,
            next: 0,
            before: None,
        })
    }

    /// Writes the frames up to this state, which is one step after the last one given.
    pub fn add(&mut self, world: &World) -> Result<(), FileError> {
        let rounding = 1e-6 * world.model.settings.step;
        while self.next <= self.last {
            let time = (self.next as f64 / self.fps).min(self.seconds);
            let instant = match &self.before {
                _ if time > world.time() + rounding => break,
                Some(before) if time < world.time() - rounding => {
                    Instant::between(before, world, time - before.time())
                }
                _ => Instant::at(world),
            };
            files::write_whole(&self.pattern.path(self.next), |file| (self.write)(file, &instant))?;
            self.next += 1;
        }
        self.before = Some(world.clone());
        Ok(())
    }
}
