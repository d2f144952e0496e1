//! Writes a drawing as SVG, and turns that into pixels.

use glam::Vec2;
use image::RgbaImage;
use resvg::{tiny_skia, usvg};
use svg::node::element::{Circle, Polygon, Polyline, Text};

use super::drawing::{Anchor, Colour, Drawing, Mark};

fn paint(Colour([red, green, blue, _]): Colour) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn opacity(Colour([.., alpha]): Colour) -> String {
    format!("{:.2}", f32::from(alpha) / 255.0)
}

fn list(points: &[Vec2]) -> String {
    Vec::from_iter(points.iter().map(|point| format!("{:.2},{:.2}", point.x, point.y))).join(" ")
}

fn text(at: Vec2, anchor: Anchor, words: &str, colour: Colour) -> Text {
    let (side, turn) = match anchor {
        Anchor::Start => ("start", 0),
        Anchor::Middle => ("middle", 0),
        Anchor::End => ("end", 0),
        Anchor::Upright => ("middle", -90),
    };
    // XML has no way to hold these.
    Text::new(words.replace(
        |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}'),
        " ",
    ))
    .set("transform", format!("translate({:.2} {:.2}) rotate({turn})", at.x, at.y))
    .set("y", 0.35 * Drawing::TEXT_SIZE)
    .set("text-anchor", side)
    .set("fill", paint(colour))
}

impl Drawing {
    pub fn to_svg(&self, size: Vec2) -> String {
        let page = svg::Document::new()
            .set("viewBox", (0.0, 0.0, size.x, size.y))
            .set("width", size.x)
            .set("height", size.y)
            .set("font-family", "Ubuntu, Helvetica, Arial, sans-serif")
            .set("font-size", Self::TEXT_SIZE)
            .set("stroke-linejoin", "round");
        let add = |page: svg::Document, mark: &Mark| match *mark {
            Mark::Line { ref points, width, colour, is_dashed } => page.add(
                Polyline::new()
                    .set("points", list(points))
                    .set("fill", "none")
                    .set("stroke", paint(colour))
                    .set("stroke-opacity", opacity(colour))
                    .set("stroke-width", width)
                    .set("stroke-dasharray", if is_dashed { "6 4" } else { "none" }),
            ),
            Mark::Area { ref points, colour } => page.add(
                Polygon::new()
                    .set("points", list(points))
                    .set("fill", paint(colour))
                    .set("opacity", opacity(colour)),
            ),
            Mark::Dot { at, radius, colour } => page.add(
                Circle::new()
                    .set("cx", at.x)
                    .set("cy", at.y)
                    .set("r", radius)
                    .set("fill", paint(colour))
                    .set("opacity", opacity(colour)),
            ),
            Mark::Text { at, anchor, text: ref words, colour, backing } => {
                let halo = backing.map(|halo| {
                    text(at, anchor, words, halo).set("stroke", paint(halo)).set("stroke-width", 4)
                });
                halo.into_iter().fold(page, svg::Document::add).add(text(at, anchor, words, colour))
            }
        };
        self.0.iter().fold(page, add).to_string()
    }

    /// Draws it over a picture, with `scale` pixels for each point.
    pub fn paint_on(&self, picture: &mut RgbaImage, scale: f32) {
        let (width, height) = picture.dimensions();
        let Some(mut pixels) = tiny_skia::Pixmap::new(width, height).filter(|_| !self.0.is_empty())
        else {
            return;
        };
        let mut fonts = usvg::fontdb::Database::new();
        fonts.load_font_data(
            egui::FontDefinitions::default().font_data["Ubuntu-Light"].font.to_vec(),
        );
        let fonts = usvg::FontdbResolver::new(|| fonts);
        let resolvers = usvg::Resolvers { font: &fonts, ..usvg::Resolvers::default() };
        let text = self.to_svg(Vec2::new(width as f32, height as f32) / scale);
        let tree = usvg::Tree::from_str(&text, &usvg::Options::default(), &resolvers)
            .expect("a drawing is valid SVG");
        resvg::render(&tree, tiny_skia::Transform::from_scale(scale, scale), &mut pixels.as_mut());
        for (below, above) in picture.pixels_mut().zip(pixels.pixels()) {
            let above = above.demultiply();
            image::Pixel::blend(
                below,
                &[above.red(), above.green(), above.blue(), above.alpha()].into(),
            );
        }
    }
}
