//! Runs a scene under each integrator, and measures each run against a converged one.

use std::sync::Arc;

use glam::Vec3;

use crate::progress::Progress;
use crate::scene::Scene;
use crate::scene::kinds::Integrator;
use crate::sim::{self, Cpu, Scratch, World};
use crate::timeline::compile;

/// Each integrator runs with the scene's own substeps, and with this many finer counts.
const FINER_LEVELS: u32 = 4;
/// The most times that the reference is refined.
const REFINEMENTS: u32 = 6;
/// How many times in a run positions are compared, and how many times the energy and the paths are
/// sampled.
const CHECKPOINTS: i64 = 8;
const ENERGY_SAMPLES: i64 = 400;
/// The most particles whose paths are kept.
const PATHS: usize = 3;

pub struct Comparison {
    /// The converged RK4 run. Its `error` is its distance from the next coarser RK4 run, which is
    /// the smallest error that the comparison can resolve.
    pub reference: Trial,
    /// Ordered by integrator, and then by rising number of substeps.
    pub trials: Vec<Trial>,
}

#[derive(Clone)]
pub struct Trial {
    pub integrator: Integrator,
    pub substeps: u32,
    /// The substep, in seconds.
    pub dt: f64,
    /// The largest RMS distance from the reference, in metres. `None` if it diverged.
    pub error: Option<f64>,
    /// Force and Jacobian evaluations per particle per simulated second.
    pub cost: f64,
    /// Wall-clock time, in seconds.
    pub elapsed: f64,
    /// Samples of `[time in s, total energy in J]`.
    pub energy: Vec<[f64; 2]>,
    pub paths: Vec<Vec<Vec3>>,
    checkpoints: Vec<World>,
}

struct Bench<'a> {
    scene: Scene,
    steps: i64,
    /// The indices of the groups that the integrator moves.
    groups: Vec<usize>,
    /// The group and birth number of each particle whose path is kept.
    followed: Vec<(usize, u64)>,
    cpu: Cpu,
    progress: &'a Progress,
}

impl Comparison {
    /// `tick` is called after each run. The error says why there is nothing to compare.
    pub fn new(
        scene: &Scene,
        seconds: f64,
        integrators: &[Integrator],
        cpu: Cpu,
        progress: &Progress,
        tick: impl Fn(),
    ) -> Result<Self, String> {
        let mut scene = scene.clone();
        scene.take = None;
        let world = World::new(compile(Arc::new(scene.clone()), None));
        let model = &world.model;
        let groups: Vec<_> = (0..model.groups.len())
            .filter(|&group| !model.is_constrained(group) && !model.runs_as_mud(group))
            .collect();
        if groups.is_empty() {
            return Err("nothing in the scene runs on the integrator, which moves loose particles, and ropes and cloths that have the solver Springs".into());
        }
        let followed = groups.iter().rev().flat_map(|&index| {
            let (group, count) = (&world.groups[index], world.groups[index].len());
            let mobile = (0..count)
                .rev()
                .step_by(count.div_ceil(PATHS).max(1))
                .filter(|&at| group.matter.mobility.get(at) > 0.0);
            // A source starts with no particles, so follow the first that it emits.
            mobile
                .map(|at| group.births[at])
                .chain((count == 0).then_some(0))
                .map(move |birth| (index, birth))
        });
        let (followed, steps) = (followed.take(PATHS).collect(), model.steps_in(seconds).max(1));
        let bench = Bench { scene, steps, groups, followed, cpu, progress };

        // The finer counts start about where explicit methods become stable.
        let own = model.settings.substeps;
        let needed = sim::stable_step(&world)
            .map_or(1.0, |(stable, _)| model.settings.step / stable)
            .min(256.0) as u32;
        let first = (2 * own).max(needed.next_power_of_two() / 2);
        let levels: Vec<_> = [own]
            .into_iter()
            .chain((0..FINER_LEVELS).map(|level| first << level))
            .filter(|&count| count <= 10_000)
            .collect();
        progress.plan((levels.len() * integrators.len()) as u64 + 1);

        let reference = bench.converged(3 * needed.max(1))?;
        let mut trials = Vec::new();
        for (&integrator, &substeps) in integrators
            .iter()
            .flat_map(|integrator| levels.iter().map(move |count| (integrator, count)))
        {
            progress.advance();
            tick();
            let trial = bench.run(integrator, substeps)?;
            trials.push(Trial {
                error: bench.distance(&trial, &reference),
                checkpoints: Vec::new(),
                ..trial
            });
        }
        Ok(Self { reference: Trial { checkpoints: Vec::new(), ..reference }, trials })
    }
}

