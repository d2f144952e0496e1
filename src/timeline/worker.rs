//! Plays a run on a thread of its own, so that a slow step slows time and never the interface.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::deadline::Deadline;
use super::run::{Interaction, Mark, Run};
use super::series::SharedSeries;
use crate::interrupt::Interrupt;
use crate::scene::Scene;
use crate::sim::{Cpu, Divergence};

/// Memory for history, in bytes.
pub const DEFAULT_BUDGET: usize = 512 << 20;
/// The interface hears of a busy run at most this often. Each time costs a copy of the particles.
const REPORT_INTERVAL: Duration = Duration::from_millis(12);

/// Simulated time that falls further behind the clock than this does not try to catch up.
const MAX_LAG: Duration = Duration::from_millis(100);

/// The most real seconds between two steps.
const LONGEST_WAIT: f64 = 3600.0;

pub enum Command {
    /// Starts again, with this scene and a clean log, or with the log of its take.
    Restart(Arc<Scene>),
    Edit(Arc<Scene>),
    /// Pauses at time 0 of this scene, and keeps the run so far as the ghost.
    Rerun(Arc<Scene>),
    Interaction(Interaction),
    Play(bool),
    TogglePlay,
    /// How many times as fast as the scene's own time scale to play.
    Speed(f64),
    /// Pauses, and goes to this step.
    Seek(i64),
    /// Pauses, and goes this many steps on or back.
    Step(i64),
    /// Bytes of memory for history.
    Budget(usize),
    DismissGhost,
    /// Whether each status has the step before it too.
    LookBack(bool),
    /// Asks for the document, with the run so far as its take.
    Take(Sender<Scene>),
    /// Asks for the ghost as a take. Nothing is sent if there is none.
    GhostTake(Sender<Scene>),
}

impl Command {
    fn is_urgent(&self) -> bool {
        use Command::*;
        matches!(
            self,
            Restart(_)
                | Edit(_)
                | Rerun(_)
                | Play(false)
                | TogglePlay
                | Seek(_)
                | Step(_)
                | Take(_)
        )
    }
}

/// What the interface knows of the run.
#[derive(Clone, Default)]
pub struct Status {
    pub now: super::Instant,
    pub series: SharedSeries,
    pub marks: Arc<[Mark]>,
    /// The future that was left: its series, and its state if it has caught up with the playhead.
    pub ghost: Option<(SharedSeries, Option<super::Instant>)>,
    /// Whether the replay of a take has missed one of its hashes.
    pub departure: Option<String>,
    pub frontier: i64,
    pub playing: bool,
    /// The step that the playhead is on its way to.
    pub seeking: Option<i64>,
    pub divergence: Option<Divergence>,
    /// Whether a bug has stopped the run. It then takes no edits until it is started again.
    pub crashed: bool,
    /// The recent cost of a step, with its statistics and history.
    pub step_time: Duration,
    /// Bytes used, and allowed.
    pub history: (usize, usize),
    /// How many commands have been carried out.
    heard: u64,
}

/// The handle of the thread, which ends when this is dropped.
pub struct Player {
    commands: Sender<Command>,
    sent: u64,
    deadline: Arc<Deadline>,
    news: Arc<Mutex<Option<Status>>>,
    pub status: Status,
}

impl Player {
    /// `wake` is called, from the other thread, when there is a new status.
    pub fn new(wake: impl Fn() + Send + 'static) -> Self {
        let (commands, inbox) = mpsc::channel();
        let news = Arc::new(Mutex::new(None));
        let (outbox, mut worker) = (news.clone(), Worker::new());
        let deadline = worker.deadline.clone();
        std::thread::spawn(move || {
            worker.serve(&inbox, |status| {
                *outbox.lock().unwrap_or_else(PoisonError::into_inner) = Some(status);
                wake();
            });
        });
        Self { commands, sent: 0, deadline, news, status: Status::default() }
    }

    pub fn send(&mut self, command: Command) {
        let is_urgent = command.is_urgent();
        self.sent += u64::from(self.commands.send(command).is_ok());
        if is_urgent {
            self.deadline.set();
        }
    }

