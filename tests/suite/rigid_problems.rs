//! Problems of rigid bodies whose answers are known, in the manner of `problems.rs`.

use std::f64::consts::{PI, TAU};

use glam::Vec3;
use libm::{cos, sin, tan};
use motes::Simulation;

use crate::lab::*;
use crate::problems::swing_factor;
use crate::problems::{Answer, period, record};

const G: f64 = 9.81;

/// A plane through the origin that falls towards -X, in the frame `tilt`.
pub fn slope(degrees: f64) -> String {
    format!(
        r#""tilt": Frame(rotate: (0, 0, {degrees})), "plane": Plane(), "slope": Obstacle(shape: "plane", frame: "tilt"), {GRAVITY}"#
    )
}

/// The mean of the last particle's, between two times.
fn acceleration(world: &mut Simulation, from: f64, to: f64) -> f64 {
    let (first, start) = (world.until(from).velocity(), world.time());
    f64::from(world.until(to).velocity().distance(first)) / (world.time() - start)
}

#[derive(Clone, Copy, Debug)]
pub enum Roller {
    Ball,
    Cylinder,
    /// Its wall is a fifth of its radius.
    Tube,
}

pub fn rolling(settings: &str, roller: Roller, r: f64, degrees: f64) -> Answer {
    let (shape, inertia) = match roller {
        Roller::Ball => (format!("Sphere(radius: {r})"), 0.4),
        Roller::Cylinder => (format!("Cylinder(radius: {r}, height: {r})"), 0.5),
        Roller::Tube => (format!("Tube(radius: {r}, height: {r}, wall: {})", r / 5.0), 0.82),
    };
    let nodes = format!(
        r#"{} "shape": {shape}, "place": Frame(parent: "tilt", translate: (0, {r}, 0), rotate: (90, 0, 0)),
        "body": RigidBody(shape: "shape", frame: "place", friction: 0.8, elasticity: 0),"#,
        slope(degrees)
    );
    let got = acceleration(&mut start(settings, &nodes), 0.2, 1.0);
    Answer { got, exact: G * sin(degrees.to_radians()) / (1.0 + inertia) }
}

/// A block on a slope, whose friction is `grip` times what would just hold it.
pub fn block(settings: &str, size: f64, degrees: f64, grip: f64) -> Simulation {
    let nodes = format!(
        r#"{} "box": Box(centre: (0, {}, 0), size: ({size}, {}, {size})),
        "block": RigidBody(shape: "box", frame: "tilt", friction: {}, elasticity: 0),"#,
        slope(degrees),
        size / 4.0,
        size / 2.0,
        grip * tan(degrees.to_radians())
    );
    start(settings, &nodes)
}

pub fn sliding(settings: &str, size: f64, degrees: f64) -> Answer {
    let got = acceleration(&mut block(settings, size, degrees, 0.6), 0.2, 1.0);
    Answer { got, exact: 0.4 * G * sin(degrees.to_radians()) }
}

/// The speed at which a ball that was bowled at 5 m/s with no spin ends up rolling.
pub fn bowled(settings: &str) -> Answer {
    let nodes = format!(
        r#"{FLOOR} {GRAVITY} "ball": Ball(position: (0, 0.1, 0), velocity: (5, 0, 0), friction: 0.2),"#
    );
    Answer { got: start(settings, &nodes).until(2.0).velocity().x.into(), exact: 25.0 / 7.0 }
}

/// The period of a bar that is hinged at its end, and its swing in degrees after this many.
pub fn hinged_bar(settings: &str, length: f64, degrees: f64, swings: f64) -> [Answer; 2] {
    let nodes = format!(
        r#"{GRAVITY} "box": Box(centre: (0, {}, 0), size: ({width}, {length}, {width})), "lifted": Frame(rotate: (0, 0, {degrees})),
        "bar": RigidBody(shape: "box", frame: "lifted"), "hinge": Joint(a: "bar", at: (0, 0, 0)),"#,
        -length / 2.0,
        width = length / 50.0
    );
    let exact = TAU * (2.0 * length / (3.0 * G)).sqrt() * swing_factor(degrees.to_radians());
    let angle = |world: &Simulation| {
        libm::atan2f(world.position().x, -world.position().y).to_degrees().into()
    };
    let angles = record(&mut start(settings, &nodes), swings * exact, angle);
    let last = angles.iter().filter(|own| own[0] > (swings - 1.0) * exact).map(|own| own[1].abs());
    [
        Answer { got: period(&angles), exact },
        Answer { got: last.fold(0.0, f64::max), exact: degrees },
    ]
}

/// The period of a ball of 0.1 m that rolls to and fro in a bowl of 1 m, from 45°.
pub fn ball_in_bowl(settings: &str) -> Answer {
    let nodes = format!(
        r#"{GRAVITY} "shape": Bowl(radius: 1.02, wall: 0.02), "bowl": Obstacle(shape: "shape"),
        "ball": Ball(position: (0.636396, -0.636396, 0), elasticity: 0, friction: 1),"#
    );
    let got =
        period(&record(&mut start(settings, &nodes), 12.0, |world| world.position().x.into()));
    Answer { got, exact: TAU * (1.4 * 0.9 / G).sqrt() * swing_factor(PI / 4.0) }
}

