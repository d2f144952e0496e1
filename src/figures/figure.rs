//! A plot as data, and how it is drawn: a legend above, and named axes with round ticks.

use std::io::{self, Write};
use std::path::Path;

use glam::{Vec2, vec2};
use image::RgbaImage;

use super::axes::{Axes, Window};
use super::drawing::{Anchor, Drawing, Ink, Mark};
use crate::files::{self, FileError};
use crate::formats::csv::text_cell;

/// The size of a plot in a file, in points, and the pixels in each for a PNG.
const PAGE: Vec2 = vec2(640.0, 400.0);
const PRINT_SCALE: f32 = 2.5;

const ROW: f32 = 18.0;
/// The sample of a trace in the legend, with the gaps round it.
const SWATCH: f32 = 40.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Line,
    Dashed,
    /// A line with a dot on each point.
    Dotted,
    Dots,
    /// Each two points are the left and the right of the top of a bar.
    Bars,
    /// A cross at the foot of the plot for each point, whose height does not count.
    Crosses,
}

pub struct Trace {
    pub name: String,
    /// An index into the ink's series.
    pub colour: usize,
    pub style: Style,
    pub is_ghost: bool,
    pub points: Vec<[f64; 2]>,
    /// How many of the points come before the playhead, if they follow the run.
    pub past: Option<usize>,
}

#[derive(Default)]
pub struct Figure {
    /// Those of the X and Y axes, with units.
    pub labels: [String; 2],
    pub is_logarithmic: [bool; 2],
    pub traces: Vec<Trace>,
    /// The X axis takes in these, besides the data.
    pub spans: Option<[f64; 2]>,
    pub has_equal_axes: bool,
    /// The ends of the Y axis, if it is not to fit the data.
    pub heights: Option<[f64; 2]>,
    /// Whether to draw only what comes before the playhead.
    pub hides_future: bool,
}

impl Trace {
    pub fn new(
        name: impl Into<String>,
        colour: usize,
        style: Style,
        points: Vec<[f64; 2]>,
    ) -> Self {
        Self { name: name.into(), colour, style, is_ghost: false, points, past: None }
    }

    pub fn title(&self) -> String {
        format!("{}{}", self.name, if self.is_ghost { " (ghost)" } else { "" })
    }
}

impl Figure {
    /// Where each entry of the legend starts, in a figure of this width.
    fn legend(&self, width: f32) -> Vec<(Vec2, &Trace)> {
        let mut at = vec2(12.0, ROW / 2.0 + 2.0);
        let place = |trace| {
            let length = SWATCH + Drawing::width_of(&Trace::title(trace));
            if at.x > 12.0 && at.x + length > width {
                at = vec2(12.0, at.y + ROW);
            }
            at.x += length;
            (at - Vec2::X * length, trace)
        };
        self.traces.iter().filter(|trace| !trace.is_ghost).take(24).map(place).collect()
    }

    /// For a figure at `corner`. With no `window`, they fit the data.
    pub fn axes(&self, corner: Vec2, size: Vec2, window: Option<Window>) -> Axes {
        let heights = self
            .traces
            .iter()
            .filter(|trace| trace.style != Style::Crosses)
            .flat_map(|trace| &trace.points);
        let level = heights
            .clone()
            .map(|point| point[1])
            .find(|&y| y.is_finite() && (y > 0.0 || !self.is_logarithmic[1]))
            .unwrap_or(1.0);
        let each = self.traces.iter().flat_map(|trace| {
            trace.points.iter().flat_map(move |&[x, y]| match trace.style {
                Style::Crosses => [[x, level]; 2],
                Style::Bars => [[x, y], [x, 0.0]],
                _ => [[x, y]; 2],
            })
        });
        let spanned = self.spans.into_iter().flatten().map(|x| [x, level]);
        let window = window.unwrap_or_else(|| {
            let [across, fitted] = Axes::fit(each.chain(spanned), self.is_logarithmic);
            let fixed = self
                .heights
                .map(|ends| if self.is_logarithmic[1] { ends.map(libm::log10) } else { ends });
            [across, fixed.filter(|[low, high]| low.is_finite() && low < high).unwrap_or(fitted)]
        });
        let top = self.legend(size.x).last().map_or(8.0, |last| last.0.y + ROW / 2.0 + 3.0);
        let far = corner + size - vec2(24.0, 2.0 * ROW + 4.0);
        let mut axes = Axes {
            area: [corner + Vec2::Y * top, far],
            window,
            is_logarithmic: self.is_logarithmic,
        };
        let widest =
            axes.ticks(1).iter().map(|tick| Drawing::width_of(&tick.1)).fold(28.0, f32::max);
        axes.area[0] = (axes.area[0] + Vec2::X * (ROW + widest + 10.0)).min(far - 1.0);
        if self.has_equal_axes {
            let lengths = (axes.area[1] - axes.area[0]).as_dvec2();
            let scale = [0, 1]
                .map(|axis| (window[axis][1] - window[axis][0]) / lengths[axis])
                .into_iter()
                .fold(0.0, f64::max);
            axes.window = [0, 1].map(|axis| {
                [-0.5, 0.5].map(|half| {
                    window[axis][0].midpoint(window[axis][1]) + half * scale * lengths[axis]
                })
            });
        }
        axes
    }

