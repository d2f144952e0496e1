//! Turns a `Plot` node and what has been measured of a run into a figure.

use std::ops::Range;

use super::figure::{Figure, Style, Trace};
use crate::scene::kinds::{Plot, PlotStyle, Probe, Theory};
use crate::scene::{Dialect, Formula, Node, NodeId, Scene};
use crate::sim::{Cpu, Signals, read_each};
use crate::timeline::{Instant, Series};

/// The most particles in a snapshot or a histogram.
const MOST_PARTICLES: usize = 20_000;
const THEORY_POINTS: usize = 600;

/// A run: all its readings, and its state at the playhead if it has one there.
#[derive(Clone, Copy)]
pub struct Measured<'a> {
    pub series: &'a Series,
    pub now: Option<&'a Instant>,
}

pub fn time_label(document: &Scene) -> String {
    format!("Time, {}", document.settings().time_unit().0)
}

struct Plotter<'a> {
    document: &'a Scene,
    plot: Plot,
    /// That of the playhead, and the length of the unit that times are shown in, in seconds.
    time: f64,
    unit: f64,
}

/// `time` is that of the playhead.
pub fn figure_of(
    document: &Scene,
    plot: Plot,
    time: f64,
    run: Measured,
    ghost: Option<Measured>,
) -> Figure {
    let plotter = Plotter { document, time, unit: document.settings().time_unit().1, plot };
    let (plot, across) = (&plotter.plot, plotter.plot.x.and_then(|x| plotter.probe(x)));
    let probes = Vec::from_iter(plot.y.iter().filter_map(|&y| plotter.probe(y)));
    let faint = |trace| Trace { is_ghost: true, ..trace };
    let ghosts = ghost.into_iter().flat_map(|ghost| plotter.traces(ghost)).map(faint);
    let (own, upwards) = (plotter.traces(run), label(&probes));
    let mut figure = Figure {
        labels: match (plot.style, across) {
            (PlotStyle::Histogram, _) => [upwards, "Probability density".into()],
            (_, Some(across)) => [label(&[across]), upwards],
            (PlotStyle::Lines, None) => [time_label(document), upwards],
            (_, None) => ["Particle".into(), upwards],
        },
        is_logarithmic: [plot.log_x, plot.log_y],
        has_equal_axes: plot.equal_axes && !plot.log_x && !plot.log_y,
        heights: Some([plot.bottom, plot.top].map(f64::from)),
        spans: plotter.is_against_time().then(|| [0.0, document.duration() / plotter.unit]),
        ..Figure::default()
    };
    let xs = own
        .iter()
        .flat_map(|trace| &trace.points)
        .map(|point| point[0])
        .chain(figure.spans.into_iter().flatten());
    let span =
        xs.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], x| [low.min(x), high.max(x)]);
    let signals = Signals::new(document);
    let theories = plot
        .y
        .iter()
        .filter_map(|&y| document.node(y).filter(|node| !node.muted && node.is::<Theory>()));
    let theories = theories.zip(own.len()..).filter_map(|(node, colour)| {
        Some(Trace::new(
            &*node.name,
            colour,
            Style::Dashed,
            plotter.theory(node, &signals, span, run)?,
        ))
    });
    let theories = Vec::from_iter(theories);
    figure.traces = ghosts.chain(own).chain(theories).collect();
    figure
}

/// The name of an axis: that of its probe or else their quantities, and their units.
fn label(probes: &[(&Node, Probe)]) -> String {
    let distinct = |each: &dyn Fn(&Probe) -> String| {
        let mut all = Vec::from_iter(probes.iter().map(|own| each(&own.1)));
        all.sort();
        all.dedup();
        all.join("; ")
    };
    match probes {
        [] => String::new(),
        [(node, probe)] => format!("{}, {}", node.name, probe.unit()),
        _ => distinct(&|probe| format!("{:?}, {}", probe.quantity(), probe.unit())),
    }
}

impl<'a> Plotter<'a> {
    fn probe(&self, id: NodeId) -> Option<(&'a Node, Probe)> {
        let node = self.document.node(id).filter(|node| !node.muted)?;
        Some((node, node.read()?))
    }

    fn is_against_time(&self) -> bool {
        self.plot.style == PlotStyle::Lines && self.plot.x.and_then(|x| self.probe(x)).is_none()
    }

