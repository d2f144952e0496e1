//! Resolves the material of each object and particle at an instant, for rendering and for data
//! export.
//!
//! Looks come from the document as it is now, so that a cosmetic edit shows at every step of the
//! run. All else comes from the world.

#[cfg(feature = "app")]
mod environment;
mod group_material;
mod occlusion;
mod skin;

use glam::{Vec3, vec3};

#[cfg(feature = "app")]
pub use environment::Sky;
pub use group_material::{GroupMaterial, MaterialSample};
pub use skin::skin;

use crate::scene::kinds::{Colour, Draw, Finish, Look, Plane};
use crate::scene::{Node, NodeId, Scene, Socket};
use crate::sim::{Bulk, Form, Signals};
use crate::timeline::Instant;

/// The exponent that approximates sRGB. Colours are written in sRGB, and lighting is done in linear
/// space.
pub const GAMMA: f32 = 2.2;

/// Rigid bodies that have no look take these in turn, so that neighbours can be told apart.
const RIGID_COLOURS: [Vec3; 5] = [
    vec3(0.95, 0.55, 0.25),
    vec3(0.3, 0.62, 0.9),
    vec3(0.93, 0.8, 0.35),
    vec3(0.85, 0.38, 0.45),
    vec3(0.4, 0.76, 0.66),
];

pub fn linear(colour: Colour) -> Vec3 {
    colour.0.map(|value| libm::powf(value, GAMMA))
}

/// A look's colour in linear light. One whose hue varies has a trace of each primary, for a tint to raise.
pub fn albedo(look: &Look) -> Vec3 {
    linear(look.colour).max(Vec3::splat(if look.hue_spread > 0.0 { 1e-4 } else { 0.0 }))
}

/// A default look with this colour and opacity, for a node that has none wired to it.
pub fn plain(colour: Vec3, opacity: f32) -> Look {
    Look { colour: Colour(colour), opacity, ..Look::default() }
}

/// The look of a liquid. A surface whose size is left at its default is fitted to the drops.
fn liquid(wired: Option<Look>, spacing: f32) -> Look {
    let look = wired.unwrap_or_else(|| Look {
        draw: Draw::Surface,
        refraction: 1.33,
        clarity: 16.0 * spacing,
        shine: 1.0,
        gloss: 300.0,
        ..plain(vec3(0.35, 0.68, 0.88), 1.0)
    });
    let is_fitted = look.draw == Draw::Surface && look.size == Look::default().size;
    Look { size: if is_fitted { 1.4 * spacing } else { look.size }, ..look }
}

/// Looks up the materials (Look nodes) of a scene at one instant, with their signals evaluated.
pub struct Materials<'a> {
    pub document: &'a Scene,
    pub signals: Signals,
    pub instant: &'a Instant,
}

impl<'a> Materials<'a> {
    pub fn new(document: &'a Scene, instant: &'a Instant) -> Self {
        Self { document, signals: Signals::new(document), instant }
    }

    /// The node from the document or, if it has since been deleted, from the scene that was running
    /// at this instant.
    pub fn node(&self, id: NodeId) -> Option<&Node> {
        self.document
            .node(id)
            .or_else(|| self.instant.world.model.scene.node(id))
            .map(|node| &**node)
    }

    /// The node that is wired into a socket of another.
    pub fn input(&self, id: NodeId, socket: Socket) -> Option<NodeId> {
        let (_, wire) = self.node(id)?.fields().find(|(field, _)| field.socket == Some(socket))?;
        wire.wired().first().copied()
    }

    /// The node that gives another its shape.
    pub fn shape_node(&self, id: NodeId) -> Option<&Node> {
        self.node(self.input(id, Socket::Shape)?)
    }

    /// The side in metres of the square that is drawn for a node, if it or its shape is a plane.
    pub fn plane_extent(&self, id: NodeId) -> f32 {
        self.shape_node(id)
            .or(self.node(id))
            .and_then(Node::read::<Plane>)
            .unwrap_or_default()
            .extent
    }

    fn read(&self, look: NodeId) -> Option<Look> {
        Some(
            self.signals
                .drive::<Look>(self.node(look).filter(|node| !node.muted)?)?
                .at(self.instant.time()),
        )
    }

    /// The look that is wired into a node.
    pub fn look(&self, id: NodeId) -> Option<Look> {
        self.read(self.input(id, Socket::Look)?)
    }

    pub fn look_of_group(&self, group: usize) -> Look {
        let (world, model) = (&self.instant.world, &self.instant.world.model);
        let form = world.groups[group].topology.as_ref().map(|topology| topology.form);
        let (wired, bulk) =
            (self.look(model.groups[group].recipe.node().id), &model.groups[group].bulk);
        if let Some(Bulk::Water(water)) = bulk {
            return liquid(wired, water.base.spacing);
        }
        wired.unwrap_or_else(|| match (form, model.mud_of(group)) {
            _ if bulk.is_some() => Look {
                shine: 0.0,
                mottle: 0.4,
                occlusion: 0.7,
                ..plain(vec3(0.93, 0.78, 0.52), 1.0)
            },
            (Some(Form::Rope), _) => plain(vec3(0.85, 0.7, 0.45), 1.0),
            (Some(Form::Cloth), _) => {
                Look { finish: Finish::Cloth, ..plain(vec3(0.86, 0.33, 0.3), 1.0) }
            }
            (Some(Form::Soft | Form::Solid), _) => {
                Look { finish: Finish::Jelly, ..plain(vec3(0.45, 0.8, 0.5), 1.0) }
            }
            (None, Some(mud)) => Look {
                draw: Draw::Surface,
                size: 1.2 * mud.radius,
                ..plain(vec3(0.5, 0.35, 0.22), 1.0)
            },
            _ if model.groups[group].is_rigid() => {
                let colour =
                    RIGID_COLOURS[world.groups[group].serial as usize % RIGID_COLOURS.len()];
                Look { shine: 0.4, ..plain(colour, 1.0) }
            }
            _ if model.is_flocking(group) => {
                Look { draw: Draw::Birds, size: 0.25, ..plain(vec3(0.9, 0.92, 0.96), 1.0) }
            }
            _ => plain(vec3(0.4, 0.72, 1.0), 1.0),
        })
    }
}