    pub fn draw(&self, drawing: &mut Drawing, [corner, size]: [Vec2; 2], axes: &Axes, ink: &Ink) {
        let [low, high] = axes.area;
        drawing.rectangle([corner, corner + size], ink.paper);
        for (value, label) in axes.ticks(0) {
            let x = axes.place_scaled([value, 0.0]).x;
            drawing.line([low.with_x(x), high.with_x(x)], 1.0, ink.grid);
            drawing.text(vec2(x, high.y + ROW / 2.0 + 2.0), Anchor::Middle, label, ink.text);
        }
        for (value, label) in axes.ticks(1) {
            let y = axes.place_scaled([0.0, value]).y;
            drawing.line([low.with_y(y), high.with_y(y)], 1.0, ink.grid);
            drawing.text(vec2(low.x - 5.0, y), Anchor::End, label, ink.text);
        }
        drawing.line([low, low.with_y(high.y), high], 1.0, ink.text);
        drawing.text(
            vec2(low.x.midpoint(high.x), high.y + 1.5 * ROW + 1.0),
            Anchor::Middle,
            &self.labels[0],
            ink.text,
        );
        drawing.text(
            vec2(corner.x + ROW / 2.0 + 2.0, low.y.midpoint(high.y)),
            Anchor::Upright,
            &self.labels[1],
            ink.text,
        );
        for trace in &self.traces {
            let shown = &trace.points
                [..trace.past.filter(|_| self.hides_future).unwrap_or(trace.points.len())];
            let places = shown.iter().map(|&point| axes.place(point));
            draw_trace(drawing, trace, &Vec::from_iter(places), axes.area, ink);
        }
        for (at, trace) in self.legend(size.x) {
            let at = corner + at;
            let (sample, room) = (
                [0.0, 22.0]
                    .map(|x| at + vec2(x, if trace.style == Style::Bars { -4.0 } else { 0.0 })),
                [at - 30.0, at + vec2(30.0, 5.0)],
            );
            draw_trace(
                drawing,
                &Trace::new("", trace.colour, trace.style, Vec::new()),
                &sample,
                room,
                ink,
            );
            drawing.text(at + Vec2::X * 28.0, Anchor::Start, trace.title(), ink.text);
        }
    }

    /// On white, at the size of a page.
    fn printed(&self, window: Option<Window>) -> Drawing {
        let mut drawing = Drawing::default();
        self.draw(
            &mut drawing,
            [Vec2::ZERO, PAGE],
            &self.axes(Vec2::ZERO, PAGE, window),
            &Ink::ON_LIGHT,
        );
        drawing
    }

    /// Writes its data as a `.csv`, or its picture as an `.svg` or a `.png`.
    pub fn save(&self, path: &Path, window: Option<Window>) -> Result<(), FileError> {
        match files::extension(path).as_str() {
            "csv" => files::write_whole(path, |file| self.write_csv(file)),
            "svg" => files::write_whole(path, |file| {
                file.write_all(self.printed(window).to_svg(PAGE).as_bytes())
            }),
            "png" => {
                let size = (PAGE * PRINT_SCALE).as_uvec2();
                let mut picture = RgbaImage::new(size.x, size.y);
                self.printed(window).paint_on(&mut picture, PRINT_SCALE);
                files::write_whole(path, |file| {
                    picture
                        .write_with_encoder(image::codecs::png::PngEncoder::new(file))
                        .map_err(io::Error::other)
                })
            }
            _ => Err(files::write_error(path, "the name must end in .csv, .svg or .png")),
        }
    }

    fn write_csv(&self, file: impl Write) -> io::Result<()> {
        let mut csv = csv::Writer::from_writer(file);
        csv.write_record(["curve", &self.labels[0], &self.labels[1]].map(text_cell))?;
        for trace in &self.traces {
            let name = text_cell(&trace.title());
            for point in &trace.points {
                csv.serialize((
                    &name,
                    point.map(|value| Some(value).filter(|value| value.is_finite())),
                ))?;
            }
        }
        csv.flush()
    }
}

fn draw_trace(
    drawing: &mut Drawing,
    trace: &Trace,
    places: &[Vec2],
    area @ [low, high]: [Vec2; 2],
    ink: &Ink,
) {
    let colour = ink.series(trace.colour).faded(if trace.is_ghost { 0.35 } else { 1.0 });
    let is_inside = |at: &&Vec2| at.cmpge(low - 0.5).all() && at.cmple(high + 0.5).all();
    match trace.style {
        Style::Dashed => drawing.curve(places.iter().copied(), area, (1.5, colour), true),
        Style::Line | Style::Dotted => {
            drawing.curve(places.iter().copied(), area, (2.2, colour), false)
        }
        Style::Bars => {
            for [left, right] in
                places.as_chunks().0.iter().filter(|[left, right]| (*left + *right).is_finite())
            {
                let corners = [*left + Vec2::X * 0.5, vec2(right.x - 0.5, high.y)];
                drawing.rectangle(corners.map(|corner| corner.clamp(low, high)), colour.faded(0.6));
            }
        }
        Style::Crosses => {
            for at in places.iter().map(|at| at.with_y(high.y - 6.0)).filter(|at| is_inside(&at)) {
                [vec2(4.0, 4.0), vec2(4.0, -4.0)]
                    .into_iter()
                    .for_each(|arm| drawing.line([at - arm, at + arm], 1.8, colour));
            }
        }
        Style::Dots => {}
    }
    let dotted = match (trace.style, trace.past) {
        (Style::Dotted | Style::Dots, _) => places,
        (Style::Line, Some(past)) if !trace.is_ghost => &places[past.saturating_sub(1)..past],
        _ => &[],
    };
    let radius = if dotted.len() > 200 { 1.6 } else { 3.2 };
    drawing.0.extend(dotted.iter().filter(is_inside).map(|&at| Mark::Dot { at, radius, colour }));
}
