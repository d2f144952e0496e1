//! Live plots on the timeline's axis, with their values at the playhead or under the pointer.

mod charts;
mod figure;
pub mod nodes;

use egui::{
    Align, Align2, Button, Color32, ComboBox, Context, Id, Layout, Rect, Sense, StrokeKind, Ui,
    UiBuilder, WidgetInfo, WidgetType, Window, pos2, vec2,
};
use egui_plot::{Line, Plot, PlotBounds};

use super::backdrop;
use super::file_actions::FileActions;
use super::session::Session;
use super::theme::{self, icon};
use super::time_axis::Axis;
use crate::figures::{Figure, Style, Trace, time_label};
use crate::sim::Sample;
use charts::{Chart, Curve};
pub use figure::figure_ui;

/// The brightness of the curves of the ghost: the run that an edit in the past replaced.
const GHOST: f32 = 0.4;

#[derive(Default)]
pub struct Plots {
    /// The title of the chart that has a window of its own.
    enlarged: Option<String>,
}

impl Plots {
    /// Shows the two strip charts. Their legends give the values at `time`.
    pub fn ui(&mut self, ui: &mut Ui, rect: Rect, axis: Axis, time: f64, session: &mut Session) {
        let (series, ghost) = (
            session.player.status.series.clone(),
            session.player.status.ghost.as_ref().map(|ghost| ghost.0.clone()),
        );
        let (series, ghost) = (series.lock(), ghost.as_ref().map(|ghost| ghost.lock()));
        let charts = charts::all(&series.probes);
        let find = |title: &str| charts.iter().position(|chart| chart.title == title);
        let probe = session
            .scene()
            .node(session.selected)
            .and_then(|node| find(&charts::probe_title(&node.name)));
        for (row, rect) in
            <[Rect; 2]>::from(rect.split_top_bottom_at_fraction(0.5)).into_iter().enumerate()
        {
            let mut index = probe
                .filter(|_| row == 1)
                .or(find(&session.preferences.charts[row]))
                .unwrap_or(row);
            let (legend, plot) =
                rect.shrink2(vec2(0.0, 2.0)).split_left_right_at_x(axis.pixels.min);
            let ui = &mut ui.new_child(
                UiBuilder::new()
                    .id_salt(row)
                    .max_rect(legend.with_max_y(legend.top() + 18.0))
                    .layout(Layout::left_to_right(Align::Center)),
            );
            ui.spacing_mut().interact_size.y = 16.0;
            ui.visuals_mut().widgets.inactive.weak_bg_fill = Color32::TRANSPARENT;
            let menu = ComboBox::from_id_salt("chart").width(0.0);
            if menu
                .show_index(ui, &mut index, charts.len(), |index| charts[index].label())
                .changed()
                || Some(index) == probe
            {
                session.preferences.charts[row].clone_from(&charts[index].title);
            }
            let (chart, enlarge) =
                (&charts[index], ui.add(Button::new(icon::ARROWS_OUT_SIMPLE).sense(Sense::CLICK)));
            enlarge.widget_info(|| {
                WidgetInfo::labeled(WidgetType::Button, true, format!("Enlarge {}", chart.title))
            });
            if enlarge.on_hover_text("Enlarge, or export").clicked() {
                self.enlarged = Some(chart.title.clone());
            }
            let shown = legend_ui(ui, chart, legend, |curve| curve.at(series.samples(), time));
            let runs = [
                (ghost.as_ref().map_or(&[][..], |ghost| ghost.samples()), GHOST),
                (series.samples(), 1.0),
            ];
            strip_ui(ui, chart, plot.with_max_x(axis.pixels.max), axis, &shown, runs);
        }
    }

    pub fn window_ui(&mut self, ctx: &Context, session: &Session, file_actions: &mut FileActions) {
        let (Some(title), status, mut open) = (&self.enlarged, &session.player.status, true) else {
            return;
        };
        let chart = charts::all(&status.series.lock().probes)
            .into_iter()
            .find(|chart| chart.title == *title);
        let Some(chart) = chart else { return self.enlarged = None };
        let unit = session.scene().settings().time_unit().1;
        let runs =
            status.ghost.iter().map(|ghost| (&ghost.0, true)).chain([(&status.series, false)]);
        let traces = runs.flat_map(|(series, is_ghost)| {
            chart.curves.iter().enumerate().map(move |(colour, curve)| {
                let points = curve
                    .envelope(series.lock().samples(), usize::MAX)
                    .into_iter()
                    .map(|[time, value]| [time / unit, value]);
                Trace { is_ghost, ..Trace::new(curve.name, colour, Style::Line, points.collect()) }
            })
        });
        let figure = Figure {
            labels: [time_label(session.scene()), chart.label()],
            traces: traces.collect(),
            ..Figure::default()
        };
        Window::new(title)
            .id(Id::new("figure"))
            .open(&mut open)
            .collapsible(false)
            .default_pos([300.0, 60.0])
            .default_size([680.0, 400.0])
            .show(ctx, |ui| {
                figure_ui(ui, figure, session, file_actions, |_| {});
            });
        self.enlarged.take_if(|_| !open);
    }
}

