//! Problems of sand and water whose answers are known, from theory or from experiment.

use std::f64::consts::{PI, TAU};

use glam::{DVec3, Vec3, Vec3Swizzles, dvec3};
use motes::Simulation;

use crate::lab::*;
use crate::problems::{Answer, period, record};

const G: f64 = crate::lab::G as f64;

/// Martin and Moyce (1952), for a column twice as high as its width a: t·√(2g/a), and the front's x/a.
pub const FRONT: [[f64; 2]; 5] =
    [[1.219, 1.474], [1.997, 2.292], [2.547, 2.995], [3.345, 4.134], [4.034, 4.944]];

pub fn mean(values: impl IntoIterator<Item = impl Into<f64>>) -> f64 {
    let values = Vec::from_iter(values.into_iter().map(Into::into));
    values.iter().sum::<f64>() / values.len() as f64
}

/// The value that this fraction of them is below.
pub fn quantile(values: impl IntoIterator<Item = f32>, part: f64) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f32::total_cmp);
    values[(part * (values.len() - 1) as f64).round() as usize].into()
}

/// A box from the origin to this corner.
pub fn cuboid(corner: DVec3) -> String {
    let [middle, size] = [corner / 2.0, corner].map(|v| format!("({}, {}, {})", v.x, v.y, v.z));
    format!("Box(centre: {middle}, size: {size})")
}

/// A smooth tank, with a block of water in its corner. Both sizes are in drops.
pub fn tank(size: DVec3, block: DVec3, spacing: f64) -> String {
    format!(
        r#""inside": {}, "tank": Obstacle(shape: "inside", body: Container, friction: 0),
        "block": {}, "drops": Fill(shape: "block", spacing: {spacing}), "water": Water(targets: ["drops"], spacing: {spacing}),"#,
        cuboid(size * spacing),
        cuboid(block * spacing)
    )
}

/// The front at each time of [`FRONT`], for a column of this width in metres and in drops.
pub fn dam_break(width: f64, across: f64) -> [Answer; 5] {
    let unit = (width / (2.0 * G)).sqrt();
    let nodes = tank(
        dvec3(7.0 * across, 3.0 * across, 6.0),
        dvec3(across, 2.0 * across, 6.0),
        width / across,
    );
    let mut world = start(&format!("step: {}", unit / 100.0), &(nodes + GRAVITY));
    FRONT.map(|[time, exact]| {
        let drops = world.until(time * unit).positions();
        Answer { got: quantile(drops.iter().map(|drop| drop.x), 0.998) / width, exact }
    })
}

/// The depth of water that has settled, and its RMS speed over √(g·depth).
pub fn still_water(step: &str, depth: f64, down: f64) -> (Answer, f64) {
    let nodes = tank(dvec3(8.0, 2.0 * down, 8.0), dvec3(8.0, down, 8.0), depth / down);
    let mut world = start(step, &(nodes + GRAVITY));
    let got =
        2.0 * mean(world.until(30.0 * (depth / G).sqrt()).positions().iter().map(|drop| drop.y));
    let squares = mean(world.velocities().into_iter().map(Vec3::length_squared));
    (Answer { got, exact: depth }, (squares / (G * depth)).sqrt())
}

