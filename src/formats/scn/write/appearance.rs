//! Writes materials, lights, the camera and the surroundings.

use glam::Vec3;

use super::{Export, numbers, radians, vector};
use crate::formats::scn::appearance::{AMBIENT_SHARE, LEAST_AMBIENT, sprite_gradient};
use crate::looks::GAMMA;
use crate::scene::kinds::{Camera, Colour, Draw, Lamp, Light, Look};
use crate::scene::{Node, NodeId, Record, Socket};

/// The pictures that the course's viewer reads. It stops at any other.
const TEXTURES: &[&str] = &["jpg", "jpeg", "bmp", "ppm"];

impl Export<'_> {
    pub(super) fn settings(&mut self) {
        let (document, settings) = (self.looks.document, self.looks.document.settings());
        document
            .node(NodeId::SETTINGS)
            .inspect(|node| self.keep_only(node, "about background ambient"));
        self.stage.extend(
            settings
                .about
                .split(['\n', '\r'])
                .filter(|line| !line.is_empty())
                .map(|line| format!("# {}", line.replace(char::is_control, " "))),
        );
        self.stage.push(format!("background {}", vector(settings.background.0)));
        if settings.ambient.0 != LEAST_AMBIENT {
            self.stage.push(format!("ambient {}", vector(settings.ambient.0 / AMBIENT_SHARE)));
        }
    }

    /// The number of the material of an obstacle, which is -1 if it has no look.
    pub(super) fn surface_material(&mut self, obstacle: NodeId) -> i64 {
        let Some(look) = self.looks.look(obstacle) else { return -1 };
        let texture = self.reference(&look.texture, TEXTURES);
        let written = if texture.is_some() { "texture" } else { "" };
        self.keep_of_look(obstacle, written);
        self.material(&look, texture)
    }

    /// The format draws a particle in its diffuse colour, or as a sprite if it has a texture.
    pub(super) fn particle_material(&mut self, group: usize, tint: Vec3) -> i64 {
        let look = self.looks.look_of_group(group);
        let texture =
            self.reference(&look.texture, TEXTURES).filter(|_| look.draw == Draw::Sprites);
        let as_read = Look { gradient: sprite_gradient(), ..look.clone() };
        let written = [
            ("draw", texture.is_some() || look.draw == Draw::Points),
            ("texture", texture.is_some()),
            ("size", look.size == 0.0),
            ("gradient", texture.is_some() && as_read.values() == look.values()),
        ];
        let written: Vec<_> =
            written.into_iter().filter(|field| field.1).map(|field| field.0).collect();
        self.keep_of_look(self.world.model.groups[group].recipe.node().id, &written.join(" "));
        let colour = Colour((look.colour.0 + look.glow.0) * tint);
        self.material(&Look { colour, glow: Colour(Vec3::ZERO), ..look }, texture)
    }

    fn keep_of_look(&mut self, wearer: NodeId, also_written: &str) {
        let look = self.looks.input(wearer, Socket::Look);
        if let Some(look) =
            look.and_then(|id| self.looks.document.node(id)).filter(|look| !look.muted)
        {
            self.keep_only(look, &format!("colour opacity shine gloss glow {also_written}"));
        }
    }

    fn material(&mut self, look: &Look, texture: Option<String>) -> i64 {
        let (specular, transmission) = (Vec3::splat(look.shine), Vec3::splat(1.0 - look.opacity));
        let colours = [look.colour.0, look.colour.0, specular, transmission, look.glow.0];
        let line = format!(
            "material {}  {} {}",
            colours.map(vector).join("  "),
            numbers([look.gloss, 1.0]),
            texture.as_deref().unwrap_or("0")
        );
        *self.material_numbers.entry(line).or_insert_with_key(|line| {
            self.materials.push(line.clone());
            self.materials.len() - 1
        }) as i64
    }

    pub(super) fn light(&mut self, node: &Node, light: Light) {
        let written = "frame lamp colour intensity direction position attenuation angle falloff radius shadows";
        self.keep_only(node, written);
        let pose = self.looks.instant.pose(light.frame).as_affine3();
        let [colour, position, direction, attenuation] = [
            light.colour.0 * libm::powf(light.intensity, 1.0 / GAMMA),
            pose.transform_point3(light.position),
            pose.transform_vector3(light.direction),
            light.attenuation,
        ]
        .map(vector);
        let [radius, cone] =
            [numbers([light.radius]), numbers([radians(light.angle), light.falloff])];
        self.stage.push(match light.lamp {
            Lamp::Directional => format!("dir_light {colour}  {direction}"),
            Lamp::Point => format!("point_light {colour}  {position}  {attenuation}"),
            Lamp::Spot => {
                format!("spot_light {colour}  {position}  {direction}  {attenuation}  {cone}")
            }
            Lamp::Area => {
                format!("area_light {colour}  {position}  {direction}  {radius}  {attenuation}")
            }
        });
    }

    pub(super) fn camera(&mut self, node: &Node, camera: Camera) {
        if camera.rides.is_some() {
            return self.lose(node.id, "is left out: the format has no riding camera");
        }
        if std::mem::replace(&mut self.has_camera, true) {
            return self.lose(node.id, "is left out: the format has one camera");
        }
        self.keep_only(node, "frame position target up field_of_view");
        let pose = self.looks.instant.pose(camera.frame).as_affine3();
        let ahead = pose.transform_vector3(camera.target - camera.position);
        let (distance, half_angle) = (ahead.length(), radians(camera.field_of_view / 2.0));
        let [eye, ahead, up] = [
            pose.transform_point3(camera.position),
            ahead.normalize_or(Vec3::NEG_Z),
            pose.transform_vector3(camera.up),
        ]
        .map(vector);
        let lens = numbers([half_angle, distance / 100.0, distance * 100.0]);
        self.stage.push(format!("camera {eye}  {ahead}  {up}  {lens}"));
    }
}
