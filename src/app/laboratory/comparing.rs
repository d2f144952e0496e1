//! Runs the open scene under several integrators, and shows how each fares.

use std::sync::Arc;

use egui::{Button, Checkbox, Color32, ComboBox, Context, DragValue, ProgressBar, RichText, Ui};
use glam::Vec3;

use crate::app::file_actions::FileActions;
use crate::app::job::Job;
use crate::app::painting;
use crate::app::plots::figure_ui;
use crate::app::session::Session;
use crate::app::theme::{self, icon};
use crate::app::viewport::Viewport;
use crate::compare::{Comparison, Trial};
use crate::figures::{Figure, Style, Trace};
use crate::scene::Scene;
use crate::scene::kinds::Integrator;
use crate::sim::Cpu;

fn colour(integrator: Integrator) -> Color32 {
    painting::colour(theme::ink().series(integrator as usize))
}

pub struct Comparing {
    chosen: [bool; Integrator::ALL.len()],
    seconds: f64,
    job: Option<Job<Comparison>>,
    /// The scene that was last compared, and the `Session::generation` at the time.
    subject: (Arc<Scene>, u64),
    result: Option<Result<Comparison, String>>,
    /// Drift and paths are shown for the runs with this many substeps.
    substeps: u32,
    shows_drift: bool,
}

impl Default for Comparing {
    fn default() -> Self {
        let chosen = Integrator::ALL.map(|integrator| {
            [Integrator::Euler, Integrator::Symplectic, Integrator::Rk4].contains(&integrator)
        });
        Self {
            chosen,
            seconds: 2.0,
            job: None,
            subject: Default::default(),
            result: None,
            substeps: 1,
            shows_drift: false,
        }
    }
}

fn name(integrator: Integrator) -> String {
    theme::words(&format!("{integrator:?}"))
}

impl Comparing {
    /// Starts a comparison that includes the scene's own integrator.
    pub fn compare(&mut self, ctx: &Context, session: &Session) {
        self.chosen[session.scene().settings().integrator as usize] = true;
        // Cover the time up to the playhead, since that is where the user saw the problem.
        self.seconds = session.world().time().ceil().clamp(2.0, 10.0);
        self.start(ctx, session);
    }

    fn start(&mut self, ctx: &Context, session: &Session) {
        let (scene, seconds) = (session.scene().clone(), self.seconds);
        let integrators: Vec<_> = Integrator::ALL
            .into_iter()
            .filter(|&integrator| self.chosen[integrator as usize])
            .collect();
        (self.subject, self.result, self.substeps) =
            ((scene.clone(), session.generation), None, scene.settings().substeps);
        self.job = Some(Job::new(ctx, move |_, progress| {
            Comparison::new(&scene, seconds, &integrators, Cpu::new(true), progress, || ())
        }));
    }

    pub fn poll(&mut self, ctx: &Context, session: &Session, viewport: &Viewport) {
        self.result = Job::poll(&mut self.job, ctx, viewport).or(self.result.take());
        if self.subject.1 != session.generation {
            (self.job, self.result) = (None, None);
        }
    }

    fn comparison(&self) -> Option<&Comparison> {
        self.result.as_ref()?.as_ref().ok()
    }

    fn shown(&self) -> impl Iterator<Item = &Trial> {
        self.comparison()
            .into_iter()
            .flat_map(|comparison| &comparison.trials)
            .filter(|trial| trial.substeps == self.substeps)
    }

    /// The particle paths to draw over the viewport, each in its integrator's colour. The reference
    /// is white.
    pub fn paths(&self) -> Vec<(Color32, &[Vec3])> {
        let Some(comparison) = self.comparison() else {
            return Vec::new();
        };
        let trials = [(theme::text(), &comparison.reference)]
            .into_iter()
            .chain(self.shown().map(|trial| (colour(trial.integrator), trial)));
        trials
            .flat_map(|(colour, trial)| trial.paths.iter().map(move |path| (colour, &path[..])))
            .collect()
    }

    pub fn ui(&mut self, ui: &mut Ui, session: &mut Session, file_actions: &mut FileActions) {
        ui.horizontal_wrapped(|ui| {
            let mut all = !self.chosen.contains(&false);
            let is_mixed = !all && self.chosen.contains(&true);
            if ui.add(Checkbox::new(&mut all, "All").indeterminate(is_mixed)).changed() {
                self.chosen.fill(all);
            }
            for (index, integrator) in Integrator::ALL.into_iter().enumerate() {
                ui.checkbox(
                    &mut self.chosen[index],
                    RichText::new(name(integrator)).color(colour(integrator)),
                );
            }
        });
        ui.horizontal(|ui| self.controls_ui(ui, session));
        ui.separator();
        match &self.result {
            None => drop(ui.weak("Each integrator runs the scene at several steps, and is measured against RK4 refined until it stops improving.")),
            Some(Err(cause)) => drop(ui.colored_label(theme::warning(), format!("{} {cause}", icon::WARNING))),
            Some(Ok(_)) => self.result_ui(ui, session, file_actions),
        }
    }

