//! Solids of revolution about Y, each described by its cross-section in the half-plane of
//! (radius, height).

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DVec2, dvec2};
use smallvec::{SmallVec, smallvec};

/// The chords that stand for a bowl's curve, where it is cut into convex pieces.
const CHORDS: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Section {
    Cylinder,
    Cone,
    Capsule,
    Tube,
    Cup,
    Ring,
    /// The lower half of a hollow ball.
    Bowl,
}

/// All three lengths are outer ones, in metres. The middle of its height is at 0, or a bowl's rim.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Profile {
    pub section: Section,
    pub radius: f64,
    pub height: f64,
    pub wall: f64,
}

/// A part of a cross-section: all that is within `rounding` of a core.
#[derive(Clone, Debug)]
pub struct Cell {
    /// A point, a segment, or a convex polygon that runs counter-clockwise.
    pub corners: SmallVec<[DVec2; 4]>,
    /// Whether the core is instead the quarter circle about the origin between its two corners.
    pub is_arc: bool,
    pub rounding: f64,
}

impl Profile {
    pub fn new(section: Section, radius: f64, height: f64, wall: f64) -> Self {
        let (most, height) = match section {
            Section::Capsule => (radius, height.max(2.0 * radius)),
            Section::Cup => (radius.min(height), height),
            _ => (radius, height),
        };
        Self { section, radius, height, wall: wall.min(most) }
    }

    pub fn scaled(self, scale: f64) -> Self {
        let Self { section, radius, height, wall } = self;
        Self { section, radius: radius * scale, height: height * scale, wall: wall * scale }
    }

    pub fn is_convex(&self) -> bool {
        matches!(self.section, Section::Cylinder | Section::Cone | Section::Capsule)
    }

    /// Half its least thickness.
    pub fn half_thickness(&self) -> f64 {
        match self.section {
            Section::Cone => self.radius.min(self.height / 2.0) / 2.0,
            Section::Cylinder | Section::Capsule => self.radius.min(self.height / 2.0),
            Section::Tube => self.wall.min(self.height) / 2.0,
            _ => self.wall / 2.0,
        }
    }

    /// Its cells. The first one, turned about the axis, has the convex hull of the whole.
    pub fn cells(&self) -> SmallVec<[Cell; 2]> {
        let Self { radius, wall, .. } = *self;
        let (y, middle) = (self.height / 2.0, radius - wall / 2.0);
        let cell =
            |corners: &[DVec2], rounding| Cell { corners: corners.into(), is_arc: false, rounding };
        let block = |inner, low, high| {
            cell(
                &[(inner, low), (radius, low), (radius, high), (inner, high)].map(DVec2::from),
                0.0,
            )
        };
        match self.section {
            Section::Cylinder => smallvec![block(0.0, -y, y)],
            Section::Cone => {
                smallvec![cell(&[dvec2(0.0, -y), dvec2(radius, -y), dvec2(0.0, y)], 0.0)]
            }
            Section::Capsule => {
                smallvec![cell(&[dvec2(0.0, radius - y), dvec2(0.0, y - radius)], radius)]
            }
            Section::Tube => smallvec![block(radius - wall, -y, y)],
            Section::Cup => smallvec![block(radius - wall, -y, y), block(0.0, -y, wall - y)],
            Section::Ring => smallvec![cell(&[dvec2(middle, 0.0)], wall / 2.0)],
            Section::Bowl => {
                let ends = cell(&[dvec2(0.0, -middle), dvec2(middle, 0.0)], wall / 2.0);
                smallvec![Cell { is_arc: true, ..ends }]
            }
        }
    }

