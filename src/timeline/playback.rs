//! Plays a script forwards for an export, and keeps no history.

use super::instant::Instant;
use super::rides::Rides;
use super::script::Script;
use super::series::Series;
use super::trail::TrailHistory;
use crate::sim::{self, Cpu, Divergence, Probes, Scratch, World};

pub struct Playback<'a> {
    script: &'a Script,
    scratch: Scratch,
    world: World,
    rides: Rides,
    trail: TrailHistory,
}

impl Script {
    /// Measures the run up to `seconds`, or until it diverges. `None` once `wanted` says no.
    pub fn series(
        &self,
        probes: Probes,
        cpu: Cpu,
        seconds: f64,
        wanted: impl Fn() -> bool,
    ) -> Option<(Series, Option<Divergence>)> {
        let (mut world, mut scratch, mut series) =
            (self.opening(), Scratch::new(cpu), Series::new(probes));
        loop {
            if series.is_due(world.step) {
                series.push(series.probes.sample(&world, cpu));
            }
            if world.step >= world.model.steps_in(seconds) {
                return Some((series, None));
            }
            if let Err(divergence) = wanted().then(|| self.advance(&mut world, &mut scratch))? {
                return Some((series, Some(divergence)));
            }
        }
    }

    /// `trail` is the number of earlier steps that each instant comes with.
    pub fn play(&self, cpu: Cpu, trail: usize) -> Playback<'_> {
        let Instant { world, rides, .. } = Instant::at(&self.opening());
        Playback {
            script: self,
            scratch: Scratch::new(cpu),
            world,
            rides,
            trail: TrailHistory::new(trail),
        }
    }
}

impl Playback<'_> {
    /// The run at `time` seconds, which is no earlier than the last time asked for.
    ///
    /// `wanted` is asked before each step, and the result is `None` once it says no.
    pub fn at(
        &mut self,
        time: f64,
        wanted: impl Fn() -> bool,
    ) -> Result<Option<Instant>, Divergence> {
        let steps = time / self.world.model.settings.step;
        // A time that is on a step, but for rounding, needs no interpolation.
        let whole = (steps + 1e-6).floor();
        while self.world.step < whole as i64 {
            if !wanted() {
                return Ok(None);
            }
            self.trail.push(&self.world);
            self.script.advance(&mut self.world, &mut self.scratch)?;
            self.rides.follow(&self.world);
        }
        let mut trail = self.trail.clone();
        let instant = if steps - whole < 1e-6 {
            Instant::at(&self.world)
        } else {
            trail.push(&self.world);
            let mut after = self.world.clone();
            sim::step(&mut after, &mut self.scratch)?;
            Instant::between(&self.world, &after, time - self.world.time())
        };
        Ok(Some(Instant { trail, rides: self.rides.clone(), ..instant }))
    }
}
