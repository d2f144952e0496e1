//! One step of a world: move the particles, then remove the dead and add the newborn.

use glam::{DVec3, Vec3};

use super::contact::{Flight, Layer, Outcome, Scenery, Traveller};
use super::divergence::Divergence;
use super::forces::{self, Field};
use super::group::Group;
use super::holds::Held;
use super::islands::Island;
use super::lanes::Cpu;
use super::limits::{CHUNK, RUNAWAY};
use super::model::Model;
use super::threads::spread;
use super::world::World;
use super::{bodies, crowd, population};

/// A particle meeting a surface, or dying.
#[derive(Clone, Copy, Debug)]
pub struct Event {
    /// Seconds into the step.
    pub elapsed: f64,
    pub position: Vec3,
    pub velocity: Vec3,
    /// Of the surface, or else up.
    pub normal: Vec3,
}

/// What befell the particles of one group as they moved.
#[derive(Default)]
pub struct Report {
    /// With each particle's index in the group.
    pub absorbed: Vec<(usize, Event)>,
    /// Kept only if a source waits for them.
    pub hits: Vec<Event>,
    pub diverged: bool,
    /// The last one that mud took, in seconds.
    pub substep: f32,
    /// Of the forces on a particle, or of their slope.
    pub evaluations: u64,
}

impl Report {
    pub fn merge(mut self, other: Self) -> Self {
        self.absorbed.extend(other.absorbed);
        self.hits.extend(other.hits);
        self.diverged |= other.diverged;
        self.evaluations += other.evaluations;
        self
    }
}

/// What every solver reads during a step.
pub struct Context<'a> {
    /// As it was when the step began, but with no particles.
    pub world: &'a World,
    pub model: &'a Model,
    pub cpu: Cpu,
    /// Seconds.
    pub step: f64,
    pub scenery: &'a Scenery<'a>,
    /// For each group.
    pub fields: Vec<Field<'a>>,
    /// For each group: whether its hits set off a source.
    pub watched: Vec<bool>,
    pub held: Vec<Held>,
}

/// Where contact left a particle.
pub struct Landing {
    pub position: DVec3,
    pub velocity: DVec3,
    pub absorbed: bool,
}

impl Context<'_> {
    /// Flies the particle at `index` of its group between two times, and reports what it meets.
    /// `None` if that is nothing.
    #[inline]
    pub fn fly(
        &self,
        traveller: &Traveller,
        index: usize,
        flight: Flight,
        [from, to]: [f64; 2],
        report: &mut Report,
    ) -> Option<Landing> {
        let watched = self.watched[traveller.group];
        match self
            .scenery
            .fly(traveller, flight, from, to, &mut |hit| report.hits.extend(watched.then_some(hit)))
        {
            Outcome::Clear => None,
            Outcome::Deflected { position, velocity } => {
                report.diverged |= !is_sound(position.as_vec3(), velocity.as_vec3());
                Some(Landing { position, velocity, absorbed: false })
            }
            Outcome::Absorbed(event) => {
                report.absorbed.push((index, event));
                Some(Landing {
                    position: event.position.into(),
                    velocity: DVec3::ZERO,
                    absorbed: true,
                })
            }
        }
    }
}

/// False for a particle that has run away.
#[inline]
pub fn is_sound(position: Vec3, velocity: Vec3) -> bool {
    (position.abs() + velocity.abs()).element_sum() < RUNAWAY
}

impl World {
    /// Advances by one step. After an error the world is spoilt, and must be restored from a copy.
    pub fn advance(&mut self, cpu: Cpu) -> Result<(), Divergence> {
        // From inside the pool, work is shared out without this thread sleeping and waking each time.
        if self.groups.iter().map(work).sum::<usize>() > CHUNK {
            rayon::scope(|_| self.advance_here(cpu))
        } else {
            self.advance_here(cpu)
        }
    }

