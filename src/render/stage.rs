//! Lists what a picture of a world holds, with no OpenGL.
//!
//! Looks, lamps and colours come from the document as it is now, so that a cosmetic edit shows at
//! every step of the run. All else comes from the world.

use std::sync::Arc;

use glam::{DVec3, Mat4, Vec3, Vec4, vec3};

use image::RgbaImage;

use super::dots::Dots;
use super::lamps::{self, Lamp};
use super::{View, linear};
use crate::assets;
use crate::geometry::{Mesh, Shape, tube};
use crate::scene::kinds::{Body, Colour, Look, Plane, Source};
use crate::scene::{Node, NodeId, Scene, Socket};
use crate::sim::{Form, Instant, Origin, Place, Role, Signals};

/// A particle of size 0 is this part of the picture wide.
pub const DOT_SHARE: f32 = 0.011;

/// A look, in linear light.
#[derive(Clone, Default)]
pub struct Paint {
    /// With the opacity last.
    pub colour: Vec4,
    pub glow: Vec3,
    pub shine: f32,
    pub texture: Option<Arc<RgbaImage>>,
}

impl From<&Look> for Paint {
    fn from(look: &Look) -> Self {
        let texture = (!look.texture.as_os_str().is_empty())
            .then(|| assets::texture(&look.texture).ok())
            .flatten();
        Self {
            colour: linear(look.colour).extend(look.opacity),
            glow: linear(look.glow),
            shine: look.shine,
            texture,
        }
    }
}

pub enum Geometry {
    /// With the side of a plane, or the thickness of a point or a line.
    Rigid(Shape, f32),
    /// Different in every picture. Each vertex may have a strain, as a part of the look's limit.
    Soft { mesh: Mesh, strains: Vec<f32>, faceted: bool },
}

pub struct Surface {
    pub geometry: Geometry,
    pub pose: Mat4,
    pub paint: Paint,
    /// Whether its near side is left out, so that what is inside shows.
    pub open: bool,
    /// The middle and half the side of a plane, which has a grid and fades out towards its edge.
    pub ground: Option<(Vec3, f32)>,
}

pub struct Stage {
    pub view: View,
    /// In sRGB.
    pub(super) background: Vec3,
    pub(super) ambient: Vec3,
    pub(super) lamps: Vec<Lamp>,
    pub(super) surfaces: Vec<Surface>,
    pub(super) dots: Vec<Dots>,
}

/// Reads cosmetic fields at one instant.
struct Wardrobe<'a> {
    document: &'a Scene,
    signals: Signals,
    instant: &'a Instant,
}

impl Wardrobe<'_> {
    /// A node that was deleted later in the run looks as it did then.
    fn node(&self, id: NodeId) -> Option<&Node> {
        self.document
            .node(id)
            .or_else(|| self.instant.world.model.scene.node(id))
            .map(|node| &**node)
    }

    /// The node that is wired into a socket of another.
    fn input(&self, id: NodeId, socket: Socket) -> Option<&Node> {
        let (_, wire) = self.node(id)?.fields().find(|(field, _)| field.socket == Some(socket))?;
        self.node(*wire.wired().first()?).filter(|node| !node.muted)
    }

    /// The look that is wired into a node, or else a plain one of this colour and opacity.
    fn look(&self, id: NodeId, colour: Vec3, opacity: f32) -> Look {
        let wired = self.input(id, Socket::Look).and_then(|node| self.signals.drive::<Look>(node));
        wired.map_or_else(
            || Look { colour: Colour(colour), opacity, ..Look::default() },
            |look| look.at(self.instant.time()),
        )
    }
}

impl Stage {
    pub fn new(document: &Scene, instant: &Instant, view: View) -> Self {
        let wardrobe = Wardrobe { document, signals: Signals::new(document), instant };
        let settings = document.settings();
        let mut stage = Self {
            view,
            background: settings.background.0,
            ambient: linear(settings.ambient),
            lamps: lamps::of(document, &wardrobe.signals, instant),
            surfaces: Vec::new(),
            dots: Vec::new(),
        };
        stage.add_colliders(&wardrobe);
        stage.add_groups(&wardrobe);
        stage.add_springs(&wardrobe);
        stage
    }

    /// Adds a grid a hair below y = 0, for a scene that has no ground or room of its own.
    pub fn with_grid(mut self) -> Self {
        if self.surfaces.iter().all(|surface| surface.ground.is_none() && !surface.open) {
            let half = libm::exp2f(libm::log2f(self.view.distance()).ceil());
            let paint = Paint { colour: Vec4::ZERO, glow: Vec3::splat(0.25), ..Paint::default() };
            let geometry = Geometry::Rigid(
                Shape::Plane { point: DVec3::NEG_Y * f64::from(half) * 1e-3, normal: DVec3::Y },
                2.0 * half,
            );
            self.surfaces.push(Surface {
                geometry,
                pose: Mat4::IDENTITY,
                paint,
                open: false,
                ground: Some((Vec3::ZERO, half)),
            });
        }
        self
    }

    /// The width in metres of a dot of size 0, at the distance of the view's target.
    fn dot_width(&self) -> f32 {
        self.view.pixel(glam::Vec2::ONE) * self.view.distance() * DOT_SHARE
    }