    fn controls_ui(&mut self, ui: &mut Ui, session: &Session) {
        if let Some(job) = &self.job {
            if ui.button("Cancel").clicked() {
                job.progress.cancel();
            }
            ui.add(ProgressBar::new(job.progress.fraction()).text("Comparing"));
            return;
        }
        if ui
            .add_enabled(
                self.chosen.contains(&true),
                Button::new(format!("{} Compare", icon::PLAY)),
            )
            .clicked()
        {
            self.start(ui.ctx(), session);
        }
        ui.add(
            DragValue::new(&mut self.seconds)
                .range(0.01..=1e9)
                .speed(0.05)
                .prefix("the first ")
                .suffix(" s"),
        );
        if self.result.is_some() && !self.subject.0.runs_like(session.scene()) {
            ui.colored_label(theme::warning(), "The scene has changed since");
        }
    }

    fn result_ui(&mut self, ui: &mut Ui, session: &Session, file_actions: &mut FileActions) {
        let trials = self.comparison().map_or(&[][..], |comparison| &comparison.trials);
        let levels: Vec<_> = trials
            .iter()
            .take_while(|trial| trial.integrator == trials[0].integrator)
            .map(|trial| (trial.substeps, trial.dt))
            .collect();
        ui.horizontal(|ui| {
            ui.label("Paths and drift at a step of");
            let mut level = levels.iter().position(|level| level.0 == self.substeps).unwrap_or(0);
            ComboBox::from_id_salt("rung").show_index(ui, &mut level, levels.len(), |level| {
                format!("{} ms", theme::figure(1e3 * levels[level].1))
            });
            self.substeps = levels[level].0;
        });
        ui.horizontal_wrapped(|ui| {
            for trial in self.shown() {
                let fate = match (trial.error, trial.energy.last()) {
                    (Some(error), _) => format!("is off by {} m.", theme::figure(error)),
                    (None, last) => {
                        format!("blows up after {:.2} s.", last.map_or(0.0, |last| last[0]))
                    }
                };
                ui.colored_label(
                    colour(trial.integrator),
                    format!("{} {fate}", name(trial.integrator)),
                );
            }
        });
        ui.horizontal(|ui| {
            ui.selectable_value(&mut self.shows_drift, false, "Error against cost");
            ui.selectable_value(&mut self.shows_drift, true, "Energy drift");
        });
        if let Some(comparison) = self.comparison() {
            figure_ui(ui, self.figure(comparison), session, file_actions, |_| {});
        }
    }

    fn figure(&self, Comparison { reference, trials }: &Comparison) -> Figure {
        let trace = |trial: &Trial, style, points| {
            Trace::new(name(trial.integrator), trial.integrator as usize, style, points)
        };
        if self.shows_drift {
            let traces = self
                .shown()
                .map(|trial| {
                    trace(
                        trial,
                        Style::Line,
                        trial
                            .drift(reference)
                            .into_iter()
                            .map(|[time, drift]| [time, drift.abs()])
                            .collect(),
                    )
                })
                .collect();
            return Figure {
                labels: ["Time, s".into(), "Energy drift, J".into()],
                is_logarithmic: [false, true],
                traces,
                ..Figure::default()
            };
        }
        let by_integrator = trials.chunk_by(|a, b| a.integrator == b.integrator);
        let traces = by_integrator.map(|levels| {
            trace(
                &levels[0],
                Style::Dotted,
                levels.iter().filter_map(|trial| Some([trial.cost, trial.error?])).collect(),
            )
        });
        let floor = [f64::min, f64::max].map(|most| {
            Some([trials.iter().map(|trial| trial.cost).reduce(most)?, reference.error?])
        });
        let floor =
            Trace::new("Reference's own", 0, Style::Dashed, floor.into_iter().flatten().collect());
        let labels = ["Force evaluations of a particle, 1/s".into(), "Error, m".into()];
        Figure {
            labels,
            is_logarithmic: [true; 2],
            traces: traces.chain([floor]).collect(),
            ..Figure::default()
        }
    }
}
