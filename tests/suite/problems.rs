//! Problems of mechanics whose answers are known, at any size and resolution.
//!
//! `mechanics.rs` tries them on drawn numbers, and `accuracy.rs` writes them into the manual. Each
//! takes the scene's settings first.

use std::f64::consts::{PI, TAU};

use glam::{DVec3, Vec3};
use libm::{cos, exp, sin};
use motes::Simulation;

use crate::lab::*;

pub const GRAVITATION: f64 = 6.6743e-11;
const G: f64 = 9.81;

/// The period of a pendulum that swings this far, over that of a small swing. Gauss gave it as an
/// arithmetic-geometric mean.
pub fn swing_factor(angle: f64) -> f64 {
    let means = |(a, b): (f64, f64), _| (a.midpoint(b), (a * b).sqrt());
    1.0 / (0..8).fold((1.0, cos(angle / 2.0)), means).0
}

/// What motes gives, and what it should.
#[derive(Clone, Copy)]
pub struct Answer {
    pub got: f64,
    pub exact: f64,
}

impl Answer {
    #[track_caller]
    pub fn assert_within(self, part: f64) {
        assert_within(self.got, self.exact, part);
    }
}

/// Runs a world, and gives the time and a reading after each step. It must end with no warning.
pub fn record(
    world: &mut Simulation,
    seconds: f64,
    read: impl Fn(&Simulation) -> f64,
) -> Vec<[f64; 2]> {
    let mut readings = Vec::new();
    while world.time() < seconds {
        world.advance(1);
        readings.push([world.time(), read(world)]);
    }
    assert_eq!(world.warnings(), [""; 0]);
    readings
}

/// The mean time from one rise through zero to the next.
pub fn period(readings: &[[f64; 2]]) -> f64 {
    let rises = readings.array_windows().filter(|[[_, a], [_, b]]| *a < 0.0 && *b >= 0.0);
    let times: Vec<_> = rises.map(|[[s, a], [t, b]]| s + (t - s) * a / (a - b)).collect();
    (times[times.len() - 1] - times[0]) / (times.len() - 1) as f64
}

/// How far the tip of a level cantilever drops, over its length. `load` is its weight times its
/// length squared, over EI.
///
/// This finds the slope θ of Euler's elastica, θ″ = −load·(1 − s)·cos θ, by damped iteration.
fn elastica(load: f64) -> f64 {
    const PIECES: usize = 400;
    let (mut slopes, ds) = ([0.0; PIECES], 1.0 / PIECES as f64);
    for _ in 0..1500 {
        let (mut moments, mut moment) = ([0.0; PIECES], 0.0);
        for k in (0..PIECES).rev() {
            moment += load * (1.0 - (k as f64 + 0.5) * ds) * cos(slopes[k]) * ds;
            moments[k] = moment;
        }
        let mut slope = 0.0;
        for k in 0..PIECES {
            slope += moments[k] * ds * if k == 0 { 0.5 } else { 1.0 };
            slopes[k] += (slope - slopes[k]) / (1.0 + load / 4.0);
        }
    }
    slopes.map(sin).iter().sum::<f64>() * ds
}

/// A level beam that is clamped at one end, and sags under its own weight.
#[derive(Clone, Copy, Debug)]
pub struct Cantilever {
    pub length: f64,
    pub density: f64,
    /// See [`elastica`].
    pub load: f64,
    pub links: u32,
}

impl Cantilever {
    /// Its first two rows of points are pinned, which clamps it half-way between them.
    fn free_length(self) -> f64 {
        self.length * (1.0 - 0.5 / f64::from(self.links))
    }

    /// Close to its slowest angular frequency, as a beam or as a chain.
    fn frequency(self) -> f64 {
        (G / self.length * (12.4 / self.load).max(1.0)).sqrt()
    }

    fn material(self) -> String {
        let (Self { length, density, load, .. }, free) = (self, self.free_length());
        let (weight, damping) = (density * G, 1.8 * self.frequency() * density);
        format!(
            "density: {density}, stretch: {}, bend: {}, damping: {damping}",
            1000.0 * weight * length,
            weight * free * free * free / load
        )
    }

    pub fn rope(self) -> String {
        format!(
            r#""beam": Rope(from: (0, 0, 0), to: ({}, 0, 0), segments: {}, {}), "clamp": Pin(target: "beam", points: Listed, indices: [0, 1]),"#,
            self.length,
            self.links,
            self.material()
        )
    }

