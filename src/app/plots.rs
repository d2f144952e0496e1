//! Live plots of energy and counts, on the timeline's axis, with their values at the playhead.

use egui::{Align2, Color32, FontId, Id, Rect, Sense, Ui, UiBuilder, pos2, vec2};
use egui_plot::{Line, Plot, PlotBounds};

use super::session::Session;
use super::theme;
use super::transport::Axis;
use crate::sim::Stats;

type Curve = (&'static str, Color32, fn(&Stats) -> f64);

const BLUE: Color32 = Color32::from_rgb(96, 196, 240);
const GREEN: Color32 = Color32::from_rgb(98, 208, 150);
const AMBER: Color32 = Color32::from_rgb(240, 180, 90);
const ROSE: Color32 = Color32::from_rgb(240, 120, 130);

struct Chart {
    title: &'static str,
    curves: [Curve; 4],
    format: fn(f64) -> String,
    /// The curve that starts hidden.
    hidden: &'static str,
}

const CHARTS: [Chart; 2] = [
    Chart {
        title: "Energy, J",
        curves: [
            ("kinetic", AMBER, |stats| stats.kinetic),
            ("gravitational", BLUE, |stats| stats.gravitational),
            ("elastic", GREEN, |stats| stats.elastic),
            ("total", theme::TEXT, Stats::total),
        ],
        format: theme::figure,
        hidden: "",
    },
    Chart {
        title: "Particles",
        curves: [
            ("alive", BLUE, |stats| stats.alive as f64),
            ("born", GREEN, |stats| stats.born as f64),
            ("expired", AMBER, |stats| stats.expired as f64),
            ("absorbed", ROSE, |stats| stats.absorbed as f64),
        ],
        format: |count| theme::count(count.round() as u64),
        hidden: "born",
    },
];

pub fn plots_ui(ui: &mut Ui, rect: Rect, axis: Axis, session: &Session) {
    let series = session.player.status.series.lock();
    let samples = series.samples();
    let now = samples[..samples.partition_point(|stats| stats.time <= session.world().time())]
        .last()
        .copied()
        .unwrap_or_default();
    let (top, bottom) = rect.split_top_bottom_at_fraction(0.5);
    for (chart, rect) in CHARTS.iter().zip([top, bottom]) {
        let (legend, plot) = rect.shrink2(vec2(0.0, 2.0)).split_left_right_at_x(axis.pixels.min);
        let shown = chart.legend_ui(ui, legend, &now);
        chart.plot_ui(ui, plot.with_max_x(axis.pixels.max), axis, samples, &shown);
    }
}

impl Chart {
    /// A click on an entry hides or shows its curve. Returns those that are shown.
    fn legend_ui(&self, ui: &Ui, rect: Rect, now: &Stats) -> Vec<Curve> {
        let text = |at, anchor, text: String, colour| {
            ui.painter().text(at, anchor, text, FontId::proportional(12.0), colour)
        };
        text(rect.min + vec2(2.0, 10.0), Align2::LEFT_CENTER, self.title.into(), theme::TEXT);
        let entry = |(index, &(name, colour, value)): (usize, &Curve)| {
            let corner =
                rect.min + vec2(2.0 + 140.0 * (index % 2) as f32, 19.0 + 17.0 * (index / 2) as f32);
            let (cell, id) =
                (Rect::from_min_size(corner, vec2(130.0, 17.0)), Id::new((self.title, name)));
            let clicked = ui
                .interact(cell, id, Sense::CLICK)
                .on_hover_text("Click to show or hide")
                .clicked();
            let shown = ui.data_mut(|data| {
                let shown = data.get_temp_mut_or(id, name != self.hidden);
                *shown ^= clicked;
                *shown
            });
            ui.painter().circle(
                cell.left_center() + vec2(4.0, 0.0),
                3.0,
                if shown { colour } else { Color32::TRANSPARENT },
                (1.0, colour),
            );
            text(
                cell.left_center() + vec2(13.0, 0.0),
                Align2::LEFT_CENTER,
                name.into(),
                theme::FAINT,
            );
            text(cell.right_center(), Align2::RIGHT_CENTER, (self.format)(value(now)), theme::TEXT);
            shown.then_some((name, colour, value))
        };
        self.curves.iter().enumerate().filter_map(entry).collect()
    }

    fn plot_ui(&self, ui: &mut Ui, rect: Rect, axis: Axis, samples: &[Stats], curves: &[Curve]) {
        let lines: Vec<_> = curves
            .iter()
            .map(|curve| envelope(samples, curve.2, rect.width() as usize / 2))
            .collect();
        let (low, high) = lines
            .iter()
            .flatten()
            .fold((0.0_f64, 0.0_f64), |(low, high), point| (low.min(point[1]), high.max(point[1])));
        let margin = if high > low { 0.08 * (high - low) } else { 1.0 };
        let plot = Plot::new(self.title)
            .min_size(vec2(1.0, 1.0))
            .width(rect.width())
            .height(rect.height());
        let plot = plot
            .sense(Sense::hover())
            .allow_zoom(false)
            .allow_scroll(false)
            .show_axes(false)
            .show_grid(false)
            .show_x(false)
            .show_y(false);
        plot.show(&mut ui.new_child(UiBuilder::new().max_rect(rect)), |plot| {
            plot.set_plot_bounds(PlotBounds::from_min_max(
                [0.0, low - margin],
                [axis.end, high + margin],
            ));
            for (&(name, colour, _), points) in curves.iter().zip(lines) {
                plot.line(Line::new(name, points).color(colour).width(1.3));
            }
        });
        for (value, y, anchor) in
            [(high, rect.top(), Align2::RIGHT_TOP), (low, rect.bottom(), Align2::RIGHT_BOTTOM)]
        {
            ui.painter().text(
                pos2(rect.left() - 4.0, y),
                anchor,
                (self.format)(value),
                FontId::proportional(10.0),
                theme::FAINT,
            );
        }
    }
}

/// The lowest and highest sample in each of `columns` stretches, so that no spike is lost.
fn envelope(samples: &[Stats], value: fn(&Stats) -> f64, columns: usize) -> Vec<[f64; 2]> {
    let extremes = |stretch: &[Stats]| {
        let points = || {
            stretch
                .iter()
                .map(|stats| [stats.time, value(stats)])
                .filter(|point| point[1].is_finite())
        };
        let (low, high) = (
            points().min_by(|a, b| a[1].total_cmp(&b[1])),
            points().max_by(|a, b| a[1].total_cmp(&b[1])),
        );
        let (first, second) = if low < high { (low, high) } else { (high, low) };
        first.into_iter().chain(second.filter(|_| first != second))
    };
    samples
        .chunks(samples.len().div_ceil(columns.max(1)).next_power_of_two())
        .flat_map(extremes)
        .collect()
}