    fn advance_here(&mut self, cpu: Cpu) -> Result<(), Divergence> {
        let nets = self.nets();
        let before = if nets.is_empty() { Vec::new() } else { self.groups.clone() };
        let outcome = self.in_context(cpu, |context, groups| {
            context.model.flocks.iter().for_each(|flock| crowd::steer(context, flock, groups));
            let mut reports = move_islands(context, &context.model.islands, groups);
            if let Some(group) = reports.iter().position(|report| report.diverged) {
                return Err(group);
            }
            let evaluations: u64 = reports.iter().map(|report| report.evaluations).sum();
            let nets: Vec<_> =
                nets.iter().filter_map(|&cloth| bodies::Net::new(cloth, &before, groups)).collect();
            nets.iter().for_each(|net| context.catch_old(net, &before, groups, &mut reports));
            let at_limit = population::turn_over(context, groups, reports);
            nets.iter().for_each(|net| context.catch_new(net, &before, groups));
            Ok((at_limit, evaluations))
        });
        let (at_limit, evaluations) = outcome.map_err(|group| self.divergence(group))?;
        (self.at_limit, self.evaluations) =
            (self.at_limit || at_limit, self.evaluations + evaluations);
        self.tear_bodies();
        let arrives =
            self.frames.iter().any(|frame| frame.lag.is_some_and(|(steps, _)| steps == 1));
        self.frames = self.frames_after_step();
        self.step += 1;
        if arrives {
            self.still = std::sync::Arc::new(Layer::new(self, false));
        }
        self.aim_carried_frames();
        self.follow_rides();
        self.refresh_bodies();
        Ok(())
    }

    /// Moves one island as a step would, with no field acting and its pins standing still. False
    /// if that diverges.
    pub(super) fn move_weightlessly(&mut self, cpu: Cpu, island: &Island) -> bool {
        self.in_context(cpu, |context, groups| {
            context.fields.fill_with(Field::default);
            context
                .held
                .iter_mut()
                .filter(|held| held.is_pin)
                .for_each(|pin| pin.to = groups[pin.group].position(pin.index));
            move_islands(context, std::slice::from_ref(island), groups)
                .iter()
                .all(|report| !report.diverged)
        })
    }

    /// Lends the groups out to be changed, with what solvers read during the coming step.
    fn in_context<R>(&mut self, cpu: Cpu, work: impl FnOnce(&mut Context, &mut [Group]) -> R) -> R {
        let (model, still, moving) =
            (self.model.clone(), self.still.clone(), Layer::new(self, true));
        let scenery = Scenery::new(&model, [&still, &moving], self.time());
        let (held, mut groups) = (self.held(&scenery), std::mem::take(&mut self.groups));
        let (fields, watched) = (Field::of_each_group(self), population::watched(&model));
        let mut context = Context {
            world: self,
            model: &model,
            cpu,
            step: model.settings.step,
            scenery: &scenery,
            fields,
            watched,
            held,
        };
        let result = work(&mut context, &mut groups);
        self.groups = groups;
        result
    }
}

/// What a group costs to move, in loose particles.
fn work(group: &Group) -> usize {
    group.len() * if group.fabric.is_some() { 64 } else { 1 }
}

fn move_islands(context: &Context, islands: &[Island], groups: &mut [Group]) -> Vec<Report> {
    let busy = groups.iter().filter(|group| work(group) > CHUNK).count();
    let mut reports: Vec<_> = groups.iter().map(|_| Report::default()).collect();
    let mut unclaimed: Vec<_> = groups.iter_mut().map(Some).collect();
    let mut claim = |island: &Island| {
        island.groups.iter().filter_map(|&group| unclaimed[group].take()).collect()
    };
    let jobs: Vec<(_, Vec<_>)> = islands.iter().map(|island| (island, claim(island))).collect();
    let results = spread(jobs, busy > 1, |(island, groups)| {
        let advance = if island.constrained { bodies::advance } else { forces::advance };
        island.groups.iter().zip(advance(context, island, groups))
    });
    for (&group, report) in results.into_iter().flatten() {
        reports[group] = report;
    }
    reports
}