    pub fn strip(self, columns: u32) -> String {
        let width = self.length * f64::from(columns - 1) / f64::from(self.links);
        format!(
            r#""beam": Cloth(centre: (0, 0, 0), across: ({width}, 0, 0), along: (0, 0, {}), columns: {columns}, rows: {}, shear: {}, {}),
            "clamp": Pin(target: "beam", points: Listed, indices: {:?}),"#,
            self.length,
            self.links + 1,
            100.0 * self.density * G * self.length,
            self.material(),
            Vec::from_iter(0..2 * columns)
        )
    }

    /// The same strip, as a cloth that is made from a mesh.
    pub fn mesh(self, columns: u32) -> (String, Folder) {
        let cell = self.length / f64::from(self.links);
        let mut obj = String::new();
        for (row, column) in (0..=self.links).flat_map(|row| (0..columns).map(move |i| (row, i))) {
            obj += &format!("v {} 0 {}\n", cell * f64::from(column), cell * f64::from(row));
            let [d, b] = [row, row.saturating_sub(1)].map(|row| row * columns + column + 1);
            if row > 0 && column > 0 {
                obj += &format!("f {} {} {d} {b}\n", b - 1, d - 1);
            }
        }
        let (shape, folder) = mesh(&obj, "");
        let nodes = format!(
            r#"{shape} "beam": Cloth(shape: "shape", shear: {}, {}),
            "root": Box(size: (99, 1, {})), "clamp": Pin(target: "beam", points: Inside, region: "root"),"#,
            100.0 * self.density * G * self.length,
            self.material(),
            3.0 * cell
        );
        (nodes, folder)
    }

    /// The drop of the tip in metres once it is still, and any warnings.
    pub fn settle(self, settings: &str, nodes: &str) -> (Answer, Vec<String>) {
        let mut world = start(settings, &format!("{nodes} {GRAVITY}"));
        let got = -f64::from(world.until((14.0 / self.frequency()).max(1.0)).position().y);
        (Answer { got, exact: self.free_length() * elastica(self.load) }, world.warnings())
    }

    /// The same, where there must be no warning.
    #[track_caller]
    pub fn drop(self, settings: &str, nodes: &str) -> Answer {
        let (answer, warnings) = self.settle(settings, nodes);
        assert_eq!(warnings, [""; 0]);
        answer
    }
}

/// A weight on a limp, light rope, let go from rest.
#[derive(Clone, Copy, Debug)]
pub struct Pendulum {
    pub length: f64,
    pub mass: f64,
    /// The weight's mass over the rope's.
    pub ratio: f64,
    pub links: u32,
    pub degrees: f64,
}

impl Pendulum {
    fn start(self, settings: &str) -> Simulation {
        let Self { length, mass, ratio, links, degrees } = self;
        let (x, y) = (length * sin(degrees.to_radians()), -length * cos(degrees.to_radians()));
        let nodes = format!(
            r#""rope": Rope(from: (0, 0, 0), to: ({x}, {y}, 0), segments: {links}, density: {}, stretch: {}, bend: 0, damping: 0),
            "pin": Pin(target: "rope"), "bob": Particles(rows: [(position: ({x}, {y}, 0), mass: {mass})]),
            "knot": Springs(from: "rope", to: "bob", links: [(a: {links}, rest: 0, stiffness: {})]), {GRAVITY}"#,
            mass / ratio / length,
            2e4 * mass,
            5e4 * mass / length
        );
        start(settings, &nodes)
    }

    /// Its period in seconds, and the angle of its last swing in degrees.
    pub fn swing(self, settings: &str, swings: f64) -> [Answer; 2] {
        let exact = TAU * (self.length / G).sqrt() * swing_factor(self.degrees.to_radians());
        let angles = record(&mut self.start(settings), swings * exact, |world| {
            let bob = world.position().as_dvec3();
            libm::atan2(bob.x, -bob.y).to_degrees()
        });
        let last = angles.iter().filter(|[time, _]| *time > (swings - 1.0) * exact);
        [
            Answer { got: period(&angles), exact },
            Answer {
                got: last.map(|[_, angle]| angle.abs()).fold(0.0, f64::max),
                exact: self.degrees,
            },
        ]
    }