/// The period of a tank that is half as deep as long and is tipped a little, and what is left of its
/// swing after three.
pub fn slosh(step: &str, length: f64, across: f64) -> (Answer, f64) {
    let exact = TAU / (G * PI / length * libm::tanh(PI / 2.0)).sqrt();
    let nodes = tank(dvec3(across, across, 6.0), dvec3(across, across / 2.0, 6.0), length / across);
    let mut world =
        start(step, &(nodes + r#""gravity": Gravity(acceleration: (0.8, -9.777, 0)),"#));
    let swing = record(&mut world, 4.0 * exact, |world| world.stats().momentum[0]);
    let [first, last] = [0.0, 3.0].map(|number| {
        let own = swing.iter().filter(|own| (own[0] / exact).floor() == number);
        own.map(|own| own[1]).fold(0.0, f64::max)
    });
    (Answer { got: period(&swing), exact }, last / first)
}

/// The draught of a raft of this density that is 4 drops thick, in drops.
pub fn draught(step: &str, spacing: f64, density: f64) -> Answer {
    let raft = format!(
        r#""plank": {}, "place": Frame(translate: ({}, {}, {})), "raft": RigidBody(shape: "plank", frame: "place", density: {density}),"#,
        cuboid(dvec3(10.0, 4.0, 10.0) * spacing),
        3.0 * spacing,
        7.2 * spacing,
        3.0 * spacing
    );
    let nodes = tank(dvec3(16.0, 30.0, 16.0), dvec3(16.0, 7.0, 16.0), spacing) + &raft + GRAVITY;
    let (mut world, settling) = (start(step, &nodes), 50.0 * (spacing / G).sqrt());
    let heights = record(world.until(settling), 2.0 * settling, |world| world.position().y.into());
    let bottom = mean(heights.iter().map(|own| own[1])) / spacing - 2.0;
    // The water rises by what the raft displaces.
    Answer { got: (7.0 - bottom) / (1.0 - 100.0 / 256.0), exact: 4.0 * density / 1000.0 }
}

/// Rough grains of this width, in a loose lattice that fills a shape.
pub fn grains(width: f64, shape: &str, fields: &str) -> String {
    format!(
        r#""heap": {shape}, "grains": Fill(shape: "heap", spacing: {}, radius: {}, mass: {}, friction: 0.8, elasticity: 0.2, scatter: {}),
        "sand": Sand(targets: ["grains"], {fields}),"#,
        1.025 * width,
        width / 2.0,
        1300.0 * width * width * width,
        (G * width / 2.0).sqrt()
    )
}

/// A column of sand that is twice as high as its radius, once it has fallen. With it is how far it has run
/// out in radii, beside the law of Lube, Huppert, Sparks and Hallworth (2004).
pub fn collapse(step: &str, radius: f64, fields: &str) -> (Simulation, Answer) {
    let column =
        format!("Cylinder(centre: (0, {radius}, 0), radius: {radius}, height: {})", 2.0 * radius);
    let mut world = start(step, &(grains(radius / 7.0, &column, fields) + GRAVITY + FLOOR));
    let heap = world.until(25.0 * (radius / G).sqrt()).positions();
    let got = quantile(heap.iter().map(|grain| grain.xz().length()), 0.99) / radius - 1.0;
    // Packed, the lattice would be 0.8 times as high.
    (world, Answer { got, exact: 1.24 * 0.8 * 2.0 })
}

/// The grains a second that leave a silo by a hole seven grains wide, early and late, beside Beverloo's law.
pub fn discharge(step: &str, width: f64) -> [Answer; 2] {
    let exact = 0.58 * 0.6 * 6.0 / PI * libm::pow(5.5, 2.5) * (G / width).sqrt();
    let silo = format!(
        r#""floor shape": Tube(centre: (0, {}, 0), radius: {}, wall: {}, height: {}), "floor": Obstacle(shape: "floor shape"),
        "wall shape": Tube(centre: (0, {}, 0), radius: {}, wall: {width}, height: {}), "wall": Obstacle(shape: "wall shape"),
        "below": Plane(point: (0, {}, 0)), "drain": Sink(shape: "below"),"#,
        -0.05 * width,
        8.0 * width,
        4.5 * width,
        0.1 * width,
        25.0 * width,
        8.0 * width,
        50.0 * width,
        -4.0 * width
    );
    let column = format!(
        "Cylinder(centre: (0, {}, 0), radius: {}, height: {})",
        21.0 * width,
        6.4 * width,
        42.0 * width
    );
    let (mut world, third) =
        (start(step, &(grains(width, &column, "") + &silo + GRAVITY)), 1200.0 / exact);
    let [a, b, c] = [1.0, 2.0, 3.0].map(|part| world.until(part * third).stats());
    [[a, b], [b, c]].map(|[from, to]| Answer {
        got: (to.absorbed - from.absorbed) as f64 / (to.time - from.time),
        exact,
    })
}
