//! Packs a scene's lights for the shaders, and sets up the shadow map's view for the first.

use glam::camera::rh::{proj::opengl, view::look_to_mat4};
use glam::{Mat4, Vec2, Vec3, Vec4};

use super::View;
use crate::looks::{Materials, Sky, linear};
use crate::scene::kinds::{self, Light};

/// The shaders have room for this many. It is also the limit of the course's viewer.
const MAX_LIGHTS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub struct ShaderLight {
    /// A homogeneous position. For a directional light, the direction towards it with `w` = 0.
    pub position: Vec4,
    /// Linear RGB, with an area light's radius in `w`.
    pub colour: Vec4,
    /// The direction that it shines in, with the cosine of its cone's half-angle in `w`.
    pub cone: Vec4,
    /// Constant, linear and quadratic attenuation, with the spot exponent in `w`.
    pub attenuation: Vec4,
    /// If it casts shadows: the tangent of its softness.
    softness: Option<f32>,
}

/// The scene's lights at an instant, with shadow casters first, or else those of its sky.
pub fn of(Materials { document, signals, instant }: &Materials, sky: &Sky) -> Vec<ShaderLight> {
    let own = document
        .active::<Light>()
        .filter_map(|(node, _)| Some(signals.drive::<Light>(node)?.at(instant.time())));
    let mut lights: Vec<_> = own.collect();
    if lights.is_empty() {
        lights = sky.lamps().into();
    }
    lights.sort_by_key(|light| !light.shadows);

    let for_shader = |light: Light| {
        let pose = instant.pose(light.frame).as_affine3();
        let direction = pose.transform_vector3(light.direction).normalize_or(Vec3::NEG_Y);
        let (cosine, falloff, radius) = match light.lamp {
            kinds::Lamp::Spot => (libm::cosf(light.angle.to_radians()), light.falloff, 0.0),
            // A Lambertian disc: cosine falloff over the hemisphere that it faces.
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
            softness: light.shadows.then(|| libm::tanf(light.softness.to_radians())),
        }
    };
    lights.into_iter().take(MAX_LIGHTS).map(for_shader).collect()
}

impl ShaderLight {
    /// One that is only good for its shadow map.
    pub fn from_sky(towards: Vec3) -> Self {
        let [colour, cone, attenuation] = [Vec4::ZERO; 3];
        Self { position: towards.extend(0.0), colour, cone, attenuation, softness: Some(0.0) }
    }

    /// The shadow map's view, its view-projection matrix, and its width in metres at the camera's
    /// target. `None` if the light casts no shadow.
    ///
    /// The map is fitted to the camera's view, since one stray particle could make the scene's
    /// bounds enormous. It is seen from a point `on_lamp`, within the unit disc.
    pub fn shadow_view(&self, view: &View, on_lamp: Vec2) -> Option<(View, Mat4, f32)> {
        let (mut half, is_distant) =
            (view.distance() * view.pixel_size(glam::Vec2::ONE) * 1.3, self.position.w == 0.0);
        let eye = if is_distant {
            view.target + self.position.truncate() * 4.0 * half
        } else {
            self.position.truncate()
        };
        let mut from_light = View { eye, up: Vec3::Y, orthographic: is_distant, ..*view };
        let ([right, up, _], softness) = (from_light.axes(), self.softness?);
        let radius =
            if self.colour.w > 0.0 { self.colour.w } else { softness * from_light.distance() };
        from_light.eye += (right * on_lamp.x + up * on_lamp.y) * radius;
        let ([_, up, ahead], distance) = (from_light.axes(), from_light.distance());
        let projection = if is_distant {
            opengl::orthographic(-half, half, -half, half, 0.0, 8.0 * half)
        } else {
            half = half.min(2.0 * distance);
            let near = half / 10.0;
            opengl::frustum(-near, near, -near, near, distance / 10.0, distance + 4.0 * half)
        };
        Some((from_light, projection * look_to_mat4(from_light.eye, ahead, up), 2.0 * half))
    }
}
