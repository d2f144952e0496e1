//! A figure on the screen: values under the pointer, two cursors, zooming, and buttons to save it.

use egui::{Align2, Pos2, Rect, Response, Sense, Ui, WidgetInfo, WidgetType};
use glam::Vec2;

use crate::app::chooser::Request;
use crate::app::file_actions::FileActions;
use crate::app::painting;
use crate::app::session::Session;
use crate::app::theme::{self, icon};
use crate::figures::{Axes, Drawing, Figure, Window};
use crate::sweep::period;

/// What the user has done to a figure.
#[derive(Clone, Copy, Default)]
struct Viewing {
    /// `None` fits the data.
    window: Option<Window>,
    /// A trace, and the indices of two of its points.
    cursors: Option<(usize, [usize; 2])>,
}

/// Shows a figure in the remaining space. `more` adds to its row of buttons.
pub fn figure_ui(
    ui: &mut Ui,
    figure: Figure,
    session: &Session,
    file_actions: &mut FileActions,
    more: impl FnOnce(&mut Ui),
) {
    let id = ui.id().with(&figure.labels);
    let mut viewing: Viewing = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    let format = ui.horizontal(|ui| {
        let formats: [&'static [&str]; 3] = [&["csv"], &["svg"], &["png"]];
        let clicked = formats.map(|own| {
            ui.small_button(format!("{} {}", icon::EXPORT, own[0].to_uppercase()))
                .clicked()
                .then_some(own)
        });
        more(ui);
        clicked.into_iter().flatten().next()
    });
    let size = (ui.available_size() - egui::vec2(0.0, 20.0)).max([160.0, 110.0].into());
    let (rect, response) = ui.allocate_exact_size(size, Sense::CLICK | Sense::DRAG);
    response.widget_info(|| {
        WidgetInfo::labeled(WidgetType::Other, true, format!("Plot of {}", figure.labels[1]))
    });
    let [corner, size] = [flat(rect.min), Vec2::new(size.x, size.y)];
    let (axes, mut drawing) = (figure.axes(corner, size, viewing.window), Drawing::default());
    figure.draw(&mut drawing, [corner, size], &axes, theme::ink());
    painting::paint(&ui.painter_at(rect), Pos2::ZERO, drawing);
    viewing.interact(&response, &figure, &axes);
    let reading = viewing.cursors_ui(ui, &figure, &axes);
    let hint = || {
        egui::RichText::new("Drag for two cursors. The wheel zooms, and a click resets.")
            .small()
            .weak()
    };
    ui.add(egui::Label::new(reading.map_or_else(hint, egui::RichText::new)).truncate());
    if let Some((trace, index)) = response
        .hover_pos()
        .filter(|_| !response.dragged())
        .and_then(|at| nearest(&figure, &axes, at, None))
    {
        let point = figure.traces[trace].points[index];
        let (at, [x, y]) = (spot(axes.place(point)), point.map(theme::figure));
        let side = if at.x > rect.center().x {
            (Align2::RIGHT_BOTTOM, -8.0)
        } else {
            (Align2::LEFT_BOTTOM, 8.0)
        };
        ui.painter_at(rect).circle_stroke(at, 4.0, (1.0, theme::text()));
        theme::tag(
            &ui.painter_at(rect),
            at + egui::vec2(side.1, -4.0),
            side.0,
            format!("{}: {x}, {y}", figure.traces[trace].title()),
            theme::text(),
        );
    }
    ui.data_mut(|data| data.insert_temp(id, viewing));
    if let Some(extensions) = format.inner {
        let request = Request::saving("Export the plot", extensions, "-plot", session);
        file_actions.offer(request, move |path| figure.save(path, viewing.window));
    }
}

fn flat(at: Pos2) -> Vec2 {
    Vec2::new(at.x, at.y)
}

fn spot(at: Vec2) -> Pos2 {
    Pos2::new(at.x, at.y)
}

/// The trace and the index of the point that is nearest to a place, on one trace or on any.
fn nearest(figure: &Figure, axes: &Axes, to: Pos2, only: Option<usize>) -> Option<(usize, usize)> {
    let traces =
        figure.traces.iter().enumerate().filter(|own| only.is_none_or(|only| only == own.0));
    let gaps = traces.flat_map(|(number, trace)| {
        // Where a theory lies on the run, it is the run that is read.
        let handicap = if trace.past.is_some() && !trace.is_ghost { 0.0 } else { 4.0 };
        trace.points.iter().enumerate().map(move |(index, &point)| {
            (axes.place(point).distance(flat(to)) + handicap, (number, index))
        })
    });
    gaps.filter(|gap| gap.0.is_finite()).min_by(|a, b| a.0.total_cmp(&b.0)).map(|gap| gap.1)
}

impl Viewing {
    fn interact(&mut self, response: &Response, figure: &Figure, axes: &Axes) {
        let (origin, wheel) = response
            .ctx
            .input(|input| (input.pointer.press_origin(), input.smooth_scroll_delta().y));
        if response.clicked() {
            *self = Self::default();
        } else if let Some((from, to)) =
            origin.zip(response.interact_pointer_pos()).filter(|_| response.dragged())
        {
            let first = nearest(figure, axes, from, None);
            self.cursors = first.and_then(|(trace, first)| {
                Some((trace, [first, nearest(figure, axes, to, Some(trace))?.1]))
            });
        } else if let Some(pointer) = response.hover_pos().filter(|_| wheel != 0.0) {
            self.window = Some(axes.zoomed(flat(pointer), libm::exp(f64::from(wheel) / 400.0)));
        }
    }

    /// Draws the cursors, and says what they read.
    fn cursors_ui(&self, ui: &Ui, figure: &Figure, axes: &Axes) -> Option<String> {
        let (trace, [first, second]) = self.cursors?;
        let between =
            figure.traces.get(trace)?.points.get(first.min(second)..=first.max(second))?;
        let (ends, area) = (
            [between[0], *between.last()?],
            Rect::from_min_max(spot(axes.area[0]), spot(axes.area[1])),
        );
        let (painter, places) = (ui.painter_at(area), ends.map(|end| spot(axes.place(end))));
        painter.line_segment(places, (1.0, theme::text()));
        for at in places {
            painter.vline(at.x, area.y_range(), (1.0, theme::faint()));
            painter.circle(at, 4.0, theme::canvas(), (1.5, theme::text()));
        }
        let ends = if ends[0][0] <= ends[1][0] { ends } else { [ends[1], ends[0]] };
        let [dx, dy] = [0, 1].map(|axis| ends[1][axis] - ends[0][axis]);
        // On logarithmic axes, the slope is that of the line as it is drawn.
        let [run, rise] = [0, 1].map(|axis| {
            if axes.is_logarithmic[axis] {
                libm::log10(ends[1][axis] / ends[0][axis])
            } else {
                [dx, dy][axis]
            }
        });
        let goes_across = between.is_sorted_by(|a, b| a[0] < b[0]);
        let readings = [
            ("Δx", Some(dx)),
            ("Δy", Some(dy)),
            ("slope", Some(rise / run)),
            ("period", period(between).filter(|_| goes_across)),
        ];
        let known = readings.into_iter().filter_map(|(name, value)| {
            Some(format!("{name} {}", theme::figure(value.filter(|value| value.is_finite())?)))
        });
        Some(Vec::from_iter(known).join("    "))
    }
}