    /// The most that its total energy rises above the first in five seconds, over m·g·L.
    pub fn gain(self, settings: &str) -> f64 {
        let mut world = self.start(settings);
        let first = world.stats().total();
        let totals = record(&mut world, 5.0, |world| world.stats().total());
        totals.iter().map(|[_, total]| total - first).fold(0.0, f64::max)
            / (self.mass * G * self.length)
    }
}

/// Two weights on a rope that lies half a turn over a bar.
#[derive(Clone, Copy, Debug)]
pub struct Capstan {
    pub light: f64,
    pub radius: f64,
    pub links: u32,
    pub friction: f64,
}

impl Capstan {
    /// The greatest ratio of the weights that friction holds, by Euler and Eytelwein.
    pub fn limit(self) -> f64 {
        exp(self.friction * PI)
    }

    fn start(self, settings: &str, ratio: f64) -> Simulation {
        let Self { light, radius, links, friction } = self;
        let (heavy, r) = (light * ratio, radius + 0.0055);
        let corner = |k| {
            let angle = f64::from(k) * PI / 24.0;
            format!("(position: ({}, {}, 0)),", -r * cos(angle), r * sin(angle))
        };
        let (arc, stiff): (String, _) = ((0..=24).map(corner).collect(), 2e4 * heavy);
        let knot = format!("rest: 0, stiffness: {stiff}, damping: {}", 150.0 * heavy);
        let nodes = format!(
            r#""rope": Rope(from: (-{r}, -1, 0), to: ({r}, -1, 0), through: [{arc}], segments: {links}, density: {},
                stretch: {stiff}, bend: 0, damping: 0, thickness: 0.01, friction: {friction}),
            "weights": Particles(rows: [(position: (-{r}, -1, 0), mass: {light}), (position: ({r}, -1, 0), mass: {heavy})]),
            "knots": Springs(from: "rope", to: "weights", links: [(a: 0, b: 0, {knot}), (a: {links}, b: 1, {knot})]),
            "round": Cylinder(radius: {radius}, height: 2), "level": Frame(rotate: (90, 0, 0)),
            "bar": Obstacle(shape: "round", frame: "level"), {GRAVITY}"#,
            light / 2000.0
        );
        start(settings, &nodes)
    }

    /// The acceleration of the heavier weight, for a ratio above the limit.
    pub fn acceleration(self, settings: &str, ratio: f64) -> Answer {
        let exact = G * (ratio - self.limit()) / (ratio + self.limit());
        let (mut world, half) = (self.start(settings, ratio), (0.3 / exact).sqrt());
        let mut height = |seconds| [world.until(seconds).time(), world.position().y.into()];
        let ([s, a], [t, b]) = (height(half), height(2.0 * half));
        Answer { got: 2.0 * ((1.0 + a) / s - (1.0 + b) / t) / (t - s), exact }
    }

    /// The metres that it slips from the second to the fifth second.
    pub fn slip(self, settings: &str, ratio: f64) -> f64 {
        let mut world = self.start(settings, ratio);
        (world.until(2.0).position().y - world.until(5.0).position().y).abs().into()
    }
}

/// The force on the pin of a hanging rope. `stiffness` is EA over its weight.
pub fn pin_force(settings: &str, length: f64, density: f64, stiffness: f64, links: u32) -> Answer {
    let exact = density * G * length;
    let nodes = format!(
        r#""rope": Rope(from: (0, 0, 0), to: (0, -{length}, 0), segments: {links}, density: {density}, stretch: {}, damping: {}),
        "pin": Pin(target: "rope"), "load": Probe(target: "rope", measures: PinForce), {GRAVITY}"#,
        stiffness * exact,
        10.0 * density
    );
    Answer { got: start(settings, &nodes).until(2.0).probe("load").unwrap()[1].into(), exact }
}

/// How far a rope falls in a second, and how far a slow particle goes, both this far from the
/// origin.
pub fn far_motion(settings: &str, solver: &str, far: f32, speed: f64) -> [Answer; 2] {
    let nodes = format!(
        r#""rope": Rope(from: (0, {far}, 0), to: (1, {far}, 0), segments: 4, stretch: 100, damping: 0, solver: {solver}),
        "gravity": Gravity(targets: ["rope"]), {}"#,
        one(&format!("position: ({far}, 0, 5), velocity: ({speed}, 0, 0)"))
    );
    let points = start(settings, &nodes).until(1.0).positions();
    [
        Answer { got: (far - points[2].y).into(), exact: G / 2.0 },
        Answer { got: (points[5].x - far).into(), exact: speed },
    ]
}

