//! A scene's lamps, as the shaders take them, and the shadow that the first one casts.

use glam::camera::rh::{proj::opengl, view::look_to_mat4};
use glam::{Mat4, Vec3, Vec4, vec3};

use super::View;
use crate::looks::{Materials, linear};
use crate::scene::kinds::{self, Colour, Light};

/// The shaders have room for this many. It is also the limit of the course's viewer.
const MAX_LIGHTS: usize = 8;

#[derive(Clone, Copy)]
pub struct ShaderLight {
    /// A position and 1, or the direction towards a distant lamp and 0.
    pub position: Vec4,
    /// With the radius of its disc last.
    pub colour: Vec4,
    /// The way that it shines, and the cosine of its cone.
    pub cone: Vec4,
    /// Its three terms of attenuation, and its falloff.
    pub attenuation: Vec4,
    shadows: bool,
}

/// One that casts shadows comes first. A scene with no lamp gets a warm key and a cool fill.
pub fn of(Materials { document, signals, instant }: &Materials) -> Vec<ShaderLight> {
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
    lights.sort_by_key(|light| !light.shadows);

    let for_shader = |light: Light| {
        let pose = instant.pose(light.frame).as_affine3();
        let direction = pose.transform_vector3(light.direction).normalize_or(Vec3::NEG_Y);
        let (cosine, falloff, radius) = match light.lamp {
            kinds::Lamp::Spot => (libm::cosf(light.angle.to_radians()), light.falloff, 0.0),
            // Each part of a glowing disc fades with the cosine, over the half of space that it faces.
            kinds::Lamp::Area => (0.0, 1.0, light.radius),
            _ => (-2.0, 0.0, 0.0),
        };
        ShaderLight {
            position: match light.lamp {
                kinds::Lamp::Directional => (-direction).extend(0.0),
                _ => pose.transform_point3(light.position).extend(1.0),
            },
            colour: (linear(light.colour) * light.intensity).extend(radius),
            cone: direction.extend(cosine),
            attenuation: light.attenuation.extend(falloff),
            shadows: light.shadows,
        }
    };
    lights.into_iter().take(MAX_LIGHTS).map(for_shader).collect()
}

impl ShaderLight {
    /// The lamp's view of the space around the target, and the width in metres of that there.
    ///
    /// It follows the view and not the scene, which one stray particle could make enormous.
    pub fn shadow_view(&self, view: &View) -> Option<(View, Mat4, f32)> {
        let (mut half, is_distant) =
            (view.distance() * view.pixel_size(glam::Vec2::ONE) * 1.3, self.position.w == 0.0);
        let eye = if is_distant {
            view.target + self.position.truncate() * 4.0 * half
        } else {
            self.position.truncate()
        };
        let from_light = View { eye, up: Vec3::Y, orthographic: is_distant, ..*view };
        let ([_, up, ahead], distance) = (from_light.axes(), from_light.distance());
        let projection = if is_distant {
            opengl::orthographic(-half, half, -half, half, 0.0, 8.0 * half)
        } else {
            half = half.min(2.0 * distance);
            let near = half / 10.0;
            opengl::frustum(-near, near, -near, near, distance / 10.0, distance + 4.0 * half)
        };
        self.shadows.then(|| (from_light, projection * look_to_mat4(eye, ahead, up), 2.0 * half))
    }
}
