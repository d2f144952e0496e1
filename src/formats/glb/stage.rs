//! The camera and the lamps. They move, but keep the lens and the brightness of the first frame.

use std::f32::consts::{FRAC_PI_2, PI};
use std::io;

use glam::{Mat3, Quat, Vec3};
use serde_json::{Value, json};

use super::animation::{Animation, Motion};
use crate::render::{DrawList, ShaderLight, View};

const LIGHTS: &str = "KHR_lights_punctual";

#[derive(Default)]
pub struct Stage {
    camera: (Value, Motion),
    lamps: Vec<(Value, Motion)>,
}

impl Stage {
    pub fn add(&mut self, DrawList { view, lights, .. }: &DrawList) {
        if self.camera.1.poses.is_empty() {
            self.camera.0 = camera(view);
            self.lamps =
                lights.iter().map(|light| (lamp(light, view.target), Motion::default())).collect();
        }
        let [right, up, ahead] = view.axes();
        self.camera.1.push((
            Vec3::ONE,
            Quat::from_mat3(&Mat3::from_cols(right, up, -ahead)).normalize(),
            view.eye,
        ));
        for (number, (_, motion)) in self.lamps.iter_mut().enumerate() {
            let pose = |light: &ShaderLight| {
                (
                    Vec3::ONE,
                    Quat::from_rotation_arc(Vec3::NEG_Z, light.cone.truncate()),
                    light.position.truncate(),
                )
            };
            lights.get(number).inspect(|light| motion.push(pose(light)));
        }
    }

    pub fn write(self, animation: &mut Animation) -> io::Result<()> {
        let camera = animation.file.push("cameras", self.camera.0);
        animation.add_node(json!({"name": "camera", "camera": camera}), &self.camera.1)?;
        let (lamps, motions): (Vec<_>, Vec<_>) = self.lamps.into_iter().unzip();
        animation.file.share("extensionsUsed", json!(LIGHTS));
        animation.file.set("extensions", json!({LIGHTS: {"lights": lamps}}));
        motions.iter().enumerate().try_for_each(|(number, motion)| {
            animation.add_node(
                json!({"name": "lamp", "extensions": {LIGHTS: {"light": number}}}),
                motion,
            )
        })
    }
}

fn camera(view: &View) -> Value {
    let ([near, far], half) =
        (view.depths(), view.distance() * libm::tanf(view.field_of_view / 2.0));
    if view.orthographic {
        json!({"type": "orthographic", "orthographic": {"xmag": half * 4.0 / 3.0, "ymag": half, "znear": 0, "zfar": far}})
    } else {
        json!({"type": "perspective", "perspective": {"yfov": view.field_of_view, "znear": near, "zfar": far}})
    }
}

/// A lamp of glTF falls off with the square of the distance. It is made as bright as this one at `target`.
fn lamp(light: &ShaderLight, target: Vec3) -> Value {
    let brightest = light.colour.truncate().max_element().max(1e-20);
    let mut lamp = json!({"type": "directional", "color": (light.colour.truncate() / brightest).to_array(), "intensity": PI * brightest});
    if light.position.w > 0.0 {
        let distance = light.position.truncate().distance(target).max(1e-3);
        let divisor =
            light.attenuation.truncate().dot(Vec3::new(1.0, distance, distance * distance));
        lamp["intensity"] = json!(PI * brightest * distance * distance / divisor.max(1e-6));
        lamp["type"] = json!(if light.cone.w >= 0.0 { "spot" } else { "point" });
        if light.cone.w >= 0.0 {
            let outer = libm::acosf(light.cone.w).clamp(1e-3, FRAC_PI_2.next_down());
            lamp["spot"] = json!({"innerConeAngle": 0.9 * outer, "outerConeAngle": outer});
        }
    }
    lamp
}