    fn add_shape(
        &mut self,
        wardrobe: &Wardrobe,
        node: NodeId,
        place: &Place,
        look: &Look,
        open: bool,
    ) {
        let Instant { world, elapsed } = wardrobe.instant;
        let (extent, ground) = match place.shape {
            Shape::Plane { point, .. } => {
                let extent = wardrobe
                    .input(node, Socket::Shape)
                    .and_then(Node::read::<Plane>)
                    .unwrap_or_default()
                    .extent;
                (extent, Some((point.as_vec3(), extent / 2.0)))
            }
            Shape::Point(_) => (2.0 * self.dot_width(), None),
            Shape::Line(_) => (0.5 * self.dot_width(), None),
            _ => (0.0, None),
        };
        if look.opacity > 0.0 {
            let pose = Mat4::from(world.pose(place.frame, *elapsed).as_affine3());
            self.surfaces.push(Surface {
                geometry: Geometry::Rigid(place.shape.clone(), extent),
                pose,
                paint: look.into(),
                open,
                ground,
            });
        }
    }

    fn add_soft(&mut self, mesh: Mesh, strains: Vec<f32>, look: &Look) {
        self.surfaces.push(Surface {
            geometry: Geometry::Soft { mesh, strains, faceted: look.faceted },
            pose: Mat4::IDENTITY,
            paint: look.into(),
            open: false,
            ground: None,
        });
    }

    fn add_colliders(&mut self, wardrobe: &Wardrobe) {
        for collider in &wardrobe.instant.world.model.colliders {
            let (colour, opacity, container) = match &collider.role {
                Role::Obstacle(_) if matches!(collider.place.shape, Shape::Plane { .. }) => {
                    (vec3(0.27, 0.29, 0.33), 1.0, false)
                }
                Role::Obstacle(obstacle) => {
                    (vec3(0.68, 0.7, 0.74), 1.0, obstacle.base.body == Body::Container)
                }
                Role::Sink(_) => (vec3(0.95, 0.25, 0.2), 0.55, false),
            };
            let look = wardrobe.look(collider.node, colour, opacity);
            self.add_shape(
                wardrobe,
                collider.node,
                &collider.place,
                &look,
                container && look.opacity == 1.0,
            );
        }
    }

    fn add_groups(&mut self, wardrobe: &Wardrobe) {
        let world = &wardrobe.instant.world;
        for (index, (model, group)) in world.model.groups.iter().zip(&world.groups).enumerate() {
            let node = model.recipe.node().id;
            if let Some((fabric, material)) = group.fabric.as_ref().zip(world.material(index)) {
                let colour = match fabric.form {
                    Form::Rope => vec3(0.85, 0.7, 0.45),
                    Form::Cloth => vec3(0.86, 0.33, 0.3),
                    Form::Soft => vec3(0.45, 0.8, 0.5),
                };
                let (look, points) = (wardrobe.look(node, colour, 1.0), group.points());
                let strains = (look.strain > 0.0 && fabric.form != Form::Rope)
                    .then(|| fabric.strains(&points));
                let strains =
                    strains.into_iter().flatten().map(|strain| strain / look.strain).collect();
                self.add_soft(
                    fabric.surface(points, material.thickness.max(self.dot_width() / 4.0)),
                    strains,
                    &look,
                );
            } else {
                let look = wardrobe.look(node, vec3(0.4, 0.72, 1.0), 1.0);
                self.dots.push(Dots::new(
                    group,
                    &model.origin,
                    &look,
                    wardrobe.instant.time(),
                    &self.view,
                ));
            }
            if let Origin::Source(_, place) = &model.origin
                && wardrobe
                    .node(node)
                    .and_then(Node::read::<Source>)
                    .is_some_and(|source| source.shown && source.trigger.is_none())
            {
                let look = Look {
                    colour: Colour(vec3(0.3, 0.85, 0.45)),
                    opacity: 0.55,
                    ..Look::default()
                };
                self.add_shape(wardrobe, node, place, &look, false);
            }
        }
    }

    fn add_springs(&mut self, wardrobe: &Wardrobe) {
        let world = &wardrobe.instant.world;
        let springs: Vec<_> = world.live_springs().collect();
        for springs in springs.chunk_by(|a, b| a.node == b.node) {
            let wired = wardrobe.input(springs[0].node, Socket::Look).is_some();
            let look = wardrobe.look(springs[0].node, vec3(0.75, 0.77, 0.8), 1.0);
            let width = if wired && look.size > 0.0 { look.size } else { self.dot_width() / 3.0 };
            let ends = springs.iter().map(|spring| {
                spring.ends.map(|(group, index)| world.groups[group].position(index))
            });
            self.add_soft(tube::rods(ends, width), Vec::new(), &look);
        }
    }
}

/// Why the texture of a look cannot be drawn.
pub fn texture_problem(node: &Node) -> Option<String> {
    let look = node.read::<Look>().filter(|look| !look.texture.as_os_str().is_empty())?;
    assets::texture(&look.texture)
        .err()
        .map(|error| format!("`{}` is drawn without its texture: {error}", node.name))
}