    fn traces(&self, run: Measured) -> Vec<Trace> {
        let mut traces = Vec::new();
        for (node, probe) in self.plot.y.iter().filter_map(|&y| self.probe(y)) {
            let each = |probe: &Probe| {
                run.now
                    .map(|now| read_each(&now.world, probe, Cpu::new(true), MOST_PARTICLES))
                    .unwrap_or_default()
            };
            let across = || self.plot.x.and_then(|x| self.probe(x)).map(|x| each(&x.1));
            match self.plot.style {
                PlotStyle::Histogram => {
                    traces.push(Trace::new(
                        &*node.name,
                        traces.len(),
                        Style::Bars,
                        histogram(&each(&probe), self.plot.bins),
                    ));
                }
                PlotStyle::Snapshot => {
                    let ys = each(&probe);
                    let xs = across()
                        .unwrap_or_else(|| (0..ys.len()).map(|index| index as f64).collect());
                    traces.push(Trace::new(
                        &*node.name,
                        traces.len(),
                        Style::Dots,
                        xs.into_iter().zip(ys).map(Into::into).collect(),
                    ));
                }
                _ => {
                    let columns =
                        run.series.probes.columns(node.id).next().map_or(0..0, |own| own.1);
                    for (column, part) in columns.clone().zip(probe.parts()) {
                        let name = match (
                            columns.len(),
                            self.plot.y.iter().filter_map(|&y| self.probe(y)).count(),
                        ) {
                            (1, _) => node.name.to_string(),
                            (_, 1) => (*part).to_owned(),
                            _ => format!("{} {part}", node.name),
                        };
                        let points = self
                            .across(run.series)
                            .into_iter()
                            .zip(self.column(run.series, column));
                        let past = run
                            .series
                            .samples()
                            .partition_point(|sample| sample.stats.time <= self.time + 1e-9);
                        let trace = Trace::new(
                            name,
                            traces.len(),
                            Style::Line,
                            points.map(Into::into).collect(),
                        );
                        traces.push(Trace { past: Some(past), ..trace });
                    }
                }
            }
        }
        traces
    }

    /// The X of each sample.
    fn across(&self, series: &Series) -> Vec<f64> {
        match self.plot.x.and_then(|x| series.probes.columns(x).next()) {
            Some((_, Range { start, .. })) => self.column(series, start),
            None => series.samples().iter().map(|sample| sample.stats.time / self.unit).collect(),
        }
    }

    /// One number of each sample, as a mean over those just before it if the plot smooths.
    fn column(&self, series: &Series, column: usize) -> Vec<f64> {
        let values =
            Vec::from_iter(series.samples().iter().map(|sample| f64::from(sample.probed[column])));
        let gap = series.samples().get(1).map_or(1.0, |second| second.stats.time);
        let (width, mut sum, mut count) =
            ((f64::from(self.plot.smoothing) / gap).round() as usize, 0.0, 0.0);
        if width < 2 {
            return values;
        }
        let mean = |index: usize| {
            for (value, sign) in [
                (Some(values[index]), 1.0),
                (index.checked_sub(width).map(|old| values[old]), -1.0),
            ] {
                value
                    .filter(|value| value.is_finite())
                    .inspect(|value| (sum, count) = (sum + sign * value, count + sign));
            }
            if values[index].is_finite() { sum / count } else { f64::NAN }
        };
        (0..values.len()).map(mean).collect()
    }

    /// A theory's curve across `span`, or for two parts over the times when the run has readings.
    fn theory(
        &self,
        node: &Node,
        signals: &Signals,
        span: [f64; 2],
        run: Measured,
    ) -> Option<Vec<[f64; 2]>> {
        let driven = signals.drive::<Theory>(node)?;
        let formula = Formula::parse(&driven.base.formula.0, &Dialect::THEORY).ok()?;
        let value = |part, t: f64, x: f64| {
            let Theory { a, b, c, .. } = driven.at(t);
            formula.lanes(part, &[[t], [x], [a.into()], [b.into()], [c.into()]])[0]
        };
        let spread = |[low, high]: [f64; 2]| {
            (0..=THEORY_POINTS)
                .map(move |step| low + (high - low) * step as f64 / THEORY_POINTS as f64)
        };
        if formula.parts() == 2 {
            let last = run
                .series
                .samples()
                .iter()
                .zip(self.across(run.series))
                .rfind(|own| own.1.is_finite())?
                .0;
            return Some(
                spread([0.0, last.stats.time])
                    .map(|t| [0, 1].map(|part| value(part, t, f64::NAN)))
                    .collect(),
            );
        }
        let xs: Vec<_> = match self.plot.log_x {
            true => spread([span[0].max(1e-6 * span[1]), span[1]].map(libm::log10))
                .map(libm::exp10)
                .collect(),
            false => spread(span).collect(),
        };
        let time = |x: f64| if self.is_against_time() { x * self.unit } else { self.time };
        Some(xs.into_iter().filter(|x| x.is_finite()).map(|x| [x, value(0, time(x), x)]).collect())
    }
}

/// The tops of bars whose area is 1 in all. They span round values, so that they do not flicker.
fn histogram(values: &[f64], bins: u32) -> Vec<[f64; 2]> {
    let values = || values.iter().copied().filter(|value| value.is_finite());
    let (Some(least), Some(most)) = (values().reduce(f64::min), values().reduce(f64::max)) else {
        return Vec::new();
    };
    let round = super::numbers::round_up((most - least).max(1e-3 * most.abs()).max(1e-30) / 4.0);
    let (low, high) = ((least / round).floor() * round, ((most / round).floor() + 1.0) * round);
    let (width, mut counts) = ((high - low) / f64::from(bins), vec![0.0; bins as usize]);
    values()
        .for_each(|value| counts[(((value - low) / width) as usize).min(bins as usize - 1)] += 1.0);
    let area = values().count() as f64 * width;
    let top = |(bin, count): (usize, f64)| {
        [bin, bin + 1].map(|edge| [low + edge as f64 * width, count / area])
    };
    counts.into_iter().enumerate().flat_map(top).collect()
}