/// The legend, in which a click hides or shows a curve. Returns the visible curves.
fn legend_ui<'a>(
    ui: &Ui,
    chart: &'a Chart,
    rect: Rect,
    value: impl Fn(&Curve) -> f64,
) -> Vec<&'a Curve> {
    let entry = |(index, curve): (usize, &'a Curve)| {
        let corner =
            rect.min + vec2(6.0 + 142.0 * (index % 2) as f32, 21.0 + 17.0 * (index / 2) as f32);
        let (cell, id) =
            (Rect::from_min_size(corner, vec2(134.0, 17.0)), Id::new((&chart.title, curve.name)));
        let (response, value) =
            (ui.interact(cell, ui.id().with(id), Sense::CLICK), chart.format(value(curve)));
        response.widget_info(|| {
            WidgetInfo::labeled(WidgetType::Other, true, format!("{} {value}", curve.name))
        });
        let clicked = response.on_hover_text("Click to show or hide").clicked();
        let shown = ui.data_mut(|data| {
            // "born" starts hidden: it is a running total, which soon dwarfs the other counts.
            let shown = data.get_persisted_mut_or(id, curve.name != "born");
            *shown ^= clicked;
            *shown
        });
        ui.painter().circle(
            cell.left_center() + vec2(4.0, 0.0),
            3.0,
            if shown { curve.colour } else { Color32::TRANSPARENT },
            (1.0, curve.colour),
        );
        theme::write(
            ui.painter(),
            cell.left_center() + vec2(13.0, 0.0),
            Align2::LEFT_CENTER,
            curve.name,
            theme::faint(),
        );
        theme::write(ui.painter(), cell.right_center(), Align2::RIGHT_CENTER, value, theme::text());
        shown.then_some(curve)
    };
    chart.curves.iter().enumerate().filter_map(entry).collect()
}

/// One strip chart. `runs` holds the samples of the ghost and of the current run, each with its
/// brightness.
fn strip_ui(
    ui: &mut Ui,
    chart: &Chart,
    rect: Rect,
    axis: Axis,
    curves: &[&Curve],
    runs: [(&[Sample], f32); 2],
) {
    let lines = runs.iter().flat_map(|&(samples, brightness)| {
        curves.iter().map(move |curve| {
            (
                curve.colour.gamma_multiply(brightness),
                curve.envelope(samples, rect.width() as usize / 2),
            )
        })
    });
    let lines: Vec<_> = lines.collect();
    let values = lines.iter().flat_map(|line| &line.1).map(|point| point[1]);
    let [low, high] = [f64::min, f64::max].map(|most| values.clone().reduce(most).unwrap_or(0.0));
    // What varies only by rounding is drawn level.
    let margin = (0.08 * (high - low)).max(1e-3 * high.abs()).max(1e-30);
    let plot =
        Plot::new("strip").min_size(vec2(1.0, 1.0)).width(rect.width()).height(rect.height());
    let plot = plot
        .sense(Sense::hover())
        .allow_zoom(false)
        .allow_scroll(false)
        .show_background(false)
        .show_axes(false)
        .show_grid(false)
        .show_x(false)
        .show_y(false);
    backdrop::fill(ui, rect, theme::canvas());
    ui.painter().rect_stroke(
        rect,
        0.0,
        ui.visuals().widgets.noninteractive.bg_stroke,
        StrokeKind::Inside,
    );
    plot.show(&mut ui.new_child(UiBuilder::new().max_rect(rect)), |plot| {
        plot.set_plot_bounds(PlotBounds::from_min_max(
            [0.0, low - margin],
            [axis.end, high + margin],
        ));
        lines
            .into_iter()
            .for_each(|(colour, points)| plot.line(Line::new("", points).color(colour).width(1.3)));
    });
    for (value, y, anchor) in
        [(high, rect.top(), Align2::RIGHT_TOP), (low, rect.bottom(), Align2::RIGHT_BOTTOM)]
    {
        ui.painter().text(
            pos2(rect.left() - 4.0, y),
            anchor,
            chart.format(value),
            egui::FontId::proportional(10.0),
            theme::faint(),
        );
    }
}
