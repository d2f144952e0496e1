//! Varies one number of the scene, and plots a result of each run against it.

use std::sync::Arc;

use egui::{Button, ComboBox, Context, DragValue, Grid, ProgressBar, Ui};

use crate::app::chooser::Request;
use crate::app::file_actions::FileActions;
use crate::app::job::Job;
use crate::app::plots::figure_ui;
use crate::app::session::Session;
use crate::app::theme::{self, icon};
use crate::app::viewport::Viewport;
use crate::figures::{Figure, Style, Trace};
use crate::files;
use crate::formats::csv;
use crate::scene::kinds::Slider;
use crate::scene::{Address, Class, Formula, Node, Scene, Type, format_number};
use crate::sim::{Cpu, Probes};
use crate::sweep::{STATISTICS, Sweep, Variation};

#[derive(Default)]
pub struct Sweeping {
    /// The `Session::generation` that it was set up for.
    generation: u64,
    varied: Option<Address>,
    range: [f64; 2],
    count: usize,
    /// The seconds between which each run is measured.
    span: [f64; 2],
    /// That of the scene, which the span follows when it changes.
    duration: f64,
    job: Option<Job<Sweep>>,
    result: Option<Result<Arc<Sweep>, String>>,
    /// That of what was varied, and that of each column of a probe.
    units: (&'static str, Vec<&'static str>),
    /// Indices into the result's columns, and into [`STATISTICS`].
    column: usize,
    statistic: usize,
    is_logarithmic: [bool; 2],
}

fn number_ui(ui: &mut Ui, number: &mut f64, suffix: &str) {
    let speed = 0.01 * number.abs().max(1e-3);
    let drag = DragValue::new(number)
        .speed(speed)
        .custom_formatter(|number, _| format_number(number as f32));
    ui.add(
        drag.custom_parser(|text| Formula::constant(text).ok())
            .update_while_editing(false)
            .suffix(format!(" {suffix}")),
    );
}

/// The number of a node that is most likely to be varied: the first that changes the run, and that
/// counts nothing.
fn first_number(node: &Node) -> Option<Address> {
    let is_likely = |address: &Address| {
        let field = &node.kind.fields[address.field];
        field.class != Class::Cosmetic
            && field.section.is_empty()
            && !matches!(field.ty, Type::Count)
    };
    Address::all(node).find(is_likely)
}

impl Sweeping {
    pub fn poll(&mut self, ctx: &Context, session: &Session, viewport: &Viewport) {
        self.result = Job::poll(&mut self.job, ctx, viewport)
            .map(|result| result.map(Into::into))
            .or(self.result.take());
        if self.generation != session.generation {
            *self =
                Self { generation: session.generation, count: 15, statistic: 4, ..Self::default() };
        }
        if self.duration != session.scene().duration() {
            self.duration = session.scene().duration();
            self.span = [0.0, self.duration];
        }
    }

    /// Its range starts as that of its slider, or else about its value.
    fn choose(&mut self, scene: &Scene, address: Address) {
        let value = scene.node(address.node).and_then(|node| address.get(node)).unwrap_or(0.0);
        let slider = scene
            .active::<Slider>()
            .find(|own| own.1.address(scene).is_ok_and(|own| own.1 == address));
        let about = if value == 0.0 { [0.0, 1.0] } else { [value / 2.0, value * 2.0] };
        (self.varied, self.range) = (
            Some(address),
            slider.map_or(about, |own| [own.1.least, own.1.greatest].map(f64::from)),
        );
    }

    pub fn ui(&mut self, ui: &mut Ui, session: &Session, file_actions: &mut FileActions) {
        let scene = session.scene();
        if self.varied.is_none_or(|varied| scene.node(varied.node).is_none()) {
            let slid = scene.active::<Slider>().find_map(|own| Some(own.1.address(scene).ok()?.1));
            self.varied = None;
            slid.or_else(|| first_number(scene.node(session.selected)?))
                .inspect(|&first| self.choose(scene, first));
        }
        let Some((address, node)) =
            self.varied.and_then(|varied| Some((varied, scene.node(varied.node)?)))
        else {
            return drop(ui.weak("Select a node that has a number to vary."));
        };
        Grid::new("sweep").show(ui, |ui| self.options_ui(ui, scene, node, address));
        ui.horizontal(|ui| match &self.job {
            Some(job) => {
                ui.button("Cancel").clicked().then(|| job.progress.cancel());
                ui.add(ProgressBar::new(job.progress.fraction()).text("Sweeping"));
            }
            None if ui.add(Button::new(format!("{} Run the sweep", icon::PLAY))).clicked() => {
                self.start(ui.ctx(), scene, node, address)
            }
            None => {}
        });
        ui.separator();
        match self.result.clone() {
            None => drop(ui.weak("Each run is summed up by its probes and its energies. Right click a thing to give it a probe.")),
            Some(Err(cause)) => drop(ui.colored_label(theme::warning(), format!("{} {cause}", icon::WARNING))),
            Some(Ok(sweep)) => self.result_ui(ui, sweep, session, file_actions),
        }
    }