/// How fast a disc precesses in rad/s, if it spins fast on a level axle that has one end in a socket.
pub fn gyroscope(settings: &str) -> Answer {
    let nodes = format!(
        r#"{GRAVITY} "disc": Cylinder(radius: 0.1, height: 0.02), "level": Frame(translate: (0.1, 0, 0), rotate: (0, 0, 90)),
        "top": RigidBody(shape: "disc", frame: "level", spin: (20000, 0, 0)), "pivot": Joint(a: "top", kind: Socket, at: (0, 0, 0)),"#
    );
    let Vec3 { x, z, .. } = start(settings, &nodes).until(5.0).position();
    Answer {
        got: f64::from(libm::atan2f(-z, x)) / 5.0,
        exact: G * 0.1 / (0.005 * 20000_f64.to_radians()),
    }
}

/// The acceleration of 1 kg and 2 kg on a rope over a free wheel of this mass, and its axle's force.
pub fn pulley(settings: &str, mass: f64) -> [Answer; 2] {
    // A rope has even links only if its corners are evenly spaced, so there are many.
    let corner = |k| PI * f64::from(k) / 32.0;
    let arc: String = (0..=32)
        .map(|k| format!("(position: ({}, {}, 0)),", -0.21 * cos(corner(k)), 0.21 * sin(corner(k))))
        .collect();
    let nodes = format!(
        r#"{GRAVITY} "disc": Cylinder(radius: 0.2, height: 0.2), "level": Frame(rotate: (90, 0, 0)),
        "wheel": RigidBody(shape: "disc", frame: "level", mass: {mass}, friction: 2), "axle": Joint(a: "wheel", at: (0, 0, 0)), "load": Probe(tie: "axle"),
        "rope": Rope(from: (-0.21, -1, 0), to: (0.21, -0.4, 0), through: [{arc}], segments: 40, density: 0.001, friction: 2, damping: 0),
        "light": Ball(position: (-0.21, -1.05, 0), radius: 0.05), "first": Joint(a: "rope", b: "light", kind: Socket, at: (-0.21, -1, 0)),
        "heavy": Ball(position: (0.21, -0.45, 0), radius: 0.05, mass: 2), "last": Joint(a: "rope", b: "heavy", kind: Socket, at: (0.21, -0.4, 0)),"#
    );
    let (mut world, exact) =
        (start(settings, &nodes), G / (3.0 + mass / 2.0 * (0.2 / 0.21) * (0.2 / 0.21)));
    // The rope's links make its speed waver, so this goes by the distance fallen from rest.
    let first = world.position().y;
    world.until(0.2);
    let loads = record(&mut world, 0.7, |world| world.probe("load").unwrap()[0].into());
    let load = loads.iter().map(|own| own[1]).sum::<f64>() / loads.len() as f64;
    [
        Answer {
            got: 2.0 * f64::from(first - world.position().y) / (world.time() * world.time()),
            exact,
        },
        Answer { got: load, exact: (3.0 + mass) * G - exact },
    ]
}

/// The force of the pins on a net of 0.45 kg, once a ball has come to rest in it.
pub fn hammock(settings: &str, mass: f64, points: u32) -> Answer {
    let nodes = format!(
        r#"{GRAVITY} "net": Cloth(centre: (0, 0, 0), rows: {points}, columns: {points}, stretch: {}, give: 1, damping: {}),
        "corners": Pin(target: "net", points: Corners), "load": Probe(target: "net", measures: PinForce),
        "ball": Ball(position: (0.005, 0.4, 0.003), radius: 0.15, mass: {mass}, elasticity: 0),"#,
        2000.0 * mass,
        10.0 * mass
    );
    let mut world = start(settings, &nodes);
    let first = world.stats().gravitational;
    let energies =
        record(&mut world, 6.0, |world| world.stats().kinetic + world.stats().gravitational);
    assert!(
        energies.iter().all(|own| own[1] < 1.01 * first) && world.velocity().length() < 0.05,
        "{}",
        world.velocity()
    );
    let loads = record(&mut world, 6.25, |world| world.probe("load").unwrap()[1].into());
    Answer {
        got: loads.iter().map(|own| own[1]).sum::<f64>() / loads.len() as f64,
        exact: (mass + 0.45) * G,
    }
}

/// The greatest change of a double pendulum's energy in 30 s, over its weight times a rod's length.
pub fn double_pendulum(settings: &str, length: f64, mass: f64) -> f64 {
    let nodes = format!(
        r#"{GRAVITY} "upper": Ball(position: ({length}, 0, 0), radius: {r}), "lower": Ball(position: ({length}, {length}, 0), radius: {r}, mass: {mass}),
        "first": Link(a: "upper", anchor: (0, 0, 0)), "second": Link(a: "upper", b: "lower"),"#,
        r = length / 50.0
    );
    let mut world = start(settings, &nodes);
    let first = world.stats().total();
    let changes = record(&mut world, 30.0, |world| (world.stats().total() - first).abs());
    assert_within(world.positions()[0].distance(world.position()), length, 1e-4);
    changes.iter().map(|own| own[1]).fold(0.0, f64::max) / ((1.0 + mass) * G * length)
}
