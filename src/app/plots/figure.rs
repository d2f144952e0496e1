//! A plot with axes, a legend and values under the pointer, which exports as CSV and as PNG.

use egui::{Color32, ColorImage, Context, Rect, Ui, UserData, ViewportCommand};
use egui_plot::{
    Corner, GridMark, HoverPosition, Legend, Line, LineStyle, Plot, Points, uniform_grid_spacer,
};
use image::RgbaImage;

use crate::app::chooser::Request;
use crate::app::file_actions::FileActions;
use crate::app::session::Session;
use crate::app::theme::{self, icon};
use crate::export::write_still;
use crate::files;

pub struct Trace {
    pub name: String,
    pub colour: Color32,
    pub points: Vec<[f64; 2]>,
    pub is_dashed: bool,
}

pub struct Figure {
    /// The labels of the X and Y axes, with units.
    pub labels: [String; 2],
    pub is_logarithmic: [bool; 2],
    pub traces: Vec<Trace>,
    /// The corner for the legend.
    pub legend: Corner,
}

/// A trace with no more points than this has a dot on each.
const DOTTED: usize = 12;

impl Figure {
    /// Shows the plot in the remaining space. `whole` builds the undecimated figure, for CSV
    /// export.
    pub fn ui(
        &self,
        ui: &mut Ui,
        session: &Session,
        file_actions: &mut FileActions,
        whole: impl FnOnce() -> Self,
    ) {
        let [csv, png] = ui
            .horizontal(|ui| {
                ["CSV…", "PNG…"]
                    .map(|label| ui.button(format!("{} {label}", icon::EXPORT)).clicked())
            })
            .inner;
        let rect = ui.scope(|ui| self.plot_ui(ui)).response.rect;
        if csv {
            let figure = whole();
            file_actions.offer(
                Request::saving("Export the plot", &["csv"], "-plot", session),
                move |path| files::write_whole(path, |file| figure.write_csv(file)),
            );
        }
        if png {
            ui.ctx()
                .send_viewport_cmd(ViewportCommand::Screenshot(UserData::new(rect.expand(3.0))));
        }
    }

    fn plot_ui(&self, ui: &mut Ui) {
        let text = |axis: usize, place: f64| {
            theme::figure(if self.is_logarithmic[axis] { libm::exp10(place) } else { place })
        };
        let tick = |axis: usize, mark: GridMark| match self.is_logarithmic[axis] {
            true if mark.value.abs() > 3.0 => format!("1e{}", mark.value.round()),
            true => libm::pow(10.0, mark.value.round()).to_string(),
            false if mark.value == 0.0 || (1e-3..1e6).contains(&mark.value.abs()) => {
                (mark.value as f32).to_string()
            }
            false => format!("{:e}", mark.value as f32),
        };
        let mut plot = Plot::new(&self.labels)
            .legend(Legend::default().position(self.legend).follow_insertion_order(true))
            .x_axis_label(&self.labels[0])
            .y_axis_label(&self.labels[1])
            .x_axis_formatter(|mark, _| tick(0, mark))
            .y_axis_formatter(|mark, _| tick(1, mark))
            .y_axis_min_width(40.0)
            .grid_color(theme::LINE)
            .label_formatter(|hover| match hover {
                HoverPosition::NearDataPoint { plot_name, position, .. } => Some(format!(
                    "{plot_name}\n{}: {}\n{}: {}",
                    self.labels[0],
                    text(0, position.x),
                    self.labels[1],
                    text(1, position.y)
                )),
                HoverPosition::Elsewhere { .. } => None,
            });
        let decades = || uniform_grid_spacer(|_| [1.0, 5.0, 10.0]);
        plot = if self.is_logarithmic[0] { plot.x_grid_spacer(decades()) } else { plot };
        plot = if self.is_logarithmic[1] { plot.y_grid_spacer(decades()) } else { plot };
        plot.show(ui, |plot| {
            for Trace { name, colour, points, is_dashed } in &self.traces {
                let place = |point: &[f64; 2]| {
                    [0, 1].map(|axis| {
                        if self.is_logarithmic[axis] {
                            libm::log10(point[axis].abs())
                        } else {
                            point[axis]
                        }
                    })
                };
                let points: Vec<_> = points
                    .iter()
                    .map(place)
                    .filter(|[x, y]| x.is_finite() && y.is_finite())
                    .collect();
                if points.len() <= DOTTED {
                    plot.points(Points::new(name, points.clone()).color(*colour).radius(3.0));
                }
                let style = if *is_dashed { LineStyle::dashed_dense() } else { LineStyle::Solid };
                plot.line(Line::new(name, points).color(*colour).width(1.5).style(style));
            }
        });
    }

    fn write_csv(&self, file: impl std::io::Write) -> std::io::Result<()> {
        let mut csv = csv::Writer::from_writer(file);
        csv.write_record(["curve", &self.labels[0], &self.labels[1]])?;
        for trace in &self.traces {
            trace.points.iter().try_for_each(|point| csv.serialize((&trace.name, point)))?;
        }
        csv.flush()
    }
}

/// Crops the screenshot that a figure requested to that figure, and asks where to save it.
pub fn offer_picture(
    ctx: &Context,
    asked: &UserData,
    window: &ColorImage,
    file_actions: &mut FileActions,
    session: &Session,
) {
    let Some(rect) = asked.data.as_ref().and_then(|data| data.downcast_ref::<Rect>()) else {
        return;
    };
    let part = window
        .region(&rect.intersect(ctx.content_rect().shrink(1.0)), Some(ctx.pixels_per_point()));
    let picture = RgbaImage::from_fn(part.width() as u32, part.height() as u32, |x, y| {
        part[(x as usize, y as usize)].to_opaque().to_array().into()
    });
    file_actions
        .offer(Request::saving("Export the plot", &["png"], "-plot", session), move |path| {
            write_still(path, &picture)
        });
}