    /// Its boundary, counter-clockwise, with this many steps to a quarter circle.
    pub fn outline(&self, steps: u32) -> Vec<DVec2> {
        let Self { radius, wall, .. } = *self;
        let (y, inner, middle) =
            (self.height / 2.0, radius - wall, dvec2(radius - wall / 2.0, 0.0));
        let arc = |centre: DVec2, radius: f64, from: f64, quarters: i32| {
            let count = steps * quarters.unsigned_abs();
            (0..=count).map(move |step| {
                let turned = f64::from(quarters) * FRAC_PI_2 * f64::from(step) / f64::from(count);
                let way =
                    DVec2::from_angle(from + turned).map(|x| if x.abs() < 1e-12 { 0.0 } else { x });
                centre + way * radius
            })
        };
        let corners =
            |corners: &[(f64, f64)]| corners.iter().map(|&corner| corner.into()).collect();
        let mut outline: Vec<DVec2> = match self.section {
            Section::Cylinder => corners(&[(0.0, -y), (radius, -y), (radius, y), (0.0, y)]),
            Section::Cone => corners(&[(0.0, -y), (radius, -y), (0.0, y)]),
            Section::Tube => {
                corners(&[(inner, -y), (radius, -y), (radius, y), (inner, y), (inner, -y)])
            }
            Section::Cup => corners(&[
                (0.0, -y),
                (radius, -y),
                (radius, y),
                (inner, y),
                (inner, wall - y),
                (0.0, wall - y),
            ]),
            Section::Capsule => arc(dvec2(0.0, radius - y), radius, -FRAC_PI_2, 1)
                .chain(arc(dvec2(0.0, y - radius), radius, 0.0, 1))
                .collect(),
            Section::Ring => arc(middle, wall / 2.0, PI, 4).collect(),
            Section::Bowl => arc(DVec2::ZERO, radius, -FRAC_PI_2, 1)
                .chain(arc(middle, wall / 2.0, 0.0, 2))
                .chain(arc(DVec2::ZERO, inner, 0.0, -1))
                .collect(),
        };
        outline.dedup_by(|a, b| a.distance(*b) <= 1e-9 * radius);
        outline
    }
}

impl Cell {
    /// Itself, or for an arc its chords.
    pub fn convex_parts(&self) -> Vec<Self> {
        if !self.is_arc {
            return vec![self.clone()];
        }
        let end = |k: u32| {
            self.corners[0].rotate(DVec2::from_angle(FRAC_PI_2 * f64::from(k) / f64::from(CHORDS)))
        };
        let chord = |k| Self { corners: smallvec![end(k), end(k + 1)], is_arc: false, ..*self };
        (0..CHORDS).map(chord).collect()
    }

    pub fn touches_axis(&self) -> bool {
        self.corners.iter().any(|corner| corner.x == 0.0)
    }

    /// The core's straight sides, apart from any that lies on the axis inside the solid.
    pub fn sides(&self) -> impl Iterator<Item = [DVec2; 2]> {
        let count = self.corners.len();
        let side = move |k: usize| [self.corners[k], self.corners[(k + 1) % count]];
        let sides = (0..if self.is_arc || count == 1 { 0 } else { count }).map(side);
        sides.filter(move |[a, b]| count == 2 || a.x > 0.0 || b.x > 0.0)
    }

    /// The core's furthest point along a direction.
    pub fn support(&self, way: DVec2) -> DVec2 {
        if self.is_arc && way.x > 0.0 && way.y < 0.0 {
            return way.normalize() * self.corners[1].x;
        }
        let further = |best: DVec2, &corner: &DVec2| {
            if corner.dot(way) > best.dot(way) { corner } else { best }
        };
        self.corners.iter().fold(self.corners[0], further)
    }

    /// The distance from its boundary, which is negative inside, and the outward normal there.
    pub fn distance(&self, point: DVec2) -> (f64, DVec2) {
        let first = self.corners[0];
        let on_arc = self.is_arc.then(|| self.support(point.with_x(point.x.max(1e-300))));
        let mut offset = point - on_arc.unwrap_or(first);
        let mut deepest = (f64::NEG_INFINITY, DVec2::X);
        for [a, b] in self.sides() {
            let along = ((point - a).dot(b - a) / a.distance_squared(b).max(f64::MIN_POSITIVE))
                .clamp(0.0, 1.0);
            let (from_side, outward) =
                (point - a.lerp(b, along), -(b - a).perp().normalize_or_zero());
            offset = if from_side.length_squared() < offset.length_squared() {
                from_side
            } else {
                offset
            };
            let height = (point - a).dot(outward);
            deepest = if height > deepest.0 { (height, outward) } else { deepest };
        }
        if self.corners.len() > 2 && deepest.0 <= 0.0 && point.x >= 0.0 {
            return deepest;
        }
        (offset.length() - self.rounding, offset.normalize_or(DVec2::Y))
    }
}
