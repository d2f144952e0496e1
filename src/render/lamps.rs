//! A scene's lamps, as the shaders take them, and the shadow that the first one casts.

use glam::{Mat4, Vec3, Vec4, vec3};

use super::{View, linear};
use crate::scene::Scene;
use crate::scene::kinds::{self, Colour, Light};
use crate::sim::{Instant, Signals};

/// The shaders have room for this many. It is also the limit of the course's viewer.
pub const MAX_LAMPS: usize = 8;

#[derive(Clone, Copy)]
pub struct Lamp {
    /// A position and 1, or the direction towards a distant lamp and 0.
    pub place: Vec4,
    pub colour: Vec3,
    /// The way that it shines, and the cosine of its cone.
    pub cone: Vec4,
    /// Its three terms of attenuation, and its falloff.
    pub fading: Vec4,
}

/// Directional lamps come first. A scene with no lamp gets a warm key and a cool fill.
pub fn of(document: &Scene, signals: &Signals, instant: &Instant) -> Vec<Lamp> {
    let own = document
        .active::<Light>()
        .filter_map(|(node, _)| Some(signals.drive::<Light>(node)?.at(instant.time())));
    let mut lights: Vec<_> = own.collect();
    if lights.is_empty() {
        let key = Light { colour: Colour(vec3(1.0, 0.97, 0.92)), ..Light::default() };
        let fill = Light {
            colour: Colour(vec3(0.42, 0.46, 0.56)),
            direction: vec3(4.0, -1.5, 2.0),
            ..Light::default()
        };
        lights = vec![key, fill];
    }
    lights.sort_by_key(|light| light.lamp != kinds::Lamp::Directional);
    let lamp = |light: Light| {
        let pose = instant.pose(light.frame).as_affine3();
        let direction = pose.transform_vector3(light.direction).normalize_or(Vec3::NEG_Y);
        let spot = light.lamp == kinds::Lamp::Spot;
        Lamp {
            place: match light.lamp {
                kinds::Lamp::Directional => (-direction).extend(0.0),
                _ => pose.transform_point3(light.position).extend(1.0),
            },
            colour: linear(light.colour) * light.intensity,
            cone: direction.extend(if spot { libm::cosf(light.angle.to_radians()) } else { -2.0 }),
            fading: light.attenuation.extend(if spot { light.falloff } else { 0.0 }),
        }
    };
    lights.into_iter().take(MAX_LAMPS).map(lamp).collect()
}

impl Lamp {
    /// The view from a directional lamp of the space around the target, and its width in metres.
    ///
    /// It follows the view and not the scene, which one stray particle could make enormous.
    pub fn shadow_view(&self, view: &View) -> Option<(View, Mat4, f32)> {
        let half = view.distance() * view.pixel(glam::Vec2::ONE) * 1.3;
        let from_lamp =
            View { eye: view.target + self.place.truncate() * 4.0 * half, up: Vec3::Y, ..*view };
        let [_, up, ahead] = from_lamp.axes();
        let clip_from_world =
            glam::camera::rh::proj::opengl::orthographic(-half, half, -half, half, 0.0, 8.0 * half)
                * glam::camera::rh::view::look_to_mat4(from_lamp.eye, ahead, up);
        (self.place.w == 0.0).then_some((from_lamp, clip_from_world, 2.0 * half))
    }
}