    /// Takes the latest status. True if there was a new one.
    pub fn poll(&mut self) -> bool {
        let news = self.news.lock().unwrap_or_else(PoisonError::into_inner).take();
        news.map(|status| self.status = status).is_some()
    }

    /// Whether the status reflects every command that was sent.
    pub fn has_heard_all(&self) -> bool {
        self.status.heard == self.sent
    }
}

impl Drop for Player {
    fn drop(&mut self) {
        self.deadline.set();
    }
}

struct Worker {
    run: Run,
    deadline: Arc<Deadline>,
    scene: Arc<Scene>,
    interaction: Interaction,
    speed: f64,
    looks_back: bool,
    /// When the next step is due, if it is playing.
    due: Option<Instant>,
    seeking: Option<i64>,
    crashed: bool,
    step_time: Duration,
    heard: u64,
}

impl Worker {
    fn new() -> Self {
        let scene = Arc::<Scene>::default();
        let (mut run, deadline) =
            (Run::new(scene.clone(), Cpu::new(true), DEFAULT_BUDGET), Deadline::new());
        let watched = deadline.clone();
        run.interrupt = Interrupt::when(move || watched.has_passed());
        Self {
            run,
            deadline,
            scene,
            interaction: Interaction::default(),
            speed: 1.0,
            looks_back: false,
            due: None,
            seeking: None,
            crashed: false,
            step_time: Duration::ZERO,
            heard: 0,
        }
    }