impl Trial {
    /// Samples of `[time in s, energy above the reference's in J]`, as far as this run got.
    pub fn drift(&self, reference: &Self) -> Vec<[f64; 2]> {
        self.energy
            .iter()
            .zip(&reference.energy)
            .map(|(own, true_one)| [own[0], own[1] - true_one[1]])
            .collect()
    }
}

impl Bench<'_> {
    /// The reference run: RK4, with its substeps doubled until rounding error stops successive runs
    /// from getting closer.
    fn converged(&self, substeps: u32) -> Result<Trial, String> {
        let mut best = self.run(Integrator::Rk4, substeps)?;
        for substeps in (1..=REFINEMENTS)
            .map(|doublings| substeps << doublings)
            .filter(|&count| count <= 10_000)
        {
            let finer = self.run(Integrator::Rk4, substeps)?;
            let error = self.distance(&finer, &best);
            if best.error.is_some() && error.is_none_or(|error| Some(error) >= best.error) {
                break;
            }
            best = Trial { error, ..finer };
        }
        best.error.map(|_| best).ok_or_else(|| "there is no reference, since RK4 diverges even with the most substeps: use a shorter step".into())
    }

    fn run(&self, integrator: Integrator, substeps: u32) -> Result<Trial, String> {
        let mut scene = self.scene.clone();
        for (field, value) in
            [("integrator", format!("{integrator:?}")), ("substeps", substeps.to_string())]
        {
            scene.set("settings", field, &value).map_err(|error| error.to_string())?;
        }
        let (mut world, mut scratch) =
            (World::new(compile(Arc::new(scene), None)), Scratch::new(self.cpu));
        let (step, paths) = (world.model.settings.step, vec![Vec::new(); self.followed.len()]);
        let (dt, mut moved) = (step / f64::from(substeps), 0);
        let mut trial = Trial {
            integrator,
            substeps,
            dt,
            error: None,
            cost: 0.0,
            elapsed: 0.0,
            energy: Vec::new(),
            paths,
            checkpoints: Vec::new(),
        };
        loop {
            let is_due = |times: i64| {
                world.step >= 0 && (self.steps - world.step) % (self.steps / times).max(1) == 0
            };
            if is_due(ENERGY_SAMPLES) {
                trial.energy.push([world.time(), sim::measure(&world, self.cpu).total()]);
                for (path, &(group, birth)) in trial.paths.iter_mut().zip(&self.followed) {
                    path.extend(
                        world.groups[group]
                            .index_of(birth)
                            .map(|index| world.groups[group].position(index)),
                    );
                }
            }
            trial.checkpoints.extend(is_due(CHECKPOINTS).then(|| world.clone()));
            if !self.progress.is_wanted() {
                return Err("the comparison was cancelled".into());
            }
            let (started, count) = (
                std::time::Instant::now(),
                self.groups.iter().map(|&group| world.groups[group].len()).sum::<usize>(),
            );
            if world.step == self.steps || sim::step(&mut world, &mut scratch).is_err() {
                return Ok(Trial {
                    cost: world.evaluations as f64 / (moved.max(1) as f64 * step),
                    ..trial
                });
            }
            (trial.elapsed, moved) =
                (trial.elapsed + started.elapsed().as_secs_f64(), moved + count);
        }
    }

    /// The largest RMS distance between two runs at any checkpoint, over the particles that are
    /// alive in both. `None` unless both ran to the end.
    fn distance(&self, a: &Trial, b: &Trial) -> Option<f64> {
        let apart = |(a, b): (&World, &World)| {
            let pairs =
                self.groups.iter().map(|&group| (&a.groups[group], &b.groups[group])).flat_map(
                    |(a, b)| {
                        (0..a.len()).filter_map(move |at| {
                            Some(
                                a.position(at)
                                    .as_dvec3()
                                    .distance_squared(b.position(b.index_of(a.births[at])?).into()),
                            )
                        })
                    },
                );
            let (sum, count) =
                pairs.fold((0.0, 0.0_f64), |(sum, count), squared| (sum + squared, count + 1.0));
            (sum / count.max(1.0)).sqrt()
        };
        let are_whole = [a, b]
            .iter()
            .all(|trial| trial.checkpoints.last().is_some_and(|world| world.step == self.steps));
        are_whole.then(|| a.checkpoints.iter().zip(&b.checkpoints).map(apart).fold(0.0, f64::max))
    }
}
