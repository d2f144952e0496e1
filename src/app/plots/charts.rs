//! The quantities that can be plotted against time.

use egui::Color32;

use crate::app::theme;
use crate::sim::{Probes, Sample, Stats};

pub struct Curve {
    pub name: &'static str,
    pub colour: Color32,
    value: Box<dyn Fn(&Sample) -> f64>,
}

pub struct Chart {
    pub title: String,
    /// Empty for a chart of counts.
    pub unit: &'static str,
    /// At most four.
    pub curves: Vec<Curve>,
}

fn curve(name: &'static str, colour: Color32, value: impl Fn(&Stats) -> f64 + 'static) -> Curve {
    Curve { name, colour, value: Box::new(move |sample| value(&sample.stats)) }
}

pub fn probe_title(name: &str) -> String {
    format!("Probe: {name}")
}

pub fn all(probes: &Probes) -> Vec<Chart> {
    let chart = |title: &str, unit, curves| Chart { title: title.into(), unit, curves };
    let parts = |vector: fn(&Stats) -> [f64; 3]| {
        (0..3)
            .map(|axis| {
                curve(["x", "y", "z"][axis], theme::axes()[axis], move |stats| vector(stats)[axis])
            })
            .collect()
    };
    let mut charts = vec![
        chart(
            "Energy",
            "J",
            vec![
                curve("kinetic", theme::amber(), |stats| stats.kinetic),
                curve("gravitational", theme::blue(), |stats| stats.gravitational),
                curve("elastic", theme::green(), |stats| stats.elastic),
                curve("total", theme::text(), Stats::total),
            ],
        ),
        chart(
            "Particles",
            "",
            vec![
                curve("alive", theme::blue(), |stats| stats.alive as f64),
                curve("born", theme::green(), |stats| stats.born as f64),
                curve("expired", theme::amber(), |stats| stats.expired as f64),
                curve("absorbed", theme::rose(), |stats| stats.absorbed as f64),
            ],
        ),
        chart(
            "Energy balance",
            "J",
            vec![
                curve("brought in", theme::green(), |stats| stats.supplied),
                curve("taken out", theme::rose(), |stats| stats.removed),
                curve("total", theme::text(), Stats::total),
                curve("total − in + out", theme::amber(), Stats::balance),
            ],
        ),
        chart("Momentum", "kg·m/s", parts(|stats| stats.momentum)),
        chart("Angular momentum", "kg·m²/s", parts(|stats| stats.angular_momentum)),
    ];
    let mut columns = 0..;
    for (name, probe) in probes.each() {
        let part = |((&name, colour), column): (_, usize)| Curve {
            name,
            colour,
            value: Box::new(move |sample| {
                sample.probed.get(column).map_or(f64::NAN, |&value| value.into())
            }),
        };
        charts.push(chart(
            &probe_title(name),
            probe.unit(),
            probe
                .parts()
                .iter()
                .zip(theme::axes().into_iter().chain([theme::text()]))
                .zip(&mut columns)
                .map(part)
                .collect(),
        ));
    }
    charts
}

impl Chart {
    pub fn label(&self) -> String {
        if self.unit.is_empty() {
            self.title.clone()
        } else {
            format!("{}, {}", self.title, self.unit)
        }
    }

    pub fn format(&self, value: f64) -> String {
        match self.unit {
            _ if value.is_nan() => "–".into(),
            "" => theme::count(value.round() as u64),
            _ => theme::figure(value),
        }
    }
}

impl Curve {
    pub fn at(&self, samples: &[Sample], time: f64) -> f64 {
        samples[..samples.partition_point(|sample| sample.stats.time <= time)]
            .last()
            .map_or(f64::NAN, &self.value)
    }

    /// Min-max decimation: the lowest and highest sample in each of about `columns` buckets, so
    /// that no spike is lost.
    pub fn envelope(&self, samples: &[Sample], columns: usize) -> Vec<[f64; 2]> {
        let extremes = |stretch: &[Sample]| {
            let (mut low, mut high) = ([0.0, f64::INFINITY], [0.0, f64::NEG_INFINITY]);
            for point in stretch.iter().map(|sample| [sample.stats.time, (self.value)(sample)]) {
                low = if point[1] < low[1] { point } else { low };
                high = if point[1] > high[1] { point } else { high };
            }
            let (first, second) = if low < high { (low, high) } else { (high, low) };
            [first]
                .into_iter()
                .chain((first != second).then_some(second))
                .filter(|point| point[1].is_finite())
        };
        samples
            .chunks(samples.len().div_ceil(columns.max(1)).next_power_of_two())
            .flat_map(extremes)
            .collect()
    }
}
