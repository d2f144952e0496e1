//! The configuration and the frame files of the mud tool of UBC's CPSC 533D.

use std::io::{self, Write};
use std::path::Path;

use glam::Vec3;

use crate::assets::{self, Words};
use crate::files::{self, FileError};
use crate::scene::kinds::{Gravity, Mud, Obstacle, Particle, Particles, TriangleMesh};
use crate::scene::{EditError, Scene};
use crate::sim::Group;

/// Each number of a configuration, in order, with the least and the most that it may be.
const NUMBERS: [(&str, f64, f64); 8] = [
    ("the length of the simulation", 0.0, 1e9),
    ("the frame rate", 1e-6, 1e6),
    ("the mass", 1e-20, 1e30),
    ("the stiffness", 0.0, 1e15),
    ("the rest length", 0.0, 1e6),
    ("the interaction radius", 1e-9, 1e6),
    ("the damping", 0.0, 1e12),
    ("the friction", 0.0, 100.0),
];

pub struct Config {
    /// Seconds.
    length: f64,
    /// Frames in a second.
    rate: f64,
    mass: f32,
    mud: Mud,
}

impl Config {
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let text = files::read_text(path)?;
        let (mut words, mut numbers) = (Words::new(path, &text, true), [0.0; 8]);
        for (number, (what, least, most)) in numbers.iter_mut().zip(NUMBERS) {
            let word = words.word(what)?;
            // A unit may follow with no space, as in `24fps`. An inner comma is kept, so that
            // `parse` can report a decimal comma.
            let digits = word
                .split(|c: char| !c.is_ascii_digit() && !"+-.,eE".contains(c))
                .next()
                .unwrap_or_default();
            let digits = digits.trim_end_matches([',', 'e', 'E']);
            let is_fraction = matches!(word.as_bytes()[digits.len()..], [b'/', b'0'..=b'9', ..]);
            *number =
                words.parse(if digits.is_empty() || is_fraction { word } else { digits }, what)?;
            if !(least..=most).contains(number) {
                return Err(words
                    .error(format!("{what} must be from {least:e} to {most:e}, but is {number}")));
            }
            words.skip_line();
        }
        if words.take().is_some_and(|word| word.parse::<f64>().is_ok()) {
            return Err(words.error("this is a ninth number, and a configuration has eight"));
        }
        let [_, _, mass, stiffness, rest, radius, damping, friction] =
            numbers.map(|number| number as f32);
        let mud = Mud { stiffness, rest, radius, damping, friction, ..Mud::default() };
        Ok(Self { length: numbers[0], rate: numbers[1], mass, mud })
    }

    pub fn last_frame(&self) -> u64 {
        (self.length * self.rate).round() as u64
    }

    /// The scene that starts from a frame file, and takes one step for each frame.
    pub fn scene(&self, mesh: &Path, frame: &Path, gravity: Vec3) -> Result<Scene, FileError> {
        // Read the mesh now so that a bad one is an error: a scene would skip it with a warning.
        let (_cached, states) = (assets::mesh(mesh)?, assets::particles(frame)?);
        let build = || {
            let mut scene = Scene::default();
            scene.set("settings", "step", &format!("{:?}", 1.0 / self.rate))?;
            let particle = |&[position, velocity]: &[Vec3; 2]| Particle {
                position,
                velocity,
                mass: self.mass,
                ..Particle::default()
            };
            scene.add(
                "particles",
                &Particles { look: None, rows: states.iter().map(particle).collect() },
            )?;
            scene.add("mud", &self.mud)?;
            scene.add("gravity", &Gravity { acceleration: gravity, ..Gravity::default() })?;
            let shape = Some(
                scene
                    .add("mesh", &TriangleMesh { file: mesh.into(), ..TriangleMesh::default() })?,
            );
            scene.add("obstacle", &Obstacle { shape, ..Obstacle::default() })?;
            Ok(scene)
        };
        build().map_err(|error: EditError| FileError::new(frame, error))
    }
}

pub fn write_frame(file: &mut impl Write, group: &Group) -> io::Result<()> {
    writeln!(file, "{}", group.len())?;
    let mut vectors =
        (0..group.len()).flat_map(|index| [group.position(index), group.velocity(index)]);
    vectors.try_for_each(|Vec3 { x, y, z }| writeln!(file, "{x} {y} {z}"))
}