    fn serve(&mut self, inbox: &Receiver<Command>, report: impl Fn(Status)) {
        let (mut reported, mut wait) = (Instant::now(), Duration::MAX);
        loop {
            let first = match inbox.recv_timeout(wait) {
                Err(RecvTimeoutError::Disconnected) => return,
                command => command.ok(),
            };
            self.deadline.clear();
            let heard = self.heard;
            self.guard(|worker| {
                first.into_iter().chain(inbox.try_iter()).for_each(|command| worker.obey(command));
                worker.act();
                // The step may be long, so the interface first hears what its commands did.
                if worker.heard > heard && worker.run.may_be_slow {
                    report(worker.status());
                }
                worker.work();
            });
            wait = match (self.seeking, self.due) {
                (Some(_), _) => Duration::ZERO,
                _ if self.ghost_lags() => Duration::ZERO,
                (None, due) => {
                    due.map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now()))
                }
            };
            if reported.elapsed().saturating_add(wait) >= REPORT_INTERVAL {
                report(self.status());
                reported = Instant::now();
            }
        }
    }

    /// A panic may have spoilt the run, so that is replayed from its log, and paused where it was.
    fn guard(&mut self, turn: impl FnOnce(&mut Self)) {
        let (step, is_replay) =
            (self.run.world.step.max(0), self.crashed && self.seeking.is_some());
        if catch_unwind(AssertUnwindSafe(|| turn(self))).is_ok() {
            return;
        }
        let replay = AssertUnwindSafe(|| {
            self.run.restart(Arc::new(self.run.script.take(&self.scene, step)))
        });
        // A bug that the replay meets too leaves nothing that can be shown.
        let is_lost = is_replay || catch_unwind(replay).is_err();
        if is_lost {
            self.run.restart(Arc::default());
        }
        (self.due, self.seeking, self.crashed) = (None, (!is_lost).then_some(step), true);
    }

    fn obey(&mut self, command: Command) {
        self.heard += 1;
        match command {
            Command::Restart(scene) => {
                self.run.restart(scene.clone());
                (self.scene, self.interaction, self.seeking, self.crashed) =
                    (scene, Interaction::default(), None, false);
                self.step_time = Duration::ZERO;
            }
            Command::Edit(scene) => self.scene = scene,
            Command::Rerun(scene) => {
                self.run.run_again(&scene, 0);
                (self.scene, self.due, self.seeking) = (scene, None, Some(0));
            }
            Command::GhostTake(reply) => {
                self.run
                    .ghost
                    .iter()
                    .for_each(|ghost| _ = reply.send(ghost.take(&ghost.world.model.scene)));
            }
            Command::Interaction(interaction) => self.interaction = interaction,
            Command::Budget(bytes) => self.run.set_budget(bytes),
            Command::LookBack(wanted) => self.looks_back = wanted,
            Command::DismissGhost => self.run.set_ghost(None),
            Command::Play(play) => self.due = play.then(Instant::now),
            Command::TogglePlay => self.due = self.due.is_none().then(Instant::now),
            Command::Speed(speed) => self.speed = speed,
            Command::Seek(step) => (self.due, self.seeking) = (None, Some(step.max(0))),
            Command::Step(steps) => {
                (self.due, self.seeking) =
                    (None, Some((self.seeking.unwrap_or(self.run.world.step) + steps).max(0)));
            }
            Command::Take(reply) => {
                self.seeking = self.seeking.or(self.run.act(&self.scene, self.interaction));
                reply.send(self.run.take(&self.scene)).ok();
            }
        }
    }

    fn ghost_lags(&self) -> bool {
        self.run.ghost.as_ref().is_some_and(|ghost| !ghost.is_at(self.run.world.step))
    }

    /// Gives the run the latest document and interaction.
    fn act(&mut self) {
        if !self.crashed {
            self.run.is_paused = self.due.is_none();
            self.seeking = self.seeking.or(self.run.act(&self.scene, self.interaction));
            self.run.keep_trail(self.looks_back.into());
        }
    }

    /// Takes at most one step of the run, and one of its ghost.
    fn work(&mut self) {
        let (started, step) = (Instant::now(), self.run.world.step);
        if let Some(target) = self.seeking.or((!self.run.is_at(step)).then_some(step.max(0))) {
            self.seeking = Some(target).filter(|&target| !self.run.approach(target));
        } else if let Some(due) = self.due.filter(|&due| due <= started && !self.ghost_lags()) {
            self.run.seek(step + 1);
            self.step_time = self.step_time.mul_f64(0.9) + started.elapsed() / 10;
            let pace = self.speed * f64::from(self.scene.settings().time_scale);
            let next = due
                + Duration::from_secs_f64(
                    (self.run.world.model.settings.step / pace).min(LONGEST_WAIT),
                );
            let next = if next + MAX_LAG < started { started } else { next };
            self.due =
                (self.run.world.step > step || self.run.divergence.is_none()).then_some(next);
        }
        if let (Some(ghost), None) = (&mut self.run.ghost, self.seeking) {
            ghost.approach(self.run.world.step);
        }
    }

    fn status(&self) -> Status {
        let Run { world, series, frontier, divergence, marks, ghost, script, .. } = &self.run;

        Status {
            now: self.run.instant(),
            series: series.clone(),
            marks: marks.clone(),
            ghost: ghost.as_ref().map(|ghost| {
                (ghost.series.clone(), (ghost.world.step == world.step).then(|| ghost.instant()))
            }),
            departure: script.departure(),
            frontier: *frontier,
            playing: self.due.is_some(),
            seeking: self.seeking,
            divergence: divergence.clone(),
            crashed: self.crashed,
            step_time: self.step_time,
            history: (self.run.bytes(), self.run.budget()),
            heard: self.heard,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_pauses_the_run_where_it_was_with_its_log() {
        let (mut worker, mut scene) = (Worker::new(), Scene::built_in("oscillator").unwrap());
        let settle = |worker: &mut Worker| {
            (0..100).for_each(|_| {
                worker.guard(|worker| {
                    worker.act();
                    worker.work()
                })
            })
        };
        worker.obey(Command::Restart(Arc::new(scene.clone())));
        scene.add("wind", &crate::scene::kinds::Wind::default()).unwrap();
        for command in [Command::Seek(5), Command::Edit(Arc::new(scene)), Command::Seek(12)] {
            worker.obey(command);
            settle(&mut worker);
        }
        let hash = worker.run.world.hash();
        worker.obey(Command::Play(true));
        worker.guard(|worker| {
            worker.run.world.groups.clear();
            panic!("a bug");
        });
        settle(&mut worker);
        let status = worker.status();
        assert!(status.crashed && !status.playing && worker.run.script.log.len() == 1);
        assert_eq!((status.now.world.step, status.now.world.hash()), (12, hash));
    }
}