/// Bodies that lie on the plane y = 0 of the frame `tilt`, each with its last fields left open.
pub const LYING: [&str; 4] = [
    "Rope(from: (-0.5, 0.011, 0), to: (0.5, 0.011, 0.3),",
    "Cloth(centre: (0, 0.011, 0), rows: 10, columns: 10,",
    r#"SoftBody(shape: "slab", centre: (0, 0.101, 0), size: 1, joins: AllPairs, stiffness: 500,"#,
    r#"SoftBody(shape: "slab", centre: (0, 0.101, 0), size: 1, joins: Solid, resolution: 5, damping_ratio: 0.8,"#,
];

/// The metres that a body slides in three seconds, once it has settled on a slope of this shape.
/// Its friction is `margin` times what it needs.
pub fn creep(settings: &str, body: &str, shape: &str, degrees: f64, margin: f64) -> f64 {
    let nodes = format!(
        r#""body": {body} frame: "tilt", friction: {}), "slab": Box(size: (1, 0.2, 1)), "tilt": Frame(rotate: (0, 0, {degrees})),
        "shape": {shape}, "slope": Obstacle(shape: "shape", frame: "tilt"), {GRAVITY}"#,
        margin * libm::tan(degrees.to_radians())
    );
    let mut world = start(settings, &nodes);
    world.until(4.0).position().distance(world.until(7.0).position()).into()
}

/// The vertices of the first body's surface.
pub fn skin(world: &Simulation) -> Vec<Vec3> {
    world.surfaces().next().unwrap().positions.into_iter().map(Vec3::from).collect()
}

/// The mean strain of a solid column that stands under its own weight, if its modulus should give
/// `exact`.
pub fn column_strain(
    settings: &str,
    height: f64,
    density: f64,
    exact: f64,
    resolution: u32,
) -> Answer {
    let nodes = format!(
        r#""box": Box(size: (0.7, 1, 0.7)), "column": SoftBody(shape: "box", centre: (0, {}, 0), size: {height}, joins: Solid,
            mass: {}, young: {}, poisson: 0, damping_ratio: 0.5, resolution: {resolution}), {FLOOR} {GRAVITY}"#,
        height / 2.0,
        density * 0.49 * height * height * height,
        density * G * height / (2.0 * exact)
    );
    let tallness = |world: &Simulation| {
        let heights = skin(world).into_iter().map(|point| f64::from(point.y));
        heights.clone().fold(f64::MIN, f64::max) - heights.fold(f64::MAX, f64::min)
    };
    let readings = record(&mut start(settings, &nodes), 2.5 * height.sqrt(), tallness);
    Answer { got: 1.0 - readings[readings.len() - 1][1] / height, exact }
}

/// The period of the last of these bodies round the one before it: a star, a planet and perhaps a
/// moon. Each is a mass in kg, and the radius in metres of its circle. It runs three turns of
/// `steps` steps.
pub fn orbit(bodies: &[(f64, f64)], steps: f64) -> Answer {
    let (mut rows, mut exact) = (format!("(mass: {:e}),", bodies[0].0), 0.0);
    let (mut position, mut velocity, mut out) = (DVec3::ZERO, DVec3::ZERO, DVec3::NEG_Z);
    for &[(parent, _), (mass, radius)] in bodies.array_windows() {
        // Each starts out along a new axis, so that a scene's `f32` holds its place exactly.
        out = out.cross(DVec3::Y);
        let speed = (GRAVITATION * (parent + mass) / radius).sqrt();
        position += out * radius;
        velocity += out.cross(DVec3::Y) * speed;
        exact = TAU * radius / speed;
        let [at, moving]: [(f64, f64, f64); 2] = [position.into(), velocity.into()];
        rows += &format!("(position: {at:?}, velocity: {moving:?}, mass: {mass:e}),");
    }
    let nodes = format!(r#""bodies": Particles(rows: [{rows}]), "pull": Attraction()"#);
    let mut world = start(&format!("step: {}", (exact / steps).round().min(1e6)), &nodes);
    let across = record(&mut world, 3.1 * exact, |world| {
        let points = world.positions();
        (points[points.len() - 1] - points[points.len() - 2]).as_dvec3().dot(out)
    });
    Answer { got: period(&across), exact }
}