    fn options_ui(&mut self, ui: &mut Ui, scene: &Scene, node: &Node, address: Address) {
        ui.label("Vary");
        ui.horizontal(|ui| {
            ComboBox::from_id_salt("node").width(160.0).selected_text(&*node.name).show_ui(
                ui,
                |ui| {
                    for (other, first) in
                        scene.nodes().iter().filter_map(|node| Some((node, first_number(node)?)))
                    {
                        ui.selectable_label(other.id == node.id, &*other.name)
                            .clicked()
                            .then(|| self.choose(scene, first));
                    }
                },
            );
            ComboBox::from_id_salt("field").width(140.0).selected_text(address.name(node)).show_ui(
                ui,
                |ui| {
                    for other in Address::all(node) {
                        ui.selectable_label(other == address, other.name(node))
                            .clicked()
                            .then(|| self.choose(scene, other));
                    }
                },
            );
        });
        ui.end_row();
        let unit = node.kind.fields[address.field].unit;
        for (label, ends, unit) in
            [("From and to", &mut self.range, unit), ("Measure between", &mut self.span, "s")]
        {
            ui.label(label);
            ui.horizontal(|ui| ends.iter_mut().for_each(|end| number_ui(ui, end, unit)));
            ui.end_row();
        }
        ui.label("Runs");
        ui.add(DragValue::new(&mut self.count).range(2..=1000));
    }

    fn start(&mut self, ctx: &Context, scene: &Scene, node: &Node, address: Address) {
        let variation = Variation::range(
            format!("{}.{}", node.name, address.name(node)),
            self.range,
            self.count,
        );
        let (scene, span, probes) = (scene.clone(), self.span, Probes::of(scene));
        let units = probes.each().flat_map(|(_, probe)| probe.parts().iter().map(|_| probe.unit()));
        (self.units, self.result) = ((node.kind.fields[address.field].unit, units.collect()), None);
        self.job = Some(Job::new(ctx, move |_, progress| {
            Sweep::new(&scene, vec![variation], span, Cpu::new(true), progress, || ())
        }));
    }

    fn result_ui(
        &mut self,
        ui: &mut Ui,
        sweep: Arc<Sweep>,
        session: &Session,
        file_actions: &mut FileActions,
    ) {
        self.column = self.column.min(sweep.columns.len() - 1);
        ui.horizontal(|ui| {
            ComboBox::from_id_salt("statistic").show_index(
                ui,
                &mut self.statistic,
                STATISTICS.len(),
                |index| STATISTICS[index],
            );
            ui.label("of");
            ComboBox::from_id_salt("column").show_index(
                ui,
                &mut self.column,
                sweep.columns.len(),
                |index| &*sweep.columns[index],
            );
            self.is_logarithmic
                .iter_mut()
                .zip(["log x", "log y"])
                .for_each(|(is_on, label)| drop(ui.checkbox(is_on, label)));
        });
        let remark = sweep.runs.iter().find_map(|run| {
            Some((&run.values[0], run.divergence.as_ref().or(run.warnings.first())?))
        });
        if let Some((value, remark)) = remark {
            ui.colored_label(theme::warning(), format!("{} At {value}: {remark}", icon::WARNING));
        }
        let mut wants_table = false;
        figure_ui(ui, self.figure(&sweep), session, file_actions, |ui| {
            wants_table = ui.small_button("The whole table…").clicked()
        });
        if wants_table {
            let request = Request::saving("Export the sweep", &["csv"], "-sweep", session);
            file_actions.offer(request, move |path| {
                files::write_whole(path, |file| csv::write_sweep(file, &sweep))
            });
        }
    }

    fn figure(&self, sweep: &Sweep) -> Figure {
        let point = |run: &crate::sweep::Outcome| {
            [run.values[0].parse().ok(), run.summaries[self.column][self.statistic]]
                .map(|value| value.unwrap_or(f64::NAN))
        };
        let name = format!("{} of {}", STATISTICS[self.statistic], sweep.columns[self.column]);
        let unit = if STATISTICS[self.statistic] == "period" {
            "s"
        } else {
            self.units.1.get(self.column).unwrap_or(&"J")
        };
        let diverged =
            Vec::from_iter(sweep.runs.iter().filter(|run| run.divergence.is_some()).map(point));
        let diverged =
            (!diverged.is_empty()).then(|| Trace::new("diverged", 3, Style::Crosses, diverged));
        let labelled = |name: &str, unit: &str| {
            if unit.is_empty() { name.into() } else { format!("{name}, {unit}") }
        };
        Figure {
            labels: [labelled(&sweep.variations[0].name, self.units.0), labelled(&name, unit)],
            is_logarithmic: self.is_logarithmic,
            traces: [Trace::new(name, 0, Style::Dotted, sweep.runs.iter().map(point).collect())]
                .into_iter()
                .chain(diverged)
                .collect(),
            ..Figure::default()
        }
    }
}
