//! The built-in environments: a sky, and the lamps that go with it.

use glam::{Vec3, vec3};

use super::linear;
use crate::scene::kinds::{Colour, Environment, Light, Settings};

/// All that a scene's `environment` stands for.
#[derive(Clone, PartialEq)]
pub struct Sky {
    /// Linear light from well below the horizon, from the horizon, and from straight above.
    pub colours: [Vec3; 3],
    /// Whether those show behind the scene. If not, they are only mirrored.
    pub is_drawn: bool,
    /// In sRGB: the colour behind the scene, or most of it.
    pub background: Vec3,
    /// Linear light.
    pub ambient: Vec3,
    /// In sRGB: the colour of a ground plane that has no look.
    pub floor: Vec3,
    /// For a scene with no lamp, a key light and a fill light. Each is a colour in sRGB, and a direction.
    lamps: [[Vec3; 2]; 2],
    /// The key light's, in degrees.
    softness: f32,
}

impl Sky {
    pub fn of(settings: &Settings) -> Self {
        let (usual, side) = (Light::default(), vec3(4.0, -1.5, 2.0));
        let drawn =
            |colours: [Vec3; 3], ambient, floor, [key, towards, fill]: [Vec3; 3], softness| Self {
                colours: colours.map(|colour| linear(Colour(colour))),
                is_drawn: true,
                background: colours[0].midpoint(colours[1]),
                ambient: linear(Colour(ambient)),
                floor,
                lamps: [[key, towards], [fill, side]],
                softness,
            };
        match settings.environment {
            Environment::Plain => Self {
                colours: [0.3, 1.5, 3.0].map(|times| linear(settings.ambient) * times),
                is_drawn: false,
                background: settings.background.0,
                ambient: linear(settings.ambient),
                floor: vec3(0.27, 0.29, 0.33),
                lamps: [[vec3(1.0, 0.97, 0.92), usual.direction], [vec3(0.42, 0.46, 0.56), side]],
                softness: usual.softness,
            },
            Environment::Studio => drawn(
                [vec3(0.8, 0.81, 0.83), vec3(0.86, 0.87, 0.89), vec3(0.97, 0.97, 0.98)],
                vec3(0.7, 0.71, 0.74),
                vec3(0.8, 0.81, 0.83),
                [vec3(0.84, 0.82, 0.79), usual.direction, vec3(0.42, 0.43, 0.46)],
                7.0,
            ),
            Environment::Daylight => drawn(
                [vec3(0.55, 0.64, 0.45), vec3(0.8, 0.89, 0.96), vec3(0.18, 0.5, 0.87)],
                vec3(0.58, 0.65, 0.78),
                vec3(0.52, 0.6, 0.42),
                [vec3(1.0, 0.95, 0.84), vec3(-4.0, -6.0, -3.0), vec3(0.36, 0.36, 0.34)],
                1.5,
            ),
            Environment::Dusk => drawn(
                [vec3(0.39, 0.29, 0.33), vec3(0.86, 0.53, 0.4), vec3(0.12, 0.15, 0.36)],
                vec3(0.47, 0.45, 0.62),
                vec3(0.47, 0.42, 0.43),
                [vec3(1.15, 0.85, 0.6), vec3(-6.0, -2.6, -3.5), vec3(0.32, 0.37, 0.55)],
                2.5,
            ),
            Environment::Night => drawn(
                [vec3(0.025, 0.03, 0.06), vec3(0.08, 0.11, 0.2), vec3(0.015, 0.02, 0.06)],
                vec3(0.24, 0.28, 0.42),
                vec3(0.3, 0.32, 0.38),
                [vec3(0.52, 0.6, 0.78), vec3(3.0, -5.0, -3.0), vec3(0.14, 0.15, 0.22)],
                1.5,
            ),
        }
    }

    pub fn lamps(&self) -> [Light; 2] {
        let lamp = |number: usize| Light {
            colour: Colour(self.lamps[number][0]),
            direction: self.lamps[number][1],
            shadows: number == 0,
            softness: self.softness,
            ..Light::default()
        };
        [0, 1].map(lamp)
    }
}
