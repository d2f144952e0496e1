//! A list of lines, areas and words, in points from the top left.

use glam::Vec2;

/// sRGB, and opacity.
#[derive(Clone, Copy, PartialEq)]
pub struct Colour(pub [u8; 4]);

impl Colour {
    const fn of(rgb: u32) -> Self {
        let [_, red, green, blue] = rgb.to_be_bytes();
        Self([red, green, blue, 255])
    }

    pub fn faded(self, opacity: f32) -> Self {
        let [red, green, blue, alpha] = self.0;
        Self([red, green, blue, (f32::from(alpha) * opacity) as u8])
    }
}

/// The colours that suit a background.
pub struct Ink {
    pub paper: Colour,
    pub text: Colour,
    pub grid: Colour,
    series: [u32; 10],
}

impl Ink {
    pub const ON_DARK: Self = Self {
        paper: Colour::of(0x0f1115),
        text: Colour::of(0xdee2e9),
        grid: Colour::of(0x2a2e37),
        series: [
            0x60c4f0, 0xf0b45a, 0x62d096, 0xf07882, 0xac94ff, 0xc8dc5a, 0x5ae1d7, 0xe882d2,
            0xff8c46, 0x7891ff,
        ],
    };
    pub const ON_LIGHT: Self = Self {
        paper: Colour::of(0xffffff),
        text: Colour::of(0x1b1e24),
        grid: Colour::of(0xe0e3e8),
        series: [
            0x0072b2, 0xd55e00, 0x00875f, 0xc2255c, 0x7048e8, 0x7a8500, 0x0b8e96, 0xae3ec9,
            0x8c5a2b, 0x364fc7,
        ],
    };

    /// For a background in sRGB.
    pub fn on(background: glam::Vec3) -> &'static Self {
        if background.element_sum() > 1.6 { &Self::ON_LIGHT } else { &Self::ON_DARK }
    }

    pub fn series(&self, index: usize) -> Colour {
        Colour::of(self.series[index % self.series.len()])
    }
}

/// Where a text's place is along it. It is always half-way up.
#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
    /// In the middle of a text that reads upwards.
    Upright,
}

pub enum Mark {
    Line {
        points: Vec<Vec2>,
        width: f32,
        colour: Colour,
        is_dashed: bool,
    },
    /// It is convex.
    Area {
        points: Vec<Vec2>,
        colour: Colour,
    },
    Dot {
        at: Vec2,
        radius: f32,
        colour: Colour,
    },
    /// With a backing, it can be read on any picture.
    Text {
        at: Vec2,
        anchor: Anchor,
        text: String,
        colour: Colour,
        backing: Option<Colour>,
    },
}

#[derive(Default)]
pub struct Drawing(pub Vec<Mark>);

impl Drawing {
    pub const TEXT_SIZE: f32 = 13.0;

    /// About how wide a text is.
    pub fn width_of(text: &str) -> f32 {
        0.54 * Self::TEXT_SIZE * text.chars().count() as f32
    }

    pub fn line(&mut self, points: impl IntoIterator<Item = Vec2>, width: f32, colour: Colour) {
        self.0.push(Mark::Line {
            points: points.into_iter().collect(),
            width,
            colour,
            is_dashed: false,
        });
    }

    /// The parts of a curve that are within a box. It breaks at a point that is not finite.
    pub fn curve(
        &mut self,
        points: impl Iterator<Item = Vec2>,
        within: [Vec2; 2],
        (width, colour): (f32, Colour),
        is_dashed: bool,
    ) {
        let (mut runs, mut last) = (Vec::<Vec<Vec2>>::new(), Vec2::NAN);
        for point in points {
            if point.distance_squared(last) < 0.25 {
                continue;
            }
            let Some([from, to]) = clipped([std::mem::replace(&mut last, point), point], within)
            else {
                continue;
            };
            match runs.last_mut().filter(|run| run.last() == Some(&from)) {
                Some(run) => {
                    // A straight stretch needs only its ends.
                    let is_straight = run.len() > 1
                        && run[run.len() - 2].y == to.y
                        && from.y == to.y
                        && (from.x - run[run.len() - 2].x) * (to.x - from.x) > 0.0;
                    run.pop_if(|_| is_straight);
                    run.push(to);
                }
                None => runs.push(vec![from, to]),
            }
        }
        self.0.extend(runs.into_iter().map(|points| Mark::Line {
            points,
            width,
            colour,
            is_dashed,
        }));
    }

    pub fn rectangle(&mut self, [low, high]: [Vec2; 2], colour: Colour) {
        self.0.push(Mark::Area {
            points: vec![low, low.with_x(high.x), high, low.with_y(high.y)],
            colour,
        });
    }

    pub fn text(&mut self, at: Vec2, anchor: Anchor, text: impl ToString, colour: Colour) {
        self.0.push(Mark::Text { at, anchor, text: text.to_string(), colour, backing: None });
    }

    /// A text with a backing. It moves up or down, clear of those before it.
    pub fn label(
        &mut self,
        at: Vec2,
        anchor: Anchor,
        text: impl ToString,
        colour: Colour,
        ink: &Ink,
    ) {
        let (text, height) = (text.to_string(), Self::TEXT_SIZE + 2.0);
        let middle = |at: Vec2, anchor, text: &str| match anchor {
            Anchor::Start => at + Vec2::X * Self::width_of(text) / 2.0,
            Anchor::End => at - Vec2::X * Self::width_of(text) / 2.0,
            _ => at,
        };
        let is_clear = |at: &Vec2| {
            self.0.iter().all(|mark| {
                let Mark::Text { at: other, anchor: side, text: words, .. } = mark else {
                    return true;
                };
                let gap = (middle(*at, anchor, &text) - middle(*other, *side, words)).abs();
                gap.y >= height || 2.0 * gap.x >= Self::width_of(&text) + Self::width_of(words)
            })
        };
        let places = [0.0, -0.5, 0.5, -1.0, 1.0, -1.5, 1.5, -2.0, 2.0]
            .map(|rows| at + Vec2::Y * rows * height);
        let at = places.into_iter().find(is_clear).unwrap_or(at);
        self.0.push(Mark::Text { at, anchor, text, colour, backing: Some(ink.paper.faded(0.8)) });
    }

    /// With an edge, so that it shows on any picture.
    pub fn arrow(&mut self, [from, to]: [Vec2; 2], width: f32, colour: Colour, ink: &Ink) {
        let back = (from - to).clamp_length_max((3.0 * width + 3.0).min(from.distance(to) / 2.0));
        let head = vec![to, to + back + back.perp() * 0.45, to + back - back.perp() * 0.45];
        self.line([from, to + back / 2.0], width + 2.0, ink.paper.faded(0.7));
        self.line([from, to + back], width, colour);
        self.0.push(Mark::Area { points: head, colour });
    }
}

/// The part of a segment that is in a box, by the method of Liang and Barsky.
fn clipped([from, to]: [Vec2; 2], [low, high]: [Vec2; 2]) -> Option<[Vec2; 2]> {
    let [a, b] = [low, high].map(|side| (side - from) / (to - from));
    let (enters, leaves) = (a.x.min(b.x).max(a.y.min(b.y)), a.x.max(b.x).min(a.y.max(b.y)));
    let ends = [
        if enters > 0.0 { from.lerp(to, enters) } else { from },
        if leaves < 1.0 { from.lerp(to, leaves) } else { to },
    ];
    ((from + to).is_finite() && enters.max(0.0) <= leaves.min(1.0)).then_some(ends)
}
